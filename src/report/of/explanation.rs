//! What a training run is instead of what was declared, and the settings that would declare it.

use crate::base::setting::{Mention, Setting, Spelling};
use crate::base::words::{listed, name, significant};
use crate::dynamics::{Algorithm, Optimizer, Trajectory};
use crate::jobs::replay::{Difference, Explanation, Fault, Hypothesis};
use crate::model::{Activation, Averaging, Loss, Model, Tensor};
use crate::report::Check;

/// A fitted speed this near 1 is the declared rate.
const SAME_SPEED: f64 = 1e-3;

pub fn tensor_name(tensor: Tensor) -> String {
    match tensor {
        Tensor::Activations => "the first layer".into(),
        Tensor::Weights(layer) => format!("W{}", layer + 1),
        Tensor::Biases(layer) => format!("b{}", layer + 1),
    }
}

/// A setting in all its digits.
fn exact(value: f64) -> String {
    significant(value, 17)
}

/// The settings in which a model differs from the paper's.
pub fn model_settings(model: &Model) -> Vec<Mention> {
    let mut activations: Vec<String> = model.hidden_activations().iter().map(name).collect();
    if activations.iter().all(|own| *own == activations[0]) {
        activations.truncate(1);
    }
    let is_sigmoid = model.hidden_activations().iter().all(|&own| own == Activation::Sigmoid);
    let is_summed = model.loss() != Loss::HalfSse && model.averaging() == Averaging::Sum;
    let is_linear = model.loss().is_squared() && model.output() == Activation::Identity;
    let all = [
        (!is_sigmoid).then(|| Setting::Activation.to(activations.join(","))),
        (model.loss() != Loss::HalfSse).then(|| Setting::Loss.to(name(&model.loss()))),
        is_summed.then(|| Setting::Reduction.to("sum")),
        is_linear.then(|| Setting::Output.to("identity")),
        (model.decay() > 0.0).then(|| Setting::WeightDecay.to(exact(model.decay()))),
    ];
    all.into_iter().flatten().collect()
}

pub fn optimizer_settings(optimizer: &Optimizer, has_rates: bool) -> Vec<Mention> {
    let usual = Optimizer::usual(optimizer.algorithm);
    let is_sgd = optimizer.algorithm == Algorithm::Sgd;
    let all = [
        Some(Setting::Optimizer.to(name(&optimizer.algorithm))),
        (!has_rates).then(|| Setting::Lr.to(exact(optimizer.lr))),
        (is_sgd && optimizer.momentum > 0.0)
            .then(|| Setting::Momentum.to(exact(optimizer.momentum))),
        (is_sgd && optimizer.nesterov).then(|| Setting::Nesterov.into()),
        (!is_sgd && optimizer.betas != usual.betas)
            .then(|| Setting::Betas.to(optimizer.betas.map(exact).join(","))),
        (!is_sgd && optimizer.eps != usual.eps).then(|| Setting::Eps.to(exact(optimizer.eps))),
        optimizer.clip_norm.map(|limit| Setting::ClipNorm.to(exact(limit))),
    ];
    all.into_iter().flatten().collect()
}

pub fn spelled(mentions: Vec<Mention>, spelling: Spelling) -> String {
    mentions
        .into_iter()
        .map(|mention| spelling.of(mention))
        .collect::<Vec<_>>()
        .join(spelling.separator)
}

/// The words for an explanation of one run.
pub struct Wording<'a> {
    pub explanation: &'a Explanation,
    pub trajectory: &'a Trajectory,
    pub spelling: Spelling,
    /// What the user declared, if anything.
    pub declared: Option<&'a Hypothesis>,
}

