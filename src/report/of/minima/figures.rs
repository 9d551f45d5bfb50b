//! Pictures of the cost around what was found.

use super::checks::kind_word;
use crate::base::words::significant;
use crate::dynamics::Problem;
use crate::jobs::minima::{BoxSearch, CriticalPoint, Finding, Kind, Minima};
use crate::math::number::Ring;
use crate::report::{Figure, Style};

const CURVE_POINTS: usize = 400;
const GRID: usize = 70;
const LEVELS: usize = 16;
/// The most digits of a contour's label, and the squares of the grid that it needs around it.
const LABEL_DIGITS: usize = 5;
const LABEL_ROOM: f64 = 8.0;
/// Samples times grid points past which no picture is drawn.
const PICTURE_WORK: usize = 200_000_000;

pub fn figures(found: &Minima, problem: &Problem) -> Vec<Figure> {
    if problem.require_floats().is_err() || problem.set().samples() * GRID * GRID > PICTURE_WORK {
        return Vec::new();
    }
    let points = &found.points;
    let mut middles =
        points.iter().map(CriticalPoint::middle).filter(|x| x.iter().all(|x| x.is_finite()));
    match &found.finding {
        Finding::Convex(_) => Vec::new(),
        _ if problem.shape().weights() == 1 => {
            curves(problem, points, middles.map(|x| x[0]).collect())
        }
        Finding::Box(search) => vec![map(problem, points, &search.best.to_flat(), Some(search))],
        _ => Vec::from_iter(middles.next_back().map(|best| map(problem, points, &best, None))),
    }
}

fn marked(
    figure: Figure,
    points: &[CriticalPoint],
    place: fn(&CriticalPoint) -> (f64, f64),
) -> Figure {
    let mark = |figure: Figure, kind| {
        let style = if kind == Kind::Undecided { Style::Alarm } else { Style::Points };
        figure.with(
            &kind_word(kind),
            style,
            points.iter().filter(|point| point.kind == kind).map(place),
        )
    };
    [Kind::Minimum, Kind::Maximum, Kind::Saddle, Kind::Undecided].into_iter().fold(figure, mark)
}

/// E over one weight, around the `places` of its points.
fn curves(problem: &Problem, points: &[CriticalPoint], places: Vec<f64>) -> Vec<Figure> {
    let mut network = problem.network();
    let low = places.iter().copied().reduce(f64::min).unwrap_or_default();
    let high = places.iter().copied().reduce(f64::max).unwrap_or_default();
    let mut curve = |title, from: f64, to: f64| {
        let line = (0..=CURVE_POINTS)
            .map(|i| from + (to - from) * i as f64 / CURVE_POINTS as f64)
            .map(|x| (x, network.cost_at(&[x])));
        let figure = Figure::new(title, &weight_name(problem, 0), "E").with("E", Style::Line, line);
        marked(figure, points, |point| (point.x[0].middle(), point.cost.middle()))
    };
    let scale = problem.feature_scales()[0];
    let near = if high > low { high - low } else { 4.0 * scale };
    let wide = (high - low).max(8.0 * scale);
    vec![
        curve("E near its certified points", low - 0.13 * near, high + 0.6 * near),
        curve("E over a wider range", low.min(0.0) - wide, high.max(0.0) + wide),
    ]
}

/// Contours over the first two weights: in the box if one was searched, and else around `best`.
fn map(
    problem: &Problem,
    points: &[CriticalPoint],
    best: &[f64],
    search: Option<&BoxSearch>,
) -> Figure {
    let mut network = problem.network();
    let radius = search.map(|search| f64::from_ratio(&search.radius, &()));
    let place = |axis: usize, index: f64| {
        let from = radius.map_or(best[axis] - 2.0, |radius| -radius);
        let to = radius.unwrap_or(best[axis] + 2.0);
        from + (to - from) * index / GRID as f64
    };
    let cost = |i: usize| {
        let moved = [place(0, (i % (GRID + 1)) as f64), place(1, (i / (GRID + 1)) as f64)];
        network.cost_at(&[&moved, &best[2..]].concat())
    };
    let heights: Vec<f64> = (0..(GRID + 1) * (GRID + 1)).map(cost).collect();
    let title = if best.len() == 2 {
        "Contours of E"
    } else {
        "Contours of E, the other weights at their best"
    };
    let placed = |&(i, j): &(f64, f64)| (place(0, i), place(1, j));
    let contours = contours(&heights);
    let lines = contours.iter().flat_map(|contour| &contour.segments).map(placed);
    let (texts, spots): (Vec<String>, Vec<(f64, f64)>) = labels(&contours).into_iter().unzip();
    let figure = Figure::new(title, &weight_name(problem, 0), &weight_name(problem, 1))
        .with("", Style::Contours, lines)
        .with("", Style::Labels(texts), spots.iter().map(placed));
    let is_unmarked = search.is_some_and(|search| search.on_edge || points.is_empty());
    marked(figure, points, |point| (point.x[0].middle(), point.x[1].middle())).with(
        "best found",
        Style::Points,
        is_unmarked.then_some((best[0], best[1])),
    )
}

