//! The check `drift`: H(t) against H(0) e^(-(k + λ)t).

use super::row::Row;
use super::rule::{MARGIN, SHARE};
use super::scan::Reading;
use super::{Case, Moment};
use crate::dynamics::Form;
use crate::jobs::verdict::Verdict;
use crate::math::linalg::{regression, slices};
use crate::model::Place;

/// A rate is fitted to the rows whose r is at least this many times their resolution.
const RESOLVED: f64 = 1e3;

/// The integrals at one row.
#[derive(Clone, Copy, Debug)]
pub struct DriftPoint {
    /// r, the distance from Γ₀.
    pub distance: f64,
    /// |H(t) - H(0) e^(-(k + λ)t)|.
    pub drift: f64,
    /// The drift that storage alone can cause; infinite if the row has lost a logit.
    pub resolution: f64,
    /// The most that `drift` may be.
    pub limit: f64,
}

impl DriftPoint {
    fn fails(&self) -> bool {
        self.limit.is_finite() && (self.drift > self.limit || self.drift.is_nan())
    }
}

/// What became of the integrals.
#[derive(Clone, Copy, Debug)]
pub enum DriftFinding {
    /// The file holds weights, which lie on Γ₀ whatever they are.
    Weights,
    /// The kernel is {0}.
    NoIntegrals,
    /// Every row is within its limit.
    Kept,
    /// No row fails, but the file does not show this logit.
    Hidden {
        /// The first such row.
        moment: Moment,
        /// The entry.
        place: Place,
    },
    /// A row is past its limit.
    Lost {
        /// The first such row.
        moment: Moment,
        /// The entry with the largest part in it.
        place: Place,
        /// A rate with which every row is within its limit.
        fitted_k: Option<f64>,
    },
}

/// What `drift` found.
#[derive(Clone, Debug)]
pub struct Drift {
    /// The finding.
    pub finding: DriftFinding,
    /// Each row; none if there is nothing to check.
    pub points: Vec<DriftPoint>,
    /// Whether a k that is wrong by 10% would have failed this check.
    pub shows_rate: bool,
}

impl Drift {
    /// The verdict.
    pub fn verdict(&self) -> Verdict {
        match self.finding {
            DriftFinding::Weights | DriftFinding::NoIntegrals => Verdict::Vacuous,
            DriftFinding::Kept => Verdict::Passed,
            DriftFinding::Hidden { .. } => Verdict::Inconclusive,
            DriftFinding::Lost { .. } => Verdict::Failed,
        }
    }
}

pub fn check(case: &Case, readings: &[Reading]) -> Drift {
    if !case.can_leave_manifold() {
        let is_weights = case.form() == Form::Weights;
        let finding = if is_weights { DriftFinding::Weights } else { DriftFinding::NoIntegrals };
        return Drift { finding, points: Vec::new(), shows_rate: false };
    }
    // What a solver has lost of the integrals stays lost.
    let mut lost = 0.0;
    let point = |&Reading { distance, drift, resolution, solver_drift, .. }: &Reading| {
        lost = solver_drift.max(lost);
        DriftPoint {
            distance,
            drift,
            resolution,
            limit: case.settings.max_drift + resolution + lost,
        }
    };
    let points: Vec<DriftPoint> = readings.iter().map(point).collect();
    let hidden = |(row, reading): (usize, &Reading)| {
        Some(DriftFinding::Hidden {
            moment: case.moment(row),
            place: case.layout().place(reading.hidden?),
        })
    };
    let finding = match points.iter().position(DriftPoint::fails) {
        Some(row) => DriftFinding::Lost {
            moment: case.moment(row),
            place: case.layout().place(slices::place_of_largest(&excess(case, row, case.rate()))),
            fitted_k: other_rate(case, &points),
        },
        None => readings.iter().enumerate().find_map(hidden).unwrap_or(DriftFinding::Kept),
    };
    // The derivative of r₀ e^(-kt) in log k is -kt r.
    let shows = |(row, point): (usize, &DriftPoint)| {
        SHARE * case.rate() * (case.time(row) - case.time(0)) * point.distance
            >= MARGIN * point.limit
    };
    let shows_rate = points.iter().enumerate().any(shows);
    Drift { finding, points, shows_rate }
}

/// H(t) - H(0) e^(-(k + λ)t) at a sound row, as a vector of the kernel.
fn excess(case: &Case, row: usize, k: f64) -> Vec<f64> {
    let logits = |row| {
        let mut logits = Row::read(case, row).expect("the scan found the row sound").logits;
        logits.truncate(case.problem.layer_size());
        logits
    };
    let mut excess = logits(row);
    slices::add_scaled(
        &mut excess,
        &-case.problem.remaining(k, case.time(row) - case.time(0)),
        &logits(0),
    );
    case.problem.subspace().project_on_kernel(&mut excess);
    excess
}

/// The k that the fall of r shows, if the check passes with it.
fn other_rate(case: &Case, points: &[DriftPoint]) -> Option<f64> {
    let distances: Vec<f64> = points
        .iter()
        .take_while(|point| point.distance > RESOLVED * point.resolution)
        .map(|point| point.distance)
        .collect();
    let times = &case.trajectory.times()[..distances.len()];
    let fitted =
        (distances.len() > 2).then(|| regression::decay_rate(times, &distances) - case.decay())?;
    let holds = |(row, point): (usize, &DriftPoint)| {
        slices::norm(&excess(case, row, fitted)) <= point.limit
    };
    points.iter().enumerate().all(holds).then_some(fitted)
}
