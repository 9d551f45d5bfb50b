//! The frame of a figure, and its series.

use super::legend::Legend;
use super::scale::{Scale, coordinate};
use super::theme::{
    ALARM, DARK_THEME, Drawn, FINE, GREY, GRID, HEIGHT, INK, MARGIN, MARK, PALETTE, PAPER, STROKE,
    THIN_STROKE, WIDTH, font,
};
use super::traces::Traces;
use crate::report::{Figure, Series, Style, printable};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

/// The most labels on an axis.
const TICKS: usize = 8;
const DASH: i32 = 6 * FINE;
const DASH_GAP: i32 = 5 * FINE;
const OVERLAID_DASH: i32 = 12 * FINE;
/// About the width of a letter in a label, and half its height.
const LABEL_LETTER: i32 = 6 * FINE;
/// The radii of a mark on a curve, and of the cross at a failure.
const JOINT: i32 = 3 * FINE;
const CROSS: i32 = 6 * FINE;
/// Half a cell's side, which leaves a gap to the next.
const HALF_CELL: f64 = 0.48;
/// A cell's opacity at a share of 0, and what a share of 1 adds. The label stays legible on both.
const FAINTEST: f64 = 0.06;
const SHADING: f64 = 0.7;

type Chart<'a, 'svg, 'axes> =
    ChartContext<'a, SVGBackend<'svg>, Cartesian2d<Scale<'axes>, Scale<'axes>>>;

