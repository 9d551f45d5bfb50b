//! The field under test.

use crate::dynamics::VectorField;
use crate::math::least_squares::{Fit, Guarded};
use crate::math::number::{Ring, Sigmoid};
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

    /// The `f64` solver of the dissipation term.
    fn fit(&self) -> Box<dyn Fit<f64>> {
        Box::new(Guarded::default())
    }

    /// The vector to claim for the kernel, given one that is in it.
    fn kernel_vector<T: Ring>(&self, vector: Vec<T>) -> Vec<T> {
        vector
    }
}

/// This crate's own field.
pub struct Production;

impl Subject for Production {}
