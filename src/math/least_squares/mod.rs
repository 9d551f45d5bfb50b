//! The weighted least-squares fit inside the dissipation term: c = argmin |W (z - Qᵀc)|.

mod fit;
mod guarded;
mod staircase;

pub use fit::{Fit, NormalEquations, Unit, Unweighted};
pub use guarded::Guarded;
pub use staircase::Staircase;
