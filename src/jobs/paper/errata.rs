//! What is wrong in the paper, and when a computation confirms it.

use super::escapes::Escape;
use super::printed::{BITS, Figure, Printing};
use super::section_5::PrintedStart;
use crate::jobs::verdict::Verdict;
use crate::math::number::{Enclosure, IntervalMp, Real, Ring};
use num_rational::BigRational;
use num_traits::Zero;

/// An enclosure this near a number is taken for it: far above the width at 512 bits, and far below
/// the difference that any other law would make.
const SAME: f64 = 1e-50;
/// The rates tried that lie in the range which step 3 of the algorithm advises.
const ADVISED_RATES: [f64; 3] = [0.01, 0.03, 0.1];

/// A known error of the paper, with what was computed to show it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Erratum {
    /// Theorem 1.1 misstates how an orbit leaves.
    LeavingOrbits,
    /// Theorem 1.2: not every minimum is asymptotically stable.
    Stability {
        /// ∇F for F = x², at (0, 1/1000).
        gradient: [BigRational; 2],
    },
    /// After (2.6): E can exceed 1.
    CostRange {
        /// E of three samples with p = 0.01 and M = 0.99.
        cost: IntervalMp,
    },
    /// Theorem 2.1 miscounts the integrals.
    IntegralCount {
        /// Those of the example.
        actual: usize,
        /// What the printed formula gives.
        printed: usize,
    },
    /// The proofs of Lemmas 2.1 to 2.3 have misprints.
    LemmaProofs,
    /// Before (2.21): the shape of Θ is transposed.
    BasisShape {
        /// N.
        samples: usize,
        /// p.
        integrals: usize,
    },
    /// (2.22) lacks a factor. The values are det R for D = (1 1) at M = (1/2, 1/2).
    Determinant {
        /// From the definition of R.
        actual: BigRational,
        /// From the printed formula.
        printed: BigRational,
        /// From the corrected one.
        corrected: BigRational,
    },
    /// After (2.23): the reason given for the invariance of the cube is not enough.
    InvariantCube,
    /// (2.25) has the wrong rate.
    DecayRate {
        /// The observer's rate.
        k: BigRational,
        /// (r²)' / r² from the field.
        rate: IntervalMp,
    },
    /// After Lemma 2.3: E can rise under the observer.
    CostRises {
        /// E' for D = (1 1), p = (3/4, 1/4) and k = 1, at M = (0.501, 0.499).
        rate: IntervalMp,
    },
    /// After Lemma 2.3: M = p need not be an equilibrium of the observer.
    TargetsMove {
        /// M₁' for the same D, p and k, at M = p.
        speed: IntervalMp,
    },
    /// After Lemma 2.3: the observer is not the more stable. The values are errors of Euler's method in M.
    EulerErrors {
        /// On the weight.
        backpropagation: f64,
        /// On the observer.
        observer: f64,
    },
    /// (3.6) and Theorem 3.1 have misprints.
    HiddenLayerNotation,
    /// (4.13): Ω must be free.
    TiedOutputs {
        /// The integrals at Ω = Φ(x), over x.
        integrals: Vec<BigRational>,
    },
    /// (4.14) lacks a factor.
    MissingHalf,
    /// (4.16) has a wrong sign.
    MiddleSign,
    /// The targets (5.2) break (2.4).
    NegativeTargets {
        /// How many are negative.
        negative: usize,
        /// How many there are.
        samples: usize,
    },
    /// (5.3) prints another start than it says.
    Start {
        /// Which it prints.
        start: PrintedStart,
        /// Where overfly ends from the print.
        from_print: f64,
        /// Where it ends from Φ(3).
        from_three: f64,
    },
    /// Section 5 truncates some figures and rounds others.
    MixedRounding {
        /// One that is truncated.
        truncated: Figure,
        /// One that is rounded.
        rounded: Figure,
    },
    /// Step 3: whether the advised rates escape depends on the start.
    AdvisedRates(Vec<Escape>),
}

impl Erratum {
    /// Whether the computation shows the error, if there is one to make.
    pub fn confirmed(&self) -> Option<bool> {
        Some(match self {
            Self::LeavingOrbits
            | Self::LemmaProofs
            | Self::InvariantCube
            | Self::HiddenLayerNotation
            | Self::MissingHalf
            | Self::MiddleSign => return None,
            Self::Stability { gradient } => gradient.iter().all(Zero::is_zero),
            Self::CostRange { cost } => IntervalMp::from_integer(1, &BITS).is_below(cost),
            Self::IntegralCount { actual, printed } => actual != printed,
            Self::BasisShape { samples, integrals } => samples != integrals,
            Self::Determinant { actual, printed, corrected } => {
                actual != printed && actual == corrected
            }
            Self::DecayRate { k, rate } => {
                let excess = rate.clone() + &IntervalMp::from_ratio(&(k + k), &BITS);
                excess.abs().is_below(&IntervalMp::from_f64(SAME, &BITS))
            }
            Self::CostRises { rate } => rate.is_positive(),
            Self::TargetsMove { speed } => speed.sign().is_some(),
            Self::EulerErrors { backpropagation, observer } => observer > backpropagation,
            Self::TiedOutputs { integrals } => integrals.iter().all(Zero::is_zero),
            Self::NegativeTargets { negative, .. } => *negative > 0,
            Self::Start { start, .. } => start.verdict() == Verdict::Proved,
            Self::MixedRounding { truncated, rounded } => {
                truncated.printing() == Some(Printing::Truncated)
                    && rounded.printing() == Some(Printing::Rounded)
            }
            Self::AdvisedRates(escapes) => {
                let at = |k: f64| escapes.iter().find(|escape| escape.k == k);
                let returns = |k: f64| at(k).is_some_and(|escape| !escape.above_a.reaches_b);
                ADVISED_RATES.into_iter().all(returns)
                    && at(ADVISED_RATES[0]).is_some_and(|escape| escape.above_three.reaches_b)
            }
        })
    }
}
