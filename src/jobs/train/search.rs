//! The methods that search along a line, where each trial is an epoch.

use super::Stop;
use super::rules::Rule;
use super::tracker::{Point, Tracker};
use crate::math::linalg::slices;
use std::collections::VecDeque;

/// The share of the first slope by which E must fall.
const DECREASE: f64 = 1e-4;
const TRIALS: usize = 12;

/// A trial: the multiple of the direction, E there, and its slope along the direction.
#[derive(Clone, Copy)]
struct Trial(f64, f64, f64);

/// The minimum of the cubic through two trials, kept away from both.
fn between(Trial(a, cost_a, slope_a): Trial, Trial(b, cost_b, slope_b): Trial) -> f64 {
    let mixed = slope_a + slope_b - 3.0 * (cost_a - cost_b) / (a - b);
    let root = (mixed * mixed - slope_a * slope_b).sqrt().copysign(b - a);
    let share = 1.0 - (slope_b + root - mixed) / (slope_b - slope_a + 2.0 * root);
    a + (b - a) * if share.is_nan() { 0.5 } else { share.clamp(0.1, 0.9) }
}

/// Finds a lower point with the strong Wolfe conditions, going no further than `longest`.
fn line_search(
    tracker: &mut Tracker,
    start: &Point,
    direction: &[f64],
    first: f64,
    longest: f64,
    flatness: f64,
) -> Result<Option<(f64, Point)>, Stop> {
    let slope = -slices::dot(&start.descent, direction);
    let mut low = Trial(0.0, start.cost, slope);
    let mut high = None;
    let mut found = None;
    let mut length = first.min(longest);
    for _ in 0..TRIALS {
        // A gain below the rounding of E cannot be seen.
        if !(-slope * length > 1e-16 * start.cost && length.is_finite()) {
            break;
        }
        let mut weights = start.weights.clone();
        slices::add_scaled(&mut weights, &length, direction);
        let point = tracker.visit(weights)?;
        let trial = Trial(length, point.cost, -slices::dot(&point.descent, direction));
        if trial.1 > start.cost + DECREASE * length * slope || trial.1 >= low.1 {
            high = Some(trial);
        } else {
            found = Some((length, point));
            if trial.2.abs() <= -flatness * slope || length == longest && trial.2 < 0.0 {
                break;
            }
            if trial.2 * (trial.0 - low.0) > 0.0 {
                high = Some(low);
            }
            low = trial;
        }
        length = high.map_or((3.0 * length).min(longest), |high| between(low, high));
    }
    Ok(found)
}

/// Polak-Ribière+: the direction, and the first-order fall of E in the last step.
#[derive(Default)]
pub struct ConjugateGradient(Option<(Vec<f64>, f64)>);

impl Rule for ConjugateGradient {
    fn step(&mut self, tracker: &mut Tracker, point: &mut Point) -> Result<bool, Stop> {
        let kept = self.0.take().filter(|kept| slices::dot(&kept.0, &point.descent) > 0.0);
        let fresh = kept.is_none();
        let (mut direction, fall) = kept.unwrap_or_else(|| (point.descent.clone(), f64::INFINITY));
        let slope = slices::dot(&direction, &point.descent);
        let first = (fall / slope).min(if fresh { 0.3 } else { 1.4 } / slices::norm(&direction));
        let Some((length, next)) =
            line_search(tracker, point, &direction, first, f64::INFINITY, 0.6)?
        else {
            return Ok(!fresh);
        };
        let beta = (slices::dot(&next.descent, &slices::difference(&next.descent, &point.descent))
            / slices::dot(&point.descent, &point.descent))
        .max(0.0);
        slices::update(&mut direction, &next.descent, |direction, descent| {
            *direction = descent + beta * *direction
        });
        (self.0, *point) = (Some((direction, 2.0 * length * slope)), next);
        Ok(true)
    }

    fn resume(&mut self, _: Vec<f64>) {
        self.0 = None;
    }
}

/// The last steps, each with the change of the gradient and the inverse of their product.
#[derive(Default)]
pub struct Lbfgs(VecDeque<(Vec<f64>, Vec<f64>, f64)>);

impl Lbfgs {
    const MEMORY: usize = 20;
    /// This times |∇E| is added to every curvature. Steps then follow the valley's floor where E is
    /// flat, instead of leaping into saturation, and still converge fast where ∇E vanishes.
    const DAMPING: f64 = 0.5;

    /// The two-loop recursion, starting from the squares of the weights' scales.
    fn direction(&self, descent: &[f64], scales: &[f64]) -> Vec<f64> {
        let mut direction = descent.to_vec();
        let mut shares = [0.0; Self::MEMORY];
        for ((step, change, inverse), share) in self.0.iter().zip(&mut shares).rev() {
            *share = inverse * slices::dot(step, &direction);
            slices::add_scaled(&mut direction, &-*share, change);
        }
        let size = self.0.back().map_or(1.0, |(_, change, inverse)| {
            1.0 / (inverse
                * change
                    .iter()
                    .zip(scales)
                    .map(|(change, scale)| (change * scale).powi(2))
                    .sum::<f64>())
        });
        slices::update(&mut direction, scales, |direction, scale| {
            *direction *= size * scale * scale
        });
        for ((step, change, inverse), share) in self.0.iter().zip(shares) {
            let excess = inverse * slices::dot(change, &direction);
            slices::add_scaled(&mut direction, &(share - excess), step);
        }
        direction
    }
}

impl Rule for Lbfgs {
    fn step(&mut self, tracker: &mut Tracker, point: &mut Point) -> Result<bool, Stop> {
        let scales = &tracker.ground.scales;
        let direction = self.direction(&point.descent, scales);
        let fresh = self.0.is_empty();
        // No weight moves by more than its scale.
        let longest = 1.0
            / slices::largest(direction.iter().zip(scales).map(|(step, scale)| step.abs() / scale));
        let Some((_, next)) = line_search(
            tracker,
            point,
            &direction,
            if fresh { 0.3 * longest } else { 1.0 },
            longest,
            0.9,
        )?
        else {
            self.0.clear();
            return Ok(!fresh);
        };
        let step = slices::difference(&next.weights, &point.weights);
        let slope = next
            .descent
            .iter()
            .zip(scales)
            .map(|(descent, scale)| (descent * scale).powi(2))
            .sum::<f64>()
            .sqrt();
        let damped = |j: usize| {
            point.descent[j] - next.descent[j]
                + Self::DAMPING * slope * step[j] / (scales[j] * scales[j])
        };
        let change: Vec<f64> = (0..step.len()).map(damped).collect();
        let product = slices::dot(&step, &change);
        if product > 0.0 && product.is_normal() {
            if self.0.len() == Self::MEMORY {
                self.0.pop_front();
            }
            self.0.push_back((step, change, product.recip()));
        } else {
            self.0.clear();
        }
        *point = next;
        Ok(true)
    }

    fn resume(&mut self, _: Vec<f64>) {
        self.0.clear();
    }
}
