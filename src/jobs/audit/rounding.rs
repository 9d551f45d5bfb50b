//! How far rounding moves the field of the paper's model, in a run of the file's precision.
//!
//! No output is above 1, so one bound serves all samples of a unit. Other models need `entrywise`.
//!
//! Both passes are run on absolute values. The errors of different samples are taken as independent,
//! so they add as squares. A run may form a slope as M(1 - M), which is off by a whole rounding of 1
//! however small it is; under saturation that, and not its relative error, is what counts.

use super::Case;
use super::row::{Activated, Row};
use crate::dynamics::Form;
use crate::math::linalg::{linear, slices};
use crate::math::matrix::{Matrix, View};
use crate::math::number::Sigmoid;
use crate::model::{First, Layer};

/// Roundings in an output or a slope, beyond those of its logit.
const ACTIVATION_ROUNDINGS: f64 = 2.0;
/// Standard deviations that a sum of independent errors is allowed.
const DEVIATIONS: f64 = 3.0;

/// A quantity for each unit and sample, by its size and the bound of its error.
struct Bounded {
    sizes: Matrix<f64>,
    errors: Matrix<f64>,
}

/// A layer after the forward pass.
struct Forward {
    outputs: Matrix<f64>,
    /// For each unit, the error of its logits.
    logit_errors: Vec<f64>,
}

impl Forward {
    fn output_error(&self, unit: usize, roundoff: f64) -> f64 {
        0.25 * self.logit_errors[unit] + ACTIVATION_ROUNDINGS * roundoff
    }
}

/// For each entry of a row, the error of its velocity.
pub fn velocity_errors(case: &Case, row: &Row) -> Vec<f64> {
    let activated = Activated::of(case, &row.logits);
    let forward = forward(case, row, &activated);
    let layers = case.problem.shape().layers();
    let mut errors = vec![0.0; row.values.len()];
    let mut signal = residuals(case, &forward[layers.len() - 1]);
    for (index, layer) in layers.iter().enumerate().rev() {
        apply_slopes(&mut signal, &forward[index], case.roundoff());
        let input_error = index.checked_sub(1).map_or(0.0, |below| {
            slices::largest(
                (0..layers[below].units)
                    .map(|unit| forward[below].output_error(unit, case.roundoff())),
            )
        });
        let own = &mut errors[case.layout().layer(index)];
        let size = own.len() / layer.units;
        for (unit, own) in own.chunks_mut(size).enumerate() {
            own.fill(sum_error(&signal, unit, input_error, case.roundoff()));
        }
        if index > 0 {
            signal =
                pull_back(&signal, layer, layers[index - 1].units, upper_weights(case, row, index));
        }
    }
    weigh_first_layer(case, &activated, &mut errors[..case.layout().first_size()]);
    errors
}

fn upper_weights<'a>(case: &Case, row: &'a Row, layer: usize) -> &'a [f64] {
    &row.values[case.layout().layer(layer)]
}

fn forward(case: &Case, row: &Row, activated: &Activated) -> Vec<Forward> {
    let size = case.problem.layer_size();
    let mut network = case.problem.network();
    network.cost(
        First::Outputs { outputs: &activated.outputs[..size], slopes: &activated.slopes },
        &row.logits[size..],
    );
    let roundoff = case.roundoff();
    let mut passed: Vec<Forward> = Vec::new();
    for (index, layer) in case.problem.shape().layers().iter().enumerate() {
        let logit_errors = match passed.last() {
            None => first_logit_sizes(case, row).iter().map(|size| roundoff * size).collect(),
            Some(below) => {
                let units = 0..below.outputs.rows();
                let input_error = roundoff
                    + slices::largest(units.map(|unit| below.output_error(unit, roundoff)));
                let of_unit = |weights: &[f64]| {
                    input_error * weights.iter().map(|weight| weight.abs()).sum::<f64>()
                };
                upper_weights(case, row, index).chunks(layer.inputs).map(of_unit).collect()
            }
        };
        passed.push(Forward { outputs: network.activations(index), logit_errors });
    }
    passed
}

