//! One critical point of any smooth network: found by Newton's method, proved by Krawczyk's test.

use super::ends::{Ends, bits_for};
use super::found::Unproved;
use super::hessian::{self, inertia};
use super::newton::Iterate;
use super::point::CriticalPoint;
use super::symmetry;
use super::witness::PointProof;
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::dynamics::Problem;
use crate::math::linalg::{linear, slices};
use crate::math::matrix::{Matrix, View};
use crate::math::number::decimal::{self, power_of_ten};
use crate::math::number::{Dual, Enclosure, Interval64, IntervalMp, Real, Ring};
use crate::model::Network;
use nalgebra::{DMatrix, DVector};
use num_rational::BigRational;
use std::ops::ControlFlow::{Break, Continue};

/// Newton's method may move the weights by this share of their size; further is not "near".
const NEAR: f64 = 0.25;
/// One step takes at most this share of that reach, so that it does not leap over the point.
const LONGEST_STEP: f64 = 0.25;
/// Enough for the damped steps across the reach, and then for slow convergence to a flat minimum.
const NEWTON_STEPS: usize = 60;
/// A step below this share of the reach is rounding.
const ROUNDING_STEP: f64 = 1e-14;
/// Below this share, the root of the above, so is a step that is not half of the one before.
const STALLED_STEP: f64 = 1e-7;
/// Eigenvalues below this share of the largest cannot be told from zero in doubles.
const SINGULAR: f64 = 1e-13;
/// A row is scaled by at least this share of its largest entry, since a saddle's diagonal may be zero.
const LEAST_DIAGONAL: f64 = 1e-8;
/// And by at least this, which keeps a row of zeros finite.
const LEAST_ROW: f64 = 1e-200;
/// Far more iterations than the eigenvalues of a finite matrix take.
const EIGEN_ITERATIONS: usize = 10_000;
/// A box of fewer decimals would be too wide for Krawczyk's test on flat minima.
const LEAST_DIGITS: u32 = 16;
/// Bits for the condition of the Hessian, which is below 1 / `SINGULAR`.
const CONDITION_BITS: u32 = 64;
/// Rounds of refinement, besides one for each decimal.
const SPARE_ROUNDS: i32 = 20;
/// The centre is refined until Newton's step is below this share of the box's radius.
const CENTRED: f64 = 0.1;
/// Krawczyk's test needs a contraction below 1. The rest is left for the checker's own rounding.
const CONTRACTION: f64 = 0.9;

/// A result, or why there is none.
type Attempt<T> = std::result::Result<T, Unproved>;

pub struct Prover<'a> {
    problem: &'a Problem,
    /// Which features of the whole set the problem has.
    features: Vec<usize>,
    /// The box's radius is 10 to minus this.
    places: i32,
    progress: &'a Progress,
    plain: Network<f64>,
    moving: Network<Dual<f64>>,
    enclosing: Network<Dual<Interval64>>,
}

/// The inverse of a Hessian, and directions in which it is ±1.
struct Factored {
    inverse: DMatrix<f64>,
    frame: DMatrix<f64>,
}

impl Factored {
    /// `None` if it is singular.
    fn of(hessian: &DMatrix<f64>) -> Option<Self> {
        // Scaled to a unit diagonal, so that features of different sizes do not pass for singularity.
        let row_size = |j: usize| {
            hessian[(j, j)].abs().max(LEAST_DIAGONAL * hessian.row(j).amax()).max(LEAST_ROW)
        };
        let scales = DVector::from_fn(hessian.nrows(), |j, _| row_size(j).sqrt().recip());
        let scale = DMatrix::from_diagonal(&scales);
        let eigen = (&scale * hessian * &scale)
            .try_symmetric_eigen(f64::EPSILON, EIGEN_ITERATIONS)
            .filter(|eigen| eigen.eigenvalues.amin() > SINGULAR * eigen.eigenvalues.amax())?;
        let lengths = eigen.eigenvalues.map(|value| value.abs().sqrt().recip());
        let signs = DMatrix::from_diagonal(&eigen.eigenvalues.map(f64::signum));
        let frame = (scale * eigen.eigenvectors * DMatrix::from_diagonal(&lengths)).transpose();
        Some(Self { inverse: frame.transpose() * signs * &frame, frame })
    }
}

/// The centre c of the box, with E and -∇E there.
struct Centre {
    weights: Vec<BigRational>,
    cost: IntervalMp,
    descent: Vec<IntervalMp>,
    /// Newton's step -C ∇E(c), in units of the radius.
    step: Vec<Interval64>,
}

impl Centre {
    /// Krawczyk's test in units of the radius: |C ∇E(c)| + Σ |I - C H| < 1 in every row.
    fn contracts(&self, inverse: &Matrix<f64>, hessian: &Matrix<Interval64>) -> bool {
        let inverse = inverse.map(|&x| Interval64::point(x));
        let product = linear::product(inverse.view(), hessian.view(), &());
        self.step.iter().enumerate().all(|(j, step)| {
            let rest = |k| (Interval64::point(f64::from(j == k)) - &product[(j, k)]).abs();
            (0..self.step.len()).fold(step.abs(), |sum, k| sum + &rest(k)).high < CONTRACTION
        })
    }

    /// E over the box, by Taylor's formula.
    fn cost_within(&self, radius: &BigRational, hessian: &Matrix<Interval64>) -> IntervalMp {
        let bits = self.cost.bits();
        let step = IntervalMp::between(Some(&-radius), Some(radius), bits);
        let curvature =
            hessian.values().iter().fold(Interval64::default(), |sum, entry| sum + &entry.abs());
        let even = self.cost.clone() + &(curvature.to_interval(bits) * &step * &step);
        self.descent.iter().fold(even, |cost, slope| cost + &(slope.clone() * &step))
    }
}

