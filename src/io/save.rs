//! Weights and trajectories as named arrays.

use super::{Array, Arrays};
use crate::dynamics::VERSION;
use crate::model::TrainingSet;
use crate::model::{Layer, Shape};

/// The arrays that say how the data must be prepared for this network.
fn described(set: &TrainingSet, mut arrays: Arrays) -> Arrays {
    if let Some(scaling) = set.scaling() {
        for (name, values) in ["mean", "scale"].into_iter().zip(scaling.to_f64()) {
            arrays.insert(name, Array::new(&[values.len()], values));
        }
    }
    if !set.labels().is_empty() {
        arrays.insert("labels", Array::of_texts(set.labels().into()));
    }
    arrays.insert("features", Array::of_texts(set.feature_names()));
    arrays.insert("bias", Array::new(&[], vec![set.has_bias().into()]));
    arrays.insert("version", Array::new(&[], vec![VERSION.into()]));
    arrays
}

/// A layer's weights and biases in each of `rows`, under the leading axes `time`.
pub(crate) fn layer_arrays<'a>(
    layer: &Layer,
    time: &[usize],
    rows: impl Iterator<Item = &'a [f64]> + Clone,
) -> (Array, Option<Array>) {
    let inputs = layer.inputs - usize::from(layer.bias);
    let units = rows.flat_map(|row| row.chunks(layer.inputs));
    let weights = units.clone().flat_map(|unit| &unit[..inputs]).copied().collect();
    let biases = layer.bias.then(|| {
        Array::new(&[time, &[layer.units]].concat(), units.map(|unit| unit[inputs]).collect())
    });
    (Array::new(&[time, &[layer.units, inputs]].concat(), weights), biases)
}

fn insert_layer(arrays: &mut Arrays, number: usize, (weights, biases): (Array, Option<Array>)) {
    arrays.insert(format!("W{number}"), weights);
    if let Some(biases) = biases {
        arrays.insert(format!("b{number}"), biases);
    }
}

/// `W1`, `b1`, `W2`, … for these weights, with the set's standardisation and class labels.
pub fn state_arrays(set: &TrainingSet, shape: &Shape, weights: &[f64]) -> Arrays {
    let mut arrays = Arrays::default();
    for (layer, number) in shape.layers().iter().zip(1..) {
        insert_layer(
            &mut arrays,
            number,
            layer_arrays(layer, &[], std::iter::once(&weights[layer.weights.clone()])),
        );
    }
    described(set, arrays)
}

/// `t`, `logits` and the upper layers, for states of logits followed by upper weights; and `W1` and
/// `b1` if `first_weights` has any rows.
pub fn trajectory_arrays(
    set: &TrainingSet,
    shape: &Shape,
    times: &[f64],
    states: &[Vec<f64>],
    first_weights: &[Vec<f64>],
) -> Arrays {
    let samples = set.samples();
    let units = shape.first().units;
    let mut arrays = Arrays::default();
    arrays.insert("t", Array::new(&[times.len()], times.into()));
    let mut logits = Vec::with_capacity(states.len() * samples * units);
    for state in states {
        (0..samples).for_each(|sample| {
            logits.extend((0..units).map(|unit| state[unit * samples + sample]))
        });
    }
    arrays.insert("logits", Array::new(&[times.len(), samples, units], logits));
    if !first_weights.is_empty() {
        let rows = first_weights.iter().map(Vec::as_slice);
        insert_layer(&mut arrays, 1, layer_arrays(shape.first(), &[times.len()], rows));
    }
    for (layer, number) in shape.layers().iter().zip(1..).skip(1) {
        let start = samples * units + layer.weights.start - shape.first().weights.end;
        insert_layer(
            &mut arrays,
            number,
            layer_arrays(
                layer,
                &[times.len()],
                states.iter().map(|state| &state[start..][..layer.weights.len()]),
            ),
        );
    }
    described(set, arrays)
}
