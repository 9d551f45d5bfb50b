//! The reader for each kind of file.

use super::options::ReadOptions;
use super::{npz, proben, table};
use crate::base::error::{Result, error, in_file};
use crate::io::{Arrays, source};
use crate::model::TrainingSet;
use std::path::Path;

impl TrainingSet {
    /// Reads a table (plain or `.gz`), a PROBEN1 `.dt` file, or an `.npz` with `X` and `y`.
    pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        let path = path.as_ref();
        let set = match source::format(path).as_str() {
            "npz" => in_file(path, || Self::from_arrays(&Arrays::read(path)?, &[], options)),
            "dt" => source::parse_text(path, |text| proben::read(text, options)?.into_set()),
            "xlsx" | "xls" | "ods" | "npy" => {
                let error =
                    error!(Format, "a training set is a table of text or an .npz; save it as CSV");
                Err(error.in_file(path))
            }
            _ => source::parse_text(path, |text| Self::parse(text, options)),
        }?;
        Ok(set.named(path.file_name().unwrap_or_default().to_string_lossy()))
    }

    /// The set in the arrays `X` and `y`. The columns of `X` that `names` does not reach are numbered.
    pub fn from_arrays(arrays: &Arrays, names: &[String], options: &ReadOptions) -> Result<Self> {
        npz::read(arrays, names, options)?.into_set()
    }

    /// Reads a table from text.
    pub fn parse(text: &str, options: &ReadOptions) -> Result<Self> {
        table::read(text, options)?.into_set()
    }
}
