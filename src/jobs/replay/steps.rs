//! The replay of a run that has a row for every step.
//!
//! The gradients of several steps are found side by side. Then the weights are shared out in blocks,
//! each of which takes those steps in order.

use super::comparison::{Change, Extent, Outcome, set_limits};
use super::gradient::{Backpropagation, Bounded, frozen_entries};
use super::update::{Accumulator, Inputs, Length, Memory, Step};
use super::{Comparison, Fault, Hypothesis, Training};
use rayon::prelude::*;
use std::ops::Range;

/// Weights in a block, whose dozen arrays then stay in the nearest cache.
const BLOCK: usize = 384;
/// The steps of a round hold about this many weights together, and are at most so many.
const ROUND_WEIGHTS: usize = 100_000;
const ROUND_STEPS: usize = 32;

/// One step's weights and their descent.
pub struct Slot {
    pub weights: Vec<f64>,
    pub descent: Bounded,
    pub length: Length,
}

/// The descents of a run's steps, a round at a time.
pub struct Descents<'a> {
    training: &'a Training<'a>,
    hypothesis: &'a Hypothesis,
    passes: Vec<Backpropagation<'a>>,
    accumulator: Option<Accumulator>,
    /// Whether lengths are wanted although the hypothesis does not clip.
    pub measures_lengths: bool,
    pub slots: Vec<Slot>,
    /// The steps of the current round.
    pub round: Range<usize>,
}

impl<'a> Descents<'a> {
    pub fn new(training: &'a Training, hypothesis: &'a Hypothesis) -> Self {
        training.examples();
        let accumulates = hypothesis.fault == Some(Fault::AccumulatedGradient);
        Self {
            training,
            hypothesis,
            passes: Vec::new(),
            accumulator: accumulates.then(|| Accumulator::new(hypothesis.model.shape().weights())),
            measures_lengths: hypothesis.optimizer.clip_norm.is_some(),
            slots: Vec::new(),
            round: 0..0,
        }
    }

    /// Fills the slots of the next round before step `end`, unless there is none or the job is interrupted.
    ///
    /// The first rounds are short, since most wrong hypotheses fail at once.
    pub fn advance(&mut self, end: usize) -> bool {
        let weights = self.hypothesis.model.shape().weights();
        let threads = rayon::current_num_threads();
        let longest = (ROUND_WEIGHTS / weights).min(ROUND_STEPS).max(2 * threads);
        let start = self.round.end;
        self.round = start..end.min(start + start.clamp(2, longest));
        if self.round.is_empty() || self.training.progress.interrupted() {
            return false;
        }
        let count = self.round.len();
        while self.slots.len() < count {
            self.slots.push(Slot {
                weights: vec![0.0; weights],
                descent: Bounded::zeros(weights),
                length: Length::default(),
            });
        }
        while self.passes.len() < threads.min(count) {
            self.passes.push(Backpropagation::new(self.training, self.hypothesis));
        }
        let each = count.div_ceil(self.passes.len());
        let training = self.training;
        let measures_lengths = self.measures_lengths;
        let groups = self.slots[..count].par_chunks_mut(each).zip(&mut self.passes).enumerate();
        groups.for_each(|(group, (slots, pass))| {
            for (slot, step) in slots.iter_mut().zip(start + group * each..) {
                training.write_weights(step, &mut slot.weights);
                pass.descend(step, &slot.weights, &mut slot.descent);
                if measures_lengths {
                    slot.length = Length::of(&slot.descent, training.rounding);
                }
            }
        });
        if let Some(accumulator) = &mut self.accumulator {
            for slot in &mut self.slots[..count] {
                slot.length = accumulator.add(
                    &mut slot.descent,
                    self.hypothesis.optimizer.clip_norm,
                    training.rounding,
                );
            }
        }
        true
    }
}

/// Some weights through the steps of a round.
struct Block {
    entries: Range<usize>,
    /// Counted within the block.
    frozen: Vec<usize>,
    memory: Memory,
    /// Step after step.
    updates: Vec<f64>,
    limits: Vec<f64>,
    comparisons: Vec<Comparison>,
}

