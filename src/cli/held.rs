//! Inputs, from a file or from the memory of the program that calls.

use super::Job;
use anyhow::{Result, bail};
use overfly::data::{Array, Arrays, ReadOptions, TrainingSet};
use overfly::state::{StateFile, Times, Trajectory, TrajectoryOptions};
use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// What a file would hold.
pub enum Input {
    /// Named arrays.
    Arrays(Arrays),
    /// The arrays `X` and `y`, and the names of the columns of `X`.
    Samples(Arrays, Vec<String>),
    /// A bare array.
    Array(Array),
    /// A table as text.
    Table(String),
    /// A training set whose numeric targets need no note: they are stand-ins, or our own coding.
    Undescribed(Box<Input>),
}

impl Input {
    /// The training set that it holds.
    pub fn into_set(self, options: &ReadOptions) -> Result<TrainingSet> {
        Ok(match self {
            Self::Arrays(arrays) => TrainingSet::from_arrays(&arrays, &[], options)?,
            Self::Samples(arrays, names) => TrainingSet::from_arrays(&arrays, &names, options)?,
            Self::Table(text) => TrainingSet::parse(&text, options)?,
            Self::Undescribed(input) => input.into_set(options)?.without_target_notes(),
            Self::Array(_) => bail!("a training set needs targets beside its features"),
        })
    }
}

/// The inputs in memory, under the names that the arguments give in place of paths. Each is read once.
#[derive(Default)]
pub struct Held(RefCell<HashMap<PathBuf, Input>>);

impl Held {
    pub fn new(inputs: HashMap<PathBuf, Input>) -> Self {
        Self(RefCell::new(inputs))
    }

    /// What `read` makes of the input of this name, if there is one.
    fn read<T>(&self, name: &Path, read: impl FnOnce(Input) -> Result<T>) -> Option<Result<T>> {
        let input = self.0.borrow_mut().remove(name)?;
        Some(read(input).map_err(|error| error.context(name.display().to_string())))
    }
}

impl Job {
    pub(super) fn read_set(&self, path: &Path, options: &ReadOptions) -> Result<TrainingSet> {
        let held = self.held.read(path, |input| input.into_set(options));
        match held {
            Some(set) => Ok(set?.named(path.to_string_lossy())),
            None => Ok(TrainingSet::read(self.files.input(path)?, options)?),
        }
    }

    pub(super) fn read_state(&self, path: &Path) -> Result<StateFile> {
        let held = self.held.read(path, |input| match input {
            Input::Arrays(arrays) => Ok(StateFile::from_arrays(arrays)?),
            _ => bail!("a state needs named arrays, such as W1 and b1"),
        });
        held.unwrap_or_else(|| Ok(StateFile::read(self.files.input(path)?)?))
    }

    pub(super) fn read_times(&self, path: &Path) -> Result<Times> {
        let held = self.held.read(path, |input| match input {
            Input::Array(times) => Ok(Times::Listed(times)),
            _ => bail!("the times must be a list of numbers"),
        });
        held.unwrap_or_else(|| Ok(Times::File(self.files.input(path)?.into())))
    }

    pub(super) fn read_run(&self, path: &Path, options: &TrajectoryOptions) -> Result<Trajectory> {
        let held = self.held.read(path, |input| match input {
            Input::Arrays(arrays) => Ok(Trajectory::from_arrays(arrays, options)?),
            Input::Array(array) => Ok(Trajectory::from_array(array, options)?),
            _ => bail!("a run needs an array, or named arrays"),
        });
        held.unwrap_or_else(|| Ok(Trajectory::read(self.files.input(path)?, options)?))
    }
}