/// A weight of the first layer by its feature, and by its unit if there are several.
fn weight_name(problem: &Problem, weight: usize) -> String {
    let set = problem.set();
    let features = set.features().len();
    let first = problem.shape().first();
    if weight >= first.weights.end {
        return format!("weight {}", weight + 1);
    }
    let feature = weight % features;
    let name = set.features()[feature].name();
    let own = match name.parse::<usize>() {
        _ if set.has_bias() && feature + 1 == features => "bias".into(),
        Ok(column) => format!("weight of column {column}"),
        Err(_) => format!("weight of {name}"),
    };
    if first.units > 1 { format!("{own} in unit {}", weight / features + 1) } else { own }
}

/// One level's lines, as the two ends of each segment in the grid's indices.
struct Contour {
    level: f64,
    segments: Vec<(f64, f64)>,
}

/// Each level's value, where its line is furthest from the edges and the other labels, if there is room.
fn labels(contours: &[Contour]) -> Vec<(String, (f64, f64))> {
    let is_distinct = |&digits: &usize| {
        let text = |contour: &Contour| significant(contour.level, digits);
        contours.windows(2).all(|pair| text(&pair[0]) != text(&pair[1]))
    };
    let digits = (3..LABEL_DIGITS).find(is_distinct).unwrap_or(LABEL_DIGITS);
    let mut labels: Vec<(String, (f64, f64))> = Vec::new();
    // From the outside in: the lowest rings are small, and the points are marked there.
    for Contour { level, segments } in contours.iter().skip(1).rev() {
        let room = |&(i, j): &(f64, f64)| {
            let to_edge = 2.0 * i.min(j).min(GRID as f64 - i).min(GRID as f64 - j);
            labels.iter().map(|(_, (x, y))| (i - x).hypot(j - y)).fold(to_edge, f64::min)
        };
        let freest = segments.iter().max_by(|a, b| room(a).total_cmp(&room(b)));
        if let Some(&spot) = freest.filter(|spot| room(spot) >= LABEL_ROOM) {
            labels.push((significant(*level, digits), spot));
        }
    }
    labels
}

/// A grid point, and its height above a level.
struct Corner {
    i: f64,
    j: f64,
    height: f64,
}

/// Segments of level lines through a square grid, in its indices, spaced by area and denser near the lowest.
fn contours(heights: &[f64]) -> Vec<Contour> {
    let mut sorted = heights.to_vec();
    let mut contours = Vec::new();
    sorted.sort_by(f64::total_cmp);
    for level in (1..LEVELS).map(|level| sorted[sorted.len() * level * level / (LEVELS * LEVELS)]) {
        let mut segments = Vec::new();
        for (i, j) in (0..GRID).flat_map(|i| (0..GRID).map(move |j| (i, j))) {
            let corners = [(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1), (i, j)].map(|(i, j)| {
                Corner { i: i as f64, j: j as f64, height: heights[j * (GRID + 1) + i] - level }
            });
            // A level crosses an even number of a square's edges, so the crossings pair up.
            for edge in
                corners.windows(2).filter(|edge| (edge[0].height < 0.0) != (edge[1].height < 0.0))
            {
                let share = edge[0].height / (edge[0].height - edge[1].height);
                segments.push((
                    edge[0].i + share * (edge[1].i - edge[0].i),
                    edge[0].j + share * (edge[1].j - edge[0].j),
                ));
            }
        }
        contours.push(Contour { level, segments });
    }
    contours
}
