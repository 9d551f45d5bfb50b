//! A training set with a network on it: what every job starts from.

use super::{Chart, Flow, Guarded, NormalEquations, VectorField};
use crate::data::{Column, TrainingSet};
use crate::error::{Result, require};
use crate::kernel::{Reduction, Relation, Subspace};
use crate::limits::MAGNITUDE;
use crate::matrix::{View, Write};
use crate::network::{Network, Samples, Shape};
use crate::number::{Real, Ring, slices};
use crate::ode::Breakdown;
use crate::random::Random;
use crate::report::{DataSummary, Report};
use crate::state::{Form, State};
use num_traits::Zero;
use std::sync::{Arc, OnceLock};

/// A training set, a network's shape, and the exact reduction of the features.
#[derive(Debug)]
pub struct Problem {
    set: TrainingSet,
    shape: Shape,
    reduction: Reduction,
    samples: OnceLock<Arc<Samples<f64>>>,
    subspace: OnceLock<Arc<Subspace>>,
}

impl Problem {
    /// The set under a network with these hidden layers; none for the perceptron.
    pub fn new(set: TrainingSet, hidden: &[usize]) -> Result<Self> {
        let shape = Shape::new(&set, hidden)?;
        Ok(Self::with_shape(set, shape))
    }

    /// The set under a network of a shape that was made for it.
    pub fn with_shape(set: TrainingSet, shape: Shape) -> Self {
        let reduction = Reduction::of(&set.rows());
        Self { set, shape, reduction, samples: OnceLock::new(), subspace: OnceLock::new() }
    }

    /// The same network on `count` samples drawn at random.
    pub(crate) fn subset(&self, count: usize, random: &mut Random) -> Self {
        let mut chosen = random.order(self.set.samples());
        chosen.truncate(count);
        chosen.sort_unstable();
        Self::with_shape(self.set.select(&chosen), self.shape.clone())
    }

    /// The training set.
    pub fn set(&self) -> &TrainingSet {
        &self.set
    }

    /// The network's layers.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The exact rank and its proof.
    pub fn reduction(&self) -> &Reduction {
        &self.reduction
    }

    /// Each dependent feature in terms of the independent ones. On wide data this is costly.
    pub fn relations(&self) -> &[Relation] {
        self.reduction.relations(&self.set.rows())
    }

    /// The dimension of Ker G, N - rank: the number of first integrals of each first-layer unit.
    pub fn integrals(&self) -> usize {
        self.set.samples() - self.reduction.rank()
    }

    /// The number of first-layer outputs: units times samples.
    pub fn layer_size(&self) -> usize {
        self.shape.first().units * self.set.samples()
    }

    /// Refuses data whose squares `f64` could not hold. Every run in `f64` asks this first.
    pub fn require_floats(&self) -> Result<()> {
        let size = |column: &Column| {
            let top = num_bigint::BigInt::from(1) << column.integers().bits();
            if column.integers().is_zero() {
                0.0
            } else {
                f64::from_ratio(&(column.unit() * top), &()).max(f64::MIN_POSITIVE)
            }
        };
        for column in self.set.features() {
            let usable =
                size(column).is_zero() || (1.0 / MAGNITUDE..=MAGNITUDE).contains(&size(column));
            require!(
                usable,
                "column {} is too large or too small for a run in f64 (beyond 1e±60); give --standardize",
                column.name()
            );
        }
        for column in self.set.targets() {
            require!(
                size(column) <= MAGNITUDE,
                "the target {} is too large for a run in f64 (beyond 1e60); scale it",
                column.name()
            );
        }
        Ok(())
    }

    /// The set in `f64`.
    pub fn samples(&self) -> &Arc<Samples<f64>> {
        once(&self.samples, || {
            Samples::of_columns(self.set.features(), self.set.targets(), Column::to_f64)
        })
    }

    /// The range of Dᵀ in `f64`.
    pub fn subspace(&self) -> &Arc<Subspace> {
        once(&self.subspace, || Subspace::of(self.set.features(), &self.reduction))
    }

    /// The network in `f64`.
    pub fn network(&self) -> Network<f64> {
        Network::new(&self.shape, self.samples().clone(), &())
    }

    /// The network over other numbers.
    pub fn network_over<T: crate::number::Sigmoid>(&self, context: &T::Context) -> Network<T> {
        Network::new(&self.shape, Arc::new(Samples::of(&self.set, context)), context)
    }

    /// The observer with rate `k` in `f64`; the generalised system if `k` is 0.
    pub fn flow(&self, chart: Chart, k: f64) -> Flow {
        let mut field = VectorField::new(self.network(), &());
        if k != 0.0 || chart == Chart::Split {
            field = field.with_fit(self.subspace().clone(), || Box::new(Guarded::default()));
        }
        field.set_rate((k != 0.0).then_some(k));
        Flow::new(field, chart, &())
    }

