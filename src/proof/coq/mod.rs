//! The kernel facts and the one-weight enclosures of a small data set, as a Coq script.
//!
//! Only numbers enter the script, never a name from the user's file.

use crate::base::error::error;
use crate::base::error::{Result, require};
use crate::dynamics::Problem;
use crate::jobs::minima::Curve;
use crate::math::exact::{Basis, adjugate};
use crate::math::number::decimal::{self, power_of_ten};
use crate::math::number::{IntervalMp, Ring, ratio};
use crate::proof::certificate::{Claim, Kind, Line};
use num_rational::BigRational;
use num_traits::Signed;
use std::fmt::Display;

const MOST_SAMPLES: usize = 200;
const MOST_FEATURES: usize = 20;
/// Coq-Interval adds e^-z to 1 exactly, so its time and memory grow with the logit z.
const LARGEST_LOGIT: i64 = 100_000;
/// Taylor models are the quicker up to about this logit, and stall by 50. Derivatives serve beyond it.
const TAYLOR_LOGIT: i64 = 25;

/// Refuses a set that Coq could not check in reasonable time.
pub fn require_small(problem: &Problem) -> Result<()> {
    let set = problem.set();
    let small = set.samples() <= MOST_SAMPLES
        && set.features().len() <= MOST_FEATURES
        && set.rows().iter().all(|row| row.bits() <= 256);
    require!(
        small,
        Limit,
        "{Coq} takes at most {MOST_SAMPLES} samples and {MOST_FEATURES} features, of 75 digits; use {Certificate} for more";
        Coq, Certificate
    );
    Ok(())
}

/// The script for the problem's kernel, and for the one-weight claim among `claims` if there is one.
pub fn script(problem: &Problem, claims: &[Claim]) -> Result<String> {
    require_small(problem)?;
    let mut script = kernel(problem)?;
    for claim in claims {
        if let Claim::Line(line) = claim {
            script += &one_weight(problem, line)?;
        }
    }
    Ok(script)
}

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    format!("[{}]", items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join("; "))
}

fn matrix(rows: impl Iterator<Item = String>) -> String {
    list(rows.map(|row| format!("\n  {row}"))).replace("; \n", ";\n")
}

/// Puts each value in the place of its `{name}`.
fn filled(template: &str, values: &[(&str, String)]) -> String {
    values
        .iter()
        .fold(template.into(), |text, (name, value)| text.replace(&format!("{{{name}}}"), value))
}

fn kernel(problem: &Problem) -> Result<String> {
    let rows = problem.set().rows();
    let reduction = problem.reduction();
    let basis = Basis::of(&rows, reduction)?;
    let (inverse, determinant) = adjugate(&reduction.block(&rows));
    let vector = |index| list(basis.vector(index).iter().map(|entry| entry * basis.denominator()));
    let values = [
        ("D", matrix(rows.iter().map(|row| list(row.iter())))),
        ("kernel", matrix((0..basis.dimension()).map(vector))),
        (
            "free",
            list((0..problem.set().samples()).filter(|sample| !basis.pivots().contains(sample))),
        ),
        ("denominator", basis.denominator().to_string()),
        ("integrals", basis.dimension().to_string()),
        ("features", list(&reduction.matched)),
        ("pivots", list(reduction.pivots())),
        (
            "inverse",
            matrix(
                (0..inverse.cols())
                    .map(|col| list((0..inverse.rows()).map(|row| &inverse[(row, col)]))),
            ),
        ),
        ("determinant", determinant.to_string()),
        ("rank", reduction.rank().to_string()),
        ("samples", problem.set().samples().to_string()),
    ];
    Ok(filled(include_str!("kernel.v.in"), &values))
}

fn finite(end: &str) -> Result<BigRational> {
    decimal::value(end)
        .ok_or_else(|| error!(Format, "an enclosure of the claim is not a finite number"))
}

fn real(value: &BigRational) -> String {
    match decimal::text(value) {
        plain if value.is_negative() || plain.contains('/') => {
            format!("({})", plain.replace('/', " / "))
        }
        plain => plain,
    }
}

