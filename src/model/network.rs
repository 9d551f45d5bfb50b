//! A network: its forward pass, its cost and its backward pass, over any numbers.
//!
//! Activations are stored with a row for each unit and a column for each sample.

use super::{Layer, Model, Samples, Shape};
use crate::math::linalg::{slices, tiled};
use crate::math::matrix::{Matrix, Part, View, ViewMut, Write};
use crate::math::number::{Sigmoid, ratio};
use std::ops::Range;
use std::sync::Arc;

/// The samples are split by their number alone, so sums do not depend on how many threads run.
const SHARDS: usize = 8;
/// The time of one sigmoid, in `f64` multiplications.
const SIGMOID_COST: usize = 30;
/// The same for fetching a feature's value for both passes, which is most of a perceptron's time.
const FETCH_COST: usize = 8;

/// How the first layer is given.
#[derive(Debug)]
pub enum First<'a, T> {
    /// By its weights Y.
    Weights(&'a [T]),
    /// By weights Y and what is added to their logits. These weights do not decay.
    Shifted {
        /// Y.
        weights: &'a [T],
        /// Unit after unit.
        offset: &'a [T],
    },
    /// By its outputs, free of any weights.
    Outputs {
        /// Ω of (4.9), unit after unit.
        outputs: &'a [T],
        /// The slope that belongs to each.
        slopes: &'a [T],
    },
}

/// What the backward pass starts from, at the logits of the output layer.
#[derive(Debug)]
pub enum Signal<'a, T> {
    /// The one that descends the model's cost E: for the paper's, (p - y) y (1 - y).
    Loss,
    /// p - y, which descends the cross-entropy.
    CrossEntropy,
    /// These values, with a row for each output.
    Given(View<'a, T>),
}

/// A network on a training set, with all the space that its passes need.
#[derive(Clone, Debug)]
pub struct Network<T> {
    model: Model,
    samples: Arc<Samples<T>>,
    shards: Vec<Shard<T>>,
    /// On the sum of the loss's terms.
    cost_factor: T,
    /// On the residuals pulled back, unless it is 1.
    descent_factor: Option<T>,
    decay: Option<Decay<T>>,
}

/// λ, and half of it.
#[derive(Clone, Debug)]
struct Decay<T> {
    rate: T,
    half: T,
}

/// Samples that pass through all layers together, so that they stay in cache.
#[derive(Clone, Debug)]
struct Tile<T> {
    span: Range<usize>,
    /// The outputs of each layer; then a row of ones if the next has biases.
    outputs: Vec<Matrix<T>>,
}

/// The tiles that one thread works through, and its share of the sums.
#[derive(Clone, Debug)]
struct Shard<T> {
    tiles: Vec<Tile<T>>,
    /// For each layer, the slopes of the current tile, which the backward pass turns into T of (4.16).
    deltas: Vec<Matrix<T>>,
    scratch: Matrix<T>,
    /// For the loss.
    spare: Vec<T>,
    descent: Vec<T>,
    /// The sum of the loss's terms.
    terms: T,
}

/// What all shards read in one evaluation.
struct Pass<'a, T> {
    model: &'a Model,
    layers: &'a [Layer],
    samples: &'a Samples<T>,
    first: First<'a, T>,
    upper: &'a [T],
    signal: Option<Signal<'a, T>>,
}

impl<T: Sigmoid> Network<T> {
    /// The model on these samples.
    pub fn new(model: &Model, samples: Arc<Samples<T>>, context: &T::Context) -> Self {
        let shape = model.shape();
        let zero = T::from_integer(0, context);
        let one = T::from_integer(1, context);
        let layers = shape.layers();
        let spans: Vec<_> = tiled::spans(samples.targets.samples()).collect();
        let parallel = Self::work(shape, &samples) >= tiled::PARALLEL_WORK;
        let tile = |span: &Range<usize>| {
            let rows = layers[1..].iter().map(|above| above.inputs).chain([shape.outputs()]);
            let outputs = rows.map(|rows| Matrix::filled(rows, span.len(), one.clone()));
            Tile { span: span.clone(), outputs: outputs.collect() }
        };
        let buffer = |units: usize| Matrix::filled(units, spans[0].len(), zero.clone());
        let shard = |spans: &[Range<usize>]| Shard {
            tiles: spans.iter().map(tile).collect(),
            deltas: layers.iter().map(|layer| buffer(layer.units)).collect(),
            scratch: buffer(layers.iter().map(|layer| layer.units).max().unwrap_or(0)),
            descent: vec![zero.clone(); shape.weights()],
            spare: vec![
                zero.clone();
                if model.loss().is_squared() { 0 } else { shape.outputs() * spans[0].len() }
            ],
            terms: zero.clone(),
        };
        let shards = spans
            .chunks(spans.len().div_ceil(if parallel { SHARDS } else { 1 }))
            .map(shard)
            .collect();
        let number = |value| T::from_ratio(&value, context);
        let factors = model.factors(samples.targets.samples());
        let decay = || Decay {
            rate: number(model.exact_decay()),
            half: number(model.exact_decay() * ratio(1, 2)),
        };
        Self {
            model: model.clone(),
            samples,
            shards,
            cost_factor: number(factors.cost),
            descent_factor: (factors.descent != ratio(1, 1)).then(|| number(factors.descent)),
            decay: (model.decay() > 0.0).then(decay),
        }
    }

