//! The columns that only tell the rows apart.

use crate::base::error::Result;
use crate::base::memory;
use crate::io::source::STRING_BYTES;
use crate::io::table::{Table, guess};
use std::collections::HashSet;

struct Candidate {
    column: usize,
    /// `None` once a cell has shown that it is no id.
    seen: Option<HashSet<String>>,
}

/// The columns that are named like an id and repeat no value.
pub fn find(table: &Table) -> Result<Vec<usize>> {
    let named = (0..table.width())
        .filter(|&column| table.heading(column).is_some_and(guess::is_index_heading));
    let mut candidates: Vec<Candidate> =
        named.map(|column| Candidate { column, seen: Some(HashSet::new()) }).collect();
    if candidates.is_empty() {
        return Ok(Vec::new());
    }
    table.for_each_row(|record| {
        let cells: Vec<&str> = record.cells().collect();
        for Candidate { column, seen } in &mut candidates {
            let cell = cells[*column];
            let Some(values) = seen.as_mut().filter(|_| !table.is_missing(record, cell)) else {
                continue;
            };
            memory::claim(STRING_BYTES + cell.len() as u64, "the table's ids")?;
            if !guess::may_be_id(cell) || !values.insert(cell.into()) {
                *seen = None;
            }
        }
        Ok(())
    })?;
    candidates.retain(|candidate| candidate.seen.as_ref().is_some_and(|values| values.len() > 1));
    Ok(candidates.iter().map(|candidate| candidate.column).collect())
}
