//! The check `dynamics`: every window against its prediction, and whether that could have failed.

use super::cause::Cause;
use super::diagnose::diagnose;
use super::predict::{Hypothesis, Span, accuracy, evaluation_work};
use super::rule::{MARGIN, SHARE};
use super::sweep::{Finding, sweep, windows};
use super::trial::{Comparison, Effect};
use super::{Case, Moment, Obstacle, Rule, Scheme, Settings, Tolerances};
use crate::base::error::{Result, require};
use crate::base::limits;
use crate::base::words::brief;
use crate::dynamics::Form;
use crate::jobs::verdict::Verdict;
use crate::math::linalg::slices;
use crate::math::ode::Method;
use crate::model::Place;

/// A replay lengthens its windows until it would see this share too.
const REPLAY_SHARE: f64 = 0.01;
/// The factor by which windows are lengthened.
const LENGTHENING: usize = 8;
/// A term that moves no logit or weight by this much in the whole run has no part in it. A tenth of
/// that is what the default tolerance comes to over a thousand rows.
const NEGLIGIBLE: f64 = 0.01;
/// The chart is first chosen on so many rows.
const OPENING_ROWS: usize = 9;
/// A baseline takes an error of up to this many roundings, or reference errors, for none.
const FLOOR_ROUNDINGS: f64 = 10.0;
/// The tolerances that may explain a failure, each with atol in the usual proportion.
const SOLVERS: [Tolerances; 6] = [
    Tolerances { rtol: 1e-7, atol: 1e-10 },
    Tolerances { rtol: 1e-6, atol: 1e-9 },
    Tolerances { rtol: 1e-5, atol: 1e-8 },
    Tolerances { rtol: 1e-4, atol: 1e-7 },
    Tolerances::USUAL,
    Tolerances { rtol: 1e-2, atol: 1e-5 },
];
/// Multiplications, about five seconds' worth, that may go into replaying each row from the first.
const INTERPOLATION_WORK: f64 = 1e11;

/// A term of the field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    /// The gradient term.
    Gradient,
    /// The observer's term, which k scales.
    Dissipation,
}

/// How far a row is from its prediction, at the entry that is worst for its budget.
#[derive(Clone, Copy, Debug)]
pub struct Mismatch {
    /// The row.
    pub moment: Moment,
    /// The entry.
    pub place: Place,
    /// The distance.
    pub size: f64,
    /// The most that it may be.
    pub budget: f64,
}

/// The first window that fails.
#[derive(Clone, Debug)]
pub struct Failure {
    /// Its last row.
    pub moment: Moment,
    /// The step that led to that row, from 1, if the step was declared.
    pub step: Option<u64>,
    /// `None` if the declared scheme breaks down there.
    pub mismatch: Option<Mismatch>,
    /// The largest mismatch of the whole run, in budgets.
    pub worst_ratio: f64,
    /// Whether some rows are not a whole number of the declared steps apart.
    pub between_steps: bool,
    /// A mistake with which a replay passes.
    pub cause: Option<Cause>,
    /// Without a cause, the tightest tolerances of an adaptive solver with which the run passes.
    pub tolerances: Option<Tolerances>,
}

/// What became of the windows.
#[derive(Clone, Debug)]
pub enum DynamicsFinding {
    /// All are within their budgets.
    Within {
        /// The one that comes closest.
        closest: Mismatch,
        /// Whether an error of 10% would have shown, in each term that has a part in the run. With a
        /// solver's tolerances, whether standing still would have.
        could_fail: bool,
    },
    /// None fails, but one cannot be compared.
    Obstructed {
        /// Its last row.
        moment: Moment,
        /// Why not.
        obstacle: Obstacle,
    },
    /// One fails.
    Failed(Failure),
}

