//! A parabola below one sample's cost.

use super::enclosure::{Activation, Arithmetic, Enclosure};

/// `value` + `slope` d + ½ `curvature` d².
pub struct Parabola<T> {
    pub value: T,
    pub slope: T,
    pub curvature: T,
}

/// A parabola below ½ (σ(z + d) - p)² for every d in `reach`, which is symmetric about 0.
pub fn parabola<T: Enclosure>(z: &T, reach: &T, p: &T) -> Parabola<T>
where
    for<'a> &'a T: Arithmetic<T>,
{
    let ends = [z + &reach.lower(), z + &reach.upper()];
    let Activation { output: y, slope, .. } = z.activation();
    let [left, right] = ends.each_ref().map(T::activation);
    let residual = &y - p;
    let secants = &(&y - &left.output).hull(&(&right.output - &y)) * &reach.upper().reciprocal();
    let gentlest = secants.lower().hull(&left.slope.hull(&right.slope).lower()).upper();
    // σ'' = σ'(1 - 2σ) is monotone but for its extremes of ±0.0962250… at z = ∓1.3169578….
    let curvature_at =
        |end: &Activation<T>| &end.slope * &(&z.like(1.0) - &(&end.output + &end.output));
    let mut curvature = curvature_at(&left).hull(&curvature_at(&right));
    let all = ends[0].hull(&ends[1]);
    for (from, to, extreme) in [(-1.317, -1.3169, 0.096226), (1.3169, 1.317, -0.096226)] {
        if !all.avoids(from, to) {
            curvature = curvature.hull(&z.like(extreme));
        }
    }
    Parabola {
        value: &residual.square() * &z.like(0.5),
        slope: &residual * &slope,
        curvature: (&(&residual * &curvature) + &gentlest.square()).lower(),
    }
}
