//! A trajectory from each kind of file.

use super::options::{Layout, TrajectoryOptions};
use super::padding::padded_rows;
use super::table::{self, Printed};
use super::{axes, folder, layers, schedule, times};
use crate::base::error::{Result, error, in_file, refuse, require};
use crate::dynamics::{Form, Precision, Recording, RecordingNote, Schedule, Trajectory};
use crate::io::arrays::Opened;
use crate::io::{Array, Arrays, arrays, foreign, pickle, source};
use std::path::Path;

impl Trajectory {
    /// Reads named arrays, a folder with one checkpoint for each row, an `.npy` or a table of text.
    pub fn read(path: impl AsRef<Path>, options: &TrajectoryOptions) -> Result<Self> {
        let path = path.as_ref();
        in_file(path, || match source::format(path).as_str() {
            _ if path.is_dir() => {
                let stacked = TrajectoryOptions {
                    layout: options.layout.or(Some(Layout::TimeFirst)),
                    ..options.clone()
                };
                Self::from_arrays(folder::read_run(path)?, &stacked)
            }
            ending if has_named_arrays(ending) => Self::from_arrays(Arrays::read(path)?, options),
            "npy" => Self::from_array(Array::read(path)?, options),
            ending => match Opened::read(path)? {
                Opened::Arrays(arrays) => Self::from_arrays(arrays, options),
                Opened::Other(bytes) => {
                    foreign::require_text(ending, &bytes)?;
                    Self::parse(&source::decode(&bytes)?, options)
                }
            },
        })
    }

    /// Whether the name is that of a table of text.
    pub fn is_table(path: &Path) -> bool {
        let ending = source::format(path);
        !path.is_dir() && !has_named_arrays(&ending) && ending != "npy"
    }

    /// The trajectory in these named arrays.
    pub fn from_arrays(mut arrays: Arrays, options: &TrajectoryOptions) -> Result<Self> {
        require_no_table(options)?;
        require!(
            options.form.is_none(),
            Setting,
            "{State} has no effect on named arrays, whose names say what they hold; leave it out";
            State
        );
        let times = arrays.get("t").map(|times| times.numbers().count());
        let schedule = match schedule::take(&mut arrays, times) {
            // In the file of a flow these names may mean something else, such as the length of its step.
            Err(_) if times.is_some() || options.times.is_some() => Schedule::default(),
            taken => taken?,
        };
        let own = arrays.remove("t");
        if own.is_some() && options.times.is_some() {
            let error =
                error!(Setting, "has its own times t; leave out {Dt} and {Times}"; Dt, Times);
            return Err(error.naming_array("t"));
        }
        let listed = own.or(times::listed(options)?);
        let rows = listed.as_ref().map(|times| times.shape().iter().product::<usize>());
        axes::require_clear(&arrays, rows, options.layout)?;
        let recording = layers::recording(arrays, |name, array| {
            axes::time_first(name, array, rows, options.layout)
        })?;
        let rows = recording.arrays().next().map_or(0, |array| array.shape()[0]);
        // Weights without times are a training run, which counts in steps.
        if listed.is_none() && options.times.is_none() && recording.form() == Form::Weights {
            let count = Array::new(&[rows], (0..rows).map(|row| row as f64).collect());
            return Ok(assemble(&count, recording, Printed::default())?
                .with_schedule(schedule)?
                .without_times());
        }
        assemble(&times::or_even(listed, rows, options)?, recording, Printed::default())?
            .with_schedule(schedule)
    }

    /// Reads a table from text: the time, unless `options` gives it, then a column for each sample.
    pub fn parse(text: &str, options: &TrajectoryOptions) -> Result<Self> {
        require!(
            options.layout != Some(Layout::TimeLast),
            Setting,
            "a table has a state in each row, so {Layout} has no effect on it; transpose it, or save it as .npy";
            Layout
        );
        let contents = table::read(text, options)?;
        let listed = contents.times.or(times::listed(options)?);
        let times = times::or_even(listed, contents.rows, options)?;
        assemble(&times, contents.recording, contents.printed)
    }

    /// The trajectory in a bare array, which holds what `options` says.
    pub fn from_array(array: Array, options: &TrajectoryOptions) -> Result<Self> {
        require_no_table(options)?;
        let listed = times::listed(options)?;
        let array = axes::by_time_and_unit(array, listed.as_ref(), options)?;
        let times = times::or_even(listed, array.shape()[0], options)?;
        assemble(
            &times,
            Recording::of_layer(options.form.unwrap_or_default(), array),
            Printed::default(),
        )
    }
}

fn has_named_arrays(ending: &str) -> bool {
    arrays::ENDINGS.contains(&ending) || pickle::ENDINGS.contains(&ending)
}

fn require_no_table(options: &TrajectoryOptions) -> Result<()> {
    match options.table.given().map(table::of_run) {
        Some(given) => {
            refuse!(Setting, "{given} has no effect on arrays; leave it out"; given = given)
        }
        None => Ok(()),
    }
}

fn assemble(times: &Array, mut recording: Recording, printed: Printed) -> Result<Trajectory> {
    let precision = Precision::of(recording.arrays(), printed.states);
    let time_precision = Precision::of([times], printed.times);
    let mut times: Vec<f64> = times.numbers().collect();
    let rows = times.len();
    if let Some(array) = recording.arrays().find(|array| array.shape()[0] != rows) {
        refuse!(Mismatch, "has {} states for {rows} times", array.shape()[0]);
    }
    let padding = padded_rows(&times, &recording);
    if padding > 0 {
        times.truncate(rows - padding);
        recording.notes.push(RecordingNote::Padding(padding));
    }
    Trajectory::new(times, time_precision, recording, precision)
}
