//! Exact solutions of integer systems, from their images modulo many small primes.

use super::integers::{Integers, Storage};
use super::primes::{self, Prime};
use super::product::{ROUNDER, product};
use crate::base::error::{Result, require};
use crate::base::{limits, memory};
use crate::math::linalg::{slices, tiled};
use crate::math::matrix::{Matrix, View, ViewMut, Write};
use crate::math::number::Ring;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::Signed;
use rayon::prelude::*;
use std::ops::Range;

/// The modulus passes the bound of the results by a bit for their sign, and one for rounding.
const SPARE_BITS: f64 = 2.0;
/// Whole numbers up to this add exactly in `f64`.
const EXACT_SUM: u64 = 1 << 52;
/// Whole numbers below this are reduced as floats, without an integer division.
const REDUCIBLE: u64 = 1 << 50;
/// Fewer remainders than this do not repay a thread.
const REMAINDERS_PER_TASK: usize = 256;

/// B⁻¹ C, as numerators over a positive denominator.
pub struct Solution {
    pub numerators: Matrix<BigInt>,
    pub denominator: BigInt,
}

/// The size of a system B X = C, from which its cost is known before it is built.
#[derive(Clone, Copy)]
pub struct Size {
    unknowns: usize,
    sides: usize,
    /// A bound on the bits of its determinants.
    pub bits: u64,
}

impl Size {
    /// The least that a prime adds to the modulus, for any system within the limits.
    const PRIME_BITS: f64 = 19.0;

    /// From the bits of each row or of each column of B, and of the largest entry of C.
    pub fn of(
        block_bits: impl ExactSizeIterator<Item = u64>,
        side_bits: u64,
        sides: usize,
    ) -> Self {
        let unknowns = block_bits.len();
        let growth = (unknowns as f64 * (unknowns as f64 + 1.0).log2() / 2.0) as u64;
        Self { unknowns, sides, bits: block_bits.sum::<u64>() + side_bits + growth }
    }

    fn primes(self) -> f64 {
        (self.bits as f64 / Self::PRIME_BITS).max(1.0)
    }

    /// Multiplications: an elimination for each prime, and then the Chinese remainders.
    pub fn work(self) -> f64 {
        let entries = (self.unknowns * self.sides) as f64;
        let elimination = self.unknowns as f64 * (self.unknowns.pow(2) as f64 + entries);
        self.primes() * (elimination + self.primes() * entries)
    }

    /// Bytes of X.
    pub fn result_bytes(self) -> u64 {
        (self.unknowns * self.sides) as u64 * (self.bits / 8 + 64)
    }

    /// Bytes on the way to X: its images, their packed sums, and a long factor for each prime.
    fn working_bytes(self) -> u64 {
        let images = 8.0 * self.primes() * (self.unknowns * self.sides) as f64;
        let factors = 16.0 * self.primes() * self.primes();
        let eliminations =
            8 * rayon::current_num_threads() * self.unknowns * (self.unknowns + self.sides);
        (images + factors) as u64 + 2 * eliminations as u64 + self.result_bytes()
    }

    /// Refuses to solve these in turn and keep their results, with `further` bytes besides.
    pub fn require_room(sizes: &[Self], further: u64, what: &str) -> Result<()> {
        let Some(bits) = sizes.iter().map(|size| size.bits).max() else { return Ok(()) };
        require!(
            bits <= limits::DETERMINANT_BITS,
            Limit,
            "{what} would need determinants of about {bits} bits, past the limit of {}; round the data to fewer digits",
            limits::DETERMINANT_BITS
        );
        let results: u64 = sizes.iter().map(|size| size.result_bytes()).sum();
        let working = sizes.iter().map(|size| size.working_bytes()).max().unwrap_or(0);
        memory::claim(results + working.max(further), what).map(drop)
    }
}

/// A and d > 0 with B A = d I, for the rows of a block B whose leading minors are not zero.
pub fn adjugate(block: &[Integers]) -> (Matrix<BigInt>, BigInt) {
    let solution = solve(block, &identity(block.len()));
    (solution.numerators, solution.denominator)
}

