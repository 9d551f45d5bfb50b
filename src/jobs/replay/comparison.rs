//! A row against its prediction.

use super::{Rounding, Training};
use crate::math::linalg::slices;
use crate::math::number::Ring;
use crate::model::{Layout, Tensor};

/// A weight fails once it is off by this many times the bound of its error, which is of first order.
pub const MARGIN: f64 = 2.0;
/// A pass needs an update of this many limits, so that an error of 10% in it would have been two.
const EARNING_POWER: f64 = 20.0;

/// The weights of one row against the predicted ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Comparison {
    /// The weight that is furthest off for its limit, in the order of `Weights::to_flat`.
    pub entry: usize,
    /// How far it is off.
    pub size: f64,
    /// The most that it may be.
    pub limit: f64,
    /// Had any weight been further off than this, the row would have failed.
    pub resolution: f64,
    /// The largest predicted change of a weight, in its limits.
    pub power: f64,
}

/// The change of one tensor between two rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TensorUpdate {
    /// The tensor.
    pub tensor: Tensor,
    /// The length of its change in the run.
    pub observed: f64,
    /// The length of the predicted change.
    pub expected: f64,
    /// The cosine between the two; NaN if either is zero.
    pub cosine: f64,
    /// The largest mismatch of a weight, in its limits.
    pub worst: f64,
}

/// Weights before and after some steps, their predicted change, and the limit of each.
#[derive(Clone, Copy)]
pub struct Change<'a> {
    pub before: &'a [f64],
    pub after: &'a [f64],
    pub updates: &'a [f64],
    pub limits: &'a [f64],
}

/// Turns the errors of updates into the limits of the stored weights.
pub fn set_limits(errors: &mut [f64], before: &[f64], after: &[f64], rounding: Rounding) {
    let before = &before[..errors.len()];
    let after = &after[..errors.len()];
    f64::vectorized(
        errors.len(),
        #[inline(always)]
        move || {
            for ((error, before), after) in errors.iter_mut().zip(before).zip(after) {
                *error = MARGIN
                    * (*error
                        + rounding.stored(*before)
                        + rounding.stored(*after)
                        + rounding.underflow);
            }
        },
    );
}

impl Change<'_> {
    #[inline(always)]
    pub fn miss(&self, entry: usize) -> f64 {
        self.after[entry] - self.before[entry] - self.updates[entry]
    }

    /// `ratios` is room for a number for each weight.
    pub fn compare(&self, ratios: &mut [f64]) -> Comparison {
        let length = ratios.len();
        let own = Change {
            before: &self.before[..length],
            after: &self.after[..length],
            updates: &self.updates[..length],
            limits: &self.limits[..length],
        };
        slices::assign(ratios, own.updates, own.limits, |update, limit| update / limit);
        let power = slices::max_norm(ratios);
        slices::assign(ratios, own.after, own.before, |after, before| after - before);
        slices::update(ratios, own.updates, |miss, update| *miss -= update);
        slices::update(ratios, own.limits, |ratio, limit| *ratio /= limit);
        let worst = slices::max_norm(ratios).to_bits();
        let entry = ratios.iter().position(|ratio| ratio.abs().to_bits() == worst).unwrap_or(0);
        // A move toward the prediction first has the present mismatch to undo.
        slices::update(ratios, own.limits, |ratio, limit| {
            *ratio = limit * (1.0 + if ratio.abs() < 1.0 { ratio.abs() } else { 1.0 })
        });
        Comparison {
            entry,
            size: own.miss(entry).abs(),
            limit: own.limits[entry],
            resolution: slices::max_norm(ratios),
            power,
        }
    }

    /// The factor on the predicted change that fits the observed one best.
    pub fn speed(&self) -> f64 {
        let mut mixed = 0.0;
        let mut square = 0.0;
        for (entry, (update, limit)) in self.updates.iter().zip(self.limits).enumerate() {
            mixed += update / limit * (self.miss(entry) / limit);
            square += (update / limit).powi(2);
        }
        if square > 0.0 { 1.0 + mixed / square } else { 1.0 }
    }

    pub fn by_tensor(&self, training: &Training) -> Vec<TensorUpdate> {
        let layout = Layout::of_weights(training.problem.shape());
        let of_tensor = |tensor| {
            let entries: Vec<usize> = layout.entries(tensor).collect();
            let observed: Vec<f64> =
                entries.iter().map(|&entry| self.after[entry] - self.before[entry]).collect();
            let expected: Vec<f64> = entries.iter().map(|&entry| self.updates[entry]).collect();
            TensorUpdate {
                tensor,
                observed: slices::norm(&observed),
                expected: slices::norm(&expected),
                cosine: slices::dot(&observed, &expected)
                    / slices::norm(&observed)
                    / slices::norm(&expected),
                worst: slices::largest(
                    entries.iter().map(|&entry| self.miss(entry).abs() / self.limits[entry]),
                ),
            }
        };
        training.problem.shape().tensors().map(of_tensor).collect()
    }
}

impl Comparison {
    /// Whether every weight is within its limit, which NaN and an infinite limit never are.
    pub fn holds(&self) -> bool {
        self.size <= self.limit && self.resolution.is_finite()
    }

    /// The mismatch in limits.
    pub fn ratio(&self) -> f64 {
        self.size / self.limit
    }

    /// Of two parts of one row together.
    pub(super) fn join(self, other: Self) -> Self {
        let worst =
            if other.ratio().abs().total_cmp(&self.ratio().abs()).is_gt() { other } else { self };
        Self {
            resolution: slices::largest([self.resolution, other.resolution]),
            power: slices::largest([self.power, other.power]),
            ..worst
        }
    }

    pub(super) fn is_earned(&self) -> bool {
        self.power >= EARNING_POWER
    }
}

/// What a replay found.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// Each row after the first, as far as the replay went.
    pub comparisons: Vec<Comparison>,
    /// At the first row that fails, or else at the last.
    pub tensors: Vec<TensorUpdate>,
    /// Each row's [`Change::speed`], if they were asked for.
    pub speeds: Vec<f64>,
}

impl Outcome {
    /// The number of rows before it, less one; with every step saved, the step counted from 0.
    pub fn first_failure(&self) -> Option<usize> {
        self.comparisons.iter().position(|comparison| !comparison.holds())
    }
}

/// How far a replay goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    ToFirstFailure,
    Whole,
    WholeWithSpeeds,
}
