//! A lower bound of E on a box, of second order.
//!
//! Each sample's cost gets a parabola or a constant that lies below it over the box's logits. Their
//! sum is a quadratic in the weights, which stays coupled across them, and Lagrange multipliers for the
//! box's sides bound that from below. The sums over samples run in plain `f64`; the most that their
//! rounding can amount to is taken off beforehand.

use super::minorant::{Minorant, Span, Spread, is_blurred, minorant};
use super::multipliers::Multipliers;
use super::perceptron::Perceptron;
use super::search::Cell;
use super::witness::{Node, SampleSet};
use crate::math::linalg::linear::factor_symmetric;
use crate::math::matrix::{Matrix, Part, View, ViewMut, Write};
use crate::math::number::{Enclosure, Interval64, Real, Ring, Sigmoid};

/// A sum of m products of rounded data errs by less than (m + 8) ε times that of their sizes.
pub fn summation_error(terms: usize) -> f64 {
    (terms as f64 + 8.0) * f64::EPSILON
}

/// |D| and D², entry by entry.
pub struct Magnitudes {
    absolute: Matrix<f64>,
    squared: Matrix<f64>,
}

impl Magnitudes {
    pub fn of(perceptron: &Perceptron) -> Self {
        let features = &perceptron.features;
        Self { absolute: features.map(|a| a.abs()), squared: features.map(|a| a * a) }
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
    perceptron: &'a Perceptron,
    magnitudes: &'a Magnitudes,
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
    pub fn new(perceptron: &'a Perceptron, magnitudes: &'a Magnitudes) -> Self {
        let size = perceptron.size();
        let samples = perceptron.targets.len();
        Self {
            perceptron,
            magnitudes,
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
            pairs: perceptron.pairs.scratch(),
            quadratic: Matrix::filled(size, size + 1, 0.0),
            multipliers: Multipliers::new(size),
            system: Matrix::filled(size, size + 1, Interval64::default()),
            inverse_pivots: vec![Interval64::default(); size],
            all_flat: false,
        }
    }

    /// Bounds E on the cell. Less is spent once it is decided whether the bound reaches `enough`.
    pub fn bound(&mut self, cell: &Cell, enough: f64) -> Bound {
        self.extents.set(cell);
        self.fill_logits();
        f64::vectorized(
            self.perceptron.targets.len(),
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
        // Multipliers that overflowed gave no bound.
        if !self.multipliers.values.iter().all(|value| value.is_finite()) {
            return Node::Open;
        }
        let Minorant { slope, curvature, .. } = minorant_rows(&self.minorants);
        let is_flat = |i: usize| self.all_flat || slope[i] == 0.0 && curvature[i] == 0.0;
        let flat = SampleSet::of(&(0..slope.len()).map(is_flat).collect::<Vec<_>>());
        Node::Bound { flat, multipliers: self.multipliers.values.clone() }
    }

    /// Each sample's logit at the centre and its spread, before the allowances for rounding.
    fn fill_logits(&mut self) {
        let samples = self.perceptron.targets.len();
        let Extents { sizes, squared_radii, centre } = &self.extents;
        let Magnitudes { absolute, squared } = self.magnitudes;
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
        write(ViewMut::of_row(logits), View::of_row(centre), &self.perceptron.features);
    }

    #[inline(always)]
    fn fill_minorants(&mut self) {
        let samples = self.perceptron.targets.len();
        let over_weights = summation_error(self.perceptron.size());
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
        let targets = &self.perceptron.targets[..samples];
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
        let size = self.perceptron.size();
        let Minorant { slope, curvature, .. } = minorant_rows(&self.minorants);
        self.perceptron.pairs.write_hessian(curvature, &mut self.pairs, &mut self.quadratic);
        let mut quadratic = self.quadratic.view_mut();
        let gradient = quadratic.columns(size..size + 1);
        let features = self.perceptron.features.view();
        f64::inner(gradient, features, View::of_row(slope), Write::Set, Part::Whole);
        self.multipliers.choose(&self.quadratic, self.extents.radii(), enough - value);
        self.least(value).filter(|least| least.is_finite()).unwrap_or(f64::NEG_INFINITY)
    }

    /// value - ½ gᵀ(H + diag μ)⁻¹g - ½ Σ μ r², if the matrix is positive definite.
    fn least(&mut self, value: f64) -> Option<f64> {
        let size = self.perceptron.size();
        let Self { system, inverse_pivots, .. } = self;
        let multipliers = &self.multipliers.values;
        let radii = self.extents.radii();
        let point = Interval64::point;
        for (entry, &value) in system.values_mut().iter_mut().zip(self.quadratic.values()) {
            *entry = point(value);
        }
        (0..size).for_each(|j| system[(j, j)] = system[(j, j)] + &point(multipliers[j]));
        factor_symmetric(system, inverse_pivots)?;
        let lost = |j: usize| {
            system[(j, size)].square() * &inverse_pivots[j]
                + &(point(radii[j]).square() * &point(multipliers[j]))
        };
        inverse_pivots
            .iter()
            .all(Real::is_positive)
            .then(|| (0..size).fold(point(value), |least, j| least - &(lost(j) * &point(0.5))).low)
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
            let magnitudes = Magnitudes::of(&perceptron);
            let mut network = perceptron.problem.network();
            let mut bounder = Bounder::new(&perceptron, &magnitudes);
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
