//! The check `laws` of `audit`.

use crate::base::words::{brief, counted, name};
use crate::jobs::laws::{Exemption, LawFinding, Laws};
use crate::report::{Check, Figure, Measured, Report, Style, Verdict};
use serde_json::{Value, json};

fn reason(exemption: Exemption) -> &'static str {
    match exemption {
        Exemption::NoWeights => "the run is read as logits or outputs, or lacks a layer",
        Exemption::Replayed => {
            "the steps are too small to show the gradients; the replay covers them"
        }
        Exemption::Undeclared => "no optimiser was declared",
        Exemption::Adam => {
            "Adam keeps none of the laws, since it scales each entry of the gradient by itself"
        }
        Exemption::SkippedSteps => {
            "finite steps move the balance, so it is checked only with every step saved"
        }
        Exemption::UnknownMemory => "the rows skip steps, and start after the momentum did",
    }
}

impl LawFinding {
    fn to_json(self) -> Value {
        json!({
            "law": self.law.kind,
            "layer": self.law.layer + 1,
            "count": self.law.count,
            "value": self.violation.ok().map(|found| found.value),
            "limit": self.violation.ok().map(|found| found.limit),
            "verdict": self.verdict(),
            "moved": self.moved,
        })
    }

    fn cells(&self) -> [String; 7] {
        let cell = |part: fn(Measured) -> f64| {
            self.violation.map_or("-".into(), |found| brief(part(found)))
        };
        [
            name(&self.law.kind),
            (self.law.layer + 1).to_string(),
            self.law.count.to_string(),
            cell(|found| found.value),
            cell(|found| found.limit),
            self.verdict().word().into(),
            brief(self.moved),
        ]
    }
}

impl Laws {
    pub(super) fn add_to(&self, report: &mut Report) {
        report.checks.push(
            self.check()
                .with("parts", self.parts.iter().map(|part| part.to_json()).collect::<Vec<_>>()),
        );
        let columns = ["law", "layer", "count", "violation", "limit", "verdict", "moved by"];
        report.add_table("Laws", columns, self.parts.iter().map(LawFinding::cells));
        report.figures.extend(Some(self.figure()).filter(|figure| !figure.series.is_empty()));
    }

    fn figure(&self) -> Figure {
        let mut figure = Figure::new("Drift of each layer's laws", "row", "moved by").log_y();
        for (index, LawFinding { law, .. }) in self.parts.iter().enumerate() {
            let points =
                self.drifts.iter().map(|drift| ((drift.row + 1) as f64, drift.moved[index]));
            let label = format!("{} in layer {}", name(&law.kind), law.layer + 1);
            figure = figure.with(&label, Style::Joined, points.filter(|(_, moved)| *moved > 0.0));
        }
        figure
    }

    fn check(&self) -> Check {
        let check = |detail: String| Check::new("laws", self.verdict(), detail);
        let measured = || self.parts.iter().filter_map(|part| Some((part, part.violation.ok()?)));
        let skipped = self.exemption.or(self.parts.iter().find_map(|part| part.violation.err()));
        let failed = measured()
            .filter(|(part, _)| part.verdict() == Verdict::Failed)
            .min_by_key(|(part, _)| part.row);
        if let Some((part, Measured { value, limit })) = failed {
            let what = if self.is_stepwise {
                "the gradient that the rows imply breaks"
            } else {
                "the weights break"
            };
            let detail = format!(
                "{what} {} in layer {}, first in row {}",
                name(&part.law.kind),
                part.law.layer + 1,
                part.row + 1
            );
            return check(detail).sized(value, limit).with("row", part.row + 1);
        }
        let ratio = |found: &Measured| found.value / found.limit;
        let Some((_, closest)) = measured().max_by(|a, b| ratio(&a.1).total_cmp(&ratio(&b.1)))
        else {
            return check(skipped.map_or("the model has no law on this data", reason).into());
        };
        let count = counted(measured().map(|(part, _)| part.law.count).sum::<usize>(), "law");
        let mut detail = match (self.is_unresolved, self.is_stepwise) {
            (true, _) => {
                "the steps are too small for the file's precision to show the gradients".into()
            }
            (false, true) => format!("each step's gradient meets {count}"),
            (false, false) => format!("the weights keep {count}"),
        };
        detail.extend(skipped.map(|skipped| format!("; {}", reason(skipped))));
        check(detail).sized(closest.value, closest.limit)
    }
}
