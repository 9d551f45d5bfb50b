//! The names that users see. Each module gathers one subject from the layers, and adds no logic.

pub mod audit;
pub mod certificate;
pub mod certify;
pub mod check;
pub mod coq;
pub mod data;
pub mod drift;
pub mod flow;
pub mod kernel;
pub mod minima;
pub mod network;
pub mod paper;
pub mod plateau;
pub mod rank;
pub mod setup;
pub mod simulate;
pub mod state;
pub mod train;
pub mod verify;
