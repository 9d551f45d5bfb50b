//! LIBSVM's lines of `label index:value …`. They are rewritten line for line as a table, label last.

use super::contents::Contents;
use super::options::ReadOptions;
use super::roles::Declared;
use crate::base::error::{Result, refuse, require};
use crate::base::words::quoted;
use crate::base::{limits, memory};
use crate::io::table::cell::is_float;
use crate::io::table::{DecimalMark, Separator, TableOptions, lines};

struct Row<'a> {
    label: &'a str,
    /// Each index with its value, in rising order.
    entries: Vec<(usize, &'a str)>,
}

impl<'a> Row<'a> {
    /// `None` for an empty line or a comment.
    fn parse(line: &'a str) -> Result<Option<Self>> {
        let mut words = line.split('#').next().unwrap_or_default().split_whitespace();
        let Some(label) = words.next() else { return Ok(None) };
        require!(
            is_float(label) && !label.contains(','),
            Format,
            "a LIBSVM row starts with one number, its label, and this with {}",
            quoted(label)
        );
        let mut entries: Vec<(usize, &str)> = Vec::new();
        // A query's id groups rows for ranking, and is no feature.
        for word in words.filter(|word| !word.starts_with("qid:")) {
            let entry =
                word.split_once(':').filter(|(_, value)| is_float(value) && !value.contains(','));
            let Some((Ok(index), value)) = entry.map(|(index, value)| (index.parse(), value))
            else {
                refuse!(Format, "{} is not INDEX:VALUE, as a LIBSVM row needs", quoted(word));
            };
            require!(
                index < limits::COLUMNS,
                Limit,
                "index {index} passes the limit of {} columns",
                limits::COLUMNS
            );
            require!(
                entries.last().is_none_or(|(before, _)| *before < index),
                Format,
                "the indices of a LIBSVM row must rise, and {index} does not"
            );
            entries.push((index, value));
        }
        Ok(Some(Self { label, entries }))
    }
}

fn rows(text: &str) -> impl Iterator<Item = Result<Option<Row<'_>>>> {
    lines(text)
        .zip(1..)
        .map(|(line, number)| Row::parse(line).map_err(|error| error.at(number, 1, None)))
}

pub fn read(text: &str, options: &ReadOptions) -> Result<Contents> {
    options.require_no_layout("a LIBSVM file")?;
    // LIBSVM counts from 1, and scikit-learn writes from 0.
    let mut first = 1;
    let mut last = 0;
    let mut samples = 0;
    for row in rows(text) {
        let Some(Row { entries, .. }) = row? else { continue };
        samples += 1;
        for (index, _) in entries {
            first = first.min(index);
            last = last.max(index);
        }
    }
    let cells = samples * (last + 2 - first);
    require!(
        cells <= limits::CELLS,
        Limit,
        "with its zeros it has more than the limit of {} cells",
        limits::CELLS
    );
    let bytes = 2 * cells + text.len();
    let room = memory::claim(bytes as u64, "its zeros")?;
    let mut dense = String::with_capacity(bytes);
    for row in rows(text) {
        if let Some(Row { label, entries }) = row? {
            let mut entries = entries.into_iter().peekable();
            for column in first..=last {
                let entry = entries.next_if(|(index, _)| *index == column);
                dense.extend([entry.map_or("0", |(_, value)| value), ","]);
            }
            dense += label;
        }
        dense.push('\n');
    }
    drop(room);
    let table = TableOptions {
        separator: Some(Separator::Comma),
        decimal: Some(DecimalMark::Point),
        header: Some(false),
        skip: 0,
    };
    super::table::read(&dense, &ReadOptions { table, ..options.clone() }, &Declared::without_ids())
}
