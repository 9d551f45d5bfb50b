//! A certificate's model, and the checker's own formulas for its activations and losses.

use super::derivatives::cost_derivatives;
use super::interval::Interval;
use super::read::exact;
use super::refusal::Refusal;
use super::rejection::{Checked, Rejection, ensure};
use crate::proof::certificate::{self, Activation, Loss, Reduction};
use num_rational::BigRational;
use num_traits::{Signed, Zero};

/// A function's value and its first two derivatives.
pub struct Derivatives {
    pub value: Interval,
    pub slope: Interval,
    pub curvature: Interval,
}

/// The term of E that one output's logit z and its target p make.
#[derive(Clone, Copy)]
pub enum Term {
    /// ½ (σ(z) - p)².
    SigmoidSquare,
    /// ½ (z - p)².
    Square,
    /// ln(1 + e^z) - p z.
    Bce,
}

/// E = `factor` Σ terms + (`decay`/2)|θ|².
pub struct Model {
    /// One for each hidden layer. `None` if all are sigmoids, however many.
    hidden: Option<Vec<Activation>>,
    /// `None` for the cross-entropy, whose terms couple a sample's outputs.
    pub term: Option<Term>,
    pub factor: BigRational,
    pub decay: BigRational,
}

impl Model {
    pub fn of_paper() -> Self {
        let factor = BigRational::from_integer(1.into());
        Self { hidden: None, term: Some(Term::SigmoidSquare), factor, decay: BigRational::zero() }
    }

    /// The model on data of this size.
    pub fn read(
        named: &certificate::Model,
        samples: usize,
        outputs: usize,
    ) -> Result<Self, Refusal> {
        let term = match (named.loss, named.output) {
            (Loss::HalfSse | Loss::Mse, Some(Activation::Sigmoid)) => Some(Term::SigmoidSquare),
            (Loss::HalfSse | Loss::Mse, Some(Activation::Identity)) => Some(Term::Square),
            (Loss::Bce, None) => Some(Term::Bce),
            (Loss::CrossEntropy, None) => None,
            _ => return Err(Refusal::Model),
        };
        let count = match (named.reduction, named.loss) {
            (Reduction::Sum, _) => 1,
            (Reduction::Mean, Loss::HalfSse) => return Err(Refusal::Model),
            (Reduction::Mean, Loss::CrossEntropy) => samples,
            (Reduction::Mean, Loss::Mse | Loss::Bce) => samples * outputs,
        };
        let multiple = if named.loss == Loss::Mse { 2 } else { 1 };
        let decay = exact(&named.weight_decay).map_err(Refusal::Number)?;
        ensure!(!decay.is_negative(), Refusal::Model);
        let factor = BigRational::new(multiple.into(), count.into());
        Ok(Self { hidden: Some(named.activation.clone()), term, factor, decay })
    }

    /// The activation of each of so many hidden layers.
    pub fn activations(&self, layers: usize) -> Checked<Vec<Activation>> {
        let all = self.hidden.clone().unwrap_or_else(|| vec![Activation::Sigmoid; layers]);
        ensure!(all.len() == layers, Rejection::Activations);
        Ok(all)
    }
}

pub fn activate(activation: Activation, z: &Interval) -> Checked<Derivatives> {
    Ok(match activation {
        Activation::Sigmoid => {
            let value = z.sigmoid();
            let slope = z.slope();
            let curvature = &slope * &(&z.like(1.0) - &(&value + &value));
            Derivatives { value, slope, curvature }
        }
        // tanh z = 2σ(2z) - 1, so its slope is 4σ'(2z), which keeps its digits under saturation.
        Activation::Tanh => {
            let value = z.tanh();
            let slope = &(z + z).slope() * &z.like(4.0);
            let curvature = &(&value * &slope) * &z.like(-2.0);
            Derivatives { value, slope, curvature }
        }
        Activation::Softplus => softplus(z),
        Activation::Identity => {
            Derivatives { value: z.clone(), slope: z.like(1.0), curvature: z.like(0.0) }
        }
        Activation::Relu => return Err(Rejection::Kink),
    })
}

fn softplus(z: &Interval) -> Derivatives {
    Derivatives { value: z.softplus(), slope: z.sigmoid(), curvature: z.slope() }
}

pub fn exponential(z: &Interval) -> Derivatives {
    let value = z.exp();
    Derivatives { slope: value.clone(), curvature: value.clone(), value }
}

pub fn logarithm(x: &Interval) -> Derivatives {
    let slope = x.reciprocal();
    Derivatives { value: x.ln(), curvature: -&slope.square(), slope }
}

impl Term {
    pub fn at(self, z: &Interval, p: &Interval) -> Derivatives {
        match self {
            Self::SigmoidSquare => {
                let [value, slope, curvature, ..] = cost_derivatives::<Interval>(z, p);
                Derivatives { value, slope, curvature }
            }
            Self::Square => {
                let slope = z - p;
                Derivatives { value: &slope.square() * &z.like(0.5), slope, curvature: z.like(1.0) }
            }
            Self::Bce => {
                let Derivatives { value, slope, curvature } = softplus(z);
                Derivatives { value: &value - &(p * z), slope: &slope - p, curvature }
            }
        }
    }
}
