//! The descent of one batch, with a first-order bound on the rounding of each entry in the run's precision.
//!
//! Beside each pass the same one runs on absolute values. Matrices have a row for each unit and a column
//! for each sample. The decay is left to the optimiser.

use super::{Fault, Hypothesis, Rounding, Training};
use crate::math::linalg::slices;
use crate::math::matrix::{View, ViewMut, Write};
use crate::math::number::{Elementary, Ring};
use crate::model::{Layer, Layout, Loss, Uncertain};

/// Samples that go through the passes together.
const TILE: usize = 96;

/// Numbers, and how far the run's may lie from each.
#[derive(Clone, Debug, Default)]
pub struct Bounded {
    pub values: Vec<f64>,
    pub errors: Vec<f64>,
}

impl Bounded {
    pub fn zeros(length: usize) -> Self {
        Self { values: vec![0.0; length], errors: vec![0.0; length] }
    }
}

/// One layer on one tile.
struct Stage {
    /// |W|, and above the first layer W².
    sizes: Vec<f64>,
    squares: Vec<f64>,
    /// Its inputs, with a last row of ones for a bias. Those of the first layer have no errors.
    inputs: Bounded,
    input_sizes: Vec<f64>,
    logits: Bounded,
    /// The slopes, which the backward pass turns into the signal at the logits.
    deltas: Bounded,
}

/// The passes of one thread.
pub struct Backpropagation<'a> {
    training: &'a Training<'a>,
    hypothesis: &'a Hypothesis,
    rounding: Rounding,
    stages: Vec<Stage>,
    outputs: Bounded,
    /// The signal at a layer's outputs.
    signal: Bounded,
    targets: Vec<f64>,
    scratch: [Vec<f64>; 3],
    frozen: Vec<usize>,
    /// For each layer, how far the run's own weights may lie from those given. It only widens the kinks.
    pub spreads: Vec<f64>,
}

fn product(out: &mut [f64], left: View<f64>, right: View<f64>, write: Write) {
    f64::combine(ViewMut::new(left.rows, right.cols, out), left, right, write);
}

fn transpose(out: &mut [f64], values: &[f64], rows: usize, cols: usize) {
    for (row, values) in values.chunks(cols).take(rows).enumerate() {
        out[row..].iter_mut().step_by(rows).zip(values).for_each(|(out, value)| *out = *value);
    }
}

/// The weights of the hypothesis's frozen tensors, in order.
pub fn frozen_entries(hypothesis: &Hypothesis) -> Vec<usize> {
    let layout = Layout::of_weights(hypothesis.model.shape());
    let mut entries: Vec<usize> =
        hypothesis.frozen.iter().flat_map(|&tensor| layout.entries(tensor)).collect();
    entries.sort_unstable();
    entries
}

impl<'a> Backpropagation<'a> {
    pub fn new(training: &'a Training, hypothesis: &'a Hypothesis) -> Self {
        let layers = hypothesis.model.shape().layers();
        let tile = TILE.min(training.largest_batch());
        let stage = |layer: &Layer| Stage {
            sizes: vec![0.0; layer.weights.len()],
            squares: vec![0.0; if layer.weights.start > 0 { layer.weights.len() } else { 0 }],
            inputs: Bounded::zeros(layer.inputs * tile),
            input_sizes: vec![0.0; layer.inputs * tile],
            logits: Bounded::zeros(layer.units * tile),
            deltas: Bounded::zeros(layer.units * tile),
        };
        let widest =
            layers.iter().map(|layer| layer.inputs.max(layer.units)).max().unwrap_or(0) * tile;
        let outputs = hypothesis.model.shape().outputs() * tile;
        Self {
            training,
            hypothesis,
            rounding: training.rounding,
            stages: layers.iter().map(stage).collect(),
            outputs: Bounded::zeros(outputs),
            signal: Bounded::zeros(widest),
            targets: vec![0.0; outputs],
            scratch: [(); 3].map(|()| vec![0.0; widest]),
            frozen: frozen_entries(hypothesis),
            spreads: vec![0.0; layers.len()],
        }
    }

