//! The command line as a report records it.

use overfly::report::shell_word;
use std::ffi::OsString;

/// These only deliver the report, which is the same wherever it goes. Each takes a value.
const DELIVERY: [&str; 3] = ["--format", "--out", "--plot"];

/// The words after the program's name, as a POSIX shell would take them again.
pub fn invocation(words: impl IntoIterator<Item = OsString>) -> String {
    let mut words = words.into_iter().skip(1).map(|word| word.to_string_lossy().into_owned());
    let mut kept = vec!["overfly".to_string()];
    while let Some(word) = words.next() {
        match word.split_once('=') {
            Some((option, _)) if DELIVERY.contains(&option) => {}
            None if DELIVERY.contains(&word.as_str()) => drop(words.next()),
            _ => kept.push(shell_word(&word)),
        }
    }
    kept.join(" ")
}
