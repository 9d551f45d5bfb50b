//! The cause of a failed `dynamics`. Candidates are tried on a few windows, and one counts only when
//! a replay of the whole run passes with it.

use super::predict::{Hypothesis, Mistake, Predictor};
use super::row::Row;
use super::sweep::{Finding, sweep};
use super::window::Window;
use super::{Case, Moment, Rule, Scheme, models};
use crate::dynamics::Chart;
use crate::dynamics::Form;
use crate::jobs::replay::Explanation;
use crate::math::linalg::slices;
use crate::math::ode::Method;
use crate::model::{Activation, Averaging, Loss, Model, Place, Tensor};
use std::ops::Range;

/// Failing windows on which each candidate is tried first.
const PROBES: usize = 4;
/// A cause must leave less than this share of the mismatch. Any free number can shave a little off.
const EXPLAINED: f64 = 0.2;
/// A corrupted entry is off by at least this many budgets, so it is no ordinary error that grew too large.
const GROSS: f64 = 5.0;
/// The other models that are replayed, of those that come nearest to the first probe.
const NEAREST_MODELS: usize = 3;
/// Newton steps toward the first row's right value.
const REPAIRS: usize = 8;
/// Gauss-Newton steps in a fit, the share by which they difference, and the one at which they stop.
const FIT_STEPS: usize = 12;
const FIT_NUDGE: f64 = 1e-4;
const FIT_ACCURACY: f64 = 1e-9;
/// A fit starts from this speed: the prediction is then linear in it, also where the right speed has converged.
const SLOW: f64 = 1e-3;
/// A fit that goes past this many times its scale has run away.
const RUNAWAY: f64 = 1e7;

/// A factor on the gradient that has a usual reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Factor {
    /// A mean where the sum belongs, perhaps also without the half.
    Mean {
        /// 1, or 2 without the half.
        numerator: usize,
        /// The samples, or the samples times the outputs.
        denominator: usize,
    },
    /// The cost lacks its factor 1/2.
    NoHalf,
    /// The sign is wrong.
    Sign,
}

impl Factor {
    fn value(self) -> f64 {
        match self {
            Self::Mean { numerator, denominator } => numerator as f64 / denominator as f64,
            Self::NoHalf => 2.0,
            Self::Sign => -1.0,
        }
    }
}

/// A constant factor on the gradient term.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Speed {
    /// The factor.
    pub value: f64,
    /// Its reason, if it is exactly a usual one.
    pub factor: Option<Factor>,
}

/// A mistake with which a replay of the run passes.
#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    /// The state does not move from the first bad row on.
    Frozen,
    /// These arrays never move, and the others follow the flow, perhaps at another speed.
    FrozenTensors(Vec<Tensor>, Option<Speed>),
    /// The run is this scheme.
    Scheme(Scheme),
    /// The run is right for this model, and with this scheme if that is not the declared one.
    Model(Model, Option<Scheme>),
    /// The run descends the cross-entropy, perhaps at another speed.
    CrossEntropy(Option<Speed>),
    /// The dissipation is an unweighted projection.
    UnweightedProjection,
    /// The dissipation lacks its fit.
    NoFit,
    /// The gradient term has another speed.
    Speed(Speed),
    /// The run has this k.
    Rate(f64),
    /// The whole field has this speed.
    Clock(f64),
    /// The rows are the steps of an optimiser.
    Training(Box<Explanation>),
    /// The run is right but for one entry.
    CorruptedEntry {
        /// Its row.
        moment: Moment,
        /// The entry.
        place: Place,
    },
}

/// The number that a candidate fits to the run.
#[derive(Clone, Copy, PartialEq)]
enum Unknown {
    Speed,
    Rate,
    /// Both in proportion: the times are wrong.
    Clock,
}

impl Unknown {
    fn set(self, base: &Hypothesis, value: f64) -> Hypothesis {
        match self {
            Self::Speed => Hypothesis { speed: value, ..base.clone() },
            Self::Rate => Hypothesis { k: value, ..base.clone() },
            Self::Clock => Hypothesis { speed: value, k: value * base.k, ..base.clone() },
        }
    }
}

