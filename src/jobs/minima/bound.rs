//! A lower bound of E on a box, of second order.
//!
//! Each sample's cost gets a parabola or a constant that lies below it over the box's logits. Their
//! sum is a quadratic in the weights, which stays coupled across them, and Lagrange multipliers for the
//! box's sides bound that from below. The sums over samples run in plain `f64`; the most that their
//! rounding can amount to is taken off beforehand.

use super::perceptron::Perceptron;
use super::search::Cell;
use crate::math::linalg::linear::factor_symmetric;
use crate::math::linalg::slices;
use crate::math::matrix::{Matrix, Part, View, ViewMut, Write};
use crate::math::number::{Enclosure, Interval64, Real, Ring, Sigmoid};

/// σ'' is monotone but for its extremes of ±0.0962250… at z = ∓1.3169578….
const MOST_BEND: f64 = 0.096226;
const BEND_PLACE: [f64; 2] = [1.3169, 1.317];
const SWEEPS: usize = 12;
/// A logit's rounding error up to this is charged to its output as a share, far below a usual gap.
const SLIGHT_ERROR: f64 = 1e-9;
/// A logit this far out, or a reach this long, leaves a parabola no better than a constant.
const FLAT_LOGIT: f64 = 40.0;

/// Whether a sample gets a constant only, and its logit's error widens its range and not its outputs.
#[inline(always)]
fn is_blurred(logit: f64, reach: f64, error: f64) -> bool {
    (error > SLIGHT_ERROR) & (logit.abs() + reach + error > FLAT_LOGIT) | (error > 1.0)
}

pub struct Bounder<'a> {
    perceptron: &'a Perceptron,
    absolute: &'a Absolute,
    /// Of each sample: the logit at the centre less its reach, at the centre, and plus its reach.
    logits: Vec<f64>,
    outputs: Vec<f64>,
    slopes: Vec<f64>,
    /// Of each sample: its reach, the scale of its logit's rounding, and its logit's variance over the corners.
    spreads: Matrix<f64>,
    /// Of each sample: v, s and q of v + s d + ½ q d², its cost at the centre, and its least cost.
    minorants: Matrix<f64>,
    vectors: Matrix<f64>,
    packed: Vec<f64>,
    /// [H | g].
    quadratic: Matrix<f64>,
    inverse: Matrix<f64>,
    enclosed: (Matrix<Interval64>, Vec<Interval64>),
    /// Whether the last bound took a constant for every sample.
    all_flat: bool,
    /// The multipliers of the last bound.
    pub shift: Vec<f64>,
}

/// |D|, and D² entry by entry.
pub struct Absolute(Matrix<f64>, Matrix<f64>);

impl Absolute {
    pub fn of(perceptron: &Perceptron) -> Self {
        Self(perceptron.features.map(|a| a.abs()), perceptron.features.map(|a| a * a))
    }
}

/// v, s and q for one sample, its cost at the centre, and its least cost.
#[inline(always)]
fn minorant(
    z: [f64; 3],
    outputs: [f64; 3],
    slopes: [f64; 3],
    [reach, error, variance]: [f64; 3],
    target: Interval64,
    summing: f64,
) -> [f64; 5] {
    let radius = Interval64::point(reach);
    let point = Interval64::point;
    let blurred = is_blurred(z[1], reach, error);
    let error = if blurred { 0.0 } else { error };
    let enclosed =
        |place: usize| Interval64::around_activation(outputs[place], slopes[place], error);
    let (y_low, s_low) = enclosed(0);
    let (y, s) = enclosed(1);
    let (y_high, s_high) = enclosed(2);
    let residual = y - &target;
    let cost = residual.square() * &point(0.5);
    let slope = residual * &s;
    let rise = (y - &y_low).hull(&(y_high - &y)).low;
    // The quotient is rounded once, and the factor takes that back.
    let secant = rise / reach * (1.0 - 2.0 * f64::EPSILON);
    let gentlest = point(secant.max(s_low.hull(&s_high).low).max(0.0));
    let mut bend = (s_low * &(point(1.0) - &(y_low + &y_low)))
        .hull(&(s_high * &(point(1.0) - &(y_high + &y_high))));
    let from = z[0] - error;
    let to = z[2] + error;
    bend.high =
        if (from <= -BEND_PLACE[0]) & (to >= -BEND_PLACE[1]) { MOST_BEND } else { bend.high };
    bend.low = if (from <= BEND_PLACE[1]) & (to >= BEND_PLACE[0]) { -MOST_BEND } else { bend.low };
    let curvature = (residual * &bend + &(gentlest * &gentlest)).low;
    let value = (cost - &((slope - &slope.lower()) * &radius)).low;
    let level = ((y_low.hull(&y_high) - &target).square() * &point(0.5)).low;
    // Whichever lies higher on average over the box's corners.
    let [value, slope, curvature] = if blurred | (level >= value + 0.5 * curvature * variance) {
        [level, 0.0, 0.0]
    } else {
        [value, slope.low, curvature]
    };
    let rounding = summing * (value.abs() + reach * (slope.abs() + reach * curvature.abs()));
    [
        (point(value) - &point(rounding)).low,
        slope,
        curvature,
        cost.high,
        (point(level) * &point(1.0 - summing)).low,
    ]
}

