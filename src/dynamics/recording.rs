//! The named arrays of a network over time, and the network that they describe.

use super::{Form, State, VERSION};
use crate::base::error::{Result, in_file, refuse, require};
use crate::base::words::listed;
use crate::io::{Array, Arrays, source};
use crate::math::number::decimal;
use crate::model::Shape;
use crate::model::{Scaling, TrainingSet};
use std::collections::BTreeSet;
use std::path::Path;

/// A layer's weights or activations by time, unit and entry, and its biases by time and unit.
#[derive(Clone, Debug)]
struct Stored {
    name: String,
    values: Array,
    biases: Option<Array>,
}

/// A network's states, left in the precision and order of their file.
#[derive(Clone, Debug)]
pub struct Recording {
    form: Form,
    layers: Vec<Stored>,
    /// `W1` and `b1` of a file that also has the first layer's logits or outputs.
    first_weights: Option<Stored>,
    scaling: Option<Scaling>,
    labels: Option<Vec<String>>,
    features: Option<Vec<String>>,
    bias: Option<bool>,
    pub(super) notes: Vec<String>,
}

impl Recording {
    /// Takes the layers out of named arrays. `timed` must return each array with time as its first axis.
    pub(super) fn take(
        mut arrays: Arrays,
        timed: impl Fn(&str, Array) -> Result<Array>,
    ) -> Result<Self> {
        if let Some(version) = arrays.remove("version") {
            source::known_version(version.numbers().next().unwrap_or(f64::NAN), VERSION)?;
        }
        let [labels, features] = ["labels", "features"]
            .map(|name| arrays.remove(name).and_then(|names| names.texts().map(Vec::from)));
        let bias = arrays.remove("bias").map(|flag| flag.numbers().any(|flag| flag != 0.0));
        let scaling = arrays
            .remove("mean")
            .zip(arrays.remove("scale"))
            .map(|(mean, scale)| read_scaling(&mean, &scale))
            .transpose()?;
        // Logits say most: they also hold the part off Γ₀, and they survive saturation.
        let choices = [("logits", Form::Logits), ("outputs", Form::Outputs), ("W1", Form::Weights)];
        let Some((first, form)) = choices.into_iter().find(|choice| arrays.get(choice.0).is_some())
        else {
            refuse!(
                Format,
                "needs the first layer as W1, logits or outputs, and has only: {}",
                listed(arrays.names())
            );
        };
        let mut take = |name: &str, axes: usize| {
            let Some(array) = arrays.remove(name) else { return Ok(None) };
            require!(
                array.texts().is_none(),
                Format,
                "array {name} holds text where numbers are needed"
            );
            let given = array.shape().to_vec();
            let array = timed(name, array)?;
            require!(
                (axes - 1..=axes).contains(&array.shape().len()) && !given.contains(&0),
                Mismatch,
                "array {name} has shape {given:?}, which does not fit a layer"
            );
            Ok(Some(match array.shape().len() {
                found if found < axes => array.with_axis(1),
                3 if !name.starts_with('W') => array.swap_axes(1, 2),
                _ => array,
            }))
        };
        let mut take_layer = |name: String, number: usize| {
            let Some(values) = take(&name, 3)? else { return Ok(None) };
            let bias = format!("b{number}");
            let biases = if name.starts_with('W') { take(&bias, 2)? } else { None };
            if let Some(biases) = &biases {
                let found = biases.shape()[1];
                let units = values.shape()[1];
                require!(
                    found == units,
                    Format,
                    "array {bias} has {found} biases, and {name} has {units} units; weights are out x in"
                );
            }
            Ok(Some(Stored { name, values, biases }))
        };
        let mut layers = Vec::from_iter(take_layer(first.into(), 1)?);
        while let Some(layer) = take_layer(format!("W{}", layers.len() + 1), layers.len() + 1)? {
            layers.push(layer);
        }
        // Beside logits they are only a hint, which need not have a row for each time.
        let first_weights = take_layer("W1".into(), 1).ok().flatten();
        let is_layer = |name: &&str| {
            name.strip_prefix(['W', 'w', 'b', 'B'])
                .is_some_and(|number| number.parse::<u8>().is_ok())
        };
        if let Some(stray) = arrays
            .names()
            .filter(is_layer)
            .find(|name| form == Form::Weights || !["W1", "b1"].contains(name))
        {
            refuse!(
                Format,
                "array {stray} belongs to no layer; layers are named W1, b1, W2, b2, … without gaps"
            );
        }
        let unused =
            arrays.names().next().map(|_| format!("Arrays not used: {}.", listed(arrays.names())));
        let notes = unused.into_iter().collect();
        Ok(Self { form, layers, first_weights, scaling, labels, features, bias, notes })
    }

