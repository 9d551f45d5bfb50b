//! Files: training sets, arrays, states and trajectories, read exactly.

mod arrays;
pub(crate) mod baseline;
pub(crate) mod certificate;
mod npy;
pub(crate) mod paper;
mod read;
mod run;
pub(crate) mod save;
pub(crate) mod source;
pub(crate) mod table;
mod targets;

pub use arrays::{Array, Arrays, Values};
pub use read::ReadOptions;
pub use save::{state_arrays, trajectory_arrays};
pub use table::cell::parse_number;
pub use table::rows::{DecimalMark, Separator, TableOptions};
