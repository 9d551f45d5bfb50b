//! The cause of a failed `dynamics`. Candidates are tried on a few windows, and one counts only when
//! a replay of the whole run passes with it.

use super::confirm::Diagnosis;
use super::fit::Unknown;
use super::predict::{Hypothesis, Mistake, Predictor};
use super::row::Row;
use super::sweep::Finding;
use super::window::Window;
use super::{Case, Cause, Rule, Scheme, models};
use crate::dynamics::{Chart, Form};
use crate::math::linalg::slices;
use crate::math::ode::Method;
use crate::model::{Activation, Loss};

/// Failing windows on which each candidate is tried first.
const PROBES: usize = 4;
/// A corrupted entry is off by at least this many budgets, so it is no ordinary error that grew too large.
const GROSS: f64 = 5.0;
/// The other models that are replayed, of those that come nearest to the first probe.
const NEAREST_MODELS: usize = 3;
/// Newton steps toward the first row's right value.
const REPAIRS: usize = 8;

pub fn diagnose(case: &Case, rule: Rule, findings: &[Finding]) -> Option<Cause> {
    let failing: Vec<&Finding> = findings.iter().filter(|finding| finding.fails(rule)).collect();
    let window = |finding: &&Finding| Window::new(case, finding.rows.start, finding.rows.end);
    let probes = failing.iter().step_by(failing.len().div_ceil(PROBES)).map(window).collect();
    let mut diagnosis = Diagnosis { case, rule, findings, failing, probes, misfit: 0.0 };
    diagnosis.misfit =
        diagnosis.misfit_under(&mut Predictor::new(case, Hypothesis::declared(case)), rule);
    (diagnosis.frozen())
        .or_else(|| diagnosis.other_scheme())
        .or_else(|| diagnosis.frozen_tensors())
        .or_else(|| diagnosis.wrong_field_or_entry())
}

