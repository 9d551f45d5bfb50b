//! Which format a text is in, whatever its file is called.

use crate::io::table::cell::is_number;

/// So many lines decide it. A LIBSVM row of zeros is only its label.
const SAMPLED_LINES: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum TextFormat {
    Table,
    Arff,
    Libsvm,
    Proben,
}

pub fn text_format(text: &str) -> TextFormat {
    let lines = text.split(['\n', '\r']).map(str::trim);
    let lines: Vec<&str> = lines
        .filter(|line| !line.is_empty() && !line.starts_with(['%', '#']))
        .take(SAMPLED_LINES)
        .collect();
    let opens_with = |word: &str| {
        let start = lines.first().and_then(|line| line.get(..word.len()));
        start.is_some_and(|start| start.eq_ignore_ascii_case(word))
    };
    if opens_with("@relation") {
        TextFormat::Arff
    } else if opens_with("bool_in=") {
        TextFormat::Proben
    } else if lines.iter().any(|line| is_libsvm(line)) {
        TextFormat::Libsvm
    } else {
        TextFormat::Table
    }
}

/// A label, and then nothing but `index:value`.
fn is_libsvm(line: &str) -> bool {
    let is_entry = |word: &str| {
        word.split_once(':').is_some_and(|(index, value)| {
            (index == "qid" || index.parse::<usize>().is_ok()) && is_number(value)
        })
    };
    let mut words = line.split_whitespace().take_while(|word| !word.starts_with('#'));
    words.next().is_some_and(|label| label.split(',').all(is_number))
        && words.next().is_some_and(is_entry)
        && words.all(is_entry)
}
