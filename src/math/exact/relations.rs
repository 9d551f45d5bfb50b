//! Dependent lines as exact combinations of the independent ones.
//!
//! The residues of a scan show which lines each combination involves, and small coefficients can be
//! read off them. The others are solved for among those lines alone, so that sparse data never meets
//! the determinant of its whole block.

use super::integers::Integers;
use super::lines::Lines;
use super::primes::{self, Fraction, Prime};
use super::product::product;
use super::scan::{Cancelled, Scan, scan};
use super::solve::{Size, solve};
use crate::base::error::Result;
use crate::math::matrix::Matrix;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::Zero;
use rayon::iter::Either;
use rayon::prelude::*;

/// Relations that are confirmed by one product, which then needs little memory.
const RELATIONS_AT_ONCE: usize = 16;
/// Places in one such product. A wrong relation is usually found out in the first.
const PLACES_AT_ONCE: usize = 1024;

/// A feature as a combination of others, on the integers of the rows that were reduced:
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

/// Dependent lines that are solved for together, and the independent ones that they involve.
struct System {
    dependent: Vec<usize>,
    /// In order.
    support: Vec<usize>,
}

/// The relations of one side, as far as they come without solving. Among samples, a relation's
/// features stand for samples.
pub struct Plan<'a> {
    lines: Lines<'a>,
    prime: Prime,
    /// The places at which the independent lines make an invertible block.
    pivots: Vec<usize>,
    /// Relations that hold at every place.
    pub known: Vec<Relation>,
    systems: Vec<System>,
}

impl<'a> Plan<'a> {
    pub fn new(lines: Lines<'a>, scan: Scan, prime: Prime) -> Self {
        let (known, open): (Vec<Relation>, Vec<System>) =
            scan.cancelled.into_par_iter().partition_map(|Cancelled { line, multiples }| {
                let terms = scan.matched.iter().copied().zip(multiples);
                let mut terms: Vec<(usize, u64)> =
                    terms.filter(|&(_, residue)| residue != 0).collect();
                terms.sort_unstable();
                match guess(line, &terms, prime) {
                    Some(guess) if hold(std::slice::from_ref(&guess), lines) => Either::Left(guess),
                    _ => Either::Right(System {
                        dependent: vec![line],
                        support: terms.iter().map(|&(other, _)| other).collect(),
                    }),
                }
            });
        Self { lines, prime, pivots: scan.pivots, known, systems: merged(open) }
    }

    /// Drops the systems that sparsity alone proves: where s independent lines and their dependents
    /// are zero outside s places, their rank is s. Returns whether there were any.
    pub fn drop_confined(&mut self) -> bool {
        let lines = self.lines;
        let before = self.systems.len();
        self.systems.retain(|system| {
            let members = || system.support.iter().chain(&system.dependent);
            let is_used = |&place: &usize| members().any(|&line| !lines.is_zero_at(line, place));
            (0..lines.length()).filter(is_used).nth(system.support.len()).is_some()
        });
        self.systems.len() < before
    }

    /// Lets every system use all of these lines, for a prime that hid a coefficient.
    pub fn widen(&mut self, independent: &[usize]) {
        let dependent = self.systems.drain(..).flat_map(|system| system.dependent).collect();
        self.systems.push(System { dependent, support: independent.into() });
    }

    /// About how large a system is, without building it.
    fn size(&self, system: &System) -> Size {
        let unknowns = system.support.len();
        let mut bits = self.lines.feature_bits(&system.support, &self.pivots);
        bits.sort_unstable();
        let side = self.lines.feature_bits(&system.dependent, &self.pivots).into_iter().max();
        Size::of(bits.into_iter().rev().take(unknowns), side.unwrap_or(0), system.dependent.len())
    }

    /// Multiplications to solve every system.
    pub fn work(&self) -> f64 {
        self.systems.iter().map(|system| self.size(system).work()).sum()
    }

    /// Keeps the smallest systems, as many as `work` multiplications solve.
    pub fn keep_within(&mut self, mut work: f64) {
        let smallest_first = std::mem::take(&mut self.systems).into_iter().rev();
        let affordable = smallest_first.take_while(|system| {
            work -= self.size(system).work();
            work >= 0.0
        });
        self.systems = affordable.collect();
    }

    /// Refuses systems that pass the limits or the memory.
    pub fn require_room(&self) -> Result<()> {
        let sizes: Vec<Size> = self.systems.iter().map(|system| self.size(system)).collect();
        Size::require_room(&sizes, 0, "the exact relations of this data")
    }

    /// The known and the solved relations, in order. `None` if the prime misled.
    pub fn solve(&self) -> Option<Vec<Relation>> {
        let solved: Option<Vec<Vec<Relation>>> =
            self.systems.iter().map(|system| self.solve_system(system)).collect();
        let mut relations: Vec<Relation> =
            solved?.into_iter().flatten().chain(self.known.iter().cloned()).collect();
        relations.sort_by_key(|relation| relation.feature);
        Some(relations)
    }