struct Diagnosis<'a> {
    case: &'a Case<'a>,
    rule: Rule,
    findings: &'a [Finding],
    failing: Vec<&'a Finding>,
    probes: Vec<Window>,
    /// The probes' mismatch under the declared field.
    misfit: f64,
}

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

    fn misfit_under(&self, predictor: &mut Predictor, rule: Rule) -> f64 {
        let misfit = |window: &Window| {
            window
                .mismatch(predictor, rule.scheme())
                .map_or(f64::INFINITY, |left| slices::max_norm(&left))
        };
        slices::largest(self.probes.iter().map(misfit))
    }

    /// Whether the windows that failed now hold, and none of the others fails.
    fn confirms(&self, hypothesis: &Hypothesis, rule: Rule) -> bool {
        let mut predictor = Predictor::new(self.case, hypothesis.clone());
        let holds = |window: &Window| {
            window.compare(&mut predictor, rule, false).is_ok_and(|found| found.holds())
        };
        if !(self.probes.iter().all(holds)
            && self.misfit_under(&mut predictor, rule) <= EXPLAINED * self.misfit)
        {
            return false;
        }
        let windows: Vec<Range<usize>> =
            self.findings.iter().map(|finding| finding.rows.clone()).collect();
        let is_mended = |(after, before): (&Finding, &Finding)| {
            if before.fails(self.rule) { after.holds() } else { !after.fails(rule) }
        };
        sweep(self.case, rule, hypothesis, &windows).iter().zip(self.findings).all(is_mended)
    }

    /// The rules that a candidate may pass under. The budget of a step is too wide to confirm anything.
    fn rules(&self) -> Vec<Rule> {
        match self.rule {
            Rule::Replay(_) => vec![self.rule],
            _ => Scheme::all(self.case).map(Rule::Replay).chain([Rule::Tolerance]).collect(),
        }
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

    fn speed(&self, value: f64) -> Speed {
        Speed { value, factor: self.factors().into_iter().find(|factor| factor.value() == value) }
    }

    fn factors(&self) -> Vec<Factor> {
        let samples = self.case.problem.set().samples();
        let entries = samples * self.case.problem.shape().outputs();
        let means = [(1, samples), (1, entries), (2, samples), (2, entries)]
            .into_iter()
            .filter(|(numerator, denominator)| denominator > numerator)
            .map(|(numerator, denominator)| Factor::Mean { numerator, denominator });
        // These two scale the loss alone, and a speed scales the decay too.
        let model = self.case.problem.model();
        let is_plain_sum = model.averaging() == Averaging::Sum && model.decay() == 0.0;
        let no_half = (model.loss() == Loss::HalfSse).then_some(Factor::NoHalf);
        means.chain(no_half).filter(|_| is_plain_sum).chain([Factor::Sign]).collect()
    }

    /// A value with which the run passes: one that has a meaning if possible, and else the best fit.
    fn confirmed_value(&self, base: &Hypothesis, unknown: Unknown, rules: &[Rule]) -> Option<f64> {
        let meaningful = match unknown {
            Unknown::Speed => self.factors().into_iter().map(Factor::value).collect(),
            Unknown::Rate => vec![0.0],
            Unknown::Clock => Vec::new(),
        };
        rules.iter().find_map(|&rule| {
            let fitted = self.fit(base, unknown, rule)?;
            meaningful
                .iter()
                .copied()
                .chain([fitted])
                .find(|&value| self.confirms(&unknown.set(base, value), rule))
        })
    }

    /// The value that best reproduces the probes, by Gauss-Newton steps: on the first, and then on all.
    fn fit(&self, base: &Hypothesis, unknown: Unknown, rule: Rule) -> Option<f64> {
        let k = self.case.rate();
        let mut value = if unknown == Unknown::Rate { k } else { SLOW };
        let scale =
            if unknown == Unknown::Rate { k.max(SLOW / self.probes[0].length()) } else { SLOW };
        let mut predictor = Predictor::new(self.case, unknown.set(base, value));
        for probes in [&self.probes[..1], &self.probes] {
            let mut mismatch = |value: f64| {
                predictor.hypothesis = unknown.set(base, value);
                let each =
                    probes.iter().map(|window| window.mismatch(&mut predictor, rule.scheme()).ok());
                Some(each.collect::<Option<Vec<_>>>()?.concat())
            };
            for _ in 0..FIT_STEPS {
                let nudge = FIT_NUDGE * value.abs().max(scale);
                let here = mismatch(value)?;
                let effect = slices::difference(&here, &mismatch(value + nudge)?);
                let change = nudge * slices::dot(&effect, &here) / slices::dot(&effect, &effect);
                value = Some(value + change).filter(|value| value.abs() < RUNAWAY * scale)?;
                if change.abs() <= FIT_ACCURACY * value.abs() {
                    break;
                }
            }
            (slices::max_norm(&mismatch(value)?) <= EXPLAINED * self.misfit).then_some(())?;
        }
        Some(value)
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
