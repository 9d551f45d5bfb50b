//! The backward differentiation formulas of orders 1 to 5, for stiff systems.
//!
//! The past is kept as backward differences ∇ʲy at the present step h. With γⱼ = 1 + … + 1/j, the step
//! of order q ends at Σ ∇ʲy + d, where d + Σ (γⱼ/γ_q) ∇ʲy = (h/γ_q) f, and errs by about d/(q + 1).

use super::control::{Effort, relative};
use super::newton::{Corrector, Equation};
use super::{Breakdown, System};
use crate::math::linalg::slices;
use crate::math::matrix::Matrix;

/// Order 6 is stable in too narrow a wedge.
const HIGHEST_ORDER: usize = 5;
/// The estimate is of the solution that is kept, where an explicit pair keeps a better one. At this
/// share of the tolerance, runs of the two end about equally far from the truth.
const TOLERANCE_SHARE: f64 = 0.1;
/// Below this the sixth difference is rounding.
const FINEST_TOLERANCE: f64 = 1e-14;
/// A new step is kept for several, so it aims well below the one that would just do.
const SAFETY: f64 = 0.85;
const LEAST_FACTOR: f64 = 0.2;
const MOST_FACTOR: f64 = 10.0;
/// A smaller gain does not repay a new factorisation.
const LEAST_GAIN: f64 = 1.2;
/// The factor on a step whose equation was not solved.
const UNSOLVED_FACTOR: f64 = 0.3;
/// A step is stretched by up to this factor to land on a stop, and within this share it stays the same step.
const STRETCH: f64 = 1.05;
const SAME_STEP: f64 = 1e-6;

/// One run of the formulas.
#[derive(Clone, Debug)]
pub(super) struct Bdf {
    tolerance: f64,
    order: usize,
    step: f64,
    /// Steps since the order or the step last changed.
    equal_steps: usize,
    /// ∇ʲy in row j, up to two past the order.
    differences: Matrix<f64>,
    equation: Equation,
    corrector: Corrector,
}

/// γⱼ.
fn harmonic(order: usize) -> f64 {
    (1..=order).map(|term| (term as f64).recip()).sum()
}

/// The share of ∇ʲy in the i-th difference at `ratio` times the step, by Newton's backward formula.
fn resampling(i: usize, j: usize, ratio: f64) -> f64 {
    let basis = |at: f64| (0..j).map(|l| (at + l as f64) / (l + 1) as f64).product::<f64>();
    let mut binomial = 1.0;
    let mut sum = 0.0;
    for back in 0..=i {
        sum += binomial * basis(-(back as f64) * ratio);
        binomial *= -((i - back) as f64) / (back + 1) as f64;
    }
    sum
}

impl Bdf {
    /// Starts at order 1 from a state and its velocity, with a step no longer than `longest`.
    pub fn new(
        system: &impl System<f64>,
        state: &[f64],
        velocity: &[f64],
        tolerance: f64,
        longest: f64,
    ) -> Self {
        let tolerance = (TOLERANCE_SHARE * tolerance).max(FINEST_TOLERANCE);
        // Euler's error is about the square of its change.
        let step = (tolerance.sqrt() / relative(system, state, velocity)).min(longest);
        let mut differences = Matrix::filled(HIGHEST_ORDER + 3, state.len(), 0.0);
        differences.row_mut(0).copy_from_slice(state);
        slices::add_scaled(differences.row_mut(1), &step, velocity);
        Self {
            tolerance,
            order: 1,
            step,
            equal_steps: 0,
            differences,
            equation: Equation::new(state.len()),
            corrector: Corrector::new(state.len(), tolerance),
        }
    }

    /// Takes the next step, not past `until`, and returns the new time.
    pub fn step(
        &mut self,
        system: &mut impl System<f64>,
        effort: &mut Effort,
        time: f64,
        until: f64,
        state: &mut [f64],
    ) -> Result<f64, Breakdown> {
        loop {
            let end = self.aim(time, until);
            effort.require_more(time, self.step)?;
            self.predict(system, end);
            let solved = self.corrector.solve(&mut effort.counting(system), &self.equation);
            if !effort.tolerate(solved)?.unwrap_or(false) {
                self.rescale(UNSOLVED_FACTOR);
                continue;
            }
            let excess = self.excess(self.order, self.corrector.correction());
            if excess <= 1.0 {
                self.accept();
                state.copy_from_slice(self.differences.row(0));
                self.adapt(excess);
                return Ok(end);
            }
            self.rescale(step_factor(self.order, excess));
        }
    }

