//! What the name of an array says about it, in our files and in those of the frameworks.

use crate::io::arrays::DESCRIPTION;

/// What may stand for the first layer beside our own names for the others.
const ACTIVATIONS: [&str; 2] = ["logits", "outputs"];
/// One number for each row.
pub const CLOCKS: [&str; 2] = ["t", "step"];
/// One entry for each step of an optimiser.
pub const SCHEDULES: [&str; 2] = ["batches", "lr"];
/// What says how the data is prepared, and is the same in every row.
pub const PREPARATION: [&str; 7] =
    ["mean", "scale", "labels", "features", "bias", "version", DESCRIPTION];

/// Parts of a name under which a copy of the layers' tree is kept.
const COPIES: &str = "opt optim optimizer optimiser opt_state optim_state optimizer_state \
    optimizer_state_dict optimizer_states adam adamw sgd exp_avg exp_avg_sq max_exp_avg_sq momentum \
    momentum_buffer velocity grad grads gradient gradients updates ema ema_model model_ema ema_params";
/// The same, if a layer's name follows. Otherwise they may be one themselves.
const SHORT_COPIES: [&str; 5] = ["mu", "nu", "m", "v", "trace"];

/// The last parts of names that only other kinds of layer have, with that kind.
const FOREIGN: [(&str, &str); 14] = [
    ("running_mean", "a normalisation"),
    ("running_var", "a normalisation"),
    ("moving_mean", "a normalisation"),
    ("moving_variance", "a normalisation"),
    ("weight_ih", "a recurrent layer"),
    ("weight_hh", "a recurrent layer"),
    ("recurrent_kernel", "a recurrent layer"),
    ("in_proj_weight", "an attention layer"),
    ("embedding", "an embedding"),
    ("embeddings", "an embedding"),
    ("weight_v", "a reparametrised layer"),
    ("weight_orig", "a reparametrised layer"),
    ("original", "a reparametrised layer"),
    ("original0", "a reparametrised layer"),
];

/// What an array is to its layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// Out x in as in PyTorch, or in x out as in Flax, Keras and scikit-learn's networks.
    Weights {
        is_in_by_out: bool,
    },
    Biases,
    /// The layer is of this kind, which no model has.
    Foreign(&'static str),
}

/// An array under a framework's name.
#[derive(Clone, Debug)]
pub struct Tensor {
    pub name: String,
    /// What the arrays of one layer share.
    pub layer: String,
    pub part: Part,
}

impl Tensor {
    fn parse(name: &str) -> Option<Self> {
        // TensorFlow numbers the outputs of a variable.
        let bare = name.strip_suffix(":0").unwrap_or(name);
        let (path, leaf) = bare.split_at(bare.rfind(['.', '/']).map_or(0, |mark| mark + 1));
        let tensor = |layer: String, part| Some(Self { name: name.into(), layer, part });
        let numbered = |stem| leaf.strip_prefix(stem).filter(|number| is_number(number));
        if let Some(number) = numbered("coefs_") {
            return tensor(format!("{path}{number}"), Part::Weights { is_in_by_out: true });
        }
        if let Some(number) = numbered("intercepts_") {
            return tensor(format!("{path}{number}"), Part::Biases);
        }
        let part = match leaf {
            "weight" | "coef_" => Part::Weights { is_in_by_out: false },
            "kernel" => Part::Weights { is_in_by_out: true },
            "bias" | "intercept_" => Part::Biases,
            _ if path.is_empty() => return None,
            "scale" | "gamma" if path.to_lowercase().contains("norm") => {
                Part::Foreign("a normalisation")
            }
            _ => Part::Foreign(foreign_kind(leaf)?),
        };
        tensor(path.into(), part)
    }

    pub fn is_weights(&self) -> bool {
        matches!(self.part, Part::Weights { .. })
    }

    /// Whether it is an optimiser's moment, a gradient or an average, under a layer's name.
    fn is_copy(&self) -> bool {
        let layer = self.layer.to_lowercase();
        let parts: Vec<&str> = layer.split(['.', '/']).filter(|part| !part.is_empty()).collect();
        parts.iter().any(|part| COPIES.split(' ').any(|copy| copy == *part))
            || parts.iter().rev().skip(1).any(|part| SHORT_COPIES.contains(part))
    }
}

fn is_number(text: &str) -> bool {
    text.parse::<u8>().is_ok()
}

fn foreign_kind(leaf: &str) -> Option<&'static str> {
    // PyTorch numbers stacked recurrent layers, as in `weight_ih_l0`.
    let stem = leaf.split_once("_l").map_or(leaf, |(stem, _)| stem);
    FOREIGN.into_iter().find_map(|(known, kind)| (known == stem).then_some(kind))
}

/// Whether it is one of `W1`, `b1`, `W2`, …, in either case.
pub fn is_numbered(name: &str) -> bool {
    name.strip_prefix(['W', 'w', 'b', 'B']).is_some_and(is_number)
}

/// The arrays that make up the network in a file.
pub enum Naming {
    /// `W1`, `b1`, `W2`, …, `logits` and `outputs`.
    Own,
    /// These, among which are some that are not biases.
    Framework(Vec<Tensor>),
}

impl Naming {
    pub fn of<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let names = Vec::from_iter(names);
        if names.iter().any(|name| name.starts_with('W') && is_numbered(name)) {
            return Self::Own;
        }
        let mut tensors: Vec<Tensor> = names.into_iter().filter_map(Tensor::parse).collect();
        // Where there is nothing but an average, say, that is the network.
        if tensors.iter().any(|tensor| tensor.is_weights() && !tensor.is_copy()) {
            tensors.retain(|tensor| !tensor.is_copy());
        }
        // Alone, `bias` is our flag.
        if !tensors.iter().any(|tensor| tensor.is_weights() && tensor.layer.is_empty()) {
            tensors.retain(|tensor| tensor.name != "bias");
        }
        let has_layers = tensors.iter().any(|tensor| tensor.part != Part::Biases);
        if has_layers { Self::Framework(tensors) } else { Self::Own }
    }

    /// Whether the array of this name is part of the network's state.
    pub fn includes(&self, name: &str) -> bool {
        match self {
            Self::Own => is_numbered(name) || ACTIVATIONS.contains(&name),
            Self::Framework(tensors) => tensors.iter().any(|tensor| tensor.name == name),
        }
    }

    /// Whether it says how the data is prepared. Beside a framework's layers, a version is not ours.
    pub fn prepares(&self, name: &str) -> bool {
        PREPARATION.contains(&name) && (name != "version" || matches!(self, Self::Own))
    }

    /// Whether the result could be wrong without it. Labels and features only guard against mistakes.
    pub fn needs(&self, name: &str) -> bool {
        let is_guard = ["labels", "features"].contains(&name);
        let is_of_run = CLOCKS.contains(&name) || SCHEDULES.contains(&name);
        self.includes(name) || is_of_run || self.prepares(name) && !is_guard
    }
}
