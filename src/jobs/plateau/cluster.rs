//! Clusters of hidden units with nearly the same outputs, and the Jacobian that governs their parting.
//!
//! For a cluster with mean incoming weights w and mean outgoing weights v, the activation h of w·x, δ the
//! output layer's back-propagated residual and λ the weight decay, a member's offset e obeys e' = J e to first order:
//!
//! ```text
//! J = Σ over samples of  [ (δ·v) h'' x xᵀ    h' x δᵀ ]  -  λ I
//!                        [     h' δ xᵀ          0    ]
//! ```

use super::deltas::Deltas;
use crate::base::error::{Result, require};
use crate::base::setting::Setting;
use crate::dynamics::Problem;
use crate::math::linalg::slices;
use crate::math::matrix::{Matrix, Part, View, ViewMut, Write};
use crate::math::number::Ring;
use crate::model::{First, Network, Shape, Signal};
use nalgebra::DMatrix;

/// The most rows in a Jacobian, whose eigenvalues cost their cube.
const LARGEST: usize = 2000;
/// The eigenvalue iteration needs two or three steps a row, and gives up after this many.
const ITERATIONS_PER_ROW: usize = 100;

/// Refuses a network that the model does not cover.
pub fn require_clusters(problem: &Problem) -> Result<()> {
    let shape = problem.shape();
    require!(
        shape.hidden().len() == 1,
        Unsupported,
        "clusters of hidden units are modelled for one hidden layer, and the network is {shape}; give {Hidden} with one width";
        Hidden
    );
    require!(
        problem.model().is_smooth(),
        Unsupported,
        "clusters of hidden units are modelled by second derivatives, and relu has none at its kink; train with {softplus}";
        softplus = Setting::Activation.to("softplus")
    );
    require!(
        shape.first().inputs + shape.outputs() <= LARGEST,
        Limit,
        "clusters are modelled for at most {LARGEST} features and outputs"
    );
    problem.require_floats()
}

/// The places among all weights of a hidden unit's incoming and then outgoing weights.
pub fn places(shape: &Shape, unit: usize) -> impl Iterator<Item = usize> + use<> {
    let inputs = shape.first().inputs;
    let above = &shape.layers()[1];
    (unit * inputs..(unit + 1) * inputs)
        .chain((above.weights.start + unit..above.weights.end).step_by(above.inputs))
}

/// A network just after a pass, with what the cluster model needs of it.
pub struct Snapshot<'a> {
    pub problem: &'a Problem,
    pub weights: &'a [f64],
    /// The outputs of the hidden units.
    pub hidden: Matrix<f64>,
    deltas: Deltas,
}

/// A cluster's mean unit.
pub struct Cluster {
    pub nodes: Vec<usize>,
    /// The mean of the members' incoming and outgoing weights.
    pub mean: Vec<f64>,
    pub jacobian: Matrix<f64>,
    response: Response,
}

/// What the mean unit does on each sample.
struct Response {
    /// h', h'' and h'''.
    first: Vec<f64>,
    second: Vec<f64>,
    third: Vec<f64>,
    /// δ·v, the error that is propagated back to it.
    errors: Vec<f64>,
}

/// A unit's incoming and outgoing weights (a, b), applied to each sample.
struct Projection {
    /// a·x.
    logits: Vec<f64>,
    /// b·δ.
    errors: Vec<f64>,
}

/// The eigenvalues of a Jacobian in rising order, and their unit eigenvectors as rows.
pub struct Spectrum {
    pub values: Vec<f64>,
    pub vectors: Matrix<f64>,
}

impl Spectrum {
    pub fn largest(&self) -> f64 {
        self.values[self.values.len() - 1]
    }

    /// The eigenvector of the largest eigenvalue.
    pub fn leading_vector(&self) -> &[f64] {
        self.vectors.row(self.vectors.rows() - 1)
    }
}

impl Cluster {
    /// All NaN if the iteration does not converge.
    pub fn spectrum(&self) -> Spectrum {
        let size = self.jacobian.rows();
        let jacobian = DMatrix::from(&self.jacobian);
        let Some(eigen) = jacobian.try_symmetric_eigen(f64::EPSILON, ITERATIONS_PER_ROW * size)
        else {
            let vectors = Matrix::filled(size, size, f64::NAN);
            return Spectrum { values: vec![f64::NAN; size], vectors };
        };
        let mut order: Vec<usize> = (0..size).collect();
        order.sort_by(|&a, &b| eigen.eigenvalues[a].total_cmp(&eigen.eigenvalues[b]));
        Spectrum {
            values: order.iter().map(|&i| eigen.eigenvalues[i]).collect(),
            vectors: Matrix::from_fn(size, size, |row, col| eigen.eigenvectors[(col, order[row])]),
        }
    }
}

impl<'a> Snapshot<'a> {
    /// `network` must have made its last pass at `weights`.
    pub fn new(problem: &'a Problem, network: &Network<f64>, weights: &'a [f64]) -> Self {
        Self { problem, weights, hidden: network.activations(0), deltas: Deltas::of(network) }
    }

    /// The same after a pass of its own.
    pub fn at(problem: &'a Problem, weights: &'a [f64]) -> Self {
        let mut network = problem.network();
        network.cost_at(weights);
        Self::new(problem, &network, weights)
    }

