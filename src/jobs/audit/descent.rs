//! The check `descent`: E does not rise by more than the uncertainty of the rows explains.

use super::scan::Reading;
use super::{Case, Moment};
use crate::jobs::verdict::Verdict;

/// The change of E from one row to the next.
#[derive(Clone, Copy, Debug)]
pub struct Rise {
    /// The later row.
    pub moment: Moment,
    /// The change.
    pub size: f64,
    /// The most that the uncertainty of the two rows explains.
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
    /// The first rise past its limit, or else the largest. `None` under the observer, where E may rise.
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
    if case.settings.k > 0.0 && case.problem.integrals() > 0 {
        return Descent { costs, rise: None };
    }
    let rise = |row: usize| {
        let before = readings[row - 1].cost;
        let after = readings[row].cost;
        Rise {
            moment: case.moment(row),
            size: after.value - before.value,
            limit: 2.0 * (before.error + after.error),
        }
    };
    let rises = || (1..readings.len()).map(rise);
    let largest = || rises().max_by(|a, b| a.size.total_cmp(&b.size));
    Descent { costs, rise: rises().find(|rise| !rise.is_explained()).or_else(largest) }
}
