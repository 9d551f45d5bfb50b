//! The run under replay: its rows, and the samples and the rate of each step.

use super::Rounding;
use crate::base::error::{Result, refuse, require};
use crate::base::limits;
use crate::base::progress::Progress;
use crate::dynamics::{Problem, Trajectory};
use crate::math::linalg::slices;
use crate::math::matrix::Matrix;
use crate::model::Column;
use rayon::prelude::*;
use std::sync::OnceLock;

/// Columns that are turned into rows together: a cache line of each sample.
const BAND: usize = 8;

/// The set with a sample in each row, so that a batch is quick to gather.
pub struct Examples {
    pub features: Matrix<f64>,
    pub targets: Matrix<f64>,
    all: Vec<usize>,
}

/// The first `rows` rows of a run of weights. Its steps are counted from 0 at the first row.
pub struct Training<'a> {
    pub problem: &'a Problem,
    pub trajectory: &'a Trajectory,
    pub progress: &'a Progress,
    pub rows: usize,
    pub rounding: Rounding,
    /// For each feature, the size at which standardising it rounds, beyond its own.
    pub feature_offsets: Vec<f64>,
    /// Where the first step lies in `batches` and in `lr`.
    first_batch: usize,
    first_rate: usize,
    examples: OnceLock<Examples>,
}

fn by_sample(columns: &[Column]) -> Matrix<f64> {
    let mut matrix = Matrix::filled(columns[0].integers().len(), columns.len(), 0.0);
    for (band, columns) in columns.chunks(BAND).enumerate() {
        let values: Vec<Vec<f64>> = columns.par_iter().map(Column::to_f64).collect();
        for sample in 0..matrix.rows() {
            let own = &mut matrix.row_mut(sample)[band * BAND..];
            own.iter_mut().zip(&values).for_each(|(entry, values)| *entry = values[sample]);
        }
    }
    matrix
}

impl<'a> Training<'a> {
    pub fn new(
        problem: &'a Problem,
        trajectory: &'a Trajectory,
        rows: usize,
        progress: &'a Progress,
    ) -> Result<Self> {
        let schedule = trajectory.schedule();
        let first = schedule.steps_at(0);
        let last = schedule.steps_at(rows - 1);
        require!(
            last - first <= limits::STEPS,
            Limit,
            "the run passes the limit of {} steps",
            limits::STEPS
        );
        // A list that is long enough starts at step 1; a shorter one, at the first row.
        let start_in = |name: &str, length: usize| {
            require!(
                length as u64 >= last - first,
                Mismatch,
                "array {name} covers {length} steps, and the rows span {}; row 1 is the weights before the first step",
                last - first
            );
            Ok(if length as u64 >= last { first as usize } else { 0 })
        };
        let first_batch = schedule
            .batches
            .as_ref()
            .map_or(Ok(0), |batches| start_in("batches", batches.steps()))?;
        let one_for_each = schedule.rates.as_ref().filter(|rates| rates.len() != 1);
        let first_rate = one_for_each.map_or(Ok(0), |rates| start_in("lr", rates.len()))?;
        let samples = problem.set().samples();
        for (step, batch) in schedule.batches.iter().flat_map(|batches| batches.iter()).enumerate()
        {
            if let Some(sample) = batch.iter().find(|&&sample| sample >= samples) {
                refuse!(
                    Mismatch,
                    "array batches names sample {sample} in row {}, and the training set has 0 to {}",
                    step + 1,
                    samples - 1
                );
            }
        }
        let mut weights = vec![0.0; problem.shape().weights()];
        trajectory.recording().write_row(rows - 1, &mut weights);
        let mut feature_offsets = vec![0.0; problem.set().features().len()];
        if let Some(scaling) = problem.set().scaling().map(|scaling| scaling.to_f64()) {
            slices::assign(&mut feature_offsets, &scaling.means, &scaling.scales, |mean, scale| {
                2.0 * (mean / scale).abs()
            });
        }
        let rounding = Rounding::new(trajectory.precision(), &weights);
        Ok(Self {
            problem,
            trajectory,
            progress,
            rows,
            rounding,
            feature_offsets,
            first_batch,
            first_rate,
            examples: OnceLock::new(),
        })
    }

    /// Call it once before threads do: making it uses the pool.
    pub fn examples(&self) -> &Examples {
        self.examples.get_or_init(|| {
            let set = self.problem.set();
            Examples {
                features: by_sample(set.features()),
                targets: by_sample(set.targets()),
                all: (0..set.samples()).collect(),
            }
        })
    }

    pub fn weights(&self, row: usize) -> Vec<f64> {
        let mut weights = vec![0.0; self.problem.shape().weights()];
        self.write_weights(row, &mut weights);
        weights
    }

    pub fn write_weights(&self, row: usize, weights: &mut [f64]) {
        self.trajectory.recording().write_row(row, weights);
    }

    /// The steps that were done before the first row.
    pub fn earlier_steps(&self) -> u64 {
        self.trajectory.schedule().steps_at(0)
    }

    /// The steps from the first row to this one.
    pub fn steps_to(&self, row: usize) -> usize {
        (self.trajectory.schedule().steps_at(row) - self.earlier_steps()) as usize
    }

    pub fn steps(&self) -> usize {
        self.steps_to(self.rows - 1)
    }

    pub fn has_every_step(&self) -> bool {
        (0..self.rows).all(|row| self.steps_to(row) == row)
    }

    pub fn batch(&self, step: usize) -> &[usize] {
        match &self.trajectory.schedule().batches {
            Some(batches) => batches.of_step(self.first_batch + step),
            None => &self.examples().all,
        }
    }

    pub fn largest_batch(&self) -> usize {
        let batches = self.trajectory.schedule().batches.as_ref();
        batches
            .and_then(|batches| batches.iter().map(<[usize]>::len).max())
            .unwrap_or(self.problem.set().samples())
    }

    pub fn has_rates(&self) -> bool {
        self.trajectory.schedule().rates.is_some()
    }

    /// The run's own rate of a step, or 1 if it has none.
    pub fn rate(&self, step: usize) -> f64 {
        match self.trajectory.schedule().rates.as_deref() {
            None => 1.0,
            Some([constant]) => *constant,
            Some(rates) => rates[self.first_rate + step],
        }
    }
}
