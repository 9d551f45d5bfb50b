//! The conservation laws that bind the weights. `proofs/derivations.md` derives them.
//!
//! Each is a constraint F(θ, g) = 0 on the gradient g of any batch, with F linear in g. The flow then
//! keeps Q(θ) = F(θ, θ), times e^(-λt) if F does not depend on θ, and else times e^(-2λt).

use super::{Activation, Layer, Loss, Model};
use crate::math::linalg::slices;
use crate::math::matrix::{Part, View, ViewMut, Write};
use crate::math::number::Ring;

/// A family of laws.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum LawKind {
    /// W₁v, for each v with vᵀD = 0.
    NullSpace,
    /// |w_in|² - |w_out|² of each ReLU unit, and W_in W_inᵀ - W_outᵀ W_out of an identity layer.
    Balance,
    /// The sum of the last layer's rows, under the cross-entropy.
    SoftmaxSum,
}

/// The laws of one family at one layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Law {
    /// The family.
    pub kind: LawKind,
    /// The layer, from 0.
    pub layer: usize,
    /// The number of its quantities that are independent of each other.
    pub count: usize,
}

impl Law {
    /// The degree of its quantities in the weights, which is the multiple of λ at which they decay.
    pub fn degree(&self) -> u8 {
        if self.kind == LawKind::Balance { 2 } else { 1 }
    }
}

/// The two sides of a balance, which are equal for a gradient.
pub(crate) struct Sides<T> {
    pub incoming: Vec<T>,
    pub outgoing: Vec<T>,
}

fn matrix<'a, T>(layer: &Layer, weights: &'a [T]) -> View<'a, T> {
    View::new(layer.units, layer.inputs, &weights[layer.weights.clone()])
}

impl Model {
    /// Its laws, on data with so many independent v for which vᵀD = 0.
    pub fn laws(&self, null_vectors: usize) -> Vec<Law> {
        let layers = self.shape().layers();
        let mut laws =
            vec![Law { kind: LawKind::NullSpace, layer: 0, count: layers[0].units * null_vectors }];
        for (layer, activation) in self.hidden_activations().iter().enumerate() {
            let units = layers[layer].units;
            let count = match activation {
                Activation::Relu => units,
                // The symmetric matrices of the rank that W_in and W_out together can have.
                Activation::Identity => {
                    let rank = units.min(layers[layer].inputs + layers[layer + 1].units);
                    rank * units - rank * (rank - 1) / 2
                }
                _ => 0,
            };
            laws.push(Law { kind: LawKind::Balance, layer, count });
        }
        if self.loss() == Loss::CrossEntropy {
            let layer = layers.len() - 1;
            laws.push(Law { kind: LawKind::SoftmaxSum, layer, count: layers[layer].inputs });
        }
        laws.retain(|law| law.count > 0);
        laws
    }

    /// The sum of the last layer's rows of `change`, which has a number for each weight.
    pub(crate) fn row_sums<T: Ring>(&self, change: &[T], zero: &T) -> Vec<T> {
        let layer = &self.shape().layers()[self.shape().layers().len() - 1];
        let mut sums = vec![zero.clone(); layer.inputs];
        for row in change[layer.weights.clone()].chunks(layer.inputs) {
            sums.iter_mut().zip(row).for_each(|(sum, entry)| *sum = entry.clone() + sum);
        }
        sums
    }

    /// <w_in, g_in> and <w_out, g_out> of each unit of a hidden layer, with g = `change`. For an identity
    /// layer, G_in W_inᵀ and W_outᵀ G_out.
    pub(crate) fn balance<T: Ring>(
        &self,
        layer: usize,
        weights: &[T],
        change: &[T],
        zero: &T,
    ) -> Sides<T> {
        let own = &self.shape().layers()[layer];
        let above = &self.shape().layers()[layer + 1];
        let units = own.units;
        let has_pairs = self.activation(layer) == Activation::Identity;
        let mut incoming = vec![zero.clone(); if has_pairs { units * units } else { units }];
        let mut outgoing = incoming.clone();
        let weights_out = matrix(above, weights).columns(0..units);
        let change_out = matrix(above, change).columns(0..units);
        if has_pairs {
            let out = ViewMut::new(units, units, &mut incoming);
            T::inner(out, matrix(own, change), matrix(own, weights), Write::Set, Part::Whole);
            T::combine(
                ViewMut::new(units, units, &mut outgoing),
                weights_out.transposed(),
                change_out,
                Write::Set,
            );
            return Sides { incoming, outgoing };
        }
        for (unit, sum) in incoming.iter_mut().enumerate() {
            slices::add_dot(sum, matrix(own, weights).row(unit), matrix(own, change).row(unit));
        }
        for row in 0..above.units {
            for ((sum, weight), change) in
                outgoing.iter_mut().zip(weights_out.row(row)).zip(change_out.row(row))
            {
                sum.add_product(weight, change);
            }
        }
        Sides { incoming, outgoing }
    }
}
