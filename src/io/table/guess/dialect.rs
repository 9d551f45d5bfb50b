//! Which lines of a table are titles, header and data, and which columns hold no data.

use super::marks::Marks;
use super::pattern::Pattern;
use super::sample::{Line, Sample};
use super::separator;
use crate::base::error::{Error, Result, error};
use crate::base::memory;
use crate::base::setting::Setting;
use crate::base::words::quoted;
use crate::io::table::options::{Separator, TableOptions};
use crate::io::table::records::{after_lines, line_at};
use crate::model::TableNote;
use std::borrow::Cow;

/// What pandas calls an index without a name, once it has read it back.
const UNNAMED_INDEX: &str = "Unnamed: 0";

/// How a table is written.
#[derive(Debug)]
pub struct Dialect {
    pub separator: Separator,
    /// The rule for the decimal mark, which the numbers settle as they are read.
    pub marks: Marks,
    /// Where the first row of data starts, in bytes.
    pub start: usize,
    /// One per column, and empty where the header gives none.
    pub names: Vec<String>,
    /// Columns that hold no data: a row index, or an empty margin.
    pub left_out: Vec<usize>,
    /// Other unnamed columns that count the rows.
    pub counting: Vec<usize>,
    /// The number of rows that a scikit-learn counts line promises.
    pub promised_rows: Option<usize>,
    /// Where the comments above the data start.
    pub comments: Vec<usize>,
    pub notes: Vec<TableNote>,
}

/// Decides what `options` leave open. Between blanks, the tabs of `text` become spaces.
pub fn dialect(text: &mut Cow<str>, options: &TableOptions) -> Result<Dialect> {
    let start = after_lines(text, options.skip);
    let separator = options.separator.map_or_else(|| separator::detect(text, start), Ok)?;
    if separator == Separator::Blank && text.contains('\t') {
        memory::claim(text.len() as u64, "its text")?;
        *text = text.replace('\t', " ").into();
    }
    let Sample { lines, mut comments } = Sample::of(text, start, separator)?;
    let top = Top::new(text, &lines, options.header)?;
    let preamble = top.preamble(separator)?;
    let first = top.first_row(&preamble)?;
    comments.retain(|comment| comment.offset < first.offset);
    let width = top.pattern.width;
    let names = match preamble.header {
        Some(header) => Some(header_names(header, &top.pattern)),
        None => comments.last().and_then(|line| comment_names(line, width)),
    };
    let names = names.unwrap_or_else(|| vec![String::new(); width]);
    let (left_out, column_notes): (Vec<usize>, Vec<TableNote>) = (names.iter().enumerate())
        .filter_map(|(column, name)| Some((column, top.why_left_out(&preamble, column, name)?)))
        .unzip();
    let counting = (0..names.len())
        .filter(|column| names[*column].is_empty() && !left_out.contains(column))
        .filter(|&column| top.pattern.counts_rows(column))
        .collect();
    Ok(Dialect {
        counting,
        separator,
        marks: Marks::new(options.decimal, separator),
        start: first.offset,
        names,
        left_out,
        promised_rows: preamble.promised_rows,
        comments: comments.iter().map(|comment| comment.offset).collect(),
        notes: [top.title_notes(&preamble), column_notes].concat(),
    })
}

/// The first lines of a table, of which there is at least one.
struct Top<'a> {
    text: &'a str,
    lines: &'a [Line],
    pattern: Pattern<'a>,
    /// Whether there is a header, if the user says.
    declared_header: Option<bool>,
}

/// What stands above the data.
struct Preamble<'a> {
    /// The number of lines above the header, or above the data if there is none.
    titles: usize,
    header: Option<&'a Line>,
    promised_rows: Option<usize>,
}

impl<'a> Top<'a> {
    fn new(text: &'a str, lines: &'a [Line], declared_header: Option<bool>) -> Result<Self> {
        let Some(last) = lines.last() else {
            return Err(error!(Format, "the file holds no rows").at(1, 1, None));
        };
        let below_header = &lines[usize::from(declared_header == Some(true))..];
        let Some(pattern) = Pattern::of(below_header) else {
            let error = error!(Format, "no row holds a number; check the file, or set {Separator}"; Separator);
            return Err(error.at(line_at(text, last.offset), 1, None));
        };
        Ok(Self { text, lines, pattern, declared_header })
    }

    fn number(&self, line: &Line) -> usize {
        line_at(self.text, line.offset)
    }

