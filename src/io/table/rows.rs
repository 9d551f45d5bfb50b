//! The rows of a table of text, each held to the table's dialect.

use super::cell;
use super::guess::{self, Dialect};
use super::options::TableOptions;
use super::records::{Place, Record, Records, line_at};
use crate::base::error::{Error, Result, error, require};
use crate::base::limits;
use crate::base::setting::Setting;
use crate::base::words::counted;
use crate::model::TableNote;
use std::borrow::Cow;

pub struct Table<'a> {
    text: Cow<'a, str>,
    pub dialect: Dialect,
    /// The lines that are long enough to be rows.
    pub most_rows: usize,
}

impl<'a> Table<'a> {
    pub fn open(text: &'a str, options: &TableOptions) -> Result<Self> {
        require_short_lines(text)?;
        let mut text = Cow::Borrowed(text);
        let dialect = guess::dialect(&mut text, options)?;
        let width = dialect.names.len();
        // Counted before any cell is stored. A row has a separator between each two, and a digit.
        let lines = text.as_bytes().split(|byte| matches!(byte, b'\n' | b'\r'));
        let most_rows = lines.filter(|line| line.len() >= width).count();
        require!(
            most_rows * width <= limits::CELLS,
            Limit,
            "has more than the limit of {} cells",
            limits::CELLS
        );
        Ok(Self { text, dialect, most_rows })
    }

    /// The number of columns, also those that are left out.
    pub fn width(&self) -> usize {
        self.dialect.names.len()
    }

    pub fn heading(&self, column: usize) -> Option<&str> {
        self.dialect.names.get(column).map(String::as_str).filter(|name| !name.is_empty())
    }

    /// A column's name, or its number from 1.
    pub fn name(&self, column: usize) -> String {
        self.heading(column).map_or_else(|| (column + 1).to_string(), String::from)
    }

    /// What chooses a column in a setting: its name if that needs no quoting and is its own, else its number.
    pub fn handle(&self, column: usize) -> String {
        let is_plain = |name: &&str| {
            name.starts_with(char::is_alphabetic)
                && name.chars().all(|letter| letter.is_alphanumeric() || "._-".contains(letter))
                && self.dialect.names.iter().filter(|other| other == name).count() == 1
        };
        self.heading(column).filter(is_plain).map_or_else(|| (column + 1).to_string(), String::from)
    }

    /// The line, from 1, of a cell.
    pub fn line(&self, place: Place) -> usize {
        line_at(&self.text, place.offset)
    }

    /// Whether this cell of the record stands for no value.
    #[inline]
    pub fn is_missing(&self, record: &Record, cell: &str) -> bool {
        cell::is_missing(cell) && !guess::is_quoted_word(cell, record, &self.text)
    }

    /// Puts a cell's line and column on an error.
    pub fn locate(&self, place: Place, error: Error) -> Error {
        error.at(self.line(place), place.column + 1, self.heading(place.column))
    }

    /// The cells of a row that hold data, with their places.
    pub fn cells<'r>(&self, record: &'r Record) -> impl Iterator<Item = (Place, &'r str)> {
        let cells = record.cells().take(self.width()).enumerate();
        cells
            .filter(|(column, _)| !self.dialect.left_out.contains(column))
            .map(|(column, cell)| (Place { offset: record.offset, column }, cell))
    }

    /// Visits each row of data, and returns notes on what is not data.
    pub fn for_each_row(
        &self,
        mut visit: impl FnMut(&Record) -> Result<()>,
    ) -> Result<Vec<TableNote>> {
        let Dialect { start, separator, .. } = self.dialect;
        let mut records = Records::new(&self.text, start, separator);
        let mut record = Record::default();
        let mut rows = 0;
        let mut comments = self.dialect.comments.clone();
        while records.read(&mut record)? {
            if let Some(column) = record.unclosed_quote(&self.text, separator) {
                let place = Place { offset: record.offset, column };
                return Err(
                    self.locate(place, error!(Format, "a quote is not closed on this line"))
                );
            }
            if record.is_comment() {
                comments.push(record.offset);
            } else if record.filled > 0 {
                self.require_width(&record)?;
                rows += 1;
                visit(&record)?;
            }
        }
        if let Some(promised) = self.dialect.promised_rows.filter(|promised| *promised != rows) {
            let error = error!(
                Format,
                "the line is short, or promises {promised} rows where {rows} follow; correct it, or give {skip}";
                skip = Setting::Skip.to(1)
            );
            return Err(error.at(1, 1, None));
        }
        let mut notes = self.dialect.notes.clone();
        notes.extend(comments.first().map(|&first| TableNote::Comments {
            count: comments.len(),
            first_line: line_at(&self.text, first),
        }));
        Ok(notes)
    }

    /// A row may have further cells only if they are empty.
    #[inline]
    fn require_width(&self, record: &Record) -> Result<()> {
        let width = self.width();
        if record.filled <= width && width <= record.written {
            return Ok(());
        }
        let found = if record.filled > width { record.filled } else { record.written };
        let error = error!(
            Format,
            "the row has {}, and the table has {width}; correct the row, or set {Separator}",
            counted(found, "cell");
            Separator
        );
        Err(self.locate(Place { offset: record.offset, column: found.min(width) }, error))
    }
}

fn require_short_lines(text: &str) -> Result<()> {
    let is_unbroken = |stretch: &[u8]| !stretch.iter().any(|byte| b"\r\n".contains(byte));
    let Some(index) = text.as_bytes().chunks_exact(limits::LINE_BYTES).position(is_unbroken) else {
        return Ok(());
    };
    let error = error!(Limit, "a line passes the limit of {} MiB", limits::LINE_BYTES >> 20);
    Err(error.about_line(line_at(text, index * limits::LINE_BYTES)))
}
