//! A system of equations, and how its integration can fail.

use crate::math::linalg::slices;
use crate::math::number::Real;

/// Why a step could not be taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Breakdown {
    /// This entry of the state left the region where the system is defined.
    Outside(usize),
    /// This entry of the state is infinite or NaN.
    NotFinite(usize),
    /// A linear system inside the field could not be solved.
    Singular,
    /// The step control used up its steps, or shrank the step to nothing.
    Stalled,
}

/// A system of equations y' = f(t, y).
pub trait System<T: Real> {
    /// Writes f(t, y).
    fn velocity(&mut self, time: &T, state: &[T], out: &mut [T]) -> Result<(), Breakdown>;

    /// Writes f without costly terms that are not stiff. An implicit method differences this for its
    /// Jacobian, which need only be rough.
    fn stiff_part(&mut self, time: &T, state: &[T], out: &mut [T]) -> Result<(), Breakdown> {
        self.velocity(time, state, out)
    }

    /// Refuses a state that a step must not end in.
    fn admit(&self, state: &[T]) -> Result<(), Breakdown> {
        finite(state)
    }

    /// The size against which the error of one entry is measured.
    fn scale(&self, _index: usize, value: f64) -> f64 {
        1.0 + value.abs()
    }
}

#[inline(always)]
pub(crate) fn finite<T: Real>(state: &[T]) -> Result<(), Breakdown> {
    slices::first_failing(state, T::is_finite)
        .map_or(Ok(()), |index| Err(Breakdown::NotFinite(index)))
}
