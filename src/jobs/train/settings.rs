//! What a training is asked to do.

use super::split::HeldOut;
use crate::base::error::{Result, require};
use crate::base::progress::Progress;
use crate::base::setting::Setting;
use crate::model::Weights;
use serde::Serialize;

/// A way to train.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    strum::IntoStaticStr,
    strum::EnumMessage,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// L-BFGS; when stuck, lift off Γ₀, fly with the observer and land
    Overfly,
    /// Steps that descend while raising the clusters' largest eigenvalues
    Dcbp,
    /// Gradient descent with momentum
    Backprop,
    /// iRprop-
    Rprop,
    /// Steps that descend while keeping to the last step's direction
    Aleco2,
    /// Conjugate gradients, Polak-Ribière+
    Cg,
    /// Limited-memory BFGS, damped
    Lbfgs,
    /// L-BFGS; when stuck, start again at random
    #[default]
    Restart,
    /// L-BFGS; when stuck, kick the first layer's weights as hard as overfly would lift them
    Kick,
    /// DCBP without its eigenvalue term: steepest descent at a fixed length
    DcbpControl,
}

impl Method {
    /// Whether it is DCBP, with or without the eigenvalue term.
    pub(crate) fn is_dcbp(self) -> bool {
        matches!(self, Self::Dcbp | Self::DcbpControl)
    }

    /// Whether its steps heed the scale of each weight.
    pub(crate) fn heeds_scales(self) -> bool {
        self.escapes() || matches!(self, Self::Lbfgs | Self::Rprop)
    }

    /// Whether it leaves the points where it is stuck.
    pub(crate) fn escapes(self) -> bool {
        matches!(self, Self::Overfly | Self::Restart | Self::Kick)
    }
}

/// When a training has succeeded.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Goal {
    /// E is at most this.
    Cost(f64),
    /// Every output is closer than this to its target.
    Within(f64),
    /// At least this share of the samples is classified rightly.
    Accuracy(f64),
    /// The mean squared distance of the outputs from their targets is at most this, whatever the loss.
    #[serde(rename = "squared_error")]
    SquaredError(f64),
}

/// How to train.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The method.
    pub method: Method,
    /// Take DCBP steps on the method's plateaus.
    pub aid: bool,
    /// The most epochs. An epoch is one evaluation of the gradient, also in a line search or a flight.
    pub epochs: u64,
    /// Stop on reaching this.
    pub goal: Option<Goal>,
    /// The samples to stop early on, and to score the result on.
    pub held_out: HeldOut,
    /// The first weights: by default uniform in ±0.5 times a scale that suits each one's input.
    pub start: Option<Weights>,
    /// Overfly's rate: by default one that ends a flight in about forty steps.
    pub k: Option<f64>,
    /// The rms by which overfly lifts the logits: by default it escalates.
    pub perturbation: Option<f64>,
    /// Record the eigenvalues of the clusters within this radius, epoch by epoch.
    pub eigenvalues: Option<f64>,
    /// For the start and the escapes.
    pub seed: u64,
    /// Where progress is reported, and an interruption is looked for.
    pub progress: Progress,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            method: Method::default(),
            aid: false,
            epochs: 3000,
            goal: None,
            held_out: HeldOut::default(),
            start: None,
            k: None,
            perturbation: None,
            eigenvalues: None,
            seed: 0,
            progress: Progress::default(),
        }
    }
}

impl Settings {
    /// Refuses the settings of an escape if none of these methods makes it.
    pub(crate) fn require_effect(&self, methods: &[Method]) -> Result<()> {
        let flies = methods.contains(&Method::Overfly);
        let overfly = || Setting::Method.to("overfly");
        require!(
            self.k.is_none() || flies,
            Setting,
            "{K} has no effect without {overfly}; give that, or leave it out";
            K, overfly = overfly()
        );
        require!(
            self.perturbation.is_none() || flies || methods.contains(&Method::Kick),
            Setting,
            "{Perturbation} has no effect without {overfly} or {kick}; give one, or leave it out";
            Perturbation, overfly = overfly(), kick = Setting::Method.to("kick")
        );
        Ok(())
    }

    /// Whether a run draws its start, or its escapes.
    pub(crate) fn is_random(&self) -> bool {
        self.start.is_none() || self.method.escapes()
    }

    /// A goal replaces a PROBEN1 file's early stopping, but not one that was asked for.
    pub(super) fn stops_early(&self) -> bool {
        self.goal.is_none() || !self.held_out.is_proben
    }
}
