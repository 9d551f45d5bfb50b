//! Exact products of integer matrices, on the `f64` kernels.
//!
//! Both factors are cut into limbs so short that every sum of products is an exact `f64`. One pass
//! of carries then packs each entry into words, all in one buffer for each block of columns.

use super::integers::{Integers, Storage};
use crate::math::linalg::tiled;
use crate::math::matrix::{Matrix, View, ViewMut, Write};
use crate::math::number::Ring;
use num_bigint::{BigInt, Sign};
use num_integer::Integer;
use std::ops::Range;

/// Sums stay below 2^51, where adding `ROUNDER` turns a float into its integer in the low bits.
const EXACT_BITS: u64 = 51;
pub const ROUNDER: f64 = (3u64 << 51) as f64;

/// A matrix of integers of one width, in two's complement.
#[derive(Clone, Debug)]
pub struct Wide {
    blocks: Vec<Block>,
    /// The words of each entry.
    words: usize,
}

/// Neighbouring columns, which one thread computes.
#[derive(Clone, Debug)]
struct Block {
    span: Range<usize>,
    /// By row, then by word, then by column.
    words: Vec<u64>,
}

impl Wide {
    pub fn of(matrix: &Matrix<BigInt>) -> Self {
        let bits = matrix.values().iter().map(BigInt::bits).max().unwrap_or(0);
        let words = (bits + 1).div_ceil(64) as usize;
        let block = |span: Range<usize>| {
            let mut packed = vec![0; matrix.rows() * words * span.len()];
            for (row, packed) in packed.chunks_mut(words * span.len()).enumerate() {
                for (col, value) in matrix.row(row)[span.clone()].iter().enumerate() {
                    let magnitude = value.iter_u64_digits().chain(std::iter::repeat(0));
                    let signed = negated_if(value.sign() == Sign::Minus, magnitude);
                    let places = packed[col..].iter_mut().step_by(span.len());
                    places.zip(signed).for_each(|(place, word)| *place = word);
                }
            }
            Block { span, words: packed }
        };
        Self { blocks: tiled::spans(matrix.cols()).map(block).collect(), words }
    }

    /// The words of each entry.
    pub fn words(&self) -> usize {
        self.words
    }

    /// Those of one entry, lowest first.
    #[inline]
    pub fn words_at(&self, row: usize, col: usize) -> impl DoubleEndedIterator<Item = u64> + Clone {
        let Block { span, words } = &self.blocks[col / self.blocks[0].span.len()];
        let width = span.len();
        let own = &words[row * self.words * width + col - span.start..];
        (0..self.words).map(move |word| own[word * width])
    }

    /// Whether an entry is negative, and the words of its absolute value.
    #[inline]
    pub fn sign_and_magnitude(&self, row: usize, col: usize) -> (bool, impl Iterator<Item = u64>) {
        let words = self.words_at(row, col);
        let is_negative = words.clone().next_back().is_some_and(|top| top >> 63 == 1);
        (is_negative, negated_if(is_negative, words))
    }

    pub fn is_zero(&self, row: usize, col: usize) -> bool {
        self.words_at(row, col).all(|word| word == 0)
    }

    /// Writes the magnitude of an entry in the digits that `BigInt` is made from, and returns its sign.
    #[inline]
    fn unpack(&self, row: usize, col: usize, digits: &mut [[u32; 2]]) -> Sign {
        let (is_negative, magnitude) = self.sign_and_magnitude(row, col);
        for (digits, word) in digits.iter_mut().zip(magnitude) {
            *digits = [word as u32, (word >> 32) as u32];
        }
        if is_negative { Sign::Minus } else { Sign::Plus }
    }

    pub fn get(&self, row: usize, col: usize) -> BigInt {
        let mut digits = vec![[0; 2]; self.words];
        let sign = self.unpack(row, col, &mut digits);
        BigInt::from_slice(sign, digits.as_flattened())
    }

