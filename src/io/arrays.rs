//! Named arrays, as `.npz`, `.safetensors` and JSON files hold them.

use super::{non_finite, npy, pickle, source, tensors};
use crate::base::error::{Error, Result, error, in_file, refuse, require};
use crate::base::{limits, memory};
use crate::dynamics::RecordingNote;
use crate::math::array::{Array, Values};
use serde_json::Value;
use std::io::{self, Seek, Write};
use std::path::Path;

/// The endings of the files that hold named arrays.
pub const ENDINGS: [&str; 3] = ["safetensors", "npz", "json"];
/// The array whose bytes are a JSON object. A JSON file holds that object itself.
pub const DESCRIPTION: &str = "overfly";
/// An object under a longer name is not opened, since each of its members would repeat the name.
const NAME_BYTES: usize = 1000;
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

    /// Reads the content of an `.npy` file, which is at most `bytes` long.
    pub fn from_npy(content: impl io::Read, bytes: u64) -> Result<Self> {
        npy::read_array(content, bytes)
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
        // In a list, null is how JavaScript, Julia and pandas write NaN.
        let number = |value: &Value| match value {
            Value::Null if !shape.is_empty() => Some(f64::NAN),
            other => non_finite::number(other),
        };
        let values = if let Some(numbers) = level.iter().map(|value| number(value)).collect() {
            Values::Double(numbers)
        } else if let Some(texts) =
            level.iter().map(|value| value.as_str().map(String::from)).collect()
        {
            Values::Text(texts)
        } else {
            let entry = level.iter().position(|value| number(value).is_none()).unwrap_or(0);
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
pub struct Arrays {
    arrays: Vec<(String, Array)>,
    /// The entries of the file that are no arrays. Each is an error only to those who need it.
    unread: Vec<(String, Error)>,
    /// How they were gathered, if not from one file.
    notes: Vec<RecordingNote>,
}

/// The content of a file whose name promises no arrays.
pub enum Opened {
    /// Standard input has no name, so its first bytes tell.
    Arrays(Arrays),
    Other(Vec<u8>),
}

impl Opened {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = source::bytes(path, limits::FILE_BYTES)?;
        if !source::is_standard_input(path) {
            Ok(Self::Other(bytes))
        } else if bytes.starts_with(b"PK\x03\x04") {
            Arrays::of_entries(npy::read_archive(io::Cursor::new(bytes))?).map(Self::Arrays)
        } else if bytes.trim_ascii_start().starts_with(b"{") {
            source::require_within(bytes.len() as u64, limits::JSON_BYTES)?;
            Arrays::from_json(&bytes).map(Self::Arrays)
        } else {
            Ok(Self::Other(bytes))
        }
    }
}

impl Arrays {
    /// Reads a `.safetensors`, `.npz` or `.json` file. Entries that are no arrays are passed over.
    pub fn read(path: &Path) -> Result<Self> {
        in_file(path, || match source::format(path).as_str() {
            "json" => Self::from_json(&source::bytes(path, limits::JSON_BYTES)?),
            "npz" => Self::of_entries(npy::read_archive(source::open(path)?)?),
            "safetensors" => Self::of_entries(tensors::read(path)?),
            ending if pickle::ENDINGS.contains(&ending) => {
                path.metadata().map_err(source::unreadable)?;
                Err(pickle::file_refusal(path))
            }
            _ if source::is_standard_input(path) => match Opened::read(path)? {
                Opened::Arrays(arrays) => Ok(arrays),
                Opened::Other(_) => refuse!(Format, "holds neither an .npz nor a JSON object"),
            },
            _ => refuse!(
                Format,
                "named arrays are read from a file whose name ends in .safetensors, .npz or .json"
            ),
        })
    }

    /// Named arrays, of which some may not have been readable. Such a one is an error only where it is needed.
    pub fn of_entries(entries: Vec<(String, Result<Array>)>) -> Result<Self> {
        require_few(entries.len())?;
        let mut arrays = Self::default();
        for (name, entry) in entries {
            match entry {
                Ok(array) => arrays.insert(name, array),
                Err(error) => arrays.unread.push((name, error)),
            }
        }
        Ok(arrays)
    }

    /// Reads a JSON object of nested lists. Those of an inner object are named as in `model.fc1.weight`.
    pub fn from_json(bytes: &[u8]) -> Result<Self> {
        source::claim_json(bytes, JSON_VALUE_BYTES)?;
        let text = source::decode(bytes)?;
        let object: serde_json::Map<String, Value> =
            serde_json::from_str(&non_finite::quoted(&text)?).map_err(|cause| {
                error!(Format, r#"{cause}; it should be named lists, as in {{"W1": [[0.5, 1]]}}"#)
                    .about_line(cause.line())
            })?;
        let mut entries = Vec::new();
        flatten("", object, &mut entries)?;
        Self::of_entries(entries)
    }

    /// Writes a JSON object of nested lists.
    pub fn write_json(&self, writer: impl Write) -> io::Result<()> {
        let entries = self.iter().map(|(_, array)| array.shape().iter().product::<usize>() as u64);
        memory::claim(entries.sum::<u64>() * JSON_VALUE_BYTES, "these arrays as JSON")
            .map_err(io::Error::other)?;
        let member = |(name, array): (&str, &Array)| {
            let bytes = (name == DESCRIPTION).then(|| array.bytes()).flatten();
            let object = bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok());
            (name.into(), object.unwrap_or_else(|| array.to_json()))
        };
        let object: serde_json::Map<_, _> = self.iter().map(member).collect();
        Ok(serde_json::to_writer(writer, &object)?)
    }

    /// Writes an `.npz` archive.
    pub fn write_npz(&self, writer: impl Write + Seek) -> io::Result<()> {
        npy::write_archive(self.iter(), writer)
    }

    /// Adds an array.
    pub fn insert(&mut self, name: impl Into<String>, array: Array) {
        self.arrays.push((name.into(), array));
    }

    /// The array of this name.
    pub fn get(&self, name: &str) -> Option<&Array> {
        self.iter().find_map(|(known, array)| (known == name).then_some(array))
    }

    /// Takes out the array of this name.
    pub fn remove(&mut self, name: &str) -> Option<Array> {
        let index = self.names().position(|known| known == name)?;
        let (_, array) = self.arrays.remove(index);
        Some(array)
    }

    /// The names.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.iter().map(|(name, _)| name)
    }

    /// Each name with its array.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Array)> {
        self.arrays.iter().map(|(name, array)| (name.as_str(), array))
    }

    /// The names, and then those of the entries that could not be read.
    pub(crate) fn all_names(&self) -> impl Iterator<Item = &str> {
        self.names().chain(self.unread.iter().map(|(name, _)| name.as_str()))
    }

    /// Refuses the first entry that is needed and could not be read.
    pub(crate) fn require_readable(&self, is_needed: impl Fn(&str) -> bool) -> Result<()> {
        let failure = self.unread.iter().find(|(name, _)| is_needed(name));
        failure.map_or(Ok(()), |(name, error)| Err(error.clone().in_array(name)))
    }

    /// Takes out the arrays with such names.
    pub(crate) fn split_off(&mut self, is_taken: impl Fn(&str) -> bool) -> Self {
        let arrays = self.arrays.extract_if(.., |(name, _)| is_taken(name)).collect();
        Self { arrays, ..Self::default() }
    }

    /// Drops the entries with such names, read or not, and notes them as unused.
    pub(crate) fn pass_over(&mut self, is_unused: impl Fn(&str) -> bool) {
        let mut unused: Vec<String> =
            self.split_off(&is_unused).names().map(String::from).collect();
        unused
            .extend(self.unread.extract_if(.., |(name, _)| is_unused(name)).map(|(name, _)| name));
        if !unused.is_empty() {
            self.note(RecordingNote::UnusedArrays(unused));
        }
    }

    /// Adds a note. All unused arrays share one.
    pub(crate) fn note(&mut self, note: RecordingNote) {
        for earlier in &mut self.notes {
            if let (RecordingNote::UnusedArrays(all), RecordingNote::UnusedArrays(more)) =
                (earlier, &note)
            {
                return all.extend_from_slice(more);
            }
        }
        self.notes.push(note);
    }

    /// The notes, with whatever is left as unused.
    pub(crate) fn into_notes(mut self) -> Vec<RecordingNote> {
        self.pass_over(|_| true);
        self.notes
    }
}

fn require_few(arrays: usize) -> Result<()> {
    require!(
        arrays <= limits::COLUMNS,
        Limit,
        "has more than the limit of {} arrays",
        limits::COLUMNS
    );
    Ok(())
}

/// Adds the members of a JSON object, and of the objects in it, with `path` before their names.
fn flatten(
    path: &str,
    object: serde_json::Map<String, Value>,
    entries: &mut Vec<(String, Result<Array>)>,
) -> Result<()> {
    for (key, value) in object {
        let name = format!("{path}{key}");
        match value {
            Value::Object(_) if name == DESCRIPTION => {
                entries.push((name, Ok(Array::of_bytes(value.to_string().as_bytes()))));
            }
            Value::Object(inner) if name.len() <= NAME_BYTES && !is_plain_name(&name) => {
                flatten(&format!("{name}."), inner, entries)?
            }
            _ => entries.push((name, Array::from_json(&value))),
        }
        require_few(entries.len())?;
    }
    Ok(())
}

/// Whether an array is expected under this name, so that an object there is a mistake to report.
fn is_plain_name(name: &str) -> bool {
    ["t", "step", "batches", "lr", "mean", "scale"].contains(&name)
}
