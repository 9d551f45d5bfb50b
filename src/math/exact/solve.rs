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
/// Whole numbers of this length are reduced as floats, without an integer division.
const REDUCIBLE_BITS: u64 = 50;
/// Fewer remainders than this do not repay a thread.
const REMAINDERS_PER_TASK: usize = 256;
/// Rows that are cleared together: they stay in cache from their product to their reduction.
const ROWS_AT_ONCE: usize = 32;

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

fn identity(size: usize) -> Vec<Integers> {
    (0..size).map(|row| Vec::from_iter((0..size).map(|col| i64::from(col == row))).into()).collect()
}

/// Solves B X = C, both given by rows, for a B whose leading minors are not zero.
pub fn solve(block: &[Integers], sides: &[Integers]) -> Solution {
    let size = block.len();
    let count = sides.first().map_or(0, Integers::len);
    let images = images(block, sides, hadamard_bits(block, sides) + SPARE_BITS);
    let mut values = chinese_remainder(&images);
    let determinant = values.pop().expect("the determinant comes last");
    if determinant.is_negative() {
        values.iter_mut().for_each(|value| *value = -std::mem::take(value));
    }
    Solution { numerators: Matrix::new(size, count, values), denominator: determinant.abs() }
}

/// Primes so small that an elimination of this size is exact: it adds up `size` products of residues
/// before it reduces.
pub fn exact_primes(size: usize) -> impl Iterator<Item = Prime> {
    primes::below((EXACT_SUM / (size as u64 + 1)).isqrt())
}

/// B⁻¹ modulo one of those, or `None` if it divides a leading minor.
pub fn inverse(block: &[Integers], prime: Prime) -> Option<Matrix<f64>> {
    let size = block.len();
    let sides = identity(size);
    let (system, _) = System::new(block, &sides).eliminated(prime)?;
    let mut inverse = Matrix::filled(size, size, 0.0);
    (0..size).for_each(|row| inverse.row_mut(row).copy_from_slice(&system.row(row)[size..]));
    Some(inverse)
}

/// Whether one elimination shows that no leading minor of these rows is zero.
pub fn has_leading_minors(rows: &[&Integers]) -> bool {
    let size = rows.len();
    let leading = Vec::from_iter(0..size);
    let block: Vec<Integers> = rows.iter().map(|row| row.select(&leading)).collect();
    let sides = vec![Integers::from(Vec::<i64>::new()); size];
    let prime = exact_primes(size).next();
    prime.and_then(|prime| System::new(&block, &sides).eliminated(prime)).is_some()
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
    let system = System::new(block, sides);
    let mut primes = exact_primes(size);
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
        tiled::for_each(&mut batch, cost, |(prime, found)| *found = system.image(*prime));
        images.extend(batch.into_iter().filter_map(|(_, found)| found));
        bits = images.iter().map(|image| bits_of(image.prime)).sum();
    }
    images
}

/// By Cramer's rule every result is a determinant, which the product of its rows' lengths bounds, and
/// so does that of its columns'. The two are far apart when a few features have many digits.
pub fn hadamard_bits(block: &[Integers], sides: &[Integers]) -> f64 {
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
pub struct Residues {
    pub prime: Prime,
}

impl Residues {
    #[inline(always)]
    fn reduce(self, x: f64) -> f64 {
        let modulus = self.prime.modulus() as f64;
        x - (x * modulus.recip() + ROUNDER - ROUNDER) * modulus
    }

    #[inline(always)]
    pub fn reduce_all(self, values: &mut [f64]) {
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
        match values.storage() {
            Storage::Small(short) if values.bits() <= REDUCIBLE_BITS => {
                out.iter_mut().zip(short).for_each(|(out, &value)| *out = value as f64);
            }
            _ => {
                let residues = (0..values.len()).map(|index| self.prime.residue(values, index));
                out.iter_mut().zip(residues).for_each(|(out, residue)| *out = residue as f64);
            }
        }
    }
}

/// B X = C, by rows.
struct System<'a> {
    block: &'a [Integers],
    sides: &'a [Integers],
    /// The columns of [B C].
    width: usize,
    /// No row of [B C] has an entry further than this past its pivot, nor gains one from the rows
    /// above. That halves the work on an identity.
    reach: usize,
}

impl<'a> System<'a> {
    fn new(block: &'a [Integers], sides: &'a [Integers]) -> Self {
        let past_diagonal = |(row, side): (usize, &Integers)| {
            (row..side.len()).rposition(|col| side.bits_at(col) != 0)
        };
        let band = sides.iter().enumerate().filter_map(past_diagonal).max().unwrap_or(0);
        let width = block.len() + sides.first().map_or(0, Integers::len);
        Self { block, sides, width, reach: block.len() + band }
    }

