//! One line of a report.

use crate::base::words::significant;
use crate::jobs::verdict::{Measured, Verdict};
use serde::Serialize;
use serde_json::{Map, Value, json};

/// One claim and what became of it.
#[derive(Clone, Debug, Serialize)]
pub struct Check {
    /// The name that scripts look for.
    pub id: String,
    /// The finding.
    pub verdict: Verdict,
    /// What was measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<f64>,
    /// The most that `value` may be.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<f64>,
    /// The finding in words; for a failure, where first and by how much.
    pub detail: String,
    /// Further keys of the JSON.
    #[serde(flatten)]
    pub extra: Map<String, Value>,
}

impl Check {
    pub(crate) fn new(id: &str, verdict: Verdict, detail: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            verdict,
            value: None,
            limit: None,
            detail: detail.into(),
            extra: Map::new(),
        }
    }

    /// Passes if `value` is within `limit`, which NaN never is.
    pub(crate) fn measured(id: &str, value: f64, limit: f64, detail: impl Into<String>) -> Self {
        Self::new(id, Measured { value, limit }.verdict(), detail).sized(value, limit)
    }

    pub(crate) fn sized(self, value: f64, limit: f64) -> Self {
        Self { value: Some(value), limit: Some(limit), ..self }
    }

    pub(crate) fn with(mut self, key: &str, value: impl Serialize) -> Self {
        self.extra.insert(key.into(), json!(value));
        self
    }

    /// The value against the limit, as in `3e-12 ≤ 1e-8`.
    pub(crate) fn size(&self) -> String {
        match (self.value, self.limit) {
            (Some(value), Some(limit)) => {
                // Only an excess needs the digits that show it.
                let differs =
                    |&digits: &usize| significant(value, digits) != significant(limit, digits);
                let digits = (3..17).find(differs).filter(|_| value > limit).unwrap_or(3);
                format!(
                    "{} {} {}",
                    significant(value, digits),
                    if value <= limit { "≤" } else { ">" },
                    significant(limit, digits)
                )
            }
            _ => String::new(),
        }
    }
}
