//! The search for a hypothesis under which a run replays. One counts only when the whole run passes with it.

use super::comparison::{Extent, Outcome};
use super::fit::{Unknown, digits, fit};
use super::gaps::{self, Allowance};
use super::probe::Probe;
use super::{Comparison, Fault, Hypothesis, Training, steps};
use crate::dynamics::{Algorithm, Optimizer};
use crate::model::{Activation, Averaging, Layout, Loss, Model, ModelSettings, Tensor};
use rayon::prelude::*;
use strum::VariantArray;

/// A probe has at least so many steps, and goes so far past the first that fails.
const PROBE_STEPS: usize = 8;
const STEPS_PAST: usize = 4;
/// Settings are fitted for so many of the models that agree best with the first move.
const LIKELY_MODELS: usize = 8;
/// Activations are mixed in networks of up to so many hidden layers, and beyond that are all alike.
const MIXED_LAYERS: usize = 2;
/// How often a hypothesis that fails later than its probe is fitted again.
const REFITS: usize = 2;
/// The search ends after the steps of so many whole replays, and these.
const REPLAYS: usize = 7;
const SPARE_STEPS: usize = 2000;

/// The replay of a run with or without gaps.
pub fn replay(training: &Training, hypothesis: &Hypothesis, extent: Extent) -> Outcome {
    if training.has_every_step() {
        steps::replay(training, hypothesis, extent)
    } else {
        gaps::replay(training, hypothesis, extent, Allowance::Usual)
    }
}

/// Whether an error of 10% would have shown: in some step, or across most gaps, where errors compound.
pub fn is_earned(training: &Training, comparisons: &[Comparison]) -> bool {
    let earned = comparisons.iter().filter(|comparison| comparison.is_earned()).count();
    earned > 0 && (training.has_every_step() || 2 * earned >= comparisons.len())
}

/// Where a hypothesis first fails.
#[derive(Clone, Copy, Default)]
pub struct Lapse {
    pub step: usize,
    pub entry: usize,
}

struct Search<'a> {
    training: &'a Training<'a>,
    declared: &'a Hypothesis,
    /// The tensors that never move, unless all do or none.
    still: Vec<Tensor>,
    steps_left: usize,
}

/// `lapse` is where the declared hypothesis fails, if the user gave one.
pub fn diagnose(
    training: &Training,
    declared: &Hypothesis,
    lapse: Option<Lapse>,
) -> Option<Hypothesis> {
    let steps_left = REPLAYS * training.steps() + SPARE_STEPS;
    let mut search = Search { training, declared, still: still_tensors(training), steps_left };
    if lapse.is_some()
        && let Some(found) =
            search.single_changes().into_iter().find(|candidate| search.confirm(candidate).is_ok())
    {
        return Some(found);
    }
    if !training.has_every_step() {
        return None;
    }
    lapse
        .and_then(|lapse| search.refit(declared, lapse, REFITS))
        .or_else(|| search.fit_everything())
}

fn still_tensors(training: &Training) -> Vec<Tensor> {
    let shape = training.problem.shape();
    let first = training.weights(0);
    let entries = |tensor| (tensor, Layout::of_weights(shape).entries(tensor).collect());
    let mut still: Vec<(Tensor, Vec<usize>)> = shape.tensors().map(entries).collect();
    for row in (1..training.rows).rev() {
        if still.is_empty() {
            break;
        }
        let weights = training.weights(row);
        still.retain(|(_, entries)| entries.iter().all(|&entry| weights[entry] == first[entry]));
    }
    still.into_iter().map(|(tensor, _)| tensor).collect()
}

/// Every model of this shape that is tried, those most like the declared one first.
fn models(declared: &Model) -> Vec<Model> {
    let hidden = declared.hidden_activations().len();
    let mut choices = vec![declared.hidden_activations().to_vec()];
    choices.extend(Activation::VARIANTS.iter().map(|&activation| vec![activation; hidden]));
    if hidden == MIXED_LAYERS {
        choices.extend(Activation::VARIANTS.iter().flat_map(|&first| {
            Activation::VARIANTS.iter().map(move |&second| vec![first, second])
        }));
    }
    let own = declared.settings();
    let mut heads = vec![own.clone()];
    for reduction in [Averaging::Mean, Averaging::Sum] {
        for &loss in Loss::VARIANTS {
            let outputs: &[_] = if loss.is_squared() {
                &[Some(Activation::Identity), Some(Activation::Sigmoid)]
            } else {
                &[None]
            };
            heads.extend(outputs.iter().map(|&output| ModelSettings {
                loss: Some(loss),
                reduction: Some(reduction),
                output,
                ..own.clone()
            }));
        }
    }
    let mut models = Vec::new();
    for activations in choices {
        for head in &heads {
            let settings = ModelSettings { activations: activations.clone(), ..head.clone() };
            models.extend(
                Model::new(declared.shape().clone(), &settings)
                    .ok()
                    .filter(|model| !models.contains(model)),
            );
        }
    }
    models
}

