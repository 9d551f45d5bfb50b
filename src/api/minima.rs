//! Where the minima of E are, with a guarantee.
//!
//! ```
//! use overfly::{certificate::Kind, data::TrainingSet, flow::Problem, minima};
//!
//! let set = TrainingSet::parse("x,p\n1,0.7\n2,0.4", &Default::default())?;
//! let found = minima::minima(&Problem::new(set, &[])?, &Default::default())?;
//! assert_eq!(found.points[0].kind, Kind::Minimum);
//! assert_eq!(found.global.unwrap().attained, Some(true));
//! # Ok::<(), overfly::Error>(())
//! ```
//!
//! `proofs/enclosures.md` derives the bounds.

pub use crate::jobs::minima::{
    BoxSearch, Convex, CriticalPoint, End, Ends, Enumeration, Extent, Finding, Global, Isolation,
    Kind, LineSearch, Minima, NearPoint, Settings, Shortfall, Undecided, Unproved, Witness, minima,
    near,
};
