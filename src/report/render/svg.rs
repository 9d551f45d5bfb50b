//! Draws a figure with plotters.

use crate::base::words::significant;
use crate::report::{Figure, Series, Style, printable};
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, ValueFormatter};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use std::ops::Range;

/// plotters places points on whole units, so it draws this many to a pixel to keep curves smooth.
const FINE: i32 = 5;
const WIDTH: i32 = 640 * FINE;
const HEIGHT: i32 = 400 * FINE;
const MARGIN: i32 = 80 * FINE;
const LEGEND_ROW: i32 = 20 * FINE;
const STROKE: u32 = 2 * FINE as u32;
const PAPER: RGBColor = RGBColor(0xff, 0xff, 0xff);
const INK: RGBColor = RGBColor(0x1f, 0x23, 0x28);
const GRID: RGBColor = RGBColor(0xe6, 0xe9, 0xed);
const GREY: RGBColor = RGBColor(0x8a, 0x94, 0x9e);
const ALARM: RGBColor = RGBColor(0xe5, 0x39, 0x35);
/// Mid tones, which stand out on white and on near black.
const PALETTE: [(u8, u8, u8); 12] = [
    (0x2f, 0x81, 0xd8),
    (0xe6, 0x8a, 0x00),
    (0x1a, 0x9e, 0x77),
    (0xc2, 0x5a, 0xb5),
    (0x9c, 0x6b, 0x3f),
    (0x22, 0xb5, 0xc9),
    (0x7c, 0x6c, 0xe6),
    (0x8f, 0xa8, 0x1e),
    (0xe0, 0x60, 0x6e),
    (0x5f, 0x7f, 0x8c),
    (0xc9, 0xb0, 0x37),
    (0x55, 0xc4, 0x5a),
];
const DARK_THEME: &str = r##"<style>@media (prefers-color-scheme: dark) {
[fill="#FFFFFF"] { fill: #14181d } [fill="#1F2328"] { fill: #e4e9ef }
[stroke="#1F2328"] { stroke: #a0aab5 } [stroke="#E6E9ED"] { stroke: #2a313a } }</style>"##;

/// An axis over values that are already logarithms if it is logarithmic.
struct Axis<'a> {
    range: Range<f64>,
    logarithmic: bool,
    categories: &'a [String],
}

impl<'a> Axis<'a> {
    fn around(
        values: impl Iterator<Item = f64>,
        logarithmic: bool,
        categories: &'a [String],
    ) -> Self {
        let (low, high) = values
            .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), x| (low.min(x), high.max(x)));
        let (low, high) = if low <= high { (low, high) } else { (0.0, 1.0) };
        let margin = match high - low {
            _ if !categories.is_empty() => 0.5,
            span if span > (1e-12 * high.abs()).max(1e-200) => 0.04 * span,
            _ => 0.05 * high.abs().max(1.0),
        };
        Self { range: low - margin..high + margin, logarithmic, categories }
    }

    fn in_decades(&self) -> bool {
        self.logarithmic && self.range.end - self.range.start >= 2.0
    }
}

impl Ranged for Axis<'_> {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, limit: (i32, i32)) -> i32 {
        RangedCoordf64::from(self.range()).map(value, limit)
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let Range { start, end } = self.range();
        let most = hint.max_num_points().max(1);
        if !self.categories.is_empty() {
            (0..self.categories.len()).map(|place| place as f64).collect()
        } else if self.in_decades() {
            (start.ceil() as i32..=end as i32)
                .step_by(((end - start) / most as f64).ceil() as usize)
                .map(f64::from)
                .filter(|x| *x <= end)
                .collect()
        } else if self.logarithmic {
            let round = (start.floor() as i32..=end as i32).flat_map(|decade| {
                [1.0, 2.0, 5.0].map(|digit: f64| f64::from(decade) + digit.log10())
            });
            let round: Vec<f64> = round.filter(|x| self.range.contains(x)).collect();
            let even = || {
                RangedCoordf64::from(10f64.powf(start)..10f64.powf(end))
                    .key_points(most)
                    .into_iter()
                    .map(f64::log10)
                    .collect()
            };
            if round.len() >= 3 { round } else { even() }
        } else {
            RangedCoordf64::from(self.range()).key_points(hint)
        }
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

impl ValueFormatter<f64> for Axis<'_> {
    fn format_ext(&self, value: &f64) -> String {
        match self.categories.get(*value as usize) {
            Some(name) => printable(name),
            None if self.logarithmic => significant(10f64.powf(*value), 9),
            None if value.abs() < 1e-9 * (self.range.end - self.range.start) => "0".into(),
            None => significant(*value, 9),
        }
    }
}

pub fn draw(figure: &Figure) -> String {
    let mut svg = String::new();
    let height = paint(figure, &mut svg).expect("drawing into a string does not fail");
    let size = |unit: i32| format!(r#"width="{}" height="{}""#, WIDTH / unit, height / unit);
    svg.replacen(&size(1), &size(FINE), 1).replacen("</svg>", &format!("{DARK_THEME}</svg>"), 1)
}

fn font(size: i32) -> TextStyle<'static> {
    ("sans-serif", size * FINE).into_font().color(&INK)
}

/// Where each legend entry begins, flowing from row to row, and the height of all.
fn legend_places(figure: &Figure) -> (Vec<(i32, i32)>, i32) {
    let mut left = WIDTH;
    let mut rows = 0;
    let mut places = Vec::new();
    for series in figure.series.iter().filter(|series| !series.label.is_empty()) {
        let width = (44 + 7 * series.label.chars().count() as i32) * FINE;
        if left + width > WIDTH {
            (left, rows) = (MARGIN, rows + 1);
        }
        places.push((left, rows * LEGEND_ROW - 14 * FINE));
        left += width;
    }
    (places, rows * LEGEND_ROW)
}

