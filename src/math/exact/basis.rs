//! The reduced-echelon basis of the kernel: one small inverse, then one product.

use super::digits::Decimals;
use super::integers::{Integers, big_bytes};
use super::lifting;
use super::product::{Wide, product};
use super::reduction::Reduction;
use super::solve::{Size, Solution, adjugate, solve};
use crate::base::error::{Result, require};
use crate::base::{limits, memory};
use crate::math::matrix::Matrix;
use crate::math::number::decimal::{integer_from_gmp, integer_to_gmp};
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{One, Zero};
use rayon::prelude::*;
use std::borrow::Borrow;

/// The bytes that one byte of an integer takes in a product: itself, and limbs of 13 bits or more in f64.
const LIMB_GROWTH: u64 = 6;
/// Solved vectors that are confirmed by one product, which has to cut B into limbs anew.
const CONFIRMED_VECTORS: usize = 4;
/// Vectors that are unpacked together: their words share cache lines.
const UNPACKED_VECTORS: usize = 48;

/// One kernel vector for each sample that is not a pivot: 1 there, and numerator / d at the pivots.
#[derive(Clone, Debug)]
pub struct Basis {
    pivots: Vec<usize>,
    free: Vec<usize>,
    entries: Entries,
}

/// The entries of the vectors at the pivots.
#[derive(Clone, Debug)]
struct Entries {
    denominator: BigInt,
    /// Columns of -d B⁻¹ D, with a row for each pivot.
    numerators: Wide,
    /// The column that each vector is in.
    columns: Vec<usize>,
}

impl Basis {
    /// The basis for the matrix that `reduction` was made from, unless it is too large to hold.
    pub fn of(rows: &[&Integers], reduction: &Reduction) -> Result<Self> {
        let pivots = reduction.pivots().to_vec();
        let mut free: Vec<usize> = (0..rows[0].len()).collect();
        free.retain(|sample| pivots.binary_search(sample).is_err());
        let kept = reduction.kept(rows);
        require_room(&kept, free.len())?;
        let block = reduction.block(rows);
        let entries = match free.len() {
            0 => Entries {
                denominator: BigInt::one(),
                numerators: Wide::of(&Matrix::new(0, 0, Vec::new())),
                columns: Vec::new(),
            },
            few if few <= pivots.len() => by_solving(&block, &kept, &free),
            _ => by_inverting(&block, &kept, &pivots, &free),
        };
        let basis = Self { pivots, free, entries };
        if basis.is_echelon() {
            return Ok(basis);
        }
        Self::of(rows, &Reduction::with_primes_below(rows, reduction.prime.modulus()))
    }

    /// In echelon form no sample depends on a later pivot. An unlucky prime can break that.
    fn is_echelon(&self) -> bool {
        self.pivots.iter().enumerate().all(|(row, pivot)| {
            let earlier = self.free.partition_point(|sample| sample < pivot);
            let columns = &self.entries.columns[..earlier];
            columns.iter().all(|&column| self.entries.numerators.is_zero(row, column))
        })
    }

    /// The dimension of the kernel, N - r.
    pub fn dimension(&self) -> usize {
        self.free.len()
    }

    /// The pivot samples, numbered from 0.
    pub fn pivots(&self) -> &[usize] {
        &self.pivots
    }

    /// The other samples: each vector is 1 at its own.
    pub fn free(&self) -> &[usize] {
        &self.free
    }

    /// The denominator that all entries share.
    pub fn denominator(&self) -> &BigInt {
        &self.entries.denominator
    }

    /// The numerators of one vector at the pivots.
    pub fn numerators(&self, vector: usize) -> impl Iterator<Item = BigInt> {
        (0..self.pivots.len())
            .map(move |row| self.entries.numerators.get(row, self.entries.columns[vector]))
    }

    /// The [`Self::numerators`] of every vector, made on all cores, unless they are too large to hold.
    pub fn all_numerators(&self) -> Result<Vec<Vec<BigInt>>> {
        let count = (self.dimension() * self.pivots.len()) as u64;
        let _claim = memory::claim(count * big_bytes(64 * self.words() as u64), "the basis")?;
        let Entries { numerators, columns, .. } = &self.entries;
        let unpack = |columns| numerators.columns(self.pivots.len(), columns);
        Ok(columns.par_chunks(UNPACKED_VECTORS).flat_map_iter(unpack).collect())
    }

    /// The 64-bit words in which each numerator is held.
    pub fn words(&self) -> usize {
        self.entries.numerators.words()
    }

    /// Those of a vector's numerator at one of the pivots, in two's complement and lowest first.
    /// Any other type of integer can be made of them.
    #[inline]
    pub fn numerator_words(&self, vector: usize, pivot: usize) -> impl Iterator<Item = u64> {
        self.entries.numerators.words_at(pivot, self.entries.columns[vector])
    }

    /// The row and the column at which [`Self::decimals`] finds that numerator.
    pub(crate) fn entry(&self, vector: usize, pivot: usize) -> (usize, usize) {
        (pivot, self.entries.columns[vector])
    }

