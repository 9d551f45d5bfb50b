//! The report of `minima`.
