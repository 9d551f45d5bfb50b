//! How one method did over all starts.

use crate::base::error::Result;
use crate::jobs::train::{Method, Outcome, Settings, Setup, Stop, run};
use rayon::prelude::*;
use std::time::Instant;

/// The normal quantile of a two-sided 95% interval.
const Z: f64 = 1.959964;

/// Wilson's 95% interval for a rate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ConfidenceInterval {
    /// Its lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
}

impl ConfidenceInterval {
    fn wilson(rate: f64, count: f64) -> Self {
        let centre = rate + Z * Z / (2.0 * count);
        let spread = Z * (rate * (1.0 - rate) / count + (Z / (2.0 * count)).powi(2)).sqrt();
        let scale = 1.0 + Z * Z / count;
        // The formula gives the exact ends 0 and 1 only to rounding.
        Self {
            low: if rate == 0.0 { 0.0 } else { (centre - spread) / scale },
            high: if rate == 1.0 { 1.0 } else { (centre + spread) / scale },
        }
    }
}

/// How one method did over all starts.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// The method.
    pub method: Method,
    /// Whether DCBP aided it.
    pub aid: bool,
    /// The share of the starts that reached the goal.
    pub success_rate: f64,
    /// How well that is known.
    pub confidence: ConfidenceInterval,
    /// The median epochs of the starts that succeeded.
    pub median_epochs: Option<f64>,
    /// The median of the E that all starts ended with.
    pub median_cost: Option<f64>,
    /// The time that all starts took, if it was asked for.
    pub seconds: Option<f64>,
    /// For each start, the epoch of its success.
    pub epochs: Vec<Option<u64>>,
}

impl Summary {
    /// Whether the two succeed equally often, as far as their shared starts can tell: McNemar's test at
    /// 5%, with Edwards' correction for continuity.
    pub fn ties_with(&self, other: &Self) -> bool {
        let wins = |one: &Self, other: &Self| {
            let pairs = one.epochs.iter().zip(&other.epochs);
            pairs.filter(|(own, other)| own.is_some() && other.is_none()).count()
        };
        let won = wins(self, other);
        let lost = wins(other, self);
        won.abs_diff(lost).saturating_sub(1) as f64 <= Z * ((won + lost) as f64).sqrt()
    }

    /// Runs the starts side by side.
    pub(super) fn of(setup: &Setup, settings: &Settings, starts: u64, timed: bool) -> Result<Self> {
        let began = Instant::now();
        let start = |number| run(setup, settings, number).inspect(|_| settings.progress.advance(1));
        let outcomes: Vec<Outcome> =
            (0..starts).into_par_iter().map(start).collect::<Result<_>>()?;
        let success = |outcome: &Outcome| (outcome.stop == Stop::Goal).then_some(outcome.epochs);
        let epochs: Vec<Option<u64>> = outcomes.iter().map(success).collect();
        let success_rate = epochs.iter().flatten().count() as f64 / starts as f64;
        Ok(Self {
            method: settings.method,
            aid: settings.aid,
            success_rate,
            confidence: ConfidenceInterval::wilson(success_rate, starts as f64),
            median_epochs: median(epochs.iter().flatten().map(|&epochs| epochs as f64)),
            median_cost: median(outcomes.iter().map(|outcome| outcome.cost)),
            seconds: timed.then(|| began.elapsed().as_secs_f64()),
            epochs,
        })
    }
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    Some(0.5 * (values.get(values.len() / 2)? + values[(values.len() - 1) / 2]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tie_is_what_the_exact_sign_test_cannot_reject() {
        let succeeding = |starts: std::ops::Range<u64>| Summary {
            method: Method::Rprop,
            aid: false,
            success_rate: 0.0,
            confidence: ConfidenceInterval { low: 0.0, high: 1.0 },
            median_epochs: None,
            median_cost: None,
            seconds: None,
            epochs: (0..100).map(|start| starts.contains(&start).then_some(1)).collect(),
        };
        // The two-sided p-values are 1, 0.063, 0.031, 0.115 and 0.041.
        for (won, lost, is_tie) in
            [(0, 0, true), (5, 0, true), (6, 0, false), (14, 6, true), (15, 5, false)]
        {
            assert_eq!(
                succeeding(0..50).ties_with(&succeeding(won..50 + lost)),
                is_tie,
                "{won}:{lost}"
            );
        }
    }

    #[test]
    fn wilsons_interval_matches_a_worked_example() {
        let ConfidenceInterval { low, high } = ConfidenceInterval::wilson(81.0 / 263.0, 263.0);
        assert!((low - 0.2553).abs() < 1e-4, "{low}");
        assert!((high - 0.3662).abs() < 1e-4, "{high}");
    }
}
