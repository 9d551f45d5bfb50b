//! The legend below a plot.

use super::theme::{Area, Drawn, FINE, MARGIN, MARK, STROKE, WIDTH, font};
use crate::report::{Series, Style, printable};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

const ROW_HEIGHT: i32 = 20 * FINE;
/// How far the middle of an entry is above the bottom of its row.
const RAISE: i32 = 14 * FINE;
/// An entry's width: its sample and the gaps, and about this much for each character.
const SAMPLE_WIDTH: i32 = 44 * FINE;
const CHARACTER_WIDTH: i32 = 7 * FINE;

/// Where the entries go.
pub struct Legend {
    /// For each series, its entry if it has a label.
    pub entries: Vec<Option<Entry>>,
    pub height: i32,
}

/// Where one entry begins.
pub struct Entry {
    left: i32,
    middle: i32,
}

impl Legend {
    /// The entries flow from row to row.
    pub fn of(series: &[Series]) -> Self {
        let mut left = WIDTH;
        let mut height = 0;
        let mut place = |label: &str| {
            let width = SAMPLE_WIDTH + CHARACTER_WIDTH * label.chars().count() as i32;
            if left + width > WIDTH {
                left = MARGIN;
                height += ROW_HEIGHT;
            }
            let entry = Entry { left, middle: height - RAISE };
            left += width;
            entry
        };
        let entry = |series: &Series| (!series.label.is_empty()).then(|| place(&series.label));
        let entries = series.iter().map(entry).collect();
        Self { entries, height }
    }
}

impl Entry {
    /// A sample of the series, 20 pixels wide, and its label.
    pub fn draw(&self, area: &Area, series: &Series, colour: RGBColor) -> Drawn {
        let at = |pixels: i32| (self.left + pixels * FINE, self.middle);
        let stroke = colour.stroke_width(STROKE);
        let dash = |from, to| area.draw(&PathElement::new([at(from), at(to)], stroke));
        match series.style {
            Style::Points => area.draw(&Circle::new(at(10), MARK, colour.filled()))?,
            Style::Alarm => area.draw(&Cross::new(at(10), MARK, stroke))?,
            Style::Dashed => dash(0, 7).and(dash(13, 20))?,
            _ => dash(0, 20)?,
        }
        let style = font(15).pos(Pos::new(HPos::Left, VPos::Center));
        area.draw(&Text::new(printable(&series.label), at(27), style))
    }
}
