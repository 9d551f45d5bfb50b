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
            "npz" => npz::read(&Arrays::read(path)?, options)?.into_set(),
            "dt" => source::parse_text(path, |text| proben::read(text, options)?.into_set()),
            ending => match Opened::read(path)? {
                Opened::Arrays(arrays) => npz::read(&arrays, options)?.into_set(),
                Opened::Other(bytes) => {
                    foreign::require_text(ending, &bytes)?;
                    Self::parse(&source::decode(&bytes)?, options)
                }
            },
        })?;
        Ok(set.named(source::name(path)))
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
