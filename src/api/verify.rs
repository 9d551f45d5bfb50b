//! The paper's theorems on one training set: proved for all states, and measured along real runs.
//!
//! ```
//! use overfly::{data::TrainingSet, flow::Problem, report::Verdict, verify};
//!
//! let set = TrainingSet::parse("x,y\n1,0.9\n2,0.2\n-3,0.4", &Default::default())?;
//! let report = verify::verify(&Problem::new(set, &[2])?, &Default::default());
//! assert_eq!(report.check("first-integrals").unwrap().verdict, Verdict::Proved);
//! report.assert_passed();
//! # Ok::<(), overfly::Error>(())
//! ```

pub use crate::jobs::verify::{
    Conservation, Curve, Decay, Descent, Dissipation, Evidence, Experiment, LawProof, Proof,
    Proofs, Settings, Subject, Training, Unmeasured, Verification, WeightConservation, run,
    run_subject,
};
pub use crate::report::of::verify::{verify, verify_subject};
