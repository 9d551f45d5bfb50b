//! Exact products of integer matrices, on the `f64` kernels.
//!
//! Both factors are cut into limbs so short that every sum of products is an exact `f64`. One pass
//! of carries then packs each entry into words, all in one buffer for each block of columns.

use super::integers::{Integers, Storage};
use crate::math::linalg::tiled;
use crate::math::matrix::{Matrix, View, ViewMut, Write};
use crate::math::number::Ring;
use num_bigint::{BigInt, Sign};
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
    fn words_at(&self, row: usize, col: usize) -> impl Iterator<Item = u64> + Clone {
        let Block { span, words } = &self.blocks[col / self.blocks[0].span.len()];
        (0..self.words)
            .map(move |word| words[(row * self.words + word) * span.len() + col - span.start])
    }

    pub fn is_zero(&self, row: usize, col: usize) -> bool {
        self.words_at(row, col).all(|word| word == 0)
    }

    pub fn get(&self, row: usize, col: usize) -> BigInt {
        let words = self.words_at(row, col);
        let negative = words.clone().last().is_some_and(|top| top >> 63 == 1);
        let flipped = words.map(|word| if negative { !word } else { word });
        let size = BigInt::new(
            Sign::Plus,
            flipped.flat_map(|word| [word as u32, (word >> 32) as u32]).collect(),
        );
        if negative { !size } else { size }
    }

    pub fn row(&self, row: usize) -> Vec<BigInt> {
        (0..self.blocks.last().map_or(0, |block| block.span.end))
            .map(|col| self.get(row, col))
            .collect()
    }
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