fn one_weight(problem: &Problem, line: &Line) -> Result<String> {
    let feature = &problem.set().features()[0];
    let target = &problem.set().targets()[0];
    let samples = (0..problem.set().samples()).map(|sample| {
        format!("({}, {})", real(&feature.value(sample)), real(&target.value(sample)))
    });
    let curve = Curve::of(problem.set());
    let steepest = curve.scales().map_or(ratio(1, 1), |[_, steepest]| steepest);
    let mut script = filled(include_str!("cost.v.in"), &[("samples", matrix(samples))]);
    for (point, number) in
        line.critical_points.iter().zip(1..).filter(|point| point.0.kind != Kind::Undecided)
    {
        let [low, high] = [finite(&point.x[0][0])?, finite(&point.x[0][1])?];
        if low.abs() * &steepest > ratio(LARGEST_LOGIT, 1) {
            script +=
                &format!("\n(* Critical point {number} lies too far out for Coq-Interval. *)\n");
            continue;
        }
        let (kind, side) =
            if point.kind == Kind::Minimum { ("minimum", "left") } else { ("maximum", "right") };
        let values = [
            ("number", number.to_string()),
            ("kind", kind.into()),
            ("side", side.into()),
            ("low", real(&low)),
            ("high", real(&high)),
            ("bits", line.bits.to_string()),
        ];
        script += &filled(include_str!("root.v.in"), &values);
    }
    if let Some(index) = line.global.point {
        script += &lowest(&curve, &steepest, line, index)?.unwrap_or_default();
    }
    Ok(script)
}

/// That nowhere is E lower than near the global minimum. A level separates the two.
fn lowest(
    curve: &Curve,
    steepest: &BigRational,
    line: &Line,
    index: usize,
) -> Result<Option<String>> {
    let point = &line.critical_points[index];
    let bits = line.bits;
    let costs = curve.over::<IntervalMp>(&bits);
    let places = 6 + f64::from_ratio(steepest, &()).log10().clamp(-300.0, 300.0).ceil() as i32;
    let centre = decimal::floor(&finite(&point.x[0][0])?, places + 3);
    let from = decimal::floor(&centre, places) - power_of_ten(-places);
    let to = decimal::ceiling(&centre, places) + power_of_ten(-places);
    let mut rivals = vec![
        costs.at(&from)[0].low(),
        costs.at(&to)[0].low(),
        Some(curve.limit(false)),
        Some(curve.limit(true)),
    ];
    for other in line.critical_points.iter().filter(|other| *other != point) {
        rivals.push(Some(finite(&other.cost[0])?));
    }
    let Some((least, rival)) = costs.at(&centre)[0]
        .high()
        .zip(rivals.into_iter().min().flatten())
        .filter(|pair| pair.0 < pair.1)
    else {
        return Ok(None);
    };
    let room = (rival - &least) * ratio(1, 4);
    let digits = (0..).find(|&digits| power_of_ten(-digits) < room).unwrap_or(0);
    let level = decimal::ceiling(&(&least + &room), digits);
    let floor = decimal::floor(&(least - room), digits);
    // Far enough out, E as it stands is above the level all the way to infinity.
    let clears = |x: IntervalMp| costs.derivatives(&x)[0].low().is_some_and(|low| low > level);
    // In the units of the steepest sigmoid: Coq's Taylor models cannot span thousands of its widths.
    let nearest = decimal::ceiling(&(from.abs().max(to.abs()) * ratio(2, 1)), places - 6);
    let mut distances =
        std::iter::successors(Some(nearest), |far| Some(far * ratio(2, 1))).take(200);
    let Some(far) = distances.find(|far| {
        clears(IntervalMp::between(Some(far), None, bits))
            && clears(IntervalMp::between(None, Some(&-far), bits))
    }) else {
        return Ok(None);
    };
    let far = far * ratio(2, 1);
    let logit = &far * steepest;
    if logit > ratio(LARGEST_LOGIT, 1) {
        return Ok(None);
    }
    let method =
        if logit <= ratio(TAYLOR_LOGIT, 1) { "i_taylor x, i_degree 8" } else { "i_autodiff x" };
    let values = [
        ("centre", &centre),
        ("from", &from),
        ("to", &to),
        ("level", &level),
        ("floor", &floor),
        ("far", &far),
    ]
    .map(|(name, value)| (name, real(value)));
    let settings = [
        ("number", (index + 1).to_string()),
        ("bits", (digits * 4 + 40).to_string()),
        ("method", method.into()),
    ];
    Ok(Some(filled(include_str!("lowest.v.in"), &[&values[..], &settings].concat())))
}
