//! A training set from a table of text.

use super::contents::Contents;
use super::options::ReadOptions;
use super::roles::{Role, Roles, dropped_note};
use super::targets::Outputs;
use crate::base::error::Result;
use crate::base::{limits, memory};
use crate::io::table::cell::{self, Unreadable};
use crate::io::table::{Numbers, Place, Record, Table, guess};
use crate::model::{Column, ColumnBuilder, DataNote, Notation};
use rayon::prelude::*;

/// The least that the allocator takes for a string.
const TEXT_BYTES: u64 = 32;

pub fn read(text: &str, options: &ReadOptions) -> Result<Contents> {
    let table = Table::open(text, &options.table)?;
    let roles = Roles::assign(&table.dialect.names, &table.dialect.left_out, options)?;
    let mut cells = Cells::reserve(&roles, table.most_rows)?;
    let mut numbers = Numbers::new(&table);
    let mut table_notes = table.for_each_row(|record| cells.push(record, &roles, &mut numbers))?;
    let room = limits::INTEGER_BYTES / table.width() as u64;
    let mut outputs = Outputs::default();
    for (&column, cells) in roles.targets.iter().zip(cells.targets) {
        match target_numbers(column, &cells, &mut numbers)? {
            Some(values) => {
                outputs.add_numbers(values.finish(table.name(column), room)?, options)?
            }
            None => {
                memory::claim((size_of::<&str>() * cells.len()) as u64, "the targets")?;
                let labels: Vec<&str> = cells.iter().map(|cell| cell.text.as_str()).collect();
                outputs.add_text(&table.name(column), &labels, options)?;
            }
        }
    }
    table_notes.extend(numbers.finish()?);
    let headings: Vec<String> = (table.dialect.names.iter().enumerate())
        .filter(|(column, _)| roles.is_feature(*column))
        .map(|(_, name)| name.clone())
        .collect();
    let index = headings.iter().find(|name| guess::is_index_heading(name)).cloned();
    let are_named = headings.iter().all(|name| !name.is_empty());
    let mut notes = Vec::from_iter(are_named.then_some(DataNote::Features(headings)));
    notes.extend(table_notes.into_iter().map(DataNote::Table));
    notes.extend(dropped_note(options));
    notes.extend(index.map(DataNote::PossibleIndex));
    // Collected whole, so that the error is the first column's whatever the threads do.
    let features: Vec<Result<Column>> = (cells.features.into_par_iter().enumerate())
        .filter(|(column, _)| roles.is_feature(*column))
        .map(|(column, builder)| builder.finish(table.name(column), room))
        .collect();
    let features = features.into_iter().collect::<Result<_>>()?;
    Ok(Contents { features, outputs, notation: Notation::Decimals, split: None, notes })
}

/// Kept as text until the whole column shows whether it holds labels.
struct TargetCell {
    /// Where its record starts.
    offset: usize,
    text: String,
}

/// The cells of the rows so far.
struct Cells {
    /// One for each column of the table. Those of other roles stay empty.
    features: Vec<ColumnBuilder>,
    targets: Vec<Vec<TargetCell>>,
}

impl Cells {
    fn reserve(roles: &Roles, rows: usize) -> Result<Self> {
        let cell_bytes = |role: &Role| match role {
            Role::Feature => ColumnBuilder::CELL_BYTES,
            Role::Target(_) => size_of::<TargetCell>() as u64,
            Role::LeftOut => 0,
        };
        let row_bytes: u64 = roles.of_columns.iter().map(cell_bytes).sum();
        let _room = memory::claim(row_bytes * rows as u64, format_args!("a table of {rows} rows"))?;
        let builder =
            |role: &Role| ColumnBuilder::decimal(if *role == Role::Feature { rows } else { 0 });
        Ok(Self {
            features: roles.of_columns.iter().map(builder).collect(),
            targets: roles.targets.iter().map(|_| Vec::with_capacity(rows)).collect(),
        })
    }

    #[inline]
    fn push(&mut self, record: &Record, roles: &Roles, numbers: &mut Numbers) -> Result<()> {
        let offset = record.offset;
        let mut unreserved_bytes = 0;
        let cells = record.cells().zip(&roles.of_columns).zip(&mut self.features);
        for (column, ((cell, role), builder)) in cells.enumerate() {
            match *role {
                Role::Feature => {
                    let value = numbers.exact(cell, Place { offset, column })?;
                    if value.is_long() {
                        unreserved_bytes += ColumnBuilder::LONG_CELL_BYTES + cell.len() as u64;
                    }
                    builder.push(value);
                }
                Role::Target(order) => {
                    self.targets[order].push(TargetCell { offset, text: cell.into() });
                    unreserved_bytes += TEXT_BYTES + cell.len() as u64;
                }
                Role::LeftOut => {}
            }
        }
        memory::claim(unreserved_bytes, "the table's cells").map(drop)
    }
}

/// The values of a target column, or `None` if it holds labels.
fn target_numbers(
    column: usize,
    cells: &[TargetCell],
    numbers: &mut Numbers,
) -> Result<Option<ColumnBuilder>> {
    let place = |cell: &TargetCell| Place { offset: cell.offset, column };
    if let Some(cell) = cells.iter().find(|cell| cell::is_missing(&cell.text)) {
        return Err(numbers.unreadable(&cell.text, place(cell), Unreadable::NotANumber));
    }
    if !guess::holds_numbers(cells.iter().map(|cell| cell.text.as_str())) {
        return Ok(None);
    }
    memory::claim(ColumnBuilder::CELL_BYTES * cells.len() as u64, "the targets")?;
    let mut builder = ColumnBuilder::decimal(cells.len());
    for cell in cells {
        let value = numbers.exact(&cell.text, place(cell))?;
        if value.is_long() {
            memory::claim(ColumnBuilder::LONG_CELL_BYTES + cell.text.len() as u64, "the targets")?;
        }
        builder.push(value);
    }
    Ok(Some(builder))
}
