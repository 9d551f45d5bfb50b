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
//!
//! To stop early, [`split`] the set first. The held-out samples are prepared as the others are.
//!
//! ```
//! use overfly::{data::TrainingSet, flow::Problem, train};
//!
//! let iris = TrainingSet::read("examples/iris.csv", &Default::default())?;
//! let train::Split { training, held_out } = train::split(iris, Some(0.2), 0)?;
//! let problem = Problem::new(training.standardized()?.with_bias(), &[3])?;
//! let trained = train::train(&problem, &train::Settings { held_out, ..Default::default() })?;
//! assert!(trained.scores.validation.unwrap().accuracy > Some(0.8));
//! assert_eq!(trained.weights.layers[0].matrix.shape(), (3, 4));
//! # Ok::<(), overfly::Error>(())
//! ```

pub use crate::jobs::compare::{Compared, Comparison, ConfidenceInterval, Summary, Sweep, compare};
pub use crate::jobs::train::{
    EpochClusters, EpochCost, Goal, HeldOut, History, Method, Prediction, Score, Scores, Settings,
    Split, Stop, Trained, predict, split, train,
};