/// What `dynamics` found.
#[derive(Clone, Debug)]
pub struct Dynamics {
    /// What the run was held to.
    pub rule: Rule,
    /// Whether rows were replayed as interpolated between steps.
    pub is_interpolated: bool,
    /// The finding.
    pub finding: DynamicsFinding,
    /// Any entry of a row that was further off than this would have failed.
    pub resolution: f64,
    /// A term that has too little effect on this run to be checked.
    pub unchecked: Option<Term>,
    /// The terms in which the declared tolerances of a solver would hide an error of 10%.
    pub blurred: Vec<Term>,
    /// Each pair of neighbouring rows that could be compared.
    pub mismatches: Vec<Mismatch>,
    /// Their largest error in outputs and upper weights.
    pub error: f64,
    /// The size up to which that error is rounding.
    pub error_floor: f64,
}

impl Dynamics {
    /// The verdict.
    pub fn verdict(&self) -> Verdict {
        match self.finding {
            DynamicsFinding::Within { could_fail: true, .. } => Verdict::Passed,
            DynamicsFinding::Within { .. } | DynamicsFinding::Obstructed { .. } => {
                Verdict::Inconclusive
            }
            DynamicsFinding::Failed(_) => Verdict::Failed,
        }
    }
}

/// The windows of a run under one rule.
struct Survey<'a> {
    case: &'a Case<'a>,
    rows: usize,
    rule: Rule,
    findings: Vec<Finding>,
    /// Whether `drift` has checked k already.
    rate_is_shown: bool,
}

pub fn check(case: &Case, rows: usize, rate_is_shown: bool) -> Result<Dynamics> {
    require_few_steps(case, rows)?;
    let survey = Survey::as_declared(case, rows, rate_is_shown);
    if !survey.holds() && may_be_interpolated(case, rows) {
        let case = Case { interpolates: true, ..case.clone() };
        let survey = Survey::as_declared(&case, rows, rate_is_shown);
        if survey.holds() {
            return conclude(survey);
        }
    }
    require_whole_step(case, rows)?;
    conclude(survey)
}

fn lies_between_steps(case: &Case, rows: usize) -> bool {
    // A run may well shorten its last step to end on time.
    (1..rows - 1).any(|row| Span::between(case, row - 1, row).rest > 0.0)
}

fn may_be_interpolated(case: &Case, rows: usize) -> bool {
    let Some(method) = case.settings.method.filter(|method| method.is_fixed()) else {
        return false;
    };
    let evaluations =
        (rows * method.stages()) as f64 * Span::between(case, 0, rows - 1).steps as f64;
    lies_between_steps(case, rows)
        && evaluations > 0.0
        && evaluations * evaluation_work(case, case.rate()) as f64 <= INTERPOLATION_WORK
}

fn conclude(mut survey: Survey) -> Result<Dynamics> {
    let case = survey.case;
    let mismatches =
        survey.findings.iter().filter_map(|finding| survey.mismatch(finding)).collect();
    let error = slices::largest(survey.comparisons().map(|comparison| comparison.output_error));
    let error_floor = survey.error_floor();
    survey.lengthen();
    case.settings.progress.proceed()?;
    let is_blurred = |&term: &Term| {
        case.settings.solver().is_some()
            && !survey.shows(term, SHARE)
            && !survey.is_negligible(term)
    };
    Ok(Dynamics {
        rule: survey.rule,
        is_interpolated: case.interpolates,
        finding: survey.finding(),
        resolution: survey.resolution(),
        unchecked: survey
            .terms()
            .find(|&term| !survey.shows(term, SHARE) && survey.is_negligible(term)),
        blurred: survey.terms().filter(is_blurred).collect(),
        mismatches,
        error,
        error_floor,
    })
}

fn require_few_steps(case: &Case, rows: usize) -> Result<()> {
    let steps = case.settings.step.map_or(0.0, |step| (case.time(rows - 1) - case.time(0)) / step);
    require!(
        steps <= limits::STEPS as f64,
        Limit,
        "at this {Step} the run has {} steps, past the limit of {}",
        brief(steps),
        limits::STEPS;
        Step
    );
    Ok(())
}

fn require_whole_step(case: &Case, rows: usize) -> Result<()> {
    let has_whole_step = (1..rows).any(|row| Span::between(case, row - 1, row).steps > 0);
    require!(
        has_whole_step || Rule::true_flow(case.settings).is_some(),
        Setting,
        "{Step} is longer than the time between any two rows, so it is not the run's step; correct it or the times";
        Step
    );
    Ok(())
}

