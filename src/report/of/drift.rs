//! The report of `drift`.

use crate::base::setting::{Setting, Spelling};
use crate::base::words::{brief, counted, name, significant};
use crate::dynamics::{Chart, Problem};
use crate::io::baseline::Measure;
use crate::jobs::drift::{Comparison, LongRun, LongRuns, Orders, Shown, Study, Trial, by_scheme};
use crate::math::ode::Method;
use crate::report::{Check, Figure, Measured, Report, Style, Verdict};

impl Study {
    /// The report of `drift`.
    pub fn report(&self, problem: &Problem, spelling: Spelling) -> Report {
        let mut report = self.report_of_orders(problem, spelling);
        report.checks.push(long_check(&self.long_runs, spelling));
        let runs = self.long_runs.runs();
        report.set("long_runs", runs);
        if !runs.is_empty() {
            let columns =
                ["method", "chart", "step", "steps", "drift", "limit", "first E", "last E"];
            report.add_table("Long runs, on all samples", columns, runs.iter().map(long_row));
            report.figures.push(long_figure(runs));
        }
        report
    }

    fn report_of_orders(&self, problem: &Problem, spelling: Spelling) -> Report {
        let mut report = problem.report("drift", spelling);
        let all = problem.set().samples();
        if self.samples < all {
            report.notes.push(format!(
                "To keep the reference affordable, the short runs use {} of the {all} samples.",
                self.samples
            ));
        }
        let Some(comparison) = &self.comparison else {
            let [step, bits] = [Setting::Step, Setting::Bits].map(|setting| spelling.of(setting));
            let detail =
                format!("the reference run broke down; give a smaller {step} or more {bits}");
            report.checks.push(Check::new("order", Verdict::Inconclusive, detail));
            return report;
        };
        report.notes.push(format!(
            "The {} system with k = {}, to t = {}. The reference is an order-5 run in {} bits, good to {}.",
            name(&self.plan.system),
            significant(self.plan.k, 6),
            significant(self.plan.until, 6),
            self.bits,
            brief(comparison.reference_error)
        ));
        if comparison.meets_kink {
            report.notes.push("The runs cross a kink of ReLU, past which every scheme, and the reference, has order 1 at best. The check order uses only horizons that end before it.".into());
        }
        report
            .checks
            .extend([order_check(&comparison.orders, spelling), rounding_check(comparison)]);
        let trials = &comparison.trials;
        report.set("until", self.plan.until);
        report.set("k", self.plan.k);
        report.set("runs", trials);
        let columns = [
            "method",
            "chart",
            "step",
            "evaluations",
            "drift",
            "error",
            "truncation",
            "rounding",
            "order",
        ];
        report.add_table("Runs", columns, trials.iter().map(row));
        report.measures = trials.iter().flat_map(|trial| self.measures(trial)).collect();
        report.figures = figures(trials);
        report
    }

    /// Their names are part of the format of baselines.
    fn measures(&self, trial: &Trial) -> [Measure; 2] {
        let measure = |what, value: Option<f64>| Measure {
            name: format!(
                "{what} of {}, {}, t = {}, k = {}, seed {}",
                label(trial.method, trial.chart),
                pace(trial),
                significant(self.plan.until, 6),
                significant(self.plan.k, 6),
                self.seed
            ),
            value: value.unwrap_or(f64::INFINITY),
            floor: trial.floor(&self.plan),
        };
        [measure("drift", trial.drift), measure("error", trial.error)]
    }
}

fn label(method: Method, chart: Chart) -> String {
    format!("{} in {}", name(&method), name(&chart))
}

fn cell(value: Option<f64>) -> String {
    value.map_or("-".into(), brief)
}

fn pace(trial: &Trial) -> String {
    trial.step.map_or(format!("tol {}", cell(trial.tolerance)), |step| significant(step, 4))
}

fn row(trial: &Trial) -> [String; 9] {
    [
        name(&trial.method),
        name(&trial.chart),
        pace(trial),
        trial.evaluations.to_string(),
        cell(trial.drift),
        cell(trial.error),
        cell(trial.truncation),
        cell(trial.rounding),
        cell(trial.order),
    ]
}

