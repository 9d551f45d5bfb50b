//! Between the provers' model and a certificate's, which shares no type with it.

use super::certificate::{self, Reduction};
use crate::math::number::decimal;
use crate::model::{Activation, Averaging, Loss, Model, ModelSettings};

/// The model as a certificate names it. The paper's is not named, so that every version can read it.
pub fn named(model: &Model) -> Option<certificate::Model> {
    let activation = |activation: Activation| match activation {
        Activation::Sigmoid => certificate::Activation::Sigmoid,
        Activation::Tanh => certificate::Activation::Tanh,
        Activation::Relu => certificate::Activation::Relu,
        Activation::Softplus => certificate::Activation::Softplus,
        Activation::Identity => certificate::Activation::Identity,
    };
    (!model.is_papers()).then(|| certificate::Model {
        activation: model.hidden_activations().iter().copied().map(activation).collect(),
        loss: match model.loss() {
            Loss::HalfSse => certificate::Loss::HalfSse,
            Loss::Mse => certificate::Loss::Mse,
            Loss::Bce => certificate::Loss::Bce,
            Loss::CrossEntropy => certificate::Loss::CrossEntropy,
        },
        reduction: match model.averaging() {
            Averaging::Mean => Reduction::Mean,
            Averaging::Sum => Reduction::Sum,
        },
        output: model.settings().output.map(activation),
        weight_decay: decimal::text(&model.exact_decay()),
    })
}

/// As much of a certificate's model as decides how targets are coded.
pub fn coding(model: &certificate::Model) -> ModelSettings {
    let is_unbounded = model.output == Some(certificate::Activation::Identity);
    ModelSettings {
        loss: (model.loss == certificate::Loss::CrossEntropy).then_some(Loss::CrossEntropy),
        output: is_unbounded.then_some(Activation::Identity),
        ..ModelSettings::default()
    }
}
