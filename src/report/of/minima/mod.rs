//! The report of `minima`.

mod checks;
mod figures;
mod listing;
