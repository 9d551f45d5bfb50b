//! The replay of a run whose rows skip steps.
//!
//! Between rows the replay runs on its own weights, so errors compound. A twin, which is pushed at each
//! step by the bound of that step's error, shows how far.

use super::comparison::{Change, Extent, Outcome, set_limits};
use super::gradient::{Backpropagation, Bounded, frozen_entries};
use super::update::{Accumulator, Inputs, Length, Memory, Step};
use super::{Fault, Hypothesis, Training};
use crate::base::random::Random;
use crate::math::linalg::slices;

/// One twin may stray only this fraction's inverse of what another would.
const SENSITIVITIES: f64 = 4.0;

/// What the limits allow for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Allowance {
    /// What usually happens to a right run. Within it a run passes.
    Usual,
    /// Also for ReLUs that the compounded errors may have switched, and for each weight to stray as far as
    /// any in its layer. Only beyond it does a run fail.
    Utmost,
}

/// A training on its own weights.
struct Trainer<'a> {
    training: &'a Training<'a>,
    hypothesis: &'a Hypothesis,
    pass: Backpropagation<'a>,
    accumulator: Option<Accumulator>,
    memory: Memory,
    frozen: Vec<usize>,
    weights: Vec<f64>,
    descent: Bounded,
    /// The last step, with the rounding of the weight among its errors.
    update: Bounded,
}

impl<'a> Trainer<'a> {
    fn new(training: &'a Training, hypothesis: &'a Hypothesis) -> Self {
        let size = hypothesis.model.shape().weights();
        Self {
            training,
            hypothesis,
            pass: Backpropagation::new(training, hypothesis),
            accumulator: (hypothesis.fault == Some(Fault::AccumulatedGradient))
                .then(|| Accumulator::new(size)),
            memory: Memory::new(size),
            frozen: frozen_entries(hypothesis),
            weights: vec![0.0; size],
            descent: Bounded::zeros(size),
            update: Bounded::zeros(size),
        }
    }

    fn step(&mut self, step: usize) {
        let rounding = self.training.rounding;
        self.pass.descend(step, &self.weights, &mut self.descent);
        let length = match &mut self.accumulator {
            Some(accumulator) => {
                accumulator.add(&mut self.descent, self.hypothesis.optimizer.clip_norm, rounding)
            }
            None => Length::of(&self.descent, rounding),
        };
        let inputs = Inputs {
            weights: &self.weights,
            descent: &self.descent.values,
            errors: &self.descent.errors,
        };
        let step = Step::new(self.training, self.hypothesis, step, length);
        self.memory.advance(&step, inputs, &mut self.update.values, &mut self.update.errors);
        self.frozen.iter().for_each(|&entry| self.update.values[entry] = 0.0);
        slices::add_scaled(&mut self.weights, &1.0, &self.update.values);
        slices::update(&mut self.update.errors, &self.weights, |error, weight| {
            *error += rounding.unit * weight.abs()
        });
    }
}

pub fn replay(
    training: &Training,
    hypothesis: &Hypothesis,
    extent: Extent,
    allowance: Allowance,
) -> Outcome {
    training.examples();
    let layers = hypothesis.model.shape().layers();
    let size = hypothesis.model.shape().weights();
    let mut main = Trainer::new(training, hypothesis);
    let mut twin = Trainer::new(training, hypothesis);
    let mut outcome = Outcome::default();
    for row in 1..training.rows {
        let before = training.weights(row - 1);
        let after = training.weights(row);
        let mut random = Random::new(0, row as u64);
        let signs: Vec<f64> = (0..size).map(|_| random.uniform(-1.0, 1.0).signum()).collect();
        main.weights.copy_from_slice(&before);
        slices::assign(&mut twin.weights, &before, &signs, |weight, sign| {
            weight + sign * training.rounding.stored(*weight)
        });
        let mut limits = vec![0.0; size];
        for step in training.steps_to(row - 1)..training.steps_to(row) {
            if training.progress.interrupted() {
                return outcome;
            }
            if allowance == Allowance::Utmost {
                let strayed = slices::difference(&twin.weights, &main.weights);
                main.pass.spreads = layers
                    .iter()
                    .map(|layer| slices::rms(&strayed[layer.weights.clone()]))
                    .collect();
            }
            rayon::join(|| main.step(step), || twin.step(step));
            slices::add_scaled(&mut limits, &1.0, &main.update.errors);
            slices::multiply(&mut main.update.errors, &signs);
            slices::add_scaled(&mut twin.weights, &1.0, &main.update.errors);
            training.progress.advance(1);
        }
        let strayed = slices::difference(&twin.weights, &main.weights);
        for layer in layers {
            let own = &strayed[layer.weights.clone()];
            let pooled = if allowance == Allowance::Utmost {
                slices::max_norm(own)
            } else {
                slices::rms(own)
            };
            slices::update(&mut limits[layer.weights.clone()], own, |limit, own| {
                *limit += SENSITIVITIES * (own.abs() + pooled)
            });
        }
        set_limits(&mut limits, &before, &after, training.rounding);
        let updates = slices::difference(&main.weights, &before);
        let change = Change { before: &before, after: &after, updates: &updates, limits: &limits };
        let comparison = change.compare(&mut vec![0.0; size]);
        outcome.comparisons.push(comparison);
        if extent == Extent::ToFirstFailure && !comparison.holds() {
            break;
        }
        if outcome.tensors.is_empty() && (!comparison.holds() || row + 1 == training.rows) {
            outcome.tensors = change.by_tensor(training);
        }
    }
    outcome
}
