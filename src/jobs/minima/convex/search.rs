//! The job: each softmax regression in turn, and then their sum.

use super::bound::{self, Bound, SLACK};
use super::classes::Classes;
use super::descent::{Descent, descend};
use super::objective::Objective;
use super::separation::Separator;
use crate::base::error::{Result, require};
use crate::base::memory;
use crate::dynamics::Problem;
use crate::jobs::minima::ends::Ends;
use crate::jobs::minima::found::{Convex, Finding, Minima};
use crate::jobs::minima::point::Global;
use crate::jobs::minima::settings::{CONVEX_WEIGHTS, Settings};
use crate::jobs::minima::witness::{ConvexProof, Proof, Witness};
use crate::jobs::verdict::Measured;
use crate::math::matrix::Matrix;
use crate::math::number::{Interval64, Ring, decimal};
use crate::model::{Column, Weights};
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Signed, Zero};

/// Copies of the features, of the targets and of a Hessian that are held at once, counted as intervals.
const COPIES: usize = 6;
/// Digits of the bounds' distance, beyond which they are rounded outward.
const GAP_DIGITS: i32 = 2;

pub fn is_convex(problem: &Problem) -> bool {
    problem.shape().layers().len() == 1 && !problem.model().loss().is_squared()
}

/// What became of one softmax regression.
struct Regression {
    descent: Descent,
    cost: Interval64,
    bound: Option<Bound>,
}

struct Search<'a> {
    problem: &'a Problem,
    settings: &'a Settings,
    /// The features whose weights are free. Without decay the dependent ones add nothing.
    features: Vec<usize>,
    columns: Vec<&'a Column>,
    plain: Matrix<f64>,
    enclosed: Matrix<Interval64>,
}

pub fn search(problem: &Problem, settings: &Settings) -> Result<Minima> {
    problem.require_floats()?;
    problem.require_bounded_cost()?;
    let all = Classes::of(problem);
    let is_bounded =
        !all.iter().flat_map(|one| one.targets.iter().flatten()).any(Signed::is_negative);
    require!(is_bounded, Unsupported, "a target lies just outside the range of this loss");
    let search = Search::new(problem, settings, all[0].outputs.len())?;
    settings.progress.begin("prove", 0);
    let solved: Vec<Regression> = all.iter().map(|classes| search.solve(classes)).collect();
    settings.progress.proceed()?;
    Ok(search.conclude(&all, &solved))
}

fn matrix<T: Ring<Context = ()>>(columns: &[&Column], samples: usize) -> Matrix<T> {
    let values = columns.iter().flat_map(|column| column.to_numbers(&())).collect();
    Matrix::new(columns.len(), samples, values)
}

impl<'a> Search<'a> {
    fn new(problem: &'a Problem, settings: &'a Settings, free: usize) -> Result<Self> {
        let set = problem.set();
        let features: Vec<usize> = match problem.model().decay() > 0.0 {
            true => (0..set.features().len()).collect(),
            false => problem.reduction().features().into(),
        };
        let size = free * features.len();
        require!(size > 0, Unsupported, "no weight changes the cost, so all weights are a minimum");
        require!(
            size <= CONVEX_WEIGHTS,
            Limit,
            "a convex model may have {CONVEX_WEIGHTS} weights that depend on each other, and this one has {size}; {Drop} some columns";
            Drop
        );
        let numbers = size * size + (features.len() + set.targets().len()) * set.samples();
        memory::claim((COPIES * size_of::<Interval64>() * numbers) as u64, "the convex bounds")?;
        let columns: Vec<&Column> = features.iter().map(|&at| &set.features()[at]).collect();
        let plain = matrix(&columns, set.samples());
        let enclosed = matrix(&columns, set.samples());
        Ok(Self { problem, settings, features, columns, plain, enclosed })
    }

