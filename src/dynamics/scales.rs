//! What suits a problem's data: the cost of a step, a safe length for it, and a random start.

use super::Problem;
use crate::base::random::Random;
use crate::math::linalg::slices;
use crate::math::matrix::{View, Write};
use crate::math::number::Ring;
use crate::model::{Activation, Samples};

/// Products with each weight: one forward, and two backward.
const PASSES: usize = 3;
/// The multiplications that an activation takes as long as.
const ACTIVATION_WORK: usize = 40;
/// Steps of the power method toward the largest singular value of D, of which a digit is enough.
const POWER_STEPS: usize = 20;
/// No logit of a random start is larger, so that no sample starts saturated.
const LARGEST_LOGIT: f64 = 4.0;

impl Problem {
    /// Multiplications in one evaluation of the field.
    pub(crate) fn work(&self, dissipating: bool) -> usize {
        let rank = self.reduction().rank();
        let units = self.shape().layers().iter().map(|layer| layer.units).sum::<usize>();
        let fit = if dissipating { self.layer_size() * rank * (rank + 6) / 2 } else { 0 };
        self.set().samples() * (PASSES * self.shape().weights() + ACTIVATION_WORK * units) + fit
    }

    /// h₀, a step at which Euler's method descends: the inverse of a bound on the curvature of E.
    ///
    /// For a perceptron with targets in [0, 1] the bound 0.08 s² holds, s being the largest singular
    /// value of D. With hidden layers it is a rule of thumb.
    pub fn safe_step(&self) -> f64 {
        let Samples { features, targets } = &**self.samples();
        let mut random = Random::new(0, 0);
        let mut direction: Vec<f64> = (0..features.rows()).map(|_| random.normal()).collect();
        let mut image = vec![0.0; features.samples()];
        let mut square = 0.0;
        for _ in 0..POWER_STEPS {
            let length = slices::norm(&direction).max(f64::MIN_POSITIVE);
            slices::scale(&mut direction, length.recip());
            features.combine(View::of_row(&direction), &mut image, Write::Set);
            square = slices::dot(&image, &image);
            features.inner(View::of_row(&image), &mut direction);
        }
        let upper = self.shape().layers()[1..]
            .iter()
            .map(|layer| layer.inputs * features.samples())
            .max()
            .unwrap_or(0);
        let reach = slices::largest(
            (0..targets.rows()).flat_map(|row| targets.row(row)).map(|p| (2.0 * p - 1.0).abs()),
        );
        let model = self.model();
        let factor = f64::from_ratio(&model.factors(features.samples()).descent, &());
        let reach = if model.output() == Activation::Sigmoid { reach.max(1.0) } else { 1.0 };
        let curvature =
            model.loss().curvature(model.output()) * factor * (square + upper as f64) * reach
                + model.decay();
        if curvature > 0.0 { curvature.recip() } else { 1.0 }
    }

    /// The largest absolute value of each feature.
    pub(crate) fn feature_sizes(&self) -> Vec<f64> {
        let features = &self.samples().features;
        (0..features.rows())
            .map(|row| slices::largest(features.row(row).map(|x| x.abs())))
            .collect()
    }

    /// For each feature, the weight that keeps its part of the logits within 1.
    pub(crate) fn feature_scales(&self) -> Vec<f64> {
        self.feature_sizes()
            .iter()
            .map(|&size| if size > 0.0 { size.recip() } else { 1.0 })
            .collect()
    }

    /// Random weights, scaled so that the first layer's logits have rms 1 and none passes 4.
    pub fn random_weights(&self, random: &mut Random) -> Vec<f64> {
        let sizes = self.feature_sizes();
        let first = self.shape().first();
        let mut draw = |size: f64| if size > 0.0 { random.normal() / size } else { 0.0 };
        let mut weights: Vec<f64> =
            sizes.iter().cycle().take(first.weights.end).map(|&size| draw(size)).collect();
        let logits = self.first_logits(&weights);
        let size = slices::rms(&logits).max(slices::max_norm(&logits) / LARGEST_LOGIT);
        slices::scale(&mut weights, if size > 0.0 { size.recip() } else { 0.0 });
        for (layer, below) in
            self.shape().layers()[1..].iter().zip(self.model().hidden_activations())
        {
            weights.extend(
                layer.weights.clone().map(|_| draw((layer.inputs as f64).sqrt() / below.gain())),
            );
        }
        weights
    }

    /// Moves the logits of a state off Γ₀, by a random vector of the kernel with this rms.
    pub fn perturb(&self, state: &mut [f64], rms: f64, random: &mut Random) {
        if rms > 0.0 && self.integrals() > 0 {
            let mut offset: Vec<f64> = (0..self.layer_size()).map(|_| random.normal()).collect();
            self.subspace().project_on_kernel(&mut offset);
            slices::add_scaled(
                state,
                &(rms * (offset.len() as f64).sqrt() / slices::norm(&offset)),
                &offset,
            );
        }
    }
}
