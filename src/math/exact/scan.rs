//! The search for pivots modulo a prime.
//!
//! It keeps the combinations of lines that vanish at every place seen so far. A place is a pivot when
//! one of them does not vanish there, and one random combination tests that in one pass over the place.

use super::lines::Lines;
use super::primes::Prime;
use crate::base::random::Random;

pub struct Scan {
    /// The pivot places, in order.
    pub pivots: Vec<usize>,
    /// The line that each pivot was matched with. In this order they make a block whose leading
    /// minors are not zero modulo the prime, and so not zero.
    pub matched: Vec<usize>,
    /// Each other line.
    pub cancelled: Vec<Cancelled>,
}

/// A line, with the multiples of the matched lines that cancel it modulo the prime.
pub struct Cancelled {
    pub line: usize,
    pub multiples: Vec<u64>,
}

impl Scan {
    /// Whether the other lines cancel at every place, so that the probe missed no pivot.
    pub fn is_complete(&self, lines: Lines, prime: Prime) -> bool {
        (0..lines.length()).all(|place| {
            let residue = |&line: &usize| lines.residue(prime, line, place);
            let known: Vec<u64> = self.matched.iter().map(residue).collect();
            self.cancelled.iter().all(|Cancelled { line, multiples }| {
                (prime.dot(multiples, &known) + residue(line)).is_multiple_of(prime.modulus())
            })
        })
    }
}

/// The time that a scan of this rank takes, in the `f64` multiplications of a solve.
pub fn work(lines: Lines, rank: usize) -> f64 {
    /// A 62-bit product with its reduction, against one lane of a SIMD product.
    const MODULAR_COST: f64 = 20.0;
    MODULAR_COST * lines.count() as f64 * (rank * rank + lines.length()) as f64
}

/// The memory of a scan and of the plan that is made from it.
pub fn bytes(lines: Lines, rank: usize) -> u64 {
    (3 * size_of::<u64>() * lines.count() * (rank + 4)) as u64
}

/// Matches each pivot with the earliest line that will do.
pub fn scan(lines: Lines, prime: Prime) -> Scan {
    scan_preferring(lines, &[], prime)
}

/// The same, with the lines in the ordered list `preferred` before all others.
pub fn scan_preferring(lines: Lines, preferred: &[usize], prime: Prime) -> Scan {
    let mut random = Random::new(prime.modulus(), 0);
    let mut probe: Vec<u64> = (0..lines.count()).map(|_| random.bits() % prime.modulus()).collect();
    let mut open: Vec<Cancelled> =
        (0..lines.count()).map(|line| Cancelled { line, multiples: Vec::new() }).collect();
    open.sort_by_key(|open| preferred.binary_search(&open.line).is_err());
    let rank_bound = (0..lines.count()).filter(|&line| !lines.is_zero(line)).count();
    let mut pivots = Vec::new();
    let mut matched = Vec::<usize>::new();
    let mut residues = vec![0; lines.count()];
    for place in 0..lines.length() {
        if pivots.len() == rank_bound {
            break;
        }
        for (line, value) in residues.iter_mut().enumerate() {
            *value = lines.residue(prime, line, place);
        }
        let probed = prime.dot(&probe, &residues);
        if probed == 0 {
            continue;
        }
        let known: Vec<u64> = matched.iter().map(|&line| residues[line]).collect();
        let mut values: Vec<u64> = open
            .iter()
            .map(|Cancelled { line, multiples }| {
                (prime.dot(multiples, &known) + residues[*line]) % prime.modulus()
            })
            .collect();
        let first =
            values.iter().position(|&value| value != 0).expect("the probe combines the open rows");
        let Cancelled { line, mut multiples } = open.remove(first);
        let minus_inverse = prime.modulus() - prime.invert(values.remove(first));
        multiples.push(1);
        matched.push(line);
        pivots.push(place);
        for (Cancelled { multiples: row, .. }, value) in open.iter_mut().zip(values) {
            row.push(0);
            if value != 0 {
                prime.add_multiple(row, prime.multiply(value, minus_inverse), &multiples);
            }
        }
        let factor = prime.multiply(probed, minus_inverse);
        for (&line, &multiple) in matched.iter().zip(&multiples) {
            probe[line] = (probe[line] + prime.multiply(factor, multiple)) % prime.modulus();
        }
    }
    Scan { pivots, matched, cancelled: open }
}
