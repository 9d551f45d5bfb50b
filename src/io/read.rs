//! Training sets from tables, PROBEN1 files and `.npz`.

use super::table::cell::{self, Digits, Unreadable};
use super::table::rows::{Numbers, Separator, Table, TableOptions};
use super::targets::Outputs;
use super::{Arrays, source};
use crate::base::error::error;
use crate::base::error::{Result, in_file, refuse, require};
use crate::base::words::quoted;
use crate::base::words::{folded, listed};
use crate::base::{limits, memory};
use crate::model::TrainingSet;
use crate::model::column::{Builder, Column};
use rayon::prelude::*;
use std::path::Path;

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

impl TrainingSet {
    /// Reads a table (plain or `.gz`), a PROBEN1 `.dt` file, or an `.npz` with `X` and `y`.
    pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        let path = path.as_ref();
        let format = source::format(path);
        let arrays = (format == "npz").then(|| Arrays::read(path)).transpose()?;
        let set = in_file(path, || {
            if let Some(arrays) = arrays {
                return from_arrays(&arrays, options);
            }
            require!(
                !["xlsx", "xls", "ods", "npy"].contains(&format.as_str()),
                Format,
                "a training set is a table of text or an .npz; save it as CSV"
            );
            let bytes = source::bytes(path, limits::FILE_BYTES)?;
            let text = source::decode(&bytes)?;
            if format == "dt" { from_proben(&text, options) } else { from_table(&text, options) }
        })?;
        Ok(set.named(path.file_name().unwrap_or_default().to_string_lossy()))
    }

    /// Reads a table from text.
    pub fn parse(text: &str, options: &ReadOptions) -> Result<Self> {
        from_table(text, options)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Feature,
    Target(usize),
    LeftOut,
}

/// The least that the allocator takes for a string.
const TEXT_BYTES: u64 = 32;

impl Role {
    /// The room that is reserved for each cell of such a column.
    fn cell_bytes(self) -> u64 {
        match self {
            Self::Feature => Builder::CELL_BYTES,
            Self::Target(_) => size_of::<(usize, String)>() as u64,
            Self::LeftOut => 0,
        }
    }
}

fn find_column(names: &[String], wanted: &str, option: &str) -> Result<usize> {
    let matching = |same: &dyn Fn(&String) -> bool| {
        (0..names.len()).filter(|&column| same(&names[column])).collect::<Vec<_>>()
    };
    let mut found = matching(&|name| name == wanted);
    if found.is_empty() {
        found = matching(&|name| folded(name) == folded(wanted));
    }
    // A number always counts columns, so that numbered headings cannot shift it.
    match (wanted.parse::<usize>(), &found[..]) {
        (Ok(number), _) if (1..=names.len()).contains(&number) => Ok(number - 1),
        (_, [column]) => Ok(*column),
        (_, []) => {
            let known = listed(names.iter().filter(|name| !name.is_empty()));
            let known = if known.is_empty() { known } else { format!(", or one of: {known}") };
            refuse!(
                Format,
                "{option} {}: there is no such column; give a number from 1 to {}{known}",
                quoted(wanted),
                names.len()
            )
        }
        _ => refuse!(
            Format,
            "{option} {}: columns {} share that name; give the number",
            quoted(wanted),
            listed(found.iter().map(|column| column + 1))
        ),
    }
}

/// The role of each column, with a note on those that were dropped.
fn roles(
    names: &[String],
    left_out: &[usize],
    options: &ReadOptions,
) -> Result<(Vec<Role>, Option<String>)> {
    let mut roles = vec![Role::Feature; names.len()];
    let dropped = options
        .drop
        .iter()
        .map(|wanted| find_column(names, wanted, "--drop"))
        .collect::<Result<Vec<_>>>()?;
    left_out.iter().chain(&dropped).for_each(|&column| roles[column] = Role::LeftOut);
    let mut targets = options
        .targets
        .iter()
        .map(|wanted| find_column(names, wanted, "--target"))
        .collect::<Result<Vec<_>>>()?;
    if targets.is_empty() {
        targets.extend(roles.iter().rposition(|role| *role == Role::Feature));
    }
    for (order, &column) in targets.iter().enumerate() {
        require!(
            !dropped.contains(&column) && !targets[..order].contains(&column),
            Format,
            "column {} is named twice by {Target} and {Drop}",
            column + 1;
            Target, Drop
        );
        roles[column] = Role::Target(order);
    }
    require!(
        roles.contains(&Role::Feature),
        Format,
        "line 1, column 2: a training set needs a feature column beside its target; if the row has several, set {Separator}";
        Separator
    );
    require!(
        options.positive.is_none() || targets.len() == 1,
        Setting,
        "{Positive} needs a single {Target}";
        Positive, Target
    );
    Ok((roles, (!dropped.is_empty()).then(|| format!("Left out: {}.", listed(&options.drop)))))
}

