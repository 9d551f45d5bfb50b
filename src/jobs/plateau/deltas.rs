//! δ, the descent of E in the output layer's logits, and how it changes with them.

use crate::math::matrix::Matrix;
use crate::math::number::Ring;
use crate::model::{Activation, Loss, Network};

/// Each matrix has a row for each output and a column for each sample. With f the loss's factor:
///
/// | Loss | δ | Its Jacobian |
/// |---|---|---|
/// | Squared | f (p - y) y' | f ((p - y) y'' - y'²) |
/// | bce | f (p - σ) | -f σ' |
/// | Cross-entropy, with the shares s | f (p - s Σp) | -f Σp (diag s - s sᵀ) |
pub struct Deltas {
    pub values: Matrix<f64>,
    /// The Jacobian's diagonal, without the term s sᵀ.
    pub slopes: Matrix<f64>,
    shares: Option<Matrix<f64>>,
}

impl Deltas {
    /// In the last pass of a network with one hidden layer.
    pub fn of(network: &Network<f64>) -> Self {
        let model = network.model();
        let loss = model.loss();
        let targets = &network.samples().targets;
        let factor = f64::from_ratio(&model.factors(targets.samples()).descent, &());
        let last = network.activations(1);
        let outputs = loss.predictions(&last);
        let mut values = Matrix::filled(last.rows(), last.cols(), 0.0);
        let mut slopes = values.clone();
        for i in 0..last.cols() {
            let total: f64 = (0..last.rows()).map(|k| targets.at(k, i)).sum();
            for k in 0..last.rows() {
                let y = outputs[(k, i)];
                let p = targets.at(k, i);
                let (delta, slope) = match loss {
                    Loss::HalfSse | Loss::Mse => of_square(model.output(), y, p - y),
                    Loss::Bce => (p - y, -Activation::Sigmoid.slope_at(&y)),
                    Loss::CrossEntropy => (p - y * total, -y * total),
                };
                values[(k, i)] = factor * delta;
                slopes[(k, i)] = factor * slope;
            }
        }
        let shares = (loss == Loss::CrossEntropy).then(|| outputs.into_owned());
        Self { values, slopes, shares }
    }

    /// Turns the product of some vectors with [`Self::slopes`] into that with the whole Jacobian.
    pub fn couple(&self, products: &mut Matrix<f64>) {
        let Some(shares) = &self.shares else { return };
        for i in 0..shares.cols() {
            let sum: f64 = (0..shares.rows()).map(|k| products[(k, i)]).sum();
            (0..shares.rows()).for_each(|k| products[(k, i)] -= shares[(k, i)] * sum);
        }
    }
}

/// (p - y) y' and its derivative y' ((p - y) y''/y' - y').
fn of_square(activation: Activation, output: f64, residual: f64) -> (f64, f64) {
    let slope = activation.slope_at(&output);
    // By the chain rule y'' is a multiple of y', so a slope of 1 gives the ratio without a division.
    let [ratio, _] = activation.higher_derivatives(&output, &1.0, &());
    (residual * slope, slope * (residual * ratio - slope))
}
