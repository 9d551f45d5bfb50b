//! Claims about a whole box of perceptron weights, leaf by leaf.

use super::interval::{Interval, dot, sum};
use super::{Answer, Checked, Set, ensure, exact, integer, kernel, point, precision, shown, tail};
use crate::proof::certificate::{BoxMinimum, BoxPoints, Cover, Node};
use num_traits::Signed;
use rayon::prelude::*;

const BITS: u32 = 63;
/// Leaves that are held at once.
const BATCH: usize = 4096;
/// Parts that may wait to be cut. A search stops cutting a side after some 400 cuts, and has at most 64.
const DEPTH: usize = 1 << 16;

/// Each sample's features and target.
type Rows = [(Vec<Interval>, Vec<Interval>)];
/// The ends of each side.
type Leaf = [[f64; 2]];

/// The features that the leaves are in. Every weight vector of the claimed box acts as one in theirs.
fn searched(set: &Set, cover: &Cover) -> Checked<Vec<usize>> {
    let radius = exact(&cover.radius)?;
    let mut features = (0..set.features.len()).collect::<Vec<_>>();
    ensure!(
        set.targets.len() == 1 && radius.is_positive(),
        "a box needs one output and a positive radius"
    );
    let mut reach = vec![Interval::of(&radius, 128); set.features.len()];
    if let Some(reduction) = &cover.reduction {
        kernel::check(set, reduction)?;
        features.retain(|feature| {
            reduction.relations.iter().all(|relation| relation.feature != *feature)
        });
        for relation in &reduction.relations {
            let whole = |text| Checked::Ok(Interval::of(&integer(text)?.into(), 128));
            let unit = |feature: usize| Interval::of(&set.features[feature].unit, 128);
            let scale = &(&unit(relation.feature) * &Interval::of(&radius, 128))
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
        "the leaves do not fill the box"
    );
    Ok(features)
}

/// Cuts the box as the tree says, and holds each leaf to `settled`.
fn each_leaf(cover: &Cover, settled: impl Fn(&Leaf, &Node) -> bool + Sync) -> Checked {
    let mut waiting: Vec<Vec<[f64; 2]>> =
        vec![cover.sides.iter().map(|&side| [-side, side]).collect()];
    let mut leaves = Vec::new();
    let settle = |leaves: &mut Vec<(usize, Vec<[f64; 2]>)>| {
        leaves
            .par_drain(..)
            .find_first(|(index, sides)| !settled(sides, &cover.tree[*index]))
            .map_or(Ok(()), |leaf| Err(format!("the leaf at node {} is not settled", leaf.0)))
    };
    for (index, node) in cover.tree.iter().enumerate() {
        ensure!(waiting.len() <= DEPTH, "the tree is more than {DEPTH} cuts deep");
        if leaves.len() == BATCH {
            settle(&mut leaves)?;
        }
        let mut sides = waiting.pop().ok_or("the tree has too many nodes")?;
        if let Node::Cut(axis, at) = *node {
            ensure!(
                sides.get(axis).is_some_and(|side| side[0] < at && at < side[1]),
                "node {index} cuts outside its box"
            );
            let mut upper = sides.clone();
            (sides[axis][1], upper[axis][0]) = (at, at);
            waiting.extend([upper, sides]);
        } else {
            leaves.push((index, sides));
        }
    }
    ensure!(waiting.is_empty(), "the tree leaves part of the box out");
    settle(&mut leaves)
}

/// The centre of a leaf, and the steps from it to all its points.
fn centred(leaf: &Leaf) -> (Vec<Interval>, Vec<Interval>) {
    let side = |&[low, high]: &[f64; 2]| {
        let centre = Interval::float(0.5 * (low + high), BITS);
        (centre.clone(), (&centre.like(low).hull(&centre.like(high)) - &centre).either_way())
    };
    leaf.iter().map(side).unzip()
}

/// v, s and q with ½ (σ(z + d) - p)² ≥ v + s d + ½ q d² for every d in `reach`.
fn parabola(z: &Interval, reach: &Interval, p: &Interval) -> [Interval; 3] {
    let ends = [z + &reach.lower(), z + &reach.upper()];
    let y = z.sigmoid();
    let outputs = ends.each_ref().map(Interval::sigmoid);
    let slopes = ends.each_ref().map(Interval::slope);
    let residual = &y - p;
    let secants = &(&y - &outputs[0]).hull(&(&outputs[1] - &y)) * &reach.upper().reciprocal();
    let gentlest = secants.lower().hull(&slopes[0].hull(&slopes[1]).lower()).upper();
    // σ'' = σ'(1 - 2σ) is monotone but for its extremes of ±0.0962250… at z = ∓1.3169578….
    let bend_at = |end: usize| &slopes[end] * &(&z.like(1.0) - &(&outputs[end] + &outputs[end]));
    let mut bend = bend_at(0).hull(&bend_at(1));
    let all = ends[0].hull(&ends[1]);
    for (from, to, extreme) in [(-1.317, -1.3169, 0.096226), (1.3169, 1.317, -0.096226)] {
        if all.low <= to && all.high >= from {
            bend = bend.hull(&z.like(extreme));
        }
    }
    [
        &residual.square() * &z.like(0.5),
        &residual * &z.slope(),
        (&(&residual * &bend) + &gentlest.square()).lower(),
    ]
}

/// A lower bound of E on the leaf.
fn floor(rows: &Rows, leaf: &Leaf, flat: &str, shift: &[f64]) -> Option<Interval> {
    let (centre, steps) = centred(leaf);
    let size = leaf.len();
    let half = centre[0].like(0.5);
    let flat = flat.as_bytes();
    (shift.len() == size && shift.iter().all(|shift| *shift >= 0.0)).then_some(())?;
    // [H + diag(shift) | g], for the bound value + g·d + ½ dᵀH d.
    let mut system = vec![vec![half.like(0.0); size + 1]; size];
    let mut value = -&sum(shift
        .iter()
        .zip(&steps)
        .map(|(&shift, step)| &(&half * &half.like(shift)) * &step.upper().square()));
    (0..size).for_each(|j| system[j][j] = half.like(shift[j]));
    for (sample, (a, p)) in rows.iter().enumerate() {
        let z = dot(a, &centre);
        let reach = dot(a, &steps);
        if char::from(*flat.get(sample / 4)?).to_digit(16)? >> (sample % 4) & 1 == 1 {
            value = &value + &(&half * &(&(&z + &reach).sigmoid() - &p[0]).square());
            continue;
        }
        let [v, s, q] = parabola(&z, &reach, &p[0]);
        value = &value + &v;
        for (j, row) in system.iter_mut().enumerate() {
            let scaled = &q * &a[j];
            (j..size).for_each(|k| row[k] = &row[k] + &(&scaled * &a[k]));
            row[size] = &row[size] + &(&s * &a[j]);
        }
    }
    // Completing the squares one by one; each pivot must be positive.
    for j in 0..size {
        let pivot = system[j].clone();
        let inverse = system[j][j].reciprocal();
        pivot[j].sign().filter(|positive| *positive)?;
        value = &value - &(&(&half * &pivot[size].square()) * &inverse);
        for (i, row) in system.iter_mut().enumerate().skip(j + 1) {
            (i..=size).for_each(|k| row[k] = &row[k] - &(&(&pivot[i] * &inverse) * &pivot[k]));
        }
    }
    Some(value)
}

pub fn check_minimum(set: &Set, claim: &BoxMinimum) -> Checked<Answer> {
    let rows = set.rows(&searched(set, &claim.cover)?, BITS)?;
    let radius = exact(&claim.cover.radius)?;
    let low = exact(&claim.cost[0])?;
    let best = claim.best.iter().map(|weight| exact(weight)).collect::<Checked<Vec<_>>>()?;
    ensure!(
        best.len() == set.features.len() && best.iter().all(|weight| weight.abs() <= radius),
        "the best weights are not in the box"
    );
    let (best, all): (Vec<Interval>, Vec<usize>) =
        best.iter().map(|weight| Interval::of(weight, 128)).zip(0..).unzip();
    let cost = sum(set
        .rows(&all, 128)?
        .iter()
        .map(|(a, p)| dot(a, &best).cost_derivatives(&p[0])[0].clone()));
    ensure!(
        (-&cost).at_least(&-exact(&claim.cost[1])?),
        "the cost of the best weights is above the upper bound"
    );
    let width = exact(&claim.cost[1])? - &low;
    ensure!(
        claim.gap.as_deref().map(exact).transpose()?.is_none_or(|gap| width <= gap),
        "the bounds are further apart than the gap"
    );
    let needed = Interval::of(&low, 128);
    each_leaf(&claim.cover, |leaf, node| match node {
        // E is a sum of squares.
        Node::Bound { .. } | Node::Open if !low.is_positive() => true,
        Node::Bound { flat, shift } => {
            floor(&rows, leaf, flat, shift).is_some_and(|floor| floor.low >= needed.high)
        }
        _ => false,
    })?;
    let gap = match &claim.gap {
        Some(gap) => format!("within a gap of {gap}"),
        None => "and no gap is claimed".into(),
    };
    let statement = format!(
        "the least E with every weight in [-{0}, {0}] is in {1}, {gap}",
        claim.cover.radius,
        shown(&claim.cost)
    );
    Ok(Answer::new(statement, claim.gap.is_some()))
}

/// Whether the derivative of E along `direction` keeps one sign: as it stands, or by the mean value form.
fn slopes(rows: &Rows, leaf: &Leaf, direction: &[f64]) -> bool {
    let (centre, steps) = centred(leaf);
    let direction: Vec<Interval> = direction.iter().map(|&x| Interval::float(x, BITS)).collect();
    let mut sums = vec![centre[0].like(0.0); leaf.len() + 2];
    for (a, p) in rows {
        let z = dot(a, &centre);
        let along = dot(a, &direction);
        let at = z.cost_derivatives(&p[0]);
        let over = (&z + &dot(a, &steps)).cost_derivatives(&p[0]);
        let terms =
            [over[1].clone(), at[1].clone()].into_iter().chain(a.iter().map(|a| &over[2] * a));
        sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum = &*sum + &(&term * &along));
    }
    sums[0].sign().or((&sums[1] + &dot(&sums[2..], &steps)).sign()).is_some()
}

