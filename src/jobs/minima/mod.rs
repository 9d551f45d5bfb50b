//! Where the minima of E are, with a guarantee. `proofs/enclosures.md` derives the bounds.

mod axes;
mod bound;
mod convex;
mod curve;
mod derivatives;
mod distance;
mod ends;
mod enumeration;
mod exclusion;
mod found;
mod global;
mod hessian;
mod line;
mod local;
mod minorant;
mod multipliers;
mod newton;
mod perceptron;
mod point;
mod refine;
mod run;
mod saturated;
mod search;
mod segments;
mod settings;
mod sigmoid;
mod symmetry;
mod walls;
pub(crate) mod witness;

pub(super) use convex::is_convex;
pub(crate) use curve::Curve;
pub use ends::{End, Ends};
pub use found::{
    BoxSearch, Convex, Enumeration, Extent, Finding, Isolation, LineSearch, Minima, NearPoint,
    Shortfall, Undecided, Unproved,
};
pub use point::{CriticalPoint, Global, Kind};
pub use run::{minima, near};
pub use settings::Settings;
pub(crate) use sigmoid::SigmoidPerceptron;
pub use witness::Witness;
