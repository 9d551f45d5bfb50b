//! One step of an optimiser as `torch.optim` defines it, with the errors of the descent carried through.

use super::gradient::Bounded;
use super::{Hypothesis, Rounding, Training};
use crate::dynamics::Algorithm;
use crate::math::linalg::slices;
use crate::math::number::Ring;

/// PyTorch adds this to the length that it clips by, and optax does not. Both are allowed.
const CLIP_EPS: f64 = 1e-6;
/// A moment below this is dropped, since subnormal numbers are slow.
const NEGLIGIBLE: f64 = 1e-200;

/// The length of a descent, and its relative error.
#[derive(Clone, Copy, Debug, Default)]
pub struct Length {
    pub value: f64,
    error: f64,
}

impl Length {
    pub fn of(descent: &Bounded, rounding: Rounding) -> Self {
        let value = slices::norm(&descent.values);
        let moved = slices::norm(&descent.errors) / (value + f64::MIN_POSITIVE);
        Self { value, error: moved + rounding.of_sum(descent.values.len()) }
    }

    /// The factor by which a limit shortens the descent.
    pub fn clipping(self, limit: Option<f64>) -> Clipping {
        let Some(limit) = limit else { return Clipping::NONE };
        let factor = |length: f64| (limit / length).min(1.0);
        let own = factor(self.value + CLIP_EPS);
        let most = factor(self.value * (1.0 - self.error).max(0.0));
        let least = factor(self.value * (1.0 + self.error) + CLIP_EPS);
        Clipping { factor: own, error: (most - own).max(own - least) }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Clipping {
    factor: f64,
    error: f64,
}

impl Clipping {
    pub const NONE: Self = Self { factor: 1.0, error: 0.0 };

    #[inline(always)]
    fn apply(self, value: f64, error: f64) -> (f64, f64) {
        (self.factor * value, (self.factor + self.error) * error + self.error * value.abs())
    }
}

/// The descents so far, as a loop without `zero_grad` keeps them.
pub struct Accumulator(Bounded);

impl Accumulator {
    pub fn new(length: usize) -> Self {
        Self(Bounded::zeros(length))
    }

    /// Turns a step's descent into the sum so far, and returns its length. Clipping shortens that sum for good.
    pub fn add(&mut self, descent: &mut Bounded, limit: Option<f64>, rounding: Rounding) -> Length {
        slices::add_scaled(&mut descent.values, &1.0, &self.0.values);
        slices::add_scaled(&mut descent.errors, &1.0, &self.0.errors);
        slices::update(&mut descent.errors, &descent.values, |error, value| {
            *error += rounding.unit * value.abs()
        });
        let length = Length::of(descent, rounding);
        let clipping = length.clipping(limit);
        for (i, (value, error)) in self.0.values.iter_mut().zip(&mut self.0.errors).enumerate() {
            (*value, *error) = clipping.apply(descent.values[i], descent.errors[i]);
        }
        length
    }
}

/// What an optimiser remembers of some weights: the momentum or first moment, and the second moment.
#[derive(Clone)]
pub struct Memory {
    first: Bounded,
    second: Bounded,
}

/// Some weights before a step, and their descent.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub weights: &'a [f64],
    pub descent: &'a [f64],
    pub errors: &'a [f64],
}

/// What all weights share in one step.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    hypothesis: &'a Hypothesis,
    rounding: Rounding,
    /// From 1.
    count: f64,
    rate: f64,
    /// The relative error of the rate and of the last operations.
    rate_error: f64,
    clipping: Clipping,
}

impl<'a> Step<'a> {
    pub fn new(
        training: &Training,
        hypothesis: &'a Hypothesis,
        step: usize,
        length: Length,
    ) -> Self {
        let speed = hypothesis.speeds.as_ref().map_or(1.0, |speeds| speeds[step]);
        Self {
            hypothesis,
            rounding: training.rounding,
            count: (training.earlier_steps() + step as u64 + 1) as f64,
            rate: hypothesis.optimizer.lr * training.rate(step) * speed,
            rate_error: 4.0 * training.rounding.unit + training.trajectory.schedule().rate_error,
            clipping: length.clipping(hypothesis.optimizer.clip_norm),
        }
    }

    /// The clipped descent with -λθ, and its error.
    #[inline(always)]
    fn with_decay(&self, inputs: Inputs, i: usize, decay: f64) -> (f64, f64) {
        let (descent, error) = self.clipping.apply(inputs.descent[i], inputs.errors[i]);
        let pull = decay * inputs.weights[i];
        (
            descent - pull,
            error
                + self.rounding.unit * (3.0 * pull.abs() + descent.abs())
                + self.rounding.underflow,
        )
    }

    /// 1 - βᵗ, and its relative error in a run that forms it from a rounded β, as optax does.
    fn bias_correction(&self, beta: f64) -> (f64, f64) {
        let power = beta.powf(self.count);
        (1.0 - power, self.rounding.unit * (2.0 + self.count) * power / (1.0 - power))
    }
}

#[inline(always)]
fn flushed(value: f64) -> f64 {
    if value.abs() < NEGLIGIBLE { 0.0 } else { value }
}

impl Memory {
    pub fn new(length: usize) -> Self {
        Self { first: Bounded::zeros(length), second: Bounded::zeros(length) }
    }