    /// The numerators as text, after a division by a factor of them all.
    pub(crate) fn decimals(&self, divisor: rug::Integer) -> Decimals<'_> {
        Decimals::new(&self.entries.numerators, divisor)
    }

    /// The greatest common divisor of the denominator and all numerators.
    pub(crate) fn common_factor(&self) -> rug::Integer {
        let with_vector = |common, vector| shared_factor(common, self.numerators(vector));
        let first = 0..self.dimension().min(1);
        let common = first.fold(integer_to_gmp(self.denominator()), with_vector);
        // One vector nearly always leaves a factor that fits a word, which needs no big integers.
        let Some(short) = common.to_u64() else {
            let parts = (1..self.dimension()).into_par_iter().fold(|| common.clone(), with_vector);
            return parts.reduce(|| common.clone(), |left, right| left.gcd(&right));
        };
        let Entries { numerators, columns, .. } = &self.entries;
        let part = |columns| numerators.shared_factor(short, self.pivots.len(), columns);
        columns.par_chunks(UNPACKED_VECTORS).map(part).reduce(|| short, num_integer::gcd).into()
    }

    /// One vector, with all its N entries.
    pub fn vector(&self, vector: usize) -> Vec<BigRational> {
        let mut entries = vec![BigRational::zero(); self.pivots.len() + self.free.len()];
        entries[self.free[vector]] = BigRational::one();
        for (&pivot, numerator) in self.pivots.iter().zip(self.numerators(vector)) {
            entries[pivot] = BigRational::new(numerator, self.entries.denominator.clone());
        }
        entries
    }
}

/// The greatest common divisor of `common` and the values, which are read only until it is 1.
pub(super) fn shared_factor(
    mut common: rug::Integer,
    mut values: impl Iterator<Item = impl Borrow<BigInt>>,
) -> rug::Integer {
    while common != 1
        && let Some(value) = values.next()
    {
        let value = integer_to_gmp(value.borrow());
        if !value.is_divisible(&common) {
            common.gcd_mut(&value);
        }
    }
    common
}

/// Refuses a basis of this dimension, for these independent rows, that passes the limits or the memory.
fn require_room(kept: &[&Integers], dimension: usize) -> Result<()> {
    if dimension == 0 {
        return Ok(());
    }
    let rank = kept.len();
    let bits: u64 = kept.iter().map(|row| row.bits() + u64::from(rank.ilog2()) / 2).sum();
    let bytes = bits / 8 * (rank * dimension) as u64;
    require!(
        bytes <= limits::INTEGER_BYTES,
        Limit,
        "the basis would take about {} GiB, past the limit of {}; without {Basis} the rank is still proved",
        bytes >> 30,
        limits::INTEGER_BYTES >> 30;
        Basis
    );
    let size = Size::of(kept.iter().map(|row| row.bits()), 0, dimension.min(rank));
    // The last product holds its left factor as short limbs in f64, and its result in words.
    let words = 16 * (rank * (rank + dimension)) as u64;
    Size::require_room(&[size], LIMB_GROWTH * size.result_bytes() + bytes + words, "the basis")
}

/// -A D and d, for all samples. The work that grows with N is one product, of long numbers by short.
fn by_inverting(
    block: &[Integers],
    kept: &[&Integers],
    pivots: &[usize],
    free: &[usize],
) -> Entries {
    let (adjugate, determinant) = adjugate(block);
    // What all numerators share is nearly always in these few already.
    let common = shared_factor(integer_to_gmp(&determinant), adjugate.values().iter());
    let common = integer_from_gmp(&common);
    let denominator = determinant / &common;
    let samples = kept.first().map_or(0, |row| row.len());
    let numerators = product(&adjugate.map(|entry| -(entry / &common)), kept, samples);
    // The pivots' own columns are -A B, so they confirm the inverse.
    let confirmed = |row: usize, col: usize| match row == col {
        true => numerators.get(row, pivots[col]) == -&denominator,
        false => numerators.is_zero(row, pivots[col]),
    };
    assert!((0..kept.len()).all(|row| (0..kept.len()).all(|col| confirmed(row, col))), "A B = d I");
    Entries { denominator, numerators, columns: free.into() }
}

/// The same for the free samples alone, when there are too few of them to repay an inverse.
fn by_solving(block: &[Integers], kept: &[&Integers], free: &[usize]) -> Entries {
    let sides: Vec<Integers> = kept.iter().map(|row| row.select(free)).collect();
    let lifted = lifting::repays(block, &sides).then(|| lifting::solve(block, &sides)).flatten();
    let solution = lifted.unwrap_or_else(|| solve(block, &sides));
    assert!(solves(block, &sides, &solution), "B X = d C");
    Entries {
        numerators: Wide::of(&solution.numerators.map(|entry| -entry)),
        denominator: solution.denominator,
        columns: (0..free.len()).collect(),
    }
}

/// Whether B X = d C.
pub(super) fn solves(block: &[Integers], sides: &[Integers], solution: &Solution) -> bool {
    let Solution { numerators, denominator } = solution;
    let rank = block.len();
    let by_sample: Vec<Integers> =
        (0..rank).map(|pivot| block.iter().map(|row| row.get(pivot)).collect()).collect();
    let by_sample: Vec<&Integers> = by_sample.iter().collect();
    Vec::from_iter(0..numerators.cols()).par_chunks(CONFIRMED_VECTORS).all(|vectors| {
        let entry = |index: usize, row| numerators[(row, vectors[index])].clone();
        let images = product(&Matrix::from_fn(vectors.len(), rank, entry), &by_sample, rank);
        vectors.iter().enumerate().all(|(index, &vector)| {
            (0..rank).all(|row| images.get(index, row) == sides[row].get(vector) * denominator)
        })
    })
}
