//! One critical point of a network: existence by Krawczyk's test, the rest by a dominant diagonal.

use super::finding::NetworkPoint;
use super::interval::{Interval, dot, sum};
use super::jet::{Jet, cost};
use super::model::Model;
use super::read::{Set, Stop, exact, precision, within};
use super::rejection::{Checked, Rejection, ensure};
use crate::proof::certificate::{Point, PointKind};
use num_bigint::BigInt;

/// The precision of a Hessian over a box, whose width outweighs any rounding.
pub const HESSIAN_BITS: u32 = 96;

/// The point's box, widened by `margin`.
pub fn region(claim: &Point, margin: f64, bits: u32) -> Checked<Vec<Interval>> {
    let side = |(j, [low, high]): (usize, &[String; 2])| {
        let low = exact(low)?;
        let high = exact(high)?;
        ensure!(low < high, Rejection::EndOrder);
        let scale = Interval::float(claim.scales.get(j).copied().unwrap_or(1.0), bits);
        let margin = &Interval::float(margin, bits) * &scale;
        Ok(&Interval::span(Some(&low), Some(&high), bits) + &margin.either_way())
    };
    claim.point.x.iter().enumerate().map(side).collect()
}

fn is_well_formed(claim: &Point) -> bool {
    let size = claim.point.x.len();
    let is_square =
        |matrix: &[Vec<f64>]| matrix.len() == size && matrix.iter().all(|row| row.len() == size);
    size > 0
        && is_square(&claim.inverse)
        && is_square(&claim.frame)
        && !claim.layers.is_empty()
        && claim.layers.iter().all(|&(units, _)| units > 0)
        && claim.margin >= 0.0
        && [0, size].contains(&claim.scales.len())
        && claim.scales.iter().all(|scale| *scale > 0.0)
}

fn enclosed(matrix: &[Vec<f64>], bits: u32) -> Vec<Vec<Interval>> {
    matrix.iter().map(|row| row.iter().map(|&x| Interval::float(x, bits)).collect()).collect()
}

/// The Hessian times a vector.
fn times(hessian: &Jet, vector: &[Interval]) -> Vec<Interval> {
    hessian.second.chunks(vector.len()).map(|row| dot(row, vector)).collect()
}

/// Every Hessian in the enclosure is invertible, and has the inertia of its diagonal in the frame.
fn kind(hessian: &Jet, frame: &[Vec<Interval>], stop: Stop) -> Checked<PointKind> {
    let mut signs = Vec::new();
    for (j, direction) in frame.iter().enumerate().take_while(|_| !stop()) {
        let image = times(hessian, direction);
        let entry = |(k, other): (usize, &Vec<Interval>)| {
            if j == k { dot(&image, other) } else { dot(&image, other).either_way() }
        };
        signs.push(sum(frame.iter().enumerate().map(entry)).sign().ok_or(Rejection::Dominance(j))?);
    }
    Ok(match (signs.contains(&true), signs.contains(&false)) {
        (true, true) => PointKind::Saddle,
        (true, false) => PointKind::Minimum,
        (false, _) => PointKind::Maximum,
    })
}

pub fn check(set: &Set, model: &Model, claim: &Point, stop: Stop) -> Checked<NetworkPoint> {
    let bits = precision(claim.bits)?;
    ensure!(is_well_formed(claim), Rejection::PointSizes);
    let middle = |[low, high]: &[String; 2]| {
        Ok(Interval::of(&((exact(low)? + exact(high)?) / BigInt::from(2)), bits))
    };
    let sides = region(claim, 0.0, bits)?;
    let centre = claim.point.x.iter().map(middle).collect::<Checked<Vec<_>>>()?;
    let steps: Vec<Interval> =
        sides.iter().zip(&centre).map(|(side, centre)| side - centre).collect();
    let within_margin =
        |margin| cost(set, model, claim, &region(claim, margin, HESSIAN_BITS)?, true, stop);
    let at = cost(set, model, claim, &centre, false, stop)?;
    let over = within_margin(0.0)?;
    // K = c - C ∇E(c) + (I - C H)(X - c) lies strictly inside X, so X holds a zero of ∇E.
    for (j, row) in enclosed(&claim.inverse, bits).iter().enumerate().take_while(|_| !stop()) {
        let product = times(&over, row).into_iter().enumerate();
        let rest: Vec<Interval> =
            product.map(|(k, entry)| &entry.like(f64::from(j == k)) - &entry).collect();
        let image = &(&centre[j] - &dot(row, &at.first)) + &dot(&steps, &rest);
        let [low, high] = &claim.point.x[j];
        let strictly = image.low > Interval::of(&exact(low)?, bits).high
            && image.high < Interval::of(&exact(high)?, bits).low;
        ensure!(strictly, Rejection::Krawczyk(j));
    }
    let quadratic = &dot(&steps, &times(&over, &steps)) * &at.value.like(0.5);
    let taylor = sum([at.value.clone(), dot(&at.first, &steps), quadratic]);
    ensure!(within(&taylor, &claim.point.cost)?, Rejection::PointCost);
    let wide = if claim.margin > 0.0 { within_margin(claim.margin)? } else { over };
    let kind = kind(&wide, &enclosed(&claim.frame, bits), stop)?;
    ensure!(kind == claim.point.kind, Rejection::Kind(kind));
    Ok(NetworkPoint {
        features: claim.features.clone(),
        layers: claim.layers.clone(),
        point: claim.point.clone(),
    })
}
