//! What a table means: its separator, and which lines are titles, header and data.

use super::cell::{self, is_float, is_missing, starts_like_number};
use super::rows::{Record, Records, Separator, TableOptions, line_at};
use crate::base::error::{Result, refuse, require};
use crate::base::words::quoted;
use std::cmp::Reverse;
use std::collections::HashSet;

/// The layout is decided on this many rows; every row is then held to it.
const SAMPLED_ROWS: usize = 200;

#[derive(Debug)]
pub struct Layout {
    /// Where the first row of data starts, in bytes.
    pub start: usize,
    /// One per column, and empty where the header gives none.
    pub names: Vec<String>,
    /// Columns that hold no data: a row index, or an empty margin.
    pub left_out: Vec<usize>,
    /// The number of rows that a scikit-learn counts line promises.
    pub promised_rows: Option<usize>,
    /// Where the comments above the data start.
    pub comments: Vec<usize>,
    pub notes: Vec<String>,
}

struct Line {
    offset: usize,
    cells: Vec<String>,
    ends_empty: bool,
    comment: bool,
}

impl Line {
    fn numbers(&self) -> usize {
        self.cells.iter().filter(|cell| is_float(cell)).count()
    }

    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }
}

/// The first rows, and the comments among them.
fn sample(text: &str, start: usize, separator: Separator) -> Result<(Vec<Line>, Vec<Line>)> {
    let mut records = Records::new(text, start, separator);
    let mut record = Record::default();
    let mut lines = Vec::new();
    let mut comments = Vec::new();
    while lines.len() < SAMPLED_ROWS && records.read(&mut record)? {
        let cells: Vec<String> = record.cells().take(record.filled).map(String::from).collect();
        let line = Line {
            offset: record.offset,
            ends_empty: record.written > cells.len(),
            comment: record.is_comment(),
            cells,
        };
        match line.comment {
            true => comments.push(line),
            false if !line.cells.is_empty() => lines.push(line),
            _ => {}
        }
    }
    Ok((lines, comments))
}

/// Tabs, semicolons and bars win whenever they split rows into numbers, since commas may then be
/// decimal marks. Between commas and blanks, the one that yields more numbers wins.
pub fn separator(text: &str, start: usize) -> Result<Separator> {
    let mut best = (0.0, Separator::Comma);
    for candidate in
        [Separator::Tab, Separator::Semicolon, Separator::Bar, Separator::Comma, Separator::Blank]
    {
        let (lines, _) = sample(text, start, candidate)?;
        let data: Vec<&Line> = lines
            .iter()
            .filter(|line| {
                line.cells.iter().any(|cell| cell.contains(|c: char| c.is_ascii_digit()))
            })
            .collect();
        let split = data.iter().filter(|line| line.cells.len() > 1 && line.numbers() > 0);
        let (count, share) = split.fold((0, 0.0), |(count, share), line| {
            (count + 1, share + line.numbers() as f64 / line.cells.len() as f64)
        });
        let blanks_inside = data.iter().any(|line| {
            line.cells
                .iter()
                .any(|cell| cell.contains(' ') && cell.split_whitespace().all(is_float))
        });
        if 2 * count >= data.len().max(1)
            && !blanks_inside
            && !matches!(candidate, Separator::Comma | Separator::Blank)
        {
            return Ok(candidate);
        }
        if share > best.0 {
            best = (share, candidate);
        }
    }
    Ok(best.1)
}

/// The usual row of a table, against which its first lines are judged.
struct Pattern<'a> {
    width: usize,
    rows: Vec<&'a Line>,
    numeric: Vec<usize>,
}

