//! Our side of `benches/run`: times one job on given files, and writes its answer for comparison.
//!
//! ```text
//! worker kernel   DATA ANSWER
//! worker minimum  DATA ANSWER
//! worker observer DATA ANSWER STATE STEPS STEP K
//! worker epoch    DATA ANSWER STATE STEPS STEP
//! worker solution DATA ANSWER STATE UNTIL K TOLERANCE...
//! ```

use anyhow::{Result, bail};
use overfly::data::TrainingSet;
use overfly::flow::{Chart, Problem};
use overfly::kernel::{Basis, Reduction};
use overfly::minima::minima;
use overfly::ode::{Breakdown, Method, Stepper, System};
use overfly::simulate::{self, FlowSettings};
use overfly::state::StateFile;
use serde_json::{Value, json};
use std::fs::File;
use std::io::BufWriter;
use std::time::Instant;

/// Seconds: the calls at one tolerance go on for the first, and a call past the second ends the ladder.
const LADDER_PATIENCE: f64 = 0.05;
const LADDER_LIMIT: f64 = 1.0;
/// Seconds of calls for a kernel, of which benches/peers.py times many.
const KERNEL_PATIENCE: f64 = 0.5;
/// Vectors of a kernel that are handed on for comparison.
const COMPARED_VECTORS: usize = 500;

/// The least time of at least `calls` calls in `patience` seconds, and the last result.
fn least_time<R>(calls: u32, patience: f64, mut job: impl FnMut() -> R) -> (f64, R) {
    let began = Instant::now();
    let mut least = f64::INFINITY;
    for call in 1.. {
        let start = Instant::now();
        let result = job();
        least = least.min(start.elapsed().as_secs_f64());
        if call >= calls && began.elapsed().as_secs_f64() >= patience {
            return (least, result);
        }
    }
    unreachable!()
}

/// The last result of `job`, after printing the least time of at least three calls in two seconds.
fn timed<R>(job: impl FnMut() -> R) -> R {
    let (seconds, result) = least_time(3, 2.0, job);
    println!("{seconds}");
    result
}

/// The time and the end of `simulate` in the weights at each tolerance, with its default method.
fn ladder(problem: &Problem, flow: FlowSettings, tolerances: &[f64]) -> Result<Vec<Value>> {
    // The peers' basis is not timed either.
    problem.subspace();
    let mut settings = simulate::Settings {
        flow,
        chart: Some(Chart::Split),
        every: Some(u64::MAX),
        ..Default::default()
    };
    let mut runs = Vec::new();
    for &tolerance in tolerances {
        settings.tolerance = tolerance;
        let (seconds, run) = least_time(1, LADDER_PATIENCE, || simulate::run(problem, &settings));
        let run = run?;
        if run.breakdown.is_none() {
            runs.push(json!({ "seconds": seconds, "state": run.states.last() }));
        }
        if seconds > LADDER_LIMIT {
            break;
        }
    }
    Ok(runs)
}

/// Gradient descent on the weights.
struct Descent(overfly::network::Network<f64>);

impl System<f64> for Descent {
    fn velocity(&mut self, _: &f64, weights: &[f64], out: &mut [f64]) -> Result<(), Breakdown> {
        self.0.descend(weights, out);
        Ok(())
    }
}

/// Each timed run has a new system, which remembers nothing of the last.
fn euler<S: System<f64>>(make: impl Fn() -> S, start: &[f64], steps: usize, step: f64) -> Vec<f64> {
    let mut stepper = Stepper::new(Method::Euler, start.len(), &());
    timed(|| {
        let mut system = make();
        let mut state = start.to_vec();
        (0..steps).for_each(|_| {
            stepper.step(&mut system, &0.0, &step, &mut state).expect("the step is safe")
        });
        state
    })
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [job, data, answer, rest @ ..] = &arguments[..] else { return Ok(()) };
    rayon::ThreadPoolBuilder::new().use_current_thread().build_global()?;
    let set = TrainingSet::read(data, &Default::default())?;
    let answer = BufWriter::new(File::create(answer)?);
    match (job.as_str(), rest) {
        ("kernel", []) => {
            let integers = || -> Result<_> {
                let basis = Basis::of(&set.rows(), &Reduction::of(&set.rows()))?;
                Ok((basis.all_numerators()?, basis))
            };
            let (seconds, result) = least_time(3, KERNEL_PATIENCE, integers);
            println!("{seconds}");
            let (numerators, basis) = result?;
            let text = |vector: &Vec<_>| Vec::from_iter(vector.iter().map(|x| format!("{x:x}")));
            let stride = numerators.len().div_ceil(COMPARED_VECTORS).max(1);
            let sample = json!({
                "pivots": basis.pivots(),
                "denominator": format!("{:x}", basis.denominator()),
                "stride": stride,
                "numerators": Vec::from_iter(numerators.iter().step_by(stride).map(text)),
            });
            serde_json::to_writer(answer, &sample)?;
        }
        ("minimum", []) => serde_json::to_writer(
            answer,
            &timed(|| minima(&Problem::new(set.clone(), &[])?, &Default::default()))?
                .global
                .as_ref()
                .map(overfly::certificate::Global::from),
        )?,
        ("solution", [state, until, k, tolerances @ ..]) => {
            let saved = StateFile::read(state)?;
            let problem = Problem::with_shape(set.clone(), saved.recording.shape(&set)?)?;
            let flow = FlowSettings {
                start: Some(saved.state),
                until: Some(until.parse()?),
                k: Some(k.parse()?),
                ..Default::default()
            };
            let tolerances =
                tolerances.iter().map(|text| text.parse()).collect::<Result<Vec<f64>, _>>()?;
            serde_json::to_writer(answer, &ladder(&problem, flow, &tolerances)?)?;
        }
        (_, [state, steps, step, k @ ..]) => {
            let saved = StateFile::read(state)?;
            let problem = Problem::with_shape(set.clone(), saved.recording.shape(&set)?)?;
            let end = match k.iter().map(|k| k.parse()).collect::<Result<Vec<f64>, _>>()?[..] {
                [k] => euler(
                    || problem.flow(Chart::Logits, k),
                    &problem.logits(&saved.state)?,
                    steps.parse()?,
                    step.parse()?,
                ),
                _ => euler(
                    || Descent(problem.network()),
                    &problem.weights(&saved.state)?,
                    steps.parse()?,
                    step.parse()?,
                ),
            };
            serde_json::to_writer(answer, &end)?;
        }
        _ => bail!("unknown job {job}"),
    }
    Ok(())
}
