//! D W P = 0 for each unit, also far into saturation.

use super::{Dissipation, Subject};
use crate::dynamics::{Problem, VectorField};
use crate::jobs::verdict::Measured;
use crate::math::linalg::{Tiled, slices};
use crate::math::matrix::View;
use crate::math::ode::Breakdown;

/// The backward error allowed: a thousand times what the solver for saturated units promises.
const LIMIT: f64 = 1e-8;

/// The field at one state, for the first layer.
struct Terms<'a> {
    logits: &'a [f64],
    slopes: Vec<f64>,
    /// P / k.
    dissipation: Vec<f64>,
    /// The sizes of the two velocities whose difference that is, over k.
    speeds: Vec<f64>,
}

pub fn measure(
    problem: &Problem,
    subject: &impl Subject,
    field: &mut VectorField<f64>,
    start: &[f64],
    k: f64,
) -> Result<Dissipation, Breakdown> {
    let size = problem.layer_size();
    let largest = slices::max_norm(&start[..size]);
    let mut errors = Vec::new();
    let saturated = problem.model().activation(0).saturated_logit();
    for reach in [largest, saturated] {
        let mut state = start.to_vec();
        slices::scale(&mut state[..size], reach / largest);
        errors.extend(
            Terms::at(problem, subject, field, &state, k)?
                .backward_errors(&problem.subspace().basis),
        );
    }
    Ok(Dissipation {
        error: Measured { value: slices::max_norm(&errors), limit: LIMIT },
        unit: slices::place_of_largest(&errors) % problem.shape().first().units,
        reach: saturated,
    })
}

impl<'a> Terms<'a> {
    fn at(
        problem: &Problem,
        subject: &impl Subject,
        field: &mut VectorField<f64>,
        state: &'a [f64],
        k: f64,
    ) -> Result<Self, Breakdown> {
        let logits = &state[..problem.layer_size()];
        let activation = problem.model().activation(0);
        let mut outputs = state.to_vec();
        activation.apply(logits, &mut outputs[..logits.len()], &mut logits.to_vec());
        let mut velocity = |rate| {
            let mut velocity = outputs.clone();
            field.set_rate(rate);
            subject.velocity(field, &outputs, &mut velocity)?;
            velocity.truncate(logits.len());
            Ok(velocity)
        };
        let plain = velocity(None)?;
        // P is found by subtracting the gradient term, which must not drown it.
        let k = k.max(slices::max_norm(&plain));
        let observed = velocity(Some(k))?;
        let pairs = || observed.iter().zip(&plain);
        Ok(Self {
            logits,
            slopes: outputs[..logits.len()]
                .iter()
                .map(|output| activation.slope_at(output))
                .collect(),
            dissipation: pairs().map(|(observed, plain)| (observed - plain) / k).collect(),
            speeds: pairs().map(|(observed, plain)| (observed.abs() + plain.abs()) / k).collect(),
        })
    }

    /// For each unit, |Q W P| over the sum of the lengths of its terms.
    ///
    /// Q has the row space of D and is orthonormal. So this is the backward error of the fit, whatever
    /// the scales of the features and however nearly they depend on each other.
    fn backward_errors(&self, basis: &Tiled<f64>) -> Vec<f64> {
        let samples = basis.samples();
        let mut squares = vec![0.0; samples];
        for row in 0..basis.rows() {
            squares.iter_mut().zip(basis.row(row)).for_each(|(sum, entry)| *sum += entry * entry);
        }
        let of_unit = |start: usize| {
            let own = start..start + samples;
            let weighted: Vec<f64> =
                own.clone().map(|i| self.slopes[i] * self.dissipation[i]).collect();
            // Dᵀc = z + P / (k W) has the length of c, and each of its entries is rounded at that length.
            let fitted: Vec<f64> = own
                .clone()
                .map(|i| self.logits[i] + self.dissipation[i] / self.slopes[i])
                .collect();
            let fit_length = slices::norm(&fitted);
            let term = |(i, square): (usize, &f64)| {
                let length = square.sqrt();
                let rounded = 1.0 + self.logits[i].abs() + length * fit_length;
                length * self.slopes[i] * (self.speeds[i] + self.slopes[i] * rounded)
            };
            let mut sums = vec![0.0; basis.rows()];
            basis.inner(View::of_row(&weighted), &mut sums);
            match slices::norm(&sums) {
                0.0 => 0.0,
                residual => residual / own.zip(&squares).map(term).sum::<f64>(),
            }
        };
        (0..self.logits.len()).step_by(samples).map(of_unit).collect()
    }
}
