//! The shortest relations among samples or among features, to show as examples.
//!
//! Candidates come from a random linear fingerprint of each line, and are confirmed over the integers.

use super::basis::{Basis, shared_factor};
use super::integers::Integers;
use super::lines::Lines;
use super::primes::{self, Prime};
use super::reduction::Reduction;
use crate::base::random::Random;
use crate::math::number::decimal::integer_from_gmp;
use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{One, Signed, Zero};
use std::collections::HashMap;

/// Lines that are searched for zeros and multiples, each at the cost of a modular inverse.
const SINGLE_LINES: usize = 10_000;
/// Lines whose sums are compared in pairs, of which there are 20,000.
const PAIRED_LINES: usize = 200;
/// Dependent lines that are solved for, if the searches find too few relations.
const SOLVED_LINES: usize = 32;
/// The bits of a determinant past which that takes more than moments, and gives nothing readable.
const SOLVED_BITS: u64 = 2048;

/// Lines that sum to zero with these coefficients: coprime integers, of which the first is positive.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Combination {
    /// The samples or features, from 0 and in order.
    pub lines: Vec<usize>,
    /// One for each, and not zero.
    pub coefficients: Vec<BigInt>,
}

impl Combination {
    /// The multiple in coprime integers of these terms, which are in order and not all zero.
    pub(crate) fn of(terms: impl IntoIterator<Item = (usize, BigRational)>) -> Self {
        let terms = Vec::from_iter(terms);
        let below = terms.iter().fold(BigInt::one(), |all, (_, value)| all.lcm(value.denom()));
        let whole = |(line, value): &(usize, BigRational)| {
            (*line, value.numer() * (&below / value.denom()))
        };
        Self::of_integers(terms.iter().map(whole))
    }

    fn of_integers(terms: impl IntoIterator<Item = (usize, BigInt)>) -> Self {
        let mut terms: Vec<_> = terms.into_iter().filter(|(_, value)| !value.is_zero()).collect();
        terms.sort();
        let (lines, values): (Vec<usize>, Vec<BigInt>) = terms.into_iter().unzip();
        let common = shared_factor(rug::Integer::ZERO, values.iter());
        let divisor = integer_from_gmp(&common) * values[0].signum();
        Self { lines, coefficients: values.iter().map(|value| value / &divisor).collect() }
    }

    fn complexity(&self) -> (usize, BigInt) {
        (self.lines.len(), self.coefficients.iter().map(Signed::abs).sum())
    }
}

impl Reduction {
    /// Up to `count` independent vectors of the kernel of the `rows` that were reduced, the simplest first.
    pub fn simplest_among_samples(&self, rows: &[&Integers], count: usize) -> Vec<Combination> {
        let lines = Lines::features(rows).transposed();
        Search { lines, independent: self.pivots(), places: self.features() }.simplest(count)
    }

    /// The same for their transpose.
    pub fn simplest_among_features(&self, rows: &[&Integers], count: usize) -> Vec<Combination> {
        let lines = Lines::features(rows);
        Search { lines, independent: self.features(), places: self.pivots() }.simplest(count)
    }
}

struct Search<'a> {
    lines: Lines<'a>,
    /// The lines of the invertible block.
    independent: &'a [usize],
    /// Its places. A relation that holds at these holds at all.
    places: &'a [usize],
}

