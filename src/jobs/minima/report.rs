//! The report of `minima`, and its pictures.

use super::Minima;
use super::search::Space;
use crate::base::words::{brief, significant};
use crate::dynamics::Problem;
use crate::math::number::{Ring, decimal};
use crate::proof::certificate::{CriticalPoint, Ends, Kind};
use crate::report::{Check, Figure, Report, Style, Verdict};
use serde_json::json;

const CURVE_POINTS: usize = 400;
/// Digits that tell any two doubles apart: a proved distance is measured from the weights as shown.
const DOUBLE_DIGITS: usize = 17;
const GRID: usize = 70;
const LEVELS: usize = 16;
/// Samples times grid points past which no picture is drawn.
const PICTURE_WORK: usize = 200_000_000;

/// That a critical point lies within `distance` of the `weights` named.
pub fn point_check(kind: Kind, distance: f64, weights: &str) -> Check {
    let detail = format!(
        "{} lies within {} of {weights}, in each weight",
        kind_phrase(kind),
        brief(distance)
    );
    Check::new("point", Verdict::Proved, detail).with("distance", distance)
}

fn kind_phrase(kind: Kind) -> &'static str {
    ["a strict local minimum", "a strict local maximum", "a saddle", "an undecided region"]
        [kind as usize]
}

fn kind_word(kind: Kind) -> String {
    format!("{kind:?}").to_lowercase()
}

pub fn middle(ends: &Ends) -> f64 {
    ends.iter().map(|end| end.parse().unwrap_or(f64::NAN)).sum::<f64>() / 2.0
}

pub fn middles(point: &CriticalPoint) -> Vec<f64> {
    point.x.iter().map(middle).collect()
}

/// Both ends, with the digits that they share written once: 2.5104[5, 7].
fn compact([low, high]: &Ends) -> String {
    let places = |end: &str| end.split_once('.').map(|parts| parts.1.len());
    let (Some(a), Some(b)) = (places(low), places(high)) else {
        return if low == high { low.clone() } else { format!("[{low}, {high}]") };
    };
    let low = low.clone() + &"0".repeat(b.saturating_sub(a));
    let high = high.clone() + &"0".repeat(a.saturating_sub(b));
    match low.bytes().zip(high.bytes()).take_while(|pair| pair.0 == pair.1).count() {
        shared if shared == low.len() => low,
        shared if low[..shared].contains('.') && shared + 8 > low.len() => {
            format!("{}[{}, {}]", &low[..shared], &low[shared..], &high[shared..])
        }
        _ => format!("[{low}, {high}]"),
    }
}

impl Minima {
    /// Lists a point of the searched space, with the weight 0 on the other features.
    pub(super) fn list(&mut self, space: &Space, size: usize, point: &CriticalPoint) {
        self.points.push(CriticalPoint {
            x: space.padded(&point.x, size, ["0".into(), "0".into()]),
            ..point.clone()
        });
    }

    /// The report of `minima`.
    pub fn report(&self, problem: &Problem) -> Report {
        let mut report = problem.report("minima", Default::default());
        self.add_to(problem, &mut report);
        report
    }

    pub(crate) fn add_to(&self, problem: &Problem, report: &mut Report) {
        report.notes.extend_from_slice(&self.notes);
        report.checks.extend_from_slice(&self.checks);
        let listed = |point: &CriticalPoint| {
            let mut listed = json!(point);
            if point.kind == Kind::Undecided {
                listed["reason"] = json!(self.reason);
            }
            listed
        };
        report.set("critical_points", self.points.iter().map(listed).collect::<Vec<_>>());
        report.set("global", &self.global);
        let rows = self.points.iter().enumerate().flat_map(|(index, point)| {
            let lowest = self.global.as_ref().is_some_and(|global| global.point == Some(index));
            let head = [
                (index + 1).to_string(),
                format!("{}{}", if lowest { "global " } else { "" }, kind_word(point.kind)),
                compact(&point.cost),
            ];
            let heads = [head].into_iter().chain(std::iter::repeat_with(Default::default));
            heads.zip(&point.x).map(|([number, kind, cost], x)| [number, kind, cost, compact(x)])
        });
        report.add_table("Critical points", ["", "kind", "E", "weights"], rows);
        if let Some((radius, best, on_edge)) = &self.searched {
            report.set("box", decimal::text(radius));
            report.set("best", best);
            report.set("on_edge", on_edge);
            let rows = problem.set().features().iter().zip(best).map(|(column, &weight)| {
                [column.name().into(), significant(weight, DOUBLE_DIGITS)]
            });
            report.add_table("The best weights found", ["feature", "weight"], rows);
        }
        if problem.require_floats().is_ok() && problem.set().samples() * GRID * GRID <= PICTURE_WORK
        {
            report.figures.extend(self.figures(problem));
        }
    }

