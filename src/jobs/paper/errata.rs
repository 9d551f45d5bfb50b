//! What is wrong in the paper, what it should say, and the computation that shows it.

use super::BITS;
use super::runs::{Escape, euler_errors};
use crate::base::error::Result;
use crate::base::words::{listed, significant};
use crate::dynamics::{Chart, Problem};
use crate::math::exact::Basis;
use crate::math::linalg::slices;
use crate::math::number::{Dual, Enclosure, IntervalMp, Real, Ring, Sigmoid, ratio};
use crate::math::ode::System;
use crate::model::First;
use crate::model::TrainingSet;
use crate::report::{Check, Report, Verdict};
use num_rational::BigRational;
use num_traits::{Signed, Zero};
use serde::Serialize;

#[derive(Serialize)]
struct Erratum {
    place: &'static str,
    correction: &'static str,
    /// What was computed to show it, and whether that came out as the correction says.
    evidence: Option<String>,
    confirmed: Option<bool>,
}

/// Whether the computation confirms the erratum, and its result in words.
type Evidence = Result<(bool, String)>;

fn small(text: &str) -> Result<Problem> {
    Problem::new(TrainingSet::parse(text, &Default::default())?, &[])
}

fn enclosed(values: &[BigRational]) -> Vec<IntervalMp> {
    values.iter().map(|value| IntervalMp::from_ratio(value, &BITS)).collect()
}

/// The observer's M' at these outputs; the whole line where it is not defined.
fn velocity(problem: &Problem, k: BigRational, outputs: &[IntervalMp]) -> Vec<IntervalMp> {
    let mut out = outputs.to_vec();
    let zero = IntervalMp::from_integer(0, &BITS);
    let defined = problem
        .flow_over(Chart::Outputs, Some(IntervalMp::from_ratio(&k, &BITS)), &BITS)
        .velocity(&zero, outputs, &mut out);
    defined.map_or(vec![IntervalMp::between(None, None, BITS); outputs.len()], |()| out)
}

fn dot(a: &[IntervalMp], b: &[IntervalMp]) -> IntervalMp {
    let mut sum = IntervalMp::from_integer(0, &BITS);
    slices::add_dot(&mut sum, a, b);
    sum
}

fn is_near(value: &IntervalMp, expected: &BigRational) -> bool {
    (value.clone() - &IntervalMp::from_ratio(expected, &BITS))
        .abs()
        .is_below(&IntervalMp::from_f64(1e-50, &BITS))
}

fn flat_valley() -> Evidence {
    let cost = |x: Dual<BigRational>, _y: Dual<BigRational>| x.clone() * &x;
    let slope = |rates: [i64; 2]| {
        cost(
            Dual::new(ratio(0, 1), ratio(rates[0], 1)),
            Dual::new(ratio(1, 1000), ratio(rates[1], 1)),
        )
        .rate
    };
    let gradient = [slope([1, 0]), slope([0, 1])];
    Ok((
        gradient.iter().all(Zero::is_zero),
        format!(
            "F = x² has ∇F = ({}) at (0, 1/1000), which never nears the minimum at 0",
            listed(&gradient)
        ),
    ))
}

fn cost_above_one() -> Evidence {
    let outputs = enclosed(&vec![ratio(99, 100); 3]);
    let cost = small("1,0.01\n1,0.01\n1,0.01")?
        .network_over::<IntervalMp>(&BITS)
        .cost(First::Outputs { outputs: &outputs, slopes: &outputs }, &[]);
    Ok((
        IntervalMp::from_integer(1, &BITS).is_below(&cost),
        format!("three samples with p = 0.01 and M = 0.99 give {}", significant(cost.to_f64(), 6)),
    ))
}

/// For D = (1 1) at M = (1/2, 1/2), where R is a single number.
fn determinant(pair: &Problem) -> Evidence {
    let theta = Basis::of(&pair.set().rows(), pair.reduction())?.vector(0);
    let slope = ratio(1, 2) * ratio(1, 2);
    let row = [0, 1].map(|sample| pair.set().features()[0].value(sample));
    let squares = |values: &[BigRational], factor: &BigRational| {
        values.iter().map(|value| (value * factor).pow(2)).sum::<BigRational>()
    };
    let actual = squares(&theta, &slope.recip());
    let printed = squares(&theta, &ratio(1, 1)) / slope.pow(4);
    let corrected = &printed * squares(&row, &slope) / squares(&row, &ratio(1, 1));
    Ok((
        actual != printed && actual == corrected,
        format!(
            "D = (1 1), M = (1/2, 1/2): det R = {actual}, printed {printed}, corrected {corrected}"
        ),
    ))
}

