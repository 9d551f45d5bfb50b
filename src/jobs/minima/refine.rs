//! Narrowing a segment of the line on which E' is monotone and changes sign.

use super::curve::Evaluator;
use super::ends::{DOUBLE_BITS, Ends, bits_for, decimals};
use super::segments::{Isolator, Segment};
use super::witness::PieceShape;
use crate::base::error::Result;
use crate::base::limits;
use crate::base::progress::Progress;
use crate::math::number::decimal::{self, power_of_ten};
use crate::math::number::{Enclosure, Field, IntervalMp, Ring, ratio};
use num_rational::BigRational;
use num_traits::Signed;

/// A root is narrowed to so many decimals more than are shown, and then widened by as much, so that
/// the checker can tell the signs at its ends.
const SPARE_PLACES: i32 = 3;
/// The ends are kept to so many more, so that rounding them does not stall the iteration.
const WORKING_PLACES: i32 = 8;

/// The ends of a root while it is narrowed.
struct Bracket<'a> {
    isolator: &'a Isolator,
    progress: &'a Progress,
    low: BigRational,
    high: BigRational,
    /// The width to reach.
    goal: BigRational,
    bits: u32,
}

impl Bracket<'_> {
    fn width(&self) -> BigRational {
        &self.high - &self.low
    }

    fn middle(&self) -> BigRational {
        (&self.low + &self.high) * ratio(1, 2)
    }

    /// By the signs of the tail alone.
    fn bisect(&mut self, is_convex: bool) -> Result<()> {
        while self.width() > self.goal {
            self.progress.proceed()?;
            let middle = self.middle();
            match self.isolator.far_slope(&IntervalMp::from_ratio(&middle, &self.bits)) {
                Some(rising) if rising == is_convex => self.high = middle,
                Some(_) => self.low = middle,
                None => break,
            }
        }
        Ok(())
    }

    /// The interval Newton operator m - E'(m) / E''(X), in doubles unless `precise` is given.
    fn newton_image(
        &self,
        precise: Option<&Evaluator<IntervalMp>>,
        curvature: &IntervalMp,
    ) -> Option<IntervalMp> {
        let Self { low, high, bits, .. } = self;
        let middle = self.middle();
        let slope = match precise {
            None => self.isolator.quick.at(&middle)[1].to_interval(*bits),
            Some(precise) => precise.at(&middle)[1].clone(),
        };
        let near = match precise {
            None => self.isolator.quick.enclose(low, high)[2].to_interval(*bits),
            Some(precise) => {
                precise.derivatives(&IntervalMp::between(Some(low), Some(high), *bits))[2].clone()
            }
        };
        Some(IntervalMp::from_ratio(&middle, bits) - &(slope * &near.meet(curvature).inverse()?))
    }

    /// By the interval Newton method, with more bits whenever a step gains less than a quarter.
    fn contract(&mut self, curvature: &IntervalMp, places: i32) -> Result<()> {
        let mut precise = None;
        while self.width() > self.goal && self.bits < limits::BITS {
            self.progress.proceed()?;
            let before = self.width();
            let image = self.newton_image(precise.as_ref(), curvature);
            if let Some(low) = image.as_ref().and_then(IntervalMp::low) {
                self.low = decimal::floor(&low, places).max(self.low.clone());
            }
            if let Some(high) = image.as_ref().and_then(IntervalMp::high) {
                self.high = decimal::ceiling(&high, places).min(self.high.clone());
            }
            if self.width() > before * ratio(3, 4) {
                self.bits *= if precise.is_some() { 2 } else { 1 };
                precise = Some(self.isolator.curve.over(&self.bits));
            }
        }
        Ok(())
    }
}

/// The root of a bounded segment to so many decimals, and the precision that checks it.
pub fn root(
    isolator: &Isolator,
    segment: &Segment,
    places: i32,
    progress: &Progress,
) -> Result<(Ends, u32)> {
    let (from, to) = segment.low().zip(segment.high()).expect("a root lies between two cuts");
    let bits = bits_for(places - decimals(&from.abs().max(to.abs())).min(0)) + 2 * segment.bits;
    let [_, _, curvature] = match segment.bits {
        DOUBLE_BITS => isolator.quick.enclose(from, to).map(|bounds| bounds.to_interval(bits)),
        own => isolator.curve.over::<IntervalMp>(&own).enclose(from, to),
    };
    let goal = power_of_ten(-places - SPARE_PLACES);
    let mut bracket =
        Bracket { isolator, progress, low: from.clone(), high: to.clone(), goal, bits };
    // Where E'' was told by its tail alone it may underflow, and only signs can be had.
    match curvature.sign() {
        None => bracket.bisect(segment.shape == PieceShape::Convex)?,
        Some(_) => bracket.contract(&curvature, places + WORKING_PLACES)?,
    }
    let low = decimal::floor(&(bracket.low - &bracket.goal), places).max(from.clone());
    let high = decimal::ceiling(&(bracket.high + &bracket.goal), places).min(to.clone());
    Ok((Ends::new(low, high), bracket.bits))
}
