//! Which separator splits a table into numbers.

use super::sample::{Line, Sample};
use crate::base::error::Result;
use crate::io::table::cell::is_float;
use crate::io::table::options::Separator::{self, Bar, Blank, Comma, Semicolon, Tab};

/// Tabs, semicolons and bars win whenever they split rows into numbers, since commas may then be
/// decimal marks. Otherwise the one that yields the most numbers wins.
pub fn detect(text: &str, start: usize) -> Result<Separator> {
    let mut best = Comma;
    let mut best_score = 0.0;
    for candidate in [Tab, Semicolon, Bar, Comma, Blank] {
        let lines = Sample::of(text, start, candidate)?.lines;
        let data: Vec<&Line> = lines.iter().filter(|line| has_digit(line)).collect();
        let split = || data.iter().filter(|line| line.cells.len() > 1 && line.numbers() > 0);
        let splits_most = 2 * split().count() >= data.len().max(1);
        let leaves_blanks = data.iter().any(|line| has_numbers_between_blanks(line));
        if splits_most && !leaves_blanks && !matches!(candidate, Comma | Blank) {
            return Ok(candidate);
        }
        let score: f64 = split().map(|line| line.numbers() as f64 / line.cells.len() as f64).sum();
        if score > best_score {
            best = candidate;
            best_score = score;
        }
    }
    if best_score == 0.0 { between_words(text, start) } else { Ok(best) }
}

/// In a table without numbers, the first separator that splits most rows alike.
fn between_words(text: &str, start: usize) -> Result<Separator> {
    for candidate in [Tab, Semicolon, Bar, Comma, Blank] {
        let lines = Sample::of(text, start, candidate)?.lines;
        let width = lines.get(lines.len() / 2).map_or(0, |line| line.cells.len());
        let alike = lines.iter().filter(|line| line.cells.len() == width).count();
        if width > 1 && 2 * alike > lines.len() {
            return Ok(candidate);
        }
    }
    Ok(Comma)
}

fn has_digit(line: &Line) -> bool {
    line.cells.iter().any(|cell| cell.contains(|c: char| c.is_ascii_digit()))
}

fn has_numbers_between_blanks(line: &Line) -> bool {
    line.cells.iter().any(|cell| cell.contains(' ') && cell.split_whitespace().all(is_float))
}
