//! The settings of an optimiser that reproduce a probe, in as few digits as do.

use super::Hypothesis;
use super::probe::Probe;
use crate::base::words::rounded;
use crate::dynamics::Algorithm;
use crate::math::linalg::slices;
use nalgebra::{DMatrix, DVector};

/// Gauss-Newton steps, the share by which they difference, and how often one is halved.
const FIT_STEPS: usize = 20;
const NUDGE: f64 = 1e-6;
const HALVINGS: usize = 4;
/// A step that leaves more than this share of the misfit is the last.
const STALLED: f64 = 0.97;
/// Directions that the probe determines this much worse than the best are left alone.
const UNDETERMINED: f64 = 1e-14;
/// People write settings in so many digits, and a double has so many.
const USUAL_DIGITS: usize = 3;
const ALL_DIGITS: usize = 17;

/// A setting to fit. The betas are taken as 1 - β, whose digits are the significant ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unknown {
    Rate,
    Momentum,
    Decay,
    Beta(usize),
    Eps,
    Clip,
}

impl Unknown {
    /// Those of a hypothesis, the best determined first.
    pub fn all(hypothesis: &Hypothesis) -> Vec<Self> {
        let mut all = match hypothesis.optimizer.algorithm {
            Algorithm::Sgd => vec![Self::Rate, Self::Momentum, Self::Decay],
            Algorithm::Adam | Algorithm::AdamW => {
                vec![Self::Rate, Self::Decay, Self::Beta(0), Self::Beta(1), Self::Eps]
            }
        };
        all.extend(hypothesis.optimizer.clip_norm.map(|_| Self::Clip));
        all
    }

    fn get(self, hypothesis: &Hypothesis) -> f64 {
        let optimizer = &hypothesis.optimizer;
        match self {
            Self::Rate => optimizer.lr,
            Self::Momentum => optimizer.momentum,
            Self::Decay => hypothesis.model.decay(),
            Self::Beta(index) => 1.0 - optimizer.betas[index],
            Self::Eps => optimizer.eps,
            Self::Clip => optimizer.clip_norm.unwrap_or(f64::INFINITY),
        }
    }

    /// With the value as near as its range allows; unchanged if the value is not finite.
    fn set(self, hypothesis: &Hypothesis, value: f64) -> Hypothesis {
        const NEAREST_TO_ONE: f64 = 1e-9;
        let mut changed = hypothesis.clone();
        let optimizer = &mut changed.optimizer;
        match self {
            _ if !value.is_finite() => {}
            Self::Rate => optimizer.lr = value,
            Self::Momentum => optimizer.momentum = value.clamp(0.0, 1.0 - NEAREST_TO_ONE),
            Self::Decay => changed.model = changed.model.with_decay(value.max(0.0)),
            Self::Beta(index) => {
                optimizer.betas[index] =
                    rounded(1.0 - value.clamp(NEAREST_TO_ONE, 1.0), ALL_DIGITS - 2)
            }
            Self::Eps => optimizer.eps = if value > 0.0 { value } else { 0.1 * optimizer.eps },
            Self::Clip => {
                optimizer.clip_norm =
                    optimizer.clip_norm.map(|old| if value > 0.0 { value } else { 0.1 * old })
            }
        }
        changed
    }

    /// Values to start from.
    fn starts(self, probe: &Probe) -> Vec<f64> {
        match self {
            Self::Rate => Vec::new(),
            Self::Momentum => vec![0.0, 0.5, 0.9],
            Self::Decay => vec![0.0, 1e-6, 1e-5, 5e-5, 1e-4, 5e-4, 1e-3, 5e-3, 0.01, 0.05, 0.1],
            Self::Beta(_) => vec![0.5, 0.1, 0.01, 1e-3],
            Self::Eps => vec![1e-12, 1e-8, 1e-7, 1e-6, 1e-5, 1e-3],
            Self::Clip => {
                let longest = slices::largest(probe.lengths.iter().map(|length| length.value));
                let near = [0.999, 0.9, 0.7, 0.5].map(|share| share * longest);
                let usual = [10.0, 5.0, 2.0, 1.0, 0.5, 0.25, 0.1, 0.01]
                    .into_iter()
                    .filter(|limit| *limit < longest);
                near.into_iter().chain(usual).collect()
            }
        }
    }

