//! One row of a trajectory, with what its storage leaves uncertain.

use super::{Case, Moment};
use crate::dynamics::{Form, State};
use crate::math::linalg::slices;
use crate::model::{Activation, Place};
use rayon::prelude::*;

/// Each list has the first layer and then the upper weights.
#[derive(Clone)]
pub struct Row {
    /// As the file holds them.
    pub values: Vec<f64>,
    pub errors: Vec<f64>,
    pub logits: Vec<f64>,
    /// Infinite where an output cannot be told from an end of its range.
    pub logit_errors: Vec<f64>,
}

/// Why a row is not sound.
#[derive(Clone, Copy, Debug)]
pub struct Unsound {
    /// The row.
    pub moment: Moment,
    /// The entry that is not finite, or is an output outside its range. `None` if it is the time.
    pub place: Option<Place>,
    /// Its value.
    pub value: f64,
}

/// The first row of a run of weights that is not sound. Unlike a scan it needs no logits.
pub fn first_unsound(case: &Case) -> Option<Unsound> {
    let room = || vec![0.0; case.problem.shape().weights()];
    let find = |weights: &mut Vec<f64>, row| {
        case.trajectory.recording().write_row(row, weights);
        let entry = slices::first_failing(weights, |weight| weight.is_finite())?;
        Some(Unsound {
            moment: case.moment(row),
            place: Some(case.layout().place(entry)),
            value: weights[entry],
        })
    };
    (0..case.trajectory.times().len())
        .into_par_iter()
        .map_init(room, find)
        .flatten()
        .min_by_key(|unsound| unsound.moment.row)
}

impl Row {
    pub fn read(case: &Case, row: usize) -> Result<Self, Unsound> {
        let moment = case.moment(row);
        if !moment.time.is_finite() {
            return Err(Unsound { moment, place: None, value: moment.time });
        }
        let State { form, first, upper } = case.trajectory.recording().state(row);
        let outputs = if form == Form::Outputs { first.len() } else { 0 };
        let values = [first, upper].concat();
        let range = case.problem.model().activation(0).range();
        let is_sound = |index: usize| {
            values[index].is_finite()
                && (index >= outputs || (range.start..=range.end).contains(&values[index]))
        };
        match (0..values.len()).find(|&index| !is_sound(index)) {
            Some(index) => Err(Unsound {
                moment,
                place: Some(case.layout().place(index)),
                value: values[index],
            }),
            None => Ok(Self::of(case, values)),
        }
    }

    /// The row with these values, at the file's precision.
    pub fn of(case: &Case, values: Vec<f64>) -> Self {
        let precision = case.trajectory.precision();
        let errors: Vec<f64> = values.iter().map(|&value| precision.error(value)).collect();
        let size = case.layout().first_size();
        let (mut logits, mut logit_errors) = match case.form() {
            Form::Logits => (values[..size].to_vec(), errors[..size].to_vec()),
            Form::Outputs => logits_of_outputs(
                case.problem.model().activation(0),
                &values[..size],
                &errors[..size],
            ),
            Form::Weights => (
                case.problem.first_logits(&values),
                Self::logit_errors_of_weights(case, &errors[..size]),
            ),
        };
        logits.extend(&values[size..]);
        logit_errors.extend(&errors[size..]);
        Self { values, errors, logits, logit_errors }
    }

    /// What these errors of the weights come to in the first layer's logits; any upper ones stay as they are.
    pub fn logit_errors_of_weights(case: &Case, errors: &[f64]) -> Vec<f64> {
        let (first, upper) = errors.split_at(case.layout().first_size());
        let of_unit = |errors: &[f64]| {
            let error = slices::dot(errors, &case.feature_sizes);
            std::iter::repeat_n(error, case.problem.set().samples())
        };
        first
            .chunks(case.feature_sizes.len())
            .flat_map(of_unit)
            .chain(upper.iter().copied())
            .collect()
    }

    /// Whether some output has lost its logit altogether.
    pub fn is_saturated(&self) -> bool {
        self.logit_errors.contains(&f64::INFINITY)
    }
}

/// The logits, and their errors.
fn logits_of_outputs(
    activation: Activation,
    outputs: &[f64],
    errors: &[f64],
) -> (Vec<f64>, Vec<f64>) {
    // An end of the range, which is 0, 1 or -1, was rounded to, so the logit is taken from just inside.
    let range = activation.range();
    let inside = |(&output, &error): (&f64, &f64)| match output {
        _ if output != range.start && output != range.end => output,
        0.0 => (0.5 * error).clamp(1e-300, 0.25),
        _ => output * (1.0 - (0.25 * error).clamp(f64::EPSILON / 2.0, 0.25)),
    };
    let mut logits = outputs.to_vec();
    activation.invert(&outputs.iter().zip(errors).map(inside).collect::<Vec<_>>(), &mut logits);
    let stretched = |(&output, &error): (&f64, &f64)| activation.inverse_error(output, error);
    (logits, outputs.iter().zip(errors).map(stretched).collect())
}

/// The first layer's outputs followed by the upper weights, and the slopes of those outputs.
pub struct Activated {
    pub outputs: Vec<f64>,
    pub slopes: Vec<f64>,
}

impl Activated {
    pub fn of(case: &Case, state: &[f64]) -> Self {
        let logits = &state[..case.problem.layer_size()];
        let mut outputs = state.to_vec();
        let mut slopes = logits.to_vec();
        case.problem.model().activation(0).apply(logits, &mut outputs[..logits.len()], &mut slopes);
        Self { outputs, slopes }
    }
}
