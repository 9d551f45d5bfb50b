//! Why the rank is what it is.

use crate::base::error::Result;
use crate::base::memory;
use crate::base::words::{counted, listed};
use crate::dynamics::Problem;
use crate::math::exact::{Reduction, Relation};
use crate::math::linalg::slices;
use crate::math::number::decimal;
use crate::model::{Column, Integers};
use crate::report::{Check, Figure, Report, Style, Verdict};
use num_rational::BigRational;
use num_traits::{One, Signed};
use rayon::prelude::*;

/// Multiplications, a few seconds' worth, past which the floating-point rank is not computed.
const FLOAT_WORK: usize = 50_000_000_000;
/// Bits up to which a relation is worth reading.
const READABLE_BITS: u64 = 100;
/// What a column equals when its coefficients would take long to find.
const UNSOLVED: &str = "a combination of the independent columns";

/// The report of `kernel`: the exact rank, the columns that lower it, and what floats would say.
pub fn explain_rank(problem: &Problem) -> Report {
    let mut report = problem.report("kernel");
    let features = problem.set().features();
    let reduction = problem.reduction();
    let rank = reduction.rank();
    let samples = problem.set().samples();
    let relations =
        if rank == samples { Vec::new() } else { reduction.quick_relations(&problem.set().rows()) };
    let upper = match features.len() - rank {
        _ if rank == samples => "there are only that many samples, so the kernel is {0} and overfly is plain backpropagation".into(),
        0 => "there are only that many features".into(),
        count => format!("on every sample, {} zero or a combination of the rest", if count == 1 { "1 column is".into() } else { format!("{count} columns are") }),
    };
    let detail = format!(
        "Ker G has dimension {}. The rank is {rank}: a {rank} x {rank} block is invertible, and {upper}",
        problem.integrals()
    );
    report.checks.push(Check::new("kernel", Verdict::Proved, detail));
    let zero: Vec<&str> =
        features.iter().filter(|column| column.integers().is_zero()).map(Column::name).collect();
    let dependent: Vec<&Relation> =
        relations.iter().filter(|relation| !relation.terms.is_empty()).collect();
    let equations: Vec<[String; 2]> = dependent
        .iter()
        .map(|relation| [features[relation.feature].name().into(), combination(features, relation)])
        .collect();
    let unsolved: Vec<&str> = match rank == samples {
        true => Vec::new(),
        false => unsolved(problem, &relations).map(Column::name).collect(),
    };
    report.set("zero_columns", &zero);
    report.set(
        "dependent_columns",
        equations
            .iter()
            .map(|[name, equals]| (name.as_str(), equals.as_str()))
            .chain(unsolved.iter().map(|&name| (name, UNSOLVED)))
            .map(|(name, equals)| serde_json::json!({"name": name, "equals": equals}))
            .collect::<Vec<_>>(),
    );
    let rows = zero.iter().map(|name| [name.to_string(), "0".into()]).chain(equations);
    let rows = rows.chain((!unsolved.is_empty()).then(|| [listed(&unsolved), UNSOLVED.into()]));
    report.add_table("Columns that add nothing to the rank", ["column", "equals"], rows);
    compare_with_floats(problem, &relations, &mut report);
    report
}

/// The dependent columns that are not zero and have none of these relations.
fn unsolved<'a>(problem: &'a Problem, relations: &[Relation]) -> impl Iterator<Item = &'a Column> {
    let is_unsolved = |feature: &usize| {
        problem.reduction().features().binary_search(feature).is_err()
            && relations.binary_search_by_key(feature, |relation| relation.feature).is_err()
    };
    let features = problem.set().features();
    let columns = (0..features.len()).filter(is_unsolved).map(|feature| &features[feature]);
    columns.filter(|column| !column.integers().is_zero())
}

