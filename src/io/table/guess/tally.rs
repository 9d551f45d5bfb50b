//! Whether a column holds numbers, truth values, categories or names, by all its cells.

use super::columns::{category, is_decorated_number};
use crate::base::error::Result;
use crate::base::{limits, memory};
use crate::io::source::STRING_BYTES;
use crate::io::table::cell;
use std::collections::HashSet;

/// Up to so many different values are categories, however few rows there are.
const FEW_VALUES: usize = 10;
/// Among few different numbers, words in one cell of so many are categories too: 2, 3, 4, `5more`.
const CELLS_PER_WORD: usize = 10;

/// What a column holds, besides missing cells.
#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    /// Any other cell among them is damaged.
    Numbers,
    Booleans,
    Categories,
    /// Text that few rows share.
    Names,
}

/// The cells of a column that are not missing.
#[derive(Clone, Default)]
pub struct Tally {
    numbers: usize,
    booleans: usize,
    words: usize,
    /// Up to one more than the limit of classes, or than a few while there are only numbers.
    different: HashSet<String>,
}

impl Tally {
    pub fn add(&mut self, cell: &str) -> Result<()> {
        let is_number = cell::is_number(cell) || is_decorated_number(cell);
        match is_number {
            true => self.numbers += 1,
            false if cell::boolean(cell).is_some() => self.booleans += 1,
            false => self.words += 1,
        }
        let most = if is_number { FEW_VALUES } else { limits::CLASSES };
        if self.different.len() <= most && self.different.insert(category(cell)) {
            memory::claim(STRING_BYTES + cell.len() as u64, "the table's cells")?;
        }
        Ok(())
    }

    pub fn cells(&self) -> usize {
        self.numbers + self.booleans + self.words
    }

    pub fn content(&self) -> Content {
        let cells = self.cells();
        let different = self.different.len();
        let has_worded_levels =
            different <= FEW_VALUES && self.words > 1 && CELLS_PER_WORD * self.words >= cells;
        if self.booleans > 0 && self.booleans == cells {
            Content::Booleans
        } else if 2 * self.numbers >= cells && !has_worded_levels {
            Content::Numbers
        } else if different > limits::CLASSES || different > FEW_VALUES && 2 * different > cells {
            Content::Names
        } else {
            Content::Categories
        }
    }
}
