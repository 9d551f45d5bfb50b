//! The one loop of all time stepping. An [`Integrator`] chooses the steps, and an observer sees each.

use super::{Adaptive, Breakdown, Stepper, System};
use crate::math::number::Real;
use std::ops::ControlFlow;

/// A way to step a system through one run.
pub trait Integrator<T: Real, S: System<T>> {
    /// Takes the next step and returns the time after it, or `None` if the run is over.
    fn advance(&mut self, system: &mut S, state: &mut [T]) -> Result<Option<T>, Breakdown>;
}

/// Steps until the run is over, or until `observe` breaks it off. After a breakdown `state` is spoiled.
#[inline]
pub fn drive<T: Real, S: System<T>, B>(
    mut integrator: impl Integrator<T, S>,
    system: &mut S,
    state: &mut [T],
    mut observe: impl FnMut(&mut S, &T, &[T]) -> ControlFlow<B>,
) -> Result<ControlFlow<B>, Breakdown> {
    while let Some(time) = integrator.advance(system, state)? {
        if let ControlFlow::Break(reason) = observe(system, &time, state) {
            return Ok(ControlFlow::Break(reason));
        }
    }
    Ok(ControlFlow::Continue(()))
}

/// Steps until the run is over.
#[inline]
pub fn integrate<T: Real, S: System<T>>(
    integrator: impl Integrator<T, S>,
    system: &mut S,
    state: &mut [T],
) -> Result<(), Breakdown> {
    drive(integrator, system, state, |_, _, _| ControlFlow::<()>::Continue(())).map(drop)
}

/// One step of a fixed-step method.
#[derive(Clone, Debug)]
pub struct Step<T> {
    /// The time before it.
    pub from: T,
    /// Its length, which the difference of the times would round.
    pub length: T,
    /// The time after it.
    pub to: T,
}

/// `count` steps of this length from the time 0.
pub fn even_steps<T: Real>(
    length: T,
    count: u64,
    context: &T::Context,
) -> impl Iterator<Item = Step<T>> {
    (0..count).map(move |index| {
        let time = |index: u64| T::from_integer(index as i64, context) * &length;
        Step { from: time(index), length: length.clone(), to: time(index + 1) }
    })
}

/// Steps of these lengths from the time 0.
pub fn listed_steps(lengths: impl Iterator<Item = f64>) -> impl Iterator<Item = Step<f64>> {
    lengths.scan(0.0, |time, length| {
        let from = std::mem::replace(time, *time + length);
        Some(Step { from, length, to: *time })
    })
}

/// A fixed-step method on given steps.
pub struct Fixed<'a, T, I> {
    /// The method.
    pub stepper: &'a mut Stepper<T>,
    /// The steps.
    pub steps: I,
}

impl<T: Real, S: System<T>, I: Iterator<Item = Step<T>>> Integrator<T, S> for Fixed<'_, T, I> {
    #[inline]
    fn advance(&mut self, system: &mut S, state: &mut [T]) -> Result<Option<T>, Breakdown> {
        let Some(step) = self.steps.next() else { return Ok(None) };
        self.stepper.step(system, &step.from, &step.length, state)?;
        Ok(Some(step.to))
    }
}

/// A run from the time 0 under step control.
pub struct Controlled<'a, F> {
    adaptive: &'a mut Adaptive,
    time: f64,
    next_stop: F,
}

impl<'a, F> Controlled<'a, F> {
    /// Before each step, `next_stop` gets the time and the state. It gives the time that the step must
    /// not pass, and one that is not later ends the run.
    pub fn new<S>(adaptive: &'a mut Adaptive, next_stop: F) -> Self
    where
        F: FnMut(&mut S, f64, &[f64]) -> Result<f64, Breakdown>,
    {
        adaptive.restart();
        Self { adaptive, time: 0.0, next_stop }
    }
}

/// A run under step control from the time 0 to `until`.
pub fn until<S: System<f64>>(adaptive: &mut Adaptive, until: f64) -> impl Integrator<f64, S> {
    Controlled::new(adaptive, move |_: &mut S, _, _: &[f64]| Ok(until))
}

impl<S, F> Integrator<f64, S> for Controlled<'_, F>
where
    S: System<f64>,
    F: FnMut(&mut S, f64, &[f64]) -> Result<f64, Breakdown>,
{
    fn advance(&mut self, system: &mut S, state: &mut [f64]) -> Result<Option<f64>, Breakdown> {
        let stop = (self.next_stop)(system, self.time, state)?;
        if stop <= self.time {
            return Ok(None);
        }
        self.time = self.adaptive.step(system, self.time, stop, state)?;
        Ok(Some(self.time))
    }
}
