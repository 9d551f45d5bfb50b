//! Orthonormal directions in which weighted samples form a staircase: Householder QR with column pivoting.
//!
//! The unweighted samples are triangulated, heaviest remainder first, and one whose remainder is only
//! rounding is spent. The pivots are nearly always among the few heaviest samples, so each round
//! factors a panel of those, for as long as no sample outside it can be much heavier.

use crate::math::linalg::{Tiled, slices};
use crate::math::matrix::{Matrix, View, ViewMut, Write};
use crate::math::number::Ring;
use crate::math::simd;

/// A remainder below this share of its sample's length is rounding.
const DEPENDENT: f64 = 1e-11;
/// The log of the most by which a sample may outweigh the pivot, which costs that many digits: under three.
const LOG_SLACK: f64 = 6.0;
/// The first panel has twice as many samples as directions, and these.
const SPARE_SAMPLES: usize = 6;
/// Each further panel is so many times larger, so copies of a few samples cannot take many rounds.
const GROWTH: usize = 4;

#[derive(Clone, Debug)]
pub(super) struct Frame {
    directions: Matrix<f64>,
    /// The merit of each direction's pivot.
    log_pivots: Vec<f64>,
    /// |q|² of each sample.
    lengths: Vec<f64>,
    log_lengths: Vec<f64>,
    /// The directions along which each sample has a coordinate: all, unless it is spent.
    depths: Vec<usize>,
    /// The samples that are not spent.
    candidates: Vec<Candidate>,
    panel: Panel,
    /// Room for the samples of a tile.
    block: Matrix<f64>,
}

#[derive(Clone, Copy, Debug)]
struct Candidate {
    sample: usize,
    /// The log of its w² times its squared remainder.
    merit: f64,
}

/// The samples among which pivots are sought.
#[derive(Clone, Debug)]
struct Panel {
    /// A row for each open direction: the samples' coordinates along it, and then the direction itself.
    rows: Vec<f64>,
    /// The squared remainder of each column.
    squares: Vec<f64>,
    scratch: Vec<f64>,
    /// The Householder vector u of the current reflection.
    reflector: Vec<f64>,
}

impl Frame {
    pub fn new(basis: &Tiled<f64>) -> Self {
        let rank = basis.rows();
        let mut lengths = vec![0.0; basis.samples()];
        for (span, tile) in basis.tiles() {
            add_squares(&mut lengths[span], tile);
        }
        Self {
            directions: Matrix::filled(rank, rank, 0.0),
            log_pivots: Vec::with_capacity(rank),
            log_lengths: lengths.iter().map(|length| length.ln()).collect(),
            lengths,
            depths: vec![rank; basis.samples()],
            candidates: Vec::with_capacity(basis.samples()),
            panel: Panel::new(rank, basis.samples()),
            block: Matrix::filled(rank, basis.buffer_width(), 0.0),
        }
    }

