//! Clusters of hidden units with nearly the same outputs, and the Jacobian that governs their parting.
//!
//! For a cluster with mean incoming weights w and mean outgoing weights v, h = σ(w·x), and δ the
//! output layer's back-propagated residual, a member's offset e obeys e' = J e to first order:
//!
//! ```text
//! J = Σ over samples of  [ (δ·v) h'' x xᵀ    h' x δᵀ ]
//!                        [     h' δ xᵀ          0    ]
//! ```

use crate::base::error::{Result, require};
use crate::dynamics::Problem;
use crate::math::linalg::slices;
use crate::math::matrix::{Matrix, Part, View, ViewMut, Write};
use crate::math::number::{Ring, Sigmoid};
use crate::model::{First, Network, Shape, Signal};
use nalgebra::DMatrix;

/// The most rows in a Jacobian, whose eigenvalues cost their cube.
const LARGEST: usize = 2000;

/// Refuses a network that the model does not cover.
pub fn require_one_hidden_layer(problem: &Problem) -> Result<()> {
    let shape = problem.shape();
    require!(
        shape.hidden().len() == 1,
        Unsupported,
        "clusters of hidden units are modelled for one hidden layer, and the network is {shape}; give {Hidden} with one width";
        Hidden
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

/// Groups of at least two units within `radius`, in rms over the samples, of the one densest in neighbours.
pub fn groups(hidden: &Matrix<f64>, radius: f64) -> Vec<Vec<usize>> {
    let squared = |i: usize, j: usize| {
        hidden.row(i).iter().zip(hidden.row(j)).map(|(a, b)| (a - b) * (a - b)).sum::<f64>()
            / (hidden.cols() as f64 * radius * radius)
    };
    let distances = Matrix::from_fn(hidden.rows(), hidden.rows(), squared);
    let closeness = distances.map(|distance| (-4.0 * distance).exp());
    let mut left: Vec<usize> = (0..hidden.rows()).collect();
    let mut groups = Vec::new();
    // Rounded, so that ties go to the lowest number on every processor.
    while let Some(centre) = left.iter().copied().rev().max_by_key(|&i| {
        (1e9 * left.iter().map(|&j| closeness[(i, j)]).sum::<f64>()).round() as i64
    }) {
        let group: Vec<usize> =
            left.extract_if(.., |j| *j == centre || distances[(centre, *j)] <= 1.0).collect();
        groups.extend((group.len() > 1).then_some(group));
    }
    groups
}

/// A network just after a pass, with what the cluster model needs of it.
pub struct Snapshot<'a> {
    problem: &'a Problem,
    weights: &'a [f64],
    pub hidden: Matrix<f64>,
    /// δ = (p - y) y', and its derivative in the output's logit.
    deltas: Matrix<f64>,
    bends: Matrix<f64>,
}

/// A cluster's mean unit.
pub struct Cluster {
    pub nodes: Vec<usize>,
    /// The mean of the members' incoming and outgoing weights.
    pub mean: Vec<f64>,
    pub jacobian: Matrix<f64>,
    /// For each sample: h', h'', h''' and δ·v.
    terms: [Vec<f64>; 4],
}

impl Cluster {
    /// The eigenvalues in rising order, and their eigenvectors as rows.
    pub fn spectrum(&self) -> (Vec<f64>, Matrix<f64>) {
        let size = self.jacobian.rows();
        let Some(eigen) =
            DMatrix::from(&self.jacobian).try_symmetric_eigen(f64::EPSILON, 100 * size)
        else {
            return (vec![f64::NAN; size], Matrix::filled(size, size, f64::NAN));
        };
        let mut order: Vec<usize> = (0..size).collect();
        order.sort_by(|&a, &b| eigen.eigenvalues[a].total_cmp(&eigen.eigenvalues[b]));
        (
            order.iter().map(|&i| eigen.eigenvalues[i]).collect(),
            Matrix::from_fn(size, size, |row, col| eigen.eigenvectors[(col, order[row])]),
        )
    }
}

impl<'a> Snapshot<'a> {
    /// `network` must have made its last pass at `weights`.
    pub fn new(problem: &'a Problem, network: &Network<f64>, weights: &'a [f64]) -> Self {
        let outputs = network.activations(1);
        let targets = &network.samples().targets;
        let each = |value: fn(f64, f64) -> f64| {
            Matrix::from_fn(outputs.rows(), outputs.cols(), |k, i| {
                value(outputs[(k, i)], targets.at(k, i) - outputs[(k, i)])
            })
        };
        let deltas = each(|y, miss| miss * y.slope());
        let bends = each(|y, miss| y.slope() * (miss * (1.0 - 2.0 * y) - y.slope()));
        Self { problem, weights, hidden: network.activations(0), deltas, bends }
    }

    /// Σ weight · row, for each sample, of the features and of δ: (a·x, b·δ) for a vector (a, b).
    fn project(&self, vector: &[f64]) -> [Vec<f64>; 2] {
        let features = &self.problem.samples().features;
        let (incoming, outgoing) = vector.split_at(features.rows());
        let mut along = [(); 2].map(|()| vec![0.0; features.samples()]);
        features.combine(View::of_row(incoming), &mut along[0], Write::Set);
        f64::combine(
            ViewMut::of_row(&mut along[1]),
            View::of_row(outgoing),
            self.deltas.view(),
            Write::Set,
        );
        along
    }

    pub fn cluster(&self, nodes: Vec<usize>) -> Cluster {
        let shape = self.problem.shape();
        let features = &self.problem.samples().features;
        let inputs = features.rows();
        let size = features.rows() + shape.outputs();
        let mut mean = vec![0.0; size];
        for &node in &nodes {
            mean.iter_mut()
                .zip(places(shape, node))
                .for_each(|(mean, place)| *mean += self.weights[place] / nodes.len() as f64);
        }
        let [logits, pull] = self.project(&mean);
        let mut second = logits.clone();
        let mut first = logits.clone();
        f64::activate(&logits, &mut second, &mut first);
        slices::update(&mut second, &first, |output, slope| {
            *output = slope * (1.0 - 2.0 * *output)
        });
        let third = first.iter().map(|slope| slope * (1.0 - 6.0 * slope)).collect();
        let mut jacobian = Matrix::filled(size, size, 0.0);
        for (span, tile) in features.tiles() {
            let weighted = Matrix::from_fn(size, span.len(), |row, i| {
                match (row.checked_sub(inputs), span.start + i) {
                    (None, sample) => pull[sample] * second[sample] * tile.at(row, i),
                    (Some(output), sample) => first[sample] * self.deltas[(output, sample)],
                }
            });
            f64::inner(
                jacobian.view_mut().columns(0..inputs),
                weighted.view(),
                tile,
                Write::Add,
                Part::Whole,
            );
        }
        (0..size)
            .flat_map(|j| (0..j).map(move |k| (j, k)))
            .for_each(|(j, k)| jacobian[(k, j)] = jacobian[(j, k)]);
        Cluster { nodes, mean, jacobian, terms: [first, second, third, pull] }
    }

    /// The gradient, in all weights, of the sum of these clusters' largest eigenvalues.
    pub fn eigenvalue_gradient(
        &self,
        network: &mut Network<f64>,
        clusters: &[Cluster],
    ) -> Vec<f64> {
        let shape = self.problem.shape();
        let features = &self.problem.samples().features;
        let inputs = features.rows();
        let samples = features.samples();
        let mut signal = Matrix::filled(shape.outputs(), samples, 0.0);
        let mut direct = vec![0.0; self.weights.len()];

        for cluster in clusters {
            // λ = Σ (δ·v) h'' s² + 2 (δ·b) h' s, with s = a·x for the unit eigenvector (a, b).
            let vectors = cluster.spectrum().1;
            let [first, second, third, pull] = &cluster.terms;
            let top = vectors.row(vectors.rows() - 1);
            let [s, push] = self.project(top);
            let mut own = vec![0.0; top.len()];
            let by_logit: Vec<f64> = (0..samples)
                .map(|i| s[i] * (pull[i] * third[i] * s[i] + 2.0 * push[i] * second[i]))
                .collect();
            let by_pull: Vec<f64> = (0..samples).map(|i| second[i] * s[i] * s[i]).collect();
            features.inner(View::of_row(&by_logit), &mut own[..inputs]);
            for k in 0..shape.outputs() {
                own[inputs + k] = slices::dot(self.deltas.row(k), &by_pull);
                let v = cluster.mean[inputs + k];
                let b = top[inputs + k];
                (0..samples).for_each(|i| {
                    signal[(k, i)] +=
                        (v * by_pull[i] + 2.0 * b * first[i] * s[i]) * self.bends[(k, i)]
                });
            }
            for &node in &cluster.nodes {
                places(shape, node)
                    .zip(&own)
                    .for_each(|(place, own)| direct[place] += own / cluster.nodes.len() as f64);
            }
        }
        // The rest acts through δ, and so through the whole network.
        let (first, upper) = self.weights.split_at(shape.first().weights.end);
        let mut gradient = direct.clone();
        network.pull_back(
            First::Weights(first),
            upper,
            Signal::Given(signal.view()),
            &mut gradient,
        );
        slices::add_scaled(&mut gradient, &1.0, &direct);
        gradient
    }
}
