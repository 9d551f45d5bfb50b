//! The report of `train`, and the words that `compare` shares with it.

use super::plateau::clusters_json;
use crate::base::setting::{Setting, Spelling};
use crate::base::words::{brief, counted, listed, name, significant};
use crate::dynamics::Problem;
use crate::jobs::plateau::Analysis;
use crate::jobs::train::{
    EpochClusters, EpochCost, Goal, HeldOut, History, Method, Score, Scores, Stop, Trained,
    has_badly_scaled_targets, is_badly_scaled,
};
use crate::report::{Check, Figure, Report, Style, Verdict};
use serde_json::{Value, json};

/// Up to this many weights are written out in a note.
const LISTED_WEIGHTS: usize = 8;
/// So many eigenvalues at each end of a spectrum are drawn.
const DRAWN_EIGENVALUES: usize = 3;

pub(super) fn goal_text(goal: Goal) -> String {
    match goal {
        Goal::Cost(cost) => format!("E ≤ {}", significant(cost, 7)),
        Goal::Within(most) => format!("every output within {most} of its target"),
        Goal::Accuracy(share) => format!("an accuracy of {share}"),
        Goal::SquaredError(most) => format!("a mean squared error of at most {most}"),
    }
}

pub(super) fn method_name(method: Method, aid: bool) -> String {
    format!("{}{}", name(&method), if aid { "+dcbp" } else { "" })
}

/// Notes on what will hamper these methods on this problem.
pub(super) fn cautions(problem: &Problem, methods: &[Method], spelling: Spelling) -> Vec<String> {
    let mut notes = Vec::new();
    if is_badly_scaled(problem) {
        notes.push(format!(
            "Some features are far from the size 1, which stiffens the flow; {} usually trains better.",
            spelling.of(Setting::Standardize)
        ));
    }
    if !methods.iter().all(|method| method.heeds_scales()) && has_badly_scaled_targets(problem) {
        notes.push("The targets are far from the size 1, which can slow every method but rprop and those built on lbfgs.".into());
    }
    if methods.contains(&Method::Overfly) && problem.integrals() == 0 {
        notes.push("The kernel is {0}, so overfly cannot lift off and only descends.".into());
    }
    notes
}

impl HeldOut {
    /// The note for a report on the problem that these samples were held out of, if there are any.
    pub fn note(&self, problem: &Problem) -> Option<String> {
        let all = problem.set().samples() + self.samples();
        (self.samples() > 0)
            .then(|| format!("These are the training samples; the file has {all} in all."))
    }
}

impl Trained {
    /// The report of `train`.
    pub fn report(&self, problem: &Problem, spelling: Spelling) -> Report {
        let mut report = problem.report("train", spelling);
        report.notes.extend(cautions(problem, &[self.method], spelling));
        if problem.shape().weights() <= LISTED_WEIGHTS {
            let weights = self.weights.to_flat().into_iter().map(|weight| significant(weight, 8));
            report.notes.push(format!("Weights: {}.", listed(weights)));
        }
        let decays = problem.model().decay() > 0.0;
        if decays {
            let losses = named(&self.scores).map(|(split, score)| {
                format!("{} on the {split} samples", significant(score.loss, 7))
            });
            report.notes.push(format!(
                "E includes the weight decay. Without it the loss is {}.",
                listed(losses)
            ));
        }
        report.checks.push(self.check(decays, spelling));
        report.add_table(
            "The kept weights",
            ["split", "samples", "E", "accuracy", "worst output"],
            named(&self.scores).map(|(split, score)| score_row(split, score)),
        );
        report.set("method", method_name(self.method, self.aid));
        report.set("cost", self.cost);
        report.set("epochs", self.epochs);
        report.set("stop", self.stop);
        let splits = named(&self.scores).map(|(split, score)| score_json(split, score, decays));
        report.set("splits", Value::from_iter(splits));
        if let Some(recorded) = &self.history.clusters {
            report.set("eigenvalues", Value::from_iter(recorded.iter().map(epoch_json)));
            report.figures.push(bifurcation(recorded));
        }
        report.figures.push(learning_curve(&self.history, decays));
        report
    }

