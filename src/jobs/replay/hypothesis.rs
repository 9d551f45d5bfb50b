//! A way in which a run may have been made, and how it differs from the declared one.

use crate::dynamics::{Algorithm, Optimizer};
use crate::model::{Model, Tensor};

/// A bug of training loops that no setting declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// The gradient is never set to zero.
    AccumulatedGradient,
    /// An N x 1 output meets N targets, so that each output is compared with all of them.
    Broadcast,
    /// A softmax comes before a cross-entropy that has its own.
    DoubleSoftmax,
}

/// Everything that decides a run's steps.
#[derive(Clone, Debug, PartialEq)]
pub struct Hypothesis {
    /// The network, its loss and its decay.
    pub model: Model,
    /// The optimiser.
    pub optimizer: Optimizer,
    /// A bug in the loop.
    pub fault: Option<Fault>,
    /// The tensors that are not trained.
    pub frozen: Vec<Tensor>,
    /// A factor on each step's learning rate, fitted to the run.
    pub speeds: Option<Vec<f64>>,
}

/// One respect in which a run is not as declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Difference {
    /// Its loop has this bug.
    Fault(Fault),
    /// Some tensors never move.
    FrozenTensors,
    /// It has other activations or another loss.
    Model,
    /// It has another optimiser.
    Algorithm,
    /// Its learning rate changes from step to step.
    Schedule,
    /// It has another learning rate.
    Rate,
    /// It has another momentum, or other betas.
    Momentum,
    /// It has another weight decay.
    WeightDecay,
    /// It is clipped otherwise.
    Clipping,
    /// It has another ε.
    Eps,
}

/// A hypothesis under which the whole run replays.
#[derive(Clone, Debug, PartialEq)]
pub struct Explanation {
    /// The hypothesis.
    pub found: Hypothesis,
    /// How it differs from the declared one, the weightiest first.
    pub differences: Vec<Difference>,
}

impl Hypothesis {
    /// A loop with no bug.
    pub fn new(model: Model, optimizer: Optimizer) -> Self {
        Self { model, optimizer, fault: None, frozen: Vec::new(), speeds: None }
    }

    /// Whether settings can declare it.
    pub fn can_be_declared(&self) -> bool {
        self.fault.is_none()
            && self.frozen.is_empty()
            && self.speeds.is_none()
            && self.optimizer.lr > 0.0
    }

    pub(super) fn differences(&self, declared: &Self) -> Vec<Difference> {
        let own = &self.optimizer;
        let other = &declared.optimizer;
        let is_sgd = own.algorithm == Algorithm::Sgd;
        let has_other_momentum = if is_sgd {
            own.momentum != other.momentum || own.nesterov != other.nesterov
        } else {
            own.betas != other.betas
        };
        let all = [
            (Difference::FrozenTensors, !self.frozen.is_empty()),
            (
                Difference::Model,
                self.model.clone().with_decay(0.0) != declared.model.clone().with_decay(0.0),
            ),
            (Difference::Algorithm, own.algorithm != other.algorithm),
            (Difference::Schedule, self.speeds.is_some()),
            (Difference::Rate, own.lr != other.lr),
            (Difference::Momentum, has_other_momentum),
            (Difference::WeightDecay, self.model.decay() != declared.model.decay()),
            (Difference::Clipping, own.clip_norm != other.clip_norm),
            (Difference::Eps, !is_sgd && own.eps != other.eps),
        ];
        let found =
            all.into_iter().filter_map(|(difference, applies)| applies.then_some(difference));
        self.fault.map(Difference::Fault).into_iter().chain(found).collect()
    }
}
