//! What every report says of its training set and network.

use crate::base::setting::{Setting, Spelling};
use crate::dynamics::{Chart, Problem};
use crate::jobs::setup::Remark;
use crate::math::ode::Breakdown;
use crate::model::{Layout, Model};
use crate::report::{DataSummary, Report};

impl Problem {
    /// A report that so far says what was read.
    pub(crate) fn report(&self, command: &str, spelling: Spelling) -> Report {
        let set = self.set();
        let data = DataSummary {
            name: set.name().into(),
            samples: set.samples(),
            features: set.features().len(),
            bias: set.has_bias(),
            digest: set.digest(),
            outputs: set.targets().len(),
            rank: self.reduction().rank(),
            integrals: self.integrals(),
            network: self.shape().to_string(),
            model: Some(self.model().clone()),
        };
        Report { data: Some(data), notes: set.notes(spelling), ..Report::new(command) }
    }

    /// A breakdown of a run in this chart, in words.
    pub(crate) fn explain(&self, breakdown: Breakdown, chart: Chart) -> String {
        breakdown_text(self.model(), self.set().samples(), breakdown, chart)
    }
}

/// The same for a run on so many samples.
pub fn breakdown_text(model: &Model, samples: usize, breakdown: Breakdown, chart: Chart) -> String {
    let layout = Layout::of_activations(model.shape(), samples);
    match breakdown {
        Breakdown::Outside(entry) => {
            format!(
                "the output at {} left ({})",
                layout.entry_name(entry),
                model.activation(0).range_ends()
            )
        }
        Breakdown::NotFinite(entry) if chart == Chart::Split => {
            format!("weight {} is not finite", entry + 1)
        }
        Breakdown::NotFinite(entry) => format!("{} is not finite", layout.entry_name(entry)),
        Breakdown::Singular => "the weighted fit has no finite solution".into(),
        Breakdown::Stalled => "the step control ran out of steps".into(),
    }
}

impl Remark {
    /// The remark as a note of a report.
    pub fn sentence(self, spelling: Spelling) -> String {
        match self {
            Self::SavedScaling => "The standardisation is the one saved with the network.".into(),
            Self::NearestWeights { misfit, has_bias } => {
                let mut note = format!(
                    "No weights of a moderate size give this state. The nearest are used, which move a logit by {misfit:.1e}."
                );
                if !has_bias {
                    note += &format!(
                        " If the first layer has biases, give {}.",
                        spelling.of(Setting::Bias)
                    );
                }
                note
            }
        }
    }
}
