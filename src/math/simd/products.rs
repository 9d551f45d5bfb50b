//! The two matrix products of training, both running along rows of samples.
//!
//! The operands are a few units by a few hundred samples. At that shape a general GEMM spends its
//! time packing, and allocates for it, so these work in place on blocks of registers.
//!
//! A test build has many code units, and inlining would compile these kernels again in each.

use super::dispatch::dispatch;
use super::lanes::Lanes;
use crate::math::matrix::{Part, View, ViewMut, Write};
use pulp::{Arch, Simd, WithSimd};

/// Rows of the right factor in one sweep: no more streams than the processor can fetch ahead.
const DEPTH: usize = 32;

struct Product<'a> {
    out: ViewMut<'a, f64>,
    left: View<'a, f64>,
    right: View<'a, f64>,
    write: Write,
}

/// `out` = `left` · `right`.
#[cfg_attr(debug_assertions, inline(never))]
#[cfg_attr(not(debug_assertions), inline)]
pub fn combine(arch: Arch, out: ViewMut<f64>, left: View<f64>, right: View<f64>, write: Write) {
    dispatch(arch, right.cols, Combine(&mut Product { out, left, right, write }));
}

/// `out` = `left` · `right`ᵀ.
#[cfg_attr(debug_assertions, inline(never))]
#[cfg_attr(not(debug_assertions), inline)]
pub fn inner(
    arch: Arch,
    out: ViewMut<f64>,
    left: View<f64>,
    right: View<f64>,
    write: Write,
    part: Part,
) {
    dispatch(arch, right.cols, Inner(&mut Product { out, left, right, write }, part));
}

struct Combine<'a, 'b>(&'b mut Product<'a>);
struct Inner<'a, 'b>(&'b mut Product<'a>, Part);

impl WithSimd for Combine<'_, '_> {
    type Output = ();
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let product = self.0;
        let lanes = Lanes::<S>::COUNT;
        let left = product.left;
        let right = product.right;
        for block in 0..left.cols.div_ceil(DEPTH).max(1) {
            let depth = block * DEPTH..left.cols.min((block + 1) * DEPTH);
            product.left = left.columns(depth.clone());
            product.right = right.rows(depth);
            let mut col = 0;
            while col < right.cols {
                // A register that overlaps the one before must be in the same block as that one.
                col += match (right.cols - col).div_ceil(lanes) {
                    4 | 6.. if S::REGISTER_COUNT >= 32 => {
                        product.combine_columns::<S, 4>(simd, col)
                    }
                    3 | 5.. => product.combine_columns::<S, 3>(simd, col),
                    2 | 4 => product.combine_columns::<S, 2>(simd, col),
                    _ => product.combine_columns::<S, 1>(simd, col),
                };
            }
            product.write = Write::Add;
        }
    }
}

impl WithSimd for Inner<'_, '_> {
    type Output = ();
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(product, part) = self;
        let mut row = 0;
        while row < product.out.rows {
            row += match product.out.rows - row {
                4.. => product.inner_rows::<S, 4>(simd, row, part),
                2.. => product.inner_rows::<S, 2>(simd, row, part),
                _ => product.inner_rows::<S, 1>(simd, row, part),
            };
        }
    }
}

