//! Counts the epochs of a training, keeps its best weights and applies its stopping rules.

use super::early_stopping::EarlyStopping;
use super::score::{accuracy, mean_squared_error, network_on, worst_error};
use super::settings::{Goal, Settings};
use super::setup::Setup;
use super::targets::variance;
use super::trained::{EpochClusters, EpochCost, History, Stop};
use crate::jobs::plateau::clusters_at;
use crate::math::linalg::slices;
use crate::model::{Network, TrainingSet};

/// Every epoch is recorded up to this many, and ever fewer after that.
const RECORDED: u64 = 5000;
/// Below this cost, in squares of the outputs' size, they are their targets to about seven digits.
const SOLVED: f64 = 1e-15;

/// Weights with E and -∇E at them.
#[derive(Clone)]
pub struct Point {
    pub weights: Vec<f64>,
    pub cost: f64,
    pub descent: Vec<f64>,
}

/// One run so far. Each epoch passes through it, and ends the run with a [`Stop`] as its error.
pub struct Tracker<'a> {
    pub setup: &'a Setup<'a>,
    pub settings: &'a Settings,
    pub network: Network<f64>,
    pub best_weights: Vec<f64>,
    pub best_cost: f64,
    pub epochs: u64,
    pub escapes: u32,
    /// The costs after the last steps, since the aid last stepped in.
    pub recent_costs: Vec<f64>,
    /// Only a run on its own has one, and counts its epochs as progress.
    pub history: Option<History>,
    early_stopping: Option<EarlyStopping>,
}

impl<'a> Tracker<'a> {
    pub fn new(setup: &'a Setup<'a>, settings: &'a Settings, start: Vec<f64>) -> Self {
        Self {
            setup,
            settings,
            network: setup.problem.network(),
            best_weights: start,
            best_cost: f64::INFINITY,
            epochs: 0,
            escapes: 0,
            recent_costs: Vec::new(),
            history: None,
            early_stopping: None,
        }
    }

    /// Makes the run record its history.
    pub fn record(&mut self) {
        let clusters = self.settings.eigenvalues.map(|_| Vec::new());
        self.history = Some(History { clusters, ..History::default() });
    }

    /// Makes the run stop early on these samples.
    pub fn validate_on(&mut self, set: &TrainingSet) {
        let network = network_on(self.setup.problem, set);
        self.early_stopping = Some(EarlyStopping::new(
            network,
            &self.best_weights,
            variance(self.setup.problem.set()),
        ));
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
        if finite && (reached || point.cost < self.best_cost) {
            self.best_cost = point.cost;
            self.best_weights.copy_from_slice(&point.weights);
        }
        self.record_clusters(&point.weights);
        let counted = self.count(Some(point.cost));
        if !finite {
            Err(Stop::Diverged)
        } else if reached {
            Err(Stop::Goal)
        } else if point.cost <= SOLVED * self.setup.output_size.powi(2)
            && self.settings.goal.is_none()
        {
            Err(Stop::Converged)
        } else {
            counted.and_then(|()| self.validate(point.cost))
        }
    }

    /// Whether the last pass, of this cost, reached the goal.
    fn reaches(&self, goal: Goal, cost: f64) -> bool {
        match goal {
            Goal::Cost(most) => cost <= most,
            Goal::Within(most) => {
                let samples = self.network.samples().targets.samples();
                let outputs = (samples * self.network.shape().outputs()) as f64;
                // The paper's cost gives the rms error, a cheap lower bound on the worst one.
                let may_reach = !self.setup.is_papers || 2.0 * cost < most * most * outputs;
                may_reach && worst_error(&self.network) < most
            }
            Goal::Accuracy(least) => accuracy(&self.network) >= least,
            Goal::SquaredError(most) => mean_squared_error(&self.network) <= most,
        }
    }

    /// The history, if the current epoch belongs in it.
    fn due_history(&mut self) -> Option<&mut History> {
        let epochs = self.epochs;
        let stride = || (epochs / RECORDED + 1).next_power_of_two();
        self.history.as_mut().filter(|_| epochs.is_multiple_of(stride()))
    }

    fn record_clusters(&mut self, weights: &[f64]) {
        let Some(radius) = self.settings.eigenvalues else { return };
        let problem = self.setup.problem;
        let epoch = self.epochs + 1;
        if let Some(History { clusters: Some(recorded), .. }) = self.due_history() {
            recorded.push(EpochClusters { epoch, clusters: clusters_at(problem, weights, radius) });
        }
    }

    /// Counts an epoch in which E was `cost`, if that is known.
    pub fn count(&mut self, cost: Option<f64>) -> Result<(), Stop> {
        let epoch = self.epochs + 1;
        if let Some(history) = self.due_history() {
            history.training.extend(cost.map(|cost| EpochCost { epoch, cost }));
        }
        self.epochs = epoch;
        if self.history.is_some() {
            self.settings.progress.advance(1);
        }
        if self.settings.progress.interrupted() {
            return Err(Stop::Interrupted);
        }
        if self.epochs < self.settings.epochs { Ok(()) } else { Err(Stop::Budget) }
    }

    /// Looks at the best weights, not the latest, which may be a line search's trial.
    fn validate(&mut self, cost: f64) -> Result<(), Stop> {
        let Some(stopping) = &mut self.early_stopping else { return Ok(()) };
        let Some(strip) = stopping.observe(cost, &self.network, &self.best_weights) else {
            return Ok(());
        };
        if let Some(history) = &mut self.history {
            history.validation.push(EpochCost { epoch: self.epochs, cost: strip.validation_cost });
        }
        // For the methods that escape, a lack of progress is when their work begins.
        let gives_up = strip.stalls && !self.settings.method.escapes();
        if strip.overfits || gives_up { Err(Stop::Validation) } else { Ok(()) }
    }

    /// Goes back to the weights that were best on the validation samples, if there are any.
    pub fn keep_best_validated(&mut self) {
        if let Some(stopping) = self.early_stopping.take() {
            self.best_weights = stopping.into_best(&self.best_weights);
            self.best_cost = self.network.cost_at(&self.best_weights);
        }
    }
}
