//! A training set with a network on it: what every job starts from.

use super::Subspace;
use super::lift::Lift;
use super::{Chart, Flow, Position, VectorField};
use super::{Form, State};
use crate::base::error::{Result, require};
use crate::base::limits::MAGNITUDE;
use crate::base::memory;
use crate::base::random::Random;
use crate::math::exact::{Reduction, Relation};
use crate::math::least_squares::{Guarded, NormalEquations};
use crate::math::linalg::slices;
use crate::math::matrix::{View, Write};
use crate::math::number::{Real, Ring};
use crate::math::ode::Breakdown;
use crate::model::{Column, TrainingSet};
use crate::model::{Layout, Model, Network, Samples, Shape};
use num_traits::Zero;
use std::sync::{Arc, OnceLock};

/// The ridge of the fit leaves a little of each direction unfitted, and a second pass squares that.
const FIT_PASSES: usize = 2;
/// Weights give a file's logits if they miss them by less than this share: rounding, with room to spare.
const SAME_LOGITS: f64 = 1e-12;

/// A training set, a network's shape, and the exact reduction of the features.
#[derive(Debug)]
pub struct Problem {
    set: TrainingSet,
    model: Model,
    reduction: Reduction,
    samples: OnceLock<Arc<Samples<f64>>>,
    subspace: OnceLock<Arc<Subspace>>,
    lift: OnceLock<Arc<Lift>>,
}

impl Problem {
    /// The set under a network with these hidden layers; none for the perceptron.
    pub fn new(set: TrainingSet, hidden: &[usize]) -> Result<Self> {
        let shape = Shape::new(&set, hidden)?;
        Self::with_shape(set, shape)
    }

    /// The set under a network of this shape.
    pub fn with_shape(set: TrainingSet, shape: Shape) -> Result<Self> {
        require!(
            shape.first().inputs == set.features().len() && shape.outputs() == set.targets().len(),
            Mismatch,
            "the network {shape} does not fit the training set"
        );
        let reduction = Reduction::try_of(&set.rows())?;
        Ok(Self::assemble(set, Model::of_paper(shape), reduction))
    }

    fn assemble(set: TrainingSet, model: Model, reduction: Reduction) -> Self {
        Self {
            set,
            model,
            reduction,
            samples: OnceLock::new(),
            subspace: OnceLock::new(),
            lift: OnceLock::new(),
        }
    }

    /// The same network on `count` samples drawn at random.
    pub(crate) fn subset(&self, count: usize, random: &mut Random) -> Self {
        let mut chosen = random.order(self.set.samples());
        chosen.truncate(count);
        chosen.sort_unstable();
        let set = self.set.select(&chosen);
        let reduction = Reduction::of(&set.rows());
        Self::assemble(set, self.model.clone(), reduction)
    }

    /// Refuses a job that the memory cannot hold: the set in floats, its subspace, and so many runs at once.
    pub(crate) fn require_memory(&self, runs: usize, what: &str) -> Result<()> {
        let subspace =
            if self.integrals() > 0 { self.set.subspace_bytes(self.reduction.rank()) } else { 0 };
        let bytes =
            self.set.float_bytes() + subspace + runs as u64 * self.shape().run_bytes(&self.set);
        memory::claim(bytes, what).map(drop)
    }

    /// The training set.
    pub fn set(&self) -> &TrainingSet {
        &self.set
    }