    /// The size below which a value counts as zero in choosing a difference.
    fn least_scale(self) -> f64 {
        match self {
            Self::Momentum => 0.1,
            Self::Decay => 1e-6,
            _ => f64::MIN_POSITIVE,
        }
    }
}

/// The digits that its settings take, by which the plainer of two hypotheses is known.
pub fn digits(hypothesis: &Hypothesis) -> usize {
    let of_value = |value: f64| {
        (1..ALL_DIGITS)
            .find(|&digits| (rounded(value, digits) - value).abs() <= 1e-12 * value.abs())
    };
    let values = Unknown::all(hypothesis).into_iter().map(|unknown| unknown.get(hypothesis));
    values.filter(|value| *value != 0.0).map(|value| of_value(value).unwrap_or(ALL_DIGITS)).sum()
}

/// A probe, and the size against which each of its misses is measured.
struct Misfit<'a> {
    probe: &'a Probe<'a>,
    scales: Vec<f64>,
}

impl Misfit<'_> {
    fn residuals(&self, hypothesis: &Hypothesis) -> Vec<f64> {
        let mut residuals =
            slices::difference(&self.probe.observed, &self.probe.predict(hypothesis).updates);
        slices::update(&mut residuals, &self.scales, |residual, scale| *residual /= scale);
        residuals
    }

    /// Huber's, so that a few weights far off do not rule the fit.
    fn cost(&self, hypothesis: &Hypothesis) -> f64 {
        let term = |residual: &f64| {
            if residual.abs() < 1.0 { 0.5 * residual * residual } else { residual.abs() - 0.5 }
        };
        self.residuals(hypothesis).iter().map(term).sum()
    }

    /// With the learning rate that fits the other settings best. The updates are in proportion to it.
    fn with_best_rate(&self, hypothesis: Hypothesis) -> Hypothesis {
        let updates = self.probe.predict(&hypothesis).updates;
        let pairs = self.probe.observed.iter().zip(&updates).zip(&self.scales);
        let mut ratios: Vec<f64> = pairs
            .filter(|((observed, _), scale)| observed.abs() > **scale)
            .map(|((observed, update), _)| observed / update)
            .collect();
        if ratios.is_empty() {
            return hypothesis;
        }
        let middle = ratios.len() / 2;
        let (_, median, _) = ratios.select_nth_unstable_by(middle, f64::total_cmp);
        if *median == 0.0 {
            hypothesis
        } else {
            Unknown::Rate.set(&hypothesis, hypothesis.optimizer.lr * *median)
        }
    }

    /// The best of each unknown's usual values, one unknown after another.
    fn scan(&self, mut best: Hypothesis, unknowns: &[Unknown]) -> Hypothesis {
        let settle = |hypothesis| {
            if unknowns.contains(&Unknown::Rate) {
                self.with_best_rate(hypothesis)
            } else {
                hypothesis
            }
        };
        best = settle(best);
        let mut least = self.cost(&best);
        // Clipping scales the descent against the decay and ε, so it comes first, and again once they are known.
        let clip =
            unknowns.iter().filter(|unknown| unknowns.len() > 1 && **unknown == Unknown::Clip);
        let repeats = 1 + clip.clone().count();
        for unknown in clip.chain(unknowns.iter().cycle().take(repeats * unknowns.len())) {
            for start in unknown.starts(self.probe) {
                let tried = settle(unknown.set(&best, start));
                let cost = self.cost(&tried);
                if cost < least {
                    best = tried;
                    least = cost;
                }
            }
        }
        best
    }

    /// The Gauss-Newton change of each unknown.
    fn direction(&self, at: &Hypothesis, unknowns: &[Unknown]) -> Option<Vec<f64>> {
        let mut residuals = self.residuals(at);
        let weights: Vec<f64> =
            residuals.iter().map(|residual| residual.abs().max(1.0).sqrt().recip()).collect();
        let mut columns = Vec::new();
        let mut units = Vec::new();
        for unknown in unknowns {
            let value = unknown.get(at);
            let nudge = NUDGE * value.abs().max(unknown.least_scale());
            let mut column =
                slices::difference(&residuals, &self.residuals(&unknown.set(at, value + nudge)));
            slices::multiply(&mut column, &weights);
            let length = slices::norm(&column);
            let inverse = if length > 0.0 { length.recip() } else { 0.0 };
            slices::scale(&mut column, inverse);
            columns.push(column);
            units.push(nudge * inverse);
        }
        slices::multiply(&mut residuals, &weights);
        let count = unknowns.len();
        let normal = DMatrix::from_fn(count, count, |i, j| slices::dot(&columns[i], &columns[j]));
        let right = DVector::from_fn(count, |i, _| slices::dot(&columns[i], &residuals));
        normal.iter().chain(&right).all(|entry| entry.is_finite()).then_some(())?;
        let solution = normal.svd(true, true).solve(&right, UNDETERMINED).ok()?;
        Some(solution.iter().zip(units).map(|(change, unit)| change * unit).collect())
    }

    fn descend(&self, mut best: Hypothesis, unknowns: &[Unknown]) -> Hypothesis {
        let mut least = self.cost(&best);
        for _ in 0..if unknowns.is_empty() { 0 } else { FIT_STEPS } {
            let Some(changes) = self.direction(&best, unknowns) else { break };
            let moved = |halvings: usize| {
                let share = 0.5f64.powi(halvings as i32);
                let apply = |moved, (unknown, change): (&Unknown, &f64)| {
                    unknown.set(&moved, unknown.get(&best) + share * change)
                };
                let tried = unknowns.iter().zip(&changes).fold(best.clone(), apply);
                let cost = self.cost(&tried);
                (cost < least).then_some((tried, cost))
            };
            let Some((better, cost)) = (0..HALVINGS).find_map(moved) else { break };
            let has_stalled = cost > STALLED * least;
            best = better;
            least = cost;
            if has_stalled {
                break;
            }
        }
        best
    }

    /// Each unknown in turn gets its declared value, or else few digits, if the others can make up for it.
    fn simplify(
        &self,
        mut best: Hypothesis,
        unknowns: &[Unknown],
        declared: &Hypothesis,
    ) -> Hypothesis {
        let mut free = unknowns.to_vec();
        for &unknown in unknowns.iter().rev() {
            let others: Vec<Unknown> =
                free.iter().copied().filter(|&other| other != unknown).collect();
            let value = unknown.get(&best);
            let none = matches!(unknown, Unknown::Momentum | Unknown::Decay).then_some(0.0);
            let short = (1..=USUAL_DIGITS).map(|digits| rounded(value, digits));
            let values = [unknown.get(declared)]
                .into_iter()
                .chain(none)
                .chain(short)
                .filter(|value| value.is_finite());
            let mut tried = values.map(|value| self.descend(unknown.set(&best, value), &others));
            if let Some(simpler) = tried.find(|tried| self.probe.holds(tried)) {
                best = simpler;
                free = others;
            }
        }
        for unknown in free {
            let value = unknown.get(&best);
            let mut tried =
                (1..ALL_DIGITS).map(|digits| unknown.set(&best, rounded(value, digits)));
            if let Some(shorter) = tried.find(|tried| self.probe.holds(tried)) {
                best = shorter;
            }
        }
        best
    }
}

/// `start` with those values of the unknowns under which the probe holds, if any are found.
pub fn fit(
    probe: &Probe,
    start: &Hypothesis,
    unknowns: &[Unknown],
    declared: &Hypothesis,
) -> Option<Hypothesis> {
    let at = |hypothesis: &Hypothesis| Misfit { probe, scales: probe.predict(hypothesis).limits };
    let scanned = at(start).scan(start.clone(), unknowns);
    let rough = at(&scanned).descend(scanned, unknowns);
    let misfit = at(&rough);
    let found = misfit.descend(rough, unknowns);
    let simplest = probe.holds(&found).then(|| misfit.simplify(found, unknowns, declared))?;
    (simplest.optimizer.momentum > 0.0 || !simplest.optimizer.nesterov).then_some(simplest)
}
