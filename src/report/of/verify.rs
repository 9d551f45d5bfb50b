//! The report of `verify`.

use super::figures::{cost_figure, decay_figure, drift_figure};
use super::problem::breakdown_text;
use crate::base::setting::Spelling;
use crate::base::words::{brief, counted, significant};
use crate::dynamics::{Chart, Problem};
use crate::jobs::verify::{
    Curve, Evidence, Experiment, Production, Proof, Proofs, Settings, Subject, Unmeasured,
    Verification, run_subject,
};
use crate::model::Layout;
use crate::report::{Check, Figure, Measured, Report, Style, Verdict};

const NO_KERNEL: &str = "the kernel is {0}";

/// Proves and measures the theorems for this crate's field: the report of [`run`](crate::verify::run).
///
/// Where that gives an error, the report has one inconclusive check that says why.
pub fn verify(problem: &Problem, settings: &Settings) -> Report {
    verify_subject(problem, &Production, settings)
}

/// The same for any variant of the field.
pub fn verify_subject(problem: &Problem, subject: &impl Subject, settings: &Settings) -> Report {
    let spelling = Spelling::default();
    match run_subject(problem, subject, settings) {
        Ok(verification) => verification.report(problem, spelling),
        Err(error) => Report {
            checks: vec![Check::new("verify", Verdict::Inconclusive, error.to_string())],
            ..problem.report("verify", spelling)
        },
    }
}

impl Verification {
    /// The report of `verify`.
    pub fn report(&self, problem: &Problem, spelling: Spelling) -> Report {
        let mut report = problem.report("verify", spelling);
        if problem.integrals() == 0 {
            report.notes.push("The kernel is {0}: there are no integrals, P = 0, and overfly is plain backpropagation.".into());
        }
        report.checks = proof_checks(problem, &self.proofs);
        match &self.evidence {
            Ok(evidence) => {
                report.notes.extend(cuts(problem, evidence));
                report.checks.extend(Wording { problem, evidence }.checks());
                report.set("horizon", evidence.times.last());
                report.figures = figures(evidence);
            }
            Err(unmeasured) => {
                report.checks.extend(unmeasured_checks(problem, unmeasured, spelling))
            }
        }
        report
    }
}

fn proof_checks(problem: &Problem, proofs: &Proofs) -> Vec<Check> {
    let check = |id, proof: Proof, claim: &str, failure| {
        let detail = match proof {
            Proof::Holds => claim.into(),
            Proof::Vacuous => NO_KERNEL.into(),
            Proof::FailsAtState(state) => format!("{failure} at random exact state {}", state + 1),
            Proof::FailsAsPolynomials => format!("{failure} as polynomials"),
        };
        Check::new(id, proof.verdict(), detail).with("symbolic", proofs.is_symbolic)
    };
    let integrals = problem.integrals();
    let units = problem.shape().first().units;
    let dimension = format!("Ker G = Ker D has dimension {integrals} = N - rank");
    let count = format!(
        "{integrals} x {} = {} independent integrals (Theorems 2.1, 3.1, 4.1)",
        counted(units, "unit"),
        integrals * units
    );
    let decay = format!(
        "H' = -kH under the observer (Theorem 2.2). The field met these identities {}at {} modulo a prime",
        if proofs.is_symbolic { "as polynomials and " } else { "" },
        counted(proofs.states, "random state")
    );
    vec![
        check("kernel", proofs.kernel, &dimension, "a claimed kernel vector has D C ≠ 0"),
        check("first-integrals", proofs.first_integrals, &count, "H' ≠ 0"),
        check(
            "lyapunov",
            proofs.lyapunov,
            "E' = -|∇E|² ≤ 0 without dissipation (Lemma 2.3)",
            "E' ≠ -|∇E|²",
        ),
        check("decay-law", proofs.decay_law, &decay, "H' ≠ -kH"),
    ]
}

fn unmeasured_checks(problem: &Problem, unmeasured: &Unmeasured, spelling: Spelling) -> Vec<Check> {
    let reason = match unmeasured {
        Unmeasured::Unsupported(error) => error.spelled(spelling),
        Unmeasured::NoHorizon { breakdown, samples } => breakdown_text(
            Layout::of_activations(problem.shape(), *samples),
            *breakdown,
            Chart::Logits,
        ),
    };
    let open = |id| Check::new(id, Verdict::Inconclusive, &reason);
    let about_integrals = |id| {
        if problem.integrals() == 0 {
            Check::new(id, Verdict::Vacuous, NO_KERNEL)
        } else {
            open(id)
        }
    };
    let first = ["conservation", "decay", "dissipation"].map(about_integrals);
    first.into_iter().chain(["descent", "equivalence"].map(open)).collect()
}

