//! The errata in words: where each is, what the paper should say, and what was computed.

use super::checks::print_text;
use crate::base::setting::{Setting, Spelling};
use crate::base::words::{listed, significant};
use crate::jobs::paper::{Erratum, Escape, Example, Figure, Landing};
use crate::math::number::{Real, decimal};
use crate::report::{Check, Report};
use serde::Serialize;

#[derive(Serialize)]
struct Entry {
    place: &'static str,
    correction: &'static str,
    evidence: Option<String>,
    confirmed: Option<bool>,
}

impl Entry {
    fn of(erratum: &Erratum) -> Self {
        let (place, correction) = place_and_correction(erratum);
        Self { place, correction, evidence: evidence(erratum), confirmed: erratum.confirmed() }
    }

    fn row(&self) -> [String; 2] {
        let computed = self.evidence.as_ref().map(|evidence| format!(" Computed: {evidence}."));
        [self.place.into(), format!("{}{}", self.correction, computed.unwrap_or_default())]
    }
}

pub fn add(example: &Example, spelling: Spelling, report: &mut Report) {
    let entries: Vec<Entry> = example.errata.iter().map(Entry::of).collect();
    let known = entries.len();
    let recomputed = entries.iter().filter(|entry| entry.confirmed.is_some()).count();
    let detail = match example.unconfirmed() {
        Some(erratum) => {
            format!("the computation does not confirm the erratum at {}", Entry::of(erratum).place)
        }
        None if example.strict => format!(
            "the paper has {known} known errata, and {} counts them",
            spelling.of(Setting::Strict)
        ),
        None => {
            format!("{known} known errata, of which {recomputed} have figures, each recomputed")
        }
    };
    report.checks.push(Check::new("errata", example.errata_verdict(), detail));
    report.add_table("Errata", ["place", "correction"], entries.iter().map(Entry::row));
    report.set("errata", entries);
}

fn place_and_correction(erratum: &Erratum) -> (&'static str, &'static str) {
    match erratum {
        Erratum::LeavingOrbits => (
            "Theorem 1.1",
            "Read \"leaves\" as \"lies in no compact set\". The remark after it needs an isolated critical point.",
        ),
        Erratum::Stability { .. } => (
            "Theorem 1.2",
            "False. A minimum is stable; it takes a strict minimum to be asymptotically stable.",
        ),
        Erratum::CostRange { .. } => {
            ("after (2.6)", "For targets in (0, 1), E lies in [0, N/2), not in (0, 1).")
        }
        Erratum::IntegralCount { .. } => {
            ("Theorem 2.1", "There are N - rank D = dim Ker D integrals, not N - dim Ker D.")
        }
        Erratum::LemmaProofs => (
            "Lemmas 2.1-2.3",
            "In the proofs read Dᵀ for Aᵀ and E for L. G is only semidefinite, and Γ₀ has dimension rank D.",
        ),
        Erratum::BasisShape { .. } => ("before (2.21)", "Θ is N x p, not p x N."),
        Erratum::Determinant { .. } => (
            "(2.22)",
            "The determinant lacks the factor det(D W² Dᵀ) / det(D Dᵀ). R is still positive definite.",
        ),
        Erratum::InvariantCube => (
            "after (2.23)",
            "Pᵢ → 0 does not make the cube invariant. That follows because z' grows at most linearly in z.",
        ),
        Erratum::DecayRate { .. } => {
            ("(2.25)", "It should be (r²)' = -2k r², with r²(0) = r(M₀)². (2.24) is right.")
        }
        Erratum::CostRises { .. } => {
            ("after Lemma 2.3", "Under the observer E need not fall, however near Γ₀.")
        }
        Erratum::TargetsMove { .. } => (
            "after Lemma 2.3",
            "M = p is an equilibrium of (2.11), and of the observer only if p lies on Γ₀.",
        ),
        Erratum::EulerErrors { .. } => {
            ("after Lemma 2.3", "\"More stable\" is unsupported: backpropagation never leaves Γ₀.")
        }
        Erratum::HiddenLayerNotation => {
            ("(3.6), Theorem 3.1", "Every Θ is Ω, and each Cʲ has N entries, not r.")
        }
        Erratum::TiedOutputs { .. } => {
            ("(4.13)", "Ω must be free; tied to the weights, every integral is 0.")
        }
        Erratum::MissingHalf => ("(4.14)", "The factor 1/2 is missing."),
        Erratum::MiddleSign => {
            ("(4.16)", "Drop the minus before the middle sum. Above it, a = Nl.")
        }
        Erratum::NegativeTargets { .. } => {
            ("(5.2)", "The targets break (2.4). No theorem needs them in (0, 1).")
        }
        Erratum::Start { .. } => ("(5.3)", "This is Φ(x_A), not Φ(3)."),
        Erratum::MixedRounding { .. } => {
            ("section 5", "Some figures are truncated and some rounded, so compare within 0.001.")
        }
        Erratum::AdvisedRates(_) => (
            "step 3",
            "The advised k = 0.01 … 0.1 depends on the start. In the paper's example k = 0.01, 0.03 and 0.1 all return to A from Φ(x_A) + 0.01, though k = 0.01 reaches B from Φ(3) + 0.01.",
        ),
    }
}

