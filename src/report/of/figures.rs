//! The pictures of the integrals that `verify`, `simulate` and `audit` share.

use crate::report::{Figure, Style};

/// The k of r = r₀ e^(-kt), by least squares on log r.
pub fn fitted_rate(times: &[f64], distances: &[f64]) -> f64 {
    let mean = times.iter().sum::<f64>() / times.len() as f64;
    let moments = |(time, distance): (&f64, &f64)| {
        ((time - mean) * (distance / distances[0]).ln(), (time - mean).powi(2))
    };
    let (mixed, square) = times
        .iter()
        .zip(distances)
        .map(moments)
        .fold((0.0, 0.0), |sum, next| (sum.0 + next.0, sum.1 + next.1));
    -mixed / square
}

fn curve<'a>(times: &'a [f64], values: &'a [f64]) -> impl Iterator<Item = (f64, f64)> + 'a {
    times.iter().copied().zip(values.iter().copied())
}

/// r(t) against the decay law, above the rounding floor.
pub fn decay_figure(times: &[f64], distances: &[f64], k: f64, floors: &[f64]) -> Figure {
    let law = curve(times, floors)
        .map(|(time, floor)| (time, distances[0] * (-k * (time - times[0])).exp(), floor));
    Figure::new("Distance from Γ₀", "t", "r")
        .log_y()
        .with("r(t)", Style::Line, curve(times, distances))
        .with(
            "r₀ e^(-kt)",
            Style::Dashed,
            law.filter(|point| point.1 > 0.01 * point.2).map(|point| (point.0, point.1)),
        )
        .with("rounding floor", Style::Dashed, curve(times, floors))
}

/// A measure against its limit, with the first failure marked.
pub fn drift_figure(title: &str, times: &[f64], drifts: &[f64], limits: &[f64]) -> Figure {
    let failure = curve(times, drifts)
        .zip(limits)
        .find(|(point, limit)| point.1 > **limit)
        .map(|found| found.0);
    Figure::new(title, "t", "size")
        .log_y()
        .with(
            "measured",
            if times.len() <= 40 { Style::Joined } else { Style::Line },
            curve(times, drifts).filter(|point| point.1 != 0.0),
        )
        .with("limit", Style::Dashed, curve(times, limits))
        .with("first failure", Style::Alarm, failure)
}
