//! What a training run says of its steps: which led to each row, on which samples, and at what rate.

use crate::base::error::{Result, refuse, require};

/// The samples of each step, numbered from 0.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Batches {
    samples: Vec<usize>,
    /// Where each batch ends in `samples`.
    ends: Vec<usize>,
}

impl Batches {
    /// Adds the next step's samples.
    pub fn push(&mut self, samples: impl IntoIterator<Item = usize>) {
        self.samples.extend(samples);
        self.ends.push(self.samples.len());
    }

    /// The number of steps.
    pub fn steps(&self) -> usize {
        self.ends.len()
    }

    /// The samples of a step, counted from 0.
    pub fn of_step(&self, step: usize) -> &[usize] {
        let start = step.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.samples[start..self.ends[step]]
    }

    /// Each step's samples.
    pub fn iter(&self) -> impl Iterator<Item = &[usize]> {
        (0..self.steps()).map(|step| self.of_step(step))
    }
}

/// The arrays `step`, `batches` and `lr` of a run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Schedule {
    /// The steps done at each row. By default 0, 1, 2, …
    pub steps: Option<Vec<u64>>,
    /// By default every step takes all samples.
    pub batches: Option<Batches>,
    /// Each step's learning rate.
    pub rates: Option<Vec<f64>>,
    /// The relative error of those rates, which may have been saved as singles.
    pub rate_error: f64,
}

impl Schedule {
    /// Refuses steps that do not fit so many rows.
    pub(crate) fn require_rows(&self, rows: usize) -> Result<()> {
        let Some(steps) = &self.steps else { return Ok(()) };
        require!(
            steps.len() == rows,
            Mismatch,
            "array step has {} entries for {rows} rows",
            steps.len()
        );
        if let Some(row) = (1..rows).find(|&row| steps[row] < steps[row - 1]) {
            refuse!(
                Format,
                "array step: in row {}, {} comes after {}; steps must not decrease",
                row + 1,
                steps[row],
                steps[row - 1]
            );
        }
        Ok(())
    }

    /// The steps done at a row.
    pub fn steps_at(&self, row: usize) -> u64 {
        self.steps.as_ref().map_or(row as u64, |steps| steps[row])
    }
}
