//! What every layer uses: errors, limits, progress, random numbers and small pieces of wording.

pub mod error;
pub mod limits;
pub mod memory;
pub mod natural;
pub mod phrase;
pub mod progress;
pub mod random;
pub mod range;
pub mod setting;
pub mod words;
