//! A folder with one checkpoint for each row, as the arrays of one run.

use super::names::{CLOCKS, Naming, PREPARATION, SCHEDULES};
use super::preparation;
use super::series::Listing;
use crate::base::error::{Result, error, in_file, require};
use crate::base::{limits, memory};
use crate::dynamics::RecordingNote;
use crate::io::{Array, Arrays, binary, source};
use crate::math::array::Stack;
use std::collections::BTreeSet;
use std::path::Path;

/// Every checkpoint, stacked along a first axis. One is held at a time beside the stacks.
pub fn read_run(folder: &Path) -> Result<Arrays> {
    let Listing { checkpoints, whole_run, others } = Listing::of(folder)?;
    let mut run = Run::default();
    for name in &checkpoints {
        let path = folder.join(name);
        in_file(&path, || run.push(Arrays::read(&path)?, &checkpoints))?;
    }
    let mut arrays = run.into_arrays();
    for file in &whole_run {
        let name = file.trim_end_matches(".npy");
        require!(
            arrays.get(name).is_none(),
            Ambiguous,
            "has {file}, and its checkpoints have a {name} as well; keep one of the two"
        );
        arrays.insert(name, Array::read(&folder.join(file))?);
    }
    arrays.note(RecordingNote::Checkpoints(checkpoints));
    if !others.is_empty() {
        arrays.note(RecordingNote::UnusedFiles(others));
    }
    Ok(arrays)
}

/// The last checkpoint alone.
pub fn read_last(folder: &Path) -> Result<Arrays> {
    let Listing { mut checkpoints, others, .. } = Listing::of(folder)?;
    let last = checkpoints.pop().expect("a listing has a checkpoint");
    let mut arrays = Arrays::read(&folder.join(&last))?;
    arrays.note(RecordingNote::LastCheckpoint(last));
    if !others.is_empty() {
        arrays.note(RecordingNote::UnusedFiles(others));
    }
    Ok(arrays)
}

/// The checkpoints so far.
#[derive(Default)]
struct Run {
    /// Empty until the first has come.
    stacks: Vec<(String, Stack)>,
    /// The first one's preparation, which all must share.
    shared: Arrays,
    unused: BTreeSet<String>,
}

impl Run {
    fn push(&mut self, mut arrays: Arrays, checkpoints: &[String]) -> Result<()> {
        let first = &checkpoints[0];
        let naming = Naming::of(arrays.all_names());
        // A checkpoint's `lr` is the rate at one moment, and says nothing of the steps between two.
        arrays.require_readable(|name| naming.needs(name) && !SCHEDULES.contains(&name))?;
        let rows = arrays.split_off(|name| naming.includes(name) || CLOCKS.contains(&name));
        let lookalikes = preparation::lookalikes(&arrays);
        let shared = arrays.split_off(|name| naming.prepares(name) && !lookalikes.contains(&name));
        self.unused.extend(arrays.all_names().map(String::from));
        if self.stacks.is_empty() {
            self.stacks = stacks(&rows, checkpoints.len())?;
            self.shared = shared.clone();
        }
        if let Some(name) =
            PREPARATION.into_iter().find(|name| shared.get(name) != self.shared.get(name))
        {
            let error = error!(
                Mismatch,
                "differs from {first} in the array {name}; a folder holds one run"
            );
            return Err(error.naming_array(name));
        }
        self.push_rows(rows, first)
    }

    fn push_rows(&mut self, mut rows: Arrays, first: &str) -> Result<()> {
        for (name, stack) in &mut self.stacks {
            let Some(row) = rows.remove(name) else {
                return Err(error!(Mismatch, "lacks the array {name}, which {first} has")
                    .naming_array(name));
            };
            let row = if CLOCKS.contains(&name.as_str()) { as_scalar(name, row)? } else { row };
            if !stack.push(&row) {
                let error = error!(
                    Mismatch,
                    "array {name} is {} of shape {:?}, unlike that of {first}; a folder holds one run",
                    row.values().type_name(),
                    row.shape()
                );
                return Err(error.naming_array(name));
            }
        }
        match rows.names().next() {
            Some(name) => {
                Err(error!(Mismatch, "has the array {name}, which {first} lacks")
                    .naming_array(name))
            }
            None => Ok(()),
        }
    }

    fn into_arrays(self) -> Arrays {
        let mut arrays = self.shared;
        for (name, stack) in self.stacks {
            arrays.insert(name, stack.into_array());
        }
        if !self.unused.is_empty() {
            arrays.note(RecordingNote::UnusedArrays(self.unused.into_iter().collect()));
        }
        arrays
    }
}

/// Room for `count` rows of each array.
fn stacks(rows: &Arrays, count: usize) -> Result<Vec<(String, Stack)>> {
    let mut bytes = 0;
    for (name, row) in rows.iter() {
        let entries = binary::entry_count(&[&[count], row.shape()].concat());
        bytes += entries.map_err(|error| error.in_array(name))? as u64 * row.values().entry_bytes();
    }
    source::require_within(bytes, limits::FILE_BYTES).map_err(|_| {
        error!(
            Limit,
            "{count} checkpoints like it pass the limit of {} MiB",
            limits::FILE_BYTES >> 20
        )
    })?;
    memory::claim(bytes, format_args!("{count} checkpoints like it"))?;
    let stack = |(name, row): (&str, &Array)| {
        let stack = match CLOCKS.contains(&name) {
            true => Stack::new(&as_scalar(name, row.clone())?, count),
            false => Stack::new(row, count),
        };
        Ok((name.into(), stack))
    };
    rows.iter().map(stack).collect()
}

/// A time or a step as a double, since one file may hold 0 where the next holds 0.5. Singles are
/// still known by their values.
fn as_scalar(name: &str, array: Array) -> Result<Array> {
    let is_one_number = array.texts().is_none() && array.shape().iter().all(|&extent| extent == 1);
    if !is_one_number {
        let error =
            error!(Format, "array {name} is not one number; in a folder each file is one row");
        return Err(error.naming_array(name));
    }
    Ok(Array::new(&[], array.numbers().collect()))
}
