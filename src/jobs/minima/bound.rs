//! A lower bound of E on a box, of second order.
//!
//! Each sample's cost gets a parabola or a constant that lies below it over the box's logits. Their
//! sum is a quadratic in the weights, which stays coupled across them, and Lagrange multipliers for the
//! box's sides bound that from below. The sums over samples run in plain `f64`; the most that their
//! rounding can amount to is taken off beforehand.

use super::hessian::FeaturePairs;
use super::minorant::{Minorant, Span, Spread, is_blurred, minorant};
use super::multipliers::Multipliers;
use super::search::Cell;
use super::walls::Walls;
use super::witness::{Node, SampleSet};
use crate::math::linalg::linear::factor_symmetric;
use crate::math::matrix::{Matrix, Part, View, ViewMut, Write};
use crate::math::number::{Enclosure, Interval64, Real, Ring, Sigmoid};

/// A sum of m products of rounded data errs by less than (m + 8) ε times that of their sizes.
pub fn summation_error(terms: usize) -> f64 {
    (terms as f64 + 8.0) * f64::EPSILON
}

/// The samples along the axes of the cells.
pub struct Samples<'a> {
    /// D, each entry within two roundings of its value.
    features: Matrix<f64>,
    /// |D| and D², entry by entry.
    absolute: Matrix<f64>,
    squared: Matrix<f64>,
    pairs: FeaturePairs<f64>,
    targets: &'a [Interval64],
}

impl<'a> Samples<'a> {
    pub fn new(features: Matrix<f64>, targets: &'a [Interval64]) -> Self {
        Self {
            absolute: features.map(|a| a.abs()),
            squared: features.map(|a| a * a),
            pairs: FeaturePairs::of(features.view()),
            features,
            targets,
        }
    }
}

/// What is known of E on a cell.
pub struct Bound {
    pub lower: f64,
    /// About E at the centre.
    pub centre: f64,
}

/// A cell, with an entry for each weight.
struct Extents {
    /// The radii and then the sizes of the centre, which are both multiplied by |D|.
    sizes: Vec<f64>,
    squared_radii: Vec<f64>,
    centre: Vec<f64>,
}

impl Extents {
    fn set(&mut self, cell: &Cell) {
        let [radii, sizes] = rows_mut(&mut self.sizes, self.centre.len());
        for (j, (centre, radius)) in cell.centred().enumerate() {
            radii[j] = radius;
            sizes[j] = centre.abs();
            self.squared_radii[j] = radius * radius;
            self.centre[j] = centre;
        }
    }

    fn radii(&self) -> &[f64] {
        &self.sizes[..self.centre.len()]
    }
}

/// The scratch space of the bounds, and what the last one rests on.
pub struct Bounder<'a> {
    samples: &'a Samples<'a>,
    /// Those of the box of weights, if the cells lie along other axes.
    walls: Option<Walls<'a>>,
    /// A weight that is outside the box in all of the last cell.
    outside: Option<usize>,
    extents: Extents,
    /// These three hold a row of samples for each field of a [`Span`].
    logits: Vec<f64>,
    outputs: Vec<f64>,
    slopes: Vec<f64>,
    /// A row for each field of a [`Spread`].
    spreads: Matrix<f64>,
    /// A row for each field of a [`Minorant`].
    minorants: Matrix<f64>,
    pairs: Vec<f64>,
    /// [H | g].
    quadratic: Matrix<f64>,
    multipliers: Multipliers,
    /// [H + diag μ | g] as it is factored, and the inverses of its pivots.
    system: Matrix<Interval64>,
    inverse_pivots: Vec<Interval64>,
    /// Whether the last bound took a constant for every sample.
    all_flat: bool,
}

impl<'a> Bounder<'a> {
    pub fn new(data: &'a Samples, walls: Option<Walls<'a>>) -> Self {
        let size = data.features.rows();
        let samples = data.targets.len();
        Self {
            samples: data,
            walls,
            outside: None,
            extents: Extents {
                sizes: vec![0.0; 2 * size],
                squared_radii: vec![0.0; size],
                centre: vec![0.0; size],
            },
            logits: vec![0.0; 3 * samples],
            outputs: vec![0.0; 3 * samples],
            slopes: vec![0.0; 3 * samples],
            spreads: Matrix::filled(3, samples, 0.0),
            minorants: Matrix::filled(5, samples, 0.0),
            pairs: data.pairs.scratch(),
            quadratic: Matrix::filled(size, size + 1, 0.0),
            multipliers: Multipliers::new(size),
            system: Matrix::filled(size, size + 1, Interval64::default()),
            inverse_pivots: vec![Interval64::default(); size],
            all_flat: false,
        }
    }

