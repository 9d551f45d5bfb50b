//! A network's cost with its gradient and Hessian, by carrying both forward through the layers.

use super::interval::{Interval, sum};
use super::model::{Derivatives, Model, activate, exponential, logarithm};
use super::read::{Sample, Set, Stop};
use super::rejection::{Checked, Rejection, ensure};
use crate::proof::certificate::Point;

/// A quantity with its gradient, and its Hessian row after row; either may be left empty.
#[derive(Clone)]
pub struct Jet {
    pub value: Interval,
    pub first: Vec<Interval>,
    pub second: Vec<Interval>,
}

impl Jet {
    fn add(&mut self, other: &Self) {
        let own = [&mut self.value].into_iter().chain(&mut self.first).chain(&mut self.second);
        own.zip([&other.value].into_iter().chain(&other.first).chain(&other.second))
            .for_each(|(sum, term)| *sum = &*sum + term);
    }

    /// Adds a constant times `other`; one without derivatives is a constant too.
    fn add_multiple(&mut self, factor: &Interval, other: &Self) {
        self.value = &self.value + &(factor * &other.value);
        let own = self.first.iter_mut().chain(&mut self.second);
        own.zip(other.first.iter().chain(&other.second))
            .for_each(|(sum, term)| *sum = &*sum + &(factor * term));
    }

    /// Adds (λ/2)|θ|² of these weights.
    fn add_decay(&mut self, decay: &Interval, weights: &[Interval]) {
        let squares = sum(weights.iter().map(Interval::square));
        self.value = &self.value + &(&(decay * &squares) * &decay.like(0.5));
        for (slope, weight) in self.first.iter_mut().zip(weights) {
            *slope = &*slope + &(decay * weight);
        }
        for diagonal in self.second.iter_mut().step_by(weights.len() + 1) {
            *diagonal = &*diagonal + decay;
        }
    }

    /// Adds weight number `index` times `input`; an input without derivatives is a constant.
    fn add_product(&mut self, index: usize, weight: &Interval, input: &Self) {
        self.add_multiple(weight, input);
        self.first[index] = &self.first[index] + &input.value;
        let size = self.first.len();
        for (other, rate) in input.first.iter().enumerate().filter(|_| !input.second.is_empty()) {
            for place in [index * size + other, other * size + index] {
                self.second[place] = &self.second[place] + rate;
            }
        }
    }

    /// A function of this quantity, given by its value and first two derivatives.
    fn apply(&self, Derivatives { value, slope, curvature }: &Derivatives) -> Self {
        let size = self.first.len();
        let entry = |(place, own): (usize, &Interval)| {
            &(slope * own) + &(curvature * &(&self.first[place / size] * &self.first[place % size]))
        };
        Self {
            value: value.clone(),
            first: self.first.iter().map(|rate| slope * rate).collect(),
            second: self.second.iter().enumerate().map(entry).collect(),
        }
    }
}

/// Adds one sample's Σ p (ln Σ e^z - z) to `total`. Any constant may be taken off all z, and the
/// largest keeps e^z from overflowing.
fn add_cross_entropy(total: &mut Jet, mut logits: Vec<Jet>, targets: &[Interval]) {
    let shift = logits.iter().fold(logits[0].value.clone(), |all, z| all.hull(&z.value)).upper();
    if shift.high.is_finite() {
        logits.iter_mut().for_each(|z| z.value = &z.value - &shift);
    }
    let mut powers = logits[0].apply(&exponential(&logits[0].value));
    logits[1..].iter().for_each(|z| powers.add(&z.apply(&exponential(&z.value))));
    total.add_multiple(&sum(targets.iter().cloned()), &powers.apply(&logarithm(&powers.value)));
    logits.iter().zip(targets).for_each(|(z, p)| total.add_multiple(&-p, z));
}

/// E over these weights.
pub fn cost(
    set: &Set,
    model: &Model,
    claim: &Point,
    weights: &[Interval],
    with_hessian: bool,
    stop: Stop,
) -> Checked<Jet> {
    let zero = weights[0].like(0.0);
    let one = weights[0].like(1.0);
    let size = weights.len();
    let constant =
        |value: &Interval| Jet { value: value.clone(), first: Vec::new(), second: Vec::new() };
    let empty = Jet {
        value: zero.clone(),
        first: vec![zero.clone(); size],
        second: vec![zero; if with_hessian { size * size } else { 0 }],
    };
    let activations = model.activations(claim.layers.len() - 1)?;
    let mut terms = empty.clone();
    let samples = set.rows(&claim.features, one.bits())?;
    for Sample { features, targets } in samples.into_iter().take_while(|_| !stop()) {
        let mut inputs: Vec<Jet> = features.iter().map(constant).collect();
        let mut next = weights.iter().enumerate();
        for (depth, &(units, bias)) in claim.layers.iter().enumerate() {
            inputs.extend((bias && depth > 0).then(|| constant(&one)));
            let mut outputs = Vec::new();
            for unit in 0..units {
                ensure!(
                    depth < activations.len() || unit < targets.len(),
                    Rejection::SurplusOutputs
                );
                let mut z = empty.clone();
                for input in &inputs {
                    let (index, weight) = next.next().ok_or(Rejection::FewWeights)?;
                    z.add_product(index, weight, input);
                }
                outputs.push(match activations.get(depth) {
                    Some(&activation) => z.apply(&activate(activation, &z.value)?),
                    None => z,
                });
            }
            inputs = outputs;
        }
        ensure!(next.next().is_none() && inputs.len() == targets.len(), Rejection::Layers);
        match model.term {
            Some(term) => inputs
                .iter()
                .zip(&targets)
                .for_each(|(z, p)| terms.add(&z.apply(&term.at(&z.value, p)))),
            None => add_cross_entropy(&mut terms, inputs, &targets),
        }
    }
    let mut total = empty;
    total.add_multiple(&Interval::of(&model.factor, one.bits()), &terms);
    total.add_decay(&Interval::of(&model.decay, one.bits()), weights);
    Ok(total)
}
