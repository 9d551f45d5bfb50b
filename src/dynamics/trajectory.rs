//! A run that someone else saved: its times, its states and how precise they are.

use super::{Form, Recording, State};
use crate::base::error::{Result, in_file, refuse, require};
use crate::base::limits;
use crate::base::words::{counted, folded};
use crate::io::table::rows::{Numbers, Table};
use crate::io::{Array, Arrays, TableOptions, Values, source};
use std::path::{Path, PathBuf};

/// Which axis of an array is time.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::EnumMessage, strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Layout {
    /// A state in each row
    TimeFirst,
    /// A state in each column, as SciPy's solve_ivp returns it
    TimeLast,
}

/// The times of a file that holds none.
#[derive(Clone, Debug)]
pub enum Times {
    /// 0, h, 2h, …
    Every(f64),
    /// An `.npy` file, or text with one time on each line.
    File(PathBuf),
}

/// What a trajectory's file does not say itself.
#[derive(Clone, Debug, Default)]
pub struct TrajectoryOptions {
    /// What a table or a bare array holds.
    pub form: Form,
    /// The times, for a file without them.
    pub times: Option<Times>,
    /// The time axis, where the shape leaves it open.
    pub layout: Option<Layout>,
    /// Numbers in one state, which tells a bare array's axes apart.
    pub state_size: Option<usize>,
    /// How a table is written.
    pub table: TableOptions,
}

/// How finely numbers were stored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Precision {
    /// The unit roundoff of the floats that they passed through.
    pub roundoff: f64,
    /// For text and rounded floats: the most significant digits, and the most decimals, that any number shows.
    pub digits: Option<(i32, i32)>,
}

const SINGLE: f64 = f32::EPSILON as f64 / 2.0;
const DOUBLE: f64 = f64::EPSILON / 2.0;
/// A whole number below this leaves a double three digits to spare.
const TELLING_DIGITS: f64 = 1e13;

/// The decimals that doubles were rounded to before they were saved. Rounder ones are taken as exact.
fn rounded_places(arrays: &[&Array]) -> Option<i32> {
    let has_places = |places: &i32| {
        let unit = 10f64.powi(*places);
        let fits = |value: &f64| !value.is_finite() || (value * unit).round() / unit == *value;
        // Large doubles have no room for more decimals, so they show nothing.
        let shows = |value: f64| value != 0.0 && (value * unit).abs() < TELLING_DIGITS;
        arrays.iter().all(
            |array| matches!(array.values(), Values::Double(values) if values.iter().all(fits)),
        ) && arrays
            .iter()
            .any(|array| array.numbers().all(|value| value == 0.0) || array.numbers().any(shows))
    };
    (3..=12).find(has_places).filter(|places| *places > 3)
}

impl Precision {
    /// Doubles that are all singles too were singles, unless they are so round that anything holds them.
    fn of<'a>(arrays: impl Iterator<Item = &'a Array>, digits: Option<(i32, i32)>) -> Self {
        let was_single = |array: &Array| match array.values() {
            Values::Double(values) => {
                let fits = |value: &f64| !value.is_finite() || f64::from(*value as f32) == *value;
                values.iter().all(fits)
                    && values.iter().any(|value| (*value as f32).to_bits() & 0xf != 0)
            }
            values => matches!(values, Values::Single(_)),
        };
        let arrays: Vec<&Array> = arrays.collect();
        let digits = digits.or_else(|| rounded_places(&arrays).map(|places| (16, places)));
        // Nine digits print any single, so shorter text may have come from singles.
        let single = arrays.into_iter().any(was_single)
            || digits.is_some_and(|(significant, _)| significant <= 9);
        Self { roundoff: if single { SINGLE } else { DOUBLE }, digits }
    }

    /// How far the stored `value` may lie from the one that was computed.
    #[inline]
    pub fn error(&self, value: f64) -> f64 {
        let binary = self.roundoff * value.abs() + if self.is_single() { 1e-45 } else { 0.0 };
        let Some((significant, decimals)) = self.digits.filter(|digits| digits.0 < 17) else {
            return binary;
        };
        let last_place =
            (value.abs().log10().floor() + 1.0 - f64::from(significant)).max(-f64::from(decimals));
        binary + 0.5 * 10f64.powi(last_place as i32)
    }

    /// Whether the numbers passed through `f32`, or may have.
    pub fn is_single(&self) -> bool {
        self.roundoff == SINGLE
    }
}

/// Times and states.
#[derive(Clone, Debug)]
pub struct Trajectory {
    times: Vec<f64>,
    recording: Recording,
    /// Of the states, and of the times.
    precision: [Precision; 2],
}

