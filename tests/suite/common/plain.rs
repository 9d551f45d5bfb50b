//! Backpropagation as a user would write it, one sample at a time, in `f32` or `f64`.

use num_traits::Float;
use overfly::flow::Problem;
use overfly::state::{State, Trajectory};

/// -∇E, with each sum in the order of the samples and each slope as y(1 - y).
pub fn descent<T: Float>(problem: &Problem, weights: &[T]) -> Vec<T> {
    let narrow = |column: &overfly::data::Column| -> Vec<T> {
        column.to_f64().into_iter().map(|value| T::from(value).unwrap()).collect()
    };
    let features: Vec<Vec<T>> = problem.set().features().iter().map(narrow).collect();
    let targets: Vec<Vec<T>> = problem.set().targets().iter().map(narrow).collect();
    let layers = problem.shape().layers();
    let mut descent = vec![T::zero(); weights.len()];
    for sample in 0..problem.set().samples() {
        let mut inputs = vec![features.iter().map(|feature| feature[sample]).collect::<Vec<T>>()];
        for layer in layers {
            let below = inputs.last_mut().unwrap();
            below.resize(layer.inputs, T::one());
            let logit =
                |unit: &[T]| unit.iter().zip(&*below).fold(T::zero(), |sum, (&w, &x)| sum + w * x);
            let units = weights[layer.weights.clone()].chunks(layer.inputs);
            let outputs = units.map(|unit| (T::one() + (-logit(unit)).exp()).recip()).collect();
            inputs.push(outputs);
        }
        let mut signal: Vec<T> =
            targets.iter().zip(&inputs[layers.len()]).map(|(p, &y)| p[sample] - y).collect();
        for (depth, layer) in layers.iter().enumerate().rev() {
            let mut pulled = vec![T::zero(); layer.inputs];
            for unit in 0..layer.units {
                let output = inputs[depth + 1][unit];
                let delta = signal[unit] * output * (T::one() - output);
                for input in 0..layer.inputs {
                    let place = layer.weights.start + unit * layer.inputs + input;
                    descent[place] = descent[place] + delta * inputs[depth][input];
                    pulled[input] = pulled[input] + delta * weights[place];
                }
            }
            signal = pulled;
        }
    }
    descent
}

/// The weights at each of `steps` Euler steps from `start`. `alter` may spoil each step's descent.
pub fn euler<T: Float>(
    problem: &Problem,
    start: &[f64],
    step: f64,
    steps: usize,
    alter: impl Fn(&[T], &mut [T]),
) -> Vec<Vec<f64>> {
    let mut weights: Vec<T> = start.iter().map(|&weight| T::from(weight).unwrap()).collect();
    let widen = |weights: &[T]| weights.iter().map(|weight| weight.to_f64().unwrap()).collect();
    let mut rows = vec![widen(&weights)];
    for _ in 0..steps {
        let mut descent = descent(problem, &weights);
        alter(&weights, &mut descent);
        for (weight, descent) in weights.iter_mut().zip(descent) {
            *weight = *weight + T::from(step).unwrap() * descent;
        }
        rows.push(widen(&weights));
    }
    rows
}

/// Rows of weights that are one step apart.
pub fn trajectory(problem: &Problem, step: f64, rows: &[Vec<f64>]) -> Trajectory {
    let times: Vec<f64> = (0..rows.len()).map(|row| row as f64 * step).collect();
    let states: Vec<State> =
        rows.iter().map(|weights| State::of_weights(problem.shape(), weights)).collect();
    Trajectory::of_states(problem.shape(), &times, &states).unwrap()
}
