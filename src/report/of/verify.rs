//! The report of `verify`.

use super::figures::{cost_figure, decay_figure, decay_law, drift_figure};
use super::problem::breakdown_text;
use crate::base::setting::Spelling;
use crate::base::words::{brief, counted, name, significant};
use crate::dynamics::{Chart, Problem};
use crate::jobs::verify::{
    Curve, Evidence, Experiment, LawProof, Production, Proof, Proofs, Settings, Subject,
    Unmeasured, Verification, run_subject,
};
use crate::model::Law;
use crate::report::{Check, Figure, Measured, Report, Style, Verdict};
use serde_json::json;

const NO_KERNEL: &str = "the kernel is {0}";
const NO_OBSERVER: &str = "ReLU in the first layer has no observer, since its slope can be 0";
const NO_TRAINING: &str = "step control cannot follow a training across the kinks of ReLU";
const NO_LAWS: &str =
    "the features are independent, and the model has no ReLU, no identity layer and no softmax";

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
        self.examples.add_to(problem, &problem.laws(), &mut report);
        match &self.evidence {
            Ok(evidence) => {
                report.notes.extend(cuts(problem, evidence));
                report.notes.extend(evidence.step.map(|step| format!(
                    "Step control can stall at a kink of ReLU, so the measured runs take Euler steps of {}, in logits and in weights, and are held to what such steps keep exactly.",
                    brief(step)
                )));
                report.checks.extend(Wording { problem, evidence }.checks());
                report.set("horizon", evidence.times.last());
                report.figures = figures(evidence, problem.model().decay());
            }
            Err(unmeasured) => {
                report.checks.extend(unmeasured_checks(problem, unmeasured, spelling))
            }
        }
        report
    }
}

fn proof_checks(problem: &Problem, proofs: &Proofs) -> Vec<Check> {
    let check = |id, proof: Proof, claim: &str, failure: &str| {
        let detail = match proof {
            Proof::Holds => claim.into(),
            Proof::Vacuous => NO_KERNEL.into(),
            Proof::NoObserver => NO_OBSERVER.into(),
            Proof::FailsAtState(state) => format!("{failure} at random exact state {}", state + 1),
            Proof::FailsAsPolynomials => format!("{failure} as polynomials"),
        };
        Check::new(id, proof.verdict(), detail).with("symbolic", proofs.is_symbolic)
    };
    let integrals = problem.integrals();
    let units = problem.shape().first().units;
    let dimension =
        format!("Ker G = Ker D has dimension {integrals} = N - rank, in exact arithmetic");
    let is_papers = problem.model().is_papers();
    let by_kernel = |in_outputs| {
        let theorem = if is_papers { in_outputs } else { "integrals_in_logits" };
        format!("by the kernel and the Coq theorem {theorem}")
    };
    let decays = problem.model().decay() > 0.0;
    let plain_rate = if decays { "-λH" } else { "0" };
    let observed_rate = if decays { "-(k+λ)H" } else { "-kH" };
    let tested = format!(
        ". The field met these identities {}at {} modulo a prime",
        if proofs.is_symbolic { "as polynomials and " } else { "" },
        counted(proofs.states, "random state")
    );
    let count = format!(
        "{integrals} x {} = {} independent integrals{} (Theorems 2.1, 3.1, 4.1), {}",
        counted(units, "unit"),
        integrals * units,
        if decays { ", with H' = -λH" } else { "" },
        by_kernel("first_integrals")
    );
    let descent = format!(
        "E' = -|∇E|² ≤ 0 {}{} (Lemma 2.3), by {}",
        if decays { "along the gradient system" } else { "without dissipation" },
        if problem.model().is_smooth() { "" } else { ", between the kinks of ReLU" },
        if is_papers && problem.shape().layers().len() == 1 {
            "the Coq theorem lyapunov"
        } else {
            "a derivation on paper"
        }
    );
    let decay = format!(
        "H' = {observed_rate} under the observer (Theorem 2.2), {}{tested}",
        by_kernel("decay_law")
    );
    vec![
        check("kernel", proofs.kernel, &dimension, "a claimed kernel vector has D C ≠ 0"),
        check("first-integrals", proofs.first_integrals, &count, &format!("H' ≠ {plain_rate}")),
        check("lyapunov", proofs.lyapunov, &descent, "E' ≠ -|∇E|²"),
        check("decay-law", proofs.decay_law, &decay, &format!("H' ≠ {observed_rate}")),
        laws_check(proofs, decays),
    ]
}

fn law_name(law: Law) -> String {
    format!("{} at layer {}", name(&law.kind), law.layer + 1)
}

fn laws_check(proofs: &Proofs, decays: bool) -> Check {
    let total: usize = proofs.laws.iter().map(|found| found.law.count).sum();
    let listed = |found: &LawProof| format!("{} {}", found.law.count, law_name(found.law));
    let detail = match proofs.laws.iter().find(|found| found.proof != Proof::Holds) {
        Some(found) => {
            format!("the gradient system breaks {} at a random exact state", law_name(found.law))
        }
        None if total == 0 => NO_LAWS.into(),
        None => format!(
            "{} of the weights: {}{}. Each is a Coq theorem, and their number is derived on paper",
            counted(total, "law"),
            proofs.laws.iter().map(listed).collect::<Vec<_>>().join(", "),
            if decays { "; a linear one falls as e^(-λt), a balance as e^(-2λt)" } else { "" }
        ),
    };
    let part = |&LawProof { law, proof }: &LawProof| json!({ "law": law.kind, "layer": law.layer + 1, "count": law.count, "verdict": proof.verdict() });
    Check::new("weight-laws", proofs.weight_laws().verdict(), detail)
        .with("count", total)
        .with("parts", proofs.laws.iter().map(part).collect::<Vec<_>>())
}

