//! Training sets and arrays, read exactly.

pub use crate::io::{
    Array, Arrays, DecimalMark, ReadOptions, Separator, TableOptions, Values, parse_number,
};
pub use crate::model::{
    Coding, Column, DataNote, Integers, RoundedScaling, Scaling, Split, TableNote, TrainingSet,
};
