//! The report of `kernel`.

use crate::base::setting::Spelling;
use crate::base::words::{counted, listed, significant};
use crate::dynamics::Problem;
use crate::jobs::rank::{FloatRank, Rank};
use crate::math::exact::Relation;
use crate::math::number::{Ring, decimal};
use crate::model::Column;
use crate::report::{Check, Figure, Report, Style, Verdict};
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{One, Signed};
use serde_json::json;

/// A relation with a longer multiple, or with more terms, is shown without its coefficients.
const READABLE_MULTIPLE_BITS: u64 = 400;
const READABLE_TERMS: usize = 40;
/// A coefficient with a longer denominator is shown rounded.
const READABLE_DENOMINATOR_BITS: u64 = 25;
/// What a column equals when its coefficients would take long to find.
const UNSOLVED: &str = "a combination of the independent columns";

impl Rank {
    /// The report of `kernel`.
    pub fn report(&self, problem: &Problem, spelling: Spelling) -> Report {
        let mut report = problem.report("kernel", spelling);
        report.data.iter_mut().for_each(|data| data.model = None);
        report.checks.push(Check::new("kernel", Verdict::Proved, proof(problem)));
        self.list_columns(problem.set().features(), &mut report);
        self.examples.add_to(problem, &[], &mut report);
        match &self.floats {
            Some(floats) => compare_with_floats(floats, problem.reduction().rank(), &mut report),
            None => report.notes.push(
                "The floating-point rank is not computed for data of this size or magnitude."
                    .into(),
            ),
        }
        report
    }

    fn list_columns(&self, features: &[Column], report: &mut Report) {
        let names = |chosen: &[usize]| -> Vec<&str> {
            chosen.iter().map(|&feature| features[feature].name()).collect()
        };
        let equation = |relation: &Relation| {
            [features[relation.feature].name().into(), combination(features, relation)]
        };
        let equations: Vec<[String; 2]> = self.relations.iter().map(equation).collect();
        let zero = names(&self.zero);
        let unsolved = names(&self.unsolved);
        let dependent =
            (equations.iter().map(|[name, equals]| json!({"name": name, "equals": equals})))
                .chain(unsolved.iter().map(|name| json!({"name": name, "equals": UNSOLVED})));
        report.set("zero_columns", &zero);
        report.set("dependent_columns", dependent.collect::<Vec<_>>());
        let rows = (zero.iter().map(|name| [name.to_string(), "0".into()]))
            .chain(equations)
            .chain((!unsolved.is_empty()).then(|| [listed(&unsolved), UNSOLVED.into()]));
        report.add_table("Columns that add nothing to the rank", ["column", "equals"], rows);
    }
}

fn proof(problem: &Problem) -> String {
    let rank = problem.reduction().rank();
    let upper_bound = match problem.set().features().len() - rank {
        _ if problem.integrals() == 0 => {
            "there are only that many samples, so the kernel is {0} and overfly is plain backpropagation".into()
        }
        0 => "there are only that many features".into(),
        1 => "on every sample, 1 column is zero or a combination of the rest".into(),
        count => format!("on every sample, {count} columns are zero or a combination of the rest"),
    };
    format!(
        "Ker G has dimension {}. The rank is {rank}: a {rank} x {rank} block is invertible, and {upper_bound}",
        problem.integrals()
    )
}

fn combination(features: &[Column], relation: &Relation) -> String {
    if relation.multiple.bits() > READABLE_MULTIPLE_BITS || relation.terms.len() > READABLE_TERMS {
        return format!(
            "a combination of {}",
            listed(relation.terms.iter().map(|(other, _)| features[*other].name()))
        );
    }
    let term = |(other, coefficient): &(usize, BigInt)| {
        let factor = BigRational::new(coefficient.clone(), relation.multiple.clone())
            * features[relation.feature].unit()
            / features[*other].unit();
        let size = match factor.abs() {
            size if size.is_one() => String::new(),
            size if size.denom().bits() <= READABLE_DENOMINATOR_BITS => {
                format!("{} ", decimal::text(&size))
            }
            size => format!("{}… ", significant(f64::from_ratio(&size, &()), 8)),
        };
        format!(
            " {} {size}{}",
            if factor.is_negative() { '-' } else { '+' },
            features[*other].name()
        )
    };
    relation.terms.iter().map(term).collect::<String>().trim_start_matches(" +").trim_start().into()
}

fn compare_with_floats(floats: &FloatRank, exact: usize, report: &mut Report) {
    const DIFFERS: &str = "The floating-point rank differs";
    report.set("float_rank", floats.rank);
    if floats.rank != exact {
        let lost = counted(exact - floats.rank, "real direction");
        report.notes.push(format!(
            "{DIFFERS}: an SVD with NumPy's cut-off gives {}, losing {lost}.",
            floats.rank
        ));
    }
    if let Some(rounded) = floats.rank_as_doubles {
        report.set("rank_as_doubles", rounded);
        if rounded != exact {
            report.notes.push(format!(
                "{DIFFERS}: rounded to doubles, the data would have the exact rank {rounded}."
            ));
        }
    }
    let values = (1..).map(f64::from).zip(floats.singular_values.iter().copied());
    let cutoff = [(1.0, floats.cutoff), (exact.max(2) as f64, floats.cutoff)];
    report.figures.push(
        Figure::new("Singular values of D", "number", "singular value")
            .log_y()
            .with("singular values", Style::Joined, values)
            .with("floating-point cut-off", Style::Dashed, cutoff),
    );
}
