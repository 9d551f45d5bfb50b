//! The one error of the crate: a job that cannot be done. A verdict is never an error.

use super::phrase::Phrase;
use super::setting::{Mention, Setting, Spelling};
use super::words::{quoted, visible};
use std::fmt;
use std::path::{Path, PathBuf};

/// Why a job cannot be done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file cannot be opened or read.
    Io,
    /// A file or a value is not what its format requires.
    Format,
    /// A file can be read in several ways, and a setting must say which.
    Ambiguous,
    /// A setting is out of its range, or contradicts another.
    Setting,
    /// Two inputs do not belong together, such as weights and a training set.
    Mismatch,
    /// The job does not take this network or this data.
    Unsupported,
    /// The input is past one of the [`limits`](crate::limits).
    Limit,
    /// The input does not fit in this machine's memory.
    Memory,
    /// [`Progress::interrupt`](crate::Progress::interrupt) was called.
    Cancelled,
}

/// Where in the input an error lies, as far as that is known. Lines and columns count from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The file.
    pub file: Option<PathBuf>,
    /// The array in it.
    pub array: Option<String>,
    /// The line of a text.
    pub line: Option<usize>,
    /// The column of a table, counted in cells.
    pub column: Option<usize>,
    /// That column's name.
    pub column_name: Option<String>,
}

/// The place as the opening of a message, with the colon that ends it.
impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(formatter, "{}: ", file.display())?;
        }
        if let Some(array) = &self.array {
            write!(formatter, "array {array}: ")?;
        }
        let Some(line) = self.line else { return Ok(()) };
        write!(formatter, "line {line}")?;
        if let Some(column) = self.column {
            write!(formatter, ", column {column}")?;
        }
        if let Some(name) = &self.column_name {
            write!(formatter, " ({})", quoted(name))?;
        }
        formatter.write_str(": ")
    }
}

/// A job that cannot be done: why, where, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    location: Box<Location>,
    message: Phrase,
    /// Whether the message itself names the place within the file.
    names_place: bool,
}

/// A result whose failure is an [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<Phrase>) -> Self {
        Self { kind, location: Box::default(), message: message.into(), names_place: false }
    }

    /// Why the job cannot be done.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Where the cause lies.
    pub fn location(&self) -> &Location {
        &self.location
    }

    /// The settings that are at fault, or that would settle it.
    pub fn settings(&self) -> impl Iterator<Item = &Mention> {
        self.message.mentions()
    }

    /// The whole message, with the settings as a front end writes them.
    pub fn spelled(&self, spelling: Spelling) -> String {
        let file = Location { file: self.location.file.clone(), ..Location::default() };
        let opening = if self.names_place { &file } else { &*self.location };
        visible(&format!("{opening}{}", self.message.spelled(spelling)))
    }

    /// The same error with further lines.
    pub(crate) fn with_lines(self, lines: impl IntoIterator<Item = Phrase>) -> Self {
        Self { message: Phrase::joined([self.message].into_iter().chain(lines), "\n  "), ..self }
    }

    /// The same error with other settings in place of its own.
    pub(crate) fn renamed(mut self, other: fn(Setting) -> Setting) -> Self {
        self.message.rename(other);
        self
    }

    /// Names the file that the error is about, unless it has one.
    pub fn in_file(mut self, path: &Path) -> Self {
        self.location.file.get_or_insert_with(|| path.into());
        self
    }

    pub(crate) fn in_array(mut self, name: &str) -> Self {
        self.location.array = Some(name.into());
        self
    }

    /// Records the array that the message names.
    pub(crate) fn naming_array(self, name: &str) -> Self {
        Self { names_place: true, ..self.in_array(name) }
    }

    /// Records the line that the message is about, without putting it in front.
    pub(crate) fn about_line(mut self, line: usize) -> Self {
        self.location.line = Some(line);
        Self { names_place: true, ..self }
    }

    /// Records the column that the message names.
    pub(crate) fn naming_column(mut self, name: &str) -> Self {
        self.location.column_name = Some(name.into());
        self
    }

    pub(crate) fn at(mut self, line: usize, column: usize, column_name: Option<&str>) -> Self {
        self.location.line = Some(line);
        self.location.column = Some(column);
        self.location.column_name = column_name.map(String::from);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.spelled(Spelling::default()))
    }
}

impl std::error::Error for Error {}

/// Runs `read`, and puts the file's name on any error.
pub(crate) fn in_file<T>(path: &Path, read: impl FnOnce() -> Result<T>) -> Result<T> {
    read().map_err(|error| error.in_file(path))
}

/// An [`Error`] of this [`ErrorKind`], with a message as for `phrase!`.
macro_rules! error {
    ($kind:ident, $($message:tt)*) => {
        $crate::base::error::Error::new(
            $crate::base::error::ErrorKind::$kind,
            $crate::base::phrase::phrase!($($message)*),
        )
    };
}

/// Returns such an error.
macro_rules! refuse {
    ($($error:tt)*) => {
        return Err($crate::base::error::error!($($error)*))
    };
}

/// Returns such an error unless the condition holds, which it never does for NaN.
macro_rules! require {
    ($condition:expr, $($error:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            $crate::base::error::refuse!($($error)*);
        }
    };
}

pub(crate) use {error, refuse, require};
