//! A matrix with one column per sample, cut into blocks of samples that stay in cache.

use crate::math::matrix::{Matrix, Part, View, ViewMut, Write};
use crate::math::number::Ring;
use rayon::prelude::*;
use std::ops::Range;

/// Samples in a tile: whole SIMD blocks, and no power of two, so that rows do not share cache sets.
const TILE: usize = 288;
/// The doubles in a cache line.
const LINE_ENTRIES: usize = 8;

/// Enough rows to share between threads.
const ROWS_AT_ONCE: usize = 32;
/// Fewer would wake a thread for the smallest sets.
const ROWS_PER_TASK: usize = 4;

/// Work, in `f64` multiplications, from which a second thread repays being woken (about 25 µs).
pub(crate) const PARALLEL_WORK: usize = 1_000_000;

/// Calls `work` on each item, on all cores if the whole `cost` is worth it.
#[inline(always)]
pub(crate) fn for_each<I: Send>(items: &mut [I], cost: usize, work: impl Fn(&mut I) + Send + Sync) {
    match items.len() > 1 && cost >= PARALLEL_WORK {
        true => items.par_iter_mut().for_each(work),
        false => items.iter_mut().for_each(work),
    }
}

/// The samples of each tile.
#[inline(always)]
pub(crate) fn spans(samples: usize) -> impl Iterator<Item = Range<usize>> {
    (0..samples.div_ceil(TILE)).map(move |tile| tile * TILE..samples.min((tile + 1) * TILE))
}

/// A matrix with one column per sample, stored in blocks of samples.
#[derive(Clone, Debug)]
pub struct Tiled<T> {
    /// Each row is padded to whole cache lines.
    tiles: Vec<Matrix<T>>,
    rows: usize,
    samples: usize,
}

impl<T: Ring> Tiled<T> {
    /// The matrix with `entry(row, sample)` in each place.
    pub fn from_fn(rows: usize, samples: usize, entry: impl Fn(usize, usize) -> T + Sync) -> Self {
        let mut tiles: Vec<_> = spans(samples).map(|span| (span, None)).collect();
        for_each(&mut tiles, 100 * T::COST * rows * samples, |(span, tile)| {
            let mut padded = Matrix::new(0, span.len(), Vec::new());
            if rows > 0 {
                padded = Matrix::filled(
                    rows,
                    span.len().next_multiple_of(LINE_ENTRIES),
                    entry(0, span.start),
                );
            }
            for row in 0..rows {
                padded
                    .row_mut(row)
                    .iter_mut()
                    .zip(span.clone())
                    .for_each(|(place, sample)| *place = entry(row, sample));
            }
            *tile = Some(padded);
        });
        Self { tiles: tiles.into_iter().filter_map(|(_, tile)| tile).collect(), rows, samples }
    }

    /// The matrix with these rows of so many samples. It is never held twice.
    pub(crate) fn from_rows(
        rows: usize,
        samples: usize,
        row: impl Fn(usize) -> Vec<T> + Sync,
    ) -> Self {
        let mut whole: Option<Self> = None;
        for start in (0..rows).step_by(ROWS_AT_ONCE) {
            let own = start..rows.min(start + ROWS_AT_ONCE);
            let values: Vec<Vec<T>> =
                own.into_par_iter().with_min_len(ROWS_PER_TASK).map(&row).collect();
            let blank = || Self::from_fn(rows, samples, |_, _| values[0][0].clone());
            for (tile, span) in whole.get_or_insert_with(blank).tiles.iter_mut().zip(spans(samples))
            {
                for (index, values) in (start..).zip(&values) {
                    tile.row_mut(index)[..span.len()].clone_from_slice(&values[span.clone()]);
                }
            }
        }
        whole.unwrap_or_else(|| Self::from_fn(0, samples, |_, _| unreachable!("it has no entry")))
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn samples(&self) -> usize {
        self.samples
    }

    /// One entry.
    pub fn at(&self, row: usize, sample: usize) -> &T {
        &self.tiles[sample / TILE][(row, sample % TILE)]
    }

    /// The entries of one row.
    pub fn row(&self, row: usize) -> impl Iterator<Item = &T> {
        self.tiles().flat_map(move |(_, tile)| tile.row(row))
    }

    /// The columns of a buffer that holds any one tile.
    pub(crate) fn buffer_width(&self) -> usize {
        TILE.min(self.samples).next_multiple_of(LINE_ENTRIES)
    }

    /// The tile that holds `sample`.
    #[inline(always)]
    pub(crate) fn tile(&self, sample: usize) -> View<'_, T> {
        let index = sample / TILE;
        self.tiles[index].view().columns(0..TILE.min(self.samples - index * TILE))
    }

    #[inline(always)]
    pub(crate) fn tiles(&self) -> impl Iterator<Item = (Range<usize>, View<'_, T>)> {
        spans(self.samples).map(|span| (span.clone(), self.tile(span.start)))
    }

    /// The columns of at most a tile of samples, side by side in `room`.
    pub(crate) fn gather<'a>(
        &self,
        samples: impl ExactSizeIterator<Item = usize>,
        room: &'a mut Matrix<T>,
    ) -> View<'a, T> {
        let count = samples.len();
        let width = room.cols();
        for (column, sample) in samples.enumerate() {
            let tile = &self.tiles[sample / TILE];
            let entries = tile.values()[sample % TILE..].iter().step_by(tile.cols());
            let places = room.values_mut()[column..].iter_mut().step_by(width);
            places.zip(entries).for_each(|(place, entry)| place.clone_from(entry));
        }
        room.view().columns(0..count)
    }

    /// `out` = `coefficients` · self: combinations of the rows.
    #[inline]
    pub fn combine(&self, coefficients: View<T>, out: &mut [T], write: Write) {
        let mut out = ViewMut::new(coefficients.rows, self.samples, out);
        for (span, tile) in self.tiles() {
            T::combine(out.columns(span), coefficients, tile, write);
        }
    }

    /// `out` = `values` · selfᵀ: inner products with the rows.
    pub fn inner(&self, values: View<T>, out: &mut [T]) {
        for (span, tile) in self.tiles() {
            let write = if span.start == 0 { Write::Set } else { Write::Add };
            let out = ViewMut::new(values.rows, self.rows, out);
            T::inner(out, values.columns(span), tile, write, Part::Whole);
        }
    }
}

impl Tiled<f64> {
    /// The upper triangle of self · selfᵀ.
    pub(crate) fn gram(&self) -> Matrix<f64> {
        let half = |parity: usize| {
            let mut sum = Matrix::filled(self.rows, self.rows, 0.0);
            for (_, tile) in self.tiles().skip(parity).step_by(2) {
                f64::inner(sum.view_mut(), tile, tile, Write::Add, Part::Upper);
            }
            sum
        };
        let (mut sum, rest) = rayon::join(|| half(0), || half(1));
        super::slices::add_scaled(sum.values_mut(), &1.0, rest.values());
        sum
    }

    /// Becomes `square` · self.
    pub(crate) fn transform(&mut self, square: &Matrix<f64>) {
        for_each(&mut self.tiles, self.rows * self.rows * self.samples, |tile| {
            *tile = super::linear::product(square.view(), tile.view(), &());
        });
    }
}
