//! One critical point of any network: found by Newton's method, proved by Krawczyk's test.

use super::{bits_for, cost_ends};
use crate::base::words::brief;
use crate::dynamics::Problem;
use crate::math::linalg::{linear, slices};
use crate::math::matrix::Matrix;
use crate::math::number::decimal::{self, power_of_ten};
use crate::math::number::{Dual, Enclosure, Field, Interval64, IntervalMp, Real, Ring, Sigmoid};
use crate::model::Network;
use crate::proof::certificate::{CriticalPoint, Kind, Point};
use nalgebra::{DMatrix, DVector};
use num_rational::BigRational;

/// Newton's method may move the weights by this share of their size; further is not "near".
const NEAR: f64 = 0.25;
/// Eigenvalues below this share of the largest cannot be told from zero in doubles.
const SINGULAR: f64 = 1e-13;

/// The Hessian of E, by running the backward pass over dual numbers.
pub(crate) fn hessian<T: Sigmoid + Field>(
    network: &mut Network<Dual<T>>,
    weights: &[T],
    context: &T::Context,
) -> Matrix<T> {
    let mut entries = Vec::new();
    for moved in 0..weights.len() {
        let dual = |(index, weight): (usize, &T)| {
            Dual::new(weight.clone(), T::from_integer((index == moved).into(), context))
        };
        let along: Vec<Dual<T>> = weights.iter().enumerate().map(dual).collect();
        let mut descent = along.clone();
        network.descend(&along, &mut descent);
        entries.extend(descent.into_iter().map(|slope| -slope.rate));
    }
    Matrix::new(weights.len(), weights.len(), entries)
}

/// The kind of every Hessian in the enclosure, if F H Fᵀ is dominated by its diagonal.
pub fn inertia(hessian: &Matrix<Interval64>, frame: &Matrix<f64>) -> Option<Kind> {
    let frame = frame.map(|&x| Interval64::point(x));
    let half = linear::product(frame.view(), hessian.view(), &());
    let sign = |j: usize| {
        let mut row = vec![Interval64::default(); frame.rows()];
        row.iter_mut()
            .enumerate()
            .for_each(|(k, entry)| slices::add_dot(entry, half.row(j), frame.row(k)));
        row.iter()
            .enumerate()
            .fold(Interval64::default(), |sum, (k, entry)| {
                sum + &if j == k { *entry } else { entry.hull(&-*entry) }
            })
            .sign()
    };
    let signs: Vec<bool> = (0..frame.rows()).map(sign).collect::<Option<_>>()?;
    Some(match (signs.contains(&true), signs.contains(&false)) {
        (true, true) => Kind::Saddle,
        (true, false) => Kind::Minimum,
        (false, _) => Kind::Maximum,
    })
}

/// Why no critical point was proved near some weights.
pub enum Unproved {
    /// The Hessian is singular everywhere, since the features are dependent.
    Dependent,
    /// The Hessian is singular here, as far as doubles can tell.
    Singular,
    /// Newton's method left this reach, from a gradient of this size.
    Far { gradient: f64, reach: f64 },
    /// Krawczyk's test failed.
    Contraction,
}

impl std::fmt::Display for Unproved {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Dependent => out.write_str(
                "the features are dependent, so no critical point is isolated; `kernel` lists those to --drop",
            ),
            Self::Singular => out.write_str(
                "the Hessian is singular here as far as doubles can tell, as it is when units are redundant or saturated",
            ),
            Self::Far { gradient, reach } => write!(
                out,
                "the gradient is {} here, and Newton's method finds no critical point within {}",
                brief(*gradient),
                brief(*reach)
            ),
            Self::Contraction => {
                out.write_str("the Hessian is too nearly singular for the interval test")
            }
        }
    }
}

pub struct Prover<'a> {
    problem: &'a Problem,
    /// Which features of the certificate's data the problem has.
    features: Vec<usize>,
    places: i32,
    plain: Network<f64>,
    moving: Network<Dual<f64>>,
    enclosing: Network<Dual<Interval64>>,
}

/// The inverse of a Hessian, and directions in which it is ±1.
struct Local {
    inverse: DMatrix<f64>,
    frame: DMatrix<f64>,
}

impl<'a> Prover<'a> {
    pub fn new(problem: &'a Problem, features: Vec<usize>, digits: u32) -> Self {
        // A box of fewer than 16 decimals would be too wide for Krawczyk's test on flat minima.
        let places = digits.max(16) as i32
            + 1
            + slices::max_norm(&problem.feature_sizes()).log10().max(0.0) as i32;
        Self {
            problem,
            features,
            places,
            plain: problem.network(),
            moving: problem.network_over(&()),
            enclosing: problem.network_over(&()),
        }
    }

    fn local(&mut self, weights: &[f64]) -> Result<Local, Unproved> {
        let hessian = DMatrix::from(&hessian(&mut self.moving, weights, &()));
        // Scaled to a unit diagonal, so that features of different sizes do not pass for singularity.
        let row_size =
            |j: usize| hessian[(j, j)].abs().max(1e-8 * hessian.row(j).amax()).max(1e-200);
        let scale = DMatrix::from_diagonal(&DVector::from_fn(weights.len(), |j, _| {
            row_size(j).sqrt().recip()
        }));
        let eigen = (&scale * &hessian * &scale)
            .try_symmetric_eigen(f64::EPSILON, 10_000)
            .filter(|eigen| eigen.eigenvalues.amin() > SINGULAR * eigen.eigenvalues.amax());
        let Some(eigen) = eigen else {
            return Err(Unproved::Singular);
        };
        let frame = (scale
            * eigen.eigenvectors
            * DMatrix::from_diagonal(&eigen.eigenvalues.map(|value| value.abs().sqrt().recip())))
        .transpose();
        Ok(Local {
            inverse: frame.transpose()
                * DMatrix::from_diagonal(&eigen.eigenvalues.map(f64::signum))
                * &frame,
            frame,
        })
    }

