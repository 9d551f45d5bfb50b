//! The kernel of a small data set as a Coq script, with the theorems on it or the one-weight enclosures.
//!
//! Only numbers enter the script, never a name from the user's file.

use crate::base::error::{Result, require};
use crate::dynamics::Problem;
use crate::jobs::minima::witness::{LineProof, Proof};
use crate::jobs::minima::{Curve, Kind, SigmoidPerceptron, Witness};
use crate::math::exact::{Basis, Relation, adjugate};
use crate::math::number::decimal::{self, power_of_ten};
use crate::math::number::{IntervalMp, Ring, ratio};
use crate::model::Activation;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::Signed;
use std::fmt::Display;

const MOST_SAMPLES: usize = 200;
const MOST_FEATURES: usize = 20;
/// The longest integer of the data, which is 75 digits and a few more.
const MOST_BITS: u64 = 256;
/// Doublings of a distance, in the search for one past which E stays high.
const DOUBLINGS: usize = 200;
/// Coq-Interval adds e^-z to 1 exactly, so its time and memory grow with the logit z.
const LARGEST_LOGIT: i64 = 100_000;
/// Taylor models are the quicker up to about this logit, and stall by 50. Derivatives serve beyond it.
const TAYLOR_LOGIT: i64 = 25;

/// Refuses a set that Coq could not check in reasonable time.
pub fn require_small(problem: &Problem) -> Result<()> {
    let set = problem.set();
    let small = set.samples() <= MOST_SAMPLES
        && set.features().len() <= MOST_FEATURES
        && set.rows().iter().all(|row| row.bits() <= MOST_BITS);
    require!(
        small,
        Limit,
        "{Coq} takes at most {MOST_SAMPLES} samples and {MOST_FEATURES} features, of 75 digits; use {Certificate} for more";
        Coq, Certificate
    );
    Ok(())
}

/// The script for the problem's kernel, and for the one-weight proof among `witnesses` if there is one.
pub fn script(problem: &Problem, witnesses: &[Witness]) -> Result<String> {
    require_small(problem)?;
    let mut script = kernel(problem)?;
    for Witness(proof) in witnesses {
        if let Proof::Line(line) = proof {
            script += &one_weight(problem, line)?;
        }
    }
    Ok(script)
}

/// The script that proves the theorems, and applies them to the problem's data and weight decay.
pub fn theorems(problem: &Problem) -> Result<String> {
    require_small(problem)?;
    let features = problem.set().features();
    let model = problem.model();
    let relation = |relation: &Relation| {
        let mut vector = vec![BigInt::ZERO; features.len()];
        vector[relation.feature] = -&relation.multiple;
        relation.terms.iter().for_each(|(other, factor)| vector[*other] = factor.clone());
        list(vector)
    };
    // The paper's variables M are sigmoids, and its systems have no weight decay.
    let (outputs, last) = if model.activation(0) == Activation::Sigmoid && model.decay() == 0.0 {
        (include_str!("outputs.v.in"), "every_solution_keeps_the_integrals")
    } else {
        ("", "every_solution_in_logits_keeps_the_integrals")
    };
    let values = [
        ("outputs", outputs.into()),
        ("last", last.into()),
        ("units", list(features.iter().map(|column| real(column.unit())))),
        ("relations", matrix(problem.relations().iter().map(relation))),
        ("nullity", problem.relations().len().to_string()),
        ("integrals", problem.integrals().to_string()),
        ("features", features.len().to_string()),
        ("samples", problem.set().samples().to_string()),
        ("decay", real(&model.exact_decay())),
    ];
    // The data comes first, since Coquelicot gives a list of one entry another meaning.
    let data = filled(include_str!("data.v.in"), &values);
    let general = include_str!("../../../proofs/Theorems.v");
    Ok(kernel(problem)? + &data + general + &filled(include_str!("flow.v.in"), &values))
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

fn real(value: &BigRational) -> String {
    match decimal::text(value) {
        plain if value.is_negative() || plain.contains('/') => {
            format!("({})", plain.replace('/', " / "))
        }
        plain => plain,
    }
}

fn one_weight(problem: &Problem, line: &LineProof) -> Result<String> {
    let feature = &problem.set().features()[0];
    let target = &problem.set().targets()[0];
    let samples = (0..problem.set().samples()).map(|sample| {
        format!("({}, {})", real(&feature.value(sample)), real(&target.value(sample)))
    });
    let curve = Curve::of(SigmoidPerceptron::of(problem)?);
    let steepest = curve.scales().map_or(ratio(1, 1), |[_, steepest]| steepest);
    let data = [("samples", matrix(samples)), ("unit", real(feature.unit()))];
    let mut script = filled(include_str!("cost.v.in"), &data);
    for (point, number) in
        line.points.iter().zip(1..).filter(|(point, _)| point.kind != Kind::Undecided)
    {
        let (low, high) = point.x[0].finite().expect("a proved point is bounded");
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
            ("low", real(low)),
            ("high", real(high)),
            ("bits", line.bits.to_string()),
        ];
        script += &filled(include_str!("root.v.in"), &values);
    }
    if let Some(index) = line.global.point {
        script += &lowest(&curve, &steepest, line, index).unwrap_or_default();
    }
    Ok(script)
}

