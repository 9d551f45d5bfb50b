//! An orthonormal `f64` basis of the range of Dᵀ, whose complement is the kernel.
//!
//! The rank and the features come from the exact reduction. Cholesky QR orthonormalises them, but
//! would amplify their rounding if they were nearly dependent. So while they are, its triangular
//! factor is applied to the integers exactly, and only the better-conditioned result is rounded.

use crate::math::exact::Reduction;
use crate::math::exact::product::product;
use crate::math::linalg::linear::factor_symmetric;
use crate::math::linalg::{Tiled, slices};
use crate::math::matrix::{Matrix, View, Write};
use crate::math::number::Ring;
use crate::model::{Column, Integers};
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::FromPrimitive;
use rayon::prelude::*;
use std::borrow::Cow;

/// The most by which the rounding of the features may grow in the basis.
const AMPLIFICATION: f64 = 1e3;
/// Binary places that are kept of a whitener when it is applied exactly: all that a double has.
const FACTOR_BITS: i32 = 56;

/// The span of the features, as vectors over the samples.
#[derive(Clone, Debug)]
pub struct Subspace<T = f64> {
    /// Q, r x N. Its rows are orthonormal when it comes from [`Subspace::of`].
    pub(crate) basis: Tiled<T>,
}

/// Exact combinations of the independent features that span the same space and are well conditioned.
struct Conditioned<'a> {
    rows: Vec<Cow<'a, Integers>>,
    /// The same rows in `f64`, each scaled by a power of two to a largest entry near 1.
    rounded: Tiled<f64>,
    /// The lower-triangular matrix that nearly orthonormalises `rounded`.
    whitener: Matrix<f64>,
}

impl<'a> Conditioned<'a> {
    fn of(features: &'a [Column], reduction: &Reduction) -> Self {
        let all_rows: Vec<&Integers> = features.iter().map(Column::integers).collect();
        let samples = all_rows[0].len();
        let mut rows: Vec<Cow<Integers>> =
            reduction.kept(&all_rows).into_iter().map(Cow::Borrowed).collect();
        loop {
            let rounded = Tiled::from_rows(rows.len(), samples, |row| rows[row].normalised());
            let whitening = whiten(&rounded.gram());
            if whitening.amplifications.iter().all(|factor| *factor <= AMPLIFICATION) {
                return Self { rows, rounded, whitener: whitening.matrix };
            }
            whiten_exactly(&mut rows, &whitening);
        }
    }
}

/// Replaces each row that the whitener would amplify too much by its exact image under it.
fn whiten_exactly(rows: &mut [Cow<Integers>], whitening: &Whitening) {
    let bits: Vec<u64> = rows.iter().map(|row| row.bits()).collect();
    let most_bits = bits.iter().copied().max().unwrap_or(0);
    let weak: Vec<usize> =
        (0..rows.len()).filter(|&row| whitening.amplifications[row] > AMPLIFICATION).collect();
    let factors = Matrix::from_fn(weak.len(), rows.len(), |row, col| {
        let scaled = whitening.matrix[(weak[row], col)] * 2f64.powi(FACTOR_BITS);
        BigInt::from_f64(scaled).unwrap_or_default() << (most_bits - bits[col])
    });
    let borrowed: Vec<&Integers> = rows.iter().map(AsRef::as_ref).collect();
    let images = product(&factors, &borrowed, borrowed[0].len());
    for (index, &row) in weak.iter().enumerate() {
        rows[row] = Cow::Owned(images.row(index).into());
    }
}

impl<T: Ring> Subspace<T> {
    /// The span of the first few independent features as they are, for exact numbers.
    pub(crate) fn of_first(features: &Tiled<T>, reduction: &Reduction, most: usize) -> Self {
        let kept = &reduction.features()[..reduction.rank().min(most)];
        let entry = |row: usize, sample| features.at(kept[row], sample).clone();
        Self { basis: Tiled::from_fn(kept.len(), features.samples(), entry) }
    }

