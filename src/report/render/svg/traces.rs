//! Which lines of a plot run along each other.

use super::theme::STROKE;
use std::collections::HashSet;

/// A line hides another if it shares over one in so many of that one's squares. A crossing shares fewer.
const HIDING: usize = 2;

/// For each line so far, the squares of a stroke's width that it passes through.
#[derive(Default)]
pub struct Traces(Vec<HashSet<(i32, i32)>>);

impl Traces {
    /// Adds a line, which is broken at each `None`, and returns how many of the earlier ones it would hide.
    pub fn add(&mut self, points: impl Iterator<Item = Option<(i32, i32)>>) -> usize {
        let side = STROKE as i32;
        let points: Vec<_> = points.collect();
        let mut squares = HashSet::new();
        for pair in points.windows(2) {
            let [Some((x, y)), Some((to_x, to_y))] = *pair else { continue };
            let steps = (to_x - x).abs().max((to_y - y).abs()) / side + 1;
            let square = |step| {
                ((x + (to_x - x) * step / steps) / side, (y + (to_y - y) * step / steps) / side)
            };
            squares.extend((0..=steps).map(square));
        }
        let is_hidden =
            |earlier: &&HashSet<_>| HIDING * earlier.intersection(&squares).count() > earlier.len();
        let hidden = self.0.iter().filter(is_hidden).count();
        self.0.push(squares);
        hidden
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_hides_those_along_it_and_not_those_across() {
        let mut traces = Traces::default();
        let mut add = |points: &[(i32, i32)]| traces.add(points.iter().copied().map(Some));
        assert_eq!(add(&[(0, 500), (1000, 500)]), 0);
        assert_eq!(add(&[(0, 0), (1000, 1000)]), 0);
        assert_eq!(add(&[(0, 501), (300, 502), (1000, 501)]), 1);
        assert_eq!(add(&[(0, 500), (600, 500), (600, 0)]), 2);
    }
}
