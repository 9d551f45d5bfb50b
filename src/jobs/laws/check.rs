//! The check `laws`.
//!
//! With every step of SGD saved, each step's gradient is recovered from the rows and must meet the
//! constraints. Otherwise the quantities themselves must fall as the decay says.

use super::constraints::Constraints;
use crate::dynamics::{Algorithm, Optimizer};
use crate::jobs::replay::Training;
use crate::jobs::verdict::{Measured, Verdict};
use crate::math::linalg::slices;
use crate::model::Law;

/// The error of a momentum that the rows do not show: larger than any, and its square is finite.
const UNKNOWN: f64 = 1e100;

/// A pass needs some entry of some gradient that is this many times its error.
const RESOLVED: f64 = 100.0;

/// The laws' quantities are followed over at most so many rows, which is enough to draw them.
const FOLLOWED_ROWS: usize = 60;

/// What moved the weights.
#[derive(Clone, Copy)]
pub enum Motion {
    Optimizer(Optimizer),
    /// A solver of the gradient flow.
    Flow {
        max_drift: f64,
        step: Option<f64>,
    },
}

/// Why a law is not checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exemption {
    /// The file has the first layer's logits or outputs.
    NoWeights,
    /// No optimiser was declared.
    Undeclared,
    /// Adam scales each entry of the gradient by itself.
    Adam,
    /// Steps move a quadratic law, and the rows do not show each.
    SkippedSteps,
    /// The rows skip steps, and start after the momentum did.
    UnknownMemory,
    /// The rows do not show the gradients, but each step was replayed, which implies the laws.
    Replayed,
}

/// What became of one family of laws.
#[derive(Clone, Copy, Debug)]
pub struct LawFinding {
    /// The family.
    pub law: Law,
    /// The first violation, or else the one that comes closest.
    pub violation: Result<Measured, Exemption>,
    /// The row of that, from 0.
    pub row: usize,
    /// The most by which one of its quantities ends away from where the flow would have kept it.
    pub moved: f64,
}

impl LawFinding {
    /// The verdict.
    pub fn verdict(&self) -> Verdict {
        self.violation.map_or(Verdict::Vacuous, Measured::verdict)
    }

    fn include(&mut self, row: usize, values: &[f64], limits: &[f64]) {
        let Ok(known) = self.violation else { return };
        let ratios: Vec<f64> =
            values.iter().zip(limits).map(|(value, limit)| value / limit).collect();
        let worst = slices::place_of_largest(&ratios);
        let is_worse = ratios[worst].is_nan() || ratios[worst].abs() * known.limit >= known.value;
        if is_worse && known.verdict() == Verdict::Passed {
            self.violation = Ok(Measured { value: values[worst].abs(), limit: limits[worst] });
            self.row = row;
        }
    }
}

/// How far the laws' quantities have moved at one row.
#[derive(Clone, Debug)]
pub struct LawDrift {
    /// The row, from 0.
    pub row: usize,
    /// For each family, as [`LawFinding::moved`] is at the last row.
    pub moved: Vec<f64>,
}

/// What `laws` found.
#[derive(Clone, Debug, Default)]
pub struct Laws {
    /// Each family that the model has on this data.
    pub parts: Vec<LawFinding>,
    /// Their drift, at rows spread over the run and at its last.
    pub drifts: Vec<LawDrift>,
    /// Why none is looked at, if that is so.
    pub exemption: Option<Exemption>,
    /// Whether the laws were tested on each step's gradient, and not on the quantities.
    pub is_stepwise: bool,
    /// Whether the file's precision hides the gradients that were to be tested.
    pub is_unresolved: bool,
}

impl Laws {
    pub(crate) fn exempt(exemption: Exemption) -> Self {
        Self { exemption: Some(exemption), ..Self::default() }
    }

    /// For a run whose `dynamics` passed: laws that its rows cannot show leave nothing open.
    pub(crate) fn defer_to_replay(&mut self) {
        if self.verdict() == Verdict::Inconclusive {
            self.parts.iter_mut().for_each(|part| part.violation = Err(Exemption::Replayed));
            self.is_unresolved = false;
        }
    }

    /// The verdict.
    pub fn verdict(&self) -> Verdict {
        match Verdict::overall(self.parts.iter().map(LawFinding::verdict)) {
            _ if self.parts.iter().all(|part| part.violation.is_err()) => Verdict::Vacuous,
            Verdict::Passed if self.is_unresolved => Verdict::Inconclusive,
            overall => overall,
        }
    }
}

