//! The report itself, with its tables and keys.

use super::checks::{figure_check, start_check};
use super::errata;
use super::figures::path_figures;
use crate::base::error::Result;
use crate::base::setting::Spelling;
use crate::base::words::significant;
use crate::dynamics::Problem;
use crate::jobs::paper::{Escape, Landing, Review, Settings, run};
use crate::report::{Check, Report, Verdict};
use serde_json::json;

/// The result of [`run`], with its report.
#[derive(Clone, Debug)]
pub struct Audit {
    /// The report of `paper`.
    pub report: Report,
    /// What it was made from.
    pub review: Review,
}

/// Verifies the theorems on the paper's set, recomputes its figures, and lists its errata.
pub fn audit(problem: &Problem, settings: &Settings) -> Result<Audit> {
    let review = run(problem, settings)?;
    Ok(Audit { report: review.report(problem, Spelling::default()), review })
}

impl Review {
    /// The report of `paper`.
    pub fn report(&self, problem: &Problem, spelling: Spelling) -> Report {
        let mut report =
            Report { command: "paper".into(), ..self.verification.report(problem, spelling) };
        let decay_figure = std::mem::take(&mut report.figures).into_iter().next();
        self.minima.add_to(problem, spelling, &mut report);
        let Some(example) = &self.example else {
            let detail = "E does not have the three critical points that the paper's figures need";
            report.checks.push(Check::new("x_A", Verdict::Failed, detail));
            return report;
        };
        report.checks.extend(example.figures.all.iter().map(figure_check));
        report.checks.push(start_check(&example.figures.start));
        add_escapes(&example.escapes, &mut report);
        errata::add(example, spelling, &mut report);
        // Of the pictures of E, only the near one is kept.
        report.figures.truncate(1);
        report.figures.extend(path_figures(&example.figures));
        report.figures.extend(decay_figure);
        report
    }
}

fn add_escapes(escapes: &[Escape], report: &mut Report) {
    let place = |landing: Landing| {
        format!("{} ({})", if landing.reaches_b { "B" } else { "A" }, significant(landing.x, 4))
    };
    let row = |escape: &Escape| {
        [
            escape.k.to_string(),
            place(escape.above_a),
            place(escape.above_three),
            place(escape.below_a),
        ]
    };
    report.add_table(
        "Where overfly ends, by k and start",
        ["k", "Φ(x_A) + 0.01", "Φ(3) + 0.01", "Φ(x_A) - 0.01"],
        escapes.iter().map(row),
    );
    let entry = |escape: &Escape| {
        let landings = [escape.above_a, escape.above_three, escape.below_a];
        let ends = landings.map(|landing| landing.x);
        let reaches_b = landings.map(|landing| landing.reaches_b);
        json!({"k": escape.k, "ends": ends, "reaches_b": reaches_b})
    };
    report.set("escapes", escapes.iter().map(entry).collect::<Vec<_>>());
}
