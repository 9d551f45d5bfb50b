//! The rows of a table of text, each held to the table's layout and to one decimal mark.

use super::cell::{self, Exact, Unreadable};
use super::guess::{self, Layout};
use crate::base::error::error;
use crate::base::error::{Error, Result, require};
use crate::base::words::counted;
use crate::base::words::quoted;
use crate::base::{limits, memory};
use std::borrow::Cow;
use std::fmt::Display;

/// What stands between the cells of a row.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::EnumMessage, strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Separator {
    /// A comma
    Comma,
    /// A semicolon
    Semicolon,
    /// A tab
    Tab,
    /// A vertical bar
    Bar,
    /// Any run of spaces and tabs
    Blank,
}

/// What stands before the decimals. The other mark may then group thousands.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::EnumMessage, strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum DecimalMark {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// Settles what a table leaves open. `None` means that it is decided from the file.
#[derive(Clone, Debug, Default)]
pub struct TableOptions {
    /// What stands between cells.
    pub separator: Option<Separator>,
    /// What stands before the decimals.
    pub decimal: Option<DecimalMark>,
    /// Whether the first row names the columns.
    pub header: Option<bool>,
    /// Lines to pass over at the top.
    pub skip: usize,
}

/// The line, from 1, of the record that starts at `offset` or after the line ends that follow it.
pub(crate) fn line_at(text: &str, offset: usize) -> usize {
    let bytes = text.as_bytes();
    let end = offset + bytes[offset..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
    1 + (0..end).filter(|&i| ends_line(bytes, i)).count()
}

fn ends_line(bytes: &[u8], i: usize) -> bool {
    bytes[i] == b'\n' || bytes[i] == b'\r' && bytes.get(i + 1) != Some(&b'\n')
}

#[derive(Default)]
pub(crate) struct Record {
    fields: csv::StringRecord,
    blank: bool,
    pub offset: usize,
    /// Cells written, and cells up to the last that is not empty.
    pub written: usize,
    pub filled: usize,
}

impl Record {
    #[inline(always)]
    pub fn cells(&self) -> impl DoubleEndedIterator<Item = &str> {
        let bare = |cell: &str| {
            cell.as_bytes()
                .first()
                .zip(cell.as_bytes().last())
                .is_some_and(|(a, z)| a.is_ascii_graphic() && z.is_ascii_graphic() && *a != b'"')
        };
        let cells = self
            .fields
            .iter()
            .map(move |cell| if bare(cell) { cell } else { cell.trim().trim_matches('"').trim() });
        cells.filter(|cell| !(self.blank && cell.is_empty()))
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

pub(crate) struct Records<'a> {
    reader: csv::Reader<&'a [u8]>,
    start: usize,
    blank: bool,
}

impl Separator {
    fn byte(self) -> u8 {
        b",;\t| "[self as usize]
    }
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, start: usize, separator: Separator) -> Self {
        let mut format = csv::ReaderBuilder::new();
        format.has_headers(false).flexible(true).delimiter(separator.byte());
        Self {
            reader: format.from_reader(&text.as_bytes()[start..]),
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
        record.written = if self.blank { record.cells().count() } else { record.fields.len() };
        record.filled =
            record.written - record.cells().rev().take_while(|cell| cell.is_empty()).count();
        require!(
            record.filled <= limits::COLUMNS,
            Limit,
            "a row has more than the limit of {} columns",
            limits::COLUMNS
        );
        Ok(more)
    }
}

/// A cell's record, by its offset, and its column from 0.
pub(crate) type Place = (usize, usize);

pub(crate) struct Table<'a> {
    text: Cow<'a, str>,
    separator: Separator,
    pub layout: Layout,
    /// The lines that are long enough to be rows.
    pub most_rows: usize,
}

impl<'a> Table<'a> {
    pub fn open(text: &'a str, options: &TableOptions) -> Result<Self> {
        let ends_lines = |stretch: &[u8]| stretch.iter().any(|byte| b"\r\n".contains(byte));
        require!(
            text.as_bytes().chunks_exact(limits::LINE_BYTES).all(ends_lines),
            Limit,
            "a line passes the limit of {} MiB",
            limits::LINE_BYTES >> 20
        );
        let line_starts = (0..text.len()).filter(|&i| ends_line(text.as_bytes(), i)).map(|i| i + 1);
        let start = std::iter::once(0).chain(line_starts).nth(options.skip).unwrap_or(text.len());
        let separator = options.separator.map_or_else(|| guess::separator(text, start), Ok)?;
        let text = match separator == Separator::Blank && text.contains('\t') {
            true => {
                memory::claim(text.len() as u64, "its text")?;
                Cow::Owned(text.replace('\t', " "))
            }
            false => Cow::Borrowed(text),
        };
        let layout = guess::decide(&text, start, separator, options)?;
        // Counted before any cell is stored. A row has a separator between each two, and a digit.
        let lines = text.as_bytes().split(|byte| matches!(byte, b'\n' | b'\r'));
        let most_rows = lines.filter(|line| line.len() >= layout.names.len()).count();
        require!(
            most_rows * layout.names.len() <= limits::CELLS,
            Limit,
            "has more than the limit of {} cells",
            limits::CELLS
        );
        Ok(Self { text, separator, layout, most_rows })
    }

    /// A column's name, or its number from 1.
    pub fn name(&self, column: usize) -> String {
        self.layout
            .names
            .get(column)
            .filter(|name| !name.is_empty())
            .cloned()
            .unwrap_or_else(|| (column + 1).to_string())
    }

    pub fn error(&self, (offset, column): Place, problem: impl Display) -> Error {
        let named = self.layout.names.get(column).filter(|name| !name.is_empty());
        error!(Format, "{problem}").at(
            line_at(&self.text, offset),
            column + 1,
            named.map(String::as_str),
        )
    }

    /// The error for a cell that should have been a number.
    pub fn not_a_number(&self, place: Place, cell: &str, why: Unreadable) -> Error {
        let grouped = |mark| cell::is_number(&ungrouped(cell, mark));
        let advice = match why {
            _ if cell.is_empty() => {
                return self.error(
                    place,
                    "the cell is missing; fill it in, remove the row, or --drop the column",
                );
            }
            _ if cell::is_missing(cell) => "fill it in, remove the row, or --drop the column",
            _ if cell.starts_with('#') => {
                "correct it, or --drop the column; to make the row a comment, put a space after the #"
            }
            Unreadable::NotANumber if grouped(DecimalMark::Point) => {
                "for commas between thousands, give --decimal point"
            }
            Unreadable::NotANumber if grouped(DecimalMark::Comma) => {
                "for points between thousands, give --decimal comma"
            }
            Unreadable::NotANumber
                if place.0 == self.layout.start
                    && self.layout.names.iter().all(String::is_empty) =>
            {
                "if this line names the columns, give --header yes; else correct it, or use --drop or --target on the column"
            }
            Unreadable::NotANumber => {
                "correct it or remove the row; a column of text must be given to --drop or --target"
            }
            _ => "correct or round it",
        };
        self.error(place, format_args!("{} {why}; {advice}", quoted(cell)))
    }

    /// The cells of a row that hold data, with their places.
    pub fn cells<'r>(&self, record: &'r Record) -> impl Iterator<Item = (Place, &'r str)> {
        let cells = record.cells().take(self.layout.names.len()).enumerate();
        cells
            .filter(|cell| !self.layout.left_out.contains(&cell.0))
            .map(|(column, cell)| ((record.offset, column), cell))
    }

    /// Visits each row of data, and returns notes on the lines that are not.
    pub fn for_each_row(
        &self,
        mut visit: impl FnMut(&Record) -> Result<()>,
    ) -> Result<Vec<String>> {
        let mut records = Records::new(&self.text, self.layout.start, self.separator);
        let mut record = Record::default();
        let width = self.layout.names.len();
        let mut rows = 0;
        let mut comments = self.layout.comments.clone();
        while records.read(&mut record)? {
            // A quote that is never closed swallows the rows below it into one cell.
            if record.fields.as_slice().contains('\n') || record.fields.as_slice().contains('\r') {
                let holds_row = |cell: &str| {
                    cell.split(['\n', '\r'])
                        .skip(1)
                        .any(|line| line.split(self.separator.byte() as char).count() >= width)
                };
                if let Some(column) = record.cells().position(holds_row) {
                    return Err(
                        self.error((record.offset, column), "a quote is not closed on this line")
                    );
                }
            }
            if record.is_comment() {
                comments.push(record.offset);
            } else if record.filled > width
                || (1..width).contains(&record.written) && record.filled > 0
            {
                let found = if record.filled > width { record.filled } else { record.written };
                let problem = format!(
                    "the row has {}, and the table has {width}; correct the row, or set --separator",
                    counted(found, "cell")
                );
                return Err(self.error((record.offset, found.min(width)), problem));
            } else if record.filled > 0 {
                rows += 1;
                visit(&record)?;
            }
        }
        if let Some(promised) = self.layout.promised_rows {
            require!(
                promised == rows,
                Format,
                "line 1, column 1: the line is short, or promises {promised} rows where {rows} follow; correct it, or give {Skip} 1";
                Skip
            );
        }
        let mut notes = self.layout.notes.clone();
        if let Some(&first) = comments.first() {
            let line = line_at(&self.text, first);
            notes.push(format!(
                "Skipped {} starting with #, the first at line {line}.",
                counted(comments.len(), "comment line")
            ));
        }
        Ok(notes)
    }
}