/// (r²)' / r² from the field, with r² = |H|² in the echelon basis.
fn decay_rate(problem: &Problem) -> Evidence {
    let basis = Basis::of(&problem.set().rows(), problem.reduction())?;
    let outputs = enclosed(&[1, 2, 4, 6, 7].map(|eighths| ratio(eighths, 8)));
    let moving = outputs
        .iter()
        .zip(velocity(problem, ratio(2, 1000), &outputs))
        .map(|(output, rate)| Dual::new(output.clone(), rate).logit());
    let (logits, rates): (Vec<IntervalMp>, Vec<IntervalMp>) =
        moving.map(|logit| (logit.value, logit.rate)).unzip();
    let [integrals, changes] = [logits, rates].map(|values| {
        (0..basis.dimension())
            .map(|index| dot(&enclosed(&basis.vector(index)), &values))
            .collect::<Vec<_>>()
    });
    let rate = crate::math::number::Field::inverse(&dot(&integrals, &integrals))
        .map(|inverse| dot(&integrals, &changes) * &inverse * &IntervalMp::from_integer(2, &BITS));
    let shown = rate.as_ref().map_or(f64::NAN, Real::to_f64);
    Ok((
        rate.is_some_and(|rate| is_near(&rate, &ratio(-4, 1000))),
        format!("at k = 0.002 the field gives (r²)'/r² = {}", significant(shown, 6)),
    ))
}

fn cost_rises(pair: &Problem) -> Evidence {
    let outputs = [1, -1].map(|sign| ratio(1, 2) + ratio(sign, 1000));
    let residuals = [0, 1].map(|sample| &outputs[sample] - pair.set().targets()[0].value(sample));
    let rate = dot(&enclosed(&residuals), &velocity(pair, ratio(1, 1), &enclosed(&outputs)));
    Ok((
        rate.is_positive(),
        format!(
            "D = (1 1), p = (3/4, 1/4), M = (0.501, 0.499), k = 1: E' = {}",
            significant(rate.to_f64(), 4)
        ),
    ))
}

fn targets_move(pair: &Problem) -> Evidence {
    let speed = velocity(pair, ratio(1, 1), &pair.set().targets()[0].to_numbers(&BITS)).remove(0);
    Ok((
        speed.sign().is_some(),
        format!("D = (1 1), M = p = (3/4, 1/4), k = 1: M₁' = {}", significant(speed.to_f64(), 4)),
    ))
}

fn integrals_vanish(problem: &Problem) -> Evidence {
    let basis = Basis::of(&problem.set().rows(), problem.reduction())?;
    let at_one = |index| {
        basis
            .vector(index)
            .iter()
            .enumerate()
            .map(|(sample, entry)| entry * problem.set().features()[0].value(sample))
            .sum::<BigRational>()
    };
    let integrals: Vec<BigRational> = (0..basis.dimension()).map(at_one).collect();
    Ok((
        integrals.iter().all(Zero::is_zero),
        format!("at Ω = Φ(x) the integrals are x times ({})", listed(&integrals)),
    ))
}

/// Which of the rates tried reach B, from the local minimum and from the paper's start.
fn advised_rates(escapes: &[Escape]) -> (bool, String) {
    const FROM_A: usize = 0;
    const FROM_THREE: usize = 1;
    let rates = |start: usize, reaches: bool| -> Vec<f64> {
        let matching = escapes.iter().filter(|escape| escape.reaches_b[start] == reaches);
        matching.map(|escape| escape.k).collect()
    };
    let outcome = |start| {
        format!(
            "with k = {}, and not with {}",
            listed(rates(start, true)),
            listed(rates(start, false))
        )
    };
    let all_return = [0.01, 0.03, 0.1].iter().all(|k| rates(FROM_A, false).contains(k));
    (
        all_return && rates(FROM_THREE, true).contains(&0.01),
        format!(
            "from Φ(x_A) + 0.01, B is reached {}; from Φ(3) + 0.01, {}",
            outcome(FROM_A),
            outcome(FROM_THREE)
        ),
    )
}