impl<'a> Bounder<'a> {
    pub fn new(perceptron: &'a Perceptron, absolute: &'a Absolute) -> Self {
        let size = perceptron.size();
        let samples = perceptron.targets.len();
        let [logits, outputs, slopes] = [(); 3].map(|()| vec![0.0; 3 * samples]);
        let [spreads, minorants, vectors, quadratic, inverse] =
            [(3, samples), (5, samples), (4, size), (size, size + 1), (size + 1, size + 1)]
                .map(|(rows, cols)| Matrix::filled(rows, cols, 0.0));
        let enclosed = (
            Matrix::filled(size, size + 1, Interval64::default()),
            vec![Interval64::default(); size],
        );
        let packed = vec![0.0; perceptron.pairs.rows()];
        let shift = vec![0.0; size];
        Self {
            perceptron,
            absolute,
            logits,
            outputs,
            slopes,
            spreads,
            minorants,
            vectors,
            packed,
            quadratic,
            inverse,
            enclosed,
            all_flat: false,
            shift,
        }
    }

    /// Whether each sample's minorant in the last bound was a constant.
    pub fn flat(&self) -> impl Iterator<Item = bool> {
        self.minorants
            .row(1)
            .iter()
            .zip(self.minorants.row(2))
            .map(|(slope, curvature)| self.all_flat || *slope == 0.0 && *curvature == 0.0)
    }

    /// A lower bound of E on the cell, and about E at its centre. Less is spent once `enough` is decided.
    pub fn bound(&mut self, cell: &Cell, enough: f64) -> (f64, f64) {
        let size = self.perceptron.size();
        let samples = self.perceptron.targets.len();
        for (j, (centre, radius)) in cell.centred().enumerate() {
            (0..4)
                .zip([radius, centre.abs(), radius * radius, centre])
                .for_each(|(row, value)| self.vectors[(row, j)] = value);
        }
        let (spreads, variances) = self.spreads.values_mut().split_at_mut(2 * samples);
        f64::combine(
            ViewMut::new(2, samples, spreads),
            View::new(2, size, self.vectors.values()),
            self.absolute.0.view(),
            Write::Set,
        );
        f64::combine(
            ViewMut::of_row(variances),
            View::of_row(self.vectors.row(2)),
            self.absolute.1.view(),
            Write::Set,
        );
        f64::combine(
            ViewMut::of_row(&mut self.logits[samples..2 * samples]),
            View::of_row(self.vectors.row(3)),
            self.perceptron.features.view(),
            Write::Set,
        );
        f64::vectorized(
            samples,
            #[inline(always)]
            || self.fill_minorants(),
        );
        let [value, centre, level] =
            [0, 3, 4].map(|row| self.minorants.row(row).iter().sum::<f64>());
        let coupled = if level < enough { self.coupled(value, enough) } else { f64::NEG_INFINITY };
        self.all_flat = level > coupled;
        if self.all_flat {
            // Any positive multipliers will do, and these cost nothing however wide the cell.
            for (shift, radius) in self.shift.iter_mut().zip(self.vectors.row(0)) {
                *shift = 1e-100 / (radius * radius).max(1.0);
            }
        }
        (if self.all_flat { level } else { coupled }, centre)
    }

