//! The methods from the same starts, at the same number of gradient evaluations.

use super::escape::usual_rate;
use super::report::{cautions, goal_text, has_classes, method_name};
use super::{Goal, Ground, Method, Settings, Stop};
use crate::base::error::{Result, require};
use crate::base::limits;
use crate::base::words::{brief, counted, significant};
use crate::dynamics::Problem;
use crate::report::{Check, Figure, Report, Style, Verdict};
use rayon::prelude::*;
use serde::Serialize;
use strum::VariantArray;

/// Runs that find the cost to aim for, when the targets are not classes.
const PILOTS: u64 = 8;
/// The sweep's multiples of the usual k, and its perturbations.
const SWEPT_RATES: [f64; 5] = [0.25, 0.5, 1.0, 3.0, 10.0];
const SWEPT_PERTURBATIONS: [f64; 5] = [0.1, 1.0, 3.0, 10.0, 30.0];

/// What to compare.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// What the runs share. Left out, the goal is every output within 0.4 for classes, and otherwise
    /// the least cost that a few pilot runs find.
    pub shared: Settings,
    /// The methods; none means all that suit the network, and backpropagation with the aid.
    pub methods: Vec<Method>,
    /// The number of starts.
    pub starts: u64,
    /// Also map overfly's success over k and the perturbation.
    pub sweep: bool,
    /// Report the seconds that each method took.
    pub timings: bool,
}

impl Default for Comparison {
    fn default() -> Self {
        Self {
            shared: Settings { epochs: 1000, ..Settings::default() },
            methods: Vec::new(),
            starts: 200,
            sweep: false,
            timings: false,
        }
    }
}

#[derive(Serialize)]
struct Summary {
    name: String,
    success_rate: f64,
    /// Wilson's 95% interval.
    confidence: [f64; 2],
    /// Of the starts that succeeded.
    median_epochs: Option<f64>,
    median_cost: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    seconds: Option<f64>,
    /// For each start, the epoch of its success.
    epochs: Vec<Option<u64>>,
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    Some(0.5 * (values.get(values.len() / 2)? + values[(values.len() - 1) / 2]))
}

fn wilson(rate: f64, count: f64) -> [f64; 2] {
    const Z: f64 = 1.959964;
    let centre = rate + Z * Z / (2.0 * count);
    let spread = Z * (rate * (1.0 - rate) / count + (Z / (2.0 * count)).powi(2)).sqrt();
    let [low, high] = [centre - spread, centre + spread].map(|end| end / (1.0 + Z * Z / count));
    [if rate == 0.0 { 0.0 } else { low }, if rate == 1.0 { 1.0 } else { high }]
}

fn summarise(ground: &Ground, settings: &Settings, comparison: &Comparison) -> Summary {
    let began = std::time::Instant::now();
    let run = |number| {
        let trained = ground.run(settings, number, false);
        settings.progress.advance(1);
        ((trained.stop == Stop::Goal).then_some(trained.epochs), trained.cost)
    };
    let (epochs, costs): (Vec<Option<u64>>, Vec<f64>) =
        (0..comparison.starts).into_par_iter().map(run).unzip();
    let success_rate = epochs.iter().flatten().count() as f64 / epochs.len() as f64;
    Summary {
        name: method_name(settings),
        success_rate,
        confidence: wilson(success_rate, epochs.len() as f64),
        median_epochs: median(epochs.iter().flatten().map(|&epochs| epochs as f64)),
        median_cost: median(costs.into_iter()),
        seconds: comparison.timings.then(|| began.elapsed().as_secs_f64()),
        epochs,
    }
}

fn usual_goal(ground: &Ground, shared: &Settings) -> Goal {
    if has_classes(ground.problem.set()) {
        return Goal::Within(0.4);
    }
    let pilot = |number: u64| {
        let method = if number.is_multiple_of(2) { Method::Restart } else { Method::Overfly };
        ground
            .run(&Settings { method, aid: false, ..shared.clone() }, u64::MAX - 1 - number, false)
            .cost
    };
    Goal::Cost(
        (0..PILOTS).into_par_iter().map(pilot).reduce(|| f64::INFINITY, f64::min) * (1.0 + 1e-4)
            + 1e-9,
    )
}

