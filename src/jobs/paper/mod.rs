//! An audit of A. Tsygvintsev, "On the overfly algorithm in deep learning of neural networks".
//!
//! Every figure is computed, in `f64` and as an enclosure. The printed ones are only compared against.

mod errata;
mod runs;

use crate::base::error::Result;
use crate::base::words::significant;
use crate::dynamics::Problem;
use crate::io::parse_number;
use crate::jobs::{minima, verify};
use crate::math::number::decimal::{self, power_of_ten};
use crate::math::number::{Enclosure, IntervalMp, Real, Ring, Sigmoid, ratio};
use crate::model::TrainingSet;
use crate::proof::certificate::Claim;
use crate::report::{Check, Figure, Report, Style, Verdict};
use num_rational::BigRational;
use runs::{Flight, backpropagation, overfly};

/// Enough for the intervals of the Euler runs, which widen with every step.
const BITS: u32 = 512;
/// How far the `f64` value may lie from its enclosure.
const AGREEMENT: f64 = 1e-10;
/// M(0) as (5.3) prints it.
const PRINTED_START: [&str; 5] = ["0.879", "0.244", "0.853", "0.389", "0.129"];

/// How to audit the paper.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Count the known errata as failures.
    pub strict: bool,
    /// For `verify` on the paper's set.
    pub verify: verify::Settings,
}

/// The audit, and the claims for its certificate.
#[derive(Clone, Debug)]
pub struct Audit {
    /// The report of `paper`.
    pub report: Report,
    /// Every critical point of E on the line.
    pub claims: Vec<Claim>,
}

/// The training set (5.1), (5.2) under the perceptron.
pub fn problem() -> Result<Problem> {
    let set = TrainingSet::parse(include_str!("../../../examples/paper.csv"), &Default::default())?;
    Problem::new(set.named("the paper's set (5.1), (5.2)"), &[])
}

/// How a print of three decimals relates to the exact value.
fn printing(exact: &IntervalMp, printed: &BigRational) -> Option<&'static str> {
    let lies = |from: i64, to: i64| {
        exact.low() >= Some(printed + ratio(from, 2000))
            && exact.high().is_some_and(|high| high < printed + ratio(to, 2000))
    };
    match (lies(-1, 1), lies(0, 2)) {
        (true, true) => Some("rounded or truncated"),
        (true, false) => Some("rounded"),
        (false, true) => Some("truncated"),
        (false, false) => None,
    }
}

/// A computed figure against its enclosure, and against the print if there is one.
fn figure(
    id: &str,
    value: f64,
    exact: &IntervalMp,
    printed: Option<&str>,
    meaning: &str,
) -> Result<Check> {
    let agrees = (exact.clone() - &IntervalMp::from_f64(value, &BITS))
        .abs()
        .is_below(&IntervalMp::from_f64(AGREEMENT, &BITS));
    let how = printed.map(parse_number).transpose()?.map(|printed| printing(exact, &printed));
    let ends = [
        exact.low().map(|low| decimal::floor(&low, 21)),
        exact.high().map(|high| decimal::ceiling(&high, 21)),
    ];
    let print = match (printed, how) {
        (Some(printed), Some(Some(how))) => format!("printed {printed}, {how}"),
        (Some(printed), _) => {
            format!("printed {printed}, which is neither its rounding nor its truncation")
        }
        _ => "not printed".into(),
    };
    let detail = format!(
        "{:.10}, {print}: {meaning}{}",
        if agrees { exact.to_f64() } else { value },
        if agrees { "" } else { "; the f64 value is outside its enclosure" }
    );
    let check = Check::new(
        id,
        if agrees && how != Some(None) { Verdict::Proved } else { Verdict::Failed },
        detail,
    );
    let check = Check { value: Some(value), ..check }
        .with("printed", printed.and_then(|printed| printed.parse::<f64>().ok()));
    Ok(check
        .with("print", how.flatten())
        .with("enclosure", ends.map(|end| end.as_ref().map(decimal::text))))
}

fn enclosure([low, high]: &[String; 2]) -> Result<IntervalMp> {
    Ok(IntervalMp::between(Some(&parse_number(low)?), Some(&parse_number(high)?), BITS))
}

