//! The check `finite`.

use super::context::{Context, located, row_text};
use crate::base::setting::Setting;
use crate::jobs::audit::Unsound;
use crate::model::Activation;
use crate::report::{Check, Verdict};

impl Context<'_> {
    pub(super) fn finite(&mut self, unsound: Option<Unsound>) {
        let activation = self.problem.model().activation(0);
        let Some(Unsound { moment, place, value }) = unsound else {
            let detail = match activation {
                Activation::Sigmoid => "no NaN, no infinity and no output outside the cube",
                _ => "no NaN, no infinity and no output outside its range",
            };
            return self.report.checks.push(Check::new("finite", Verdict::Passed, detail));
        };
        let what = place.map_or("the time".into(), |place| self.problem.shape().place_name(place));
        let advice = if value.is_finite() {
            format!(
                ", outside [{}]; for a table or a bare array of logits or weights, give {}",
                activation.range_ends(),
                self.spell(Setting::State)
            )
        } else {
            String::new()
        };
        let detail = format!("in {}, {what} is {value}{advice}", row_text(moment));
        self.report.checks.push(located(
            Check::new("finite", Verdict::Failed, detail),
            moment,
            place,
        ));
    }
}
