//! The paper's printed numbers, and how a computed one is held against them.

use crate::jobs::verdict::Verdict;
use crate::math::number::{Enclosure, IntervalMp, Real, ratio};
use num_rational::BigRational;

/// Enough for the intervals of the Euler runs, which widen with every step.
pub const BITS: u32 = 512;
/// How far an `f64` value may lie from its enclosure. Reports show ten decimals.
const AGREEMENT: f64 = 1e-10;

/// M(0) as (5.3) prints it.
pub fn printed_start() -> [BigRational; 5] {
    [879, 244, 853, 389, 129].map(|thousandths| ratio(thousandths, 1000))
}

/// A number of section 5.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    /// The local minimum x_A.
    LocalMinimum,
    /// E there.
    LocalCost,
    /// The global minimum x_B.
    GlobalMinimum,
    /// E there.
    GlobalCost,
    /// Where backpropagation from x = 3 ends.
    BackpropagationEnd,
    /// E there.
    BackpropagationCost,
    /// Where overfly from Φ(3) + 0.01 ends.
    OverflyEnd,
    /// E there.
    OverflyCost,
    /// Where overfly from the printed M(0) + 0.01 ends.
    PrintedStartEnd,
}

impl Quantity {
    /// Its three decimals in the paper, if it is printed.
    pub fn printed(self) -> Option<BigRational> {
        let thousandths = match self {
            Self::LocalMinimum | Self::BackpropagationEnd => 2510,
            Self::LocalCost | Self::BackpropagationCost => 1967,
            Self::GlobalMinimum => 6067,
            Self::GlobalCost | Self::OverflyCost => 1966,
            Self::OverflyEnd => 6083,
            Self::PrintedStartEnd => return None,
        };
        Some(ratio(thousandths, 1000))
    }
}

/// How a print of three decimals comes from the exact value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Printing {
    /// Rounding and truncation both give it.
    Either,
    /// Only rounding does.
    Rounded,
    /// Only truncation does.
    Truncated,
    /// Neither is proved to.
    Neither,
}

impl Printing {
    pub(super) fn of(exact: &IntervalMp, printed: &BigRational) -> Self {
        let lies_in_thousandth_from = |start: BigRational| {
            let end = &start + ratio(1, 1000);
            exact.low() >= Some(start) && exact.high().is_some_and(|high| high < end)
        };
        let rounds = lies_in_thousandth_from(printed - ratio(1, 2000));
        let truncates = lies_in_thousandth_from(printed.clone());
        match (rounds, truncates) {
            (true, true) => Self::Either,
            (true, false) => Self::Rounded,
            (false, true) => Self::Truncated,
            (false, false) => Self::Neither,
        }
    }

    /// Whether rounding gives the print.
    pub fn rounds(self) -> bool {
        matches!(self, Self::Either | Self::Rounded)
    }
}

/// A number of section 5, computed twice.
#[derive(Clone, Debug)]
pub struct Figure {
    /// Which number.
    pub quantity: Quantity,
    /// Its value in doubles.
    pub value: f64,
    /// An interval that holds its exact value.
    pub enclosure: IntervalMp,
}

impl Figure {
    /// Whether the value in doubles is within 1e-10 of all the enclosure.
    pub fn agrees(&self) -> bool {
        let difference = self.enclosure.clone() - &IntervalMp::from_f64(self.value, &BITS);
        difference.abs().is_below(&IntervalMp::from_f64(AGREEMENT, &BITS))
    }

    /// How the paper's print comes from it, if there is one.
    pub fn printing(&self) -> Option<Printing> {
        self.quantity.printed().map(|printed| Printing::of(&self.enclosure, &printed))
    }

    /// Proved if both computations agree with each other and with the print, and else failed.
    pub fn verdict(&self) -> Verdict {
        let holds = self.agrees() && self.printing() != Some(Printing::Neither);
        if holds { Verdict::Proved } else { Verdict::Failed }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::number::Ring;

    /// x_B, which is printed 6.067, at so many ten-thousandths.
    fn figure(exact: i64, value: f64) -> Figure {
        let enclosure = IntervalMp::from_ratio(&ratio(exact, 10_000), &BITS);
        Figure { quantity: Quantity::GlobalMinimum, value, enclosure }
    }

    #[test]
    fn a_print_is_a_rounding_a_truncation_or_wrong() {
        for (exact, printing, verdict) in [
            (60664, Printing::Neither, Verdict::Failed),
            (60666, Printing::Rounded, Verdict::Proved),
            (60671, Printing::Either, Verdict::Proved),
            (60679, Printing::Truncated, Verdict::Proved),
            (60681, Printing::Neither, Verdict::Failed),
        ] {
            let figure = figure(exact, exact as f64 / 1e4);
            assert_eq!((figure.printing(), figure.verdict()), (Some(printing), verdict), "{exact}");
        }
    }

    #[test]
    fn a_value_outside_its_enclosure_fails() {
        for value in [6.06790001, f64::NAN] {
            assert_eq!(figure(60679, value).verdict(), Verdict::Failed, "{value}");
        }
    }
}
