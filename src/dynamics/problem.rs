//! A training set with a network on it: what every job starts from.

use super::lift::Lift;
use super::{Chart, Departure, Flow, Subspace, VectorField};
use crate::base::error::{Result, refuse, require};
use crate::base::limits::MAGNITUDE;
use crate::base::memory;
use crate::base::random::Random;
use crate::base::setting::Setting;
use crate::base::words::name;
use crate::math::exact::{Reduction, Relation};
use crate::math::least_squares::{Fit, Guarded, NormalEquations};
use crate::math::number::{Real, Ring, Sigmoid};
use crate::model::{Column, Law, Layout, Model, Network, Samples, Shape, TrainingSet};
use num_traits::Zero;
use std::sync::{Arc, OnceLock};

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

    /// The set under the paper's model of this shape.
    pub fn with_shape(set: TrainingSet, shape: Shape) -> Result<Self> {
        Self::with_model(set, Model::of_paper(shape))
    }

    /// The set under any model.
    pub fn with_model(set: TrainingSet, model: Model) -> Result<Self> {
        let shape = model.shape();
        require!(
            shape.first().inputs == set.features().len() && shape.outputs() == set.targets().len(),
            Mismatch,
            "the network {shape} does not fit the training set"
        );
        let reduction = Reduction::try_of(&set.rows())?;
        Ok(Self::assemble(set, model, reduction))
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

    /// The same network on this share of the samples, drawn at random. `None` if that would be all.
    pub(crate) fn subset(&self, share: f64, at_least: usize, random: &mut Random) -> Option<Self> {
        let count = ((self.set.samples() as f64 * share) as usize).max(at_least);
        if count >= self.set.samples() {
            return None;
        }
        let mut chosen = random.order(self.set.samples());
        chosen.truncate(count);
        chosen.sort_unstable();
        let set = self.set.select(&chosen);
        let reduction = Reduction::of(&set.rows());
        Some(Self::assemble(set, self.model.clone(), reduction))
    }

    /// A copy, which shares what has been computed of the data.
    pub(crate) fn duplicate(&self) -> Self {
        Self {
            samples: self.samples.clone(),
            subspace: self.subspace.clone(),
            lift: self.lift.clone(),
            ..Self::assemble(self.set.clone(), self.model.clone(), self.reduction.clone())
        }
    }

    /// The same data under another model of the same shape.
    pub(crate) fn remodelled(self, model: Model) -> Self {
        assert_eq!(model.shape(), self.shape());
        Self { model, ..self }
    }

    /// Whether the first layer has an outputs chart and an observer.
    pub fn is_invertible(&self) -> bool {
        self.model.activation(0).is_invertible()
    }

    /// Refuses a chart or an observer that the first layer does not have.
    pub(crate) fn require_flow(&self, chart: Option<Chart>, observes: bool) -> Result<()> {
        require!(
            self.is_invertible() || chart != Some(Chart::Outputs),
            Unsupported,
            "ReLU in the first layer has no outputs chart, since an output of 0 does not give its logit back; give {logits}";
            logits = Setting::Chart.to("logits")
        );
        require!(
            self.is_invertible() || !observes,
            Unsupported,
            "ReLU in the first layer has no observer, since (2.23) divides by its slope, which can be 0; use another {Activation} there, or no observer and no {K}";
            Activation, K
        );
        Ok(())
    }

    /// e^(-(k + λ)t), the share of the integrals that is left after this time.
    pub(crate) fn remaining(&self, k: f64, time: f64) -> f64 {
        (-(k + self.model.decay()) * time).exp()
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

    /// The conservation laws of the model's weights on this data.
    pub fn laws(&self) -> Vec<Law> {
        self.model.laws(self.set.features().len() - self.reduction.rank())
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

    /// Refuses targets with which the loss has no lower bound.
    pub(crate) fn require_bounded_cost(&self) -> Result<()> {
        let loss = self.model().loss();
        let range = loss.target_range();
        let targets = &self.samples().targets;
        for (row, column) in self.set().targets().iter().enumerate() {
            if let Some(target) = targets.row(row).find(|target| !range.contains(*target)) {
                refuse!(
                    Unsupported,
                    "{} takes probabilities, and the target {} has the value {target}; for values give {mse} and {identity}",
                    name(&loss),
                    column.name();
                    mse = Setting::Loss.to("mse"), identity = Setting::Output.to("identity")
                );
            }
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
    pub fn network_over<T: Sigmoid>(&self, context: &T::Context) -> Network<T> {
        Network::new(&self.model, Arc::new(Samples::of(&self.set, context)), context)
    }

    /// The field in `f64`, able to dissipate by this solver once it is given a rate.
    pub fn field_with(&self, solver: impl Fn() -> Box<dyn Fit<f64>>) -> VectorField<f64> {
        let field = VectorField::new(self.network(), &());
        if self.integrals() > 0 { field.with_fit(self.subspace().clone(), solver) } else { field }
    }

    /// The observer with rate `k` in `f64`; the generalised system if `k` is 0.
    pub fn flow(&self, chart: Chart, k: f64) -> Flow {
        if k == 0.0 {
            return Flow::new(VectorField::new(self.network(), &()), chart, &());
        }
        let mut field = self.field_with(|| Box::new(Guarded::default()));
        field.set_rate(Some(k));
        Flow::new(field, chart, &())
    }

    /// The same flow over other numbers, such as MPFR's or intervals.
    pub fn flow_over<T: Real + Sigmoid>(
        &self,
        chart: Chart,
        k: Option<T>,
        context: &T::Context,
    ) -> Flow<T> {
        let mut field = VectorField::new(self.network_over(context), context);
        if k.is_some() && self.integrals() > 0 {
            let subspace = Subspace::conditioned(self.set.features(), &self.reduction, context);
            field = field.with_fit(Arc::new(subspace), || Box::new(NormalEquations::default()));
        }
        field.set_rate(k);
        Flow::new(field, chart, context)
    }

    /// A state of logits against its start. All is 0 if the kernel is {0}.
    pub(crate) fn departure(&self, start: &[f64], decay: f64, state: &[f64]) -> Departure {
        match self.integrals() {
            0 => Departure::default(),
            _ => self.subspace().departure(&start[..self.layer_size()], decay, state),
        }
    }

    pub(super) fn lift(&self) -> &Lift {
        once(&self.lift, || Lift::new(self.set.features(), self.subspace()))
    }

    /// The layout of a state of logits or outputs.
    pub fn layout(&self) -> Layout<'_> {
        Layout::of_activations(self.shape(), self.set.samples())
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
