//! The choice of a renderer.

use super::{html, junit, markdown, text};
use crate::report::{Report, Verdict};

/// How a report is written out.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    strum::IntoStaticStr,
    strum::EnumMessage,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Format {
    /// For a terminal
    #[default]
    Text,
    /// For scripts
    Json,
    /// For a CI server's list of tests
    Junit,
    /// For a CI summary or a pull request
    Markdown,
    /// One self-contained page with pictures
    Html,
}

impl Report {
    /// The report in this format.
    pub fn render(&self, format: Format) -> String {
        match format {
            Format::Text => text::render(self, false),
            Format::Json => escaped_controls(&format!("{:#}\n", self.to_json())),
            Format::Junit => junit::render(self),
            Format::Markdown => markdown::render(self),
            Format::Html => html::render(self),
        }
    }

    /// The text, with the verdicts in a terminal's colours.
    pub fn render_coloured(&self) -> String {
        text::render(self, true)
    }

    /// Panics with the whole report unless it passed: the assertion for a `#[test]`.
    #[track_caller]
    pub fn assert_passed(&self) {
        assert!(self.verdict() == Verdict::Passed, "{}", self.render(Format::Text));
    }
}

/// JSON lets DEL and the controls above it stand, and some terminals obey them.
fn escaped_controls(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for letter in json.chars() {
        match letter.is_control() && letter != '\n' {
            true => safe += &format!("\\u{:04x}", u32::from(letter)),
            false => safe.push(letter),
        }
    }
    safe
}
