//! What is checked and computed once, before any run on a problem.

use super::score::has_classes;
use super::settings::{Goal, Method, Settings};
use crate::base::error::{Result, require};
use crate::base::random::Random;
use crate::base::range::require_positive;
use crate::base::setting::Setting;
use crate::base::{limits, memory};
use crate::dynamics::Problem;
use crate::jobs::plateau::require_one_hidden_layer;

/// The 20 pairs that L-BFGS remembers, and the points of its line search.
const WEIGHT_COPIES: usize = 48;
/// Features this many times larger or smaller than 1 make the methods with fixed settings crawl.
const LARGE_FEATURE: f64 = 20.0;

/// What all runs on one problem share.
pub struct Setup<'a> {
    pub problem: &'a Problem,
    /// For each weight, the size that suits its feature.
    pub scales: Vec<f64>,
    /// h₀.
    pub safe_step: f64,
    /// The first weights, unless each run draws its own.
    pub start: Option<Vec<f64>>,
}

impl<'a> Setup<'a> {
    pub fn new(problem: &'a Problem, settings: &Settings) -> Result<Self> {
        require_valid(problem, settings)?;
        let shape = problem.shape();
        let start = settings.start.as_ref().map(|start| start.flat_for(shape)).transpose()?;
        let first = problem.feature_scales().into_iter().cycle().take(shape.first().weights.end);
        let scales = first.chain(vec![1.0; shape.upper_weights()]).collect();
        Ok(Self { problem, scales, safe_step: problem.safe_step(), start })
    }

    /// Uniform in ±`size` times each weight's scale.
    pub fn random_weights(&self, random: &mut Random, size: f64) -> Vec<f64> {
        self.scales.iter().map(|scale| scale * random.uniform(-size, size)).collect()
    }
}

/// Refuses settings that are out of range, or do not suit the problem.
pub fn require_valid(problem: &Problem, settings: &Settings) -> Result<()> {
    problem.require_floats()?;
    if settings.aid || settings.method == Method::Dcbp || settings.eigenvalues.is_some() {
        require_one_hidden_layer(problem)?;
    }
    require!(
        !(settings.aid && settings.method.is_dcbp()),
        Setting,
        "{Aid} dcbp is for the plateaus of another method";
        Aid
    );
    require!(
        (1..=limits::STEPS).contains(&settings.epochs),
        Setting,
        "{Epochs} must be from 1 to {}",
        limits::STEPS;
        Epochs
    );
    require_positive(Setting::K, settings.k)?;
    require_positive(Setting::Perturbation, settings.perturbation)?;
    require_positive(Setting::Radius, settings.eigenvalues)?;
    if let Some(Goal::Accuracy(share)) = settings.goal {
        require!(
            (0.0..=1.0).contains(&share) && has_classes(problem.set()),
            Setting,
            "{Accuracy} is a share from 0 to 1, and needs targets of 0 and 1";
            Accuracy
        );
    }
    Ok(())
}

/// Refuses a network of which this many runs at once would not fit in memory. A flight needs the
/// subspace besides.
pub fn require_memory(problem: &Problem, runs: usize, flies: bool) -> Result<()> {
    let set = problem.set();
    let shape = problem.shape();
    let history = (WEIGHT_COPIES * size_of::<f64>() * shape.weights()) as u64;
    let subspace = if flies { set.subspace_bytes(problem.reduction().rank()) } else { 0 };
    let bytes = set.float_bytes() + subspace + runs as u64 * (history + shape.run_bytes(set));
    memory::claim(bytes, format_args!("training the network {shape}")).map(drop)
}

/// Whether standardising would help, because some features are far from the size 1.
pub fn is_badly_scaled(problem: &Problem) -> bool {
    let is_far = |&size: &f64| size > 0.0 && size.max(size.recip()) > LARGE_FEATURE;
    problem.set().scaling().is_none() && problem.feature_sizes().iter().any(is_far)
}
