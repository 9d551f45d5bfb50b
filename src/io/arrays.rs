//! Named arrays, as `.npz` and JSON files hold them.

use super::{npy, source};
use crate::base::error::{Result, error, in_file, refuse, require};
use crate::base::{limits, memory};
use crate::math::array::{Array, Values};
use serde_json::Value;
use std::io::{self, Seek, Write};
use std::path::Path;

/// A number of a JSON array is held in a list that doubles, and once more as it is converted.
const JSON_VALUE_BYTES: u64 = 2 * size_of::<Value>() as u64 + 24;

impl Array {
    /// Reads an `.npy` file.
    pub fn read(path: &Path) -> Result<Self> {
        in_file(path, || {
            let file = source::open(path)?;
            let bytes = file.get_ref().metadata().map_err(source::unreadable)?.len();
            npy::read_array(file, bytes)
        })
    }

    fn from_json(value: &Value) -> Result<Self> {
        let mut shape = Vec::new();
        let mut level = vec![value];
        while let Some(Value::Array(first)) = level.first() {
            let rows: Option<Vec<_>> = level
                .iter()
                .map(|row| row.as_array().filter(|row| row.len() == first.len()))
                .collect();
            let Some(rows) = rows else { refuse!(Format, "its rows differ in length") };
            shape.push(first.len());
            level = rows.into_iter().flatten().collect();
        }
        let values = if let Some(numbers) = level.iter().map(|value| value.as_f64()).collect() {
            Values::Double(numbers)
        } else if let Some(texts) =
            level.iter().map(|value| value.as_str().map(String::from)).collect()
        {
            Values::Text(texts)
        } else {
            let entry = level.iter().position(|value| !value.is_number()).unwrap_or(0);
            refuse!(Format, "entry {} is not a number", entry + 1)
        };
        Ok(Self::stored(shape, false, values))
    }

    fn to_json(&self) -> Value {
        let mut level: Vec<Value> = match self.texts() {
            Some(texts) => texts.iter().map(|text| text.as_str().into()).collect(),
            None => self.numbers().map(Value::from).collect(),
        };
        for axis in (0..self.shape().len()).rev() {
            let mut entries = level.into_iter();
            let rows = self.shape()[..axis].iter().product();
            level =
                (0..rows).map(|_| entries.by_ref().take(self.shape()[axis]).collect()).collect();
        }
        level.pop().unwrap_or_default()
    }
}

/// Named arrays, in the order in which they were added.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Arrays(Vec<(String, Array)>);

impl Arrays {
    /// Reads a `.json` file, or else an `.npz`.
    pub fn read(path: &Path) -> Result<Self> {
        in_file(path, || match source::format(path).as_str() {
            "json" => Self::from_json(&source::bytes(path, limits::JSON_BYTES)?),
            "npz" => npy::read_archive(source::open(path)?).map(Self),
            _ => refuse!(
                Format,
                "named arrays are read from a file whose name ends in .npz or .json"
            ),
        })
    }

    /// Reads a JSON object of nested lists.
    pub fn from_json(bytes: &[u8]) -> Result<Self> {
        source::claim_json(bytes, JSON_VALUE_BYTES)?;
        let object: serde_json::Map<String, Value> = serde_json::from_str(&source::decode(bytes)?)
            .map_err(|cause| {
                error!(Format, r#"{cause}; it should be named lists, as in {{"W1": [[0.5, 1]]}}"#)
                    .about_line(cause.line())
            })?;
        require!(
            object.len() <= limits::COLUMNS,
            Limit,
            "has more than the limit of {} arrays",
            limits::COLUMNS
        );
        let array = |(name, value): (String, Value)| match Array::from_json(&value) {
            Ok(array) => Ok((name, array)),
            Err(error) => Err(error.in_array(&name)),
        };
        object.into_iter().map(array).collect::<Result<_>>().map(Self)
    }

    /// Writes a JSON object of nested lists.
    pub fn write_json(&self, writer: impl Write) -> io::Result<()> {
        let entries = self.iter().map(|(_, array)| array.shape().iter().product::<usize>() as u64);
        memory::claim(entries.sum::<u64>() * JSON_VALUE_BYTES, "these arrays as JSON")
            .map_err(io::Error::other)?;
        let object: serde_json::Map<_, _> =
            self.iter().map(|(name, array)| (name.into(), array.to_json())).collect();
        Ok(serde_json::to_writer(writer, &object)?)
    }

    /// Writes an `.npz` archive.
    pub fn write_npz(&self, writer: impl Write + Seek) -> io::Result<()> {
        npy::write_archive(self.iter(), writer)
    }

    /// Adds an array.
    pub fn insert(&mut self, name: impl Into<String>, array: Array) {
        self.0.push((name.into(), array));
    }

    /// The array of this name.
    pub fn get(&self, name: &str) -> Option<&Array> {
        self.iter().find_map(|(known, array)| (known == name).then_some(array))
    }

    /// Takes out the array of this name.
    pub fn remove(&mut self, name: &str) -> Option<Array> {
        let index = self.names().position(|known| known == name)?;
        let (_, array) = self.0.remove(index);
        Some(array)
    }

    /// The names.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.iter().map(|(name, _)| name)
    }

    /// Each name with its array.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Array)> {
        self.0.iter().map(|(name, array)| (name.as_str(), array))
    }
}
