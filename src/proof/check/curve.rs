//! The cost of one weight: enclosures of its derivatives, and their signs far out.

use super::derivatives::cost_derivatives;
use super::doubles::Doubles;
use super::enclosure::{Arithmetic, Enclosure};
use super::interval::{Interval, sum};
use super::read::Set;
use num_rational::BigRational;
use num_traits::{One, Signed, Zero};
use std::cell::OnceCell;
use std::collections::BTreeMap;

/// An end of a piece; `None` is infinitely far out.
pub type End<'a> = Option<&'a BigRational>;

/// `count` samples with the feature `a` and the mean target `p`.
struct Term<T = BigRational> {
    a: T,
    p: T,
    count: T,
}

/// A curve's numbers, enclosed.
struct Enclosed<T> {
    constant: T,
    terms: Vec<Term<T>>,
}

impl<T: Enclosure> Enclosed<T>
where
    for<'a> &'a T: Arithmetic<T>,
{
    /// E and its first four derivatives.
    fn derivatives(&self, x: &T) -> [T; 5] {
        let mut sums = [0.0; 5].map(|zero| x.like(zero));
        sums[0] = self.constant.clone();
        for Term { a, p, count } in &self.terms {
            let mut factor = count.clone();
            for (sum, derivative) in sums.iter_mut().zip(cost_derivatives::<T>(&(a * x), p)) {
                *sum = &*sum + &(&factor * &derivative);
                factor = &factor * a;
            }
        }
        sums
    }

    /// The derivative of this order (0 to 2) on `x`: as it stands, and by Taylor's formula at `middle`.
    fn enclose(&self, order: usize, x: &T, middle: Option<T>) -> T {
        let over = self.derivatives(x);
        let Some(middle) = middle else { return over[order].clone() };
        let at = self.derivatives(&middle);
        let step = x - &middle;
        let quadratic = &(&over[order + 2] * &step.square()) * &x.like(0.5);
        over[order].meet(&(&(&at[order] + &(&at[order + 1] * &step)) + &quadratic))
    }
}

/// E = constant + Σ ½ count (σ(a x) - p)², over the different a > 0.
pub struct Curve {
    constant: BigRational,
    terms: Vec<Term>,
    doubles: OnceCell<Enclosed<Doubles>>,
    /// The terms of the slope away from 0 on the left and on the right, the slowest first.
    tails: [OnceCell<Vec<TailTerm>>; 2],
}

/// e^(-rate x) (c₀ + c₁u + c₂u²) / (1 + u)³ at u = e^(-a x).
struct TailTerm {
    rate: BigRational,
    a: BigRational,
    c: [BigRational; 3],
}

/// A sign is first sought at this precision, so that asking for more than is needed costs nothing.
const QUICK_BITS: u32 = 128;
/// Rounds of cancellation in a tail, besides two for each term.
const CANCELLATIONS: usize = 63;

fn cheaply(bits: u32, sign: impl Fn(u32) -> Option<bool>) -> Option<bool> {
    (bits > 2 * QUICK_BITS).then(|| sign(QUICK_BITS)).flatten().or_else(|| sign(bits))
}

fn whole(value: i32) -> BigRational {
    BigRational::from_integer(value.into())
}

/// The middle of a bounded piece that is more than a point.
fn middle(low: End, high: End) -> Option<BigRational> {
    low.zip(high).filter(|(low, high)| low != high).map(|(low, high)| (low + high) / whole(2))
}

impl Curve {
    pub fn of(set: &Set) -> Self {
        let mut groups = BTreeMap::<BigRational, (BigRational, BigRational)>::new();
        let mut squares = whole(0);
        for sample in 0..set.samples {
            // σ(-z) - p = -(σ(z) - (1 - p)).
            let a = set.features[0].value(sample);
            let p = set.targets[0].value(sample);
            let p = if a.is_negative() { whole(1) - p } else { p };
            squares += &p * &p;
            let (count, total) = groups.entry(a.abs()).or_default();
            *count += whole(1);
            *total += p;
        }
        let mut terms: Vec<_> = groups
            .into_iter()
            .map(|(a, (count, total))| Term { a, p: &total / &count, count })
            .collect();
        for Term { a, p, count } in &terms {
            squares += count * if a.is_zero() { whole(2).recip().pow(2) - p } else { -(p * p) };
        }
        terms.retain(|term| !term.a.is_zero());
        Self {
            constant: squares / whole(2),
            terms,
            doubles: OnceCell::new(),
            tails: Default::default(),
        }
    }

    fn enclosed<T>(&self, enclose: impl Fn(&BigRational) -> T) -> Enclosed<T> {
        let term = |Term { a, p, count }: &Term| Term {
            a: enclose(a),
            p: enclose(p),
            count: enclose(count),
        };
        Enclosed { constant: enclose(&self.constant), terms: self.terms.iter().map(term).collect() }
    }