/// Φ(x), equation (2.16).
fn outputs_at<T: Sigmoid>(problem: &Problem, x: &T, context: &T::Context) -> Vec<T> {
    problem.set().features()[0]
        .to_numbers::<T>(context)
        .into_iter()
        .map(|a| (a * x).sigmoid().0)
        .collect()
}

/// The paper's three runs: backpropagation from 3, and overfly from Φ(3) and from the printed start.
fn three_runs<T: Real + Sigmoid>(
    problem: &Problem,
    context: &T::Context,
) -> Result<(Vec<T>, [Flight<T>; 2])> {
    let three = T::from_integer(3, context);
    let printed = PRINTED_START
        .iter()
        .map(|text| Ok(T::from_ratio(&parse_number(text)?, context)))
        .collect::<Result<Vec<T>>>()?;
    let fly =
        |start: Vec<T>| overfly(problem, start, &power_of_ten(-2), &ratio(2, 1000), 3000, context);
    let (first, second) =
        rayon::join(|| fly(outputs_at(problem, &three, context)), || fly(printed));
    Ok((backpropagation(problem, three, 1000, context), [first?, second?]))
}

/// Verifies the theorems on the paper's set, recomputes its figures, and lists its errata.
pub fn audit(problem: &Problem, settings: &Settings) -> Result<Audit> {
    let mut report = Report {
        command: "paper".into(),
        ..verify::run(problem, &settings.verify)?.report(problem, Default::default())
    };
    let later_figures = std::mem::take(&mut report.figures);
    let found = minima::minima(
        problem,
        &minima::Settings { progress: settings.verify.progress.clone(), ..Default::default() },
    )?;
    found.add_to(problem, &mut report);
    settings.verify.progress.begin("runs", 0);
    let (descent, flights) = three_runs::<f64>(problem, &())?;
    let (exact_descent, exact_flights) = three_runs::<IntervalMp>(problem, &BITS)?;
    let roots = runs::roots(problem);
    let mut network = problem.network();
    let ([a, _, b], [exact_a, _, exact_b]) = (&roots[..], &found.points[..]) else {
        report.checks.push(Check::new(
            "x_A",
            Verdict::Failed,
            "E does not have the three critical points that the paper's figures need",
        ));
        return Ok(Audit { report, claims: found.claims });
    };
    let mut exact_network = problem.network_over::<IntervalMp>(&BITS);
    let landed = flights[0].end;
    let exact_landed = &exact_flights[0].end;
    let figures = [
        ("x_A", *a, enclosure(&exact_a.x[0])?, Some("2.510"), "the local minimum"),
        ("E_A", network.cost_at(&[*a]), enclosure(&exact_a.cost)?, Some("1.967"), "its cost"),
        ("x_B", *b, enclosure(&exact_b.x[0])?, Some("6.067"), "the global minimum"),
        ("E_B", network.cost_at(&[*b]), enclosure(&exact_b.cost)?, Some("1.966"), "its cost"),
        (
            "x_backprop",
            descent[1000],
            exact_descent[1000].clone(),
            Some("2.510"),
            "1000 steps from x = 3",
        ),
        (
            "E_backprop",
            network.cost_at(&descent[1000..]),
            exact_network.cost_at(&exact_descent[1000..]),
            Some("1.967"),
            "its cost",
        ),
        ("x_overfly", landed, exact_landed.clone(), Some("6.083"), "3000 steps from Φ(3) + 0.01"),
        (
            "E_overfly",
            network.cost_at(&[landed]),
            exact_network.cost_at(std::slice::from_ref(exact_landed)),
            Some("1.966"),
            "its cost",
        ),
        (
            "x_printed_start",
            flights[1].end,
            exact_flights[1].end.clone(),
            None,
            "the same from the printed M(0) + 0.01",
        ),
    ];
    for (id, value, exact, printed, meaning) in figures {
        report.checks.push(figure(id, value, &exact, printed, meaning)?);
    }
    report.checks.push(printed_start(problem, &enclosure(&exact_a.x[0])?)?);
    let escapes = runs::escapes(problem, &roots)?;
    let place = |escape: &runs::Escape, start: usize| {
        format!(
            "{} ({})",
            if escape.reaches_b[start] { "B" } else { "A" },
            significant(escape.ends[start], 4)
        )
    };
    let rows = escapes
        .iter()
        .map(|escape| [escape.k.to_string(), place(escape, 0), place(escape, 1), place(escape, 2)]);
    report.add_table(
        "Where overfly ends, by k and start",
        ["k", "Φ(x_A) + 0.01", "Φ(3) + 0.01", "Φ(x_A) - 0.01"],
        rows,
    );
    report.set("escapes", &escapes);
    errata::add(problem, &escapes, settings.strict, &mut report)?;
    report.figures.truncate(1);
    report.figures.extend(
        path_figures(&descent, &flights[0], [*a, *b])
            .into_iter()
            .chain(later_figures.into_iter().take(1)),
    );
    Ok(Audit { report, claims: found.claims })
}

