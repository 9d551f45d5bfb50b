//! The weighted least-squares fit inside the dissipation term: c = argmin |W (z - Qᵀc)|.

use crate::math::linalg::Tiled;
use crate::math::linalg::linear::{factor_symmetric, substitute_back};
use crate::math::matrix::{Matrix, Part, View, Write};
use crate::math::number::{Field, Ring};
use std::ops::Range;

/// One first-layer unit over all samples; for [`Fit::solve_all`], several, one after another.
#[derive(Debug)]
pub struct Unit<'a, T> {
    /// Its logits.
    pub logits: &'a [T],
    /// Their slopes, the diagonal of W.
    pub slopes: &'a [T],
    /// The values to fit.
    pub values: &'a [T],
}

/// A way to fit one unit's values by the rows of a basis.
pub trait Fit<T: Ring>: Send {
    /// Writes one coordinate for each row of `basis`. `None` if there is no solution to be had.
    fn solve(&mut self, basis: &Tiled<T>, unit: &Unit<T>, coordinates: &mut [T]) -> Option<()>;

    /// The same for several units. A field gives each solver the same units at every evaluation.
    fn solve_all(
        &mut self,
        basis: &Tiled<T>,
        units: &Unit<T>,
        coordinates: &mut [T],
    ) -> Option<()> {
        solve_each(self, basis, units, coordinates)
    }
}

/// Solves several units one at a time.
#[inline(always)]
pub(super) fn solve_each<T: Ring>(
    solver: &mut (impl Fit<T> + ?Sized),
    basis: &Tiled<T>,
    units: &Unit<T>,
    coordinates: &mut [T],
) -> Option<()> {
    let mut each = coordinates.chunks_mut(basis.rows()).enumerate();
    each.try_for_each(|(index, own)| {
        solver.solve(basis, &units.part(index..index + 1, basis.samples()), own)
    })
}

impl<T> Unit<'_, T> {
    /// Only these of several units.
    #[inline(always)]
    pub(crate) fn part(&self, units: Range<usize>, samples: usize) -> Self {
        let own = units.start * samples..units.end * samples;
        Self {
            logits: &self.logits[own.clone()],
            slopes: &self.slopes[own.clone()],
            values: &self.values[own],
        }
    }
}

/// Solves Q W² Qᵀ c = Q W² z as it stands. Right for exact numbers, and for those with digits to spare.
#[derive(Clone, Debug)]
pub struct NormalEquations<T> {
    /// [Q W² Qᵀ | Q W² z], and after solving its factor.
    pub(super) system: Matrix<T>,
    /// A tile's Q W².
    weighted: Matrix<T>,
}

impl<T> Default for NormalEquations<T> {
    fn default() -> Self {
        Self { system: Matrix::new(0, 0, Vec::new()), weighted: Matrix::new(0, 0, Vec::new()) }
    }
}

impl<T: Field> NormalEquations<T> {
    #[inline(always)]
    pub(super) fn form(&mut self, basis: &Tiled<T>, unit: &Unit<T>) {
        let rank = basis.rows();
        if self.system.rows() != rank {
            self.system = Matrix::filled(rank, rank + 1, unit.slopes[0].clone());
            self.weighted = Matrix::filled(
                rank,
                basis.tile(0).cols.next_multiple_of(8),
                unit.slopes[0].clone(),
            );
        }
        for (span, tile) in basis.tiles() {
            let slopes = &unit.slopes[span.clone()];
            T::vectorized(
                span.len(),
                #[inline(always)]
                || {
                    for row in 0..rank {
                        weigh(self.weighted.row_mut(row), tile.row(row), slopes);
                    }
                },
            );
            let weighted = self.weighted.view().columns(0..span.len());
            let write = if span.start == 0 { Write::Set } else { Write::Add };
            let mut system = self.system.view_mut();
            T::inner(system.columns(0..rank), weighted, tile, write, Part::Upper);
            T::inner(
                system.columns(rank..rank + 1),
                weighted,
                View::of_row(&unit.values[span]),
                write,
                Part::Whole,
            );
        }
    }
}

#[inline(always)]
fn weigh<T: Field>(out: &mut [T], values: &[T], slopes: &[T]) {
    for ((out, value), slope) in out.iter_mut().zip(values).zip(slopes) {
        *out = slope.clone() * slope * value;
    }
}

impl<T: Field> Fit<T> for NormalEquations<T> {
    fn solve(&mut self, basis: &Tiled<T>, unit: &Unit<T>, coordinates: &mut [T]) -> Option<()> {
        self.form(basis, unit);
        factor_symmetric(&mut self.system, coordinates)?;
        substitute_back(&self.system, coordinates);
        Some(())
    }
}

/// The orthogonal projection on an orthonormal basis. It keeps the decay law, but it is not (2.23):
/// audits use it to recognise that mistake.
#[derive(Clone, Copy, Debug, Default)]
pub struct Unweighted;

impl Fit<f64> for Unweighted {
    fn solve(
        &mut self,
        basis: &Tiled<f64>,
        unit: &Unit<f64>,
        coordinates: &mut [f64],
    ) -> Option<()> {
        basis.inner(View::of_row(unit.values), coordinates);
        Some(())
    }
}