/// How far the motion has come at a row.
#[derive(Clone, Copy)]
struct Progression {
    /// The time of the flow that the steps stand for.
    time: f64,
    steps: f64,
    /// The factor by which the decay has shrunk a linear law.
    shrinking: f64,
}

fn progressions(training: &Training, motion: Motion) -> Vec<Progression> {
    let decay = training.problem.model().decay();
    let optimizer = match motion {
        Motion::Optimizer(optimizer) => optimizer,
        Motion::Flow { step, .. } => {
            let times = &training.trajectory.times()[..training.rows];
            let at = |(row, time): (usize, &f64)| {
                let time = time - times[0];
                Progression {
                    time,
                    steps: row as f64 + step.map_or(0.0, |step| time / step),
                    shrinking: (-decay * time).exp(),
                }
            };
            return times.iter().enumerate().map(at).collect();
        }
    };
    let mu = optimizer.momentum;
    let mut now = Progression { time: 0.0, steps: 0.0, shrinking: 1.0 };
    let mut momentum = 0.0;
    let mut progressions = vec![now];
    for row in 1..training.rows {
        for step in training.steps_to(row - 1)..training.steps_to(row) {
            let rate = optimizer.lr * training.rate(step);
            let pull = decay * now.shrinking;
            momentum = mu * momentum + pull;
            now.shrinking -=
                rate * if optimizer.nesterov { pull + mu * momentum } else { momentum };
            now.time += rate / (1.0 - mu);
            now.steps += 1.0;
        }
        progressions.push(now);
    }
    progressions
}

/// After an interruption the result is incomplete.
pub fn check(training: &Training, motion: Motion) -> Laws {
    if training.problem.laws().is_empty() {
        return Laws::default();
    }
    let constraints = Constraints::new(training);
    let progressions = progressions(training, motion);
    let drifts = drifts(training, &constraints, &progressions);
    let is_stepwise = matches!(motion, Motion::Optimizer(_)) && training.has_every_step();
    let part = |(&law, &moved): (&Law, &f64)| {
        let exemption = match motion {
            Motion::Optimizer(optimizer) if optimizer.algorithm != Algorithm::Sgd => {
                Some(Exemption::Adam)
            }
            Motion::Optimizer(_) if !is_stepwise && law.degree() > 1 => {
                Some(Exemption::SkippedSteps)
            }
            Motion::Optimizer(optimizer)
                if !is_stepwise && optimizer.has_memory() && training.earlier_steps() > 0 =>
            {
                Some(Exemption::UnknownMemory)
            }
            _ => None,
        };
        let violation = exemption.map_or(Ok(Measured { value: 0.0, limit: 1.0 }), Err);
        LawFinding { law, violation, row: 0, moved }
    };
    let parts = constraints.laws.iter().zip(&drifts[0].moved).map(part).collect();
    let mut laws =
        Laws { parts, drifts: drifts.into_iter().rev().collect(), is_stepwise, ..Laws::default() };
    match motion {
        _ if laws.verdict() == Verdict::Vacuous => {}
        Motion::Optimizer(optimizer) if is_stepwise => {
            test_gradients(training, &constraints, optimizer, &mut laws)
        }
        Motion::Optimizer(_) => {
            test_quantities(training, &constraints, &progressions, 0.0, &mut laws)
        }
        Motion::Flow { max_drift, .. } => {
            test_quantities(training, &constraints, &progressions, max_drift, &mut laws)
        }
    }
    laws
}

/// From the last row back.
fn drifts(
    training: &Training,
    constraints: &Constraints,
    progressions: &[Progression],
) -> Vec<LawDrift> {
    let first = training.weights(0);
    let starts: Vec<Vec<f64>> =
        constraints.laws.iter().map(|law| constraints.values(law, &first, &first)).collect();
    let at = |row: usize| {
        let weights = training.weights(row);
        let moved = |(law, start): (&Law, &Vec<f64>)| {
            let mut moved = constraints.values(law, &weights, &weights);
            slices::add_scaled(
                &mut moved,
                &-progressions[row].shrinking.powi(law.degree().into()),
                start,
            );
            slices::max_norm(&moved)
        };
        LawDrift { row, moved: constraints.laws.iter().zip(&starts).map(moved).collect() }
    };
    (0..training.rows).rev().step_by(training.rows.div_ceil(FOLLOWED_ROWS)).map(at).collect()
}

