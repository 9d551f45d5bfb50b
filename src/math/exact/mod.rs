//! Ker G = Ker D, exactly: guessed modulo a prime, confirmed over the integers.

mod basis;
mod digits;
mod integers;
mod lifting;
mod lines;
mod primes;
pub(crate) mod product;
mod reduction;
mod relations;
mod scan;
mod simplest;
mod solve;
#[cfg(test)]
mod tests;

pub use basis::Basis;
pub(crate) use digits::Decimals;
pub use integers::Integers;
pub(crate) use integers::{Moments, Storage, big_bytes};
pub use reduction::Reduction;
pub use relations::Relation;
pub use simplest::Combination;
pub(crate) use solve::adjugate;
