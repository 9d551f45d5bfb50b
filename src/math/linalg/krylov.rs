//! A x = b by least residuals, from products with A alone: the generalised conjugate residual method.
//!
//! The directions are kept from one right-hand side to the next, so they come to act as a factorisation
//! of the part of A that matters.

use super::slices;
use crate::math::matrix::{Part, View, ViewMut, Write};
use crate::math::number::Ring;

/// Past so many directions, keeping a new one orthogonal costs several products.
const MOST_DIRECTIONS: usize = 400;
/// On long vectors there are fewer, to keep each set to 32 MB, but at least these.
const MOST_NUMBERS: usize = 1 << 22;
const FEWEST_DIRECTIONS: usize = 16;
/// A residual that keeps this share of its length is nearly the last direction again.
const STAGNATION: f64 = 0.9;
/// An image that keeps less than this share of its length is made orthogonal a second time.
const CANCELLATION: f64 = 0.01;

/// Directions U whose images A U are orthonormal, each set row after row.
#[derive(Clone, Debug)]
pub struct Krylov {
    dimension: usize,
    room: usize,
    directions: Vec<f64>,
    images: Vec<f64>,
}

impl Krylov {
    /// A solver for vectors of this length.
    pub fn new(dimension: usize) -> Self {
        let room = (MOST_NUMBERS / dimension).clamp(FEWEST_DIRECTIONS, MOST_DIRECTIONS);
        Self { dimension, room, directions: Vec::new(), images: Vec::new() }
    }

    /// The number of directions that are kept.
    pub fn directions(&self) -> usize {
        self.directions.len() / self.dimension
    }

    /// Makes ready for another A.
    pub fn forget(&mut self) {
        self.directions.clear();
        self.images.clear();
    }

    /// Turns b into x, and says whether every entry of the residual came within `accuracy`.
    pub fn solve<E>(
        &mut self,
        values: &mut [f64],
        accuracy: f64,
        mut product: impl FnMut(&[f64], &mut [f64]) -> Result<(), E>,
    ) -> Result<bool, E> {
        let mut residual = values.to_vec();
        values.fill(0.0);
        self.reduce(&mut residual, values);
        slices::scale(values, -1.0);
        let mut direction = residual.clone();
        let mut image = residual.clone();
        for _ in 0..self.room {
            if slices::max_norm(&residual) <= accuracy {
                return Ok(true);
            }
            product(&direction, &mut image)?;
            if !self.keep(&mut direction, &mut image) {
                break;
            }
            let share = slices::dot(&image, &residual);
            let before = slices::norm(&residual);
            slices::add_scaled(values, &share, &direction);
            slices::add_scaled(&mut residual, &-share, &image);
            let stagnates = slices::norm(&residual) > STAGNATION * before;
            direction.copy_from_slice(if stagnates { &image } else { &residual });
        }
        Ok(false)
    }

    /// Makes an image orthonormal to the others and keeps it, unless nothing is left of it.
    fn keep(&mut self, direction: &mut [f64], image: &mut [f64]) -> bool {
        if self.directions() == self.room {
            self.forget();
        }
        let before = slices::norm(image);
        self.reduce(image, direction);
        if slices::norm(image) < CANCELLATION * before {
            self.reduce(image, direction);
        }
        let factor = slices::norm(image).recip();
        if !factor.is_finite() {
            return false;
        }
        slices::scale(image, factor);
        slices::scale(direction, factor);
        self.images.extend(&*image);
        self.directions.extend(&*direction);
        true
    }

    /// Takes from `image` its part along the kept images, and from `direction` what gives that part.
    fn reduce(&self, image: &mut [f64], direction: &mut [f64]) {
        let count = self.directions();
        if count == 0 {
            return;
        }
        let images = View::new(count, self.dimension, &self.images);
        let directions = View::new(count, self.dimension, &self.directions);
        let mut shares = vec![0.0; count];
        f64::inner(
            ViewMut::of_row(&mut shares),
            View::of_row(image),
            images,
            Write::Set,
            Part::Whole,
        );
        slices::scale(&mut shares, -1.0);
        f64::combine(ViewMut::of_row(image), View::of_row(&shares), images, Write::Add);
        f64::combine(ViewMut::of_row(direction), View::of_row(&shares), directions, Write::Add);
    }
}
