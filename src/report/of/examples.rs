//! Conserved quantities as formulas.

use crate::base::words::name;
use crate::dynamics::Problem;
use crate::jobs::examples::Examples;
use crate::math::exact::Combination;
use crate::model::{Activation, Law, LawKind, Model};
use crate::report::Report;
use num_bigint::BigInt;
use num_traits::Signed;
use serde_json::{Value, json};

/// A coefficient with more digits keeps only its ends, and a formula with more terms only its first.
const READABLE_DIGITS: usize = 9;
const READABLE_TERMS: usize = 8;
/// The digits that are kept at each end.
const KEPT_DIGITS: usize = 3;

/// One law of the weights, written out.
struct LawFormula {
    kind: LawKind,
    formula: String,
    /// What its indices range over.
    scope: &'static str,
}

impl Examples {
    /// Adds the integrals, the null space's laws, and those of `laws` that do not depend on the data.
    pub(super) fn add_to(&self, problem: &Problem, laws: &[Law], report: &mut Report) {
        let integral = |vector| formula(vector, |sample| format!("z{}", sample + 1));
        let listed = self.integrals.iter().map(|vector| entry("samples", vector, integral(vector)));
        report.set("examples", listed.collect::<Vec<_>>());
        report.add_table(
            "The simplest integrals, where zi is a first-layer unit's logit on sample i",
            ["integral"],
            self.integrals.iter().map(|vector| [integral(vector)]),
        );
        let features = problem.set().features();
        let of_data = self.null_vectors.iter().map(|vector| LawFormula {
            kind: LawKind::NullSpace,
            formula: formula(vector, |feature| format!("W1[j, {}]", features[feature].name())),
            scope: "unit j",
        });
        let of_model = laws.iter().filter_map(|law| model_law(problem.model(), law));
        let all: Vec<LawFormula> = of_data.chain(of_model).collect();
        let listed = all.iter().enumerate().map(|(index, law)| {
            let mut listed = match self.null_vectors.get(index) {
                Some(vector) => entry("features", vector, law.formula.clone()),
                None => json!({"formula": law.formula}),
            };
            listed["law"] = json!(law.kind);
            listed
        });
        report.set("law_examples", listed.collect::<Vec<_>>());
        report.add_table(
            "The simplest laws of the weights, with any bias as the last input",
            ["law", "quantity", "for each"],
            all.into_iter().map(|law| [name(&law.kind), law.formula, law.scope.into()]),
        );
    }
}

fn entry(key: &str, vector: &Combination, formula: String) -> Value {
    json!({
        key: vector.lines.iter().map(|line| line + 1).collect::<Vec<_>>(),
        "coefficients": vector.coefficients.iter().map(BigInt::to_string).collect::<Vec<_>>(),
        "formula": formula,
    })
}

fn model_law(model: &Model, law: &Law) -> Option<LawFormula> {
    let own = law.layer + 1;
    let above = own + 1;
    let (formula, scope) = match law.kind {
        LawKind::NullSpace => return None,
        LawKind::SoftmaxSum => (format!("Σj W{own}[j, i]"), "input i"),
        LawKind::Balance if model.activation(law.layer) == Activation::Identity => {
            (format!("W{own}[j, :]·W{own}[k, :] - W{above}[:, j]·W{above}[:, k]"), "pair of units")
        }
        LawKind::Balance => (format!("|W{own}[j, :]|² - |W{above}[:, j]|²"), "unit j"),
    };
    Some(LawFormula { kind: law.kind, formula, scope })
}

fn formula(vector: &Combination, variable: impl Fn(usize) -> String) -> String {
    let term = |(&line, coefficient): (&usize, &BigInt)| {
        let sign = if coefficient.is_negative() { '-' } else { '+' };
        format!(" {sign} {}{}", factor(coefficient), variable(line))
    };
    let terms = vector.lines.iter().zip(&vector.coefficients).take(READABLE_TERMS);
    let shown = terms.map(term).collect::<String>().trim_start_matches(" + ").to_string();
    match vector.lines.len() {
        count if count > READABLE_TERMS => format!("{shown} … ({count} terms)"),
        _ => shown,
    }
}

fn factor(coefficient: &BigInt) -> String {
    match coefficient.magnitude().to_string() {
        digits if digits == "1" => String::new(),
        digits if digits.len() <= READABLE_DIGITS => digits + " ",
        digits => format!("{}…{} ", &digits[..KEPT_DIGITS], &digits[digits.len() - KEPT_DIGITS..]),
    }
}
