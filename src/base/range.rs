//! The ranges that many settings share.

use super::error::{Result, require};
use super::setting::Setting;

/// Refuses a value that is given, and is not a finite number above zero.
pub fn require_positive(setting: Setting, value: impl Into<Option<f64>>) -> Result<()> {
    let is_valid = value.into().is_none_or(|value| value > 0.0 && value.is_finite());
    require!(is_valid, Setting, "{name} must be a positive number"; name = setting);
    Ok(())
}

/// The same, with zero allowed.
pub fn require_not_negative(setting: Setting, value: impl Into<Option<f64>>) -> Result<()> {
    let is_valid = value.into().is_none_or(|value| value >= 0.0 && value.is_finite());
    require!(is_valid, Setting, "{name} must be zero or a positive number"; name = setting);
    Ok(())
}