/// The report of `compare`.
pub fn compare(problem: &Problem, comparison: &Comparison) -> Result<Report> {
    let ground = Ground::new(problem, &comparison.shared)?;
    let mut report = problem.report("compare");
    let clusters = crate::jobs::plateau::cluster::require_one_hidden_layer(problem).is_ok();
    let suited = Method::VARIANTS
        .iter()
        .filter(|method| clusters || !matches!(method, Method::Dcbp | Method::DcbpControl));
    let mut entrants: Vec<(Method, bool)> =
        comparison.methods.iter().map(|&method| (method, comparison.shared.aid)).collect();
    if entrants.is_empty() {
        entrants.extend(
            suited
                .map(|&method| (method, false))
                .chain(clusters.then_some((Method::Backprop, true))),
        );
    }
    let runs = comparison.starts.saturating_mul(
        (entrants.len()
            + usize::from(comparison.sweep) * SWEPT_RATES.len() * SWEPT_PERTURBATIONS.len())
            as u64,
    );
    require!((1..=1_000_000).contains(&comparison.starts), Setting, "{Starts} must be from 1 to 1000000"; Starts);
    require!(
        runs.saturating_mul(comparison.shared.epochs) <= limits::STEPS,
        Limit,
        "the comparison passes the limit of {} epochs in all; give fewer {Starts} or {Epochs}",
        limits::STEPS;
        Starts, Epochs
    );
    let entrants: Vec<Settings> = entrants
        .into_iter()
        .map(|(method, aid)| Settings { method, aid, ..comparison.shared.clone() })
        .collect();
    entrants.iter().try_for_each(|settings| Ground::new(problem, settings).map(drop))?;
    comparison.shared.progress.begin("compare", runs);
    let goal = comparison.shared.goal.unwrap_or_else(|| usual_goal(&ground, &comparison.shared));
    let summaries: Vec<Summary> = entrants
        .into_iter()
        .map(|settings| summarise(&ground, &Settings { goal: Some(goal), ..settings }, comparison))
        .collect();
    report.notes.extend(cautions(problem, true));
    report.notes.push(format!(
        "Success is {} within {}, from {}.",
        goal_text(goal),
        counted(comparison.shared.epochs, "epoch"),
        counted(comparison.starts, "start")
    ));
    let best = summaries.iter().max_by(|a, b| {
        (a.success_rate.total_cmp(&b.success_rate))
            .then(b.median_epochs.unwrap_or(0.0).total_cmp(&a.median_epochs.unwrap_or(0.0)))
    });
    report.checks.push(match best.filter(|best| best.success_rate > 0.0) {
        Some(best) => Check::new("comparison", Verdict::Passed, format!("{} does best here, with {}", best.name, percent(best.success_rate))),
        None => Check::new("comparison", Verdict::Inconclusive, "no start of any method reached the goal; set one with --cost, --within or --accuracy, or give more --epochs"),
    });
    present(&summaries, comparison, &mut report);
    report.set("goal", goal);
    report.set("methods", &summaries);
    if comparison.sweep {
        sweep(&ground, goal, comparison, &mut report);
    }
    Ok(report)
}

fn percent(share: f64) -> String {
    format!("{}%", significant(100.0 * share, 3))
}

fn present(summaries: &[Summary], comparison: &Comparison, report: &mut Report) {
    let row = |summary: &Summary| {
        let [epochs, cost] = [summary.median_epochs, summary.median_cost]
            .map(|value| value.map_or("-".into(), |value| significant(value, 4)));
        [
            summary.name.clone(),
            percent(summary.success_rate),
            summary.confidence.map(percent).join(" to "),
            epochs,
            cost,
        ]
    };
    report.add_table(
        "Methods",
        ["method", "success", "95% interval", "median epochs", "median E"],
        summaries.iter().map(row),
    );
    report.add_table(
        "Time",
        ["method", "seconds"],
        summaries
            .iter()
            .filter_map(|summary| Some([summary.name.clone(), brief(summary.seconds?)])),
    );
    let staircase = |summary: &Summary| {
        let mut epochs: Vec<u64> = summary.epochs.iter().flatten().copied().collect();
        epochs.sort_unstable();
        let share = |count: usize| 100.0 * count as f64 / comparison.starts as f64;
        let steps = epochs.iter().enumerate().flat_map(|(done, &epoch)| {
            [(epoch as f64, share(done)), (epoch as f64, share(done + 1))]
        });
        [(0.0, 0.0)]
            .into_iter()
            .chain(steps)
            .chain([(comparison.shared.epochs as f64, share(epochs.len()))])
            .collect::<Vec<_>>()
    };
    let figure = Figure::new("Success against epochs", "epochs", "starts that succeeded, %");
    report.figures.push(summaries.iter().fold(figure, |figure, summary| {
        figure.with(&summary.name, Style::Line, staircase(summary))
    }));
}

fn sweep(ground: &Ground, goal: Goal, comparison: &Comparison, report: &mut Report) {
    let rates = SWEPT_RATES.map(|factor| {
        crate::base::words::rounded(
            factor * comparison.shared.k.unwrap_or(usual_rate(ground.step)),
            2,
        )
    });
    let cell = |k: f64, rms: f64| {
        let settings = Settings {
            method: Method::Overfly,
            goal: Some(goal),
            k: Some(k),
            perturbation: Some(rms),
            ..comparison.shared.clone()
        };
        summarise(ground, &settings, comparison).success_rate
    };
    let shares = rates.map(|k| SWEPT_PERTURBATIONS.map(|rms| cell(k, rms)));
    let headings = SWEPT_PERTURBATIONS.map(|rms| rms.to_string());
    let row = |(&k, shares): (&f64, &[f64; 5])| {
        std::array::from_fn(
            |column| if column == 0 { brief(k) } else { percent(shares[column - 1]) },
        )
    };
    let columns: [&str; 6] =
        std::array::from_fn(|column| if column == 0 { "k" } else { &headings[column - 1] });
    report.add_table(
        "Overfly's success by k and perturbation",
        columns,
        rates.iter().zip(&shares).map(row),
    );
    let places =
        || (0..rates.len()).flat_map(|row| (0..headings.len()).map(move |column| (row, column)));
    let entry = |(row, column): (usize, usize)| serde_json::json!({"k": rates[row], "perturbation": SWEPT_PERTURBATIONS[column], "success_rate": shares[row][column]});
    report.set("sweep", places().map(entry).collect::<Vec<_>>());
    let figure = Figure {
        categories: [headings.to_vec(), rates.map(brief).into()],
        ..Figure::new("Overfly's success", "perturbation, rms of the logits", "k")
    };
    report.figures.insert(
        0,
        figure.with(
            "",
            Style::Cells(shares.concat()),
            places().map(|(row, column)| (column as f64, row as f64)),
        ),
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wilsons_interval_matches_a_worked_example() {
        let [low, high] = wilson(81.0 / 263.0, 263.0);
        assert!((low - 0.2553).abs() < 1e-4 && (high - 0.3662).abs() < 1e-4);
    }
}
