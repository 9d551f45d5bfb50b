//! The one vector field.
//!
//! With z the first layer's logits, W their slopes and Y' the descent of its weights without their decay λ,
//!
//! ```text
//! z' = Y' D - λz - k (z - Dᵀc),    c = argmin |W (z - Dᵀc)|,    M' = W z'.
//! ```
//!
//! The first term is (2.11), (3.6) and (4.10), and the second is (2.23). Neither forms G.

use super::Subspace;
use crate::math::least_squares::{Fit, Unit};
use crate::math::linalg::{slices, tiled};
use crate::math::matrix::{View, Write};
use crate::math::number::Sigmoid;
use crate::math::ode::Breakdown;
use crate::model::{Activation, First, Network, Signal};
use num_rational::BigRational;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;

/// The generalised gradient system, and with a rate k the observer.
///
/// A state holds the first layer, unit after unit, and then the weights of the other layers.
pub struct VectorField<T: Sigmoid> {
    context: T::Context,
    network: Network<T>,
    /// The first layer's.
    activation: Activation,
    dissipation: Option<Dissipation<T>>,
    rate: Option<T>,
    cross_entropy: bool,
    logits: Vec<T>,
    outputs: Vec<T>,
    slopes: Vec<T>,
    descent: Vec<T>,
    cost: T,
}

struct Dissipation<T: Sigmoid> {
    subspace: Arc<Subspace<T>>,
    /// One for each thread; every unit is solved on its own, so their number changes no result.
    solvers: Vec<Solver<T>>,
}

/// A solver with room for its coordinates.
type Solver<T> = (Box<dyn Fit<T>>, Vec<T>);

impl<T: Sigmoid> Dissipation<T> {
    /// Fits each unit's values, in groups that may run on different threads. `apply` gets each group's
    /// units, `factor` times their coordinates, and their rows of `out`.
    #[inline]
    fn fit(
        &mut self,
        all: Unit<T>,
        factor: &T,
        out: &mut [T],
        apply: impl Fn(&Subspace<T>, Range<usize>, View<T>, &mut [T]) + Sync,
    ) -> Result<(), Breakdown> {
        let subspace = &*self.subspace;
        let rank = self.subspace.basis.rows();
        let samples = self.subspace.basis.samples();
        let units = all.values.len() / samples;
        let each = units.div_ceil(self.solvers.len());
        let solve_group =
            |(group, ((solver, coordinates), out)): (usize, (&mut Solver<T>, &mut [T]))| {
                let own = group * each..units.min((group + 1) * each);
                let coordinates = &mut coordinates[..own.len() * rank];
                if rank > 0 {
                    solver
                        .solve_all(&subspace.basis, &all.part(own.clone(), samples), coordinates)
                        .ok_or(Breakdown::Singular)?;
                }
                coordinates
                    .iter_mut()
                    .for_each(|coordinate| *coordinate = factor.clone() * coordinate);
                apply(subspace, own.clone(), View::new(own.len(), rank, coordinates), out);
                Ok(())
            };
        match &mut self.solvers[..] {
            [only] => solve_group((0, (only, out))),
            all => all
                .par_iter_mut()
                .zip(out.par_chunks_mut(out.len() / units * each))
                .enumerate()
                .try_for_each(solve_group),
        }
    }
}

impl<T: Sigmoid> VectorField<T> {
    /// The generalised gradient system of this network.
    pub fn new(network: Network<T>, context: &T::Context) -> Self {
        let zero = T::from_integer(0, context);
        let shape = network.shape();
        let [logits, outputs, slopes] = [(); 3].map(|()| {
            vec![zero.clone(); shape.first().units * network.samples().targets.samples()]
        });
        let descent = vec![zero.clone(); shape.weights()];
        Self {
            context: context.clone(),
            activation: network.model().activation(0),
            network,
            dissipation: None,
            rate: None,
            cross_entropy: false,
            logits,
            outputs,
            slopes,
            descent,
            cost: zero,
        }
    }

    /// Makes the field able to dissipate, by fits in this subspace.
    pub(crate) fn with_fit(
        mut self,
        subspace: Arc<Subspace<T>>,
        solver: impl Fn() -> Box<dyn Fit<T>>,
    ) -> Self {
        let units = self.network.shape().first().units;
        let rank = subspace.basis.rows();
        let parallel = T::COST * self.logits.len() * rank * rank / 2 >= tiled::PARALLEL_WORK;
        let solvers = (0..if parallel { units.min(rayon::current_num_threads()) } else { 1 })
            .map(|_| (solver(), vec![self.cost.clone(); units * rank]))
            .collect();
        self.dissipation = Some(Dissipation { subspace, solvers });
        self
    }

    /// Sets k, or with `None` switches dissipation off. Only a field that has a solver can dissipate.
    pub fn set_rate(&mut self, rate: Option<T>) {
        self.rate = rate;
    }

