//! The report of `train`.
