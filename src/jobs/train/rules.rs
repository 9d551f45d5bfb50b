//! The methods that take one step an epoch.

use super::setup::Setup;
use super::tracker::{Point, Tracker};
use super::trained::Stop;
use crate::math::linalg::slices;
use crate::math::number::Ring;
use crate::model::Activation;

/// A method, as the step that it takes next.
pub trait Rule {
    /// Moves the point and evaluates it. `false` if it cannot be moved to any gain.
    fn step(&mut self, tracker: &mut Tracker, point: &mut Point) -> Result<bool, Stop>;

    /// Carries on after the aid has taken this step.
    fn resume(&mut self, step: Vec<f64>);
}

/// Moves the point by `step` and evaluates it. `false` if the step is zero.
pub fn take(tracker: &mut Tracker, point: &mut Point, step: &[f64]) -> Result<bool, Stop> {
    slices::add_scaled(&mut point.weights, &1.0, step);
    tracker.evaluate(point)?;
    Ok(slices::first_failing(step, |change| *change == 0.0).is_some())
}

/// What a step of ALECO-2 or DCBP must keep to.
pub struct Constraint {
    pub length: f64,
    /// The cosine of its angle with the descent.
    pub cosine: f64,
}

impl Constraint {
    /// A gradient below this has no direction, since its square would underflow.
    const LEAST_SLOPE: f64 = 1e-150;
    /// Less than this share of a direction across the descent is rounding.
    const PARALLEL: f64 = 1e-12;

    /// Turns a preferred direction into the allowed step that follows it furthest. If none of it lies
    /// across the descent, the step is straight downhill.
    pub fn apply(&self, direction: &mut Vec<f64>, descent: &[f64]) {
        let Self { length, cosine } = *self;
        direction.resize(descent.len(), 0.0);
        let slope = slices::norm(descent);
        let size = slices::norm(direction);
        if slope < Self::LEAST_SLOPE {
            return direction.fill(0.0);
        }
        let along = slices::dot(direction, descent) / (slope * slope);
        slices::add_scaled(direction, &-along, descent);
        let across = slices::norm(direction);
        let turns = across > Self::PARALLEL * size;
        let down = if turns { cosine } else { 1.0 };
        let aside = if turns { (1.0 - cosine * cosine).sqrt() / across } else { 0.0 };
        slices::update(direction, descent, |direction, descent| {
            *direction = length * (aside * *direction + down / slope * descent)
        });
    }
}

/// Gradient descent with momentum.
pub struct Backprop {
    rate: f64,
    last_step: Vec<f64>,
}

impl Backprop {
    const MOMENTUM: f64 = 0.85;
    /// Over the number of samples, this is the rate that suits features near 1 in the paper's model.
    const RATE_OF_MEAN: f64 = 14.0;
    /// The most safe steps in a perceptron's rate. Momentum is stable up to 2 (1 + 0.85) of them.
    const PERCEPTRON_STEPS: f64 = 3.0;
    /// The same with hidden layers, if all units are sigmoids: there the bound on the curvature is loose.
    const HIDDEN_STEPS: f64 = 10.0;

    pub fn new(setup: &Setup) -> Self {
        Self { rate: Self::rate(setup), last_step: vec![0.0; setup.scales.len()] }
    }

    fn rate(setup: &Setup) -> f64 {
        let model = setup.problem.model();
        let hidden = model.hidden_activations();
        let is_sigmoid = |activation: &Activation| *activation == Activation::Sigmoid;
        let is_all_sigmoid = hidden.iter().chain([&model.output()]).all(is_sigmoid);
        let steps = match (hidden.is_empty(), is_all_sigmoid) {
            (true, _) => Self::PERCEPTRON_STEPS,
            (false, true) => Self::HIDDEN_STEPS,
            // The curvature in a hidden layer grows with the square of the weights above it.
            (false, false) => setup.output_size.max(1.0).powi(-2),
        };
        // The decay's part of the bound is never loose.
        let stable = (setup.safe_step * steps).min(Self::PERCEPTRON_STEPS / model.decay().abs());
        let samples = setup.problem.set().samples();
        let factor = f64::from_ratio(&model.factors(samples).descent, &());
        let usual = Self::RATE_OF_MEAN / (factor * samples as f64);
        if is_all_sigmoid { stable.min(usual) } else { stable }
    }
}