    /// Writes the change of each weight, and its error before the weight is rounded.
    pub fn advance(
        &mut self,
        step: &Step,
        inputs: Inputs,
        updates: &mut [f64],
        errors: &mut [f64],
    ) {
        let length = updates.len();
        let inputs = Inputs {
            weights: &inputs.weights[..length],
            descent: &inputs.descent[..length],
            errors: &inputs.errors[..length],
        };
        let first = &mut self.first;
        let second = &mut self.second;
        f64::vectorized(
            length,
            #[inline(always)]
            || match step.hypothesis.optimizer.algorithm {
                Algorithm::Sgd => {
                    sgd(*step, inputs, &mut first.values, &mut first.errors, updates, errors)
                }
                Algorithm::Adam | Algorithm::AdamW => {
                    adam(
                        *step,
                        inputs,
                        [
                            &mut first.values,
                            &mut first.errors,
                            &mut second.values,
                            &mut second.errors,
                        ],
                        updates,
                        errors,
                    );
                }
            },
        );
    }
}

/// m ← μm + d, and the update is lr·m, or Nesterov's lr·(d + μm).
#[inline(always)]
fn sgd(
    step: Step,
    inputs: Inputs,
    momenta: &mut [f64],
    momentum_errors: &mut [f64],
    updates: &mut [f64],
    errors: &mut [f64],
) {
    let length = inputs.weights.len();
    let momenta = &mut momenta[..length];
    let momentum_errors = &mut momentum_errors[..length];
    let updates = &mut updates[..length];
    let errors = &mut errors[..length];
    let unit = step.rounding.unit;
    let decay = step.hypothesis.model.decay();
    let mu = step.hypothesis.optimizer.momentum;
    let of_descent = f64::from(step.hypothesis.optimizer.nesterov);
    let of_momentum = if step.hypothesis.optimizer.nesterov { mu } else { 1.0 };
    for i in 0..length {
        let (descent, error) = step.with_decay(inputs, i, decay);
        let kept = mu * momenta[i];
        let momentum = flushed(kept + descent);
        let momentum_error =
            mu * momentum_errors[i] + error + unit * (2.0 * kept.abs() + momentum.abs());
        momenta[i] = momentum;
        momentum_errors[i] = momentum_error;
        updates[i] = step.rate * (of_descent * descent + of_momentum * momentum);
        errors[i] = step.rate.abs() * (of_descent * error + of_momentum * momentum_error)
            + step.rate_error * updates[i].abs();
    }
}

/// The update is lr·m̂ / (√v̂ + ε). Its error is taken at the corner where |m| is largest and v least.
#[inline(always)]
fn adam(
    step: Step,
    inputs: Inputs,
    moments: [&mut [f64]; 4],
    updates: &mut [f64],
    errors: &mut [f64],
) {
    let length = inputs.weights.len();
    let [means, mean_errors, squares, square_errors] = moments;
    let means = &mut means[..length];
    let mean_errors = &mut mean_errors[..length];
    let squares = &mut squares[..length];
    let square_errors = &mut square_errors[..length];
    let updates = &mut updates[..length];
    let errors = &mut errors[..length];
    let unit = step.rounding.unit;
    let optimizer = step.hypothesis.optimizer;
    let [beta_1, beta_2] = optimizer.betas;
    let is_decoupled = optimizer.algorithm == Algorithm::AdamW;
    let coupled = if is_decoupled { 0.0 } else { step.hypothesis.model.decay() };
    let shrinking = step.rate * (step.hypothesis.model.decay() - coupled);
    // AdamW multiplies the weight by a rounded 1 - lr·λ.
    let shrinking_error =
        if shrinking == 0.0 { 0.0 } else { 2.0 * unit + step.rate_error * shrinking.abs() };
    let (correction_1, error_1) = step.bias_correction(beta_1);
    let (correction_2, error_2) = step.bias_correction(beta_2);
    let rate = step.rate * correction_2.sqrt() / correction_1;
    let eps = optimizer.eps * correction_2.sqrt();
    let relative = step.rate_error + 2.0 * unit + error_1 + 0.5 * error_2;
    // By Cauchy-Schwarz no gradients give a larger |m| / √v. If β₁² ≥ β₂ this is not finite, and `min` ignores it.
    let largest = (1.0 - beta_1) / ((1.0 - beta_2) * (1.0 - beta_1 * beta_1 / beta_2)).sqrt();
    let largest = largest.min(f64::INFINITY);
    for i in 0..length {
        let (descent, error) = step.with_decay(inputs, i, coupled);
        let mean = flushed(beta_1 * means[i] + (1.0 - beta_1) * descent);
        let mean_error = beta_1 * mean_errors[i]
            + (1.0 - beta_1) * error
            + unit * (2.0 * means[i].abs() + mean.abs());
        let square = flushed(beta_2 * squares[i] + (1.0 - beta_2) * descent * descent);
        let square_error = beta_2 * square_errors[i]
            + (1.0 - beta_2) * (2.0 * descent.abs() + error) * error
            + 3.0 * unit * square;
        means[i] = mean;
        mean_errors[i] = mean_error;
        squares[i] = square;
        square_errors[i] = square_error;
        let direction = mean / (square.sqrt() + eps);
        let least = if square > square_error { square - square_error } else { 0.0 };
        let corner = (mean.abs() + mean_error) / (least.sqrt() + eps) - direction.abs();
        let reach = largest + direction.abs();
        let moved = if corner < reach { corner } else { reach };
        updates[i] = rate * direction - shrinking * inputs.weights[i];
        errors[i] = rate.abs() * (moved + relative * direction.abs())
            + shrinking_error * inputs.weights[i].abs();
    }
}
