//! The check `dynamics` of a training run.

use super::comparison::Extent;
use super::diagnose::{Lapse, diagnose, is_earned, replay};
use super::gaps::{self, Allowance};
use super::{Comparison, Explanation, Hypothesis, TensorUpdate, Training};
use crate::base::error::Result;
use crate::base::memory;
use crate::dynamics::{Optimizer, OptimizerSettings};
use crate::jobs::verdict::Verdict;
use crate::math::linalg::slices;

/// Copies of the weights that one thread holds in a round.
const WEIGHT_COPIES: usize = 24;

/// What became of a replay. Rows are numbered from 0.
#[derive(Clone, Debug, PartialEq)]
pub enum ReplayFinding {
    /// Every weight of every row is within its limit.
    Within {
        /// Whether an error of 10% in the steps would have shown.
        could_fail: bool,
    },
    /// A row is not.
    Failed {
        /// The first such.
        row: usize,
        /// What the run is instead.
        cause: Option<Box<Explanation>>,
    },
    /// A row after a gap is further off than usual, but no further than compounded errors could take it.
    Swamped {
        /// The first such.
        row: usize,
    },
    /// The optimiser has a memory, and the run starts after its first step.
    UnknownMemory,
    /// No optimiser was declared.
    Undeclared {
        /// What the run replays with.
        found: Option<Box<Explanation>>,
    },
}

/// A training run against its optimiser.
#[derive(Clone, Debug)]
pub struct Replay {
    /// The optimiser that it was held to.
    pub optimizer: Optimizer,
    /// The finding.
    pub finding: ReplayFinding,
    /// The steps that the rows span.
    pub steps: usize,
    /// Whether there is a row for each.
    pub has_every_step: bool,
    /// Each row after the first.
    pub comparisons: Vec<Comparison>,
    /// The update of each tensor that led to the first bad row, or else to the last.
    pub tensors: Vec<TensorUpdate>,
}

impl Replay {
    /// The verdict.
    pub fn verdict(&self) -> Verdict {
        match self.finding {
            ReplayFinding::Within { could_fail: true } => Verdict::Passed,
            ReplayFinding::Failed { .. } => Verdict::Failed,
            _ => Verdict::Inconclusive,
        }
    }

    /// Any weight of any row that was further off than this would have failed.
    pub fn resolution(&self) -> f64 {
        slices::largest(self.comparisons.iter().map(|comparison| comparison.resolution))
    }

    /// A learning rate that was off by more than this share would have failed.
    pub fn rate_resolution(&self) -> f64 {
        2.0 / slices::largest(self.comparisons.iter().map(|comparison| comparison.power))
    }
}

fn explanation(
    training: &Training,
    declared: &Hypothesis,
    lapse: Option<Lapse>,
) -> Option<Box<Explanation>> {
    training.progress.begin("diagnose", 0);
    let found = diagnose(training, declared, lapse)?;
    Some(Box::new(Explanation { differences: found.differences(declared), found }))
}

/// What a run that declares no optimiser replays with, if it is a training run that we know.
pub fn explain(training: &Training) -> Result<Option<Box<Explanation>>> {
    let optimizer = OptimizerSettings::default().resolve(training.has_rates())?;
    Ok(explanation(training, &Hypothesis::new(training.problem.model().clone(), optimizer), None))
}

pub fn check(training: &Training, settings: &OptimizerSettings) -> Result<Replay> {
    let problem = training.problem;
    let copies =
        size_of::<f64>() * WEIGHT_COPIES * problem.shape().weights() * rayon::current_num_threads();
    memory::claim(problem.set().float_bytes() / 2 + copies as u64, "the replay")?;
    let optimizer = settings.resolve(training.has_rates())?;
    let mut result = Replay {
        optimizer,
        finding: ReplayFinding::UnknownMemory,
        steps: training.steps(),
        has_every_step: training.has_every_step(),
        comparisons: Vec::new(),
        tensors: Vec::new(),
    };
    if !settings.is_declared() {
        result.finding = ReplayFinding::Undeclared { found: explain(training)? };
        return Ok(result);
    }
    if optimizer.has_memory() && training.earlier_steps() > 0 {
        return Ok(result);
    }
    let declared = Hypothesis::new(problem.model().clone(), optimizer);
    training.progress.begin("dynamics", training.steps() as u64);
    let mut outcome = replay(training, &declared, Extent::Whole);
    training.progress.proceed()?;
    let unusual = outcome.first_failure();
    if unusual.is_some() && !result.has_every_step {
        let utmost = gaps::replay(training, &declared, Extent::Whole, Allowance::Utmost);
        training.progress.proceed()?;
        outcome = utmost;
    }
    result.finding = match (outcome.first_failure(), unusual) {
        (Some(step), _) => {
            let lapse = Lapse { step, entry: outcome.comparisons[step].entry };
            ReplayFinding::Failed {
                row: step + 1,
                cause: explanation(training, &declared, Some(lapse)),
            }
        }
        (None, Some(step)) => ReplayFinding::Swamped { row: step + 1 },
        (None, None) => {
            ReplayFinding::Within { could_fail: is_earned(training, &outcome.comparisons) }
        }
    };
    Ok(Replay { comparisons: outcome.comparisons, tensors: outcome.tensors, ..result })
}
