//! The v with vᵀD = 0, in doubles.

use crate::dynamics::Problem;
use crate::math::exact::Relation;
use crate::math::linalg::{linear, slices};
use crate::math::matrix::{Matrix, Part, View, Write};
use crate::math::number::Ring;
use crate::model::Column;
use num_rational::BigRational;
use num_traits::Signed;

/// One v by its entries that are not zero, the largest of size 1.
type Sparse = Vec<(usize, f64)>;

pub enum NullSpace {
    /// Those that the exact relations among the features give.
    Listed(Vec<Sparse>),
    /// With more features than samples, all that are orthogonal to the samples.
    Complement {
        /// An orthonormal row for each sample, which span them once each feature is multiplied by its scale.
        basis: Matrix<f64>,
        scales: Vec<f64>,
    },
}

fn sparse(features: &[Column], relation: &Relation) -> Sparse {
    let terms = relation
        .terms
        .iter()
        .map(|(feature, coefficient)| (*feature, -coefficient))
        .chain([(relation.feature, relation.multiple.clone())]);
    // The relation is among the columns' integers.
    let exact: Vec<(usize, BigRational)> = terms
        .map(|(feature, coefficient)| {
            let column = &features[feature];
            let entry = BigRational::from(coefficient);
            (feature, if column.integers().is_zero() { entry } else { entry / column.unit() })
        })
        .collect();
    let largest =
        exact.iter().map(|(_, entry)| entry.abs()).max().expect("a relation has its own feature");
    exact
        .iter()
        .map(|(feature, entry)| (*feature, f64::from_ratio(&(entry / &largest), &())))
        .collect()
}

impl NullSpace {
    /// `sizes` are the largest absolute values of the features.
    pub fn of(problem: &Problem, sizes: &[f64]) -> Self {
        let set = problem.set();
        let features = set.features();
        if features.len() <= set.samples() {
            let relations = problem.reduction().quick_relations(&set.rows());
            return Self::Listed(
                relations.iter().map(|relation| sparse(features, relation)).collect(),
            );
        }
        let scales: Vec<f64> =
            sizes.iter().map(|&size| if size > 0.0 { size.recip() } else { 1.0 }).collect();
        let scaled = features.iter().zip(&scales).flat_map(|(column, scale)| {
            column.to_f64().into_iter().map(move |value| value * scale)
        });
        let samples = nalgebra::DMatrix::from_row_iterator(features.len(), set.samples(), scaled);
        Self::Complement { basis: Matrix::from(&samples.qr().q().transpose()), scales }
    }

    /// The number of independent v that it holds.
    pub fn dimension(&self) -> usize {
        match self {
            Self::Listed(vectors) => vectors.len(),
            Self::Complement { basis, .. } => basis.cols() - basis.rows(),
        }
    }

    /// Each row of `matrix` times each v.
    pub fn apply(&self, matrix: View<f64>) -> Vec<f64> {
        match self {
            Self::Listed(vectors) => Self::combine(vectors, matrix, |entry| entry),
            Self::Complement { basis, scales } => {
                let scaled = Matrix::from_fn(matrix.rows, matrix.cols, |unit, feature| {
                    matrix.at(unit, feature) * scales[feature]
                });
                let mut coordinates = Matrix::filled(matrix.rows, basis.rows(), 0.0);
                f64::inner(
                    coordinates.view_mut(),
                    scaled.view(),
                    basis.view(),
                    Write::Set,
                    Part::Whole,
                );
                let rest = slices::difference(
                    scaled.values(),
                    linear::product(coordinates.view(), basis.view(), &()).values(),
                );
                rest.iter().zip(scales.iter().cycle()).map(|(rest, scale)| rest / scale).collect()
            }
        }
    }

    /// The variances of those, from the variances of the entries.
    pub fn variances(&self, variances: View<f64>) -> Vec<f64> {
        match self {
            Self::Listed(vectors) => Self::combine(vectors, variances, |entry| entry * entry),
            // No row of a projection is longer than 1.
            Self::Complement { scales, .. } => {
                let of_unit = |unit| {
                    let largest = slices::largest(
                        variances
                            .row(unit)
                            .iter()
                            .zip(scales)
                            .map(|(variance, scale)| variance * scale * scale),
                    );
                    scales.iter().map(move |scale| 4.0 * largest / (scale * scale))
                };
                (0..variances.rows).flat_map(of_unit).collect()
            }
        }
    }

    fn combine(vectors: &[Sparse], matrix: View<f64>, factor: fn(f64) -> f64) -> Vec<f64> {
        let times = |row: &[f64], vector: &Sparse| {
            vector.iter().map(|&(feature, entry)| factor(entry) * row[feature]).sum()
        };
        (0..matrix.rows)
            .flat_map(|unit| vectors.iter().map(move |vector| times(matrix.row(unit), vector)))
            .collect()
    }
}
