//! The paper's theorems on one training set: proved for all states, and measured along real runs.

mod dissipation;
mod evidence;
mod identities;
mod measure;
mod subject;
mod verification;

pub use evidence::{
    Conservation, Curve, Decay, Descent, Dissipation, Evidence, Experiment, Unmeasured,
};
pub use identities::{Proof, Proofs};
pub(crate) use subject::Production;
pub use subject::Subject;
pub use verification::{Settings, Verification, run, run_subject};
