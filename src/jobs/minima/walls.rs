//! The walls of the box of weights, as a cell along other axes meets them.
//!
//! In the box, λ w - |λ| limit is not positive for any weight w and any λ, so a bound may add it to E.
//! Without that, cells across a wall would be bounded by the lower costs beyond it, and would have to
//! shrink to the size of the gap around a minimum on the edge.

use super::witness::Axes;
use crate::math::linalg::slices;
use crate::math::matrix::Matrix;
use crate::math::number::{Interval64, Ring};

/// Passes over the walls between two over the cell's sides. Walls that meet at a sharp angle need several.
const PASSES: usize = 3;

pub struct Walls<'a> {
    axes: &'a Axes,
    limits: &'a [f64],
    /// Each weight at the centre of the cell.
    centres: Vec<Interval64>,
    /// The weights that may pass their limit in the cell.
    crossed: Vec<usize>,
    /// λ for each weight.
    multipliers: Vec<f64>,
    /// One normal on the unit cube, and A⁻¹ times it.
    normal: Vec<f64>,
    image: Vec<f64>,
}

impl<'a> Walls<'a> {
    pub fn new(axes: &'a Axes, limits: &'a [f64]) -> Self {
        let size = limits.len();
        Self {
            axes,
            limits,
            centres: vec![Interval64::default(); size],
            crossed: Vec::with_capacity(size),
            multipliers: vec![0.0; size],
            normal: vec![0.0; size],
            image: vec![0.0; size],
        }
    }

    /// Turns to another cell. Gives a weight that is past its limit in all of it, if there is one.
    pub fn enter(&mut self, centre: &[f64], radii: &[f64]) -> Option<usize> {
        let point = Interval64::point;
        self.crossed.clear();
        self.multipliers.fill(0.0);
        for (weight, &limit) in self.limits.iter().enumerate() {
            let mut at = Interval64::default();
            let mut reach = Interval64::default();
            for ((&entry, &y), &radius) in
                self.axes.matrix.row(weight).iter().zip(centre).zip(radii)
            {
                at.add_product(&point(entry), &point(y));
                reach.add_product(&point(entry), &Interval64 { low: -radius, high: radius });
            }
            self.centres[weight] = at;
            let range = at + &reach;
            if range.low > limit || range.high < -limit {
                return Some(weight);
            }
            if range.magnitude() > limit {
                self.crossed.push(weight);
            }
        }
        None
    }

    /// The multipliers, or none if all are zero.
    pub fn multipliers(&self) -> &[f64] {
        if self.multipliers.iter().all(|value| *value == 0.0) { &[] } else { &self.multipliers }
    }

    /// Σ (λ w - |λ| limit) at the centre.
    pub fn value(&self) -> Interval64 {
        let point = Interval64::point;
        self.crossed.iter().fold(Interval64::default(), |sum, &weight| {
            let multiplier = self.multipliers[weight];
            sum + &(point(multiplier) * &self.centres[weight])
                - &(point(multiplier.abs()) * &point(self.limits[weight]))
        })
    }

    /// Its derivative along an axis.
    pub fn slope(&self, axis: usize) -> Interval64 {
        let point = Interval64::point;
        self.crossed.iter().fold(Interval64::default(), |sum, &weight| {
            sum + &(point(self.multipliers[weight]) * &point(self.axes.matrix[(weight, axis)]))
        })
    }

    /// Lets each wall cancel the slope with which `quadratic` = [H | g] falls through it. Around a
    /// minimum on the edge that is nearly best. From zero, a side of the cell that is nearly parallel to
    /// the wall takes that slope first, and hands it over too slowly.
    pub fn start(&mut self, quadratic: &Matrix<f64>) {
        let size = self.limits.len();
        for &weight in &self.crossed {
            let along = |axis| self.axes.inverse[(axis, weight)] * quadratic[(axis, size)];
            let descent = -(0..size).map(along).sum::<f64>();
            if descent * self.centres[weight].low > 0.0 {
                self.multipliers[weight] = descent;
            }
        }
    }

    /// Moves each multiplier in turn to its best value. `swept` is [-A⁻¹ A⁻¹g; · -gᵀA⁻¹g] on the unit
    /// cube, and follows the change of g.
    pub fn improve(&mut self, swept: &mut Matrix<f64>, radii: &[f64]) {
        let Self { normal, image, multipliers, .. } = self;
        let size = radii.len();
        for &weight in (0..PASSES).flat_map(|_| &self.crossed) {
            slices::assign(normal, self.axes.matrix.row(weight), radii, |entry, radius| {
                entry * radius
            });
            for (axis, entry) in image.iter_mut().enumerate() {
                *entry = -slices::dot(&swept.row(axis)[..size], normal);
            }
            let own = slices::dot(normal, image);
            let step = slices::dot(normal, &swept.row(size)[..size]);
            // The weight at the quadratic's minimum, if this wall were not there.
            let free = self.centres[weight].low - step + multipliers[weight] * own;
            let limit = self.limits[weight];
            let best = (free - free.clamp(-limit, limit)) / own;
            let change = best - std::mem::replace(&mut multipliers[weight], best);
            swept[(size, size)] -= change * (2.0 * step + change * own);
            for (axis, entry) in image.iter().enumerate() {
                swept[(size, axis)] += change * entry;
                swept[(axis, size)] = swept[(size, axis)];
            }
        }
    }
}
