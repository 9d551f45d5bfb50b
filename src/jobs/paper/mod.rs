//! An audit of A. Tsygvintsev, "On the overfly algorithm in deep learning of neural networks".
//!
//! Every figure is computed, in `f64` and as an enclosure. The printed ones are only compared against.

mod errata;
mod escapes;
mod evidence;
mod printed;
mod review;
mod runs;
mod section_5;

pub use errata::Erratum;
pub use escapes::{Escape, Landing};
pub use printed::{Figure, Printing, Quantity};
pub use review::{Example, Review, Settings, run};
pub use runs::PathPoint;
pub use section_5::{Figures, Paths, PrintedStart};
