//! An audit of A. Tsygvintsev, "On the overfly algorithm in deep learning of neural networks".

pub use crate::jobs::paper::*;
