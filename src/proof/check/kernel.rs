//! The rank: at least r by an invertible block, at most r by relations among the features.

use super::finding::Statement;
use super::read::{Set, Stop, integer};
use super::rejection::{Checked, Rejection, ensure};
use crate::proof::certificate::{Kernel, Relation};
use num_bigint::BigInt;
use num_traits::Zero;

pub fn check(set: &Set, claim: &Kernel, stop: Stop) -> Checked<Statement> {
    let Kernel { rank, integrals, features, pivots, adjugate, relations, .. } = claim;
    let sized = [features.len(), pivots.len(), adjugate.len()]
        .into_iter()
        .chain(adjugate.iter().map(Vec::len))
        .all(|length| length == *rank);
    ensure!(
        sized && set.samples.checked_sub(*rank) == Some(*integrals),
        Rejection::RankSizes(*rank)
    );
    let exists = features.iter().all(|feature| *feature < set.features.len())
        && pivots.iter().all(|pivot| *pivot < set.samples);
    let denominator = integer(&claim.denominator)?;
    ensure!(exists && !denominator.is_zero(), Rejection::Block);
    for col in (0..*rank).take_while(|_| !stop()) {
        let column =
            adjugate.iter().map(|row| integer(&row[col])).collect::<Result<Vec<_>, _>>()?;
        for (row, &feature) in features.iter().enumerate() {
            let entry: BigInt = pivots
                .iter()
                .zip(&column)
                .map(|(&pivot, a)| &set.features[feature].integers[pivot] * a)
                .sum();
            ensure!(
                entry == &denominator * u8::from(row == col),
                Rejection::Adjugate { row, column: col }
            );
        }
    }
    let others = (0..set.features.len()).filter(|feature| !features.contains(feature));
    let covered = others.eq(relations.iter().map(|relation| relation.feature));
    ensure!(covered || *integrals == 0 && relations.is_empty(), Rejection::MissingRelation);
    for relation in relations.iter().take_while(|_| !stop()) {
        check_relation(set, features, relation)?;
    }
    Ok(Statement::Rank { rank: *rank, integrals: *integrals })
}

/// That the relation gives its feature from the `features` of the block.
fn check_relation(set: &Set, features: &[usize], relation: &Relation) -> Checked {
    let feature = relation.feature;
    let multiple = integer(&relation.multiple)?;
    ensure!(
        !multiple.is_zero() && relation.terms.iter().all(|(other, _)| features.contains(other)),
        Rejection::MalformedRelation(feature)
    );
    let mut rest: Vec<BigInt> =
        set.features[feature].integers.iter().map(|value| value * &multiple).collect();
    for (other, coefficient) in &relation.terms {
        let coefficient = integer(coefficient)?;
        rest.iter_mut()
            .zip(&set.features[*other].integers)
            .for_each(|(rest, value)| *rest -= value * &coefficient);
    }
    ensure!(rest.iter().all(Zero::is_zero), Rejection::FalseRelation(feature));
    Ok(())
}
