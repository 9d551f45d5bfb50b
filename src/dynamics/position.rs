//! The state that a flow moves.

use crate::math::number::Ring;

/// A network at one moment, with a first layer that may lie off Γ₀.
#[derive(Clone, Debug, PartialEq)]
pub struct Position<T = f64> {
    /// The first layer's logits, unit after unit, and then the upper weights.
    pub values: Vec<T>,
    /// The first layer's weights. They are kept because logits cannot give them back: not their part
    /// that the data does not see, and none at all if the features nearly depend on each other. Only
    /// the split chart moves them, and there they give the logits but for a part that k makes or removes.
    pub first_weights: Vec<T>,
}

impl<T: Ring> Position<T> {
    /// The same position in other numbers.
    pub fn map<U>(&self, convert: impl Fn(&T) -> U) -> Position<U> {
        Position {
            values: self.values.iter().map(&convert).collect(),
            first_weights: self.first_weights.iter().map(&convert).collect(),
        }
    }
}
