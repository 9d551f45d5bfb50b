//! The order of each method, and the step control.

use super::*;
use crate::math::number::Real;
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
            let steps = even_steps(step, steps.into(), &200);
            integrate(Fixed { stepper: &mut stepper, steps }, &mut Bump, &mut state).unwrap();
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
        integrate(until(&mut Adaptive::new(1, tolerance, 1000), 2.0), &mut Bump, &mut state)
            .unwrap();
        assert!((state[0] - 0.2).abs() < 3.0 * tolerance);
    }
    assert_eq!(
        integrate(until(&mut Adaptive::new(1, 1e-11, 5), 2.0), &mut Bump, &mut [1.0]),
        Err(Breakdown::Stalled)
    );
}
