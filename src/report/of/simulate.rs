//! The report of `simulate`.

use super::figures::{cost_figure, decay_figure, drift_figure};
use crate::base::setting::{Setting, Spelling};
use crate::base::words::{brief, counted, name, significant};
use crate::dynamics::{Chart, Problem};
use crate::jobs::plan::Equations;
use crate::jobs::simulate::{Reading, Run};
use crate::math::linalg::slices;
use crate::math::ode::{Breakdown, Method};
use crate::report::{Check, Figure, Report, Style, Verdict};

impl Run {
    /// The report of `simulate`.
    pub fn report(&self, problem: &Problem, spelling: Spelling) -> Report {
        let mut report = problem.report("simulate", spelling);
        report.notes.push(self.description());
        if let Some(time) = self.stiff_from.filter(|time| *time > 0.0) {
            report.notes.push(format!(
                "The flow is stiff, so the steps are implicit from t = {}.",
                brief(time)
            ));
        }
        if self.drift() > 1.0 + 2.0 * self.readings[0].distance {
            report.notes.push("The integrals drift by more than their own size, so the step is far too large for this flow.".into());
        }
        report.checks.push(self.finite(problem, spelling));
        let row = |label: &str, Reading { time, cost, distance, drift }| {
            [
                label.into(),
                significant(time, 6),
                significant(cost, 10),
                brief(distance),
                brief(drift),
            ]
        };
        let last = self.last();
        report.add_table(
            "The run",
            ["", "t", "E", "r", "drift"],
            [row("start", self.readings[0]), row("end", last)],
        );
        report.set("system", self.plan.system);
        report.set("method", self.method);
        report.set("chart", self.chart);
        report.set("step", self.fixed_step());
        report.set("steps", self.steps);
        if self.stiff_from.is_some() {
            report.set("stiff_from", self.stiff_from);
            report.set("evaluations", self.evaluations);
        }
        report.set("k", self.plan.k);
        report.set("until", last.time);
        report.set("cost", last.cost);
        report.set("distance", last.distance);
        report.set("drift", self.drift());
        report.figures = self.figures(problem);
        report
    }

    fn fixed_step(&self) -> Option<f64> {
        self.method.is_fixed().then_some(self.plan.step)
    }

    fn description(&self) -> String {
        let rate =
            (self.plan.k > 0.0).then(|| format!(" with k = {}", significant(self.plan.k, 16)));
        let step = self.fixed_step().map(|step| format!(", step {}", significant(step, 17)));
        format!(
            "The {} system{}, by {} in the {} chart{}.",
            name(&self.plan.system),
            rate.unwrap_or_default(),
            name(&self.method),
            name(&self.chart),
            step.unwrap_or_default()
        )
    }

    fn finite(&self, problem: &Problem, spelling: Spelling) -> Check {
        let check = |detail: String| Check::new("finite", self.verdict(), detail);
        let mut advice = format!("try a smaller {}", spelling.of(Setting::Step));
        let Some(breakdown) = self.breakdown else {
            return check(match self.verdict() {
                Verdict::Passed => format!(
                    "{} to t = {}",
                    counted(self.steps, "step"),
                    significant(self.plan.until, 6)
                ),
                _ => format!("the state grew until its distance from Γ₀ overflowed; {advice}"),
            });
        };
        if self.chart == Chart::Outputs {
            advice += &format!(" or {}", spelling.of(Setting::Chart.to(name(&Chart::Logits))));
        }
        if breakdown == Breakdown::Stalled && !problem.model().is_smooth() {
            let fixed = spelling.of(Setting::Method.to(name(&Method::Rk4)));
            advice =
                format!("it stalls where the flow slides along a kink of ReLU, so give {fixed}");
        }
        let sample = match breakdown {
            Breakdown::Outside(entry) => Some(entry % problem.set().samples() + 1),
            _ => None,
        };
        let step = self.steps + 1;
        let time = significant(self.last().time, 6);
        let cause = problem.explain(breakdown, self.chart);
        check(format!("in step {step}, from t = {time}, {cause}; {advice}"))
            .with("step", step)
            .with("sample", sample)
    }

    fn figures(&self, problem: &Problem) -> Vec<Figure> {
        let each = |value: fn(&Reading) -> f64| self.readings.iter().map(value).collect::<Vec<_>>();
        let times = each(|reading| reading.time);
        let mut figures =
            vec![cost_figure("Cost", Style::Line, &times, &each(|reading| reading.cost))];
        if problem.integrals() > 0 && self.plan.system != Equations::Gradient {
            let floors = vec![f64::EPSILON * slices::norm(&self.plan.start.values); times.len()];
            figures.push(decay_figure(
                &times,
                &each(|reading| reading.distance),
                self.plan.k,
                problem.model().decay(),
                &floors,
            ));
            figures.push(drift_figure(
                "Drift of the integrals",
                &times,
                &each(|reading| reading.drift),
                &[],
            ));
        }
        figures
    }
}