/// For each first-layer unit, the sum of the sizes of the terms of a logit, as far as the file shows.
fn first_logit_sizes(case: &Case, row: &Row) -> Vec<f64> {
    if case.form() == Form::Weights {
        let of_unit = |weights: &[f64]| {
            weights.iter().zip(&case.feature_sizes).map(|(weight, size)| weight.abs() * size).sum()
        };
        row.values[case.layout().layer(0)].chunks(case.feature_sizes.len()).map(of_unit).collect()
    } else {
        row.logits[..case.problem.layer_size()]
            .chunks(case.problem.set().samples())
            .map(slices::max_norm)
            .collect()
    }
}

/// p - y.
fn residuals(case: &Case, last: &Forward) -> Bounded {
    let targets = &case.problem.samples().targets;
    let outputs = &last.outputs;
    let size = |unit, sample| (targets.at(unit, sample) - outputs[(unit, sample)]).abs();
    let error = |unit, sample| {
        let output = last.logit_errors[unit] * outputs[(unit, sample)].slope();
        output + case.roundoff() * (ACTIVATION_ROUNDINGS + targets.at(unit, sample).abs())
    };
    Bounded {
        sizes: Matrix::from_fn(outputs.rows(), outputs.cols(), size),
        errors: Matrix::from_fn(outputs.rows(), outputs.cols(), error),
    }
}

fn apply_slopes(signal: &mut Bounded, layer: &Forward, roundoff: f64) {
    for (unit, logit_error) in layer.logit_errors.iter().enumerate() {
        let entries = signal.sizes.row_mut(unit).iter_mut().zip(signal.errors.row_mut(unit));
        for ((size, error), output) in entries.zip(layer.outputs.row(unit)) {
            let slope = output.slope();
            // |σ''| ≤ σ'.
            *error =
                *error * slope + *size * (slope * logit_error + ACTIVATION_ROUNDINGS * roundoff);
            *size *= slope;
        }
    }
}

/// The error of Σ T a over the samples, for inputs a of size 1 at most.
fn sum_error(signal: &Bounded, unit: usize, input_error: f64, roundoff: f64) -> f64 {
    let sizes = signal.sizes.row(unit);
    let terms = slices::norm(signal.errors.row(unit)) + input_error * slices::norm(sizes);
    // Added one by one, each of N partial sums rounds by a quarter of a unit of the total, on average.
    let summing = 0.25 * roundoff * (sizes.len() as f64).sqrt() * sizes.iter().sum::<f64>();
    DEVIATIONS * terms + summing
}

fn pull_back(signal: &Bounded, layer: &Layer, units_below: usize, weights: &[f64]) -> Bounded {
    let sizes: Vec<f64> = weights.iter().map(|weight| weight.abs()).collect();
    let transposed =
        View::new(layer.units, layer.inputs, &sizes).columns(0..units_below).transposed();
    Bounded {
        sizes: linear::product(transposed, signal.sizes.view(), &()),
        errors: linear::product(transposed, signal.errors.view(), &()),
    }
}

/// From the error of a sum with inputs of size 1 to that of each weight, logit or output.
fn weigh_first_layer(case: &Case, activated: &Activated, errors: &mut [f64]) {
    if case.form() == Form::Weights {
        return errors
            .chunks_mut(case.feature_sizes.len())
            .for_each(|unit| slices::multiply(unit, &case.feature_sizes));
    }
    // z' = Y' D, so each feature's size enters twice.
    let largest = slices::max_norm(&case.feature_sizes).max(f64::MIN_POSITIVE);
    let shares: Vec<f64> = case.feature_sizes.iter().map(|size| (size / largest).powi(2)).collect();
    slices::scale(errors, largest * largest * slices::norm(&shares));
    if case.form() == Form::Outputs {
        slices::multiply(errors, &activated.slopes);
    }
}