    /// Writes -∇E of a step's batch at these weights.
    pub fn descend(&mut self, step: usize, weights: &[f64], descent: &mut Bounded) {
        let batch = self.training.batch(step);
        let layers = self.hypothesis.model.shape().layers();
        for (stage, layer) in self.stages.iter_mut().zip(layers) {
            slices::update(&mut stage.sizes, &weights[layer.weights.clone()], |size, weight| {
                *size = weight.abs()
            });
            slices::update(&mut stage.squares, &stage.sizes, |square, size| *square = size * size);
        }
        let mean_target = (self.hypothesis.fault == Some(Fault::Broadcast)).then(|| {
            let targets = &self.training.examples().targets;
            batch.iter().map(|&sample| targets[(sample, 0)]).sum::<f64>() / batch.len() as f64
        });
        let factor = self.hypothesis.model.descent_factor(batch.len(), mean_target.is_some());
        for (index, tile) in batch.chunks(TILE).enumerate() {
            self.gather(tile, mean_target);
            for layer in 0..layers.len() {
                self.forward(layer, weights, tile.len());
            }
            self.start_backward(tile.len(), batch.len(), factor);
            let write = if index == 0 { Write::Set } else { Write::Add };
            for layer in (0..layers.len()).rev() {
                self.apply_slopes(layer, tile.len());
                self.sum_over_samples(layer, tile, batch.len(), descent, write);
                if layer > 0 {
                    self.pull_back(layer, weights, tile.len());
                }
            }
        }
        for &entry in &self.frozen {
            descent.values[entry] = 0.0;
            descent.errors[entry] = 0.0;
        }
    }

    fn gather(&mut self, tile: &[usize], mean_target: Option<f64>) {
        let examples = self.training.examples();
        let width = tile.len();
        let first = &mut self.stages[0];
        for (feature, offset) in self.training.feature_offsets.iter().enumerate() {
            let values = &mut first.inputs.values[feature * width..][..width];
            values
                .iter_mut()
                .zip(tile)
                .for_each(|(value, &sample)| *value = examples.features[(sample, feature)]);
            first.input_sizes[feature * width..]
                .iter_mut()
                .zip(values)
                .for_each(|(size, value)| *size = value.abs() + offset);
        }
        for (output, targets) in
            self.targets.chunks_mut(width).take(examples.targets.cols()).enumerate()
        {
            for (target, &sample) in targets.iter_mut().zip(tile) {
                *target = mean_target.unwrap_or(examples.targets[(sample, output)]);
            }
        }
    }

    /// The layer's logits and slopes, and the inputs of the next.
    fn forward(&mut self, index: usize, weights: &[f64], width: usize) {
        let layer = &self.hypothesis.model.shape().layers()[index];
        let length = layer.units * width;
        let (stage, above) = self.stages[index..].split_first_mut().expect("the layer exists");
        let matrix = |values| View::new(layer.units, layer.inputs, values);
        let inputs = |values| View::new(layer.inputs, width, values);
        let Bounded { values: logits, errors } = &mut stage.logits;
        product(
            logits,
            matrix(&weights[layer.weights.clone()]),
            inputs(&stage.inputs.values),
            Write::Set,
        );
        product(errors, matrix(&stage.sizes), inputs(&stage.input_sizes), Write::Set);
        // Terms of both signs keep the partial sums near the result.
        let unit = self.rounding.unit;
        let of_sum = self.rounding.of_sum(layer.inputs) - 2.0 * unit;
        slices::update(&mut errors[..length], logits, |error, logit| {
            *error = 2.0 * unit * *error + of_sum * logit.abs()
        });
        let [squares, inherited, _] = &mut self.scratch;
        if index > 0 {
            // The errors of different units are independent.
            slices::update(
                &mut squares[..layer.inputs * width],
                &stage.inputs.errors,
                |square, error| *square = error * error,
            );
            product(
                inherited,
                matrix(&stage.squares),
                View::new(layer.inputs, width, squares),
                Write::Set,
            );
            slices::update(&mut errors[..length], inherited, |error, square| {
                *error += square.sqrt()
            });
        }
        let activation = self.hypothesis.model.activation(index);
        let outputs = above.first_mut().map_or(&mut self.outputs, |above| &mut above.inputs);
        activation.apply(&logits[..length], &mut outputs.values, &mut stage.deltas.values);
        let logits = &logits[..length];
        let logit_errors = &errors[..length];
        let slopes = &stage.deltas.values[..length];
        let slope_errors = &mut stage.deltas.errors[..length];
        let values = &outputs.values[..length];
        let output_errors = &mut outputs.errors[..length];
        let at = |i: usize| Uncertain {
            logit: logits[i],
            output: values[i],
            slope: slopes[i],
            logit_error: logit_errors[i],
        };
        f64::vectorized(
            length,
            #[inline(always)]
            || {
                for i in 0..length {
                    let found = activation.errors(at(i), unit);
                    output_errors[i] = found.output;
                    slope_errors[i] = found.slope;
                }
            },
        );
        let spread: f64 = self.spreads[..=index].iter().sum();
        if spread > 0.0 && !activation.is_smooth() {
            let reach = spread * slices::norm(&stage.input_sizes[..layer.inputs * width])
                / (width as f64).sqrt();
            for (i, error) in slope_errors.iter_mut().enumerate() {
                *error = activation
                    .errors(Uncertain { logit_error: logit_errors[i] + reach, ..at(i) }, unit)
                    .slope;
            }
        }
        if let Some(above) = above.first_mut() {
            let end = self.hypothesis.model.shape().layers()[index + 1].inputs * width;
            above.inputs.values[length..end].fill(1.0);
            above.inputs.errors[length..end].fill(0.0);
            slices::update(&mut above.input_sizes[..end], &above.inputs.values, |size, value| {
                *size = value.abs()
            });
        }
    }

