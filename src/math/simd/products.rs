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
        let left = product.left;
        let right = product.right;
        for block in 0..left.cols.div_ceil(DEPTH).max(1) {
            let depth = block * DEPTH..left.cols.min((block + 1) * DEPTH);
            product.left = left.columns(depth.clone());
            product.right = right.rows(depth);
            let mut row = 0;
            while row < product.out.rows {
                row += match product.out.rows - row {
                    4.. => product.combine_rows::<S, 4>(simd, row),
                    2.. => product.combine_rows::<S, 2>(simd, row),
                    _ => product.combine_rows::<S, 1>(simd, row),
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
    fn combine_rows<S: Simd, const TALL: usize>(&mut self, simd: S, row: usize) -> usize {
        let mut packed = [[0.0; TALL]; DEPTH];
        let factors = &mut packed[..self.left.cols];
        for i in 0..TALL {
            for (k, own) in factors.iter_mut().enumerate() {
                own[i] = *self.left.at(row + i, k);
            }
        }
        let mut col = 0;
        while col < self.right.cols {
            let registers = (self.right.cols - col).div_ceil(Lanes::<S>::COUNT);
            // The sums get half of the registers. One that overlaps its neighbour must share its block.
            let fits = |wide: usize| {
                2 * TALL * wide <= S::REGISTER_COUNT && (registers == wide || registers > wide + 1)
            };
            col += if TALL == 1 && fits(8) {
                self.combine_block::<S, TALL, 8>(simd, factors, row, col)
            } else if fits(4) {
                self.combine_block::<S, TALL, 4>(simd, factors, row, col)
            } else if fits(2) {
                self.combine_block::<S, TALL, 2>(simd, factors, row, col)
            } else {
                self.combine_block::<S, TALL, 1>(simd, factors, row, col)
            };
        }
        TALL
    }

    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "indices into registers unroll reliably")]
    fn combine_block<S: Simd, const TALL: usize, const WIDE: usize>(
        &mut self,
        simd: S,
        factors: &[[f64; TALL]],
        row: usize,
        col: usize,
    ) -> usize {
        let lanes = Lanes::<S>::COUNT;
        let zero = Lanes::splat(simd, 0.0);
        // The last register ends with the row, and may overlap the one before.
        let width = (WIDE * lanes).min(self.right.cols - col);
        let place = |j: usize| if j + 1 == WIDE { width - lanes } else { j * lanes };
        let right = self.right.columns(col..col + width);
        let mut sums = [[zero; WIDE]; TALL];
        if self.write == Write::Add {
            for i in 0..TALL {
                let out = &self.out.row(row + i)[col..][..width];
                for j in 0..WIDE {
                    sums[i][j] = Lanes::load(simd, &out[place(j)..]);
                }
            }
        }
        for (k, factors) in factors.iter().enumerate() {
            let values = right.row(k);
            let mut loaded = [zero; WIDE];
            for j in 0..WIDE {
                loaded[j] = Lanes::load(simd, &values[place(j)..]);
            }
            for i in 0..TALL {
                let factor = Lanes::splat(simd, factors[i]);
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
        width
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
