//! What a training run says of its steps: which led to each row, on which samples, and at what rate.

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
    /// The steps done at a row.
    pub fn steps_at(&self, row: usize) -> u64 {
        self.steps.as_ref().map_or(row as u64, |steps| steps[row])
    }
}
