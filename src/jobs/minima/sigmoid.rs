//! The one model that the provers of the line and of a box are about.

use crate::base::error::{Result, require};
use crate::dynamics::Problem;
use std::ops::Deref;

/// A problem with one sigmoid unit under half the squared error, and no weight decay.
#[derive(Clone, Copy)]
pub struct SigmoidPerceptron<'a>(&'a Problem);

impl<'a> SigmoidPerceptron<'a> {
    pub fn of(problem: &'a Problem) -> Result<Self> {
        let shape = problem.shape();
        require!(
            shape.hidden().is_empty(),
            Unsupported,
            "with hidden layers only a point near given weights can be proved; train with {Save}, then give {Init}";
            Save, Init
        );
        require!(
            problem.model().is_papers(),
            Unsupported,
            "the bounds on the whole line and in a box are derived for a sigmoid unit under half-sse with no weight decay; for this model train with {Save}, then give {Init}";
            Save, Init
        );
        require!(
            shape.outputs() == 1,
            Unsupported,
            "each of the {} outputs is a search of its own; choose one with {Positive} or {Target}",
            shape.outputs();
            Positive, Target
        );
        Ok(Self(problem))
    }
}

impl Deref for SigmoidPerceptron<'_> {
    type Target = Problem;

    fn deref(&self) -> &Problem {
        self.0
    }
}