    /// The end of the next step. A sliver before `until` would cost the differences their digits.
    fn aim(&mut self, time: f64, until: f64) -> f64 {
        let steps_left = (until - time) / self.step;
        if steps_left <= STRETCH {
            self.rescale(steps_left);
            return until;
        }
        if steps_left < 2.0 {
            self.rescale(steps_left / 2.0);
        }
        time + self.step
    }

    fn predict(&mut self, system: &impl System<f64>, time: f64) {
        let Equation { predicted, past, scales, .. } = &mut self.equation;
        let leading = harmonic(self.order);
        predicted.copy_from_slice(self.differences.row(0));
        past.fill(0.0);
        for j in 1..=self.order {
            slices::add_scaled(predicted, &1.0, self.differences.row(j));
            slices::add_scaled(past, &(harmonic(j) / leading), self.differences.row(j));
        }
        for (index, (scale, &value)) in scales.iter_mut().zip(self.differences.row(0)).enumerate() {
            // An entry that nothing depends on has no finite scale, and differences need one.
            let own = system.scale(index, value);
            *scale = if own.is_finite() { own } else { 1.0 + value.abs() };
        }
        self.equation.time = time;
        self.equation.gain = self.step / leading;
    }

    /// The error of a formula, in tolerances, from the difference one past its order.
    fn excess(&self, order: usize, difference: &[f64]) -> f64 {
        self.equation.size(difference) / ((order + 1) as f64 * self.tolerance)
    }

    fn accept(&mut self) {
        let correction = self.corrector.correction();
        let (next, last) = self.differences.row_pair(self.order + 1, self.order + 2);
        slices::assign(last, correction, next, |new, old| new - old);
        self.differences.row_mut(self.order + 1).copy_from_slice(correction);
        for j in (0..=self.order).rev() {
            self.add_row(j, 1.0, j + 1);
        }
        self.equal_steps += 1;
    }

    /// Adds a multiple of a higher difference to a lower one.
    fn add_row(&mut self, lower: usize, factor: f64, higher: usize) {
        let size = self.differences.cols();
        let (before, rest) = self.differences.values_mut().split_at_mut(higher * size);
        slices::add_scaled(&mut before[lower * size..][..size], &factor, &rest[..size]);
    }

    /// Takes the neighbouring order that allows the longest step, once all differences are of this step.
    fn adapt(&mut self, excess: f64) {
        if self.equal_steps <= self.order {
            return;
        }
        let mut best_order = self.order;
        let mut best_factor = step_factor(self.order, excess);
        for order in [self.order - 1, self.order + 1] {
            if (1..=HIGHEST_ORDER).contains(&order) {
                let factor =
                    step_factor(order, self.excess(order, self.differences.row(order + 1)));
                if factor > best_factor {
                    best_order = order;
                    best_factor = factor;
                }
            }
        }
        if best_factor >= LEAST_GAIN {
            self.order = best_order;
            self.rescale(best_factor);
        }
    }

    fn rescale(&mut self, ratio: f64) {
        for i in 1..=self.order {
            slices::scale(self.differences.row_mut(i), ratio.powi(i as i32));
            for j in i + 1..=self.order {
                self.add_row(i, resampling(i, j, ratio), j);
            }
        }
        self.step *= ratio;
        if (ratio - 1.0).abs() > SAME_STEP {
            self.equal_steps = 0;
        }
    }
}

fn step_factor(order: usize, excess: f64) -> f64 {
    if excess.is_nan() {
        return LEAST_FACTOR;
    }
    (SAFETY * excess.powf(-1.0 / (order + 1) as f64)).clamp(LEAST_FACTOR, MOST_FACTOR)
}
