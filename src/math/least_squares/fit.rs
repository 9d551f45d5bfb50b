//! What a solver of c = argmin |W (z - Qᵀc)| is given, and what it must do.

use crate::math::linalg::Tiled;
use crate::math::number::Ring;
use crate::math::simd;
use std::ops::Range;

/// A smaller slope is near underflow, and deep in its tail.
const LEAST_SLOPE: f64 = 1e-280;

/// How the slope w of a saturated activation falls with the logit: ln w = `offset` - `rate` |z|.
#[derive(Clone, Copy, Debug)]
pub struct Tail {
    /// The log of the factor before the exponential.
    pub offset: f64,
    /// The rate of the exponential.
    pub rate: f64,
}

/// One first-layer unit over all samples; for [`Fit::solve_all`], several, one after another.
#[derive(Debug)]
pub struct Unit<'a, T> {
    /// Its logits.
    pub logits: &'a [T],
    /// Their slopes, the diagonal of W.
    pub slopes: &'a [T],
    /// For the slopes that have underflowed.
    pub tail: Tail,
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
        let mut each = coordinates.chunks_mut(basis.rows()).enumerate();
        each.try_for_each(|(index, own)| {
            self.solve(basis, &units.part(index..index + 1, basis.samples()), own)
        })
    }
}

impl<T> Unit<'_, T> {
    /// Only these of several units.
    #[inline(always)]
    pub(crate) fn part(&self, units: Range<usize>, samples: usize) -> Self {
        let own = units.start * samples..units.end * samples;
        Self {
            logits: &self.logits[own.clone()],
            slopes: &self.slopes[own.clone()],
            tail: self.tail,
            values: &self.values[own],
        }
    }
}

impl Unit<'_, f64> {
    /// ln w² of each sample.
    pub(super) fn write_log_weights(&self, out: &mut [f64]) {
        let Tail { offset, rate } = self.tail;
        simd::logarithms(simd::level(), self.slopes, out);
        f64::vectorized(
            out.len(),
            #[inline(always)]
            || {
                for ((log, logit), &slope) in out.iter_mut().zip(self.logits).zip(self.slopes) {
                    let in_tail = offset - rate * logit.abs();
                    *log = 2.0 * if slope < LEAST_SLOPE { in_tail } else { *log };
                }
            },
        );
    }
}