    /// k, if the field dissipates. With an empty kernel it does not: P = 0.
    pub fn rate(&self) -> Option<&T> {
        let basis = &self.dissipation.as_ref()?.subspace.basis;
        self.rate.as_ref().filter(|_| basis.rows() < basis.samples())
    }

    /// Descends the cross-entropy in place of E, so that an audit can recognise that mistake.
    pub(crate) fn use_cross_entropy(&mut self) {
        self.cross_entropy = true;
    }

    /// `value` as one of the field's numbers.
    pub fn constant(&self, value: &BigRational) -> T {
        T::from_ratio(value, &self.context)
    }

    /// The network.
    pub fn network(&mut self) -> &mut Network<T> {
        &mut self.network
    }

    /// The number of first-layer outputs in a state: units times samples.
    pub fn layer_size(&self) -> usize {
        self.logits.len()
    }

    /// E at the state of the last evaluation.
    pub fn last_cost(&self) -> &T {
        &self.cost
    }

    /// Y' and Z' of the gradient system at the state of the last evaluation; Y' without its decay.
    pub fn last_descent(&self) -> &[T] {
        &self.descent
    }

    /// The slopes W at the state of the last evaluation in outputs or logits.
    pub fn last_slopes(&self) -> &[T] {
        &self.slopes
    }

    /// E at a state that holds logits, without the decay of the first layer's weights.
    pub fn cost(&mut self, state: &[T]) -> T {
        let (logits, upper) = state.split_at(self.layer_size());
        self.activation.apply(logits, &mut self.outputs, &mut self.slopes);
        self.network.cost(First::Outputs { outputs: &self.outputs, slopes: &self.slopes }, upper)
    }

    /// (M', Z') at (M, Z): the paper's (2.11), (2.19), (3.6), (3.8), (4.12) and (4.17).
    pub fn in_outputs(&mut self, state: &[T], out: &mut [T]) -> Result<(), Breakdown> {
        let (outputs, upper) = state.split_at(self.layer_size());
        self.activation.slopes_at(outputs, &mut self.slopes);
        if self.needs_logits() {
            self.activation.invert(outputs, &mut self.logits);
        }
        self.descend(Some(outputs), upper, out);
        self.move_logits(None, out)?;
        self.decay_logits(None, out);
        slices::multiply(&mut out[..outputs.len()], &self.slopes);
        Ok(())
    }

    /// (z', Z') at (z, Z).
    pub fn in_logits(&mut self, state: &[T], out: &mut [T]) -> Result<(), Breakdown> {
        let (logits, upper) = state.split_at(self.layer_size());
        self.activation.apply(logits, &mut self.outputs, &mut self.slopes);
        self.descend(None, upper, out);
        self.move_logits(Some(logits), out)?;
        self.decay_logits(Some(logits), out);
        Ok(())
    }

    /// (X', Z', u') at (X, Z, u), where z = DᵀX + Qᵀu + `offset`.
    ///
    /// The fit moves the coordinates u and not the weights, which nearly dependent features would
    /// make huge. Without dissipation there is no u.
    pub fn in_weights(
        &mut self,
        state: &[T],
        offset: &[T],
        out: &mut [T],
    ) -> Result<(), Breakdown> {
        self.descend_weights(state, offset, out);
        let all = self.descent.len();
        if let (Some(rate), Some(dissipation)) = (self.rate().cloned(), &mut self.dissipation) {
            let tail = self.activation.tail();
            let units = Unit { logits: &self.logits, slopes: &self.slopes, tail, values: offset };
            dissipation.fit(units, &rate, &mut out[all..], copy_coordinates)?;
        }
        self.decay_weights(state, out);
        Ok(())
    }

    /// The same without the fit's part of u'.
    pub(super) fn in_weights_unfitted(&mut self, state: &[T], offset: &[T], out: &mut [T]) {
        self.descend_weights(state, offset, out);
        out[self.descent.len()..].iter_mut().for_each(T::clear);
        self.decay_weights(state, out);
    }

    /// Writes X' without its decay, and Z'. With dissipation it leaves the logits and their slopes.
    fn descend_weights(&mut self, state: &[T], offset: &[T], out: &mut [T]) {
        let (weights, upper) = state[..self.descent.len()].split_at(self.first_weights());
        let signal = self.signal();
        let first = if self.rate().is_some() {
            let mut logits = std::mem::take(&mut self.logits);
            logits.clone_from_slice(offset);
            self.add_logits(state, &mut logits);
            self.logits = logits;
            self.activation.apply(&self.logits, &mut self.outputs, &mut self.slopes);
            First::Outputs { outputs: &self.outputs, slopes: &self.slopes }
        } else {
            // Each tile then passes both ways while it is in cache.
            First::Shifted { weights, offset }
        };
        self.cost = self.network.pull_back(first, upper, signal, &mut self.descent);
        out[..self.descent.len()].clone_from_slice(&self.descent);
    }

    /// Adds -λX to X' and -λu to u'.
    fn decay_weights(&self, state: &[T], out: &mut [T]) {
        if let Some(decay) = self.network.decay() {
            let all = self.descent.len();
            slices::add_scaled(out, &-decay.clone(), &state[..self.first_weights()]);
            slices::add_scaled(&mut out[all..], &-decay.clone(), &state[all..]);
        }
    }

