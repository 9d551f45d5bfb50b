//! What a column stands for, by its heading or by its cells.

use crate::base::words::folded;
use crate::io::table::cell::{self, is_number};
use crate::io::table::records::Record;

const INDEX_HEADINGS: [&str; 11] = [
    "index",
    "idx",
    "no",
    "nr",
    "row",
    "row names",
    "rownames",
    "row number",
    "serial no",
    "serial number",
    "uuid",
];
/// What comes before `id` in a heading of one case. Any word will not do: `acid`, `lipid`, `valid`.
const IDENTIFIED: [&str; 16] = [
    "account",
    "case",
    "client",
    "customer",
    "employee",
    "image",
    "item",
    "order",
    "passenger",
    "patient",
    "product",
    "record",
    "row",
    "sample",
    "subject",
    "user",
];
const TARGET_HEADINGS: [&str; 3] = ["class", "label", "target"];
const TIME_HEADINGS: [&str; 2] = ["t", "time"];
/// Two or three whole numbers are classes even in a table of as many rows, as in a worked example.
const FEW_CLASSES: usize = 3;

/// The words of a heading, in lower case: `passenger` and `id` for `PassengerId` or `passenger_id`.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphanumeric() { letter } else { ' ' });
    }
    folded(&spaced).split(' ').map(String::from).collect()
}

/// Whether columns that only tell the rows apart are called so.
pub fn is_index_heading(name: &str) -> bool {
    let words = words(name);
    let is_id = |word: &String| {
        word.strip_suffix("id").is_some_and(|of| of.is_empty() || IDENTIFIED.contains(&of))
    };
    [words.first(), words.last()].into_iter().flatten().any(is_id)
        || INDEX_HEADINGS.contains(&words.join(" ").as_str())
}

/// Whether a cell could be an id. A fraction is a measurement, such as one of nitric oxide under `NO`.
pub fn may_be_id(cell: &str) -> bool {
    let is_whole = |digits: &str| digits.bytes().all(|byte| byte == b'0');
    !cell::is_float(cell)
        || cell.split_once(['.', ',']).is_none_or(|(_, decimals)| is_whole(decimals))
}

/// What the spellings of one label or category share. Some files end each row with a period.
pub fn category(cell: &str) -> String {
    folded(cell.strip_suffix('.').unwrap_or(cell))
}

pub fn is_target_heading(name: &str) -> bool {
    TARGET_HEADINGS.contains(&folded(name).as_str())
}

/// Whether so many different whole numbers in so many rows are more like values than like classes.
pub fn are_mostly_unique(different: usize, rows: usize) -> bool {
    different > FEW_CLASSES && 2 * different > rows
}

/// Whether the cell is the word `NA`, as for North America, and not a missing value. R and people
/// tell the two apart by quotes, which say nothing in a row that quotes every cell.
pub fn is_quoted_word(cell: &str, record: &Record, text: &str) -> bool {
    let written = &text[record.offset..record.end];
    cell == "NA"
        && written.matches("\"NA\"").count() == record.cells().filter(|cell| *cell == "NA").count()
        && written.matches('"').count() < 2 * record.filled
}

pub fn is_time_heading(name: &str) -> bool {
    TIME_HEADINGS.contains(&folded(name).as_str())
}

/// Half are enough: one damaged number must not turn a column of measurements into labels.
pub fn holds_numbers<'a>(cells: impl ExactSizeIterator<Item = &'a str>) -> bool {
    let rows = cells.len();
    2 * cells.filter(|cell| is_number(cell) || is_decorated_number(cell)).count() >= rows
}

/// Whether a cell is a number dressed in groups of thousands, a currency or a percent sign, or with an
/// accountant's minus: brackets, or a sign behind it.
pub fn is_decorated_number(cell: &str) -> bool {
    let cell = cell.trim_start_matches('(').trim_end_matches([')', '-']);
    is_number(&cell.replace([',', '.', ' ', '\u{a0}', '\u{202f}', '\'', '%', '$', '€', '£'], ""))
}
