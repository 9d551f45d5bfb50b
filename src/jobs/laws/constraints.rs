//! The laws as forms F(θ, g) in doubles, with what rounding can make of them.

use super::null_space::NullSpace;
use crate::jobs::replay::Training;
use crate::math::linalg::slices;
use crate::math::matrix::View;
use crate::model::{Column, Law, LawKind, Model};
use rayon::prelude::*;

/// A sum of independent errors is allowed this many times the root of the sum of their squared bounds.
/// That is their whole sum for up to 16, and seven standard deviations beyond.
const DEVIATIONS: f64 = 4.0;

pub struct Constraints<'a> {
    model: &'a Model,
    pub laws: Vec<Law>,
    null_space: NullSpace,
    feature_sizes: Vec<f64>,
    largest_target: f64,
    /// The rounding of a gradient's sum over a batch, for terms whose residual and input are 1.
    sum_error: f64,
}

fn sizes(columns: &[Column]) -> Vec<f64> {
    columns.par_iter().map(|column| slices::max_norm(&column.to_f64())).collect()
}

impl<'a> Constraints<'a> {
    pub fn new(training: &Training<'a>) -> Self {
        let problem = training.problem;
        let model = problem.model();
        let mut feature_sizes = sizes(problem.set().features());
        let has_null_space = problem.laws().iter().any(|law| law.kind == LawKind::NullSpace);
        let null_space = if has_null_space {
            NullSpace::of(problem, &feature_sizes)
        } else {
            NullSpace::Listed(Vec::new())
        };
        slices::add_scaled(&mut feature_sizes, &1.0, &training.feature_offsets);
        let batch = training.largest_batch();
        // Each term is taken at its bound, which few come near, so long sums need little more.
        let roundings = 2.0 + 0.05 * (batch as f64).sqrt();
        Self {
            model,
            laws: model.laws(null_space.dimension()),
            null_space,
            feature_sizes,
            largest_target: slices::max_norm(&sizes(problem.set().targets())),
            sum_error: roundings
                * training.rounding.unit
                * model.descent_factor(batch, false)
                * batch as f64,
        }
    }

    fn first_layer<'v>(&self, values: &'v [f64]) -> View<'v, f64> {
        let first = self.model.shape().first();
        View::new(first.units, first.inputs, values)
    }

    /// F(θ, g) of each of the law's quantities. With g = θ these are the quantities themselves.
    pub fn values(&self, law: &Law, weights: &[f64], change: &[f64]) -> Vec<f64> {
        match law.kind {
            LawKind::NullSpace => self.null_space.apply(self.first_layer(change)),
            LawKind::SoftmaxSum => self.model.row_sums(change, &0.0),
            LawKind::Balance => {
                let sides = self.model.balance(law.layer, weights, change, &0.0);
                slices::difference(&sides.incoming, &sides.outgoing)
            }
        }
    }

    /// How far errors of g can move each, given the squares of the weights and of those errors.
    pub fn limits(&self, law: &Law, squares: &[f64], variances: &[f64]) -> Vec<f64> {
        let mut limits = match law.kind {
            LawKind::NullSpace => self.null_space.variances(self.first_layer(variances)),
            LawKind::SoftmaxSum => self.model.row_sums(variances, &0.0),
            LawKind::Balance => {
                let mut sides = self.model.balance(law.layer, squares, variances, &0.0);
                slices::add_scaled(&mut sides.incoming, &1.0, &sides.outgoing);
                sides.incoming
            }
        };
        limits.iter_mut().for_each(|limit| *limit = DEVIATIONS * limit.sqrt() + f64::MIN_POSITIVE);
        limits
    }

    /// Adds `factor` times the rounding of each entry of any batch's gradient at these weights.
    ///
    /// Both passes run once, on the largest size that each input and each signal can have.
    pub fn add_gradient_errors(&self, weights: &[f64], factor: f64, errors: &mut [f64]) {
        let layers = self.model.shape().layers();
        let mut sizes = vec![0.0; weights.len()];
        slices::update(&mut sizes, weights, |size, weight| *size = weight.abs());
        let rows = |index: usize| sizes[layers[index].weights.clone()].chunks(layers[index].inputs);
        let mut inputs = vec![self.feature_sizes.clone()];
        for index in 0..layers.len() {
            let activation = self.model.activation(index);
            let outputs =
                rows(index).map(|row| activation.output_bound(slices::dot(row, &inputs[index])));
            inputs.push(outputs.chain([1.0]).collect());
        }
        let residual = |output: &f64| {
            if self.model.loss().is_squared() {
                output + self.largest_target
            } else {
                self.largest_target.max(1.0)
            }
        };
        let mut signal: Vec<f64> = inputs[layers.len()].iter().map(residual).collect();
        for (index, layer) in layers.iter().enumerate().rev() {
            slices::scale(&mut signal, self.model.activation(index).lipschitz());
            let mut below = vec![0.0; if index > 0 { layer.inputs } else { 0 }];
            for ((own, row), signal) in
                errors[layer.weights.clone()].chunks_mut(layer.inputs).zip(rows(index)).zip(&signal)
            {
                slices::add_scaled(own, &(factor * self.sum_error * signal), &inputs[index]);
                slices::add_scaled(&mut below, signal, row);
            }
            signal = below;
        }
    }
}
