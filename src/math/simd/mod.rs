//! The `f64` kernels, in safe SIMD that is chosen when the program runs.

mod dispatch;
mod elementary;
mod lanes;
mod products;
#[cfg(test)]
pub mod tests;

pub use dispatch::level;
pub use elementary::{
    SIGMOID_ERROR, UNDERFLOW, activate, exponentiate, logarithms, logits, softmax, softplus,
    softplus_inverses, softplus_slopes, tanh, tanh_inverses,
};
pub use products::{combine, inner};
pub use pulp::Arch;
