//! The network and its cost.

pub use crate::model::{
    Activation, Averaging, First, Law, LawKind, Layer, LayerWeights, Loss, Model, ModelSettings,
    Network, Place, Samples, Shape, Signal, Tensor, Weights,
};
