//! The arrays `step`, `batches` and `lr` of a training run.

use crate::base::error::{Result, refuse, require};
use crate::dynamics::{Batches, Precision, Schedule};
use crate::io::{Array, Arrays};

/// What fills up a short batch.
const PADDING: f64 = -1.0;

/// Takes those arrays out, unless one is not valid. `rows` is the number of rows, if it is known.
pub fn take(arrays: &mut Arrays, rows: Option<usize>) -> Result<Schedule> {
    let schedule = Schedule {
        steps: read(arrays, "step", steps)?,
        batches: read(arrays, "batches", batches)?,
        rates: read(arrays, "lr", rates)?,
        rate_error: arrays.get("lr").map_or(0.0, |rates| Precision::of([rates], None).roundoff),
    };
    rows.map_or(Ok(()), |rows| schedule.require_rows(rows))?;
    for name in ["step", "batches", "lr"] {
        arrays.remove(name);
    }
    Ok(schedule)
}

fn read<T>(arrays: &Arrays, name: &str, convert: fn(&Array) -> Result<T>) -> Result<Option<T>> {
    arrays.get(name).map(|array| convert(array).map_err(|error| error.in_array(name))).transpose()
}

fn whole(value: f64) -> Option<u64> {
    (value >= 0.0 && value.fract() == 0.0).then_some(value as u64)
}

fn steps(array: &Array) -> Result<Vec<u64>> {
    let steps: Option<Vec<u64>> = array.numbers().map(whole).collect();
    let Some(steps) = steps else {
        refuse!(Format, "needs a whole number for each row: the steps done there")
    };
    Ok(steps)
}

fn rates(array: &Array) -> Result<Vec<f64>> {
    let rates: Vec<f64> = array.numbers().collect();
    if let Some(step) = rates.iter().position(|rate| !(0.0..f64::INFINITY).contains(rate)) {
        refuse!(Format, "entry {} is {}, which is no learning rate", step + 1, rates[step]);
    }
    Ok(rates)
}

fn batches(array: &Array) -> Result<Batches> {
    let shape = array.shape();
    require!(
        matches!(shape, [_] | [_, _]),
        Format,
        "has shape {shape:?}; it needs a row of samples for each step"
    );
    let width = shape.get(1).copied().unwrap_or(1);
    let mut numbers = array.numbers();
    let mut batches = Batches::default();
    for step in 1..=shape[0] {
        let row = numbers.by_ref().take(width).filter(|&sample| sample != PADDING);
        let samples: Option<Vec<usize>> = row.map(|sample| Some(whole(sample)? as usize)).collect();
        let Some(samples) = samples.filter(|samples| !samples.is_empty()) else {
            refuse!(
                Format,
                "row {step} needs the numbers of its samples, from 0; -1 fills up a short batch"
            )
        };
        batches.push(samples);
    }
    Ok(batches)
}
