//! The cost of a one-weight perceptron, and enclosures of its derivatives.

use super::derivatives::sample_derivatives;
use super::sigmoid::SigmoidPerceptron;
use crate::math::number::{Enclosure, Field, IntervalMp, Real, Ring, decimal, ratio};
use num_rational::BigRational;
use num_traits::{Signed, Zero};
use rayon::prelude::*;
use rug::Rational;
use std::collections::BTreeMap;

/// Rounds of cancellation in a tail, besides two for each term. The checker makes as many.
const CANCELLATIONS: usize = 63;

/// `count` samples with the feature `a` > 0 and the mean target `p`.
struct Term<T = Rational, Count = u64> {
    a: T,
    p: T,
    count: Count,
}

/// One term of the slope far out: e^(-rate x) (c₀ + c₁u + c₂u²) / (1 + u)³ at u = e^(-a x).
struct TailTerm {
    rate: Rational,
    a: Rational,
    c: [Rational; 3],
}

/// E = constant + Σ ½ count (σ(a x) - p)². Samples with the same |a| are merged, so none cancel.
pub struct Curve {
    constant: Rational,
    terms: Vec<Term>,
}

/// The curve over one kind of interval.
pub struct Evaluator<T: Enclosure> {
    constant: T,
    terms: Vec<Term<T, T>>,
    context: T::Context,
}

impl Curve {
    pub fn of(perceptron: SigmoidPerceptron) -> Self {
        let set = perceptron.set();
        let feature = &set.features()[0];
        let target = &set.targets()[0];
        let feature_unit = decimal::to_gmp(feature.unit());
        let target_unit = decimal::to_gmp(target.unit());
        let mut groups = BTreeMap::<_, (u64, Rational)>::new();
        let mut squares = Rational::new();
        let mut terms = Vec::new();
        for (a, p) in feature.integers().iter().zip(target.integers().iter()) {
            // σ(-z) - p = -(σ(z) - (1 - p)).
            let p = decimal::integer_to_gmp(&p) * target_unit.clone();
            let p = if a.is_negative() { 1 - p } else { p };
            if a.is_zero() {
                squares += (p - Rational::from((1, 2))).square();
            } else {
                squares += p.clone().square();
                let (count, total) = groups.entry(a.abs()).or_default();
                *count += 1;
                *total += p;
            }
        }
        for (a, (count, total)) in groups {
            squares -= total.clone().square() / count;
            terms.push(Term {
                a: decimal::integer_to_gmp(&a) * feature_unit.clone(),
                p: total / count,
                count,
            });
        }
        Self { constant: squares / 2u8, terms }
    }

    /// The least and the greatest |a| that is not zero.
    pub fn scales(&self) -> Option<[BigRational; 2]> {
        Some([self.terms.first()?, self.terms.last()?].map(|term| decimal::from_gmp(&term.a)))
    }

    /// The limit of E at +∞ or -∞.
    pub fn limit(&self, right: bool) -> BigRational {
        let part = |term: &Term| (term.p.clone() - u8::from(right)).square() * term.count / 2u8;
        decimal::from_gmp(&(self.terms.iter().map(part).sum::<Rational>() + &self.constant))
    }

    pub fn over<T: Enclosure>(&self, context: &T::Context) -> Evaluator<T> {
        let convert = |value: &Rational| T::from_ratio(&decimal::from_gmp(value), context);
        let terms = self
            .terms
            .iter()
            .map(|term| Term {
                a: convert(&term.a),
                p: convert(&term.p),
                count: T::from_integer(term.count as i64, context),
            })
            .collect();
        Evaluator { constant: convert(&self.constant), terms, context: context.clone() }
    }

    /// The slope away from 0 on one side, with the slowest exponential divided out.
    pub fn tail(&self, right: bool) -> Tail {
        let start = |Term { a, p, count }: &Term| {
            let p = if right { p.clone() } else { 1 - p.clone() };
            let factor = a.clone() * *count;
            TailTerm {
                rate: a.clone(),
                a: a.clone(),
                c: [(1 - p.clone()) * &factor, -p * factor, Rational::new()],
            }
        };
        let mut by_rate: BTreeMap<Rational, Vec<TailTerm>> =
            self.terms.iter().map(|term| (term.a.clone(), vec![start(term)])).collect();
        for _ in 0..CANCELLATIONS + 2 * self.terms.len() {
            let leading =
                |terms: &Vec<TailTerm>| terms.iter().map(|term| &term.c[0]).sum::<Rational>();
            let Some(slowest) = by_rate.first_entry().filter(|entry| leading(entry.get()) == 0)
            else {
                break;
            };
            // The leading coefficients cancel exactly, so they are taken out of their terms.
            for TailTerm { rate, a, c: [c0, c1, c2] } in slowest.remove() {
                let rate = rate + &a;
                let thrice = c0.clone() * 3u8;
                by_rate.entry(rate.clone()).or_default().push(TailTerm {
                    rate,
                    a,
                    c: [c1 - &thrice, c2 - thrice, -c0],
                });
            }
        }
        Tail(by_rate.into_values().flatten().collect())
    }
}