/// The cell without the marks that group its thousands, if they stand where they should.
fn ungrouped(cell: &str, mark: DecimalMark) -> Cow<'_, str> {
    let (decimal, group) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let (whole, decimals) = cell.split_once(decimal).unwrap_or((cell, ""));
    let mut groups = whole.trim_start_matches(['-', '+', '\u{2212}']).split(group);
    let leads = groups
        .next()
        .is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'));
    let in_threes =
        groups.all(|digits| digits.len() == 3 && digits.bytes().all(|byte| byte.is_ascii_digit()));
    match whole.contains(group) && leads && in_threes && !decimals.contains(group) {
        true => Cow::Owned(cell.replace(group, "")),
        false => Cow::Borrowed(cell),
    }
}

/// Reads a table's numbers, and keeps what it needs to know that one decimal mark fits them all.
pub(crate) struct Numbers {
    declared: Option<DecimalMark>,
    /// The first cell with a point, and the first with a comma.
    seen: [Option<(Place, String)>; 2],
    /// Whether some point, and whether some comma, cannot be between thousands.
    is_decimal: [bool; 2],
}

impl Numbers {
    pub fn new(options: &TableOptions) -> Self {
        Self { declared: options.decimal, seen: [None, None], is_decimal: [false; 2] }
    }

