//! Many windows against one rule, on all cores.

use super::predict::{Hypothesis, Predictor};
use super::trial::Comparison;
use super::window::Window;
use super::{Case, Obstacle, Rule};
use crate::math::ode::Breakdown;
use rayon::prelude::*;
use std::ops::Range;

/// About this many windows of a sweep are probes, and as many at its start.
const PROBES: usize = 32;
/// A predictor's solver remembers its last fit, so the batches must not depend on the threads.
const BATCHES: usize = 32;

pub struct Finding {
    /// From the window's first row to its last.
    pub rows: Range<usize>,
    pub outcome: Result<Comparison, Obstacle>,
}

impl Finding {
    pub fn holds(&self) -> bool {
        self.outcome.is_ok_and(|comparison| comparison.holds())
    }

    /// A scheme that breaks down where the run went on is not the run's scheme.
    pub fn fails(&self, rule: Rule) -> bool {
        match self.outcome {
            Ok(comparison) => !comparison.holds(),
            Err(Obstacle::Breakdown(breakdown)) => {
                rule.scheme().is_some() && breakdown != Breakdown::Stalled
            }
            Err(_) => false,
        }
    }
}

/// Windows of `length` rows that together cover the first `rows`.
pub fn windows(rows: usize, length: usize) -> Vec<Range<usize>> {
    (0..rows - 1).step_by(length).map(|from| from..(from + length).min(rows - 1)).collect()
}

/// After an interruption the windows that are left count as stalled, and the job ends in an error.
pub fn sweep(
    case: &Case,
    rule: Rule,
    hypothesis: &Hypothesis,
    windows: &[Range<usize>],
) -> Vec<Finding> {
    let count = windows.len();
    case.settings.progress.begin("dynamics", count as u64);
    let batch = |indices: Vec<usize>| {
        let mut predictor = Predictor::new(case, hypothesis.clone());
        let compare = |index: usize| {
            let rows = windows[index].clone();
            let is_probe = index < PROBES || index.is_multiple_of(count.div_ceil(PROBES));
            if case.settings.progress.interrupted() {
                return Finding { rows, outcome: Err(Obstacle::Breakdown(Breakdown::Stalled)) };
            }
            let outcome =
                Window::new(case, rows.start, rows.end).compare(&mut predictor, rule, is_probe);
            case.settings.progress.advance(1);
            Finding { rows, outcome }
        };
        indices.into_iter().map(compare).collect::<Vec<_>>()
    };
    (0..count).into_par_iter().chunks(count.div_ceil(BATCHES)).flat_map_iter(batch).collect()
}
