//! Where a number lies in a network.

use super::{Layer, Shape};
use std::ops::Range;

/// One number of a state. Everything is numbered from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// The logit or output of a first-layer unit on one sample.
    Activation {
        /// The unit.
        unit: usize,
        /// The sample.
        sample: usize,
    },
    /// A weight.
    Weight {
        /// The layer.
        layer: usize,
        /// The unit in it.
        unit: usize,
        /// The unit's input.
        input: usize,
    },
    /// A bias.
    Bias {
        /// The layer.
        layer: usize,
        /// The unit in it.
        unit: usize,
    },
}

/// One of the arrays that a state is saved as. Layers are numbered from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tensor {
    /// The first layer's logits or outputs.
    Activations,
    /// A layer's weights.
    Weights(usize),
    /// A layer's biases.
    Biases(usize),
}

impl Place {
    /// The array that holds it.
    pub fn tensor(self) -> Tensor {
        match self {
            Self::Activation { .. } => Tensor::Activations,
            Self::Weight { layer, .. } => Tensor::Weights(layer),
            Self::Bias { layer, .. } => Tensor::Biases(layer),
        }
    }
}

impl Shape {
    /// The arrays of its weights, in order.
    pub(crate) fn tensors(&self) -> impl Iterator<Item = Tensor> {
        let of_layer = |(index, layer): (usize, &Layer)| {
            [Some(Tensor::Weights(index)), layer.bias.then_some(Tensor::Biases(index))]
        };
        self.layers().iter().enumerate().flat_map(of_layer).flatten()
    }

    /// A place in words, numbered from 1.
    pub(crate) fn place_name(&self, place: Place) -> String {
        match place {
            Place::Activation { sample, .. } if self.first().units == 1 => {
                format!("sample {}", sample + 1)
            }
            Place::Activation { unit, sample } => {
                format!("sample {} of unit {}", sample + 1, unit + 1)
            }
            Place::Weight { layer, unit, input } => {
                format!("row {}, column {} of W{}", unit + 1, input + 1, layer + 1)
            }
            Place::Bias { layer, unit } => format!("entry {} of b{}", unit + 1, layer + 1),
        }
    }
}

/// How a state lies in one flat list: the first layer unit after unit, then the upper weights.
#[derive(Clone, Copy, Debug)]
pub struct Layout<'a> {
    shape: &'a Shape,
    /// The number of samples, if the first layer is given by its logits or outputs and not by weights.
    samples: Option<usize>,
}

impl<'a> Layout<'a> {
    /// The weights of all layers.
    pub fn of_weights(shape: &'a Shape) -> Self {
        Self { shape, samples: None }
    }

    /// The first layer's logits or outputs on so many samples, and the other layers' weights.
    pub fn of_activations(shape: &'a Shape, samples: usize) -> Self {
        Self { shape, samples: Some(samples) }
    }

    /// The numbers that stand for one first-layer unit.
    fn unit_size(self) -> usize {
        self.samples.unwrap_or(self.shape.first().inputs)
    }

    /// The numbers that stand for the first layer.
    pub fn first_size(self) -> usize {
        self.shape.first().units * self.unit_size()
    }

    /// Where a layer lies.
    pub fn layer(self, layer: usize) -> Range<usize> {
        if layer == 0 {
            return 0..self.first_size();
        }
        let weights = &self.shape.layers()[layer].weights;
        let start = self.first_size() + weights.start - self.shape.first().weights.end;
        start..start + weights.len()
    }

    /// Where each unit lies, layer after layer.
    pub fn units(self) -> impl Iterator<Item = Range<usize>> {
        self.shape.layers().iter().enumerate().flat_map(move |(index, layer)| {
            let own = self.layer(index);
            let size = own.len() / layer.units;
            own.step_by(size).map(move |start| start..start + size)
        })
    }

    /// Where the entries of a tensor lie.
    pub(crate) fn entries(self, tensor: Tensor) -> impl Iterator<Item = usize> {
        let layer = match tensor {
            Tensor::Activations => 0,
            Tensor::Weights(layer) | Tensor::Biases(layer) => layer,
        };
        self.layer(layer).filter(move |&index| self.place(index).tensor() == tensor)
    }

    /// What lies at `index`, in words.
    pub(crate) fn entry_name(self, index: usize) -> String {
        self.shape.place_name(self.place(index))
    }

    /// What lies at `index`.
    pub fn place(self, index: usize) -> Place {
        if let Some(samples) = self.samples.filter(|_| index < self.first_size()) {
            return Place::Activation { unit: index / samples, sample: index % samples };
        }
        let weight = index + self.shape.first().weights.end - self.first_size();
        let layer = self.shape.layers().partition_point(|layer| layer.weights.end <= weight);
        let own = &self.shape.layers()[layer];
        let unit = (weight - own.weights.start) / own.inputs;
        let input = (weight - own.weights.start) % own.inputs;
        if own.bias && input + 1 == own.inputs {
            Place::Bias { layer, unit }
        } else {
            Place::Weight { layer, unit, input }
        }
    }
}