    /// The directions, as rows.
    pub fn directions(&self) -> View<'_, f64> {
        self.directions.view()
    }

    pub fn log_pivots(&self) -> &[f64] {
        &self.log_pivots
    }

    /// Chooses the directions for these ln w². `None` if the samples run out before they do.
    pub fn triangulate(&mut self, basis: &Tiled<f64>, log_weights: &[f64]) -> Option<()> {
        let rank = basis.rows();
        self.directions.values_mut().fill(0.0);
        (0..rank).for_each(|row| self.directions[(row, row)] = 1.0);
        self.log_pivots.clear();
        self.depths.fill(rank);
        self.candidates.clear();
        let merits =
            log_weights.iter().zip(&self.log_lengths).map(|(weight, length)| weight + length);
        self.candidates
            .extend(merits.enumerate().map(|(sample, merit)| Candidate { sample, merit }));
        let mut size = 2 * rank + SPARE_SAMPLES;
        loop {
            let is_last = size >= self.candidates.len();
            let bar = self.keep_heaviest(size);
            self.load_panel(basis);
            self.factor_panel(log_weights, bar - LOG_SLACK);
            if self.log_pivots.len() == rank {
                return Some(());
            }
            if is_last {
                return None;
            }
            self.list_candidates(basis, log_weights);
            size *= GROWTH;
        }
    }

    /// Writes the coordinates of at most a tile of samples along the directions, a column for each.
    pub fn write_coordinates(
        &mut self,
        basis: &Tiled<f64>,
        samples: &[usize],
        mut out: ViewMut<f64>,
    ) {
        let gathered = basis.gather(samples.iter().copied(), &mut self.block);
        f64::combine(out.columns(0..samples.len()), self.directions.view(), gathered, Write::Set);
        for (column, &sample) in samples.iter().enumerate() {
            (self.depths[sample]..basis.rows()).for_each(|row| out.row(row)[column] = 0.0);
        }
    }

    /// Keeps so many candidates, and returns the best merit of the others.
    fn keep_heaviest(&mut self, count: usize) -> f64 {
        if count >= self.candidates.len() {
            return f64::NEG_INFINITY;
        }
        let heavier_first = |a: &Candidate, b: &Candidate| b.merit.total_cmp(&a.merit);
        let bar = self.candidates.select_nth_unstable_by(count, heavier_first).1.merit;
        self.candidates.truncate(count);
        bar
    }

    /// Finds every sample's remainder along the directions that are still open.
    fn list_candidates(&mut self, basis: &Tiled<f64>, log_weights: &[f64]) {
        let rank = basis.rows();
        let done = self.log_pivots.len();
        let open = self.directions.view().rows(done..rank);
        let Panel { squares, scratch: logs, .. } = &mut self.panel;
        self.candidates.clear();
        for (span, tile) in basis.tiles() {
            let remainders = self.block.values_mut();
            f64::combine(ViewMut::new(open.rows, span.len(), remainders), open, tile, Write::Set);
            zero(squares, span.len());
            zero(logs, span.len());
            add_squares(squares, View::new(open.rows, span.len(), remainders));
            simd::logarithms(simd::level(), squares, logs);
            for ((sample, &square), log) in span.zip(&*squares).zip(&*logs) {
                if is_rounding(square, self.lengths[sample]) {
                    self.depths[sample] = self.depths[sample].min(done);
                } else if self.depths[sample] == rank {
                    self.candidates.push(Candidate { sample, merit: log_weights[sample] + log });
                }
            }
        }
    }

    fn load_panel(&mut self, basis: &Tiled<f64>) {
        let rank = basis.rows();
        let open = self.directions.view().rows(self.log_pivots.len()..rank);
        let count = self.candidates.len();
        let Panel { rows, squares, scratch, .. } = &mut self.panel;
        rows.resize(open.rows * (count + rank), 0.0);
        let mut out = ViewMut::new(open.rows, count + rank, rows);
        for (index, chunk) in self.candidates.chunks(self.block.cols()).enumerate() {
            let start = index * self.block.cols();
            let gathered = basis.gather(chunk.iter().map(|own| own.sample), &mut self.block);
            f64::combine(out.columns(start..start + chunk.len()), open, gathered, Write::Set);
        }
        (0..open.rows).for_each(|row| out.row(row)[count..].copy_from_slice(open.row(row)));
        zero(squares, count + rank);
        zero(scratch, count + rank);
        add_squares(squares, View::new(open.rows, count + rank, rows));
    }

    /// Fixes directions for as long as the panel has a pivot with a merit above `least_merit`.
    fn factor_panel(&mut self, log_weights: &[f64], least_merit: f64) {
        let rank = self.directions.rows();
        let first = self.log_pivots.len();
        let count = self.candidates.len();
        for step in first..rank {
            let Panel { squares, scratch: logs, .. } = &mut self.panel;
            simd::logarithms(simd::level(), &squares[..count], logs);
            let mut best_merit = least_merit;
            let mut pivot = None;
            for (column, &Candidate { sample, .. }) in self.candidates.iter().enumerate() {
                let merit = log_weights[sample] + logs[column];
                if is_rounding(squares[column], self.lengths[sample]) {
                    self.depths[sample] = self.depths[sample].min(step);
                } else if merit > best_merit && self.depths[sample] == rank {
                    best_merit = merit;
                    pivot = Some(column);
                }
            }
            let Some(pivot) = pivot else { break };
            self.log_pivots.push(best_merit);
            self.panel.eliminate(step - first, pivot);
        }
        for (row, values) in (first..).zip(self.panel.rows.chunks(count + rank)) {
            self.directions.row_mut(row).copy_from_slice(&values[count..]);
        }
    }
}

impl Panel {
    /// With room for all samples, of which only what is used takes memory.
    fn new(rank: usize, samples: usize) -> Self {
        Self {
            rows: Vec::with_capacity(rank * (samples + rank)),
            squares: Vec::with_capacity(samples + rank),
            scratch: Vec::with_capacity(samples + rank),
            reflector: Vec::with_capacity(rank),
        }
    }

    /// Applies the reflection I - u uᵀ that turns the pivot's remainder onto the axis of this row.
    fn eliminate(&mut self, row: usize, pivot: usize) {
        let width = self.squares.len();
        let rows = &mut self.rows[row * width..];
        let u = &mut self.reflector;
        u.clear();
        u.extend(rows[pivot..].iter().step_by(width));
        let length = self.squares[pivot].sqrt().copysign(u[0]);
        u[0] += length;
        let factor = (length * u[0]).sqrt().recip();
        slices::scale(u, factor);
        let along = &mut self.scratch[..];
        let squares = &mut self.squares[..];
        f64::combine(
            ViewMut::of_row(along),
            View::of_row(u),
            View::new(u.len(), width, rows),
            Write::Set,
        );
        let (fixed, open) = rows.split_at_mut(width);
        slices::add_scaled(fixed, &-u[0], along);
        squares.fill(0.0);
        f64::vectorized(
            width,
            #[inline(always)]
            || {
                for (row, &factor) in open.chunks_exact_mut(width).zip(&u[1..]) {
                    reflect_row(row, factor, along, squares);
                }
            },
        );
    }
}

#[inline(always)]
fn reflect_row(row: &mut [f64], factor: f64, along: &[f64], squares: &mut [f64]) {
    for ((entry, along), square) in row.iter_mut().zip(along).zip(squares) {
        *entry -= factor * along;
        *square += *entry * *entry;
    }
}

/// Whether a remainder is only the rounding of its sample, given both squares.
#[inline(always)]
fn is_rounding(remainder: f64, length: f64) -> bool {
    remainder <= DEPENDENT * DEPENDENT * length
}

fn add_squares(sums: &mut [f64], rows: View<f64>) {
    for row in 0..rows.rows {
        slices::update(sums, rows.row(row), |sum, x| *sum += x * x);
    }
}

fn zero(values: &mut Vec<f64>, length: usize) {
    values.clear();
    values.resize(length, 0.0);
}
