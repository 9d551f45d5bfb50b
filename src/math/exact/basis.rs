//! The reduced-echelon basis of the kernel: one small inverse, then one product.

use super::integers::Integers;
use super::product::{Wide, product};
use super::reduction::Reduction;
use super::solve::{Size, adjugate, identity, solve};
use crate::base::error::{Result, require};
use crate::base::limits;
use crate::math::matrix::Matrix;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{One, Zero};

/// The bytes that one byte of an integer takes in a product: itself, and limbs of 13 bits or more in f64.
const LIMB_GROWTH: u64 = 6;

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
                numerators: product(&Matrix::new(0, 0, Vec::new()), &[], 0),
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

    /// The denominator that all entries share.
    pub fn denominator(&self) -> &BigInt {
        &self.entries.denominator
    }

    /// The numerators of one vector at the pivots.
    pub fn numerators(&self, vector: usize) -> impl Iterator<Item = BigInt> {
        (0..self.pivots.len())
            .map(move |row| self.entries.numerators.get(row, self.entries.columns[vector]))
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
    let (adjugate, denominator) = adjugate(block);
    let numerators =
        product(&adjugate.map(|entry| -entry), kept, kept.first().map_or(0, |row| row.len()));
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
    let rank: usize = kept.len();
    let sides: Vec<Integers> = kept.iter().map(|row| row.select(free)).collect();
    let solution = solve(block, &sides);
    let by_sample: Vec<Integers> =
        (0..rank).map(|pivot| block.iter().map(|row| row.get(pivot)).collect()).collect();
    let transposed =
        Matrix::from_fn(free.len(), rank, |vector, row| solution.numerators[(row, vector)].clone());
    let images = product(&transposed, &by_sample.iter().collect::<Vec<_>>(), rank);
    let confirmed = |vector: usize| {
        (0..rank)
            .all(|row| images.get(vector, row) == sides[row].get(vector) * &solution.denominator)
    };
    assert!((0..free.len()).all(confirmed), "B X = d C");
    let numerators = product(
        &solution.numerators.map(|entry| -entry),
        &identity(free.len()).iter().collect::<Vec<_>>(),
        free.len(),
    );
    Entries { denominator: solution.denominator, numerators, columns: (0..free.len()).collect() }
}
