//! What a user can say about a trajectory's file.

use crate::dynamics::Form;
use crate::io::Array;
use crate::io::table::TableOptions;
use std::path::PathBuf;

/// Which axis of an array is time.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::EnumMessage, strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Layout {
    /// A state in each row
    TimeFirst,
    /// A state in each column, as SciPy's solve_ivp returns it
    TimeLast,
}

/// The times of a file that holds none.
#[derive(Clone, Debug)]
pub enum Times {
    /// 0, h, 2h, …
    Every(f64),
    /// An `.npy` file, or text with one time on each line.
    File(PathBuf),
    /// These.
    Listed(Array),
}

/// What a trajectory's file does not say itself.
#[derive(Clone, Debug, Default)]
pub struct TrajectoryOptions {
    /// What a table or a bare array holds: by default outputs.
    pub form: Option<Form>,
    /// The times, for a file without them.
    pub times: Option<Times>,
    /// The time axis, where the shape leaves it open.
    pub layout: Option<Layout>,
    /// Numbers in one state, which tells a bare array's axes apart.
    pub state_size: Option<usize>,
    /// How a table is written.
    pub table: TableOptions,
    /// How the training set's table is written. The decimal mark holds here too, and the rest if
    /// the table cannot be read without it.
    pub data_table: TableOptions,
}
