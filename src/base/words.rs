//! Small pieces of wording that reports and errors share.

use std::fmt::Display;

/// "1 sample", "2 samples".
pub fn counted<N: Display>(count: N, noun: &str) -> String {
    let count = count.to_string();
    let ending = if noun.ends_with('x') { "es" } else { "s" };
    format!("{count} {noun}{}", if count == "1" { "" } else { ending })
}

/// The items with commas between them, and past twelve only how many more there are.
pub fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(12).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// The number nearest to `value` with this many significant digits.
pub fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

/// A measurement to this many significant digits, in the shorter of the two notations.
pub fn significant(value: f64, digits: usize) -> String {
    let rounded = rounded(value, digits);
    if rounded == 0.0 || (1e-3..1e7).contains(&rounded.abs()) {
        (rounded + 0.0).to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// A measurement to three digits.
pub fn brief(value: f64) -> String {
    significant(value, 3)
}

/// The name of a choice, as settings and reports spell it.
pub fn name<C: Copy + Into<&'static str>>(choice: &C) -> String {
    (*choice).into().into()
}

/// Users' text as messages show it: in quotes, and cut short if it is long.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 40;
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// A message with its control characters written out, since they could drive a terminal. Its lines stay.
pub fn visible(text: &str) -> String {
    let shown = |letter: char| match letter.is_control() && letter != '\n' {
        true => letter.escape_debug().to_string(),
        false => letter.into(),
    };
    text.chars().map(shown).collect()
}

/// The text as one word of a POSIX shell.
pub fn shell_word(text: &str) -> String {
    let is_plain = !text.is_empty()
        && text.chars().all(|letter| letter.is_alphanumeric() || "/._-=,+:".contains(letter));
    if is_plain { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

/// A name or label without the differences of case, spacing and Unicode form that do not matter.
pub fn folded(text: &str) -> String {
    unicode_normalization::UnicodeNormalization::nfkc(text)
        .collect::<String>()
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .to_lowercase()
}

/// A bound to three digits, rounded up so that it stays one.
pub fn bound(value: f64) -> String {
    let nearest = rounded(value, 3);
    brief(if nearest >= value {
        nearest
    } else {
        nearest + 10f64.powf(nearest.log10().floor() - 2.0)
    })
}
