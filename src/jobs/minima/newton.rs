//! Newton's iteration in doubles. Its users differ in how they solve for a step and when they stop.

use crate::model::Network;
use nalgebra::DVector;
use std::ops::ControlFlow;

/// Weights, with E and -∇E there.
pub struct Iterate {
    pub weights: Vec<f64>,
    pub cost: f64,
    pub descent: DVector<f64>,
}

impl Iterate {
    pub fn at(network: &mut Network<f64>, weights: Vec<f64>) -> Self {
        let mut descent = DVector::zeros(weights.len());
        let cost = network.descend(&weights, descent.as_mut_slice());
        Self { weights, cost, descent }
    }

    /// Moves to the weights that `step` gives, until it breaks off with a result or the steps are used up.
    pub fn run<T>(
        &mut self,
        network: &mut Network<f64>,
        most_steps: usize,
        mut step: impl FnMut(&mut Network<f64>, &Self) -> ControlFlow<T, Vec<f64>>,
    ) -> Option<T> {
        for _ in 0..most_steps {
            match step(network, self) {
                ControlFlow::Continue(weights) => self.weights = weights,
                ControlFlow::Break(result) => return Some(result),
            }
            self.cost = network.descend(&self.weights, self.descent.as_mut_slice());
        }
        None
    }
}