    /// A perceptron's states, by time, unit and entry.
    pub(super) fn of_layer(form: Form, values: Array) -> Self {
        let layers = vec![Stored { name: "the array".into(), values, biases: None }];
        Self {
            form,
            layers,
            first_weights: None,
            scaling: None,
            labels: None,
            features: None,
            bias: None,
            notes: Vec::new(),
        }
    }

    /// Adds the layers above the first, from states that fit `shape`.
    pub(super) fn add_upper(&mut self, shape: &Shape, states: &[State]) {
        for (layer, number) in shape.layers().iter().zip(1..).skip(1) {
            let start = layer.weights.start - shape.first().weights.end;
            let rows = states.iter().map(|state| &state.upper[start..][..layer.weights.len()]);
            let (values, biases) = crate::io::save::layer_arrays(layer, &[states.len()], rows);
            self.layers.push(Stored { name: format!("W{number}"), values, biases });
        }
    }

    /// What stands for the first layer.
    pub fn form(&self) -> Form {
        self.form
    }

    /// Whether the first layer has biases, if the file says.
    pub fn bias(&self) -> Option<bool> {
        (self.layers[0].name == "W1").then_some(self.layers[0].biases.is_some()).or(self.bias)
    }

    /// The standardisation that the weights were trained under, if the file holds one.
    pub fn scaling(&self) -> Option<&Scaling> {
        self.scaling.as_ref()
    }

    /// What a report should say about the file.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    pub(super) fn arrays(&self) -> impl Iterator<Item = &Array> {
        self.layers.iter().flat_map(|layer| [Some(&layer.values), layer.biases.as_ref()]).flatten()
    }

    /// The layers that the file holds, checked against the set. They may stop short of its outputs.
    pub fn layers(&self, set: &TrainingSet) -> Result<Shape> {
        let shape = Shape::of_layers(
            set,
            self.layers.iter().map(|layer| (layer.values.shape()[1], layer.biases.is_some())),
        )?;
        for (index, (stored, layer)) in self.layers.iter().zip(shape.layers()).enumerate() {
            let name = &stored.name;
            let found = stored.values.shape()[2];
            if index == 0 && self.form != Form::Weights {
                require!(
                    found == set.samples(),
                    Mismatch,
                    "{name} has {found} samples, and the training set has {}; it should be samples x units, and for weights give {State} weights",
                    set.samples();
                    State
                );
            } else {
                let expected = layer.inputs - usize::from(stored.biases.is_some());
                require!(
                    found == expected,
                    Format,
                    "{name} has {found} inputs where {expected} are needed; weights are out x in, and b1 holds the first layer's biases"
                );
            }
        }
        if let Some(saved) = &self.features {
            let names = set.feature_names();
            let reordered = *saved != names
                && saved.len() == names.len()
                && names.iter().collect::<BTreeSet<_>>() == saved.iter().collect();
            require!(
                !reordered,
                Mismatch,
                "the network is for the features {}, and the data has them in another order",
                listed(saved)
            );
        }
        if let Some(labels) = self.labels.as_ref().filter(|_| !set.labels().is_empty()) {
            let same = labels
                .iter()
                .map(|label| crate::base::words::folded(label))
                .eq(set.labels().iter().map(|label| crate::base::words::folded(label)));
            require!(
                same,
                Mismatch,
                "the weights are for the classes {}, and the data has {}; give the {Target} and {Positive} that they were trained with",
                listed(labels),
                listed(set.labels());
                Target, Positive
            );
        }
        Ok(shape)
    }

    /// The whole network, which must end in the set's outputs.
    pub fn shape(&self, set: &TrainingSet) -> Result<Shape> {
        let shape = self.layers(set)?;
        let wanted = set.targets().len();
        let last = &self.layers[self.layers.len() - 1].name;
        require!(
            shape.outputs() == wanted,
            Mismatch,
            "{last} has {} units, and the training set has {wanted} outputs; save every layer",
            shape.outputs()
        );
        Ok(shape)
    }

    /// The state in one row.
    pub fn state(&self, row: usize) -> State {
        State {
            form: self.form,
            first: flatten(&self.layers[..1], row),
            upper: flatten(&self.layers[1..], row),
        }
    }

    /// Whether the file has `W1` beside the logits or outputs that stand for the first layer.
    pub fn has_spare_weights(&self) -> bool {
        self.first_weights.is_some()
    }
}

