//! The check `dynamics`, of a flow.

use super::cause::cause_id;
use super::context::{Context, located, row_text};
use crate::base::setting::Setting;
use crate::base::words::{bound, counted, significant};
use crate::dynamics::{Chart, Form};
use crate::io::baseline::error_name;
use crate::jobs::audit::{
    Cause, Dynamics, DynamicsFinding, Failure, Mismatch, Obstacle, Rule, Scheme, Term, Tolerances,
};
use crate::math::ode::Breakdown;
use crate::report::of::figures::drift_figure;
use crate::report::{Check, Measure, Verdict};

impl Context<'_> {
    pub(super) fn dynamics(&mut self, dynamics: &Dynamics) {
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
        if check.verdict == Verdict::Passed && !dynamics.blurred.is_empty() {
            let word = |term: &Term| if *term == Term::Gradient { "the speed" } else { "k" };
            let terms: Vec<&str> = dynamics.blurred.iter().map(word).collect();
            self.note(format!(
                "At these tolerances an error of 10% in {} need not show; to check that, solve with a smaller {}.",
                terms.join(" or in "),
                self.spell(Setting::Rtol)
            ));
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
            Rule::Replay(scheme) if dynamics.is_interpolated => {
                format!(
                    "replayed {}, with rows interpolated between its steps,",
                    self.options(scheme)
                )
            }
            Rule::Replay(scheme) => format!("replayed {}", self.options(scheme)),
            Rule::StepBudget => {
                format!(
                    "within the error budget of step {}",
                    significant(self.settings.step.unwrap_or_default(), 6)
                )
            }
            Rule::Tolerance => match self.settings.solver() {
                Some(solver) => {
                    format!("follows the true flow as well as {} can,", self.tolerances(solver))
                }
                None => "follows the true flow".into(),
            },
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
            Rule::Tolerance if self.settings.solver().is_some() => {
                format!("solve with a smaller {}, or save a longer run", self.spell(Setting::Rtol))
            }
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
        if let Some(Tolerances { rtol, atol }) = failure.tolerances {
            check = check.with("rtol", rtol).with("atol", atol);
        }
        check.with("step", failure.step)
    }

    /// What the run is compared with.
    fn reference(&self, rule: Rule) -> String {
        rule.scheme().map_or("the true flow".into(), |scheme| self.options(scheme))
    }
}