impl<'a> Pattern<'a> {
    fn of(lines: &'a [Line]) -> Option<Self> {
        let numbered: Vec<&Line> = lines.iter().filter(|line| line.numbers() > 0).collect();
        let votes = |width| {
            numbered
                .iter()
                .filter(|line| line.cells.len() == width)
                .map(|line| line.numbers())
                .sum::<usize>()
        };
        let mut widths: Vec<usize> = numbered.iter().map(|line| line.cells.len()).collect();
        widths.dedup();
        let width = widths.into_iter().min_by_key(|&width| Reverse(votes(width)))?;
        let rows: Vec<&Line> =
            numbered.into_iter().filter(|line| line.cells.len() == width).collect();
        let mostly_numbers = |column: &usize| {
            2 * rows.iter().filter(|row| is_float(row.cell(*column))).count() >= rows.len()
        };
        Some(Self { width, numeric: (0..width).filter(mostly_numbers).collect(), rows })
    }

    fn is_data(&self, line: &Line) -> bool {
        line.cells.len() == self.width
            && self.numeric.iter().all(|&column| is_float(line.cell(column)))
    }

    /// Whether a cell repeats a class label of the rows below.
    fn repeats_label(&self, line: &Line) -> bool {
        (0..self.width)
            .filter(|column| {
                self.numeric.binary_search(column).is_err() && !line.cell(*column).is_empty()
            })
            .any(|column| {
                let same = |row: &&Line| {
                    row.offset != line.offset
                        && row.cell(column).eq_ignore_ascii_case(line.cell(column))
                };
                self.rows.iter().any(same)
            })
    }

    fn is_header(&self, line: &Line) -> bool {
        let is_name = |cell: &String| !starts_like_number(cell) && !is_missing(cell);
        let spans_table =
            line.cells.len() >= self.width || line.cells.len() + 1 == self.width && self.width > 2;
        let named = line.numbers() == 0 && line.cells.iter().any(is_name);
        // pandas numbers the columns that have no name, and leaves the corner above its index empty.
        let numbers: Vec<String> =
            line.cells.iter().filter(|cell| is_float(cell)).cloned().collect();
        let numbered = line.cell(0).is_empty()
            && counted(&numbers) >= numbers.len().max(1)
            && self.has_index()
            && self.index_is_distinct();
        spans_table && (named || numbered) && !self.repeats_label(line)
    }

    fn has_index(&self) -> bool {
        let cells =
            || self.rows.iter().filter(|row| !row.cell(0).is_empty()).map(|row| row.cell(0));
        cells().count() + 1 >= self.rows.len().max(2)
            && (cells().all(|x| cell::whole(x).is_some()) || !cells().any(is_float))
    }

    fn index_is_distinct(&self) -> bool {
        self.rows.iter().map(|row| row.cell(0)).collect::<HashSet<_>>().len() == self.rows.len()
    }

    /// scikit-learn's bundled files open with their numbers of samples and features.
    fn counts(&self, line: &Line) -> Option<usize> {
        let rows = cell::whole(line.cell(0))?;
        let features = cell::whole(line.cell(1))?;
        let is_counts = line.numbers() == 2
            && features + 1 == self.width as i64
            && line.cells.len() != self.width;
        usize::try_from(rows).ok().filter(|_| is_counts)
    }
}

/// How many cells count 0, 1, 2, ... from the start.
fn counted(cells: &[String]) -> usize {
    cells.iter().zip(0..).take_while(|(text, count)| cell::whole(text) == Some(*count)).count()
}

/// The last of the lines above the data that could name the columns.
fn find_header(text: &str, lines: &[Line], pattern: &Pattern) -> Result<Option<usize>> {
    let header = lines.iter().rposition(|line| pattern.is_header(line));
    if let Some([above, last]) = header.and_then(|header| lines[..=header].last_chunk()) {
        // A title is prose, with a space after its commas.
        let is_prose = text[above.offset..last.offset].contains(", ");
        let filled = above.cells.iter().filter(|cell| !cell.is_empty()).count();
        require!(
            is_prose || filled != pattern.width || !pattern.is_header(above),
            Ambiguous,
            "line {0}, column 1: this and the line above both look like column names; remove this one if it holds units or damaged data, or else give {Skip} {1}",
            line_at(text, last.offset),
            line_at(text, above.offset);
            Skip
        );
    }
    Ok(header)
}

