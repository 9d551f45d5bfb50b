//! The rank of D with its proof.
//!
//! A block whose determinant is not zero modulo a prime shows that the rank is at least r. Writing
//! every other feature as a combination of the block's, on all samples, shows that it is at most r.

use super::primes::{self, Prime};
use super::product::product;
use super::scan::{Scan, scan};
use super::solve::solve;
use crate::data::Integers;
use crate::matrix::Matrix;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Zero};
use std::sync::OnceLock;

/// A feature as a combination of others, on the integers of [`crate::data::TrainingSet::rows`]:
/// `multiple` · feature = Σ coefficient · other.
#[derive(Clone, Debug, PartialEq)]
pub struct Relation {
    /// The dependent feature.
    pub feature: usize,
    /// Its multiple, which is positive.
    pub multiple: BigInt,
    /// Each independent feature that takes part, with its coefficient. Empty for a zero feature.
    pub terms: Vec<(usize, BigInt)>,
}

/// The exact rank of a matrix, with the rows and columns that show it.
#[derive(Clone, Debug, PartialEq)]
pub struct Reduction {
    pivots: Vec<usize>,
    features: Vec<usize>,
    /// The same features in the order of the pivots that they were matched with.
    pub(crate) matched: Vec<usize>,
    relations: OnceLock<Vec<Relation>>,
    pub(super) prime: u64,
}

impl Reduction {
    /// Reduces the matrix with these rows, which must be equally long.
    pub fn of(rows: &[&Integers]) -> Self {
        Self::with_primes_below(rows, 1 << 62)
    }

    pub(super) fn with_primes_below(rows: &[&Integers], bound: u64) -> Self {
        let mut primes = primes::below(bound).chain(primes::below(1 << 62));
        primes
            .find_map(|prime| Self::attempt(rows, prime))
            .expect("only finitely many primes divide a minor")
    }

    /// `None` if the prime hid part of the rank.
    fn attempt(rows: &[&Integers], prime: Prime) -> Option<Self> {
        let scan = scan(rows, prime);
        let relations = OnceLock::new();
        // A rank of N bounds itself, so the relations can wait until they are asked for.
        if scan.pivots.len() < rows.first().map_or(0, |row| row.len()) {
            let found = find_relations(&scan, rows, prime)?;
            relations.get_or_init(|| found);
        }
        let Scan { pivots, features: matched, .. } = scan;
        let mut features = matched.clone();
        features.sort_unstable();
        Some(Self { pivots, features, matched, relations, prime: prime.0 })
    }

    /// The rank r.
    pub fn rank(&self) -> usize {
        self.pivots.len()
    }

    /// r independent samples, in order.
    pub fn pivots(&self) -> &[usize] {
        &self.pivots
    }

    /// r independent features, in order.
    pub fn features(&self) -> &[usize] {
        &self.features
    }

    /// Every other feature in terms of those, for the `rows` that were reduced.
    pub fn relations(&self, rows: &[&Integers]) -> &[Relation] {
        if let Some(known) = self.relations.get() {
            return known;
        }
        let prime = Prime(self.prime);
        let found = find_relations(&scan(rows, prime), rows, prime).expect("the rank is proved");
        self.relations.get_or_init(|| found)
    }

    /// The independent rows, in the order of the block.
    pub(crate) fn kept<'a>(&self, rows: &[&'a Integers]) -> Vec<&'a Integers> {
        self.matched.iter().map(|&feature| rows[feature]).collect()
    }

    /// The invertible block B, by rows.
    pub(crate) fn block(&self, rows: &[&Integers]) -> Vec<Integers> {
        self.kept(rows).iter().map(|row| row.select(&self.pivots)).collect()
    }
}

