//! A training set from the arrays `X` and `y`.

use super::contents::Contents;
use super::options::ReadOptions;
use super::roles::{Roles, dropped_note};
use super::targets::Outputs;
use crate::base::error::{Result, error, refuse, require};
use crate::base::words::{listed, quoted};
use crate::base::{limits, memory};
use crate::io::table::cell;
use crate::io::{Array, Arrays, Values};
use crate::model::{Column, DataNote, Notation, TargetName};
use rayon::prelude::*;

pub fn read(arrays: &Arrays, names: &[String], options: &ReadOptions) -> Result<Contents> {
    arrays.require_readable(|name| ["X", "x", "y", "Y"].contains(&name))?;
    let Some((x, y)) = arrays.get("X").or(arrays.get("x")).zip(arrays.get("y").or(arrays.get("Y")))
    else {
        refuse!(
            Format,
            "a training set needs the arrays X and y, and this file has: {}",
            listed(arrays.all_names())
        );
    };
    let width = column_count("X", x)?;
    let targets = column_count("y", y)?;
    require!(
        x.shape()[0] == y.shape()[0],
        Mismatch,
        "X has {} rows and y has {}; each needs a row for each sample",
        x.shape()[0],
        y.shape()[0]
    );
    require_applicable(options)?;
    let name = |column: usize| names.get(column).cloned().unwrap_or((column + 1).to_string());
    let mut names: Vec<String> = (0..width).map(name).collect();
    names.push("y".into());
    let last = vec![names.len().to_string()];
    let roles = Roles::assign(&names, &[], &ReadOptions { targets: last, ..options.clone() })?;
    let used: Vec<usize> = roles.features().collect();
    let rows = x.shape()[0];
    let mut is_complete = vec![true; rows];
    if options.drop_incomplete {
        let columns =
            used.iter().map(|&column| (x, column)).chain((0..targets).map(|column| (y, column)));
        for (array, column) in columns {
            let offsets = array.column_offsets(column).zip(&mut is_complete);
            offsets.for_each(|(offset, is_complete)| *is_complete &= !is_missing(array, offset));
        }
    }
    let dropped = is_complete.iter().filter(|is_complete| !**is_complete).count();
    require!(dropped < rows, Format, "every row has a missing value, so {DropIncomplete} leaves none"; DropIncomplete);
    // Collected whole, so that the error is the first column's whatever the threads do.
    let features: Vec<Result<Column>> = used
        .par_iter()
        .map(|&column| exact_column(x, column, &names[column], &is_complete))
        .collect();
    let features: Result<Vec<Column>> = features.into_iter().collect();
    let incomplete = options.drop_incomplete.then_some(DataNote::Incomplete { dropped, rows });
    Ok(Contents {
        features: features.map_err(|error| error.in_array("X"))?,
        outputs: outputs(y, targets, &is_complete, options)
            .map_err(|error| error.naming_array("y"))?,
        notation: Notation::Binary,
        split: None,
        notes: dropped_note(options).into_iter().chain(incomplete).collect(),
    })
}

fn require_applicable(options: &ReadOptions) -> Result<()> {
    options.require_no_layout("arrays")?;
    require!(
        options.targets.iter().all(|name| name.eq_ignore_ascii_case("y")),
        Setting,
        "{Target} does not apply to an .npz, whose targets are y";
        Target
    );
    require!(
        options.keep.is_empty() && !options.one_hot,
        Setting,
        "{Keep} and {OneHot} have no effect on arrays, where every column of X is a feature of numbers; leave them out";
        Keep, OneHot
    );
    Ok(())
}

/// NumPy has no missing text, so `astype(str)` leaves `nan` for one. `NA` can only be a word.
fn is_missing(array: &Array, offset: usize) -> bool {
    match array.values() {
        Values::Text(texts) => texts[offset] != "NA" && cell::is_missing(texts[offset].trim()),
        _ => !array.stored_at(offset).is_finite(),
    }
}

/// Where a column's entries lie in the rows that are used, none of which may be missing.
fn used_offsets(array: &Array, column: usize, name: &str, is_used: &[bool]) -> Result<Vec<usize>> {
    let mut offsets = Vec::with_capacity(is_used.len());
    for (row, offset) in array.column_offsets(column).enumerate().filter(|(row, _)| is_used[*row]) {
        if is_missing(array, offset) {
            let what = match array.texts() {
                Some(texts) => format!("{} is a missing value", quoted(&texts[offset])),
                None => format!("{} is not a finite number", array.stored_at(offset)),
            };
            let error = error!(Format, "row {}, column {name}: {what}; give {DropIncomplete} to leave out such rows", row + 1; DropIncomplete);
            return Err(error.naming_column(name));
        }
        offsets.push(offset);
    }
    Ok(offsets)
}

/// A vector is one column.
fn column_count(name: &str, array: &Array) -> Result<usize> {
    let shape = array.shape();
    match *shape {
        [rows] if rows > 0 => Ok(1),
        [rows, columns] if rows > 0 && (1..=limits::COLUMNS).contains(&columns) => Ok(columns),
        _ => {
            let error = error!(
                Format,
                "{name} has shape {shape:?}; it needs a row for each sample, and 1 to {} columns",
                limits::COLUMNS
            );
            Err(error.naming_array(name))
        }
    }
}

fn outputs(y: &Array, targets: usize, is_used: &[bool], options: &ReadOptions) -> Result<Outputs> {
    let mut outputs = Outputs::default();
    if let Some(texts) = y.texts().filter(|_| targets == 1) {
        let offsets = used_offsets(y, 0, "y", is_used)?;
        let labels: Vec<&str> = offsets.iter().map(|&offset| texts[offset].trim()).collect();
        outputs.add_text("y", &labels, options)?;
    } else {
        for column in 0..targets {
            let name = if targets == 1 { "y".into() } else { format!("y{}", column + 1) };
            outputs.add_numbers(exact_column(y, column, &name, is_used)?, options)?;
        }
    }
    outputs.require_numbers(options)?;
    if targets == 1 {
        outputs.question(TargetName { shown: "y".into(), handle: "y".into() }, options);
    }
    Ok(outputs)
}

/// One column of a matrix, or the whole of a vector.
fn exact_column(array: &Array, column: usize, name: &str, is_used: &[bool]) -> Result<Column> {
    let offsets = used_offsets(array, column, name, is_used)?.into_iter();
    match array.values() {
        Values::Whole(values) => {
            let bytes = size_of::<i64>() * array.shape()[0];
            let _room = memory::claim(bytes as u64, "the exact values")?;
            Ok(Column::of_integers(name, offsets.map(|offset| values[offset]).collect()))
        }
        Values::Text(_) => {
            let error = error!(Format, "column {name} holds text where numbers are needed");
            Err(error.naming_column(name))
        }
        _ => Column::of_floats(name, offsets.map(|offset| array.stored_at(offset))),
    }
}
