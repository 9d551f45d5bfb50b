//! Holds samples out of a training, for validation and for a test.

use super::targets::has_classes;
use crate::base::error::{Result, require};
use crate::base::memory;
use crate::base::random::Random;
use crate::model::TrainingSet;
use std::collections::BTreeMap;

/// The random stream of the split. The runs count up from 0, so none shares it.
const SPLIT_STREAM: u64 = u64::MAX;

/// The samples that a training does not learn from. It gives them the standardisation, the bias and
/// the coding of the targets that its own samples have.
#[derive(Clone, Debug, Default)]
pub struct HeldOut {
    /// The training stops early on these, and keeps the weights that do best on them.
    pub validation: Option<TrainingSet>,
    /// These are only scored.
    pub test: Option<TrainingSet>,
    /// Whether this is a PROBEN1 file's own split. Then a goal replaces early stopping, and a
    /// comparison has PROBEN1's goal unless it is given one.
    pub is_proben: bool,
}

/// A set, divided.
#[derive(Clone, Debug)]
pub struct Split {
    /// The samples to learn from.
    pub training: TrainingSet,
    /// The others.
    pub held_out: HeldOut,
}

impl HeldOut {
    /// The number of samples.
    pub fn samples(&self) -> usize {
        self.validation.iter().chain(&self.test).map(TrainingSet::samples).sum()
    }

    /// These samples with the standardisation, the bias and the coding of `training`.
    pub(super) fn prepared_like(&self, training: &TrainingSet) -> Result<Self> {
        let prepare = |set: &Option<TrainingSet>| {
            set.as_ref().map(|set| prepared_like(set, training)).transpose()
        };
        Ok(Self { validation: prepare(&self.validation)?, test: prepare(&self.test)?, ..*self })
    }
}

/// A copy of `set` with the standardisation, the bias and the coding of `training`, which it may have already.
pub(super) fn prepared_like(set: &TrainingSet, training: &TrainingSet) -> Result<TrainingSet> {
    memory::claim(set.bytes() + set.float_bytes(), "the held-out samples")?;
    let prepared = match set.scaling() {
        None => set.clone().prepared_like(training)?,
        Some(_) if training.has_bias() => set.clone().with_bias(),
        Some(_) => set.clone(),
    };
    let prepared = prepared.coded_like(training);
    require!(
        prepared.features().len() == training.features().len()
            && prepared.targets().len() == training.targets().len()
            && prepared.scaling() == training.scaling(),
        Mismatch,
        "held-out samples must have the training set's columns, and its standardisation or none"
    );
    Ok(prepared)
}

/// Divides a set. A PROBEN1 file has its own split; otherwise `validation` is the share to hold out
/// at random, from each class alike. Standardise the training samples afterwards, so that the others have no part in it.
pub fn split(set: TrainingSet, validation: Option<f64>, seed: u64) -> Result<Split> {
    let samples = set.samples();
    if let Some(own) = set.split() {
        require!(
            validation.is_none(),
            Setting,
            "a PROBEN1 file has its own validation samples; leave out {Validation}";
            Validation
        );
        require!(own.training > 0, Format, "the file has no training examples");
        return divide(&set, &Vec::from_iter(0..samples), own.training, own.validation);
    }
    let Some(share) = validation else {
        return Ok(Split { training: set, held_out: HeldOut::default() });
    };
    let held = (share * samples as f64).round() as usize;
    require!(
        (1..samples).contains(&held),
        Setting,
        "{Validation} is a share between 0 and 1 that leaves a sample on each side";
        Validation
    );
    let order = Random::new(seed, SPLIT_STREAM).order(samples);
    divide(&set, &stratified(&set, order, held), samples - held, held)
}

/// The order with `held` samples moved to its end, of which each class gives its share and keeps at
/// least one. Targets that are no classes, or classes that are too small for that, leave it as it is.
fn stratified(set: &TrainingSet, order: Vec<usize>, held: usize) -> Vec<usize> {
    if !has_classes(set) {
        return order;
    }
    let mut classes = BTreeMap::<Vec<usize>, Vec<usize>>::new();
    let mut ones = vec![Vec::new(); order.len()];
    for (output, column) in set.targets().iter().enumerate() {
        let marked = ones.iter_mut().zip(column.to_f64()).filter(|(_, target)| *target == 1.0);
        marked.for_each(|(outputs, _)| outputs.push(output));
    }
    for &sample in &order {
        classes.entry(std::mem::take(&mut ones[sample])).or_default().push(sample);
    }
    if held + classes.len() > order.len() {
        return order;
    }
    // Sainte-Laguë's apportionment: the j-th of a class of n is held out once the share passes (j + 1/2)/n.
    let mut turns = vec![f64::INFINITY; order.len()];
    for members in classes.values() {
        for (rank, &sample) in members[1..].iter().enumerate() {
            turns[sample] = (rank as f64 + 0.5) / members.len() as f64;
        }
    }
    let mut order = order;
    order.sort_by(|&a, &b| turns[b].total_cmp(&turns[a]));
    order
}

/// In this order of the samples: so many for training, so many for validation, and the rest for the test.
fn divide(set: &TrainingSet, order: &[usize], training: usize, validation: usize) -> Result<Split> {
    memory::claim(set.bytes(), "splitting the samples")?;
    let (training, rest) = order.split_at(training);
    let (validation, test) = rest.split_at(validation);
    let select = |samples: &[usize]| (!samples.is_empty()).then(|| set.select(samples));
    let held_out = HeldOut {
        validation: select(validation),
        test: select(test),
        is_proben: set.split().is_some(),
    };
    Ok(Split { training: set.select(training), held_out })
}