    /// The cost of both passes in `f64` multiplications.
    fn work(shape: &Shape, samples: &Samples<T>) -> usize {
        let units: usize = shape.layers().iter().map(|layer| layer.units).sum();
        let arithmetic = T::COST * (2 * shape.weights() + SIGMOID_COST * units);
        samples.targets.samples() * (arithmetic + FETCH_COST * shape.first().inputs)
    }

    /// The model.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Its layers.
    pub fn shape(&self) -> &Shape {
        self.model.shape()
    }

    /// The training set.
    pub fn samples(&self) -> &Samples<T> {
        &self.samples
    }

    /// λ, unless it is 0.
    pub fn decay(&self) -> Option<&T> {
        self.decay.as_ref().map(|decay| &decay.rate)
    }

    /// E, equations (2.5), (2.26) and (4.6). The decay's part covers only the weights that are given.
    pub fn cost(&mut self, first: First<T>, upper: &[T]) -> T {
        self.run(first, upper, None, &mut [])
    }

    /// E at these weights of all layers.
    pub fn cost_at(&mut self, weights: &[T]) -> T {
        let (first, upper) = weights.split_at(self.shape().first().weights.end);
        self.cost(First::Weights(first), upper)
    }

    /// Returns E, and writes the signal pulled back to every weight: -∇E for the model's own.
    #[inline]
    pub fn pull_back(
        &mut self,
        first: First<T>,
        upper: &[T],
        signal: Signal<T>,
        descent: &mut [T],
    ) -> T {
        self.run(first, upper, Some(signal), descent)
    }

    /// Returns E at these weights, and writes -∇E: the gradient system (2.7), (3.3), (4.8).
    pub fn descend(&mut self, weights: &[T], descent: &mut [T]) -> T {
        let (first, upper) = weights.split_at(self.shape().first().weights.end);
        self.pull_back(First::Weights(first), upper, Signal::Loss, descent)
    }

    /// The outputs of a layer in the last pass, tile by tile.
    pub(crate) fn tiles(&self, layer: usize) -> impl Iterator<Item = (Range<usize>, &Matrix<T>)> {
        self.shards
            .iter()
            .flat_map(|shard| &shard.tiles)
            .map(move |tile| (tile.span.clone(), &tile.outputs[layer]))
    }

    /// The outputs of a layer in the last pass, with a row for each unit.
    pub fn activations(&self, layer: usize) -> Matrix<T> {
        let units = self.shape().layers()[layer].units;
        let values = (0..units)
            .flat_map(|unit| self.tiles(layer).flat_map(move |(_, outputs)| outputs.row(unit)));
        Matrix::new(units, self.samples.targets.samples(), values.cloned().collect())
    }

    fn run(
        &mut self,
        first: First<T>,
        upper: &[T],
        signal: Option<Signal<T>>,
        descent: &mut [T],
    ) -> T {
        let pass = Pass {
            model: &self.model,
            layers: self.model.shape().layers(),
            samples: &self.samples,
            first,
            upper,
            signal,
        };
        tiled::for_each(&mut self.shards, tiled::PARALLEL_WORK, |shard| {
            shard.terms.clear();
            for tile in 0..shard.tiles.len() {
                shard.forward(&pass, tile);
                if let Some(signal) = &pass.signal {
                    shard.backward(&pass, signal, tile);
                }
            }
        });
        let mut terms = self.shards[0].terms.clone();
        slices::update(descent, &self.shards[0].descent, |sum, part| sum.clone_from(part));
        for shard in &self.shards[1..] {
            terms = terms + &shard.terms;
            slices::update(descent, &shard.descent, |sum, part| *sum = part.clone() + sum);
        }
        let descends_cost = matches!(pass.signal, Some(Signal::Loss));
        if let Some(factor) = self.descent_factor.as_ref().filter(|_| descends_cost) {
            descent.iter_mut().for_each(|entry| *entry = factor.clone() * entry);
        }
        let mut cost = terms * &self.cost_factor;
        if let Some(decay) = &self.decay {
            decay.apply(&pass, &mut cost, descends_cost.then_some(descent));
        }
        cost
    }
}

