//! What is trained: a training set, and a network with its cost.

mod activation;
pub(crate) mod column;
mod dataset;
mod definition;
mod layout;
mod loss;
mod network;
mod shape;
mod weights;

pub use crate::math::exact::Integers;
pub use activation::Activation;
pub use column::Column;
pub use dataset::{Scaling, TrainingSet};
pub use definition::Model;
pub use layout::{Layout, Place, Tensor};
pub use loss::Loss;
pub use network::{First, Network, Samples, Signal};
pub use shape::{Layer, Shape};
pub use weights::{LayerWeights, Weights};
