//! How well weights do, and the report of `train`.

use super::{Goal, Method, Settings, Stop, Trained};
use crate::base::words::{brief, counted, name, significant};
use crate::dynamics::Problem;
use crate::math::linalg::slices;
use crate::model::TrainingSet;
use crate::model::{Network, Samples};
use crate::report::{Check, Figure, Report, Style, Verdict};
use std::sync::Arc;

/// Features this many times larger or smaller than 1 make the methods with fixed settings crawl.
const LARGE_FEATURE: f64 = 20.0;

/// How a network does on one set.
#[derive(Clone, Copy, Debug)]
pub struct Score {
    /// E.
    pub cost: f64,
    /// The share of samples whose largest output is their class; for one output, on the right side of 1/2.
    pub accuracy: f64,
    /// The largest distance of an output from its target.
    pub worst: f64,
}

impl Score {
    /// The score of the network's last pass, whose cost is known.
    pub(super) fn of(network: &Network<f64>, cost: f64) -> Self {
        let targets = &network.samples().targets;
        let mut right = 0;
        let mut worst = 0.0;
        for (span, outputs) in network.tiles(network.shape().layers().len() - 1) {
            let wanted = targets.tile(span.start);
            worst = slices::largest(
                (0..outputs.rows())
                    .map(|k| slices::max_distance(outputs.row(k), wanted.row(k)))
                    .chain([worst]),
            );
            let is_right = |&i: &usize| match (0..outputs.rows())
                .filter(|&k| *wanted.at(k, i) > 0.5)
                .count()
            {
                1 if outputs.rows() > 1 => (0..outputs.rows())
                    .max_by(|&a, &b| outputs[(a, i)].total_cmp(&outputs[(b, i)]))
                    .is_some_and(|k| *wanted.at(k, i) > 0.5),
                _ => {
                    (0..outputs.rows()).all(|k| (outputs[(k, i)] > 0.5) == (*wanted.at(k, i) > 0.5))
                }
            };
            right += (0..span.len()).filter(is_right).count();
        }
        Self { cost, accuracy: right as f64 / targets.samples() as f64, worst }
    }

    /// The score of these weights on a set with the problem's columns.
    pub fn on(problem: &Problem, set: &TrainingSet, weights: &[f64]) -> Self {
        let mut network = Network::new(problem.model(), Arc::new(Samples::of(set, &())), &());
        let cost = network.cost_at(weights);
        Self::of(&network, cost)
    }
}

/// Whether every target is 0 or 1.
pub fn has_classes(set: &TrainingSet) -> bool {
    set.targets()
        .iter()
        .all(|column| column.to_f64().iter().all(|target| *target == 0.0 || *target == 1.0))
}

pub fn goal_text(goal: Goal) -> String {
    match goal {
        Goal::Cost(cost) => format!("E ≤ {}", significant(cost, 7)),
        Goal::Within(most) => format!("every output within {most} of its target"),
        Goal::Accuracy(share) => format!("an accuracy of {share}"),
    }
}

pub fn method_name(settings: &Settings) -> String {
    format!("{}{}", name(&settings.method), if settings.aid { "+dcbp" } else { "" })
}

/// Notes on what will hamper a method on this problem.
pub fn cautions(problem: &Problem, flies: bool) -> impl Iterator<Item = String> {
    let large = problem
        .feature_sizes()
        .iter()
        .any(|&size| size > 0.0 && size.max(size.recip()) > LARGE_FEATURE)
        && problem.set().scaling().is_none();
    let large = large.then_some(
        "Some features are far from the size 1, which stiffens the flow; --standardize usually trains better.",
    );
    let grounded = (flies && problem.integrals() == 0)
        .then_some("The kernel is {0}, so overfly cannot lift off and only descends.");
    large.into_iter().chain(grounded).map(String::from)
}

