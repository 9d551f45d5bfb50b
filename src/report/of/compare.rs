//! The report of `compare`.
