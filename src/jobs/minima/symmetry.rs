//! The continuous symmetries of E, along which the Hessian is singular at a critical point.

use super::found::Unproved;
use crate::dynamics::Problem;
use crate::model::{Law, LawKind};

/// The laws whose symmetries E has. Weight decay leaves only the rotations of an identity layer,
/// which keep |θ|.
fn unbroken(problem: &Problem) -> impl Iterator<Item = Law> {
    let decays = problem.model().decay() > 0.0;
    problem.laws().into_iter().filter(move |law| !decays || rotates(problem, law))
}

/// The model is smooth, so a balance is that of an identity layer.
fn rotates(problem: &Problem, law: &Law) -> bool {
    law.kind == LawKind::Balance && problem.shape().layers()[law.layer].units > 1
}

/// Whether a symmetry moves every point. That of a balance leaves a layer of zeros in place.
pub fn moves_every_point(problem: &Problem) -> bool {
    unbroken(problem).any(|law| law.kind != LawKind::Balance)
}

/// The symmetry to blame, if there is one. A rotation comes first, since weight decay is no cure then.
pub fn obstacle(problem: &Problem) -> Option<Unproved> {
    if let Some(law) = unbroken(problem).find(|law| rotates(problem, law)) {
        return Some(Unproved::Rotation { layer: law.layer });
    }
    unbroken(problem).next().map(|law| match law.kind {
        LawKind::NullSpace => Unproved::Dependent,
        LawKind::SoftmaxSum => Unproved::SoftmaxShift,
        LawKind::Balance => Unproved::Rescaling { layer: law.layer },
    })
}
