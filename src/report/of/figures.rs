//! The pictures of the integrals that `verify`, `simulate` and `audit` share.

use crate::report::{Figure, Style};

/// The law is drawn down to this share of the rounding floor.
const SHOWN_BELOW_FLOOR: f64 = 0.01;
/// The floor is drawn if r comes within this factor of it. Further down it would flatten the run.
const NEAR_FLOOR: f64 = 100.0;
/// A curve of up to so many points has a mark at each.
const MARKED_POINTS: usize = 40;

fn curve<'a>(times: &'a [f64], values: &'a [f64]) -> impl Iterator<Item = (f64, f64)> + 'a {
    times.iter().copied().zip(values.iter().copied())
}

/// The share of the integrals that is left at the time t, under this weight decay.
pub fn decay_law(decay: f64) -> &'static str {
    if decay > 0.0 { "e^(-(k+λ)t)" } else { "e^(-kt)" }
}

/// r(t) against the decay law, above the rounding floor.
pub fn decay_figure(
    times: &[f64],
    distances: &[f64],
    k: f64,
    decay: f64,
    floors: &[f64],
) -> Figure {
    let law = |time: f64| distances[0] * (-(k + decay) * (time - times[0])).exp();
    let shown = curve(times, floors).filter(|&(time, floor)| law(time) > SHOWN_BELOW_FLOOR * floor);
    let nears_floor = distances.iter().zip(floors).any(|(r, floor)| *r <= NEAR_FLOOR * floor);
    Figure::new("Distance from Γ₀", "t", "r")
        .log_y()
        .with("r(t)", Style::Line, curve(times, distances))
        .with(
            &format!("r₀ {}", decay_law(decay)),
            Style::Dashed,
            shown.map(|(time, _)| (time, law(time))),
        )
        .with("rounding floor", Style::Dashed, curve(times, floors).filter(|_| nears_floor))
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
            if times.len() <= MARKED_POINTS { Style::Joined } else { Style::Line },
            curve(times, drifts).filter(|point| point.1 != 0.0),
        )
        .with("limit", Style::Dashed, curve(times, limits))
        .with("first failure", Style::Alarm, failure)
}

/// E along a run.
pub fn cost_figure(title: &str, style: Style, times: &[f64], costs: &[f64]) -> Figure {
    Figure::new(title, "t", "E").with("", style, curve(times, costs))
}