    /// The only combinations that can be right are those that fit on an invertible block.
    fn solve_system(&self, system: &System) -> Option<Vec<Relation>> {
        if system.support.is_empty() {
            // Lines that vanish modulo the prime alone.
            return None;
        }
        let supporting = self.lines.select(&system.support, &self.pivots);
        let supporting: Vec<&Integers> = supporting.iter().collect();
        let block = primes::from(self.prime)
            .map(|prime| scan(Lines::features(&supporting), prime))
            .find(|block| block.pivots.len() == supporting.len())?;
        let places: Vec<usize> = block.pivots.iter().map(|&index| self.pivots[index]).collect();
        let unknowns: Vec<usize> =
            block.matched.iter().map(|&index| system.support[index]).collect();
        let by_place = |lines: &[usize]| self.lines.transposed().select(&places, lines);
        let solution = solve(&by_place(&unknowns), &by_place(&system.dependent));
        let relation = |(col, &feature): (usize, &usize)| {
            let coefficients =
                (0..unknowns.len()).map(|row| solution.numerators[(row, col)].clone());
            let mut terms: Vec<(usize, BigInt)> =
                unknowns.iter().copied().zip(coefficients).collect();
            terms.retain(|(_, coefficient)| !coefficient.is_zero());
            terms.sort();
            Relation { feature, multiple: solution.denominator.clone(), terms }
        };
        let relations: Vec<Relation> = system.dependent.iter().enumerate().map(relation).collect();
        hold(&relations, self.lines).then_some(relations)
    }
}

/// Joins systems wherever one elimination costs less than two.
fn merged(mut systems: Vec<System>) -> Vec<System> {
    let work =
        |unknowns: usize, sides: usize| (unknowns as f64).powi(3) * (unknowns + sides) as f64;
    let alone = |system: &System| work(system.support.len(), system.dependent.len());
    systems.sort_by_key(|system| std::cmp::Reverse(system.support.len()));
    systems.dedup_by(|next, kept| {
        let mut union = [&kept.support[..], &next.support].concat();
        union.sort();
        union.dedup();
        let sides = kept.dependent.len() + next.dependent.len();
        let joins = work(union.len(), sides) <= alone(kept) + alone(next);
        if joins {
            kept.support = union;
            kept.dependent.append(&mut next.dependent);
        }
        joins
    });
    systems
}

/// Real dependences, such as one-hot columns that sum to the bias or centred samples that sum to
/// zero, have small coefficients, and those can be read off their residues.
fn guess(feature: usize, residues: &[(usize, u64)], prime: Prime) -> Option<Relation> {
    let mut multiple = 1i64;
    let mut fractions = Vec::new();
    for &(other, residue) in residues {
        let fraction = prime.fraction(residue);
        multiple =
            (multiple / multiple.gcd(&fraction.denominator)).checked_mul(fraction.denominator)?;
        fractions.push((other, fraction));
    }
    let terms = fractions.into_iter().map(|(other, Fraction { numerator, denominator })| {
        (other, BigInt::from(-numerator) * (multiple / denominator))
    });
    Some(Relation { feature, multiple: multiple.into(), terms: terms.collect() })
}

/// Whether the relations hold at every place.
fn hold(relations: &[Relation], lines: Lines) -> bool {
    if let [Relation { feature, terms, .. }] = relations
        && terms.is_empty()
    {
        return lines.is_zero(*feature);
    }
    relations.chunks(RELATIONS_AT_ONCE).all(|relations| {
        let terms = relations.iter().flat_map(|relation| &relation.terms).map(|(other, _)| *other);
        let mut used: Vec<usize> =
            terms.chain(relations.iter().map(|relation| relation.feature)).collect();
        used.sort_unstable();
        used.dedup();
        let column = |line: usize| used.partition_point(|&other| other < line);
        let mut left = Matrix::filled(relations.len(), used.len(), BigInt::zero());
        for (row, relation) in relations.iter().enumerate() {
            left[(row, column(relation.feature))] = -&relation.multiple;
            for (other, coefficient) in &relation.terms {
                left[(row, column(*other))] = coefficient.clone();
            }
        }
        (0..lines.length()).step_by(PLACES_AT_ONCE).all(|start| {
            let places: Vec<usize> = (start..lines.length()).take(PLACES_AT_ONCE).collect();
            let right = lines.select(&used, &places);
            let sums = product(&left, &right.iter().collect::<Vec<_>>(), places.len());
            (0..relations.len()).all(|row| (0..places.len()).all(|col| sums.is_zero(row, col)))
        })
    })
}
