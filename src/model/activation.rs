//! What a unit does to its logit. Whatever depends on that function is here.

use crate::math::least_squares::Tail;
use crate::math::linalg::slices;
use crate::math::number::{Ring, Sigmoid};
use std::f64::consts::SQRT_2;

/// The function that a layer applies to each logit.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    serde::Serialize,
    serde::Deserialize,
    strum::IntoStaticStr,
    strum::EnumString,
    strum::EnumMessage,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Activation {
    /// 1 / (1 + e^-z), the paper's (2.1)
    #[default]
    Sigmoid,
    /// tanh z
    Tanh,
    /// max(z, 0)
    Relu,
    /// ln(1 + e^z)
    Softplus,
    /// z itself
    Identity,
}

/// An activation at one logit of a run in floats, and how far that run's logit may lie from it.
#[derive(Clone, Copy)]
pub(crate) struct Uncertain {
    pub logit: f64,
    pub output: f64,
    pub slope: f64,
    pub logit_error: f64,
}

/// How far that run's output and slope may then lie from ours.
#[derive(Clone, Copy)]
pub(crate) struct ActivationErrors {
    pub output: f64,
    pub slope: f64,
}

/// Roundings in a library's value of an activation. XLA's tanh, a rational function, has the most.
const FUNCTION_ROUNDINGS: f64 = 4.0;
/// Past this logit PyTorch's softplus is the identity, which is off by e^-z.
const SOFTPLUS_THRESHOLD: f64 = 20.0;
/// Where the sigmoid's output still has five digits of its slope.
const SATURATED_LOGIT: f64 = 25.0;

impl Activation {
    /// Writes the output and the slope of each logit.
    #[inline]
    pub(crate) fn apply<T: Sigmoid>(self, logits: &[T], outputs: &mut [T], slopes: &mut [T]) {
        match self {
            Self::Sigmoid => T::activate(logits, outputs, slopes),
            Self::Tanh => T::tanh_all(logits, outputs, slopes),
            Self::Softplus => T::softplus_all(logits, outputs, slopes),
            Self::Relu => {
                slices::update(slopes, logits, |slope, logit| *slope = logit.step());
                slices::assign(outputs, logits, slopes, |logit, slope| logit.clone() * slope);
            }
            Self::Identity => {
                outputs[..logits.len()].clone_from_slice(logits);
                slices::update(slopes, logits, |slope, logit| *slope = logit.one_like());
            }
        }
    }

    /// Whether an output gives its logit back. The outputs chart and the observer need that.
    pub fn is_invertible(self) -> bool {
        self != Self::Relu
    }

    /// Whether it has derivatives of every order.
    pub fn is_smooth(self) -> bool {
        self != Self::Relu
    }

    /// The open interval of the outputs that have a logit.
    pub(crate) fn range(self) -> std::ops::Range<f64> {
        match self {
            Self::Sigmoid => 0.0..1.0,
            Self::Tanh => -1.0..1.0,
            Self::Relu | Self::Softplus => 0.0..f64::INFINITY,
            Self::Identity => f64::NEG_INFINITY..f64::INFINITY,
        }
    }

    /// The ends of that range as messages write them, without brackets.
    pub(crate) fn range_ends(self) -> String {
        let range = self.range();
        format!("{}, {}", range.start, range.end).replace("inf", "∞")
    }

    /// How far the logit of an output with this error may be off; infinite if it may lie at an end of the range.
    pub(crate) fn inverse_error(self, output: f64, error: f64) -> f64 {
        let range = self.range();
        let room = (output - range.start).min(range.end - output) - error;
        let least_slope = match self {
            Self::Tanh => room * (2.0 - room),
            _ => self.slope_at(&room),
        };
        if room > 0.0 { error / least_slope } else { f64::INFINITY }
    }

    /// How the slope falls where the unit is saturated.
    pub(crate) fn tail(self) -> Tail {
        match self {
            Self::Sigmoid | Self::Softplus => Tail { offset: 0.0, rate: 1.0 },
            // tanh'(z) = 4 σ'(2z).
            Self::Tanh => Tail { offset: 4f64.ln(), rate: 2.0 },
            Self::Relu | Self::Identity => Tail { offset: f64::NEG_INFINITY, rate: 0.0 },
        }
    }

    /// A size of logit at which the output is saturated, if it ever is, and still shows its slope.
    pub(crate) fn saturated_logit(self) -> f64 {
        if self == Self::Tanh { SATURATED_LOGIT / 2.0 } else { SATURATED_LOGIT }
    }

    /// Writes the logit of each output inside [`Self::range`].
    #[inline]
    pub(crate) fn invert<T: Sigmoid>(self, outputs: &[T], logits: &mut [T]) {
        match self {
            Self::Sigmoid => T::logits(outputs, logits),
            Self::Tanh => T::tanh_inverse_all(outputs, logits),
            Self::Softplus => T::softplus_inverse_all(outputs, logits),
            Self::Relu | Self::Identity => logits[..outputs.len()].clone_from_slice(outputs),
        }
    }