impl<T: Sigmoid> Decay<T> {
    /// Adds (λ/2)|θ|² to the cost and -λθ to the descent, for the weights that the pass has.
    fn apply(&self, pass: &Pass<T>, cost: &mut T, descent: Option<&mut [T]>) {
        let first = if let First::Weights(first) = pass.first { first } else { &[] };
        let mut squares = cost.clone();
        squares.clear();
        slices::add_dot(&mut squares, first, first);
        slices::add_dot(&mut squares, pass.upper, pass.upper);
        cost.add_product(&self.half, &squares);
        if let Some(descent) = descent {
            let (of_first, of_upper) = descent.split_at_mut(pass.layers[0].weights.end);
            slices::add_scaled(of_first, &-self.rate.clone(), first);
            slices::add_scaled(of_upper, &-self.rate.clone(), pass.upper);
        }
    }
}

impl<T> Pass<'_, T> {
    #[inline(always)]
    fn weights(&self, layer: &Layer) -> View<'_, T> {
        View::new(
            layer.units,
            layer.inputs,
            &self.upper[layer.weights.start - self.layers[0].weights.end..],
        )
    }
}

/// Copies the columns `span` of rows with so many samples.
#[inline(always)]
fn copy_columns<T: Clone>(rows: &[T], samples: usize, span: &Range<usize>, out: &mut [T]) {
    for (row, out) in rows.chunks_exact(samples).zip(out.chunks_exact_mut(span.len())) {
        out.clone_from_slice(&row[span.clone()]);
    }
}

impl<T: Sigmoid> Shard<T> {
    /// Fills the tile's outputs and slopes, and leaves the residuals in the scratch space.
    #[inline(always)]
    fn forward(&mut self, pass: &Pass<T>, tile: usize) {
        let Tile { span, outputs } = &mut self.tiles[tile];
        let width = span.len();
        let samples = pass.samples.targets.samples();
        for (index, (layer, slopes)) in pass.layers.iter().zip(&mut self.deltas).enumerate() {
            let (below, own) = outputs.split_at_mut(index);
            let own = own[0].values_mut();
            let slopes = slopes.values_mut();
            let logits = &mut self.scratch.values_mut()[..layer.units * width];
            let mut write = Write::Set;
            let of_first = |weights| {
                (
                    View::new(layer.units, layer.inputs, weights),
                    pass.samples.features.tile(span.start),
                )
            };
            let (weights, inputs) = match (below.last(), &pass.first) {
                (Some(below), _) => (pass.weights(layer), below.view()),
                (None, First::Weights(weights)) => of_first(weights),
                (None, First::Shifted { weights, offset }) => {
                    copy_columns(offset, samples, span, logits);
                    write = Write::Add;
                    of_first(weights)
                }
                (None, First::Outputs { outputs: given, slopes: given_slopes }) => {
                    copy_columns(given, samples, span, own);
                    copy_columns(given_slopes, samples, span, slopes);
                    continue;
                }
            };
            T::combine(ViewMut::new(layer.units, width, logits), weights, inputs, write);
            pass.model.activation(index).apply(logits, own, slopes);
        }
        let predictions = &outputs[outputs.len() - 1];
        let targets = pass.samples.targets.tile(span.start);
        let residuals = &mut self.scratch.values_mut()[..predictions.values().len()];
        let spare = self.spare.get_mut(..residuals.len()).unwrap_or_default();
        pass.model.loss().residuals(
            predictions.values(),
            targets,
            residuals,
            spare,
            &mut self.terms,
        );
    }

    /// Polynomial in the outputs and slopes, so it is exact over exact numbers.
    #[inline(always)]
    fn backward(&mut self, pass: &Pass<T>, signal: &Signal<T>, tile: usize) {
        let Tile { span, outputs } = &self.tiles[tile];
        let width = span.len();
        let top = pass.layers.len() - 1;
        let scratch = self.scratch.values_mut();
        let deltas = &mut self.deltas[top].values_mut()[..pass.layers[top].units * width];
        match signal {
            Signal::Loss => slices::multiply(deltas, scratch),
            Signal::CrossEntropy => deltas.clone_from_slice(&scratch[..deltas.len()]),
            Signal::Given(values) => {
                for (unit, row) in deltas.chunks_mut(width).enumerate() {
                    row.clone_from_slice(&values.row(unit)[span.clone()]);
                }
            }
        }
        let write = if tile == 0 { Write::Set } else { Write::Add };
        for (index, layer) in pass.layers.iter().enumerate().rev() {
            let (below, own) = self.deltas.split_at_mut(index);
            let deltas = View::new(layer.units, width, own[0].values());
            let inputs = if index == 0 {
                pass.samples.features.tile(span.start)
            } else {
                outputs[index - 1].view()
            };
            let descent =
                ViewMut::new(layer.units, layer.inputs, &mut self.descent[layer.weights.clone()]);
            T::inner(descent, deltas, inputs, write, Part::Whole);
            if let Some(slopes) = below.last_mut() {
                let units = pass.layers[index - 1].units;
                let weights = pass.weights(layer).columns(0..units).transposed();
                T::combine(ViewMut::new(units, width, scratch), weights, deltas, Write::Set);
                slices::multiply(&mut slopes.values_mut()[..units * width], scratch);
            }
        }
    }
}
