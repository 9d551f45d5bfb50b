//! One pass over the rows, for the checks that look at each by itself.

use super::Case;
use super::cost::Cost;
use super::row::{Row, Unsound};
use crate::dynamics::{Chart, Departure, Flow, Form};
use crate::math::linalg::slices;
use rayon::prelude::*;

/// An output hides its logit once it resolves it this much worse than it would at the steepest slope.
const SATURATION: f64 = 1000.0;
/// A logit known no better than this is hidden, whatever the cause.
const COARSE: f64 = 0.01;
/// Roundings in the projection of a row on the kernel.
const PROJECTION_ROUNDINGS: f64 = 8.0;

pub struct Reading {
    pub distance: f64,
    pub drift: f64,
    /// The drift that storage alone can cause.
    pub resolution: f64,
    /// The drift that the declared tolerances of a solver can cause at this row.
    pub solver_drift: f64,
    /// The first entry whose logit the file does not show.
    pub hidden: Option<usize>,
    pub cost: Cost,
}

/// The sound rows at the start of the trajectory, and what ends them.
pub struct Scan {
    pub readings: Vec<Reading>,
    pub unsound: Option<Unsound>,
}

impl Reading {
    fn of(
        case: &Case,
        first: &Row,
        index: usize,
        flow: Option<&mut Flow>,
    ) -> Result<Self, Unsound> {
        let row = Row::read(case, index)?;
        let cost = flow.map(|flow| Cost::of(case, &row, flow)).unwrap_or_default();
        if !case.can_leave_manifold() {
            return Ok(Self {
                distance: 0.0,
                drift: 0.0,
                resolution: 0.0,
                solver_drift: 0.0,
                hidden: None,
                cost,
            });
        }
        let size = case.problem.layer_size();
        let decay = case.problem.remaining(case.rate(), case.time(index) - case.time(0));
        let Departure { distance, drift } =
            case.problem.departure(&first.logits, decay, &row.logits);
        let uncertainty = |row: &Row| {
            slices::norm(&row.logit_errors[..size])
                + PROJECTION_ROUNDINGS * f64::EPSILON * slices::norm(&row.logits[..size])
        };
        let time_error = case.trajectory.time_error(index) + case.trajectory.time_error(0);
        let resolution = uncertainty(&row)
            + decay.max(f64::MIN_POSITIVE) * uncertainty(first)
            + (case.rate() + case.decay()) * distance * time_error;
        let is_hidden = |&entry: &usize| {
            let at_steepest = row.errors[entry] / case.problem.model().activation(0).lipschitz();
            row.logit_errors[entry]
                > case.settings.max_drift.max(COARSE.min(SATURATION * at_steepest))
        };
        let hidden = if case.form() == Form::Outputs { (0..size).find(is_hidden) } else { None };
        let errors = case.settings.solver().map(|solver| solver.errors(case, &row).logits);
        let solver_drift = errors.map_or(0.0, |errors| slices::norm(&errors[..size]));
        Ok(Self { distance, drift, resolution, solver_drift, hidden, cost })
    }
}

impl Scan {
    pub fn of(case: &Case, with_cost: bool) -> Self {
        let first = match Row::read(case, 0) {
            Ok(first) => first,
            Err(unsound) => return Self { readings: Vec::new(), unsound: Some(unsound) },
        };
        let rows = case.trajectory.times().len();
        if case.can_leave_manifold() {
            // Made here once, and not by each thread that first needs it.
            case.problem.subspace();
        }
        case.settings.progress.begin("drift", rows as u64);
        let flow = || with_cost.then(|| case.problem.flow(Chart::Logits, 0.0));
        let read = |flow: &mut Option<Flow>, index| {
            case.settings.progress.advance(1);
            (!case.settings.progress.interrupted())
                .then(|| Reading::of(case, &first, index, flow.as_mut()))
        };
        let all: Vec<Result<Reading, Unsound>> = (0..rows)
            .into_par_iter()
            .with_min_len(64)
            .map_init(flow, read)
            .collect::<Option<_>>()
            .unwrap_or_default();
        let unsound = all.iter().find_map(|reading| reading.as_ref().err().copied());
        Self { readings: all.into_iter().map_while(Result::ok).collect(), unsound }
    }
}