    fn solve(&self, classes: &Classes) -> Regression {
        let plain = Objective::new(self.problem, &self.plain, classes);
        let enclosed = Objective::new(self.problem, &self.enclosed, classes);
        let decays = self.problem.model().decay() > 0.0;
        let separator = (!decays).then(|| Separator::new(&self.columns, classes));
        let mut descent = descend(&plain, separator.as_ref(), &self.settings.progress);
        let at = enclosed.at(&descent.weights);
        if descent.separation.is_some() || self.settings.progress.interrupted() {
            return Regression { descent, cost: at.cost, bound: None };
        }
        let bound = if decays {
            bound::by_decay(&enclosed, &at)
        } else {
            bound::by_curvature(&enclosed, &at)
        };
        if let (None, Some(separator)) = (&bound, &separator) {
            descent.separation = separator.beyond(&plain, &descent.weights);
        }
        Regression { descent, cost: at.cost, bound }
    }

    /// Puts one regression's numbers in their places among those of all weights.
    fn place<T: Clone>(&self, classes: &Classes, own: &[T], all: &mut [T]) {
        let inputs = self.problem.set().features().len();
        for (output, row) in classes.outputs.clone().zip(own.chunks(self.features.len())) {
            for (feature, value) in self.features.iter().zip(row) {
                all[output * inputs + feature] = value.clone();
            }
        }
    }

    fn conclude(&self, all: &[Classes], solved: &[Regression]) -> Minima {
        let shape = self.problem.shape();
        let mut best = vec![0.0; shape.weights()];
        let mut direction = vec![BigInt::ZERO; shape.weights()];
        for (classes, Regression { descent, .. }) in all.iter().zip(solved) {
            self.place(classes, &descent.weights, &mut best);
            descent.separation.iter().for_each(|own| self.place(classes, own, &mut direction));
        }
        let bounds: Option<Vec<&Bound>> = solved.iter().map(|one| one.bound.as_ref()).collect();
        let cost = solved.iter().fold(Interval64::default(), |sum, one| sum + &one.cost);
        let closed = bounds.as_ref().and_then(|bounds| least_cost(cost, bounds));
        let found = |finding, cost, attained, proof: Option<Proof>| Minima {
            points: Vec::new(),
            global: Some(Global { cost, attained, point: None }),
            finding: Finding::Convex(finding),
            witnesses: proof.into_iter().map(Witness).collect(),
        };
        // No term is negative.
        let high = BigRational::from_float(cost.high);
        let high = high.map(|high| decimal::ceiling_significant(&high, f64::DIGITS as i32));
        let open = Ends::between(Some(BigRational::zero()), high);
        if !direction.iter().all(Zero::is_zero) {
            return found(Convex::Separable, open, Some(false), Some(Proof::Separation(direction)));
        }
        let (Some(bounds), Some((cost, width))) = (bounds, closed) else {
            return found(Convex::Undecided, open, None, None);
        };
        let gap = Measured { value: f64::from_ratio(&width, &()), limit: self.settings.gap };
        let asked = decimal::shortest(self.settings.gap).filter(|asked| width <= *asked);
        let finding =
            Convex::Minimum { best: Weights::of(shape, &best), gap, is_closed: asked.is_some() };
        let proof = ConvexProof {
            cost: cost.clone(),
            gap: asked,
            best,
            is_reduced: self.features.len() < self.problem.set().features().len(),
            shifts: bounds.iter().filter_map(|bound| bound.shift).collect(),
        };
        found(finding, cost, Some(true), Some(Proof::Convex(proof)))
    }
}

/// The bounds of the least cost, with room for the checker's rounding, and how far apart they are.
fn least_cost(cost: Interval64, bounds: &[&Bound]) -> Option<(Ends, BigRational)> {
    let exact = BigRational::from_float;
    let depth: BigRational = bounds.iter().map(|bound| exact(bound.depth)).sum::<Option<_>>()?;
    let room = (exact(cost.high)? - exact(cost.low)? + depth) * exact(SLACK)?;
    let places = GAP_DIGITS - f64::from_ratio(&room, &()).log10().ceil() as i32;
    let low = decimal::floor(&(exact(cost.low)? - &room), places);
    let high = decimal::ceiling(&(exact(cost.high)? + &room), places);
    let width = &high - &low;
    Some((Ends::new(low, high), width))
}