/// How the runs were cut down, if they were.
fn cuts(problem: &Problem, evidence: &Evidence) -> Option<String> {
    let all = problem.set().samples();
    let subset =
        (evidence.samples < all).then(|| format!("{} of the {all} samples", evidence.samples));
    let cuts: Vec<String> = subset
        .into_iter()
        .chain(evidence.is_shortened.then(|| "a shorter horizon".into()))
        .collect();
    (!cuts.is_empty()).then(|| {
        format!("The measured runs use {}; the proofs cover all samples.", cuts.join(" and "))
    })
}

struct Wording<'a> {
    problem: &'a Problem,
    evidence: &'a Evidence,
}

impl Wording<'_> {
    fn checks(&self) -> [Check; 5] {
        let Evidence { conservation, decay, dissipation, descent, equivalence, k, .. } =
            self.evidence;
        [
            self.check("conservation", conservation, |id, found| {
                let what = format!(
                    "change of H over r(0), while the state moves by {}",
                    brief(found.movement)
                );
                self.along_run(id, &found.drift, what)
            }),
            self.check("decay", decay, |id, found| {
                let fitted = significant(found.fitted_rate, 7);
                let what = format!(
                    "H(t) against H(0) e^(-kt), over r(0); k = {}, fitted {fitted}",
                    brief(*k)
                );
                self.along_run(id, &found.drift, what)
                    .with("k", k)
                    .with("fitted_rate", found.fitted_rate)
            }),
            self.check("dissipation", dissipation, |id, found| {
                let mut detail =
                    format!("D W P = 0, which singles out (2.23), at logits up to {}", found.reach);
                if found.error.verdict() == Verdict::Failed {
                    detail += &format!("; worst at unit {}", found.unit + 1);
                }
                Check::measured(id, found.error.value, found.error.limit, detail)
            }),
            self.check("descent", descent, |id, found| {
                let first = brief(found.costs[0]);
                let last = brief(found.costs[found.costs.len() - 1]);
                self.along_run(
                    id,
                    &found.rise,
                    format!("largest rise of E, which goes from {first} to {last}"),
                )
            }),
            self.check("equivalence", equivalence, |id, gaps| {
                self.along_run(
                    id,
                    gaps,
                    "logits of the weight-space and generalised flows (Lemma 2.2)".into(),
                )
            }),
        ]
    }

    fn check<T>(
        &self,
        id: &str,
        experiment: &Experiment<T>,
        word: impl FnOnce(&str, &T) -> Check,
    ) -> Check {
        let detail = match experiment {
            Experiment::Done(found) => return word(id, found),
            Experiment::Vacuous => NO_KERNEL.into(),
            Experiment::BrokeDown(breakdown) => {
                let layout = Layout::of_activations(self.problem.shape(), self.evidence.samples);
                format!(
                    "the run broke down: {}",
                    breakdown_text(layout, *breakdown, Chart::Outputs)
                )
            }
        };
        Check::new(id, experiment.verdict(|_| unreachable!("it was not done")), detail)
    }

    /// The largest value against its limit; a failure says when it was first passed.
    fn along_run(&self, id: &str, curve: &Curve, mut detail: String) -> Check {
        if let Some(stop) = curve.first_failure() {
            detail +=
                &format!("; first past the limit at t = {}", brief(self.evidence.times[stop]));
        }
        let Measured { value, limit } = curve.largest();
        Check::measured(id, value, limit, detail)
    }
}

fn figures(evidence: &Evidence) -> Vec<Figure> {
    let times = &evidence.times;
    let level = |value| vec![value; times.len()];
    let drift = |id, curve: &Curve| {
        drift_figure(&format!("Drift in the {id} run"), times, &curve.values, &level(curve.limit))
    };
    let decay = evidence.decay.done();
    let figures = [
        decay.map(|found| decay_figure(times, &found.distances, evidence.k, &level(found.floor))),
        evidence.conservation.done().map(|found| drift("conservation", &found.drift)),
        evidence.descent.done().map(|found| {
            cost_figure("Descent without dissipation", Style::Joined, times, &found.costs)
        }),
        decay.map(|found| drift("decay", &found.drift)),
    ];
    figures.into_iter().flatten().collect()
}
