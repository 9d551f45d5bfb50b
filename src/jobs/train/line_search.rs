//! The search along a line for the strong Wolfe conditions. Each trial is an epoch.

use super::tracker::{Point, Tracker};
use super::trained::Stop;
use crate::math::linalg::slices;

/// Wolfe's c₁, at its usual value: the share of the first slope by which E must fall.
const DECREASE: f64 = 1e-4;
/// After so many trials the search settles for the lowest.
const TRIALS: usize = 12;
/// A gain below this share of E is lost in its rounding.
const VISIBLE_GAIN: f64 = 1e-16;
/// Until the minimum is bracketed, each trial goes this many times further.
const EXPANSION: f64 = 3.0;
/// A trial stays between these shares of its bracket, so that the bracket shrinks.
const NEAREST: f64 = 0.1;
const FURTHEST: f64 = 0.9;

/// A search. Lengths are multiples of the direction.
pub struct LineSearch<'a> {
    pub direction: &'a [f64],
    /// The length to try first.
    pub first: f64,
    /// The length not to pass.
    pub longest: f64,
    /// Wolfe's c₂: the share of the first slope that may be left.
    pub flatness: f64,
}

/// A lower point on the line.
pub struct Accepted {
    pub length: f64,
    pub point: Point,
}

#[derive(Clone, Copy)]
struct Trial {
    length: f64,
    cost: f64,
    /// Of E along the direction.
    slope: f64,
}

/// The minimum of the cubic through two trials, kept away from both.
fn between(a: Trial, b: Trial) -> f64 {
    let mixed = a.slope + b.slope - 3.0 * (a.cost - b.cost) / (a.length - b.length);
    let root = (mixed * mixed - a.slope * b.slope).sqrt().copysign(b.length - a.length);
    let share = 1.0 - (b.slope + root - mixed) / (b.slope - a.slope + 2.0 * root);
    let share = if share.is_nan() { 0.5 } else { share.clamp(NEAREST, FURTHEST) };
    a.length + (b.length - a.length) * share
}

impl LineSearch<'_> {
    /// `None` if no trial was lower than `start`.
    pub fn run(&self, tracker: &mut Tracker, start: &Point) -> Result<Option<Accepted>, Stop> {
        let mut low = self.trial(0.0, start);
        let slope = low.slope;
        let mut high = None;
        let mut accepted = None;
        let mut length = self.first.min(self.longest);
        for _ in 0..TRIALS {
            if !(-slope * length > VISIBLE_GAIN * start.cost && length.is_finite()) {
                break;
            }
            let mut weights = start.weights.clone();
            slices::add_scaled(&mut weights, &length, self.direction);
            let point = tracker.visit(weights)?;
            let trial = self.trial(length, &point);
            if trial.cost > start.cost + DECREASE * length * slope || trial.cost >= low.cost {
                high = Some(trial);
            } else {
                accepted = Some(Accepted { length, point });
                let is_flat = trial.slope.abs() <= -self.flatness * slope;
                let falls_at_the_end = length == self.longest && trial.slope < 0.0;
                if is_flat || falls_at_the_end {
                    break;
                }
                if trial.slope * (trial.length - low.length) > 0.0 {
                    high = Some(low);
                }
                low = trial;
            }
            length = match high {
                Some(high) => between(low, high),
                None => (EXPANSION * length).min(self.longest),
            };
        }
        Ok(accepted)
    }

    fn trial(&self, length: f64, point: &Point) -> Trial {
        Trial { length, cost: point.cost, slope: -slices::dot(&point.descent, self.direction) }
    }
}