impl Rule for Backprop {
    fn step(&mut self, tracker: &mut Tracker, point: &mut Point) -> Result<bool, Stop> {
        let rate = self.rate;
        slices::update(&mut self.last_step, &point.descent, |step, descent| {
            *step = Self::MOMENTUM * *step + rate * descent
        });
        take(tracker, point, &self.last_step)
    }

    fn resume(&mut self, step: Vec<f64>) {
        self.last_step = step;
    }
}

/// iRprop-: each weight has a step of its own, and only the gradient's signs count.
#[derive(Default)]
pub struct Rprop {
    steps: Vec<SignedStep>,
}

/// One weight's last step, in units of its scale.
#[derive(Clone, Copy)]
struct SignedStep {
    size: f64,
    /// 1 or -1; 0 if the weight stood still.
    sign: f64,
}

impl SignedStep {
    const FIRST: Self = Self { size: 0.05, sign: 0.0 };
    /// Rprop's usual factors, for a sign that holds and for one that flips.
    const GROWTH: f64 = 1.2;
    const SHRINKAGE: f64 = 0.5;
    /// No weight moves by more than its scale, and no step dies out.
    const LARGEST: f64 = 1.0;
    const SMALLEST: f64 = 1e-6;

    fn next(self, descent: f64) -> Self {
        let sign = f64::from(i8::from(descent > 0.0) - i8::from(descent < 0.0));
        match sign * self.sign {
            1.0 => Self { size: (Self::GROWTH * self.size).min(Self::LARGEST), sign },
            -1.0 => Self { size: (Self::SHRINKAGE * self.size).max(Self::SMALLEST), sign: 0.0 },
            _ => Self { size: self.size, sign },
        }
    }
}

impl Rule for Rprop {
    fn step(&mut self, tracker: &mut Tracker, point: &mut Point) -> Result<bool, Stop> {
        self.steps.resize(point.weights.len(), SignedStep::FIRST);
        let moving = self.steps.iter_mut().zip(&mut point.weights);
        let given = point.descent.iter().zip(&tracker.setup.scales);
        for ((step, weight), (&descent, scale)) in moving.zip(given) {
            *step = step.next(descent);
            *weight += step.sign * step.size * scale;
        }
        tracker.evaluate(point)?;
        Ok(point.descent.iter().any(|descent| *descent != 0.0))
    }

    fn resume(&mut self, _: Vec<f64>) {
        self.steps.clear();
    }
}

/// ALECO-2: constrained steps that prefer the direction of the last one.
#[derive(Default)]
pub struct Aleco {
    last_step: Vec<f64>,
}

impl Aleco {
    /// Chosen on the tasks that docs/training.md measures.
    const CONSTRAINT: Constraint = Constraint { length: 0.45, cosine: 0.85 };
}

impl Rule for Aleco {
    fn step(&mut self, tracker: &mut Tracker, point: &mut Point) -> Result<bool, Stop> {
        Self::CONSTRAINT.apply(&mut self.last_step, &point.descent);
        take(tracker, point, &self.last_step)
    }

    fn resume(&mut self, step: Vec<f64>) {
        self.last_step = step;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_constrained_step_has_its_length_and_its_angle() {
        let constraint = Constraint { length: 0.5, cosine: 0.8 };
        let mut step = vec![1.0, 0.0, 5.0];
        constraint.apply(&mut step, &[0.0, 0.0, -2.0]);
        assert!(slices::max_distance(&step, &[0.3, 0.0, -0.4]) < 1e-15);
        let mut along = vec![0.0, 0.0, 5.0];
        constraint.apply(&mut along, &[0.0, 0.0, -2.0]);
        assert_eq!(along, [0.0, 0.0, -0.5]);
    }
}
