//! Tables of text.

pub mod cell;
pub mod guess;
mod numbers;
mod options;
mod records;
mod rows;

pub use numbers::{Float, Numbers};
pub use options::{DecimalMark, Separator, TableOptions};
pub use records::{Place, Record, line_at, lines};
pub use rows::Table;