    /// Newton's method in doubles, until its steps stop shrinking.
    fn approach(&mut self, start: &[f64]) -> Result<(Vec<f64>, Local), Unproved> {
        let mut weights = start.to_vec();
        let mut descent = start.to_vec();
        let reach = NEAR * (1.0 + slices::max_norm(start));
        self.plain.descend(start, &mut descent);
        let far = Unproved::Far { gradient: slices::norm(&descent), reach };
        let mut previous = f64::INFINITY;
        for _ in 0..60 {
            let local = self.local(&weights)?;
            let step = &local.inverse * DVector::from_row_slice(&descent);
            let length = step.amax();
            if length <= 1e-7 * reach && length >= 0.5 * previous || length <= 1e-14 * reach {
                return Ok((weights, local));
            }
            slices::add_scaled(&mut weights, &(0.25 * reach / length).min(1.0), step.as_slice());
            self.plain.descend(&weights, &mut descent);
            previous = length;
            if slices::max_distance(&weights, start) > reach {
                break;
            }
        }
        Err(far)
    }

    /// The proof of a critical point near `start`.
    pub fn near(&mut self, start: &[f64]) -> Result<Point, Unproved> {
        if self.problem.reduction().rank() < self.problem.set().features().len() {
            return Err(Unproved::Dependent);
        }
        let unproved = || Unproved::Contraction;
        let (weights, Local { inverse, frame }) = self.approach(start)?;
        let bits = bits_for(self.places + slices::max_norm(&weights).log10().max(0.0) as i32) + 64;
        let size = weights.len();
        let inverse = Matrix::from(&inverse);
        let frame = Matrix::from(&frame);
        let mut network = self.problem.network_over::<IntervalMp>(&bits);
        let precise = inverse.map(|&x| IntervalMp::from_f64(x, &bits));
        let radius = power_of_ten(-self.places);
        let mut centre: Vec<BigRational> = weights
            .iter()
            .map(|&x| BigRational::from_float(x))
            .collect::<Option<_>>()
            .ok_or_else(unproved)?;
        // With the inverse held fixed, each round gains the digits that doubles have left over.
        let mut rounds = 0..self.places + 20;
        let (cost, descent, steps) = loop {
            centre = centre.iter().map(|x| decimal::floor(x, self.places + 2)).collect();
            let at: Vec<IntervalMp> =
                centre.iter().map(|x| IntervalMp::from_ratio(x, &bits)).collect();
            let mut descent = at.clone();
            let cost = network.descend(&at, &mut descent);
            let steps = linear::product(
                precise.view(),
                crate::math::matrix::View::new(size, 1, &descent),
                &bits,
            )
            .into_values();
            let relative: Vec<Interval64> = steps
                .iter()
                .map(|step| {
                    Interval64::around(
                        &(step.clone() * &IntervalMp::from_ratio(&radius.recip(), &bits)),
                    )
                })
                .collect();
            if relative.iter().all(|step| step.magnitude() < 0.1) {
                break (cost, descent, relative);
            }
            rounds.next().ok_or_else(unproved)?;
            centre = centre
                .iter()
                .zip(&steps)
                .map(|(x, step)| Some(x + step.middle().low()?))
                .collect::<Option<_>>()
                .ok_or_else(unproved)?;
        };
        let sides: Vec<Interval64> = centre
            .iter()
            .map(|x| {
                Interval64::around(&IntervalMp::between(
                    Some(&(x - &radius)),
                    Some(&(x + &radius)),
                    bits,
                ))
            })
            .collect();
        let hessian = hessian(&mut self.enclosing, &sides, &());
        // In units of the radius: |C ∇E(c)| + Σ |I - C H| < 1 in every row.
        let mixed =
            linear::product(inverse.map(|&x| Interval64::point(x)).view(), hessian.view(), &());
        let contracts = |j: usize| {
            (0..size)
                .fold(steps[j].abs(), |sum, k| {
                    sum + &(Interval64::point(f64::from(j == k)) - &mixed[(j, k)]).abs()
                })
                .high
                < 0.9
        };
        let kind =
            inertia(&hessian, &frame).filter(|_| (0..size).all(contracts)).ok_or_else(unproved)?;
        let step = IntervalMp::between(Some(&-&radius), Some(&radius), bits);
        let bends = hessian
            .values()
            .iter()
            .fold(Interval64::default(), |sum, entry| sum + &entry.abs())
            .to_interval(bits);
        let cost = descent
            .iter()
            .fold(cost + &(bends * &step * &step), |cost, slope| cost + &(slope.clone() * &step));
        let x = centre
            .iter()
            .map(|x| [x - &radius, x + &radius].each_ref().map(decimal::text))
            .collect();
        let rows = |matrix: &Matrix<f64>| (0..size).map(|row| matrix.row(row).to_vec()).collect();
        Ok(Point {
            features: self.features.clone(),
            layers: self
                .problem
                .shape()
                .layers()
                .iter()
                .map(|layer| (layer.units, layer.bias && layer.weights.start > 0))
                .collect(),
            point: CriticalPoint { x, cost: cost_ends(&cost, self.places), kind },
            margin: 0.0,
            scales: Vec::new(),
            inverse: rows(&inverse),
            frame: rows(&frame),
            bits,
        })
    }
}
