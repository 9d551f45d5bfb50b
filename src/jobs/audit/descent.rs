//! The check `descent`: E does not rise by more than the uncertainty of the rows explains.

use super::scan::Reading;
use super::{Case, Moment, Rule};
use crate::dynamics::Form;
use crate::jobs::verdict::Verdict;
use crate::math::linalg::slices;

/// A fixed step across a kink of ReLU climbs its far side by up to h |∇E|². No row need show the
/// steepest side, so this many times the steepest row's are allowed.
const KINK_STEPS: f64 = 2.0;

/// The change of E from one row to the next; with fixed steps and ReLU, from the lowest row so far.
#[derive(Clone, Copy, Debug)]
pub struct Rise {
    /// The earlier row, from 0.
    pub from: usize,
    /// The later row.
    pub moment: Moment,
    /// The change.
    pub size: f64,
    /// The most that the uncertainty of the two rows explains, and a step across a kink.
    pub limit: f64,
}

impl Rise {
    fn is_explained(&self) -> bool {
        self.size <= self.limit
    }
}

/// What `descent` found.
#[derive(Clone, Debug)]
pub struct Descent {
    /// E at each row.
    pub costs: Vec<f64>,
    /// The first rise past its limit, or else the largest. `None` under the observer, where E may rise,
    /// and under weight decay if the file lacks the first layer's weights, and `costs` their part.
    pub rise: Option<Rise>,
}

impl Descent {
    /// The verdict.
    pub fn verdict(&self) -> Verdict {
        match self.rise {
            None => Verdict::Vacuous,
            Some(rise) if rise.is_explained() => Verdict::Passed,
            Some(_) => Verdict::Failed,
        }
    }
}

pub fn check(case: &Case, readings: &[Reading]) -> Descent {
    let costs = readings.iter().map(|reading| reading.cost.value).collect();
    let lacks_weights = case.decay() > 0.0 && case.form() != Form::Weights;
    if case.settings.k > 0.0 && case.problem.integrals() > 0 || lacks_weights {
        return Descent { costs, rise: None };
    }
    let at_kink = kink_allowance(case, readings);
    // That allowance holds once, and not in each step, so that a steady climb still fails.
    let mut earlier = vec![0; readings.len()];
    for row in 2..readings.len() {
        let lowest = earlier[row - 1];
        let stays = at_kink > 0.0 && readings[lowest].cost.value < readings[row - 1].cost.value;
        earlier[row] = if stays { lowest } else { row - 1 };
    }
    let rise = |row: usize| {
        let before = readings[earlier[row]].cost;
        let after = readings[row].cost;
        Rise {
            from: earlier[row],
            moment: case.moment(row),
            size: after.value - before.value,
            limit: 2.0 * (before.error + after.error) + at_kink,
        }
    };
    let rises = || (1..readings.len()).map(rise);
    let largest = || rises().max_by(|a, b| a.size.total_cmp(&b.size));
    Descent { costs, rise: rises().find(|rise| !rise.is_explained()).or_else(largest) }
}

/// 0 for a smooth model, and for the true flow, which descends along a kink too.
fn kink_allowance(case: &Case, readings: &[Reading]) -> f64 {
    if case.problem.model().is_smooth() || Rule::true_flow(case.settings) == Some(Rule::Tolerance) {
        return 0.0;
    }
    let longest =
        || slices::largest((1..readings.len()).map(|row| case.time(row) - case.time(row - 1)));
    let steepest = slices::largest(readings.iter().map(|reading| reading.cost.steepness));
    let allowance = KINK_STEPS * case.settings.step.unwrap_or_else(longest) * steepest;
    // A gradient that overflows excuses nothing.
    if allowance.is_finite() { allowance } else { 0.0 }
}
