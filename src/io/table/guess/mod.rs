//! What a table means: its separator, its decimal mark, its header, and what its columns stand for.
//!
//! Every guess about a table is made here. Where a file is ambiguous, the error asks for a setting.

mod columns;
mod dialect;
mod format;
mod marks;
mod pattern;
mod sample;
mod separator;
mod tally;

pub use columns::{
    are_mostly_unique, category, holds_numbers, is_index_heading, is_quoted_word,
    is_target_heading, is_time_heading, may_be_id,
};
pub use dialect::{Dialect, dialect};
pub use format::{TextFormat, text_format};
pub use marks::{Marks, ungrouped};
pub use tally::{Content, Tally};
