//! Claims about a whole box of perceptron weights, leaf by leaf.

use super::derivatives::cost_derivatives;
use super::doubles::Doubles;
use super::enclosure::{Arithmetic, Enclosure};
use super::finding::Statement;
use super::interval::{Interval, dot, sum};
use super::model::Model;
use super::parabola::parabola;
use super::read::{Sample, Set, Stop, exact, integer, precision};
use super::rejection::{Checked, Rejection, ensure};
use super::{axes, kernel, point, tail};
use crate::proof::certificate::{BoxMinimum, BoxPoints, Cover, Node};
use num_traits::Signed;
use rayon::prelude::*;

/// For the leaves: ten bits more than the prover's doubles, and still one word.
const BITS: u32 = 63;
/// For what is done once, and compared with up to 30 decimals.
const FINE_BITS: u32 = 128;
/// Leaves that are held at once.
const BATCH: usize = 4096;
/// Parts that may wait to be cut. A search stops cutting a side after some 400 cuts, and has at most 64.
const DEPTH: usize = 1 << 16;

/// One side of a leaf.
#[derive(Clone, Copy)]
struct Side {
    low: f64,
    high: f64,
}

type Leaf = [Side];

/// Along other axes, a weight is this linear form, and the box keeps it within ±`limit`.
struct Wall<'a> {
    normal: &'a [f64],
    limit: f64,
}

/// The witnesses of a leaf's lower bound.
#[derive(Clone, Copy)]
struct Bound<'a> {
    flat: &'a str,
    shift: &'a [f64],
    walls: &'a [f64],
}

fn enclosed<T: Enclosure>(values: &[f64], kind: &T) -> Vec<T> {
    values.iter().map(|&value| kind.like(value)).collect()
}

fn spanned<T: Enclosure>(leaf: &Leaf, kind: &T) -> Vec<T> {
    leaf.iter().map(|side| kind.like(side.low).hull(&kind.like(side.high))).collect()
}

/// The features that the leaves are in. Every weight vector of the claimed box acts as one in theirs.
fn searched(set: &Set, cover: &Cover, stop: Stop) -> Checked<Vec<usize>> {
    let radius = exact(&cover.radius)?;
    let mut features = (0..set.features.len()).collect::<Vec<_>>();
    ensure!(set.targets.len() == 1 && radius.is_positive(), Rejection::NoBox);
    let mut reach = vec![Interval::of(&radius, FINE_BITS); set.features.len()];
    if let Some(reduction) = &cover.reduction {
        kernel::check(set, reduction, stop)?;
        // A check that ended early has not shown that the relations name features that exist.
        ensure!(!stop(), Rejection::MissingRelation);
        features.retain(|feature| {
            reduction.relations.iter().all(|relation| relation.feature != *feature)
        });
        for relation in &reduction.relations {
            let whole = |text| Checked::Ok(Interval::of(&integer(text)?.into(), FINE_BITS));
            let unit = |feature: usize| Interval::of(&set.features[feature].unit, FINE_BITS);
            let scale = &(&unit(relation.feature) * &Interval::of(&radius, FINE_BITS))
                * &whole(&relation.multiple)?.reciprocal();
            for (other, coefficient) in &relation.terms {
                let share = &(&whole(coefficient)? * &scale) * &unit(*other).reciprocal();
                reach[*other] = &reach[*other] + &share.either_way();
            }
        }
    }
    let wide_enough =
        |(&feature, &side): (&usize, &f64)| side.is_finite() && reach[feature].high <= side;
    ensure!(
        cover.sides.len() == features.len() && features.iter().zip(&cover.sides).all(wide_enough),
        Rejection::NarrowLeaves
    );
    Ok(features)
}