    /// The first `rows` entries of each of these columns. Neighbours are read quickest together.
    pub fn columns(&self, rows: usize, cols: &[usize]) -> Vec<Vec<BigInt>> {
        let mut columns: Vec<_> = cols.iter().map(|_| Vec::with_capacity(rows)).collect();
        let mut digits = vec![[0; 2]; cols.len() * self.words];
        let mut signs = Vec::new();
        for row in 0..rows {
            let places = cols.iter().zip(digits.chunks_exact_mut(self.words));
            signs.extend(places.map(|(&col, digits)| self.unpack(row, col, digits)));
            let entries = signs.drain(..).zip(digits.chunks_exact(self.words));
            for (column, (sign, digits)) in columns.iter_mut().zip(entries) {
                column.push(BigInt::from_slice(sign, digits.as_flattened()));
            }
        }
        columns
    }

    /// The greatest common divisor of `common` and the first `rows` entries of these columns.
    pub fn shared_factor(&self, mut common: u64, rows: usize, cols: &[usize]) -> u64 {
        // Powers of 2^32 modulo `common`, and so modulo each of its divisors.
        let next = |power: &u128| Some((power << 32) % u128::from(common));
        let powers = std::iter::successors(Some(1), next).map(|power| power as u64);
        let powers: Vec<u64> = powers.take(2 * self.words).collect();
        let mut digits = vec![[0; 2]; self.words];
        for row in 0..rows {
            for &col in cols {
                if common == 1 {
                    return common;
                }
                self.unpack(row, col, &mut digits);
                let terms = digits.as_flattened().iter().zip(&powers);
                let sum: u128 = terms.map(|(&a, &b)| u128::from(a) * u128::from(b)).sum();
                common = common.gcd(&((sum % u128::from(common)) as u64));
            }
        }
        common
    }

    pub fn row(&self, row: usize) -> Vec<BigInt> {
        (0..self.blocks.last().map_or(0, |block| block.span.end))
            .map(|col| self.get(row, col))
            .collect()
    }
}

/// -x = !x + 1 in two's complement, without a branch on a sign that cannot be predicted.
#[inline]
fn negated_if(negates: bool, words: impl Iterator<Item = u64>) -> impl Iterator<Item = u64> {
    let flip = u64::from(negates).wrapping_neg();
    let mut carry = negates;
    words.map(move |word| {
        let sum;
        (sum, carry) = (word ^ flip).overflowing_add(carry.into());
        sum
    })
}

/// Writes the signed limbs of `value`, `bits` to each and lowest first.
fn cut(value: &BigInt, bits: u64, mut limb: impl FnMut(usize, f64)) {
    let sign = if value.sign() == Sign::Minus { -1.0 } else { 1.0 };
    let mut digits = value.iter_u64_digits();
    let mut held = 0u128;
    let mut count = 0;
    for index in 0..value.bits().div_ceil(bits) as usize {
        if count < bits {
            held |= u128::from(digits.next().unwrap_or(0)) << count;
            count += 64;
        }
        limb(index, sign * (held as i64 & ((1 << bits) - 1)) as f64);
        held >>= bits;
        count -= bits;
    }
}

/// How the factors are cut.
struct Limbs {
    /// The bits of a limb of the left factor.
    bits: u64,
    /// The number of limbs of each factor.
    left: usize,
    right: usize,
    right_bits: u64,
    /// The words of an entry of the product.
    words: usize,
}

impl Limbs {
    fn plan(left_bits: u64, right_bits: u64, depth: usize) -> Self {
        let ceiling_log = |count: u64| u64::from(count.next_power_of_two().ilog2());
        let room = EXACT_BITS - ceiling_log(depth as u64);
        let fits =
            |bits: &u64| 2 * bits + ceiling_log(right_bits.min(left_bits).div_ceil(*bits)) <= room;
        let even = (1..=room / 2).rev().find(fits).expect("one bit always fits");
        // A short right factor stays whole, and leaves the rest of the room to the left one.
        let whole = room.saturating_sub(right_bits) >= even / 2;
        let bits = if whole { room - right_bits } else { even };
        let cut_bits = if whole { right_bits } else { even };
        Self {
            bits,
            left: left_bits.div_ceil(bits) as usize,
            right: right_bits.div_ceil(cut_bits) as usize,
            right_bits: cut_bits,
            words: (left_bits + right_bits + ceiling_log(depth as u64) + 1).div_ceil(64) as usize,
        }
    }
}

