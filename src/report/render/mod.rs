//! A report in each format.

pub mod format;
mod glossary;
pub mod html;
pub mod junit;
pub mod markdown;
pub mod printable;
mod svg;
pub mod text;
