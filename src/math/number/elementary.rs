//! The functions that activations and losses are made of, beside the sigmoid.

use super::Ring;
use crate::math::matrix::View;

/// Numbers with tanh, softplus, a step and a softmax.
///
/// Over exact numbers these are opaque functions, which keep only the algebraic relations that the
/// theorems use: tanh' = 1 - tanh², softplus' = σ, and shares that sum to 1.
pub trait Elementary: Ring {
    /// 1, as a number like this one.
    fn one_like(&self) -> Self;

    /// tanh z and its slope.
    fn tanh_with_slope(&self) -> (Self, Self);

    /// The z whose tanh this is.
    fn tanh_inverse(&self) -> Self;

    /// ln(1 + e^z) and its slope σ(z).
    fn softplus(&self) -> (Self, Self);

    /// The z whose softplus this is.
    fn softplus_inverse(&self) -> Self;

    /// 1 above zero, and else 0: the slope of ReLU, as PyTorch takes it.
    fn step(&self) -> Self;

    /// Returns ln Σ e^z, and writes each share e^z / Σ e^z.
    fn softmax(logits: &[Self], shares: &mut [Self]) -> Self;

    /// [`Self::tanh_with_slope`] over a slice.
    fn tanh_all(logits: &[Self], outputs: &mut [Self], slopes: &mut [Self]) {
        for ((logit, output), slope) in logits.iter().zip(outputs).zip(slopes) {
            (*output, *slope) = logit.tanh_with_slope();
        }
    }

    /// [`Self::softplus`] over a slice.
    fn softplus_all(logits: &[Self], outputs: &mut [Self], slopes: &mut [Self]) {
        for ((logit, output), slope) in logits.iter().zip(outputs).zip(slopes) {
            (*output, *slope) = logit.softplus();
        }
    }

    /// [`Self::tanh_inverse`] over a slice.
    fn tanh_inverse_all(outputs: &[Self], logits: &mut [Self]) {
        outputs.iter().zip(logits).for_each(|(output, logit)| *logit = output.tanh_inverse());
    }

    /// [`Self::softplus_inverse`] over a slice.
    fn softplus_inverse_all(outputs: &[Self], logits: &mut [Self]) {
        outputs.iter().zip(logits).for_each(|(output, logit)| *logit = output.softplus_inverse());
    }

    /// [`Self::softmax`] of each column. `shares` is laid out as `logits`, and `sums` has one for each column.
    fn softmax_columns(logits: View<Self>, shares: &mut [Self], sums: &mut [Self]) {
        for (col, sum) in sums.iter_mut().enumerate().take(logits.cols) {
            let column: Vec<Self> =
                (0..logits.rows).map(|row| logits.at(row, col).clone()).collect();
            let mut own = column.clone();
            *sum = Self::softmax(&column, &mut own);
            for (row, share) in own.into_iter().enumerate() {
                shares[row * logits.cols + col] = share;
            }
        }
    }
}

/// The softmax of numbers that stand for reals. Any `shift` gives the same; the largest logit avoids overflow.
pub(super) fn shifted_softmax<T: Ring>(
    logits: &[T],
    shift: T,
    shares: &mut [T],
    exp: impl Fn(T) -> T,
    ln: impl Fn(&T) -> T,
) -> T {
    let mut sum = shift.clone();
    sum.clear();
    for logit in logits {
        sum = sum + &exp(logit.clone() - &shift);
    }
    let log_sum = ln(&sum);
    for (share, logit) in shares.iter_mut().zip(logits) {
        *share = exp(logit.clone() - &shift - &log_sum);
    }
    shift + &log_sum
}

/// The softmax of exact numbers: `opaque(i)` for each share but the last, which completes their sum to `one`.
pub(super) fn opaque_shares<T: Ring>(shares: &mut [T], one: T, opaque: impl Fn(usize) -> T) {
    let (last, others) = shares.split_last_mut().expect("a softmax has an entry");
    *last = one;
    for (index, share) in others.iter_mut().enumerate() {
        *share = opaque(index);
        *last = last.clone() - share;
    }
}
