//! Early stopping by the rules of PROBEN1 (Prechelt, 1994).

use super::score::mean_squared_error;
use crate::model::Network;

/// PROBEN1 looks at the validation set after each strip of so many epochs.
const STRIP: usize = 5;
/// It stops when the validation cost is this share above its least,
const GENERALISATION_LOSS: f64 = 0.05;
/// but here only once that least is so many strips old. A long step can raise the cost by more for a
/// few strips in the midst of learning, as those of conjugate gradients do on two concentric circles.
const PATIENCE: usize = 10;
/// It also stops when a strip's mean training cost is less than this share above the strip's least.
const LEAST_PROGRESS: f64 = 1e-4;
/// Neither rule holds until the outputs explain this share of the training targets' variance. Before
/// that a run is on its first plateau, where both costs only waver.
const LEARNED: f64 = 0.2;

/// Watches the validation cost, and keeps the weights at which it was least.
pub struct EarlyStopping {
    /// The network on the validation samples, without any weight decay.
    network: Network<f64>,
    best_cost: f64,
    best_weights: Vec<f64>,
    /// The strips since those were found.
    waited: usize,
    /// The training costs in this strip.
    strip: Vec<f64>,
    /// Of the training targets.
    variance: f64,
    has_learned: bool,
}

/// What is found at the end of a strip.
pub struct StripEnd {
    pub validation_cost: f64,
    /// Whether the validation cost has risen, and has not come back.
    pub overfits: bool,
    /// Whether the training cost has ceased to fall.
    pub stalls: bool,
}

impl EarlyStopping {
    pub fn new(network: Network<f64>, start: &[f64], variance: f64) -> Self {
        Self {
            network,
            best_cost: f64::INFINITY,
            best_weights: start.into(),
            waited: 0,
            strip: Vec::new(),
            variance,
            has_learned: false,
        }
    }

    /// Takes an epoch's training cost and its pass, and validates `weights` if that ends a strip.
    pub fn observe(&mut self, cost: f64, pass: &Network<f64>, weights: &[f64]) -> Option<StripEnd> {
        self.has_learned =
            self.has_learned || mean_squared_error(pass) <= (1.0 - LEARNED) * self.variance;
        self.strip.push(cost);
        if self.strip.len() < STRIP {
            return None;
        }
        self.waited += 1;
        let validation_cost = self.validate(weights);
        let least = self.strip.iter().copied().fold(f64::INFINITY, f64::min);
        let progress = self.strip.drain(..).sum::<f64>() / (STRIP as f64 * least) - 1.0;
        Some(StripEnd {
            validation_cost,
            overfits: self.has_learned
                && self.waited >= PATIENCE
                && validation_cost > (1.0 + GENERALISATION_LOSS) * self.best_cost,
            stalls: self.has_learned && progress < LEAST_PROGRESS,
        })
    }

    /// The weights that did best, with these last ones among them.
    pub fn into_best(mut self, last: &[f64]) -> Vec<f64> {
        self.validate(last);
        self.best_weights
    }

    fn validate(&mut self, weights: &[f64]) -> f64 {
        let cost = self.network.cost_at(weights);
        if cost < self.best_cost {
            self.best_cost = cost;
            self.waited = 0;
            self.best_weights.copy_from_slice(weights);
        }
        cost
    }
}
