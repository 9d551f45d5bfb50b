//! The arguments that several commands share, and the problem that they describe.

use super::Job;
use crate::cli::spelling::choice;
use anyhow::{Context, Result, ensure};
use overfly::data::{DecimalMark, ReadOptions, Separator, TableOptions, TrainingSet, parse_number};
use overfly::flow::Problem;
use overfly::network::{Activation, Averaging, Loss, ModelSettings, Shape, Weights};
use overfly::number::Ring;
use overfly::setup::{Setup, nearest_weights};
use overfly::simulate::{Equations, FlowSettings};
use overfly::state::{Recording, State};
use std::path::{Path, PathBuf};

/// A finite number, also written as a fraction.
pub fn number(text: &str) -> Result<f64> {
    let value = f64::from_ratio(&parse_number(text)?, &());
    ensure!(value.is_finite(), "it is too large");
    Ok(value)
}

pub fn positive(text: &str) -> Result<f64> {
    number(text).and_then(|value| {
        if value > 0.0 { Ok(value) } else { anyhow::bail!("it must be above zero") }
    })
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reading the training set")]
pub struct Reading {
    /// Target column, by name or number from 1; repeatable [default: the last]
    #[arg(long, value_name = "COL")]
    target: Vec<String>,
    /// Train this class against the rest
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true)]
    positive: Option<String>,
    /// Use whole-number targets as they are, not as class labels
    #[arg(long, conflicts_with = "positive")]
    numeric_target: bool,
    /// Leave a column out; repeatable
    #[arg(long, value_name = "COL")]
    drop: Vec<String>,
    /// This column is a feature, although it looks like an id; repeatable
    #[arg(long, value_name = "COL")]
    keep: Vec<String>,
    /// Turn each feature of text into one 0/1 feature for each of its values
    #[arg(long)]
    one_hot: bool,
    /// Leave out the rows that have a missing cell
    #[arg(long)]
    drop_incomplete: bool,
    /// Give every unit a bias
    #[arg(long)]
    pub bias: bool,
    /// Give each feature mean 0 and deviation 1
    #[arg(long, alias = "standardise")]
    standardize: bool,
    /// What stands between cells [default: decided from the file]
    #[arg(long, value_parser = choice::<Separator>())]
    separator: Option<Separator>,
    /// The decimal mark; the other mark may then group thousands [default: decided from the file]
    #[arg(long, value_parser = choice::<DecimalMark>())]
    decimal: Option<DecimalMark>,
    /// Whether the first row names the columns [default: decided from the file]
    #[arg(long, value_name = "yes|no", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    header: Option<bool>,
    /// Pass over this many lines at the top
    #[arg(long, value_name = "LINES", default_value_t = 0, hide_default_value = true)]
    skip: usize,
}

impl Reading {
    /// The set as the file holds it.
    pub fn read(&self, path: &Path, job: &Job) -> Result<TrainingSet> {
        self.read_with(&self.options(), path, job)
    }

    pub fn read_with(&self, options: &ReadOptions, path: &Path, job: &Job) -> Result<TrainingSet> {
        job.progress.begin("read", 0);
        job.read_set(path, options)
    }

    pub fn options(&self) -> ReadOptions {
        let Self {
            numeric_target, one_hot, drop_incomplete, separator, decimal, header, skip, ..
        } = *self;
        ReadOptions {
            targets: self.target.clone(),
            positive: self.positive.clone(),
            numeric_target,
            drop: self.drop.clone(),
            keep: self.keep.clone(),
            one_hot,
            drop_incomplete,
            table: TableOptions { separator, decimal, header, skip },
            shares_table: false,
        }
    }

    /// Whether any of these options is given.
    pub fn is_given(&self) -> bool {
        self.bias || self.standardize || self.options() != ReadOptions::default()
    }

    pub fn setup(&self) -> Setup {
        Setup { bias: self.bias, standardize: self.standardize, ..Setup::default() }
    }
}

