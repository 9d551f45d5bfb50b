//! What a unit does to its logit. Whatever depends on that function is here.

use crate::math::number::{Ring, Sigmoid};

/// The function that a layer applies to each logit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Activation {
    /// σ(z) = 1 / (1 + e^-z), equation (2.1).
    #[default]
    Sigmoid,
}

impl Activation {
    /// Writes the output and the slope of each logit.
    #[inline]
    pub(crate) fn apply<T: Sigmoid>(self, logits: &[T], outputs: &mut [T], slopes: &mut [T]) {
        match self {
            Self::Sigmoid => T::activate(logits, outputs, slopes),
        }
    }

    /// Writes the logit of each output.
    #[inline]
    pub(crate) fn invert<T: Sigmoid>(self, outputs: &[T], logits: &mut [T]) {
        match self {
            Self::Sigmoid => T::logits(outputs, logits),
        }
    }

    /// The slope that belongs to an output.
    #[inline(always)]
    pub(crate) fn slope_at<T: Sigmoid>(self, output: &T) -> T {
        match self {
            Self::Sigmoid => output.slope(),
        }
    }

    /// The second and third derivatives, from an output and its slope.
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
                (whole(1) - &(whole(2) * output)) * slope,
                (whole(1) - &(whole(6) * slope)) * slope,
            ],
        }
    }

    /// The steepest slope.
    pub(crate) fn lipschitz(self) -> f64 {
        match self {
            Self::Sigmoid => 0.25,
        }
    }
}
