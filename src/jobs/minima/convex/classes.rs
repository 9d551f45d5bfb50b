//! Both losses as softmax regressions that share no weight.
//!
//! An output under `bce` is a softmax over its logit and a logit of 0, with the targets p and 1 - p.
//! Without decay the cross-entropy is blind to a shift of all logits, so its last one is held at 0 too.

use crate::dynamics::Problem;
use crate::model::Loss;
use num_rational::BigRational;
use num_traits::One;
use std::ops::Range;

/// The classes of one softmax.
pub struct Classes {
    /// The outputs whose weights are free. They are the first classes, and any other has the logit 0.
    pub outputs: Range<usize>,
    /// For each class, its target on each sample.
    pub targets: Vec<Vec<BigRational>>,
}

impl Classes {
    pub fn of(problem: &Problem) -> Vec<Self> {
        let set = problem.set();
        let targets = set.targets().iter().map(|column| {
            (0..set.samples()).map(|sample| column.value(sample)).collect::<Vec<_>>()
        });
        if problem.model().loss() == Loss::CrossEntropy {
            let free = set.targets().len() - usize::from(problem.model().decay() == 0.0);
            return vec![Self { outputs: 0..free, targets: targets.collect() }];
        }
        let binary = |(output, own): (usize, Vec<BigRational>)| {
            let rest = own.iter().map(|target| BigRational::one() - target).collect();
            Self { outputs: output..output + 1, targets: vec![own, rest] }
        };
        targets.enumerate().map(binary).collect()
    }
}
