//! What a picture shows, apart from how it is drawn.

/// A curve keeps about this many points.
const POINTS: usize = 1200;

/// How a series is drawn.
#[derive(Clone, Debug, PartialEq)]
pub enum Style {
    /// A curve, broken where a point is not finite.
    Line,
    /// A curve to compare against, such as a limit.
    Dashed,
    /// A curve with its points marked.
    Joined,
    /// Marks only.
    Points,
    /// Marks that show a failure.
    Alarm,
    /// Thin grey segments, from each point at an even place to the next.
    Contours,
    /// A text at each point.
    Labels(Vec<String>),
    /// A unit square around each point, shaded and labelled by its share from 0 to 1.
    Cells(Vec<f64>),
}

/// Points that belong together.
#[derive(Clone, Debug)]
pub struct Series {
    /// The name in the legend; an empty one is left out of it.
    pub label: String,
    /// How it is drawn.
    pub style: Style,
    /// The (x, y) pairs.
    pub points: Vec<(f64, f64)>,
}

/// One axis of a plot.
#[derive(Clone, Debug, Default)]
pub struct Axis {
    /// Its name.
    pub label: String,
    /// Whether it is logarithmic.
    pub logarithmic: bool,
    /// Names for the places 0, 1, … if it has no scale.
    pub categories: Vec<String>,
}

/// A plot.
#[derive(Clone, Debug, Default)]
pub struct Figure {
    /// What it shows.
    pub title: String,
    /// The horizontal axis.
    pub x: Axis,
    /// The vertical axis.
    pub y: Axis,
    /// What is drawn, in order.
    pub series: Vec<Series>,
}

impl Figure {
    pub(crate) fn new(title: &str, x: &str, y: &str) -> Self {
        let axis = |label: &str| Axis { label: label.into(), ..Axis::default() };
        Self { title: title.into(), x: axis(x), y: axis(y), series: Vec::new() }
    }

    pub(crate) fn log_x(mut self) -> Self {
        self.x.logarithmic = true;
        self
    }

    pub(crate) fn log_y(mut self) -> Self {
        self.y.logarithmic = true;
        self
    }

    /// Adds a series, unless it is empty. Long curves are thinned.
    pub(crate) fn with(
        mut self,
        label: &str,
        style: Style,
        points: impl IntoIterator<Item = (f64, f64)>,
    ) -> Self {
        let mut points: Vec<_> = points.into_iter().collect();
        if matches!(style, Style::Line | Style::Dashed) && points.len() > POINTS {
            points = thinned(&points);
        }
        if !points.is_empty() {
            self.series.push(Series { label: label.into(), style, points });
        }
        self
    }
}

/// The ends, and the lowest and the highest point of each stretch, so that no spike is lost.
fn thinned(points: &[(f64, f64)]) -> Vec<(f64, f64)> {
    let extremes = points.chunks(points.len().div_ceil(POINTS / 2)).flat_map(|stretch| {
        let height = |place: &usize| {
            let (_, y) = stretch[*place];
            y
        };
        let by_height = |a: &usize, b: &usize| height(a).total_cmp(&height(b));
        let mut places =
            [(0..stretch.len()).min_by(by_height), (0..stretch.len()).max_by(by_height)];
        places.sort();
        places.into_iter().flatten().map(|place| stretch[place])
    });
    points.first().copied().into_iter().chain(extremes).chain(points.last().copied()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_the_worst_point() {
        let points = (0..100_000).map(|i| (f64::from(i), if i == 54_321 { 9.0 } else { 1.0 }));
        let figure = Figure::new("", "", "").with("", Style::Line, points);
        assert!(figure.series[0].points.len() <= POINTS + 2);
        assert!(figure.series[0].points.contains(&(54_321.0, 9.0)));
    }
}
