//! Newton's method on a convex cost. It ends at the minimum, or runs off along a separating direction.

use super::objective::{Evaluation, Objective};
use super::separation::Separator;
use crate::base::progress::Progress;
use crate::math::linalg::slices;
use nalgebra::{DMatrix, DVector};
use num_bigint::BigInt;

/// A step gains about 1 in a saturating logit, and doubles see nothing past 37. The rest is for the approach.
const STEPS: usize = 100;
/// After a step that moves no logit by more than this, the next would be rounding.
const CONVERGED: f64 = 1e-7;
/// Added in turn to a unit diagonal, until doubles can factor it.
const RIDGES: [f64; 5] = [0.0, 1e-14, 1e-11, 1e-8, 1e-4];
const HALVINGS: i32 = 50;
/// A step may raise the cost by this share, which is its rounding.
const ROUNDING: f64 = 1e-13;

/// Where the descent ended.
pub struct Descent {
    pub weights: Vec<f64>,
    /// An exact direction in which the cost falls for ever, if one was found.
    pub separation: Option<Vec<BigInt>>,
}

/// With decay there is always a minimum, and so no `separator`.
pub fn descend(
    objective: &Objective<f64>,
    separator: Option<&Separator>,
    progress: &Progress,
) -> Descent {
    let mut weights = vec![0.0; objective.size()];
    let mut at = objective.at(&weights);
    for _ in (0..STEPS).take_while(|_| !progress.interrupted()) {
        let Some(step) = newton_step(objective, &at) else { break };
        let separation = separator.and_then(|separator| {
            separator.along(objective, &weights).or_else(|| separator.along(objective, &step))
        });
        if separation.is_some() {
            return Descent { weights, separation };
        }
        let attempt = |halvings: i32| {
            let mut moved = weights.clone();
            slices::add_scaled(&mut moved, &0.5f64.powi(halvings), &step);
            let there = objective.at(&moved);
            (there.cost <= at.cost * (1.0 + ROUNDING)).then_some((moved, there))
        };
        let Some(accepted) = (0..HALVINGS).find_map(attempt) else { break };
        (weights, at) = accepted;
        if slices::max_norm(objective.logits(&step).values()) <= CONVERGED {
            break;
        }
    }
    Descent { weights, separation: None }
}

fn newton_step(objective: &Objective<f64>, at: &Evaluation<f64>) -> Option<Vec<f64>> {
    let hessian = objective.hessian(at);
    let size = objective.size();
    let scale = |j: usize| if hessian[(j, j)] > 0.0 { hessian[(j, j)].sqrt().recip() } else { 0.0 };
    let scales = DVector::from_fn(size, |j, _| scale(j));
    let factor = RIDGES.iter().find_map(|ridge| {
        let entry = |j: usize, k: usize| match j == k {
            true => 1.0 + ridge,
            false => hessian[(k, j)] * scales[j] * scales[k],
        };
        DMatrix::from_fn(size, size, entry).cholesky()
    })?;
    let descent = -DVector::from_column_slice(&at.gradient).component_mul(&scales);
    let step = factor.solve(&descent).component_mul(&scales);
    step.iter().all(|entry| entry.is_finite()).then(|| step.as_slice().to_vec())
}
