//! A perceptron's cost in plain `f64`: the guesses that the box searches then prove.

use crate::dynamics::Problem;
use crate::math::linalg::{linear, slices};
use crate::math::matrix::{Matrix, Part, View, ViewMut, Write};
use crate::math::number::{Interval64, Ring, Sigmoid};
use crate::model::Network;
use crate::model::{Column, TrainingSet};
use nalgebra::{DMatrix, DVector};

/// Some features of a one-output set, rounded and enclosed.
pub struct Perceptron {
    /// Which features.
    pub chosen: Vec<usize>,
    /// The problem on those alone.
    pub problem: Problem,
    /// D, each entry within two roundings of its value.
    pub features: Matrix<f64>,
    /// The products of the features j ≤ k, in that order.
    pub pairs: Matrix<f64>,
    pub targets: Vec<Interval64>,
}

impl Perceptron {
    pub fn new(set: &TrainingSet, chosen: Vec<usize>) -> Self {
        let columns: Vec<Column> =
            chosen.iter().map(|&feature| set.features()[feature].clone()).collect();
        let features = Matrix::new(
            chosen.len(),
            set.samples(),
            columns.iter().flat_map(Column::to_f64).collect(),
        );
        let places: Vec<_> =
            (0..chosen.len()).flat_map(|j| (j..chosen.len()).map(move |k| (j, k))).collect();
        let pairs = Matrix::from_fn(places.len(), set.samples(), |pair, i| {
            features[(places[pair].0, i)] * features[(places[pair].1, i)]
        });
        let problem = TrainingSet::new(columns, set.targets().into())
            .and_then(|set| Problem::new(set, &[]))
            .expect("part of a valid problem is valid");
        // One by one, since a product with the column's unit would widen an exact 0 or 1.
        let target = |sample| Interval64::from_ratio(&set.targets()[0].value(sample), &());
        let targets = (0..set.samples()).map(target).collect();
        Self { chosen, problem, features, pairs, targets }
    }

    pub fn size(&self) -> usize {
        self.chosen.len()
    }

    /// Σ weight · a aᵀ over the samples a, into the first columns of `out`. `packed` is scratch space.
    #[inline]
    pub fn weighted_gram(&self, weights: &[f64], packed: &mut [f64], out: &mut Matrix<f64>) {
        f64::inner(
            ViewMut::of_row(packed),
            View::of_row(weights),
            self.pairs.view(),
            Write::Set,
            Part::Whole,
        );
        for ((j, k), &entry) in
            (0..self.size()).flat_map(|j| (j..self.size()).map(move |k| (j, k))).zip(&*packed)
        {
            (out[(j, k)], out[(k, j)]) = (entry, entry);
        }
    }

    pub fn hessian(&self, weights: &[f64]) -> DMatrix<f64> {
        let logits =
            linear::product(View::of_row(weights), self.features.view(), &()).into_values();
        let mut outputs = logits.clone();
        let mut slopes = logits.clone();
        f64::activate(&logits, &mut outputs, &mut slopes);
        let bends: Vec<f64> = outputs
            .iter()
            .zip(slopes)
            .zip(&self.targets)
            .map(|((y, s), p)| s * (s + (y - p.low) * (1.0 - 2.0 * y)))
            .collect();
        let mut hessian = Matrix::filled(self.size(), self.size(), 0.0);
        self.weighted_gram(&bends, &mut vec![0.0; self.pairs.rows()], &mut hessian);
        (&hessian).into()
    }

    /// Descends to a local minimum with every weight in [-radius, radius], by damped Newton steps.
    pub fn descend(
        &self,
        network: &mut Network<f64>,
        start: &[f64],
        radius: f64,
    ) -> (Vec<f64>, f64) {
        let mut weights: Vec<f64> =
            start.iter().map(|weight| weight.clamp(-radius, radius)).collect();
        let mut descent = weights.clone();
        let mut damping = 1e-3;
        let sizes: Vec<f64> = (0..self.size())
            .map(|j| slices::dot(self.features.row(j), self.features.row(j)) + f64::MIN_POSITIVE)
            .collect();
        let mut cost = network.descend(&weights, &mut descent);
        for _ in 0..200 {
            let free: Vec<usize> = (0..self.size())
                .filter(|&j| weights[j].abs() < radius || weights[j] * descent[j] < 0.0)
                .collect();
            let hessian = self.hessian(&weights).select_rows(&free).select_columns(&free);
            let pull = DVector::from_iterator(free.len(), free.iter().map(|&j| descent[j]));
            let trial = |damping: f64| {
                let shift = DMatrix::from_diagonal(&DVector::from_iterator(
                    free.len(),
                    free.iter().map(|&j| damping * sizes[j]),
                ));
                let step = (&hessian + shift).cholesky()?.solve(&pull);
                let mut moved = weights.clone();
                free.iter()
                    .zip(&step)
                    .for_each(|(&j, step)| moved[j] = (moved[j] + step).clamp(-radius, radius));
                Some(moved)
            };
            let dampings =
                std::iter::successors(Some(damping / 10.0), |damping| Some(damping * 10.0))
                    .take_while(|damping| *damping < 1e3);
            let Some((used, moved)) = dampings
                .filter_map(|damping| Some((damping, trial(damping)?)))
                .find(|found| network.cost_at(&found.1) < cost)
            else {
                break;
            };
            (damping, weights) = (f64::max(used, 1e-30), moved);
            cost = network.descend(&weights, &mut descent);
        }
        (weights, cost)
    }
}
