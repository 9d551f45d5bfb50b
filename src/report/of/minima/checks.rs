//! The checks and notes, in words.

use super::convex::global_check;
use crate::base::setting::{Setting, Spelling};
use crate::base::words::{brief, counted};
use crate::jobs::minima::{
    BoxSearch, Enumeration, Extent, Finding, Global, Isolation, Kind, LineSearch, Minima,
    NearPoint, Undecided, Unproved,
};
use crate::math::number::decimal;
use crate::proof::emit::ends_text;
use crate::report::{Check, Verdict};

pub fn checks(found: &Minima, spelling: Spelling) -> Vec<Check> {
    let of_points = |detail| Some(Check::new("critical-points", found.points_verdict()?, detail));
    let of_global = |detail: &dyn Fn(&Global) -> String| {
        Some(Check::new("global", found.global_verdict()?, detail(found.global.as_ref()?)))
    };
    let checks = match &found.finding {
        Finding::Line(line) => vec![
            of_points(line_points(found, line, spelling)),
            of_global(&|global| infimum(global, line)),
        ],
        Finding::Box(search) => vec![
            of_global(&|global| least_cost(global, search, spelling))
                .map(|check| check.sized(search.gap.value, search.gap.limit)),
            best_point(search),
            search.enumeration.and_then(|all| of_points(box_points(all, spelling))),
        ],
        Finding::Convex(convex) => {
            vec![found.global.as_ref().map(|global| global_check(convex, global, spelling))]
        }
        Finding::Near(Ok(point)) => vec![Some(point_check(*point, "these weights"))],
        Finding::Near(Err(reason)) => {
            vec![Some(Check::new("point", Verdict::Inconclusive, unproved(*reason, spelling)))]
        }
    };
    checks.into_iter().flatten().collect()
}

pub fn notes(search: &BoxSearch, spelling: Spelling) -> Vec<String> {
    let mut notes = Vec::new();
    if search.on_edge {
        notes.push(
            "The minimum found lies on the edge of the box, and E may be lower outside it.".into(),
        );
    }
    match search.isolation {
        Some(Isolation::MaybeOutside) => notes.push(
            "The critical point found from the best weights is not proved to lie inside the box."
                .into(),
        ),
        Some(Isolation::Unproved(reason)) => notes.push(format!(
            "No isolated critical point was proved at the best weights: {}.",
            unproved(reason, spelling)
        )),
        Some(Isolation::Proved(_)) | None => {}
    }
    if search.families {
        notes.push("The features are dependent, so each critical point is a flat family. The member listed has the weight 0 on the dependent features, and may lie outside the box.".into());
    }
    notes
}

pub fn kind_word(kind: Kind) -> String {
    format!("{kind:?}").to_lowercase()
}

pub fn undecided(reason: Undecided, spelling: Spelling) -> String {
    match reason {
        Undecided::Constant => "the feature is zero, so E is constant and every weight is critical".into(),
        Undecided::Degenerate => "E' and E'' both come too near zero there to tell a double root from two close roots or none".into(),
        Undecided::Precision => "doubles can neither isolate a critical point there nor rule one out".into(),
        Undecided::Budget => format!("the search used up its {}", spelling.of(Setting::Budget)),
    }
}

fn unproved(reason: Unproved, spelling: Spelling) -> String {
    let decay = spelling.of(Setting::WeightDecay);
    match reason {
        Unproved::Dependent => format!("the features are dependent, so no critical point is isolated; `kernel` lists those to {}, or train again with {decay}", spelling.of(Setting::Drop)),
        Unproved::SoftmaxShift => format!("the softmax stays the same when all logits are shifted, so no critical point is isolated; train again with {decay}"),
        Unproved::Rescaling { layer } => format!("E stays the same when identity layer {} is scaled against the layer above, so no critical point that uses it is isolated; train again with {decay}", layer + 1),
        Unproved::Rotation { layer } => format!("E stays the same when the units of identity layer {} are rotated, even under weight decay, so no critical point that uses them is isolated; train with another {} and with {decay}", layer + 1, spelling.of(Setting::Activation)),
        Unproved::Singular => "the Hessian is singular here as far as doubles can tell, as it is when units are redundant or saturated".into(),
        Unproved::Far { gradient, reach } => format!("the gradient is {} here, and Newton's method finds no critical point within {}", brief(gradient), brief(reach)),
        Unproved::Contraction => "the Hessian is too nearly singular for the interval test".into(),
    }
}

