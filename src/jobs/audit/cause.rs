//! The mistakes that can explain a failed `dynamics`.

use super::{Moment, Scheme};
use crate::jobs::replay::Explanation;
use crate::model::{Model, Place, Tensor};

/// A factor on the gradient that has a usual reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Factor {
    /// A mean where the sum belongs, perhaps also without the half.
    Mean {
        /// 1, or 2 without the half.
        numerator: usize,
        /// The samples, or the samples times the outputs.
        denominator: usize,
    },
    /// The cost lacks its factor 1/2.
    NoHalf,
    /// The sign is wrong.
    Sign,
}

impl Factor {
    pub(super) fn value(self) -> f64 {
        match self {
            Self::Mean { numerator, denominator } => numerator as f64 / denominator as f64,
            Self::NoHalf => 2.0,
            Self::Sign => -1.0,
        }
    }
}

/// A constant factor on the gradient term.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Speed {
    /// The factor.
    pub value: f64,
    /// Its reason, if it is exactly a usual one.
    pub factor: Option<Factor>,
}

/// A mistake with which a replay of the run passes.
#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    /// The state does not move from the first bad row on.
    Frozen,
    /// These arrays never move, and the others follow the flow, perhaps at another speed.
    FrozenTensors(Vec<Tensor>, Option<Speed>),
    /// The run is this scheme.
    Scheme(Scheme),
    /// The run is right for this model, and with this scheme if that is not the declared one.
    Model(Model, Option<Scheme>),
    /// The run descends the cross-entropy, perhaps at another speed.
    CrossEntropy(Option<Speed>),
    /// The dissipation is an unweighted projection.
    UnweightedProjection,
    /// The dissipation lacks its fit.
    NoFit,
    /// The gradient term has another speed.
    Speed(Speed),
    /// The run has this k.
    Rate(f64),
    /// The whole field has this speed.
    Clock(f64),
    /// The rows are the steps of an optimiser.
    Training(Box<Explanation>),
    /// The run is right but for one entry.
    CorruptedEntry {
        /// Its row.
        moment: Moment,
        /// The entry.
        place: Place,
    },
}
