//! One run of the gradient system, with its laws and its cost. `proofs/derivations.md` derives what
//! Euler's steps do to both.

use super::pace::{LIMIT, Pace};
use super::{Curve, WeightConservation};
use crate::base::progress::Progress;
use crate::base::random::Random;
use crate::dynamics::Problem;
use crate::math::linalg::slices;
use crate::math::ode::{Breakdown, System};
use crate::model::{Law, LawKind};
use nalgebra::{DMatrix, DVector};

/// What is measured at each stop.
#[derive(Clone)]
pub struct WeightRun {
    pub costs: Vec<f64>,
    /// What E may have risen by since the stop before, through steps across kinks.
    pub allowances: Vec<f64>,
    /// For each law, its departure over the size of its terms.
    drifts: Vec<Vec<f64>>,
}

/// One law along the run.
struct Tracked<'a> {
    problem: &'a Problem,
    law: Law,
    /// Empty but for the law `null-space`.
    null: NullVector,
    /// What its quantities should be by now.
    expected: Vec<f64>,
    /// The size of their terms at the start.
    first_size: f64,
}

/// A v with vᵀD = 0 to rounding, as a direction of length 1 among the features at length 1.
#[derive(Default)]
struct NullVector {
    direction: Vec<f64>,
    inverse_lengths: Vec<f64>,
}

impl NullVector {
    /// Householder's QR is backward stable, so this holds however nearly the other features depend on each other.
    fn random(problem: &Problem, random: &mut Random) -> Self {
        let count = problem.set().features().len();
        let rank = problem.reduction().rank();
        let mut direction = DVector::from_fn(count, |_, _| random.normal());
        let mut inverse_lengths = vec![1.0; count];
        if rank > 0 {
            let coordinates = problem.subspace().coordinates(problem.set().features());
            for (feature, inverse) in inverse_lengths.iter_mut().enumerate() {
                let length = slices::norm(coordinates.row(feature));
                *inverse = if length > 0.0 { length.recip() } else { 1.0 };
            }
            let scaled = |row: usize, col| inverse_lengths[row] * coordinates[(row, col)];
            let range = DMatrix::from_fn(count, rank, scaled).qr().q();
            direction -= &range * range.tr_mul(&direction);
        }
        Self { direction: direction.normalize().as_slice().into(), inverse_lengths }
    }

    /// The first layer's weights, each over the length of its feature.
    fn scaled(&self, first: &[f64]) -> Vec<f64> {
        first.iter().zip(self.inverse_lengths.iter().cycle()).map(|(a, b)| a * b).collect()
    }
}

impl<'a> Tracked<'a> {
    fn new(problem: &'a Problem, law: Law, start: &[f64], random: &mut Random) -> Self {
        let null = match law.kind {
            LawKind::NullSpace => NullVector::random(problem, random),
            LawKind::Balance | LawKind::SoftmaxSum => NullVector::default(),
        };
        let blank = Self { problem, law, null, expected: Vec::new(), first_size: 0.0 };
        Self { expected: blank.quantities(start), first_size: blank.size(start), ..blank }
    }

    fn layer<'w>(&self, layer: usize, weights: &'w [f64]) -> &'w [f64] {
        &weights[self.problem.shape().layers()[layer].weights.clone()]
    }

    fn quantities(&self, weights: &[f64]) -> Vec<f64> {
        let model = self.problem.model();
        match self.law.kind {
            LawKind::NullSpace => {
                let direction = &self.null.direction;
                let scaled = self.null.scaled(self.layer(0, weights));
                scaled.chunks(direction.len()).map(|unit| slices::dot(unit, direction)).collect()
            }
            LawKind::Balance => {
                let sides = model.balance(self.law.layer, weights, weights, &0.0);
                slices::difference(&sides.incoming, &sides.outgoing)
            }
            LawKind::SoftmaxSum => model.row_sums(weights, &0.0),
        }
    }

    /// The size at which the quantities are rounded.
    fn size(&self, weights: &[f64]) -> f64 {
        let own = self.layer(self.law.layer, weights);
        match self.law.kind {
            LawKind::NullSpace => slices::norm(&self.null.scaled(own)),
            LawKind::Balance => {
                let sides = self.problem.model().balance(self.law.layer, weights, weights, &0.0);
                slices::max_norm(&sides.incoming) + slices::max_norm(&sides.outgoing)
            }
            LawKind::SoftmaxSum => slices::norm(own),
        }
    }

    /// Follows a step that took this time and changed the weights by `change`.
    fn step(&mut self, pace: &Pace, time: f64, change: &[f64]) {
        let rate = f64::from(self.law.degree()) * self.problem.model().decay();
        slices::scale(&mut self.expected, pace.remaining(rate, time));
        if pace.step.is_some() && self.law.kind == LawKind::Balance {
            let moved = self.quantities(change);
            slices::add_scaled(&mut self.expected, &1.0, &moved);
        }
    }

    fn drift(&self, weights: &[f64]) -> f64 {
        let size = self.first_size.max(self.size(weights)) + f64::MIN_POSITIVE;
        slices::max_distance(&self.quantities(weights), &self.expected) / size
    }
}

impl WeightRun {
    pub fn of(
        problem: &Problem,
        laws: &[Law],
        system: &mut impl System<f64>,
        start: Vec<f64>,
        pace: &Pace,
        progress: &Progress,
        random: &mut Random,
    ) -> Result<Self, Breakdown> {
        let mut tracked: Vec<Tracked> =
            laws.iter().map(|&law| Tracked::new(problem, law, &start, random)).collect();
        let mut network = problem.network();
        let mut last_descent = start.clone();
        let first_cost = network.descend(&start, &mut last_descent);
        let mut run = Self {
            costs: vec![first_cost],
            allowances: vec![0.0],
            drifts: vec![vec![0.0; laws.len()]],
        };
        let mut descent = start.clone();
        let mut last_weights = start.clone();
        let mut last_time = 0.0;
        let mut allowance = 0.0;
        let watch = |time: f64, weights: &[f64]| {
            let change = slices::difference(weights, &last_weights);
            tracked.iter_mut().for_each(|law| law.step(pace, time - last_time, &change));
            last_weights.copy_from_slice(weights);
            last_time = time;
            if let Some(step) = pace.step {
                // E rises by h/4 times the square of the gradient's largest change within the step at
                // most. That is taken as twice its change over the whole step.
                network.descend(weights, &mut descent);
                let jump = slices::difference(&descent, &last_descent);
                allowance += step * slices::dot(&jump, &jump);
                std::mem::swap(&mut descent, &mut last_descent);
            }
            while pace.times.get(run.costs.len()).is_some_and(|&stop| stop <= time) {
                run.costs.push(network.cost_at(weights));
                run.allowances.push(std::mem::take(&mut allowance));
                run.drifts.push(tracked.iter().map(|law| law.drift(weights)).collect());
            }
        };
        pace.visit(system, start, progress, watch)?;
        Ok(run)
    }

    /// For the laws that it was run with, of which there must be one.
    pub fn conservation(&self, laws: &[Law]) -> WeightConservation {
        let values: Vec<f64> = self.drifts.iter().map(|each| slices::max_norm(each)).collect();
        let worst = slices::place_of_largest(&self.drifts[slices::place_of_largest(&values)]);
        WeightConservation { drift: Curve { values, limit: LIMIT }, worst: laws[worst] }
    }
}
