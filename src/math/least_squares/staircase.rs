//! Weighted least squares that stays accurate when the weights differ by any number of digits.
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

/// The solver for saturated units, at ten to twenty times the cost of the normal equations.
#[derive(Clone, Debug, Default)]
pub struct Staircase(Option<Box<Space>>);

#[derive(Clone, Debug)]
struct Space {
    /// Row j holds each sample's coordinate along direction j, once that is chosen; until then the rows
    /// hold the remainders, which each reflection shortens by one.
    rest: Matrix<f64>,
    /// The product of the reflections.
    directions: Matrix<f64>,
    system: Matrix<f64>,
    /// For each sample: 2 log w, the threshold and the square of its remainder, its relative weight.
    per_sample: [Vec<f64>; 5],
    per_direction: [Vec<f64>; 3],
}

impl Fit<f64> for Staircase {
    fn solve(
        &mut self,
        basis: &Tiled<f64>,
        unit: &Unit<f64>,
        coordinates: &mut [f64],
    ) -> Option<()> {
        let rank = basis.rows();
        let samples = basis.samples();
        let space = self.0.get_or_insert_with(|| {
            Box::new(Space {
                rest: Matrix::filled(rank, samples, 0.0),
                directions: Matrix::filled(rank, rank, 0.0),
                system: Matrix::filled(rank, rank + 1, 0.0),
                per_sample: std::array::from_fn(|_| vec![0.0; samples]),
                per_direction: std::array::from_fn(|_| vec![0.0; rank]),
            })
        });
        space.triangulate(basis, unit)?;
        space.form(unit);
        let solution = &mut space.per_direction[0];
        linear::solve(&mut space.system, solution)?;
        f64::combine(
            ViewMut::of_row(coordinates),
            View::of_row(solution),
            space.directions.view(),
            Write::Set,
        );
        Some(())
    }
}

impl Space {
    fn triangulate(&mut self, basis: &Tiled<f64>, unit: &Unit<f64>) -> Option<()> {
        let rank = basis.rows();
        let samples = basis.samples();
        let [log_squares, thresholds, squares, weights, along] = &mut self.per_sample;
        let [mirror, log_pivots, small] = &mut self.per_direction;
        for ((log, &z), &slope) in log_squares.iter_mut().zip(unit.logits).zip(unit.slopes) {
            // Far out, log w = -|z| to the last bit, also where w has underflowed.
            *log = 2.0 * if z.abs() > 40.0 { -z.abs() } else { slope.ln() };
        }
        squares.fill(0.0);
        for row in 0..rank {
            basis.tiles().for_each(|(span, tile)| {
                self.rest.row_mut(row)[span].copy_from_slice(tile.row(row))
            });
            slices::update(squares, self.rest.row(row), |sum, x| *sum += x * x);
            self.directions
                .row_mut(row)
                .iter_mut()
                .enumerate()
                .for_each(|(col, x)| *x = f64::from(row == col));
        }
        slices::update(thresholds, squares, |threshold, square| {
            *threshold = square * DEPENDENT * DEPENDENT
        });
        let mut reference = f64::INFINITY;
        for step in 0..rank {
            let live = || (0..samples).filter(|&i| squares[i] > thresholds[i]);
            let heaviest = live().map(|i| log_squares[i]).reduce(f64::max)?;
            if heaviest < reference - LOG_RANGE {
                reference = heaviest;
                relative_weights(log_squares, reference, along, weights);
            }
            let (pivot, merit) = live()
                .map(|i| (i, weights[i] * squares[i]))
                .reduce(|best, next| if next.1 > best.1 { next } else { best })?;
            log_pivots[step] = reference + merit.ln();
            // The reflection I - u uᵀ that turns the pivot's remainder onto the first remaining axis.
            let mirror = &mut mirror[step..];
            mirror.iter_mut().zip(step..).for_each(|(x, row)| *x = self.rest[(row, pivot)]);
            let length = squares[pivot].sqrt().copysign(mirror[0]);
            mirror[0] += length;
            slices::scale(mirror, (length * mirror[0]).sqrt().recip());
            reflect(&mut self.directions.values_mut()[step * rank..], mirror, small, |_| ());
            let rest = &mut self.rest.values_mut()[step * samples..];
            // Samples that are spent keep a threshold no remainder reaches, and the coordinate zero.
            slices::update(thresholds, squares, |threshold, square| {
                *threshold = if *square > *threshold { *threshold } else { f64::INFINITY }
            });
            squares.fill(0.0);
            reflect(rest, mirror, along, |row| {
                slices::update(squares, row, |sum, x| *sum += x * x)
            });
            slices::update(&mut rest[..samples], thresholds, |x, threshold| {
                *x = if *threshold < f64::INFINITY { *x } else { 0.0 }
            });
        }
        Some(())
    }

    fn form(&mut self, unit: &Unit<f64>) {
        let rank = self.rest.rows();
        let samples = self.rest.cols();
        let [log_squares, _, weighted, weights, scratch] = &mut self.per_sample;
        for (row, &log_pivot) in self.per_direction[1].iter().enumerate() {
            relative_weights(log_squares, log_pivot, scratch, weights);
            slices::assign(weighted, weights, self.rest.row(row), |weight, x| weight * x);
            let (matrix, side) = self.system.row_mut(row).split_at_mut(rank);
            f64::inner(
                ViewMut::of_row(matrix),
                View::of_row(weighted),
                self.rest.view(),
                Write::Set,
                Part::Whole,
            );
            side[0] = slices::dot(weighted, &unit.values[..samples]);
        }
    }
}

/// w² over e^reference. Only spent samples, whose coordinates are zero, can reach the cap.
fn relative_weights(log_squares: &[f64], reference: f64, scratch: &mut [f64], weights: &mut [f64]) {
    slices::update(scratch, log_squares, |exponent, log| *exponent = (log - reference).min(700.0));
    simd::exponentiate(simd::level(), scratch, weights);
}

/// Applies I - u uᵀ to the columns of `rows`, and shows `visit` each new row but the first.
fn reflect(rows: &mut [f64], mirror: &[f64], along: &mut [f64], mut visit: impl FnMut(&[f64])) {
    let cols = along.len();
    f64::combine(
        ViewMut::of_row(along),
        View::of_row(mirror),
        View::new(mirror.len(), cols, rows),
        Write::Set,
    );
    for (index, (row, factor)) in rows.chunks_mut(cols).zip(mirror).enumerate() {
        slices::add_scaled(row, &-factor, along);
        if index > 0 {
            visit(row);
        }
    }
}