impl Block {
    fn new(entries: Range<usize>, frozen: &[usize]) -> Self {
        let own = &frozen[frozen.partition_point(|&entry| entry < entries.start)
            ..frozen.partition_point(|&entry| entry < entries.end)];
        Self {
            frozen: own.iter().map(|entry| entry - entries.start).collect(),
            memory: Memory::new(entries.len()),
            entries,
            updates: Vec::new(),
            limits: Vec::new(),
            comparisons: Vec::new(),
        }
    }

    fn advance(&mut self, training: &Training, steps: &[Step], slots: &[Slot], afters: &[&[f64]]) {
        let size = self.entries.len();
        self.updates.resize(size * steps.len(), 0.0);
        self.limits.resize(size * steps.len(), 0.0);
        self.comparisons.clear();
        let mut ratios = [0.0; BLOCK];
        for (index, (updates, limits)) in
            self.updates.chunks_mut(size).zip(self.limits.chunks_mut(size)).enumerate()
        {
            let own = self.entries.start..;
            let Slot { weights, descent, .. } = &slots[index];
            let before = &weights[own.clone()];
            let after = &afters[index][own.clone()];
            let inputs = Inputs {
                weights: before,
                descent: &descent.values[own.clone()],
                errors: &descent.errors[own],
            };
            self.memory.advance(&steps[index], inputs, updates, limits);
            self.frozen.iter().for_each(|&entry| updates[entry] = 0.0);
            set_limits(limits, before, after, training.rounding);
            let found = Change { before, after, updates, limits }.compare(&mut ratios[..size]);
            self.comparisons.push(Comparison { entry: self.entries.start + found.entry, ..found });
        }
    }
}

/// One step's part of what each block holds, as one list.
fn collect(blocks: &[Block], index: usize, part: fn(&Block) -> &[f64]) -> Vec<f64> {
    blocks
        .iter()
        .flat_map(|block| &part(block)[index * block.entries.len()..][..block.entries.len()])
        .copied()
        .collect()
}

pub fn replay(training: &Training, hypothesis: &Hypothesis, extent: Extent) -> Outcome {
    let weights = hypothesis.model.shape().weights();
    let frozen = frozen_entries(hypothesis);
    let mut blocks: Vec<Block> = (0..weights)
        .step_by(BLOCK)
        .map(|start| Block::new(start..weights.min(start + BLOCK), &frozen))
        .collect();
    let mut descents = Descents::new(training, hypothesis);
    let mut outcome = Outcome::default();
    let mut last = vec![0.0; weights];
    while descents.advance(training.steps()) {
        let round = descents.round.clone();
        let slots = &descents.slots[..round.len()];
        training.write_weights(round.end, &mut last);
        let afters: Vec<&[f64]> =
            slots[1..].iter().map(|slot| &slot.weights[..]).chain([&last[..]]).collect();
        let steps: Vec<Step> = round
            .clone()
            .zip(slots)
            .map(|(step, slot)| Step::new(training, hypothesis, step, slot.length))
            .collect();
        blocks.par_iter_mut().for_each(|block| block.advance(training, &steps, slots, &afters));
        for (index, step) in round.enumerate() {
            let whole = blocks
                .iter()
                .map(|block| block.comparisons[index])
                .reduce(Comparison::join)
                .expect("there are weights");
            outcome.comparisons.push(whole);
            if extent == Extent::ToFirstFailure && !whole.holds() {
                return outcome;
            }
            let is_shown = extent == Extent::Whole
                && outcome.tensors.is_empty()
                && (!whole.holds() || step + 1 == training.steps());
            if is_shown || extent == Extent::WholeWithSpeeds {
                let updates = collect(&blocks, index, |block| &block.updates);
                let limits = collect(&blocks, index, |block| &block.limits);
                let change = Change {
                    before: &slots[index].weights,
                    after: afters[index],
                    updates: &updates,
                    limits: &limits,
                };
                if is_shown {
                    outcome.tensors = change.by_tensor(training);
                } else {
                    outcome.speeds.push(change.speed());
                }
            }
        }
        training.progress.advance(steps.len() as u64);
    }
    outcome
}
