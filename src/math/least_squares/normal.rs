//! The normal equations, by an LDLᵀ factorisation: Cholesky's without the square roots.

use super::{Fit, Unit};
use crate::math::linalg::Tiled;
use crate::math::linalg::linear::{factor_symmetric, substitute_back};
use crate::math::matrix::{Matrix, Part, View, Write};
use crate::math::number::Field;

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
            self.weighted = Matrix::filled(rank, basis.buffer_width(), unit.slopes[0].clone());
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
