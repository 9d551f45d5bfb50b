//! A straight line through points, by least squares.

/// The k of r = r₀ e^(-kt), from the line through log r.
pub fn decay_rate(times: &[f64], distances: &[f64]) -> f64 {
    let mean = times.iter().sum::<f64>() / times.len() as f64;
    let mixed = |(time, distance): (&f64, &f64)| (time - mean) * (distance / distances[0]).ln();
    let covariance: f64 = times.iter().zip(distances).map(mixed).sum();
    let variance: f64 = times.iter().map(|time| (time - mean).powi(2)).sum();
    -covariance / variance
}
