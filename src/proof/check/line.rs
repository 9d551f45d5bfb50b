//! One weight: every critical point on the line, and the infimum.

use super::curve::{Curve, End};
use super::finding::{Question, Statement};
use super::read::{Set, Stop, exact, precision, within};
use super::rejection::{Checked, Rejection, ensure};
use crate::proof::certificate::{CriticalPoint, Line, Piece, PieceShape, PointKind};
use num_rational::BigRational;

fn end(text: &str, infinity: &str) -> Checked<Option<BigRational>> {
    Ok(if text == infinity { None } else { Some(exact(text)?) })
}

/// The point's box, after checking its cost.
fn placed(curve: &Curve, point: &CriticalPoint, bits: u32) -> Checked<[Option<BigRational>; 2]> {
    let [[low, high]] = &point.x[..] else { return Err(Rejection::PointOffLine) };
    let from = end(low, "-inf")?;
    let to = end(high, "inf")?;
    ensure!(
        within(&curve.enclose(0, from.as_ref(), to.as_ref(), bits), &point.cost)?,
        Rejection::LineCost(low.clone())
    );
    Ok([from, to])
}

/// The critical points, and the infimum, which rests on them.
pub fn check(set: &Set, claim: &Line, stop: Stop) -> Vec<(Question, Checked<Statement>)> {
    if set.features.len() != 1 || set.targets.len() != 1 {
        return vec![(Question::CriticalPoints, Err(Rejection::NotOneWeight))];
    }
    let curve = Curve::of(set);
    let points = critical_points(&curve, claim, stop);
    let global = match points {
        Ok(_) if !stop() => infimum(&curve, claim),
        _ => Err(Rejection::RestsOnPoints),
    };
    vec![(Question::CriticalPoints, points), (Question::Global, global)]
}

/// One piece of the claim, with its ends read.
struct Span<'a> {
    curve: &'a Curve,
    index: usize,
    low: End<'a>,
    high: End<'a>,
    /// The precision for single points.
    fine: u32,
}

impl Span<'_> {
    fn slope_at(&self, x: End) -> Option<bool> {
        x.and_then(|x| self.curve.sign(1, Some(x), Some(x), self.fine))
    }

    /// Checks the piece's shape, and gives the kind of the critical point on it if there is one.
    fn kind(&self, piece: &Piece, bits: u32) -> Checked<Option<PointKind>> {
        let Self { curve, index, low, high, .. } = *self;
        let up = matches!(piece.shape, PieceShape::Rises | PieceShape::Convex);
        match piece.shape {
            PieceShape::Undecided => Ok(Some(PointKind::Undecided)),
            PieceShape::Rises | PieceShape::Falls => {
                ensure!(curve.sign(1, low, high, bits) == Some(up), Rejection::Slope(index));
                Ok(None)
            }
            PieceShape::Convex | PieceShape::Concave => {
                let before = self.slope_at(low);
                let after = self.slope_at(high);
                ensure!(
                    curve.sign(2, low, high, bits) == Some(up) && before.and(after).is_some(),
                    Rejection::Curvature(index)
                );
                Ok((before != after).then_some(if up {
                    PointKind::Minimum
                } else {
                    PointKind::Maximum
                }))
            }
        }
    }

    /// That the point's enclosure holds the piece's root, or all of an undecided piece.
    fn check_point(&self, point: &CriticalPoint) -> Checked {
        let Self { low, high, .. } = *self;
        let [from, to] = placed(self.curve, point, self.fine)?;
        let from = from.as_ref();
        let to = to.as_ref();
        let inner_high = to.into_iter().chain(high).min();
        let up = point.kind == PointKind::Minimum;
        let holds = match point.kind {
            PointKind::Undecided => from.max(low) == low && inner_high == high,
            _ => {
                from >= low
                    && to == inner_high
                    && from < to
                    && self.slope_at(from) == Some(!up)
                    && self.slope_at(to) == Some(up)
            }
        };
        ensure!(holds, Rejection::Enclosure { ends: point.x[0].clone(), piece: self.index });
        Ok(())
    }
}

