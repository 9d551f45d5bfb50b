//! Dynamically constrained backpropagation, after Ampazis, Perantonis and Taylor (2001).

use super::rules::{Constraint, Rule, take};
use super::tracker::{Point, Tracker};
use super::trained::Stop;
use crate::jobs::plateau::{Cluster, Snapshot, groups};

/// Constrained steps that prefer to raise the largest eigenvalue of each cluster.
pub struct Dcbp {
    constraint: Constraint,
    /// The radius of the clusters. Without one there is no eigenvalue term.
    radius: Option<f64>,
}

// The settings were chosen on the tasks that docs/training.md measures.
impl Dcbp {
    pub const ALONE: Self =
        Self { constraint: Constraint { length: 0.45, cosine: 0.65 }, radius: Some(0.45) };
    pub const CONTROL: Self = Self { radius: None, ..Self::ALONE };
    pub const AID: Self =
        Self { constraint: Constraint { length: 0.3, cosine: 0.45 }, radius: Some(0.3) };

    /// Takes a step and returns it, if there is a cluster.
    pub fn on_clusters(
        &self,
        tracker: &mut Tracker,
        point: &mut Point,
    ) -> Result<Option<Vec<f64>>, Stop> {
        let Some(radius) = self.radius else { return Ok(None) };
        // The last pass may have been a line search's trial, and not this point.
        if tracker.settings.aid {
            tracker.network.cost_at(&point.weights);
        }
        let found = groups(&tracker.network.activations(0), radius);
        if found.is_empty() {
            return Ok(None);
        }
        let snapshot = Snapshot::new(tracker.setup.problem, &tracker.network, &point.weights);
        let clusters: Vec<Cluster> =
            found.into_iter().map(|nodes| snapshot.cluster(nodes)).collect();
        let mut step = snapshot.eigenvalue_gradient(&mut tracker.network, &clusters);
        self.constraint.apply(&mut step, &point.descent);
        Ok(take(tracker, point, &step)?.then_some(step))
    }
}

impl Rule for Dcbp {
    fn step(&mut self, tracker: &mut Tracker, point: &mut Point) -> Result<bool, Stop> {
        if self.on_clusters(tracker, point)?.is_some() {
            return Ok(true);
        }
        let mut step = Vec::new();
        self.constraint.apply(&mut step, &point.descent);
        take(tracker, point, &step)
    }

    fn resume(&mut self, _: Vec<f64>) {}
}
