//! What every report says of its training set and network.

use crate::dynamics::{Chart, Problem};
use crate::math::ode::Breakdown;
use crate::report::{DataSummary, Report};

impl Problem {
    /// A breakdown of a run in this chart, in words.
    pub(crate) fn explain(&self, breakdown: Breakdown, chart: Chart) -> String {
        match breakdown {
            Breakdown::Outside(index) => {
                format!("the output at {} left (0, 1)", self.entry_name(index))
            }
            Breakdown::NotFinite(index) if chart == Chart::Split => {
                format!("weight {} is not finite", index + 1)
            }
            Breakdown::NotFinite(index) => format!("{} is not finite", self.entry_name(index)),
            Breakdown::Singular => "the weighted fit has no finite solution".into(),
            Breakdown::Stalled => "the step control ran out of steps".into(),
        }
    }

    /// A report that so far says what was read.
    pub(crate) fn report(&self, command: &str) -> Report {
        let data = DataSummary {
            name: self.set().name().into(),
            samples: self.set().samples(),
            features: self.set().features().len(),
            outputs: self.set().targets().len(),
            rank: self.reduction().rank(),
            integrals: self.integrals(),
            network: self.shape().to_string(),
        };
        Report {
            data: Some(data),
            notes: self.set().notes(Default::default()),
            ..Report::new(command)
        }
    }
}
