//! A direction of the weights that separates the classes, perhaps with ties, in exact arithmetic.
//!
//! Along it each class with a target on a sample gains at least as much logit there as any other, and
//! somewhere more. The cost then falls from any weights, so it has no minimum.

use super::classes::Classes;
use super::objective::Objective;
use crate::math::exact::{Integers, Reduction};
use crate::math::linalg::slices;
use crate::model::Column;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Signed, Zero};

/// A margin of Newton's step below this is taken for a tie. The others tend to 1 or more.
const TIE: f64 = 1e-6;
/// Weights that have run off as far as doubles allow have margins past this, but for their ties.
const SATURATED: f64 = 15.0;
/// The bits that each entry of a direction keeps when it is made whole.
const KEPT_BITS: u64 = 64;
/// The most entries in the equations of the ties, which then take a gigabyte.
const TIE_ENTRIES: usize = 1 << 27;

/// On this sample, the class `own` has a target and must not fall behind `other`.
#[derive(Clone, Copy)]
struct Margin {
    sample: usize,
    own: usize,
    other: usize,
}

/// Makes directions exact. One is in whole numbers, which multiply the features' integers.
pub struct Separator<'a> {
    features: &'a [&'a Column],
    free: usize,
    classes: usize,
    margins: Vec<Margin>,
}

impl<'a> Separator<'a> {
    pub fn new(features: &'a [&'a Column], classes: &Classes) -> Self {
        let count = classes.targets.len();
        let mut margins = Vec::new();
        for (own, targets) in classes.targets.iter().enumerate() {
            for sample in (0..targets.len()).filter(|&sample| !targets[sample].is_zero()) {
                let others = (0..count).filter(|&other| other != own);
                margins.extend(others.map(|other| Margin { sample, own, other }));
            }
        }
        Self { features, free: classes.outputs.len(), classes: count, margins }
    }

    /// An exact direction near this one, if it separates the classes as far as doubles can tell.
    pub fn along(&self, objective: &Objective<f64>, direction: &[f64]) -> Option<Vec<BigInt>> {
        let margins = self.measure(objective, direction);
        margins.iter().all(|margin| *margin > -TIE).then_some(())?;
        self.exact(direction, &margins, TIE)
    }

    /// The same from weights that have run off, with all that is not saturated as ties.
    pub fn beyond(&self, objective: &Objective<f64>, weights: &[f64]) -> Option<Vec<BigInt>> {
        self.exact(weights, &self.measure(objective, weights), SATURATED)
    }

    fn measure(&self, objective: &Objective<f64>, direction: &[f64]) -> Vec<f64> {
        let logits = objective.logits(direction);
        let measure = |&Margin { sample, own, other }: &Margin| {
            logits[(own, sample)] - logits[(other, sample)]
        };
        self.margins.iter().map(measure).collect()
    }

    fn exact(&self, direction: &[f64], margins: &[f64], tie: f64) -> Option<Vec<BigInt>> {
        (slices::largest(margins.iter().copied()) > tie).then_some(())?;
        let is_tied = |(margin, size): (&Margin, &f64)| (*size <= tie).then_some(*margin);
        let ties: Vec<Margin> = self.margins.iter().zip(margins).filter_map(is_tied).collect();
        let on_integers = |(entry, feature): (&f64, &&Column)| {
            Some(BigRational::from_float(*entry)? * feature.unit())
        };
        let direction = direction.iter().zip(self.features.iter().cycle()).map(on_integers);
        let direction = self.keeping(&ties, &direction.collect::<Option<Vec<_>>>()?)?;
        self.separates(&direction).then_some(direction)
    }

    /// A multiple of nearly this direction that keeps these ties exactly: the weights that their
    /// equations leave free are rounded, and the others follow.
    fn keeping(&self, ties: &[Margin], direction: &[BigRational]) -> Option<Vec<BigInt>> {
        if ties.is_empty() {
            return Some(whole(direction));
        }
        (ties.len() * direction.len() <= TIE_ENTRIES).then_some(())?;
        let equations = |weight: usize| -> Integers {
            let class = weight / self.features.len();
            let feature = self.features[weight % self.features.len()].integers();
            let sign = |tie: &Margin| i8::from(tie.own == class) - i8::from(tie.other == class);
            ties.iter().map(|tie| feature.get(tie.sample) * sign(tie)).collect()
        };
        let rows: Vec<Integers> = (0..direction.len()).map(equations).collect();
        let rows: Vec<&Integers> = rows.iter().collect();
        let reduction = Reduction::try_of(&rows).ok()?;
        reduction.require_relations(&rows).ok()?;
        let relations = reduction.relations(&rows);
        let shares: Vec<BigRational> =
            relations.iter().map(|free| &direction[free.feature] / &free.multiple).collect();
        let mut exact = vec![BigInt::ZERO; direction.len()];
        for (relation, share) in relations.iter().zip(whole(&shares)) {
            exact[relation.feature] += &share * &relation.multiple;
            relation.terms.iter().for_each(|(other, factor)| exact[*other] -= &share * factor);
        }
        Some(exact)
    }

    fn separates(&self, direction: &[BigInt]) -> bool {
        let samples = self.features[0].integers().len();
        let mut logits = vec![vec![BigInt::ZERO; samples]; self.classes];
        for (logits, weights) in
            logits[..self.free].iter_mut().zip(direction.chunks(self.features.len()))
        {
            for (feature, weight) in self.features.iter().zip(weights) {
                let values = feature.integers().iter();
                logits.iter_mut().zip(values).for_each(|(logit, value)| *logit += value * weight);
            }
        }
        let margin =
            |&Margin { sample, own, other }: &Margin| &logits[own][sample] - &logits[other][sample];
        let margins: Vec<BigInt> = self.margins.iter().map(margin).collect();
        !margins.iter().any(Signed::is_negative) && margins.iter().any(Signed::is_positive)
    }
}

/// Nearly a positive multiple of these numbers.
fn whole(values: &[BigRational]) -> Vec<BigInt> {
    let smallness = |value: &BigRational| value.denom().bits().saturating_sub(value.numer().bits());
    let shift = KEPT_BITS + values.iter().map(smallness).max().unwrap_or(0);
    values.iter().map(|value| (value.numer() << shift) / value.denom()).collect()
}
