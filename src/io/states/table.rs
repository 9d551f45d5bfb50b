//! A trajectory as a table of text: a column of times, and one for each entry of the state.

use super::options::TrajectoryOptions;
use crate::base::error::{Result, error, require};
use crate::base::setting::Setting;
use crate::dynamics::{Digits, Recording, RecordingNote};
use crate::io::Array;
use crate::io::table::{Float, Numbers, Table, TableOptions, guess};

/// Short times such as 0.5 are exact. Those that were cut off show at least so many digits.
const CUT_OFF_DIGITS: i32 = 5;

/// The digits of numbers that were read from text.
#[derive(Default)]
pub struct Printed {
    pub states: Option<Digits>,
    pub times: Option<Digits>,
}

pub struct Contents {
    /// Unless the options give them.
    pub times: Option<Array>,
    pub rows: usize,
    pub recording: Recording,
    pub printed: Printed,
}

#[derive(Default)]
struct Floats {
    values: Vec<f64>,
    digits: Digits,
}

impl Floats {
    fn push(&mut self, float: Float) {
        self.values.push(float.value);
        self.digits.include(float.digits);
    }
}

pub fn read(text: &str, options: &TrajectoryOptions) -> Result<Contents> {
    // Lines that are skipped in the data may be rows here, so its layout is only the second try.
    let marks = TableOptions { decimal: options.data_table.decimal, ..TableOptions::default() };
    let own = options.table.or(&marks);
    let shared = options.table.or(&options.data_table);
    read_as(text, &own, options).or_else(|error| {
        let second = (shared != own).then(|| read_as(text, &shared, options).ok());
        second.flatten().ok_or(error.renamed(of_run))
    })
}

/// The setting that is for the trajectory's table alone.
pub fn of_run(setting: Setting) -> Setting {
    match setting {
        Setting::Separator => Setting::RunSeparator,
        Setting::Decimal => Setting::RunDecimal,
        Setting::Header => Setting::RunHeader,
        Setting::Skip => Setting::RunSkip,
        other => other,
    }
}

fn read_as(text: &str, layout: &TableOptions, options: &TrajectoryOptions) -> Result<Contents> {
    let table = Table::open(text, layout)?;
    let columns: Vec<usize> =
        (0..table.width()).filter(|column| !table.dialect.left_out.contains(column)).collect();
    let time_column = time_column(&table, &columns, options)?;
    let mut numbers = Numbers::new(&table);
    let mut states = Floats::default();
    let mut times = Floats::default();
    let mut notes = table.for_each_row(|record| {
        for (place, cell) in table.cells(record) {
            let floats = if Some(place.column) == time_column { &mut times } else { &mut states };
            floats.push(numbers.float(cell, place)?);
        }
        Ok(())
    })?;
    notes.extend(numbers.finish()?);
    let width = columns.len() - usize::from(time_column.is_some());
    if width == 0 {
        let error = error!(Format, "a trajectory needs a column for each sample beside the time");
        return Err(error.at(1, 2, None));
    }
    let rows = states.values.len() / width;
    let mut recording = Recording::of_layer(
        options.form.unwrap_or_default(),
        Array::new(&[rows, 1, width], states.values),
    );
    recording.notes = notes.into_iter().map(RecordingNote::Table).collect();
    let printed = Printed {
        states: Some(states.digits),
        times: (times.digits.significant >= CUT_OFF_DIGITS).then_some(times.digits),
    };
    let times = time_column.map(|_| Array::new(&[rows], times.values));
    Ok(Contents { times, rows, recording, printed })
}

/// The one that is named so, or else the first, unless the options give the times.
fn time_column(
    table: &Table,
    columns: &[usize],
    options: &TrajectoryOptions,
) -> Result<Option<usize>> {
    let named =
        columns.iter().find(|&&column| guess::is_time_heading(&table.dialect.names[column]));
    require!(
        named.is_none() || options.times.is_none(),
        Setting,
        "has its own column of times; leave out {Dt} and {Times}";
        Dt, Times
    );
    Ok(named.or(columns.first()).copied().filter(|_| options.times.is_none()))
}
