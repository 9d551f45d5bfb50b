//! What a training returns.

use super::score::Scores;
use super::settings::{Goal, Method};
use crate::jobs::plateau::Analysis;
use crate::jobs::verdict::Verdict;
use crate::model::Weights;
use serde::Serialize;

/// Why a training ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stop {
    /// The goal was reached.
    Goal,
    /// The epochs were used up.
    Budget,
    /// The method cannot lower E any further.
    Converged,
    /// The validation cost rose, or progress ceased, by the PROBEN1 rules.
    Validation,
    /// [`Progress::interrupt`](crate::Progress::interrupt) was called.
    Interrupted,
    /// The weights ceased to be finite.
    Diverged,
}

/// A point of a learning curve.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EpochCost {
    /// The epoch, from 1.
    pub epoch: u64,
    /// E in it.
    pub cost: f64,
}

/// The clusters of hidden units in one epoch.
#[derive(Clone, Debug)]
pub struct EpochClusters {
    /// The epoch, from 1.
    pub epoch: u64,
    /// Its clusters.
    pub clusters: Vec<Analysis>,
}

/// What was recorded along the way. A long run is thinned.
#[derive(Clone, Debug, Default)]
pub struct History {
    /// E on the training samples.
    pub training: Vec<EpochCost>,
    /// E without any decay on the validation samples, if the training could stop early on them.
    pub validation: Vec<EpochCost>,
    /// The clusters, if their eigenvalues were to be recorded.
    pub clusters: Option<Vec<EpochClusters>>,
}

/// The result of a training.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trained {
    /// The method.
    pub method: Method,
    /// Whether DCBP aided it.
    pub aid: bool,
    /// What it aimed for.
    pub goal: Option<Goal>,
    /// The best weights seen, or those that reached the goal.
    pub weights: Weights,
    /// E at them.
    pub cost: f64,
    /// How they do on each split.
    pub scores: Scores,
    /// The epochs used.
    pub epochs: u64,
    /// Why it ended.
    pub stop: Stop,
    /// How often it left a point where it was stuck.
    pub escapes: u32,
    /// The way there.
    pub history: History,
}

impl Trained {
    /// Failed if it diverged or missed its goal, inconclusive if it was interrupted, else passed.
    pub fn verdict(&self) -> Verdict {
        match self.stop {
            Stop::Goal => Verdict::Passed,
            Stop::Interrupted => Verdict::Inconclusive,
            Stop::Diverged => Verdict::Failed,
            Stop::Budget | Stop::Converged | Stop::Validation => match self.goal {
                Some(_) => Verdict::Failed,
                None => Verdict::Passed,
            },
        }
    }
}
