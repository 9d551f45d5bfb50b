//! Entry-by-entry work on slices.

use crate::math::matrix::{Part, View, ViewMut, Write};
use crate::math::number::Ring;

/// Calls `change(out[i], a[i])` for every i.
#[inline(always)]
pub fn update<T: Ring>(out: &mut [T], a: &[T], change: impl Fn(&mut T, &T)) {
    T::vectorized(
        out.len(),
        #[inline(always)]
        move || out.iter_mut().zip(a).for_each(|(out, a)| change(out, a)),
    );
}

/// Sets `out[i]` to `value(a[i], b[i])` for every i.
#[inline(always)]
pub fn assign<T: Ring>(out: &mut [T], a: &[T], b: &[T], value: impl Fn(&T, &T) -> T) {
    T::vectorized(
        out.len(),
        #[inline(always)]
        move || out.iter_mut().zip(a).zip(b).for_each(|((out, a), b)| *out = value(a, b)),
    );
}

/// `out += factor * values`.
#[inline(always)]
pub fn add_scaled<T: Ring>(out: &mut [T], factor: &T, values: &[T]) {
    let factor = factor.clone();
    update(out, values, move |out, value| out.add_product(&factor, value));
}

/// `out[i] *= factors[i]`.
#[inline(always)]
pub fn multiply<T: Ring>(out: &mut [T], factors: &[T]) {
    update(out, factors, |out, factor| *out = factor.clone() * out);
}

/// `sum += a · b`.
#[inline(always)]
pub fn add_dot<T: Ring>(sum: &mut T, a: &[T], b: &[T]) {
    let out = ViewMut::of_row(std::slice::from_mut(sum));
    T::inner(out, View::of_row(a), View::of_row(b), Write::Add, Part::Whole);
}

/// The first entry that fails `test`. The usual answer, none, takes one SIMD pass.
#[inline(always)]
pub fn first_failing<T: Ring>(values: &[T], test: impl Fn(&T) -> bool) -> Option<usize> {
    let all = T::vectorized(
        values.len(),
        #[inline(always)]
        || values.iter().fold(true, |all, value| all & test(value)),
    );
    if all { None } else { values.iter().position(|value| !test(value)) }
}

/// a · b.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let mut sum = 0.0;
    add_dot(&mut sum, a, b);
    sum
}

/// The Euclidean length.
pub fn norm(values: &[f64]) -> f64 {
    dot(values, values).sqrt()
}

/// The root of the mean square.
pub fn rms(values: &[f64]) -> f64 {
    norm(values) / (values.len() as f64).sqrt()
}

/// a - b.
pub fn difference(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

/// `values *= factor`.
pub fn scale(values: &mut [f64], factor: f64) {
    values.iter_mut().for_each(|value| *value *= factor);
}

/// The largest of `values` and zero, or NaN if any is NaN.
pub fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values
        .into_iter()
        .fold(0.0, |most, value| if value > most || value.is_nan() { value } else { most })
}

/// The largest absolute value, or NaN if any is NaN.
pub fn max_norm(values: &[f64]) -> f64 {
    // The bits of absolute values are ordered as they are, with NaN on top, and compare in SIMD.
    f64::from_bits(f64::vectorized(
        values.len(),
        #[inline(always)]
        || values.iter().fold(0, |most, value| most.max(value.abs().to_bits() as i64)) as u64,
    ))
}

/// Where the absolute value is largest; NaN counts as largest.
pub fn place_of_largest(values: &[f64]) -> usize {
    (0..values.len())
        .rev()
        .max_by(|&a, &b| values[a].abs().total_cmp(&values[b].abs()))
        .unwrap_or(0)
}

/// The largest absolute difference, or NaN if any is NaN.
pub fn max_distance(a: &[f64], b: &[f64]) -> f64 {
    largest(a.iter().zip(b).map(|(a, b)| (a - b).abs()))
}
