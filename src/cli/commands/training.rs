//! `train`, `compare` and `plateau`.

use crate::cli::inputs::{Data, number, positive, weights};
use crate::cli::spelling::choice;
use crate::cli::{Job, signals};
use anyhow::{Result, ensure};
use overfly::data::TrainingSet;
use overfly::flow::Problem;
use overfly::report::Report;
use overfly::state::state_arrays;
use overfly::train::{self, Comparison, Goal, Method, Settings};
use overfly::{memory, plateau};
use std::path::{Path, PathBuf};

/// The goal on a PROBEN1 file: a squared error percentage, 200 E / (samples x outputs), of 2.
const PROBEN_GOAL: f64 = 2.0 / 200.0;
/// The 20 pairs that L-BFGS remembers, and the points of its line search.
const WEIGHT_COPIES: usize = 48;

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
    /// Start from these weights (.npz or .json) [default: random]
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
    fn settings(&self, data: &Data, start: Option<Vec<f64>>, epochs: u64, job: &Job) -> Settings {
        let goal = self
            .cost
            .map(Goal::Cost)
            .or(self.within.map(Goal::Within))
            .or(self.accuracy.map(Goal::Accuracy));
        let aid = self.aid.is_some();
        let progress = job.progress.clone();
        Settings {
            aid,
            epochs,
            goal,
            start,
            k: self.k,
            perturbation: self.perturbation,
            seed: data.seed,
            progress,
            ..Settings::default()
        }
    }
}

struct Loaded {
    problem: Problem,
    start: Option<Vec<f64>>,
    held_out: Vec<(&'static str, TrainingSet)>,
}

/// The problem on the training samples. The others are prepared as those are.
fn load(
    data: &Data,
    init: Option<&Path>,
    validation: Option<f64>,
    job: &mut Job,
) -> Result<Loaded> {
    let whole = data.reading.read(&data.path, job)?;
    let samples = whole.samples();
    if validation.is_some() || whole.split().is_some() {
        memory::claim(whole.bytes(), "splitting the samples")?;
    }
    let (training, held_out) = train::split(whole, validation, data.seed)?;
    let (problem, start) = data.problem(training, init, job)?;
    let held_out = held_out
        .into_iter()
        .map(|(name, set)| Ok((name, set.prepared_like(problem.set())?)))
        .collect::<Result<Vec<_>>>()?;
    if !held_out.is_empty() {
        job.notes.push(format!("These are the training samples; the file has {samples} in all."));
    }
    Ok(Loaded {
        start: start.map(|start| weights(&problem, &start, job)).transpose()?,
        problem,
        held_out,
    })
}

/// Refuses a network of which this many trainings at once would not fit in memory.
/// No method stands for all.
fn claim_trainers(problem: &Problem, methods: &[Method], trainers: usize) -> Result<()> {
    let history = (WEIGHT_COPIES * size_of::<f64>() * problem.shape().weights()) as u64;
    let network = problem.shape().run_bytes(problem.set());
    let leaves_manifold = methods.is_empty() || methods.contains(&Method::Overfly);
    let subspace =
        if leaves_manifold { problem.set().subspace_bytes(problem.reduction().rank()) } else { 0 };
    let bytes = problem.set().float_bytes() + subspace + trainers as u64 * (history + network);
    memory::claim(bytes, format_args!("training the network {}", problem.shape()))?;
    Ok(())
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
        let mut settings = Settings {
            method: self.method,
            eigenvalues: self.eigenvalues.then_some(self.radius),
            ..self.shared.settings(&self.data, start, self.epochs, job)
        };
        // A goal replaces a PROBEN1 file's early stopping, but not one that was asked for.
        if settings.goal.is_none() || self.validation.is_some() {
            settings.validation =
                held_out.iter().find(|part| part.0 == "validation").map(|part| part.1.clone());
        }
        ensure!(
            save.as_ref().is_none_or(|save| problem.shape().weights() <= save.room()),
            "these weights pass the limit for JSON; save them as .npz"
        );
        claim_trainers(&problem, &[self.method], 1)?;
        signals::stop_gently(&job.progress);
        let trained = train::train(&problem, &settings)?;
        if let Some(save) = save {
            save.write_arrays(&state_arrays(problem.set(), problem.shape(), &trained.weights))?;
        }
        Ok(trained.report(&problem, &settings, &held_out))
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
        claim_trainers(&problem, &self.method, rayon::current_num_threads())?;
        let mut shared = self.shared.settings(&self.data, start, self.epochs, job);
        if !held_out.is_empty() {
            shared.goal.get_or_insert(Goal::Cost(
                PROBEN_GOAL * (problem.set().samples() * problem.shape().outputs()) as f64,
            ));
        }
        Ok(train::compare(
            &problem,
            &Comparison {
                shared,
                methods: self.method.clone(),
                starts: self.starts,
                sweep: self.sweep,
                timings: job.timings,
            },
        )?)
    }
}

#[derive(clap::Args)]
pub struct Plateau {
    /// The network's weights (.npz or .json)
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
        let Loaded { problem, start, .. } = load(&self.data, Some(&self.init), None, job)?;
        job.progress.begin("analyse", 0);
        Ok(plateau::report(&problem, &start.unwrap_or_default(), self.radius)?)
    }
}