    /// The bound from the sum of the minorants, whose constant is `value`.
    fn coupled(&mut self, value: f64, enough: f64) -> f64 {
        let size = self.perceptron.size();
        self.perceptron.weighted_gram(self.minorants.row(2), &mut self.packed, &mut self.quadratic);
        let mut quadratic = self.quadratic.view_mut();
        f64::inner(
            quadratic.columns(size..size + 1),
            self.perceptron.features.view(),
            View::of_row(self.minorants.row(1)),
            Write::Set,
            Part::Whole,
        );
        self.choose_shift(enough - value);
        self.least(value).filter(|least| least.is_finite()).unwrap_or(f64::NEG_INFINITY)
    }

    #[inline(always)]
    fn fill_minorants(&mut self) {
        let size = self.perceptron.size() as f64;
        let samples = self.perceptron.targets.len();
        // A sum of m products of rounded data errs by less than (m + 8) ε times that of their sizes.
        let short = (size + 8.0) * f64::EPSILON;
        let long = (samples as f64 + 8.0) * f64::EPSILON;
        let [below, at, above] = rows(&mut self.logits, samples);
        let [reach, error, variance] = rows(self.spreads.values_mut(), samples);
        for i in 0..samples {
            reach[i] = reach[i] * (1.0 + short) + f64::MIN_POSITIVE;
            error[i] = short * (error[i] + reach[i]);
            // Twice the error also covers the rounding of these sums.
            let blur = if is_blurred(at[i], reach[i], error[i]) { 2.0 * error[i] } else { 0.0 };
            below[i] = at[i] - (reach[i] + blur);
            above[i] = at[i] + (reach[i] + blur);
        }
        f64::activate(&self.logits, &mut self.outputs, &mut self.slopes);
        let [z, y, s] = [
            rows::<3>(&mut self.logits, samples),
            rows(&mut self.outputs, samples),
            rows(&mut self.slopes, samples),
        ];
        let [values, slopes, curvatures, costs, levels] =
            rows(self.minorants.values_mut(), samples);
        let targets = &self.perceptron.targets[..samples];
        for i in 0..samples {
            let three = |rows: &[&mut [f64]; 3]| [rows[0][i], rows[1][i], rows[2][i]];
            [values[i], slopes[i], curvatures[i], costs[i], levels[i]] = minorant(
                three(&z),
                three(&y),
                three(&s),
                [reach[i], error[i], variance[i]],
                targets[i],
                long,
            );
        }
    }

