//! The optimisers of `torch.optim` that a training run can be held to.

use crate::base::error::{Result, require};
use crate::base::range::{require_not_negative, require_positive};
use crate::base::setting::Setting;

/// A rule that turns gradients into steps.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    serde::Serialize,
    strum::IntoStaticStr,
    strum::EnumString,
    strum::EnumMessage,
    strum::VariantArray,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Algorithm {
    /// torch.optim.SGD
    #[default]
    Sgd,
    /// torch.optim.Adam
    Adam,
    /// torch.optim.AdamW, whose weight decay is decoupled
    AdamW,
}

/// An optimiser as a user declares it. What is left out is PyTorch's default. The weight decay is the model's.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct OptimizerSettings {
    /// By default SGD.
    pub algorithm: Option<Algorithm>,
    /// The learning rate, unless the run has one for each step.
    pub lr: Option<f64>,
    /// SGD's momentum.
    pub momentum: Option<f64>,
    /// Whether that is Nesterov's.
    pub nesterov: bool,
    /// Adam's β₁ and β₂.
    pub betas: Option<[f64; 2]>,
    /// Adam's ε.
    pub eps: Option<f64>,
    /// The limit of `clip_grad_norm_`.
    pub clip_norm: Option<f64>,
}

/// An optimiser with every choice made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Optimizer {
    /// The rule.
    pub algorithm: Algorithm,
    /// The learning rate; for a run that has one for each step, the factor on it.
    pub lr: f64,
    /// SGD's momentum.
    pub momentum: f64,
    /// Whether that is Nesterov's.
    pub nesterov: bool,
    /// Adam's β₁ and β₂.
    pub betas: [f64; 2],
    /// Adam's ε.
    pub eps: f64,
    /// The limit on the length of the gradient.
    pub clip_norm: Option<f64>,
}

impl Optimizer {
    /// With PyTorch's defaults.
    pub fn usual(algorithm: Algorithm) -> Self {
        Self {
            algorithm,
            lr: 1e-3,
            momentum: 0.0,
            nesterov: false,
            betas: [0.9, 0.999],
            eps: 1e-8,
            clip_norm: None,
        }
    }

    /// Whether a step depends on the gradients before it.
    pub fn has_memory(&self) -> bool {
        self.algorithm != Algorithm::Sgd || self.momentum != 0.0
    }
}

impl OptimizerSettings {
    /// Whether anything is declared.
    pub fn is_declared(&self) -> bool {
        *self != Self::default()
    }

    /// The optimiser, for a run that has or lacks a learning rate for each step.
    pub(crate) fn resolve(&self, has_rates: bool) -> Result<Optimizer> {
        require_positive(Setting::Lr, self.lr)?;
        require_positive(Setting::ClipNorm, self.clip_norm)?;
        require_positive(Setting::Eps, self.eps)?;
        require_not_negative(Setting::Momentum, self.momentum)?;
        require!(!has_rates || self.lr.is_none(), Setting, "the run has its own learning rates in lr; leave out {Lr}"; Lr);
        let usual = Optimizer::usual(self.algorithm.unwrap_or_default());
        if usual.algorithm == Algorithm::Sgd {
            require!(
                self.betas.is_none() && self.eps.is_none(),
                Setting,
                "{Betas} and {Eps} belong to {adam} and adamw";
                Betas, Eps, adam = Setting::Optimizer.to("adam")
            );
        } else {
            require!(
                self.momentum.is_none() && !self.nesterov,
                Setting,
                "{Momentum} and {Nesterov} belong to {sgd}; Adam's momentum is the first of {Betas}";
                Momentum, Nesterov, Betas, sgd = Setting::Optimizer.to("sgd")
            );
        }
        let optimizer = Optimizer {
            lr: self.lr.unwrap_or(if has_rates { 1.0 } else { usual.lr }),
            momentum: self.momentum.unwrap_or(usual.momentum),
            nesterov: self.nesterov,
            betas: self.betas.unwrap_or(usual.betas),
            eps: self.eps.unwrap_or(usual.eps),
            clip_norm: self.clip_norm,
            ..usual
        };
        require!(optimizer.momentum < 1.0, Setting, "{Momentum} must be below 1"; Momentum);
        require!(optimizer.momentum > 0.0 || !self.nesterov, Setting, "{Nesterov} needs {Momentum}"; Nesterov, Momentum);
        require!(
            optimizer.betas.iter().all(|beta| (0.0..1.0).contains(beta)),
            Setting,
            "{Betas} must be at least 0, and below 1";
            Betas
        );
        Ok(optimizer)
    }
}