    /// The same flow over other numbers, such as MPFR's or intervals.
    pub fn flow_over<T: Real>(&self, chart: Chart, k: Option<T>, context: &T::Context) -> Flow<T> {
        let network = self.network_over(context);
        let subspace =
            Arc::new(Subspace::plain(&network.samples().features, &self.reduction, context));
        let mut field = VectorField::new(network, context)
            .with_fit(subspace, || Box::new(NormalEquations::default()));
        field.set_rate(k);
        Flow::new(field, chart, context)
    }

    /// Multiplications in one evaluation of the field.
    pub(crate) fn work(&self, dissipating: bool) -> usize {
        let (rank, units) = (
            self.reduction.rank(),
            self.shape.layers().iter().map(|layer| layer.units).sum::<usize>(),
        );
        let fit = if dissipating { self.layer_size() * rank * (rank + 6) / 2 } else { 0 };
        self.set.samples() * (3 * self.shape.weights() + 40 * units) + fit
    }

    /// h₀, a step at which Euler's method descends: the inverse of a bound on the curvature of E.
    ///
    /// For a perceptron with targets in [0, 1] the bound 0.08 s² holds, s being the largest singular
    /// value of D. With hidden layers it is a rule of thumb.
    pub fn safe_step(&self) -> f64 {
        let Samples { features, targets } = &**self.samples();
        let mut random = Random::new(0, 0);
        let mut direction: Vec<f64> = (0..features.rows()).map(|_| random.normal()).collect();
        let (mut image, mut square) = (vec![0.0; features.samples()], 0.0);
        for _ in 0..20 {
            let length = slices::norm(&direction).max(f64::MIN_POSITIVE);
            slices::scale(&mut direction, length.recip());
            features.combine(View::of_row(&direction), &mut image, Write::Set);
            square = slices::dot(&image, &image);
            features.inner(View::of_row(&image), &mut direction);
        }
        let upper = self.shape.layers()[1..]
            .iter()
            .map(|layer| layer.inputs * features.samples())
            .max()
            .unwrap_or(0);
        let reach = slices::largest(
            (0..targets.rows()).flat_map(|row| targets.row(row)).map(|p| (2.0 * p - 1.0).abs()),
        );
        let curvature = 0.08 * (square + upper as f64) * reach.max(1.0);
        if curvature > 0.0 { curvature.recip() } else { 1.0 }
    }

    /// The largest absolute value of each feature.
    pub(crate) fn feature_sizes(&self) -> Vec<f64> {
        let features = &self.samples().features;
        (0..features.rows())
            .map(|row| slices::largest(features.row(row).map(|x| x.abs())))
            .collect()
    }

    /// For each feature, the weight that keeps its part of the logits within 1.
    pub(crate) fn feature_scales(&self) -> Vec<f64> {
        self.feature_sizes()
            .iter()
            .map(|&size| if size > 0.0 { size.recip() } else { 1.0 })
            .collect()
    }

    /// Refuses a list of weights that has another length than the network's.
    pub(crate) fn require_fitting(&self, weights: &[f64]) -> Result<()> {
        require!(
            weights.len() == self.shape.weights(),
            "the weights do not fit the network {}",
            self.shape
        );
        Ok(())
    }

    /// Random weights, scaled so that the first layer's logits have rms 1 and none passes 4.
    pub fn random_weights(&self, random: &mut Random) -> Vec<f64> {
        let (sizes, first) = (self.feature_sizes(), self.shape.first());
        let mut draw = |size: f64| if size > 0.0 { random.normal() / size } else { 0.0 };
        let mut weights: Vec<f64> =
            sizes.iter().cycle().take(first.weights.end).map(|&size| draw(size)).collect();
        let logits = self.first_logits(&weights);
        let size = (slices::norm(&logits) / (logits.len() as f64).sqrt())
            .max(slices::max_norm(&logits) / 4.0);
        slices::scale(&mut weights, if size > 0.0 { size.recip() } else { 0.0 });
        for layer in &self.shape.layers()[1..] {
            weights.extend(layer.weights.clone().map(|_| draw((layer.inputs as f64).sqrt() / 2.0)));
        }
        weights
    }

    /// Moves the logits of a state off Γ₀, by a random vector of the kernel with this rms.
    pub fn perturb(&self, state: &mut [f64], rms: f64, random: &mut Random) {
        if rms > 0.0 && self.integrals() > 0 {
            let mut offset: Vec<f64> = (0..self.layer_size()).map(|_| random.normal()).collect();
            self.subspace().project_on_kernel(&mut offset);
            slices::add_scaled(
                state,
                &(rms * (offset.len() as f64).sqrt() / slices::norm(&offset)),
                &offset,
            );
        }
    }

