//! The sign of a slope where the samples are saturated, and its size would underflow.
//!
//! A sample's cost has f' = (σ(z) - p) σ(±z)² e^(∓z), and f' = ∓σ(±z)³ e^(∓2z) if σ(±∞) = p. Dividing
//! the sum by one sample's exponential keeps its sign, and leaves exponents that are linear in the weights.

use super::derivatives::dot;
use super::witness::Node;
use crate::math::linalg::slices;
use crate::math::matrix::Matrix;
use crate::math::number::{Enclosure, Field, Interval64, Real, Sigmoid};
use nalgebra::{DMatrix, DVector};

/// Within this logit, σ(z) - p keeps some digits and the plain enclosures do as well.
const SATURATED: f64 = 30.0;
/// Exponents are cut off here, where e^x and its inverse are still well above what `Interval64` adds.
const LARGEST_EXPONENT: f64 = 200.0;

/// f' = `residual` · `size` · e^(`rate` z), with a positive `size`.
struct Factors {
    residual: Interval64,
    size: Interval64,
    rate: f64,
}

impl Factors {
    /// The form that suits z on the side `sign`, which is ±1. It holds on both.
    fn of(z: &Interval64, target: &Interval64, sign: f64) -> Self {
        let toward = if sign > 0.0 { *z } else { -*z };
        let near = toward.sigmoid().0;
        let limit = Interval64::point(f64::from(sign > 0.0));
        if *target == limit {
            return Self {
                residual: Interval64::point(-sign),
                size: near.square() * &near,
                rate: -2.0 * sign,
            };
        }
        let residual = limit - target - &((-toward).sigmoid().0 * &Interval64::point(sign));
        Self { residual, size: near.square(), rate: -sign }
    }
}

/// A sample's f' over the leading exponential: `residual` times a number from `least` to `most`.
struct Term {
    residual: Interval64,
    least: f64,
    /// `None` if it is too large to hold.
    most: Option<f64>,
}

impl Term {
    fn new(factors: &Factors, exponent: Interval64) -> Self {
        let times_exp = |x: f64| {
            let x = Interval64::point(x);
            Some(factors.size * &x.sigmoid().0 * &(-x).sigmoid().0.inverse()?)
        };
        let least = times_exp(exponent.low.min(LARGEST_EXPONENT)).filter(|_| exponent.is_finite());
        let most = (exponent.high <= LARGEST_EXPONENT).then(|| times_exp(exponent.high)).flatten();
        Self {
            residual: factors.residual,
            least: least.map_or(0.0, |least| least.low.max(0.0)),
            most: most.map(|most| most.high),
        }
    }

    /// An interval whose lower end is below the term times `along`.
    fn floor(&self, along: Interval64) -> Option<Interval64> {
        let signed = (along * &self.residual).lower();
        let size = if signed.is_positive() { self.least } else { self.most? };
        Some(signed * &Interval64::point(size))
    }
}

/// A cell, and the samples with their logits over it.
pub struct Saturated<'a> {
    samples: &'a Matrix<Interval64>,
    targets: &'a [Interval64],
    sides: &'a [Interval64],
    logits: Vec<Interval64>,
}

impl<'a> Saturated<'a> {
    /// `samples` has a row of features for each.
    pub fn new(
        samples: &'a Matrix<Interval64>,
        targets: &'a [Interval64],
        sides: &'a [Interval64],
    ) -> Self {
        let logits = (0..targets.len()).map(|sample| dot(samples.row(sample), sides)).collect();
        Self { samples, targets, sides, logits }
    }

    /// A witness that the cell holds no critical point, if its leading sample saturates in it.
    pub fn witness(&self) -> Option<Node> {
        let leading = self.leading();
        let sample = *leading.first()?;
        let logit = self.logits[sample];
        if logit.magnitude() < SATURATED {
            return None;
        }
        let halves = [
            (-1.0, Interval64 { high: logit.high.min(0.0), ..logit }),
            (1.0, Interval64 { low: logit.low.max(0.0), ..logit }),
        ];
        let cases: Vec<Vec<Term>> = halves
            .iter()
            .filter(|(_, half)| half.low <= half.high)
            .map(|(sign, half)| self.terms(sample, Factors::of(half, &self.targets[sample], *sign)))
            .collect();
        let direction = (1..=leading.len())
            .filter_map(|count| self.direction(&leading[..count]))
            .find(|direction| {
            !cases.is_empty() && cases.iter().all(|terms| self.rises(terms, direction))
        })?;
        Some(Node::Tail { sample, direction })
    }