    fn marked(&self, figure: Figure, place: impl Fn(&CriticalPoint) -> (f64, f64)) -> Figure {
        [Kind::Minimum, Kind::Maximum, Kind::Saddle, Kind::Undecided].into_iter().fold(
            figure,
            |figure, kind| {
                let style = if kind == Kind::Undecided { Style::Alarm } else { Style::Points };
                figure.with(
                    &kind_word(kind),
                    style,
                    self.points.iter().filter(|point| point.kind == kind).map(&place),
                )
            },
        )
    }

    fn figures(&self, problem: &Problem) -> Vec<Figure> {
        let mut network = problem.network();
        let anchors: Vec<Vec<f64>> = self
            .points
            .iter()
            .map(middles)
            .filter(|x| x.iter().all(|x| x.is_finite()))
            .chain(self.searched.iter().map(|found| found.1.clone()))
            .collect();
        let scales = problem.feature_scales();
        if problem.shape().weights() == 1 {
            let (low, high) = anchors
                .iter()
                .map(|x| (x[0], x[0]))
                .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
                .unwrap_or_default();
            let mut curve = |title, from: f64, to: f64| {
                let points = (0..=CURVE_POINTS)
                    .map(|i| from + (to - from) * i as f64 / CURVE_POINTS as f64)
                    .map(|x| (x, network.cost_at(&[x])));
                self.marked(Figure::new(title, "x", "E").with("E", Style::Line, points), |point| {
                    (middles(point)[0], middle(&point.cost))
                })
            };
            let near = if high > low { high - low } else { 4.0 * scales[0] };
            let wide = (high - low).max(8.0 * scales[0]);
            return vec![
                curve("E near its certified points", low - 0.13 * near, high + 0.6 * near),
                curve("E over a wider range", low.min(0.0) - wide, high.max(0.0) + wide),
            ];
        }
        let Some(best) = anchors.last() else { return Vec::new() };
        let radius = self.searched.as_ref().map(|found| f64::from_ratio(&found.0, &()));
        let ranges = [0, 1]
            .map(|j| radius.map_or((best[j] - 2.0, best[j] + 2.0), |radius| (-radius, radius)));
        let place = |axis: usize, index: f64| {
            ranges[axis].0 + (ranges[axis].1 - ranges[axis].0) * index / GRID as f64
        };
        let mut cost = |i: usize| {
            network.cost_at(
                &[
                    &[place(0, (i % (GRID + 1)) as f64), place(1, (i / (GRID + 1)) as f64)],
                    &best[2..],
                ]
                .concat(),
            )
        };
        let heights: Vec<f64> = (0..(GRID + 1) * (GRID + 1)).map(&mut cost).collect();
        let title = if best.len() == 2 {
            "Contours of E"
        } else {
            "Contours of E, the other weights at their best"
        };
        let figure = Figure::new(title, "weight 1", "weight 2").with(
            "",
            Style::Contours,
            contours(&heights).into_iter().map(|(i, j)| (place(0, i), place(1, j))),
        );
        let figure = self.marked(figure, |point| (middles(point)[0], middles(point)[1]));
        vec![
            figure.with(
                "best found",
                Style::Points,
                self.searched
                    .as_ref()
                    .filter(|found| found.2 || self.points.is_empty())
                    .map(|_| (best[0], best[1])),
            ),
        ]
    }
}

/// Segments of level lines through a square grid, in its indices, spaced by area and denser near the lowest.
fn contours(heights: &[f64]) -> Vec<(f64, f64)> {
    let mut sorted = heights.to_vec();
    let mut segments = Vec::new();
    sorted.sort_by(f64::total_cmp);
    for level in (1..LEVELS).map(|level| sorted[sorted.len() * level * level / (LEVELS * LEVELS)]) {
        for (i, j) in (0..GRID).flat_map(|i| (0..GRID).map(move |j| (i, j))) {
            let corners = [(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1), (i, j)]
                .map(|(i, j)| (i as f64, j as f64, heights[j * (GRID + 1) + i] - level));
            // A level crosses an even number of a square's edges, so the crossings pair up.
            for edge in corners.windows(2).filter(|edge| (edge[0].2 < 0.0) != (edge[1].2 < 0.0)) {
                let share = edge[0].2 / (edge[0].2 - edge[1].2);
                segments.push((
                    edge[0].0 + share * (edge[1].0 - edge[0].0),
                    edge[0].1 + share * (edge[1].1 - edge[0].1),
                ));
            }
        }
    }
    segments
}
