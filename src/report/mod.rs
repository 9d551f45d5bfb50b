//! A job's result in words, tables and figures, and its renderings.

mod baseline;
mod check;
mod document;
mod figure;
pub(crate) mod of;
mod render;

pub use crate::base::words::shell_word;
pub use crate::io::baseline::{Baseline, Measure, Origin};
pub use crate::jobs::verdict::{Measured, Verdict};
pub use check::Check;
pub use document::{DataSummary, Report, Table};
pub use figure::{Axis, Figure, Series, Style};
pub use render::format::Format;
pub(crate) use render::printable::printable;
