//! The first lines of a table, from which its dialect is decided.

use crate::base::error::Result;
use crate::io::table::cell::is_float;
use crate::io::table::options::Separator;
use crate::io::table::records::{Record, Records};

/// The dialect is decided on this many rows; every row is then held to it.
const SAMPLED_ROWS: usize = 200;

pub struct Line {
    pub offset: usize,
    /// Up to the last that is not empty.
    pub cells: Vec<String>,
    pub ends_empty: bool,
}

impl Line {
    pub fn numbers(&self) -> usize {
        self.cells.iter().filter(|cell| is_float(cell)).count()
    }

    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    pub fn filled(&self) -> impl Iterator<Item = &String> {
        self.cells.iter().filter(|cell| !cell.is_empty())
    }
}

#[derive(Default)]
pub struct Sample {
    /// The lines that are neither empty nor comments.
    pub lines: Vec<Line>,
    pub comments: Vec<Line>,
}

impl Sample {
    pub fn of(text: &str, start: usize, separator: Separator) -> Result<Self> {
        let mut records = Records::new(text, start, separator);
        let mut record = Record::default();
        let mut sample = Self::default();
        while sample.lines.len() < SAMPLED_ROWS && records.read(&mut record)? {
            let cells: Vec<String> = record.cells().take(record.filled).map(String::from).collect();
            let line =
                Line { offset: record.offset, ends_empty: record.written > cells.len(), cells };
            if record.is_comment() {
                sample.comments.push(line);
            } else if !line.cells.is_empty() {
                sample.lines.push(line);
            }
        }
        Ok(sample)
    }
}
