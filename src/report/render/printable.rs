//! Users' text stays text.

/// Users' text without control characters, which could drive a terminal or break XML.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}