/// An update is lr·m, or Nesterov's lr·((1 + μ)m - μ m_before); and the descent is m - μ m_before + λθ.
fn test_gradients(
    training: &Training,
    constraints: &Constraints,
    optimizer: Optimizer,
    laws: &mut Laws,
) {
    let size = training.problem.shape().weights();
    let decay = training.problem.model().decay();
    let rounding = training.rounding;
    let relative = 6.0 * rounding.unit + training.trajectory.schedule().rate_error;
    let mu = optimizer.momentum;
    let carried = if optimizer.nesterov { mu } else { 0.0 };
    let mut before = training.weights(0);
    let mut after = before.clone();
    let mut momenta = vec![0.0; size];
    let mut momentum_errors = vec![if training.earlier_steps() > 0 { UNKNOWN } else { 0.0 }; size];
    let [mut descent, mut errors, mut squares] = [(); 3].map(|()| vec![0.0; size]);
    let mut moves = false;
    let mut is_resolved = false;
    for step in (0..training.steps()).take_while(|_| !training.progress.interrupted()) {
        training.write_weights(step + 1, &mut after);
        let rate = optimizer.lr * training.rate(step);
        let inverse = if rate > 0.0 { rate.recip() } else { 0.0 };
        let unseen = if rate > 0.0 { rounding.underflow } else { UNKNOWN };
        let share = (1.0 + carried).recip();
        for i in 0..size {
            let direction = (after[i] - before[i]) * inverse;
            let stored =
                (rounding.stored(before[i]) + rounding.stored(after[i])) * inverse + unseen;
            let momentum = (direction + carried * momenta[i]) * share;
            let error =
                (stored + relative * direction.abs() + carried * momentum_errors[i]) * share;
            descent[i] = momentum - mu * momenta[i] + decay * before[i];
            errors[i] = error + mu * momentum_errors[i] + relative * decay * before[i].abs();
            squares[i] = before[i] * before[i];
            momenta[i] = momentum;
            momentum_errors[i] = error;
        }
        moves = moves || before != after;
        is_resolved = is_resolved
            || descent.iter().zip(&errors).any(|(descent, error)| descent.abs() > RESOLVED * error);
        constraints.add_gradient_errors(&before, 1.0, &mut errors);
        errors.iter_mut().for_each(|error| *error *= *error);
        for part in &mut laws.parts {
            part.include(
                step + 1,
                &constraints.values(&part.law, &before, &descent),
                &constraints.limits(&part.law, &squares, &errors),
            );
        }
        std::mem::swap(&mut before, &mut after);
    }
    laws.is_unresolved = moves && !is_resolved;
}

/// Each quantity against its start times the decay, within the rounding so far and `max_drift` of its size.
fn test_quantities(
    training: &Training,
    constraints: &Constraints,
    progressions: &[Progression],
    max_drift: f64,
    laws: &mut Laws,
) {
    let rounding = training.rounding;
    let decay = training.problem.model().decay();
    let first = training.weights(0);
    let starts: Vec<Vec<f64>> =
        laws.parts.iter().map(|part| constraints.values(&part.law, &first, &first)).collect();
    let mut errors: Vec<f64> = first.iter().map(|&weight| rounding.stored(weight)).collect();
    let mut largest = first.iter().map(|weight| weight.abs()).collect::<Vec<_>>();
    for row in (1..training.rows).take_while(|_| !training.progress.interrupted()) {
        let weights = training.weights(row);
        let steps = progressions[row].steps - progressions[row - 1].steps;
        let time = progressions[row].time - progressions[row - 1].time;
        let clock =
            decay * (training.trajectory.time_error(row) + training.trajectory.time_error(row - 1));
        slices::update(&mut largest, &weights, |largest, weight| {
            *largest = largest.max(weight.abs())
        });
        // A weight may have been as large as any in between.
        let reach = if steps > 1.0 { slices::max_norm(&largest) } else { 0.0 };
        slices::update(&mut errors, &largest, |error, size| {
            *error += (2.0 * steps * rounding.unit + clock) * size.max(reach)
        });
        constraints.add_gradient_errors(&weights, time, &mut errors);
        let squares: Vec<f64> = largest.iter().map(|size| size * size).collect();
        let variances: Vec<f64> = errors
            .iter()
            .zip(&weights)
            .map(|(error, &weight)| (error + rounding.stored(weight)).powi(2))
            .collect();
        for (part, start) in laws.parts.iter_mut().zip(&starts) {
            let degree = i32::from(part.law.degree());
            let mut moved = constraints.values(&part.law, &weights, &weights);
            slices::add_scaled(&mut moved, &-progressions[row].shrinking.powi(degree), start);
            let allowed = max_drift * slices::max_norm(&largest).max(1.0).powi(degree);
            let mut limits = constraints.limits(&part.law, &squares, &variances);
            limits.iter_mut().for_each(|limit| *limit = f64::from(degree) * *limit + allowed);
            part.include(row, &moved, &limits);
        }
    }
}