    /// Raises -½ gᵀ(H + diag μ)⁻¹g - ½ Σ μ r² one μ at a time, with a shrinking barrier that keeps
    /// the matrix positive. This only chooses μ; the bound is then computed from it in intervals.
    fn choose_shift(&mut self, enough: f64) {
        let size = self.perceptron.size();
        let radii = self.vectors.row(0);
        let quadratic = &self.quadratic;
        let inverse = &mut self.inverse;
        // On the unit cube, and bordered by g.
        let scaled =
            |j: usize, k: usize| quadratic[(j, k)] * radii[j] * radii.get(k).unwrap_or(&1.0);
        for j in 0..size {
            let others: f64 = (0..=size).filter(|&k| k != j).map(|k| scaled(j, k).abs()).sum();
            self.shift[j] =
                (1.01 * others - scaled(j, j)).max(0.0) + 1e-3 * scaled(j, j).abs() + 1e-40;
            (0..=size)
                .for_each(|k| (inverse[(j, k)], inverse[(k, j)]) = (scaled(j, k), scaled(j, k)));
            inverse[(j, j)] += self.shift[j];
        }
        inverse[(size, size)] = 0.0;
        // Sweeping turns [A g; gᵀ 0] into [-A⁻¹ A⁻¹g; · -gᵀA⁻¹g].
        let column = &mut self.packed;
        column.resize(column.len().max(size + 1), 0.0);
        let mut update = |inverse: &mut Matrix<f64>, j: usize, factor: f64| {
            column[..=size].copy_from_slice(inverse.row(j));
            (0..=size).for_each(|k| {
                slices::add_scaled(inverse.row_mut(k), &(factor * column[k]), &column[..=size])
            });
        };
        for j in 0..size {
            let pivot = inverse[(j, j)].recip();
            let before: [f64; super::BOX_WEIGHTS + 1] =
                std::array::from_fn(|k| if k <= size { inverse[(j, k)] } else { 0.0 });
            update(inverse, j, -pivot);
            (0..=size).for_each(|k| {
                (inverse[(j, k)], inverse[(k, j)]) = (before[k] * pivot, before[k] * pivot)
            });
            inverse[(j, j)] = -pivot;
        }
        let mut barrier = 0.3 * self.shift.iter().sum::<f64>() / size as f64;
        for _ in 0..SWEEPS {
            let reached = 0.5 * (inverse[(size, size)] - self.shift.iter().sum::<f64>());
            if reached > enough
                || reached + 8.0 * size as f64 * barrier < enough - 0.1 * enough.abs()
            {
                break;
            }
            for j in 0..size {
                let own = -inverse[(j, j)];
                let step = inverse[(j, size)];
                let growth =
                    0.5 * (barrier * own + ((barrier * own).powi(2) + 4.0 * step * step).sqrt());
                let change = ((growth - 1.0) / own).max(-self.shift[j]);
                update(inverse, j, change / (1.0 + change * own));
                self.shift[j] += change;
            }
            barrier *= 0.3;
        }
        self.shift
            .iter_mut()
            .zip(radii)
            .for_each(|(shift, radius)| *shift = shift.max(0.0) / (radius * radius));
        self.packed.truncate(self.perceptron.pairs.rows());
    }

    /// value - ½ gᵀ(H + diag μ)⁻¹g - ½ Σ μ r², if the matrix is positive definite.
    fn least(&mut self, value: f64) -> Option<f64> {
        let size = self.perceptron.size();
        let (system, inverses) = &mut self.enclosed;
        let point = Interval64::point;
        system
            .values_mut()
            .iter_mut()
            .zip(self.quadratic.values())
            .for_each(|(entry, &value)| *entry = point(value));
        (0..size).for_each(|j| system[(j, j)] = system[(j, j)] + &point(self.shift[j]));
        factor_symmetric(system, inverses)?;
        let lost = |j: usize| {
            system[(j, size)].square() * &inverses[j]
                + &(point(self.vectors[(0, j)]).square() * &point(self.shift[j]))
        };
        inverses
            .iter()
            .all(Real::is_positive)
            .then(|| (0..size).fold(point(value), |least, j| least - &(lost(j) * &point(0.5))).low)
    }
}

#[inline(always)]
fn rows<const COUNT: usize>(values: &mut [f64], length: usize) -> [&mut [f64]; COUNT] {
    let mut rows = values.chunks_exact_mut(length);
    std::array::from_fn(|_| &mut rows.next().expect("a row for each")[..length])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Random;
    use crate::model::TrainingSet;

    #[test]
    fn the_bound_lies_below_the_cost_and_closes_in_on_it() {
        crate::math::simd::tests::on_each_level(|| {
            let mut random = Random::new(0, 0);
            let [features, targets] =
                [3, 1].map(|cols| nalgebra::DMatrix::from_fn(21, cols, |_, _| random.normal()));
            let perceptron = Perceptron::new(
                &TrainingSet::from_matrices(&features, &targets).unwrap(),
                vec![0, 1, 2],
            );
            let absolute = Absolute::of(&perceptron);
            let mut network = perceptron.problem.network();
            let mut bounder = Bounder::new(&perceptron, &absolute);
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
                let (bound, _) = bounder.bound(&cell, least);
                assert!(
                    bound <= least && (radius > 1e-3 || bound > least - 1e-3),
                    "{bound} against {least}"
                );
            }
        });
    }
}