impl<'a> Survey<'a> {
    /// Compares neighbouring rows.
    fn new(case: &'a Case, rows: usize, rule: Rule) -> Self {
        let findings = sweep(case, rule, &Hypothesis::declared(case), &windows(rows, 1));
        Self { case, rows, rule, findings, rate_is_shown: false }
    }

    fn as_declared(case: &'a Case, rows: usize, rate_is_shown: bool) -> Self {
        let survey = match (Rule::true_flow(case.settings), case.settings.method) {
            (None, Some(method)) => Self::in_best_chart(case, rows, method),
            (rule, _) => Self::new(case, rows, rule.unwrap_or(Rule::Tolerance)),
        };
        Self { rate_is_shown, ..survey }
    }

    fn holds(&self) -> bool {
        self.findings.iter().all(Finding::holds)
    }

    /// The tightest of the usual tolerances with which every window holds, if none were declared.
    fn explaining_tolerances(&self) -> Option<Tolerances> {
        if self.rule != Rule::Tolerance || self.case.settings.solver().is_some() {
            return None;
        }
        let fails = |solver: &Tolerances| {
            let settings = Settings {
                rtol: Some(solver.rtol),
                atol: Some(solver.atol),
                step: None,
                ..self.case.settings.clone()
            };
            let case = Case { settings: &settings, ..self.case.clone() };
            let mut survey = Survey::new(&case, self.rows, Rule::Tolerance);
            survey.lengthen();
            !(survey.holds() && survey.could_fail())
        };
        // Too loose a tolerance earns no pass either, so bisection would not do.
        SOLVERS.into_iter().find(|solver| !fails(solver))
    }

    /// In the declared chart, or else in the one that the run follows longest.
    fn in_best_chart(case: &'a Case, rows: usize, method: Method) -> Self {
        let survey = |chart, rows| Self::new(case, rows, Rule::Replay(Scheme { method, chart }));
        if let Some(chart) = case.settings.chart {
            return survey(chart, rows);
        }
        let mut openings: Vec<_> = Scheme::charts(case)
            .iter()
            .map(|&chart| (chart, survey(chart, rows.min(OPENING_ROWS))))
            .collect();
        openings.sort_by(|(_, a), (_, b)| {
            b.held().cmp(&a.held()).then(a.misfit().total_cmp(&b.misfit()))
        });
        let mut best = survey(openings[0].0, rows);
        for (chart, opening) in &openings[1..] {
            if best.held() < best.findings.len() && opening.held() == opening.findings.len() {
                let other = survey(*chart, rows);
                if other.held() > best.held() {
                    best = other;
                }
            }
        }
        best
    }

    /// The number of windows before the first that fails.
    fn held(&self) -> usize {
        self.findings.iter().take_while(|finding| !finding.fails(self.rule)).count()
    }

    /// The error of the first window that fails, or else the largest.
    fn misfit(&self) -> f64 {
        let error =
            |finding: &Finding| finding.outcome.map_or(f64::INFINITY, |found| found.output_error);
        slices::largest(self.findings.iter().take(self.held() + 1).map(error))
    }

    fn comparisons(&self) -> impl Iterator<Item = Comparison> {
        self.findings.iter().filter_map(|finding| finding.outcome.ok())
    }

    fn resolution(&self) -> f64 {
        slices::largest(self.comparisons().map(|comparison| comparison.resolution))
    }

    fn error_floor(&self) -> f64 {
        let case = self.case;
        match self.rule {
            Rule::Replay(_) if case.form() == Form::Weights => {
                self.resolution() * case.feature_sizes.iter().sum::<f64>().max(1.0)
            }
            Rule::Replay(_) => self.resolution(),
            _ => FLOOR_ROUNDINGS * (accuracy(case) + case.trajectory.precision().error(1.0)),
        }
    }

    /// The terms that the declared field has.
    fn terms(&self) -> impl Iterator<Item = Term> + use<> {
        [Term::Gradient]
            .into_iter()
            .chain((self.case.settings.k > 0.0).then_some(Term::Dissipation))
    }

