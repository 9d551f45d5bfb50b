//! A network's states over time, and the network that they describe.

use super::{Form, State};
use crate::base::error::{Error, Result, error, require};
use crate::base::setting::Setting;
use crate::base::words::{folded, listed};
use crate::math::array::Array;
use crate::model::{Layer, ModelSettings, Scaling, Shape, TableNote, TrainingSet};
use std::collections::BTreeSet;

/// One layer over time.
#[derive(Clone, Debug)]
pub(crate) struct StoredLayer {
    /// The name of its array, if that has one.
    pub name: Option<String>,
    /// Weights or activations, by time, unit and entry.
    pub values: Array,
    /// By time and unit.
    pub biases: Option<Array>,
    /// The name of that array.
    pub bias_name: Option<String>,
    /// Whether the file has the weights transposed, as their name says.
    pub is_in_by_out: bool,
}

impl StoredLayer {
    fn new(values: Array) -> Self {
        Self { name: None, values, biases: None, bias_name: None, is_in_by_out: false }
    }

    /// A layer without biases.
    pub fn named(name: &str, values: Array) -> Self {
        Self { name: Some(name.into()), ..Self::new(values) }
    }

    /// The same with these biases: by time and unit, or for a single unit by time.
    pub fn with_biases(self, name: &str, biases: Array) -> Result<Self> {
        let biases = if biases.shape().len() == 1 { biases.with_axis(1) } else { biases };
        let [_, found] = *biases.shape() else {
            return Err(
                error!(Format, "array {name} has too many axes for biases").naming_array(name)
            );
        };
        if found != self.units() {
            let error = error!(
                Mismatch,
                "array {name} has {found} biases, and {} has {} units; {}",
                self.label(),
                self.units(),
                self.convention(found == self.entries())
            );
            return Err(error.naming_array(name));
        }
        Ok(Self { biases: Some(biases), bias_name: Some(name.into()), ..self })
    }

    /// How the weights are expected, and what to do if they would fit the other way round.
    fn convention(&self, fits_transposed: bool) -> String {
        let rule = if self.is_in_by_out {
            "weights of this name are in x out"
        } else {
            "weights are out x in"
        };
        match fits_transposed {
            true => format!(
                "{rule}, so transpose {} and any layer stored like it (in a run, swap the last two axes)",
                self.label()
            ),
            false => rule.into(),
        }
    }

    /// Layer `number`, from 1, with its weights in each of `rows`, under the leading axes `time`.
    pub fn of_weights<'a>(
        layer: &Layer,
        number: usize,
        time: &[usize],
        rows: impl Iterator<Item = &'a [f64]> + Clone,
    ) -> Self {
        let inputs = layer.inputs - usize::from(layer.bias);
        let units = rows.flat_map(|row| row.chunks(layer.inputs));
        let weights = units.clone().flat_map(|unit| &unit[..inputs]).copied().collect();
        let biases = layer.bias.then(|| {
            Array::new(&[time, &[layer.units]].concat(), units.map(|unit| unit[inputs]).collect())
        });
        let values = Array::new(&[time, &[layer.units, inputs]].concat(), weights);
        let bias_name = layer.bias.then(|| format!("b{number}"));
        Self { biases, bias_name, ..Self::named(&format!("W{number}"), values) }
    }

    pub fn units(&self) -> usize {
        self.values.shape()[1]
    }

    /// A unit's inputs, or for activations its samples.
    pub fn entries(&self) -> usize {
        self.values.shape()[2]
    }

    fn arrays(&self) -> impl Iterator<Item = &Array> {
        std::iter::once(&self.values).chain(&self.biases)
    }

    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or("the array")
    }

    fn locate(&self, error: Error) -> Error {
        match &self.name {
            Some(name) => error.naming_array(name),
            None => error,
        }
    }

    fn require_samples(&self, samples: usize) -> Result<()> {
        let found = self.entries();
        require!(
            found == samples,
            Mismatch,
            "{} has {found} samples, and the training set has {samples}; it should be samples x units, and for weights give {fix}",
            self.label();
            fix = Setting::State.to("weights")
        );
        Ok(())
    }

    /// `later` are the layers after it.
    fn require_inputs(&self, layer: &Layer, later: &[Self]) -> Result<()> {
        let found = self.entries();
        let expected = layer.inputs - usize::from(self.biases.is_some());
        if found == expected {
            return Ok(());
        }
        let fits_transposed = self.biases.is_none() && self.units() == expected;
        let mut advice = self.convention(fits_transposed);
        let is_first = layer.weights.start == 0;
        // Layers that end in as many units as they have inputs form a chain from any of them.
        let is_ring = is_first && later.last().is_some_and(|last| last.units() == found);
        if let Some(other) = later.iter().find(|other| is_ring && other.entries() == expected) {
            advice += &format!(
                "; if {} is the first layer, number the layers in their names",
                other.label()
            );
        } else if is_first && self.biases.is_none() && found == expected + 1 {
            advice += ", and b1 holds the first layer's biases";
        }
        Err(error!(
            Mismatch,
            "{} has {found} inputs where {expected} are needed; {advice}",
            self.label()
        ))
    }
}

