//! A model in words.

use super::{Activation, Averaging, Loss, Model};
use crate::base::words::{name, significant};
use std::fmt;

/// So many digits print the decay as it was given.
const DECAY_DIGITS: usize = 15;

/// As in `relu, cross-entropy (mean), weight decay 0.001`.
impl fmt::Display for Model {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut parts = activations(self);
        parts.push(loss(self));
        if self.decay() != 0.0 {
            parts.push(format!("weight decay {}", significant(self.decay(), DECAY_DIGITS)));
        }
        formatter.write_str(&parts.join(", "))
    }
}

/// The hidden layers', and the last one's unless the loss implies it.
fn activations(model: &Model) -> Vec<String> {
    let hidden = model.hidden_activations();
    let output = model.loss().is_squared().then(|| model.output());
    if output == Some(Activation::Sigmoid) && hidden.iter().all(|&each| Some(each) == output) {
        return vec![name(&Activation::Sigmoid)];
    }
    let hidden = match hidden {
        [] => None,
        [first, rest @ ..] if rest.iter().all(|each| each == first) => Some(name(first)),
        each => Some(each.iter().map(name).collect::<Vec<_>>().join(" then ")),
    };
    hidden.into_iter().chain(output.map(|output| format!("{} output", name(&output)))).collect()
}

fn loss(model: &Model) -> String {
    match (model.loss(), model.averaging()) {
        (Loss::HalfSse, _) => "half the sum of squared errors".into(),
        (Loss::Mse, Averaging::Mean) => "mean squared error".into(),
        (Loss::Mse, Averaging::Sum) => "sum of squared errors".into(),
        (Loss::Bce, averaging) => format!("binary cross-entropy ({})", name(&averaging)),
        (Loss::CrossEntropy, averaging) => format!("cross-entropy ({})", name(&averaging)),
    }
}