fn critical_points(curve: &Curve, claim: &Line, stop: Stop) -> Checked<Statement> {
    ensure!(claim.pieces.last().is_some_and(|piece| piece.to == "inf"), Rejection::ShortLine);
    let fine = precision(claim.bits)?;
    let mut points = claim.critical_points.iter();
    let mut from: Option<BigRational> = None;
    for (index, piece) in claim.pieces.iter().enumerate().take_while(|_| !stop()) {
        let to = end(&piece.to, "inf")?;
        let bits = precision(piece.bits)?;
        let span = Span { curve, index, low: from.as_ref(), high: to.as_ref(), fine };
        ensure!(
            span.high.map_or(index + 1 == claim.pieces.len(), |high| span.low < Some(high)),
            Rejection::PieceOrder(index)
        );
        if let Some(kind) = span.kind(piece, bits)? {
            let point = points.next().filter(|point| point.kind == kind);
            span.check_point(point.ok_or(Rejection::UnlistedPoint(index))?)?;
        }
        from = to;
    }
    ensure!(points.next().is_none(), Rejection::SurplusPoints);
    Ok(Statement::LinePoints(claim.critical_points.clone()))
}

/// A cost that may be the infimum.
struct Candidate {
    /// The critical point that has it. `None` is a limit at ±∞.
    point: Option<usize>,
    /// Whether that point lies between finite ends.
    is_bounded: bool,
    low: BigRational,
    high: BigRational,
}

/// The minima and undecided regions, and the limits that E falls toward.
fn candidates(curve: &Curve, claim: &Line) -> Checked<Vec<Candidate>> {
    let mut candidates = Vec::new();
    let points = claim.critical_points.iter().enumerate();
    for (index, point) in points.filter(|(_, point)| point.kind != PointKind::Maximum) {
        let [from, to] = &point.x[0];
        let [low, high] = &point.cost;
        let is_bounded = end(from, "-inf")?.and(end(to, "inf")?).is_some();
        candidates.push(Candidate {
            point: Some(index),
            is_bounded,
            low: exact(low)?,
            high: exact(high)?,
        });
    }
    let limit = |right| Candidate {
        point: None,
        is_bounded: false,
        low: curve.limit(right),
        high: curve.limit(right),
    };
    let has_shape = |piece: Option<&Piece>, shape| piece.is_some_and(|piece| piece.shape == shape);
    candidates.extend(has_shape(claim.pieces.first(), PieceShape::Rises).then(|| limit(false)));
    candidates.extend(has_shape(claim.pieces.last(), PieceShape::Falls).then(|| limit(true)));
    Ok(candidates)
}

/// The infimum is the least of the candidates.
fn infimum(curve: &Curve, claim: &Line) -> Checked<Statement> {
    let candidates = candidates(curve, claim)?;
    // Whether one of the winners is certainly below all the rest.
    let beats = |wins: &dyn Fn(&Candidate) -> bool| {
        let best = candidates.iter().filter(|one| wins(one)).map(|one| &one.high).min();
        best.is_some_and(|best| candidates.iter().all(|other| wins(other) || *best < other.low))
    };
    let global = &claim.global;
    let low = exact(&global.cost[0])?;
    let high = exact(&global.cost[1])?;
    ensure!(
        candidates.iter().all(|one| one.low >= low)
            && candidates.iter().any(|one| one.high <= high),
        Rejection::Infimum
    );
    let holds = match (global.attained, global.point) {
        (Some(true), Some(only)) => {
            beats(&|one| one.point == Some(only))
                && claim.critical_points[only].kind == PointKind::Minimum
        }
        (Some(true), None) => beats(&|one| one.is_bounded),
        (Some(false), None) => beats(&|one| one.point.is_none()),
        (_, point) => point.is_none(),
    };
    ensure!(holds, Rejection::Attainment);
    Ok(Statement::Infimum(global.clone()))
}
