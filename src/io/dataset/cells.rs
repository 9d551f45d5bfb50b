//! The cells of a table's rows, gathered by column.

use super::roles::{Role, Roles};
use crate::base::error::Result;
use crate::base::memory;
use crate::io::table::cell::{self, Unreadable};
use crate::io::table::{Numbers, Place, Record, Table};
use crate::model::ColumnBuilder;

/// The least that the allocator takes for a string.
const TEXT_BYTES: u64 = 32;

pub struct TextCell {
    /// Where its record starts.
    pub offset: usize,
    pub text: String,
}

/// The cells of one column so far.
pub enum Gathered {
    Numbers(ColumnBuilder),
    Booleans(Vec<i64>),
    /// Categories, or targets, which stay text until the whole column shows whether it holds labels.
    Text(Vec<TextCell>),
    LeftOut,
}

impl Gathered {
    /// Room for each column of the table. `is_text` says which features hold categories.
    pub fn reserve(roles: &Roles, is_text: &[bool], rows: usize) -> Result<Vec<Self>> {
        let columns = || roles.of_columns.iter().zip(is_text);
        let cell_bytes = |column| match column {
            (&Role::LeftOut, _) => 0,
            (&Role::Feature, &false) => ColumnBuilder::CELL_BYTES,
            _ => size_of::<TextCell>() as u64,
        };
        let row_bytes: u64 = columns().map(cell_bytes).sum();
        let _room = memory::claim(row_bytes * rows as u64, format_args!("a table of {rows} rows"))?;
        let empty = |column| match column {
            (&Role::LeftOut, _) => Self::LeftOut,
            (&Role::Feature, &false) => Self::Numbers(ColumnBuilder::decimal(rows)),
            _ => Self::Text(Vec::with_capacity(rows)),
        };
        Ok(columns().map(empty).collect())
    }
}

/// Adds a row to the columns. The first shows which features are True and False.
#[inline]
pub fn push(
    columns: &mut [Gathered],
    table: &Table,
    record: &Record,
    is_first: bool,
    numbers: &mut Numbers,
) -> Result<()> {
    let offset = record.offset;
    let mut unreserved_bytes = 0;
    for (column, (cell, gathered)) in record.cells().zip(columns).enumerate() {
        let place = Place { offset, column };
        if is_first && matches!(gathered, Gathered::Numbers(_)) && cell::boolean(cell).is_some() {
            *gathered = Gathered::Booleans(Vec::with_capacity(table.most_rows));
        }
        match gathered {
            Gathered::Numbers(builder) => {
                push_number(builder, cell, place, numbers, &mut unreserved_bytes)?
            }
            Gathered::Booleans(values) => match cell::boolean(cell) {
                Some(value) => values.push(value.into()),
                None => return Err(numbers.unreadable(cell, place, Unreadable::NotANumber)),
            },
            Gathered::Text(_) if table.is_missing(record, cell) => {
                return Err(numbers.unreadable(cell, place, Unreadable::NotANumber));
            }
            Gathered::Text(cells) => {
                cells.push(TextCell { offset, text: cell.into() });
                unreserved_bytes += TEXT_BYTES + cell.len() as u64;
            }
            Gathered::LeftOut => {}
        }
    }
    memory::claim(unreserved_bytes, "the table's cells").map(drop)
}

#[inline(always)]
fn push_number(
    builder: &mut ColumnBuilder,
    cell: &str,
    place: Place,
    numbers: &mut Numbers,
    unreserved_bytes: &mut u64,
) -> Result<()> {
    let value = numbers.exact(cell, place)?;
    if value.is_long() {
        *unreserved_bytes += ColumnBuilder::LONG_CELL_BYTES + cell.len() as u64;
    }
    builder.push(value);
    Ok(())
}

/// The cells of a target column as numbers.
pub fn target_numbers(
    column: usize,
    cells: &[TextCell],
    numbers: &mut Numbers,
) -> Result<ColumnBuilder> {
    memory::claim(ColumnBuilder::CELL_BYTES * cells.len() as u64, "the targets")?;
    let mut builder = ColumnBuilder::decimal(cells.len());
    for TextCell { offset, text } in cells {
        let mut unreserved_bytes = 0;
        push_number(
            &mut builder,
            text,
            Place { offset: *offset, column },
            numbers,
            &mut unreserved_bytes,
        )?;
        memory::claim(unreserved_bytes, "the targets")?;
    }
    Ok(builder)
}

pub fn texts(cells: &[TextCell]) -> Result<Vec<&str>> {
    memory::claim((size_of::<&str>() * cells.len()) as u64, "the labels")?;
    Ok(cells.iter().map(|cell| cell.text.as_str()).collect())
}