/// What is known of the data that a network was trained on.
#[derive(Clone, Debug, Default)]
pub(crate) struct Preparation {
    pub scaling: Option<Scaling>,
    pub labels: Option<Vec<String>>,
    pub features: Option<Vec<String>>,
    pub bias: Option<bool>,
    pub model: ModelSettings,
}

impl Preparation {
    fn require_order(&self, set: &TrainingSet) -> Result<()> {
        let Some(saved) = &self.features else { return Ok(()) };
        let names = set.feature_names();
        let is_reordered = *saved != names
            && saved.len() == names.len()
            && names.iter().collect::<BTreeSet<_>>() == saved.iter().collect();
        require!(
            !is_reordered,
            Mismatch,
            "the network is for the features {}, and the data has them in another order",
            listed(saved)
        );
        Ok(())
    }

    fn require_labels(&self, set: &TrainingSet) -> Result<()> {
        let Some(saved) = &self.labels else { return Ok(()) };
        let fold = |label: &String| folded(label);
        require!(
            set.labels().is_empty() || saved.iter().map(fold).eq(set.labels().iter().map(fold)),
            Mismatch,
            "the weights are for the classes {}, and the data has {}; give the {Target} and {Positive} that they were trained with",
            listed(saved),
            listed(set.labels());
            Target, Positive
        );
        Ok(())
    }
}

/// What was passed over in reading states.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RecordingNote {
    /// These arrays were not used.
    UnusedArrays(Vec<String>),
    /// These files of a folder were not used.
    UnusedFiles(Vec<String>),
    /// These files of a folder are the rows.
    Checkpoints(Vec<String>),
    /// Of a folder only this file is used.
    LastCheckpoint(String),
    /// These arrays are the layers' weights, from the first to the last.
    Layers(Vec<String>),
    /// So many rows of padding were dropped from the end.
    Padding(usize),
    /// Of a trajectory only the last state is used.
    LastState,
    /// A part of the table is not plain data.
    Table(TableNote),
}

/// A network's states, left in the precision and order that they came in.
#[derive(Clone, Debug)]
pub struct Recording {
    pub(crate) form: Form,
    /// At least one.
    pub(crate) layers: Vec<StoredLayer>,
    /// The first layer's weights, where they are known beside its logits or outputs.
    pub(crate) spare_weights: Option<StoredLayer>,
    pub(crate) preparation: Preparation,
    pub(crate) notes: Vec<RecordingNote>,
}

impl Recording {
    /// A perceptron's states, by time, unit and entry.
    pub(crate) fn of_layer(form: Form, values: Array) -> Self {
        Self::of_layers(form, vec![StoredLayer::new(values)])
    }

    /// Layers of which nothing else is known.
    pub(crate) fn of_layers(form: Form, layers: Vec<StoredLayer>) -> Self {
        Self {
            form,
            layers,
            spare_weights: None,
            preparation: Preparation::default(),
            notes: Vec::new(),
        }
    }

    /// One or more states of one form that fit `shape`.
    pub(super) fn of_states(shape: &Shape, states: &[State]) -> Self {
        let units = shape.first().units;
        let extents = [states.len(), units, states[0].first.len() / units];
        let first = states.iter().flat_map(|state| &state.first).copied().collect();
        let mut recording = Self::of_layer(states[0].form, Array::new(&extents, first));
        for (layer, number) in shape.layers().iter().zip(1..).skip(1) {
            let start = layer.weights.start - shape.first().weights.end;
            let rows = states.iter().map(|state| &state.upper[start..][..layer.weights.len()]);
            recording.layers.push(StoredLayer::of_weights(layer, number, &[states.len()], rows));
        }
        recording
    }

    /// What stands for the first layer.
    pub fn form(&self) -> Form {
        self.form
    }

    /// Whether the first layer has biases, if that is known.
    pub fn bias(&self) -> Option<bool> {
        let first = &self.layers[0];
        // A bare array of weights may hold the biases as its last entries.
        let keeps_biases_apart = self.form == Form::Weights && first.name.is_some();
        keeps_biases_apart.then_some(first.biases.is_some()).or(self.preparation.bias)
    }

