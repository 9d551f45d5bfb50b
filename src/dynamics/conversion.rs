//! Between the forms of a state: weights, logits and outputs.

use super::{Form, Position, Problem, State};
use crate::base::error::{Result, refuse, require};
use crate::math::linalg::slices;
use crate::math::matrix::{View, Write};
use crate::math::ode::{self, Breakdown};

/// The ridge of the fit leaves a little of each direction unfitted, and a second pass squares that.
const FIT_PASSES: usize = 2;
/// Weights give a file's logits if they miss them by less than this share: rounding, with room to spare.
const SAME_LOGITS: f64 = 1e-12;

impl Problem {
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
        let activation = self.model().activation(0);
        if state.form == Form::Outputs {
            self.require_invertible()?;
            activation.invert(&state.first, &mut logits);
        }
        logits.extend(&state.upper);
        if let Err(Breakdown::NotFinite(index)) = ode::finite(&logits) {
            let is_output = state.form == Form::Outputs && index < self.layer_size();
            let cause = if is_output && activation.range().start.is_finite() {
                format!("is not inside ({}); save logits instead", activation.range_ends())
            } else {
                "is not finite".into()
            };
            refuse!(Unsupported, "{} of the state {cause}", self.layout().entry_name(index));
        }
        Ok(logits)
    }

    /// Refuses outputs as the first layer's state, if they do not give its logits.
    pub(crate) fn require_invertible(&self) -> Result<()> {
        require!(
            self.is_invertible(),
            Unsupported,
            "the outputs of a ReLU layer do not give its logits back; save logits or weights instead"
        );
        Ok(())
    }

    /// The position that a state stands for.
    pub fn position(&self, state: &State) -> Result<Position> {
        let values = self.logits(state)?;
        Ok(match state.form {
            Form::Weights => Position { values, first_weights: state.first.clone() },
            Form::Logits | Form::Outputs => self.decaying_position(values),
        })
    }

    /// The position of these logits and upper weights. Under weight decay, where it matters what the
    /// first layer's weights are, they are those that fit the logits.
    pub(crate) fn decaying_position(&self, values: Vec<f64>) -> Position {
        let position = self.position_of_logits(values);
        if self.model().decay() > 0.0 { self.refitted(position) } else { position }
    }

    /// The same logits, with the first layer's weights changed to fit them.
    pub(crate) fn refitted(&self, position: Position) -> Position {
        let mut first_weights = self.fit_weights(&position.first_weights, &position.values);
        first_weights.truncate(position.first_weights.len());
        Position { first_weights, ..position }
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
        if self.reduction().rank() > 0 {
            let lift = self.lift();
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
}