fn all(problem: &Problem, escapes: &[Escape], report: &Report) -> Result<Vec<Erratum>> {
    let pair = small("1,0.75\n1,0.25")?;
    let samples = problem.set().samples();
    let integrals = problem.integrals();
    let [plain, observed] = euler_errors(problem)?;
    let negative = (0..samples)
        .filter(|&sample| problem.set().targets()[0].value(sample).is_negative())
        .count();
    let proved = |id| report.check(id).is_some_and(|check| check.verdict == Verdict::Proved);
    let value =
        |id| significant(report.check(id).and_then(|check| check.value).unwrap_or(f64::NAN), 6);
    let printed = |id, how: &str| report.check(id).is_some_and(|check| check.extra["print"] == how);
    let entries = [
        (
            "Theorem 1.1",
            "Read \"leaves\" as \"lies in no compact set\". The remark after it needs an isolated critical point.",
            None,
        ),
        (
            "Theorem 1.2",
            "False. A minimum is stable; it takes a strict minimum to be asymptotically stable.",
            Some(flat_valley()?),
        ),
        (
            "after (2.6)",
            "For targets in (0, 1), E lies in [0, N/2), not in (0, 1).",
            Some(cost_above_one()?),
        ),
        (
            "Theorem 2.1",
            "There are N - rank D = dim Ker D integrals, not N - dim Ker D.",
            Some((
                integrals != samples - integrals,
                format!("the example has {integrals}; the formula gives {}", samples - integrals),
            )),
        ),
        (
            "Lemmas 2.1-2.3",
            "In the proofs read Dᵀ for Aᵀ and E for L. G is only semidefinite, and Γ₀ has dimension rank D.",
            None,
        ),
        (
            "before (2.21)",
            "Θ is N x p, not p x N.",
            Some((samples != integrals, format!("in the example it is {samples} x {integrals}"))),
        ),
        (
            "(2.22)",
            "The determinant lacks the factor det(D W² Dᵀ) / det(D Dᵀ). R is still positive definite.",
            Some(determinant(&pair)?),
        ),
        (
            "after (2.23)",
            "Pᵢ → 0 does not make the cube invariant. That follows because z' grows at most linearly in z.",
            None,
        ),
        (
            "(2.25)",
            "It should be (r²)' = -2k r², with r²(0) = r(M₀)². (2.24) is right.",
            Some(decay_rate(problem)?),
        ),
        (
            "after Lemma 2.3",
            "Under the observer E need not fall, however near Γ₀.",
            Some(cost_rises(&pair)?),
        ),
        (
            "after Lemma 2.3",
            "M = p is an equilibrium of (2.11), and of the observer only if p lies on Γ₀.",
            Some(targets_move(&pair)?),
        ),
        (
            "after Lemma 2.3",
            "\"More stable\" is unsupported: backpropagation never leaves Γ₀.",
            Some((
                observed > plain,
                format!(
                    "from x = 0 to t = 20 with h = 1 its error in M is {}, the observer's {}",
                    significant(plain, 2),
                    significant(observed, 2)
                ),
            )),
        ),
        ("(3.6), Theorem 3.1", "Every Θ is Ω, and each Cʲ has N entries, not r.", None),
        (
            "(4.13)",
            "Ω must be free; tied to the weights, every integral is 0.",
            Some(integrals_vanish(problem)?),
        ),
        ("(4.14)", "The factor 1/2 is missing.", None),
        ("(4.16)", "Drop the minus before the middle sum. Above it, a = Nl.", None),
        (
            "(5.2)",
            "The targets break (2.4). No theorem needs them in (0, 1).",
            Some((negative > 0, format!("{negative} of {samples} are negative"))),
        ),
        (
            "(5.3)",
            "This is Φ(x_A), not Φ(3).",
            Some((
                proved("printed-start"),
                format!(
                    "it leads to {}, and Φ(3) to {}",
                    value("x_printed_start"),
                    value("x_overfly")
                ),
            )),
        ),
        (
            "section 5",
            "Some figures are truncated and some rounded, so compare within 0.001.",
            Some((
                printed("x_B", "truncated") && printed("x_overfly", "rounded"),
                format!(
                    "{} is printed 6.067, and {} is printed 6.083",
                    value("x_B"),
                    value("x_overfly")
                ),
            )),
        ),
        (
            "step 3",
            "The advised k = 0.01 … 0.1 depends on the start. In the paper's example k = 0.01, 0.03 and 0.1 all return to A from Φ(x_A) + 0.01, though k = 0.01 reaches B from Φ(3) + 0.01.",
            Some(advised_rates(escapes)),
        ),
    ];
    let erratum = |(place, correction, found): (_, _, Option<(bool, String)>)| {
        let (confirmed, evidence) = found.unzip();
        Erratum { place, correction, evidence, confirmed }
    };
    Ok(entries.map(erratum).into())
}

fn verdict(errata: &[Erratum], strict: bool) -> Check {
    let recomputed = errata.iter().filter(|erratum| erratum.confirmed.is_some()).count();
    match errata.iter().find(|erratum| erratum.confirmed == Some(false)) {
        Some(erratum) => Check::new(
            "errata",
            Verdict::Failed,
            format!("the computation does not confirm the erratum at {}", erratum.place),
        ),
        None if strict => Check::new(
            "errata",
            Verdict::Failed,
            format!("the paper has {} known errata, and --strict counts them", errata.len()),
        ),
        None => Check::new(
            "errata",
            Verdict::Passed,
            format!(
                "{} known errata, of which {recomputed} have figures, each recomputed",
                errata.len()
            ),
        ),
    }
}

pub fn add(problem: &Problem, escapes: &[Escape], strict: bool, report: &mut Report) -> Result<()> {
    let errata = all(problem, escapes, report)?;
    report.checks.push(verdict(&errata, strict));
    let shown = |erratum: &Erratum| {
        erratum.evidence.as_ref().map_or(erratum.correction.into(), |evidence| {
            format!("{} Computed: {evidence}.", erratum.correction)
        })
    };
    report.add_table(
        "Errata",
        ["place", "correction"],
        errata.iter().map(|erratum| [erratum.place.into(), shown(erratum)]),
    );
    report.set("errata", errata);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_erratum_that_the_computation_does_not_confirm_fails() {
        // With these targets E does fall.
        let (confirmed, evidence) = cost_rises(&small("1,0.25\n1,0.75").unwrap()).unwrap();
        let erratum = Erratum {
            place: "",
            correction: "",
            evidence: Some(evidence),
            confirmed: Some(confirmed),
        };
        assert_eq!(verdict(&[erratum], false).verdict, Verdict::Failed);
    }
}
