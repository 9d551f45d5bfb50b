//! Iterative refinement of the normal equations, with the factorisation for earlier weights as the
//! preconditioner: c += A⁻¹ Q W² (z - Qᵀc), where A is the old Q W² Qᵀ.
//!
//! If no squared weight has changed by more than a share δ, each pass shrinks the error by δ, and what
//! is left after a correction is at most δ / (1 - δ) of it.

use super::Unit;
use crate::math::linalg::{Tiled, slices};
use crate::math::matrix::{Matrix, Part, View, ViewMut, Write};
use crate::math::number::Ring;

/// The passes that refinement takes with a fresh factor; it pays only if forming costs more.
pub const USUAL_PASSES: usize = 3;
/// The largest δ that is refined, for each pass that a new factor costs as much as; and at all. Up to a
/// half, a correction is no smaller than the error that it leaves.
const CHANGE_PER_PASS: f64 = 0.0125;
const MOST_CHANGE: f64 = 0.5;
/// Refinement ends when the bound on its error is below this share of the values' length.
const ACCURACY: f64 = 1e-13;

/// What is kept of each unit between evaluations, and room for a pass over all of them.
#[derive(Clone, Debug)]
pub struct Refinement {
    pub units: Vec<Preconditioner>,
    /// The last answers, with a row for each unit.
    pub coordinates: Matrix<f64>,
    /// The answers before those.
    earlier: Matrix<f64>,
    residuals: Matrix<f64>,
    tile: Matrix<f64>,
    scratch: Matrix<f64>,
}

/// One unit's last factorisation, and how far it has brought the current solve.
#[derive(Clone, Debug)]
pub struct Preconditioner {
    /// The slopes that the factor belongs to.
    slopes: Vec<f64>,
    factor: Matrix<f64>,
    /// M with A⁻¹ = Mᵀ diag(pivots)⁻¹ M, once it is needed.
    inverse: Matrix<f64>,
    has_inverse: bool,
    /// Passes beyond the usual that may still be spent on this factor. 0 if there is none.
    credit: usize,
    status: Status,
}

#[derive(Clone, Copy, Debug)]
enum Status {
    /// There is no factor near enough to the weights.
    Stale,
    Refining {
        /// δ / (1 - δ).
        error_per_correction: f64,
        /// The error that is good enough.
        tolerance: f64,
    },
    Solved,
}

impl Refinement {
    pub fn new(basis: &Tiled<f64>, units: usize) -> Self {
        let rank = basis.rows();
        let zeros = |rows, cols| Matrix::filled(rows, cols, 0.0);
        let unit = Preconditioner {
            slopes: vec![0.0; basis.samples()],
            factor: zeros(rank, rank + 1),
            inverse: zeros(rank, rank),
            has_inverse: false,
            credit: 0,
            status: Status::Stale,
        };
        Self {
            units: vec![unit; units],
            coordinates: zeros(units, rank),
            earlier: zeros(units, rank),
            residuals: zeros(units, rank),
            tile: zeros(units, basis.buffer_width()),
            scratch: zeros(2, rank),
        }
    }

    /// Solves the units that it can in so many passes.
    pub fn refine(&mut self, basis: &Tiled<f64>, units: &Unit<f64>, passes: usize) {
        // The first guess carries on the last move.
        slices::update(self.earlier.values_mut(), self.coordinates.values(), |earlier, last| {
            *earlier = 2.0 * last - *earlier
        });
        std::mem::swap(&mut self.earlier, &mut self.coordinates);
        let most_change = MOST_CHANGE.min(CHANGE_PER_PASS * passes as f64);
        for (index, own) in self.units.iter_mut().enumerate() {
            own.status =
                own.first_status(&units.part(index..index + 1, basis.samples()), most_change);
        }
        for pass in 0..passes {
            if !self.units.iter().any(|own| matches!(own.status, Status::Refining { .. })) {
                break;
            }
            self.fill_residuals(basis, units);
            for (index, own) in self.units.iter_mut().enumerate() {
                let Status::Refining { error_per_correction, tolerance } = own.status else {
                    continue;
                };
                let correction = own.correction(self.residuals.row(index), &mut self.scratch);
                slices::add_scaled(self.coordinates.row_mut(index), &1.0, correction);
                if slices::norm(correction) * error_per_correction <= tolerance {
                    own.status = Status::Solved;
                }
                own.credit = own.credit.saturating_sub(usize::from(pass >= USUAL_PASSES));
            }
        }
    }

