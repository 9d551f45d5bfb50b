//! Vectors, tiled matrices and small linear systems, over any numbers.

pub mod linear;
pub mod regression;
pub mod slices;
pub mod tiled;

pub use tiled::Tiled;