// Each method handles one block and returns its extent.
impl Product<'_> {
    #[inline(always)]
    fn combine_columns<S: Simd, const WIDE: usize>(&mut self, simd: S, col: usize) -> usize {
        let mut row = 0;
        while row < self.out.rows {
            row += match self.out.rows - row {
                4.. => self.combine_block::<S, 4, WIDE>(simd, row, col),
                2.. => self.combine_block::<S, 2, WIDE>(simd, row, col),
                _ => self.combine_block::<S, 1, WIDE>(simd, row, col),
            };
        }
        WIDE * Lanes::<S>::COUNT
    }

    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "indices into registers unroll reliably")]
    fn combine_block<S: Simd, const TALL: usize, const WIDE: usize>(
        &mut self,
        simd: S,
        row: usize,
        col: usize,
    ) -> usize {
        let lanes = Lanes::<S>::COUNT;
        let zero = Lanes::splat(simd, 0.0);
        // The last register ends with the row, and may overlap the one before.
        let width = (WIDE * lanes).min(self.right.cols - col);
        let place = |j: usize| if j + 1 == WIDE { width - lanes } else { j * lanes };
        let right = self.right.columns(col..col + width);
        let mut factors = [&[][..]; TALL];
        let mut step = 0;
        let mut sums = [[zero; WIDE]; TALL];
        for i in 0..TALL {
            if self.left.cols > 0 {
                (factors[i], step) = self.left.strided_row(row + i);
            }
            if self.write == Write::Add {
                let out = &self.out.row(row + i)[col..][..width];
                for j in 0..WIDE {
                    sums[i][j] = Lanes::load(simd, &out[place(j)..]);
                }
            }
        }
        for k in 0..self.left.cols {
            let values = right.row(k);
            let mut loaded = [zero; WIDE];
            for j in 0..WIDE {
                loaded[j] = Lanes::load(simd, &values[place(j)..]);
            }
            for i in 0..TALL {
                let factor = Lanes::splat(simd, factors[i][k * step]);
                for j in 0..WIDE {
                    sums[i][j] = factor.mul_add(loaded[j], sums[i][j]);
                }
            }
        }
        for i in 0..TALL {
            let out = &mut self.out.row(row + i)[col..][..width];
            for j in 0..WIDE {
                sums[i][j].store(&mut out[place(j)..]);
            }
        }
        TALL
    }

    #[inline(always)]
    fn inner_rows<S: Simd, const TALL: usize>(&mut self, simd: S, row: usize, part: Part) -> usize {
        let mut col = if part == Part::Upper { row } else { 0 };
        while col < self.out.cols {
            col += match self.out.cols - col {
                4.. if TALL * 8 <= S::REGISTER_COUNT => {
                    self.inner_block::<S, TALL, 4>(simd, row, col)
                }
                2.. => self.inner_block::<S, TALL, 2>(simd, row, col),
                _ => self.inner_block::<S, TALL, 1>(simd, row, col),
            };
        }
        TALL
    }

    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "indices into registers unroll reliably")]
    fn inner_block<S: Simd, const TALL: usize, const WIDE: usize>(
        &mut self,
        simd: S,
        row: usize,
        col: usize,
    ) -> usize {
        let length = self.left.cols;
        let lanes = Lanes::<S>::COUNT;
        let mut left = [&[][..]; TALL];
        let mut right = [&[][..]; WIDE];
        for i in 0..TALL {
            left[i] = self.left.row(row + i);
        }
        for j in 0..WIDE {
            right[j] = &self.right.row(col + j)[..length];
        }
        let mut sums = [[Lanes::splat(simd, 0.0); WIDE]; TALL];
        let mut start = 0;
        while length - start >= lanes {
            accumulate(simd, &mut sums, left, right, start, None);
            start += lanes;
        }
        if start < length {
            accumulate(simd, &mut sums, left, right, length - lanes, Some(length - start));
        }
        for i in 0..TALL {
            let out = &mut self.out.row(row + i)[col..][..WIDE];
            for j in 0..WIDE {
                out[j] = sums[i][j].sum() + if self.write == Write::Add { out[j] } else { 0.0 };
            }
        }
        WIDE
    }
}

/// Adds the products of one register of each row, or of only its `last` lanes.
#[inline(always)]
fn accumulate<S: Simd, const TALL: usize, const WIDE: usize>(
    simd: S,
    sums: &mut [[Lanes<S>; WIDE]; TALL],
    left: [&[f64]; TALL],
    right: [&[f64]; WIDE],
    start: usize,
    last: Option<usize>,
) {
    let mut loaded = [Lanes::splat(simd, 0.0); WIDE];
    for j in 0..WIDE {
        loaded[j] = Lanes::load(simd, &right[j][start..]);
        if let Some(count) = last {
            loaded[j] = loaded[j].last(count);
        }
    }
    for i in 0..TALL {
        let factor = Lanes::load(simd, &left[i][start..]);
        for j in 0..WIDE {
            sums[i][j] = factor.mul_add(loaded[j], sums[i][j]);
        }
    }
}
