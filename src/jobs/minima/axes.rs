//! New axes for the search of a box, along which correlated features become orthogonal.
//!
//! A cell's bound is as good as its logits are narrow. With correlated features, a cell along the
//! weights' own axes must be tiny in every weight for that, although most directions hardly move a logit.

use super::derivatives::dot;
use super::search::{Root, Space, WIDEST_SIDE};
use super::witness::Axes;
use crate::math::linalg::{linear, slices};
use crate::math::matrix::Matrix;
use crate::math::number::Interval64;
use crate::model::Column;
use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{One, Zero};

/// Each weight counts as a sample whose logit is this at the edge of the box. So a direction that moves
/// no logit is still cut, and a small box keeps its own axes. With 1, nearly dependent features
/// took up to 100 times the cells.
const WALL_LOGIT: f64 = 5.0;
/// The axes change if a cell with the same spread of logits gets this many times the volume. Below it,
/// the cells that cross the walls of the box cost more than is saved.
const LEAST_GAIN: f64 = 2.0;

impl Axes {
    /// `None` if the weights' own axes serve as well.
    pub fn of(space: &Space) -> Option<Self> {
        let matrix = orthogonalising(&space.perceptron.features, &space.sides)?;
        let inverse = inverse(&matrix)?;
        let sides = covering(&inverse, &space.sides)?;
        Some(Self { matrix, inverse: inverse.map(|entry| entry.low), sides })
    }

    /// The features that give the same logits from y. They are combined exactly, and rounded last.
    pub fn features(&self, space: &Space) -> Matrix<f64> {
        let set = space.perceptron.problem.set();
        let size = self.sides.len();
        let along = |axis| combination(set.features(), &column(&self.matrix, axis)).to_f64();
        Matrix::new(size, set.samples(), (0..size).flat_map(along).collect())
    }

    /// Where the search starts, given those features and the half-widths of the box of weights.
    pub fn root(&self, features: &Matrix<f64>, limits: &[f64]) -> Root {
        let mut root = Root::new(self.sides.clone(), features);
        for (weight, limit) in limits.iter().enumerate() {
            for (leverage, entry) in root.leverage.iter_mut().zip(self.matrix.row(weight)) {
                *leverage += entry.abs() * WALL_LOGIT / limit;
            }
        }
        root
    }

    /// About the weights at y.
    pub fn weights(&self, y: &[f64]) -> Vec<f64> {
        (0..y.len()).map(|weight| slices::dot(self.matrix.row(weight), y)).collect()
    }
}

fn column(matrix: &Matrix<f64>, axis: usize) -> Vec<f64> {
    (0..matrix.rows()).map(|row| matrix[(row, axis)]).collect()
}

/// Gram and Schmidt's method, with the longest remainder first. In that order the matrix is triangular
/// with a unit diagonal, and the box of weights is sheared least.
fn orthogonalising(features: &Matrix<f64>, limits: &[f64]) -> Option<Matrix<f64>> {
    let size = limits.len();
    let samples = features.cols();
    let mut vectors = Matrix::from_fn(size, samples + size, |axis, place| match place {
        _ if place < samples => features[(axis, place)],
        _ if place == samples + axis => WALL_LOGIT / limits[axis],
        _ => 0.0,
    });
    let mut axes = Matrix::from_fn(size, size, |axis, weight| f64::from(axis == weight));
    let lengths: Vec<f64> = (0..size).map(|axis| slices::norm(vectors.row(axis))).collect();
    let mut left: Vec<usize> = (0..size).collect();
    let mut gain = 1.0;
    while !left.is_empty() {
        let swings: Vec<f64> =
            left.iter().map(|&axis| slices::norm(vectors.row(axis)) * limits[axis]).collect();
        let pivot = left.remove(slices::place_of_largest(&swings));
        let vector = vectors.row(pivot).to_vec();
        let direction = axes.row(pivot).to_vec();
        let square = slices::dot(&vector, &vector);
        gain *= lengths[pivot] / square.sqrt();
        for &axis in &left {
            let factor = -slices::dot(vectors.row(axis), &vector) / square;
            slices::add_scaled(vectors.row_mut(axis), &factor, &vector);
            slices::add_scaled(axes.row_mut(axis), &factor, &direction);
        }
    }
    (gain >= LEAST_GAIN && axes.values().iter().all(|entry| entry.is_finite()))
        .then(|| Matrix::from_fn(size, size, |weight, axis| axes[(axis, weight)]))
}

/// An enclosure of the inverse. `None` if doubles cannot show that there is one.
fn inverse(matrix: &Matrix<f64>) -> Option<Matrix<Interval64>> {
    let size = matrix.rows();
    let mut columns = Matrix::filled(size, size, Interval64::default());
    for weight in 0..size {
        let mut system = Matrix::from_fn(size, size + 1, |row, axis| {
            Interval64::point(if axis < size {
                matrix[(row, axis)]
            } else {
                f64::from(row == weight)
            })
        });
        linear::solve(&mut system, columns.row_mut(weight))?;
    }
    Some(Matrix::from_fn(size, size, |axis, weight| columns[(weight, axis)]))
}

/// The most that each y can be while the weights are within ±`limits`.
fn covering(inverse: &Matrix<Interval64>, limits: &[f64]) -> Option<Vec<f64>> {
    let weights: Vec<_> = limits.iter().map(|&high| Interval64 { low: -high, high }).collect();
    let sides = (0..limits.len()).map(|axis| dot(inverse.row(axis), &weights).magnitude());
    sides.map(|side| (side <= WIDEST_SIDE).then_some(side)).collect()
}

/// Σ factor · column, exactly.
fn combination(columns: &[Column], factors: &[f64]) -> Column {
    let in_units = |(column, &factor): (&Column, &f64)| {
        BigRational::from_float(factor).expect("the axes are finite") * column.unit()
    };
    let factors: Vec<BigRational> = columns.iter().zip(factors).map(in_units).collect();
    let common = factors.iter().fold(BigInt::one(), |common, factor| common.lcm(factor.denom()));
    let mut sums = vec![BigInt::zero(); columns[0].integers().len()];
    for (column, factor) in
        columns.iter().zip(&factors).filter(|(_, factor)| !Zero::is_zero(*factor))
    {
        let whole = factor.numer() * (&common / factor.denom());
        sums.iter_mut().zip(column.integers().iter()).for_each(|(sum, x)| *sum += x * &whole);
    }
    Column::of_parts(BigRational::new(BigInt::one(), common), sums.into())
}
