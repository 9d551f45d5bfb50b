//! What trained weights say of new samples.

use super::score::{THRESHOLD, network_on};
use super::targets::has_classes;
use crate::base::error::{Result, require};
use crate::base::memory;
use crate::base::words::{counted, listed};
use crate::dynamics::Problem;
use crate::model::{Activation, Column, TrainingSet, Weights};
use nalgebra::DMatrix;

/// A network's answers, with a row for each sample.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    /// The outputs. Under a loss that takes logits z, they are σ(z) or softmax(z).
    pub outputs: DMatrix<f64>,
    /// If it was trained on one column of classes, each sample's place among
    /// [`TrainingSet::labels`]; where the targets were 0 and 1 already, that number.
    pub classes: Option<Vec<usize>>,
}

/// The prediction for these features, which get the problem's standardisation and bias.
pub fn predict(problem: &Problem, weights: &Weights, features: &[Column]) -> Result<Prediction> {
    let trained_on = problem.set();
    let names = trained_on.feature_names();
    require!(
        features.len() == names.len(),
        Mismatch,
        "the samples have {}, and the network takes {}: {}",
        counted(features.len(), "feature"),
        names.len(),
        listed(&names)
    );
    let samples = features[0].integers().len();
    // A pass needs targets, on which the outputs do not depend.
    let targets = vec![Column::of_integers("", vec![0; samples]); trained_on.targets().len()];
    let set = TrainingSet::new(features.to_vec(), targets)?.prepared_like(trained_on)?;
    memory::claim(set.float_bytes(), "the prediction")?;
    let mut network = network_on(problem, &set);
    network.cost_at(&weights.flat_for(problem.shape())?);
    let last = network.activations(problem.shape().layers().len() - 1);
    let outputs = DMatrix::from(&*problem.model().loss().predictions(&last)).transpose();
    let classes = classifies(problem).then(|| classes(&outputs));
    Ok(Prediction { outputs, classes })
}

fn classifies(problem: &Problem) -> bool {
    let set = problem.set();
    let model = problem.model();
    let is_regression = model.loss().is_squared() && model.output() == Activation::Identity;
    match (set.targets().len(), set.labels().len()) {
        (1, 0) => has_classes(set) && !is_regression,
        (1, _) => true,
        (outputs, labels) => outputs == labels,
    }
}

fn classes(outputs: &DMatrix<f64>) -> Vec<usize> {
    if outputs.ncols() == 1 {
        return outputs.iter().map(|&output| usize::from(output > THRESHOLD)).collect();
    }
    outputs.row_iter().map(|row| row.transpose().imax()).collect()
}
