//! The derivatives of one sample's cost f(z) = ½ (σ(z) - p)², for all the perceptron's provers.
//!
//! With r = σ - p, s = σ' and t = 1 - 2σ: σ'' = s t, f' = r s, f'' = s² + r s t,
//! f''' = 3 s² t + (1 - 6s) r s and f'''' = (7 - 36s) s² + (1 - 12s) r s t.

use crate::math::number::{Enclosure, Interval64};

/// ½ (σ(z) - p)² and its first four derivatives in z, by their order.
#[inline(always)]
pub fn sample_derivatives<T: Enclosure>(z: &T, p: &T, context: &T::Context) -> [T; 5] {
    let number = |value: f64| T::from_f64(value, context);
    let (y, s) = z.sigmoid();
    let opposite = (-z.clone()).sigmoid().0;
    // The second form keeps its digits where σ(z) is near a target of 1.
    let r = (y.clone() - p).meet(&((number(1.0) - p) * &y - &(opposite * p)));
    let t = number(1.0) - &y - &y;
    let rs = r.clone() * &s;
    let ss = s.square();
    let rst = rs.clone() * &t;
    let less = |from: f64, times: f64| number(from) - &(number(times) * &s);
    let third = ss.clone() * &t * &number(3.0) + &(less(1.0, 6.0) * &rs);
    let fourth = less(7.0, 36.0) * &ss + &(less(1.0, 12.0) * &rst);
    [r.square() * &number(0.5), rs, ss + &rst, third, fourth]
}

/// f'' alone in doubles, from σ(z), σ'(z) and p.
#[inline(always)]
pub fn sample_curvature(output: f64, slope: f64, target: f64) -> f64 {
    slope * (slope + (output - target) * (1.0 - 2.0 * output))
}

/// σ'', from σ and σ'.
#[inline(always)]
pub fn sigmoid_curvature(output: Interval64, slope: Interval64) -> Interval64 {
    slope * &(Interval64::point(1.0) - &(output + &output))
}

/// Σ a b: a sample's logit, or its rate along a direction.
pub fn dot(a: &[Interval64], b: &[Interval64]) -> Interval64 {
    a.iter().zip(b).fold(Interval64::default(), |sum, (a, b)| *a * b + &sum)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Random;
    use crate::math::number::{IntervalMp, Real, Sigmoid};
    use rug::Float;

    const BITS: u32 = 1200;

    /// The derivative of this order by nested central differences, which err by about 2^-300.
    fn difference(function: &impl Fn(Float) -> Float, z: Float, order: usize) -> Float {
        if order == 0 {
            return function(z);
        }
        let step = Float::with_val(BITS, 1) >> 150u32;
        let above = difference(function, z.clone() + &step, order - 1);
        (above - difference(function, z - &step, order - 1)) / step / 2u8
    }

    #[test]
    fn every_formula_matches_finite_differences() {
        let mut random = Random::new(0, 0);
        let sigmoid = |z: Float| ((-z).exp() + 1u8).recip();
        for _ in 0..100 {
            let z = random.uniform(-20.0, 20.0);
            let p = random.uniform(-1.0, 2.0);
            let cost = |z: Float| (sigmoid(z) - p).square() / 2u8;
            let expected = |order| difference(&cost, Float::with_val(BITS, z), order).to_f64();
            let holds = |found: Interval64, value: f64| (found.low..=found.high).contains(&value);
            let precise = |value| IntervalMp::from_f64(value, &200);
            let tight = sample_derivatives(&precise(z), &precise(p), &200);
            let quick = sample_derivatives(&Interval64::point(z), &Interval64::point(p), &());
            for order in 0..=4 {
                assert_eq!(tight[order].to_f64(), expected(order), "order {order} at {z}, {p}");
                assert!(holds(quick[order], expected(order)), "order {order} at {z}, {p}");
            }
            let (output, slope) = z.sigmoid();
            assert!((sample_curvature(output, slope, p) - expected(2)).abs() < 1e-14);
            let (output, slope) = Interval64::point(z).sigmoid();
            let second = difference(&sigmoid, Float::with_val(BITS, z), 2).to_f64();
            assert!(holds(sigmoid_curvature(output, slope), second), "at {z}");
        }
    }
}
