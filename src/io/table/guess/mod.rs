//! What a table means: its separator, its decimal mark, its header, and what its columns stand for.
//!
//! Every guess about a table is made here. Where a file is ambiguous, the error asks for a setting.

mod columns;
mod dialect;
mod marks;
mod pattern;
mod sample;
mod separator;

pub use columns::{holds_numbers, is_index_heading, is_time_heading};
pub use dialect::{Dialect, dialect};
pub use marks::{Marks, ungrouped};
