//! An audit of A. Tsygvintsev, "On the overfly algorithm in deep learning of neural networks".
//!
//! Every figure is computed, in `f64` and as an enclosure. The printed ones are only compared against.

pub use crate::io::paper::problem;
pub use crate::jobs::paper::{
    Erratum, Escape, Example, Figure, Figures, Landing, PathPoint, Paths, PrintedStart, Printing,
    Quantity, Review, Settings, run,
};
pub use crate::report::of::paper::{Audit, audit};
