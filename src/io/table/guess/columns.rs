//! What a column stands for, by its heading or by its cells.

use crate::base::words::folded;
use crate::io::table::cell::is_number;

const INDEX_HEADINGS: [&str; 7] = ["id", "index", "no", "no.", "nr", "nr.", "row"];
const TIME_HEADINGS: [&str; 2] = ["t", "time"];

/// Whether columns that only number the rows are called so.
pub fn is_index_heading(name: &str) -> bool {
    INDEX_HEADINGS.contains(&folded(name).as_str())
}

pub fn is_time_heading(name: &str) -> bool {
    TIME_HEADINGS.contains(&folded(name).as_str())
}

/// Half are enough: one damaged number must not turn a column of measurements into labels.
pub fn holds_numbers<'a>(cells: impl ExactSizeIterator<Item = &'a str>) -> bool {
    let rows = cells.len();
    2 * cells.filter(|cell| is_number(cell) || is_decorated_number(cell)).count() >= rows
}

/// Whether a cell is a number dressed in groups of thousands, a currency or a percent sign.
fn is_decorated_number(cell: &str) -> bool {
    is_number(&cell.replace([',', '.', ' ', '\u{a0}', '\u{202f}', '\'', '%', '$', '€', '£'], ""))
}