/// A distance from 0, at least `nearest`, past which E as it stands is above `level` all the way out.
fn clear_distance(
    curve: &Curve,
    bits: u32,
    nearest: BigRational,
    level: &BigRational,
) -> Option<BigRational> {
    let costs = curve.over::<IntervalMp>(&bits);
    let clears = |x: IntervalMp| costs.derivatives(&x)[0].low().is_some_and(|low| low > *level);
    std::iter::successors(Some(nearest), |far| Some(far * ratio(2, 1))).take(DOUBLINGS).find(
        |far| {
            clears(IntervalMp::between(Some(far), None, bits))
                && clears(IntervalMp::between(None, Some(&-far), bits))
        },
    )
}

/// That nowhere is E lower than near the global minimum. A level separates the two.
fn lowest(curve: &Curve, steepest: &BigRational, line: &LineProof, index: usize) -> Option<String> {
    let point = &line.points[index];
    let costs = curve.over::<IntervalMp>(&line.bits);
    let places = 6 + f64::from_ratio(steepest, &()).log10().clamp(-300.0, 300.0).ceil() as i32;
    let centre = decimal::floor(point.x[0].low.finite()?, places + 3);
    let from = decimal::floor(&centre, places) - power_of_ten(-places);
    let to = decimal::ceiling(&centre, places) + power_of_ten(-places);
    let edges = [&from, &to].map(|x| costs.at(x)[0].low());
    let limits = [false, true].map(|right| Some(curve.limit(right)));
    let others = line.points.iter().filter(|other| *other != point);
    let others = others.map(|other| other.cost.low.finite().cloned());
    let rival = edges.into_iter().chain(limits).chain(others).min()??;
    let least = costs.at(&centre)[0].high().filter(|least| *least < rival)?;
    let room = (rival - &least) * ratio(1, 4);
    let digits = (0..).find(|&digits| power_of_ten(-digits) < room)?;
    let level = decimal::ceiling(&(&least + &room), digits);
    let floor = decimal::floor(&(least - room), digits);
    // In the units of the steepest sigmoid: Coq's Taylor models cannot span thousands of its widths.
    let nearest = decimal::ceiling(&(from.abs().max(to.abs()) * ratio(2, 1)), places - 6);
    let far = clear_distance(curve, line.bits, nearest, &level)? * ratio(2, 1);
    let logit = &far * steepest;
    if logit > ratio(LARGEST_LOGIT, 1) {
        return None;
    }
    let method =
        if logit <= ratio(TAYLOR_LOGIT, 1) { "i_taylor x, i_degree 8" } else { "i_autodiff x" };
    let values =
        [("centre", &centre), ("from", &from), ("to", &to), ("level", &level), ("floor", &floor)]
            .map(|(name, value)| (name, real(value)));
    // With a last zero no datum is written like it. Coq-Interval would take `far <= x` for a bound on that datum.
    let far = real(&far) + if far.is_integer() { "" } else { "0" };
    let settings = [
        ("far", far),
        ("number", (index + 1).to_string()),
        ("bits", (digits * 4 + 40).to_string()),
        ("method", method.into()),
    ];
    Some(filled(include_str!("lowest.v.in"), &[&values[..], &settings].concat()))
}
