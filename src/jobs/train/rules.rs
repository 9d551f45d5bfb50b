//! The methods that take one step an epoch.

use super::tracker::{Point, Tracker};
use super::{Ground, Stop};
use crate::jobs::plateau::cluster::{Cluster, Snapshot, groups};
use crate::math::linalg::slices;

pub trait Rule {
    /// Moves the point and evaluates it. `false` if it cannot be moved to any gain.
    fn step(&mut self, tracker: &mut Tracker, point: &mut Point) -> Result<bool, Stop>;

    /// Carries on after the aid has taken this step.
    fn resume(&mut self, step: Vec<f64>);
}

fn take(tracker: &mut Tracker, point: &mut Point, step: &[f64]) -> Result<bool, Stop> {
    slices::add_scaled(&mut point.weights, &1.0, step);
    tracker.evaluate(point).map(|()| slices::first_failing(step, |change| *change == 0.0).is_some())
}

/// Turns `wish` into the step of this length that follows it furthest while its cosine with the
/// descent is `cosine`. With no wish across the descent it is straight downhill.
fn constrain(wish: &mut Vec<f64>, descent: &[f64], length: f64, cosine: f64) {
    wish.resize(descent.len(), 0.0);
    let slope = slices::norm(descent);
    let size = slices::norm(wish);
    if slope < 1e-150 {
        return wish.fill(0.0);
    }
    let along = slices::dot(wish, descent) / (slope * slope);
    slices::add_scaled(wish, &-along, descent);
    let across = slices::norm(wish);
    let (down, aside) = if across > 1e-12 * size {
        (cosine, (1.0 - cosine * cosine).sqrt() / across)
    } else {
        (1.0, 0.0)
    };
    slices::update(wish, descent, |wish, descent| {
        *wish = length * (aside * *wish + down / slope * descent)
    });
}

pub struct Backprop {
    rate: f64,
    previous: Vec<f64>,
}

impl Backprop {
    const MOMENTUM: f64 = 0.85;

    /// The rate is 14/N, which suits features near 1, and less where the curvature bound asks for it.
    pub fn new(ground: &Ground) -> Self {
        let bound =
            ground.step * if ground.problem.shape().hidden().is_empty() { 3.0 } else { 10.0 };
        Self {
            rate: bound.min(14.0 / ground.problem.set().samples() as f64),
            previous: vec![0.0; ground.scales.len()],
        }
    }
}

impl Rule for Backprop {
    fn step(&mut self, tracker: &mut Tracker, point: &mut Point) -> Result<bool, Stop> {
        let rate = self.rate;
        slices::update(&mut self.previous, &point.descent, |step, descent| {
            *step = Self::MOMENTUM * *step + rate * descent
        });
        take(tracker, point, &self.previous)
    }

    fn resume(&mut self, step: Vec<f64>) {
        self.previous = step;
    }
}

/// For each weight: the size of its step, and the sign of the last one.
#[derive(Default)]
pub struct Rprop(Vec<(f64, f64)>);

impl Rule for Rprop {
    fn step(&mut self, tracker: &mut Tracker, point: &mut Point) -> Result<bool, Stop> {
        self.0.resize(point.weights.len(), (0.05, 0.0));
        for (((size, sign), weight), (&descent, scale)) in self
            .0
            .iter_mut()
            .zip(&mut point.weights)
            .zip(point.descent.iter().zip(&tracker.ground.scales))
        {
            let now = f64::from(i8::from(descent > 0.0) - i8::from(descent < 0.0));
            (*size, *sign) = match now * *sign {
                1.0 => ((1.2 * *size).min(1.0), now),
                -1.0 => ((0.5 * *size).max(1e-6), 0.0),
                _ => (*size, now),
            };
            *weight += *sign * *size * scale;
        }
        tracker.evaluate(point).map(|()| point.descent.iter().any(|descent| *descent != 0.0))
    }

    fn resume(&mut self, _: Vec<f64>) {
        self.0.clear();
    }
}

/// ALECO-2, whose wish is its own last step.
#[derive(Default)]
pub struct Aleco(Vec<f64>);

impl Rule for Aleco {
    fn step(&mut self, tracker: &mut Tracker, point: &mut Point) -> Result<bool, Stop> {
        constrain(&mut self.0, &point.descent, 0.45, 0.85);
        take(tracker, point, &self.0)
    }

    fn resume(&mut self, step: Vec<f64>) {
        self.0 = step;
    }
}

/// DCBP, whose wish is to raise the largest eigenvalue of each cluster within the radius.
pub struct Dcbp {
    length: f64,
    cosine: f64,
    radius: Option<f64>,
}

impl Dcbp {
    pub const ALONE: Self = Self { length: 0.45, cosine: 0.65, radius: Some(0.45) };
    pub const CONTROL: Self = Self { radius: None, ..Self::ALONE };
    pub const AID: Self = Self { length: 0.3, cosine: 0.45, radius: Some(0.3) };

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
        let snapshot = Snapshot::new(tracker.ground.problem, &tracker.network, &point.weights);
        let clusters: Vec<Cluster> =
            found.into_iter().map(|nodes| snapshot.cluster(nodes)).collect();
        let mut step = snapshot.eigenvalue_gradient(&mut tracker.network, &clusters);
        constrain(&mut step, &point.descent, self.length, self.cosine);
        Ok(take(tracker, point, &step)?.then_some(step))
    }
}

impl Rule for Dcbp {
    fn step(&mut self, tracker: &mut Tracker, point: &mut Point) -> Result<bool, Stop> {
        if self.on_clusters(tracker, point)?.is_some() {
            return Ok(true);
        }
        let mut step = Vec::new();
        constrain(&mut step, &point.descent, self.length, self.cosine);
        take(tracker, point, &step)
    }

    fn resume(&mut self, _: Vec<f64>) {}
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_constrained_step_has_its_length_and_its_angle() {
        let mut step = vec![1.0, 0.0, 5.0];
        constrain(&mut step, &[0.0, 0.0, -2.0], 0.5, 0.8);
        assert!(slices::max_distance(&step, &[0.3, 0.0, -0.4]) < 1e-15);
        let mut along = vec![0.0, 0.0, 5.0];
        constrain(&mut along, &[0.0, 0.0, -2.0], 0.5, 0.8);
        assert_eq!(along, [0.0, 0.0, -0.5]);
    }
}
