//! Certificates: data, claims and witnesses as plain values.

pub use crate::proof::certificate::*;
