//! The rank: at least r by an invertible block, at most r by relations among the features.

use super::{Checked, Outcome, Set, ensure, integer};
use crate::proof::certificate::Kernel;
use num_bigint::BigInt;
use num_traits::Zero;

pub fn check(set: &Set, claim: &Kernel) -> Outcome {
    let Kernel { rank, integrals, features, pivots, adjugate, relations, .. } = claim;
    let sized = [features.len(), pivots.len(), adjugate.len()]
        .into_iter()
        .chain(adjugate.iter().map(Vec::len))
        .all(|length| length == *rank);
    ensure!(
        sized && set.samples.checked_sub(*rank) == Some(*integrals),
        "the sizes do not fit the rank {rank}"
    );
    let exists = features.iter().all(|feature| *feature < set.features.len())
        && pivots.iter().all(|pivot| *pivot < set.samples);
    let denominator = integer(&claim.denominator)?;
    ensure!(
        exists && !denominator.is_zero(),
        "the block is not part of D, or its denominator is zero"
    );
    for col in 0..*rank {
        let column = adjugate.iter().map(|row| integer(&row[col])).collect::<Checked<Vec<_>>>()?;
        for (row, &feature) in features.iter().enumerate() {
            let entry: BigInt = pivots
                .iter()
                .zip(&column)
                .map(|(&pivot, a)| &set.features[feature].integers[pivot] * a)
                .sum();
            ensure!(
                entry == &denominator * u8::from(row == col),
                "B A differs from d I in row {row}, column {col}"
            );
        }
    }
    let others = (0..set.features.len()).filter(|feature| !features.contains(feature));
    let covered = others.eq(relations.iter().map(|relation| relation.feature));
    ensure!(
        covered || *integrals == 0 && relations.is_empty(),
        "each feature outside the block needs one relation"
    );
    for relation in relations {
        let feature = relation.feature;
        let multiple = integer(&relation.multiple)?;
        ensure!(
            !multiple.is_zero() && relation.terms.iter().all(|term| features.contains(&term.0)),
            "the relation of feature {feature} is malformed"
        );
        let mut rest: Vec<BigInt> =
            set.features[feature].integers.iter().map(|value| value * &multiple).collect();
        for (other, coefficient) in &relation.terms {
            let coefficient = integer(coefficient)?;
            rest.iter_mut()
                .zip(&set.features[*other].integers)
                .for_each(|(rest, value)| *rest -= value * &coefficient);
        }
        ensure!(rest.iter().all(Zero::is_zero), "the relation of feature {feature} does not hold");
    }
    Ok(format!("D has rank {rank}, so Ker G has dimension {integrals}"))
}