pub fn decide(
    text: &str,
    start: usize,
    separator: Separator,
    options: &TableOptions,
) -> Result<Layout> {
    let (lines, mut comments) = sample(text, start, separator)?;
    require!(!lines.is_empty(), Format, "line 1, column 1: the file holds no rows");
    let line_of = |line: &Line| line_at(text, line.offset);
    let forced = usize::from(options.header == Some(true));
    let Some(pattern) = Pattern::of(&lines[forced..]) else {
        refuse!(
            Format,
            "line {}, column 1: no row holds a number; check the file, or set {Separator}",
            line_of(&lines[lines.len() - 1]);
            Separator
        );
    };
    let first_clean = lines
        .iter()
        .position(|line| pattern.is_data(line) && !pattern.is_header(line))
        .unwrap_or(1);
    let header = match options.header {
        Some(present) => present.then_some(0),
        None => find_header(text, &lines[..first_clean], &pattern)?,
    };
    let promised_rows = pattern.counts(&lines[0]).filter(|_| options.header.is_none());
    let is_title = |line: &&Line| {
        let filled: Vec<&String> = line.cells.iter().filter(|cell| !cell.is_empty()).collect();
        let is_short = filled.len() < pattern.numeric.len().max(2)
            || separator == Separator::Blank && filled.len() != pattern.width;
        is_short
            && !starts_like_number(filled[0])
            && !is_missing(filled[0])
            && 2 * line.numbers() < filled.len()
            && !pattern.repeats_label(line)
    };
    let titles = match (header, options.header) {
        (Some(header), _) => header,
        (None, None) if promised_rows.is_some() => 1,
        (None, None) => lines.iter().take_while(is_title).count(),
        (None, Some(_)) => 0,
    };
    let Some(first) = lines.get(titles + usize::from(header.is_some())) else {
        refuse!(Format, "line {}, column 1: no data follows", line_of(&lines[lines.len() - 1]));
    };
    if header.is_none() && options.header.is_none() {
        let has_decimals = |row: &&Line| {
            pattern.numeric.iter().any(|&column| cell::whole(row.cell(column)).is_none())
        };
        let stands_out = pattern.rows.len() > 1
            && (first.numbers() > 4 || pattern.rows[1..].iter().all(has_decimals));
        require!(
            counted(&first.cells) < first.numbers().max(3) || !stands_out,
            Ambiguous,
            "line {}, column 1: 0, 1, 2, … may be column names or a sample; say which with {Header} yes or {Header} no",
            line_of(first);
            Header
        );
    }
    let mut notes: Vec<String> = (lines[..titles].iter())
        .map(|line| {
            format!(
                "Line {} is a title, not data: {}.",
                line_of(line),
                quoted(&line.cells.join(" "))
            )
        })
        .collect();
    if promised_rows.is_some() {
        notes[0] = format!(
            "Line {} holds counts and class names, as in scikit-learn's files.",
            line_of(&lines[0])
        );
    }
    comments.retain(|comment| comment.offset < first.offset);
    let names = match header {
        Some(header) => header_names(&lines[header], &pattern),
        None => comments
            .last()
            .and_then(|line| comment_names(line, pattern.width))
            .unwrap_or(vec![String::new(); pattern.width]),
    };
    let mut left_out = Vec::new();
    for (column, name) in names.iter().enumerate() {
        let unnamed = name.is_empty() || name == "Unnamed: 0";
        if unnamed && lines[titles..].iter().all(|line| line.cell(column).is_empty()) {
            notes.push(format!("Column {} is empty and is left out.", column + 1));
            left_out.push(column);
        } else if unnamed && column == 0 && header.is_some() && pattern.has_index() {
            notes.push("Column 1 is an unnamed row index and is left out.".into());
            left_out.push(column);
        }
    }
    Ok(Layout {
        start: first.offset,
        names,
        left_out,
        promised_rows,
        comments: comments.iter().map(|comment| comment.offset).collect(),
        notes,
    })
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