    /// Q W² (z - Qᵀc) of all units, in one sweep over the basis.
    fn fill_residuals(&mut self, basis: &Tiled<f64>, units: &Unit<f64>) {
        let slopes = View::new(self.units.len(), basis.samples(), units.slopes);
        let values = View::new(self.units.len(), basis.samples(), units.values);
        for (span, tile) in basis.tiles() {
            f64::combine(
                self.tile.view_mut().columns(0..span.len()),
                self.coordinates.view(),
                tile,
                Write::Set,
            );
            let slopes = slopes.columns(span.clone());
            let values = values.columns(span.clone());
            f64::vectorized(
                span.len(),
                #[inline(always)]
                || {
                    for row in 0..slopes.rows {
                        weigh_misfit(self.tile.row_mut(row), values.row(row), slopes.row(row));
                    }
                },
            );
            let write = if span.start == 0 { Write::Set } else { Write::Add };
            f64::inner(
                self.residuals.view_mut(),
                self.tile.view().columns(0..span.len()),
                tile,
                write,
                Part::Whole,
            );
        }
    }
}

#[inline(always)]
fn weigh_misfit(fitted: &mut [f64], values: &[f64], slopes: &[f64]) {
    for ((fitted, value), slope) in fitted.iter_mut().zip(values).zip(slopes) {
        *fitted = slope * slope * (value - *fitted);
    }
}

/// The largest |new² / old² - 1|. NaN counts as larger than all, by its bits.
fn largest_change(old: &[f64], new: &[f64]) -> f64 {
    f64::from_bits(f64::vectorized(
        old.len(),
        #[inline(always)]
        || {
            old.iter().zip(new).fold(0, |most: u64, (old, new)| {
                most.max(((new / old).powi(2) - 1.0).abs().to_bits())
            })
        },
    ))
}

impl Preconditioner {
    pub fn is_solved(&self) -> bool {
        matches!(self.status, Status::Solved)
    }

    /// Takes the factor for these slopes, and may spend `credit` passes beyond the usual on it.
    pub fn renew(&mut self, slopes: &[f64], factor: &Matrix<f64>, credit: usize) {
        self.slopes.copy_from_slice(slopes);
        self.factor.values_mut().copy_from_slice(factor.values());
        self.has_inverse = false;
        self.credit = credit;
    }

    pub fn discard(&mut self) {
        self.credit = 0;
    }

    fn first_status(&self, unit: &Unit<f64>, most_change: f64) -> Status {
        let change = (self.credit > 0).then(|| largest_change(&self.slopes, unit.slopes));
        match change {
            Some(change) if change <= most_change => Status::Refining {
                error_per_correction: change / (1.0 - change),
                tolerance: ACCURACY * slices::norm(unit.values),
            },
            _ => Status::Stale,
        }
    }

    /// A⁻¹ `residual`.
    fn correction<'a>(&mut self, residual: &[f64], scratch: &'a mut Matrix<f64>) -> &'a [f64] {
        let rank = residual.len();
        if !std::mem::replace(&mut self.has_inverse, true) {
            // The elimination's multipliers, applied to the identity.
            for i in 0..rank {
                let (done, rest) = self.inverse.values_mut().split_at_mut(i * rank);
                f64::combine(
                    ViewMut::new(1, rank, rest),
                    View::of_row(&self.factor.row(i)[..i]),
                    View::new(i, rank, done),
                    Write::Set,
                );
                rest[i] = 1.0;
            }
        }
        let (half, whole) = scratch.row_pair(0, 1);
        f64::inner(
            ViewMut::of_row(half),
            View::of_row(residual),
            self.inverse.view(),
            Write::Set,
            Part::Whole,
        );
        half.iter_mut().enumerate().for_each(|(i, value)| *value /= self.factor[(i, i)]);
        f64::combine(ViewMut::of_row(whole), View::of_row(half), self.inverse.view(), Write::Set);
        whole
    }
}