impl Figure {
    /// The picture as SVG, which follows the reader's light or dark theme.
    pub fn to_svg(&self) -> String {
        let legend = Legend::of(&self.series);
        let mut svg = String::new();
        draw(self, &legend, &mut svg).expect("drawing into a string does not fail");
        let height = HEIGHT + legend.height;
        let size = |unit: i32| format!(r#"width="{}" height="{}""#, WIDTH / unit, height / unit);
        svg.replacen(&size(1), &size(FINE), 1).replacen("</svg>", &format!("{DARK_THEME}</svg>"), 1)
    }
}

/// The coordinates of each point of a series, where it can be drawn.
fn placed(figure: &Figure, series: &Series) -> impl Iterator<Item = Option<(f64, f64)>> + Clone {
    series.points.iter().map(|&(x, y)| coordinate(&figure.x, x).zip(coordinate(&figure.y, y)))
}

fn draw(figure: &Figure, legend: &Legend, svg: &mut String) -> Drawn {
    let size = (WIDTH as u32, (HEIGHT + legend.height) as u32);
    let root = SVGBackend::with_string(svg, size).into_drawing_area();
    root.fill(&PAPER)?;
    let (plot_area, legend_area) = root.split_vertically(HEIGHT);

    let points = figure.series.iter().flat_map(|series| placed(figure, series)).flatten();
    let x = Scale::around(&figure.x, points.clone().map(|(x, _)| x));
    let y = Scale::around(&figure.y, points.map(|(_, y)| y));
    let mut chart = ChartBuilder::on(&plot_area)
        .caption(printable(&figure.title), font(20))
        .margin(10 * FINE)
        .margin_right(24 * FINE)
        .x_label_area_size(44 * FINE)
        .y_label_area_size(MARGIN)
        .build_cartesian_2d(x, y)?;
    draw_grid(&mut chart, figure)?;

    let coloured = figure.series.iter().zip(colours(&figure.series));
    let mut traces = Traces::default();
    for ((series, colour), entry) in coloured.zip(&legend.entries) {
        let is_solid =
            matches!(series.style, Style::Line | Style::Joined) && !series.label.is_empty();
        let pixels =
            placed(figure, series).map(|point| point.map(|point| chart.backend_coord(&point)));
        let covered = if is_solid { traces.add(pixels) } else { 0 };
        draw_series(&mut chart, figure, series, colour, covered)?;
        if let Some(entry) = entry {
            entry.draw(&legend_area, series, colour)?;
        }
    }
    root.present()
}

fn draw_grid(chart: &mut Chart, figure: &Figure) -> Drawn {
    chart
        .configure_mesh()
        .x_desc(printable(&figure.x.label))
        .y_desc(printable(&figure.y.label))
        .x_labels(TICKS)
        .y_labels(TICKS)
        .label_style(font(15))
        .axis_desc_style(font(16))
        .light_line_style(TRANSPARENT)
        .max_light_lines(0)
        .set_all_tick_mark_size(5 * FINE)
        .bold_line_style(GRID.stroke_width(THIN_STROKE))
        .axis_style(INK.stroke_width(THIN_STROKE))
        .draw()
}

/// The colour of each series.
fn colours(series: &[Series]) -> impl Iterator<Item = RGBColor> {
    let mut palette = PALETTE.into_iter().cycle();
    let mut colour = GREY;
    series.iter().map(move |series| {
        colour = match series.style {
            Style::Alarm => ALARM,
            Style::Contours | Style::Labels(_) => GREY,
            // A series without a name continues the one before it.
            _ if series.label.is_empty() && colour != GREY => colour,
            _ => palette.next().unwrap_or(GREY),
        };
        colour
    })
}

/// A line that runs along `covered` earlier ones has gaps, in which those show.
fn draw_series(
    chart: &mut Chart,
    figure: &Figure,
    series: &Series,
    colour: RGBColor,
    covered: usize,
) -> Drawn {
    let points: Vec<_> = placed(figure, series).collect();
    let marks = points.iter().flatten().copied();
    let stretches = points
        .split(Option::is_none)
        .map(|stretch| stretch.iter().flatten().copied().collect::<Vec<_>>());
    let stroke = colour.stroke_width(STROKE);
    let line = |stretch| PathElement::new(stretch, stroke);
    let dashes = |stretch| DashedLineSeries::new(stretch, DASH, DASH_GAP, stroke);
    // Each further line covers one share of a longer period, so that all get about the same.
    let gapped = |stretch| {
        DashedLineSeries::new(stretch, OVERLAID_DASH, OVERLAID_DASH * covered as i32, stroke)
    };
    // It leads the eye across the gaps, and hides little of what lies below.
    let hairline = |stretch| PathElement::new(stretch, colour.stroke_width(THIN_STROKE / 2));
    let dot = |point, radius| Circle::new(point, radius, colour.filled());
    let segment = |ends| PathElement::new(ends, colour.stroke_width(THIN_STROKE));
    match &series.style {
        Style::Line | Style::Joined => {
            match covered {
                0 => chart.draw_series(stretches.map(line))?,
                _ => {
                    chart.draw_series(stretches.clone().map(hairline))?;
                    chart.draw_series(stretches.flat_map(gapped))?
                }
            };
            let joints = marks.filter(|_| series.style == Style::Joined);
            chart.draw_series(joints.map(|point| dot(point, JOINT)))?
        }
        Style::Labels(texts) => {
            let centred = font(13).pos(Pos::new(HPos::Center, VPos::Center));
            let label = |(point, text): (_, &String)| {
                let half_width = LABEL_LETTER * (text.chars().count() as i32 + 1) / 2;
                let corners = [(-half_width, -LABEL_LETTER), (half_width, LABEL_LETTER)];
                EmptyElement::at(point)
                    + Rectangle::new(corners, PAPER.filled())
                    + Text::new(printable(text), (0, 0), centred.clone())
            };
            chart.draw_series(marks.zip(texts).map(label))?
        }
        Style::Dashed => chart.draw_series(stretches.flat_map(dashes))?,
        Style::Points => chart.draw_series(marks.map(|point| dot(point, MARK)))?,
        Style::Alarm => chart.draw_series(marks.map(|point| Cross::new(point, CROSS, stroke)))?,
        Style::Contours => chart.draw_series(series.points.chunks(2).map(segment))?,
        Style::Cells(shares) => return draw_cells(chart, marks, shares, colour),
    };
    Ok(())
}

fn draw_cells(
    chart: &mut Chart,
    centres: impl Iterator<Item = (f64, f64)> + Clone,
    shares: &[f64],
    colour: RGBColor,
) -> Drawn {
    let cells = centres.zip(shares);
    chart.draw_series(cells.clone().map(|((x, y), share)| {
        let corners = [(x - HALF_CELL, y - HALF_CELL), (x + HALF_CELL, y + HALF_CELL)];
        Rectangle::new(corners, colour.mix(FAINTEST + SHADING * share).filled())
    }))?;
    let centred = font(16).pos(Pos::new(HPos::Center, VPos::Center));
    chart.draw_series(cells.map(|(centre, share)| {
        Text::new(format!("{:.0}%", 100.0 * share), centre, centred.clone())
    }))?;
    Ok(())
}
