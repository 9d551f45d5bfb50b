//! Holds the cluster model against the network itself, at a point where each cluster is merged.

use super::analysis::reach;
use super::cluster::{Cluster, Snapshot, places};
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::base::random::Random;
use crate::jobs::verdict::{Measured, Verdict};
use crate::math::linalg::{linear, slices};
use crate::math::matrix::View;
use crate::math::number::Dual;
use crate::model::Shape;

/// How far the eigenvectors may be from the Hessian's, relative to the size of their terms.
pub(super) const SPECTRUM_LIMIT: f64 = 1e-10;
/// 1 / h₀ bounds the Hessian, and so the rounding in it. The terms count as at least this share of that.
const LEAST_TERMS: f64 = 1e-3;
/// Each eigenvector has from this share to 1 in a random mixture, so that none can hide.
const LEAST_SHARE: f64 = 0.5;
/// The offset in the growth test moves no logit by more than this; the model errs by its square.
const OFFSET: f64 = 1e-5;
/// The test ends after so many steps, or when the offset has grown this many times.
const GROWTH_STEPS: usize = 200;
const MOST_GROWTH: f64 = 10.0;
/// The model's error is of third order in the offset, so it may grow by the cube of that.
const ERROR_GROWTH: f64 = MOST_GROWTH * MOST_GROWTH * MOST_GROWTH;
/// The test can tell a wrong model only if the offset is to move by this many times its limit.
const MEASURABLE: f64 = 10.0;

/// A small offset under real gradient descent, against e ← e + h J e.
#[derive(Clone, Debug, PartialEq)]
pub struct Growth {
    /// The offset after each step.
    pub curve: Vec<GrowthPoint>,
    /// The most by which the two offsets differ, over the first length.
    pub error: Measured,
    /// How far the predicted offset moved, over the first length.
    pub change: f64,
}

/// The length of an offset over its first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GrowthPoint {
    /// The time of the gradient flow.
    pub time: f64,
    /// Under gradient descent.
    pub observed: f64,
    /// Under the model.
    pub predicted: f64,
}

/// The error that is largest against its limit.
pub(super) fn worst_error(growths: &[Growth]) -> Option<Measured> {
    let share = |error: &Measured| (error.value / error.limit).abs();
    growths.iter().map(|growth| growth.error).max_by(|a, b| share(a).total_cmp(&share(b)))
}

/// That of the worst error; but a pass is vacuous if no offset was to move measurably.
pub(super) fn growth_verdict(growths: &[Growth]) -> Verdict {
    let is_still = |growth: &Growth| growth.change < MEASURABLE * growth.error.limit;
    match worst_error(growths).map_or(Verdict::Vacuous, Measured::verdict) {
        Verdict::Passed if growths.iter().all(is_still) => Verdict::Vacuous,
        verdict => verdict,
    }
}

/// Two members of a cluster.
#[derive(Clone, Copy)]
struct Pair<'a> {
    shape: &'a Shape,
    one: usize,
    other: usize,
}

impl Pair<'_> {
    /// `weights` with `size` times `direction` added to one unit and taken from the other.
    fn parted(self, mut weights: Vec<f64>, direction: &[f64], size: f64) -> Vec<f64> {
        for ((one, other), along) in self.places().zip(direction) {
            weights[one] += size * along;
            weights[other] -= size * along;
        }
        weights
    }

    /// The direction in which the units are parted, in multiples of `size`.
    fn offset(self, weights: &[f64], size: f64) -> Vec<f64> {
        self.places().map(|(one, other)| (weights[one] - weights[other]) / (2.0 * size)).collect()
    }

    fn places(self) -> impl Iterator<Item = (usize, usize)> {
        places(self.shape, self.one).zip(places(self.shape, self.other))
    }
}

/// How far the eigenvectors of J, spread over each of m - 1 independent pairs of members, are from
/// being eigenvectors of minus the Hessian with the same eigenvalues. One random mixture tests them all.
pub(super) fn spectrum_error(
    merged: &Snapshot,
    cluster: &Cluster,
    progress: &Progress,
) -> Result<f64> {
    let Snapshot { problem, weights, .. } = *merged;
    let mut network = problem.network_over::<Dual<f64>>(&());
    let spectrum = cluster.spectrum();
    let mut random = Random::new(0, 0);
    let mut worst = 0.0;
    for &other in &cluster.nodes[1..] {
        progress.proceed()?;
        let pair = Pair { shape: problem.shape(), one: cluster.nodes[0], other };
        let mixed = |shares: &[f64]| {
            let mixture = linear::product(View::of_row(shares), spectrum.vectors.view(), &());
            pair.parted(vec![0.0; weights.len()], mixture.values(), 1.0)
        };
        let mut shares: Vec<f64> =
            spectrum.values.iter().map(|_| random.uniform(LEAST_SHARE, 1.0)).collect();
        let direction = mixed(&shares);
        slices::multiply(&mut shares, &spectrum.values);
        let expected = mixed(&shares);

        // The derivative of -∇E along a direction is minus the Hessian times it.
        let moving: Vec<Dual<f64>> =
            weights.iter().zip(direction).map(|(&weight, rate)| Dual::new(weight, rate)).collect();
        let mut descent = moving.clone();
        network.descend(&moving, &mut descent);
        let image: Vec<f64> = descent.iter().map(|slope| slope.rate).collect();
        worst = slices::largest([worst, slices::max_distance(&image, &expected)]);
    }
    Ok(worst / slices::max_norm(&spectrum.values).max(LEAST_TERMS / problem.safe_step()))
}

/// Parts two of these units a little, and follows their offset. `model` gives the cluster at each step.
pub(super) fn growth(
    merged: &Snapshot,
    nodes: &[usize],
    model: impl Fn(&Snapshot, Vec<usize>) -> Cluster,
    progress: &Progress,
) -> Result<Growth> {
    let problem = merged.problem;
    let mut network = problem.network();
    let step = problem.safe_step();
    let pair = Pair { shape: problem.shape(), one: nodes[0], other: nodes[1] };
    let spectrum = merged.cluster(nodes.into()).spectrum();
    let first = spectrum.leading_vector();
    let size = OFFSET / reach(problem, first).max(1.0);
    let mut weights = pair.parted(merged.weights.into(), first, size);
    let mut predicted = first.to_vec();
    let mut descent = weights.clone();
    let mut curve = vec![GrowthPoint { time: 0.0, observed: 1.0, predicted: 1.0 }];
    let mut error = 0.0;
    while curve.len() <= GROWTH_STEPS && slices::norm(&predicted) < MOST_GROWTH {
        progress.proceed()?;
        network.descend(&weights, &mut descent);
        let jacobian = model(&Snapshot::new(problem, &network, &weights), nodes.into()).jacobian;
        predicted = (0..predicted.len())
            .map(|row| predicted[row] + step * slices::dot(jacobian.row(row), &predicted))
            .collect();
        slices::add_scaled(&mut weights, &step, &descent);
        let observed = pair.offset(&weights, size);
        error = slices::largest([error, slices::max_distance(&observed, &predicted)]);
        curve.push(GrowthPoint {
            time: curve.len() as f64 * step,
            observed: slices::norm(&observed),
            predicted: slices::norm(&predicted),
        });
    }
    let rounding = GROWTH_STEPS as f64 * f64::EPSILON * slices::max_norm(&weights) / size;
    Ok(Growth {
        curve,
        error: Measured { value: error, limit: ERROR_GROWTH * OFFSET * OFFSET + rounding },
        change: slices::max_distance(&predicted, first),
    })
}
