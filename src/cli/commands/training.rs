//! `train`, `compare` and `plateau`.

use crate::cli::inputs::{Data, number, positive, weights};
use crate::cli::spelling::choice;
use crate::cli::{Job, Product, signals};
use anyhow::{Context, Result, ensure};
use overfly::flow::Problem;
use overfly::network::Weights;
use overfly::plateau;
use overfly::report::Report;
use overfly::state::state_arrays;
use overfly::train::{self, Comparison, Goal, HeldOut, Method, Settings, Split};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Aid {
    /// Take DCBP steps while hidden units are clustered
    Dcbp,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Training")]
struct Shared {
    /// Call this on the method's plateaus
    #[arg(long, value_enum)]
    aid: Option<Aid>,
    /// Start from these weights (.npz, .safetensors, .json or a folder) [default: random]
    #[arg(long, value_name = "FILE")]
    init: Option<PathBuf>,
    /// The goal: E at most this
    #[arg(long, value_name = "E", value_parser = number, group = "goal")]
    cost: Option<f64>,
    /// The goal: every output closer than this to its target
    #[arg(long, value_name = "DISTANCE", value_parser = positive, group = "goal")]
    within: Option<f64>,
    /// The goal: this share of the samples classified rightly, from 0 to 1
    #[arg(long, value_name = "SHARE", value_parser = number, group = "goal")]
    accuracy: Option<f64>,
    /// Overfly's rate of dissipation [default: chosen from the data]
    #[arg(long, value_parser = positive)]
    k: Option<f64>,
    /// The rms by which overfly and kick move the logits [default: escalating]
    #[arg(long, value_name = "RMS", value_parser = positive)]
    perturbation: Option<f64>,
}

impl Shared {
    fn settings(&self, data: &Data, epochs: u64, job: &Job) -> Settings {
        let goal = self
            .cost
            .map(Goal::Cost)
            .or(self.within.map(Goal::Within))
            .or(self.accuracy.map(Goal::Accuracy));
        Settings {
            aid: self.aid.is_some(),
            epochs,
            goal,
            k: self.k,
            perturbation: self.perturbation,
            seed: data.seed,
            progress: job.progress.clone(),
            ..Settings::default()
        }
    }
}

/// What the files hold.
pub struct Loaded {
    /// On the training samples.
    pub problem: Problem,
    pub start: Option<Weights>,
    held_out: HeldOut,
}

pub fn load(
    data: &Data,
    init: Option<&Path>,
    validation: Option<f64>,
    job: &mut Job,
) -> Result<Loaded> {
    let whole = data.reading.read(&data.path, job)?;
    let Split { training, held_out } = train::split(whole, validation, data.seed)?;
    let (problem, state) = data.problem(training, init, job)?;
    job.notes.extend(held_out.note(&problem));
    let start = state.map(|state| weights(&problem, &state, job)).transpose()?;
    Ok(Loaded { problem, start, held_out })
}

#[derive(clap::Args)]
pub struct Train {
    /// The method
    #[arg(long, value_parser = choice::<Method>(), default_value = <&str>::from(Method::default()))]
    method: Method,
    /// The most epochs, each one evaluation of the gradient
    #[arg(long, default_value_t = 3000)]
    epochs: u64,
    /// Hold out this share of the samples, and stop early on them
    #[arg(long, value_name = "SHARE", value_parser = positive)]
    validation: Option<f64>,
    /// Write the weights (.npz or .json)
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Record the clusters' eigenvalues by epoch
    #[arg(long)]
    eigenvalues: bool,
    /// The radius of the recorded clusters
    #[arg(long, default_value_t = 0.2, value_parser = positive, requires = "eigenvalues")]
    radius: f64,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    shared: Shared,
}

impl Train {
    pub fn run(&self, job: &mut Job) -> Result<Report> {
        let save = job.files.claim(&self.save, &["npz", "json"])?;
        let Loaded { problem, start, held_out } =
            load(&self.data, self.shared.init.as_deref(), self.validation, job)?;
        let settings = Settings {
            method: self.method,
            held_out,
            start,
            eigenvalues: self.eigenvalues.then_some(self.radius),
            ..self.shared.settings(&self.data, self.epochs, job)
        };
        job.given.require_effect_on_training(&settings)?;
        ensure!(
            save.as_ref().is_none_or(|save| problem.shape().weights() <= save.room()),
            "these weights pass the limit for JSON; save them as .npz"
        );
        signals::stop_gently(&job.progress);
        let trained = train::train(&problem, &settings)?;
        if let Some(save) = save {
            let weights = trained.weights.to_flat();
            save.write_arrays(&state_arrays(problem.set(), problem.model(), &weights))?;
        }
        let report = trained.report(&problem, job.spelling);
        job.product = Some(Product::Network { problem, weights: trained.weights });
        Ok(report)
    }
}

#[derive(clap::Args)]
pub struct Compare {
    /// Only these methods [default: all that suit the network]
    #[arg(long, alias = "methods", value_parser = choice::<Method>(), value_delimiter = ',')]
    method: Vec<Method>,
    /// The number of seeded starts
    #[arg(long, default_value_t = 200)]
    starts: u64,
    /// The most epochs of each run
    #[arg(long, default_value_t = 1000)]
    epochs: u64,
    /// Also map overfly's success over k and the perturbation
    #[arg(long)]
    sweep: bool,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    shared: Shared,
}

impl Compare {
    pub fn run(&self, job: &mut Job) -> Result<Report> {
        let Loaded { problem, start, held_out } =
            load(&self.data, self.shared.init.as_deref(), None, job)?;
        let comparison = Comparison {
            shared: Settings {
                held_out,
                start,
                ..self.shared.settings(&self.data, self.epochs, job)
            },
            methods: self.method.clone(),
            starts: self.starts,
            sweep: self.sweep,
            timings: job.timings,
        };
        job.given.require_effect_on_comparison(&problem, &comparison)?;
        Ok(train::compare(&problem, &comparison)?.report(&problem, job.spelling))
    }
}

#[derive(clap::Args)]
pub struct Plateau {
    /// The network's weights (.npz, .safetensors, .json or a folder)
    #[arg(long, value_name = "FILE")]
    init: PathBuf,
    /// Units are a cluster if their outputs differ by at most this rms
    #[arg(long, default_value_t = plateau::RADIUS, value_parser = positive)]
    radius: f64,
    #[command(flatten)]
    data: Data,
}

impl Plateau {
    pub fn run(&self, job: &mut Job) -> Result<Report> {
        job.given.require_effect_on_plateau()?;
        let Loaded { problem, start, .. } = load(&self.data, Some(&self.init), None, job)?;
        let weights = start.context("--init holds no weights")?;
        let settings = plateau::Settings { radius: self.radius, progress: job.progress.clone() };
        Ok(plateau::analyse(&problem, &weights, &settings)?.report(&problem, job.spelling))
    }
}