/// The bugs that a loop with this model can have.
fn faults(model: &Model) -> impl Iterator<Item = Fault> + use<> {
    let can_broadcast = model.loss().is_squared() && model.shape().outputs() == 1;
    let has_softmax = model.loss() == Loss::CrossEntropy;
    [
        Some(Fault::AccumulatedGradient),
        can_broadcast.then_some(Fault::Broadcast),
        has_softmax.then_some(Fault::DoubleSoftmax),
    ]
    .into_iter()
    .flatten()
}

impl Search<'_> {
    /// `Ok` if the whole run passes; else where it fails, if it does.
    fn confirm(&mut self, hypothesis: &Hypothesis) -> Result<(), Option<Lapse>> {
        let lacks_memory = hypothesis.optimizer.has_memory() && self.training.earlier_steps() > 0;
        if self.steps_left == 0 || lacks_memory {
            return Err(None);
        }
        let outcome = replay(self.training, hypothesis, Extent::ToFirstFailure);
        self.spend(self.training.steps_to(outcome.comparisons.len()));
        if let Some(step) = outcome.first_failure() {
            return Err(Some(Lapse { step, entry: outcome.comparisons[step].entry }));
        }
        let is_whole = outcome.comparisons.len() + 1 == self.training.rows;
        let all_frozen = hypothesis.frozen.len() == hypothesis.model.shape().tensors().count();
        if is_whole && (all_frozen || is_earned(self.training, &outcome.comparisons)) {
            Ok(())
        } else {
            Err(None)
        }
    }

    fn spend(&mut self, steps: usize) {
        self.steps_left = self.steps_left.saturating_sub(steps);
    }

    /// The declared hypothesis with one change that has no number to fit.
    fn single_changes(&self) -> Vec<Hypothesis> {
        let declared = self.declared;
        let own = declared.optimizer;
        let mut optimizers = vec![Optimizer { clip_norm: None, ..own }];
        match own.algorithm {
            Algorithm::Sgd => optimizers.extend([
                Optimizer { nesterov: !own.nesterov && own.momentum > 0.0, ..own },
                Optimizer { nesterov: false, momentum: 0.0, ..own },
            ]),
            Algorithm::Adam => optimizers.push(Optimizer { algorithm: Algorithm::AdamW, ..own }),
            Algorithm::AdamW => optimizers.push(Optimizer { algorithm: Algorithm::Adam, ..own }),
        }
        let mut changes = vec![
            Hypothesis { frozen: self.still.clone(), ..declared.clone() },
            Hypothesis { model: declared.model.clone().with_decay(0.0), ..declared.clone() },
        ];
        changes.extend(
            faults(&declared.model)
                .map(|fault| Hypothesis { fault: Some(fault), ..declared.clone() }),
        );
        changes.extend(
            optimizers.into_iter().map(|optimizer| Hypothesis { optimizer, ..declared.clone() }),
        );
        changes.extend(
            models(&declared.model)
                .into_iter()
                .map(|model| Hypothesis { model, ..declared.clone() }),
        );
        changes.retain(|change| change != declared);
        changes
    }

    fn probe(&mut self, hypothesis: &Hypothesis, lapse: Lapse) -> Probe<'_> {
        let steps = (lapse.step + STEPS_PAST).max(PROBE_STEPS).min(self.training.steps());
        self.spend(steps);
        Probe::new(self.training, hypothesis, steps, lapse.entry)
    }

    /// Other settings for the gradients of `base`, which fails at `lapse`: one, then several, then a rate for each step.
    fn refit(&mut self, base: &Hypothesis, lapse: Lapse, refits: usize) -> Option<Hypothesis> {
        (self.steps_left > 0).then_some(())?;
        let declared = self.declared;
        let probe = self.probe(base, lapse);
        let clipped = clipped(base);
        let single = |unknown: Unknown| {
            fit(
                &probe,
                if unknown == Unknown::Clip { &clipped } else { base },
                &[unknown],
                declared,
            )
        };
        let mut candidates: Vec<Hypothesis> =
            Unknown::all(&clipped).into_par_iter().filter_map(single).collect();
        if candidates.is_empty() {
            candidates = fit_optimizers(&probe, base, declared);
        }
        self.first_confirmed(candidates, refits).or_else(|| self.with_schedule(base))
    }

    /// The plainest candidate that passes, perhaps after a new fit where it fails.
    fn first_confirmed(
        &mut self,
        mut candidates: Vec<Hypothesis>,
        refits: usize,
    ) -> Option<Hypothesis> {
        candidates.sort_by_cached_key(digits);
        candidates.dedup();
        let mut furthest: Option<(Hypothesis, Lapse)> = None;
        for candidate in candidates {
            match self.confirm(&candidate) {
                Ok(()) => return Some(candidate),
                Err(Some(lapse))
                    if furthest.as_ref().is_none_or(|(_, known)| known.step < lapse.step) =>
                {
                    furthest = Some((candidate, lapse));
                }
                Err(_) => {}
            }
        }
        let (candidate, lapse) = furthest?;
        self.refit(&candidate, lapse, refits.checked_sub(1)?)
    }

    /// An optimiser's memory does not depend on its rate, so one replay gives the rate of every step.
    fn with_schedule(&mut self, base: &Hypothesis) -> Option<Hypothesis> {
        (self.steps_left > 0).then_some(())?;
        self.spend(self.training.steps());
        let speeds = steps::replay(self.training, base, Extent::WholeWithSpeeds).speeds;
        let scheduled = Hypothesis { speeds: Some(speeds), ..base.clone() };
        (!self.training.progress.interrupted() && self.confirm(&scheduled).is_ok())
            .then_some(scheduled)
    }

    /// Every setting, for the likeliest models; and if that fails, for those with a bug.
    fn fit_everything(&mut self) -> Option<Hypothesis> {
        let plain: Vec<Hypothesis> = models(&self.declared.model)
            .into_iter()
            .map(|model| Hypothesis { model, ..self.declared.clone() })
            .collect();
        let mut likely = self.likeliest(plain.clone());
        if let Some(found) = self.fit_each(&likely) {
            return Some(found);
        }
        likely.truncate(LIKELY_MODELS / 2);
        let with_fault =
            |base: &Hypothesis, fault| Hypothesis { fault: Some(fault), ..base.clone() };
        // These two change the first gradient, and so which model is likely.
        let bent = plain
            .iter()
            .flat_map(|base| faults(&base.model).skip(1).map(|fault| with_fault(base, fault)));
        let mut faulty = self.likeliest(bent.collect());
        faulty.extend(likely.iter().map(|base| with_fault(base, Fault::AccumulatedGradient)));
        if !self.still.is_empty() {
            let frozen =
                plain.into_iter().map(|base| Hypothesis { frozen: self.still.clone(), ..base });
            faulty.extend(self.likeliest(frozen.collect()));
        }
        self.fit_each(&faulty)
    }

    fn likeliest(&self, bases: Vec<Hypothesis>) -> Vec<Hypothesis> {
        // A warm-up may start at the rate 0.
        let steps = if self.training.rate(0) == 0.0 { self.training.steps().min(2) } else { 1 };
        let score =
            |base: Hypothesis| (Probe::new(self.training, &base, steps, 0).agreement(), base);
        let mut scored: Vec<(f64, Hypothesis)> = bases.into_iter().map(score).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.into_iter().take(LIKELY_MODELS).map(|(_, base)| base).collect()
    }

    fn fit_each(&mut self, bases: &[Hypothesis]) -> Option<Hypothesis> {
        let declared = self.declared;
        let mut candidates = Vec::new();
        for base in bases {
            candidates.extend(fit_optimizers(&self.probe(base, Lapse::default()), base, declared));
        }
        self.first_confirmed(candidates, REFITS)
    }
}

