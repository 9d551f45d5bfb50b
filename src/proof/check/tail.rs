//! A leaf on which the slope is too small for any exponent: it is divided by one sample's exponential.

use super::interval::{Interval, dot, sum};
use super::read::Sample;
use num_rational::BigRational;

/// f'(z) = `factor` · e^(`rate` z).
struct Form {
    factor: Interval,
    rate: Interval,
}

/// From σ'(z) = σ(z)² e^-z = σ(-z)² e^z. Both hold for every z, and `right` picks the first.
fn form(z: &Interval, p: &Interval, right: bool) -> Form {
    let outward = z.like(if right { 1.0 } else { -1.0 });
    let toward = &outward * z;
    let near = toward.sigmoid();
    let miss = &z.like(f64::from(right)) - p;
    if miss.low == 0 && miss.high == 0 {
        // σ(z) - p = ∓σ(∓z) = ∓σ(±z) e^∓z.
        let factor = &-&outward * &(&near.square() * &near);
        return Form { factor, rate: &outward * &z.like(-2.0) };
    }
    let residual = &miss - &(&outward * &(-&toward).sigmoid());
    Form { factor: &residual * &near.square(), rate: -&outward }
}

/// Whether E rises along `direction` at all these weights.
pub fn rises(rows: &[Sample], weights: &[Interval], lead: usize, direction: &[Interval]) -> bool {
    let Some(Sample { features: leading, targets: target }) = rows.get(lead) else { return false };
    let logit = dot(leading, weights);
    let rises_where = |right: bool| {
        let zero = BigRational::default();
        let half_line = if right {
            Interval::span(Some(&zero), None, logit.bits())
        } else {
            Interval::span(None, Some(&zero), logit.bits())
        };
        let own = form(&logit.meet(&half_line), &target[0], right);
        let term = |(sample, Sample { features: a, targets: p }): (usize, &Sample)| {
            let along = dot(a, direction);
            if sample == lead {
                return &along * &own.factor;
            }
            let z = dot(a, weights);
            let [one, other] = [false, true].map(|right| {
                let Form { factor, rate } = form(&z, &p[0], right);
                let rates: Vec<Interval> =
                    a.iter().zip(leading).map(|(a, b)| &(&rate * a) - &(&own.rate * b)).collect();
                &factor * &dot(&rates, weights).exp()
            });
            &along * &one.meet(&other)
        };
        sum(rows.iter().enumerate().map(term)).sign() == Some(true)
    };
    // Each side of zero that the leading logit reaches is a case of its own.
    [false, true].into_iter().all(|right| logit.sign() == Some(!right) || rises_where(right))
}