    fn factors(&self, sample: usize, logit: &Interval64) -> Factors {
        Factors::of(logit, &self.targets[sample], logit.to_f64().signum())
    }

    /// The samples that decay least at the centre, as many as there are weights. Zero rows add nothing.
    fn leading(&self) -> Vec<usize> {
        let decay = |sample: usize| {
            let logit = self.logits[sample].to_f64();
            let is_met = self.targets[sample] == Interval64::point(f64::from(logit > 0.0));
            logit.abs() * if is_met { 2.0 } else { 1.0 }
        };
        let mut order: Vec<usize> = (0..self.targets.len()).filter(|&i| !self.is_zero(i)).collect();
        let by_decay = |a: &usize, b: &usize| decay(*a).total_cmp(&decay(*b)).then(a.cmp(b));
        if order.len() > self.sides.len() {
            order.select_nth_unstable_by(self.sides.len(), by_decay);
            order.truncate(self.sides.len());
        }
        order.sort_by(by_decay);
        order
    }

    fn is_zero(&self, sample: usize) -> bool {
        self.samples.row(sample).iter().all(|a| *a == Interval64::default())
    }

    /// Every sample's term, relative to the sample `lead` with these factors.
    fn terms(&self, lead: usize, factors: Factors) -> Vec<Term> {
        let term = |sample: usize| {
            if sample == lead {
                return Term::new(&factors, Interval64::default());
            }
            let own = self.factors(sample, &self.logits[sample]);
            let features = self.samples.row(sample).iter().zip(self.samples.row(lead));
            let exponent =
                features.zip(self.sides).fold(Interval64::default(), |sum, ((a, b), side)| {
                    (*a * &Interval64::point(own.rate) - &(*b * &Interval64::point(factors.rate)))
                        * side
                        + &sum
                });
            Term::new(&own, exponent)
        };
        (0..self.targets.len()).map(term).collect()
    }

    /// The shortest direction, in the cell's proportions, along which each of these samples' costs rises.
    fn direction(&self, chosen: &[usize]) -> Option<Vec<f64>> {
        let width = |j: usize| self.sides[j].high - self.sides[j].low;
        let mut pulls = DMatrix::from_fn(chosen.len(), self.sides.len(), |row, j| {
            self.samples[(chosen[row], j)].to_f64() * width(j)
        });
        for (mut pull, &sample) in pulls.row_iter_mut().zip(chosen) {
            let residual = self.factors(sample, &self.logits[sample].middle()).residual;
            pull *= residual.to_f64().signum() / pull.amax();
        }
        let ones = DVector::repeat(chosen.len(), 1.0);
        let step = if pulls.is_square() {
            pulls.lu().solve(&ones)?
        } else {
            pulls.tr_mul(&(&pulls * pulls.transpose()).lu().solve(&ones)?)
        };
        let mut direction: Vec<f64> = step.iter().enumerate().map(|(j, x)| x * width(j)).collect();
        let size = slices::max_norm(&direction);
        slices::scale(&mut direction, size.recip());
        direction.iter().all(|x| x.is_finite()).then_some(direction)
    }

    fn rises(&self, terms: &[Term], direction: &[f64]) -> bool {
        let direction: Vec<Interval64> = direction.iter().map(|&x| Interval64::point(x)).collect();
        let mut moving = terms.iter().enumerate().filter(|(sample, _)| !self.is_zero(*sample));
        let floor = moving.try_fold(Interval64::default(), |sum, (sample, term)| {
            Some(term.floor(dot(self.samples.row(sample), &direction))? + &sum)
        });
        floor.is_some_and(|floor| floor.is_positive())
    }
}