/// Which derivative of E.
#[derive(Clone, Copy)]
pub enum Derivative {
    First,
    Second,
}

/// The terms of the slope on one side, the slowest first.
pub struct Tail(Vec<TailTerm>);

impl Tail {
    /// How much faster than the slowest terms the next ones decay, if there are any.
    pub fn separation(&self) -> Option<BigRational> {
        let slowest = &self.0.first()?.rate;
        let next = self.0.iter().find(|term| term.rate != *slowest)?;
        Some(decimal::from_gmp(&(next.rate.clone() - slowest)))
    }

    /// The sign of the slope, or of its derivative, at all these distances x > 0, which may reach to infinity.
    pub fn sign(&self, x: &IntervalMp, derivative: Derivative) -> Option<bool> {
        let slowest = &self.0.first()?.rate;
        let number = |value| IntervalMp::from_integer(value, &x.bits());
        let value = |TailTerm { rate, a, c }: &TailTerm| {
            let [excess, rate, a, c0, c1, c2] =
                [&(slowest.clone() - rate), rate, a, &c[0], &c[1], &c[2]]
                    .map(|value| IntervalMp::from_ratio(&decimal::from_gmp(value), &x.bits()));
            let u = (-a.clone() * x).exp();
            let below = (u.clone() + &number(1)).inverse()?;
            let above = (c2.clone() * &u + &c1) * &u + &c0;
            let above = match derivative {
                Derivative::First => above,
                // With u' = -a u, the numerator P becomes a u (3P / (1 + u) - dP/du) - rate P.
                Derivative::Second => {
                    let inner = number(3) * &above * &below - &(number(2) * &c2 * &u + &c1);
                    a * &u * &inner - &(rate * &above)
                }
            };
            Some((excess * x).exp() * &above * &(below.square() * &below))
        };
        let values: Vec<IntervalMp> =
            self.0.par_iter().with_min_len(64).map(value).collect::<Option<_>>()?;
        values.into_iter().reduce(|sum, value| sum + &value)?.sign()
    }
}

impl<T: Enclosure> Evaluator<T> {
    /// E and its first four derivatives over `x`, as they stand.
    pub fn derivatives(&self, x: &T) -> [T; 5] {
        let zeros = || std::array::from_fn(|_| T::from_integer(0, &self.context));
        let of_terms = |terms: &[Term<T, T>]| {
            let mut sums: [T; 5] = zeros();
            for Term { a, p, count } in terms {
                let mut factor = count.clone();
                for (sum, derivative) in
                    sums.iter_mut().zip(sample_derivatives(&(a.clone() * x), p, &self.context))
                {
                    sum.add_product(&factor, &derivative);
                    factor = factor * a;
                }
            }
            sums
        };
        let mut sums: [T; 5] = zeros();
        sums[0] = self.constant.clone();
        for part in self.terms.par_chunks(256).map(of_terms).collect::<Vec<_>>() {
            sums.iter_mut().zip(part).for_each(|(sum, part)| *sum = part + sum);
        }
        sums
    }

    pub fn at(&self, x: &BigRational) -> [T; 5] {
        self.derivatives(&T::from_ratio(x, &self.context))
    }

    /// E, E' and E'' from `low` to `high`: as they stand, and by Taylor's formula about the middle.
    pub fn enclose(&self, low: &BigRational, high: &BigRational) -> [T; 3] {
        let [from, to, middle] = [low, high, &((low + high) * ratio(1, 2))]
            .map(|value| T::from_ratio(value, &self.context));
        let x = from.hull(&to);
        let over = self.derivatives(&x);
        let at = self.derivatives(&middle);
        let step = x - &middle;
        let half_square = step.square() * &T::from_f64(0.5, &self.context);
        std::array::from_fn(|order| {
            over[order].meet(
                &(step.clone() * &at[order + 1]
                    + &at[order]
                    + &(half_square.clone() * &over[order + 2])),
            )
        })
    }
}