/// With a limit on the gradient, whose value is still to be fitted.
fn clipped(base: &Hypothesis) -> Hypothesis {
    let clip_norm = base.optimizer.clip_norm.or(Some(f64::MAX));
    Hypothesis { optimizer: Optimizer { clip_norm, ..base.optimizer }, ..base.clone() }
}

/// Each kind of optimiser under which the probe holds, with all its settings fitted; clipped only if none does without.
fn fit_optimizers(probe: &Probe, base: &Hypothesis, declared: &Hypothesis) -> Vec<Hypothesis> {
    let own = Optimizer { clip_norm: None, nesterov: false, ..base.optimizer };
    let sgd = Optimizer { algorithm: Algorithm::Sgd, ..own };
    let adam = Optimizer { algorithm: Algorithm::Adam, momentum: 0.0, ..own };
    let mut kinds = [
        sgd,
        Optimizer { nesterov: true, ..sgd },
        adam,
        Optimizer { algorithm: Algorithm::AdamW, ..adam },
    ];
    kinds.sort_by_key(|kind| kind.algorithm != own.algorithm);
    let fit_all = |prepare: fn(&Hypothesis) -> Hypothesis| -> Vec<Hypothesis> {
        let of_kind = |&optimizer: &Optimizer| {
            let start = prepare(&Hypothesis { optimizer, ..base.clone() });
            let mut unknowns = Unknown::all(&start);
            unknowns.retain(|&unknown| unknown != Unknown::Rate || !probe.has_rates());
            fit(probe, &start, &unknowns, declared)
        };
        kinds.par_iter().filter_map(of_kind).collect()
    };
    let unclipped = fit_all(Hypothesis::clone);
    if unclipped.is_empty() { fit_all(clipped) } else { unclipped }
}
