//! From a training set as it was read, and perhaps a saved network, to a problem.

use crate::base::error::{Result, require};
use crate::dynamics::{Problem, Recording, State};
use crate::model::{Activation, Loss, Model, ModelSettings, Shape, TrainingSet, Weights};

/// Weights that miss a state's logits by no more than this stand for it without a remark.
const SAME_LOGITS: f64 = 1e-6;

/// How a training set is prepared, and which network it gets. What a saved network says comes first.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    /// The widths of the hidden layers; none for the perceptron, or to take those of a saved network.
    pub hidden: Vec<usize>,
    /// Give every unit a bias.
    pub bias: bool,
    /// Give each feature mean 0 and deviation 1.
    pub standardize: bool,
    /// The activations, the loss and the decay.
    pub model: ModelSettings,
}

/// What a user should know of how an input was taken.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Remark {
    /// The standardisation is the one saved with the network.
    SavedScaling,
    /// No bounded weights give the state, and the nearest are used.
    NearestWeights {
        /// The most by which they miss a logit.
        misfit: f64,
        /// Whether the first layer was taken to have biases.
        has_bias: bool,
    },
}

impl Setup {
    /// Standardises the set, adds its bias and codes its targets, as the settings say or as a saved network needs.
    pub fn prepare(
        &self,
        mut set: TrainingSet,
        saved: Option<&Recording>,
    ) -> Result<(TrainingSet, Option<Remark>)> {
        let model = self.model_settings(saved)?;
        let has_output_per_class =
            set.targets().len() > 1 && saved.map(Recording::outputs) == Some(set.targets().len());
        if model.loss == Some(Loss::CrossEntropy) {
            set = set.with_output_per_class();
        } else if model.output == Some(Activation::Identity) && !has_output_per_class {
            set = set.with_numeric_targets();
        }
        if model.output == Some(Activation::Identity) {
            set = set.for_unbounded_outputs();
        }
        // A loss for classes, or a saved output for each, answers the question.
        if model.loss.is_none_or(Loss::is_squared) && !has_output_per_class {
            set.require_plausible_classes()?;
        }
        let scaling = saved.and_then(Recording::scaling);
        if let Some(scaling) = scaling {
            // The file's figures are rounded. Where they are this set's own, the exact ones keep the rank.
            let own = set.standard_scaling();
            set =
                set.rescaled(if own.to_f64() == scaling.to_f64() { own } else { scaling.clone() })?;
        } else if self.standardize {
            set = set.standardized()?;
        }
        let saved_bias = saved.and_then(Recording::bias);
        require!(
            !self.bias || saved_bias != Some(false),
            Mismatch,
            "{Bias} has no effect on a saved network that has no biases; leave it out";
            Bias
        );
        if saved_bias.unwrap_or(self.bias) {
            set = set.with_bias();
        }
        Ok((set, scaling.map(|_| Remark::SavedScaling)))
    }

    /// The same for a run to audit. Its last layer shows how it took the targets, even if its loss is not declared.
    pub fn prepare_for_run(
        &self,
        mut set: TrainingSet,
        saved: &Recording,
    ) -> Result<(TrainingSet, Option<Remark>)> {
        let is_first_of_many = self.hidden.first() == Some(&saved.outputs()) && saved.depth() == 1;
        match saved.unlabelled_outputs().filter(|_| !is_first_of_many) {
            Some(2) if set.targets().len() == 1 => set = set.with_output_per_class(),
            Some(1) if set.targets().len() > 1 => set = set.with_numeric_targets(),
            _ => {}
        }
        self.prepare(set, Some(saved))
    }

    fn model_settings(&self, saved: Option<&Recording>) -> Result<ModelSettings> {
        saved.map_or(Ok(self.model.clone()), |saved| self.model.completed_by(saved.model()))
    }

    /// The model of this shape that the settings and a saved network give.
    pub fn model(&self, shape: Shape, saved: Option<&Recording>) -> Result<Model> {
        Model::new(shape, &self.model_settings(saved)?)
    }

    /// The network of a saved state, on a prepared set.
    pub fn shape_of_state(&self, set: &TrainingSet, saved: &Recording) -> Result<Shape> {
        let shape = saved.shape(set)?;
        require!(
            self.hidden.is_empty() || self.hidden == shape.hidden(),
            Mismatch,
            "holds the network {shape}, which {Hidden} contradicts; leave the option out";
            Hidden
        );
        Ok(shape)
    }

    /// The network of a saved run. A first layer alone may be a hidden one, whose integrals can still be checked.
    pub fn shape_of_run(&self, set: &TrainingSet, saved: &Recording) -> Result<Shape> {
        let layers = saved.layers(set)?;
        let is_alone = layers.hidden().is_empty();
        let units = layers.first().units;
        match self.hidden.first() {
            Some(&first) if is_alone && first == units => Shape::new(set, &self.hidden),
            None if is_alone && units != set.targets().len() => Shape::new(set, &[units]),
            _ => self.shape_of_state(set, saved),
        }
    }
}

/// A state as weights, with a remark if no weights give it.
pub fn nearest_weights(problem: &Problem, state: &State) -> Result<(Weights, Option<Remark>)> {
    let weights = problem.weights(state)?;
    let misfit = problem.misfit(&weights, &problem.logits(state)?);
    let remark = Remark::NearestWeights { misfit, has_bias: problem.set().has_bias() };
    Ok((Weights::of(problem.shape(), &weights), (misfit > SAME_LOGITS).then_some(remark)))
}
