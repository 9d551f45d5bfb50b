//! Settings in, a typed result out. No job words its result, and none reads or writes a file.

pub mod audit;
pub mod compare;
pub mod drift;
pub mod effect;
pub mod examples;
pub mod laws;
pub mod minima;
pub mod paper;
pub mod plan;
pub mod plateau;
pub mod rank;
pub mod replay;
pub mod setup;
pub mod simulate;
pub mod train;
pub mod verdict;
pub mod verify;
