//! The one value that says what is trained.

use super::loss::Factors;
use super::{Activation, Averaging, Loss, Shape};
use crate::base::error::{Result, refuse, require};
use crate::base::range::require_not_negative;
use crate::base::setting::Setting;
use crate::base::words::{counted, name};
use crate::math::number::{Ring, decimal};
use num_rational::BigRational;
use serde::{Deserialize, Serialize};

/// A model apart from its shape, as users and files give it. What is left out is the paper's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelSettings {
    /// Of the hidden layers: one for each, or one for all.
    #[serde(rename = "activation", default)]
    pub activations: Vec<Activation>,
    /// The cost of the outputs.
    pub loss: Option<Loss>,
    /// By default a mean, but for the paper's loss.
    pub reduction: Option<Averaging>,
    /// The last layer under a squared loss: the sigmoid or the identity.
    pub output: Option<Activation>,
    /// λ, with which the cost gains (λ/2)|θ|² over weights and biases.
    pub weight_decay: Option<f64>,
}

impl ModelSettings {
    /// Whether they give the paper's model, of whatever shape.
    pub fn is_papers(&self) -> bool {
        self.activations.iter().chain(&self.output).all(|&each| each == Activation::Sigmoid)
            && self.loss.unwrap_or_default() == Loss::HalfSse
            && self.weight_decay.unwrap_or(0.0) == 0.0
    }

    /// These settings, completed by those that were saved with a network. Another loss or decay may be
    /// asked of saved weights, but with other activations they would be another function.
    pub fn completed_by(&self, saved: &Self) -> Result<Self> {
        let cycled = self.activations.iter().cycle().zip(&saved.activations);
        require!(
            cycled.clone().all(|(own, saved)| own == saved),
            Mismatch,
            "the saved network has other activations than {Activation} gives; leave the option out";
            Activation
        );
        require!(
            self.output.zip(saved.output).is_none_or(|(own, saved)| own == saved),
            Mismatch,
            "the saved network has another last layer than {Output} gives; leave the option out";
            Output
        );
        let loss = self.loss.or(saved.loss);
        Ok(Self {
            activations: if self.activations.is_empty() {
                &saved.activations
            } else {
                &self.activations
            }
            .clone(),
            loss,
            reduction: self.reduction.or(saved.reduction.filter(|_| loss == saved.loss)),
            output: self.output.or(saved.output.filter(|_| loss.unwrap_or_default().is_squared())),
            weight_decay: self.weight_decay.or(saved.weight_decay),
        })
    }
}

/// A network and its cost.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    shape: Shape,
    /// One for each layer. Under a loss that takes logits, the last is the identity.
    activations: Vec<Activation>,
    loss: Loss,
    averaging: Averaging,
    decay: f64,
}

impl Model {
    /// The paper's model: sigmoid layers under half the sum of squared errors, with no weight decay.
    pub fn of_paper(shape: Shape) -> Self {
        let activations = vec![Activation::Sigmoid; shape.layers().len()];
        Self { shape, activations, loss: Loss::HalfSse, averaging: Averaging::Sum, decay: 0.0 }
    }

