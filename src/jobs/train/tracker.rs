//! Counts the epochs of a training, keeps its best weights and applies its stopping rules.

use super::report::Score;
use super::rules::{Dcbp, Rule};
use super::{Goal, Ground, Method, Settings, Stop, Trained};
use crate::math::linalg::slices;
use crate::model::{Network, Samples};
use std::convert::Infallible;
use std::sync::Arc;

/// PROBEN1 looks every so many epochs, and stops at this loss of generalisation or this progress.
const STRIP: u64 = 5;
const GENERALISATION_LOSS: f64 = 0.05;
const LEAST_PROGRESS: f64 = 1e-4;
/// About this many epochs are recorded of a long run.
const RECORDED: u64 = 5000;
/// The aid steps in when E changed by less than this share an epoch over so many epochs, for a burst.
const PLATEAU: (f64, usize) = (0.01, 5);
const BURST: usize = 15;
/// Below this cost every output is its target to seven digits.
const SOLVED: f64 = 1e-15;

/// Weights with E and -∇E at them.
#[derive(Clone)]
pub struct Point {
    pub weights: Vec<f64>,
    pub cost: f64,
    pub descent: Vec<f64>,
}

struct Validation {
    network: Network<f64>,
    best: (f64, Vec<f64>),
    strip: Vec<f64>,
}

pub struct Tracker<'a> {
    pub ground: &'a Ground<'a>,
    pub settings: &'a Settings,
    pub network: Network<f64>,
    /// So far: the best weights, and their cost.
    pub result: Trained,
    validation: Option<Validation>,
    record: bool,

    /// The costs after the last steps, since the aid last looked.
    recent: Vec<f64>,
}

impl<'a> Tracker<'a> {
    pub fn new(
        ground: &'a Ground<'a>,
        settings: &'a Settings,
        start: Vec<f64>,
        record: bool,
    ) -> Self {
        let validation = settings.validation.as_ref().map(|set| Validation {
            network: Network::new(ground.problem.model(), Arc::new(Samples::of(set, &())), &()),
            best: (f64::INFINITY, start.clone()),
            strip: Vec::new(),
        });
        let (curve, eigenvalues, validation_curve) = Default::default();
        let result = Trained {
            weights: start,
            cost: f64::INFINITY,
            epochs: 0,
            stop: Stop::Budget,
            escapes: 0,
            curve,
            eigenvalues,
            validation_curve,
        };
        Self {
            ground,
            settings,
            network: ground.problem.network(),
            result,
            validation,
            record,
            recent: Vec::new(),
        }
    }

    /// Evaluates new weights.
    pub fn visit(&mut self, weights: Vec<f64>) -> Result<Point, Stop> {
        let mut point = Point { descent: weights.clone(), weights, cost: f64::NAN };
        self.evaluate(&mut point).map(|()| point)
    }

    /// One epoch: E and its gradient at the point's weights.
    pub fn evaluate(&mut self, point: &mut Point) -> Result<(), Stop> {
        point.cost = self.network.descend(&point.weights, &mut point.descent);
        let reached = self.settings.goal.is_some_and(|goal| self.reaches(goal, point.cost));
        let finite = slices::first_failing(&point.weights, |weight| weight.is_finite()).is_none()
            && point.cost.is_finite();
        if finite && (reached || point.cost < self.result.cost) {
            self.result.cost = point.cost;
            self.result.weights.copy_from_slice(&point.weights);
        }
        if let Some(radius) = self.settings.eigenvalues.filter(|_| self.is_recorded()) {
            let clusters =
                crate::jobs::plateau::clusters(self.ground.problem, &point.weights, radius)
                    .unwrap_or_default();
            self.result.eigenvalues.push((self.result.epochs + 1, clusters));
        }
        let counted = self.count(point.cost);
        match () {
            () if !finite => Err(Stop::Diverged),
            () if reached => Err(Stop::Goal),
            () if point.cost <= SOLVED && self.settings.goal.is_none() => Err(Stop::Converged),
            () => counted.and_then(|()| self.validate(point.cost)),
        }
    }