    /// The cell with at most one mark in it, which is its decimal mark.
    #[inline(always)]
    pub fn plain<'c>(&mut self, cell: &'c str, place: Place) -> Cow<'c, str> {
        if let Some(mark) = self.declared {
            let plain = ungrouped(cell, mark);
            self.note(&plain, place);
            return plain;
        }
        self.note(cell, place);
        Cow::Borrowed(cell)
    }

    #[inline(always)]
    fn note(&mut self, cell: &str, place: Place) {
        let Some(mark) = cell.bytes().find(|byte| b".,".contains(byte)) else { return };
        let (which, other) =
            if mark == b',' { (1, DecimalMark::Point) } else { (0, DecimalMark::Comma) };
        if !self.is_decimal[which] {
            self.seen[which].get_or_insert_with(|| (place, cell.into()));
            self.is_decimal[which] = matches!(ungrouped(cell, other), Cow::Borrowed(_));
        }
    }

    #[inline(always)]
    pub fn exact(&mut self, table: &Table, cell: &str, place: Place) -> Result<Exact> {
        cell::parse(&self.plain(cell, place)).map_err(|why| table.not_a_number(place, cell, why))
    }

    /// The nearest float, NaN and infinities included, with the significant digits and decimals shown.
    pub fn float(&mut self, table: &Table, cell: &str, place: Place) -> Result<(f64, i32, i32)> {
        let mut plain = self.plain(cell, place);
        if !plain.is_ascii() || plain.contains(',') {
            plain = plain.replace(',', ".").replace('\u{2212}', "-").into();
        }
        let value: f64 = plain.parse().map_err(|_| {
            table.error(
                place,
                format_args!(
                    "{} is not a number; a trajectory holds only times and states",
                    quoted(cell)
                ),
            )
        })?;
        let (mantissa, exponent) = plain.split_once(['e', 'E']).unwrap_or((&plain, "0"));
        let significant =
            mantissa.bytes().filter(u8::is_ascii_digit).skip_while(|&digit| digit == b'0').count();
        let decimals = mantissa.split_once('.').map_or(0, |parts| parts.1.len());
        Ok((
            value,
            significant as i32,
            (decimals as i32).saturating_sub(exponent.parse().unwrap_or(0)),
        ))
    }

    /// A note if the table has decimal commas, and an error if its marks are unclear.
    pub fn finish(self, table: &Table) -> Result<Option<String>> {
        let fail = |(place, cell): &(Place, String), problem: &str| {
            Err(table.error(*place, format_args!("{} {problem}", quoted(cell))))
        };
        match (self.declared, &self.seen) {
            (Some(DecimalMark::Point), [_, Some(cell)])
            | (Some(DecimalMark::Comma), [Some(cell), _]) => {
                fail(cell, "does not have the decimal mark that --decimal names")
            }
            (None, [Some(point), Some(comma)]) => {
                let problem = format!(
                    "has a comma, and {} has a point; use one decimal mark, or if one groups thousands name the other with --decimal",
                    quoted(&point.1)
                );
                fail(comma, &problem)
            }
            (None, [_, Some(comma)]) if !self.is_decimal[1] => fail(
                comma,
                "may have a decimal comma or a comma between thousands; give --decimal comma or --decimal point",
            ),
            // Semicolons come from the countries where points group thousands.
            (None, [Some(point), _])
                if !self.is_decimal[0] && table.separator == Separator::Semicolon =>
            {
                fail(
                    point,
                    "may have a decimal point or a point between thousands; give --decimal point or --decimal comma",
                )
            }
            (_, [_, comma]) => {
                Ok(comma.as_ref().map(|_| "Commas in numbers are decimal marks.".into()))
            }
        }
    }
}
