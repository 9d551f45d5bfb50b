//! Weights and trajectories as named arrays.

use super::preparation;
use crate::dynamics::StoredLayer;
use crate::io::{Array, Arrays};
use crate::model::{Layer, Model, TrainingSet};

/// Adds layer `number`, from 1, with its weights in each of `rows`, under the leading axes `time`.
fn insert_layer<'a>(
    arrays: &mut Arrays,
    layer: &Layer,
    number: usize,
    time: &[usize],
    rows: impl Iterator<Item = &'a [f64]> + Clone,
) {
    let StoredLayer { values, biases, .. } = StoredLayer::of_weights(layer, number, time, rows);
    arrays.insert(format!("W{number}"), values);
    if let Some(biases) = biases {
        arrays.insert(format!("b{number}"), biases);
    }
}

/// `W1`, `b1`, `W2`, … for these weights, with their model and the set's standardisation and class labels.
pub fn state_arrays(set: &TrainingSet, model: &Model, weights: &[f64]) -> Arrays {
    let mut arrays = Arrays::default();
    for (layer, number) in model.shape().layers().iter().zip(1..) {
        let row = std::iter::once(&weights[layer.weights.clone()]);
        insert_layer(&mut arrays, layer, number, &[], row);
    }
    preparation::insert(&mut arrays, set, model);
    arrays
}

/// `t`, `logits` and the upper layers, for states of logits followed by upper weights; and `W1` and
/// `b1` if `first_weights` has any rows.
pub fn trajectory_arrays(
    set: &TrainingSet,
    model: &Model,
    times: &[f64],
    states: &[Vec<f64>],
    first_weights: &[Vec<f64>],
) -> Arrays {
    let shape = model.shape();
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
        insert_layer(&mut arrays, shape.first(), 1, &[times.len()], rows);
    }
    for (layer, number) in shape.layers().iter().zip(1..).skip(1) {
        let start = samples * units + layer.weights.start - shape.first().weights.end;
        let rows = states.iter().map(|state| &state[start..][..layer.weights.len()]);
        insert_layer(&mut arrays, layer, number, &[times.len()], rows);
    }
    preparation::insert(&mut arrays, set, model);
    arrays
}
