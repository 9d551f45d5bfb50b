//! One step of a tableau.

use super::tableau::Row;
use super::{Breakdown, Method, System};
use crate::math::linalg::slices;
use crate::math::matrix::Matrix;
use crate::math::number::Real;
use num_rational::BigRational;

/// A weight of the tableau that is not zero.
#[derive(Clone, Debug)]
struct Term<T> {
    stage: usize,
    weight: T,
}

/// One row of the tableau, in the numbers of a run.
#[derive(Clone, Debug)]
struct Combination<T> {
    /// The sum of the weights: the share of the step at which the row's state lies.
    node: T,
    terms: Vec<Term<T>>,
}

impl<T: Real> Combination<T> {
    fn new(row: Row, context: &T::Context) -> Self {
        // A weight is not reduced, which for a large tableau would take longer than a short run.
        let term = |(stage, &(numerator, denominator)): (usize, &(i64, i64))| {
            let weight = BigRational::new_raw(numerator.into(), denominator.into());
            (numerator != 0).then(|| Term { stage, weight: T::from_ratio(&weight, context) })
        };
        let terms: Vec<_> = row.iter().enumerate().filter_map(term).collect();
        let node = terms.iter().fold(T::from_integer(0, context), |sum, term| sum + &term.weight);
        Self { node, terms }
    }

    /// y += h Σ aⱼ kⱼ.
    #[inline]
    fn add_to(&self, state: &mut [T], step: &T, stages: &Matrix<T>) {
        for Term { stage, weight } in &self.terms {
            slices::add_scaled(state, &(weight.clone() * step), stages.row(*stage));
        }
    }
}

/// Takes steps of one method, without allocating.
#[derive(Clone, Debug)]
pub struct Stepper<T> {
    /// Those that make each stage after the first, and last the one that makes the step.
    rows: Vec<Combination<T>>,
    /// The velocity k at each stage.
    pub(super) stages: Matrix<T>,
    /// The state of the last stage.
    pub(super) trial: Vec<T>,
}

impl<T: Real> Stepper<T> {
    /// A stepper for states of `dimension` numbers. A method with step control gives its
    /// explicit formula without it.
    pub fn new(method: Method, dimension: usize, context: &T::Context) -> Self {
        let zero = T::from_integer(0, context);
        Self {
            rows: method.rows().iter().map(|row| Combination::new(row, context)).collect(),
            stages: Matrix::filled(method.stages(), dimension, zero.clone()),
            trial: vec![zero; dimension],
        }
    }

    /// Moves `state` from `time` to `time + step`.
    #[inline]
    pub fn step(
        &mut self,
        system: &mut impl System<T>,
        time: &T,
        step: &T,
        state: &mut [T],
    ) -> Result<(), Breakdown> {
        system.velocity(time, state, self.stages.row_mut(0))?;
        self.finish(system, time, step, state)
    }

    /// The rest of a step whose first stage is known.
    #[inline]
    pub(super) fn finish(
        &mut self,
        system: &mut impl System<T>,
        time: &T,
        step: &T,
        state: &mut [T],
    ) -> Result<(), Breakdown> {
        let (last, inner) = self.rows.split_last().expect("a tableau has a row");
        for (index, row) in inner.iter().enumerate() {
            self.trial.clone_from_slice(state);
            row.add_to(&mut self.trial, step, &self.stages);
            let stage_time = row.node.clone() * step + time;
            system.velocity(&stage_time, &self.trial, self.stages.row_mut(index + 1))?;
        }
        last.add_to(state, step, &self.stages);
        system.admit(state)
    }
}