fn combination(features: &[Column], relation: &Relation) -> String {
    if relation.multiple.bits() > READABLE_BITS * 4 || relation.terms.len() > 40 {
        return format!(
            "a combination of {}",
            listed(relation.terms.iter().map(|term| features[term.0].name()))
        );
    }
    let term = |(other, coefficient): &(usize, num_bigint::BigInt)| {
        let factor = BigRational::new(coefficient.clone(), relation.multiple.clone())
            * features[relation.feature].unit()
            / features[*other].unit();
        let size = match factor.abs() {
            size if size.is_one() => String::new(),
            size if size.denom().bits() <= READABLE_BITS / 4 => {
                format!("{} ", decimal::text(&size))
            }
            size => format!(
                "{}… ",
                crate::base::words::significant(
                    crate::math::number::Ring::from_ratio(&size, &()),
                    8
                )
            ),
        };
        format!(
            " {} {size}{}",
            if factor.is_negative() { '-' } else { '+' },
            features[*other].name()
        )
    };
    relation.terms.iter().map(term).collect::<String>().trim_start_matches(" +").trim_start().into()
}

fn compare_with_floats(problem: &Problem, relations: &[Relation], report: &mut Report) {
    let features = problem.set().features();
    let samples = problem.set().samples();
    let rank = problem.reduction().rank();
    if problem.require_floats().is_err()
        || rank * features.len() * (samples + 200 * rank) > FLOAT_WORK * 4
        || memory::claim(problem.set().subspace_bytes(rank), "the singular values").is_err()
    {
        return report.notes.push(
            "The floating-point rank is not computed for data of this size or magnitude.".into(),
        );
    }
    let coordinates = nalgebra::DMatrix::from(&problem.subspace().coordinates(features));
    let mut singular: Vec<f64> = if rank == 0 {
        Vec::new()
    } else {
        coordinates.singular_values_unordered().as_slice().into()
    };
    singular.sort_by(|a, b| b.total_cmp(a));
    let cutoff = slices::max_norm(&singular) * samples.max(features.len()) as f64 * f64::EPSILON;
    let numerical = singular.iter().filter(|value| **value > cutoff).count();
    report.set("float_rank", numerical);
    if numerical != rank {
        let lost = counted(rank - numerical, "real direction");
        report.notes.push(format!("The floating-point rank differs: an SVD with NumPy's cut-off gives {numerical}, losing {lost}."));
    }
    let places = || (1..).map(f64::from);
    let figure = Figure::new("Singular values of D", "number", "singular value").log_y().with(
        "singular values",
        Style::Joined,
        places().zip(singular),
    );
    report.figures.push(figure.with(
        "floating-point cut-off",
        Style::Dashed,
        [(1.0, cutoff), (rank.max(2) as f64, cutoff)],
    ));
    // Rounding can raise the rank only by breaking a relation, and only between columns that it changes.
    let changes = |column: &Column| !column.unit().is_integer() || column.integers().bits() > 53;
    let involved = |relation: &Relation| {
        let others = relation.terms.iter().map(|term| term.0);
        !relation.terms.is_empty()
            && others.chain([relation.feature]).any(|feature| changes(&features[feature]))
    };
    let may_rise = relations.iter().any(involved)
        || unsolved(problem, relations).next().is_some() && features.iter().any(changes);
    if rank < samples && may_rise && rank.pow(4) <= FLOAT_WORK / 10 {
        let rounded: Result<Vec<Column>> =
            features.par_iter().map(|column| Column::of_floats("", column.to_f64())).collect();
        let reduced = rounded.and_then(|columns| {
            Reduction::try_of(&columns.iter().map(Column::integers).collect::<Vec<&Integers>>())
        });
        let Ok(as_doubles) = reduced.map(|reduction| reduction.rank()) else { return };
        report.set("rank_as_doubles", as_doubles);
        if as_doubles != rank {
            report.notes.push(format!("The floating-point rank differs: rounded to doubles, the data would have the exact rank {as_doubles}."));
        }
    }
}
