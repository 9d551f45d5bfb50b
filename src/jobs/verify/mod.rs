//! The paper's theorems on one training set: proved for all states, and measured along real runs.

mod dissipation;
mod evidence;
mod identities;
mod laws;
mod measure;
mod pace;
mod subject;
mod verification;
mod weights;

pub use evidence::{
    Conservation, Curve, Decay, Descent, Dissipation, Evidence, Experiment, Training, Unmeasured,
    WeightConservation,
};
pub use identities::{LawProof, Proof, Proofs};
pub(crate) use subject::Production;
pub use subject::Subject;
pub use verification::{Settings, Verification, run, run_subject};
