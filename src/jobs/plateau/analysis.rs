//! What the linear model says of each cluster.

use super::cluster::{Snapshot, places, require_clusters};
use super::groups::groups;
use crate::base::error::{Result, require};
use crate::dynamics::Problem;
use crate::math::linalg::slices;
use crate::math::matrix::{View, Write};
use crate::model::Weights;

/// Without decay J has a zero block, so its largest eigenvalue is never negative. Below this share of
/// J it is zero.
const STABLE: f64 = 1e-6;

/// A cluster of redundant hidden units, and what the linear model says of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Analysis {
    /// The units, numbered from 0.
    pub nodes: Vec<usize>,
    /// The eigenvalues of its Jacobian, in rising order.
    pub eigenvalues: Vec<f64>,
    /// Whether no offset grows.
    pub stable: bool,
    /// The members' largest offset along the growing direction.
    pub offset: f64,
    /// The time in which that offset grows by a factor e.
    pub growth_time: Option<f64>,
    /// The time until it moves the logits by 1. Exactly equal units never part.
    pub escape_time: Option<f64>,
}

impl Analysis {
    pub(super) fn of(snapshot: &Snapshot, nodes: Vec<usize>) -> Self {
        let cluster = snapshot.cluster(nodes);
        let spectrum = cluster.spectrum();
        let rate = spectrum.largest();
        let direction = spectrum.leading_vector();
        let offset = largest_offset(snapshot, &cluster.nodes, direction);
        let stable = rate <= STABLE * slices::max_norm(&spectrum.values);
        let growth_time = (!stable).then(|| rate.recip());
        let foldings = || (offset * reach(snapshot.problem, direction)).recip().ln().max(0.0);
        let escape_time = growth_time.filter(|_| offset > 0.0).map(|time| time * foldings());
        let eigenvalues = spectrum.values;
        Self { nodes: cluster.nodes, eigenvalues, stable, offset, growth_time, escape_time }
    }
}

/// The furthest that one of these units lies from their mean, along a direction.
fn largest_offset(snapshot: &Snapshot, nodes: &[usize], direction: &[f64]) -> f64 {
    let unit = |node| places(snapshot.problem.shape(), node).map(|place| snapshot.weights[place]);
    // Measured from the first member, equal units have an offset of exactly zero.
    let from_first = |&node: &usize| {
        let differences = unit(node).zip(unit(nodes[0])).map(|(own, first)| own - first);
        differences.zip(direction).map(|(difference, along)| difference * along).sum()
    };
    let offsets: Vec<f64> = nodes.iter().map(from_first).collect();
    let mean = offsets.iter().sum::<f64>() / offsets.len() as f64;
    slices::largest(offsets.iter().map(|offset| (offset - mean).abs()))
}

/// The largest change of a logit, or of an outgoing weight, along a direction.
pub(super) fn reach(problem: &Problem, direction: &[f64]) -> f64 {
    let features = &problem.samples().features;
    let (incoming, outgoing) = direction.split_at(features.rows());
    let mut logits = vec![0.0; features.samples()];
    features.combine(View::of_row(incoming), &mut logits, Write::Set);
    slices::max_norm(&logits).max(slices::max_norm(outgoing))
}

/// The weights as one list, unless the model does not cover them or the radius is out of range.
pub(super) fn admitted(problem: &Problem, weights: &Weights, radius: f64) -> Result<Vec<f64>> {
    require_clusters(problem)?;
    let flat = weights.flat_for(problem.shape())?;
    require!(radius > 0.0, Setting, "{Radius} must be a positive number"; Radius);
    Ok(flat)
}

/// The clusters at these weights, which must fit a network with one hidden layer.
pub fn clusters(problem: &Problem, weights: &Weights, radius: f64) -> Result<Vec<Analysis>> {
    Ok(clusters_at(problem, &admitted(problem, weights, radius)?, radius))
}

/// The same for input that is known to fit.
pub fn clusters_at(problem: &Problem, weights: &[f64], radius: f64) -> Vec<Analysis> {
    let snapshot = Snapshot::at(problem, weights);
    let found = groups(&snapshot.hidden, radius);
    found.into_iter().map(|nodes| Analysis::of(&snapshot, nodes)).collect()
}