impl Diagnosis<'_> {
    /// Against the paper's model a mean or the cross-entropy is a mistake with a name of its own. Against
    /// another it is just a third model.
    fn wrong_field_or_entry(&self) -> Option<Cause> {
        let mistake = || self.wrong_field().or_else(|| self.corrupted_entry());
        if self.case.is_papers() {
            mistake().or_else(|| self.other_model())
        } else {
            self.other_model().or_else(mistake)
        }
    }

    fn other_model(&self) -> Option<Cause> {
        let Case { problem, trajectory, settings, .. } = *self.case;
        let rough = Scheme { method: Method::Rk4, chart: Scheme::charts(self.case)[0] };
        let scheme = self.rule.scheme().unwrap_or(rough);
        let mut other = problem.duplicate();
        let mut ranked = Vec::new();
        for model in models::alternatives(self.case) {
            if settings.progress.interrupted() {
                return None;
            }
            if scheme.chart == Chart::Outputs && !model.activation(0).is_invertible() {
                continue;
            }
            other = other.remodelled(model.clone());
            let case = Case::new(&other, trajectory, settings);
            let mut predictor = Predictor::new(&case, Hypothesis::declared(&case));
            if let Ok(left) = self.probes[0].mismatch(&mut predictor, Some(scheme)) {
                ranked.push((slices::max_norm(&left), model));
            }
        }
        ranked.sort_by(|(a, _), (b, _)| a.total_cmp(b));
        for (_, model) in ranked.into_iter().take(NEAREST_MODELS) {
            other = other.remodelled(model.clone());
            let case = &Case::new(&other, trajectory, settings);
            let under = Diagnosis {
                case,
                failing: self.failing.clone(),
                probes: self.probes.clone(),
                ..*self
            };
            let declared = Hypothesis::declared(case);
            if let Some(rule) =
                under.rules().into_iter().find(|&rule| under.confirms(&declared, rule))
            {
                return Some(Cause::Model(model, rule.scheme().filter(|_| rule != self.rule)));
            }
        }
        None
    }

    /// Whether p - y in place of the signal descends the cross-entropy, and changes nothing else.
    fn can_mistake_loss(&self) -> bool {
        let model = self.case.problem.model();
        model.loss() == Loss::HalfSse
            && model.output() == Activation::Sigmoid
            && model.decay() == 0.0
    }

    fn values(&self, row: usize) -> Vec<f64> {
        let state = self.case.trajectory.recording().state(row);
        [state.first, state.upper].concat()
    }

    fn last_row(&self) -> usize {
        self.findings.iter().map(|finding| finding.rows.end).max().unwrap_or(0)
    }

    fn frozen(&self) -> Option<Cause> {
        let first = &self.probes[0];
        (first.from + 1..=self.last_row())
            .all(|row| self.values(row) == first.start.values)
            .then_some(Cause::Frozen)
    }

    fn other_scheme(&self) -> Option<Cause> {
        let declared = Hypothesis::declared(self.case);
        Scheme::all(self.case)
            .find(|&scheme| {
                Some(scheme) != self.rule.scheme() && self.confirms(&declared, Rule::Replay(scheme))
            })
            .map(Cause::Scheme)
    }

    fn frozen_tensors(&self) -> Option<Cause> {
        let start = self.values(0);
        let tensor = |entry: usize| self.case.layout().place(entry).tensor();
        let mut moves = vec![false; start.len()];
        for row in 1..=self.last_row() {
            for ((moves, now), then) in moves.iter_mut().zip(self.values(row)).zip(&start) {
                *moves |= now != *then;
            }
        }
        let distinct = |wanted: bool| {
            let mut tensors = Vec::new();
            for found in (0..start.len()).filter(|&entry| moves[entry] == wanted).map(tensor) {
                if !tensors.contains(&found) {
                    tensors.push(found);
                }
            }
            tensors
        };
        let moving = distinct(true);
        let mut still = distinct(false);
        still.retain(|tensor| !moving.contains(tensor));
        let frozen = (0..start.len()).filter(|&entry| still.contains(&tensor(entry))).collect();
        let hypothesis = Hypothesis { frozen, ..Hypothesis::declared(self.case) };
        // Only for a file of weights are the split chart's variables the entries of a row.
        let steps_entries = |rule: &Rule| {
            self.case.form() == Form::Weights
                || rule.scheme().is_none_or(|scheme| scheme.chart != Chart::Split)
        };
        let rules: Vec<Rule> = self.rules().into_iter().filter(steps_entries).collect();
        if still.is_empty() {
            None
        } else if rules.iter().any(|&rule| self.confirms(&hypothesis, rule)) {
            Some(Cause::FrozenTensors(still, None))
        } else {
            let speed = self.confirmed_value(&hypothesis, Unknown::Speed, &rules)?;
            Some(Cause::FrozenTensors(still, Some(self.speed(speed))))
        }
    }

    /// The simplest mistake in the field, and then those with a number to fit.
    fn wrong_field(&self) -> Option<Cause> {
        let dissipates = self.case.rate() > 0.0;
        let mistakes = [
            (Mistake::CrossEntropy, Cause::CrossEntropy(None), self.can_mistake_loss()),
            (Mistake::Unweighted, Cause::UnweightedProjection, dissipates),
            (Mistake::NoFit, Cause::NoFit, dissipates),
        ];
        for (mistake, cause, applies) in mistakes {
            let hypothesis =
                Hypothesis { mistake: Some(mistake), ..Hypothesis::declared(self.case) };
            if applies && self.rules().into_iter().any(|rule| self.confirms(&hypothesis, rule)) {
                return Some(cause);
            }
        }
        let declared = Hypothesis::declared(self.case);
        let cross_entropy = Hypothesis { mistake: Some(Mistake::CrossEntropy), ..declared.clone() };
        let fitted = |hypothesis, unknown| self.confirmed_value(hypothesis, unknown, &self.rules());
        (fitted(&declared, Unknown::Speed).map(|value| Cause::Speed(self.speed(value))))
            .or_else(|| {
                (self.case.can_leave_manifold() && self.case.problem.is_invertible())
                    .then(|| fitted(&declared, Unknown::Rate))?
                    .map(Cause::Rate)
            })
            .or_else(|| dissipates.then(|| fitted(&declared, Unknown::Clock))?.map(Cause::Clock))
            .or_else(|| {
                let speed =
                    self.can_mistake_loss().then(|| fitted(&cross_entropy, Unknown::Speed))??;
                Some(Cause::CrossEntropy(Some(self.speed(speed))))
            })
    }

    /// One bad entry spoils the window that ends in it and perhaps the next, and both hold once it is mended.
    fn corrupted_entry(&self) -> Option<Cause> {
        let first = self.failing[0];
        let comparison =
            first.outcome.ok().filter(|found| found.ratio() >= GROSS && first.rows.len() == 1)?;
        let entry = comparison.entry;
        let mut predictor = Predictor::new(self.case, Hypothesis::declared(self.case));
        let cause = |row| Cause::CorruptedEntry {
            moment: self.case.moment(row),
            place: self.case.layout().place(entry),
        };
        let mut ending = self.probes[0].clone();
        let mut mended = Vec::new();
        ending.end = self.moved(
            &ending.end,
            entry,
            -ending.mismatch(&mut predictor, self.rule.scheme()).ok()?[entry],
        );
        match self.failing[1..] {
            [] if first.rows.start == 0
                && self.last_row() > 1
                && self.start_is_corrupted(&mut predictor, entry) =>
            {
                return Some(cause(0));
            }
            [] => {}
            [next] if next.rows.start == first.rows.end => {
                mended.push(Window {
                    start: ending.end.clone(),
                    ..Window::new(self.case, next.rows.start, next.rows.end)
                });
            }
            _ => return None,
        }
        mended.push(ending);
        mended
            .iter()
            .all(|window| self.holds(&mut predictor, window))
            .then(|| cause(first.rows.end))
    }

    fn start_is_corrupted(&self, predictor: &mut Predictor, entry: usize) -> bool {
        let mut window = self.probes[0].clone();
        for _ in 0..REPAIRS {
            let Ok(mismatch) = window.mismatch(predictor, self.rule.scheme()) else { return false };
            window.start = self.moved(&window.start, entry, mismatch[entry]);
        }
        self.holds(predictor, &window)
    }

    fn holds(&self, predictor: &mut Predictor, window: &Window) -> bool {
        window.compare(predictor, self.rule, false).is_ok_and(|found| found.holds())
    }

    fn moved(&self, row: &Row, entry: usize, change: f64) -> Row {
        let mut values = row.values.clone();
        values[entry] += change;
        Row::of(self.case, values)
    }
}
