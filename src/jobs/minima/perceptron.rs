//! A perceptron's cost in plain `f64`: the guesses that the box searches then prove.

use super::derivatives::sample_curvature;
use super::hessian::FeaturePairs;
use super::newton::Iterate;
use super::sigmoid::SigmoidPerceptron;
use crate::dynamics::Problem;
use crate::math::linalg::{linear, slices};
use crate::math::matrix::{Matrix, View};
use crate::math::number::{Interval64, Ring, Sigmoid};
use crate::model::{Column, Network, TrainingSet};
use nalgebra::{DMatrix, DVector};
use std::ops::ControlFlow::{Break, Continue};

/// Down a saturated slope each step moves a logit by about 1, and these go past what doubles resolve.
const DESCENT_STEPS: usize = 200;
/// The damping, as a share of each feature's sum of squares, which bounds its curvature.
const FIRST_DAMPING: f64 = 1e-3;
/// With this much, a step that does not lower E has met rounding.
const MOST_DAMPING: f64 = 1e3;
/// Above zero, so that the damping can grow again.
const LEAST_DAMPING: f64 = 1e-30;
const DAMPING_FACTOR: f64 = 10.0;

/// Some features of a one-output set, rounded and enclosed.
pub struct Perceptron {
    /// Which features.
    pub chosen: Vec<usize>,
    /// The problem on those alone.
    pub problem: Problem,
    /// D, each entry within two roundings of its value.
    pub features: Matrix<f64>,
    pub pairs: FeaturePairs<f64>,
    pub targets: Vec<Interval64>,
}

impl Perceptron {
    pub fn new(whole: SigmoidPerceptron, chosen: Vec<usize>) -> Self {
        let set = whole.set();
        let columns: Vec<Column> =
            chosen.iter().map(|&feature| set.features()[feature].clone()).collect();
        let features = Matrix::new(
            chosen.len(),
            set.samples(),
            columns.iter().flat_map(Column::to_f64).collect(),
        );
        let pairs = FeaturePairs::of(features.view());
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

    pub fn hessian(&self, weights: &[f64]) -> DMatrix<f64> {
        let logits =
            linear::product(View::of_row(weights), self.features.view(), &()).into_values();
        let mut outputs = logits.clone();
        let mut slopes = logits.clone();
        f64::activate(&logits, &mut outputs, &mut slopes);
        let curvature = |i: usize| sample_curvature(outputs[i], slopes[i], self.targets[i].low);
        (&self.pairs.hessian(&(0..logits.len()).map(curvature).collect::<Vec<_>>())).into()
    }

    /// Descends to a local minimum with every weight in [-radius, radius], by damped Newton steps.
    pub fn descend(&self, network: &mut Network<f64>, start: &[f64], radius: f64) -> Iterate {
        let inside = |weight: f64| weight.clamp(-radius, radius);
        let sizes: Vec<f64> = (0..self.size())
            .map(|j| slices::dot(self.features.row(j), self.features.row(j)) + f64::MIN_POSITIVE)
            .collect();
        let mut damping = FIRST_DAMPING;
        let mut iterate = Iterate::at(network, start.iter().copied().map(inside).collect());
        iterate.run(network, DESCENT_STEPS, |network, at| {
            let free: Vec<usize> = (0..self.size())
                .filter(|&j| at.weights[j].abs() < radius || at.weights[j] * at.descent[j] < 0.0)
                .collect();
            let hessian = self.hessian(&at.weights).select_rows(&free).select_columns(&free);
            let descent = at.descent.select_rows(&free);
            let trial = |damping: f64| {
                let shifts = DVector::from_fn(free.len(), |j, _| damping * sizes[free[j]]);
                let step = (&hessian + DMatrix::from_diagonal(&shifts)).cholesky()?.solve(&descent);
                let mut moved = at.weights.clone();
                free.iter().zip(&step).for_each(|(&j, step)| moved[j] = inside(moved[j] + step));
                Some(moved)
            };
            damping /= DAMPING_FACTOR;
            while damping < MOST_DAMPING {
                if let Some(moved) = trial(damping).filter(|moved| network.cost_at(moved) < at.cost)
                {
                    damping = damping.max(LEAST_DAMPING);
                    return Continue(moved);
                }
                damping *= DAMPING_FACTOR;
            }
            Break(())
        });
        iterate
    }
}