impl Trajectory {
    /// Reads an `.npz`, `.json`, `.npy` or a table of text.
    pub fn read(path: impl AsRef<Path>, options: &TrajectoryOptions) -> Result<Self> {
        let path = path.as_ref();
        match source::format(path).as_str() {
            "npz" | "json" => Arrays::read(path)
                .and_then(|arrays| in_file(path, || Self::from_arrays(arrays, options))),
            "npy" => Array::read(path)
                .and_then(|array| in_file(path, || Self::from_bare(array, options))),
            _ => in_file(path, || {
                Self::parse(&source::decode(&source::bytes(path, limits::FILE_BYTES)?)?, options)
            }),
        }
    }

    /// States held in memory, each the first layer unit after unit and then the upper weights.
    pub fn of_states(shape: &crate::model::Shape, times: &[f64], states: &[State]) -> Result<Self> {
        let Some(first) = states.first() else { refuse!(Format, "a trajectory needs two states") };
        let units = shape.first().units;
        let rows = states.len();
        let fits = |state: &State| {
            state.form == first.form
                && state.first.len() == first.first.len()
                && state.upper.len() == shape.upper_weights()
        };
        require!(
            states.iter().all(fits)
                && first.first.len().is_multiple_of(units)
                && times.len() == rows,
            Mismatch,
            "each time needs one state that fits the network {shape}"
        );
        let layer = Array::new(
            &[rows, units, first.first.len() / units],
            states.iter().flat_map(|state| &state.first).copied().collect(),
        );
        let mut recording = Recording::of_layer(first.form, layer);
        recording.add_upper(shape, states);
        Self::new(Array::new(&[rows], times.into()), recording, [None; 2])
    }

    /// The trajectory in these named arrays.
    pub fn from_arrays(mut arrays: Arrays, options: &TrajectoryOptions) -> Result<Self> {
        let own = arrays.remove("t");
        require!(
            own.is_none() || options.times.is_none(),
            Format,
            "has its own times t; leave out {Dt} and {Times}";
            Dt, Times
        );
        let given = own.map_or_else(|| listed_times(options), |times| Ok(Some(times)))?;
        let rows = given.as_ref().map(|times| times.shape().iter().product::<usize>());
        let recording = Recording::take(arrays, |name, array| {
            let shape = array.shape().to_vec();
            let fits = |extent: Option<&usize>| {
                extent.is_some_and(|extent| rows.is_none_or(|rows| rows == *extent))
            };
            match options.layout {
                None | Some(Layout::TimeFirst) if fits(shape.first()) => Ok(array),
                None | Some(Layout::TimeLast) if fits(shape.last()) => Ok((1..shape.len())
                    .rev()
                    .fold(array, |array, axis| array.swap_axes(axis, axis - 1))),
                _ => refuse!(
                    Mismatch,
                    "array {name} has shape {shape:?}, without an axis for the {} times",
                    rows.unwrap_or(0)
                ),
            }
        })?;
        let rows = recording.arrays().next().map_or(0, |array| array.shape()[0]);
        Self::new(given.map_or_else(|| even_times(options, rows), Ok)?, recording, [None; 2])
    }

    fn from_bare(array: Array, options: &TrajectoryOptions) -> Result<Self> {
        let given = listed_times(options)?;
        let shape = array.shape().to_vec();
        require!(array.texts().is_none() && !shape.contains(&0), Format, "holds no numbers");
        let array = match (&shape[..], options.layout) {
            ([_], _) => array.with_axis(1).with_axis(1),
            ([_, _], Some(Layout::TimeFirst)) => array.with_axis(1),
            ([rows, cols], None) if rows == cols => refuse!(
                Ambiguous,
                "is square, so either axis could be time; give {Layout} time-first or {Layout} time-last";
                Layout
            ),
            ([rows, cols], None)
                if given.as_ref().map_or(options.state_size != Some(*rows), |times| {
                    times.shape() != [*cols]
                }) =>
            {
                array.with_axis(1)
            }
            ([_, _], _) => array.swap_axes(0, 1).with_axis(1),
            ([_, _, _], None | Some(Layout::TimeFirst)) if options.form == Form::Weights => array,
            ([_, _, _], None | Some(Layout::TimeFirst)) => array.swap_axes(1, 2),
            _ => refuse!(
                Format,
                "has shape {shape:?}; a bare array is times x samples, or its transpose"
            ),
        };
        let times = given.map_or_else(|| even_times(options, array.shape()[0]), Ok)?;
        Self::new(times, Recording::of_layer(options.form, array), [None; 2])
    }

