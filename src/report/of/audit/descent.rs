//! The check `descent`.

use super::context::{Context, located, row_text};
use crate::base::words::significant;
use crate::dynamics::Form;
use crate::jobs::audit::{Descent, MayRise};
use crate::report::of::figures::cost_figure;
use crate::report::{Check, Style, Verdict};

pub(super) fn may_rise(reason: MayRise) -> &'static str {
    match reason {
        MayRise::Batches => "E may rise under mini-batches",
        MayRise::Memory => "E may rise under momentum, and under Adam",
        MayRise::Kinks => "E may rise where a step crosses a kink of ReLU",
        MayRise::Undeclared => "no optimiser was declared",
    }
}

impl Context<'_> {
    pub(super) fn descent(&mut self, descent: &Descent) {
        let costs = &descent.costs;
        let lacks_weights = self.problem.model().decay() > 0.0 && self.form() != Form::Weights;
        let title = if lacks_weights { "Cost, without the first layer's decay" } else { "Cost" };
        self.report.figures.push(cost_figure(title, Style::Line, self.trajectory.times(), costs));
        let check = |detail: String| Check::new("descent", descent.verdict(), detail);
        self.report.checks.push(match descent.rise {
            None if lacks_weights && self.settings.k == 0.0 => check(
                "E has the decay of the first layer's weights, and the audit has only its logits"
                    .into(),
            ),
            None => check("E may rise under the observer".into()),
            Some(rise) if descent.verdict() == Verdict::Failed => {
                let detail = format!(
                    "E first rises in {}, from {} to {}; if dynamics passes, the step is too large",
                    row_text(rise.moment),
                    significant(costs[rise.from], 9),
                    significant(costs[rise.moment.row], 9)
                );
                located(check(detail).sized(rise.size, rise.limit), rise.moment, None)
            }
            Some(rise) => {
                let first = significant(costs[0], 6);
                let last = significant(costs[costs.len() - 1], 6);
                check(format!("largest rise of E, which goes from {first} to {last}"))
                    .sized(rise.size.max(0.0), rise.limit)
            }
        });
    }
}
