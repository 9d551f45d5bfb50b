//! A parabola or a constant that lies below one sample's cost, over a range of logits.

use super::derivatives::sigmoid_curvature;
use crate::math::number::{Enclosure, Interval64};

/// σ'' is monotone but for its extremes of ±0.0962250… at z = ∓1.3169578….
const EXTREME_CURVATURE: f64 = 0.096226;
const EXTREME_PLACE: Interval64 = Interval64 { low: 1.3169, high: 1.317 };
/// A logit's rounding error up to this is charged to its output as a share, far below a usual gap.
const SLIGHT_ERROR: f64 = 1e-9;
/// A logit this far out, or a reach this long, leaves a parabola no better than a constant.
const FLAT_LOGIT: f64 = 40.0;

/// Whether a sample gets a constant only, and its logit's error widens its range and not its outputs.
#[inline(always)]
pub fn is_blurred(logit: f64, reach: f64, error: f64) -> bool {
    (error > SLIGHT_ERROR) & (logit.abs() + reach + error > FLAT_LOGIT) | (error > 1.0)
}

/// A quantity at the logit of the cell's centre less its reach, at that logit, and plus its reach.
#[derive(Clone, Copy)]
pub struct Span<T> {
    pub below: T,
    pub centre: T,
    pub above: T,
}

impl Span<&[f64]> {
    #[inline(always)]
    pub fn at(&self, sample: usize) -> Span<f64> {
        Span { below: self.below[sample], centre: self.centre[sample], above: self.above[sample] }
    }
}

/// How a logit varies over a cell.
pub struct Spread<T> {
    /// The most that it moves from the centre.
    pub reach: T,
    /// A bound on its rounding.
    pub error: T,
    /// Its variance over the corners.
    pub variance: T,
}

/// `value` + `slope` d + ½ `curvature` d² lies below the cost, for each step d of the logit in its reach.
pub struct Minorant<T> {
    pub value: T,
    pub slope: T,
    pub curvature: T,
    /// The cost at the centre.
    pub cost: T,
    /// The least cost.
    pub level: T,
}

/// σ'' over the logits from `from` to `to`, given its hull at both.
#[inline(always)]
fn with_extremes(at_ends: Interval64, from: f64, to: f64) -> Interval64 {
    let holds_peak = (from <= -EXTREME_PLACE.low) & (to >= -EXTREME_PLACE.high);
    let holds_trough = (from <= EXTREME_PLACE.high) & (to >= EXTREME_PLACE.low);
    Interval64 {
        low: if holds_trough { -EXTREME_CURVATURE } else { at_ends.low },
        high: if holds_peak { EXTREME_CURVATURE } else { at_ends.high },
    }
}

/// One sample's minorant, lowered by the share `summing` that the sum over samples may err by.
#[inline(always)]
pub fn minorant(
    logits: Span<f64>,
    outputs: Span<f64>,
    slopes: Span<f64>,
    Spread { reach, error, variance }: Spread<f64>,
    target: Interval64,
    summing: f64,
) -> Minorant<f64> {
    let point = Interval64::point;
    let blurred = is_blurred(logits.centre, reach, error);
    let error = if blurred { 0.0 } else { error };
    let (y_low, s_low) = Interval64::around_activation(outputs.below, slopes.below, error);
    let (y, s) = Interval64::around_activation(outputs.centre, slopes.centre, error);
    let (y_high, s_high) = Interval64::around_activation(outputs.above, slopes.above, error);
    let residual = y - &target;
    let cost = residual.square() * &point(0.5);
    let slope = residual * &s;
    let rise = (y - &y_low).hull(&(y_high - &y)).low;
    // The quotient is rounded once, and the factor takes that back.
    let secant = rise / reach * (1.0 - 2.0 * f64::EPSILON);
    let gentlest = point(secant.max(s_low.hull(&s_high).low).max(0.0));
    let at_ends = sigmoid_curvature(y_low, s_low).hull(&sigmoid_curvature(y_high, s_high));
    let second = with_extremes(at_ends, logits.below - error, logits.above + error);
    let curvature = (residual * &second + &(gentlest * &gentlest)).low;
    let value = (cost - &((slope - &slope.lower()) * &point(reach))).low;
    let level = ((y_low.hull(&y_high) - &target).square() * &point(0.5)).low;
    // Whichever lies higher on average over the box's corners.
    let is_flat = blurred | (level >= value + 0.5 * curvature * variance);
    let value = if is_flat { level } else { value };
    let slope = if is_flat { 0.0 } else { slope.low };
    let curvature = if is_flat { 0.0 } else { curvature };
    let rounding = summing * (value.abs() + reach * (slope.abs() + reach * curvature.abs()));
    Minorant {
        value: (point(value) - &point(rounding)).low,
        slope,
        curvature,
        cost: cost.high,
        level: (point(level) * &point(1.0 - summing)).low,
    }
}
