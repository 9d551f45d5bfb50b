//! What the outputs' misses cost.

use super::Activation;
use crate::math::linalg::slices;
use crate::math::matrix::{Matrix, View};
use crate::math::number::{Elementary, Sigmoid, ratio};
use num_rational::BigRational;
use std::borrow::Cow;

/// The cost of the outputs.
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
pub enum Loss {
    /// Half the sum of squared errors, the paper's (2.5)
    #[default]
    HalfSse,
    /// PyTorch's MSELoss
    Mse,
    /// PyTorch's BCEWithLogitsLoss
    Bce,
    /// PyTorch's CrossEntropyLoss
    CrossEntropy,
}

/// How a loss gathers its terms: PyTorch's `reduction`.
#[derive(
    Clone,
    Copy,
    Debug,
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
pub enum Averaging {
    /// Over the samples; under mse and bce, over the outputs too
    Mean,
    /// Of all terms
    Sum,
}

/// The factors that turn sums over the samples into E and its descent.
pub(crate) struct Factors {
    /// On the sum of the terms.
    pub cost: BigRational,
    /// On the residuals, pulled back.
    pub descent: BigRational,
}

impl Loss {
    /// Whether it is a sum of squares. The others take the last layer's logits.
    pub fn is_squared(self) -> bool {
        matches!(self, Self::HalfSse | Self::Mse)
    }

    pub(crate) fn factors(self, averaging: Averaging, samples: usize, outputs: usize) -> Factors {
        let terms = match (averaging, self) {
            (Averaging::Sum, _) => 1,
            (Averaging::Mean, Self::CrossEntropy) => samples as i64,
            (Averaging::Mean, _) => (samples * outputs) as i64,
        };
        let cost = if self == Self::HalfSse { ratio(1, 2 * terms) } else { ratio(1, terms) };
        let descent = if self == Self::Mse { ratio(2, terms) } else { ratio(1, terms) };
        Factors { cost, descent }
    }

    /// Adds the terms of some samples to `sum`, and writes their residuals: p - y, p - σ(z) or
    /// p - softmax(z). Each matrix has a row for each output; `spare` is room for as many numbers.
    #[inline(always)]
    pub(crate) fn residuals<T: Sigmoid>(
        self,
        outputs: &[T],
        targets: View<T>,
        residuals: &mut [T],
        spare: &mut [T],
        sum: &mut T,
    ) {
        let width = targets.cols;
        let rows =
            || (0..targets.rows).map(|row| (targets.row(row), row * width..(row + 1) * width));
        match self {
            Self::HalfSse | Self::Mse => {
                for (targets, own) in rows() {
                    slices::assign(&mut residuals[own.clone()], targets, &outputs[own], |p, y| {
                        p.clone() - y
                    });
                }
                slices::add_dot(sum, residuals, residuals);
            }
            // The term is softplus(z) - p z.
            Self::Bce => {
                T::softplus_all(outputs, spare, residuals);
                for (targets, own) in rows() {
                    for ((term, logit), target) in
                        spare[own.clone()].iter().zip(&outputs[own.clone()]).zip(targets)
                    {
                        *sum = term.clone() - &(target.clone() * logit) + sum;
                    }
                    slices::update(&mut residuals[own], targets, |y, p| *y = p.clone() - y);
                }
            }
            // The term is Σ p (ln Σ e^z - z), and its descent p - softmax(z) Σ p.
            Self::CrossEntropy => {
                let (per_sample, rest) = spare.split_at_mut(width);
                T::softmax_columns(View::new(targets.rows, width, outputs), residuals, per_sample);
                for (targets, own) in rows() {
                    slices::assign(
                        &mut rest[..width],
                        per_sample,
                        &outputs[own],
                        |log_sum, logit| log_sum.clone() - logit,
                    );
                    slices::add_dot(sum, targets, &rest[..width]);
                }
                per_sample.iter_mut().for_each(T::clear);
                rows().for_each(|(targets, _)| {
                    slices::update(per_sample, targets, |total, p| *total = p.clone() + total)
                });
                for (targets, own) in rows() {
                    slices::multiply(&mut residuals[own.clone()], per_sample);
                    slices::update(&mut residuals[own], targets, |y, p| *y = p.clone() - y);
                }
            }
        }
    }

    /// What is held against the targets, from the last layer's outputs: y, σ(z) or softmax(z).
    pub(crate) fn predictions(self, outputs: &Matrix<f64>) -> Cow<'_, Matrix<f64>> {
        if self.is_squared() {
            return Cow::Borrowed(outputs);
        }
        let mut predictions = outputs.clone();
        let mut spare = vec![0.0; outputs.values().len()];
        if self == Self::Bce {
            f64::activate(outputs.values(), predictions.values_mut(), &mut spare);
        } else {
            let sums = &mut spare[..outputs.cols()];
            f64::softmax_columns(outputs.view(), predictions.values_mut(), sums);
        }
        Cow::Owned(predictions)
    }

    /// The targets at which no term is negative. With others E may fall without end.
    pub(crate) fn target_range(self) -> std::ops::RangeInclusive<f64> {
        match self {
            Self::HalfSse | Self::Mse => f64::NEG_INFINITY..=f64::INFINITY,
            Self::Bce => 0.0..=1.0,
            Self::CrossEntropy => 0.0..=f64::INFINITY,
        }
    }

    /// A bound on how fast a residual, pulled back to the last logits, changes with them; for targets in [0, 1].
    pub(crate) fn curvature(self, output: Activation) -> f64 {
        match self {
            // The largest is 0.0771.
            Self::HalfSse | Self::Mse if output == Activation::Sigmoid => 0.08,
            Self::HalfSse | Self::Mse => 1.0,
            Self::Bce => 0.25,
            Self::CrossEntropy => 0.5,
        }
    }
}