fn from_table(text: &str, options: &ReadOptions) -> Result<TrainingSet> {
    let table = Table::open(text, &options.table)?;
    let (roles, dropped) = roles(&table.layout.names, &table.layout.left_out, options)?;
    let rows = table.most_rows;
    let row_bytes: u64 = roles.iter().map(|role| role.cell_bytes()).sum();
    let cells = memory::claim(row_bytes * rows as u64, format_args!("a table of {rows} rows"))?;
    let capacity = |role: &Role| if *role == Role::Feature { rows } else { 0 };
    let mut builders: Vec<Builder> =
        roles.iter().map(|role| Builder::with_capacity(10, capacity(role))).collect();
    let mut targets: Vec<_> =
        (0..options.targets.len().max(1)).map(|_| (0, Vec::with_capacity(rows))).collect();
    drop(cells);
    let mut numbers = Numbers::new(&options.table);
    let mut notes = table.for_each_row(|record| {
        // What the row takes beyond the room that was reserved for it.
        let mut further = 0;
        for (column, ((cell, role), builder)) in
            record.cells().zip(&roles).zip(&mut builders).enumerate()
        {
            match *role {
                Role::Feature => {
                    let value = numbers.exact(&table, cell, (record.offset, column))?;
                    if matches!(value.digits, Digits::Long(_)) {
                        further += Builder::LONG_CELL_BYTES + cell.len() as u64;
                    }
                    builder.push(value);
                }
                Role::Target(order) => {
                    targets[order].0 = column;
                    targets[order].1.push((record.offset, String::from(cell)));
                    further += TEXT_BYTES + cell.len() as u64;
                }
                Role::LeftOut => {}
            }
        }
        memory::claim(further, "the table's cells").map(drop)
    })?;
    let room = limits::INTEGER_BYTES / roles.len() as u64;
    let mut outputs = Outputs::default();
    for (column, cells) in targets {
        if let Some((offset, cell)) = cells.iter().find(|cell| cell::is_missing(&cell.1)) {
            return Err(table.not_a_number((*offset, column), cell, Unreadable::NotANumber));
        }
        // One damaged number must not turn a column of measurements into labels.
        if 2 * cells
            .iter()
            .filter(|cell| cell::is_number(&cell.1) || cell::is_decorated_number(&cell.1))
            .count()
            >= cells.len()
        {
            memory::claim(Builder::CELL_BYTES * cells.len() as u64, "the targets")?;
            let mut builder = Builder::with_capacity(10, cells.len());
            for (offset, cell) in &cells {
                let value = numbers.exact(&table, cell, (*offset, column))?;
                if matches!(value.digits, Digits::Long(_)) {
                    memory::claim(Builder::LONG_CELL_BYTES + cell.len() as u64, "the targets")?;
                }
                builder.push(value);
            }
            outputs.add_numbers(builder.finish(table.name(column), room)?, options)?;
        } else {
            memory::claim((size_of::<&str>() * cells.len()) as u64, "the targets")?;
            outputs.add_text(
                &table.name(column),
                &cells.iter().map(|cell| cell.1.as_str()).collect::<Vec<_>>(),
                options,
            )?;
        }
    }
    notes.extend(numbers.finish(&table)?.into_iter().chain(dropped));
    let names = || {
        table
            .layout
            .names
            .iter()
            .zip(&roles)
            .filter(|column| *column.1 == Role::Feature)
            .map(|column| column.0)
    };
    if names().all(|name| !name.is_empty()) {
        notes.insert(0, format!("Features: {}.", listed(names())));
    }
    if let Some(name) = names().find(|name| {
        ["id", "index", "no", "no.", "nr", "nr.", "row"].contains(&folded(name).as_str())
    }) {
        notes.push(format!(
            "Column {name} is used as a feature; if it only numbers the rows, give --drop {name}."
        ));
    }
    let used =
        builders.into_par_iter().enumerate().filter(|(column, _)| roles[*column] == Role::Feature);
    let features: Vec<Result<Column>> =
        used.map(|(column, builder)| builder.finish(table.name(column), room)).collect();
    assemble(features.into_iter().collect::<Result<_>>()?, outputs, notes, "exact decimals")
}

fn assemble(
    features: Vec<Column>,
    outputs: Outputs,
    notes: Vec<String>,
    numbers: &'static str,
) -> Result<TrainingSet> {
    let mut set = TrainingSet::new(features, outputs.columns)?;
    set.notes = [outputs.notes, notes].concat();
    set.labels = outputs.labels;
    set.numbers = numbers;
    Ok(set)
}

