//! Layers under the names that PyTorch, Flax, Keras and scikit-learn give them.

use super::chain;
use super::names::{Part, Tensor};
use crate::base::error::{Error, Result, error, require};
use crate::base::limits;
use crate::dynamics::StoredLayer;
use crate::io::Array;

/// Time, units and inputs.
const WEIGHT_AXES: usize = 3;

/// The layers in their order. `take` must return the array of a name with time as its first axis.
pub fn layers(
    tensors: &[Tensor],
    mut take: impl FnMut(&str) -> Result<Array>,
) -> Result<Vec<StoredLayer>> {
    require!(
        tensors.len() <= 2 * limits::LAYERS,
        Limit,
        "has more than the limit of {} layers",
        limits::LAYERS
    );
    tensors.iter().try_for_each(|tensor| require_linear(tensor, tensors))?;
    let mut weights = Vec::new();
    for tensor in tensors.iter().filter(|tensor| tensor.is_weights()) {
        weights.push((tensor, take(&tensor.name)?));
    }
    require_matrices(&weights)?;
    let mut layers = Vec::new();
    for (tensor, values) in weights {
        let is_in_by_out = tensor.part == Part::Weights { is_in_by_out: true };
        let values = if is_in_by_out { values.swap_axes(1, 2) } else { values };
        let mut layer = StoredLayer::named(&tensor.name, values);
        layer.is_in_by_out = is_in_by_out;
        let is_bias = |other: &&Tensor| other.part == Part::Biases && other.layer == tensor.layer;
        if let Some(Tensor { name, .. }) = tensors.iter().find(is_bias) {
            layer = layer.with_biases(name, take(name)?)?;
        }
        layers.push(layer);
    }
    chain::ordered(layers)
}

fn foreign(name: &str, kind: &str) -> Error {
    let error = error!(
        Unsupported,
        "array {name} belongs to {kind}, and only a chain of fully connected layers can be modelled"
    );
    error.naming_array(name)
}

fn require_linear(tensor: &Tensor, tensors: &[Tensor]) -> Result<()> {
    let has_more = |other: &Tensor| other.layer == tensor.layer && other.part != Part::Biases;
    match tensor.part {
        Part::Foreign(kind) => Err(foreign(&tensor.name, kind)),
        Part::Biases if !tensors.iter().any(has_more) => {
            Err(foreign(&tensor.name, "a layer without a matrix of weights"))
        }
        _ => Ok(()),
    }
}

fn require_matrices(weights: &[(&Tensor, Array)]) -> Result<()> {
    let axes = |array: &Array| array.shape().len();
    let Some((Tensor { name, .. }, odd)) =
        weights.iter().find(|(_, array)| axes(array) != WEIGHT_AXES)
    else {
        return Ok(());
    };
    if axes(odd) > WEIGHT_AXES {
        return Err(foreign(name, "a convolution"));
    }
    if weights.iter().any(|(_, array)| axes(array) >= WEIGHT_AXES) {
        return Err(foreign(
            name,
            "a normalisation, or another layer with one weight for each unit",
        ));
    }
    let error = error!(
        Format,
        "array {name} has too few axes: a layer is a matrix, and a run has one for each row. If this is one checkpoint of a run, give the folder that holds them all"
    );
    Err(error.naming_array(name))
}
