//! The report of `verify`.
