//! A training set from a table of text.

use super::cells::{self, Gathered};
use super::contents::Contents;
use super::obstacles::{Inspection, Questions};
use super::options::ReadOptions;
use super::roles::{Declared, Roles, dropped_note};
use super::survey::{ColumnSurvey, survey};
use super::targets::Outputs;
use super::{classes, ids};
use crate::base::error::{ErrorKind, Result, refuse, require};
use crate::base::limits;
use crate::base::setting::Setting;
use crate::io::table::guess::{self, Content};
use crate::io::table::{Numbers, Record, Table};
use crate::model::{Column, DataNote, Notation, TableNote, TargetName};
use rayon::prelude::*;

pub fn read(text: &str, options: &ReadOptions, declared: &Declared) -> Result<Contents> {
    let table = Table::open(text, &options.table)?;
    let ids = ids::find(&table)?;
    let left_out = [&table.dialect.left_out[..], &ids].concat();
    let roles = Roles::assign(&table.dialect.names, &left_out, options)?;
    let questions = Questions::of(&table, &roles, options, declared);
    let inspect = || -> Result<Vec<ColumnSurvey>> {
        let columns = survey(&table, |column| roles.is_used(column))?;
        Inspection {
            table: &table,
            roles: &roles,
            options,
            questions: &questions,
            columns: &columns,
        }
        .require_clear()?;
        Ok(columns)
    };
    // A table of plain numbers is read in one pass. Only a refusal has to know all that is in the way.
    let needs_survey = options.one_hot || !questions.is_empty();
    let mut is_text = vec![false; table.width()];
    if needs_survey {
        for (column, found) in inspect()?.iter().enumerate() {
            is_text[column] = declared.categories.contains(&column)
                || matches!(found.tally.content(), Content::Categories | Content::Names);
        }
    }
    let reader =
        Reader { table: &table, roles: &roles, options, declared, ids: &ids, is_text: &is_text };
    reader.require_reasons_to_keep(&left_out)?;
    reader.read().map_err(|error| match error.kind() {
        ErrorKind::Format if !needs_survey => inspect().err().unwrap_or(error),
        _ => error,
    })
}

struct Reader<'a> {
    table: &'a Table<'a>,
    roles: &'a Roles,
    options: &'a ReadOptions,
    declared: &'a Declared,
    ids: &'a [usize],
    /// For each column, whether it is one-hot if it is a feature.
    is_text: &'a [bool],
}

