//! How far rounding moves the field and the cost of any model, sample by sample.
//!
//! Beside each pass runs one on absolute values, which bounds every entry's error to first order. A
//! ReLU whose logit is within its error of 0 may have been on or off, and its whole part is in the bound.

use super::Case;
use super::row::Row;
use crate::dynamics::Form;
use crate::math::linalg::{linear, slices};
use crate::math::matrix::{Matrix, View};
use crate::math::number::Ring;
use crate::model::{Loss, Uncertain};

/// Roundings in a residual, beyond the errors of the outputs that it is made of.
const RESIDUAL_ROUNDINGS: f64 = 4.0;
/// A first-order bound means nothing past this error of a logit, which a saturated output has lost.
const LOST_LOGIT: f64 = 1.0;

/// How uncertain a state is, beyond its storage.
#[derive(Clone, Copy)]
pub struct Doubt {
    /// Roundings of each entry.
    pub roundings: f64,
    /// What a first-layer output or an upper weight may be off by; of its size, if that is above 1.
    pub allowed: f64,
}

/// A quantity for each unit and sample, with the bound of its error.
struct Bounded {
    values: Matrix<f64>,
    errors: Matrix<f64>,
}

/// A layer after the forward pass.
struct Forward {
    /// With a last row of ones if the next layer has biases.
    outputs: Bounded,
    slopes: Bounded,
}

/// The forward pass at one row.
pub struct Pass<'a> {
    case: &'a Case<'a>,
    row: &'a Row,
    doubt: Doubt,
    layers: Vec<Forward>,
}

fn map(matrix: &Matrix<f64>, change: impl Fn(f64) -> f64) -> Matrix<f64> {
    Matrix::new(matrix.rows(), matrix.cols(), matrix.values().iter().copied().map(change).collect())
}

fn product(left: View<f64>, right: &Matrix<f64>) -> Matrix<f64> {
    linear::product(left, right.view(), &())
}

/// `left` · `right`ᵀ, row after row.
fn inner(left: &Matrix<f64>, right: &Matrix<f64>) -> Vec<f64> {
    let entries = (0..left.rows()).flat_map(|i| (0..right.rows()).map(move |j| (i, j)));
    entries.map(|(i, j)| slices::dot(left.row(i), right.row(j))).collect()
}

/// The roundings in a sum of so many products, as a share of the sum of their sizes. Each partial sum
/// rounds by a quarter of a unit of the total on average, and they add as squares.
fn sum_roundings(terms: usize) -> f64 {
    2.0 + 0.25 * (terms as f64).sqrt()
}

impl<'a> Pass<'a> {
    pub fn new(case: &'a Case, row: &'a Row, doubt: Doubt) -> Self {
        let mut pass = Self { case, row, doubt, layers: Vec::new() };
        for index in 0..case.problem.shape().layers().len() {
            let logits = if index == 0 { pass.first_logits() } else { pass.upper_logits(index) };
            let layer = pass.activate(index, &logits);
            pass.layers.push(layer);
        }
        pass
    }

    /// A layer's weights. Their errors include the rounding of the sums that they enter.
    fn weights(&self, index: usize) -> Bounded {
        let layer = &self.case.problem.shape().layers()[index];
        let own = self.case.layout().layer(index);
        let share = (self.doubt.roundings + sum_roundings(layer.inputs)) * self.case.roundoff();
        let allowed = if index > 0 { self.doubt.allowed } else { 0.0 };
        let error = |entry: usize| {
            let size = self.row.values[entry].abs();
            self.row.errors[entry] + share * size + allowed * size.max(1.0)
        };
        Bounded {
            values: Matrix::new(layer.units, layer.inputs, self.row.values[own.clone()].into()),
            errors: Matrix::new(layer.units, layer.inputs, own.map(error).collect()),
        }
    }