/// `left` times the matrix whose rows are `right`, each of `cols` entries.
pub fn product(left: &Matrix<BigInt>, right: &[&Integers], cols: usize) -> Wide {
    let rows = left.rows();
    let depth = right.len();
    let left_bits = left.values().iter().map(BigInt::bits).max().unwrap_or(0).max(1);
    let limbs =
        Limbs::plan(left_bits, right.iter().map(|row| row.bits()).max().unwrap_or(0).max(1), depth);
    let stacked = stack_limbs(left, depth, &limbs);
    let mut blocks: Vec<_> =
        tiled::spans(cols).map(|span| Block { span, words: Vec::new() }).collect();
    let cost = stacked.values().len() * limbs.right * cols;
    tiled::for_each(&mut blocks, cost, |Block { span, words }| {
        let width = span.len();
        let sliced = slice_block(right, span.clone(), &limbs);
        let mut sums = Matrix::filled(limbs.left + limbs.right - 1, width, 0.0);
        let mut carries = vec![0; width];
        words.reserve_exact(rows * limbs.words * width);
        for row in 0..rows {
            let factors =
                View::new(limbs.left, depth, &stacked.values()[row * limbs.left * depth..]);
            sums.values_mut()[limbs.left * width..].fill(0.0);
            for (limb, slice) in sliced.iter().enumerate() {
                let out = ViewMut::new(limbs.left, width, &mut sums.values_mut()[limb * width..]);
                f64::combine(
                    out,
                    factors,
                    slice.view(),
                    if limb == 0 { Write::Set } else { Write::Add },
                );
            }
            let start = words.len();
            words.resize(start + limbs.words * width, 0);
            f64::vectorized(
                width,
                #[inline(always)]
                || carry(&sums, limbs.bits as usize, &mut carries, &mut words[start..]),
            );
        }
    });
    Wide { blocks, words: limbs.words }
}

/// The left factor, with a row for each limb of each of its rows.
fn stack_limbs(left: &Matrix<BigInt>, depth: usize, limbs: &Limbs) -> Matrix<f64> {
    let rows = left.rows();
    let mut stacked = Matrix::filled(rows * limbs.left, depth, 0.0);
    for (row, k) in (0..rows).flat_map(|row| (0..depth).map(move |k| (row, k))) {
        cut(&left[(row, k)], limbs.bits, |limb, value| {
            stacked[(row * limbs.left + limb, k)] = value
        });
    }
    stacked
}

/// One matrix for each limb of these columns of the right factor.
fn slice_block(right: &[&Integers], span: Range<usize>, limbs: &Limbs) -> Vec<Matrix<f64>> {
    let mut slices = vec![Matrix::filled(right.len(), span.len(), 0.0); limbs.right];
    let mask = (1 << limbs.right_bits) - 1;
    for (k, row) in right.iter().enumerate() {
        match row.storage() {
            Storage::Small(values) => {
                for (slice, shift) in
                    slices.iter_mut().zip((0..64).step_by(limbs.right_bits as usize))
                {
                    for (limb, value) in slice.row_mut(k).iter_mut().zip(&values[span.clone()]) {
                        *limb =
                            ((value.unsigned_abs() >> shift & mask) as i64 * value.signum()) as f64;
                    }
                }
            }
            Storage::Big(values) => {
                for (col, value) in values[span.clone()].iter().enumerate() {
                    cut(value, limbs.right_bits, |limb, value| slices[limb][(k, col)] = value);
                }
            }
        }
    }
    slices
}

/// Adds up Σ sums[limb] · 2^(bits · limb) for each column, into zeroed words.
#[inline(always)]
fn carry(sums: &Matrix<f64>, bits: usize, carries: &mut [i64], words: &mut [u64]) {
    let width = carries.len();
    let mask = (1u64 << bits) - 1;
    carries.fill(0);
    for limb in 0..(words.len() / width * 64).div_ceil(bits) {
        if limb < sums.rows() {
            for (carry, sum) in carries.iter_mut().zip(sums.row(limb)) {
                *carry += (sum + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()) as i64;
            }
        }
        let word = limb * bits / 64;
        let shift = limb * bits % 64;
        let (low, high) = words[word * width..].split_at_mut(width);
        if shift + bits > 64 {
            high.iter_mut()
                .zip(&*carries)
                .for_each(|(word, &carry)| *word = (carry as u64 & mask) >> (64 - shift));
        }
        for (word, carry) in low.iter_mut().zip(&mut *carries) {
            *word |= (*carry as u64 & mask) << shift;
            *carry >>= bits;
        }
    }
}