    /// The signal at the network's outputs.
    fn start_backward(&mut self, width: usize, batch: usize, factor: f64) {
        let loss = self.hypothesis.model.loss();
        let rows = self.hypothesis.model.shape().outputs();
        let length = rows * width;
        let unit = self.rounding.unit;
        let [spare, shares, sums] = &mut self.scratch;
        let mut outputs = &self.outputs.values[..length];
        let is_double = self.hypothesis.fault == Some(Fault::DoubleSoftmax);
        if is_double {
            f64::softmax_columns(View::new(rows, width, outputs), shares, sums);
            outputs = &shares[..length];
        }
        let targets = &self.targets[..length];
        let residuals = &mut self.signal.values[..length];
        let errors = &mut self.signal.errors[..length];
        let output_errors = &self.outputs.errors[..length];
        loss.residuals(
            outputs,
            View::new(rows, width, targets),
            residuals,
            &mut spare[..length],
            &mut 0.0,
        );
        // A mean of targets is a sum, and so is the residual against all of them.
        let target_error = if self.hypothesis.fault == Some(Fault::Broadcast) {
            self.rounding.of_sum(batch)
        } else {
            unit
        };
        for sample in 0..width {
            let column = || (sample..length).step_by(width);
            if is_double {
                let worst = slices::largest(
                    column().map(|i| output_errors[i] + unit * self.outputs.values[i].abs()),
                );
                let mean: f64 = column().map(|i| outputs[i] * residuals[i]).sum();
                for i in column() {
                    residuals[i] = outputs[i] * (residuals[i] - mean);
                    errors[i] = outputs[i] * (8.0 * worst + 4.0 * self.rounding.of_sum(rows));
                }
            } else if loss == Loss::CrossEntropy {
                // A share is e^(z - ln Σ e^z), whose exponent is rounded at its own size.
                let worst = slices::largest(column().map(|i| output_errors[i]));
                let top = column().map(|i| outputs[i]).fold(f64::NEG_INFINITY, f64::max);
                for i in column() {
                    let share = (targets[i] - residuals[i]).abs();
                    let rounded =
                        self.rounding.of_sum(rows) + unit * (2.0 + 2.0 * (top - outputs[i]));
                    errors[i] = share * (2.0 * (1.0 - share).abs() * worst + rounded)
                        + unit * targets[i].abs();
                }
            } else {
                for i in column() {
                    let fitted = (targets[i] - residuals[i]).abs();
                    errors[i] = match loss {
                        // σ(z) may be formed as e^(-softplus(-z)), and its complement from 1.
                        Loss::Bce => {
                            fitted
                                * (1.0 - fitted)
                                * (output_errors[i] + 2.0 * unit * outputs[i].abs())
                                + 4.0 * unit
                        }
                        _ => output_errors[i] + target_error * (targets[i].abs() + fitted),
                    };
                }
            }
        }
        slices::update(errors, residuals, |error, residual| {
            *error = factor * (*error + 3.0 * unit * residual.abs())
        });
        slices::scale(residuals, factor);
    }

