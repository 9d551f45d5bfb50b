//! The times of a file that holds none.

use super::options::{Times, TrajectoryOptions};
use crate::base::error::{Result, refuse};
use crate::base::range::require_positive;
use crate::base::setting::Setting;
use crate::io::table::{Numbers, Table, TableOptions};
use crate::io::{Array, source};

/// The times that the options list, or those in the file that they name.
pub fn listed(options: &TrajectoryOptions) -> Result<Option<Array>> {
    match &options.times {
        Some(Times::Listed(times)) => Ok(Some(times.clone())),
        Some(Times::File(path)) if source::format(path) == "npy" => Array::read(path).map(Some),
        Some(Times::File(path)) => source::parse_text(path, parse).map(Some),
        Some(Times::Every(_)) | None => Ok(None),
    }
}

fn parse(text: &str) -> Result<Array> {
    let table = Table::open(text, &TableOptions::default())?;
    let mut numbers = Numbers::new(&table);
    let mut times = Vec::new();
    table.for_each_row(|record| {
        for (place, cell) in table.cells(record) {
            times.push(numbers.float(cell, place)?.value);
        }
        Ok(())
    })?;
    numbers.finish()?;
    Ok(Array::new(&[times.len()], times))
}

/// The listed times, or else so many at the step that the options give.
pub fn or_even(listed: Option<Array>, rows: usize, options: &TrajectoryOptions) -> Result<Array> {
    if let Some(times) = listed {
        return Ok(times);
    }
    let Some(Times::Every(step)) = options.times else {
        refuse!(
            Ambiguous,
            "holds no times; give {step} or {file}";
            step = Setting::Dt.to("H"), file = Setting::Times.to("FILE")
        )
    };
    require_positive(Setting::Dt, step)?;
    Ok(Array::new(&[rows], (0..rows).map(|row| row as f64 * step).collect()))
}
