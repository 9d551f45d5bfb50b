//! The report of `paper`.

mod checks;
mod errata;
mod figures;
mod listing;

pub use listing::{Audit, audit};
