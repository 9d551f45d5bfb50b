//! The `f64` solver of the weighted fit: the cheapest of three methods that can vouch for its answer.
//!
//! 1. While a unit's weights are near those of its last factorisation, that factor refines its last
//!    answer, at O(N r) a pass.
//! 2. Otherwise the normal equations are formed and factored, at O(N r²).
//! 3. If their pivots show that digits were lost, the [`Staircase`] solves it afresh.

use super::fit::solve_each;
use super::{Fit, NormalEquations, Staircase, Unit};
use crate::math::linalg::linear::{factor_symmetric, substitute_back};
use crate::math::linalg::{Tiled, slices};
use crate::math::matrix::{Matrix, Part, View, ViewMut, Write};
use crate::math::number::Ring;

/// The basis is orthonormal, so the spread of the pivots measures what the weights cost in digits.
const PIVOT_SPREAD: f64 = 1e4;
/// Below this, squared slopes begin to underflow.
const LEAST_PIVOT: f64 = 1e-200;
/// Forming the equations costs as much as one refinement pass for every so many rows of the basis.
const ROWS_PER_PASS: usize = 4;
/// The passes that refinement takes with a fresh factor; it pays only if forming costs more.
const USUAL_PASSES: usize = 3;
/// If no squared weight has changed by more than this share, each pass shrinks the error as much.
const MOST_CHANGE: f64 = 0.5;
/// Refinement ends when that bound on its error is below this share of the values' length.
const ACCURACY: f64 = 1e-13;

/// The solver that [`crate::dynamics::Problem::flow`] uses.
#[derive(Clone, Debug, Default)]
pub struct Guarded {
    direct: NormalEquations<f64>,
    staircase: Staircase,
    memory: Option<Memory>,
}

/// What is kept of each unit between evaluations, and room for a pass over all of them.
#[derive(Clone, Debug)]
struct Memory {
    units: Vec<Kept>,
    /// The last answers, and those before.
    coordinates: Matrix<f64>,
    earlier: Matrix<f64>,
    residuals: Matrix<f64>,
    tile: Matrix<f64>,
    scratch: Matrix<f64>,
}

#[derive(Clone, Debug)]
struct Kept {
    /// The slopes that the factor belongs to, and the factor.
    slopes: Vec<f64>,
    factor: Matrix<f64>,
    /// M with A⁻¹ = Mᵀ diag(pivots)⁻¹ M, once it is needed.
    inverse: Matrix<f64>,
    has_inverse: bool,
    /// Passes beyond the usual that may still be spent on this factor. 0 if there is none.
    credit: usize,
    /// While refining: what is left after a correction, at most, as a share of it; and the error that is good enough.
    refining: Option<(f64, f64)>,
    solved: bool,
}

impl Guarded {
    /// Whether the normal equations could be trusted.
    #[inline(always)]
    fn directly(&mut self, basis: &Tiled<f64>, unit: &Unit<f64>, coordinates: &mut [f64]) -> bool {
        self.direct.form(basis, unit);
        let system = &mut self.direct.system;
        let rank = basis.rows();
        let least =
            (0..rank).fold(LEAST_PIVOT, |least, i| least.max(system[(i, i)] / PIVOT_SPREAD));
        let sound = factor_symmetric(system, coordinates).is_some()
            && (0..rank).all(|i| system[(i, i)] >= least);
        if sound {
            substitute_back(system, coordinates);
        }
        sound
    }
}

impl Fit<f64> for Guarded {
    #[inline]
    fn solve(
        &mut self,
        basis: &Tiled<f64>,
        unit: &Unit<f64>,
        coordinates: &mut [f64],
    ) -> Option<()> {
        if self.directly(basis, unit, coordinates) {
            Some(())
        } else {
            self.staircase.solve(basis, unit, coordinates)
        }
    }

    fn solve_all(
        &mut self,
        basis: &Tiled<f64>,
        units: &Unit<f64>,
        coordinates: &mut [f64],
    ) -> Option<()> {
        let rank = basis.rows();
        let samples = basis.samples();
        let passes = rank / ROWS_PER_PASS;
        if passes <= USUAL_PASSES {
            return solve_each(self, basis, units, coordinates);
        }
        let mut memory =
            self.memory.take().unwrap_or_else(|| Memory::new(basis, coordinates.len() / rank));
        memory.refine(basis, units, passes);
        for (index, kept) in memory.units.iter_mut().enumerate().filter(|unit| !unit.1.solved) {
            let unit = units.part(index..index + 1, samples);
            let own = memory.coordinates.row_mut(index);
            if self.directly(basis, &unit, own) {
                kept.slopes.copy_from_slice(unit.slopes);
                kept.factor.values_mut().copy_from_slice(self.direct.system.values());
                (kept.has_inverse, kept.credit) = (false, passes);
            } else {
                kept.credit = 0;
                self.staircase.solve(basis, &unit, own)?;
            }
        }
        coordinates.copy_from_slice(memory.coordinates.values());
        self.memory = Some(memory);
        Some(())
    }
}