    /// A basis that is well conditioned but not orthonormal, for numbers with digits to spare.
    pub(crate) fn conditioned(
        features: &[Column],
        reduction: &Reduction,
        context: &T::Context,
    ) -> Self {
        let rows = Conditioned::of(features, reduction).rows;
        let convert = |index: usize| {
            let row = rows[index].as_ref();
            let unit = BigRational::new(1.into(), BigInt::from(1) << row.bits());
            Column::of_parts(unit, row.clone()).to_numbers::<T>(context)
        };
        Self { basis: Tiled::from_rows(rows.len(), features[0].integers().len(), convert) }
    }
}

impl Subspace {
    /// The subspace of these features, whose exact reduction is `reduction`.
    pub fn of(features: &[Column], reduction: &Reduction) -> Self {
        let Conditioned { rounded: mut basis, whitener, .. } = Conditioned::of(features, reduction);
        basis.transform(&whitener);
        // A second pass removes what the squared condition number left of the first.
        basis.transform(&whiten(&basis.gram()).matrix);
        Self { basis }
    }

    /// K = D Qᵀ, n x r: the features in this basis. It has the singular values of D.
    pub fn coordinates(&self, features: &[Column]) -> Matrix<f64> {
        let of_chunk = |features: &[Column]| {
            let values: Vec<f64> = features.iter().flat_map(Column::to_f64).collect();
            let mut coordinates = vec![0.0; features.len() * self.basis.rows()];
            self.basis
                .inner(View::new(features.len(), self.basis.samples(), &values), &mut coordinates);
            coordinates
        };
        Matrix::new(
            features.len(),
            self.basis.rows(),
            features.par_chunks(32).flat_map_iter(of_chunk).collect(),
        )
    }

    /// Removes from each row of N values its part in the subspace, leaving its part in the kernel.
    pub fn project_on_kernel(&self, values: &mut [f64]) {
        let rank = self.basis.rows();
        let samples = self.basis.samples();
        if rank == samples {
            return values.fill(0.0);
        }
        let units = values.len() / samples;
        let mut along = vec![0.0; units * rank];
        self.basis.inner(View::new(units, samples, values), &mut along);
        slices::scale(&mut along, -1.0);
        self.basis.combine(View::new(units, rank, &along), values, Write::Add);
    }

    /// r = |H| of (2.18) for these logits, in an orthonormal basis of the kernel.
    pub fn distance(&self, logits: &[f64]) -> f64 {
        let mut offset = logits.to_vec();
        self.project_on_kernel(&mut offset);
        slices::norm(&offset)
    }

    /// `state` against `start`, whose integrals should have fallen by `decay`. Entries past the logits of `start` are ignored.
    pub fn departure(&self, start: &[f64], decay: f64, state: &[f64]) -> Departure {
        let mut excess = state[..start.len()].to_vec();
        slices::add_scaled(&mut excess, &-decay, start);
        Departure { distance: self.distance(&state[..start.len()]), drift: self.distance(&excess) }
    }
}

/// The integrals at one state of a run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Departure {
    /// r, the distance from Γ₀.
    pub distance: f64,
    /// |H - decay · H(start)|.
    pub drift: f64,
}

struct Whitening {
    /// A lower-triangular T with T G Tᵀ near I.
    matrix: Matrix<f64>,
    /// How much each row of T magnifies the rounding of the rows that G came from.
    amplifications: Vec<f64>,
}

fn whiten(gram: &Matrix<f64>) -> Whitening {
    let size = gram.rows();
    let mut shift = 0.0;
    let mut inverses = vec![0.0; size];
    loop {
        let mut system = Matrix::from_fn(size, 2 * size, |i, j| match j.checked_sub(size) {
            None => gram[(i, j)] * (1.0 + shift * f64::from(i == j)),
            Some(j) => f64::from(i == j),
        });
        if factor_symmetric(&mut system, &mut inverses).is_some()
            && (0..size).all(|i| system[(i, i)] > 1e-14 * gram[(i, i)])
        {
            let whitener =
                Matrix::from_fn(size, size, |i, j| system[(i, size + j)] * inverses[i].sqrt());
            let magnified =
                |i| (0..size).map(|j| whitener[(i, j)].powi(2) * gram[(j, j)]).sum::<f64>().sqrt();
            let amplifications = (0..size).map(magnified).collect();
            return Whitening { matrix: whitener, amplifications };
        }
        // Rounding made G indefinite. A shifted G still yields a step toward better conditioning.
        shift = (shift * 100.0f64).max(1e-13);
    }
}
