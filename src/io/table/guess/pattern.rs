//! What makes a line data, a header or a title.

use super::columns::{is_target_heading, is_time_heading};
use super::sample::Line;
use crate::io::table::cell::{self, is_float, is_missing, starts_like_number};
use crate::io::table::options::Separator;
use std::cmp::Reverse;
use std::collections::HashSet;

/// "0, 1" is an ordinary sample. Only from "0, 1, 2" on does a row look like column numbers.
const SHORTEST_COUNT: usize = 3;
/// Among rows of whole numbers, a sample may count up to "0, 1, 2, 3" by chance.
const LONGEST_CHANCE_COUNT: usize = 4;
/// Columns may also be named by years that follow each other.
const YEARS: std::ops::Range<i64> = 1800..2200;
/// A label that only the first row has stands out where the others have this many rows on average.
const USUAL_CLASS_SIZE: usize = 3;
/// In a shorter table, a feature may well be 1, 2, 3, …
const SHORTEST_ROW_COUNT: usize = 20;

/// The usual row of a table, against which its first lines are judged.
pub struct Pattern<'a> {
    pub width: usize,
    rows: Vec<&'a Line>,
    /// The columns that mostly hold numbers.
    numeric: Vec<usize>,
}

impl<'a> Pattern<'a> {
    pub fn of(lines: &'a [Line]) -> Option<Self> {
        let is_all_words = lines.len() > 1 && lines.iter().all(|line| line.numbers() == 0);
        let weight = |line: &Line| if is_all_words { line.cells.len() - 1 } else { line.numbers() };
        let numbered: Vec<&Line> = lines.iter().filter(|line| weight(line) > 0).collect();
        let votes = |width| {
            numbered
                .iter()
                .filter(|line| line.cells.len() == width)
                .map(|line| weight(line))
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

    pub fn is_data(&self, line: &Line) -> bool {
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

    pub fn is_header(&self, line: &Line) -> bool {
        let is_name = |cell: &String| !starts_like_number(cell) && !is_missing(cell);
        let spans_table =
            line.cells.len() >= self.width || line.cells.len() + 1 == self.width && self.width > 2;
        let named = line.numbers() == 0 && line.cells.iter().any(is_name);
        // pandas numbers the columns that have no name, and leaves the corner above its index empty.
        let numbers: Vec<String> =
            line.cells.iter().filter(|cell| is_float(cell)).cloned().collect();
        let numbered = line.cell(0).is_empty()
            && counting_cells(&numbers, 0) >= numbers.len().max(1)
            && self.has_index()
            && self.index_is_distinct();
        // It also puts a named column, such as the time, beside the numbered ones.
        let names_numbers = self.numeric.iter().any(|&column| {
            line.cells.get(column).is_some_and(|name| {
                is_time_heading(name) || is_name(name) && numbers.len() >= SHORTEST_COUNT
            })
        });
        let partly_numbered = names_numbers
            && [0, 1].iter().any(|&first| counting_cells(&numbers, first) == numbers.len());
        spans_table && (named || numbered || partly_numbered) && !self.repeats_label(line)
    }

    /// A title is shorter than a row, and mostly words.
    pub fn is_title(&self, line: &Line, separator: Separator) -> bool {
        let filled: Vec<&String> = line.filled().collect();
        // Between blanks each word of a title is a cell, so it may also be longer than a row.
        let is_misfit = filled.len() < self.numeric.len().max(2)
            || separator == Separator::Blank && filled.len() != self.width;
        is_misfit
            && !starts_like_number(filled[0])
            && !is_missing(filled[0])
            && 2 * line.numbers() < filled.len()
            && !self.repeats_label(line)
    }

    /// Whether a first row of 0, 1, 2, … is unlike the data, so that it may name the columns.
    pub fn may_number_columns(&self, first: &Line) -> bool {
        let has_decimals = |row: &&Line| {
            self.numeric.iter().any(|&column| cell::whole(row.cell(column)).is_none())
        };
        let stands_out = self.rows.len() > 1
            && (first.numbers() > LONGEST_CHANCE_COUNT || self.rows[1..].iter().all(has_decimals));
        let start = cell::whole(first.cell(0)).filter(|start| YEARS.contains(start)).unwrap_or(0);
        stands_out && counting_cells(&first.cells, start) >= first.numbers().max(SHORTEST_COUNT)
    }

    /// Whether the words of a first row with numbers are headings, as in `2019,2020,label`: no
    /// other row has them, although the other rows repeat each other's.
    pub fn may_name_columns(&self, first: &Line) -> bool {
        let is_heading = |column: usize| {
            let below = self.rows.iter().filter(|row| row.offset != first.offset);
            let labels: HashSet<&str> = below.map(|row| row.cell(column)).collect();
            let word = first.cell(column);
            !is_missing(word)
                && !is_float(word)
                && (is_target_heading(word) || USUAL_CLASS_SIZE * labels.len() < self.rows.len())
        };
        let mut worded =
            (0..self.width).filter(|column| self.numeric.binary_search(column).is_err());
        self.rows.len() > 1 && worded.any(is_heading) && !self.repeats_label(first)
    }

    /// Whether the column goes up by one from row to row.
    pub fn counts_rows(&self, column: usize) -> bool {
        let value = |row: &Line| row.cell(column).parse::<f64>().ok().filter(|x| x.fract() == 0.0);
        let steps_up = |pair: &[&Line]| {
            value(pair[0]).zip(value(pair[1])).is_some_and(|(above, below)| below - above == 1.0)
        };
        // The first may be a header with numbers.
        self.rows.len() >= SHORTEST_ROW_COUNT && self.rows[1..].windows(2).all(steps_up)
    }

    /// Whether the first column holds only whole numbers or only names, with at most an empty corner.
    pub fn has_index(&self) -> bool {
        let cells =
            || self.rows.iter().filter(|row| !row.cell(0).is_empty()).map(|row| row.cell(0));
        cells().count() + 1 >= self.rows.len().max(2)
            && (cells().all(|x| cell::whole(x).is_some()) || !cells().any(is_float))
    }

    pub fn index_is_distinct(&self) -> bool {
        self.rows.iter().map(|row| row.cell(0)).collect::<HashSet<_>>().len() == self.rows.len()
    }

    /// scikit-learn's bundled files open with their numbers of samples and features.
    pub fn promised_rows(&self, line: &Line) -> Option<usize> {
        let rows = cell::whole(line.cell(0))?;
        let features = cell::whole(line.cell(1))?;
        let is_counts = line.numbers() == 2
            && features + 1 == self.width as i64
            && line.cells.len() != self.width;
        usize::try_from(rows).ok().filter(|_| is_counts)
    }
}

/// How many cells count up from `first` at the start.
fn counting_cells(cells: &[String], first: i64) -> usize {
    cells.iter().zip(first..).take_while(|(text, count)| cell::whole(text) == Some(*count)).count()
}
