//! Overfly, DCBP and their baselines, on one network and one gradient.

mod compare;
mod escape;
mod report;
mod rules;
mod search;
mod tracker;

pub use compare::{Comparison, compare};
pub use report::Score;

use crate::base::error::{Result, require};
use crate::base::limits;
use crate::base::progress::Progress;
use crate::base::random::Random;
use crate::dynamics::Problem;
use crate::jobs::plateau;
use crate::jobs::plateau::cluster::require_one_hidden_layer;
use crate::model::TrainingSet;
use escape::Escape;
use rules::{Aleco, Backprop, Dcbp, Rprop};
use search::{ConjugateGradient, Lbfgs};
use serde::Serialize;
use tracker::Tracker;

/// A way to train.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    strum::IntoStaticStr,
    strum::EnumMessage,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// L-BFGS; when stuck, lift off Γ₀, fly with the observer and land
    Overfly,
    /// Steps that descend while raising the clusters' largest eigenvalues
    Dcbp,
    /// Gradient descent with momentum
    Backprop,
    /// iRprop-
    Rprop,
    /// Steps that descend while keeping to the last step's direction
    Aleco2,
    /// Conjugate gradients, Polak-Ribière+
    Cg,
    /// Limited-memory BFGS, damped
    Lbfgs,
    /// L-BFGS; when stuck, start again at random
    #[default]
    Restart,
    /// L-BFGS; when stuck, kick the first layer's weights as hard as overfly would lift them
    Kick,
    /// DCBP without its eigenvalue term: steepest descent at a fixed length
    DcbpControl,
}

/// When a training has succeeded.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Goal {
    /// E is at most this.
    Cost(f64),
    /// Every output is closer than this to its target.
    Within(f64),
    /// At least this share of the samples is classified rightly.
    Accuracy(f64),
}

/// Why a training ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stop {
    /// The goal was reached.
    Goal,
    /// The epochs were used up.
    Budget,
    /// The method cannot lower E any further.
    Converged,
    /// The validation cost rose, or progress ceased, by the PROBEN1 rules.
    Validation,
    /// [`Progress::interrupt`] was called.
    Interrupted,
    /// The weights ceased to be finite.
    Diverged,
}

/// How to train.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The method.
    pub method: Method,
    /// Take DCBP steps on the method's plateaus.
    pub aid: bool,
    /// The most epochs. An epoch is one evaluation of the gradient, also in a line search or a flight.
    pub epochs: u64,
    /// Stop on reaching this.
    pub goal: Option<Goal>,
    /// Stop early on this set, and return the weights that do best on it.
    pub validation: Option<TrainingSet>,
    /// The first weights: by default uniform in ±0.5, over the size of their feature.
    pub start: Option<Vec<f64>>,
    /// Overfly's rate: by default one that ends a flight in about forty steps.
    pub k: Option<f64>,
    /// The rms by which overfly lifts the logits: by default it escalates.
    pub perturbation: Option<f64>,
    /// Record the eigenvalues of the clusters within this radius, epoch by epoch.
    pub eigenvalues: Option<f64>,
    /// For the start and the escapes.
    pub seed: u64,
    /// Where progress is reported, and an interruption is looked for.
    pub progress: Progress,
}

impl Default for Settings {
    fn default() -> Self {
        let (method, progress) = Default::default();
        Self {
            method,
            aid: false,
            epochs: 3000,
            goal: None,
            validation: None,
            start: None,
            k: None,
            perturbation: None,
            eigenvalues: None,
            seed: 0,
            progress,
        }
    }
}

/// The result of a training.
#[derive(Clone, Debug)]
pub struct Trained {
    /// The best weights seen, or those that reached the goal.
    pub weights: Vec<f64>,
    /// E at them.
    pub cost: f64,
    /// The epochs used.
    pub epochs: u64,
    /// Why it ended.
    pub stop: Stop,
    /// How often it left a point where it was stuck.
    pub escapes: u32,
    /// The epoch and E along the way.
    pub curve: Vec<(f64, f64)>,
    /// The epoch and its clusters, if they were to be recorded.
    pub eigenvalues: Vec<(u64, Vec<plateau::Analysis>)>,
    validation_curve: Vec<(f64, f64)>,
}

/// What all runs on one problem share.
struct Ground<'a> {
    problem: &'a Problem,
    /// For each weight, the size that suits its feature.
    scales: Vec<f64>,
    /// h₀.
    step: f64,
}

