//! Backpropagation as a user would write it, one sample at a time, in `f32` or `f64`.

use num_traits::Float;
use overfly::flow::Problem;
use overfly::network::{Activation, Averaging, Loss};
use overfly::state::{State, Trajectory};

/// An output, and its slope as PyTorch forms it.
fn activate<T: Float>(activation: Activation, z: T) -> (T, T) {
    let one = T::one();
    let sigmoid = (one + (-z).exp()).recip();
    match activation {
        Activation::Sigmoid => (sigmoid, sigmoid * (one - sigmoid)),
        Activation::Tanh => (z.tanh(), one - z.tanh() * z.tanh()),
        Activation::Relu if z > T::zero() => (z, one),
        Activation::Relu => (T::zero(), T::zero()),
        Activation::Softplus => (z.max(T::zero()) + (-z.abs()).exp().ln_1p(), sigmoid),
        _ => (z, one),
    }
}

/// One sample's term of the loss, and its descent in each output.
fn loss<T: Float>(loss: Loss, outputs: &[T], targets: &[T]) -> (T, Vec<T>) {
    let two = T::one() + T::one();
    let largest = outputs.iter().copied().fold(T::neg_infinity(), T::max);
    let powers = outputs.iter().fold(T::zero(), |sum, &y| sum + (y - largest).exp());
    let total = targets.iter().fold(T::zero(), |sum, &p| sum + p);
    let each = |(&y, &p): (&T, &T)| match loss {
        Loss::HalfSse => ((p - y).powi(2) / two, p - y),
        Loss::Mse => ((p - y).powi(2), two * (p - y)),
        Loss::Bce => {
            let (softplus, sigmoid) = activate(Activation::Softplus, y);
            (softplus - p * y, p - sigmoid)
        }
        _ => {
            let log_share = y - largest - powers.ln();
            (-p * log_share, p - total * log_share.exp())
        }
    };
    let (terms, signal): (Vec<T>, Vec<T>) = outputs.iter().zip(targets).map(each).unzip();
    (terms.into_iter().fold(T::zero(), T::add), signal)
}

/// -∇E.
pub fn descent<T: Float>(problem: &Problem, weights: &[T]) -> Vec<T> {
    cost_and_descent(problem, weights).1
}

/// E and -∇E, with each sum in the order of the samples.
pub fn cost_and_descent<T: Float>(problem: &Problem, weights: &[T]) -> (T, Vec<T>) {
    let model = problem.model();
    let count = match (model.averaging(), model.loss()) {
        (Averaging::Sum, _) => 1,
        (_, Loss::CrossEntropy) => problem.set().samples(),
        _ => problem.set().samples() * problem.shape().outputs(),
    };
    let count = T::from(count).unwrap();
    let mut cost = T::zero();
    let narrow = |column: &overfly::data::Column| -> Vec<T> {
        column.to_f64().into_iter().map(|value| T::from(value).unwrap()).collect()
    };
    let features: Vec<Vec<T>> = problem.set().features().iter().map(narrow).collect();
    let targets: Vec<Vec<T>> = problem.set().targets().iter().map(narrow).collect();
    let layers = problem.shape().layers();
    let mut descent = vec![T::zero(); weights.len()];
    for sample in 0..problem.set().samples() {
        let mut inputs = vec![features.iter().map(|feature| feature[sample]).collect::<Vec<T>>()];
        let mut slopes = Vec::new();
        for (depth, layer) in layers.iter().enumerate() {
            let below = inputs.last_mut().unwrap();
            below.resize(layer.inputs, T::one());
            let logit =
                |unit: &[T]| unit.iter().zip(&*below).fold(T::zero(), |sum, (&w, &x)| sum + w * x);
            let units = weights[layer.weights.clone()].chunks(layer.inputs);
            let (outputs, own): (Vec<T>, Vec<T>) =
                units.map(|unit| activate(model.activation(depth), logit(unit))).unzip();
            inputs.push(outputs);
            slopes.push(own);
        }
        let wanted: Vec<T> = targets.iter().map(|target| target[sample]).collect();
        let (term, mut signal) = loss(model.loss(), &inputs[layers.len()], &wanted);
        cost = cost + term / count;
        signal.iter_mut().for_each(|entry| *entry = *entry / count);
        for (depth, layer) in layers.iter().enumerate().rev() {
            let mut pulled = vec![T::zero(); layer.inputs];
            for unit in 0..layer.units {
                let delta = signal[unit] * slopes[depth][unit];
                for input in 0..layer.inputs {
                    let place = layer.weights.start + unit * layer.inputs + input;
                    descent[place] = descent[place] + delta * inputs[depth][input];
                    pulled[input] = pulled[input] + delta * weights[place];
                }
            }
            signal = pulled;
        }
    }
    let decay = T::from(model.decay()).unwrap();
    if decay > T::zero() {
        for (descent, &weight) in descent.iter_mut().zip(weights) {
            cost = cost + decay * weight * weight / T::from(2).unwrap();
            *descent = *descent - decay * weight;
        }
    }
    (cost, descent)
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