    fn check(&self, decays: bool, spelling: Spelling) -> Check {
        let mut effort = counted(self.epochs, "epoch");
        if self.escapes > 0 {
            effort += &format!(" and {}", counted(self.escapes, "escape"));
        }
        let method = method_name(self.method, self.aid);
        let detail = format!("after {effort}, {method} {}", self.ending(decays, spelling));
        let is_summary = self.goal.is_none() && self.verdict() == Verdict::Passed;
        Check::new("training", if is_summary { Verdict::Summary } else { self.verdict() }, detail)
    }

    fn ending(&self, decays: bool, spelling: Spelling) -> String {
        let less_decay = if decays {
            format!("less {}, ", spelling.of(Setting::WeightDecay))
        } else {
            String::new()
        };
        match (self.stop, self.goal.map(goal_text)) {
            (Stop::Goal, Some(goal)) => format!("reached {goal}"),
            (Stop::Interrupted, _) => {
                "was interrupted, and the best weights so far are kept".into()
            }
            (Stop::Diverged, _) => "diverged; the best weights before that are kept".into(),
            (_, Some(goal)) => format!(
                "did not reach {goal}; try {less_decay}more {}, more {} units, {} or {}",
                spelling.of(Setting::Epochs),
                spelling.of(Setting::Hidden),
                spelling.of(Setting::Bias),
                spelling.of(Setting::Standardize)
            ),
            (Stop::Validation, None) => {
                "stopped early, and the weights best on the validation set are kept".into()
            }
            (Stop::Converged, None) => "converged".into(),
            (Stop::Budget | Stop::Goal, None) => {
                "used its budget, and the best weights are kept".into()
            }
        }
    }
}

/// Each split that there is, by its name.
fn named(scores: &Scores) -> impl Iterator<Item = (&'static str, Score)> {
    [("training", Some(scores.training)), ("validation", scores.validation), ("test", scores.test)]
        .into_iter()
        .filter_map(|(split, score)| Some((split, score?)))
}

fn score_row(split: &str, score: Score) -> [String; 5] {
    [
        split.into(),
        score.samples.to_string(),
        significant(score.cost, 10),
        score.accuracy.map_or("-".into(), |share| format!("{:.1}%", 100.0 * share)),
        brief(score.worst),
    ]
}

fn score_json(split: &str, score: Score, decays: bool) -> Value {
    let mut entry = json!({
        "name": split,
        "samples": score.samples,
        "cost": score.cost,
        "accuracy": score.accuracy,
        "worst": score.worst,
    });
    if decays {
        entry["loss"] = json!(score.loss);
    }
    entry
}

fn epoch_json(recorded: &EpochClusters) -> Value {
    json!({"epoch": recorded.epoch, "clusters": clusters_json(&recorded.clusters)})
}

fn learning_curve(history: &History, decays: bool) -> Figure {
    let validation = if decays { "validation, without the decay" } else { "validation" };
    let point = |point: &EpochCost| (point.epoch as f64, point.cost);
    Figure::new("Learning curve", "epoch", "E")
        .log_y()
        .with("training", Style::Line, history.training.iter().map(point))
        .with(validation, Style::Line, history.validation.iter().map(point))
}

fn largest_cluster(recorded: &EpochClusters) -> Option<&Analysis> {
    recorded.clusters.iter().max_by_key(|cluster| cluster.nodes.len())
}

/// The eigenvalues of the largest cluster, with gaps where there is none.
fn bifurcation(history: &[EpochClusters]) -> Figure {
    let size = history.iter().find_map(largest_cluster).map_or(0, |found| found.eigenvalues.len());
    let is_drawn = |index: &usize| *index < DRAWN_EIGENVALUES || index + DRAWN_EIGENVALUES >= size;
    let labels = ["largest", "the others"].into_iter().chain(std::iter::repeat(""));
    let mut figure = Figure::new("Eigenvalues of the largest cluster", "epoch", "eigenvalue");
    for (index, label) in (0..size).rev().filter(is_drawn).zip(labels) {
        let point = |recorded: &EpochClusters| {
            let value =
                largest_cluster(recorded).map_or(f64::NAN, |found| found.eigenvalues[index]);
            (recorded.epoch as f64, value)
        };
        figure = figure.with(label, Style::Line, history.iter().map(point));
    }
    figure
}
