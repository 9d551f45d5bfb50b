//! Why the rank is what it is, and what floating point would make of it.

use crate::base::error::Result;
use crate::base::memory;
use crate::dynamics::Problem;
use crate::jobs::examples::Examples;
use crate::math::exact::{Reduction, Relation};
use crate::math::linalg::slices;
use crate::model::{Column, Integers};
use rayon::prelude::*;

/// Multiplications, a few seconds' worth, past which the singular values are not computed.
const SINGULAR_WORK: usize = 200_000_000_000;
/// A multiplication of the SVD takes as long as this many in a SIMD product.
const SVD_COST: usize = 200;
/// The rank of the rounded data can cost the fourth power of the rank, which must stay below this.
const ROUNDED_WORK: usize = 5_000_000_000;

/// What lowers the rank. Features are numbered from 0.
#[derive(Clone, Debug)]
pub struct Rank {
    /// The features that are zero.
    pub zero: Vec<usize>,
    /// Each other dependent feature in terms of the independent ones. None if the rank is N.
    pub relations: Vec<Relation>,
    /// The dependent features whose coefficients would take long to find.
    pub unsolved: Vec<usize>,
    /// `None` if the data is too large for an SVD in doubles.
    pub floats: Option<FloatRank>,
    /// The simplest integrals and laws.
    pub examples: Examples,
}

/// The rank as floating point sees it.
#[derive(Clone, Debug)]
pub struct FloatRank {
    /// The singular values of D that are not exactly zero, falling.
    pub singular_values: Vec<f64>,
    /// NumPy's cut-off.
    pub cutoff: f64,
    /// The number of singular values above it.
    pub rank: usize,
    /// The exact rank of the data after rounding to doubles, where that could be higher and is affordable.
    pub rank_as_doubles: Option<usize>,
}

/// Finds the columns that lower the rank, and the rank that floats would give.
pub fn run(problem: &Problem) -> Rank {
    let features = problem.set().features();
    let is_zero = |feature: usize| features[feature].integers().is_zero();
    let zero = (0..features.len()).filter(|&feature| is_zero(feature)).collect();
    let mut rank = Rank {
        zero,
        relations: Vec::new(),
        unsolved: Vec::new(),
        floats: None,
        examples: Examples::of(problem),
    };
    if problem.integrals() > 0 {
        rank.relations = problem.reduction().quick_relations(&problem.set().rows());
        rank.relations.retain(|relation| !is_zero(relation.feature));
        let is_unsolved = |&feature: &usize| {
            problem.reduction().features().binary_search(&feature).is_err()
                && rank
                    .relations
                    .binary_search_by_key(&feature, |relation| relation.feature)
                    .is_err()
                && !is_zero(feature)
        };
        rank.unsolved = (0..features.len()).filter(is_unsolved).collect();
    }
    rank.floats = singular_values(problem).map(|singular_values| {
        let size = problem.set().samples().max(features.len());
        let cutoff = slices::max_norm(&singular_values) * size as f64 * f64::EPSILON;
        FloatRank {
            rank: singular_values.iter().filter(|value| **value > cutoff).count(),
            rank_as_doubles: rank.as_doubles(problem),
            singular_values,
            cutoff,
        }
    });
    rank
}

fn singular_values(problem: &Problem) -> Option<Vec<f64>> {
    let set = problem.set();
    let rank = problem.reduction().rank();
    let is_affordable = problem.require_floats().is_ok()
        && rank * set.features().len() * (set.samples() + SVD_COST * rank) <= SINGULAR_WORK
        && memory::claim(set.subspace_bytes(rank), "the singular values").is_ok();
    if !is_affordable || rank == 0 {
        return is_affordable.then(Vec::new);
    }
    let coordinates = nalgebra::DMatrix::from(&problem.subspace().coordinates(set.features()));
    let mut values = coordinates.singular_values_unordered().as_slice().to_vec();
    values.sort_by(|a, b| b.total_cmp(a));
    Some(values)
}

impl Rank {
    fn as_doubles(&self, problem: &Problem) -> Option<usize> {
        let features = problem.set().features();
        // Rounding can raise the rank only by breaking a relation, and only between columns that it changes.
        let changes = |column: &Column| {
            !column.unit().is_integer()
                || column.integers().bits() > u64::from(f64::MANTISSA_DIGITS)
        };
        let may_break = |relation: &Relation| {
            let others = relation.terms.iter().map(|(other, _)| *other);
            others.chain([relation.feature]).any(|feature| changes(&features[feature]))
        };
        let may_rise = self.relations.iter().any(may_break)
            || !self.unsolved.is_empty() && features.iter().any(changes);
        if !may_rise || problem.reduction().rank().pow(4) > ROUNDED_WORK {
            return None;
        }
        let rounded: Result<Vec<Column>> =
            features.par_iter().map(|column| Column::of_floats("", column.to_f64())).collect();
        let rounded = rounded.ok()?;
        let rows: Vec<&Integers> = rounded.iter().map(Column::integers).collect();
        Some(Reduction::try_of(&rows).ok()?.rank())
    }
}
