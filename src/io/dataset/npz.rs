//! A training set from the arrays `X` and `y`.

use super::contents::Contents;
use super::options::ReadOptions;
use super::roles::{Roles, dropped_note};
use super::targets::Outputs;
use crate::base::error::{Result, error, refuse, require};
use crate::base::words::listed;
use crate::base::{limits, memory};
use crate::io::{Array, Arrays, Values};
use crate::model::{Column, Notation};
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
    require!(options.targets.is_empty(), Setting, "{Target} does not apply to arrays, whose targets are y"; Target);
    let name = |column: usize| names.get(column).cloned().unwrap_or((column + 1).to_string());
    let mut names: Vec<String> = (0..width).map(name).collect();
    names.push("y".into());
    let last = vec![names.len().to_string()];
    let roles = Roles::assign(&names, &[], &ReadOptions { targets: last, ..options.clone() })?;
    let used = (0..width).into_par_iter().filter(|&column| roles.is_feature(column));
    // Collected whole, so that the error is the first column's whatever the threads do.
    let features: Vec<Result<Column>> =
        used.map(|column| exact_column(x, column, &names[column])).collect();
    let features: Result<Vec<Column>> = features.into_iter().collect();
    Ok(Contents {
        features: features.map_err(|error| error.in_array("X"))?,
        outputs: outputs(y, targets, options).map_err(|error| error.naming_array("y"))?,
        notation: Notation::Binary,
        split: None,
        notes: dropped_note(options).into_iter().collect(),
    })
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

fn outputs(y: &Array, targets: usize, options: &ReadOptions) -> Result<Outputs> {
    let mut outputs = Outputs::default();
    if let Some(labels) = y.texts().filter(|_| targets == 1) {
        let labels: Vec<&str> = labels.iter().map(|label| label.trim()).collect();
        outputs.add_text("y", &labels, options)?;
        return Ok(outputs);
    }
    for column in 0..targets {
        let name = if targets == 1 { "y".into() } else { format!("y{}", column + 1) };
        outputs.add_numbers(exact_column(y, column, &name)?, options)?;
    }
    Ok(outputs)
}

/// One column of a matrix, or the whole of a vector.
fn exact_column(array: &Array, column: usize, name: &str) -> Result<Column> {
    let offsets = array.column_offsets(column);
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
