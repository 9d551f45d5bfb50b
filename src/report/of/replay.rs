//! The check `dynamics` of a training run.

use super::explanation::{Wording, optimizer_settings, spelled, tensor_name};
use super::figures::drift_figure;
use crate::base::setting::{Setting, Spelling};
use crate::base::words::{bound, brief, counted, significant};
use crate::dynamics::{Problem, Trajectory};
use crate::jobs::replay::{
    Comparison, Explanation, Hypothesis, Replay, ReplayFinding, TensorUpdate,
};
use crate::math::linalg::slices;
use crate::model::{Layout, Tensor};
use crate::report::{Check, Measure, Report};
use serde_json::json;

/// A replay with what it is about.
pub struct Context<'a> {
    pub replay: &'a Replay,
    pub problem: &'a Problem,
    pub trajectory: &'a Trajectory,
    pub spelling: Spelling,
}

impl Context<'_> {
    pub fn add_to(&self, report: &mut Report) {
        let Replay { comparisons, tensors, .. } = self.replay;
        let mut check = self.check();
        if comparisons.is_empty() {
            return report.checks.push(check);
        }
        let to_json = |update: &TensorUpdate| {
            let TensorUpdate { tensor, observed, expected, cosine, worst } = *update;
            json!({"tensor": tensor_name(tensor), "name": self.name_in_file(tensor), "observed": observed, "expected": expected, "cosine": cosine, "worst": worst})
        };
        check = check
            .with("resolution", self.replay.resolution())
            .with("rate_resolution", self.replay.rate_resolution());
        report.checks.push(check.with("tensors", tensors.iter().map(to_json).collect::<Vec<_>>()));
        if let ReplayFinding::Failed { row, .. } = self.replay.finding {
            let columns = ["tensor", "observed", "expected", "cosine", "worst, in limits"];
            report.add_table(
                &format!("Updates that led to row {}", row + 1),
                columns,
                tensors.iter().map(|update| self.cells(update)),
            );
        }
        let steps: Vec<f64> = (1..=comparisons.len()).map(|row| self.step(row) as f64).collect();
        let ratios: Vec<f64> = comparisons.iter().map(Comparison::ratio).collect();
        let mut figure = drift_figure(
            "Largest error of a weight, over its limit",
            &steps,
            &ratios,
            &vec![1.0; steps.len()],
        );
        figure.x.label = "step".into();
        report.figures.insert(0, figure);
        report.measures.push(Measure {
            name: "mismatch of the replay, in limits".into(),
            value: slices::max_norm(&ratios),
            floor: 1.0,
        });
    }

    fn step(&self, row: usize) -> u64 {
        self.trajectory.schedule().steps_at(row)
    }

    fn name_in_file(&self, tensor: Tensor) -> Option<&str> {
        let mut named =
            self.problem.shape().tensors().zip(self.trajectory.recording().array_names());
        named.find_map(|(own, name)| (own == tensor).then_some(name))
    }

    fn cells(&self, update: &TensorUpdate) -> [String; 5] {
        let mut label = tensor_name(update.tensor);
        if let Some(own) = self.name_in_file(update.tensor).filter(|own| *own != label) {
            label = format!("{label} ({own})");
        }
        let cosine =
            if update.cosine.is_nan() { "-".into() } else { significant(update.cosine, 4) };
        [
            label,
            significant(update.observed, 4),
            significant(update.expected, 4),
            cosine,
            brief(update.worst),
        ]
    }

    fn optimizer(&self) -> String {
        spelled(
            optimizer_settings(&self.replay.optimizer, self.trajectory.schedule().rates.is_some()),
            self.spelling,
        )
    }

    fn wording<'e>(
        &'e self,
        explanation: &'e Explanation,
        declared: Option<&'e Hypothesis>,
    ) -> Wording<'e> {
        Wording { explanation, trajectory: self.trajectory, spelling: self.spelling, declared }
    }

    fn check(&self) -> Check {
        let replay = self.replay;
        let check = |detail: String| Check::new("dynamics", replay.verdict(), detail);
        match &replay.finding {
            ReplayFinding::Within { could_fail } => {
                let closest = replay.comparisons.iter().max_by(|a, b| a.ratio().total_cmp(&b.ratio())).expect("two rows");
                check(if *could_fail { self.passed() } else { self.unearned() }).sized(closest.size, closest.limit)
            }
            ReplayFinding::Failed { row, cause } => self.failure(*row, cause.as_deref()),
            ReplayFinding::Swamped { row } => check(format!(
                "row {} is off by more than usual, but rounding could grow as far over the {} before it; save every step",
                row + 1,
                counted(self.step(*row) - self.step(row - 1), "step")
            ))
            .with("row", row + 1),
            ReplayFinding::UnknownMemory => check(format!(
                "the run starts after step {}, and what the optimiser remembered then is not known; save it from before the first step",
                self.step(0)
            )),
            ReplayFinding::Undeclared { found: Some(found) } => {
                let wording = self.wording(found, None);
                wording.annotate(check(format!("no optimiser was declared; {}", wording.sentence())))
            }
            ReplayFinding::Undeclared { found: None } => check(format!(
                "no optimiser was declared, and none was found that replays the run; give {} and {}, or for a flow {}{}",
                self.spelling.of(Setting::Optimizer),
                self.spelling.of(Setting::Lr),
                self.spelling.of(Setting::Dt),
                self.advice()
            )),
        }
    }

    fn passed(&self) -> String {
        format!(
            "replayed {} of {}; resolution {} in a weight, and {} of the learning rate",
            counted(self.replay.steps, "step"),
            self.optimizer(),
            bound(self.replay.resolution()),
            bound(self.replay.rate_resolution())
        )
    }

    fn unearned(&self) -> String {
        let advice = match (
            self.trajectory.precision().roundoff > f64::from(f32::EPSILON),
            self.replay.has_every_step,
        ) {
            (true, _) => "save the weights in the precision that they were trained in",
            (false, false) => "save every step",
            (false, true) => "the steps are too small for the file's precision",
        };
        format!(
            "nothing is wrong to the resolution {}, but 10% in the learning rate would not show either; {advice}",
            bound(self.replay.resolution())
        )
    }

    fn failure(&self, row: usize, cause: Option<&Explanation>) -> Check {
        let Comparison { entry, size, limit, .. } = self.replay.comparisons[row - 1];
        let declared = Hypothesis::new(self.problem.model().clone(), self.replay.optimizer);
        let wording = cause.map(|cause| self.wording(cause, Some(&declared)));
        let unexplained = || {
            format!("no cause was found. The run was taken for the network above{}", self.advice())
        };
        let first = self.step(row - 1) + 1;
        let last = self.step(row);
        let steps =
            if first >= last { format!("step {last}") } else { format!("steps {first} to {last}") };
        let detail = format!(
            "leaves {} first at {steps}, row {}, most at {}; {}",
            self.optimizer(),
            row + 1,
            Layout::of_weights(self.problem.shape()).entry_name(entry),
            wording.as_ref().map_or_else(unexplained, Wording::sentence)
        );
        let check = Check::new("dynamics", self.replay.verdict(), detail)
            .sized(size, limit)
            .with("row", row + 1)
            .with("step", last);
        wording.map_or(check.clone(), |wording| wording.annotate(check))
    }

    /// What the file may lack.
    fn advice(&self) -> String {
        let schedule = self.trajectory.schedule();
        let rows = self.trajectory.times().len();
        match &schedule.batches {
            None => format!(
                ". Each step was taken to use all samples; for mini-batches save batches, or give {}",
                self.spelling.of(Setting::Checks.to("laws"))
            ),
            Some(batches) if schedule.steps.is_none() && batches.steps() >= rows => format!(
                ". It has {rows} rows for {} batches; row 1 must be the weights before the first step, and rows that skip steps need the array step",
                batches.steps()
            ),
            Some(_) if !self.replay.has_every_step => {
                ". With every step saved, settings can be fitted to it".into()
            }
            Some(_) => String::new(),
        }
    }
}
