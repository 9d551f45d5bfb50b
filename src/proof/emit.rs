//! Making certificates: the one place where proved numbers become their strings.

use super::certificate::{
    self, Axes, BoxMinimum, BoxPoints, Certificate, Claim, ConvexMinimum, Cover, Data, FORMAT,
    Kernel, Line, Node, PAPER_VERSION, Piece, PieceShape, Point, PointKind, Separation, VERSION,
    Values,
};
use super::{check, model};
use crate::base::error::{Result, error, require};
use crate::base::limits;
use crate::dynamics::Problem;
use crate::jobs::minima::witness::{self, PointProof, Proof};
use crate::jobs::minima::{CriticalPoint, End, Ends, Global, Kind, Witness};
use crate::math::exact;
use crate::math::matrix::Matrix;
use crate::math::number::decimal;
use crate::model::Column;

/// A longer certificate is not for reading, and is written without indentation.
const READABLE_BYTES: usize = 1 << 20;

/// Refuses a set whose certificate would pass the limit, before any work is spent on it.
pub fn require_room(problem: &Problem) -> Result<()> {
    let set = problem.set();
    let rank = problem.reduction().rank() as u64;
    let bytes = |column: &Column| column.integers().bits() * 3 / 10 + 4;
    let sample = set.features().iter().chain(set.targets()).map(bytes).sum::<u64>();
    let determinant = problem
        .reduction()
        .features()
        .iter()
        .map(|&feature| bytes(&set.features()[feature]))
        .sum::<u64>();
    let size = sample * set.samples() as u64 + rank * rank * determinant;
    require!(
        size <= limits::JSON_BYTES,
        Limit,
        "a certificate for this data would take about {} MiB, past the limit of {}",
        size >> 20,
        limits::JSON_BYTES >> 20
    );
    if problem.integrals() > 0 {
        problem.reduction().require_relations(&set.rows())?;
    }
    Ok(())
}

/// The rank of the problem's data, with its witnesses.
pub fn kernel_claim(problem: &Problem) -> Kernel {
    // A rank of N needs no relations, and on wide data they are costly.
    rank_claim(problem, if problem.integrals() == 0 { &[] } else { problem.relations() })
}

fn rank_claim(problem: &Problem, relations: &[exact::Relation]) -> Kernel {
    let reduction = problem.reduction();
    let (adjugate, denominator) = exact::adjugate(&reduction.block(&problem.set().rows()));
    let relation = |relation: &exact::Relation| certificate::Relation {
        feature: relation.feature,
        multiple: relation.multiple.to_string(),
        terms: relation
            .terms
            .iter()
            .map(|(other, coefficient)| (*other, coefficient.to_string()))
            .collect(),
    };
    Kernel {
        rank: reduction.rank(),
        integrals: problem.integrals(),
        features: reduction.matched.clone(),
        pivots: reduction.pivots().into(),
        denominator: denominator.to_string(),
        adjugate: (0..adjugate.rows())
            .map(|row| adjugate.row(row).iter().map(ToString::to_string).collect())
            .collect(),
        relations: relations.iter().map(relation).collect(),
    }
}

fn end_text(end: &End) -> String {
    match end {
        End::NegativeInfinity => "-inf".into(),
        End::Finite(value) => decimal::text(value),
        End::PositiveInfinity => "inf".into(),
    }
}

/// Both ends, as certificates and reports write them.
pub(crate) fn ends_text(ends: &Ends) -> certificate::Ends {
    [end_text(&ends.low), end_text(&ends.high)]
}

impl From<&CriticalPoint> for certificate::CriticalPoint {
    fn from(point: &CriticalPoint) -> Self {
        let kind = match point.kind {
            Kind::Minimum => PointKind::Minimum,
            Kind::Maximum => PointKind::Maximum,
            Kind::Saddle => PointKind::Saddle,
            Kind::Undecided => PointKind::Undecided,
        };
        Self { x: point.x.iter().map(ends_text).collect(), cost: ends_text(&point.cost), kind }
    }
}

impl From<&Global> for certificate::Global {
    fn from(global: &Global) -> Self {
        Self { cost: ends_text(&global.cost), attained: global.attained, point: global.point }
    }
}

fn piece(piece: &witness::Piece) -> Piece {
    let shape = match piece.shape {
        witness::PieceShape::Rises => PieceShape::Rises,
        witness::PieceShape::Falls => PieceShape::Falls,
        witness::PieceShape::Convex => PieceShape::Convex,
        witness::PieceShape::Concave => PieceShape::Concave,
        witness::PieceShape::Undecided => PieceShape::Undecided,
    };
    Piece { to: end_text(&piece.to), shape, bits: piece.bits }
}