pub fn identity(size: usize) -> Vec<Integers> {
    (0..size).map(|row| Vec::from_iter((0..size).map(|col| i64::from(col == row))).into()).collect()
}

/// Solves B X = C, both given by rows, for a B whose leading minors are not zero.
pub fn solve(block: &[Integers], sides: &[Integers]) -> Solution {
    let size = block.len();
    let count = sides.first().map_or(0, Integers::len);
    let images = images(block, sides, hadamard_bits(block, sides) + SPARE_BITS);
    let mut values = chinese_remainder(&images, size * count + 1);
    let determinant = values.pop().expect("the determinant comes last");
    if determinant.is_negative() {
        values.iter_mut().for_each(|value| *value = -std::mem::take(value));
    }
    Solution { numerators: Matrix::new(size, count, values), denominator: determinant.abs() }
}

/// The results modulo one prime.
struct Image {
    prime: Prime,
    residues: Integers,
}

/// Images for primes whose product has at least `needed` bits.
fn images(block: &[Integers], sides: &[Integers], needed: f64) -> Vec<Image> {
    let size = block.len();
    let count = sides.first().map_or(0, Integers::len);
    let bits_of = |prime: Prime| (prime.modulus() as f64).log2();
    // Elimination adds up `size` products of residues before it reduces, and they must stay exact.
    let mut primes = primes::below((EXACT_SUM / (size as u64 + 1)).isqrt());
    let mut images: Vec<Image> = Vec::new();
    let mut bits: f64 = 0.0;
    while bits < needed {
        let mut batch = Vec::new();
        let mut promised = bits;
        while promised < needed {
            let prime = primes
                .next()
                .expect("the limits keep determinants below the product of the primes");
            promised += bits_of(prime);
            batch.push((prime, None));
        }
        let cost = 10 * batch.len() * size * size * (size + count);
        tiled::for_each(&mut batch, cost, |(prime, found)| *found = image(block, sides, *prime));
        images.extend(batch.into_iter().filter_map(|(_, found)| found));
        bits = images.iter().map(|image| bits_of(image.prime)).sum();
    }
    images
}

/// By Cramer's rule every result is a determinant, which the product of its rows' lengths bounds, and
/// so does that of its columns'. The two are far apart when a few features have many digits.
fn hadamard_bits(block: &[Integers], sides: &[Integers]) -> f64 {
    let row_bits = |(row, side): (&Integers, &Integers)| {
        let square: BigInt = row.moments().sum_of_squares + (BigInt::from(1) << (2 * side.bits()));
        square.bits() as f64 / 2.0
    };
    let by_rows: f64 = block.iter().zip(sides).map(row_bits).sum();
    let column_bits = |col| block.iter().map(|row| row.bits_at(col)).max().unwrap_or(0);
    let side_bits = sides.iter().map(Integers::bits).max().unwrap_or(0);
    let by_columns = Size::of((0..block.len()).map(column_bits), side_bits, 0).bits + 1;
    by_rows.min(by_columns as f64)
}

/// Arithmetic modulo a prime on whole `f64` values, with residues on both sides of zero.
#[derive(Clone, Copy)]
struct Residues {
    prime: Prime,
}

impl Residues {
    #[inline(always)]
    fn reduce(self, x: f64) -> f64 {
        let modulus = self.prime.modulus() as f64;
        x - (x * modulus.recip() + ROUNDER - ROUNDER) * modulus
    }

    #[inline(always)]
    fn reduce_all(self, values: &mut [f64]) {
        f64::vectorized(
            values.len(),
            #[inline(always)]
            || {
                for value in values {
                    *value = self.reduce(*value);
                }
            },
        );
    }

