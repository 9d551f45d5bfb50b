//! The wording, tables and figures of each job's result.

pub(crate) mod audit;
pub(crate) mod check;
pub(crate) mod compare;
pub(crate) mod dataset;
pub(crate) mod drift;
pub(crate) mod examples;
pub(crate) mod explanation;
pub(crate) mod figures;
pub(crate) mod laws;
pub(crate) mod minima;
pub(crate) mod paper;
pub(crate) mod plateau;
pub(crate) mod problem;
pub(crate) mod rank;
pub(crate) mod replay;
pub(crate) mod simulate;
pub(crate) mod train;
pub(crate) mod verify;
