//! `NaN`, `Infinity` and `-Infinity`, which Python writes into JSON although JSON has no such words.

use crate::base::error::Result;
use crate::base::memory;
use serde_json::Value;
use std::borrow::Cow;

const WORDS: [&str; 3] = ["NaN", "Infinity", "-Infinity"];

/// Valid JSON, with each such word as a string that starts with U+0000, which no label does.
pub fn quoted(text: &str) -> Result<Cow<'_, str>> {
    if !WORDS.iter().any(|word| text.contains(word)) {
        return Ok(text.into());
    }
    // `NaN,` grows to three times its length, and is then held as a string.
    memory::claim(6 * text.len() as u64, "its text")?;
    let mut valid = String::with_capacity(text.len());
    let mut letters = text.chars();
    let mut in_string = false;
    loop {
        let rest = letters.as_str();
        if let Some(word) = WORDS.iter().find(|word| !in_string && rest.starts_with(**word)) {
            valid.extend([r#""\u0000"#, word, "\""]);
            letters = rest[word.len()..].chars();
            continue;
        }
        let Some(letter) = letters.next() else { return Ok(valid.into()) };
        valid.push(letter);
        match letter {
            '"' => in_string = !in_string,
            '\\' => valid.extend(letters.next()),
            _ => {}
        }
    }
}

/// A number, or the one that such a string stands for.
pub fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.strip_prefix('\0')?.parse().ok())
}