/// Cuts the box of these half-widths as the tree says, and holds each leaf to `settled`.
fn each_leaf(
    sides: &[f64],
    tree: &[Node],
    stop: Stop,
    settled: impl Fn(&Leaf, &Node) -> bool + Sync,
) -> Checked {
    let mut waiting: Vec<Vec<Side>> =
        vec![sides.iter().map(|&side| Side { low: -side, high: side }).collect()];
    let mut leaves = Vec::new();
    let settle = |leaves: &mut Vec<(usize, Vec<Side>)>| {
        leaves
            .par_drain(..)
            .find_first(|(index, sides)| stop() || !settled(sides, &tree[*index]))
            .map_or(Ok(()), |(index, _)| Err(Rejection::Leaf(index)))
    };
    for (index, node) in tree.iter().enumerate() {
        ensure!(waiting.len() <= DEPTH, Rejection::DeepTree(DEPTH));
        if leaves.len() == BATCH {
            settle(&mut leaves)?;
        }
        let mut sides = waiting.pop().ok_or(Rejection::SurplusNodes)?;
        if let Node::Cut(axis, at) = *node {
            ensure!(
                sides.get(axis).is_some_and(|side| side.low < at && at < side.high),
                Rejection::CutOutside(index)
            );
            let mut upper = sides.clone();
            sides[axis].high = at;
            upper[axis].low = at;
            waiting.extend([upper, sides]);
        } else {
            leaves.push((index, sides));
        }
    }
    ensure!(waiting.is_empty(), Rejection::MissingNodes);
    settle(&mut leaves)
}

/// The centre of a leaf, and the steps from it to all its points, in intervals like `kind`.
fn centred<T: Enclosure>(leaf: &Leaf, kind: &T) -> (Vec<T>, Vec<T>)
where
    for<'a> &'a T: Arithmetic<T>,
{
    let side = |&Side { low, high }: &Side| {
        let centre = kind.like(0.5 * (low + high));
        let steps = &kind.like(low).hull(&kind.like(high)) - &centre;
        (centre, steps.hull(&-&steps))
    };
    leaf.iter().map(side).unzip()
}

/// A lower bound of E on the part of the leaf that is within the walls.
fn floor<T: Enclosure>(rows: &[Sample<T>], walls: &[Wall], leaf: &Leaf, bound: Bound) -> Option<T>
where
    for<'a> &'a T: Arithmetic<T>,
{
    let (centre, steps) = centred::<T>(leaf, &rows[0].targets[0]);
    let size = leaf.len();
    let half = centre[0].like(0.5);
    let flat = bound.flat.as_bytes();
    let shift = bound.shift;
    [0, walls.len()].contains(&bound.walls.len()).then_some(())?;
    (shift.len() == size && shift.iter().all(|shift| *shift >= 0.0)).then_some(())?;
    // [H + diag(shift) | g], for the bound value + g·d + ½ dᵀH d.
    let mut system = vec![vec![half.like(0.0); size + 1]; size];
    let mut value = half.like(0.0);
    for (&shift, step) in shift.iter().zip(&steps) {
        value = &value - &(&(&half * &half.like(shift)) * &step.upper().square());
    }
    (0..size).for_each(|j| system[j][j] = half.like(shift[j]));
    // Within the walls, λ w - |λ| limit is not positive.
    for (Wall { normal, limit }, &multiplier) in walls.iter().zip(bound.walls) {
        value = &value - &(&half.like(multiplier.abs()) * &half.like(*limit));
        for ((row, &entry), at) in system.iter_mut().zip(*normal).zip(&centre) {
            let slope = &half.like(multiplier) * &half.like(entry);
            value = &value + &(&slope * at);
            row[size] = &row[size] + &slope;
        }
    }
    for (sample, Sample { features: a, targets: p }) in rows.iter().enumerate() {
        let z = T::dot(a, &centre);
        let reach = T::dot(a, &steps);
        if char::from(*flat.get(sample / 4)?).to_digit(16)? >> (sample % 4) & 1 == 1 {
            value = &value + &(&half * &(&(&z + &reach).activation().output - &p[0]).square());
            continue;
        }
        let below = parabola::<T>(&z, &reach, &p[0]);
        value = &value + &below.value;
        for (j, row) in system.iter_mut().enumerate() {
            let scaled = &below.curvature * &a[j];
            (j..size).for_each(|k| row[k] = &row[k] + &(&scaled * &a[k]));
            row[size] = &row[size] + &(&below.slope * &a[j]);
        }
    }
    // Completing the squares one by one; each pivot must be positive.
    for j in 0..size {
        let pivot = system[j].clone();
        let inverse = system[j][j].reciprocal();
        pivot[j].sign()?.then_some(())?;
        value = &value - &(&(&half * &pivot[size].square()) * &inverse);
        for (i, row) in system.iter_mut().enumerate().skip(j + 1) {
            (i..=size).for_each(|k| row[k] = &row[k] - &(&(&pivot[i] * &inverse) * &pivot[k]));
        }
    }
    Some(value)
}

