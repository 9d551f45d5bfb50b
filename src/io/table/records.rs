//! The records of a text under a given separator, and their lines.

use super::cell;
use super::options::Separator;
use crate::base::error::{Result, error};
use crate::base::limits;

/// Where a cell stands.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// Where its record starts, in bytes.
    pub offset: usize,
    /// From 0.
    pub column: usize,
}

/// Where the text goes on after so many lines.
pub fn after_lines(text: &str, lines: usize) -> usize {
    let starts = (0..text.len()).filter(|&i| ends_line(text.as_bytes(), i)).map(|i| i + 1);
    std::iter::once(0).chain(starts).nth(lines).unwrap_or(text.len())
}

/// The line, from 1, of the record that starts at `offset` or after the line ends that follow it.
pub fn line_at(text: &str, offset: usize) -> usize {
    let bytes = text.as_bytes();
    let end = offset + bytes[offset..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
    1 + (0..end).filter(|&i| ends_line(bytes, i)).count()
}

/// The lines, as [`line_at`] counts them.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

fn ends_line(bytes: &[u8], i: usize) -> bool {
    bytes[i] == b'\n' || bytes[i] == b'\r' && bytes.get(i + 1) != Some(&b'\n')
}

#[derive(Default)]
pub struct Record {
    fields: csv::StringRecord,
    blank: bool,
    pub offset: usize,
    /// Where the next starts.
    pub end: usize,
    /// The cells written.
    pub written: usize,
    /// The cells up to the last that is not empty.
    pub filled: usize,
}

impl Record {
    #[inline(always)]
    pub fn cells(&self) -> impl DoubleEndedIterator<Item = &str> {
        let bare = |cell: &str| {
            cell.as_bytes().first().zip(cell.as_bytes().last()).is_some_and(|(a, z)| {
                a.is_ascii_graphic() && z.is_ascii_graphic() && !b"\"'".contains(a)
            })
        };
        let cells =
            self.fields.iter().map(move |cell| if bare(cell) { cell } else { unquoted(cell) });
        cells.filter(|cell| !(self.blank && cell.is_empty()))
    }

    /// The column of a quote that is not closed where its cell ends, and so swallows the lines below.
    #[inline]
    pub fn unclosed_quote(&self, text: &str, separator: Separator) -> Option<usize> {
        let all = self.fields.as_slice();
        if !all.contains('\n') && !all.contains('\r') {
            return None;
        }
        // Every second piece lies outside the quotes. An empty one is inside a doubled quote.
        let pieces: Vec<&str> = text[self.offset..self.end].split('"').collect();
        let ends_cell = |piece: &&str| {
            piece.starts_with(separator.byte() as char)
                || piece
                    .trim_start_matches(' ')
                    .bytes()
                    .next()
                    .is_none_or(|next| [separator.byte(), b'\n', b'\r'].contains(&next))
        };
        if pieces.len() % 2 == 1 && pieces.iter().step_by(2).skip(1).all(ends_cell) {
            return None;
        }
        self.cells().position(|cell| cell.contains(['\n', '\r']))
    }

    /// `#` starts a comment, unless it starts a cell like `#N/A` or `#17` in a row of numbers.
    pub fn is_comment(&self) -> bool {
        let mut cells = self.cells();
        let Some(rest) = cells
            .next()
            .filter(|first| !cell::is_spreadsheet_error(first))
            .and_then(|first| first.strip_prefix('#'))
        else {
            return false;
        };
        rest.is_empty() || rest.starts_with(char::is_whitespace) || !cells.any(cell::is_number)
    }
}

/// Without the spaces around it, its double quotes, or a pair of single ones.
fn unquoted(cell: &str) -> &str {
    let cell = cell.trim().trim_matches('"').trim();
    cell.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')).map_or(cell, str::trim)
}

pub struct Records<'a> {
    reader: csv::Reader<&'a [u8]>,
    text: &'a str,
    start: usize,
    blank: bool,
}

impl Separator {
    fn byte(self) -> u8 {
        match self {
            Self::Comma => b',',
            Self::Semicolon => b';',
            Self::Tab => b'\t',
            Self::Bar => b'|',
            Self::Blank => b' ',
        }
    }
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, start: usize, separator: Separator) -> Self {
        let mut format = csv::ReaderBuilder::new();
        format.has_headers(false).flexible(true).delimiter(separator.byte());
        Self {
            reader: format.from_reader(&text.as_bytes()[start..]),
            text,
            start,
            blank: separator == Separator::Blank,
        }
    }

    pub fn read(&mut self, record: &mut Record) -> Result<bool> {
        record.offset = self.start + self.reader.position().byte() as usize;
        record.blank = self.blank;
        let more = self
            .reader
            .read_record(&mut record.fields)
            .map_err(|cause| error!(Format, "{cause}"))?;
        record.end = self.start + self.reader.position().byte() as usize;
        record.written = if self.blank { record.cells().count() } else { record.fields.len() };
        record.filled =
            record.written - record.cells().rev().take_while(|cell| cell.is_empty()).count();
        if record.filled > limits::COLUMNS {
            let error =
                error!(Limit, "a row has more than the limit of {} columns", limits::COLUMNS);
            return Err(error.about_line(line_at(self.text, record.offset)));
        }
        Ok(more)
    }
}
