//! Weighted linear least squares: c = argmin |W (z - Qᵀc)|, the fit inside the dissipation term.
//!
//! | Solver | Method |
//! |---|---|
//! | [`NormalEquations`] | The normal equations, by an LDLᵀ factorisation |
//! | [`Staircase`] | Householder QR with column pivoting, for weights of very different sizes |
//! | [`Guarded`] | Iterative refinement on an earlier factorisation, or else the cheaper of those two that is accurate |

mod fit;
mod frame;
mod guarded;
mod normal;
mod refinement;
mod staircase;

pub use fit::{Fit, Tail, Unit};
pub use guarded::Guarded;
pub use normal::NormalEquations;
pub use staircase::Staircase;
