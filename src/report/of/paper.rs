//! The report of `paper`.
