//! Numbers and algorithms that know nothing of networks or files.

pub(crate) mod array;
pub mod exact;
pub mod least_squares;
pub mod linalg;
pub mod matrix;
pub mod number;
pub mod ode;
pub(crate) mod simd;