    /// The derivative of this order (0 to 2) from `low` to `high`.
    pub fn enclose(&self, order: usize, low: End, high: End, bits: u32) -> Interval {
        let enclose = |value: &BigRational| Interval::of(value, bits);
        let middle = middle(low, high).as_ref().map(enclose);
        Enclosed::<Interval>::enclose(
            &self.enclosed(enclose),
            order,
            &Interval::span(low, high, bits),
            middle,
        )
    }

    /// The same in doubles, which settle most pieces in a small share of MPFR's time.
    pub fn enclose_quickly(&self, order: usize, low: End, high: End) -> Doubles {
        let bits = f64::MANTISSA_DIGITS;
        let enclose = |value: &BigRational| Doubles::around(&Interval::of(value, bits));
        let x = Doubles::around(&Interval::span(low, high, bits));
        let middle = middle(low, high).as_ref().map(enclose);
        Enclosed::<Doubles>::enclose(
            self.doubles.get_or_init(|| self.enclosed(enclose)),
            order,
            &x,
            middle,
        )
    }

    /// The sign of the derivative of this order (1 or 2) from `low` to `high`.
    pub fn sign(&self, order: usize, low: End, high: End, bits: u32) -> Option<bool> {
        self.enclose_quickly(order, low, high).sign().or_else(|| {
            cheaply(bits, |bits| {
                let far = self.far_sign(order, &Interval::span(low, high, bits));
                far.or_else(|| self.enclose(order, low, high, bits).sign())
            })
        })
    }

    /// The same on one side of 0, with the slowest exponential divided out.
    fn far_sign(&self, order: usize, x: &Interval) -> Option<bool> {
        let right = x.sign()?;
        let x = if right { x.clone() } else { -x };
        let terms = self.tails[usize::from(right)].get_or_init(|| self.tail(right));
        let slowest = &terms.first()?.rate;
        let value = |TailTerm { rate, a, c }: &TailTerm| {
            // Left unreduced, which saves a gcd for each term of each piece.
            let excess = BigRational::new_raw(
                slowest.numer() * rate.denom() - rate.numer() * slowest.denom(),
                slowest.denom() * rate.denom(),
            );
            let [excess, rate, a, c0, c1, c2] =
                [&excess, rate, a, &c[0], &c[1], &c[2]].map(|value| Interval::of(value, x.bits()));
            let u = (&-&a * &x).exp();
            let below = (&u + &x.like(1.0)).reciprocal();
            let mut above = &c0 + &(&u * &(&c1 + &(&u * &c2)));
            if order == 2 {
                // The product rule, with u' = -a u.
                let of_numerator = &c1 + &(&(&x.like(2.0) * &c2) * &u);
                let of_denominator = &(&x.like(3.0) * &above) * &below;
                above = &(&(&a * &u) * &(&of_denominator - &of_numerator)) - &(&rate * &above);
            }
            &(&(&excess * &x).exp() * &above) * &(&below.square() * &below)
        };
        // Mirroring turns the slope around, and leaves the curvature as it is.
        sum(terms.iter().map(value)).sign().map(|sign| sign == (right || order == 2))
    }

    fn tail(&self, right: bool) -> Vec<TailTerm> {
        let mut by_rate = BTreeMap::<BigRational, Vec<TailTerm>>::new();
        for Term { a, p, count } in &self.terms {
            let p = if right { p.clone() } else { whole(1) - p };
            let c = [(whole(1) - &p) * a * count, -p * a * count, whole(0)];
            by_rate.insert(a.clone(), vec![TailTerm { rate: a.clone(), a: a.clone(), c }]);
        }
        let cancel =
            |terms: &[TailTerm]| terms.iter().map(|term| &term.c[0]).sum::<BigRational>().is_zero();
        for _ in 0..CANCELLATIONS + 2 * self.terms.len() {
            let Some(slowest) = by_rate.first_entry().filter(|entry| cancel(entry.get())) else {
                break;
            };
            // The leading coefficients cancel, so they are taken out of their terms.
            for TailTerm { rate, a, c } in slowest.remove() {
                let rate = rate + &a;
                let c = [&c[1] - &c[0] * whole(3), &c[2] - &c[0] * whole(3), -&c[0]];
                by_rate.entry(rate.clone()).or_default().push(TailTerm { rate, a, c });
            }
        }
        by_rate.into_values().flatten().collect()
    }

    /// The limit of E at +∞ or -∞.
    pub fn limit(&self, right: bool) -> BigRational {
        let output = if right { BigRational::one() } else { whole(0) };
        self.terms
            .iter()
            .map(|Term { p, count, .. }| count * (&output - p).pow(2) / whole(2))
            .sum::<BigRational>()
            + &self.constant
    }
}
