//! E at a row, with its uncertainty.

use super::entrywise::{Doubt, Pass};
use super::row::{Activated, Row};
use super::rule::REPLAY;
use super::{Case, Rule};
use crate::dynamics::{Flow, Form};
use crate::math::linalg::slices;
use crate::math::ode::System;

/// Roundings in our own sum of squares.
const SUM_ROUNDINGS: f64 = 32.0;

/// E at a row, and how far it may be from E at the state that the row stands for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub value: f64,
    pub error: f64,
    /// |∇E|², which is measured only with ReLU.
    pub steepness: f64,
}

impl Cost {
    pub fn of(case: &Case, row: &Row, flow: &mut Flow) -> Self {
        if !case.is_papers() {
            return Self::of_any_model(case, row, flow);
        }
        let value = flow.field().cost(&row.logits);
        let entries = case.problem.set().samples() * case.problem.shape().outputs();
        let moved = output_error(case, row) * (entries as f64).sqrt();
        // |½|r + d|² - ½|r|²| ≤ |d| (|r| + |d|), with |r| = √(2E).
        let error = moved * ((2.0 * value).sqrt() + moved) + SUM_ROUNDINGS * f64::EPSILON * value;
        Self { value, error, steepness: 0.0 }
    }

    /// Without the first layer's weights, E lacks their decay.
    fn of_any_model(case: &Case, row: &Row, flow: &mut Flow) -> Self {
        let first_size = case.layout().first_size();
        let first = if case.form() == Form::Weights { &row.values[..first_size] } else { &[] };
        let value = flow.field().cost(&row.logits) + 0.5 * case.decay() * slices::dot(first, first);
        let allowed = allowed(case, row);
        let decay_error = |entry: usize| {
            let size = row.values[entry].abs();
            case.decay() * size * (row.errors[entry] + allowed * size.max(1.0))
        };
        let error = Pass::new(case, row, Doubt { roundings: 0.0, allowed }).loss_error()
            + (first_size - first.len()..row.values.len()).map(decay_error).sum::<f64>()
            + SUM_ROUNDINGS * f64::EPSILON * value.abs();
        let mut steepness = 0.0;
        if !case.problem.model().is_smooth()
            && flow.velocity(&0.0, &row.logits, &mut row.logits.clone()).is_ok()
        {
            let mut descent = flow.field().last_descent().to_vec();
            slices::add_scaled(&mut descent, &-case.decay(), first);
            steepness = slices::dot(&descent, &descent);
        }
        Self { value, error, steepness }
    }
}

/// What a row is held to.
fn allowed(case: &Case, row: &Row) -> f64 {
    if let Some(solver) = case.settings.solver() {
        let errors = solver.errors(case, row);
        return slices::max_norm(if case.form() == Form::Weights {
            &errors.logits
        } else {
            &errors.values
        });
    }
    match Rule::true_flow(case.settings) {
        Some(Rule::Tolerance) => case.settings.tolerance,
        _ => REPLAY,
    }
}

/// The most by which an output of the paper's network may be off: by storage, and by what a row is held to.
fn output_error(case: &Case, row: &Row) -> f64 {
    let allowed = allowed(case, row);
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
        error = case.problem.model().activation(index).lipschitz()
            * slices::largest(weights.zip(errors).map(moved));
    }
    error
}
