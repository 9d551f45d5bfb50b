//! What the sentences of all checks share.

use crate::base::setting::{Setting, Spelling};
use crate::base::words::{name, significant};
use crate::dynamics::{Form, Problem, Trajectory};
use crate::jobs::audit::{Moment, Scheme, Settings, Tolerances};
use crate::model::Place;
use crate::report::{Check, Report};

/// What the sentences are about.
pub(super) struct Context<'a> {
    pub problem: &'a Problem,
    pub trajectory: &'a Trajectory,
    pub settings: &'a Settings,
    pub spelling: Spelling,
    pub report: Report,
}

/// A row as people count it, with its time.
pub(super) fn row_text(moment: Moment) -> String {
    format!("row {} (t = {})", moment.row + 1, significant(moment.time, 6))
}

/// Adds where a failure first shows to the check's JSON.
pub(super) fn located(check: Check, moment: Moment, place: Option<Place>) -> Check {
    let (sample, unit) = match place {
        Some(Place::Activation { unit, sample }) => (Some(sample + 1), Some(unit + 1)),
        _ => (None, None),
    };
    check
        .with("row", moment.row + 1)
        .with("time", moment.time)
        .with("sample", sample)
        .with("unit", unit)
}

/// At least `least` digits, and enough to tell `value` from `declared`.
pub(super) fn apart(value: f64, declared: f64, least: usize) -> String {
    let differs = |&digits: &usize| significant(value, digits) != significant(declared, digits);
    significant(value, (least..17).find(differs).unwrap_or(17))
}

impl Context<'_> {
    pub(super) fn note(&mut self, note: impl Into<String>) {
        self.report.notes.push(note.into());
    }

    pub(super) fn form(&self) -> Form {
        self.trajectory.recording().form()
    }

    pub(super) fn spell(&self, setting: Setting) -> String {
        self.spelling.of(setting)
    }

    pub(super) fn options(&self, scheme: Scheme) -> String {
        let method = self.spelling.of(Setting::Method.to(name(&scheme.method)));
        let chart = self.spelling.of(Setting::Chart.to(name(&scheme.chart)));
        format!("{method} {chart}")
    }

    pub(super) fn tolerances(&self, Tolerances { rtol, atol }: Tolerances) -> String {
        let rtol = self.spelling.of(Setting::Rtol.to(format!("{rtol:e}")));
        format!("{rtol} {}", self.spelling.of(Setting::Atol.to(format!("{atol:e}"))))
    }
}
