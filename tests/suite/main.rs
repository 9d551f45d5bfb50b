//! The integration tests, as one program so that they are compiled and linked once.

mod audit;
mod awkward;
mod cancelling;
mod certificates;
mod checkpoints;
mod command_line;
mod common;
mod documentation;
mod elementary;
mod field;
mod flows;
mod hard_runs;
mod layers;
mod losses;
mod memory;
mod minima;
mod minima_models;
mod paper;
mod proofs;
mod reading;
mod released;
mod snapshots;
mod train;
mod train_models;
mod verify;
