//! What a training needs to know of a set's targets.

use crate::model::TrainingSet;

/// Whether every target is 0 or 1.
pub fn has_classes(set: &TrainingSet) -> bool {
    let is_class = |target: &f64| *target == 0.0 || *target == 1.0;
    set.targets().iter().all(|column| column.to_f64().iter().all(is_class))
}

/// The mean squared error of the best constant outputs.
pub fn variance(set: &TrainingSet) -> f64 {
    let of_output = |targets: Vec<f64>| {
        let mean = targets.iter().sum::<f64>() / targets.len() as f64;
        targets.iter().map(|target| (target - mean).powi(2)).sum::<f64>() / targets.len() as f64
    };
    let sum: f64 = set.targets().iter().map(|column| of_output(column.to_f64())).sum();
    sum / set.targets().len() as f64
}
