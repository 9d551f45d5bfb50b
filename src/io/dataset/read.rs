//! The reader for each kind of file.

use super::options::ReadOptions;
use super::roles::Declared;
use super::{arff, libsvm, npz, proben, table};
use crate::base::error::{Result, in_file};
use crate::io::arrays::{Arrays, Opened};
use crate::io::table::guess::{self, TextFormat};
use crate::io::{foreign, source};
use crate::model::TrainingSet;
use std::path::Path;

impl TrainingSet {
    /// Reads a table or an ARFF, LIBSVM or PROBEN1 file (plain or `.gz`), or an `.npz` with `X` and
    /// `y`. The path `-` is standard input.
    pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        let path = path.as_ref();
        let set = in_file(path, || match source::format(path).as_str() {
            "npz" => Self::from_arrays(&Arrays::read(path)?, &[], options),
            "dt" => source::parse_text(path, |text| proben::read(text, options)?.into_set()),
            ending => match Opened::read(path)? {
                Opened::Arrays(arrays) => Self::from_arrays(&arrays, &[], options),
                Opened::Other(bytes) => {
                    foreign::require_text(ending, &bytes)?;
                    Self::parse(&source::decode(&bytes)?, options)
                }
            },
        })?;
        Ok(set.named(source::name(path)))
    }

    /// The set in the arrays `X` and `y`. The columns of `X` that `names` does not reach are numbered.
    pub fn from_arrays(arrays: &Arrays, names: &[String], options: &ReadOptions) -> Result<Self> {
        npz::read(arrays, names, options)?.into_set()
    }

    /// Reads a table, or ARFF, LIBSVM or PROBEN1, from text.
    pub fn parse(text: &str, options: &ReadOptions) -> Result<Self> {
        match guess::text_format(text) {
            TextFormat::Table => table::read(text, options, &Declared::default()),
            TextFormat::Arff => arff::read(text, options),
            TextFormat::Libsvm => libsvm::read(text, options),
            TextFormat::Proben => proben::read(text, options),
        }?
        .into_set()
    }
}
