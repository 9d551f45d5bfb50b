//! Flat minima of redundant hidden units, after Ampazis, Perantonis and Taylor (2001).

mod analysis;
mod cluster;
mod deltas;
mod groups;
mod run;
#[cfg(test)]
mod tests;
mod verification;

pub(crate) use analysis::clusters_at;
pub use analysis::{Analysis, clusters};
pub(crate) use cluster::{Cluster, Snapshot, require_clusters};
pub(crate) use groups::groups;
pub use run::{Plateau, RADIUS, Settings, analyse};
pub use verification::{Growth, GrowthPoint};
