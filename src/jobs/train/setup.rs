//! What is checked and computed once, before any run on a problem.

use super::settings::{Goal, Method, Settings};
use super::targets::has_classes;
use crate::base::error::{Result, require};
use crate::base::random::Random;
use crate::base::range::require_positive;
use crate::base::setting::Setting;
use crate::base::words::name;
use crate::base::{limits, memory};
use crate::dynamics::Problem;
use crate::jobs::plateau::require_clusters;
use crate::math::linalg::slices;
use crate::model::Activation;

/// The 20 pairs that L-BFGS remembers, and the points of its line search.
const WEIGHT_COPIES: usize = 48;
/// Features this many times larger or smaller than 1 make the methods with fixed settings crawl.
const LARGE_FEATURE: f64 = 20.0;
/// The variance of a random start, uniform in ±0.5.
const START_VARIANCE: f64 = 1.0 / 12.0;

/// What all runs on one problem share.
pub struct Setup<'a> {
    pub problem: &'a Problem,
    /// For each weight, the size that suits its input and its output.
    pub scales: Vec<f64>,
    /// The size that the outputs must reach.
    pub output_size: f64,
    /// Whether the model is the paper's.
    pub is_papers: bool,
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
        let output_size = output_size(problem);
        Ok(Self {
            problem,
            scales: scales(problem, output_size),
            output_size,
            is_papers: problem.model().is_papers(),
            safe_step: problem.safe_step(),
            start,
        })
    }

    /// Uniform in ±`size` times each weight's scale.
    pub fn random_weights(&self, random: &mut Random, size: f64) -> Vec<f64> {
        self.scales.iter().map(|scale| scale * random.uniform(-size, size)).collect()
    }
}

/// The largest target if the outputs are unbounded, and else 1.
fn output_size(problem: &Problem) -> f64 {
    let model = problem.model();
    if !model.loss().is_squared() || model.output() != Activation::Identity {
        return 1.0;
    }
    let targets = &problem.samples().targets;
    let all = (0..targets.rows()).flat_map(|row| targets.row(row));
    let largest = slices::largest(all.map(|target| target.abs()));
    if largest > 0.0 { largest } else { 1.0 }
}

/// The size that suits each weight. Above a wide layer it is cut, so that a start's logits stay as large
/// as those below; the paper's model, with its bounded and flat units, does without that.
fn scales(problem: &Problem, output_size: f64) -> Vec<f64> {
    let model = problem.model();
    let layers = problem.shape().layers();
    let mut scales: Vec<f64> =
        problem.feature_scales().into_iter().cycle().take(layers[0].weights.end).collect();
    for (layer, below) in layers[1..].iter().zip(model.hidden_activations()) {
        let steady = below.gain() / (START_VARIANCE * layer.inputs as f64).sqrt();
        scales.resize(layer.weights.end, if model.is_papers() { 1.0 } else { steady.min(1.0) });
    }
    slices::scale(&mut scales[layers[layers.len() - 1].weights.clone()], output_size);
    scales
}

/// Refuses a network that has no observer to fly with.
pub fn require_flight(problem: &Problem) -> Result<()> {
    let first = problem.model().activation(0);
    require!(
        first.is_invertible(),
        Unsupported,
        "overfly flies with the observer, which needs a first layer that can be inverted, and {} cannot be; give {kick} or {softplus}",
        name(&first);
        kick = Setting::Method.to("kick"), softplus = Setting::Activation.to("softplus")
    );
    Ok(())
}

/// Refuses settings that are out of range, or do not suit the problem.
pub fn require_valid(problem: &Problem, settings: &Settings) -> Result<()> {
    problem.require_floats()?;
    problem.require_bounded_cost()?;
    problem.set().require_reachable_targets(problem.model())?;
    if settings.aid || settings.method == Method::Dcbp || settings.eigenvalues.is_some() {
        require_clusters(problem)?;
    }
    if settings.method == Method::Overfly {
        require_flight(problem)?;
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

fn is_far_from_one(size: f64) -> bool {
    size > 0.0 && size.max(size.recip()) > LARGE_FEATURE
}

/// Whether unbounded outputs must reach a size that is far from 1.
pub fn has_badly_scaled_targets(problem: &Problem) -> bool {
    is_far_from_one(output_size(problem))
}

/// Whether standardising would help, because some features are far from the size 1.
pub fn is_badly_scaled(problem: &Problem) -> bool {
    problem.set().scaling().is_none() && problem.feature_sizes().into_iter().any(is_far_from_one)
}
