//! A leaf on which the slope is too small for any exponent: it is divided by one sample's exponential.

use super::enclosure::{Activation, Arithmetic, Enclosure};
use super::read::Sample;

/// f'(z) = `factor` · e^(`rate` z).
struct Form<T> {
    factor: T,
    rate: T,
}

/// From σ'(z) = σ(z)² e^-z = σ(-z)² e^z. Both hold for every z, and `right` picks the first.
fn form<T: Enclosure>(at: &Activation<T>, p: &T, right: bool) -> Form<T>
where
    for<'a> &'a T: Arithmetic<T>,
{
    let outward = if right { 1.0 } else { -1.0 };
    let near = if right { &at.output } else { &at.complement };
    let far = if right { &at.complement } else { &at.output };
    if p.is_exactly(f64::from(right)) {
        // σ(z) - p = ∓σ(∓z) = ∓σ(±z) e^∓z.
        let factor = &p.like(-outward) * &(&near.square() * near);
        return Form { factor, rate: p.like(-2.0 * outward) };
    }
    let residual = &(&p.like(f64::from(right)) - p) - &(&p.like(outward) * far);
    Form { factor: &residual * &near.square(), rate: p.like(-outward) }
}

/// Whether E rises along `direction` at all these weights.
pub fn rises<T: Enclosure>(rows: &[Sample<T>], weights: &[T], lead: usize, direction: &[T]) -> bool
where
    for<'a> &'a T: Arithmetic<T>,
{
    let Some(Sample { features: leading, targets: target }) = rows.get(lead) else { return false };
    let logit = T::dot(leading, weights);
    let zero = logit.like(0.0);
    let rises_where = |right: bool| {
        let side = logit.meet(&zero.hull(&if right { logit.upper() } else { logit.lower() }));
        let own = form::<T>(&side.activation(), &target[0], right);
        let term = |(sample, Sample { features: a, targets: p }): (usize, &Sample<T>)| {
            let along = T::dot(a, direction);
            if sample == lead {
                return &along * &own.factor;
            }
            let at = T::dot(a, weights).activation();
            let [one, other] = [false, true].map(|right| {
                let Form { factor, rate } = form::<T>(&at, &p[0], right);
                let rates: Vec<T> =
                    a.iter().zip(leading).map(|(a, b)| &(&rate * a) - &(&own.rate * b)).collect();
                &factor * &T::dot(&rates, weights).exp()
            });
            &along * &one.meet(&other)
        };
        let terms = rows.iter().enumerate().map(term);
        terms.fold(zero.clone(), |sum, term| &sum + &term).sign() == Some(true)
    };
    // Each side of zero that the leading logit reaches is a case of its own.
    [false, true].into_iter().all(|right| logit.sign() == Some(!right) || rises_where(right))
}
