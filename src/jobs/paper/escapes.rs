//! Which rates k take overfly from the local minimum A to the global one B.

use super::runs::{Overfly, outputs_at};
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::dynamics::Problem;
use crate::math::number::ratio;
use rayon::prelude::*;

/// The rates tried, in ten-thousandths.
const RATES: [i64; 10] = [1, 2, 5, 10, 20, 40, 70, 100, 300, 1000];
/// A flight lasts so many e-foldings of its distance from Γ₀, and then as long as the paper's.
const E_FOLDINGS: usize = 12;

/// Where overfly ends for one k.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Escape {
    /// The rate.
    pub k: f64,
    /// From Φ(x_A) + 0.01.
    pub above_a: Landing,
    /// From Φ(3) + 0.01.
    pub above_three: Landing,
    /// From Φ(x_A) - 0.01.
    pub below_a: Landing,
}

/// The end of one flight.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Landing {
    /// The weight.
    pub x: f64,
    /// Whether it lies beyond the maximum between A and B.
    pub reaches_b: bool,
}

pub fn escapes(
    problem: &Problem,
    x_a: f64,
    maximum: f64,
    progress: &Progress,
) -> Result<Vec<Escape>> {
    let escape = |&rate: &i64| {
        let steps = E_FOLDINGS * 10_000 / rate as usize + Overfly::of_paper().steps;
        let land = |from: f64, hundredths: i64| -> Result<Landing> {
            progress.proceed()?;
            let overfly = Overfly { lift: ratio(hundredths, 100), k: ratio(rate, 10_000), steps };
            let x = overfly.fly(problem, outputs_at(problem, &from, &()), &())?.end;
            Ok(Landing { x, reaches_b: x > maximum })
        };
        Ok(Escape {
            k: rate as f64 / 1e4,
            above_a: land(x_a, 1)?,
            above_three: land(3.0, 1)?,
            below_a: land(x_a, -1)?,
        })
    };
    RATES.par_iter().map(escape).collect()
}
