//! Files: training sets, arrays, states and trajectories, read exactly.

mod arrays;
pub(crate) mod baseline;
mod basis;
mod binary;
pub(crate) mod certificate;
mod dataset;
mod foreign;
mod non_finite;
mod npy;
pub(crate) mod paper;
mod pickle;
mod run;
pub(crate) mod source;
mod states;
mod table;
mod tensors;

pub use crate::math::array::{Array, Values};
pub use arrays::Arrays;
pub use dataset::ReadOptions;
pub use states::{
    Layout, StateFile, Times, TrajectoryOptions, checkpoint_files, state_arrays, trajectory_arrays,
};
pub use table::cell::parse_number;
pub use table::{DecimalMark, Separator, TableOptions};
