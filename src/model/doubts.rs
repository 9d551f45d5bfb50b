//! The questions about a set's targets that only a model or a job can raise.

use super::origin::Doubt;
use super::{Activation, Model, TrainingSet};
use crate::base::error::{Result, error};
use crate::base::setting::Setting;

impl TrainingSet {
    /// Asks about whole numbers that are still classes, although few samples share one.
    pub(crate) fn require_plausible_classes(&self) -> Result<()> {
        let Some(Doubt::MostlyUnique { column, classes }) = &self.origin().doubt else {
            return Ok(());
        };
        let error = error!(
            Ambiguous,
            "{}: the target, column {}, holds {classes} different whole numbers, and few samples share one; give {NumericTarget} if they are values, {confirm} if they are classes, or another {Target}",
            self.name(),
            column.shown;
            NumericTarget, confirm = Setting::Target.to(&column.handle), Target
        );
        Err(error.naming_column(&column.shown))
    }

    /// Asks about targets of which the model's outputs can reach none.
    pub(crate) fn require_reachable_targets(&self, model: &Model) -> Result<()> {
        let is_unbounded = model.loss().is_squared() && model.output() == Activation::Identity;
        let column = match &self.origin().doubt {
            Some(Doubt::OutOfReach(column)) if !is_unbounded => column,
            _ => return Ok(()),
        };
        let error = error!(
            Ambiguous,
            "{}: no value of the target, column {}, lies in [0, 1], where the outputs do; choose another with {Target}, give {identity} for a regression, or {NumericTarget} to go on as it is",
            self.name(),
            column.shown;
            Target, identity = Setting::Output.to("identity"), NumericTarget
        );
        Err(error.naming_column(&column.shown))
    }
}
