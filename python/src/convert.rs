//! Python's values as the library's, and the library's refusals as exceptions.

use overfly::ErrorKind;
use overfly::cli::{Input, Refusal, Value};
use overfly::data::{Array, Arrays};
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PySlice};
use std::ffi::OsString;
use std::io::{self, Read};
use std::ops::Range;

pyo3::import_exception!(overfly._errors, InputError);

pub fn raise(refusal: impl Into<Refusal>) -> PyErr {
    let Refusal { message, kind } = refusal.into();
    match kind {
        Some(ErrorKind::Memory) => PyMemoryError::new_err(message),
        _ => InputError::new_err(message),
    }
}

/// A keyword's value.
#[derive(FromPyObject)]
pub enum Given {
    Switch(bool),
    Texts(Vec<OsString>),
}

pub fn keywords(given: Vec<(String, Given)>) -> Vec<(String, Value)> {
    let value = |given| match given {
        Given::Switch(is_on) => Value::Switch(is_on),
        Given::Texts(texts) => Value::Texts(texts),
    };
    given.into_iter().map(|(name, given)| (name, value(given))).collect()
}

/// An array as the two parts of an `.npy` file, so that one reader knows every type and order.
#[derive(FromPyObject)]
pub struct Npy<'py> {
    header: Bound<'py, PyBytes>,
    entries: Bound<'py, PyAny>,
}

impl Npy<'_> {
    /// The outer error is Python's, and the inner one is about the array.
    fn read(self) -> PyResult<overfly::Result<Array>> {
        let header = self.header.as_bytes();
        let length = self.entries.len()?;
        let entries = Bytes { array: self.entries, unread: 0..length };
        Ok(Array::from_npy(header.chain(entries), (header.len() + length) as u64))
    }
}

/// Reads a NumPy array of bytes, with one copy.
struct Bytes<'py> {
    array: Bound<'py, PyAny>,
    unread: Range<usize>,
}

impl Read for Bytes<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let py = self.array.py();
        let count = out.len().min(self.unread.len());
        let start = self.unread.start;
        self.unread.start += count;
        let next = PySlice::new(py, start as isize, self.unread.start as isize, 1);
        PyBuffer::<u8>::get(&self.array.get_item(next)?)?.copy_to_slice(py, &mut out[..count])?;
        Ok(count)
    }
}

/// The classes of `overfly._inputs`, told apart by their fields.
#[derive(FromPyObject)]
pub enum Held<'py> {
    Samples { features: Npy<'py>, targets: Npy<'py>, names: Vec<String>, describes_targets: bool },
    Table { text: String, describes_targets: bool },
    Named { arrays: Vec<(String, Npy<'py>)> },
    Bare(Npy<'py>),
}

impl Held<'_> {
    pub fn read(self) -> PyResult<Input> {
        let described = |input, describes_targets| match describes_targets {
            true => input,
            false => Input::Undescribed(Box::new(input)),
        };
        Ok(match self {
            Self::Samples { features, targets, names, describes_targets } => {
                let arrays = named(vec![("X".into(), features), ("y".into(), targets)])?;
                described(Input::Samples(arrays, names), describes_targets)
            }
            Self::Table { text, describes_targets } => {
                described(Input::Table(text), describes_targets)
            }
            Self::Named { arrays } => Input::Arrays(named(arrays)?),
            Self::Bare(array) => Input::Array(array.read()?.map_err(raise)?),
        })
    }
}

fn named(arrays: Vec<(String, Npy<'_>)>) -> PyResult<Arrays> {
    let entries = arrays.into_iter().map(|(name, array)| Ok((name, array.read()?)));
    Arrays::of_entries(entries.collect::<PyResult<_>>()?).map_err(raise)
}