impl Memory {
    fn new(basis: &Tiled<f64>, units: usize) -> Self {
        let rank = basis.rows();
        let zeros = |rows, cols| Matrix::filled(rows, cols, 0.0);
        let slopes = vec![0.0; basis.samples()];
        let factor = zeros(rank, rank + 1);
        let inverse = zeros(rank, rank);
        let kept = Kept {
            slopes,
            factor,
            inverse,
            has_inverse: false,
            credit: 0,
            refining: None,
            solved: false,
        };
        let tile = zeros(units, basis.tile(0).cols.next_multiple_of(8));
        Self {
            units: vec![kept; units],
            coordinates: zeros(units, rank),
            earlier: zeros(units, rank),
            residuals: zeros(units, rank),
            tile,
            scratch: zeros(2, rank),
        }
    }

    /// Solves the units that it can by c += A⁻¹ Q W² (z - Qᵀc), with their old A.
    fn refine(&mut self, basis: &Tiled<f64>, units: &Unit<f64>, passes: usize) {
        // The first guess carries on the last move.
        slices::update(self.earlier.values_mut(), self.coordinates.values(), |earlier, last| {
            *earlier = 2.0 * last - *earlier
        });
        std::mem::swap(&mut self.earlier, &mut self.coordinates);
        for (index, kept) in self.units.iter_mut().enumerate() {
            let unit = units.part(index..index + 1, basis.samples());
            let change = Some(kept.credit)
                .filter(|credit| *credit > 0)
                .map(|_| largest_change(&kept.slopes, unit.slopes));
            kept.refining = change
                .filter(|change| *change <= MOST_CHANGE)
                .map(|change| (change / (1.0 - change), ACCURACY * slices::norm(unit.values)));
            kept.solved = false;
        }
        for pass in 0..passes {
            if self.units.iter().all(|kept| kept.refining.is_none()) {
                break;
            }
            self.fill_residuals(basis, units);
            for (index, kept) in self.units.iter_mut().enumerate() {
                let Some((remainder, enough)) = kept.refining else { continue };
                let correction = kept.correction(self.residuals.row(index), &mut self.scratch);
                slices::add_scaled(self.coordinates.row_mut(index), &1.0, correction);
                kept.solved = slices::norm(correction) * remainder <= enough;
                kept.refining.take_if(|_| kept.solved);
                kept.credit = kept.credit.saturating_sub(usize::from(pass >= USUAL_PASSES));
            }
        }
    }

    /// Q W² (z - Qᵀc) of all units, in one sweep over the basis.
    fn fill_residuals(&mut self, basis: &Tiled<f64>, units: &Unit<f64>) {
        let [slopes, values] = [units.slopes, units.values]
            .map(|all| View::new(self.units.len(), basis.samples(), all));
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

impl Kept {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Random;
    use rug::Float;

    /// The states move by ever more, so that each of the three methods gets its turn.
    #[test]
    fn every_method_equals_the_plain_equations_in_mpfr() {
        crate::math::simd::tests::on_each_level(|| {
            let mut random = Random::new(0, 0);
            let rank = 21;
            let samples = 45;
            let bits = 1000;
            let q = nalgebra::DMatrix::from_fn(samples, rank, |_, _| random.normal()).qr().q();
            let basis = Tiled::from_fn(rank, samples, |row, sample| q[(sample, row)]);
            let precise = Tiled::from_fn(rank, samples, |row, sample| {
                Float::with_val(bits, q[(sample, row)])
            });
            let mut solver = Guarded::default();
            let mut logits = vec![0.0; samples];
            for size in [1.0, 1e-9, 1e-6, 1e-6, 1e-3, 0.01, 1.0, 50.0] {
                logits.iter_mut().for_each(|z| *z += size * random.normal());
                let slopes: Vec<f64> =
                    logits.iter().map(|z| crate::math::number::Sigmoid::sigmoid(z).1).collect();
                let [z, w] = [&logits, &slopes].map(|values| {
                    values.iter().map(|x| Float::with_val(bits, x)).collect::<Vec<_>>()
                });
                let mut found = vec![0.0; rank];
                let mut exact = vec![Float::new(bits); rank];
                solver
                    .solve_all(
                        &basis,
                        &Unit { logits: &logits, slopes: &slopes, values: &logits },
                        &mut found,
                    )
                    .unwrap();
                NormalEquations::default()
                    .solve(&precise, &Unit { logits: &z, slopes: &w, values: &z }, &mut exact)
                    .unwrap();
                let exact: Vec<f64> = exact.iter().map(Float::to_f64).collect();
                assert!(
                    slices::max_distance(&found, &exact) < 1e-12 * slices::norm(&exact),
                    "{size}"
                );
            }
        });
    }
}
