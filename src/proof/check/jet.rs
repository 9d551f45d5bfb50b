//! A network's cost with its gradient and Hessian, by carrying both forward through the layers.

use super::interval::Interval;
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

    /// Adds weight number `index` times `input`; an input without derivatives is a constant.
    fn add_product(&mut self, index: usize, weight: &Interval, input: &Self) {
        self.value = &self.value + &(weight * &input.value);
        let own = self.first.iter_mut().chain(&mut self.second);
        own.zip(input.first.iter().chain(&input.second))
            .for_each(|(sum, term)| *sum = &*sum + &(weight * term));
        self.first[index] = &self.first[index] + &input.value;
        let size = self.first.len();
        for (other, rate) in input.first.iter().enumerate().filter(|_| !input.second.is_empty()) {
            for place in [index * size + other, other * size + index] {
                self.second[place] = &self.second[place] + rate;
            }
        }
    }

    /// A function of this quantity, given by its value and first two derivatives.
    fn apply(&self, value: Interval, slope: &Interval, curvature: &Interval) -> Self {
        let size = self.first.len();
        let entry = |(place, own): (usize, &Interval)| {
            &(slope * own) + &(curvature * &(&self.first[place / size] * &self.first[place % size]))
        };
        Self {
            value,
            first: self.first.iter().map(|rate| slope * rate).collect(),
            second: self.second.iter().enumerate().map(entry).collect(),
        }
    }
}

/// E over these weights.
pub fn cost(
    set: &Set,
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
    let mut total = empty.clone();
    let samples = set.rows(&claim.features, one.bits())?;
    for Sample { features, targets } in samples.into_iter().take_while(|_| !stop()) {
        let mut inputs: Vec<Jet> = features.iter().map(constant).collect();
        let mut next = weights.iter().enumerate();
        for (depth, &(units, bias)) in claim.layers.iter().enumerate() {
            inputs.extend((bias && depth > 0).then(|| constant(&one)));
            let mut outputs = Vec::new();
            for unit in 0..units {
                let mut z = empty.clone();
                for input in &inputs {
                    let (index, weight) = next.next().ok_or(Rejection::FewWeights)?;
                    z.add_product(index, weight, input);
                }
                outputs.push(if depth + 1 < claim.layers.len() {
                    let y = z.value.sigmoid();
                    let slope = z.value.slope();
                    z.apply(y.clone(), &slope, &(&slope * &(&one - &(&y + &y))))
                } else {
                    let [value, slope, curvature, ..] = z
                        .value
                        .cost_derivatives(targets.get(unit).ok_or(Rejection::SurplusOutputs)?);
                    z.apply(value, &slope, &curvature)
                });
            }
            inputs = outputs;
        }
        ensure!(next.next().is_none() && inputs.len() == targets.len(), Rejection::Layers);
        inputs.iter().for_each(|part| total.add(part));
    }
    Ok(total)
}
