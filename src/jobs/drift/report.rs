//! The verdicts, table and pictures of `drift`.

use super::order::{Order, SHORTFALL, Shown};
use super::runs::{Entry, by_scheme};
use crate::base::words::{brief, counted, name, significant};
use crate::jobs::simulate::Plan;
use crate::math::linalg::slices;
use crate::report::{Check, Figure, Measure, Report, Style, Verdict};

/// How far the `f64` run may lie from the same scheme in MPFR, relative to the state.
const ROUNDING: f64 = 1e-9;

pub fn order_check(orders: &[Order]) -> Check {
    let label = |order: &Order| format!("{} in {}", name(&order.method), name(&order.chart));
    let worst = orders
        .iter()
        .filter_map(|order| Some((order.shortfall()?, order)))
        .max_by(|a, b| a.0.total_cmp(&b.0));
    let unmeasured = orders.iter().find(|order| order.shown == Shown::Unmeasured);
    match (worst, unmeasured) {
        (Some((short, order)), _)
            if short > SHORTFALL || short.is_nan() || unmeasured.is_none() =>
        {
            let own = order.method.order();
            let shorter = match order.shortening {
                1 => String::new(),
                factor => format!(", with step and horizon divided by {factor}"),
            };
            let detail = format!(
                "largest shortfall: {} shows order {} against its own {own}{shorter}",
                label(order),
                brief(f64::from(own) - short)
            );
            Check::measured("order", slices::largest([short]), SHORTFALL, detail)
        }
        (_, Some(order)) => Check::new(
            "order",
            Verdict::Inconclusive,
            format!(
                "{} broke down, or its error is below the reference's; change --step, or give more --bits",
                label(order)
            ),
        ),
        _ => Check::new("order", Verdict::Vacuous, "no fixed-step run has an error to measure"),
    }
}

pub fn rounding_check(entries: &[Entry], size: f64) -> Check {
    let roundings: Vec<f64> = entries.iter().filter_map(|entry| entry.rounding).collect();
    match roundings.len() {
        0 => Check::new("rounding", Verdict::Vacuous, "no fixed-step run was completed"),
        count => Check::measured(
            "rounding",
            slices::max_norm(&roundings),
            ROUNDING * size,
            format!("f64 against the same scheme in MPFR, over {}", counted(count, "run")),
        ),
    }
}

pub fn present(entries: &[Entry], plan: &Plan, seed: u64, report: &mut Report) {
    let cell = |value: Option<f64>| value.map_or("-".into(), brief);
    let pace = |entry: &Entry| {
        entry.step.map_or(format!("tol {}", cell(entry.tolerance)), |step| significant(step, 4))
    };
    let row = |entry: &Entry| {
        [
            name(&entry.method),
            name(&entry.chart),
            pace(entry),
            entry.evaluations.to_string(),
            cell(entry.drift),
            cell(entry.error),
            cell(entry.truncation),
            cell(entry.rounding),
            cell(entry.order),
        ]
    };
    report.add_table(
        "Runs",
        [
            "method",
            "chart",
            "step",
            "evaluations",
            "drift",
            "error",
            "truncation",
            "rounding",
            "order",
        ],
        entries.iter().map(row),
    );
    for entry in entries {
        let rounding = 30.0
            * f64::EPSILON
            * (1.0 + slices::norm(&plan.start))
            * (entry.evaluations as f64).sqrt();
        // Step control may decide otherwise on another processor, so its floor is its tolerance.
        let floor = rounding + 10.0 * entry.tolerance.unwrap_or(0.0);
        for (what, value) in [("drift", entry.drift), ("error", entry.error)] {
            let name = format!(
                "{what} of {}, {}, t = {}, k = {}, seed {seed}",
                entry.label(),
                pace(entry),
                significant(plan.until, 6),
                significant(plan.k, 6)
            );
            report.measures.push(Measure { name, value: value.unwrap_or(f64::INFINITY), floor });
        }
    }
    let plot = |title, x, y, point: &dyn Fn(&Entry) -> Option<(f64, f64)>| {
        by_scheme(entries).fold(Figure::new(title, x, y).log_x().log_y(), |figure, runs| {
            figure.with(&runs[0].label(), Style::Joined, runs.iter().filter_map(point))
        })
    };
    report
        .figures
        .push(plot("Error against step", "step", "error", &|entry| entry.step.zip(entry.error)));
    report.figures.push(plot(
        "Error against cost",
        "evaluations of the field",
        "error",
        &|entry| Some((entry.evaluations as f64, entry.error?)),
    ));
    report
        .figures
        .push(plot("Drift against step", "step", "drift", &|entry| entry.step.zip(entry.drift)));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dynamics::Chart;
    use crate::math::ode::Method;

    #[test]
    fn a_short_order_and_a_large_rounding_fail() {
        let entry = |rounding| {
            [Entry { rounding: Some(rounding), ..Entry::of(Method::Rk4, Chart::Logits, None, &[]) }]
        };
        let shown = |order| {
            [Order {
                method: Method::Rk4,
                chart: Chart::Logits,
                shown: Shown::Order(order),
                shortening: 1,
            }]
        };
        for (order, rounding, verdict) in [
            (3.95, 1e-15, Verdict::Passed),
            (3.0, 1e-7, Verdict::Failed),
            (f64::NAN, f64::NAN, Verdict::Failed),
        ] {
            assert_eq!(order_check(&shown(order)).verdict, verdict);
            assert_eq!(rounding_check(&entry(rounding), 1.0).verdict, verdict);
        }
    }
}
