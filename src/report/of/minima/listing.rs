//! The report itself, with its tables and keys.

use super::checks::{checks, kind_word, notes, undecided};
use super::figures::figures;
use crate::base::setting::Spelling;
use crate::base::words::significant;
use crate::dynamics::Problem;
use crate::jobs::minima::{BoxSearch, CriticalPoint, Ends, Finding, Kind, Minima};
use crate::math::number::decimal;
use crate::proof::certificate;
use crate::proof::emit::ends_text;
use crate::report::Report;
use serde_json::json;

/// Digits that tell any two doubles apart: a proved distance is measured from the weights as shown.
const DOUBLE_DIGITS: usize = 17;

/// Both ends, with the digits that they share written once: 2.5104[5, 7].
fn compact(ends: &Ends) -> String {
    let [low, high] = &ends_text(ends);
    let places = |end: &str| end.split_once('.').map(|(_, decimals)| decimals.len());
    let (Some(a), Some(b)) = (places(low), places(high)) else {
        return if low == high { low.clone() } else { format!("[{low}, {high}]") };
    };
    let low = low.clone() + &"0".repeat(b.saturating_sub(a));
    let high = high.clone() + &"0".repeat(a.saturating_sub(b));
    match low.bytes().zip(high.bytes()).take_while(|(a, b)| a == b).count() {
        shared if shared == low.len() => low,
        shared if low[..shared].contains('.') && shared + 8 > low.len() => {
            format!("{}[{}, {}]", &low[..shared], &low[shared..], &high[shared..])
        }
        _ => format!("[{low}, {high}]"),
    }
}

impl Minima {
    /// The report of `minima`.
    pub fn report(&self, problem: &Problem, spelling: Spelling) -> Report {
        let mut report = problem.report("minima", spelling);
        self.add_to(problem, spelling, &mut report);
        report
    }

    pub(crate) fn add_to(&self, problem: &Problem, spelling: Spelling, report: &mut Report) {
        report.checks.extend(checks(self, spelling));
        let listed = |point: &CriticalPoint| {
            let mut listed = json!(certificate::CriticalPoint::from(point));
            if point.kind == Kind::Undecided {
                listed["reason"] =
                    json!(self.undecided().map(|reason| undecided(reason, spelling)));
            }
            listed
        };
        report.set("critical_points", self.points.iter().map(listed).collect::<Vec<_>>());
        report.set("global", self.global.as_ref().map(certificate::Global::from));
        let rows = self.points.iter().enumerate().flat_map(|(index, point)| {
            let lowest = self.global.as_ref().is_some_and(|global| global.point == Some(index));
            let head = [
                (index + 1).to_string(),
                format!("{}{}", if lowest { "global " } else { "" }, kind_word(point.kind)),
                compact(&point.cost),
            ];
            let heads = [head].into_iter().chain(std::iter::repeat_with(Default::default));
            heads.zip(&point.x).map(|([number, kind, cost], x)| [number, kind, cost, compact(x)])
        });
        report.add_table("Critical points", ["", "kind", "E", "weights"], rows);
        if let Finding::Box(search) = &self.finding {
            report.notes.extend(notes(search, spelling));
            add_best(search, problem, report);
        }
        if let Finding::Convex(_) = &self.finding {
            report.set("best", self.weights());
        }
        report.figures.extend(figures(self, problem));
    }
}

fn add_best(search: &BoxSearch, problem: &Problem, report: &mut Report) {
    let best = search.best.to_flat();
    report.set("box", decimal::text(&search.radius));
    report.set("best", &best);
    report.set("on_edge", search.on_edge);
    let weights = problem.set().features().iter().zip(best);
    let rows =
        weights.map(|(column, weight)| [column.name().into(), significant(weight, DOUBLE_DIGITS)]);
    report.add_table("The best weights found", ["feature", "weight"], rows);
}