    /// det(B) B⁻¹ C and then det(B) modulo the prime, or `None` if the prime divides a leading minor.
    fn image(&self, prime: Prime) -> Option<Image> {
        let residues = Residues { prime };
        let size = self.block.len();
        let (system, determinant) = self.eliminated(prime)?;
        let solved = (0..size)
            .flat_map(|row| &system.row(row)[size..])
            .map(|x| residues.reduce(x * determinant));
        let results: Vec<i64> = solved.chain([determinant]).map(|x| x as i64).collect();
        Some(Image { prime, residues: results.into() })
    }

    /// [B C] with B⁻¹ C in the place of C, and det(B).
    fn eliminated(&self, prime: Prime) -> Option<(Matrix<f64>, f64)> {
        let residues = Residues { prime };
        let size = self.block.len();
        let mut system = Matrix::filled(size, self.width, 0.0);
        for (row, (left, right)) in self.block.iter().zip(self.sides).enumerate() {
            let (left_places, right_places) = system.row_mut(row).split_at_mut(size);
            residues.load(left, left_places);
            residues.load(right, right_places);
        }
        residues.reduce_all(system.values_mut());
        let determinant =
            if size == 0 { 1.0 } else { self.eliminate(residues, system.values_mut(), 0)? };
        Some((system, determinant))
    }

    /// The columns from `start` on in which the rows with pivots before `start` can have entries.
    fn columns_from(&self, start: usize) -> Range<usize> {
        start..self.width.min(start + self.reach)
    }

    /// Clears the columns `pivots` of `rows` with `others`, which are the identity in those columns.
    /// The columns before them are done with.
    fn clear(&self, residues: Residues, rows: &mut [f64], others: &[f64], pivots: Range<usize>) {
        let width = self.width;
        let columns = self.columns_from(pivots.end);
        let others = View::new(pivots.len(), width, others).columns(columns.clone());
        let cost = rows.len() / width * pivots.len() * columns.len();
        let mut groups: Vec<&mut [f64]> = rows.chunks_mut(ROWS_AT_ONCE * width).collect();
        tiled::for_each(&mut groups, cost, |rows| {
            let count = rows.len() / width;
            let mut factors = Vec::with_capacity(count * pivots.len());
            for row in rows.chunks(width) {
                factors.extend(row[pivots.clone()].iter().map(|factor| -factor));
            }
            f64::combine(
                ViewMut::new(count, width, rows).columns(columns.clone()),
                View::new(count, pivots.len(), &factors),
                others,
                Write::Add,
            );
            rows.chunks_mut(width).for_each(|row| residues.reduce_all(&mut row[columns.clone()]));
        });
    }

    /// Gauss-Jordan elimination by halves, so that nearly all of it is matrix products. `rows` have
    /// their pivots from column `first` on. Returns the product of the pivots, unless one is zero.
    fn eliminate(&self, residues: Residues, rows: &mut [f64], first: usize) -> Option<f64> {
        let count = rows.len() / self.width;
        if count == 1 {
            let prime = residues.prime;
            let pivot = Some(rows[first]).filter(|pivot| *pivot != 0.0)?;
            let inverse = prime.invert((pivot as i64).rem_euclid(prime.modulus() as i64) as u64);
            let row = &mut rows[self.columns_from(first + 1)];
            slices::scale(row, inverse as f64);
            residues.reduce_all(row);
            return Some(pivot);
        }
        let (upper, lower) = rows.split_at_mut(count / 2 * self.width);
        let middle = first + count / 2;
        let above = self.eliminate(residues, upper, first)?;
        self.clear(residues, lower, upper, first..middle);
        let below = self.eliminate(residues, lower, middle)?;
        self.clear(residues, upper, lower, middle..first + count);
        Some(residues.reduce(above * below))
    }
}

/// The integers nearest to zero with these residues.
fn chinese_remainder(images: &[Image]) -> Vec<BigInt> {
    let modulus: BigInt = images.iter().map(|image| BigInt::from(image.prime.modulus())).product();
    let lifts = Matrix::from_fn(1, images.len(), |_, k| {
        let prime = images[k].prime;
        let others = &modulus / prime.modulus();
        let inverse = prime.invert(prime.big_residue(&others));
        others * inverse
    });
    combine(&lifts, &images.iter().map(|image| &image.residues).collect::<Vec<_>>(), &modulus)
}

/// The one row `factors` times these rows, as the residues nearest to zero.
pub fn combine(factors: &Matrix<BigInt>, rows: &[&Integers], modulus: &BigInt) -> Vec<BigInt> {
    let count = rows[0].len();
    let sums = product(factors, rows, count);
    let residue = |index| nearest(sums.get(0, index), modulus);
    (0..count).into_par_iter().with_min_len(REMAINDERS_PER_TASK).map(residue).collect()
}

/// The residue that is nearest to zero.
pub fn nearest(value: BigInt, modulus: &BigInt) -> BigInt {
    let above = value.mod_floor(modulus);
    let below = &above - modulus;
    if below.magnitude() < above.magnitude() { below } else { above }
}
