//! The order that each fixed-step scheme shows.
//!
//! The error is C hᵖ + O(hᵖ⁺¹). At any one step the second term can lead, as it does where C is nearly
//! zero. Its share shrinks with the horizon, so a scheme that falls short is run again on a shorter one.
//! A scheme that really has a lower order falls short on all of them.
//!
//! Across a kink of ReLU the field jumps and no scheme has its order, so only horizons without one count.

use super::runs::{Bench, Trial, by_scheme, gap};
use crate::dynamics::Chart;
use crate::jobs::plan::Plan;
use crate::jobs::verdict::{Measured, Verdict};
use crate::math::linalg::slices;
use crate::math::ode::Method;
use rayon::prelude::*;

/// How far an observed order may fall short of the method's own.
const SHORTFALL: f64 = 0.3;
/// The factors by which step and horizon are divided, in turn.
pub const SHORTENINGS: [u32; 6] = [1, 4, 16, 64, 256, 1024];
/// An error within the precise runs' rounding is none, provided that doubles would be far from seeing it.
const INVISIBLE: f64 = 1e-25;

/// What the runs of one scheme show of its order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shown {
    /// log₂ of the ratio of the errors at the two finest steps.
    Order(f64),
    /// The scheme has no error on this flow.
    Exact,
    /// A run broke down, or the reference is not good enough to show its error.
    Unmeasured,
    /// Even the shortest horizon has a kink of ReLU.
    Kinked,
}

/// The order of one fixed-step scheme.
#[derive(Clone, Copy, Debug)]
pub struct Order {
    /// The method.
    pub method: Method,
    /// The chart.
    pub chart: Chart,
    /// What its runs show.
    pub shown: Shown,
    /// The factor by which step and horizon were divided.
    pub shortening: u32,
}

impl Order {
    /// How far this order falls short of the method's own.
    pub fn shortfall(&self, shown: f64) -> Measured {
        Measured {
            value: slices::largest([f64::from(self.method.order()) - shown]),
            limit: SHORTFALL,
        }
    }

    fn is_settled(&self) -> bool {
        match self.shown {
            Shown::Order(shown) => self.shortfall(shown).verdict() == Verdict::Passed,
            Shown::Exact => true,
            Shown::Unmeasured | Shown::Kinked => false,
        }
    }
}

/// The order of each fixed-step scheme.
#[derive(Clone, Debug)]
pub struct Orders(pub Vec<Order>);

impl Orders {
    /// The scheme that falls furthest short of its own order, and the order that it shows.
    pub fn worst(&self) -> Option<(&Order, f64)> {
        let measured = self.0.iter().filter_map(|order| match order.shown {
            Shown::Order(shown) => Some((order, shown)),
            Shown::Exact | Shown::Unmeasured | Shown::Kinked => None,
        });
        let shortfall = |&(order, shown): &(&Order, f64)| {
            if shown.is_nan() { f64::INFINITY } else { f64::from(order.method.order()) - shown }
        };
        measured.max_by(|a, b| shortfall(a).total_cmp(&shortfall(b)))
    }

    /// The first scheme whose order could not be measured.
    pub fn unmeasured(&self) -> Option<&Order> {
        self.0.iter().find(|order| matches!(order.shown, Shown::Unmeasured | Shown::Kinked))
    }

    /// Failed if a scheme falls short, else inconclusive if one is unmeasured.
    pub fn verdict(&self) -> Verdict {
        match self.worst().map(|(order, shown)| order.shortfall(shown).verdict()) {
            Some(Verdict::Failed) => Verdict::Failed,
            _ if self.unmeasured().is_some() => Verdict::Inconclusive,
            measured => measured.unwrap_or(Verdict::Vacuous),
        }
    }
}

/// The order of each fixed-step scheme among `trials`, whose finest runs took `finest` steps.
pub fn establish(bench: &Bench, trials: &[Trial], finest: u64) -> Orders {
    let schemes: Vec<&Trial> = by_scheme(trials)
        .filter_map(<[Trial]>::last)
        .filter(|trial| trial.method.is_fixed())
        .collect();
    let has_kink = |&shortening: &u32| shortened(bench, shortening).meets_kink(2 * finest);
    let smooth: Vec<u32> = SHORTENINGS.into_iter().skip_while(has_kink).collect();
    Orders(schemes.par_iter().map(|trial| pursue(bench, trial, finest, &smooth)).collect())
}

fn shortened<'a>(bench: &Bench<'a>, shortening: u32) -> Bench<'a> {
    let plan = Plan { until: bench.plan.until / f64::from(shortening), ..bench.plan.clone() };
    Bench { plan, ..*bench }
}

fn pursue(bench: &Bench, trial: &Trial, finest: u64, shortenings: &[u32]) -> Order {
    let shown = match (trial.order, trial.truncation) {
        _ if shortenings.is_empty() => Shown::Kinked,
        _ if shortenings[0] > 1 => Shown::Unmeasured,
        (Some(order), _) => Shown::Order(order),
        (None, Some(error)) if is_exact(bench, error) => Shown::Exact,
        (None, _) => Shown::Unmeasured,
    };
    let mut order = Order { method: trial.method, chart: trial.chart, shown, shortening: 1 };
    for &shortening in shortenings {
        if order.is_settled() {
            break;
        }
        let shown = measure(&shortened(bench, shortening), trial, finest);
        if shown != Shown::Unmeasured {
            order = Order { shown, shortening, ..order };
        }
    }
    order
}

fn is_exact(bench: &Bench, error: f64) -> bool {
    error <= bench.noise() && bench.noise() < INVISIBLE
}

/// A scheme can beat the reference in logits, as the split chart does where k rules the flow. It has
/// then been shown to reach the right state, and a reference in its own chart shows how fast.
fn measure(bench: &Bench, trial: &Trial, finest: u64) -> Shown {
    let run = |steps| bench.precise(trial.method, trial.chart, steps);
    let (Some(coarse), Some(fine)) = (run(finest / 2), run(finest)) else {
        return Shown::Unmeasured;
    };
    for chart in [Chart::Logits, trial.chart] {
        let Some(reference) = bench.reference(chart, finest) else { break };
        let error = gap(&fine, &reference.end);
        if error > reference.error + bench.noise() {
            return Shown::Order((gap(&coarse, &reference.end) / error).log2());
        } else if is_exact(bench, error) {
            return Shown::Exact;
        }
    }
    Shown::Unmeasured
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_order_fails_and_an_unmeasured_one_does_not_pass() {
        let verdict = |shown: &[Shown]| {
            let order =
                |&shown| Order { method: Method::Heun, chart: Chart::Logits, shown, shortening: 1 };
            Orders(shown.iter().map(order).collect()).verdict()
        };
        let right = Shown::Order(1.98);
        assert_eq!(verdict(&[right, Shown::Exact, Shown::Order(3.0)]), Verdict::Passed);
        assert_eq!(verdict(&[right, Shown::Order(1.6)]), Verdict::Failed);
        assert_eq!(verdict(&[Shown::Order(f64::NAN), right]), Verdict::Failed);
        assert_eq!(verdict(&[Shown::Unmeasured, Shown::Order(1.0)]), Verdict::Failed);
        assert_eq!(verdict(&[right, Shown::Unmeasured]), Verdict::Inconclusive);
        assert_eq!(verdict(&[Shown::Kinked]), Verdict::Inconclusive);
        assert_eq!(verdict(&[Shown::Exact]), Verdict::Vacuous);
    }
}
