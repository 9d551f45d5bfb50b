//! Stiff weighted least squares, by a Householder QR factorisation with column pivoting. It stays
//! accurate when the weights differ by any number of digits.
//!
//! The unweighted samples are triangulated, heaviest remainder first, and a remainder that is only
//! rounding becomes exactly zero. A heavy sample then has no coordinate at all along the directions
//! that lighter ones bring, so its rounding cannot drown them. Each normal equation is divided by the
//! weight of its own pivot, in logarithms, so nothing underflows.

use super::{Fit, Unit};
use crate::math::linalg::{Tiled, linear, slices};
use crate::math::matrix::{Matrix, Part, View, ViewMut, Write};
use crate::math::number::Ring;
use crate::math::simd;

/// A remainder below this share of its sample's length is rounding.
const DEPENDENT: f64 = 1e-11;
/// Squared weights are formed relative to a reference, afresh when pivots fall this far below it in log.
const LOG_RANGE: f64 = 150.0;
/// e^x overflows a little above this.
const LARGEST_EXPONENT: f64 = 700.0;

/// The solver for saturated units, at ten to twenty times the cost of the normal equations.
#[derive(Clone, Debug, Default)]
pub struct Staircase(Option<Box<Factorisation>>);

#[derive(Clone, Debug)]
struct Factorisation {
    /// Row j holds each sample's coordinate along direction j, once that is chosen; until then the rows
    /// hold the remainders, which each reflection shortens by one.
    rest: Matrix<f64>,
    /// The product of the reflections.
    directions: Matrix<f64>,
    /// The scaled normal equations along those directions, with their right side.
    system: Matrix<f64>,
    by_sample: BySample,
    by_direction: ByDirection,
}

#[derive(Clone, Debug)]
struct BySample {
    /// 2 log w.
    log_weights: Vec<f64>,
    /// w² over a reference.
    weights: Vec<f64>,
    /// The squared length of the remainder.
    squares: Vec<f64>,
    /// The square at which the remainder is only rounding. Infinite once the sample is spent.
    thresholds: Vec<f64>,
    scratch: Vec<f64>,
}

#[derive(Clone, Debug)]
struct ByDirection {
    /// The log of the pivot's w² times its squared remainder.
    log_pivots: Vec<f64>,
    /// The Householder vector u of the current reflection.
    reflector: Vec<f64>,
    scratch: Vec<f64>,
}

impl Fit<f64> for Staircase {
    fn solve(
        &mut self,
        basis: &Tiled<f64>,
        unit: &Unit<f64>,
        coordinates: &mut [f64],
    ) -> Option<()> {
        let qr = self.0.get_or_insert_with(|| Box::new(Factorisation::new(basis)));
        qr.load(basis, unit);
        qr.triangulate()?;
        qr.form(unit);
        let solution = &mut qr.by_direction.scratch;
        linear::solve(&mut qr.system, solution)?;
        f64::combine(
            ViewMut::of_row(coordinates),
            View::of_row(solution),
            qr.directions.view(),
            Write::Set,
        );
        Some(())
    }
}

impl Factorisation {
    fn new(basis: &Tiled<f64>) -> Self {
        let rank = basis.rows();
        let samples = basis.samples();
        Self {
            rest: Matrix::filled(rank, samples, 0.0),
            directions: Matrix::filled(rank, rank, 0.0),
            system: Matrix::filled(rank, rank + 1, 0.0),
            by_sample: BySample {
                log_weights: vec![0.0; samples],
                weights: vec![0.0; samples],
                squares: vec![0.0; samples],
                thresholds: vec![0.0; samples],
                scratch: vec![0.0; samples],
            },
            by_direction: ByDirection {
                log_pivots: vec![0.0; rank],
                reflector: vec![0.0; rank],
                scratch: vec![0.0; rank],
            },
        }
    }

    /// Starts from the whole samples, and no reflection.
    fn load(&mut self, basis: &Tiled<f64>, unit: &Unit<f64>) {
        let BySample { log_weights, squares, thresholds, .. } = &mut self.by_sample;
        for ((log, &z), &slope) in log_weights.iter_mut().zip(unit.logits).zip(unit.slopes) {
            *log = 2.0 * (unit.log_slope)(z, slope);
        }
        squares.fill(0.0);
        self.directions.values_mut().fill(0.0);
        for row in 0..basis.rows() {
            for (span, tile) in basis.tiles() {
                self.rest.row_mut(row)[span].copy_from_slice(tile.row(row));
            }
            slices::update(squares, self.rest.row(row), |sum, x| *sum += x * x);
            self.directions[(row, row)] = 1.0;
        }
        slices::update(thresholds, squares, |threshold, square| {
            *threshold = square * DEPENDENT * DEPENDENT
        });
    }