    /// DᵀX for the first layer's weights, which are the start of `weights`.
    pub fn first_logits(&self, weights: &[f64]) -> Vec<f64> {
        let (first, mut logits) = (self.shape.first(), vec![0.0; self.layer_size()]);
        self.samples().features.combine(
            View::new(first.units, first.inputs, weights),
            &mut logits,
            Write::Set,
        );
        logits
    }

    /// A state as logits followed by the upper weights.
    pub fn logits(&self, state: &State) -> Result<Vec<f64>> {
        let expected = if state.form == Form::Weights {
            self.shape.first().weights.end
        } else {
            self.layer_size()
        };
        let sizes = (expected, self.shape.upper_weights());
        require!(
            (state.first.len(), state.upper.len()) == sizes,
            "the state does not fit the network {}",
            self.shape
        );
        let mut logits = match state.form {
            Form::Weights => self.first_logits(&state.first),
            Form::Logits | Form::Outputs => state.first.clone(),
        };
        if state.form == Form::Outputs {
            crate::number::Sigmoid::logits(&state.first, &mut logits);
        }
        logits.extend(&state.upper);
        if let Err(Breakdown::NotFinite(index)) = crate::ode::finite(&logits) {
            let cause = if state.form == Form::Outputs && index < self.layer_size() {
                "is not inside (0, 1); save logits instead"
            } else {
                "is not finite"
            };
            crate::error::refuse!("{} of the state {cause}", self.entry_name(index));
        }
        Ok(logits)
    }

    /// A state as the weights of all layers. Logits off Γ₀ give the weights that fit them best.
    pub fn weights(&self, state: &State) -> Result<Vec<f64>> {
        let logits = self.logits(state)?;
        match state.form {
            Form::Weights => Ok([&state.first[..], &state.upper].concat()),
            _ => self
                .flow(Chart::Split, 0.0)
                .enter(&logits)
                .map_err(|_| crate::Error::new("no finite weights fit the state")),
        }
    }

    /// An entry of a state of logits or outputs, in words and numbered from 1.
    pub(crate) fn entry_name(&self, index: usize) -> String {
        let samples = self.set.samples();
        match index.checked_sub(self.layer_size()) {
            Some(upper) => {
                let place = upper + self.shape.first().weights.end;
                let depth = self.shape.layers().partition_point(|layer| layer.weights.end <= place);
                let layer = &self.shape.layers()[depth];
                match (
                    (place - layer.weights.start) / layer.inputs + 1,
                    (place - layer.weights.start) % layer.inputs + 1,
                ) {
                    (row, col) if layer.bias && col == layer.inputs => {
                        format!("entry {row} of b{}", depth + 1)
                    }
                    (row, col) => format!("row {row}, column {col} of W{}", depth + 1),
                }
            }
            None if self.shape.first().units == 1 => format!("sample {}", index + 1),
            None => format!("sample {} of unit {}", index % samples + 1, index / samples + 1),
        }
    }

    /// A breakdown of a run in this chart, in words.
    pub(crate) fn explain(&self, breakdown: Breakdown, chart: Chart) -> String {
        match breakdown {
            Breakdown::Outside(index) => {
                format!("the output at {} left (0, 1)", self.entry_name(index))
            }
            Breakdown::NotFinite(index) if chart == Chart::Split => {
                format!("weight {} is not finite", index + 1)
            }
            Breakdown::NotFinite(index) => format!("{} is not finite", self.entry_name(index)),
            Breakdown::Singular => "the weighted fit has no finite solution".into(),
            Breakdown::Stalled => "the step control ran out of steps".into(),
        }
    }

    /// A report that so far says what was read.
    pub(crate) fn report(&self, command: &str) -> Report {
        let data = DataSummary {
            name: self.set.name().into(),
            samples: self.set.samples(),
            features: self.set.features().len(),
            outputs: self.set.targets().len(),
            rank: self.reduction.rank(),
            integrals: self.integrals(),
            network: self.shape.to_string(),
        };
        Report { data: Some(data), notes: self.set.notes(), ..Report::new(command) }
    }
}

/// Unlike `get_or_init`, this cannot deadlock when `make` uses the thread pool and its thread is
/// meanwhile handed another task that wants the same value.
fn once<T>(cell: &OnceLock<Arc<T>>, make: impl FnOnce() -> T) -> &Arc<T> {
    cell.get().unwrap_or_else(|| {
        let value = Arc::new(make());
        cell.get_or_init(|| value)
    })
}
