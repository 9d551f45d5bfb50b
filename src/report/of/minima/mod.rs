//! The report of `minima`.

mod checks;
mod convex;
mod figures;
mod listing;
