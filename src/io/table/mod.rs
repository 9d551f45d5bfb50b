//! Tables of text.

pub mod cell;
mod guess;
pub mod rows;
