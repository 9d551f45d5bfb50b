//! One run of a method, from its start to its result.

use super::aid::follow;
use super::dcbp::Dcbp;
use super::escape::Escape;
use super::rules::{Aleco, Backprop, Rprop};
use super::score::Scores;
use super::search::{ConjugateGradient, Lbfgs};
use super::settings::{Method, Settings};
use super::setup::{Setup, require_memory};
use super::tracker::Tracker;
use super::trained::{Stop, Trained};
use crate::base::error::Result;
use crate::base::random::Random;
use crate::dynamics::Problem;
use crate::model::Weights;

/// A random start lies within this many scales of zero, where no unit is saturated.
const START_RANGE: f64 = 0.5;

/// How a run among many ended.
pub struct Outcome {
    pub stop: Stop,
    pub epochs: u64,
    pub cost: f64,
}

/// Trains the problem's network. If it is interrupted, it returns the best weights so far.
pub fn train(problem: &Problem, settings: &Settings) -> Result<Trained> {
    settings.require_effect(&[settings.method])?;
    require_memory(problem, 1, settings.method == Method::Overfly)?;
    let setup = Setup::new(problem, settings)?;
    let held_out = settings.held_out.prepared_like(problem.set())?;
    settings.progress.begin("train", settings.epochs);

    let mut random = Random::new(settings.seed, 0);
    let mut tracker = begin(&setup, settings, &mut random);
    tracker.record();
    if let Some(set) = held_out.validation.as_ref().filter(|_| settings.stops_early()) {
        tracker.validate_on(set);
    }
    let stop = run_to_stop(&mut tracker, &mut random);
    if stop != Stop::Goal {
        tracker.keep_best_validated();
    }

    // The scores make networks of their own.
    drop(tracker.network);
    Ok(Trained {
        method: settings.method,
        aid: settings.aid,
        goal: settings.goal,
        weights: Weights::of(problem.shape(), &tracker.best_weights),
        cost: tracker.best_cost,
        scores: Scores::of(problem, &held_out, &tracker.best_weights),
        epochs: tracker.epochs,
        stop,
        escapes: tracker.escapes,
        history: tracker.history.unwrap_or_default(),
    })
}

/// The run with this number, which depends on nothing else but the settings. It records nothing,
/// and does not stop early.
pub fn run(setup: &Setup, settings: &Settings, number: u64) -> Result<Outcome> {
    let mut random = Random::new(settings.seed, number);
    let mut tracker = begin(setup, settings, &mut random);
    let stop = run_to_stop(&mut tracker, &mut random);
    settings.progress.proceed()?;
    Ok(Outcome { stop, epochs: tracker.epochs, cost: tracker.best_cost })
}

fn begin<'a>(setup: &'a Setup, settings: &'a Settings, random: &mut Random) -> Tracker<'a> {
    let start = setup.start.clone().unwrap_or_else(|| setup.random_weights(random, START_RANGE));
    Tracker::new(setup, settings, start)
}

fn run_to_stop(tracker: &mut Tracker, random: &mut Random) -> Stop {
    let setup = tracker.setup;
    let start = tracker.visit(tracker.best_weights.clone());
    let Err(stop) = start.and_then(|point| match tracker.settings.method {
        Method::Dcbp => follow(tracker, Dcbp::ALONE, point),
        Method::DcbpControl => follow(tracker, Dcbp::CONTROL, point),
        Method::Backprop => follow(tracker, Backprop::new(setup), point),
        Method::Rprop => follow(tracker, Rprop::default(), point),
        Method::Aleco2 => follow(tracker, Aleco::default(), point),
        Method::Cg => follow(tracker, ConjugateGradient::default(), point),
        Method::Lbfgs => follow(tracker, Lbfgs::default(), point),
        Method::Overfly => Escape::Fly.train(tracker, point, random),
        Method::Restart => Escape::Restart.train(tracker, point, random),
        Method::Kick => Escape::Kick.train(tracker, point, random),
    });
    stop
}
