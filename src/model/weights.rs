//! A network's weights as matrices.

use super::{Layer, Shape};
use crate::base::error::{Result, require};
use nalgebra::{DMatrix, DVector};

/// The weights of one layer.
#[derive(Clone, Debug, PartialEq)]
pub struct LayerWeights {
    /// A row for each unit and a column for each input, as in PyTorch.
    pub matrix: DMatrix<f64>,
    /// One for each unit, if the layer has biases.
    pub biases: Option<DVector<f64>>,
}

impl LayerWeights {
    fn of(layer: &Layer, flat: &[f64]) -> Self {
        let whole =
            DMatrix::from_row_slice(layer.units, layer.inputs, &flat[layer.weights.clone()]);
        let inputs = layer.inputs - usize::from(layer.bias);
        Self {
            matrix: whole.columns(0, inputs).into(),
            biases: layer.bias.then(|| whole.column(inputs).into()),
        }
    }

    fn fits(&self, layer: &Layer) -> bool {
        self.matrix.shape() == (layer.units, layer.inputs - usize::from(layer.bias))
            && self.biases.as_ref().map(DVector::len) == layer.bias.then_some(layer.units)
    }
}

/// The weights of every layer, from the first to the output.
#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    /// The layers.
    pub layers: Vec<LayerWeights>,
}

impl Weights {
    /// From one list in the order of [`Self::to_flat`].
    pub fn from_flat(shape: &Shape, flat: &[f64]) -> Result<Self> {
        require!(
            flat.len() == shape.weights(),
            Mismatch,
            "the weights do not fit the network {shape}"
        );
        Ok(Self::of(shape, flat))
    }

    /// The same for a list that is known to fit.
    pub(crate) fn of(shape: &Shape, flat: &[f64]) -> Self {
        Self { layers: shape.layers().iter().map(|layer| LayerWeights::of(layer, flat)).collect() }
    }

    /// One list: layer after layer, unit after unit, and each unit's bias last.
    pub fn to_flat(&self) -> Vec<f64> {
        let mut flat = Vec::new();
        for LayerWeights { matrix, biases } in &self.layers {
            for (unit, row) in matrix.row_iter().enumerate() {
                flat.extend(&row);
                flat.extend(biases.as_ref().and_then(|biases| biases.get(unit)));
            }
        }
        flat
    }

    /// That list, unless these are the weights of another network than `shape`.
    pub(crate) fn flat_for(&self, shape: &Shape) -> Result<Vec<f64>> {
        let fits = self.layers.len() == shape.layers().len()
            && self.layers.iter().zip(shape.layers()).all(|(own, layer)| own.fits(layer));
        require!(fits, Mismatch, "the weights do not fit the network {shape}");
        Ok(self.to_flat())
    }
}