impl<'a> Prover<'a> {
    pub fn new(
        problem: &'a Problem,
        features: Vec<usize>,
        digits: u32,
        progress: &'a Progress,
    ) -> Self {
        let feature_digits = slices::max_norm(&problem.feature_sizes()).log10().max(0.0) as i32;
        Self {
            problem,
            features,
            places: digits.max(LEAST_DIGITS) as i32 + 1 + feature_digits,
            progress,
            plain: problem.network(),
            moving: problem.network_over(&()),
            enclosing: problem.network_over(&()),
        }
    }

    /// The proof of a critical point near `start`, or why there is none. An error if it is interrupted.
    pub fn near(&mut self, start: &[f64]) -> Result<Attempt<PointProof>> {
        let obstacle = symmetry::obstacle(self.problem);
        if let Some(obstacle) = obstacle.filter(|_| symmetry::moves_every_point(self.problem)) {
            return Ok(Err(obstacle));
        }
        let proof = self.approach(start).and_then(|(weights, factored)| {
            self.prove(&weights, &factored).ok_or(Unproved::Contraction)
        });
        // The loops give up once they are interrupted, and that is no finding.
        self.progress.proceed()?;
        Ok(proof.map_err(|reason| obstacle.unwrap_or(reason)))
    }

    /// Newton's method in doubles, until its steps stop shrinking.
    fn approach(&mut self, start: &[f64]) -> Attempt<(Vec<f64>, Factored)> {
        let reach = NEAR * (1.0 + slices::max_norm(start));
        let mut iterate = Iterate::at(&mut self.plain, start.to_vec());
        let far = Unproved::Far { gradient: slices::norm(iterate.descent.as_slice()), reach };
        let mut previous = f64::INFINITY;
        let outcome = iterate.run(&mut self.plain, NEWTON_STEPS, |_, at| {
            if slices::max_distance(&at.weights, start) > reach || self.progress.interrupted() {
                return Break(Err(far));
            }
            let hessian = hessian::of_network(&mut self.moving, &at.weights, &());
            let Some(factored) = Factored::of(&DMatrix::from(&hessian)) else {
                return Break(Err(Unproved::Singular));
            };
            let step = &factored.inverse * &at.descent;
            let length = step.amax();
            let has_stalled = length <= STALLED_STEP * reach && length >= 0.5 * previous;
            if has_stalled || length <= ROUNDING_STEP * reach {
                return Break(Ok(factored));
            }
            previous = length;
            let mut moved = at.weights.clone();
            let share = (LONGEST_STEP * reach / length).min(1.0);
            slices::add_scaled(&mut moved, &share, step.as_slice());
            Continue(moved)
        });
        Ok((iterate.weights, outcome.unwrap_or(Err(far))?))
    }

    /// With the inverse held fixed, each round gains the digits that doubles have left over.
    fn refine(&self, start: &[f64], inverse: &Matrix<f64>, bits: u32) -> Option<Centre> {
        let mut network = self.problem.network_over::<IntervalMp>(&bits);
        let inverse = inverse.map(|&x| IntervalMp::from_f64(x, &bits));
        let per_radius = IntervalMp::from_ratio(&power_of_ten(self.places), &bits);
        let mut weights: Vec<BigRational> =
            start.iter().map(|&x| BigRational::from_float(x)).collect::<Option<_>>()?;
        for _ in (0..=self.places + SPARE_ROUNDS).take_while(|_| !self.progress.interrupted()) {
            weights = weights.iter().map(|x| decimal::floor(x, self.places + 2)).collect();
            let at: Vec<_> = weights.iter().map(|x| IntervalMp::from_ratio(x, &bits)).collect();
            let mut descent = at.clone();
            let cost = network.descend(&at, &mut descent);
            let column = View::new(descent.len(), 1, &descent);
            let moves = linear::product(inverse.view(), column, &bits).into_values();
            let step: Vec<Interval64> = moves
                .iter()
                .map(|step| Interval64::around(&(step.clone() * &per_radius)))
                .collect();
            if step.iter().all(|step| step.magnitude() < CENTRED) {
                return Some(Centre { weights, cost, descent, step });
            }
            let moved = weights.iter().zip(&moves).map(|(x, step)| Some(x + step.middle().low()?));
            weights = moved.collect::<Option<_>>()?;
        }
        None
    }

    /// `None` if the interval tests fail.
    fn prove(&mut self, weights: &[f64], factored: &Factored) -> Option<PointProof> {
        let whole_digits = slices::max_norm(weights).log10().max(0.0) as i32;
        let bits = bits_for(self.places + whole_digits) + CONDITION_BITS;
        let inverse = Matrix::from(&factored.inverse);
        let frame = Matrix::from(&factored.frame);
        let centre = self.refine(weights, &inverse, bits)?;
        let radius = power_of_ten(-self.places);
        let x: Vec<Ends> =
            centre.weights.iter().map(|x| Ends::new(x - &radius, x + &radius)).collect();
        let sides: Vec<_> = x.iter().map(|x| Interval64::around(&x.to_interval(bits))).collect();
        let hessian = hessian::of_network(&mut self.enclosing, &sides, &());
        let kind = inertia(&hessian, &frame).filter(|_| centre.contracts(&inverse, &hessian))?;
        let cost = Ends::of_cost(&centre.cost_within(&radius, &hessian), self.places);
        Some(PointProof {
            features: self.features.clone(),
            shape: self.problem.shape().clone(),
            point: CriticalPoint { x, cost, kind },
            margin: 0.0,
            scales: Vec::new(),
            inverse,
            frame,
            bits,
        })
    }
}
