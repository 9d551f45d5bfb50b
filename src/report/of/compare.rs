//! The report of `compare`.

use super::train::{cautions, goal_text, method_name};
use crate::base::setting::{Setting, Spelling};
use crate::base::words::{brief, counted, listed, significant};
use crate::dynamics::Problem;
use crate::jobs::compare::{Compared, Summary, Sweep};
use crate::jobs::train::Method;
use crate::report::{Check, Figure, Report, Style, Table, Verdict};
use serde_json::{Value, json};
use std::iter::once;

impl Compared {
    /// The report of `compare`.
    pub fn report(&self, problem: &Problem, spelling: Spelling) -> Report {
        let mut report = problem.report("compare", spelling);
        let mut methods: Vec<Method> =
            self.summaries.iter().map(|summary| summary.method).collect();
        methods.extend(self.sweep.is_some().then_some(Method::Overfly));
        report.notes.extend(cautions(problem, &methods, spelling));
        report.notes.extend(self.left_out.iter().map(|&method| omission(method).into()));
        report.notes.push(format!(
            "Success is {}, in at most {}, from {}.",
            goal_text(self.goal),
            counted(self.epochs, "epoch"),
            counted(self.starts, "start")
        ));
        let verdict = if self.best().is_some() { Verdict::Summary } else { self.verdict() };
        report.checks.push(Check::new("comparison", verdict, self.finding(spelling)));
        report.add_table(
            "Methods",
            ["method", "success", "95% interval", "median epochs", "median E"],
            self.summaries.iter().map(summary_row),
        );
        let time = |summary: &Summary| Some([name(summary), brief(summary.seconds?)]);
        report.add_table("Time", ["method", "seconds"], self.summaries.iter().filter_map(time));
        report.set("goal", self.goal);
        report.set("leaders", Value::from_iter(self.leaders().into_iter().map(name)));
        report.set("methods", Value::from_iter(self.summaries.iter().map(summary_json)));
        if let Some(sweep) = &self.sweep {
            report.tables.push(sweep_table(sweep));
            report.set("sweep", sweep_json(sweep));
            report.figures.push(sweep_figure(sweep));
        }
        report.figures.push(self.success_figure());
        report
    }

    fn finding(&self, spelling: Spelling) -> String {
        match &self.leaders()[..] {
            [only] if self.summaries.len() == 1 => {
                format!("{} succeeds from {} of the starts", name(only), percent(only.success_rate))
            }
            [best] => format!("{} does best here, with {}", name(best), percent(best.success_rate)),
            tied @ [_, _, ..] => {
                let each = |summary: &&Summary| {
                    format!("{} ({})", name(summary), percent(summary.success_rate))
                };
                format!(
                    "a tie in success, as far as {} can tell: {}",
                    counted(self.starts, "start"),
                    listed(tied.iter().map(each))
                )
            }
            [] => format!(
                "no start of any method reached the goal; set one with {}, {} or {}, or give more {}",
                spelling.of(Setting::Cost),
                spelling.of(Setting::Within),
                spelling.of(Setting::Accuracy),
                spelling.of(Setting::Epochs)
            ),
        }
    }

    fn success_figure(&self) -> Figure {
        let mut figure =
            Figure::new("Success against epochs", "epochs", "starts that succeeded, %");
        for summary in &self.summaries {
            figure = figure.with(&name(summary), Style::Line, self.staircase(summary));
        }
        figure
    }

    /// The percentage of the starts that have succeeded by each epoch.
    fn staircase(&self, summary: &Summary) -> Vec<(f64, f64)> {
        let mut epochs: Vec<u64> = summary.epochs.iter().flatten().copied().collect();
        epochs.sort_unstable();
        let share = |count: usize| 100.0 * count as f64 / self.starts as f64;
        let mut points = vec![(0.0, 0.0)];
        for (done, &epoch) in epochs.iter().enumerate() {
            points.extend([(epoch as f64, share(done)), (epoch as f64, share(done + 1))]);
        }
        points.push((self.epochs as f64, share(epochs.len())));
        points
    }
}

fn omission(method: Method) -> &'static str {
    match method {
        Method::Overfly => {
            "Overfly is left out: its observer needs a first layer that can be inverted, and ReLU cannot be."
        }
        _ => {
            "DCBP is left out: its clusters need a second derivative, and ReLU has none at its kink."
        }
    }
}

fn name(summary: &Summary) -> String {
    method_name(summary.method, summary.aid)
}

fn percent(share: f64) -> String {
    format!("{}%", significant(100.0 * share, 3))
}

fn summary_row(summary: &Summary) -> [String; 5] {
    let median = |value: Option<f64>| value.map_or("-".into(), |value| significant(value, 4));
    [
        name(summary),
        percent(summary.success_rate),
        format!("{} to {}", percent(summary.confidence.low), percent(summary.confidence.high)),
        median(summary.median_epochs),
        median(summary.median_cost),
    ]
}

fn summary_json(summary: &Summary) -> Value {
    let mut entry = json!({
        "name": name(summary),
        "success_rate": summary.success_rate,
        "confidence": [summary.confidence.low, summary.confidence.high],
        "median_epochs": summary.median_epochs,
        "median_cost": summary.median_cost,
    });
    if let Some(seconds) = summary.seconds {
        entry["seconds"] = json!(seconds);
    }
    entry["epochs"] = json!(summary.epochs);
    entry
}

/// The row and column of each cell, row after row.
fn cells(sweep: &Sweep) -> impl Iterator<Item = (usize, usize)> {
    let (rows, columns) = sweep.success_rates.shape();
    (0..rows).flat_map(move |row| (0..columns).map(move |column| (row, column)))
}

fn sweep_table(sweep: &Sweep) -> Table {
    let rows = sweep.rates.iter().zip(sweep.success_rates.row_iter());
    let rows = rows
        .map(|(&k, shares)| once(brief(k)).chain(shares.iter().copied().map(percent)).collect());
    Table {
        title: "Overfly's success by k and perturbation".into(),
        columns: once("k".into()).chain(sweep.perturbations.iter().map(f64::to_string)).collect(),
        rows: rows.collect(),
    }
}

fn sweep_json(sweep: &Sweep) -> Value {
    let entry = |(row, column): (usize, usize)| {
        json!({
            "k": sweep.rates[row],
            "perturbation": sweep.perturbations[column],
            "success_rate": sweep.success_rates[(row, column)],
        })
    };
    cells(sweep).map(entry).collect()
}

fn sweep_figure(sweep: &Sweep) -> Figure {
    let mut figure = Figure::new("Overfly's success", "perturbation, rms of the logits", "k");
    figure.x.categories = sweep.perturbations.iter().map(f64::to_string).collect();
    figure.y.categories = sweep.rates.iter().copied().map(brief).collect();
    let shares = cells(sweep).map(|cell| sweep.success_rates[cell]).collect();
    let places = cells(sweep).map(|(row, column)| (column as f64, row as f64));
    figure.with("", Style::Cells(shares), places)
}