    /// Bounds E on the part of the cell that is in the box. Less is spent once it is decided whether the bound reaches `enough`.
    pub fn bound(&mut self, cell: &Cell, enough: f64) -> Bound {
        self.extents.set(cell);
        let Self { walls, extents, .. } = self;
        self.outside =
            walls.as_mut().and_then(|walls| walls.enter(&extents.centre, extents.radii()));
        if self.outside.is_some() {
            return Bound { lower: f64::INFINITY, centre: f64::INFINITY };
        }
        self.fill_logits();
        f64::vectorized(
            self.samples.targets.len(),
            #[inline(always)]
            || self.fill_minorants(),
        );
        let minorants = minorant_rows(&self.minorants);
        let value: f64 = minorants.value.iter().sum();
        let centre: f64 = minorants.cost.iter().sum();
        let level: f64 = minorants.level.iter().sum();
        let coupled = if level < enough { self.coupled(value, enough) } else { f64::NEG_INFINITY };
        self.all_flat = level > coupled;
        if self.all_flat {
            self.multipliers.choose_negligible(self.extents.radii());
        }
        Bound { lower: if self.all_flat { level } else { coupled }, centre }
    }

    /// What shows the last bound.
    pub fn witness(&self) -> Node {
        if let Some(weight) = self.outside {
            return Node::Outside(weight);
        }
        let walls =
            self.walls.as_ref().filter(|_| !self.all_flat).map_or(&[][..], Walls::multipliers);
        // Multipliers that overflowed gave no bound.
        if !self.multipliers.values.iter().chain(walls).all(|value| value.is_finite()) {
            return Node::Open;
        }
        let Minorant { slope, curvature, .. } = minorant_rows(&self.minorants);
        let is_flat = |i: usize| self.all_flat || slope[i] == 0.0 && curvature[i] == 0.0;
        let flat = SampleSet::of(&(0..slope.len()).map(is_flat).collect::<Vec<_>>());
        Node::Bound { flat, multipliers: self.multipliers.values.clone(), walls: walls.into() }
    }

    /// Each sample's logit at the centre and its spread, before the allowances for rounding.
    fn fill_logits(&mut self) {
        let samples = self.samples.targets.len();
        let Extents { sizes, squared_radii, centre } = &self.extents;
        let Samples { absolute, squared, .. } = self.samples;
        let (reaches_and_errors, variances) = self.spreads.values_mut().split_at_mut(2 * samples);
        let [_, logits, _] = rows_mut(&mut self.logits, samples);
        let write =
            |out, left, right: &Matrix<f64>| f64::combine(out, left, right.view(), Write::Set);
        write(
            ViewMut::new(2, samples, reaches_and_errors),
            View::new(2, centre.len(), sizes),
            absolute,
        );
        write(ViewMut::of_row(variances), View::of_row(squared_radii), squared);
        write(ViewMut::of_row(logits), View::of_row(centre), &self.samples.features);
    }

    #[inline(always)]
    fn fill_minorants(&mut self) {
        let samples = self.samples.targets.len();
        let over_weights = summation_error(self.samples.features.rows());
        let over_samples = summation_error(samples);
        let [below, at, above] = rows_mut(&mut self.logits, samples);
        let [reach, error, variance] = rows_mut(self.spreads.values_mut(), samples);
        for i in 0..samples {
            reach[i] = reach[i] * (1.0 + over_weights) + f64::MIN_POSITIVE;
            error[i] = over_weights * (error[i] + reach[i]);
            // Twice the error also covers the rounding of these sums.
            let blur = if is_blurred(at[i], reach[i], error[i]) { 2.0 * error[i] } else { 0.0 };
            below[i] = at[i] - (reach[i] + blur);
            above[i] = at[i] + (reach[i] + blur);
        }
        f64::activate(&self.logits, &mut self.outputs, &mut self.slopes);
        let z = span_rows(&self.logits, samples);
        let y = span_rows(&self.outputs, samples);
        let s = span_rows(&self.slopes, samples);
        let [value, slope, curvature, cost, level] = rows_mut(self.minorants.values_mut(), samples);
        let targets = &self.samples.targets[..samples];
        for i in 0..samples {
            let spread = Spread { reach: reach[i], error: error[i], variance: variance[i] };
            let found = minorant(z.at(i), y.at(i), s.at(i), spread, targets[i], over_samples);
            value[i] = found.value;
            slope[i] = found.slope;
            curvature[i] = found.curvature;
            cost[i] = found.cost;
            level[i] = found.level;
        }
    }

