//! Pictures of the paper's two runs.

use crate::jobs::paper::{Figures, Paths, Quantity};
use crate::report::{Figure, Style};

pub fn path_figures(figures: &Figures) -> [Figure; 2] {
    let Paths { backpropagation, overfly } = &figures.paths;
    let x_a = figures.get(Quantity::LocalMinimum).value;
    let x_b = figures.get(Quantity::GlobalMinimum).value;
    let last_step = overfly.last().map_or(0, |point| point.step) as f64;
    let level = |x: f64| [(0.0, x), (last_step, x)];
    let paths = Figure::new("Backpropagation and overfly from x = 3", "step", "x")
        .with(
            "backpropagation",
            Style::Line,
            (0..).map(f64::from).zip(backpropagation.iter().copied()),
        )
        .with("overfly", Style::Line, overfly.iter().map(|point| (point.step as f64, point.x)))
        .with("x_A", Style::Dashed, level(x_a))
        .with("x_B", Style::Dashed, level(x_b));
    let on_surface = backpropagation.iter().map(|&x| (x, 0.0));
    let flight =
        on_surface.clone().take(1).chain(overfly.iter().map(|point| (point.x, point.distance)));
    let off = Figure::new("The flight off Γ₀ and back", "x", "r, the distance from Γ₀")
        .with("backpropagation", Style::Line, on_surface)
        .with("overfly", Style::Line, flight)
        .with("A", Style::Points, [(x_a, 0.0)])
        .with("B", Style::Points, [(x_b, 0.0)]);
    [paths, off]
}
