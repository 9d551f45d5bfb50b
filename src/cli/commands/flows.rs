//! `simulate`, `drift` and `audit`.

use crate::cli::baseline::Baselines;
use crate::cli::files::Destination;
use crate::cli::inputs::{Data, Flow, number, positive};
use crate::cli::spelling::choice;
use crate::cli::{Job, Product};
use anyhow::{Context, Result};
use overfly::data::{DecimalMark, ReadOptions, Separator, TableOptions};
use overfly::flow::{Chart, Problem};
use overfly::ode::Method;
use overfly::report::Report;
use overfly::state::{Form, Layout, Times, Trajectory, TrajectoryOptions};
use overfly::{audit, drift, simulate};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Simulate {
    /// The integrator [default: rk4 with --step, --steps or ReLU, else auto]
    #[arg(long, value_parser = choice::<Method>())]
    method: Option<Method>,
    /// The variables that are stepped [default: logits; split for the gradient system, under weight decay and on a stiff flow]
    #[arg(long, value_parser = choice::<Chart>())]
    chart: Option<Chart>,
    /// The error in one step, under step control
    #[arg(long, default_value = "1e-9", value_parser = positive)]
    tolerance: f64,
    /// Write the trajectory (.npz or .json)
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Save every E-th state, and always the first and the last
    #[arg(long, value_name = "E")]
    every: Option<u64>,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    flow: Flow,
}

impl Simulate {
    pub fn run(&self, job: &mut Job) -> Result<Report> {
        let save = job.files.claim(&self.save, &["npz", "json"])?;
        let (problem, flow) = self.flow.load(&self.data, job)?;
        let Self { method, chart, tolerance, every, .. } = *self;
        let settings = simulate::Settings {
            flow,
            method,
            chart,
            tolerance,
            every,
            keep: save.as_ref().map(Destination::room).or(job.room_for_states),
            progress: job.progress.clone(),
        };
        job.given.require_effect_on_simulation(&problem, &settings)?;
        let run = simulate::run(&problem, &settings)?;
        if let Some(save) = save {
            job.progress.begin("write", 0);
            save.write_arrays(&run.to_arrays(&problem))?;
        }
        job.product = job.room_for_states.map(|_| Product::Run(run.to_arrays(&problem)));
        Ok(run.report(&problem, job.spelling))
    }
}

#[derive(clap::Args)]
pub struct Drift {
    /// Only these methods [default: euler, heun, rk4 and, without ReLU, adaptive]
    #[arg(long, value_parser = choice::<Method>(), value_delimiter = ',')]
    method: Vec<Method>,
    /// Only these charts [default: all that the model has]
    #[arg(long, value_parser = choice::<Chart>(), value_delimiter = ',')]
    chart: Vec<Chart>,
    /// How often the step is halved [default: 3, and 2 on large data]
    #[arg(long)]
    halvings: Option<u32>,
    /// The precision of the reference runs: 106 takes pairs of doubles, and any other MPFR
    #[arg(long, default_value_t = drift::Settings::default().bits)]
    bits: u32,
    /// The steps of each long run on all samples, or 0 for none [default: 1000, unless that takes minutes]
    #[arg(long, value_name = "N")]
    long_steps: Option<u64>,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    flow: Flow,
    #[command(flatten)]
    baselines: Baselines,
}

impl Drift {
    pub fn run(&self, job: &mut Job) -> Result<Report> {
        let baselines = self.baselines.open(job)?;
        let (problem, flow) = self.flow.load(&self.data, job)?;
        let methods = self.method.clone();
        let charts = self.chart.clone();
        let progress = job.progress.clone();
        let settings = drift::Settings {
            flow,
            methods,
            charts,
            halvings: self.halvings,
            bits: self.bits,
            long_steps: self.long_steps,
            progress,
        };
        job.given.require_effect_on_drift(&settings)?;
        baselines.around("drift", &problem, || {
            Ok(drift::run(&problem, &settings)?.report(&problem, job.spelling))
        })
    }
}

