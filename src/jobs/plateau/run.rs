//! Finds the clusters at some weights, and verifies their model.

use super::analysis::{Analysis, admitted};
use super::cluster::{Snapshot, places};
use super::groups::groups;
use super::verification::{
    Growth, SPECTRUM_LIMIT, growth, growth_verdict, spectrum_error, worst_error,
};
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::dynamics::Problem;
use crate::jobs::verdict::{Measured, Verdict};
use crate::math::linalg::slices;
use crate::model::Weights;

/// Units whose outputs differ by this rms have logits within about 0.2, where the model is linear.
pub const RADIUS: f64 = 0.05;

/// How to look for clusters.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Units are a cluster if their outputs differ by at most this rms.
    pub radius: f64,
    /// Where progress is reported, and an interruption is looked for.
    pub progress: Progress,
}

impl Default for Settings {
    fn default() -> Self {
        Self { radius: RADIUS, progress: Progress::default() }
    }
}

/// The clusters at some weights, and their model verified at the point where they are merged.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Plateau {
    /// The radius of the clusters.
    pub radius: f64,
    /// E at the weights.
    pub cost: f64,
    /// |∇E| there.
    pub gradient_norm: f64,
    /// The clusters.
    pub clusters: Vec<Analysis>,
    /// How far their eigenvalues are from being those of minus the Hessian. `None` without a cluster.
    pub spectrum: Option<Measured>,
    /// For each cluster, a small offset under gradient descent and under the model.
    pub growths: Vec<Growth>,
}

impl Plateau {
    /// The error of [`Self::growths`] that is largest against its limit. `None` without a cluster.
    pub fn growth(&self) -> Option<Measured> {
        worst_error(&self.growths)
    }

    /// Whether the offsets grow as predicted; vacuous if none is predicted to move measurably.
    pub fn growth_verdict(&self) -> Verdict {
        growth_verdict(&self.growths)
    }

    /// Failed if either verification did, else passed.
    pub fn verdict(&self) -> Verdict {
        let spectrum = self.spectrum.map(Measured::verdict);
        Verdict::overall(spectrum.into_iter().chain([self.growth_verdict()]))
    }
}

/// Analyses the clusters at these weights, which must fit a network with one hidden layer.
pub fn analyse(problem: &Problem, weights: &Weights, settings: &Settings) -> Result<Plateau> {
    let Settings { radius, ref progress } = *settings;
    progress.begin("analyse", 0);
    let weights = admitted(problem, weights, radius)?;
    let mut descent = weights.clone();
    let cost = problem.network().descend(&weights, &mut descent);

    progress.proceed()?;
    let snapshot = Snapshot::at(problem, &weights);
    let mut clusters = Vec::new();
    for nodes in groups(&snapshot.hidden, radius) {
        progress.proceed()?;
        clusters.push(Analysis::of(&snapshot, nodes));
    }

    let merged_weights = merge(snapshot, &clusters);
    let merged = Snapshot::at(problem, &merged_weights);
    let mut errors = Vec::new();
    let mut growths = Vec::new();
    for Analysis { nodes, .. } in &clusters {
        errors.push(spectrum_error(&merged, &merged.cluster(nodes.clone()), progress)?);
        growths.push(growth(&merged, nodes, |now, nodes| now.cluster(nodes), progress)?);
    }
    let spectrum = Measured { value: slices::largest(errors), limit: SPECTRUM_LIMIT };
    Ok(Plateau {
        radius,
        cost,
        gradient_norm: slices::norm(&descent),
        spectrum: (!clusters.is_empty()).then_some(spectrum),
        clusters,
        growths,
    })
}

/// The weights with each member of a cluster replaced by the cluster's mean.
fn merge(snapshot: Snapshot, clusters: &[Analysis]) -> Vec<f64> {
    let mut merged = snapshot.weights.to_vec();
    for Analysis { nodes, .. } in clusters {
        let mean = snapshot.mean(nodes);
        for &node in nodes {
            for (place, mean) in places(snapshot.problem.shape(), node).zip(&mean) {
                merged[place] = *mean;
            }
        }
    }
    merged
}