    /// From the signal at the layer's outputs to that at its logits.
    fn apply_slopes(&mut self, index: usize, width: usize) {
        let length = self.hypothesis.model.shape().layers()[index].units * width;
        let deltas = &mut self.stages[index].deltas;
        let values = &mut deltas.values[..length];
        let errors = &mut deltas.errors[..length];
        let signal = &self.signal.values[..length];
        let signal_errors = &self.signal.errors[..length];
        f64::vectorized(
            length,
            #[inline(always)]
            || {
                for i in 0..length {
                    errors[i] =
                        signal_errors[i] * (values[i] + errors[i]) + signal[i].abs() * errors[i];
                    values[i] *= signal[i];
                }
            },
        );
    }

    /// The layer's part of the descent, Σ δ hᵀ.
    fn sum_over_samples(
        &mut self,
        index: usize,
        tile: &[usize],
        batch: usize,
        descent: &mut Bounded,
        write: Write,
    ) {
        let layer = &self.hypothesis.model.shape().layers()[index];
        let width = tile.len();
        let stage = &self.stages[index];
        let [by_sample, left, _] = &mut self.scratch;
        let by_sample = &mut by_sample[..layer.inputs * width];
        if index == 0 {
            let features = &self.training.examples().features;
            by_sample
                .chunks_mut(layer.inputs)
                .zip(tile)
                .for_each(|(row, &sample)| row.copy_from_slice(features.row(sample)));
        } else {
            transpose(by_sample, &stage.inputs.values, layer.inputs, width);
        }
        let add = |out: &mut [f64], left: &[f64], right: &[f64], write| {
            let left = View::new(layer.units, width, left);
            product(
                &mut out[layer.weights.clone()],
                left,
                View::new(width, layer.inputs, right),
                write,
            );
        };
        add(&mut descent.values, &stage.deltas.values, by_sample, write);
        for row in by_sample.chunks_mut(layer.inputs) {
            match index {
                0 => slices::update(row, &self.training.feature_offsets, |value, offset| {
                    *value = value.abs() + offset
                }),
                _ => row.iter_mut().for_each(|value| *value = value.abs()),
            }
        }
        let of_sum = self.rounding.of_sum(batch);
        let left = &mut left[..layer.units * width];
        slices::assign(left, &stage.deltas.values, &stage.deltas.errors, |delta, error| {
            error + of_sum * delta.abs()
        });
        add(&mut descent.errors, left, by_sample, write);
        if index > 0 {
            transpose(by_sample, &stage.inputs.errors, layer.inputs, width);
            slices::assign(left, &stage.deltas.values, &stage.deltas.errors, |delta, error| {
                error + delta.abs()
            });
            add(&mut descent.errors, left, by_sample, Write::Add);
        }
    }

    /// The signal at the outputs of the layer below, Wᵀδ.
    fn pull_back(&mut self, index: usize, weights: &[f64], width: usize) {
        let layers = self.hypothesis.model.shape().layers();
        let layer = &layers[index];
        let stage = &self.stages[index];
        let transposed = |values| {
            View::new(layer.units, layer.inputs, values)
                .columns(0..layers[index - 1].units)
                .transposed()
        };
        let deltas = View::new(layer.units, width, &stage.deltas.values);
        product(
            &mut self.signal.values,
            transposed(&weights[layer.weights.clone()]),
            deltas,
            Write::Set,
        );
        let unit = self.rounding.unit;
        let errors = &mut self.scratch[0][..layer.units * width];
        slices::assign(errors, &stage.deltas.values, &stage.deltas.errors, |delta, error| {
            error + 3.0 * unit * delta.abs()
        });
        product(
            &mut self.signal.errors,
            transposed(&stage.sizes),
            View::new(layer.units, width, errors),
            Write::Set,
        );
    }
}
