//! What was proved of a convex model, in words.

use crate::base::setting::{Setting, Spelling};
use crate::base::words::brief;
use crate::jobs::minima::{Convex, Global};
use crate::proof::emit::ends_text;
use crate::report::Check;

/// A gap of this many times the one reached is still wider once it is rounded for display.
const WIDER: f64 = 2.0;

pub fn global_check(convex: &Convex, global: &Global, spelling: Spelling) -> Check {
    let [low, high] = ends_text(&global.cost);
    let decay = spelling.of(Setting::WeightDecay);
    let check = |detail: String| Check::new("global", convex.verdict(), detail);
    match convex {
        Convex::Minimum { gap, is_closed, .. } => {
            let mut detail = format!(
                "E has a minimum over all weights, in [{low}, {high}], by convexity and interval arithmetic"
            );
            if !is_closed {
                let wider = spelling.of(Setting::Gap.to(brief(WIDER * gap.value)));
                detail +=
                    &format!("; doubles cannot bound it more closely, and {wider} is within reach");
            }
            check(detail).sized(gap.value, gap.limit)
        }
        Convex::Separable => check(format!(
            "E has no minimum: a direction of the weights, checked in exact arithmetic, separates the classes but for any ties, and E falls along it for ever. With {decay} there is one"
        )),
        Convex::Undecided => check(format!(
            "doubles show neither a minimum nor that the classes can be separated, as when they nearly can or the features are nearly dependent; try {} and {decay}",
            spelling.of(Setting::Standardize)
        )),
    }
}
