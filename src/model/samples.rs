//! A training set in the numbers and the layout that a network runs on.

use super::{Column, TrainingSet};
use crate::math::linalg::Tiled;
use crate::math::number::Ring;

/// A training set as numbers of one kind.
#[derive(Debug)]
pub struct Samples<T> {
    /// D, n x N.
    pub features: Tiled<T>,
    /// p, with a row for each output.
    pub targets: Tiled<T>,
}

impl<T: Ring> Samples<T> {
    /// Converts a training set.
    pub fn of(set: &TrainingSet, context: &T::Context) -> Self {
        Self::of_columns(set.features(), set.targets(), |column| column.to_numbers(context))
    }

    pub(crate) fn of_columns(
        features: &[Column],
        targets: &[Column],
        convert: impl Fn(&Column) -> Vec<T> + Sync,
    ) -> Self {
        let samples = targets[0].integers().len();
        let tiled = |columns: &[Column]| {
            Tiled::from_rows(columns.len(), samples, |row| convert(&columns[row]))
        };
        Self { features: tiled(features), targets: tiled(targets) }
    }
}
