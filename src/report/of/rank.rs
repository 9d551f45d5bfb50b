//! The report of `kernel`.
