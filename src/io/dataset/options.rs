//! What a user can say about a training set's file.

use crate::base::error::{Result, refuse};
use crate::io::table::TableOptions;

/// Which columns of a file make the training set, and how the file is written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ReadOptions {
    /// Target columns, by name or by number from 1. None means the last.
    pub targets: Vec<String>,
    /// The class to set against the rest.
    pub positive: Option<String>,
    /// Use whole-number targets as they are, not as class labels.
    pub numeric_target: bool,
    /// Columns to leave out, by name or by number from 1.
    pub drop: Vec<String>,
    /// Columns that are features, although they look like ids.
    pub keep: Vec<String>,
    /// Turn each feature of text into one feature of 0 and 1 for each of its values.
    pub one_hot: bool,
    /// Leave out the rows that have a missing cell.
    pub drop_incomplete: bool,
    /// How the table is written.
    pub table: TableOptions,
    /// Whether `table` also speaks of another file, so that this one need not be a table.
    pub shares_table: bool,
}

impl ReadOptions {
    /// Refuses a table's options for a file whose format leaves them nothing to settle.
    pub(super) fn require_no_layout(&self, format: &str) -> Result<()> {
        match self.table.given().filter(|_| !self.shares_table) {
            Some(given) => {
                refuse!(Setting, "{given} has no effect on {format}; leave it out"; given = given)
            }
            None => Ok(()),
        }
    }
}
