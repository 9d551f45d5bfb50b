//! A network at one moment.

use crate::model::Shape;

/// What stands for the first layer.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    strum::IntoStaticStr,
    strum::EnumMessage,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Form {
    /// The paper's M or Ω, one for each sample
    #[default]
    Outputs,
    /// z = logit M, one for each sample
    Logits,
    /// The weights, one for each feature
    Weights,
}

/// A network at one moment.
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    /// What `first` holds.
    pub form: Form,
    /// The first layer, unit after unit.
    pub first: Vec<f64>,
    /// The weights of the other layers, unit after unit, each unit's bias last.
    pub upper: Vec<f64>,
}

impl State {
    /// The state with these weights of all layers.
    pub fn of_weights(shape: &Shape, weights: &[f64]) -> Self {
        let (first, upper) = weights.split_at(shape.first().weights.end);
        Self { form: Form::Weights, first: first.into(), upper: upper.into() }
    }
}