pub fn check_minimum(set: &Set, claim: &BoxMinimum, stop: Stop) -> Checked<Statement> {
    let bits = if claim.axes.is_some() { axes::BITS } else { BITS };
    let mut rows = set.rows(&searched(set, &claim.cover, stop)?, bits)?;
    let mut sides = &claim.cover.sides;
    let mut walls = Vec::new();
    if let Some(change) = &claim.axes {
        axes::require_cover(change, sides)?;
        axes::transform(change, &mut rows);
        walls
            .extend(change.matrix.iter().zip(sides).map(|(normal, &limit)| Wall { normal, limit }));
        sides = &change.sides;
    }
    let radius = exact(&claim.cover.radius)?;
    let low = exact(&claim.cost[0])?;
    let best = claim.best.iter().map(|weight| exact(weight)).collect::<Result<Vec<_>, _>>()?;
    ensure!(
        best.len() == set.features.len() && best.iter().all(|weight| weight.abs() <= radius),
        Rejection::BestOutside
    );
    let best: Vec<Interval> = best.iter().map(|weight| Interval::of(weight, FINE_BITS)).collect();
    let all: Vec<usize> = (0..best.len()).collect();
    let cost = sum(set.rows(&all, FINE_BITS)?.iter().map(|sample| {
        let logit = dot(&sample.features, &best);
        &(&logit.sigmoid() - &sample.targets[0]).square() * &logit.like(0.5)
    }));
    ensure!((-&cost).at_least(&-exact(&claim.cost[1])?), Rejection::UpperBound);
    let width = exact(&claim.cost[1])? - &low;
    ensure!(
        claim.gap.as_deref().map(exact).transpose()?.is_none_or(|gap| width <= gap),
        Rejection::Gap
    );
    let needed = Interval::of(&low, FINE_BITS);
    let doubles: Vec<_> = rows.iter().map(Sample::in_doubles).collect();
    each_leaf(sides, &claim.cover.tree, stop, |leaf, node| match node {
        // E is a sum of squares.
        Node::Bound { .. } | Node::Open if !low.is_positive() => true,
        Node::Bound { flat, shift, walls: multipliers } => {
            let bound = Bound { flat, shift, walls: multipliers };
            // Doubles settle nearly every leaf, in a small share of MPFR's time.
            floor::<Doubles>(&doubles, &walls, leaf, bound)
                .is_some_and(|floor| floor.low >= needed.high)
                || floor::<Interval>(&rows, &walls, leaf, bound)
                    .is_some_and(|floor| floor.low >= needed.high)
        }
        Node::Outside(weight) => walls.get(*weight).is_some_and(|&Wall { normal, limit }| {
            dot(&enclosed(normal, &needed), &spanned(leaf, &needed)).avoids(-limit, limit)
        }),
        _ => false,
    })?;
    Ok(Statement::BoxMinimum {
        radius: claim.cover.radius.clone(),
        cost: claim.cost.clone(),
        gap: claim.gap.clone(),
    })
}

