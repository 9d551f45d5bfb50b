//! A pass over a whole table that stores no cell, and finds what each column holds.

use crate::base::error::Result;
use crate::io::table::guess::Tally;
use crate::io::table::{Place, Table, cell};

/// A cell that a message shows.
#[derive(Clone)]
pub struct Example {
    pub place: Place,
    pub text: String,
}

#[derive(Clone, Default)]
pub struct ColumnSurvey {
    pub tally: Tally,
    pub missing: usize,
    pub first_missing: Option<Example>,
    /// The first cell that is neither missing nor a number.
    pub first_unreadable: Option<Example>,
}

/// One for each column of the table. Those that are not wanted stay empty.
pub fn survey(table: &Table, is_wanted: impl Fn(usize) -> bool) -> Result<Vec<ColumnSurvey>> {
    let mut columns = vec![ColumnSurvey::default(); table.width()];
    table.for_each_row(|record| {
        let cells = record.cells().zip(&mut columns).enumerate();
        for (column, (text, found)) in cells.filter(|(column, _)| is_wanted(*column)) {
            let example =
                || Example { place: Place { offset: record.offset, column }, text: text.into() };
            let is_number = cell::parse(&table.dialect.marks.ungrouped(text)).is_ok();
            if !is_number && table.is_missing(record, text) {
                found.missing += 1;
                found.first_missing.get_or_insert_with(example);
                continue;
            }
            found.tally.add(text)?;
            if !is_number {
                found.first_unreadable.get_or_insert_with(example);
            }
        }
        Ok(())
    })?;
    Ok(columns)
}
