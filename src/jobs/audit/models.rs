//! The other models that a run may have been made with.

use super::Case;
use crate::dynamics::Form;
use crate::model::{Activation, Averaging, Loss, Model, ModelSettings};
use strum::VariantArray;

/// Every loss and last layer, under the declared activations and under each one for all hidden layers.
pub fn alternatives(case: &Case) -> Vec<Model> {
    let declared = case.problem.model();
    let mut hidden = vec![declared.hidden_activations().to_vec()];
    hidden.extend(Activation::VARIANTS.iter().map(|&activation| vec![activation]));
    let mut models = Vec::new();
    for activations in hidden {
        for &loss in Loss::VARIANTS {
            for &reduction in Averaging::VARIANTS {
                for output in [None, Some(Activation::Identity)] {
                    let settings = ModelSettings {
                        activations: activations.clone(),
                        loss: Some(loss),
                        reduction: Some(reduction),
                        output,
                        weight_decay: Some(declared.decay()),
                    };
                    let model = Model::new(declared.shape().clone(), &settings).ok();
                    models.extend(
                        model.filter(|model| is_possible(case, model) && !models.contains(model)),
                    );
                }
            }
        }
    }
    models
}

/// Whether it is another model, under which the file's rows and the declared k still have their meaning.
fn is_possible(case: &Case, model: &Model) -> bool {
    let declared = case.problem.model();
    let first = model.activation(0);
    model != declared
        && (case.form() != Form::Outputs || first == declared.activation(0))
        && (case.settings.k == 0.0 || first.is_invertible())
}