    /// Reads a table from text: the time, unless `options` gives it, then a column for each sample.
    pub fn parse(text: &str, options: &TrajectoryOptions) -> Result<Self> {
        let table = Table::open(text, &options.table)?;
        let columns: Vec<usize> = (0..table.layout.names.len())
            .filter(|column| !table.layout.left_out.contains(column))
            .collect();
        let named_time = columns
            .iter()
            .copied()
            .find(|&column| ["t", "time"].contains(&folded(&table.layout.names[column]).as_str()));
        require!(
            named_time.is_none() || options.times.is_none(),
            Format,
            "has its own column of times; leave out {Dt} and {Times}";
            Dt, Times
        );
        let time = named_time.or(columns.first().copied()).filter(|_| options.times.is_none());
        let mut numbers = Numbers::new(&options.table);
        let mut values = [Vec::new(), Vec::new()];
        let mut digits = [(0, 0); 2];
        let mut notes = table.for_each_row(|record| {
            for (place, cell) in table.cells(record) {
                let (value, significant, decimals) = numbers.float(&table, cell, place)?;
                let kind = usize::from(Some(place.1) == time);
                values[kind].push(value);
                digits[kind] = (digits[kind].0.max(significant), digits[kind].1.max(decimals));
            }
            Ok(())
        })?;
        notes.extend(numbers.finish(&table)?);
        let [states, times] = values;
        let width = columns.len() - usize::from(time.is_some());
        require!(
            width > 0,
            Format,
            "line 1, column 2: a trajectory needs a column for each sample beside the time"
        );
        let rows = states.len() / width;
        let mut recording =
            Recording::of_layer(options.form, Array::new(&[rows, 1, width], states));
        recording.notes = notes;
        let times = match time {
            Some(_) => Array::new(&[rows], times),
            None => listed_times(options)?.map_or_else(|| even_times(options, rows), Ok)?,
        };
        // Short times such as 0.5 are exact; those that were cut off show at least five digits.
        Self::new(
            times,
            recording,
            [Some(digits[0]), Some(digits[1]).filter(|digits| digits.0 >= 5)],
        )
    }

    fn new(
        times: Array,
        mut recording: Recording,
        digits: [Option<(i32, i32)>; 2],
    ) -> Result<Self> {
        let precision = [
            Precision::of(recording.arrays(), digits[0]),
            Precision::of([&times].into_iter(), digits[1]),
        ];
        let mut times: Vec<f64> = times.numbers().collect();
        let rows = times.len();
        if let Some(array) = recording.arrays().find(|array| array.shape()[0] != rows) {
            refuse!(Format, "has {} states for {rows} times", array.shape()[0]);
        }
        // Padded logits that went through the sigmoid have become ones.
        let is_padding = |row: &usize| {
            let state = recording.state(*row);
            times[*row] == f64::INFINITY
                && state
                    .first
                    .iter()
                    .chain(&state.upper)
                    .all(|value| value.is_infinite() || *value == 1.0)
        };
        let padding = (0..rows).rev().take_while(is_padding).count();
        times.truncate(rows - padding);
        if padding > 0 {
            recording.notes.push(format!(
                "Dropped {} of padding with infinities at the end.",
                counted(padding, "row")
            ));
        }
        require!(
            times.len() >= 2,
            Format,
            "a trajectory needs two states, and this has {}",
            times.len()
        );
        if let Some(row) =
            (1..times.len()).find(|&row| times[row] < times[row - 1] && times[row - 1].is_finite())
        {
            refuse!(
                Format,
                "row {}: the time {} comes after {}; times must not decrease, and for a table without them give {Dt}",
                row + 1,
                times[row],
                times[row - 1];
                Dt
            );
        }
        Ok(Self { times, recording, precision })
    }

    /// The time of each row.
    pub fn times(&self) -> &[f64] {
        &self.times
    }

    /// The states.
    pub fn recording(&self) -> &Recording {
        &self.recording
    }

    pub(super) fn into_recording(self) -> Recording {
        self.recording
    }

    /// How finely the states were stored.
    pub fn precision(&self) -> Precision {
        self.precision[0]
    }

    /// How far the stored time of a row may lie from the true one.
    pub fn time_error(&self, row: usize) -> f64 {
        self.precision[1].error(self.times[row])
    }
}

fn listed_times(options: &TrajectoryOptions) -> Result<Option<Array>> {
    let Some(Times::File(path)) = &options.times else { return Ok(None) };
    if source::format(path) == "npy" {
        return Array::read(path).map(Some);
    }
    in_file(path, || {
        let bytes = source::bytes(path, limits::FILE_BYTES)?;
        let text = source::decode(&bytes)?;
        let table = Table::open(&text, &TableOptions::default())?;
        let mut numbers = Numbers::new(&TableOptions::default());
        let mut times = Vec::new();
        table.for_each_row(|record| {
            table.cells(record).try_for_each(|(place, cell)| {
                numbers.float(&table, cell, place).map(|number| times.push(number.0))
            })
        })?;
        numbers.finish(&table)?;
        Ok(Some(Array::new(&[times.len()], times)))
    })
}

fn even_times(options: &TrajectoryOptions, rows: usize) -> Result<Array> {
    let Some(Times::Every(step)) = options.times else {
        refuse!(Format, "holds no times; give {Dt} H or {Times} FILE"; Dt, Times)
    };
    require!(step > 0.0 && step.is_finite(), Setting, "{Dt} must be a positive number"; Dt);
    Ok(Array::new(&[rows], (0..rows).map(|row| row as f64 * step).collect()))
}
