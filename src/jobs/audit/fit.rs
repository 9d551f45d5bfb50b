//! The number in a cause: a speed, a rate, or the scale of the clock.

use super::confirm::{Diagnosis, EXPLAINED};
use super::predict::{Hypothesis, Predictor};
use super::{Factor, Rule, Speed};
use crate::math::linalg::slices;
use crate::model::{Averaging, Loss};

/// Gauss-Newton steps in a fit, the share by which they difference, and the one at which they stop.
const FIT_STEPS: usize = 12;
const FIT_NUDGE: f64 = 1e-4;
const FIT_ACCURACY: f64 = 1e-9;
/// A fit starts from this speed: the prediction is then linear in it, also where the right speed has converged.
const SLOW: f64 = 1e-3;
/// A fit that goes past this many times its scale has run away.
const RUNAWAY: f64 = 1e7;

/// The number that a candidate fits to the run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unknown {
    Speed,
    Rate,
    /// Both in proportion: the times are wrong.
    Clock,
}

impl Unknown {
    fn set(self, base: &Hypothesis, value: f64) -> Hypothesis {
        match self {
            Self::Speed => Hypothesis { speed: value, ..base.clone() },
            Self::Rate => Hypothesis { k: value, ..base.clone() },
            Self::Clock => Hypothesis { speed: value, k: value * base.k, ..base.clone() },
        }
    }
}

impl Diagnosis<'_> {
    pub(super) fn speed(&self, value: f64) -> Speed {
        Speed { value, factor: self.factors().into_iter().find(|factor| factor.value() == value) }
    }

    fn factors(&self) -> Vec<Factor> {
        let samples = self.case.problem.set().samples();
        let entries = samples * self.case.problem.shape().outputs();
        let means = [(1, samples), (1, entries), (2, samples), (2, entries)]
            .into_iter()
            .filter(|(numerator, denominator)| denominator > numerator)
            .map(|(numerator, denominator)| Factor::Mean { numerator, denominator });
        // These two scale the loss alone, and a speed scales the decay too.
        let model = self.case.problem.model();
        let is_plain_sum = model.averaging() == Averaging::Sum && model.decay() == 0.0;
        let no_half = (model.loss() == Loss::HalfSse).then_some(Factor::NoHalf);
        means.chain(no_half).filter(|_| is_plain_sum).chain([Factor::Sign]).collect()
    }

    /// A value with which the run passes: one that has a meaning if possible, and else the best fit.
    pub(super) fn confirmed_value(
        &self,
        base: &Hypothesis,
        unknown: Unknown,
        rules: &[Rule],
    ) -> Option<f64> {
        let meaningful = match unknown {
            Unknown::Speed => self.factors().into_iter().map(Factor::value).collect(),
            Unknown::Rate => vec![0.0],
            Unknown::Clock => Vec::new(),
        };
        rules.iter().find_map(|&rule| {
            let fitted = self.fit(base, unknown, rule)?;
            meaningful
                .iter()
                .copied()
                .chain([fitted])
                .find(|&value| self.confirms(&unknown.set(base, value), rule))
        })
    }

    /// The value that best reproduces the probes, by Gauss-Newton steps: on the first, and then on all.
    fn fit(&self, base: &Hypothesis, unknown: Unknown, rule: Rule) -> Option<f64> {
        let k = self.case.rate();
        let mut value = if unknown == Unknown::Rate { k } else { SLOW };
        let scale =
            if unknown == Unknown::Rate { k.max(SLOW / self.probes[0].length()) } else { SLOW };
        let mut predictor = Predictor::new(self.case, unknown.set(base, value));
        for probes in [&self.probes[..1], &self.probes] {
            let mut mismatch = |value: f64| {
                predictor.hypothesis = unknown.set(base, value);
                let each =
                    probes.iter().map(|window| window.mismatch(&mut predictor, rule.scheme()).ok());
                Some(each.collect::<Option<Vec<_>>>()?.concat())
            };
            for _ in 0..FIT_STEPS {
                let nudge = FIT_NUDGE * value.abs().max(scale);
                let here = mismatch(value)?;
                let effect = slices::difference(&here, &mismatch(value + nudge)?);
                let change = nudge * slices::dot(&effect, &here) / slices::dot(&effect, &effect);
                value = Some(value + change).filter(|value| value.abs() < RUNAWAY * scale)?;
                if change.abs() <= FIT_ACCURACY * value.abs() {
                    break;
                }
            }
            (slices::max_norm(&mismatch(value)?) <= EXPLAINED * self.misfit).then_some(())?;
        }
        Some(value)
    }
}