    /// `None` if the samples run out before the directions do.
    fn triangulate(&mut self) -> Option<()> {
        let mut reference = f64::INFINITY;
        for step in 0..self.rest.rows() {
            let BySample { log_weights, weights, squares, thresholds, scratch } =
                &mut self.by_sample;
            let live = || (0..squares.len()).filter(|&i| squares[i] > thresholds[i]);
            let heaviest = live().map(|i| log_weights[i]).reduce(f64::max)?;
            if heaviest < reference - LOG_RANGE {
                reference = heaviest;
                relative_weights(log_weights, reference, scratch, weights);
            }
            let pivot = live()
                .map(|sample| Pivot { sample, merit: weights[sample] * squares[sample] })
                .reduce(|best, next| if next.merit > best.merit { next } else { best })?;
            self.by_direction.log_pivots[step] = reference + pivot.merit.ln();
            self.eliminate(step, pivot.sample);
        }
        Some(())
    }

    /// Applies the reflection I - u uᵀ that turns the pivot's remainder onto the axis `step`.
    fn eliminate(&mut self, step: usize, pivot: usize) {
        let rank = self.rest.rows();
        let samples = self.rest.cols();
        let BySample { squares, thresholds, scratch, .. } = &mut self.by_sample;
        let u = &mut self.by_direction.reflector[step..];
        u.iter_mut().zip(step..).for_each(|(x, row)| *x = self.rest[(row, pivot)]);
        let length = squares[pivot].sqrt().copysign(u[0]);
        u[0] += length;
        slices::scale(u, (length * u[0]).sqrt().recip());
        let directions = &mut self.directions.values_mut()[step * rank..];
        reflect(directions, u, &mut self.by_direction.scratch, |_| ());
        let rest = &mut self.rest.values_mut()[step * samples..];
        // Samples that are spent keep a threshold no remainder reaches, and the coordinate zero.
        slices::update(thresholds, squares, |threshold, square| {
            *threshold = if *square > *threshold { *threshold } else { f64::INFINITY }
        });
        squares.fill(0.0);
        reflect(rest, u, scratch, |row| slices::update(squares, row, |sum, x| *sum += x * x));
        slices::update(&mut rest[..samples], thresholds, |x, threshold| {
            *x = if *threshold < f64::INFINITY { *x } else { 0.0 }
        });
    }

    /// The normal equations, each over the weight of its pivot.
    fn form(&mut self, unit: &Unit<f64>) {
        let rank = self.rest.rows();
        let samples = self.rest.cols();
        let BySample { log_weights, weights, scratch, .. } = &mut self.by_sample;
        for (row, &log_pivot) in self.by_direction.log_pivots.iter().enumerate() {
            relative_weights(log_weights, log_pivot, scratch, weights);
            slices::multiply(weights, self.rest.row(row));
            let (matrix, side) = self.system.row_mut(row).split_at_mut(rank);
            f64::inner(
                ViewMut::of_row(matrix),
                View::of_row(weights),
                self.rest.view(),
                Write::Set,
                Part::Whole,
            );
            side[0] = slices::dot(weights, &unit.values[..samples]);
        }
    }
}

struct Pivot {
    sample: usize,
    /// Its relative w² times its squared remainder.
    merit: f64,
}

/// w² over e^reference. Only spent samples, whose coordinates are zero, can reach the cap.
fn relative_weights(log_weights: &[f64], reference: f64, scratch: &mut [f64], weights: &mut [f64]) {
    slices::update(scratch, log_weights, |exponent, log| {
        *exponent = (log - reference).min(LARGEST_EXPONENT)
    });
    simd::exponentiate(simd::level(), scratch, weights);
}

/// Applies I - u uᵀ to the columns of `rows`, and shows `visit` each new row but the first.
fn reflect(rows: &mut [f64], u: &[f64], along: &mut [f64], mut visit: impl FnMut(&[f64])) {
    let cols = along.len();
    f64::combine(
        ViewMut::of_row(along),
        View::of_row(u),
        View::new(u.len(), cols, rows),
        Write::Set,
    );
    for (index, (row, factor)) in rows.chunks_mut(cols).zip(u).enumerate() {
        slices::add_scaled(row, &-factor, along);
        if index > 0 {
            visit(row);
        }
    }
}
