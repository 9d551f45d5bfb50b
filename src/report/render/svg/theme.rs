//! The sizes, colours and type of every figure.

use plotters::prelude::*;

/// What comes of drawing something.
pub type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;
/// A part of the picture.
pub type Area<'a> = DrawingArea<SVGBackend<'a>, plotters::coord::Shift>;

/// plotters places points on whole units, so it draws this many to a pixel to keep curves smooth.
pub const FINE: i32 = 5;
pub const WIDTH: i32 = 640 * FINE;
pub const HEIGHT: i32 = 400 * FINE;
/// Left of the plot, for the labels of its y axis.
pub const MARGIN: i32 = 80 * FINE;
pub const STROKE: u32 = 2 * FINE as u32;
pub const THIN_STROKE: u32 = STROKE / 2;
/// The radius of a mark.
pub const MARK: i32 = 5 * FINE;

pub const PAPER: RGBColor = RGBColor(0xff, 0xff, 0xff);
pub const INK: RGBColor = RGBColor(0x1f, 0x23, 0x28);
pub const GRID: RGBColor = RGBColor(0xe6, 0xe9, 0xed);
pub const GREY: RGBColor = RGBColor(0x8a, 0x94, 0x9e);
pub const ALARM: RGBColor = RGBColor(0xe5, 0x39, 0x35);
/// Mid tones, which stand out on white and on near black.
pub const PALETTE: [RGBColor; 12] = [
    RGBColor(0x2f, 0x81, 0xd8),
    RGBColor(0xe6, 0x8a, 0x00),
    RGBColor(0x1a, 0x9e, 0x77),
    RGBColor(0xc2, 0x5a, 0xb5),
    RGBColor(0x9c, 0x6b, 0x3f),
    RGBColor(0x22, 0xb5, 0xc9),
    RGBColor(0x7c, 0x6c, 0xe6),
    RGBColor(0x8f, 0xa8, 0x1e),
    RGBColor(0xe0, 0x60, 0x6e),
    RGBColor(0x5f, 0x7f, 0x8c),
    RGBColor(0xc9, 0xb0, 0x37),
    RGBColor(0x55, 0xc4, 0x5a),
];
/// Replaces the paper, ink and grid above.
pub const DARK_THEME: &str = r##"<style>@media (prefers-color-scheme: dark) {
[fill="#FFFFFF"] { fill: #14181d } [fill="#1F2328"] { fill: #e4e9ef }
[stroke="#1F2328"] { stroke: #a0aab5 } [stroke="#E6E9ED"] { stroke: #2a313a } }</style>"##;

pub fn font(pixels: i32) -> TextStyle<'static> {
    ("sans-serif", pixels * FINE).into_font().color(&INK)
}