impl Reader<'_> {
    fn require_reasons_to_keep(&self, left_out: &[usize]) -> Result<()> {
        let is_doubted = |column: &&usize| {
            left_out.contains(column)
                || self.table.dialect.counting.contains(column)
                || self.is_named_index(**column)
                || self.is_text[**column]
        };
        match self.roles.kept.iter().find(|column| !is_doubted(column)) {
            Some(&column) => refuse!(
                Setting,
                "{keep} has no effect, since that column is a feature anyway; leave it out";
                keep = Setting::Keep.to(self.table.handle(column))
            ),
            None => Ok(()),
        }
    }

    fn is_named_index(&self, column: usize) -> bool {
        self.table.heading(column).is_some_and(guess::is_index_heading)
    }

    fn is_incomplete(&self, record: &Record) -> bool {
        let mut cells = record.cells().take(self.table.width()).enumerate();
        cells
            .any(|(column, cell)| self.roles.is_used(column) && self.table.is_missing(record, cell))
    }

    fn read(&self) -> Result<Contents> {
        let Self { table, roles, options, .. } = *self;
        let mut columns = Gathered::reserve(roles, self.is_text, table.most_rows)?;
        let mut numbers = Numbers::new(table);
        let mut samples = 0;
        let mut dropped = 0;
        let mut table_notes = table.for_each_row(|record| {
            if options.drop_incomplete && self.is_incomplete(record) {
                dropped += 1;
                return Ok(());
            }
            samples += 1;
            cells::push(&mut columns, table, record, samples == 1, &mut numbers)
        })?;
        require!(
            samples > 0,
            Format,
            "every row has a missing cell, so {DropIncomplete} leaves none; {Drop} the emptiest columns";
            DropIncomplete, Drop
        );
        let outputs = self.outputs(&mut columns, &mut numbers)?;
        table_notes.extend(numbers.finish()?);
        let mut notes = self.notes(&columns, table_notes);
        notes.extend(
            options
                .drop_incomplete
                .then_some(DataNote::Incomplete { dropped, rows: samples + dropped }),
        );
        let features = self.features(columns, samples)?;
        Ok(Contents { features, outputs, notation: Notation::Decimals, split: None, notes })
    }

    /// The bytes that the integers of one column may take.
    fn room(&self) -> u64 {
        limits::INTEGER_BYTES / self.table.width() as u64
    }

    /// Takes the targets out of `columns`.
    fn outputs(&self, columns: &mut [Gathered], numbers: &mut Numbers) -> Result<Outputs> {
        let Self { table, options, declared, .. } = *self;
        let mut outputs = Outputs::default();
        for &column in &self.roles.targets {
            let Gathered::Text(cells) = std::mem::replace(&mut columns[column], Gathered::LeftOut)
            else {
                unreachable!("targets are gathered as text")
            };
            if guess::holds_numbers(cells.iter().map(|cell| cell.text.as_str())) {
                let are_values = declared.values.contains(&column) && options.positive.is_none();
                let options = ReadOptions {
                    numeric_target: options.numeric_target || are_values,
                    ..options.clone()
                };
                let values = cells::target_numbers(column, &cells, numbers)?;
                outputs.add_numbers(values.finish(table.name(column), self.room())?, &options)?;
            } else {
                outputs.add_text(&table.name(column), &cells::texts(&cells)?, options)?;
            }
        }
        outputs.require_numbers(options)?;
        let first = self.roles.targets[0];
        if !declared.categories.contains(&first) {
            outputs.question(
                TargetName { shown: table.name(first), handle: table.handle(first) },
                options,
            );
        }
        Ok(outputs)
    }

    fn features(&self, columns: Vec<Gathered>, samples: usize) -> Result<Vec<Column>> {
        let texts = columns.iter().filter(|column| matches!(column, Gathered::Text(_))).count();
        let most = limits::COLUMNS.min(limits::CELLS / samples) / texts.max(1);
        let finish = |(column, gathered)| {
            let name = self.table.name(column);
            match gathered {
                Gathered::Numbers(builder) => Ok(vec![builder.finish(name, self.room())?]),
                Gathered::Booleans(values) => Ok(vec![Column::of_integers(name, values)]),
                Gathered::Text(cells) => classes::one_hot(&name, &cells::texts(&cells)?, most),
                Gathered::LeftOut => Ok(Vec::new()),
            }
        };
        // Collected whole, so that the error is the first column's whatever the threads do.
        let features: Vec<Result<Vec<Column>>> =
            columns.into_par_iter().enumerate().map(finish).collect();
        Ok(features.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    fn notes(&self, columns: &[Gathered], mut table_notes: Vec<TableNote>) -> Vec<DataNote> {
        let Self { table, roles, options, .. } = *self;
        let of_features = |note: fn(Vec<String>) -> DataNote, is_meant: &dyn Fn(usize) -> bool| {
            let names: Vec<String> = roles
                .features()
                .filter(|&column| is_meant(column))
                .map(|column| table.name(column))
                .collect();
            (!names.is_empty()).then(|| note(names))
        };
        let are_named = roles.features().all(|column| table.heading(column).is_some());
        let mut notes = Vec::from_iter(of_features(DataNote::Features, &|_| are_named));
        table_notes.retain(|note| *note != TableNote::RowIndex || !roles.is_used(0));
        notes.extend(table_notes.into_iter().map(DataNote::Table));
        notes.extend(dropped_note(options));
        let unasked = self
            .ids
            .iter()
            .filter(|&&column| !roles.is_used(column) && !roles.dropped.contains(&column));
        notes.extend(unasked.map(|&column| DataNote::Id {
            column: table.name(column),
            handle: table.handle(column),
        }));
        let index = roles
            .features()
            .find(|column| self.is_named_index(*column) && !roles.kept.contains(column));
        notes.extend(index.map(|column| DataNote::PossibleIndex(table.handle(column))));
        notes.extend(of_features(DataNote::Booleans, &|column| {
            matches!(columns[column], Gathered::Booleans(_))
        }));
        notes.extend(of_features(DataNote::OneHot, &|column| self.is_text[column]));
        notes.extend(of_features(DataNote::NumberedCategories, &|column| {
            self.declared.categories.contains(&column)
                && matches!(columns[column], Gathered::Numbers(_))
        }));
        notes
    }
}
