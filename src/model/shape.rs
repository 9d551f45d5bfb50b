//! The layers of a network, and where each one's weights lie in the flat list of all.

use super::TrainingSet;
use crate::base::error::{Result, require};
use crate::base::{limits, memory};
use std::fmt;
use std::ops::Range;

/// Copies of the weights and activations in a run: the two passes, and the stages of a step.
const STATE_COPIES: usize = 16;

/// One layer. Its weights are `units` rows of `inputs` numbers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layer {
    /// The number of units.
    pub units: usize,
    /// The weights of each unit, counting its bias.
    pub inputs: usize,
    /// Whether each unit's last weight is a bias.
    pub bias: bool,
    /// Where the layer's weights lie among all.
    pub weights: Range<usize>,
}

/// The layers of a network, from the first to the output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape(Vec<Layer>);

impl Shape {
    /// These hidden layers and then the set's outputs, all with biases if the set has one.
    pub fn new(set: &TrainingSet, hidden: &[usize]) -> Result<Self> {
        let widths = hidden.iter().copied().chain([set.targets().len()]);
        Self::of_layers(set, widths.map(|units| (units, set.has_bias())))
    }

    /// Layers given as their units and whether they have biases. The first one's bias is the set's.
    pub fn of_layers(
        set: &TrainingSet,
        widths: impl IntoIterator<Item = (usize, bool)>,
    ) -> Result<Self> {
        let mut layers = Vec::<Layer>::new();
        let mut activations = 0usize;
        for (units, bias) in widths {
            require!(units > 0, Format, "a layer needs at least one unit");
            let (inputs, bias, start) = match layers.last() {
                None => (set.features().len(), set.has_bias(), 0),
                Some(below) => (below.units + usize::from(bias), bias, below.weights.end),
            };
            let end = units.saturating_mul(inputs).saturating_add(start);
            activations = units.saturating_mul(set.samples()).saturating_add(activations);
            require!(
                end.max(activations) <= limits::CELLS / 10 && layers.len() < limits::LAYERS,
                Limit,
                "the network passes the limit of {} layers, or of {} weights or activations; make it smaller",
                limits::LAYERS,
                limits::CELLS / 10
            );
            layers.push(Layer { units, inputs, bias, weights: start..end });
        }
        require!(!layers.is_empty(), Format, "a network needs a layer");
        let shape = Self(layers);
        let bytes = set.float_bytes() + shape.run_bytes(set);
        memory::claim(bytes, format_args!("the network {shape} on {} samples", set.samples()))?;
        Ok(shape)
    }

    /// About how much memory one run of the network on this set takes in `f64`, besides the set.
    pub fn run_bytes(&self, set: &TrainingSet) -> u64 {
        let activations = set.samples() * self.0.iter().map(|layer| layer.units).sum::<usize>();
        (size_of::<f64>() * STATE_COPIES * (self.weights() + activations)) as u64
    }

    /// Every layer.
    pub fn layers(&self) -> &[Layer] {
        &self.0
    }

    /// The layer that sees the features.
    pub fn first(&self) -> &Layer {
        &self.0[0]
    }

    /// The number of outputs.
    pub fn outputs(&self) -> usize {
        self.0[self.0.len() - 1].units
    }

    /// The number of weights and biases.
    pub fn weights(&self) -> usize {
        self.0[self.0.len() - 1].weights.end
    }

    /// The number of those above the first layer, the paper's Z.
    pub fn upper_weights(&self) -> usize {
        self.weights() - self.first().weights.end
    }

    /// The widths of the hidden layers.
    pub fn hidden(&self) -> Vec<usize> {
        self.0[..self.0.len() - 1].iter().map(|layer| layer.units).collect()
    }
}

/// As `4-6-3`, without counting biases.
impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.first().inputs - usize::from(self.first().bias))?;
        self.0.iter().try_for_each(|layer| write!(formatter, "-{}", layer.units))
    }
}
