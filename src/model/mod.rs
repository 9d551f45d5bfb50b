//! What is trained: a training set, and a network with its cost.

mod activation;
mod builder;
mod coding;
mod column;
mod dataset;
mod definition;
mod doubts;
mod laws;
mod layout;
mod loss;
mod naming;
mod network;
mod origin;
mod samples;
mod shape;
mod weights;

pub use crate::math::exact::Integers;
pub use activation::Activation;
pub(crate) use activation::Uncertain;
pub(crate) use builder::{ColumnBuilder, Mantissa, Scientific};
pub use column::Column;
pub use dataset::{RoundedScaling, Scaling, TrainingSet};
pub use definition::{Model, ModelSettings};
pub use laws::{Law, LawKind};
pub use layout::{Layout, Place, Tensor};
pub use loss::{Averaging, Loss};
pub use network::{First, Network, Signal};
pub use origin::{Coding, DataNote, Split, TableNote};
pub(crate) use origin::{Doubt, TargetName};
pub(crate) use origin::{Notation, Origin};
pub use samples::Samples;
pub use shape::{Layer, Shape};
pub use weights::{LayerWeights, Weights};
