//! Is a run that other code produced right, and how far did it drift?
//!
//! [`run`] takes a [`Trajectory`](crate::state::Trajectory), from a file or from memory, and returns a
//! typed [`Audit`]; [`audit`] returns its report. [`audit_stepper`] runs your own stepper and audits that:
//!
//! ```
//! use overfly::{audit, data::TrainingSet, flow::{Chart, Problem}, ode::Method, state::{Form, State}};
//!
//! let (x, p) = ([1.0, 2.0, -3.0], [0.9, 0.2, 0.4]);
//! let set = TrainingSet::parse("x,p\n1,0.9\n2,0.2\n-3,0.4", &Default::default())?;
//! let problem = Problem::new(set, &[])?;
//!
//! // Euler's method for (2.11), on the logits.
//! let my_step = |state: &mut State, h: f64| {
//!     let m = |i: usize| 1.0 / (1.0 + f64::exp(-state.first[i]));
//!     let descent: f64 = (0..3).map(|i| x[i] * (p[i] - m(i)) * m(i) * (1.0 - m(i))).sum();
//!     (0..3).for_each(|i| state.first[i] += h * x[i] * descent);
//! };
//!
//! let start = State { form: Form::Logits, first: vec![0.3, -0.2, 0.5], upper: vec![] };
//! let declared = audit::Settings { method: Some(Method::Euler), chart: Some(Chart::Logits), ..Default::default() };
//! audit::audit_stepper(&problem, start, 0.1, 50, my_step, &declared)?.assert_passed();
//! # Ok::<(), overfly::Error>(())
//! ```

pub use crate::dynamics::{Algorithm, Optimizer, OptimizerSettings};
pub use crate::jobs::audit::{
    Audit, Cause, Descent, Drift, DriftFinding, DriftPoint, Dynamics, DynamicsFinding, Factor,
    Failure, Mismatch, Moment, Obstacle, Rise, Rule, Scheme, Settings, Speed, Term, Unsound, run,
};
pub use crate::jobs::audit::{CheckId, MayRise, Tolerances, Unweighted};
pub use crate::jobs::laws::{Exemption, LawDrift, LawFinding, Laws};
pub use crate::jobs::replay::{
    Comparison, Difference, Explanation, Fault, Hypothesis, Replay, ReplayFinding, TensorUpdate,
};
pub use crate::report::of::audit::{audit, audit_stepper};
