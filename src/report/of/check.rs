//! The report of `check`.
