//! The settings that messages mention. Each front end spells them its own way.

use std::fmt::Display;

/// A setting of a job or of a reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is documented where it is set")]
pub enum Setting {
    Accuracy,
    Activation,
    Aid,
    All,
    Basis,
    Betas,
    Atol,
    Bias,
    Bits,
    #[strum(serialize = "box")]
    BoxRadius,
    Budget,
    Certificate,
    Chart,
    Checks,
    ClipNorm,
    Coq,
    Cost,
    Decimal,
    Digits,
    Drop,
    DropIncomplete,
    Dt,
    Epochs,
    Eps,
    Every,
    Gap,
    Halvings,
    Header,
    Hidden,
    Init,
    K,
    Keep,
    Layout,
    LongSteps,
    Loss,
    Lr,
    MaxDrift,
    Method,
    Momentum,
    Nesterov,
    NumericTarget,
    OneHot,
    Optimizer,
    Output,
    Perturbation,
    Positive,
    Radius,
    Ratio,
    Reduction,
    Rtol,
    RunDecimal,
    RunHeader,
    RunSeparator,
    RunSkip,
    Save,
    SaveBaseline,
    Seed,
    Separator,
    Skip,
    Standardize,
    Starts,
    State,
    Step,
    Steps,
    Strict,
    System,
    Target,
    Times,
    Tolerance,
    Until,
    Validation,
    WeightDecay,
    Within,
    Work,
}

impl Setting {
    /// Its name, as in `max_drift`.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The setting with this value.
    pub fn to(self, value: impl Display) -> Mention {
        Mention { setting: self, value: Some(value.to_string()) }
    }
}

/// A setting in a message, perhaps with the value to give it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mention {
    /// The setting.
    pub setting: Setting,
    /// Its value.
    pub value: Option<String>,
}

impl From<Setting> for Mention {
    fn from(setting: Setting) -> Self {
        Self { setting, value: None }
    }
}

/// How a front end writes a [`Mention`]. The default is `` `max_drift` `` and `` `method = euler` ``.
#[derive(Clone, Copy, Debug)]
pub struct Spelling {
    /// Writes one.
    pub mention: fn(&Mention) -> String,
    /// What stands between several that are to be given together.
    pub separator: &'static str,
}

impl Spelling {
    /// The setting as the front end's users write it.
    pub fn of(self, mention: impl Into<Mention>) -> String {
        (self.mention)(&mention.into())
    }
}

impl Default for Spelling {
    fn default() -> Self {
        let mention = |Mention { setting, value }: &Mention| match value {
            Some(value) => format!("`{} = {value}`", setting.name()),
            None => format!("`{}`", setting.name()),
        };
        Self { mention, separator: " " }
    }
}
