//! Flat minima of redundant hidden units, after Ampazis, Perantonis and Taylor (2001).

pub use crate::jobs::plateau::{
    Analysis, Growth, GrowthPoint, Plateau, RADIUS, Settings, analyse, clusters,
};