    fn effects(&self, term: Term) -> impl Iterator<Item = Effect> {
        self.comparisons().map(move |comparison| comparison.effects[term as usize])
    }

    /// Whether an error of this share in the term would have shown.
    fn shows(&self, term: Term, share: f64) -> bool {
        let power = slices::largest(self.effects(term).map(|effect| effect.power));
        share * power >= MARGIN || term == Term::Dissipation && self.rate_is_shown
    }

    fn speed(&self, term: Term) -> f64 {
        slices::largest(self.effects(term).map(|effect| effect.speed))
    }

    fn is_negligible(&self, term: Term) -> bool {
        self.speed(term) * (self.case.time(self.rows - 1) - self.case.time(0)) < NEGLIGIBLE
    }

    /// A flow that is exactly at rest has no speed to get wrong, and any move from it fails.
    fn could_fail(&self) -> bool {
        let is_at_rest = self.terms().all(|term| self.speed(term) == 0.0);
        let shows = |term| self.shows(term, SHARE);
        // Loose tolerances cannot resolve 10%, and the report says where they do not.
        let moves = self.comparisons().any(|comparison| comparison.motion >= MARGIN);
        is_at_rest
            || moves
            || self.terms().any(shows)
                && self.terms().all(|term| shows(term) || self.is_negligible(term))
    }

    /// Rows can lie so close that no error shows between neighbours. Longer windows then show it.
    fn lengthen(&mut self) {
        let share = if self.rule.scheme().is_some() { REPLAY_SHARE } else { SHARE };
        let mut length = 1;
        while length < self.rows - 1
            && self.holds()
            && self.terms().any(|term| !self.shows(term, share) && self.could_show(term))
        {
            length *= LENGTHENING;
            let longer = sweep(
                self.case,
                self.rule,
                &Hypothesis::declared(self.case),
                &windows(self.rows, length),
            );
            self.findings.extend(longer.into_iter().filter(|finding| finding.outcome.is_ok()));
        }
    }

    /// Whether the term is above rounding, so that longer windows can help.
    fn could_show(&self, term: Term) -> bool {
        let power = slices::largest(self.effects(term).map(|effect| effect.power));
        term == Term::Gradient || power * self.rows as f64 >= MARGIN
    }

    fn mismatch(&self, finding: &Finding) -> Option<Mismatch> {
        let Comparison { size, budget, entry, .. } = finding.outcome.ok()?;
        let moment = self.case.moment(finding.rows.end);
        Some(Mismatch { moment, place: self.case.layout().place(entry), size, budget })
    }

    fn finding(&self) -> DynamicsFinding {
        if let Some(first) = self.findings.get(self.held()) {
            return DynamicsFinding::Failed(self.failure(first));
        }
        let obstructed = |finding: &Finding| {
            Some(DynamicsFinding::Obstructed {
                obstacle: finding.outcome.err()?,
                moment: self.case.moment(finding.rows.end),
            })
        };
        self.findings.iter().find_map(obstructed).unwrap_or_else(|| {
            let closest = (self.findings.iter().filter_map(|finding| self.mismatch(finding)))
                .max_by(|a, b| (a.size / a.budget).total_cmp(&(b.size / b.budget)))
                .expect("two rows make a window");
            DynamicsFinding::Within { closest, could_fail: self.could_fail() }
        })
    }

    fn failure(&self, first: &Finding) -> Failure {
        let case = self.case;
        let moment = case.moment(first.rows.end);
        let cause = diagnose(case, self.rule, &self.findings);
        Failure {
            moment,
            step: case
                .settings
                .step
                .map(|step| ((moment.time - case.time(0)) / step).round().max(1.0) as u64),
            mismatch: self.mismatch(first),
            worst_ratio: slices::largest(self.comparisons().map(|comparison| comparison.ratio())),
            between_steps: lies_between_steps(case, self.rows),
            tolerances: cause.is_none().then(|| self.explaining_tolerances()).flatten(),
            cause,
        }
    }
}
