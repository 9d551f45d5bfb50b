//! The range and the ticks of an axis.

use crate::base::words::significant;
use crate::report::{Axis, printable};
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;
use std::ops::Range;

/// Coordinates past this are left out, so that plotters' sums and products stay finite.
const LARGEST: f64 = 1e200;
/// Values that spread by less than this share of their size are constant to rounding.
const CONSTANT: f64 = 1e-12;
/// So are those that spread by less than this outright, near underflow.
const LEAST_SPREAD: f64 = 1e-200;
/// The room beyond the values: a share of their spread, or of their size if they are constant.
const SPREAD_MARGIN: f64 = 0.04;
const CONSTANT_MARGIN: f64 = 0.05;
/// A logarithmic axis spans at least so many decades, or it would magnify the drift of a constant.
const LEAST_DECADES: f64 = 1e-4;
/// From so many decades on, only the powers of ten have ticks.
const MANY_DECADES: f64 = 2.0;
/// Below that, ticks are at these multiples of them, if that gives enough.
const ROUND_DIGITS: [f64; 3] = [1.0, 2.0, 5.0];
const ENOUGH_TICKS: usize = 3;
/// Ticks are labelled to so many digits, which hides their rounding, and one this near zero is zero.
const LABEL_DIGITS: usize = 9;
const ZERO_TICK: f64 = 1e-9;
/// From this power of ten on, zeros are hard to count.
const LONG_POWER: f64 = 4.0;

/// Where a value lies on an axis, if it can be drawn: on a logarithmic one, at its logarithm.
pub fn coordinate(axis: &Axis, value: f64) -> Option<f64> {
    let coordinate = if axis.logarithmic { value.log10() } else { value };
    (coordinate.abs() < LARGEST).then_some(coordinate)
}

/// An axis with its range of coordinates.
pub struct Scale<'a> {
    axis: &'a Axis,
    range: Range<f64>,
}

impl<'a> Scale<'a> {
    pub fn around(axis: &'a Axis, coordinates: impl Iterator<Item = f64> + Clone) -> Self {
        let low = coordinates.clone().reduce(f64::min).unwrap_or(0.0);
        let high = coordinates.reduce(f64::max).unwrap_or(1.0);
        let spread = high - low;
        let margin = if !axis.categories.is_empty() {
            0.5
        } else if axis.logarithmic && spread < LEAST_DECADES {
            LEAST_DECADES
        } else if spread > (CONSTANT * high.abs()).max(LEAST_SPREAD) {
            SPREAD_MARGIN * spread
        } else {
            CONSTANT_MARGIN * high.abs().max(1.0)
        };
        Self { axis, range: low - margin..high + margin }
    }

    fn length(&self) -> f64 {
        self.range.end - self.range.start
    }

    fn decade_ticks(&self, most: usize) -> Vec<f64> {
        let Range { start, end } = self.range;
        let stride = (self.length() / most as f64).ceil() as usize;
        let decades = (start.ceil() as i32..=end as i32).step_by(stride);
        decades.map(f64::from).filter(|tick| *tick <= end).collect()
    }

    /// For a logarithmic axis of few decades: round values, or else evenly spaced ones.
    fn short_logarithmic_ticks(&self, most: usize) -> Vec<f64> {
        let Range { start, end } = self.range;
        let round: Vec<f64> = (start.floor() as i32..=end as i32)
            .flat_map(|decade| ROUND_DIGITS.map(|digit| f64::from(decade) + digit.log10()))
            .filter(|tick| self.range.contains(tick))
            .collect();
        if round.len() >= ENOUGH_TICKS {
            return round;
        }
        let values = RangedCoordf64::from(10f64.powf(start)..10f64.powf(end));
        values.key_points(most).into_iter().map(f64::log10).collect()
    }
}

impl Ranged for Scale<'_> {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, limit: (i32, i32)) -> i32 {
        RangedCoordf64::from(self.range()).map(value, limit)
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let most = hint.max_num_points().max(1);
        if !self.axis.categories.is_empty() {
            (0..self.axis.categories.len()).map(|place| place as f64).collect()
        } else if !self.axis.logarithmic {
            RangedCoordf64::from(self.range()).key_points(hint)
        } else if self.length() >= MANY_DECADES {
            self.decade_ticks(most)
        } else {
            self.short_logarithmic_ticks(most)
        }
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

impl ValueFormatter<f64> for Scale<'_> {
    fn format_ext(&self, tick: &f64) -> String {
        match self.axis.categories.get(*tick as usize) {
            Some(name) => printable(name),
            None if self.axis.logarithmic
                && self.length() >= MANY_DECADES
                && *tick >= LONG_POWER =>
            {
                format!("1e{tick}")
            }
            None if self.axis.logarithmic => significant(10f64.powf(*tick), LABEL_DIGITS),
            None if tick.abs() < ZERO_TICK * self.length() => "0".into(),
            None => significant(*tick, LABEL_DIGITS),
        }
    }
}