fn evidence(erratum: &Erratum) -> Option<String> {
    use Erratum::*;
    Some(match erratum {
        LeavingOrbits | LemmaProofs | InvariantCube | HiddenLayerNotation | MissingHalf
        | MiddleSign => return None,
        Stability { gradient } => format!(
            "F = x² has ∇F = ({}) at (0, 1/1000), which never nears the minimum at 0",
            listed(gradient)
        ),
        CostRange { cost } => format!(
            "three samples with p = 0.01 and M = 0.99 give {}",
            significant(cost.to_f64(), 6)
        ),
        IntegralCount { actual, printed } => {
            format!("the example has {actual}; the formula gives {printed}")
        }
        BasisShape { samples, integrals } => {
            format!("in the example it is {samples} x {integrals}")
        }
        Determinant { actual, printed, corrected } => format!(
            "D = (1 1), M = (1/2, 1/2): det R = {actual}, printed {printed}, corrected {corrected}"
        ),
        DecayRate { k, rate } => format!(
            "at k = {} the field gives (r²)'/r² = {}",
            decimal::text(k),
            significant(rate.to_f64(), 6)
        ),
        CostRises { rate } => format!(
            "D = (1 1), p = (3/4, 1/4), M = (0.501, 0.499), k = 1: E' = {}",
            significant(rate.to_f64(), 4)
        ),
        TargetsMove { speed } => format!(
            "D = (1 1), M = p = (3/4, 1/4), k = 1: M₁' = {}",
            significant(speed.to_f64(), 4)
        ),
        EulerErrors { backpropagation, observer } => format!(
            "from x = 0 to t = 20 with h = 1 its error in M is {}, the observer's {}",
            significant(*backpropagation, 2),
            significant(*observer, 2)
        ),
        TiedOutputs { integrals } => {
            format!("at Ω = Φ(x) the integrals are x times ({})", listed(integrals))
        }
        NegativeTargets { negative, samples } => format!("{negative} of {samples} are negative"),
        Start { from_print, from_three, .. } => format!(
            "it leads to {}, and Φ(3) to {}",
            significant(*from_print, 6),
            significant(*from_three, 6)
        ),
        MixedRounding { truncated, rounded } => {
            format!("{}, and {}", against_print(truncated), against_print(rounded))
        }
        AdvisedRates(escapes) => format!(
            "from Φ(x_A) + 0.01, B is reached {}; from Φ(3) + 0.01, {}",
            reaching_rates(escapes, |escape| escape.above_a),
            reaching_rates(escapes, |escape| escape.above_three)
        ),
    })
}

fn against_print(figure: &Figure) -> String {
    format!("{} is {}", significant(figure.value, 6), print_text(figure))
}

fn reaching_rates(escapes: &[Escape], landing: fn(&Escape) -> Landing) -> String {
    let rates = |reaches_b: bool| {
        let matching = escapes.iter().filter(|escape| landing(escape).reaches_b == reaches_b);
        listed(matching.map(|escape| escape.k))
    };
    format!("with k = {}, and not with {}", rates(true), rates(false))
}
