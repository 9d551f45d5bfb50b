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
        // The weights of order 8 are rounded, which shows below an error of 1e-17.
        let (steps, margin) = if method == Method::Dop853 { (20, 0.2) } else { (1000, 0.03) };
        let order = (error(steps) / error(2 * steps)).log2();
        assert!((order - f64::from(method.order())).abs() < margin, "{method:?}: {order}");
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

/// y' = -λ (y - cos t) - sin t in each entry, whose solution is cos t + (y₀ - 1) e^(-λt). The rates
/// go from 1 to 1e8, and each entry also pulls on the next, so that the Jacobian is not symmetric.
struct Pulled;

impl System<f64> for Pulled {
    fn velocity(&mut self, time: &f64, state: &[f64], out: &mut [f64]) -> Result<(), Breakdown> {
        let off = |index: usize| state.get(index).map_or(0.0, |value| value - time.cos());
        for (index, out) in out.iter_mut().enumerate() {
            let rate = 10f64.powi(8 - 2 * index.min(4) as i32);
            *out = -rate * (off(index) + 0.5 * off(index + 1)) - time.sin();
        }
        Ok(())
    }
}

#[test]
fn implicit_steps_meet_their_tolerance_with_a_matrix_and_without() {
    for dimension in [5, 1000] {
        for method in [Method::Stiff, Method::Auto] {
            for tolerance in [1e-5, 1e-9] {
                let mut state = vec![1.0; dimension];
                state[0] = 2.0;
                let mut adaptive = Adaptive::of(method, dimension, tolerance, 2000);
                integrate(until(&mut adaptive, 5.0), &mut Pulled, &mut state).unwrap();
                let is_near = |value: &f64| (value - 5f64.cos()).abs() < 10.0 * tolerance;
                assert!(state.iter().all(is_near), "{dimension}, {method:?}, {tolerance}");
            }
        }
    }
    let explicit = &mut Adaptive::new(5, 1e-5, 2000);
    assert_eq!(
        integrate(until(explicit, 5.0), &mut Pulled, &mut [2.0; 5]),
        Err(Breakdown::Stalled)
    );
}

#[test]
fn a_smooth_run_stays_explicit_and_a_blow_up_stalls() {
    let mut adaptive = Adaptive::of(Method::Auto, 1, 1e-11, 1000);
    integrate(until(&mut adaptive, 2.0), &mut Bump, &mut [1.0]).unwrap();
    assert_eq!(adaptive.stiff_from(), None);
    // From -1 the solution is 1 / (t² - 1).
    let implicit = &mut Adaptive::of(Method::Stiff, 1, 1e-8, 10_000);
    assert!(integrate(until(implicit, 2.0), &mut Bump, &mut [-1.0]).is_err());
}

#[test]
fn a_tight_run_changes_to_the_eighth_order_and_is_cheaper_for_it() {
    let evaluations = |method, tolerance, last_method| {
        let mut adaptive = Adaptive::of(method, 1, tolerance, 1000);
        // The second run must start as the first did.
        let [first, second] = [(); 2].map(|()| {
            let mut state = [1.0];
            integrate(until(&mut adaptive, 7.0), &mut Bump, &mut state).unwrap();
            assert!((state[0] - 0.02).abs() < 3.0 * tolerance, "{method:?}: {state:?}");
            assert_eq!(adaptive.method(), last_method);
            adaptive.evaluations()
        });
        assert_eq!(first, second);
        first
    };
    let fifth = evaluations(Method::Adaptive, 1e-12, Method::Adaptive);
    assert!(2 * evaluations(Method::Dop853, 1e-12, Method::Dop853) < fifth);
    assert!(2 * evaluations(Method::Auto, 1e-12, Method::Dop853) < fifth);
    evaluations(Method::Auto, 1e-4, Method::Adaptive);
}