    fn first_logits(&self) -> Bounded {
        let case = self.case;
        let samples = case.problem.set().samples();
        let logits = &self.row.logits[..case.problem.layer_size()];
        let values = Matrix::new(logits.len() / samples, samples, logits.into());
        if case.form() == Form::Weights {
            return Bounded {
                values,
                errors: product(self.weights(0).errors.view(), &case.magnitudes),
            };
        }
        // The terms of a logit are taken to be as large as its unit's largest, if its sample is as large as any.
        let mut reaches = vec![0.0; samples];
        for (feature, size) in
            case.feature_sizes.iter().enumerate().filter(|(_, size)| **size > 0.0)
        {
            slices::update(&mut reaches, case.magnitudes.row(feature), |reach, x| {
                *reach = reach.max(x / size)
            });
        }
        let largest: Vec<f64> = logits.chunks(samples).map(slices::max_norm).collect();
        let share =
            (self.doubt.roundings + sum_roundings(case.feature_sizes.len())) * case.roundoff();
        let error = |unit: usize, sample: usize| {
            let terms = values[(unit, sample)].abs().max(largest[unit] * reaches[sample]);
            self.row.logit_errors[unit * samples + sample].min(LOST_LOGIT) + share * terms
        };
        Bounded { errors: Matrix::from_fn(values.rows(), samples, error), values }
    }

    fn upper_logits(&self, index: usize) -> Bounded {
        let weights = self.weights(index);
        let inputs = &self.layers[index - 1].outputs;
        let mut errors = product(weights.errors.view(), &map(&inputs.values, f64::abs));
        let handed_on = product(map(&weights.values, f64::abs).view(), &inputs.errors);
        slices::add_scaled(errors.values_mut(), &1.0, handed_on.values());
        Bounded { values: product(weights.values.view(), &inputs.values), errors }
    }

    fn activate(&self, index: usize, logits: &Bounded) -> Forward {
        let activation = self.case.problem.model().activation(index);
        let above = self.case.problem.shape().layers().get(index + 1);
        let rows = above.map_or(logits.values.rows(), |above| above.inputs);
        let filled = |value| Matrix::filled(rows, logits.values.cols(), value);
        let mut outputs = Bounded { values: filled(1.0), errors: filled(0.0) };
        let mut slopes = Bounded { values: logits.values.clone(), errors: logits.values.clone() };
        activation.apply(
            logits.values.values(),
            outputs.values.values_mut(),
            slopes.values.values_mut(),
        );
        let allowed = if index == 0 { self.doubt.allowed } else { 0.0 };
        for (entry, &logit) in logits.values.values().iter().enumerate() {
            let output = outputs.values.values()[entry];
            let slope = slopes.values.values()[entry];
            let logit_error = logits.errors.values()[entry];
            let at = Uncertain { logit, output, slope, logit_error };
            let errors = activation.errors(at, self.case.roundoff());
            outputs.errors.values_mut()[entry] = errors.output + allowed * output.abs().max(1.0);
            slopes.errors.values_mut()[entry] = errors.slope;
        }
        Forward { outputs, slopes }
    }

    fn outputs(&self) -> &Bounded {
        &self.layers[self.layers.len() - 1].outputs
    }

    /// |∂E/∂y| of each output y of the network.
    fn residuals(&self) -> Bounded {
        let model = self.case.problem.model();
        let Bounded { values: outputs, errors: output_errors } = self.outputs();
        let (units, samples) = (outputs.rows(), outputs.cols());
        let targets = &self.case.problem.samples().targets;
        let targets = Matrix::from_fn(units, samples, |unit, sample| *targets.at(unit, sample));
        let mut residuals = outputs.clone();
        let spare = &mut outputs.values().to_vec();
        model.loss().residuals(
            outputs.values(),
            targets.view(),
            residuals.values_mut(),
            spare,
            &mut 0.0,
        );
        let rounding = RESIDUAL_ROUNDINGS * self.case.roundoff();
        let curvature = model.loss().curvature(model.output());
        // A share of the softmax feels every logit of its sample, and is scaled by the sum of the targets.
        let of_softmax = |sample| {
            let total: f64 = (0..units).map(|unit| targets[(unit, sample)].abs()).sum();
            let moved = slices::largest((0..units).map(|unit| output_errors[(unit, sample)]));
            total * (curvature * moved + rounding + sum_roundings(units) * self.case.roundoff())
        };
        let shared: Vec<f64> = (0..samples).map(of_softmax).collect();
        let factor = f64::from_ratio(&model.factors(samples).descent, &());
        let error = |unit, sample| {
            let at = (unit, sample);
            let predicted = match model.loss() {
                Loss::HalfSse | Loss::Mse => output_errors[at] + rounding * outputs[at].abs(),
                Loss::Bce => curvature * output_errors[at] + rounding,
                Loss::CrossEntropy => shared[sample],
            };
            factor * (predicted + rounding * targets[at].abs())
        };
        Bounded {
            errors: Matrix::from_fn(units, samples, error),
            values: map(&residuals, |residual| factor * residual.abs()),
        }
    }

