//! A parabola below one sample's cost.

use super::interval::Interval;

/// `value` + `slope` d + ½ `curvature` d².
pub struct Parabola {
    pub value: Interval,
    pub slope: Interval,
    pub curvature: Interval,
}

/// A parabola below ½ (σ(z + d) - p)² for every d in `reach`, which is symmetric about 0.
pub fn parabola(z: &Interval, reach: &Interval, p: &Interval) -> Parabola {
    let ends = [z + &reach.lower(), z + &reach.upper()];
    let y = z.sigmoid();
    let outputs = ends.each_ref().map(Interval::sigmoid);
    let slopes = ends.each_ref().map(Interval::slope);
    let residual = &y - p;
    let secants = &(&y - &outputs[0]).hull(&(&outputs[1] - &y)) * &reach.upper().reciprocal();
    let gentlest = secants.lower().hull(&slopes[0].hull(&slopes[1]).lower()).upper();
    // σ'' = σ'(1 - 2σ) is monotone but for its extremes of ±0.0962250… at z = ∓1.3169578….
    let curvature_at =
        |end: usize| &slopes[end] * &(&z.like(1.0) - &(&outputs[end] + &outputs[end]));
    let mut curvature = curvature_at(0).hull(&curvature_at(1));
    let all = ends[0].hull(&ends[1]);
    for (from, to, extreme) in [(-1.317, -1.3169, 0.096226), (1.3169, 1.317, -0.096226)] {
        if all.low <= to && all.high >= from {
            curvature = curvature.hull(&z.like(extreme));
        }
    }
    Parabola {
        value: &residual.square() * &z.like(0.5),
        slope: &residual * &z.slope(),
        curvature: (&(&residual * &curvature) + &gentlest.square()).lower(),
    }
}
