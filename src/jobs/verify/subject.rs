//! The field under test.

use crate::dynamics::VectorField;
use crate::math::least_squares::{Fit, Guarded};
use crate::math::number::{Ring, Sigmoid, ratio};
use crate::math::ode::Breakdown;

/// What is put to the test. Each method defaults to this crate's own, so a variant replaces just one.
pub trait Subject: Sync {
    /// (M', Z') at the state (M, Z). The field has its rate k set, or none.
    fn velocity<T: Sigmoid>(
        &self,
        field: &mut VectorField<T>,
        state: &[T],
        out: &mut [T],
    ) -> Result<(), Breakdown> {
        field.in_outputs(state, out)
    }

    /// (z', Z') at the state (z, Z), likewise. Other models than the paper's are proved by this.
    fn velocity_in_logits<T: Sigmoid>(
        &self,
        field: &mut VectorField<T>,
        state: &[T],
        out: &mut [T],
    ) -> Result<(), Breakdown> {
        field.in_logits(state, out)
    }

    /// The gradient system at these weights of all layers. The field has no rate.
    fn velocity_in_weights<T: Sigmoid>(
        &self,
        field: &mut VectorField<T>,
        weights: &[T],
        out: &mut [T],
    ) -> Result<(), Breakdown> {
        let no_offset = vec![field.constant(&ratio(0, 1)); field.layer_size()];
        field.in_weights(weights, &no_offset, out)
    }

    /// The `f64` solver of the dissipation term.
    fn fit(&self) -> Box<dyn Fit<f64>> {
        Box::new(Guarded::default())
    }

    /// The vector to claim for the kernel, given one that is in it.
    fn kernel_vector<T: Ring>(&self, vector: Vec<T>) -> Vec<T> {
        vector
    }

    /// The v to claim for the law `null-space`, given one with vᵀD = 0.
    fn null_vector<T: Ring>(&self, vector: Vec<T>) -> Vec<T> {
        vector
    }
}

/// This crate's own field.
pub struct Production;

impl Subject for Production {}
