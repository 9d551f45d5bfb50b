//! Draws a figure with plotters.

mod legend;
mod plot;
mod scale;
mod theme;
mod traces;
