//! The methods that choose a direction and search along it.

use super::line_search::{Accepted, LineSearch};
use super::rules::Rule;
use super::tracker::{Point, Tracker};
use super::trained::Stop;
use crate::math::linalg::slices;
use std::collections::VecDeque;

/// Conjugate gradients, by Polak-Ribière+.
#[derive(Default)]
pub struct ConjugateGradient {
    next: Option<Conjugate>,
}

/// The direction of the next search.
struct Conjugate {
    direction: Vec<f64>,
    /// The first-order fall of E that its first trial aims for: twice that of the last step.
    fall: f64,
}

impl ConjugateGradient {
    /// The first trial is at most this long, and shorter where no last step tells the curvature.
    const LONGEST_TRIAL: f64 = 1.4;
    const LONGEST_FRESH_TRIAL: f64 = 0.3;
    /// Conjugacy needs a closer search than L-BFGS does.
    const FLATNESS: f64 = 0.6;
}

impl Rule for ConjugateGradient {
    fn step(&mut self, tracker: &mut Tracker, point: &mut Point) -> Result<bool, Stop> {
        let descends = |kept: &Conjugate| slices::dot(&kept.direction, &point.descent) > 0.0;
        let kept = self.next.take().filter(descends);
        let fresh = kept.is_none();
        let steepest = || Conjugate { direction: point.descent.clone(), fall: f64::INFINITY };
        let Conjugate { mut direction, fall } = kept.unwrap_or_else(steepest);
        let slope = slices::dot(&direction, &point.descent);
        let reach = if fresh { Self::LONGEST_FRESH_TRIAL } else { Self::LONGEST_TRIAL };
        let search = LineSearch {
            direction: &direction,
            first: (fall / slope).min(reach / slices::norm(&direction)),
            longest: f64::INFINITY,
            flatness: Self::FLATNESS,
        };
        let Some(Accepted { length, point: next }) = search.run(tracker, point)? else {
            return Ok(!fresh);
        };
        let change = slices::difference(&next.descent, &point.descent);
        let ratio =
            slices::dot(&next.descent, &change) / slices::dot(&point.descent, &point.descent);
        let beta = ratio.max(0.0);
        slices::update(&mut direction, &next.descent, |direction, descent| {
            *direction = descent + beta * *direction
        });
        self.next = Some(Conjugate { direction, fall: 2.0 * length * slope });
        *point = next;
        Ok(true)
    }

    fn resume(&mut self, _: Vec<f64>) {
        self.next = None;
    }
}

/// Limited-memory BFGS, damped.
#[derive(Default)]
pub struct Lbfgs {
    /// The oldest is first.
    pairs: VecDeque<CurvaturePair>,
}

struct CurvaturePair {
    /// s.
    step: Vec<f64>,
    /// y, the change of the gradient over it.
    change: Vec<f64>,
    /// ρ = 1 / (s·y).
    inverse_product: f64,
}

/// Σ (value · scale)².
fn scaled_square(values: &[f64], scales: &[f64]) -> f64 {
    values.iter().zip(scales).map(|(value, scale)| (value * scale).powi(2)).sum()
}

impl Lbfgs {
    /// The pairs that are remembered.
    const MEMORY: usize = 20;
    /// This times |∇E| is added to every curvature. Steps then follow the valley's floor where E is
    /// flat, instead of leaping into saturation, and still converge fast where ∇E vanishes.
    const DAMPING: f64 = 0.5;
    /// With no curvature known, the first trial goes this share of the longest step.
    const FRESH_TRIAL: f64 = 0.3;
    /// The usual value for quasi-Newton methods, with which the first trial mostly passes.
    const FLATNESS: f64 = 0.9;

    /// The two-loop recursion, starting from the squares of the weights' scales.
    fn direction(&self, descent: &[f64], scales: &[f64]) -> Vec<f64> {
        let mut direction = descent.to_vec();
        let mut alphas = [0.0; Self::MEMORY];
        for (pair, alpha) in self.pairs.iter().zip(&mut alphas).rev() {
            *alpha = pair.inverse_product * slices::dot(&pair.step, &direction);
            slices::add_scaled(&mut direction, &-*alpha, &pair.change);
        }
        let gamma = self.pairs.back().map_or(1.0, |latest| {
            1.0 / (latest.inverse_product * scaled_square(&latest.change, scales))
        });
        slices::update(&mut direction, scales, |direction, scale| {
            *direction *= gamma * scale * scale
        });
        for (pair, alpha) in self.pairs.iter().zip(alphas) {
            let beta = pair.inverse_product * slices::dot(&pair.change, &direction);
            slices::add_scaled(&mut direction, &(alpha - beta), &pair.step);
        }
        direction
    }

    /// Adds the pair of a step, or forgets all if its curvature is not positive.
    fn remember(&mut self, from: &Point, to: &Point, scales: &[f64]) {
        let step = slices::difference(&to.weights, &from.weights);
        let slope = scaled_square(&to.descent, scales).sqrt();
        let damped = |j: usize| {
            from.descent[j] - to.descent[j]
                + Self::DAMPING * slope * step[j] / (scales[j] * scales[j])
        };
        let change: Vec<f64> = (0..step.len()).map(damped).collect();
        let product = slices::dot(&step, &change);
        if product > 0.0 && product.is_normal() {
            if self.pairs.len() == Self::MEMORY {
                self.pairs.pop_front();
            }
            self.pairs.push_back(CurvaturePair { step, change, inverse_product: product.recip() });
        } else {
            self.pairs.clear();
        }
    }
}

impl Rule for Lbfgs {
    fn step(&mut self, tracker: &mut Tracker, point: &mut Point) -> Result<bool, Stop> {
        let scales = &tracker.setup.scales;
        let direction = self.direction(&point.descent, scales);
        let fresh = self.pairs.is_empty();
        // No weight moves by more than its scale.
        let relative = direction.iter().zip(scales).map(|(step, scale)| step.abs() / scale);
        let longest = 1.0 / slices::largest(relative);
        let first = if fresh { Self::FRESH_TRIAL * longest } else { 1.0 };
        let search = LineSearch { direction: &direction, first, longest, flatness: Self::FLATNESS };
        let Some(accepted) = search.run(tracker, point)? else {
            self.pairs.clear();
            return Ok(!fresh);
        };
        self.remember(point, &accepted.point, scales);
        *point = accepted.point;
        Ok(true)
    }

    fn resume(&mut self, _: Vec<f64>) {
        self.pairs.clear();
    }
}
