//! The report of `plateau`.