    /// The standardisation that the weights were trained under, if that is known.
    pub fn scaling(&self) -> Option<&Scaling> {
        self.preparation.scaling.as_ref()
    }

    /// What the file says of its model.
    pub fn model(&self) -> &ModelSettings {
        &self.preparation.model
    }

    /// The units of its last layer, unless that may be a hidden one or it says which classes it is for.
    pub(crate) fn unlabelled_outputs(&self) -> Option<usize> {
        let is_whole = self.form == Form::Weights || self.layers.len() > 1;
        (is_whole && self.preparation.labels.is_none()).then(|| self.outputs())
    }

    /// The number of its layers.
    pub(crate) fn depth(&self) -> usize {
        self.layers.len()
    }

    /// The units of its last layer.
    pub(crate) fn outputs(&self) -> usize {
        self.layers[self.layers.len() - 1].units()
    }

    /// The names that its arrays have in their file: each layer's weights, and then its biases.
    pub fn array_names(&self) -> impl Iterator<Item = &str> {
        self.layers
            .iter()
            .flat_map(|layer| layer.name.iter().chain(&layer.bias_name))
            .map(String::as_str)
    }

    /// What was passed over in reading. [`Self::notes`] words it.
    pub fn reading_notes(&self) -> &[RecordingNote] {
        &self.notes
    }

    pub(crate) fn arrays(&self) -> impl Iterator<Item = &Array> {
        self.layers.iter().flat_map(StoredLayer::arrays)
    }

    /// The layers that it holds, checked against the set. They may stop short of its outputs.
    pub fn layers(&self, set: &TrainingSet) -> Result<Shape> {
        let widths = self.layers.iter().map(|layer| (layer.units(), layer.biases.is_some()));
        let shape = Shape::of_layers(set, widths)?;
        for (index, (stored, layer)) in self.layers.iter().zip(shape.layers()).enumerate() {
            let fit = if index == 0 && self.form != Form::Weights {
                stored.require_samples(set.samples())
            } else {
                stored.require_inputs(layer, &self.layers[index + 1..])
            };
            fit.map_err(|error| stored.locate(error))?;
        }
        self.preparation.require_order(set).map_err(|error| error.naming_array("features"))?;
        self.preparation.require_labels(set).map_err(|error| error.naming_array("labels"))?;
        Ok(shape)
    }

    /// The whole network, which must end in the set's outputs.
    pub fn shape(&self, set: &TrainingSet) -> Result<Shape> {
        let shape = self.layers(set)?;
        let wanted = set.targets().len();
        if shape.outputs() == wanted {
            return Ok(shape);
        }
        let last = &self.layers[self.layers.len() - 1];
        Err(last.locate(error!(
            Mismatch,
            "{} has {} units, and the training set has {wanted} outputs; save every layer",
            last.label(),
            shape.outputs()
        )))
    }

    /// The state in one row.
    pub fn state(&self, row: usize) -> State {
        State {
            form: self.form,
            first: flatten(&self.layers[..1], row),
            upper: flatten(&self.layers[1..], row),
        }
    }

    /// Writes the numbers of one row: layer after layer, unit after unit, and each unit's bias last.
    pub(crate) fn write_row(&self, row: usize, mut out: &mut [f64]) {
        for layer in &self.layers {
            let inputs = layer.values.shape()[2];
            let size = inputs + usize::from(layer.biases.is_some());
            let own = out.split_off_mut(..layer.units() * size).expect("room for the row");
            for (unit, own) in own.chunks_mut(size).enumerate() {
                layer.values.write_lane(&[row, unit], &mut own[..inputs]);
                if let Some(biases) = &layer.biases {
                    own[inputs] = biases.at(&[row, unit]);
                }
            }
        }
    }

    /// Whether it has `W1` beside the logits or outputs that stand for the first layer.
    pub fn has_spare_weights(&self) -> bool {
        self.spare_weights.is_some()
    }

    /// Those weights, if they have this row.
    pub(crate) fn spare_weights_at(&self, row: usize) -> Option<Vec<f64>> {
        let layer = self.spare_weights.as_ref()?;
        let has_row = layer.arrays().all(|array| row < array.shape()[0]);
        has_row.then(|| flatten(std::slice::from_ref(layer), row))
    }
}

/// The layers in one row, unit after unit and each unit's bias last.
fn flatten(layers: &[StoredLayer], row: usize) -> Vec<f64> {
    let mut flat = Vec::new();
    for layer in layers {
        for unit in 0..layer.units() {
            flat.extend(layer.values.lane(&[row, unit]));
            flat.extend(layer.biases.as_ref().map(|biases| biases.at(&[row, unit])));
        }
    }
    flat
}
