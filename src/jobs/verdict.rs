//! What a check can find.

/// What a check found.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, strum::IntoStaticStr, strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    /// Holds for every state, by exact or interval arithmetic.
    Proved,
    /// Held where it was measured, within a stated limit: evidence, not proof.
    Passed,
    /// There is nothing to check.
    Vacuous,
    /// A result that was held to nothing, so it could not have failed.
    Summary,
    /// Could not be decided.
    Inconclusive,
    /// Does not hold.
    Failed,
}

impl Verdict {
    /// The word for it.
    pub fn word(self) -> &'static str {
        self.into()
    }

    /// Failed if any of these is, else inconclusive if any is, else passed.
    pub fn overall(verdicts: impl IntoIterator<Item = Self>) -> Self {
        verdicts.into_iter().fold(Self::Passed, |overall, verdict| match (overall, verdict) {
            (Self::Failed, _) | (_, Self::Failed) => Self::Failed,
            (_, Self::Inconclusive) => Self::Inconclusive,
            _ => overall,
        })
    }
}

/// A size, and the most that it may be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measured {
    /// What was measured.
    pub value: f64,
    /// Its limit.
    pub limit: f64,
}

impl Measured {
    /// Passed if the value is within the limit, which NaN never is; else failed.
    pub fn verdict(self) -> Verdict {
        if self.value <= self.limit { Verdict::Passed } else { Verdict::Failed }
    }
}
