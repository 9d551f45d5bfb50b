//! The wording, tables and figures of each job's result.

mod audit;
pub(crate) mod figures;