impl Search<'_> {
    fn simplest(&self, count: usize) -> Vec<Combination> {
        let count = count.min(self.lines.count() - self.independent.len());
        if count == 0 {
            return Vec::new();
        }
        let prime = primes::below(primes::BOUND).next().expect("there are primes");
        let prints = self.fingerprints(prime, 0);
        let mut found = self.multiples(prime, &prints, count);
        found.extend(equal_sums(prime, &prints));
        let found = self.choose(found, count);
        if found.len() == count {
            return found;
        }
        self.choose([found, self.solved()].concat(), count)
    }

    /// Those that hold and each end in a line of their own, which makes them independent.
    fn choose(&self, mut candidates: Vec<Combination>, count: usize) -> Vec<Combination> {
        candidates.sort_by_cached_key(Combination::complexity);
        let mut chosen = Vec::<Combination>::new();
        for candidate in candidates {
            let is_new = chosen.iter().all(|other| other.lines.last() != candidate.lines.last());
            if chosen.len() < count && is_new && self.holds(&candidate) {
                chosen.push(candidate);
            }
        }
        chosen
    }

    fn holds(&self, candidate: &Combination) -> bool {
        self.lines.transposed().select(self.places, &candidate.lines).iter().all(|place| {
            let terms = place.iter().zip(&candidate.coefficients);
            terms.map(|(value, coefficient)| value * coefficient).sum::<BigInt>().is_zero()
        })
    }

    fn fingerprints(&self, prime: Prime, stream: u64) -> Vec<u64> {
        let mut random = Random::new(0, stream);
        let probe: Vec<u64> = self.places.iter().map(|_| random.bits() % prime.modulus()).collect();
        let print = |line| {
            let residues = self.places.iter().map(|&place| self.lines.residue(prime, line, place));
            prime.dot(&probe, &residues.collect::<Vec<_>>())
        };
        (0..self.lines.count().min(SINGLE_LINES)).map(print).collect()
    }

    /// Up to `count` each of the lines that are zero, equal to an earlier one, and a multiple of one.
    fn multiples(&self, prime: Prime, prints: &[u64], count: usize) -> Vec<Combination> {
        let others = self.fingerprints(prime, 1);
        let mut by_print = HashMap::new();
        let mut by_direction = HashMap::new();
        let mut zero = Vec::new();
        let mut equal = Vec::new();
        let mut proportional = Vec::new();
        for (line, &print) in prints.iter().enumerate() {
            if print == 0 {
                zero.push(line);
                continue;
            }
            let twin = *by_print.entry(print).or_insert(line);
            let direction = prime.multiply(others[line], prime.invert(print));
            let parallel = *by_direction.entry(direction).or_insert(line);
            if twin != line {
                equal.push([twin, line]);
            } else if parallel != line {
                proportional.push([parallel, line]);
            }
        }
        let balanced = |pair: &[usize; 2]| {
            let places = self.lines.transposed().select(self.places, pair);
            let values = places.iter().find(|values| !values.is_zero())?;
            Some(Combination::of_integers([(pair[0], values.get(1)), (pair[1], -values.get(0))]))
        };
        let alone = |&line: &usize| Combination::of_integers([(line, BigInt::one())]);
        let pairs = equal.iter().take(count).chain(proportional.iter().take(count));
        zero.iter().take(count).map(alone).chain(pairs.filter_map(balanced)).collect()
    }

    /// The first dependent lines in terms of the independent ones.
    fn solved(&self) -> Vec<Combination> {
        let is_dependent = |line: &usize| self.independent.binary_search(line).is_err();
        let dependent = (0..self.lines.count()).filter(is_dependent).take(SOLVED_LINES);
        let mut chosen: Vec<usize> = self.independent.iter().copied().chain(dependent).collect();
        chosen.sort_unstable();
        let bits: u64 = self.lines.feature_bits(self.independent, self.places).iter().sum();
        if self.places.is_empty() || bits + self.places.len() as u64 > SOLVED_BITS {
            return Vec::new();
        }
        let rows = self.lines.transposed().select(self.places, &chosen);
        let rows: Vec<&Integers> = rows.iter().collect();
        // Examples are not worth an error, which here could only be for want of memory.
        let Ok(basis) = Basis::of(&rows, &Reduction::of(&rows)) else { return Vec::new() };
        let vector = |index: usize| {
            let at_pivots = basis.pivots().iter().zip(basis.numerators(index));
            let terms = at_pivots.chain([(&basis.free()[index], basis.denominator().clone())]);
            Combination::of_integers(terms.map(|(&line, value)| (chosen[line], value)))
        };
        (0..basis.dimension()).map(vector).collect()
    }
}

/// The one or two lines of a sum.
type Terms = [Option<usize>; 2];

/// For each line, the first way in which it plus a line equals a line or a sum of two, or it equals such a sum.
fn equal_sums(prime: Prime, prints: &[u64]) -> Vec<Combination> {
    let mut sums = HashMap::<u64, Terms>::with_capacity(prints.len().min(PAIRED_LINES).pow(2) / 2);
    let mut found = Vec::new();
    for (line, &print) in prints.iter().enumerate().take(PAIRED_LINES) {
        let with =
            |other: usize| ((print + prints[other]) % prime.modulus(), [Some(other), Some(line)]);
        let own: Vec<_> =
            [(print, [None, Some(line)])].into_iter().chain((0..line).map(with)).collect();
        found.extend(own.iter().find_map(|(sum, left)| {
            let is_apart =
                |right: &&Terms| right.iter().all(|at| at.is_none() || !left.contains(at));
            let right = sums.get(sum).filter(is_apart)?;
            let added = left.iter().flatten().map(|&at| (at, BigInt::one()));
            Some(Combination::of_integers(
                added.chain(right.iter().flatten().map(|&at| (at, -BigInt::one()))),
            ))
        }));
        for (sum, lines) in own {
            sums.entry(sum).or_insert(lines);
        }
    }
    found
}
