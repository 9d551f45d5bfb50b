//! The order that each fixed-step scheme shows.
//!
//! The error is C hᵖ + O(hᵖ⁺¹). At any one step the second term can lead, as it does where C is nearly
//! zero. Its share shrinks with the horizon, so a scheme that falls short is run again on a shorter one.
//! A scheme that really has a lower order falls short on all of them.

use super::runs::{Bench, Entry, by_scheme, gap};
use crate::dynamics::Chart;
use crate::jobs::simulate::Plan;
use crate::math::ode::Method;
use rayon::prelude::*;

/// How far an observed order may fall short of the method's own.
pub const SHORTFALL: f64 = 0.3;
/// The factors by which step and horizon are divided, in turn.
const SHORTENINGS: [u32; 6] = [1, 4, 16, 64, 256, 1024];
/// An error within the MPFR runs' rounding is none, provided that doubles would be far from seeing it.
const INVISIBLE: f64 = 1e-25;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shown {
    /// log₂ of the ratio of the errors at the two finest steps.
    Order(f64),
    /// The scheme has no error on this flow.
    Exact,
    /// A run broke down, or the reference is not good enough to show its error.
    Unmeasured,
}

#[derive(Clone, Copy, Debug)]
pub struct Order {
    pub method: Method,
    pub chart: Chart,
    pub shown: Shown,
    /// The factor by which step and horizon were divided.
    pub shortening: u32,
}

impl Order {
    pub fn shortfall(&self) -> Option<f64> {
        match self.shown {
            Shown::Order(order) => Some(f64::from(self.method.order()) - order),
            Shown::Exact | Shown::Unmeasured => None,
        }
    }

    fn is_settled(&self) -> bool {
        self.shown == Shown::Exact || self.shortfall().is_some_and(|short| short <= SHORTFALL)
    }
}

/// The order of each fixed-step scheme among `entries`, whose finest runs took `finest` steps.
pub fn establish(bench: &Bench, entries: &[Entry], finest: u64) -> Vec<Order> {
    let schemes: Vec<&Entry> = by_scheme(entries)
        .filter_map(<[Entry]>::last)
        .filter(|entry| entry.method != Method::Adaptive)
        .collect();
    schemes.par_iter().map(|entry| pursue(bench, entry, finest)).collect()
}

fn pursue(bench: &Bench, entry: &Entry, finest: u64) -> Order {
    let shown = match (entry.order, entry.truncation) {
        (Some(order), _) => Shown::Order(order),
        (None, Some(error)) if is_exact(bench, error) => Shown::Exact,
        (None, _) => Shown::Unmeasured,
    };
    let mut order = Order { method: entry.method, chart: entry.chart, shown, shortening: 1 };
    for shortening in SHORTENINGS {
        if order.is_settled() {
            break;
        }
        let plan = Plan { until: bench.plan.until / f64::from(shortening), ..bench.plan.clone() };
        let shown = measure(&Bench { plan, ..*bench }, entry, finest);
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
fn measure(bench: &Bench, entry: &Entry, finest: u64) -> Shown {
    let run = |steps| bench.precise(entry.method, entry.chart, steps);
    let (Ok(coarse), Ok(fine)) = (run(finest / 2), run(finest)) else { return Shown::Unmeasured };
    for chart in [Chart::Logits, entry.chart] {
        let Ok(reference) = bench.reference(chart, finest) else { break };
        let error = gap(&fine, &reference.end);
        if error > reference.doubt + bench.noise() {
            return Shown::Order((gap(&coarse, &reference.end) / error).log2());
        } else if is_exact(bench, error) {
            return Shown::Exact;
        }
    }
    Shown::Unmeasured
}
