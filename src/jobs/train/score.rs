//! How well weights do on a set.

use super::split::{HeldOut, prepared_like};
use super::targets::has_classes;
use crate::base::error::Result;
use crate::dynamics::Problem;
use crate::math::linalg::slices;
use crate::math::matrix::{Matrix, View};
use crate::model::{Network, Samples, TrainingSet, Weights};
use std::borrow::Cow;
use std::sync::Arc;

/// An output or a target above this, midway between 0 and 1, counts as a 1.
pub(super) const THRESHOLD: f64 = 0.5;

/// How a network does on one set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    /// The number of samples.
    pub samples: usize,
    /// E, with any weight decay.
    pub cost: f64,
    /// E without the decay.
    pub loss: f64,
    /// If the targets are 0 and 1: the share of samples whose largest output is their class, or for
    /// one output, that are on the right side of 1/2.
    pub accuracy: Option<f64>,
    /// The largest distance of an output from its target. Under a loss that takes logits z, the
    /// outputs are σ(z) or softmax(z).
    pub worst: f64,
}

/// How a network does on each split.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scores {
    /// On the samples that it learned from.
    pub training: Score,
    /// On the validation samples.
    pub validation: Option<Score>,
    /// On the test samples.
    pub test: Option<Score>,
}

impl Score {
    /// The score of these weights on a set with the problem's columns. The set is given the
    /// problem's standardisation, bias and coding of the targets.
    pub fn on(problem: &Problem, set: &TrainingSet, weights: &Weights) -> Result<Self> {
        let weights = weights.flat_for(problem.shape())?;
        Ok(Self::on_prepared(problem, &prepared_like(set, problem.set())?, &weights))
    }

    fn on_prepared(problem: &Problem, set: &TrainingSet, weights: &[f64]) -> Self {
        let mut network = network_on(problem, set);
        let loss = network.cost_at(weights);
        let decay = problem.model().decay();
        let penalty = if decay > 0.0 { 0.5 * decay * slices::dot(weights, weights) } else { 0.0 };
        Self {
            samples: set.samples(),
            cost: loss + penalty,
            loss,
            accuracy: has_classes(set).then(|| accuracy(&network)),
            worst: worst_error(&network),
        }
    }
}

impl Scores {
    /// `held_out` must be prepared like the problem's set.
    pub(super) fn of(problem: &Problem, held_out: &HeldOut, weights: &[f64]) -> Self {
        let score = |set| Score::on_prepared(problem, set, weights);
        Self {
            training: score(problem.set()),
            validation: held_out.validation.as_ref().map(score),
            test: held_out.test.as_ref().map(score),
        }
    }
}

/// The problem's network on other samples, without its weight decay, which says nothing of them.
pub(super) fn network_on(problem: &Problem, set: &TrainingSet) -> Network<f64> {
    let model = problem.model().clone().with_decay(0.0);
    Network::new(&model, Arc::new(Samples::of(set, &())), &())
}

/// The outputs of the network's last pass as the targets see them, and those targets, tile by tile.
fn predictions(
    network: &Network<f64>,
) -> impl Iterator<Item = (Cow<'_, Matrix<f64>>, View<'_, f64>)> {
    let loss = network.model().loss();
    let targets = &network.samples().targets;
    let tiles = network.tiles(network.shape().layers().len() - 1);
    tiles.map(move |(span, outputs)| (loss.predictions(outputs), targets.tile(span.start)))
}

/// The largest distance of an output from its target, in the network's last pass.
pub(super) fn worst_error(network: &Network<f64>) -> f64 {
    let mut worst = 0.0;
    for (outputs, targets) in predictions(network) {
        let error = |k: usize| slices::max_distance(outputs.row(k), targets.row(k));
        worst = slices::largest((0..outputs.rows()).map(error).chain([worst]));
    }
    worst
}

/// The mean squared distance of the outputs from their targets, in the network's last pass.
pub(super) fn mean_squared_error(network: &Network<f64>) -> f64 {
    let mut sum = 0.0;
    for (outputs, targets) in predictions(network) {
        let pairs = (0..outputs.rows()).flat_map(|k| outputs.row(k).iter().zip(targets.row(k)));
        sum += pairs.map(|(output, target)| (output - target).powi(2)).sum::<f64>();
    }
    sum / (network.samples().targets.samples() * network.shape().outputs()) as f64
}

/// The share of samples that the network's last pass classified rightly.
pub(super) fn accuracy(network: &Network<f64>) -> f64 {
    let mut right = 0;
    for (outputs, targets) in predictions(network) {
        right += (0..outputs.cols())
            .filter(|&sample| is_right(outputs.view(), targets, outputs.rows(), sample))
            .count();
    }
    right as f64 / network.samples().targets.samples() as f64
}

/// A sample of one class among several needs the largest output there, and any other needs every
/// output on its target's side.
#[inline]
fn is_right(outputs: View<f64>, targets: View<f64>, units: usize, sample: usize) -> bool {
    let output = |k: usize| *outputs.at(k, sample);
    let is_wanted = |k: usize| *targets.at(k, sample) > THRESHOLD;
    if units > 1 && (0..units).filter(|&k| is_wanted(k)).count() == 1 {
        (0..units).max_by(|&a, &b| output(a).total_cmp(&output(b))).is_some_and(is_wanted)
    } else {
        (0..units).all(|k| (output(k) > THRESHOLD) == is_wanted(k))
    }
}