/// PROBEN1: seven lines of `key=count`, then inputs and outputs between blanks.
fn from_proben(text: &str, options: &ReadOptions) -> Result<TrainingSet> {
    const KEYS: [&str; 7] = [
        "bool_in",
        "real_in",
        "bool_out",
        "real_out",
        "training_examples",
        "validation_examples",
        "test_examples",
    ];
    let mut counts = [0; 7];
    let mut lines = text.split(['\n', '\r']).filter(|line| !line.trim().is_empty());
    let mut skip = 0;
    for (key, count) in KEYS.iter().zip(&mut counts) {
        let line = lines.next().unwrap_or(&text[text.len()..]);
        skip = super::table::rows::line_at(text, line.as_ptr().addr() - text.as_ptr().addr());
        let value = line
            .split_once('=')
            .filter(|pair| pair.0.trim() == *key)
            .and_then(|pair| pair.1.trim().parse::<u32>().ok());
        *count = value.ok_or_else(|| {
            error!(Format, "line {skip}, column 1: a PROBEN1 file has {key}=COUNT here")
        })? as usize;
    }
    let inputs = counts[0] + counts[1];
    let outputs = counts[2] + counts[3];
    let rows = counts[4..].iter().sum::<usize>();
    let table = TableOptions {
        separator: Some(Separator::Blank),
        header: Some(false),
        skip,
        ..options.table.clone()
    };
    let width = Table::open(text, &table)?.layout.names.len();
    require!(
        width == inputs + outputs && outputs > 0,
        Format,
        "line {}, column 1: rows have {width} cells, and the heading promises {inputs} inputs and {outputs} outputs",
        skip + 1
    );
    let mut options = ReadOptions { table, ..options.clone() };
    let own_outputs = options.targets.is_empty();
    if own_outputs {
        options.targets = (inputs + 1..=width).map(|column| column.to_string()).collect();
        options.numeric_target = options.positive.is_none();
    }
    let mut set = from_table(text, &options)?;
    require!(
        set.samples() == rows,
        Format,
        "line {skip}, column 1: the heading promises {rows} examples, and {} follow",
        set.samples()
    );
    if own_outputs && outputs > 1 {
        set.notes.splice(
            ..outputs,
            [format!("Targets: the last {outputs} columns, as the PROBEN1 heading says.")],
        );
    }
    set.split = Some([counts[4], counts[5], counts[6]]);
    Ok(set)
}

fn from_arrays(arrays: &Arrays, options: &ReadOptions) -> Result<TrainingSet> {
    let named = |name: &str| {
        arrays
            .get(name)
            .or_else(|| arrays.get(&name.to_lowercase()))
            .or_else(|| arrays.get(&name.to_uppercase()))
    };
    let (Some(x), Some(y)) = (named("X"), named("y")) else {
        refuse!(
            Format,
            "a training set needs the arrays X and y, and this file has: {}",
            listed(arrays.names())
        );
    };
    let size = |name, shape: &[usize]| match *shape {
        [rows] if rows > 0 => Ok((rows, 1)),
        [rows, columns] if rows > 0 && (1..=limits::COLUMNS).contains(&columns) => {
            Ok((rows, columns))
        }
        _ => refuse!(
            Format,
            "{name} has shape {shape:?}; it needs a row for each sample, and 1 to {} columns",
            limits::COLUMNS
        ),
    };
    let (samples, features) = size("X", x.shape())?;
    let (rows, targets) = size("y", y.shape())?;
    require!(
        samples == rows,
        Format,
        "X has {samples} rows and y has {rows}; each needs a row for each sample"
    );
    require!(options.targets.is_empty(), Setting, "{Target} does not apply to an .npz, whose targets are y"; Target);
    let mut names: Vec<String> = (1..=features).map(|column| column.to_string()).collect();
    names.push("y".into());
    let (roles, dropped) =
        roles(&names, &[], &ReadOptions { targets: vec!["y".into()], ..options.clone() })?;
    let used = (0..features).into_par_iter().filter(|&column| roles[column] == Role::Feature);
    let columns: Vec<Result<Column>> =
        used.map(|column| x.column(column, &names[column])).collect();
    let columns =
        columns.into_iter().collect::<Result<_>>().map_err(|error| error.in_array("X"))?;
    let mut outputs = Outputs::default();
    match y.texts() {
        Some(labels) if targets == 1 => outputs.add_text(
            "y",
            &labels.iter().map(|label| label.trim()).collect::<Vec<_>>(),
            options,
        )?,
        _ => {
            for column in 0..targets {
                let name = if targets == 1 { "y".into() } else { format!("y{}", column + 1) };
                outputs.add_numbers(y.column(column, &name)?, options)?;
            }
        }
    }
    assemble(
        columns,
        outputs,
        dropped.into_iter().collect(),
        "the exact values of their binary numbers",
    )
}