impl Trained {
    /// The report of `train`, with the scores on the sets that were held out.
    pub fn report(
        &self,
        problem: &Problem,
        settings: &Settings,
        held_out: &[(&str, TrainingSet)],
    ) -> Report {
        let mut report = problem.report("train");
        report.notes.extend(cautions(problem, settings.method == Method::Overfly));
        let (verdict, why) = match (self.stop, settings.goal) {
            (Stop::Goal, Some(goal)) => (Verdict::Passed, format!("reached {}", goal_text(goal))),
            (Stop::Interrupted, _) => (
                Verdict::Inconclusive,
                "was interrupted, and the best weights so far are kept".into(),
            ),
            (Stop::Diverged, _) => {
                (Verdict::Failed, "diverged; the best weights before that are kept".into())
            }
            (_, Some(goal)) => (
                Verdict::Failed,
                format!(
                    "did not reach {}; try more --epochs, more --hidden units, --bias or --standardize",
                    goal_text(goal)
                ),
            ),
            (Stop::Validation, _) => (
                Verdict::Passed,
                "stopped early, and the weights best on the validation set are kept".into(),
            ),
            (Stop::Converged, _) => (Verdict::Passed, "converged".into()),
            _ => (Verdict::Passed, "used its budget, and the best weights are kept".into()),
        };
        let escapes = if self.escapes > 0 {
            format!(" and {}", counted(self.escapes, "escape"))
        } else {
            String::new()
        };
        report.checks.push(Check::new(
            "training",
            verdict,
            format!(
                "after {}{escapes}, {} {why}",
                counted(self.epochs, "epoch"),
                method_name(settings)
            ),
        ));
        let sets = [("training", problem.set())]
            .into_iter()
            .chain(held_out.iter().map(|(name, set)| (*name, set)));
        let scores: Vec<_> = sets
            .map(|(name, set)| {
                (name, set.samples(), Score::on(problem, set, &self.weights), has_classes(set))
            })
            .collect();
        let row = |&(name, samples, score, classes): &(&str, usize, Score, bool)| {
            let accuracy =
                if classes { format!("{:.1}%", 100.0 * score.accuracy) } else { "-".into() };
            [
                name.into(),
                samples.to_string(),
                significant(score.cost, 10),
                accuracy,
                brief(score.worst),
            ]
        };
        report.add_table(
            "The kept weights",
            ["split", "samples", "E", "accuracy", "worst output"],
            scores.iter().map(row),
        );
        let split = |&(name, samples, score, classes): &(&str, usize, Score, bool)| serde_json::json!({"name": name, "samples": samples, "cost": score.cost, "accuracy": classes.then_some(score.accuracy), "worst": score.worst});
        report.set("method", method_name(settings));
        report.set("cost", self.cost);
        report.set("epochs", self.epochs);
        report.set("stop", self.stop);
        report.set("splits", scores.iter().map(split).collect::<Vec<_>>());
        if self.weights.len() <= 8 {
            report.notes.push(format!(
                "Weights: {}.",
                crate::base::words::listed(
                    self.weights.iter().map(|&weight| significant(weight, 8))
                )
            ));
        }
        let curves = Figure::new("Learning curve", "epoch", "E").log_y().with(
            "training",
            Style::Line,
            self.curve.iter().copied(),
        );
        report.figures.push(curves.with(
            "validation",
            Style::Line,
            self.validation_curve.iter().copied(),
        ));
        if settings.eigenvalues.is_some() {
            report.set("eigenvalues", self.eigenvalues.iter().map(|(epoch, clusters)| serde_json::json!({"epoch": epoch, "clusters": clusters})).collect::<Vec<_>>());
            report.figures.insert(0, self.bifurcation());
        }
        report
    }

    /// The eigenvalues of the largest cluster, with gaps where there is none.
    fn bifurcation(&self) -> Figure {
        let largest = || {
            self.eigenvalues.iter().map(|(epoch, clusters)| {
                (*epoch as f64, clusters.iter().max_by_key(|cluster| cluster.nodes.len()))
            })
        };
        let size =
            largest().filter_map(|found| Some(found.1?.eigenvalues.len())).max().unwrap_or(0);
        let shown = (0..size).rev().filter(|index| *index < 3 || index + 4 > size);
        shown.fold(
            Figure::new("Eigenvalues of the largest cluster", "epoch", "eigenvalue"),
            |figure, index| {
                let label = ["largest", "the others", ""][(size - 1 - index).min(2)];
                figure.with(
                    label,
                    Style::Line,
                    largest().map(|(epoch, cluster)| {
                        (epoch, cluster.map_or(f64::NAN, |cluster| cluster.eigenvalues[index]))
                    }),
                )
            },
        )
    }
}
