//! Overfly, DCBP and their baselines, on one network and one gradient.
//!
//! ```
//! use overfly::{data::TrainingSet, flow::Problem, train};
//!
//! let xor = TrainingSet::parse("0,0,0\n0,1,1\n1,0,1\n1,1,0", &Default::default())?;
//! let problem = Problem::new(xor.with_bias(), &[2])?;
//! let settings = train::Settings { goal: Some(train::Goal::Within(0.1)), ..Default::default() };
//! assert_eq!(train::train(&problem, &settings)?.stop, train::Stop::Goal);
//! # Ok::<(), overfly::Error>(())
//! ```

pub use crate::jobs::train::*;