    /// The bound from the sum of the minorants, whose constant is `value`.
    fn coupled(&mut self, value: f64, enough: f64) -> f64 {
        let size = self.samples.features.rows();
        let Minorant { slope, curvature, .. } = minorant_rows(&self.minorants);
        self.samples.pairs.write_hessian(curvature, &mut self.pairs, &mut self.quadratic);
        let mut quadratic = self.quadratic.view_mut();
        let gradient = quadratic.columns(size..size + 1);
        let features = self.samples.features.view();
        f64::inner(gradient, features, View::of_row(slope), Write::Set, Part::Whole);
        self.multipliers.choose(
            &self.quadratic,
            self.extents.radii(),
            self.walls.as_mut(),
            enough - value,
        );
        self.least(value).filter(|least| least.is_finite()).unwrap_or(f64::NEG_INFINITY)
    }

    /// value - ½ gᵀ(H + diag μ)⁻¹g - ½ Σ μ r², if the matrix is positive definite.
    /// The walls add to the value and to g.
    fn least(&mut self, value: f64) -> Option<f64> {
        let size = self.samples.features.rows();
        let Self { system, inverse_pivots, .. } = self;
        let multipliers = &self.multipliers.values;
        let radii = self.extents.radii();
        let point = Interval64::point;
        for (entry, &value) in system.values_mut().iter_mut().zip(self.quadratic.values()) {
            *entry = point(value);
        }
        (0..size).for_each(|j| system[(j, j)] = system[(j, j)] + &point(multipliers[j]));
        let mut value = point(value);
        if let Some(walls) = &self.walls {
            value = value + &walls.value();
            (0..size).for_each(|j| system[(j, size)] = system[(j, size)] + &walls.slope(j));
        }
        factor_symmetric(system, inverse_pivots)?;
        let lost = |j: usize| {
            system[(j, size)].square() * &inverse_pivots[j]
                + &(point(radii[j]).square() * &point(multipliers[j]))
        };
        inverse_pivots
            .iter()
            .all(Real::is_positive)
            .then(|| (0..size).fold(value, |least, j| least - &(lost(j) * &point(0.5))).low)
    }
}

#[inline(always)]
fn rows_mut<const COUNT: usize>(values: &mut [f64], length: usize) -> [&mut [f64]; COUNT] {
    let mut rows = values.chunks_exact_mut(length);
    std::array::from_fn(|_| &mut rows.next().expect("a row for each")[..length])
}

#[inline(always)]
fn span_rows(values: &[f64], samples: usize) -> Span<&[f64]> {
    let (below, rest) = values.split_at(samples);
    let (centre, rest) = rest.split_at(samples);
    Span { below, centre, above: &rest[..samples] }
}

#[inline(always)]
fn minorant_rows(minorants: &Matrix<f64>) -> Minorant<&[f64]> {
    let [value, slope, curvature, cost, level] = std::array::from_fn(|row| minorants.row(row));
    Minorant { value, slope, curvature, cost, level }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Random;
    use crate::dynamics::Problem;
    use crate::jobs::minima::SigmoidPerceptron;
    use crate::jobs::minima::perceptron::Perceptron;
    use crate::model::TrainingSet;

    #[test]
    fn the_bound_lies_below_the_cost_and_closes_in_on_it() {
        crate::math::simd::tests::on_each_level(|| {
            let mut random = Random::new(0, 0);
            let [features, targets] =
                [3, 1].map(|cols| nalgebra::DMatrix::from_fn(21, cols, |_, _| random.normal()));
            let set = TrainingSet::from_matrices(&features, &targets).unwrap();
            let problem = Problem::new(set, &[]).unwrap();
            let perceptron =
                Perceptron::new(SigmoidPerceptron::of(&problem).unwrap(), vec![0, 1, 2]);
            let samples = Samples::new(perceptron.features.clone(), &perceptron.targets);
            let mut network = perceptron.problem.network();
            let mut bounder = Bounder::new(&samples, None);
            for radius in [3.0, 0.5, 0.1, 1e-3].repeat(50) {
                let cell = Cell::new(
                    (0..3)
                        .map(|_| 2.0 * random.normal())
                        .map(|x| Interval64 { low: x - radius, high: x + radius })
                        .collect(),
                );
                // Half of the coordinates drawn lie on a face.
                let mut draw = |side: &Interval64| {
                    random.uniform(side.low - radius, side.high + radius).clamp(side.low, side.high)
                };
                let least = (0..500)
                    .map(|_| network.cost_at(&cell.sides.iter().map(&mut draw).collect::<Vec<_>>()))
                    .fold(f64::INFINITY, f64::min);
                let bound = bounder.bound(&cell, least).lower;
                assert!(
                    bound <= least && (radius > 1e-3 || bound > least - 1e-3),
                    "{bound} against {least}"
                );
            }
        });
    }
}
