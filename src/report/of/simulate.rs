//! The report of `simulate`.