    /// How far the loss may lie from that of the state that the row stands for.
    pub fn loss_error(&self) -> f64 {
        let residuals = self.residuals();
        let moved = self.outputs().errors.values();
        // The residuals' errors times the outputs also cover the rounding of the loss's terms.
        let sizes = map(&self.outputs().values, |output| self.case.roundoff() + output.abs());
        let rounded = if self.case.problem.model().loss().is_squared() {
            0.0
        } else {
            slices::dot(residuals.errors.values(), sizes.values())
        };
        slices::dot(residuals.values.values(), moved)
            + slices::dot(residuals.errors.values(), moved)
            + rounded
    }

    /// The error of the velocity of each weight; for a file without the first layer's, of each logit.
    pub fn velocity_errors(&self) -> Vec<f64> {
        let case = self.case;
        let layers = case.problem.shape().layers();
        let rounding = case.problem.model().decay() * RESIDUAL_ROUNDINGS * case.roundoff();
        let state = if case.form() == Form::Weights { &self.row.values } else { &self.row.logits };
        let mut errors: Vec<f64> = state.iter().map(|value| rounding * value.abs()).collect();
        let summing = sum_roundings(case.problem.set().samples()) * case.roundoff();
        let mut signal = self.residuals();
        for (index, layer) in layers.iter().enumerate().rev() {
            apply_slopes(&mut signal, &self.layers[index].slopes);
            let mut summed = signal.errors.clone();
            slices::add_scaled(summed.values_mut(), &summing, signal.values.values());
            let own = &mut errors[case.layout().layer(index)];
            if index == 0 {
                slices::add_scaled(own, &1.0, &self.first_errors(&summed));
                break;
            }
            let inputs = &self.layers[index - 1].outputs;
            slices::add_scaled(own, &1.0, &inner(&summed, &map(&inputs.values, f64::abs)));
            slices::add_scaled(own, &1.0, &inner(&signal.values, &inputs.errors));
            let sizes = map(&self.weights(index).values, f64::abs);
            let transposed = sizes.view().columns(0..layers[index - 1].units).transposed();
            let pulling = sum_roundings(layer.units) * case.roundoff();
            slices::add_scaled(signal.errors.values_mut(), &pulling, signal.values.values());
            signal = Bounded {
                values: product(transposed, &signal.values),
                errors: product(transposed, &signal.errors),
            };
        }
        errors
    }

    /// From the errors of the first layer's signal to those of Y', or of z' = Y' D.
    fn first_errors(&self, signal: &Matrix<f64>) -> Vec<f64> {
        let magnitudes = &self.case.magnitudes;
        let errors = inner(signal, magnitudes);
        if self.case.form() == Form::Weights {
            return errors;
        }
        product(View::new(signal.rows(), magnitudes.rows(), &errors), magnitudes).values().into()
    }
}

fn apply_slopes(signal: &mut Bounded, slopes: &Bounded) {
    let entries = signal.values.values_mut().iter_mut().zip(signal.errors.values_mut());
    for ((size, error), (slope, slope_error)) in
        entries.zip(slopes.values.values().iter().zip(slopes.errors.values()))
    {
        *error = *error * (slope + slope_error) + *size * slope_error;
        *size *= slope;
    }
}
