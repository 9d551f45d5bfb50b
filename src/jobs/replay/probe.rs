//! The first steps of a run on a few of its weights, on which settings are quick to try.
//!
//! Gradients are taken at the saved weights, so they do not depend on the optimiser and are found once.

use super::comparison::set_limits;
use super::gradient::{Bounded, frozen_entries};
use super::steps::Descents;
use super::update::{Inputs, Length, Memory, Step};
use super::{Hypothesis, Training};
use crate::math::linalg::slices;

/// A probe holds about this many numbers, and of each step at least and at most so many.
const NUMBERS: usize = 40_000;
const FEWEST: usize = 24;
const MOST: usize = 512;

pub struct Probe<'a> {
    training: &'a Training<'a>,
    /// The weights of each step.
    width: usize,
    /// Row after row; one more than there are steps.
    weights: Vec<f64>,
    descent: Bounded,
    pub lengths: Vec<Length>,
    /// Their change in each step.
    pub observed: Vec<f64>,
}

/// Predicted changes and their limits, laid out as [`Probe::observed`].
pub struct Prediction {
    pub updates: Vec<f64>,
    pub limits: Vec<f64>,
}

impl<'a> Probe<'a> {
    /// For the gradients of this hypothesis over so many steps. `suspect` is a weight that must be among its own.
    pub fn new(
        training: &'a Training,
        hypothesis: &Hypothesis,
        steps: usize,
        suspect: usize,
    ) -> Self {
        let size = hypothesis.model.shape().weights();
        let frozen = frozen_entries(hypothesis);
        let count = (NUMBERS / steps).clamp(FEWEST, MOST);
        // Half are spread over all weights, and half over those above the first layer, which are few.
        let upper = hypothesis.model.shape().upper_weights();
        let spread = (0..count / 2)
            .flat_map(|index| [2 * index * size / count, size - 1 - 2 * index * upper / count]);
        let mut entries: Vec<usize> =
            spread.chain([suspect]).filter(|entry| frozen.binary_search(entry).is_err()).collect();
        entries.sort_unstable();
        entries.dedup();
        let pick = |values: &[f64], into: &mut Vec<f64>| {
            into.extend(entries.iter().map(|&entry| values[entry]))
        };
        let mut weights = Vec::new();
        let mut descent = Bounded::default();
        let mut lengths = Vec::new();
        let mut descents = Descents::new(training, hypothesis);
        descents.measures_lengths = true;
        while descents.advance(steps) {
            for slot in &descents.slots[..descents.round.len()] {
                pick(&slot.weights, &mut weights);
                pick(&slot.descent.values, &mut descent.values);
                pick(&slot.descent.errors, &mut descent.errors);
                lengths.push(slot.length);
            }
        }
        pick(&training.weights(lengths.len()), &mut weights);
        let observed = slices::difference(&weights[entries.len()..], &weights);
        Self { training, width: entries.len(), weights, descent, lengths, observed }
    }

    pub fn has_rates(&self) -> bool {
        self.training.has_rates()
    }

    /// The hypothesis must have the gradients of the probe's own.
    pub fn predict(&self, hypothesis: &Hypothesis) -> Prediction {
        let mut updates = vec![0.0; self.observed.len()];
        let mut limits = updates.clone();
        let mut memory = Memory::new(self.width);
        for (step, &length) in self.lengths.iter().enumerate() {
            let own = step * self.width..(step + 1) * self.width;
            let inputs = Inputs {
                weights: &self.weights[own.clone()],
                descent: &self.descent.values[own.clone()],
                errors: &self.descent.errors[own.clone()],
            };
            let step = Step::new(self.training, hypothesis, step, length);
            memory.advance(&step, inputs, &mut updates[own.clone()], &mut limits[own]);
        }
        set_limits(&mut limits, &self.weights, &self.weights[self.width..], self.training.rounding);
        Prediction { updates, limits }
    }

    pub fn holds(&self, hypothesis: &Hypothesis) -> bool {
        let Prediction { updates, limits } = self.predict(hypothesis);
        self.observed
            .iter()
            .zip(updates)
            .zip(limits)
            .all(|((observed, update), limit)| (observed - update).abs() <= limit)
    }

    /// How well the first move agrees with the descent, from 0 to 2. Every optimiser keeps its signs at
    /// first, and SGD also its direction.
    pub fn agreement(&self) -> f64 {
        let moved = self.observed.iter().position(|change| *change != 0.0).unwrap_or(0);
        let own = moved - moved % self.width.max(1)..moved - moved % self.width.max(1) + self.width;
        let (Some(observed), Some(descent)) =
            (self.observed.get(own.clone()), self.descent.values.get(own))
        else {
            return 0.0;
        };
        let sign = |value: &f64| f64::from(*value > 0.0) - f64::from(*value < 0.0);
        let signs: f64 = observed
            .iter()
            .zip(descent)
            .map(|(change, descent)| sign(change) * sign(descent))
            .sum();
        let cosine =
            slices::dot(observed, descent) / slices::norm(observed) / slices::norm(descent);
        let count = observed.iter().filter(|change| **change != 0.0).count();
        // A wrong sign of the whole step is a cause of its own.
        (signs.abs() / count as f64).max(0.0) + cosine.abs().powi(64).max(0.0)
    }
}
