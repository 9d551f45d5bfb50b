//! The one error of the crate: input or settings that cannot be used. A verdict is never an error.

use std::fmt::Display;
use std::path::Path;

/// Input or settings that cannot be used, with the place and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// A result whose failure is an [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(message: impl Display) -> Self {
        Self(message.to_string())
    }

    /// Names the file or array that the error is about.
    pub(crate) fn within(self, place: impl Display) -> Self {
        Self(format!("{place}: {}", self.0))
    }
}

/// Runs `read`, and puts the file's name on any error.
pub(crate) fn in_file<T>(path: &Path, read: impl FnOnce() -> Result<T>) -> Result<T> {
    read().map_err(|error| error.within(path.display()))
}

/// Returns an [`Error`] with this message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::base::error::Error::new(format_args!($($message)*)))
    };
}

/// Returns an [`Error`] with this message unless the condition holds, which it never does for NaN.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            $crate::base::error::refuse!($($message)*);
        }
    };
}

pub(crate) use {refuse, require};