/// Returns the height that it needed.
fn paint(figure: &Figure, svg: &mut String) -> Result<i32, DrawingAreaErrorKind<std::io::Error>> {
    let place = |&(x, y): &(f64, f64)| {
        let [x, y] = [(x, 0), (y, 1)]
            .map(|(value, axis)| if figure.logarithmic[axis] { value.log10() } else { value });
        (x.abs() < 1e200 && y.abs() < 1e200).then_some((x, y))
    };
    let all = || figure.series.iter().flat_map(|series| &series.points).filter_map(place);
    let x = Axis::around(all().map(|point| point.0), figure.logarithmic[0], &figure.categories[0]);
    let y = Axis::around(all().map(|point| point.1), figure.logarithmic[1], &figure.categories[1]);
    let (places, legend_height) = legend_places(figure);
    let root = SVGBackend::with_string(svg, (WIDTH as u32, (HEIGHT + legend_height) as u32))
        .into_drawing_area();
    root.fill(&PAPER)?;
    let (upper, legend) = root.split_vertically(HEIGHT);
    let mut builder = ChartBuilder::on(&upper);
    builder.caption(printable(&figure.title), font(20)).margin(10 * FINE).margin_right(24 * FINE);
    let mut chart =
        builder.x_label_area_size(44 * FINE).y_label_area_size(MARGIN).build_cartesian_2d(x, y)?;
    let mut mesh = chart.configure_mesh();
    mesh.x_desc(&figure.axes[0])
        .y_desc(&figure.axes[1])
        .x_labels(8)
        .y_labels(8)
        .label_style(font(15))
        .axis_desc_style(font(16));
    mesh.light_line_style(TRANSPARENT).max_light_lines(0).set_all_tick_mark_size(5 * FINE);
    mesh.bold_line_style(GRID.stroke_width(STROKE / 2))
        .axis_style(INK.stroke_width(STROKE / 2))
        .draw()?;
    let mut colours = PALETTE.iter().cycle().map(|&(r, g, b)| RGBColor(r, g, b));
    let mut colour = GREY;
    let mut places = places.into_iter();
    for series in &figure.series {
        colour = match series.style {
            Style::Alarm => ALARM,
            Style::Contours => GREY,
            // A series without a name continues the one before it.
            _ if series.label.is_empty() && colour != GREY => colour,
            _ => colours.next().unwrap_or(GREY),
        };
        let placed: Vec<Option<(f64, f64)>> = series.points.iter().map(place).collect();
        let stroke = colour.stroke_width(STROKE);
        let marks = placed.iter().flatten().copied();
        let stretches = placed
            .split(Option::is_none)
            .map(|stretch| stretch.iter().flatten().copied().collect::<Vec<_>>());
        match &series.style {
            Style::Line | Style::Joined => {
                chart.draw_series(stretches.map(|stretch| PathElement::new(stretch, stroke)))?
            }
            Style::Dashed => chart
                .draw_series(stretches.flat_map(|stretch| {
                    DashedLineSeries::new(stretch, 6 * FINE, 5 * FINE, stroke)
                }))?,
            Style::Points => chart.draw_series(
                marks.clone().map(|point| Circle::new(point, 5 * FINE, colour.filled())),
            )?,
            Style::Alarm => {
                chart.draw_series(marks.clone().map(|point| Cross::new(point, 6 * FINE, stroke)))?
            }
            Style::Contours => chart.draw_series(
                series
                    .points
                    .chunks(2)
                    .map(|segment| PathElement::new(segment, colour.stroke_width(STROKE / 2))),
            )?,
            Style::Cells(shares) => {
                let cells = || marks.clone().zip(shares);
                chart.draw_series(cells().map(|((x, y), share)| {
                    Rectangle::new(
                        [(x - 0.48, y - 0.48), (x + 0.48, y + 0.48)],
                        colour.mix(0.06 + 0.7 * share).filled(),
                    )
                }))?;
                let centred = font(16).pos(Pos::new(HPos::Center, VPos::Center));
                chart.draw_series(cells().map(|(point, share)| {
                    Text::new(format!("{:.0}%", 100.0 * share), point, centred.clone())
                }))?
            }
        };
        if series.style == Style::Joined {
            chart.draw_series(marks.map(|point| Circle::new(point, 3 * FINE, colour.filled())))?;
        }
        if let Some(place) = (!series.label.is_empty()).then(|| places.next()).flatten() {
            draw_entry(&legend, series, place, colour)?;
        }
    }
    root.present().map(|()| HEIGHT + legend_height)
}

fn draw_entry(
    legend: &DrawingArea<SVGBackend, plotters::coord::Shift>,
    series: &Series,
    (left, middle): (i32, i32),
    colour: RGBColor,
) -> Result<(), DrawingAreaErrorKind<std::io::Error>> {
    let at = |pixels: i32| (left + pixels * FINE, middle);
    let stroke = colour.stroke_width(STROKE);
    let dash = |from, to| legend.draw(&PathElement::new([at(from), at(to)], stroke));
    match series.style {
        Style::Points => legend.draw(&Circle::new(at(10), 5 * FINE, colour.filled()))?,
        Style::Alarm => legend.draw(&Cross::new(at(10), 5 * FINE, stroke))?,
        Style::Dashed => dash(0, 7).and(dash(13, 20))?,
        _ => dash(0, 20)?,
    }
    legend.draw(&Text::new(
        printable(&series.label),
        at(27),
        font(15).pos(Pos::new(HPos::Left, VPos::Center)),
    ))
}
