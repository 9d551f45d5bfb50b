//! Named arrays, as `.npz` and JSON files hold them.

use super::{npy, source};
use crate::base::error::error;
use crate::base::error::{Result, in_file, refuse, require};
use crate::base::{limits, memory};
use crate::model::Column;
use serde_json::Value;
use std::io::{self, Seek, Write};
use std::path::Path;

/// A number of a JSON array is held in a list that doubles, and once more as it is converted.
const JSON_VALUE_BYTES: u64 = 2 * size_of::<Value>() as u64 + 24;

/// The entries of an array, in the precision of their file.
#[derive(Clone, Debug, PartialEq)]
pub enum Values {
    /// `f64`.
    Double(Vec<f64>),
    /// `f32`.
    Single(Vec<f32>),
    /// Integers and booleans.
    Whole(Vec<i64>),
    /// Strings.
    Text(Vec<String>),
}

/// An array of any number of axes. Reordering its axes moves no entry.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    shape: Vec<usize>,
    strides: Vec<usize>,
    values: Values,
}

impl Array {
    /// An array whose last axis runs fastest. Panics unless `values` fills `shape`.
    pub fn new(shape: &[usize], values: Vec<f64>) -> Self {
        assert_eq!(shape.iter().product::<usize>(), values.len(), "values for shape {shape:?}");
        Self::stored(shape.into(), false, Values::Double(values))
    }

    /// A list of strings.
    pub fn of_texts(texts: Vec<String>) -> Self {
        Self::stored(vec![texts.len()], false, Values::Text(texts))
    }

    pub(super) fn stored(shape: Vec<usize>, first_axis_fastest: bool, values: Values) -> Self {
        let faster =
            |axis: usize| if first_axis_fastest { &shape[..axis] } else { &shape[axis + 1..] };
        let strides = (0..shape.len()).map(|axis| faster(axis).iter().product()).collect();
        Self { shape, strides, values }
    }

    /// Reads an `.npy` file.
    pub fn read(path: &Path) -> Result<Self> {
        in_file(path, || {
            let file = source::open(path)?;
            let bytes = file.get_ref().metadata().map_err(source::unreadable)?.len();
            npy::read_array(file, bytes)
        })
    }

    /// The extent of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The entries as stored.
    pub fn values(&self) -> &Values {
        &self.values
    }

    /// The entries, if they are strings.
    pub fn texts(&self) -> Option<&[String]> {
        if let Values::Text(texts) = &self.values { Some(texts) } else { None }
    }

    /// The same array with two axes exchanged.
    pub(crate) fn swap_axes(mut self, one: usize, other: usize) -> Self {
        self.shape.swap(one, other);
        self.strides.swap(one, other);
        self
    }

    /// The same array with a new axis of extent 1.
    pub(crate) fn with_axis(mut self, axis: usize) -> Self {
        self.shape.insert(axis, 1);
        self.strides.insert(axis, 0);
        self
    }

    fn offset(&self, index: &[usize]) -> usize {
        index.iter().zip(&self.strides).map(|(index, stride)| index * stride).sum()
    }

    /// The number at `index`; NaN for a string.
    #[inline]
    pub(crate) fn at(&self, index: &[usize]) -> f64 {
        self.stored_at(self.offset(index))
    }

    #[inline(always)]
    fn stored_at(&self, offset: usize) -> f64 {
        match &self.values {
            Values::Double(values) => values[offset],
            Values::Single(values) => values[offset].into(),
            Values::Whole(values) => values[offset] as f64,
            Values::Text(_) => f64::NAN,
        }
    }

    /// The numbers along the last axis, at `index` on the others.
    pub(crate) fn lane(&self, index: &[usize]) -> impl Iterator<Item = f64> + use<'_> {
        let start = self.offset(index);
        let step = self.strides.last().copied().unwrap_or(0);
        (0..self.shape.last().copied().unwrap_or(1)).map(move |i| self.stored_at(start + i * step))
    }

    /// Every number, with the last axis running fastest.
    pub fn numbers(&self) -> impl Iterator<Item = f64> {
        let outer = &self.shape[..self.shape.len().saturating_sub(1)];
        (0..outer.iter().product()).flat_map(move |mut flat: usize| {
            let mut index = vec![0; outer.len()];
            for (place, extent) in index.iter_mut().zip(outer).rev() {
                (flat, *place) = (flat / extent, flat % extent);
            }
            self.lane(&index)
        })
    }

    /// One column of a matrix, or the whole of a vector, exactly.
    pub(super) fn column(&self, column: usize, name: &str) -> Result<Column> {
        let offsets = (0..self.shape[0]).map(|row| self.offset(&[row, column]));
        match &self.values {
            Values::Whole(values) => {
                let _room = memory::claim(8 * self.shape[0] as u64, "the exact values")?;
                Ok(Column::of_integers(name, offsets.map(|offset| values[offset]).collect()))
            }
            Values::Text(_) => refuse!(Format, "column {name} holds text where numbers are needed"),
            _ => Column::of_floats(name, offsets.map(|offset| self.stored_at(offset))),
        }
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
        for axis in (0..self.shape.len()).rev() {
            let mut entries = level.into_iter();
            let rows = self.shape[..axis].iter().product();
            level = (0..rows).map(|_| entries.by_ref().take(self.shape[axis]).collect()).collect();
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
            "npz" => npy::read_archive(source::open(path)?),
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
        let entries = self.iter().map(|(_, array)| array.shape.iter().product::<usize>() as u64);
        memory::claim(entries.sum::<u64>() * JSON_VALUE_BYTES, "these arrays as JSON")
            .map_err(io::Error::other)?;
        let object: serde_json::Map<_, _> =
            self.iter().map(|(name, array)| (name.into(), array.to_json())).collect();
        Ok(serde_json::to_writer(writer, &object)?)
    }

    /// Writes an `.npz` archive.
    pub fn write_npz(&self, writer: impl Write + Seek) -> io::Result<()> {
        npy::write_archive(self, writer)
    }

    /// Adds an array.
    pub fn insert(&mut self, name: impl Into<String>, array: Array) {
        self.0.push((name.into(), array));
    }

    /// The array of this name.
    pub fn get(&self, name: &str) -> Option<&Array> {
        self.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    /// Takes out the array of this name.
    pub fn remove(&mut self, name: &str) -> Option<Array> {
        let index = self.names().position(|known| known == name)?;
        Some(self.0.remove(index).1)
    }

    /// The names.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.iter().map(|entry| entry.0)
    }

    /// Each name with its array.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Array)> {
        self.0.iter().map(|(name, array)| (name.as_str(), array))
    }
}
