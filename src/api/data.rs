//! Training sets and arrays, read exactly.

pub use crate::io::{
    Array, Arrays, DecimalMark, ReadOptions, Separator, TableOptions, Values, parse_number,
};
pub use crate::model::{Column, Integers, Scaling, TrainingSet};
