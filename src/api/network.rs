//! The network and its cost.

pub use crate::model::{
    Activation, First, Layer, LayerWeights, Loss, Model, Network, Place, Samples, Shape, Signal,
    Tensor, Weights,
};