impl<'a> Ground<'a> {
    fn new(problem: &'a Problem, settings: &Settings) -> Result<Self> {
        problem.require_floats()?;
        if settings.aid || settings.method == Method::Dcbp || settings.eigenvalues.is_some() {
            require_one_hidden_layer(problem)?;
        }
        require!(
            !settings.aid || !matches!(settings.method, Method::Dcbp | Method::DcbpControl),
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
        if let Some(start) = &settings.start {
            problem.require_fitting(start)?;
        }
        for (name, value) in [
            ("--k", settings.k),
            ("--perturbation", settings.perturbation),
            ("--radius", settings.eigenvalues),
        ] {
            require!(
                value.is_none_or(|value| value > 0.0 && value.is_finite()),
                Unsupported,
                "{name} must be a positive number"
            );
        }
        if let Some(Goal::Accuracy(share)) = settings.goal {
            require!(
                (0.0..=1.0).contains(&share) && report::has_classes(problem.set()),
                Setting,
                "{Accuracy} is a share from 0 to 1, and needs targets of 0 and 1";
                Accuracy
            );
        }
        let first =
            problem.feature_scales().into_iter().cycle().take(problem.shape().first().weights.end);
        Ok(Self {
            problem,
            scales: first.chain(vec![1.0; problem.shape().upper_weights()]).collect(),
            step: problem.safe_step(),
        })
    }

    fn random_weights(&self, random: &mut Random, size: f64) -> Vec<f64> {
        self.scales.iter().map(|scale| scale * random.uniform(-size, size)).collect()
    }

    /// The run with this number, which depends on nothing else but the settings.
    fn run(&self, settings: &Settings, number: u64, record: bool) -> Trained {
        let mut random = Random::new(settings.seed, number);
        let start = settings.start.clone().unwrap_or_else(|| self.random_weights(&mut random, 0.5));
        let mut tracker = Tracker::new(self, settings, start.clone(), record);
        let Err(stop) = tracker.visit(start).and_then(|point| match settings.method {
            Method::Dcbp => tracker.follow(Dcbp::ALONE, point),
            Method::DcbpControl => tracker.follow(Dcbp::CONTROL, point),
            Method::Backprop => tracker.follow(Backprop::new(self), point),
            Method::Rprop => tracker.follow(Rprop::default(), point),
            Method::Aleco2 => tracker.follow(Aleco::default(), point),
            Method::Cg => tracker.follow(ConjugateGradient::default(), point),
            Method::Lbfgs => tracker.follow(Lbfgs::default(), point),
            Method::Overfly => Escape::Fly.train(&mut tracker, point, &mut random),
            Method::Restart => Escape::Restart.train(&mut tracker, point, &mut random),
            Method::Kick => Escape::Kick.train(&mut tracker, point, &mut random),
        });
        tracker.finish(stop)
    }
}

/// Trains the problem's network.
pub fn train(problem: &Problem, settings: &Settings) -> Result<Trained> {
    let ground = Ground::new(problem, settings)?;
    let fits = |set: &TrainingSet| {
        (set.features().len(), set.targets().len())
            == (problem.set().features().len(), problem.set().targets().len())
    };
    require!(
        settings.validation.as_ref().is_none_or(fits),
        Unsupported,
        "the validation set must have the training set's columns"
    );
    settings.progress.begin("train", settings.epochs);
    Ok(ground.run(settings, 0, true))
}

/// The training samples, and the named sets that are held out of them.
///
/// A PROBEN1 file has its own split. Otherwise `validation` is the share to hold out at random.
pub fn split(
    set: TrainingSet,
    validation: Option<f64>,
    seed: u64,
) -> Result<(TrainingSet, Vec<(&'static str, TrainingSet)>)> {
    let samples = set.samples();
    let (order, counts) = match (set.split(), validation) {
        (Some(own), None) => ((0..samples).collect(), [own.training, own.validation, own.test]),
        (Some(_), Some(_)) => crate::base::error::refuse!(
            Unsupported,
            "a PROBEN1 file has its own validation samples; leave out {Validation}";
            Validation
        ),
        (None, None) => return Ok((set, Vec::new())),
        (None, Some(share)) => {
            let held = (share * samples as f64).round() as usize;
            require!(
                (1..samples).contains(&held),
                Setting,
                "{Validation} is a share between 0 and 1 that leaves a sample on each side";
                Validation
            );
            (Random::new(seed, u64::MAX).order(samples), [samples - held, held, 0])
        }
    };
    require!(counts[0] > 0, Unsupported, "the file has no training examples");
    let (training, rest) = order.split_at(counts[0]);
    let held = [("validation", &rest[..counts[1]]), ("test", &rest[counts[1]..])]
        .into_iter()
        .filter(|part| !part.1.is_empty());
    Ok((set.select(training), held.map(|(name, samples)| (name, set.select(samples))).collect()))
}
