//! One softmax regression at some weights, and how far below its cost there the minimum can lie.

use super::doubles::Doubles;
use super::read::Stop;
use rayon::prelude::*;

pub struct Regression<'a> {
    pub cost: Doubles,
    /// For each class that has weights, by each feature.
    gradient: Vec<Vec<Doubles>>,
    samples: &'a [Vec<Doubles>],
    /// For each sample, the softmax and the sum of the targets.
    shares: Vec<Vec<Doubles>>,
    totals: Vec<Doubles>,
}

fn squared_length(entries: impl Iterator<Item = Doubles>) -> Doubles {
    entries.map(Doubles::square).sum()
}

impl<'a> Regression<'a> {
    /// Classes beyond the `weights` have the logit 0.
    pub fn at(
        samples: &'a [Vec<Doubles>],
        targets: Vec<Vec<Doubles>>,
        weights: &[f64],
        decay: Doubles,
    ) -> Self {
        let weights: Vec<Doubles> = weights.iter().copied().map(Doubles::point).collect();
        let rows = || weights.chunks(samples[0].len());
        let mut found = Self {
            cost: squared_length(weights.iter().copied()) * decay * Doubles::point(0.5),
            gradient: rows().map(|row| row.iter().map(|&own| own * decay).collect()).collect(),
            samples,
            shares: Vec::new(),
            totals: Vec::new(),
        };
        for (features, targets) in samples.iter().zip(targets) {
            let mut logits: Vec<Doubles> = rows().map(|row| Doubles::dot(row, features)).collect();
            logits.resize(targets.len(), Doubles::default());
            let top = Doubles::point(logits.iter().fold(f64::MIN, |top, z| top.max(z.high)));
            let powers: Vec<Doubles> = logits.iter().map(|&z| (z - top).exp()).collect();
            let sum: Doubles = powers.iter().copied().sum();
            let log_sum = Doubles::around(&sum.to_interval().ln());
            let shares: Vec<Doubles> = powers.iter().map(|&own| own * sum.reciprocal()).collect();
            let total: Doubles = targets.iter().copied().sum();
            let terms = targets.iter().zip(&logits).map(|(&p, &z)| p * (top - z + log_sum));
            found.cost = found.cost + terms.sum();
            for ((row, &share), &target) in found.gradient.iter_mut().zip(&shares).zip(&targets) {
                let residual = total * share - target;
                row.iter_mut().zip(features).for_each(|(sum, &a)| *sum = *sum + residual * a);
            }
            found.shares.push(shares);
            found.totals.push(total);
        }
        found
    }

    /// |∇E|²/(2λ).
    pub fn depth_by_decay(&self, decay: Doubles) -> Doubles {
        squared_length(self.gradient.iter().flatten().copied()) * (decay + decay).reciprocal()
    }

    /// |∇E|²/μ, if 2|∇E|²R² < μ² shows that there is a minimum. The weights that move are those of these
    /// features in all classes but the last, in the units that give their Hessian a unit diagonal.
    pub fn depth_by_curvature(
        &self,
        features: &[usize],
        shift: f64,
        stop: Stop,
    ) -> Option<Doubles> {
        let classes = 0..self.shares[0].len() - 1;
        let weights: Vec<Weight> = classes
            .flat_map(|class| features.iter().map(move |&feature| Weight { class, feature }))
            .collect();
        let mut hessian = self.hessian(&weights, stop)?;
        let scales: Vec<Doubles> = (hessian.iter().enumerate())
            .map(|(j, row)| Doubles::point(row[j].high.sqrt().recip()))
            .collect();
        scales.iter().all(|scale| scale.low > 0.0).then_some(())?;
        for (row, &own) in hessian.iter_mut().zip(&scales) {
            row.iter_mut().zip(&scales).for_each(|(entry, &other)| *entry = *entry * own * other);
        }
        let least = least_eigenvalue(hessian, shift)?;
        let scaled = weights.iter().zip(&scales);
        let slope = squared_length(scaled.map(|(at, &s)| self.gradient[at.class][at.feature] * s));
        let is_short = |scales: &[Doubles], sample: &[Doubles]| {
            let length =
                squared_length(features.iter().zip(scales).map(|(&at, &s)| sample[at] * s));
            ((slope + slope) * length).high < least.square().low
        };
        (scales.chunks(features.len().max(1)))
            .all(|scales| self.samples.iter().all(|sample| is_short(scales, sample)))
            .then(|| slope * least.reciprocal())
    }

    /// The lower triangle of Σ P (diag s - s sᵀ) ⊗ a aᵀ.
    fn hessian(&self, weights: &[Weight], stop: Stop) -> Option<Vec<Vec<Doubles>>> {
        let row = |(j, own): (usize, &Weight)| {
            let mut row = vec![Doubles::default(); j + 1];
            for ((a, shares), &total) in self.samples.iter().zip(&self.shares).zip(&self.totals) {
                let outer = total * shares[own.class] * a[own.feature];
                let factor =
                    |class| outer * (Doubles::point(f64::from(class == own.class)) - shares[class]);
                let factors: Vec<Doubles> = (0..=own.class).map(factor).collect();
                for (sum, other) in row.iter_mut().zip(weights) {
                    *sum = *sum + factors[other.class] * a[other.feature];
                }
            }
            (!stop()).then_some(row)
        };
        weights.par_iter().enumerate().map(row).collect()
    }
}

struct Weight {
    class: usize,
    feature: usize,
}

/// Half of `shift`, if that is below every eigenvalue of the matrix with this lower triangle. It is
/// L Lᵀ + shift I + rest, where L need only be near Cholesky's factor and the rest has small row sums.
fn least_eigenvalue(mut rest: Vec<Vec<Doubles>>, shift: f64) -> Option<Doubles> {
    let mut factor = Vec::<Vec<Doubles>>::new();
    let mut row_sums = vec![Doubles::default(); rest.len()];
    for (j, row) in rest.iter_mut().enumerate() {
        row[j] = row[j] - Doubles::point(shift);
        let mut own = Vec::new();
        for (k, &entry) in row.iter().enumerate() {
            let left = entry - Doubles::dot(&own, factor.get(k).unwrap_or(&own));
            let middle = 0.5 * (left.low + left.high);
            let pivot = factor.get(k).map_or(Doubles::point(middle.sqrt()), |above| above[k]);
            own.push(if k == j { pivot } else { Doubles::point(middle / pivot.low) });
            let miss = left - own[k] * pivot;
            let size = Doubles::point(miss.high.max(-miss.low));
            row_sums[j] = row_sums[j] + size;
            if k < j {
                row_sums[k] = row_sums[k] + size;
            }
        }
        factor.push(own);
    }
    let half = Doubles::point(shift) * Doubles::point(0.5);
    (half.low > 0.0 && row_sums.iter().all(|sum| sum.high < half.low)).then_some(half)
}
