//! The paper's theorems on one training set: proved for all states, and measured along real runs.

mod identities;
mod measure;

use crate::base::progress::Progress;
use crate::dynamics::{Problem, VectorField};
use crate::math::least_squares::{Fit, Guarded};
use crate::math::number::{Ring, Sigmoid};
use crate::math::ode::Breakdown;
use crate::report::Report;

/// How to verify.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The observer's rate in the measured runs. `None` chooses one that suits the data.
    pub k: Option<f64>,
    /// For the random states.
    pub seed: u64,
    /// Where progress is reported.
    pub progress: Progress,
}

/// What is put to the test. Each method defaults to this crate's own, so a variant replaces just one.
pub trait Subject: Sync {
    /// (M', Z') at the state (M, Z). The field has its rate k set, or none.
    fn velocity<T: Sigmoid>(
        &self,
        field: &mut VectorField<T>,
        state: &[T],
        out: &mut [T],
    ) -> Result<(), Breakdown> {
        field.in_outputs(state, out)
    }

    /// The `f64` solver of the dissipation term.
    fn fit(&self) -> Box<dyn Fit<f64>> {
        Box::new(Guarded::default())
    }

    /// The vector to claim for the kernel, given one that is in it.
    fn kernel_vector<T: Ring>(&self, vector: Vec<T>) -> Vec<T> {
        vector
    }
}

struct Production;

impl Subject for Production {}

/// Proves and measures the theorems for this crate's field.
pub fn verify(problem: &Problem, settings: &Settings) -> Report {
    verify_subject(problem, &Production, settings)
}

/// The same for any variant of the field.
pub fn verify_subject(problem: &Problem, subject: &impl Subject, settings: &Settings) -> Report {
    let mut report = problem.report("verify");
    if problem.integrals() == 0 {
        report.notes.push("The kernel is {0}: there are no integrals, P = 0, and overfly is plain backpropagation.".into());
    }
    settings.progress.begin("prove", 0);
    report.checks = identities::prove(problem, subject, settings.seed);
    measure::measure(problem, subject, settings, &mut report);
    report
}
