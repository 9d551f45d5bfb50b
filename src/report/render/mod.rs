//! A report in each format.

pub mod html;
pub mod junit;
pub mod markdown;
mod svg;
pub mod text;
