//! Verifies the dynamics of neural-network training: exact where it can be, and honest where it cannot.
//!
//! Gradient training of a sigmoid network has one first integral for each vector in the kernel of the
//! data's Gram matrix (Tsygvintsev). Each job below takes a [`flow::Problem`], a training set with a
//! network on it, and returns a [`report::Report`] of verdicts.
//!
//! # Verify the theorems on a training set
//!
//! ```
//! use overfly::{data::TrainingSet, flow::Problem, report::Format, verify::verify};
//!
//! let iris = TrainingSet::read("examples/iris.csv", &Default::default())?;
//! let problem = Problem::new(iris.standardized()?.with_bias(), &[6, 3])?;
//! let report = verify(&problem, &Default::default());
//! report.assert_passed();
//! println!("{}", report.render(Format::Text));
//! # Ok::<(), overfly::Error>(())
//! ```
//!
//! # Check the paper's figures
//!
//! ```
//! use overfly::paper;
//!
//! let report = paper::audit(&paper::problem()?, &Default::default())?.report;
//! let x_b = report.check("x_B").and_then(|check| check.value).unwrap();
//! assert!((x_b - 6.067).abs() < 1e-3);
//! # Ok::<(), overfly::Error>(())
//! ```
//!
//! # Audit an integrator
//!
//! ```
//! use overfly::{audit, data::TrainingSet, flow::Problem, state::Trajectory};
//!
//! let problem = Problem::new(TrainingSet::read("examples/paper.csv", &Default::default())?, &[])?;
//! let run = Trajectory::read("examples/paper-run.csv", &Default::default())?;
//! audit::audit(&problem, &run, &audit::Settings { k: 0.1, ..Default::default() })?.assert_passed();
//! # Ok::<(), overfly::Error>(())
//! ```
//!
//! [`audit`] also runs a stepper of your own. [`minima`] certifies minima, [`check`] re-establishes
//! its proofs, and [`train`] and [`plateau`] hold the trainers and the model of flat minima.

// The command uses only the public names, as any other front end would.
#[cfg(feature = "cli")]
extern crate self as overfly;

mod api;
mod base;
#[cfg(feature = "cli")]
pub mod cli;
mod dynamics;
mod io;
mod jobs;
pub mod math;
mod model;
mod proof;
pub mod report;

pub use api::*;
pub use base::error::{Error, ErrorKind, Location, Result};
pub use base::progress::Progress;
pub use base::random::Random;
pub use base::setting::{Mention, Setting, Spelling};
pub use base::{limits, memory};
pub use math::{number, ode};
