//! The derivatives of one sample's cost.

use super::enclosure::{Activation, Arithmetic, Enclosure};

/// ½ (σ(z) - p)² and its first four derivatives in z. Inlined, doubles skip those that are not used.
#[inline(always)]
pub fn cost_derivatives<T: Enclosure>(z: &T, p: &T) -> [T; 5]
where
    for<'a> &'a T: Arithmetic<T>,
{
    let Activation { output: y, complement, slope: s } = z.activation();
    let number = |value| z.like(value);
    // The second form keeps its digits where y is near a target of 1.
    let r = (&y - p).meet(&(&(&(&number(1.0) - p) * &y) - &(p * &complement)));
    let t = &number(1.0) - &(&y + &y);
    let rs = &r * &s;
    let ss = s.square();
    let less = |times| &number(1.0) - &(&number(times) * &s);
    let third = &(&(&ss * &t) * &number(3.0)) + &(&rs * &less(6.0));
    let fourth = &(&ss * &(&number(7.0) - &(&number(36.0) * &s))) + &(&(&rs * &t) * &less(12.0));
    [&r.square() * &number(0.5), rs.clone(), &ss + &(&rs * &t), third, fourth]
}