#[derive(clap::Args)]
pub struct Data {
    /// The training set: a table with a sample in each row, ARFF, LIBSVM, PROBEN1, or an .npz with X and y; - is standard input
    #[arg(value_name = "DATA")]
    pub path: PathBuf,
    /// Widths of the hidden layers, such as 8,4 [default: none, the perceptron]
    #[arg(long, value_name = "WIDTHS", value_delimiter = ',')]
    pub hidden: Vec<usize>,
    /// For every random choice
    #[arg(long, value_name = "S", default_value_t = 0)]
    pub seed: u64,
    #[command(flatten)]
    pub model: ModelOptions,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The model")]
pub struct ModelOptions {
    /// Of the hidden layers: one for all, or one for each [default: sigmoid]
    #[arg(long, value_name = "A", value_parser = choice::<Activation>(), value_delimiter = ',')]
    activation: Vec<Activation>,
    /// The cost of the outputs [default: half-sse]
    #[arg(long, value_name = "L", value_parser = choice::<Loss>())]
    loss: Option<Loss>,
    /// How the loss gathers its terms [default: mean, but half-sse is a sum]
    #[arg(long, value_parser = choice::<Averaging>())]
    reduction: Option<Averaging>,
    /// The last layer under a squared loss; with identity, whole-number targets are values [default: sigmoid]
    #[arg(long, value_name = "sigmoid|identity", value_parser = choice::<Activation>(), hide_possible_values = true)]
    output: Option<Activation>,
    /// The cost gains (L/2)|θ|², over weights and biases [default: 0]
    #[arg(long, value_name = "L", value_parser = number)]
    weight_decay: Option<f64>,
}

impl ModelOptions {
    pub fn settings(&self) -> ModelSettings {
        let Self { loss, reduction, output, weight_decay, .. } = *self;
        ModelSettings {
            activations: self.activation.clone(),
            loss,
            reduction,
            output,
            weight_decay,
        }
    }
}

impl Data {
    pub fn setup(&self) -> Setup {
        Setup { hidden: self.hidden.clone(), model: self.model.settings(), ..self.reading.setup() }
    }

    /// The set as the options say, or as a saved network needs it.
    pub fn prepare(
        &self,
        set: TrainingSet,
        saved: Option<&Recording>,
        job: &mut Job,
    ) -> Result<TrainingSet> {
        let (set, remark) = self.setup().prepare(set, saved)?;
        job.notes.extend(remark.map(|remark| remark.sentence(job.spelling)));
        Ok(set)
    }

    /// The problem, and the state in `init` if there is one.
    pub fn load(&self, init: Option<&Path>, job: &mut Job) -> Result<(Problem, Option<State>)> {
        let set = self.reading.read(&self.path, job)?;
        self.problem(set, init, job)
    }

    pub fn problem(
        &self,
        set: TrainingSet,
        init: Option<&Path>,
        job: &mut Job,
    ) -> Result<(Problem, Option<State>)> {
        let saved = init.map(|path| job.read_state(path)).transpose()?;
        let set = self.prepare(set, saved.as_ref().map(|saved| &saved.recording), job)?;
        let shape = match saved.as_ref().zip(init) {
            Some((saved, path)) => self
                .setup()
                .shape_of_state(&set, &saved.recording)
                .with_context(|| path.display().to_string())?,
            None => Shape::new(&set, &self.hidden)?,
        };
        job.notes.extend(saved.iter().flat_map(|saved| saved.recording.notes(job.spelling)));
        job.progress.begin("kernel", 0);
        let model = self.setup().model(shape, saved.as_ref().map(|saved| &saved.recording))?;
        let problem = Problem::with_model(set, model)?;
        let start =
            saved.map(|saved| problem.start(saved.state, saved.first_weights)).transpose()?;
        Ok((problem, start))
    }
}

/// The state as weights, with a note if no weights give it exactly.
pub fn weights(problem: &Problem, state: &State, job: &mut Job) -> Result<Weights> {
    let (weights, remark) = nearest_weights(problem, state)?;
    job.notes.extend(remark.map(|remark| remark.sentence(job.spelling)));
    Ok(weights)
}

#[derive(clap::Args)]
#[command(next_help_heading = "The flow")]
pub struct Flow {
    /// The equations [default: observer with --k, else generalised]
    #[arg(long, value_parser = choice::<Equations>())]
    system: Option<Equations>,
    /// The observer's rate of dissipation
    #[arg(long, value_parser = number)]
    k: Option<f64>,
    /// Start from this state (.npz, .safetensors, .json or a folder) [default: random weights]
    #[arg(long, value_name = "FILE")]
    init: Option<PathBuf>,
    /// Move the first logits off Γ₀ by this rms [default: 0.5 for the observer without --init, else 0]
    #[arg(long, value_name = "RMS", value_parser = number)]
    perturbation: Option<f64>,
    /// The step [default: chosen from the data]
    #[arg(long, value_name = "H", value_parser = positive)]
    step: Option<f64>,
    /// The number of steps
    #[arg(long, value_name = "S")]
    steps: Option<u64>,
    /// The final time
    #[arg(long, value_name = "T", value_parser = positive)]
    until: Option<f64>,
}

impl Flow {
    pub fn load(&self, data: &Data, job: &mut Job) -> Result<(Problem, FlowSettings)> {
        let (problem, start) = data.load(self.init.as_deref(), job)?;
        let Self { system, k, perturbation, step, steps, until, .. } = *self;
        Ok((
            problem,
            FlowSettings { system, k, start, perturbation, step, steps, until, seed: data.seed },
        ))
    }
}