    /// The slope that belongs to an output.
    #[inline(always)]
    pub(crate) fn slope_at<T: Sigmoid>(self, output: &T) -> T {
        match self {
            Self::Sigmoid => output.slope(),
            Self::Tanh => (output.one_like() - output) * &(output.one_like() + output),
            Self::Relu => output.step(),
            Self::Softplus => {
                let mut slope = [output.clone()];
                T::softplus_slopes(std::slice::from_ref(output), &mut slope);
                let [slope] = slope;
                slope
            }
            Self::Identity => output.one_like(),
        }
    }

    /// The same over a slice. With the choice outside the loop, that runs on SIMD.
    #[inline]
    pub(crate) fn slopes_at<T: Sigmoid>(self, outputs: &[T], slopes: &mut [T]) {
        match self {
            Self::Sigmoid => {
                slices::update(slopes, outputs, |slope, output| *slope = output.slope())
            }
            Self::Softplus => T::softplus_slopes(outputs, slopes),
            _ => slices::update(slopes, outputs, |slope, output| *slope = self.slope_at(output)),
        }
    }

    /// The second and third derivatives, from an output and its slope. ReLU's are those beside its kink.
    #[inline(always)]
    pub(crate) fn higher_derivatives<T: Ring>(
        self,
        output: &T,
        slope: &T,
        context: &T::Context,
    ) -> [T; 2] {
        let whole = |value| T::from_integer(value, context);
        match self {
            // σ'' = σ'(1 - 2σ) and σ''' = σ'(1 - 6σ').
            Self::Sigmoid => [
                (whole(1) - &(output.clone() + output)) * slope,
                (whole(1) - &(whole(6) * slope)) * slope,
            ],
            // With s = 1 - y²: -2ys and s(4 - 6s).
            Self::Tanh => [whole(-2) * output * slope, (whole(4) - &(whole(6) * slope)) * slope],
            // The slope is σ.
            Self::Softplus => {
                let second = (whole(1) - slope) * slope;
                [second.clone(), (whole(1) - slope - slope) * &second]
            }
            Self::Relu | Self::Identity => [whole(0), whole(0)],
        }
    }

    /// The steepest slope.
    pub(crate) fn lipschitz(self) -> f64 {
        if self == Self::Sigmoid { 0.25 } else { 1.0 }
    }

    /// The largest size of an output whose logit has at most this size.
    pub(crate) fn output_bound(self, logit: f64) -> f64 {
        match self {
            Self::Sigmoid => 1.0,
            Self::Tanh => logit.min(1.0),
            Self::Softplus => logit + std::f64::consts::LN_2,
            Self::Relu | Self::Identity => logit,
        }
    }

    /// The size of the random weights above a layer of these, times the root of its width.
    pub(crate) fn gain(self) -> f64 {
        match self {
            Self::Sigmoid => 2.0,
            Self::Relu | Self::Softplus => SQRT_2,
            Self::Tanh | Self::Identity => 1.0,
        }
    }

    /// To first order. A run may form a slope from its output, as y(1 - y) or 1 - y², which is off by
    /// the output's error however small the slope is.
    #[inline(always)]
    pub(crate) fn errors(self, at: Uncertain, roundoff: f64) -> ActivationErrors {
        let Uncertain { logit, output, slope, logit_error } = at;
        let own = FUNCTION_ROUNDINGS * roundoff * output.abs();
        let moved = slope * logit_error + own;
        match self {
            Self::Sigmoid => {
                ActivationErrors { output: moved, slope: moved + 2.0 * roundoff * slope }
            }
            Self::Tanh => ActivationErrors {
                output: moved,
                slope: 2.0 * output.abs() * moved + 2.0 * roundoff,
            },
            Self::Softplus => {
                let cut = if logit + logit_error > SOFTPLUS_THRESHOLD {
                    2.0 * (1.0 - slope)
                } else {
                    0.0
                };
                // JAX forms the slope as e^(z - y), and so rounds it at the size of z.
                let rounded = (FUNCTION_ROUNDINGS + 2.0 * logit.abs()) * roundoff;
                ActivationErrors {
                    output: moved + cut,
                    slope: slope * ((1.0 - slope) * logit_error + rounded) + cut,
                }
            }
            // Within twice its error of the kink, the unit may have been on or off.
            Self::Relu => {
                let is_unsure = logit.abs() < 2.0 * logit_error;
                let either = if is_unsure { 1.0 } else { 0.0 };
                ActivationErrors { output: logit_error * slope.max(either), slope: either }
            }
            Self::Identity => ActivationErrors { output: logit_error, slope: 0.0 },
        }
    }
}
