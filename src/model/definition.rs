//! The one value that says what is trained.

use super::{Activation, Loss, Shape};

/// A network and its cost.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    shape: Shape,
    /// One for each layer.
    activations: Vec<Activation>,
    loss: Loss,
    decay: f64,
}

impl Model {
    /// The paper's model: sigmoid layers under half the sum of squared errors, with no weight decay.
    pub fn of_paper(shape: Shape) -> Self {
        let activations = vec![Activation::Sigmoid; shape.layers().len()];
        Self { shape, activations, loss: Loss::HalfSse, decay: 0.0 }
    }

    /// The layers.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The activation of a layer, numbered from 0.
    pub fn activation(&self, layer: usize) -> Activation {
        self.activations[layer]
    }

    /// The cost of the outputs.
    pub fn loss(&self) -> Loss {
        self.loss
    }

    /// λ, with which the cost gains (λ/2)|θ|².
    pub fn decay(&self) -> f64 {
        self.decay
    }
}
