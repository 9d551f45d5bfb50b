//! The Hessian of E, and what its signs say of a critical point.

use super::point::Kind;
use crate::math::linalg::{linear, slices};
use crate::math::matrix::{Matrix, Part, View, ViewMut, Write};
use crate::math::number::{Dual, Enclosure, Field, Interval64, Ring, Sigmoid};
use crate::model::Network;

/// The products of each two features, from which a perceptron's Hessian Σ f'' a aᵀ is one product.
pub struct FeaturePairs<T> {
    size: usize,
    /// A row for each pair j ≤ k, in that order.
    products: Matrix<T>,
}

fn upper_triangle(size: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..size).flat_map(move |j| (j..size).map(move |k| (j, k)))
}

impl<T: Ring + Copy + Default> FeaturePairs<T> {
    /// `features` has a row for each feature.
    pub fn of(features: View<T>) -> Self {
        let pairs: Vec<_> = upper_triangle(features.rows).collect();
        let products = Matrix::from_fn(pairs.len(), features.cols, |pair, sample| {
            let (j, k) = pairs[pair];
            *features.at(j, sample) * features.at(k, sample)
        });
        Self { size: features.rows, products }
    }

    /// The scratch space of [`Self::write_hessian`].
    pub fn scratch(&self) -> Vec<T> {
        vec![T::default(); self.products.rows()]
    }

    /// Σ curvature · a aᵀ over the samples a, into the first columns of `out`.
    #[inline]
    pub fn write_hessian(&self, curvatures: &[T], scratch: &mut [T], out: &mut Matrix<T>) {
        let curvatures = View::of_row(curvatures);
        T::inner(
            ViewMut::of_row(scratch),
            curvatures,
            self.products.view(),
            Write::Set,
            Part::Whole,
        );
        for ((j, k), &entry) in upper_triangle(self.size).zip(&*scratch) {
            out[(j, k)] = entry;
            out[(k, j)] = entry;
        }
    }

    /// The same as a new matrix.
    pub fn hessian(&self, curvatures: &[T]) -> Matrix<T> {
        let mut hessian = Matrix::filled(self.size, self.size, T::default());
        self.write_hessian(curvatures, &mut self.scratch(), &mut hessian);
        hessian
    }
}

/// The Hessian of E, by running the backward pass over dual numbers.
pub fn of_network<T: Sigmoid + Field>(
    network: &mut Network<Dual<T>>,
    weights: &[T],
    context: &T::Context,
) -> Matrix<T> {
    let mut entries = Vec::new();
    for moved in 0..weights.len() {
        let dual = |(index, weight): (usize, &T)| {
            Dual::new(weight.clone(), T::from_integer((index == moved).into(), context))
        };
        let along: Vec<Dual<T>> = weights.iter().enumerate().map(dual).collect();
        let mut descent = along.clone();
        network.descend(&along, &mut descent);
        entries.extend(descent.into_iter().map(|slope| -slope.rate));
    }
    Matrix::new(weights.len(), weights.len(), entries)
}

/// The kind of every Hessian in the enclosure, if F H Fᵀ is dominated by its diagonal.
pub fn inertia(hessian: &Matrix<Interval64>, frame: &Matrix<f64>) -> Option<Kind> {
    let frame = frame.map(|&x| Interval64::point(x));
    let half = linear::product(frame.view(), hessian.view(), &());
    let sign = |j: usize| {
        let mut row = vec![Interval64::default(); frame.rows()];
        row.iter_mut()
            .enumerate()
            .for_each(|(k, entry)| slices::add_dot(entry, half.row(j), frame.row(k)));
        row.iter()
            .enumerate()
            .fold(Interval64::default(), |sum, (k, entry)| {
                sum + &if j == k { *entry } else { entry.hull(&-*entry) }
            })
            .sign()
    };
    let signs: Vec<bool> = (0..frame.rows()).map(sign).collect::<Option<_>>()?;
    Some(match (signs.contains(&true), signs.contains(&false)) {
        (true, true) => Kind::Saddle,
        (true, false) => Kind::Minimum,
        (false, _) => Kind::Maximum,
    })
}
