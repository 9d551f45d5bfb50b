//! That the minimum exists, and how far below some weights' cost it can lie.
//! `proofs/enclosures.md` derives both bounds.

use super::objective::{Evaluation, Objective, inner};
use crate::math::matrix::{Matrix, Part};
use crate::math::number::{Enclosure, Field, Interval64, Real};
use nalgebra::DMatrix;

/// Tried in turn as a lower bound on the eigenvalues of a Hessian with a unit diagonal.
const SHIFTS: [f64; 6] = [1e-2, 1e-4, 1e-6, 1e-8, 1e-10, 1e-12];
/// The factor that each test leaves for the checker, whose enclosures are not these.
pub const SLACK: f64 = 16.0;

/// The minimum exists, and is at most `depth` below the cost at the weights.
pub struct Bound {
    pub depth: f64,
    /// What was taken off the Hessian's diagonal to show that, unless the decay shows it.
    pub shift: Option<f64>,
}

fn squared_length(entries: impl Iterator<Item = Interval64>) -> Interval64 {
    entries.fold(Interval64::default(), |sum, entry| sum + &entry.square())
}

/// E - E* ≤ |∇E|²/(2λ).
pub fn by_decay(objective: &Objective<Interval64>, at: &Evaluation<Interval64>) -> Option<Bound> {
    let twice = objective.decay + &objective.decay;
    let depth = squared_length(at.gradient.iter().copied()) * &twice.inverse()?;
    depth.is_finite().then_some(Bound { depth: depth.high, shift: None })
}

/// With the Hessian at least μ and no sample longer than R, 2|∇E|²R² < μ² gives E - E* ≤ |∇E|²/μ.
/// All is in the units in which the Hessian has a unit diagonal.
pub fn by_curvature(
    objective: &Objective<Interval64>,
    at: &Evaluation<Interval64>,
) -> Option<Bound> {
    let size = objective.size();
    let hessian = objective.hessian(at);
    let scales: Vec<Interval64> =
        (0..size).map(|j| Interval64::point(hessian[(j, j)].high.sqrt().recip())).collect();
    let hessian = Matrix::from_fn(size, size, |j, k| hessian[(j, k)] * &scales[j] * &scales[k]);
    let (shift, least) =
        SHIFTS.iter().find_map(|&shift| Some((shift, least_eigenvalue(&hessian, shift)?)))?;
    let slope =
        squared_length(at.gradient.iter().zip(&scales).map(|(entry, scale)| *entry * scale));
    let limit = least.square() * &Interval64::point(0.5 / SLACK);
    let features = objective.features;
    let is_short = |scales: &[Interval64], sample: usize| {
        let entries = scales.iter().enumerate().map(|(row, scale)| features[(row, sample)] * scale);
        (squared_length(entries) * &slope).is_below(&limit)
    };
    let exists = (scales.chunks(features.rows()))
        .all(|scales| (0..features.cols()).all(|sample| is_short(scales, sample)));
    let depth = slope * &least.inverse()?;
    (exists && depth.is_finite()).then_some(Bound { depth: depth.high, shift: Some(shift) })
}

/// A positive lower bound: H = L Lᵀ + shift I + rest for any L, and Gershgorin's theorem bounds the rest.
fn least_eigenvalue(hessian: &Matrix<Interval64>, shift: f64) -> Option<Interval64> {
    let size = hessian.rows();
    let shifted = |j, k| hessian[(j, k)] - &Interval64::point(if j == k { shift } else { 0.0 });
    let factor = DMatrix::from_fn(size, size, |j, k| shifted(j, k).to_f64()).cholesky()?.unpack();
    let factor = Matrix::from_fn(size, size, |j, k| Interval64::point(factor[(j, k)]));
    let product = inner(factor.view(), factor.view(), Part::Upper);
    let rest = |j: usize, k: usize| (shifted(j, k) - &product[(j.min(k), j.max(k))]).abs();
    let row_sum = |j| (0..size).fold(Interval64::default(), |sum, k| sum + &rest(j, k));
    let is_small = (0..size).all(|j| row_sum(j).high <= shift / SLACK);
    is_small.then_some(Interval64::point(0.5 * shift))
}
