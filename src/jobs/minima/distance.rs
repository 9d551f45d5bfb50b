//! How far a proved point is from weights that a report shows.

use super::found::NearPoint;
use super::point::CriticalPoint;
use crate::math::number::{Ring, decimal};
use num_rational::BigRational;

/// The significant digits of a distance, which are those that `brief` shows.
const DIGITS: i32 = 3;
/// A distance is given as at least 10 to this, so that it is a normal double.
const LEAST_EXPONENT: i32 = -300;

/// The two exact readings of finite weights: as the doubles, and as the decimals that are written for them.
pub fn readings(weights: &[f64]) -> [Vec<BigRational>; 2] {
    [BigRational::from_float, decimal::shortest]
        .map(|read| weights.iter().map(|&weight| read(weight).expect("a finite weight")).collect())
}

/// The point with a bound on the distance in each weight from either reading to the whole enclosure, rounded up.
pub fn measure(point: &CriticalPoint, readings: &[Vec<BigRational>; 2]) -> NearPoint {
    let farthest = readings
        .iter()
        .flat_map(|weights| weights.iter().zip(&point.x))
        .flat_map(|(weight, ends)| {
            let (low, high) = ends.finite().expect("a proved point is bounded");
            [weight - low, high - weight]
        })
        .fold(decimal::power_of_ten(LEAST_EXPONENT), Ord::max);
    let distance = f64::from_ratio(&decimal::ceiling_significant(&farthest, DIGITS), &());
    NearPoint { kind: point.kind, distance }
}
