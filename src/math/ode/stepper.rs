//! One step of a tableau.

use super::{Breakdown, Method, System};
use crate::math::linalg::slices;
use crate::math::matrix::Matrix;
use crate::math::number::{Real, ratio};

/// Takes steps of one method, without allocating.
#[derive(Clone, Debug)]
pub struct Stepper<T> {
    /// For each row of the tableau: its sum, and its weights that are not zero, by stage.
    rows: Vec<(T, Vec<(usize, T)>)>,
    pub(super) stages: Matrix<T>,
    trial: Vec<T>,
}

impl<T: Real> Stepper<T> {
    /// A stepper for states of `dimension` numbers. [`Method::Adaptive`] runs without its step control.
    pub fn new(method: Method, dimension: usize, context: &T::Context) -> Self {
        let convert = |row: &super::tableau::Row| {
            let weights = || row.iter().map(|&(above, below)| ratio(above, below));
            let used = weights().enumerate().filter(|(stage, _)| row[*stage].0 != 0);
            (
                T::from_ratio(&weights().sum(), context),
                used.map(|(stage, weight)| (stage, T::from_ratio(&weight, context))).collect(),
            )
        };
        let zero = T::from_integer(0, context);
        Self {
            rows: method.rows().iter().map(convert).collect(),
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
        let add = |target: &mut [T], weights: &[(usize, T)], stages: &Matrix<T>| {
            for (stage, weight) in weights {
                slices::add_scaled(target, &(weight.clone() * step), stages.row(*stage));
            }
        };
        let (last, inner) = self.rows.split_last().expect("a tableau has a row");
        for (index, (node, weights)) in inner.iter().enumerate() {
            self.trial.clone_from_slice(state);
            add(&mut self.trial, weights, &self.stages);
            system.velocity(
                &(node.clone() * step + time),
                &self.trial,
                self.stages.row_mut(index + 1),
            )?;
        }
        add(state, &last.1, &self.stages);
        system.admit(state)
    }
}