#[derive(clap::Args)]
pub struct Audit {
    #[command(flatten)]
    data: Data,
    /// The run: named arrays (.npz, .safetensors, .json), a folder of checkpoints, a table, or a bare .npy
    #[arg(value_name = "TRAJECTORY", help_heading = "Arguments")]
    trajectory: PathBuf,
    /// Run only these checks [default: all]
    #[arg(long, value_name = "ID", value_parser = choice::<audit::CheckId>(), value_delimiter = ',', help_heading = "Options")]
    checks: Vec<audit::CheckId>,
    #[command(flatten)]
    declared: Declared,
    #[command(flatten)]
    optimizer: Optimizer,
    #[command(flatten)]
    stored: Stored,
    #[command(flatten)]
    baselines: Baselines,
}

#[derive(Clone, Copy, clap::Args)]
#[command(next_help_heading = "The run of a flow")]
struct Declared {
    /// The observer's rate
    #[arg(long, default_value = "0", value_parser = number)]
    k: f64,
    /// The run's method; each step of a fixed one is replayed
    #[arg(long, value_parser = choice::<Method>())]
    method: Option<Method>,
    /// The variables that the run stepped [default: the chart that fits]
    #[arg(long, value_parser = choice::<Chart>())]
    chart: Option<Chart>,
    /// The run's step; alone, it allows that step's error
    #[arg(long, value_name = "H", value_parser = positive)]
    step: Option<f64>,
    /// How far H(t) may lie from H(0)e^(-kt), beyond the file's precision [default: 1e-6, or what --baseline allows]
    #[arg(long, value_parser = number)]
    max_drift: Option<f64>,
    /// With no method or step, how far a window may end from the true flow
    #[arg(long, default_value = "1e-6", value_parser = positive)]
    tolerance: f64,
    /// The relative tolerance of the adaptive solver that made the run [default with --atol: 1e-3]
    #[arg(long, value_parser = number, conflicts_with = "tolerance")]
    rtol: Option<f64>,
    /// Its absolute tolerance [default with --rtol: 1e-6]
    #[arg(long, value_parser = number, conflicts_with = "tolerance")]
    atol: Option<f64>,
}

#[derive(Clone, Copy, clap::Args)]
#[command(next_help_heading = "The run of an optimiser")]
struct Optimizer {
    /// Replay each step, as torch.optim defines it [default: sgd, with any option below]
    #[arg(long = "optimizer", alias = "optimiser", value_name = "OPTIMIZER", value_parser = choice::<audit::Algorithm>())]
    algorithm: Option<audit::Algorithm>,
    /// The learning rate, unless the run has the array lr [default: 0.001]
    #[arg(long, value_parser = positive)]
    lr: Option<f64>,
    /// SGD's momentum [default: 0]
    #[arg(long, value_parser = number)]
    momentum: Option<f64>,
    /// That momentum is Nesterov's
    #[arg(long)]
    nesterov: bool,
    /// Adam's betas [default: 0.9,0.999]
    #[arg(long, value_name = "B1,B2", value_parser = pair)]
    betas: Option<[f64; 2]>,
    /// Adam's ε [default: 1e-8]
    #[arg(long, value_parser = positive)]
    eps: Option<f64>,
    /// The limit of clip_grad_norm_
    #[arg(long, value_name = "NORM", value_parser = positive)]
    clip_norm: Option<f64>,
}

