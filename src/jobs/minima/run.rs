//! Which prover takes a problem.

use super::found::{Finding, Minima};
use super::local::Prover;
use super::settings::{BOX_WEIGHTS, LOCAL_WEIGHTS, Settings};
use super::sigmoid::SigmoidPerceptron;
use super::witness::{Proof, Witness};
use super::{convex, distance, global, line};
use crate::base::error::{Result, require};
use crate::base::setting::Setting;
use crate::dynamics::Problem;
use crate::model::Weights;

/// Refuses a model whose Hessian does not bound the change of its gradient.
fn require_smooth(problem: &Problem) -> Result<()> {
    require!(
        problem.model().is_smooth(),
        Unsupported,
        "a critical point is proved by second derivatives, and relu has none at its kink; train with {softplus} and {Save}, then give {Init}";
        softplus = Setting::Activation.to("softplus"), Save, Init
    );
    Ok(())
}

/// For the paper's perceptron: with one weight all critical points on the line, with more the least cost in a box.
/// For a perceptron under `bce` or `cross-entropy`: the least cost over all weights, or that there is none.
pub fn minima(problem: &Problem, settings: &Settings) -> Result<Minima> {
    settings.validate()?;
    problem.set().require_reachable_targets(problem.model())?;
    require_smooth(problem)?;
    if convex::is_convex(problem) {
        return convex::search(problem, settings);
    }
    let perceptron = SigmoidPerceptron::of(problem)?;
    let weights = problem.shape().weights();
    if weights == 1 {
        return line::search(perceptron, settings);
    }
    require!(
        weights <= BOX_WEIGHTS,
        Limit,
        "a box search takes at most {BOX_WEIGHTS} weights; {Drop} some columns, or give {Init}";
        Drop, Init
    );
    problem.require_floats()?;
    global::search(perceptron, settings)
}

/// Proves that a smooth network of any depth has one critical point near these weights, or says why not.
pub fn near(problem: &Problem, weights: &Weights, settings: &Settings) -> Result<Minima> {
    settings.validate()?;
    problem.set().require_reachable_targets(problem.model())?;
    require_smooth(problem)?;
    problem.require_floats()?;
    let weights = weights.flat_for(problem.shape())?;
    require!(weights.iter().all(|weight| weight.is_finite()), Format, "the weights must be finite");
    require!(
        weights.len() <= LOCAL_WEIGHTS,
        Limit,
        "a critical point can be proved for at most {LOCAL_WEIGHTS} weights, and this network has {}",
        weights.len()
    );
    settings.progress.begin("prove", 0);
    let features = (0..problem.set().features().len()).collect();
    let proof =
        Prover::new(problem, features, settings.digits, &settings.progress).near(&weights)?;
    let readings = distance::readings(&weights);
    let outcome = proof.as_ref().map(|proof| distance::measure(&proof.point, &readings));
    Ok(Minima {
        points: proof.iter().map(|proof| proof.point.clone()).collect(),
        global: None,
        finding: Finding::Near(outcome.map_err(|reason| *reason)),
        witnesses: proof.into_iter().map(|proof| Witness(Proof::Point(proof))).collect(),
    })
}
