//! The rows that a solver such as Diffrax fills up its output with.

use crate::dynamics::Recording;

/// How many of the last rows are padding: an infinite time, and a state of infinities.
pub fn padded_rows(times: &[f64], recording: &Recording) -> usize {
    // Padded logits that went through the sigmoid have become ones.
    let is_filler = |value: &f64| value.is_infinite() || *value == 1.0;
    let is_padding = |&row: &usize| {
        let state = recording.state(row);
        times[row] == f64::INFINITY && state.first.iter().chain(&state.upper).all(is_filler)
    };
    (0..times.len()).rev().take_while(is_padding).count()
}
