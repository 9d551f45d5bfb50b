//! The report of `audit`.

use super::explanation::{Wording, model_settings, spelled, tensor_name};
use super::figures::{cost_figure, decay_figure, decay_law, drift_figure};
use super::replay;
use crate::base::error::Result;
use crate::base::setting::{Setting, Spelling};
use crate::base::words::{bound, brief, counted, listed, name, significant};
use crate::dynamics::{Chart, Digits, Form, Precision, Problem, State, Trajectory};
use crate::io::baseline::error_name;
use crate::jobs::audit::{
    Audit, Cause, Descent, Drift, DriftFinding, DriftPoint, Dynamics, DynamicsFinding, Factor,
    Failure, Mismatch, Moment, Obstacle, Rule, Scheme, Settings, Speed, Term, Unsound, run,
};
use crate::jobs::audit::{CheckId, MayRise};
use crate::jobs::replay::Explanation;
use crate::math::linalg::slices;
use crate::math::ode::Breakdown;
use crate::model::{Activation, Model, Place};
use crate::report::{Check, Measure, Report, Style, Verdict};

/// What the sentences are about.
struct Context<'a> {
    problem: &'a Problem,
    trajectory: &'a Trajectory,
    settings: &'a Settings,
    spelling: Spelling,
    report: Report,
}

/// The report of [`run`](crate::audit::run): `finite`, `drift`, `laws`, `dynamics` and `descent`.
pub fn audit(problem: &Problem, trajectory: &Trajectory, settings: &Settings) -> Result<Report> {
    Ok(run(problem, trajectory, settings)?.report(
        problem,
        trajectory,
        settings,
        Spelling::default(),
    ))
}

/// Calls `advance(state, step)` so many times from `start`, and audits the run.
pub fn audit_stepper(
    problem: &Problem,
    start: State,
    step: f64,
    steps: usize,
    mut advance: impl FnMut(&mut State, f64),
    settings: &Settings,
) -> Result<Report> {
    let mut states = vec![start];
    for done in 0..steps {
        settings.progress.proceed()?;
        states.push(states[done].clone());
        advance(&mut states[done + 1], step);
    }
    let times: Vec<f64> = (0..=steps).map(|index| index as f64 * step).collect();
    audit(problem, &Trajectory::of_states(problem.shape(), &times, &states)?, settings)
}

impl Audit {
    /// The report of `audit`, for the arguments that it was examined with.
    pub fn report(
        &self,
        problem: &Problem,
        trajectory: &Trajectory,
        settings: &Settings,
        spelling: Spelling,
    ) -> Report {
        let mut context = Context {
            problem,
            trajectory,
            settings,
            spelling,
            report: problem.report("audit", spelling),
        };
        context.describe_file();
        if settings.wants(CheckId::Finite) || self.unsound.is_some() {
            context.finite(self.unsound);
        }
        if self.sound_rows < 2 {
            return context.undecided(
                &[CheckId::Drift, CheckId::Laws, CheckId::Dynamics, CheckId::Descent],
                "fewer than two rows are sound",
            );
        }
        if self.unsound.is_some() {
            context.note(format!(
                "The other checks cover the {} rows before the first that is not sound.",
                self.sound_rows
            ));
        }
        if let Some(drift) = &self.drift {
            context.drift(drift);
        }
        if let Some(laws) = &self.laws {
            laws.add_to(&mut context.report);
        }
        if self.is_incomplete {
            let advice = "the file has no upper layers, so only the integrals can be checked; save W2, b2, … too";
            return context.undecided(&[CheckId::Dynamics, CheckId::Descent], advice);
        }
        if let Some(dynamics) = &self.dynamics {
            context.dynamics(dynamics);
        }
        if let Some(replay) = &self.replay {
            replay::Context { replay, problem, trajectory, spelling }.add_to(&mut context.report);
        }
        if let Some(descent) = &self.descent {
            context.descent(descent);
        }
        context.report.checks.extend(
            self.may_rise.map(|reason| Check::new("descent", Verdict::Vacuous, may_rise(reason))),
        );
        context.report
    }
}

fn may_rise(reason: MayRise) -> &'static str {
    match reason {
        MayRise::Batches => "E may rise under mini-batches",
        MayRise::Memory => "E may rise under momentum, and under Adam",
        MayRise::Kinks => "E may rise where a step crosses a kink of ReLU",
        MayRise::Undeclared => "no optimiser was declared",
    }
}

