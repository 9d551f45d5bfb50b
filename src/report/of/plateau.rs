//! The report of `plateau`.

use crate::base::setting::{Setting, Spelling};
use crate::base::words::{brief, counted, listed, significant};
use crate::dynamics::Problem;
use crate::jobs::plateau::{Analysis, Plateau};
use crate::report::{Check, Figure, Measured, Report, Style, Verdict};
use serde_json::{Value, json};

/// At most this many observed offsets are marked, so that the predicted curve shows between them.
const MARKS: usize = 12;

impl Plateau {
    /// The report of `plateau`.
    pub fn report(&self, problem: &Problem, spelling: Spelling) -> Report {
        let mut report = problem.report("plateau", spelling);
        report.notes.push(format!(
            "E = {} and |∇E| = {}; {} within the radius {}.",
            significant(self.cost, 8),
            brief(self.gradient_norm),
            counted(self.clusters.len(), "cluster"),
            self.radius
        ));
        report.set("clusters", clusters_json(&self.clusters));
        let (Some(spectrum), Some(growth)) = (self.spectrum, self.growth()) else {
            let radius = spelling.of(Setting::Radius);
            let detail =
                format!("no two hidden units are that close; a larger {radius} looks further");
            let vacuous = |id| Check::new(id, Verdict::Vacuous, &detail);
            report.checks.extend(["spectrum", "growth"].map(vacuous));
            return report;
        };
        report.checks.push(spectrum_check(spectrum));
        report.checks.push(growth_check(growth, self.growth_verdict()));
        report.add_table(
            "Clusters",
            ["units", "flat minimum", "time to grow by e", "escape time", "eigenvalues"],
            self.clusters.iter().map(row),
        );
        report.figures.extend([self.spectrum_figure(), self.growth_figure()]);
        report
    }

    fn spectrum_figure(&self) -> Figure {
        let mut figure =
            Figure::new("Eigenvalues of each cluster's Jacobian", "number", "eigenvalue");
        for cluster in &self.clusters {
            let points = (1..).map(f64::from).zip(cluster.eigenvalues.iter().copied());
            figure = figure.with(&label(cluster), Style::Joined, points);
        }
        figure
    }

    fn growth_figure(&self) -> Figure {
        let mut figure = Figure::new("Growth of an offset", "t", "length over its first").log_y();
        for (cluster, growth) in self.clusters.iter().zip(&self.growths) {
            let predicted = growth.curve.iter().map(|point| (point.time, point.predicted));
            let marked = growth.curve.iter().step_by(growth.curve.len().div_ceil(MARKS));
            figure = figure
                .with(&format!("{}, predicted", label(cluster)), Style::Line, predicted)
                .with("observed", Style::Points, marked.map(|point| (point.time, point.observed)));
        }
        figure
    }
}

fn spectrum_check(error: Measured) -> Check {
    let detail =
        "at the merged point each eigenvalue of J is one of minus the Hessian, m - 1 times";
    Check::new("spectrum", error.verdict(), detail).sized(error.value, error.limit)
}

fn growth_check(error: Measured, verdict: Verdict) -> Check {
    if verdict == Verdict::Vacuous {
        return Check::new(
            "growth",
            verdict,
            "no offset grows measurably, and none is predicted to",
        );
    }
    Check::new("growth", verdict, "a small offset under gradient descent, against e' = J e")
        .sized(error.value, error.limit)
}

fn label(cluster: &Analysis) -> String {
    format!("units {}", listed(&cluster.nodes))
}

fn row(cluster: &Analysis) -> [String; 5] {
    let never = if cluster.stable { "never" } else { "never: the units are equal" };
    [
        listed(&cluster.nodes),
        if cluster.stable { "stable" } else { "unstable" }.into(),
        cluster.growth_time.map_or("-".into(), brief),
        cluster.escape_time.map_or(never.into(), brief),
        listed(cluster.eigenvalues.iter().rev().map(|&value| significant(value, 4))),
    ]
}

pub(super) fn clusters_json(clusters: &[Analysis]) -> Value {
    let entry = |cluster: &Analysis| {
        json!({
            "nodes": cluster.nodes,
            "eigenvalues": cluster.eigenvalues,
            "stable": cluster.stable,
            "offset": cluster.offset,
            "growth_time": cluster.growth_time,
            "escape_time": cluster.escape_time,
        })
    };
    clusters.iter().map(entry).collect()
}
