//! What every reader of training sets returns.

use super::targets::Outputs;
use crate::base::error::Result;
use crate::model::{Column, DataNote, Notation, Origin, Split, TrainingSet};

pub struct Contents {
    pub features: Vec<Column>,
    pub outputs: Outputs,
    pub notation: Notation,
    pub split: Option<Split>,
    /// Those that are not about the outputs.
    pub notes: Vec<DataNote>,
}

impl Contents {
    pub fn into_set(self) -> Result<TrainingSet> {
        let Self { features, outputs, notation, split, notes } = self;
        let notes = outputs.notes.into_iter().chain(notes).collect();
        let origin =
            Origin { notation, labels: outputs.labels, split, notes, doubt: outputs.doubt };
        Ok(TrainingSet::new(features, outputs.columns)?.with_origin(origin))
    }
}