/// The layers in one row, unit after unit and each unit's bias last.
fn flatten(layers: &[Stored], row: usize) -> Vec<f64> {
    let mut flat = Vec::new();
    for Stored { values, biases, .. } in layers {
        for unit in 0..values.shape()[1] {
            flat.extend(values.lane(&[row, unit]));
            flat.extend(biases.as_ref().map(|biases| biases.at(&[row, unit])));
        }
    }
    flat
}

fn read_scaling(mean: &Array, scale: &Array) -> Result<Scaling> {
    let exact = |array: &Array, valid: fn(&f64) -> bool| {
        array
            .numbers()
            .map(|x| decimal::shortest(x).filter(|_| valid(&x)))
            .collect::<Option<Vec<_>>>()
    };
    match (exact(mean, |_| true), exact(scale, |scale| *scale > 0.0)) {
        (Some(means), Some(scales)) if means.len() == scales.len() => Ok(Scaling { means, scales }),
        _ => refuse!(
            Format,
            "arrays mean and scale need one finite number for each feature, and scales above zero"
        ),
    }
}

/// A file of one state, as `--init` takes. Of a trajectory it is the last state.
#[derive(Clone, Debug)]
pub struct StateFile {
    /// The file's layers.
    pub recording: Recording,
    /// The state.
    pub state: State,
    /// The first layer's weights, if the file has them beside its logits or outputs.
    pub first_weights: Option<Vec<f64>>,
}

impl StateFile {
    /// Reads an `.npz` or `.json` file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let arrays = Arrays::read(path.as_ref())?;
        in_file(path.as_ref(), || Self::from_arrays(arrays))
    }

    /// The state in these named arrays.
    pub fn from_arrays(arrays: Arrays) -> Result<Self> {
        let (recording, row) = if arrays.get("t").is_some() {
            let trajectory = super::Trajectory::from_arrays(arrays, &Default::default())?;
            let row = trajectory.times().len() - 1;
            let mut recording = trajectory.into_recording();
            recording.notes.push("The file holds a trajectory; its last state is used.".into());
            (recording, row)
        } else {
            (Recording::take(arrays, |_, array| Ok(array.with_axis(0)))?, 0)
        };
        let state = recording.state(row);
        require!(
            state.first.iter().chain(&state.upper).all(|value| value.is_finite()),
            Format,
            "the state holds NaN or an infinity"
        );
        let has_row = |layer: &&Stored| {
            layer.biases.iter().chain([&layer.values]).all(|array| row < array.shape()[0])
        };
        let spare = recording.first_weights.as_ref().filter(has_row);
        let first_weights = spare.map(|layer| flatten(std::slice::from_ref(layer), row));
        Ok(Self { recording, state, first_weights })
    }
}
