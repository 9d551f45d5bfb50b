//! Why `dynamics` failed.

use super::context::{Context, apart};
use crate::base::setting::Setting;
use crate::base::words::{bound, brief, counted, listed};
use crate::jobs::audit::{Cause, Factor, Failure, Rule, Scheme, Speed};
use crate::jobs::replay::Explanation;
use crate::model::{Activation, Model};
use crate::report::of::explanation::{Wording, model_settings, spelled, tensor_name};

pub(super) fn cause_id(cause: &Cause) -> &'static str {
    match cause {
        Cause::Training(_) => "model",
        Cause::Frozen => "frozen",
        Cause::FrozenTensors(..) => "frozen-tensor",
        Cause::Scheme(_) => "scheme",
        Cause::Model(..) => "model",
        Cause::CrossEntropy(_) => "cross-entropy",
        Cause::UnweightedProjection => "unweighted-projection",
        Cause::NoFit => "no-fit",
        Cause::Speed(_) => "speed",
        Cause::Rate(_) => "k",
        Cause::Clock(_) => "clock",
        Cause::CorruptedEntry { .. } => "corrupted-entry",
    }
}

/// The model that a run was taken for.
fn assumed(model: &Model) -> String {
    let shape = model.shape();
    if model.is_papers() {
        return format!(
            "a {shape} sigmoid network, trained in full batches on half the sum of squared errors"
        );
    }
    format!("a {shape} network with {model}, trained in full batches")
}

impl Context<'_> {
    /// All the options that declare a model, and a scheme with it.
    pub(super) fn model_options(&self, model: &Model, scheme: Option<Scheme>) -> String {
        let own = (!model.is_papers()).then(|| spelled(model_settings(model), self.spelling));
        own.into_iter()
            .chain(scheme.map(|scheme| self.options(scheme)))
            .collect::<Vec<_>>()
            .join(" ")
    }

    pub(super) fn wording<'e>(&'e self, explanation: &'e Explanation) -> Wording<'e> {
        Wording {
            explanation,
            trajectory: self.trajectory,
            spelling: self.spelling,
            declared: None,
        }
    }

    pub(super) fn no_cause(&self, rule: Rule, failure: &Failure) -> String {
        let step = self.spell(Setting::Step);
        let advice = match rule {
            _ if failure.between_steps => {
                format!(
                    ". Its rows lie between steps of {step}, and were not found on the line from one to the next; save the steps themselves"
                )
            }
            Rule::Tolerance if self.settings.solver().is_some() => {
                format!(
                    ". Its largest error is {} times what its tolerances allow",
                    brief(failure.worst_ratio)
                )
            }
            Rule::Tolerance => {
                let solver = failure.tolerances.map(|solver| {
                    format!("an adaptive solver at {} would explain it; ", self.tolerances(solver))
                });
                let solver = solver.unwrap_or_default();
                format!(
                    ". Its largest error amounts to {}; {solver}for a run with a fixed step, give {step}",
                    self.spelling
                        .of(Setting::Tolerance
                            .to(bound(failure.worst_ratio * self.settings.tolerance)))
                )
            }
            Rule::Replay(_) if self.settings.step.is_none() => {
                format!(". If its rows are several steps apart, give {step}")
            }
            _ => String::new(),
        };
        format!(
            "no cause was found. The run was taken for {}{advice}",
            assumed(self.problem.model())
        )
    }

    pub(super) fn cause(&self, cause: &Cause) -> String {
        match cause {
            Cause::Frozen => "the state is frozen: it does not move, and the flow does".into(),
            Cause::FrozenTensors(tensors, speed) => format!(
                "{} never {}, and {}",
                listed(tensors.iter().map(|&tensor| tensor_name(tensor))),
                if tensors.len() == 1 { "moves" } else { "move" },
                speed.map_or("the rest follows the flow".into(), |speed| format!(
                    "for the rest {}",
                    self.speed(speed)
                ))
            ),
            Cause::Scheme(scheme) => {
                format!("the run is a known scheme; declare it with {}", self.options(*scheme))
            }
            Cause::Model(model, scheme) if model.is_papers() => format!(
                "the run is right for the paper's model; leave out the model's settings{}",
                scheme
                    .map(|scheme| format!(", and give {}", self.options(scheme)))
                    .unwrap_or_default()
            ),
            Cause::Model(model, scheme) => format!(
                "the run is right for another model; declare that with just {}",
                self.model_options(model, *scheme)
            ),
            Cause::CrossEntropy(None) => {
                "the run descends the cross-entropy, not the squared error".into()
            }
            Cause::CrossEntropy(Some(speed)) => {
                format!("the run descends the cross-entropy, and {}", self.speed(*speed))
            }
            Cause::UnweightedProjection => {
                let is_sigmoid = self.problem.model().activation(0) == Activation::Sigmoid;
                let slopes = if is_sigmoid { "M(1-M)" } else { "the slopes" };
                format!(
                    "the dissipation is an unweighted projection; (2.23) weights it by {slopes}"
                )
            }
            Cause::Training(found) => format!(
                "its rows are the steps of an optimiser, and {}",
                self.wording(found).sentence()
            ),
            Cause::NoFit => "the dissipation is -k z: it lacks the fit Dᵀc".into(),
            Cause::Speed(speed) => self.speed(*speed),
            Cause::Rate(k) => format!(
                "the run fits k = {}, not {}",
                apart(*k, self.settings.k, 5),
                self.settings.k
            ),
            Cause::Clock(speed) => {
                format!("the whole field has the speed {}; check the times", apart(*speed, 1.0, 4))
            }
            Cause::CorruptedEntry { moment, place } => {
                format!(
                    "one entry looks corrupted: {} in row {}",
                    self.problem.shape().place_name(*place),
                    moment.row + 1
                )
            }
        }
    }

    fn speed(&self, speed: Speed) -> String {
        let meaning = match speed.factor {
            Some(Factor::Mean { numerator, denominator }) => format!(
                ", or {numerator}/{denominator}: a mean over the {} where the sum belongs",
                counted(self.problem.set().samples(), "sample")
            ),
            Some(Factor::NoHalf) => ": the cost lacks its factor 1/2".into(),
            Some(Factor::Sign) => ": its sign is wrong".into(),
            None => "; is t the step number times the learning rate?".into(),
        };
        format!("the gradient term has the speed {}{meaning}", apart(speed.value, 1.0, 4))
    }
}