/// A row as people count it, with its time.
fn row_text(moment: Moment) -> String {
    format!("row {} (t = {})", moment.row + 1, significant(moment.time, 6))
}

/// Adds where a failure first shows to the check's JSON.
fn located(check: Check, moment: Moment, place: Option<Place>) -> Check {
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

fn cause_id(cause: &Cause) -> &'static str {
    match cause {
        Cause::Training(_) => "model",
        Cause::Frozen => "frozen",
        Cause::FrozenTensors(..) => "frozen-tensor",
        Cause::Scheme(_) => "scheme",
        Cause::Model(..) => "model",
        Cause::CrossEntropy(_) => "cross-entropy",
        Cause::UnweightedProjection => "unweighted-projection",
        Cause::NoFit => "no-fit",
        Cause::Speed(_) => "speed",
        Cause::Rate(_) => "k",
        Cause::Clock(_) => "clock",
        Cause::CorruptedEntry { .. } => "corrupted-entry",
    }
}

/// The model that a run was taken for.
fn assumed(model: &Model) -> String {
    let shape = model.shape();
    if model.is_papers() {
        return format!(
            "a {shape} sigmoid network, trained in full batches on half the sum of squared errors"
        );
    }
    format!("a {shape} network with {model}, trained in full batches")
}

/// At least `least` digits, and enough to tell `value` from `declared`.
fn apart(value: f64, declared: f64, least: usize) -> String {
    let differs = |&digits: &usize| significant(value, digits) != significant(declared, digits);
    significant(value, (least..17).find(differs).unwrap_or(17))
}

