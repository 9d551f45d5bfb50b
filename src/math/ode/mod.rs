//! Explicit Runge-Kutta methods for any system, over any real numbers.

mod adaptive;
mod stepper;
mod tableau;

pub use adaptive::Adaptive;
pub use stepper::Stepper;
pub use tableau::Method;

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

#[cfg(test)]
mod tests {
    use super::*;
    use rug::Float;
    use strum::VariantArray;

    /// y' = -2 t y², whose solution from 1 is 1 / (1 + t²).
    struct Bump;

    impl<T: Real> System<T> for Bump {
        fn velocity(&mut self, time: &T, state: &[T], out: &mut [T]) -> Result<(), Breakdown> {
            out[0] = -((time.clone() + time) * &state[0] * &state[0]);
            Ok(())
        }
    }

    #[test]
    fn each_tableau_has_its_order() {
        for &method in Method::VARIANTS {
            let error = |steps: u32| {
                let mut state = [Float::with_val(200, 1)];
                let step = Float::with_val(200, 2) / steps;
                let mut stepper = Stepper::new(method, 1, &200);
                for index in 0..steps {
                    stepper.step(&mut Bump, &(step.clone() * index), &step, &mut state).unwrap();
                }
                (state[0].clone() * 5u8 - 1u8).abs().to_f64()
            };
            let order = (error(1000) / error(2000)).log2();
            assert!((order - f64::from(method.order())).abs() < 0.03, "{method:?}: {order}");
        }
    }

    #[test]
    fn step_control_meets_its_tolerance_and_respects_its_budget() {
        for tolerance in [1e-5, 1e-8, 1e-11] {
            let mut state = [1.0];
            Adaptive::new(1, tolerance, 1000).integrate(&mut Bump, 0.0, 2.0, &mut state).unwrap();
            assert!((state[0] - 0.2).abs() < 3.0 * tolerance);
        }
        assert_eq!(
            Adaptive::new(1, 1e-11, 5).integrate(&mut Bump, 0.0, 2.0, &mut [1.0]),
            Err(Breakdown::Stalled)
        );
    }
}