/// Whether the derivative of E along `direction` keeps one sign: as it stands, or by the mean value form.
fn slopes<T: Enclosure>(rows: &[Sample<T>], leaf: &Leaf, direction: &[T]) -> bool
where
    for<'a> &'a T: Arithmetic<T>,
{
    let (centre, steps) = centred::<T>(leaf, &rows[0].targets[0]);
    let mut plain = centre[0].like(0.0);
    let mut central = plain.clone();
    let mut rates = vec![plain.clone(); leaf.len()];
    for Sample { features: a, targets: p } in rows {
        let z = T::dot(a, &centre);
        let along = T::dot(a, direction);
        let [_, central_slope, ..] = cost_derivatives::<T>(&z, &p[0]);
        let [_, slope, curvature, ..] = cost_derivatives::<T>(&(&z + &T::dot(a, &steps)), &p[0]);
        plain = &plain + &(&slope * &along);
        central = &central + &(&central_slope * &along);
        rates
            .iter_mut()
            .zip(a)
            .for_each(|(rate, a)| *rate = &*rate + &(&(&curvature * a) * &along));
    }
    plain.sign().or((&central + &T::dot(&rates, &steps)).sign()).is_some()
}

/// Whether the node's direction shows that the leaf holds no critical point.
fn excludes<T: Enclosure>(rows: &[Sample<T>], leaf: &Leaf, node: &Node) -> bool
where
    for<'a> &'a T: Arithmetic<T>,
{
    let kind = &rows[0].targets[0];
    match node {
        Node::Slope(direction) if direction.len() == leaf.len() => {
            slopes::<T>(rows, leaf, &enclosed(direction, kind))
        }
        Node::Tail { sample, direction } if direction.len() == leaf.len() => {
            tail::rises::<T>(rows, &spanned(leaf, kind), *sample, &enclosed(direction, kind))
        }
        _ => false,
    }
}

pub fn check_points(set: &Set, claim: &BoxPoints, stop: Stop) -> Checked<Statement> {
    let features = searched(set, &claim.cover, stop)?;
    let mut listed = Vec::new();
    let mut regions = Vec::<Vec<Interval>>::new();
    let rows = set.rows(&features, BITS)?;
    ensure!(
        claim.complete != claim.cover.tree.iter().any(|node| matches!(node, Node::Open)),
        Rejection::Completeness
    );
    let mut enclosures = Vec::new();
    for point in &claim.points {
        ensure!(point.features == features && point.layers.len() == 1, Rejection::OtherNetwork);
        listed.push(point::check(set, &Model::of_paper(), point, stop)?);
        let own = point::region(point, 0.0, precision(point.bits)?)?;
        let is_apart = |other: &Vec<Interval>| {
            other.iter().zip(&own).any(|(a, b)| a.high < b.low || b.high < a.low)
        };
        ensure!(enclosures.iter().all(is_apart), Rejection::RepeatedPoint);
        enclosures.push(own);
        regions.push(point::region(point, point.margin, point::HESSIAN_BITS)?);
    }
    let doubles: Vec<_> = rows.iter().map(Sample::in_doubles).collect();
    each_leaf(&claim.cover.sides, &claim.cover.tree, stop, |leaf, node| match node {
        Node::Near(index) => regions.get(*index).is_some_and(|region| {
            region
                .iter()
                .zip(leaf)
                .all(|(side, leaf)| side.low <= leaf.low && side.high >= leaf.high)
        }),
        Node::Open => true,
        _ => excludes::<Doubles>(&doubles, leaf, node) || excludes::<Interval>(&rows, leaf, node),
    })?;
    Ok(Statement::BoxPoints {
        radius: claim.cover.radius.clone(),
        points: listed,
        families: features.len() < set.features.len(),
        complete: claim.complete,
    })
}