fn pair(text: &str) -> Result<[f64; 2]> {
    let (first, second) =
        text.split_once(',').context("it needs two numbers, with a comma between them")?;
    Ok([number(first.trim())?, number(second.trim())?])
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reading the trajectory")]
struct Stored {
    /// What a table or a bare array holds [default: outputs]
    #[arg(long, value_parser = choice::<Form>())]
    state: Option<Form>,
    /// The time between rows, for a file without times
    #[arg(long, value_name = "H", value_parser = positive, conflicts_with = "times")]
    dt: Option<f64>,
    /// The times, as an .npy or as text
    #[arg(long, value_name = "FILE")]
    times: Option<PathBuf>,
    /// The time axis of a square array
    #[arg(long, value_parser = choice::<Layout>())]
    layout: Option<Layout>,
    #[command(flatten)]
    table: RunTable,
}

#[derive(Clone, Copy, clap::Args)]
struct RunTable {
    /// As --separator, for the trajectory's table alone
    #[arg(long, value_name = "SEPARATOR", value_parser = choice::<Separator>(), hide_possible_values = true)]
    run_separator: Option<Separator>,
    /// As --decimal, for the trajectory's table alone
    #[arg(long, value_name = "DECIMAL", value_parser = choice::<DecimalMark>(), hide_possible_values = true)]
    run_decimal: Option<DecimalMark>,
    /// As --header, for the trajectory's table alone
    #[arg(long, value_name = "yes|no", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    run_header: Option<bool>,
    /// As --skip, for the trajectory's table alone
    #[arg(long, value_name = "LINES", default_value_t = 0, hide_default_value = true)]
    run_skip: usize,
}

impl RunTable {
    fn options(self) -> TableOptions {
        TableOptions {
            separator: self.run_separator,
            decimal: self.run_decimal,
            header: self.run_header,
            skip: self.run_skip,
        }
    }
}

impl Audit {
    pub fn run(&self, job: &mut Job) -> Result<Report> {
        let baselines = self.baselines.open(job)?;
        let reading = &self.data.reading;
        let Stored { state, dt, times, layout, table } = &self.stored;
        let shared = ReadOptions {
            shares_table: Trajectory::is_table(&self.trajectory),
            ..reading.options()
        };
        let set = reading.read_with(&shared, &self.data.path, job)?;
        let listed = times.as_deref().map(|path| job.read_times(path)).transpose()?;
        let state_size = if *state == Some(Form::Weights) {
            set.features().len() + usize::from(reading.bias)
        } else {
            set.samples()
        };
        let options = TrajectoryOptions {
            form: *state,
            times: listed.or(dt.map(Times::Every)),
            layout: *layout,
            state_size: Some(state_size),
            // Beside arrays, a table's options can only be meant for the trajectory.
            table: if set.is_from_text() {
                table.options()
            } else {
                table.options().or(&shared.table)
            },
            data_table: shared.table,
        };
        let trajectory = job.read_run(&self.trajectory, &options)?;
        let (set, remark) = self.data.setup().prepare_for_run(set, trajectory.recording())?;
        job.notes.extend(remark.map(|remark| remark.sentence(job.spelling)));
        let shape = self
            .data
            .setup()
            .shape_of_run(&set, trajectory.recording())
            .with_context(|| self.trajectory.display().to_string())?;
        job.progress.begin("kernel", 0);
        let problem = Problem::with_model(
            set,
            self.data.setup().model(shape, Some(trajectory.recording()))?,
        )?;
        let Declared { k, method, chart, step, max_drift, tolerance, rtol, atol } = self.declared;
        let usual_drift = audit::Settings::default().max_drift;
        let max_drift =
            max_drift.unwrap_or(usual_drift.max(baselines.allowed_drift(k).unwrap_or(0.0)));
        let Optimizer { algorithm, lr, momentum, nesterov, betas, eps, clip_norm } = self.optimizer;
        let settings = audit::Settings {
            optimizer: audit::OptimizerSettings {
                algorithm,
                lr,
                momentum,
                nesterov,
                betas,
                eps,
                clip_norm,
            },
            checks: self.checks.clone(),
            k,
            method,
            chart,
            step,
            max_drift,
            tolerance,
            rtol,
            atol,
            progress: job.progress.clone(),
        };
        job.given.require_effect_on_audit(&trajectory, &settings)?;
        baselines.around("audit", &problem, || {
            Ok(audit::run(&problem, &trajectory, &settings)?.report(
                &problem,
                &trajectory,
                &settings,
                job.spelling,
            ))
        })
    }
}
