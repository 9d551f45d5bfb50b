//! What makes a line data, a header or a title.

use super::sample::Line;
use crate::io::table::cell::{self, is_float, is_missing, starts_like_number};
use crate::io::table::options::Separator;
use std::cmp::Reverse;
use std::collections::HashSet;

/// "0, 1" is an ordinary sample. Only from "0, 1, 2" on does a row look like column numbers.
const SHORTEST_COUNT: usize = 3;
/// Among rows of whole numbers, a sample may count up to "0, 1, 2, 3" by chance.
const LONGEST_CHANCE_COUNT: usize = 4;

/// The usual row of a table, against which its first lines are judged.
pub struct Pattern<'a> {
    pub width: usize,
    rows: Vec<&'a Line>,
    /// The columns that mostly hold numbers.
    numeric: Vec<usize>,
}

impl<'a> Pattern<'a> {
    pub fn of(lines: &'a [Line]) -> Option<Self> {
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
            && counting_cells(&numbers) >= numbers.len().max(1)
            && self.has_index()
            && self.index_is_distinct();
        spans_table && (named || numbered) && !self.repeats_label(line)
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
        stands_out && counting_cells(&first.cells) >= first.numbers().max(SHORTEST_COUNT)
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

/// How many cells count 0, 1, 2, ... from the start.
fn counting_cells(cells: &[String]) -> usize {
    cells.iter().zip(0..).take_while(|(text, count)| cell::whole(text) == Some(*count)).count()
}
