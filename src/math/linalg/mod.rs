//! Vectors, tiled matrices and small linear systems, over any numbers.

pub(crate) mod krylov;
pub mod linear;
pub mod regression;
pub mod slices;
pub mod tiled;

pub use tiled::Tiled;
