//! Which axis of an array is time.

use super::options::{Layout, TrajectoryOptions};
use crate::base::error::{Error, Result, error, refuse, require};
use crate::base::setting::Setting;
use crate::dynamics::Form;
use crate::io::{Array, Arrays};

/// A named array with time in front. `rows` is the number of times, if they are listed.
pub fn time_first(
    name: &str,
    array: Array,
    rows: Option<usize>,
    layout: Option<Layout>,
) -> Result<Array> {
    let shape = array.shape();
    let fits = |extent: Option<&usize>| {
        extent.is_some_and(|extent| rows.is_none_or(|rows| rows == *extent))
    };
    match layout {
        None | Some(Layout::TimeFirst) if fits(shape.first()) => Ok(array),
        None | Some(Layout::TimeLast) if fits(shape.last()) => Ok(array.last_axis_first()),
        _ => refuse!(
            Mismatch,
            "array {name} has shape {shape:?}, without an axis for the {} times",
            rows.unwrap_or(0)
        ),
    }
}

/// Asks about a square first layer, unless upper layers show the time axis, or we wrote the file.
pub fn require_clear(arrays: &Arrays, rows: Option<usize>, layout: Option<Layout>) -> Result<()> {
    let is_settled =
        layout.is_some() || ["version", "W2"].iter().any(|name| arrays.get(name).is_some());
    let is_square = |name: &&str| {
        let shape = arrays.get(name).map(Array::shape);
        matches!(shape, Some(&[a, b]) if a == b && a > 1 && rows.is_none_or(|rows| rows == a))
    };
    match ["logits", "outputs"].into_iter().find(is_square) {
        Some(name) if !is_settled => Err(square().in_array(name)),
        _ => Ok(()),
    }
}

fn square() -> Error {
    error!(
        Ambiguous,
        "is square, so either axis could be time; give {first} or {last}";
        first = Setting::Layout.to("time-first"), last = Setting::Layout.to("time-last")
    )
}

/// A bare array by time, unit and entry.
pub fn by_time_and_unit(
    array: Array,
    times: Option<&Array>,
    options: &TrajectoryOptions,
) -> Result<Array> {
    let shape = array.shape();
    require!(array.texts().is_none() && !shape.contains(&0), Format, "holds no numbers");
    let is_time_last = options.layout == Some(Layout::TimeLast);
    Ok(match *shape {
        [_] => array.with_axis(1).with_axis(1),
        [rows, columns] => match matrix_layout(rows, columns, times, options)? {
            Layout::TimeFirst => array.with_axis(1),
            Layout::TimeLast => array.last_axis_first().with_axis(1),
        },
        [_, _, _] if !is_time_last && options.form == Some(Form::Weights) => array,
        [_, _, _] if !is_time_last => array.swap_axes(1, 2),
        _ => refuse!(
            Format,
            "has shape {shape:?}; a bare array is times x samples, or its transpose"
        ),
    })
}

/// Time comes last if the columns match the times, or without those if the rows match a state.
fn matrix_layout(
    rows: usize,
    columns: usize,
    times: Option<&Array>,
    options: &TrajectoryOptions,
) -> Result<Layout> {
    if let Some(layout) = options.layout {
        return Ok(layout);
    }
    if rows == columns {
        return Err(square());
    }
    let is_time_last =
        times.map_or(options.state_size == Some(rows), |times| times.shape() == [columns]);
    Ok(if is_time_last { Layout::TimeLast } else { Layout::TimeFirst })
}
