//! What is trained: a training set, and a network with its cost.

pub(crate) mod column;
mod dataset;
mod layout;
mod network;
mod shape;

pub use column::{Column, Integers};
pub use dataset::{Scaling, TrainingSet};
pub use layout::{Layout, Place, Tensor};
pub use network::{First, Network, Samples, Signal};
pub use shape::{Layer, Shape};