fn unmeasured_checks(problem: &Problem, unmeasured: &Unmeasured, spelling: Spelling) -> Vec<Check> {
    let reason = match unmeasured {
        Unmeasured::Unsupported(error) => error.spelled(spelling),
        Unmeasured::NoHorizon { breakdown, samples } => {
            breakdown_text(problem.model(), *samples, *breakdown, Chart::Logits)
        }
    };
    let no_kernel = (problem.integrals() == 0).then_some(NO_KERNEL);
    let no_observer = (!problem.is_invertible()).then_some(NO_OBSERVER).or(no_kernel);
    let check = |(id, vacuous)| match vacuous {
        Some(why) => Check::new(id, Verdict::Vacuous, why),
        None => Check::new(id, Verdict::Inconclusive, &reason),
    };
    let all = [
        ("conservation", no_kernel),
        ("decay", no_observer),
        ("dissipation", no_observer),
        ("descent", None),
        ("equivalence", None),
        ("weight-conservation", problem.laws().is_empty().then_some(NO_LAWS)),
        ("training", (!problem.model().is_smooth()).then_some(NO_TRAINING)),
    ];
    all.map(check).into()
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
    fn checks(&self) -> [Check; 7] {
        let weight_decay = self.problem.model().decay();
        let Evidence { conservation, decay, dissipation, descent, equivalence, k, .. } =
            self.evidence;
        [
            self.check("conservation", conservation, |id, found| {
                let what = format!(
                    "{} over r(0), while the state moves by {}",
                    if weight_decay > 0.0 { "H(t) against H(0) e^(-λt)," } else { "change of H" },
                    brief(found.movement)
                );
                self.along_run(id, &found.drift, what)
            }),
            self.check("decay", decay, |id, found| {
                let fitted = significant(found.fitted_rate, 7);
                let what = format!(
                    "H(t) against H(0) {}, over r(0); k = {}, fitted {fitted}",
                    decay_law(weight_decay),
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
                    format!(
                        "largest rise of E{}, which goes from {first} to {last}",
                        if self.evidence.step.is_some() {
                            " beyond what kinks explain"
                        } else {
                            ""
                        }
                    ),
                )
            }),
            self.check("equivalence", equivalence, |id, gaps| {
                self.along_run(
                    id,
                    gaps,
                    "logits of the weight-space and generalised flows (Lemma 2.2)".into(),
                )
            }),
            self.weight_conservation(),
            self.training(),
        ]
    }

    fn training(&self) -> Check {
        let id = "training";
        match &self.evidence.training {
            Experiment::Vacuous => Check::new(id, Verdict::Vacuous, NO_TRAINING),
            experiment => self.check(id, experiment, |id, found| {
                let last = found.costs.len() - 1;
                let Measured { value, limit } = found.largest();
                let what = match found.largest().verdict() {
                    Verdict::Passed => "descent and conservation",
                    _ if found.integrals == Some(value) => "the integrals drift",
                    _ if found.laws == Some(value) => "the laws of the weights drift",
                    _ => "E rises",
                };
                let detail = format!(
                    "{what} up to t = {}, while E goes from {} to {}",
                    brief(found.times[last]),
                    brief(found.costs[0]),
                    brief(found.costs[last])
                );
                Check::measured(id, value, limit, detail)
                    .with("until", found.times[last])
                    .with("first_cost", found.costs[0])
                    .with("last_cost", found.costs[last])
            }),
        }
    }

    fn weight_conservation(&self) -> Check {
        let id = "weight-conservation";
        match &self.evidence.weight_conservation {
            Experiment::Vacuous => Check::new(id, Verdict::Vacuous, NO_LAWS),
            experiment => self.check(id, experiment, |id, found| {
                let mut what =
                    "drift of the laws along the gradient system, over the size of their terms"
                        .to_string();
                if found.drift.first_failure().is_some() {
                    what += &format!("; worst is {}", law_name(found.worst));
                }
                self.along_run(id, &found.drift, what)
            }),
        }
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
            Experiment::Unaffordable => {
                "the network and the data are too large to follow a whole training".into()
            }
            Experiment::NoObserver => NO_OBSERVER.into(),
            Experiment::BrokeDown(breakdown, chart) => format!(
                "the run broke down: {}",
                breakdown_text(self.problem.model(), self.evidence.samples, *breakdown, *chart)
            ),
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

fn figures(evidence: &Evidence, weight_decay: f64) -> Vec<Figure> {
    let times = &evidence.times;
    let level = |value| vec![value; times.len()];
    let drift = |id, curve: &Curve| {
        drift_figure(&format!("Drift in the {id} run"), times, &curve.values, &level(curve.limit))
    };
    let decay = evidence.decay.done();
    let figures = [
        decay.map(|found| {
            decay_figure(times, &found.distances, evidence.k, weight_decay, &level(found.floor))
        }),
        evidence.conservation.done().map(|found| drift("conservation", &found.drift)),
        evidence.descent.done().map(|found| {
            cost_figure("Descent without dissipation", Style::Joined, times, &found.costs)
        }),
        decay.map(|found| drift("decay", &found.drift)),
    ];
    figures.into_iter().flatten().collect()
}
