//! What a solver of c = argmin |W (z - Qᵀc)| is given, and what it must do.

use crate::math::linalg::Tiled;
use crate::math::number::Ring;
use std::ops::Range;

/// One first-layer unit over all samples; for [`Fit::solve_all`], several, one after another.
#[derive(Debug)]
pub struct Unit<'a, T> {
    /// Its logits.
    pub logits: &'a [T],
    /// Their slopes, the diagonal of W.
    pub slopes: &'a [T],
    /// ln w from a logit and its slope w, which may have underflowed.
    pub log_slope: fn(f64, f64) -> f64,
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
            log_slope: self.log_slope,
            values: &self.values[own],
        }
    }
}