    fn signal(&self) -> Signal<'static, T> {
        if self.cross_entropy { Signal::CrossEntropy } else { Signal::Loss }
    }

    /// Adds -λz to the z' at the start of `out`.
    #[inline]
    fn decay_logits(&self, logits: Option<&[T]>, out: &mut [T]) {
        if let Some(decay) = self.network.decay() {
            slices::add_scaled(out, &-decay.clone(), logits.unwrap_or(&self.logits));
        }
    }

    /// Whether the velocity in outputs depends on their logits.
    pub(super) fn needs_logits(&self) -> bool {
        self.rate().is_some() || self.network.decay().is_some()
    }

    /// k + λ, the rate at which the integrals fall, unless they are constant.
    pub(super) fn total_rate(&self) -> Option<T> {
        self.rate().into_iter().chain(self.network.decay()).cloned().reduce(|sum, rate| sum + &rate)
    }

    /// Runs the network, and writes Z' at the end of `out`.
    #[inline]
    fn descend(&mut self, outputs: Option<&[T]>, upper: &[T], out: &mut [T]) {
        let first =
            First::Outputs { outputs: outputs.unwrap_or(&self.outputs), slopes: &self.slopes };
        self.cost = self.network.pull_back(first, upper, self.signal(), &mut self.descent);
        if !upper.is_empty() {
            let start = out.len() - upper.len();
            out[start..].clone_from_slice(&self.descent[self.descent.len() - upper.len()..]);
        }
    }

    /// Writes z' at the start of `out`.
    #[inline]
    fn move_logits(&mut self, logits: Option<&[T]>, out: &mut [T]) -> Result<(), Breakdown> {
        let rate = self.rate().cloned();
        let features = &self.network.samples().features;
        let out = &mut out[..self.logits.len()];
        let descent = View::new(self.network.shape().first().units, features.rows(), &self.descent);
        let (Some(rate), Some(dissipation)) = (rate, &mut self.dissipation) else {
            features.combine(descent, out, Write::Set);
            return Ok(());
        };
        let logits = logits.unwrap_or(&self.logits);
        dissipation.fit(
            Unit { logits, slopes: &self.slopes, tail: self.activation.tail(), values: logits },
            &rate,
            out,
            |subspace, units, fitted, out| {
                features.combine(descent.rows(units.clone()), out, Write::Set);
                subspace.basis.combine(fitted, out, Write::Add);
                slices::add_scaled(
                    out,
                    &-rate.clone(),
                    &logits[units.start * features.samples()..],
                );
            },
        )
    }

    /// The coordinates u for which Qᵀu is nearest to `values`. There are none without dissipation.
    pub(super) fn coordinates(&mut self, values: &[T]) -> Result<Vec<T>, Breakdown> {
        let dissipates = self.rate().is_some();
        let Some(dissipation) = self.dissipation.as_mut().filter(|_| dissipates) else {
            return Ok(Vec::new());
        };
        let count = self.network.shape().first().units * dissipation.subspace.basis.rows();
        let mut coordinates = vec![T::from_integer(0, &self.context); count];
        // At zero logits all slopes are equal, and the weighted fit is the plain one.
        self.logits.iter_mut().for_each(T::clear);
        self.activation.apply(&self.logits, &mut self.outputs, &mut self.slopes);
        let tail = self.activation.tail();
        let all = Unit { logits: &self.logits, slopes: &self.slopes, tail, values };
        dissipation.fit(
            all,
            &T::from_integer(1, &self.context),
            &mut coordinates,
            copy_coordinates,
        )?;
        Ok(coordinates)
    }

    /// Adds DᵀX + Qᵀu to `logits`, for `variables` that hold X, Z and then any u.
    pub(super) fn add_logits(&self, variables: &[T], logits: &mut [T]) {
        let first = self.network.shape().first();
        let weights = View::new(first.units, first.inputs, variables);
        self.network.samples().features.combine(weights, logits, Write::Add);
        let coordinates = &variables[self.descent.len()..];
        if let Some(dissipation) = self.dissipation.as_ref().filter(|_| !coordinates.is_empty()) {
            let basis = &dissipation.subspace.basis;
            basis.combine(View::new(first.units, basis.rows(), coordinates), logits, Write::Add);
        }
    }

    pub(super) fn first_weights(&self) -> usize {
        self.network.shape().first().weights.end
    }

    pub(super) fn activation(&self) -> Activation {
        self.activation
    }

    pub(super) fn weights(&self) -> usize {
        self.descent.len()
    }
}

fn copy_coordinates<T: Sigmoid>(
    _: &Subspace<T>,
    _: Range<usize>,
    coordinates: View<T>,
    out: &mut [T],
) {
    for (unit, row) in out.chunks_mut(coordinates.cols.max(1)).enumerate() {
        row.clone_from_slice(coordinates.row(unit));
    }
}