fn order_check(orders: &Orders, spelling: Spelling) -> Check {
    let verdict = orders.verdict();
    match (orders.unmeasured(), orders.worst()) {
        (Some(order), _) if order.shown == Shown::Kinked => {
            let until = spelling.of(Setting::Until);
            let detail = format!(
                "even the shortest horizon tried crosses a kink of ReLU, where no scheme has its order; give a smaller {until}, or another start"
            );
            Check::new("order", verdict, detail)
        }
        (Some(order), _) if verdict == Verdict::Inconclusive => {
            let detail = format!(
                "{} broke down, or its error is below the reference's; change {}, or give more {}",
                label(order.method, order.chart),
                spelling.of(Setting::Step),
                spelling.of(Setting::Bits)
            );
            Check::new("order", verdict, detail)
        }
        (_, Some((order, shown))) => {
            let mut detail = format!(
                "largest shortfall: {} shows order {} against its own {}",
                label(order.method, order.chart),
                brief(shown),
                order.method.order()
            );
            if order.shortening > 1 {
                detail += &format!(", with step and horizon divided by {}", order.shortening);
            }
            let Measured { value, limit } = order.shortfall(shown);
            Check::new("order", verdict, detail).sized(value, limit)
        }
        _ => Check::new("order", verdict, "no fixed-step run has an error to measure"),
    }
}

fn rounding_check(comparison: &Comparison) -> Check {
    let Some(Measured { value, limit }) = comparison.rounding else {
        return Check::new("rounding", Verdict::Vacuous, "no fixed-step run was completed");
    };
    let count = comparison.trials.iter().filter(|trial| trial.rounding.is_some()).count();
    Check::measured(
        "rounding",
        value,
        limit,
        format!("f64 against the same scheme in more bits, over {}", counted(count, "run")),
    )
}

fn long_check(long_runs: &LongRuns, spelling: Spelling) -> Check {
    let check = |detail: String| Check::new("long-run", long_runs.verdict(), detail);
    let runs = match long_runs {
        LongRuns::Done(runs) => runs,
        LongRuns::NoIntegrals => return check("the kernel is {0}".into()),
        LongRuns::Unwanted => {
            return check("no long run of a fixed-step method was asked for".into());
        }
        LongRuns::TooCostly => {
            let option = spelling.of(Setting::LongSteps.to("1000"));
            return check(format!(
                "left out, as they would take minutes; give {option} to run them"
            ));
        }
    };
    let closeness = |run: &LongRun| match run.verdict() {
        Verdict::Failed => f64::INFINITY,
        _ => run.measured().map_or(f64::MAX, |found| found.value / found.limit),
    };
    let Some(worst) = runs.iter().max_by(|a, b| closeness(a).total_cmp(&closeness(b))) else {
        return check("there is no run".into());
    };
    let scheme = label(worst.method, worst.chart);
    match worst.measured() {
        Some(Measured { value, limit }) => check(format!(
            "drift over {} against what order and chart allow; worst is {scheme}",
            counted(worst.steps, "step")
        ))
        .sized(value, limit),
        None => {
            check(format!("{scheme} broke down, even at a step of {}", significant(worst.step, 4)))
        }
    }
}

fn long_row(run: &LongRun) -> [String; 8] {
    [
        name(&run.method),
        name(&run.chart),
        significant(run.step, 4),
        run.steps.to_string(),
        cell(run.drift),
        cell(run.limit),
        brief(run.first_cost),
        cell(run.last_cost),
    ]
}

fn long_figure(runs: &[LongRun]) -> Figure {
    runs.iter().fold(Figure::new("Drift against time", "t", "drift").log_y(), |figure, run| {
        let points = run.points.iter().map(|point| (point.time, point.drift));
        figure.with(&label(run.method, run.chart), Style::Line, points)
    })
}

fn figures(trials: &[Trial]) -> Vec<Figure> {
    let plot = |title, x, y, point: fn(&Trial) -> Option<(f64, f64)>| {
        by_scheme(trials).fold(Figure::new(title, x, y).log_x().log_y(), |figure, runs| {
            figure.with(
                &label(runs[0].method, runs[0].chart),
                Style::Joined,
                runs.iter().filter_map(point),
            )
        })
    };
    vec![
        plot("Error against step", "step", "error", |trial| trial.step.zip(trial.error)),
        plot("Error against cost", "evaluations of the field", "error", |trial| {
            Some((trial.evaluations as f64, trial.error?))
        }),
        plot("Drift against step", "step", "drift", |trial| trial.step.zip(trial.drift)),
    ]
}