/// The relation of each feature outside the block. `None` if one does not hold on every sample.
fn find_relations(scan: &Scan, rows: &[&Integers], prime: Prime) -> Option<Vec<Relation>> {
    let guess = |(feature, multiples): &(usize, Vec<u64>)| {
        guess_relation(*feature, &scan.features, multiples, prime)
            .filter(|guess| hold(std::slice::from_ref(guess), rows))
            .ok_or(*feature)
    };
    let guesses: Vec<Result<Relation, usize>> = scan.cancelled.iter().map(guess).collect();
    let hard: Vec<usize> =
        guesses.iter().filter_map(|guess| guess.as_ref().err().copied()).collect();
    let mut relations = solve_relations(&hard, scan, rows);
    if !hold(&relations, rows) {
        return None;
    }
    relations.extend(guesses.into_iter().flatten());
    relations.sort_by_key(|relation| relation.feature);
    relations.iter_mut().for_each(|relation| relation.terms.sort());
    Some(relations)
}

/// Real dependences, such as one-hot columns that sum to the bias, have small coefficients, and
/// those can be read off their residues.
fn guess_relation(
    feature: usize,
    features: &[usize],
    multiples: &[u64],
    prime: Prime,
) -> Option<Relation> {
    let used = features.iter().zip(multiples).filter(|term| *term.1 != 0);
    let fractions: Vec<(usize, (i64, i64))> =
        used.map(|(&other, &residue)| (other, prime.fraction(residue))).collect();
    let multiple = fractions.iter().try_fold(1i64, |common, (_, (_, below))| {
        (common / common.gcd(below)).checked_mul(*below)
    })?;
    let terms = fractions
        .into_iter()
        .map(|(other, (above, below))| (other, BigInt::from(-above) * (multiple / below)));
    Some(Relation { feature, multiple: multiple.into(), terms: terms.collect() })
}

/// The only combinations that can be right: those that fit on the pivot samples.
fn solve_relations(dependent: &[usize], scan: &Scan, rows: &[&Integers]) -> Vec<Relation> {
    if dependent.is_empty() {
        return Vec::new();
    }
    let by_sample = |features: &[usize]| -> Vec<Integers> {
        let sample = |&pivot: &usize| {
            features.iter().map(|&feature| rows[feature].get(pivot)).collect::<Vec<_>>().into()
        };
        scan.pivots.iter().map(sample).collect()
    };
    let solution = solve(&by_sample(&scan.features), &by_sample(dependent));
    let relation = |(col, &feature): (usize, &usize)| {
        let terms = scan
            .features
            .iter()
            .enumerate()
            .map(|(row, &other)| (other, solution.numerators[(row, col)].clone()));
        let multiple =
            if scan.pivots.is_empty() { BigInt::one() } else { solution.denominator.clone() };
        Relation { feature, multiple, terms: terms.filter(|term| !term.1.is_zero()).collect() }
    };
    dependent.iter().enumerate().map(relation).collect()
}

/// Whether the relations hold on every sample.
fn hold(relations: &[Relation], rows: &[&Integers]) -> bool {
    let mut used: Vec<usize> =
        relations.iter().flat_map(|relation| relation.terms.iter().map(|term| term.0)).collect();
    if used.is_empty() {
        return relations.iter().all(|relation| rows[relation.feature].is_zero());
    }
    used.sort_unstable();
    used.dedup();
    let samples = rows[0].len();
    let used_rows: Vec<&Integers> = used.iter().map(|&feature| rows[feature]).collect();
    // A few relations at a time, so that the products need little memory.
    relations.chunks(16).all(|relations| {
        let mut left =
            Matrix::filled(relations.len(), used.len() + relations.len(), BigInt::zero());
        for (row, relation) in relations.iter().enumerate() {
            left[(row, used.len() + row)] = -&relation.multiple;
            for (other, coefficient) in &relation.terms {
                left[(row, used.partition_point(|feature| feature < other))] = coefficient.clone();
            }
        }
        let right: Vec<&Integers> = used_rows
            .iter()
            .copied()
            .chain(relations.iter().map(|relation| rows[relation.feature]))
            .collect();
        let sums = product(&left, &right, samples);
        (0..relations.len()).all(|row| (0..samples).all(|sample| sums.is_zero(row, sample)))
    })
}
