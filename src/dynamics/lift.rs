//! From logits to weights, by least squares that keeps the weights bounded.
//!
//! Features can be independent and yet differ from a dependence by one rounding. The exact solution
//! then multiplies the rounding of the logits by 1e16, and its weights are noise. A ridge leaves such
//! directions out, so callers must look at what the weights fail to fit.

use super::Subspace;
use crate::math::linalg::slices;
use crate::math::matrix::{Matrix, View, ViewMut, Write};
use crate::math::number::Ring;
use crate::model::Column;
use nalgebra::DMatrix;

/// √ε. Leaving out a direction this weak costs the logits as much as the rounding of its weights would.
const RIDGE: f64 = 1.5e-8;

/// Turns coordinates in the basis of a [`Subspace`] into weights.
#[derive(Clone, Debug)]
pub struct Lift {
    /// (KᵀK + ridge²)⁻¹ Kᵀ for K = D Qᵀ, with each feature taken at length 1.
    matrix: Matrix<f64>,
}

impl Lift {
    pub fn new(features: &[Column], subspace: &Subspace) -> Self {
        let coordinates = subspace.coordinates(features);
        let count = coordinates.rows();
        let rank = coordinates.cols();
        let inverse_length = |feature: usize| match slices::norm(coordinates.row(feature)) {
            0.0 => 0.0,
            length => length.recip(),
        };
        let scales: Vec<f64> = (0..count).map(inverse_length).collect();
        let stacked =
            DMatrix::from_fn(count + rank, rank, |row, col| match row.checked_sub(count) {
                None => scales[row] * coordinates[(row, col)],
                Some(row) => RIDGE * f64::from(row == col),
            });
        // [K; ridge I] = [Q₁; Q₂] R, so the matrix is R⁻¹ Q₁ᵀ, and no condition number is squared.
        let (orthogonal, triangle) = stacked.qr().unpack();
        let solution =
            triangle.solve_upper_triangular_unchecked(&orthogonal.rows(0, count).transpose());
        Self { matrix: Matrix::from_fn(rank, count, |row, col| solution[(row, col)] * scales[col]) }
    }

    /// Adds to each unit's `weights` those that fit its `logits` best.
    pub fn add_fit(&self, subspace: &Subspace, logits: &[f64], weights: &mut [f64]) {
        let rank = self.matrix.rows();
        let units = weights.len() / self.matrix.cols();
        let mut coordinates = vec![0.0; units * rank];
        subspace.basis.inner(View::new(units, subspace.basis.samples(), logits), &mut coordinates);
        f64::combine(
            ViewMut::new(units, self.matrix.cols(), weights),
            View::new(units, rank, &coordinates),
            self.matrix.view(),
            Write::Add,
        );
    }
}
