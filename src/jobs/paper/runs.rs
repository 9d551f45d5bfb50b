//! The paper's Euler runs with h = 1, over any numbers.

use crate::base::error::Result;
use crate::base::error::error;
use crate::dynamics::{Chart, Problem};
use crate::math::linalg::slices;
use crate::math::number::{Real, Sigmoid, ratio};
use crate::math::ode::{self, Adaptive, Breakdown, Method, Stepper};
use num_rational::BigRational;
use rayon::prelude::*;
use serde::Serialize;

/// The rates tried, in ten-thousandths.
const RATES: [i64; 10] = [1, 2, 5, 10, 20, 40, 70, 100, 300, 1000];
/// About this many points of a flight are kept.
const PATH_POINTS: usize = 300;

/// x at each step of (2.9).
pub fn backpropagation<T: Real + Sigmoid>(
    problem: &Problem,
    start: T,
    steps: usize,
    context: &T::Context,
) -> Vec<T> {
    let mut network = problem.network_over(context);
    let next = |x: &T| {
        let mut descent = [x.clone()];
        network.descend(std::slice::from_ref(x), &mut descent);
        Some(x.clone() + &descent[0])
    };
    std::iter::successors(Some(start), next).take(steps + 1).collect()
}

pub struct Flight<T> {
    /// The final x, by plain least squares on the logits.
    pub end: T,
    /// The final outputs.
    pub outputs: Vec<T>,
    /// Steps taken, x and r along the way.
    pub path: Vec<(usize, f64, f64)>,
}

/// Euler's method on the observer (2.19), from these outputs each raised by `lift`.
pub fn overfly<T: Real + Sigmoid>(
    problem: &Problem,
    start: Vec<T>,
    lift: &BigRational,
    k: &BigRational,
    steps: usize,
    context: &T::Context,
) -> Result<Flight<T>> {
    let stopped = |breakdown| {
        error!(
            Unsupported,
            "the paper's run stopped: {}",
            problem.explain(breakdown, Chart::Outputs)
        )
    };
    let [lift, k, one] = [lift, k, &ratio(1, 1)].map(|value| T::from_ratio(value, context));
    let mut outputs: Vec<T> = start.into_iter().map(|output| output + &lift).collect();
    let mut flow = problem.flow_over(Chart::Outputs, Some(k), context);
    let feature: Vec<T> = problem.set().features()[0].to_numbers(context);
    let along_feature = |values: &[T]| {
        let mut sum = T::from_integer(0, context);
        slices::add_dot(&mut sum, &feature, values);
        sum
    };
    let inverse_square =
        along_feature(&feature).inverse().ok_or_else(|| stopped(Breakdown::Singular))?;
    let mut stepper = Stepper::new(Method::Euler, outputs.len(), context);
    let mut path = Vec::new();
    let mut land = |flow: &mut crate::dynamics::Flow<T>, outputs: &[T], step: usize| {
        let logits = flow.leave(&one, outputs).values;
        let x = along_feature(&logits) * &inverse_square;
        path.push((
            step,
            x.to_f64(),
            problem.subspace().distance(&logits.iter().map(T::to_f64).collect::<Vec<_>>()),
        ));
        x
    };
    for step in 0..steps {
        if step.is_multiple_of(steps.div_ceil(PATH_POINTS)) {
            land(&mut flow, &outputs, step);
        }
        stepper.step(&mut flow, &one, &one, &mut outputs).map_err(stopped)?;
    }
    let end = land(&mut flow, &outputs, steps);
    Ok(Flight { end, outputs, path })
}

/// The zeros of E' in [-64, 64], by bisection in `f64` from a grid.
pub fn roots(problem: &Problem) -> Vec<f64> {
    let mut network = problem.network();
    let mut falls = |x: f64| {
        let mut descent = [0.0];
        network.descend(&[x], &mut descent);
        descent[0] > 0.0
    };
    let bisect = |cell: i32| {
        let mut low = f64::from(cell) / 4.0;
        let mut high = f64::from(cell + 1) / 4.0;
        let before = falls(low);
        (before != falls(high)).then(|| {
            for _ in 0..60 {
                let middle = 0.5 * (low + high);
                *if falls(middle) == before { &mut low } else { &mut high } = middle;
            }
            low
        })
    };
    (-256..256).filter_map(bisect).collect()
}

/// Where overfly ends for one k, from Φ(x_A) + 0.01, Φ(3) + 0.01 and Φ(x_A) - 0.01.
#[derive(Clone, Debug, Serialize)]
pub struct Escape {
    pub k: f64,
    pub ends: Vec<f64>,
    pub reaches_b: Vec<bool>,
}

/// Each flight lasts twelve e-foldings, and then as long again as the paper's.
pub fn escapes(problem: &Problem, roots: &[f64]) -> Result<Vec<Escape>> {
    let escape = |&rate: &i64| {
        let fly = |(x, lift): (f64, i64)| {
            overfly(
                problem,
                super::outputs_at(problem, &x, &()),
                &ratio(lift, 100),
                &ratio(rate, 10_000),
                3000 + 120_000 / rate as usize,
                &(),
            )
        };
        let ends = [(roots[0], 1), (3.0, 1), (roots[0], -1)]
            .into_iter()
            .map(|start| Ok(fly(start)?.end))
            .collect::<Result<Vec<f64>>>()?;
        Ok(Escape {
            k: rate as f64 / 1e4,
            reaches_b: ends.iter().map(|end| *end > roots[1]).collect(),
            ends,
        })
    };
    RATES.par_iter().map(escape).collect()
}

/// The errors in M at t = 20 of Euler's method with h = 1 from x = 0: on the weight, and on the observer.
pub fn euler_errors(problem: &Problem) -> Result<[f64; 2]> {
    let mut exact = [0.0];
    let mut adaptive = Adaptive::new(1, 1e-12, 10_000);
    let run = ode::integrate(
        ode::until(&mut adaptive, 20.0),
        &mut problem.flow(Chart::Split, 0.0),
        &mut exact,
    );
    run.map_err(|breakdown| error!(Unsupported, "{}", problem.explain(breakdown, Chart::Split)))?;
    let observer = overfly(
        problem,
        super::outputs_at(problem, &0.0, &()),
        &ratio(0, 1),
        &ratio(2, 1000),
        20,
        &(),
    )?;
    let [plain, exact] = [backpropagation(problem, 0.0, 20, &())[20], exact[0]]
        .map(|x| super::outputs_at(problem, &x, &()));
    Ok([plain, observer.outputs].map(|outputs| slices::max_distance(&outputs, &exact)))
}
