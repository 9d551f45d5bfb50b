//! The report of `drift`.