pub fn check_points(set: &Set, claim: &BoxPoints) -> Checked<Answer> {
    let features = searched(set, &claim.cover)?;
    let mut listed = Vec::new();
    let mut regions = Vec::<Vec<Interval>>::new();
    let rows = set.rows(&features, BITS)?;
    ensure!(
        claim.complete != claim.cover.tree.iter().any(|node| matches!(node, Node::Open)),
        "`complete` does not say whether a leaf is open"
    );
    let mut enclosures = Vec::new();
    for point in &claim.points {
        ensure!(
            point.features == features && point.layers.len() == 1,
            "a point belongs to another network"
        );
        listed.push(point::check(set, point)?);
        let own = point::region(point, 0.0, precision(point.bits)?)?;
        let is_apart = |other: &Vec<Interval>| {
            other.iter().zip(&own).any(|(a, b)| a.high < b.low || b.high < a.low)
        };
        ensure!(enclosures.iter().all(is_apart), "a point is listed twice");
        enclosures.push(own);
        regions.push(point::region(point, point.margin, 96)?);
    }
    each_leaf(&claim.cover, |leaf, node| match node {
        Node::Slope(direction) => direction.len() == leaf.len() && slopes(&rows, leaf, direction),
        Node::Near(index) => regions.get(*index).is_some_and(|region| {
            region.iter().zip(leaf).all(|(side, leaf)| side.low <= leaf[0] && side.high >= leaf[1])
        }),
        Node::Tail { sample, direction } => {
            let enclosed = |&x: &f64| Interval::float(x, BITS);
            let weights: Vec<Interval> =
                leaf.iter().map(|[low, high]| enclosed(low).hull(&enclosed(high))).collect();
            let direction: Vec<Interval> = direction.iter().map(enclosed).collect();
            direction.len() == leaf.len() && tail::rises(&rows, &weights, *sample, &direction)
        }
        Node::Open => true,
        Node::Cut(..) | Node::Bound { .. } => false,
    })?;
    let scope = if claim.complete {
        " no critical point but"
    } else {
        ", outside the undecided parts, no critical point but"
    };
    let families =
        if features.len() < set.features.len() { "the flat families through " } else { "" };
    let statement = format!(
        "with every weight in [-{0}, {0}] there is{scope} {families}these {1}: {2}",
        claim.cover.radius,
        listed.len(),
        listed.join("; ")
    );
    Ok(Answer::new(statement, claim.complete))
}