    fn reaches(&self, goal: Goal, cost: f64) -> bool {
        let outputs =
            (self.network.samples().targets.samples() * self.network.shape().outputs()) as f64;
        match goal {
            Goal::Cost(most) => cost <= most,
            Goal::Within(most) => {
                2.0 * cost < most * most * outputs && Score::of(&self.network, cost).worst < most
            }
            Goal::Accuracy(least) => Score::of(&self.network, cost).accuracy >= least,
        }
    }

    fn is_recorded(&self) -> bool {
        self.record
            && self
                .result
                .epochs
                .is_multiple_of((self.result.epochs / RECORDED + 1).next_power_of_two())
    }

    /// Counts an epoch in which E was `cost`.
    pub fn count(&mut self, cost: f64) -> Result<(), Stop> {
        if self.is_recorded() {
            self.result.curve.push(((self.result.epochs + 1) as f64, cost));
        }
        self.result.epochs += 1;
        if self.record {
            self.settings.progress.advance(1);
        }
        if self.settings.progress.interrupted() {
            return Err(Stop::Interrupted);
        }
        if self.result.epochs < self.settings.epochs { Ok(()) } else { Err(Stop::Budget) }
    }

    /// Looks at the best weights, not the latest, which may be a line search's trial.
    fn validate(&mut self, cost: f64) -> Result<(), Stop> {
        let Some(validation) = &mut self.validation else { return Ok(()) };
        validation.strip.push(cost);
        if validation.strip.len() < STRIP as usize {
            return Ok(());
        }
        let held_out = validation.look(&self.result.weights);
        self.result.validation_curve.push((self.result.epochs as f64, held_out));
        let least = validation.strip.iter().copied().fold(f64::INFINITY, f64::min);
        let progress = validation.strip.drain(..).sum::<f64>() / (STRIP as f64 * least) - 1.0;
        // For the methods that escape, a lack of progress is when their work begins.
        let escapes =
            matches!(self.settings.method, Method::Overfly | Method::Restart | Method::Kick);
        if held_out > (1.0 + GENERALISATION_LOSS) * validation.best.0
            || progress < LEAST_PROGRESS && !escapes
        {
            Err(Stop::Validation)
        } else {
            Ok(())
        }
    }

    /// One step of the rule; with the aid, and on a plateau, a burst of DCBP steps after it.
    pub fn step(&mut self, rule: &mut impl Rule, point: &mut Point) -> Result<bool, Stop> {
        let mut moved = rule.step(self, point)?;
        if self.settings.aid {
            self.recent.push(point.cost);
            let (share, epochs) = PLATEAU;
            let before = self.recent.len().checked_sub(epochs + 1).map(|index| self.recent[index]);
            if !moved
                || before.is_some_and(|before| {
                    (before - point.cost).abs() < epochs as f64 * share * point.cost
                })
            {
                self.recent.clear();
                for _ in 0..BURST {
                    let Some(step) = Dcbp::AID.on_clusters(self, point)? else { break };
                    rule.resume(step);
                    moved = true;
                }
            }
        }
        Ok(moved)
    }

    /// Follows a rule until something stops it.
    pub fn follow(&mut self, mut rule: impl Rule, mut point: Point) -> Result<Infallible, Stop> {
        while self.step(&mut rule, &mut point)? {}
        Err(Stop::Converged)
    }

    pub fn finish(mut self, stop: Stop) -> Trained {
        if let Some(mut validation) = self.validation.filter(|_| stop != Stop::Goal) {
            validation.look(&self.result.weights);
            self.result.cost = self.network.cost_at(&validation.best.1);
            self.result.weights = validation.best.1;
        }
        Trained { stop, ..self.result }
    }
}

impl Validation {
    fn look(&mut self, weights: &[f64]) -> f64 {
        let cost = self.network.cost_at(weights);
        if cost < self.best.0 {
            self.best = (cost, weights.into());
        }
        cost
    }
}
