//! A perceptron under `bce` or `cross-entropy`: its global minimum over all weights, or that it has none.

mod bound;
mod classes;
mod descent;
mod objective;
mod search;
mod separation;

pub(super) use search::{is_convex, search};