    fn project(&self, unit: &[f64]) -> Projection {
        let features = &self.problem.samples().features;
        let (incoming, outgoing) = unit.split_at(features.rows());
        let mut logits = vec![0.0; features.samples()];
        features.combine(View::of_row(incoming), &mut logits, Write::Set);
        let mut errors = vec![0.0; features.samples()];
        let out = ViewMut::of_row(&mut errors);
        f64::combine(out, View::of_row(outgoing), self.deltas.values.view(), Write::Set);
        Projection { logits, errors }
    }

    /// The model of the cluster of these units.
    pub fn cluster(&self, nodes: Vec<usize>) -> Cluster {
        let mean = self.mean(&nodes);
        let response = self.response(&mean);
        Cluster { nodes, mean, jacobian: self.jacobian(&response), response }
    }

    /// The mean of these units' incoming and outgoing weights.
    pub fn mean(&self, nodes: &[usize]) -> Vec<f64> {
        let shape = self.problem.shape();
        let mut mean = vec![0.0; shape.first().inputs + shape.outputs()];
        for &node in nodes {
            for (mean, place) in mean.iter_mut().zip(places(shape, node)) {
                *mean += self.weights[place] / nodes.len() as f64;
            }
        }
        mean
    }

    fn response(&self, unit: &[f64]) -> Response {
        let activation = self.problem.model().activation(0);
        let Projection { logits, errors } = self.project(unit);
        let mut outputs = vec![0.0; logits.len()];
        let mut first = vec![0.0; logits.len()];
        activation.apply(&logits, &mut outputs, &mut first);
        let higher =
            |(output, slope)| <(f64, f64)>::from(activation.higher_derivatives(output, slope, &()));
        let (second, third) = outputs.iter().zip(&first).map(higher).unzip();
        Response { first, second, third, errors }
    }

    fn jacobian(&self, response: &Response) -> Matrix<f64> {
        let Response { first, second, errors, .. } = response;
        let features = &self.problem.samples().features;
        let inputs = features.rows();
        let size = inputs + self.deltas.values.rows();
        let mut jacobian = Matrix::filled(size, size, 0.0);
        // Each block on the left is a sum of some vector times xᵀ, and symmetry gives the rest.
        for (span, tile) in features.tiles() {
            let factors = Matrix::from_fn(size, span.len(), |row, i| {
                let sample = span.start + i;
                match row.checked_sub(inputs) {
                    None => errors[sample] * second[sample] * tile.at(row, i),
                    Some(output) => first[sample] * self.deltas.values[(output, sample)],
                }
            });
            let mut whole = jacobian.view_mut();
            f64::inner(whole.columns(0..inputs), factors.view(), tile, Write::Add, Part::Whole);
        }
        for row in 0..size {
            for col in 0..row {
                jacobian[(col, row)] = jacobian[(row, col)];
            }
            jacobian[(row, row)] -= self.problem.model().decay();
        }
        jacobian
    }

    /// The gradient, in all weights, of the sum of these clusters' largest eigenvalues.
    pub fn eigenvalue_gradient(
        &self,
        network: &mut Network<f64>,
        clusters: &[Cluster],
    ) -> Vec<f64> {
        let shape = self.problem.shape();
        let mut signal = Matrix::filled(self.deltas.values.rows(), self.deltas.values.cols(), 0.0);
        let mut direct = vec![0.0; self.weights.len()];
        for cluster in clusters {
            let by_mean = self.differentiate(cluster, &mut signal);
            for &node in &cluster.nodes {
                for (place, slope) in places(shape, node).zip(&by_mean) {
                    direct[place] += slope / cluster.nodes.len() as f64;
                }
            }
        }
        // The rest acts through δ, and so through the whole network.
        self.deltas.couple(&mut signal);
        let (first, upper) = self.weights.split_at(shape.first().weights.end);
        let mut gradient = direct.clone();
        let signal = Signal::Given(signal.view());
        network.pull_back(First::Weights(first), upper, signal, &mut gradient);
        slices::add_scaled(&mut gradient, &1.0, &direct);
        gradient
    }

    /// The gradient of a cluster's largest eigenvalue in its mean unit, at a fixed δ. The gradient in
    /// the output layer's logits is added to `signal`, as [`Deltas::couple`] takes it.
    ///
    /// Apart from the decay it is Σ (δ·v) h'' s² + 2 (δ·b) h' s, with s = a·x for the unit eigenvector (a, b).
    fn differentiate(&self, cluster: &Cluster, signal: &mut Matrix<f64>) -> Vec<f64> {
        let features = &self.problem.samples().features;
        let inputs = features.rows();
        let samples = features.samples();
        let spectrum = cluster.spectrum();
        let leading = spectrum.leading_vector();
        let Response { first, second, third, errors: delta_v } = &cluster.response;
        let Projection { logits: s, errors: delta_b } = self.project(leading);
        let by_logit: Vec<f64> = (0..samples)
            .map(|i| s[i] * (delta_v[i] * third[i] * s[i] + 2.0 * delta_b[i] * second[i]))
            .collect();
        let by_error: Vec<f64> = (0..samples).map(|i| second[i] * s[i] * s[i]).collect();
        let mut by_mean = vec![0.0; leading.len()];
        features.inner(View::of_row(&by_logit), &mut by_mean[..inputs]);
        for k in 0..self.deltas.values.rows() {
            by_mean[inputs + k] = slices::dot(self.deltas.values.row(k), &by_error);
            let v = cluster.mean[inputs + k];
            let b = leading[inputs + k];
            for i in 0..samples {
                let by_delta = v * by_error[i] + 2.0 * b * first[i] * s[i];
                signal[(k, i)] += by_delta * self.deltas.slopes[(k, i)];
            }
        }
        by_mean
    }
}
