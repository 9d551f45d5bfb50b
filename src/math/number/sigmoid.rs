//! The logistic function, as each kind of number computes it. The model decides where it is applied.

use super::Elementary;

/// Numbers with a sigmoid.
///
/// Over exact numbers σ and logit are opaque functions. The theorems use nothing of them but their
/// derivatives, which [`Dual`](super::Dual) supplies.
pub trait Sigmoid: Elementary {
    /// σ(z) and its slope σ(z)(1 - σ(z)), equations (2.1) and (2.2).
    fn sigmoid(&self) -> (Self, Self);

    /// The slope M(1 - M) that belongs to the output M.
    fn slope(&self) -> Self;

    /// ln(M / (1 - M)), equation (2.13).
    fn logit(&self) -> Self;

    /// [`Self::sigmoid`] over a slice.
    fn activate(logits: &[Self], outputs: &mut [Self], slopes: &mut [Self]) {
        for ((logit, output), slope) in logits.iter().zip(outputs).zip(slopes) {
            (*output, *slope) = logit.sigmoid();
        }
    }

    /// [`Self::logit`] over a slice.
    fn logits(outputs: &[Self], logits: &mut [Self]) {
        for (output, logit) in outputs.iter().zip(logits) {
            *logit = output.logit();
        }
    }

    /// The slope of softplus at each of its outputs.
    fn softplus_slopes(outputs: &[Self], slopes: &mut [Self]) {
        for (output, slope) in outputs.iter().zip(slopes) {
            *slope = output.softplus_inverse().sigmoid().0;
        }
    }
}