/// That a critical point lies near the `weights` named.
fn point_check(NearPoint { kind, distance }: NearPoint, weights: &str) -> Check {
    let point = match kind {
        Kind::Minimum => "a strict local minimum",
        Kind::Maximum => "a strict local maximum",
        Kind::Saddle => "a saddle",
        Kind::Undecided => "an undecided region",
    };
    let detail = format!("{point} lies within {} of {weights}, in each weight", brief(distance));
    Check::new("point", Verdict::Proved, detail).with("distance", distance)
}

fn best_point(search: &BoxSearch) -> Option<Check> {
    let Isolation::Proved(point) = search.isolation? else { return None };
    let weights = if search.families {
        "the best weights as they act on the independent features alone"
    } else {
        "the best weights"
    };
    Some(point_check(point, weights))
}

fn line_points(found: &Minima, line: &LineSearch, spelling: Spelling) -> String {
    let regions = found.points.iter().filter(|point| point.kind == Kind::Undecided).count();
    let proved = counted(found.points.len() - regions, "critical point");
    match line.undecided {
        None => format!("E has exactly {proved} on the whole real line"),
        Some(reason) => format!(
            "{proved} proved, and {} undecided: {}",
            counted(regions, "region"),
            undecided(reason, spelling)
        ),
    }
}

fn infimum(global: &Global, line: &LineSearch) -> String {
    match (global.attained, global.point) {
        (Some(true), Some(index)) => format!("point {} is the one global minimum", index + 1),
        (Some(true), None) => {
            "the global minimum is attained, at one or more of the lowest points listed".into()
        }
        (Some(false), _) => format!(
            "the infimum {} is not attained: E falls toward it as |x| grows",
            decimal::text(&line.least_limit)
        ),
        (None, _) => {
            "the infimum is enclosed, but whether any weight attains it is not decided".into()
        }
    }
}

fn least_cost(global: &Global, search: &BoxSearch, spelling: Spelling) -> String {
    let radius = decimal::text(&search.radius);
    let size = search.best.to_flat().len();
    let [low, high] = ends_text(&global.cost);
    let boxes = counted(search.examined, "box");
    let claim =
        format!("the least E in [-{radius}, {radius}]^{size} is in [{low}, {high}], after {boxes}");
    let Some(shortfall) = search.shortfall else { return claim };
    let cause = if shortfall.out_of_budget {
        undecided(Undecided::Budget, spelling)
    } else {
        "doubles cannot bound E more closely".into()
    };
    let wider = spelling.of(Setting::Gap.to(brief(shortfall.reachable_gap)));
    format!("{claim}; {cause}, and a wider {wider} is within reach")
}

fn box_points(Enumeration { points, examined, extent }: Enumeration, spelling: Spelling) -> String {
    let count = counted(points, "critical point");
    let after = format!("after {}", counted(examined, "box"));
    match extent {
        Extent::Exact => format!("the box holds exactly {count}, {after}"),
        Extent::AtMost => format!(
            "the box holds at most the {count} listed; an enclosure straddles its edge, {after}"
        ),
        Extent::Families => format!(
            "each critical point in the box lies in the flat family of one of the {points} listed, which need not all reach into it, {after}"
        ),
        Extent::Incomplete { boxes, reason } => format!(
            "{count} proved, and {} undecided: {}",
            counted(boxes, "box"),
            undecided(reason, spelling)
        ),
    }
}