impl Wording<'_> {
    fn has_rates(&self) -> bool {
        self.trajectory.schedule().rates.is_some()
    }

    fn options(&self) -> String {
        let found = &self.explanation.found;
        spelled(
            [model_settings(&found.model), optimizer_settings(&found.optimizer, self.has_rates())]
                .concat(),
            self.spelling,
        )
    }

    /// Those that are worth a clause: without a declaration, only what no setting declares.
    fn differences(&self) -> impl Iterator<Item = Difference> {
        let found = &self.explanation.found;
        let is_shown = move |difference: &Difference| match difference {
            Difference::Fault(_) | Difference::FrozenTensors | Difference::Schedule => true,
            Difference::Rate => {
                self.declared.is_some()
                    || !self.can_be_declared() && (self.has_rates() || found.optimizer.lr < 0.0)
            }
            _ => self.declared.is_some(),
        };
        self.explanation.differences.iter().copied().filter(is_shown)
    }

    fn can_be_declared(&self) -> bool {
        let found = &self.explanation.found;
        found.can_be_declared() && (!self.has_rates() || found.optimizer.lr == 1.0)
    }

    fn is_all_frozen(&self) -> bool {
        let found = &self.explanation.found;
        found.frozen.len() == found.model.shape().tensors().count()
    }

    fn id(&self) -> &'static str {
        let differences: Vec<Difference> = self.differences().collect();
        match differences[..] {
            [Difference::Fault(Fault::AccumulatedGradient), ..] => "accumulated-gradient",
            [Difference::Fault(Fault::Broadcast), ..] => "broadcast",
            [Difference::Fault(Fault::DoubleSoftmax), ..] => "double-softmax",
            [Difference::FrozenTensors, ..] if self.is_all_frozen() => "frozen",
            [Difference::FrozenTensors, ..] => "frozen-tensor",
            [Difference::Schedule, ..] | [Difference::Rate] => "speed",
            [Difference::Momentum] => "momentum",
            [Difference::WeightDecay] => "weight-decay",
            [Difference::Clipping] => "clipping",
            _ => "model",
        }
    }

    fn clause(&self, difference: Difference) -> String {
        let found = &self.explanation.found;
        let own = &found.optimizer;
        let declared = self.declared.unwrap_or(found);
        let instead =
            |what: &str, own, other| format!("its {what} is {}, not {}", exact(own), exact(other));
        match difference {
            Difference::Fault(Fault::AccumulatedGradient) => "the gradients accumulate: zero_grad is not called".into(),
            Difference::Fault(Fault::Broadcast) => "each output is compared with every target: an N x 1 output was broadcast against N targets".into(),
            Difference::Fault(Fault::DoubleSoftmax) => "a softmax comes before the cross-entropy, which has its own".into(),
            Difference::FrozenTensors if self.is_all_frozen() => "no weight ever moves".into(),
            Difference::FrozenTensors => {
                let verb = if found.frozen.len() == 1 { "moves" } else { "move" };
                format!("{} never {verb}", listed(found.frozen.iter().map(|&tensor| tensor_name(tensor))))
            }
            Difference::Model => "it has another model".into(),
            Difference::Algorithm => format!("its optimiser is {}, not {}", name(&own.algorithm), name(&declared.optimizer.algorithm)),
            Difference::Schedule => self.schedule(),
            Difference::Rate if own.lr < 0.0 => "it climbs the cost: the sign of its step is wrong".into(),
            Difference::Rate if self.has_rates() => format!("its learning rate is {} times the one in lr", exact(own.lr)),
            Difference::Rate => instead("learning rate", own.lr, declared.optimizer.lr),
            Difference::Momentum if own.algorithm != Algorithm::Sgd => format!("its betas are {}", own.betas.map(exact).join(" and ")),
            Difference::Momentum if own.momentum != declared.optimizer.momentum => instead("momentum", own.momentum, declared.optimizer.momentum),
            Difference::Momentum => format!("its momentum is {}Nesterov's", if own.nesterov { "" } else { "not " }),
            Difference::WeightDecay => instead("weight decay", found.model.decay(), declared.model.decay()),
            Difference::Clipping => own.clip_norm.map_or("its gradient is not clipped".into(), |limit| format!("its gradient is clipped at {}", exact(limit))),
            Difference::Eps => instead("ε", own.eps, declared.optimizer.eps),
        }
    }

    fn schedule(&self) -> String {
        let speeds = self.explanation.found.speeds.as_deref().unwrap_or_default();
        let furthest = || {
            (0..speeds.len())
                .max_by(|&a, &b| (speeds[a] - 1.0).abs().total_cmp(&(speeds[b] - 1.0).abs()))
        };
        let step = speeds
            .iter()
            .position(|speed| (speed - 1.0).abs() > SAME_SPEED)
            .or_else(furthest)
            .unwrap_or(0);
        format!(
            "its learning rate varies, and in step {} is {} times the {}; save each step's rate as lr, before the scheduler changes it",
            self.trajectory.schedule().steps_at(0) + step as u64 + 1,
            significant(speeds.get(step).copied().unwrap_or(1.0), 4),
            if self.has_rates() { "one in lr" } else { "declared one" }
        )
    }

    pub fn sentence(&self) -> String {
        let clauses: Vec<String> =
            self.differences().map(|difference| self.clause(difference)).collect();
        let said = clauses.join(", and ");
        let is_only_bug = self.declared.is_some()
            && self.differences().all(|own| {
                matches!(
                    own,
                    Difference::Fault(_)
                        | Difference::FrozenTensors
                        | Difference::Schedule
                        | Difference::Rate
                )
            });
        match (self.can_be_declared(), said.is_empty()) {
            (true, true) => format!("the run replays with: {}", self.options()),
            (true, false) => format!("{said}; it replays with: {}", self.options()),
            (false, _) if is_only_bug || self.is_all_frozen() => said,
            (false, _) => format!("{said}; apart from that it replays with: {}", self.options()),
        }
    }

    /// Adds `cause`, and `options` if they declare the run.
    pub fn annotate(&self, mut check: Check) -> Check {
        check = check.with("cause", self.id());
        if let (Some(declared), [Difference::Rate]) =
            (self.declared, &self.explanation.differences[..])
        {
            check =
                check.with("speed", self.explanation.found.optimizer.lr / declared.optimizer.lr);
        }
        if self.can_be_declared() { check.with("options", self.options()) } else { check }
    }
}
