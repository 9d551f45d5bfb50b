//! The paper's Euler runs with h = 1, over any numbers.

use crate::base::error::{Error, Result, error};
use crate::dynamics::{Chart, Flow, Problem};
use crate::math::linalg::slices;
use crate::math::number::{Real, Sigmoid, ratio};
use crate::math::ode::{self, Breakdown, Fixed, Method, Stepper};
use num_rational::BigRational;
use std::ops::ControlFlow;

/// About this many points of a flight are kept.
const PATH_POINTS: usize = 300;

/// Φ(x), equation (2.16).
pub fn outputs_at<T: Sigmoid>(problem: &Problem, x: &T, context: &T::Context) -> Vec<T> {
    let feature = problem.set().features()[0].to_numbers::<T>(context);
    feature.into_iter().map(|a| (a * x).sigmoid().0).collect()
}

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

/// The settings of a run of the observer (2.19).
pub struct Overfly {
    /// What is added to each output at the start.
    pub lift: BigRational,
    pub k: BigRational,
    pub steps: usize,
}

/// A point of a run of the observer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PathPoint {
    /// The steps taken.
    pub step: usize,
    /// The weight, by plain least squares on the logits.
    pub x: f64,
    /// The distance r from Γ₀.
    pub distance: f64,
}

pub struct Flight<T> {
    /// The final x.
    pub end: T,
    /// The final outputs.
    pub outputs: Vec<T>,
    pub path: Vec<PathPoint>,
}

/// No run breaks down on the paper's own set.
pub fn broke_down(_: Breakdown) -> Error {
    error!(Unsupported, "the paper's runs break down on this set")
}

impl Overfly {
    /// The run of section 5.
    pub fn of_paper() -> Self {
        Self { lift: ratio(1, 100), k: ratio(2, 1000), steps: 3000 }
    }

    /// Euler's method from these outputs.
    pub fn fly<T: Real + Sigmoid>(
        &self,
        problem: &Problem,
        start: Vec<T>,
        context: &T::Context,
    ) -> Result<Flight<T>> {
        let one = T::from_integer(1, context);
        let lift = T::from_ratio(&self.lift, context);
        let mut outputs: Vec<T> = start.into_iter().map(|output| output + &lift).collect();
        let mut flow =
            problem.flow_over(Chart::Outputs, Some(T::from_ratio(&self.k, context)), context);
        let feature: Vec<T> = problem.set().features()[0].to_numbers(context);
        let along_feature = |values: &[T]| {
            let mut sum = T::from_integer(0, context);
            slices::add_dot(&mut sum, &feature, values);
            sum
        };
        let inverse_square =
            along_feature(&feature).inverse().ok_or_else(|| broke_down(Breakdown::Singular))?;
        let mut path = Vec::new();
        let mut record = |flow: &mut Flow<T>, outputs: &[T], step: usize| {
            let logits = flow.leave(&one, outputs).values;
            let x = along_feature(&logits) * &inverse_square;
            let distance =
                problem.subspace().distance(&logits.iter().map(T::to_f64).collect::<Vec<_>>());
            path.push(PathPoint { step, x: x.to_f64(), distance });
            x
        };
        let mut end = record(&mut flow, &outputs, 0);
        let mut stepper = Stepper::new(Method::Euler, outputs.len(), context);
        let steps = ode::even_steps(one.clone(), self.steps as u64, context);
        let stride = self.steps.div_ceil(PATH_POINTS);
        let mut taken = 0usize;
        let run = ode::drive(
            Fixed { stepper: &mut stepper, steps },
            &mut flow,
            &mut outputs,
            |flow, _, outputs| {
                taken += 1;
                if taken.is_multiple_of(stride) || taken == self.steps {
                    end = record(flow, outputs, taken);
                }
                ControlFlow::<()>::Continue(())
            },
        );
        run.map(|_| Flight { end, outputs, path }).map_err(broke_down)
    }
}