    /// Writes numbers that are congruent to `values` and short enough to reduce.
    fn load(self, values: &Integers, out: &mut [f64]) {
        for (index, out) in out.iter_mut().enumerate() {
            *out = match values.storage() {
                Storage::Small(values) if values[index].unsigned_abs() < REDUCIBLE => {
                    values[index] as f64
                }
                _ => self.prime.residue(values, index) as f64,
            };
        }
    }

    /// Clears the columns `pivots` of `rows` with `others`, which are the identity in those columns.
    /// The columns before them are done with.
    fn clear(self, rows: &mut [f64], others: &[f64], pivots: Range<usize>, width: usize) {
        let count = rows.len() / width;
        let factors =
            Matrix::from_fn(count, pivots.len(), |row, k| -rows[row * width + pivots.start + k]);
        let others = View::new(pivots.len(), width, others).columns(pivots.end..width);
        f64::combine(
            ViewMut::new(count, width, rows).columns(pivots.end..width),
            factors.view(),
            others,
            Write::Add,
        );
        rows.chunks_mut(width).for_each(|row| self.reduce_all(&mut row[pivots.end..]));
    }

    /// Gauss-Jordan elimination by halves, so that nearly all of it is matrix products. `rows` have
    /// their pivots from column `first` on. Returns the product of the pivots, unless one is zero.
    fn eliminate(self, rows: &mut [f64], first: usize, width: usize) -> Option<f64> {
        let count = rows.len() / width;
        if count == 1 {
            let pivot = Some(rows[first]).filter(|pivot| *pivot != 0.0)?;
            slices::scale(
                &mut rows[first..],
                self.prime.invert((pivot as i64).rem_euclid(self.prime.modulus() as i64) as u64)
                    as f64,
            );
            self.reduce_all(&mut rows[first..]);
            return Some(pivot);
        }
        let (upper, lower) = rows.split_at_mut(count / 2 * width);
        let middle = first + count / 2;
        let above = self.eliminate(upper, first, width)?;
        self.clear(lower, upper, first..middle, width);
        let below = self.eliminate(lower, middle, width)?;
        self.clear(upper, lower, middle..first + count, width);
        Some(self.reduce(above * below))
    }
}

/// det(B) B⁻¹ C and then det(B) modulo the prime, or `None` if the prime divides a leading minor.
fn image(block: &[Integers], sides: &[Integers], prime: Prime) -> Option<Image> {
    let residues = Residues { prime };
    let size = block.len();
    let count = sides.first().map_or(0, Integers::len);
    let mut system = Matrix::filled(size, size + count, 0.0);
    for (row, (left, right)) in block.iter().zip(sides).enumerate() {
        let (left_places, right_places) = system.row_mut(row).split_at_mut(size);
        residues.load(left, left_places);
        residues.load(right, right_places);
    }
    residues.reduce_all(system.values_mut());
    let determinant =
        if size == 0 { 1.0 } else { residues.eliminate(system.values_mut(), 0, size + count)? };
    let solved = (0..size)
        .flat_map(|row| &system.row(row)[size..])
        .map(|x| residues.reduce(x * determinant));
    let results: Vec<i64> = solved.chain([determinant]).map(|x| x as i64).collect();
    Some(Image { prime, residues: results.into() })
}

/// The integers nearest to zero with these residues.
fn chinese_remainder(images: &[Image], count: usize) -> Vec<BigInt> {
    let modulus: BigInt = images.iter().map(|image| BigInt::from(image.prime.modulus())).product();
    let lifts = Matrix::from_fn(1, images.len(), |_, k| {
        let prime = images[k].prime;
        let others = &modulus / prime.modulus();
        let inverse = prime.invert(prime.big_residue(&others));
        others * inverse
    });
    let sums =
        product(&lifts, &images.iter().map(|image| &image.residues).collect::<Vec<_>>(), count);
    let half = &modulus >> 1u8;
    let nearest = |index| match sums.get(0, index).mod_floor(&modulus) {
        value if value > half => value - &modulus,
        value => value,
    };
    (0..count).into_par_iter().with_min_len(REMAINDERS_PER_TASK).map(nearest).collect()
}
