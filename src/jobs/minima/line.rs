//! One weight: every critical point on the whole real line, and the infimum.

use super::curve::Curve;
use super::ends::{DOUBLE_BITS, End, Ends, bits_for, decimals};
use super::found::{Finding, LineSearch, Minima, Undecided};
use super::point::{CriticalPoint, Global, Kind};
use super::refine;
use super::segments::{Isolator, MOST_DECIMALS, Segment};
use super::settings::Settings;
use super::sigmoid::SigmoidPerceptron;
use super::witness::{LineProof, Piece, PieceShape, Proof, Witness};
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::math::number::IntervalMp;
use rayon::prelude::*;

/// The segment's critical point if it has one, and the precision that checks it.
fn critical_point(
    isolator: &Isolator,
    segment: &Segment,
    digits: i32,
    progress: &Progress,
) -> Result<Option<(CriticalPoint, u32)>> {
    let places = digits + 1 + decimals(&isolator.narrowest).max(0);
    let kind = match (segment.shape, &segment.from, &segment.to) {
        (PieceShape::Undecided, ..) => Kind::Undecided,
        (PieceShape::Convex | PieceShape::Concave, Some(from), Some(to))
            if from.rising != to.rising =>
        {
            if to.rising {
                Kind::Minimum
            } else {
                Kind::Maximum
            }
        }
        _ => return Ok(None),
    };
    let (x, bits) = match kind {
        Kind::Undecided => {
            (Ends::between(segment.low().cloned(), segment.high().cloned()), bits_for(places))
        }
        _ => refine::root(isolator, segment, places, progress)?,
    };
    let curve = isolator.curve.over::<IntervalMp>(&bits);
    let cost = match x.finite() {
        Some((low, high)) => curve.enclose(low, high)[0].clone(),
        None => curve.derivatives(&x.to_interval(bits))[0].clone(),
    };
    Ok(Some((CriticalPoint { x: vec![x], cost: Ends::of_cost(&cost, digits + 1), kind }, bits)))
}

/// A cost that may be the infimum.
struct Candidate {
    /// The critical point that has it. `None` is a limit at ±∞.
    point: Option<usize>,
    cost: Ends,
}

/// The infimum is the least of the minima and of the limits that E falls toward.
fn infimum(curve: &Curve, segments: &[Segment], points: &[CriticalPoint], places: i32) -> Global {
    let inner = points.iter().enumerate().filter(|(_, point)| point.kind != Kind::Maximum);
    let mut candidates: Vec<Candidate> = inner
        .map(|(index, point)| Candidate { point: Some(index), cost: point.cost.clone() })
        .collect();
    let limit =
        |right| Candidate { point: None, cost: Ends::new(curve.limit(right), curve.limit(right)) };
    let has_shape =
        |segment: Option<&Segment>, shape| segment.is_some_and(|end| end.shape == shape);
    candidates.extend(has_shape(segments.first(), PieceShape::Rises).then(|| limit(false)));
    candidates.extend(has_shape(segments.last(), PieceShape::Falls).then(|| limit(true)));
    let least = |end: fn(&Ends) -> &End| {
        let ends = candidates.iter().map(|candidate| end(&candidate.cost));
        ends.min().expect("E has a minimum, or falls toward a limit").clone()
    };
    let cost = Ends { low: least(|cost| &cost.low), high: least(|cost| &cost.high) };
    let rivals: Vec<Option<usize>> = candidates
        .iter()
        .filter(|rival| rival.cost.low <= cost.high)
        .map(|rival| rival.point)
        .collect();
    let is_bounded =
        |rival: &Option<usize>| rival.is_some_and(|index| points[index].x[0].finite().is_some());
    let attained = if rivals.iter().all(is_bounded) {
        Some(true)
    } else {
        rivals.iter().all(Option::is_none).then_some(false)
    };
    let point = rivals[0].filter(|&index| rivals.len() == 1 && points[index].kind == Kind::Minimum);
    Global { cost: cost.rounded(places), attained, point }
}

fn has_undecided(points: &[CriticalPoint]) -> bool {
    points.iter().any(|point| point.kind == Kind::Undecided)
}

/// The points of the segments. Minima of nearly the same height get more digits than were asked for.
fn prove(isolator: &Isolator, segments: &[Segment], settings: &Settings) -> Result<LineProof> {
    settings.progress.begin("refine", 0);
    let mut digits = settings.digits as i32;
    loop {
        let (points, bits): (Vec<CriticalPoint>, Vec<u32>) = segments
            .par_iter()
            .filter_map(|segment| {
                critical_point(isolator, segment, digits, &settings.progress).transpose()
            })
            .collect::<Result<_>>()?;
        let global = infimum(&isolator.curve, segments, &points, digits + 1);
        let is_settled = global.attained == Some(false) || global.point.is_some();
        if is_settled || has_undecided(&points) || digits >= MOST_DECIMALS {
            let cut_bits = segments.iter().filter_map(|segment| Some(segment.to.as_ref()?.bits));
            let bits = bits.into_iter().chain(cut_bits).max().unwrap_or(DOUBLE_BITS);
            return Ok(LineProof {
                points,
                global,
                bits,
                pieces: segments.iter().map(piece).collect(),
            });
        }
        digits = 2 * digits + 10;
    }
}

fn piece(segment: &Segment) -> Piece {
    let to = segment.high().cloned().map_or(End::PositiveInfinity, End::Finite);
    Piece { to, shape: segment.shape, bits: segment.bits }
}

pub fn search(perceptron: SigmoidPerceptron, settings: &Settings) -> Result<Minima> {
    let isolator = Isolator::new(Curve::of(perceptron), settings.digits as i32);
    let partition = isolator.partition(settings)?;
    let proof = prove(&isolator, &partition.segments, settings)?;
    let curve = &isolator.curve;
    let reason = match curve.scales() {
        None => Undecided::Constant,
        Some(_) if partition.out_of_budget => Undecided::Budget,
        Some(_) => Undecided::Degenerate,
    };
    Ok(Minima {
        points: proof.points.clone(),
        global: Some(proof.global.clone()),
        finding: Finding::Line(LineSearch {
            undecided: has_undecided(&proof.points).then_some(reason),
            least_limit: curve.limit(false).min(curve.limit(true)),
        }),
        witnesses: vec![Witness(Proof::Line(proof))],
    })
}