/// That (5.3) is the rounding of Φ(x_A), and not of Φ(3).
fn printed_start(problem: &Problem, x_a: &IntervalMp) -> Result<Check> {
    let printed =
        PRINTED_START.iter().map(|text| parse_number(text)).collect::<Result<Vec<_>>>()?;
    let [at_a, at_three] =
        [x_a, &IntervalMp::from_integer(3, &BITS)].map(|x| outputs_at(problem, x, &BITS));
    let rounds = |outputs: &[IntervalMp]| {
        outputs.iter().zip(&printed).all(|(output, printed)| {
            printing(output, printed).is_some_and(|how| how.starts_with("rounded"))
        })
    };
    let shown = at_three
        .iter()
        .map(|output| format!("{:.3}", output.to_f64()))
        .collect::<Vec<_>>()
        .join(", ");
    let verdict =
        if rounds(&at_a) && !rounds(&at_three) { Verdict::Proved } else { Verdict::Failed };
    Ok(Check::new(
        "printed-start",
        verdict,
        format!("the printed M(0) is Φ(x_A) rounded, not Φ(3) = ({shown})"),
    ))
}

fn path_figures(descent: &[f64], flight: &Flight<f64>, minima: [f64; 2]) -> [Figure; 2] {
    let steps = || (0..).map(f64::from);
    let level = |x: f64| [(0.0, x), (flight.path.last().map_or(0, |point| point.0) as f64, x)];
    let paths = Figure::new("Backpropagation and overfly from x = 3", "step", "x")
        .with("backpropagation", Style::Line, steps().zip(descent.iter().copied()))
        .with("overfly", Style::Line, flight.path.iter().map(|point| (point.0 as f64, point.1)))
        .with("x_A", Style::Dashed, level(minima[0]))
        .with("x_B", Style::Dashed, level(minima[1]));
    let off = Figure::new("The flight off Γ₀ and back", "x", "r, the distance from Γ₀")
        .with("backpropagation", Style::Line, descent.iter().map(|&x| (x, 0.0)))
        .with(
            "overfly",
            Style::Line,
            [(descent[0], 0.0)]
                .into_iter()
                .chain(flight.path.iter().map(|point| (point.1, point.2))),
        )
        .with("A", Style::Points, [(minima[0], 0.0)])
        .with("B", Style::Points, [(minima[1], 0.0)]);
    [paths, off]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_print_or_a_value_outside_its_enclosure_fails() {
        let exact = IntervalMp::from_ratio(&ratio(60679, 10000), &BITS);
        let verdict =
            |value, printed| figure("x", value, &exact, Some(printed), "").unwrap().verdict;
        assert_eq!([verdict(6.0679, "6.067"), verdict(6.0679, "6.068")], [Verdict::Proved; 2]);
        assert_eq!(
            [verdict(6.0679, "6.066"), verdict(6.06790001, "6.067"), verdict(f64::NAN, "6.067")],
            [Verdict::Failed; 3]
        );
        assert_eq!(printed_start(&problem().unwrap(), &exact).unwrap().verdict, Verdict::Failed);
    }
}
