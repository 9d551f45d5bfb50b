//! Follows a rule, and calls DCBP on its plateaus if the settings ask for that aid.

use super::dcbp::Dcbp;
use super::rules::Rule;
use super::tracker::{Point, Tracker};
use super::trained::Stop;
use std::convert::Infallible;

/// A plateau is where E changed by less than this share a step, over so many steps.
const PLATEAU_CHANGE: f64 = 0.01;
const PLATEAU_STEPS: usize = 5;
/// The most DCBP steps before the rule has its turn again.
const BURST: usize = 15;

/// Follows a rule until something stops it.
pub fn follow(
    tracker: &mut Tracker,
    mut rule: impl Rule,
    mut point: Point,
) -> Result<Infallible, Stop> {
    while aided_step(tracker, &mut rule, &mut point)? {}
    Err(Stop::Converged)
}

/// One step of the rule; with the aid, and on a plateau, a burst of DCBP steps after it.
/// `false` if neither could move the point.
pub fn aided_step(
    tracker: &mut Tracker,
    rule: &mut impl Rule,
    point: &mut Point,
) -> Result<bool, Stop> {
    let mut moved = rule.step(tracker, point)?;
    if !tracker.settings.aid {
        return Ok(moved);
    }
    tracker.recent_costs.push(point.cost);
    if !moved || is_plateau(&tracker.recent_costs, point.cost) {
        tracker.recent_costs.clear();
        for _ in 0..BURST {
            let Some(step) = Dcbp::AID.on_clusters(tracker, point)? else { break };
            rule.resume(step);
            moved = true;
        }
    }
    Ok(moved)
}

fn is_plateau(costs: &[f64], latest: f64) -> bool {
    let least_change = PLATEAU_STEPS as f64 * PLATEAU_CHANGE * latest;
    costs
        .iter()
        .nth_back(PLATEAU_STEPS)
        .is_some_and(|before| (before - latest).abs() < least_change)
}
