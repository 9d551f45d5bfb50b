//! The paper's training set, which is built into the library.

use crate::base::error::Result;
use crate::dynamics::Problem;
use crate::model::TrainingSet;

/// The training set (5.1), (5.2) under the perceptron.
pub fn problem() -> Result<Problem> {
    let set = TrainingSet::parse(include_str!("../../examples/paper.csv"), &Default::default())?;
    Problem::new(set.named("the paper's set (5.1), (5.2)"), &[])
}
