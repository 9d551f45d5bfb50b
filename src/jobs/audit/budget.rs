//! How far each entry of a row may lie from its prediction, in the variables that the file holds.

use super::predict::{Prediction, accuracy};
use super::row::{Activated, Row};
use super::rule::{REPLAY, STATE_ROUNDINGS};
use super::window::Window;
use super::{Case, Rule};
use crate::dynamics::Chart;
use crate::dynamics::Form;
use crate::math::linalg::slices;

/// Roundings by which a unit's whole velocity may be off, as when the run scaled its data in floats.
const FIELD_ROUNDINGS: f64 = 1e3;
/// The true flow is good to this many times the error of one of its steps.
const REFERENCE_GROWTH: f64 = 10.0;

/// For each entry, the largest size of a predicted `change` in its unit. A unit's weights move in
/// proportion to their features, so in the first layer they are compared in that proportion.
pub fn pooled(case: &Case, window: &Window, change: &[f64]) -> Vec<f64> {
    let layout = case.layout();
    let roundings = (STATE_ROUNDINGS + window.steps()) * f64::EPSILON;
    let mut pooled = vec![0.0; change.len()];
    for unit in layout.units() {
        if case.form() == Form::Weights && unit.start < layout.first_size() {
            // The prediction's own rounding is in proportion to the weight, and not to its feature.
            let real =
                |entry: usize| change[entry].abs() - roundings * window.end.values[entry].abs();
            let seen = unit.clone().zip(&case.feature_sizes).filter(|(_, size)| **size > 0.0);
            let largest = slices::largest(seen.map(|(entry, size)| real(entry) / size));
            slices::add_scaled(&mut pooled[unit], &largest, &case.feature_sizes);
        } else {
            pooled[unit.clone()].fill(slices::max_norm(&change[unit]));
        }
    }
    pooled
}

/// What the rule allows, and what storage, the rounding of the state and the clock explain.
pub fn basic(case: &Case, window: &Window, rule: Rule, predicted: &Prediction) -> Vec<f64> {
    let movements =
        pooled(case, window, &slices::difference(&predicted.values, &window.start.values));
    let share = FIELD_ROUNDINGS * case.roundoff() + window.clock_error();
    let roundings = (STATE_ROUNDINGS + window.steps()) * case.roundoff();
    let slopes = match case.form() {
        Form::Logits => Activated::of(case, &predicted.logits).slopes,
        Form::Weights | Form::Outputs => Vec::new(),
    };
    let sizes = rounded_sizes(case, &predicted.values);
    let mut budgets = allowances(case, window, rule, predicted, &slopes);
    for (entry, budget) in budgets.iter_mut().enumerate() {
        let stored = window.start.errors[entry] + window.end.errors[entry];
        *budget += 2.0 * stored + roundings * sizes[entry] + share * movements[entry];
    }
    let steps_outputs = rule.scheme().is_some_and(|scheme| scheme.chart == Chart::Outputs);
    let dissipated = case.rate() * window.length();
    for ((budget, slope), size) in budgets.iter_mut().zip(slopes).zip(sizes) {
        if steps_outputs {
            *budget += (roundings + REPLAY) / slope;
        }
        // A least-squares fit is accurate under its weights, which are the slopes.
        *budget += dissipated * size * (FIELD_ROUNDINGS * case.roundoff() / slope).min(1.0);
    }
    budgets
}

/// The size at which each entry is rounded. A logit may be a sum of terms as large as its unit's largest.
fn rounded_sizes(case: &Case, values: &[f64]) -> Vec<f64> {
    let mut sizes: Vec<f64> = values.iter().map(|value| value.abs()).collect();
    if case.form() != Form::Weights {
        for unit in sizes[..case.problem.layer_size()].chunks_mut(case.problem.set().samples()) {
            unit.fill(slices::max_norm(unit).max(1.0));
        }
    }
    sizes
}

/// The rule's own allowance, which is stated for an output, in each entry. `slopes` has those of
/// the entries that are logits.
fn allowances(
    case: &Case,
    window: &Window,
    rule: Rule,
    predicted: &Prediction,
    slopes: &[f64],
) -> Vec<f64> {
    let growth = (window.spans.len() as f64).sqrt();
    let solver = case.settings.solver().filter(|_| rule == Rule::Tolerance);
    let allowance = match rule {
        _ if solver.is_some() => REFERENCE_GROWTH * accuracy(case),
        // Weights have a scale of their own, which their rounding follows.
        Rule::Replay(_) if case.form() == Form::Weights => f64::MIN_POSITIVE,
        Rule::Replay(_) => REPLAY,
        Rule::StepBudget => REFERENCE_GROWTH * accuracy(case),
        Rule::Tolerance => case.settings.tolerance * growth,
    };
    let values = &predicted.values;
    // The logit moves this many times as far as the output, at least.
    let stretch = case.problem.model().activation(0).lipschitz().recip();
    let mut scales = vec![1.0; values.len()];
    // A saturated output says nothing of its logit, which is therefore held in proportion to itself.
    for ((scale, slope), logit) in scales.iter_mut().zip(slopes).zip(values) {
        *scale = slope.recip().min(stretch * (1.0 + logit.abs()));
    }
    // Other models' outputs and upper weights grow with the targets, and are held in proportion above 1.
    if !case.is_papers() {
        scales.iter_mut().zip(values).for_each(|(scale, value)| *scale = scale.max(value.abs()));
    }
    if case.form() == Form::Weights {
        let inputs = case.feature_sizes.len();
        for (scales, weights) in
            scales[case.layout().layer(0)].chunks_mut(inputs).zip(values.chunks(inputs))
        {
            // The change that moves an output by 1; but a feature near zero must not hide its weight.
            let largest = slices::max_norm(weights).max(1.0);
            for ((scale, weight), size) in scales.iter_mut().zip(weights).zip(&case.feature_sizes) {
                *scale = weight.abs() + largest.min(stretch / size);
            }
        }
    }
    slices::scale(&mut scales, allowance);
    if let Some(solver) = solver {
        let before = solver.errors(case, &window.start).values;
        let mut errors = solver.errors(case, &Row::of(case, values.clone())).values;
        slices::update(&mut errors, &before, |error, before| *error = error.max(*before));
        slices::add_scaled(&mut scales, &growth, &errors);
    }
    scales
}