fn cover(problem: &Problem, cover: &witness::Cover) -> Cover {
    let digits = problem.set().samples().div_ceil(4);
    let node = |node: &witness::Node| match node {
        witness::Node::Cut { axis, at } => Node::Cut(*axis, *at),
        witness::Node::Bound { flat, multipliers, walls } => Node::Bound {
            flat: flat
                .nibbles()
                .take(digits)
                .filter_map(|four| char::from_digit(four.into(), 16))
                .collect(),
            shift: multipliers.clone(),
            walls: walls.to_vec(),
        },
        witness::Node::Outside(weight) => Node::Outside(*weight),
        witness::Node::Slope(direction) => Node::Slope(direction.clone()),
        witness::Node::Tail { sample, direction } => {
            Node::Tail { sample: *sample, direction: direction.clone() }
        }
        witness::Node::Near(point) => Node::Near(*point),
        witness::Node::Open => Node::Open,
    };
    Cover {
        radius: decimal::text(&cover.radius),
        // A search on the independent features rests on every relation.
        reduction: cover.is_reduced.then(|| rank_claim(problem, problem.relations())),
        sides: cover.sides.clone(),
        tree: cover.tree.iter().map(node).collect(),
    }
}

fn rows(matrix: &Matrix<f64>) -> Vec<Vec<f64>> {
    (0..matrix.rows()).map(|row| matrix.row(row).to_vec()).collect()
}

fn point(proof: &PointProof) -> Point {
    let layers = proof.shape.layers().iter().enumerate();
    Point {
        features: proof.features.clone(),
        layers: layers.map(|(depth, layer)| (layer.units, layer.bias && depth > 0)).collect(),
        point: (&proof.point).into(),
        margin: proof.margin,
        scales: proof.scales.clone(),
        inverse: rows(&proof.inverse),
        frame: rows(&proof.frame),
        bits: proof.bits,
    }
}

/// The claims that these proofs about the problem establish.
pub fn claims(problem: &Problem, witnesses: &[Witness]) -> Vec<Claim> {
    let claim = |Witness(proof): &Witness| match proof {
        Proof::Line(line) => Claim::Line(Line {
            critical_points: line.points.iter().map(Into::into).collect(),
            global: (&line.global).into(),
            bits: line.bits,
            pieces: line.pieces.iter().map(piece).collect(),
        }),
        Proof::BoxMinimum(minimum) => Claim::BoxMinimum(BoxMinimum {
            cost: ends_text(&minimum.cost),
            gap: minimum.gap.as_ref().map(decimal::text),
            best: minimum.best.iter().map(decimal::text).collect(),
            axes: minimum
                .axes
                .as_ref()
                .map(|axes| Axes { matrix: rows(&axes.matrix), sides: axes.sides.clone() }),
            cover: cover(problem, &minimum.cover),
        }),
        Proof::BoxPoints(all) => Claim::BoxPoints(BoxPoints {
            points: all.points.iter().map(point).collect(),
            complete: all.complete,
            cover: cover(problem, &all.cover),
        }),
        Proof::Point(proof) => Claim::Point(point(proof)),
        Proof::Convex(proof) => Claim::ConvexMinimum(ConvexMinimum {
            cost: ends_text(&proof.cost),
            gap: proof.gap.as_ref().map(decimal::text),
            best: proof.best.clone(),
            reduction: proof.is_reduced.then(|| kernel_claim(problem)),
            shifts: proof.shifts.clone(),
        }),
        Proof::Separation(direction) => Claim::Separation(Separation {
            direction: direction.iter().map(ToString::to_string).collect(),
        }),
    };
    witnesses.iter().map(claim).collect()
}

/// A certificate of these claims about this problem's set and model.
pub fn certificate(problem: &Problem, claims: Vec<Claim>) -> Certificate {
    let set = problem.set();
    let values = |column: &Column| Values {
        unit: column.unit().to_string(),
        integers: column.integers().iter().map(|value| value.to_string()).collect(),
    };
    let data = Data {
        features: set.features().iter().map(values).collect(),
        targets: set.targets().iter().map(values).collect(),
    };
    let model = model::named(problem.model());
    let version = if model.is_some() { VERSION } else { PAPER_VERSION };
    Certificate { format: FORMAT.into(), version, model, data, claims }
}

/// The text of a certificate file: indented if it is short enough to be read, and else compact.
/// `Err` if `check` would refuse it.
pub fn to_json(certificate: &Certificate) -> Result<String> {
    let compact = serde_json::to_string(certificate).map_err(|cause| error!(Format, "{cause}"))?;
    require!(
        compact.len() as u64 <= limits::JSON_BYTES,
        Limit,
        "it would take {} MiB, and the limit is {}",
        compact.len().div_ceil(1 << 20),
        limits::JSON_BYTES >> 20
    );
    check::admit(certificate, check::WORK)?;
    Ok(if compact.len() < READABLE_BYTES {
        serde_json::to_string_pretty(certificate).map_err(|cause| error!(Format, "{cause}"))?
    } else {
        compact
    } + "\n")
}