    /// The network and its cost.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The network's layers.
    pub fn shape(&self) -> &Shape {
        self.model.shape()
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
        self.shape().first().units * self.set.samples()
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
                Unsupported,
                "column {} is too large or too small for a run in f64 (beyond 1e±60); give {Standardize}",
                column.name();
                Standardize
            );
        }
        for column in self.set.targets() {
            require!(
                size(column) <= MAGNITUDE,
                Unsupported,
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
        Network::new(&self.model, self.samples().clone(), &())
    }

    /// The network over other numbers.
    pub fn network_over<T: crate::math::number::Sigmoid>(
        &self,
        context: &T::Context,
    ) -> Network<T> {
        Network::new(&self.model, Arc::new(Samples::of(&self.set, context)), context)
    }

    /// The observer with rate `k` in `f64`; the generalised system if `k` is 0.
    pub fn flow(&self, chart: Chart, k: f64) -> Flow {
        let mut field = VectorField::new(self.network(), &());
        if k != 0.0 && self.integrals() > 0 {
            field = field.with_fit(self.subspace().clone(), || Box::new(Guarded::default()));
        }
        field.set_rate((k != 0.0).then_some(k));
        Flow::new(field, chart, &())
    }

    /// The same flow over other numbers, such as MPFR's or intervals.
    pub fn flow_over<T: Real>(&self, chart: Chart, k: Option<T>, context: &T::Context) -> Flow<T> {
        let mut field = VectorField::new(self.network_over(context), context);
        if k.is_some() && self.integrals() > 0 {
            let subspace = Subspace::conditioned(self.set.features(), &self.reduction, context);
            field = field.with_fit(Arc::new(subspace), || Box::new(NormalEquations::default()));
        }
        field.set_rate(k);
        Flow::new(field, chart, context)
    }

    /// Multiplications in one evaluation of the field.
    pub(crate) fn work(&self, dissipating: bool) -> usize {
        let rank = self.reduction.rank();
        let units = self.shape().layers().iter().map(|layer| layer.units).sum::<usize>();
        let fit = if dissipating { self.layer_size() * rank * (rank + 6) / 2 } else { 0 };
        self.set.samples() * (3 * self.shape().weights() + 40 * units) + fit
    }

    /// h₀, a step at which Euler's method descends: the inverse of a bound on the curvature of E.
    ///
    /// For a perceptron with targets in [0, 1] the bound 0.08 s² holds, s being the largest singular
    /// value of D. With hidden layers it is a rule of thumb.
    pub fn safe_step(&self) -> f64 {
        let Samples { features, targets } = &**self.samples();
        let mut random = Random::new(0, 0);
        let mut direction: Vec<f64> = (0..features.rows()).map(|_| random.normal()).collect();
        let mut image = vec![0.0; features.samples()];
        let mut square = 0.0;
        for _ in 0..20 {
            let length = slices::norm(&direction).max(f64::MIN_POSITIVE);
            slices::scale(&mut direction, length.recip());
            features.combine(View::of_row(&direction), &mut image, Write::Set);
            square = slices::dot(&image, &image);
            features.inner(View::of_row(&image), &mut direction);
        }
        let upper = self.shape().layers()[1..]
            .iter()
            .map(|layer| layer.inputs * features.samples())
            .max()
            .unwrap_or(0);
        let reach = slices::largest(
            (0..targets.rows()).flat_map(|row| targets.row(row)).map(|p| (2.0 * p - 1.0).abs()),
        );
        let curvature = self.model.loss().curvature() * (square + upper as f64) * reach.max(1.0);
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
            weights.len() == self.shape().weights(),
            Mismatch,
            "the weights do not fit the network {}",
            self.shape()
        );
        Ok(())
    }

    /// Random weights, scaled so that the first layer's logits have rms 1 and none passes 4.
    pub fn random_weights(&self, random: &mut Random) -> Vec<f64> {
        let sizes = self.feature_sizes();
        let first = self.shape().first();
        let mut draw = |size: f64| if size > 0.0 { random.normal() / size } else { 0.0 };
        let mut weights: Vec<f64> =
            sizes.iter().cycle().take(first.weights.end).map(|&size| draw(size)).collect();
        let logits = self.first_logits(&weights);
        let size = (slices::norm(&logits) / (logits.len() as f64).sqrt())
            .max(slices::max_norm(&logits) / 4.0);
        slices::scale(&mut weights, if size > 0.0 { size.recip() } else { 0.0 });
        for layer in &self.shape().layers()[1..] {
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
        let first = self.shape().first();
        let mut logits = vec![0.0; self.layer_size()];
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
            self.shape().first().weights.end
        } else {
            self.layer_size()
        };
        let sizes = (expected, self.shape().upper_weights());
        require!(
            (state.first.len(), state.upper.len()) == sizes,
            Mismatch,
            "the state does not fit the network {}",
            self.shape()
        );
        let mut logits = match state.form {
            Form::Weights => self.first_logits(&state.first),
            Form::Logits | Form::Outputs => state.first.clone(),
        };
        if state.form == Form::Outputs {
            self.model.activation(0).invert(&state.first, &mut logits);
        }
        logits.extend(&state.upper);
        if let Err(Breakdown::NotFinite(index)) = crate::math::ode::finite(&logits) {
            let cause = if state.form == Form::Outputs && index < self.layer_size() {
                "is not inside (0, 1); save logits instead"
            } else {
                "is not finite"
            };
            crate::base::error::refuse!(
                Unsupported,
                "{} of the state {cause}",
                self.entry_name(index)
            );
        }
        Ok(logits)
    }

    /// The position that a state stands for.
    pub fn position(&self, state: &State) -> Result<Position> {
        let mut position = self.position_of_logits(self.logits(state)?);
        if state.form == Form::Weights {
            position.first_weights.clone_from(&state.first);
        }
        Ok(position)
    }

    /// The position of these weights of all layers.
    pub(crate) fn position_of_weights(&self, weights: &[f64]) -> Position {
        let (first, upper) = weights.split_at(self.shape().first().weights.end);
        Position {
            values: [&self.first_logits(first), upper].concat(),
            first_weights: first.into(),
        }
    }

    /// The position of these logits and upper weights. Its first layer's weights count from zero.
    pub fn position_of_logits(&self, values: Vec<f64>) -> Position {
        Position { values, first_weights: vec![0.0; self.shape().first().weights.end] }
    }

    /// A state as the weights of all layers. Logits give the bounded weights that fit them best.
    pub fn weights(&self, state: &State) -> Result<Vec<f64>> {
        let logits = self.logits(state)?;
        if state.form == Form::Weights {
            return Ok([&state.first[..], &state.upper].concat());
        }
        Ok(self.fit_weights(&vec![0.0; self.shape().first().weights.end], &logits))
    }

    /// The weights of all layers for a state of logits, by a bounded change of `first_weights`.
    pub(crate) fn fit_weights(&self, first_weights: &[f64], state: &[f64]) -> Vec<f64> {
        let (logits, upper) = state.split_at(self.layer_size());
        let mut weights = first_weights.to_vec();
        if self.reduction.rank() > 0 {
            let lift = once(&self.lift, || Lift::new(self.set.features(), self.subspace()));
            for _ in 0..FIT_PASSES {
                let misfit = slices::difference(logits, &self.first_logits(&weights));
                lift.add_fit(self.subspace(), &misfit, &mut weights);
            }
        }
        weights.extend(upper);
        weights
    }

    /// The most by which a logit of these weights differs from the one in `logits`.
    pub fn misfit(&self, weights: &[f64], logits: &[f64]) -> f64 {
        slices::max_distance(&self.first_logits(weights), logits)
    }

    /// The state of a file: its weights where they give its logits, since they say more.
    pub fn start(&self, state: State, first_weights: Option<Vec<f64>>) -> Result<State> {
        let logits = self.logits(&state)?;
        let agrees = |first: &Vec<f64>| {
            first.len() == self.shape().first().weights.end
                && self.misfit(first, &logits) <= SAME_LOGITS * (1.0 + slices::max_norm(&logits))
        };
        Ok(match first_weights.filter(agrees) {
            Some(first) => State { form: Form::Weights, first, upper: state.upper },
            None => state,
        })
    }

    /// r at a state of logits, and its drift |H - decay · H(start)|. Both are 0 if the kernel is {0}.
    pub(crate) fn departure(&self, start: &[f64], decay: f64, state: &[f64]) -> (f64, f64) {
        match self.integrals() {
            0 => (0.0, 0.0),
            _ => self.subspace().departure(&start[..self.layer_size()], decay, state),
        }
    }

    /// The layout of a state of logits or outputs.
    pub fn layout(&self) -> Layout<'_> {
        Layout::of_activations(self.shape(), self.set.samples())
    }

    /// An entry of a state of logits or outputs, in words.
    pub(crate) fn entry_name(&self, index: usize) -> String {
        self.shape().place_name(self.layout().place(index))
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
