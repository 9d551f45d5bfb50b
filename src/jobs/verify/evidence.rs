//! What the measured runs found.

use crate::base::error::Error;
use crate::dynamics::Chart;
use crate::jobs::verdict::{Measured, Verdict};
use crate::math::linalg::slices;
use crate::math::ode::Breakdown;
use crate::model::Law;

/// Why there are no measured runs.
#[derive(Clone, Debug)]
pub enum Unmeasured {
    /// Doubles cannot hold the data.
    Unsupported(Error),
    /// The true flow broke down on so many samples, before the length of the runs was found.
    NoHorizon {
        /// How it broke down, in the logits chart.
        breakdown: Breakdown,
        /// The samples in use.
        samples: usize,
    },
}

/// What became of one experiment.
#[derive(Clone, Debug)]
pub enum Experiment<T> {
    /// It was carried out.
    Done(T),
    /// The kernel is {0}, or the weights have no laws, so there is nothing to measure.
    Vacuous,
    /// It needs the observer, and ReLU in the first layer has none.
    NoObserver,
    /// The work that it is allowed does not reach its first stop.
    Unaffordable,
    /// Its run broke down, in this chart.
    BrokeDown(Breakdown, Chart),
}

impl<T> Experiment<T> {
    pub(super) fn in_chart(chart: Chart, outcome: Result<T, Breakdown>) -> Self {
        outcome.map_or_else(|breakdown| Self::BrokeDown(breakdown, chart), Self::Done)
    }

    /// The result, if there is one.
    pub fn done(&self) -> Option<&T> {
        if let Self::Done(result) = self { Some(result) } else { None }
    }

    /// The verdict, given what is measured of a result. A right field never leaves its range, but it
    /// may be too stiff for the steps allowed.
    pub fn verdict(&self, measured: impl FnOnce(&T) -> Measured) -> Verdict {
        match self {
            Self::Done(result) => measured(result).verdict(),
            Self::Vacuous | Self::NoObserver | Self::Unaffordable => Verdict::Vacuous,
            Self::BrokeDown(Breakdown::Stalled, _) => Verdict::Inconclusive,
            Self::BrokeDown(..) => Verdict::Failed,
        }
    }
}

/// A quantity at each of [`Evidence::times`], and the most that it may be.
#[derive(Clone, Debug)]
pub struct Curve {
    /// The values.
    pub values: Vec<f64>,
    /// Their limit.
    pub limit: f64,
}

impl Curve {
    /// The largest value against the limit.
    pub fn largest(&self) -> Measured {
        Measured { value: slices::largest(self.values.iter().copied()), limit: self.limit }
    }

    /// Where the limit is first passed.
    pub fn first_failure(&self) -> Option<usize> {
        self.values.iter().position(|&value| value.is_nan() || value > self.limit)
    }
}

/// The integrals without dissipation.
#[derive(Clone, Debug)]
pub struct Conservation {
    /// |H(t) - H(0) e^(-λt)| / r(0).
    pub drift: Curve,
    /// The largest change of a logit or an upper weight.
    pub movement: f64,
}

/// The integrals under the observer.
#[derive(Clone, Debug)]
pub struct Decay {
    /// |H(t) - H(0) e^(-(k + λ)t)| / r(0).
    pub drift: Curve,
    /// r at each time.
    pub distances: Vec<f64>,
    /// The k that r shows.
    pub fitted_rate: f64,
    /// The size up to which r is rounding.
    pub floor: f64,
}

/// D W P = 0, which singles out (2.23).
#[derive(Clone, Copy, Debug)]
pub struct Dissipation {
    /// The largest backward error of a unit's fit.
    pub error: Measured,
    /// That unit, from 0.
    pub unit: usize,
    /// The largest logit that was tried.
    pub reach: f64,
}

/// E without dissipation.
#[derive(Clone, Debug)]
pub struct Descent {
    /// E at each time.
    pub costs: Vec<f64>,
    /// Its rise since the time before, over its start. With ReLU, less what steps across kinks explain.
    pub rise: Curve,
}

/// The laws of the weights along the gradient system.
#[derive(Clone, Debug)]
pub struct WeightConservation {
    /// The largest departure of a law's quantity from its course, over the size of its terms.
    pub drift: Curve,
    /// The law that departs furthest.
    pub worst: Law,
}

/// The theorems over a whole training, by the implicit method.
#[derive(Clone, Debug)]
pub struct Training {
    /// When the gradient system is looked at: as far as its share of work reached.
    pub times: Vec<f64>,
    /// E at each time.
    pub costs: Vec<f64>,
    /// The largest rise of E, over its start.
    pub rise: f64,
    /// The largest drift of the laws of the weights, over the size of their terms.
    pub laws: Option<f64>,
    /// The largest |H(t) - H(0) e^(-λt)| of the generalised system, over the size of its logits.
    pub integrals: Option<f64>,
    /// The most that each of the three may be.
    pub limit: f64,
}

impl Training {
    /// The largest of the three against the limit.
    pub fn largest(&self) -> Measured {
        let all = [self.rise].into_iter().chain(self.laws).chain(self.integrals);
        Measured { value: slices::largest(all), limit: self.limit }
    }
}

/// The theorems along runs in the paper's variables M, where nothing is linear. With ReLU, where step
/// control can stall, the runs take Euler's steps in logits, and are held to what those keep exactly.
#[derive(Clone, Debug)]
pub struct Evidence {
    /// The samples that the runs use: all, unless there are very many.
    pub samples: usize,
    /// Whether the horizon was shortened to keep them affordable.
    pub is_shortened: bool,
    /// The observer's rate.
    pub k: f64,
    /// When each run is looked at.
    pub times: Vec<f64>,
    /// The length of Euler's steps, with ReLU.
    pub step: Option<f64>,
    /// Theorems 2.1, 3.1 and 4.1.
    pub conservation: Experiment<Conservation>,
    /// Theorem 2.2.
    pub decay: Experiment<Decay>,
    /// Equation (2.23).
    pub dissipation: Experiment<Dissipation>,
    /// Lemma 2.3.
    pub descent: Experiment<Descent>,
    /// Lemma 2.2: the distance between the logits of the weight-space and generalised flows.
    pub equivalence: Experiment<Curve>,
    /// The laws of the weights.
    pub weight_conservation: Experiment<WeightConservation>,
    /// Descent, the laws and the integrals again, far past these times. Vacuous with ReLU.
    pub training: Experiment<Training>,
}

impl Evidence {
    /// The verdict of all together.
    pub fn verdict(&self) -> Verdict {
        Verdict::overall([
            self.conservation.verdict(|found| found.drift.largest()),
            self.decay.verdict(|found| found.drift.largest()),
            self.dissipation.verdict(|found| found.error),
            self.descent.verdict(|found| found.rise.largest()),
            self.equivalence.verdict(Curve::largest),
            self.weight_conservation.verdict(|found| found.drift.largest()),
            self.training.verdict(Training::largest),
        ])
    }
}
