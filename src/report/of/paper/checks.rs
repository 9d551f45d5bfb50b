//! The checks of the paper's figures, in words.

use crate::base::words::listed;
use crate::jobs::paper::{Figure, PrintedStart, Printing, Quantity};
use crate::math::number::{Real, Ring, decimal};
use crate::report::Check;

/// Decimals in the ends of a figure's enclosure.
const PLACES: i32 = 21;

/// The id of its check, and what it is.
fn naming(quantity: Quantity) -> (&'static str, &'static str) {
    match quantity {
        Quantity::LocalMinimum => ("x_A", "the local minimum"),
        Quantity::LocalCost => ("E_A", "its cost"),
        Quantity::GlobalMinimum => ("x_B", "the global minimum"),
        Quantity::GlobalCost => ("E_B", "its cost"),
        Quantity::BackpropagationEnd => ("x_backprop", "1000 steps from x = 3"),
        Quantity::BackpropagationCost => ("E_backprop", "its cost"),
        Quantity::OverflyEnd => ("x_overfly", "3000 steps from Φ(3) + 0.01"),
        Quantity::OverflyCost => ("E_overfly", "its cost"),
        Quantity::PrintedStartEnd => ("x_printed_start", "the same from the printed M(0) + 0.01"),
    }
}

fn printing_words(printing: Printing) -> Option<&'static str> {
    match printing {
        Printing::Either => Some("rounded or truncated"),
        Printing::Rounded => Some("rounded"),
        Printing::Truncated => Some("truncated"),
        Printing::Neither => None,
    }
}

fn printed(figure: &Figure) -> Option<f64> {
    figure.quantity.printed().map(|printed| f64::from_ratio(&printed, &()))
}

/// How the paper has it, as in "printed 2.510".
pub fn print_text(figure: &Figure) -> String {
    printed(figure).map_or("not printed".into(), |printed| format!("printed {printed:.3}"))
}

pub fn figure_check(figure: &Figure) -> Check {
    let (id, meaning) = naming(figure.quantity);
    let mut print = print_text(figure);
    if let Some(printing) = figure.printing() {
        print += ", ";
        print +=
            printing_words(printing).unwrap_or("which is neither its rounding nor its truncation");
    }
    let detail = if figure.agrees() {
        format!("{:.10}, {print}: {meaning}", figure.enclosure.to_f64())
    } else {
        format!("{:.10}, {print}: {meaning}; the f64 value is outside its enclosure", figure.value)
    };
    let low = figure.enclosure.low().map(|low| decimal::text(&decimal::floor(&low, PLACES)));
    let high = figure.enclosure.high().map(|high| decimal::text(&decimal::ceiling(&high, PLACES)));
    Check { value: Some(figure.value), ..Check::new(id, figure.verdict(), detail) }
        .with("printed", printed(figure))
        .with("print", figure.printing().and_then(printing_words))
        .with("enclosure", [low, high])
}

pub fn start_check(start: &PrintedStart) -> Check {
    let outputs = listed(start.outputs_at_three.iter().map(|output| format!("{output:.3}")));
    let detail = format!("the printed M(0) is Φ(x_A) rounded, not Φ(3) = ({outputs})");
    Check::new("printed-start", start.verdict(), detail)
}