    /// The model that these settings make of a shape.
    pub fn new(shape: Shape, settings: &ModelSettings) -> Result<Self> {
        require_not_negative(Setting::WeightDecay, settings.weight_decay)?;
        let loss = settings.loss.unwrap_or_default();
        let hidden = shape.layers().len() - 1;
        let mut activations = match settings.activations[..] {
            [] => vec![Activation::Sigmoid; hidden],
            _ if hidden == 0 => refuse!(
                Setting,
                "{Activation} is for hidden layers, and the network {shape} has none; give {Hidden}, or leave it out";
                Activation, Hidden
            ),
            [all] => vec![all; hidden],
            ref each if each.len() == hidden => each.to_vec(),
            ref each => refuse!(
                Setting,
                "{Activation} names {} activations, and the network {shape} has {}",
                each.len(),
                counted(hidden, "hidden layer");
                Activation
            ),
        };
        activations.push(match (loss.is_squared(), settings.output) {
            (true, None) => Activation::Sigmoid,
            (true, Some(output @ (Activation::Sigmoid | Activation::Identity))) => output,
            (true, Some(_)) => refuse!(Setting, "{Output} is sigmoid or identity"; Output),
            (false, None) => Activation::Identity,
            (false, Some(_)) => {
                refuse!(Setting, "{Output} is for the squared losses, and {} takes logits; leave it out", name(&loss); Output)
            }
        });
        require!(
            loss != Loss::CrossEntropy || shape.outputs() > 1,
            Mismatch,
            "the cross-entropy needs an output for each class, and the network {shape} has one; give {bce}";
            bce = Setting::Loss.to("bce")
        );
        require!(
            loss != Loss::HalfSse || settings.reduction != Some(Averaging::Mean),
            Setting,
            "half-sse is a sum; for a mean give {mse}";
            mse = Setting::Loss.to("mse")
        );
        let usual = if loss == Loss::HalfSse { Averaging::Sum } else { Averaging::Mean };
        let averaging = settings.reduction.unwrap_or(usual);
        Ok(Self {
            shape,
            activations,
            loss,
            averaging,
            decay: settings.weight_decay.unwrap_or(0.0),
        })
    }

    /// The settings that give this model, with nothing left out that applies to it.
    pub fn settings(&self) -> ModelSettings {
        ModelSettings {
            activations: self.hidden_activations().into(),
            loss: Some(self.loss),
            reduction: Some(self.averaging),
            output: self.loss.is_squared().then(|| self.output()),
            weight_decay: Some(self.decay),
        }
    }

    /// The same model with another weight decay, which must be finite and not negative.
    pub(crate) fn with_decay(self, decay: f64) -> Self {
        Self { decay, ..self }
    }

    /// Whether this is [`Self::of_paper`].
    pub fn is_papers(&self) -> bool {
        *self == Self::of_paper(self.shape.clone())
    }

    /// The layers.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The activation of a layer, numbered from 0.
    pub fn activation(&self, layer: usize) -> Activation {
        self.activations[layer]
    }

    /// The activation of each hidden layer.
    pub fn hidden_activations(&self) -> &[Activation] {
        &self.activations[..self.activations.len() - 1]
    }

    /// The activation of the last layer; the identity under a loss that takes logits.
    pub fn output(&self) -> Activation {
        self.activations[self.activations.len() - 1]
    }

    /// Whether E has derivatives of every order.
    pub fn is_smooth(&self) -> bool {
        self.activations.iter().all(|activation| activation.is_smooth())
    }

    /// The cost of the outputs.
    pub fn loss(&self) -> Loss {
        self.loss
    }

    /// Whether that cost is a mean or a sum.
    pub fn averaging(&self) -> Averaging {
        self.averaging
    }

    /// λ, with which the cost gains (λ/2)|θ|².
    pub fn decay(&self) -> f64 {
        self.decay
    }

    /// λ as the shortest decimal that reads as it, which is the number that proofs are about.
    pub fn exact_decay(&self) -> BigRational {
        decimal::shortest(self.decay).expect("the decay is finite")
    }

    /// The factor on the residuals of a batch. Broadcasting repeats each term once for every sample.
    pub(crate) fn descent_factor(&self, samples: usize, is_broadcast: bool) -> f64 {
        let repeats = if is_broadcast && self.averaging == Averaging::Sum { samples } else { 1 };
        f64::from_ratio(&self.factors(samples).descent, &()) * repeats as f64
    }

    /// The loss's factors on a batch of so many samples.
    pub(crate) fn factors(&self, samples: usize) -> Factors {
        self.loss.factors(self.averaging, samples, self.shape.outputs())
    }
}