impl Context<'_> {
    fn note(&mut self, note: impl Into<String>) {
        self.report.notes.push(note.into());
    }

    fn form(&self) -> Form {
        self.trajectory.recording().form()
    }

    fn spell(&self, setting: Setting) -> String {
        self.spelling.of(setting)
    }

    fn options(&self, scheme: Scheme) -> String {
        let method = self.spelling.of(Setting::Method.to(name(&scheme.method)));
        let chart = self.spelling.of(Setting::Chart.to(name(&scheme.chart)));
        format!("{method} {chart}")
    }

    /// All the options that declare a model, and a scheme with it.
    fn model_options(&self, model: &Model, scheme: Option<Scheme>) -> String {
        let own = (!model.is_papers()).then(|| spelled(model_settings(model), self.spelling));
        own.into_iter()
            .chain(scheme.map(|scheme| self.options(scheme)))
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// What the run is compared with.
    fn reference(&self, rule: Rule) -> String {
        rule.scheme().map_or("the true flow".into(), |scheme| self.options(scheme))
    }

    fn undecided(mut self, ids: &[CheckId], reason: &str) -> Report {
        let wanted = ids.iter().filter(|&&id| self.settings.wants(id));
        self.report
            .checks
            .extend(wanted.map(|&id| Check::new(id.into(), Verdict::Inconclusive, reason)));
        self.report
    }

    fn wording<'e>(&'e self, explanation: &'e Explanation) -> Wording<'e> {
        Wording {
            explanation,
            trajectory: self.trajectory,
            spelling: self.spelling,
            declared: None,
        }
    }

    /// From where to where the run goes.
    fn span(&self) -> String {
        let times = self.trajectory.times();
        let schedule = self.trajectory.schedule();
        if self.trajectory.has_times() && !self.settings.optimizer.is_declared() {
            let [first, last] = [times[0], times[times.len() - 1]].map(|time| significant(time, 6));
            return format!("from t = {first} to {last}; k = {}", self.settings.k);
        }
        let largest =
            schedule.batches.as_ref().and_then(|batches| batches.iter().map(<[usize]>::len).max());
        let batches =
            largest.map_or("full batches".into(), |size| format!("batches of up to {size}"));
        format!(
            "from step {} to {}, in {batches}",
            schedule.steps_at(0),
            schedule.steps_at(times.len() - 1)
        )
    }

    fn describe_file(&mut self) {
        let stored = match self.trajectory.precision() {
            Precision { digits: Some(Digits { significant: digits, decimals }), .. } => {
                format!(
                    "up to {} and {}",
                    counted(digits, "digit"),
                    counted(decimals.max(0), "decimal")
                )
            }
            precision => name(&precision.floats),
        };
        let times = self.trajectory.times();
        self.note(format!(
            "Trajectory: {} rows of {} in {stored}, {}.",
            times.len(),
            name(&self.form()),
            self.span()
        ));
        if self.trajectory.recording().has_spare_weights() {
            self.note(format!(
                "The first layer is audited by its {}, and not by W1.",
                name(&self.form())
            ));
        }
        self.report.notes.extend(self.trajectory.recording().notes(self.spelling));
        self.report.set("rows", times.len());
    }

    fn finite(&mut self, unsound: Option<Unsound>) {
        let activation = self.problem.model().activation(0);
        let Some(Unsound { moment, place, value }) = unsound else {
            let detail = match activation {
                Activation::Sigmoid => "no NaN, no infinity and no output outside the cube",
                _ => "no NaN, no infinity and no output outside its range",
            };
            return self.report.checks.push(Check::new("finite", Verdict::Passed, detail));
        };
        let what = place.map_or("the time".into(), |place| self.problem.shape().place_name(place));
        let advice = if value.is_finite() {
            format!(
                ", outside [{}]; for a file of logits or weights, give {}",
                activation.range_ends(),
                self.spell(Setting::State)
            )
        } else {
            String::new()
        };
        let detail = format!("in {}, {what} is {value}{advice}", row_text(moment));
        self.report.checks.push(located(
            Check::new("finite", Verdict::Failed, detail),
            moment,
            place,
        ));
    }

    fn drift(&mut self, drift: &Drift) {
        let points = &drift.points;
        let known = || points.iter().filter(|point| point.limit.is_finite());
        let is_unresolved = |point: &&DriftPoint| {
            point.drift <= point.limit
                && (point.drift > self.settings.max_drift
                    || self.settings.k + self.problem.model().decay() > 0.0
                        && point.distance < point.resolution)
        };
        let unresolved = known().filter(is_unresolved).count();
        let check = self.drift_check(drift, unresolved);
        let Some(worst) = known().max_by(|a, b| a.drift.total_cmp(&b.drift)).or(points.first())
        else {
            return self.report.checks.push(check);
        };
        // The largest drift may lie in a row too saturated to fail.
        let limit = match drift.finding {
            DriftFinding::Lost { moment, .. } if worst.drift <= worst.limit => {
                points[moment.row].limit
            }
            _ => worst.limit,
        };
        let resolution = slices::largest(known().map(|point| point.resolution));
        let check = Check {
            value: Some(worst.drift),
            limit: Some(limit).filter(|limit| limit.is_finite()),
            ..check
        };
        self.report
            .checks
            .push(check.with("resolution", resolution).with("rows_below_resolution", unresolved));
        self.report.measures.push(Measure {
            name: format!("drift at k = {}", self.settings.k),
            value: worst.drift,
            floor: resolution * (points.len() as f64).sqrt(),
        });
        let times = &self.trajectory.times()[..points.len()];
        let each = |value: fn(&DriftPoint) -> f64| points.iter().map(value).collect::<Vec<_>>();
        self.report.figures.extend([
            drift_figure(
                "Drift of the integrals",
                times,
                &each(|point| point.drift),
                &each(|point| point.limit),
            ),
            decay_figure(
                times,
                &each(|point| point.distance),
                self.settings.k,
                self.problem.model().decay(),
                &each(|point| point.resolution),
            ),
        ]);
    }

    fn drift_check(&self, drift: &Drift, unresolved: usize) -> Check {
        let check = |detail: &str| Check::new("drift", drift.verdict(), detail);
        let law = decay_law(self.problem.model().decay());
        match drift.finding {
            DriftFinding::Weights => check("weights lie on Γ₀ whatever they are"),
            DriftFinding::NoIntegrals => check("the kernel is {0}"),
            DriftFinding::Kept if unresolved == 0 => {
                check(&format!("largest distance of H(t) from H(0) {law}"))
            }
            DriftFinding::Kept => check(&format!(
                "largest distance of H(t) from H(0) {law}; {} below the file's resolution",
                counted(unresolved, "row")
            )),
            DriftFinding::Hidden { moment, place } => {
                let detail = format!(
                    "{} in {} is too saturated, or has too few digits, to show its logit; save logits, in full precision",
                    self.problem.shape().place_name(place),
                    row_text(moment)
                );
                located(check(&detail), moment, Some(place))
            }
            DriftFinding::Lost { moment, place, fitted_k } => {
                let point = drift.points[moment.row];
                let k = self.settings.k;
                let rate = fitted_k.map(|fitted| {
                    format!("; r follows {law} with k = {}, not {k}", apart(fitted, k, 6))
                });
                let detail = format!(
                    "first in {}, by {} against {}, most at {}{}",
                    row_text(moment),
                    brief(point.drift),
                    brief(point.limit),
                    self.problem.shape().place_name(place),
                    rate.unwrap_or_default()
                );
                located(check(&detail), moment, Some(place)).with("fitted_k", fitted_k)
            }
        }
    }

    fn dynamics(&mut self, dynamics: &Dynamics) {
        let check = match &dynamics.finding {
            DynamicsFinding::Within { closest, could_fail } => {
                let detail =
                    if *could_fail { self.passed(dynamics) } else { self.unearned(dynamics) };
                Check::new("dynamics", dynamics.verdict(), detail)
                    .sized(closest.size, closest.budget)
            }
            DynamicsFinding::Obstructed { moment, obstacle } => {
                let detail = format!("before {}, {}", row_text(*moment), self.obstacle(*obstacle));
                located(Check::new("dynamics", dynamics.verdict(), detail), *moment, None)
            }
            DynamicsFinding::Failed(failure) => self.failure(dynamics.rule, failure),
        };
        match dynamics.unchecked.filter(|_| check.verdict == Verdict::Passed) {
            Some(Term::Dissipation) => self.note("The run is too near Γ₀, or too short, for k to have an effect, so k itself is not checked."),
            Some(Term::Gradient) if self.settings.k > 0.0 => self.note("The gradient term has too little effect on this run for its speed to be checked."),
            _ => {}
        }
        let each =
            |value: fn(&Mismatch) -> f64| dynamics.mismatches.iter().map(value).collect::<Vec<_>>();
        let times = each(|mismatch| mismatch.moment.time);
        let figure = drift_figure(
            "Mismatch of each window",
            &times,
            &each(|mismatch| mismatch.size),
            &each(|mismatch| mismatch.budget),
        );
        // The main figure is the one that shows the failure.
        let leads = check.verdict == Verdict::Failed && self.report.verdict() != Verdict::Failed;
        self.report.figures.insert(if leads { 0 } else { self.report.figures.len() }, figure);
        self.report.checks.push(check.with("resolution", dynamics.resolution));
        for rule in self.equal_rules(dynamics.rule) {
            self.report.measures.push(Measure {
                name: error_name(rule.scheme()),
                value: dynamics.error,
                floor: dynamics.error_floor,
            });
        }
    }

    /// On Γ₀ or without dissipation a scheme is the same in logits and in weights, under either name.
    fn equal_rules(&self, rule: Rule) -> Vec<Rule> {
        let rate = self.settings.k + self.problem.model().decay();
        let is_linear =
            self.form() == Form::Weights || rate == 0.0 || self.problem.integrals() == 0;
        match rule {
            Rule::Replay(scheme) if is_linear && scheme.chart != Chart::Outputs => {
                [Chart::Logits, Chart::Split]
                    .map(|chart| Rule::Replay(Scheme { chart, ..scheme }))
                    .into()
            }
            _ => vec![rule],
        }
    }

    fn passed(&self, dynamics: &Dynamics) -> String {
        let held_to = match dynamics.rule {
            Rule::Replay(scheme) => format!("replayed {}", self.options(scheme)),
            Rule::StepBudget => {
                format!(
                    "within the error budget of step {}",
                    significant(self.settings.step.unwrap_or_default(), 6)
                )
            }
            Rule::Tolerance => "follows the true flow".into(),
        };
        format!(
            "{held_to} in {}; resolution {}",
            counted(dynamics.mismatches.len(), "window"),
            bound(dynamics.resolution)
        )
    }

    fn unearned(&self, dynamics: &Dynamics) -> String {
        let advice = match dynamics.rule {
            Rule::Replay(_) => "save a longer run, or more digits".into(),
            Rule::StepBudget => format!("declare {} too", self.spell(Setting::Method)),
            Rule::Tolerance => {
                format!(
                    "declare a fixed {}, give a smaller {}, or save a longer run",
                    self.spell(Setting::Method),
                    self.spell(Setting::Tolerance)
                )
            }
        };
        let or_rate = if self.settings.k > 0.0 { " or in k" } else { "" };
        format!(
            "nothing is wrong to the resolution {}, but 10% in the speed{or_rate} would not show either; {advice}",
            bound(dynamics.resolution)
        )
    }

    fn obstacle(&self, obstacle: Obstacle) -> String {
        match obstacle {
            Obstacle::Saturated => "saturated outputs hide the state; save logits".into(),
            Obstacle::NoBudget => {
                format!(
                    "no scheme completes a step of this size; declare {} and {}",
                    self.spell(Setting::Method),
                    self.spell(Setting::Chart)
                )
            }
            Obstacle::Breakdown(Breakdown::Stalled) if !self.problem.model().is_smooth() => {
                format!(
                    "the reference stalls, as it does where the flow slides along a kink of ReLU; declare a fixed {}",
                    self.spell(Setting::Method)
                )
            }
            Obstacle::Breakdown(breakdown) => {
                let chart = if self.form() == Form::Weights { Chart::Split } else { Chart::Logits };
                format!(
                    "in the reference, {}; save more rows, or declare the scheme",
                    self.problem.explain(breakdown, chart)
                )
            }
        }
    }

    fn failure(&mut self, rule: Rule, failure: &Failure) -> Check {
        let step = failure.step.map(|step| format!("step {step}, ")).unwrap_or_default();
        let at = format!("{step}{}", row_text(failure.moment));
        let why = match &failure.cause {
            Some(cause) => self.cause(cause),
            None => self.no_cause(rule, failure),
        };
        let against = self.reference(rule);
        let check = match failure.mismatch {
            Some(Mismatch { place, size, budget, .. }) => {
                let detail = format!(
                    "leaves {against} first at {at}, most at {}; {why}",
                    self.problem.shape().place_name(place)
                );
                Check::new("dynamics", Verdict::Failed, detail).sized(size, budget)
            }
            None => {
                let detail =
                    format!("{against} breaks down before {at}, and the run does not; {why}");
                Check::new("dynamics", Verdict::Failed, detail)
            }
        };
        let mut check =
            located(check, failure.moment, failure.mismatch.map(|mismatch| mismatch.place));
        if let Some(cause) = &failure.cause {
            check = check.with("cause", cause_id(cause));
            check = match cause {
                Cause::Speed(speed)
                | Cause::CrossEntropy(Some(speed))
                | Cause::FrozenTensors(_, Some(speed)) => check.with("speed", speed.value),
                Cause::Training(found) => self.wording(found).annotate(check),
                Cause::Clock(speed) => check.with("speed", speed),
                Cause::Model(model, scheme) => {
                    check.with("options", self.model_options(model, *scheme))
                }
                Cause::Rate(k) => check.with("fitted_k", k),
                _ => check,
            };
        } else if !self.problem.set().has_bias() && self.trajectory.recording().bias().is_none() {
            self.note(format!(
                "The first layer was taken to have no biases; if it has, give {}.",
                self.spell(Setting::Bias)
            ));
        }
        check.with("step", failure.step)
    }

    fn no_cause(&self, rule: Rule, failure: &Failure) -> String {
        let step = self.spell(Setting::Step);
        let advice = match rule {
            _ if failure.between_steps => {
                format!(
                    ". Its rows lie between steps of {step}, and interpolated rows cannot be replayed; save the steps themselves"
                )
            }
            Rule::Tolerance => {
                format!(
                    ". Its largest error amounts to {}; for a run with a fixed step, give {step}",
                    self.spelling
                        .of(Setting::Tolerance
                            .to(bound(failure.worst_ratio * self.settings.tolerance)))
                )
            }
            Rule::Replay(_) if self.settings.step.is_none() => {
                format!(". If its rows are several steps apart, give {step}")
            }
            _ => String::new(),
        };
        format!(
            "no cause was found. The run was taken for {}{advice}",
            assumed(self.problem.model())
        )
    }

    fn cause(&self, cause: &Cause) -> String {
        match cause {
            Cause::Frozen => "the state is frozen: it does not move, and the flow does".into(),
            Cause::FrozenTensors(tensors, speed) => format!(
                "{} never {}, and {}",
                listed(tensors.iter().map(|&tensor| tensor_name(tensor))),
                if tensors.len() == 1 { "moves" } else { "move" },
                speed.map_or("the rest follows the flow".into(), |speed| format!(
                    "for the rest {}",
                    self.speed(speed)
                ))
            ),
            Cause::Scheme(scheme) => {
                format!("the run is a known scheme; declare it with {}", self.options(*scheme))
            }
            Cause::Model(model, scheme) if model.is_papers() => format!(
                "the run is right for the paper's model; leave out the model's settings{}",
                scheme
                    .map(|scheme| format!(", and give {}", self.options(scheme)))
                    .unwrap_or_default()
            ),
            Cause::Model(model, scheme) => format!(
                "the run is right for another model; declare that with just {}",
                self.model_options(model, *scheme)
            ),
            Cause::CrossEntropy(None) => {
                "the run descends the cross-entropy, not the squared error".into()
            }
            Cause::CrossEntropy(Some(speed)) => {
                format!("the run descends the cross-entropy, and {}", self.speed(*speed))
            }
            Cause::UnweightedProjection => {
                let is_sigmoid = self.problem.model().activation(0) == Activation::Sigmoid;
                let slopes = if is_sigmoid { "M(1-M)" } else { "the slopes" };
                format!(
                    "the dissipation is an unweighted projection; (2.23) weights it by {slopes}"
                )
            }
            Cause::Training(found) => format!(
                "its rows are the steps of an optimiser, and {}",
                self.wording(found).sentence()
            ),
            Cause::NoFit => "the dissipation is -k z: it lacks the fit Dᵀc".into(),
            Cause::Speed(speed) => self.speed(*speed),
            Cause::Rate(k) => format!(
                "the run fits k = {}, not {}",
                apart(*k, self.settings.k, 5),
                self.settings.k
            ),
            Cause::Clock(speed) => {
                format!("the whole field has the speed {}; check the times", apart(*speed, 1.0, 4))
            }
            Cause::CorruptedEntry { moment, place } => {
                format!(
                    "one entry looks corrupted: {} in row {}",
                    self.problem.shape().place_name(*place),
                    moment.row + 1
                )
            }
        }
    }

    fn speed(&self, speed: Speed) -> String {
        let meaning = match speed.factor {
            Some(Factor::Mean { numerator, denominator }) => format!(
                ", or {numerator}/{denominator}: a mean over the {} where the sum belongs",
                counted(self.problem.set().samples(), "sample")
            ),
            Some(Factor::NoHalf) => ": the cost lacks its factor 1/2".into(),
            Some(Factor::Sign) => ": its sign is wrong".into(),
            None => "; is t the step number times the learning rate?".into(),
        };
        format!("the gradient term has the speed {}{meaning}", apart(speed.value, 1.0, 4))
    }

    fn descent(&mut self, descent: &Descent) {
        let costs = &descent.costs;
        let lacks_weights = self.problem.model().decay() > 0.0 && self.form() != Form::Weights;
        let title = if lacks_weights { "Cost, without the first layer's decay" } else { "Cost" };
        self.report.figures.push(cost_figure(title, Style::Line, self.trajectory.times(), costs));
        let check = |detail: String| Check::new("descent", descent.verdict(), detail);
        self.report.checks.push(match descent.rise {
            None if lacks_weights && self.settings.k == 0.0 => check(
                "E has the decay of the first layer's weights, and the audit has only its logits"
                    .into(),
            ),
            None => check("E may rise under the observer".into()),
            Some(rise) if descent.verdict() == Verdict::Failed => {
                let detail = format!(
                    "E first rises in {}, from {} to {}; if dynamics passes, the step is too large",
                    row_text(rise.moment),
                    significant(costs[rise.from], 9),
                    significant(costs[rise.moment.row], 9)
                );
                located(check(detail).sized(rise.size, rise.limit), rise.moment, None)
            }
            Some(rise) => {
                let first = significant(costs[0], 6);
                let last = significant(costs[costs.len() - 1], 6);
                check(format!("largest rise of E, which goes from {first} to {last}"))
                    .sized(rise.size.max(0.0), rise.limit)
            }
        });
    }
}
