//! Showing that a cell holds no critical point: a direction along which the slope keeps its sign.

use super::derivatives::{dot, sample_derivatives};
use super::perceptron::Perceptron;
use super::saturated::Saturated;
use super::search::Cell;
use super::witness::Node;
use crate::math::linalg::slices;
use crate::math::matrix::Matrix;
use crate::math::number::{Enclosure, Interval64, Ring};
use crate::model::Network;
use nalgebra::DVector;

/// A perceptron's cost over intervals of weights.
pub struct EnclosedCost<'a> {
    pub perceptron: &'a Perceptron,
    /// The features, with a row for each sample.
    pub samples: Matrix<Interval64>,
}

/// The outcome of the test on a cell.
pub enum Exclusion {
    /// It holds no critical point.
    Excluded(Node),
    /// It may hold one. If Newton's step from the centre stays inside, this is where it ends.
    Open(Option<Vec<f64>>),
}

/// One sample's share of the gradient on a cell.
struct SlopeTerm<'a> {
    features: &'a [Interval64],
    /// f' over the cell, and at its centre.
    slope: Interval64,
    central_slope: Interval64,
    /// f'' over the cell.
    curvature: Interval64,
}

/// Whether the derivative along `direction` keeps its sign: as it stands, or by the mean value form.
fn keeps_sign(terms: &[SlopeTerm], steps: &[Interval64], direction: &[f64]) -> bool {
    let direction: Vec<Interval64> = direction.iter().map(|&x| Interval64::point(x)).collect();
    let mut plain = Interval64::default();
    let mut central = Interval64::default();
    let mut rates = vec![Interval64::default(); steps.len()];
    for term in terms {
        let along = dot(term.features, &direction);
        plain.add_product(&along, &term.slope);
        central.add_product(&along, &term.central_slope);
        slices::add_scaled(&mut rates, &(along * &term.curvature), term.features);
    }
    plain.sign().or((central + &dot(&rates, steps)).sign()).is_some()
}

impl<'a> EnclosedCost<'a> {
    pub fn of(perceptron: &'a Perceptron) -> Self {
        let columns = perceptron.problem.set().features();
        let samples =
            Matrix::from_fn(perceptron.targets.len(), columns.len(), |sample, feature| {
                Interval64::from_ratio(&columns[feature].value(sample), &())
            });
        Self { perceptron, samples }
    }

    /// Each sample's cost and its derivatives in the logit, over the weights `centre` + `steps`.
    pub fn derivatives(
        &self,
        centre: &[Interval64],
        steps: &[Interval64],
    ) -> impl Iterator<Item = [Interval64; 5]> {
        self.perceptron.targets.iter().enumerate().map(move |(sample, p)| {
            let a = self.samples.row(sample);
            sample_derivatives(&(dot(a, centre) + &dot(a, steps)), p, &())
        })
    }

    fn slope_terms(&self, centre: &[f64], steps: &[Interval64]) -> Vec<SlopeTerm<'_>> {
        let centre: Vec<Interval64> = centre.iter().map(|&x| Interval64::point(x)).collect();
        let both = self.derivatives(&centre, steps).zip(self.derivatives(&centre, &[]));
        both.enumerate()
            .map(|(sample, ([_, slope, curvature, ..], [_, central_slope, ..]))| SlopeTerm {
                features: self.samples.row(sample),
                slope,
                central_slope,
                curvature,
            })
            .collect()
    }

    pub fn exclude(&self, network: &mut Network<f64>, cell: &Cell) -> Exclusion {
        let (centre, radii): (Vec<f64>, Vec<f64>) = cell.centred().unzip();
        let steps: Vec<_> = radii.iter().map(|&high| Interval64 { low: -high, high }).collect();
        let mut descent = centre.clone();
        network.descend(&centre, &mut descent);
        // The gradient in the cell's own proportions; then the rows of Newton's step, the longest first.
        let gradient = descent.iter().zip(&radii).map(|(slope, radius)| slope * radius * radius);
        let mut directions = vec![gradient.collect::<Vec<f64>>()];
        let mut lead = None;
        if let Some(inverse) = self.perceptron.hessian(&centre).try_inverse() {
            let step = &inverse * DVector::from_row_slice(&descent);
            let length = |j: usize| step[j].abs() / radii[j];
            let mut axes: Vec<usize> = (0..centre.len()).collect();
            axes.sort_by(|&a, &b| length(b).total_cmp(&length(a)));
            let leaving = axes.iter().filter(|&&j| length(j) > 1.0);
            directions.extend(leaving.map(|&j| inverse.row(j).iter().copied().collect()));
            lead =
                (length(axes[0]) <= 1.0).then(|| slices::difference(&centre, (-&step).as_slice()));
        }
        for direction in &mut directions {
            let size = slices::max_norm(direction);
            slices::scale(direction, size.recip());
        }
        let terms = self.slope_terms(&centre, &steps);
        directions
            .into_iter()
            .find(|direction| keeps_sign(&terms, &steps, direction))
            .map(Node::Slope)
            .or_else(|| {
                Saturated::new(&self.samples, &self.perceptron.targets, &cell.sides).witness()
            })
            .map_or(Exclusion::Open(lead), Exclusion::Excluded)
    }
}