    fn locate(&self, line: &Line, error: Error) -> Error {
        error.at(self.number(line), 1, None)
    }

    fn preamble(&self, separator: Separator) -> Result<Preamble<'a>> {
        let lines = self.lines;
        if let Some(has_header) = self.declared_header {
            let header = has_header.then(|| &lines[0]);
            return Ok(Preamble { titles: 0, header, promised_rows: None });
        }
        let header = self.find_header()?;
        let promised_rows = self.pattern.promised_rows(&lines[0]);
        let titles = match header {
            Some(header) => header,
            None if promised_rows.is_some() => 1,
            None => lines.iter().take_while(|line| self.pattern.is_title(line, separator)).count(),
        };
        Ok(Preamble { titles, header: header.map(|header| &lines[header]), promised_rows })
    }

    /// The last of the lines above the data that could name the columns.
    fn find_header(&self) -> Result<Option<usize>> {
        let Self { text, lines, pattern, .. } = self;
        let is_plain_data = |line| pattern.is_data(line) && !pattern.is_header(line);
        let above_data = &lines[..lines.iter().position(is_plain_data).unwrap_or(1)];
        let header = above_data.iter().rposition(|line| pattern.is_header(line));
        let Some([above, last]) = header.and_then(|header| lines[..=header].last_chunk()) else {
            return Ok(header);
        };
        // A title is prose, with a space after its commas.
        let is_prose = text[above.offset..last.offset].contains(", ");
        if is_prose || above.filled().count() != pattern.width || !pattern.is_header(above) {
            return Ok(header);
        }
        let error = error!(
            Ambiguous,
            "this and the line above both look like column names; remove this one if it holds units or damaged data, or else give {skip}";
            skip = Setting::Skip.to(self.number(above))
        );
        Err(self.locate(last, error))
    }

    fn first_row(&self, preamble: &Preamble) -> Result<&'a Line> {
        let has_header = preamble.header.is_some();
        let Some(first) = self.lines.get(preamble.titles + usize::from(has_header)) else {
            let last = &self.lines[self.lines.len() - 1];
            return Err(self.locate(last, error!(Format, "no data follows")));
        };
        let is_open = !has_header && self.declared_header.is_none();
        if is_open
            && (self.pattern.may_number_columns(first) || self.pattern.may_name_columns(first))
        {
            let error = error!(
                Ambiguous,
                "{} may be column names or a sample; say which with {yes} or {no}",
                quoted(&first.cells.join(", "));
                yes = Setting::Header.to("yes"), no = Setting::Header.to("no")
            );
            return Err(self.locate(first, error));
        }
        Ok(first)
    }

    fn title_notes(&self, preamble: &Preamble) -> Vec<TableNote> {
        let note = |(index, title): (usize, &Line)| {
            let line = self.number(title);
            match preamble.promised_rows {
                Some(_) if index == 0 => TableNote::CountsLine(line),
                _ => TableNote::Title { line, text: title.cells.join(" ") },
            }
        };
        self.lines[..preamble.titles].iter().enumerate().map(note).collect()
    }

    fn why_left_out(&self, preamble: &Preamble, column: usize, name: &str) -> Option<TableNote> {
        if !name.is_empty() && name != UNNAMED_INDEX {
            return None;
        }
        if self.lines[preamble.titles..].iter().all(|line| line.cell(column).is_empty()) {
            return Some(TableNote::EmptyColumn(column + 1));
        }
        let is_index = column == 0 && preamble.header.is_some() && self.pattern.has_index();
        is_index.then_some(TableNote::RowIndex)
    }
}

fn header_names(header: &Line, pattern: &Pattern) -> Vec<String> {
    let mut names = header.cells.clone();
    if names.len() < pattern.width && header.ends_empty {
        names.resize(pattern.width, String::new());
    }
    // R's write.table gives its row names no heading at all.
    if names.len() + 1 == pattern.width && pattern.has_index() && pattern.index_is_distinct() {
        names.insert(0, String::new());
    }
    names
}

/// NumPy's `savetxt` writes its header as a comment.
fn comment_names(line: &Line, width: usize) -> Option<Vec<String>> {
    let cells = line.cells.iter().map(|cell| cell.trim_start_matches('#').trim().to_string());
    Some(cells.filter(|cell| !cell.is_empty()).collect::<Vec<_>>())
        .filter(|names| names.len() == width && line.numbers() == 0)
}
