//! What a user can say about a training set's file.

use crate::io::table::TableOptions;

/// Which columns of a file make the training set, and how the file is written.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// Target columns, by name or by number from 1. None means the last.
    pub targets: Vec<String>,
    /// The class to set against the rest.
    pub positive: Option<String>,
    /// Use whole-number targets as they are, not as class labels.
    pub numeric_target: bool,
    /// Columns to leave out, by name or by number from 1.
    pub drop: Vec<String>,
    /// How the table is written.
    pub table: TableOptions,
}
