//! The simplest of a training set's conserved quantities.

use crate::dynamics::Problem;
use crate::math::exact::Combination;
use num_rational::BigRational;

/// Enough to show the pattern, in a few lines.
const SHOWN: usize = 3;

/// A few independent quantities of each kind that depends on the data, the simplest first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Examples {
    /// Vectors C over the samples with D C = 0. Each first-layer unit keeps Σ Cᵢ zᵢ.
    pub integrals: Vec<Combination>,
    /// Vectors v over the features with vᵀD = 0. Each first-layer unit keeps Σ vᵢ wᵢ.
    pub null_vectors: Vec<Combination>,
}

impl Examples {
    /// Those of this problem's data. There may be none where all would take long to find.
    pub fn of(problem: &Problem) -> Self {
        let rows = problem.set().rows();
        let features = problem.set().features();
        let in_units = |Combination { lines, coefficients }| {
            let term = |(feature, coefficient): (usize, _)| {
                (feature, BigRational::from_integer(coefficient) / features[feature].unit())
            };
            Combination::of(lines.into_iter().zip(coefficients).map(term))
        };
        let among_features = problem.reduction().simplest_among_features(&rows, SHOWN);
        Self {
            integrals: problem.reduction().simplest_among_samples(&rows, SHOWN),
            null_vectors: among_features.into_iter().map(in_units).collect(),
        }
    }
}
