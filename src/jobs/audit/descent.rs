//! The check `descent`: E does not rise by more than the uncertainty of the rows explains.

use super::budget::REPLAY;
use super::row::{Activated, Row};
use super::scan::Reading;
use super::{Case, Moment, Rule};
use crate::dynamics::Flow;
use crate::dynamics::Form;
use crate::jobs::verdict::Verdict;
use crate::math::linalg::slices;

/// The steepest slope of the sigmoid.
const LIPSCHITZ: f64 = 0.25;
/// Roundings in our own sum of squares.
const SUM_ROUNDINGS: f64 = 32.0;

/// E at a row, and how far it may be from E at the state that the row stands for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    value: f64,
    error: f64,
}

impl Cost {
    pub fn of(case: &Case, row: &Row, flow: &mut Flow) -> Self {
        let value = flow.field().cost(&row.logits);
        let entries = case.problem.set().samples() * case.problem.shape().outputs();
        let moved = output_error(case, row) * (entries as f64).sqrt();
        // |½|r + d|² - ½|r|²| ≤ |d| (|r| + |d|), with |r| = √(2E).
        let error = moved * ((2.0 * value).sqrt() + moved) + SUM_ROUNDINGS * f64::EPSILON * value;
        Self { value, error }
    }
}

/// The most by which an output of the network may be off: by storage, and by what a row is held to.
fn output_error(case: &Case, row: &Row) -> f64 {
    let allowed = match Rule::true_flow(case.settings) {
        Some(Rule::Tolerance) => case.settings.tolerance,
        _ => REPLAY,
    };
    let size = case.problem.layer_size();
    let stored = if case.form() == Form::Outputs {
        slices::max_norm(&row.errors[..size])
    } else {
        let slopes = Activated::of(case, &row.logits).slopes;
        slices::largest(slopes.iter().zip(&row.logit_errors).map(|(slope, error)| slope * error))
    };
    let mut error = stored + case.roundoff() + allowed;
    for (index, layer) in case.problem.shape().layers().iter().enumerate().skip(1) {
        let own = case.problem.layout().layer(index);
        let moved = |(weights, errors): (&[f64], &[f64])| {
            weights
                .iter()
                .zip(errors)
                .map(|(weight, own)| weight.abs() * error + own + allowed)
                .sum::<f64>()
        };
        let weights = row.logits[own.clone()].chunks(layer.inputs);
        let errors = row.logit_errors[own].chunks(layer.inputs);
        error = LIPSCHITZ * slices::largest(weights.zip(errors).map(moved));
    }
    error
}

/// The change of E from one row to the next.
#[derive(Clone, Copy, Debug)]
pub struct Rise {
    /// The later row.
    pub moment: Moment,
    /// The change.
    pub size: f64,
    /// The most that the uncertainty of the two rows explains.
    pub limit: f64,
}

impl Rise {
    fn is_explained(&self) -> bool {
        self.size <= self.limit
    }
}

/// What `descent` found.
#[derive(Clone, Debug)]
pub struct Descent {
    /// E at each row.
    pub costs: Vec<f64>,
    /// The first rise past its limit, or else the largest. `None` under the observer, where E may rise.
    pub rise: Option<Rise>,
}

impl Descent {
    /// The verdict.
    pub fn verdict(&self) -> Verdict {
        match self.rise {
            None => Verdict::Vacuous,
            Some(rise) if rise.is_explained() => Verdict::Passed,
            Some(_) => Verdict::Failed,
        }
    }
}

pub fn check(case: &Case, readings: &[Reading]) -> Descent {
    let costs = readings.iter().map(|reading| reading.cost.value).collect();
    if case.settings.k > 0.0 && case.problem.integrals() > 0 {
        return Descent { costs, rise: None };
    }
    let rise = |row: usize| {
        let before = readings[row - 1].cost;
        let after = readings[row].cost;
        Rise {
            moment: case.moment(row),
            size: after.value - before.value,
            limit: 2.0 * (before.error + after.error),
        }
    };
    let rises = || (1..readings.len()).map(rise);
    let largest = || rises().max_by(|a, b| a.size.total_cmp(&b.size));
    Descent { costs, rise: rises().find(|rise| !rise.is_explained()).or_else(largest) }
}
