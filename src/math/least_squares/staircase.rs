//! Stiff weighted least squares, which stays accurate when the weights differ by any number of digits.
//!
//! In the [`Frame`] of a pivoted QR factorisation, a heavy sample has no coordinate at all along the
//! directions that lighter ones bring, so its rounding cannot drown them. Each normal equation is
//! divided by the weight of its own pivot, in logarithms, so nothing underflows.

use super::frame::Frame;
use super::{Fit, Unit};
use crate::math::linalg::{Tiled, linear, slices};
use crate::math::matrix::{Matrix, Part, View, ViewMut, Write};
use crate::math::number::Ring;
use crate::math::simd;

/// A sample whose log weight is this far below every pivot changes no digit: 36 for the digits of a
/// double, and the rest for the number of such samples and the condition of the equations.
const NEGLIGIBLE: f64 = 55.0;
/// Equations whose pivots are within this range in log share one set of relative weights.
const LOG_RANGE: f64 = 150.0;
/// e^x overflows a little above this.
const LARGEST_EXPONENT: f64 = 700.0;

/// The solver for saturated units.
#[derive(Clone, Debug, Default)]
pub struct Staircase(Option<Box<Work>>);

#[derive(Clone, Debug)]
struct Work {
    /// ln w² of each sample.
    log_weights: Vec<f64>,
    frame: Frame,
    /// The samples that are not negligible.
    relevant: Vec<usize>,
    /// For each equation, the log of what its weights are relative to.
    references: Vec<f64>,
    block: Block,
    /// Column i holds equation i up to its diagonal, and in the last row its right side.
    sums: Matrix<f64>,
    system: Matrix<f64>,
    solution: Vec<f64>,
}

/// Room for some of the relevant samples, with a column for each.
#[derive(Clone, Debug)]
struct Block {
    /// Their coordinates along the directions, and in the last row their values.
    coordinates: Matrix<f64>,
    /// The coordinates times the relative weights.
    weighted: Matrix<f64>,
    exponents: Vec<f64>,
    weights: Vec<f64>,
}

impl Fit<f64> for Staircase {
    fn solve(
        &mut self,
        basis: &Tiled<f64>,
        unit: &Unit<f64>,
        coordinates: &mut [f64],
    ) -> Option<()> {
        let work = self.0.get_or_insert_with(|| Box::new(Work::new(basis)));
        unit.write_log_weights(&mut work.log_weights);
        // A negligible sample must not hide its NaN.
        let has_nan = |values| slices::first_failing(values, |x: &f64| !x.is_nan()).is_some();
        if has_nan(&work.log_weights) || has_nan(unit.values) {
            coordinates.fill(f64::NAN);
            return Some(());
        }
        work.frame.triangulate(basis, &work.log_weights)?;
        work.choose_references();
        work.sum(basis, unit.values);
        work.scale_equations();
        linear::solve(&mut work.system, &mut work.solution)?;
        let solution = View::of_row(&work.solution);
        f64::combine(ViewMut::of_row(coordinates), solution, work.frame.directions(), Write::Set);
        Some(())
    }
}

impl Work {
    fn new(basis: &Tiled<f64>) -> Self {
        let rank = basis.rows();
        let width = basis.buffer_width();
        Self {
            log_weights: vec![0.0; basis.samples()],
            frame: Frame::new(basis),
            relevant: Vec::with_capacity(basis.samples()),
            references: vec![0.0; rank],
            block: Block {
                coordinates: Matrix::filled(rank + 1, width, 0.0),
                weighted: Matrix::filled(rank, width, 0.0),
                exponents: vec![0.0; width],
                weights: vec![0.0; width],
            },
            sums: Matrix::filled(rank + 1, rank, 0.0),
            system: Matrix::filled(rank, rank + 1, 0.0),
            solution: vec![0.0; rank],
        }
    }

    fn choose_references(&mut self) {
        let mut current = f64::INFINITY;
        for (reference, &log_pivot) in self.references.iter_mut().zip(self.frame.log_pivots()) {
            if log_pivot < current - LOG_RANGE {
                current = log_pivot;
            }
            *reference = current;
        }
    }

    fn sum(&mut self, basis: &Tiled<f64>, values: &[f64]) {
        let rank = basis.rows();
        let lightest = self.frame.log_pivots().iter().copied().fold(f64::INFINITY, f64::min);
        let is_relevant = |sample: &usize| self.log_weights[*sample] >= lightest - NEGLIGIBLE;
        self.relevant.clear();
        self.relevant.extend((0..basis.samples()).filter(is_relevant));
        self.sums.values_mut().fill(0.0);
        for samples in self.relevant.chunks(basis.buffer_width()) {
            let block = &mut self.block;
            let width = samples.len();
            let along = ViewMut::new(rank, basis.buffer_width(), block.coordinates.values_mut());
            self.frame.write_coordinates(basis, samples, along);
            for (value, &sample) in block.coordinates.row_mut(rank).iter_mut().zip(samples) {
                *value = values[sample];
            }
            block.weigh(samples, &self.log_weights, &self.references);
            let coordinates = block.coordinates.view().columns(0..width);
            let weighted = block.weighted.view().columns(0..width);
            let (triangle, sides) = self.sums.values_mut().split_at_mut(rank * rank);
            let triangle = ViewMut::new(rank, rank, triangle);
            f64::inner(triangle, coordinates.rows(0..rank), weighted, Write::Add, Part::Upper);
            let own_values = coordinates.rows(rank..rank + 1);
            f64::inner(ViewMut::of_row(sides), own_values, weighted, Write::Add, Part::Whole);
        }
    }

    /// The whole equations, each over its pivot. Past the diagonal they come from the lighter equation,
    /// where they have not underflowed.
    fn scale_equations(&mut self) {
        let rank = self.references.len();
        for (i, &log_pivot) in self.frame.log_pivots().iter().enumerate() {
            let mut factor = (self.references[i] - log_pivot).exp();
            let equation = self.system.row_mut(i);
            for j in (0..=i).chain([rank]) {
                equation[j] = factor * self.sums[(j, i)];
            }
            for (j, entry) in equation[..rank].iter_mut().enumerate().skip(i + 1) {
                if self.references[j] != self.references[j - 1] {
                    factor = (self.references[j] - log_pivot).exp();
                }
                *entry = factor * self.sums[(i, j)];
            }
        }
    }
}

impl Block {
    /// Only spent samples, whose coordinates are zero, can reach the cap on the exponent.
    fn weigh(&mut self, samples: &[usize], log_weights: &[f64], references: &[f64]) {
        let exponents = &mut self.exponents[..samples.len()];
        let weights = &mut self.weights[..samples.len()];
        for (row, &reference) in references.iter().enumerate() {
            if row == 0 || reference != references[row - 1] {
                for (exponent, &sample) in exponents.iter_mut().zip(samples) {
                    *exponent = (log_weights[sample] - reference).min(LARGEST_EXPONENT);
                }
                simd::exponentiate(simd::level(), exponents, weights);
            }
            let weighted = &mut self.weighted.row_mut(row)[..samples.len()];
            slices::assign(weighted, self.coordinates.row(row), weights, |x, weight| x * weight);
        }
    }
}
