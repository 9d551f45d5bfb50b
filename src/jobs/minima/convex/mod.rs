//! A perceptron under `bce` or `cross-entropy`: its global minimum over all weights, or that it has none.

mod bound;
mod classes;
mod descent;
mod objective;
mod search;
mod separation;

pub(crate) use search::is_convex;
pub(super) use search::search;
