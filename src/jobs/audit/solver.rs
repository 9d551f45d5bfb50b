//! The accuracy that an adaptive solver's tolerances give.
//!
//! Solvers hold the root mean square of a step's estimated errors, each over atol + rtol |y|, to 1. An
//! entry near zero then errs as its neighbours do, so |y| is taken as the largest of its unit.

use super::row::{Activated, Row};
use super::{Case, Tolerances};
use crate::dynamics::{Chart, Form};
use crate::math::linalg::slices;

/// A row may err by so many tolerances: several steps lead to it, their errors are only estimated, and
/// it is interpolated between them. The right runs of `benches/solvers.py` need up to 24.
const TOLERANCES_PER_ROW: f64 = 30.0;
/// No tolerance gets a run nearer than these roundings of its own floats.
const ROUNDINGS: f64 = 4.0;

/// How far a solver may leave each entry of a row from the true flow.
pub struct Errors {
    /// In the file's variables.
    pub values: Vec<f64>,
    /// In logits and upper weights.
    pub logits: Vec<f64>,
}

impl Tolerances {
    /// The solver stepped the declared chart, or else what the file holds.
    pub(super) fn errors(self, case: &Case, row: &Row) -> Errors {
        if case.form() == Form::Weights {
            let values = self.of_stepped(case, &row.values);
            return Errors { logits: Row::logit_errors_of_weights(case, &values), values };
        }
        let holds_outputs = case.form() == Form::Outputs;
        let steps_outputs =
            case.settings.chart.map_or(holds_outputs, |chart| chart == Chart::Outputs);
        let Activated { outputs, slopes } = Activated::of(case, &row.logits);
        let mut in_outputs =
            self.of_stepped(case, if steps_outputs { &outputs } else { &row.logits });
        let mut logits = in_outputs.clone();
        if steps_outputs {
            slices::update(&mut logits, &slopes, |error, slope| *error /= slope);
        } else {
            slices::multiply(&mut in_outputs, &slopes);
        }
        Errors { values: if holds_outputs { in_outputs } else { logits.clone() }, logits }
    }

    /// The share of its size, or of 1, by which an entry may be off.
    pub(super) fn share(self, case: &Case) -> f64 {
        self.of_size(case, 1.0)
    }

    fn of_size(self, case: &Case, size: f64) -> f64 {
        TOLERANCES_PER_ROW * (self.atol + (self.rtol + ROUNDINGS * case.roundoff()) * size)
    }

    fn of_stepped(self, case: &Case, stepped: &[f64]) -> Vec<f64> {
        let mut errors = stepped.to_vec();
        // A file without the upper layers has none of their units.
        for unit in case.layout().units().filter(|unit| unit.end <= stepped.len()) {
            errors[unit.clone()].fill(self.of_size(case, slices::max_norm(&stepped[unit])));
        }
        errors
    }
}
