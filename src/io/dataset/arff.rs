//! Weka's ARFF, in its dense form. It is rewritten line for line as a table, so places stay right.

use super::contents::Contents;
use super::options::ReadOptions;
use super::roles::Declared;
use crate::base::error::{Result, error, refuse};
use crate::base::memory;
use crate::base::words::quoted;
use crate::io::table::{DecimalMark, Separator, TableOptions, lines};

pub fn read(text: &str, options: &ReadOptions) -> Result<Contents> {
    options.require_no_layout("an ARFF file")?;
    memory::claim(2 * text.len() as u64, "its text")?;
    let mut reader = Reader::default();
    for (line, number) in lines(text).zip(1..) {
        reader.add(line).map_err(|error| error.at(number, 1, None))?;
        reader.table.push('\n');
    }
    if !reader.in_data {
        refuse!(Format, "an ARFF file needs a line @data above its rows");
    }
    let table = TableOptions {
        separator: Some(Separator::Comma),
        decimal: Some(DecimalMark::Point),
        header: Some(true),
        skip: 0,
    };
    super::table::read(&reader.table, &ReadOptions { table, ..options.clone() }, &reader.declared)
}

#[derive(Default)]
struct Reader {
    names: Vec<String>,
    declared: Declared,
    in_data: bool,
    table: String,
}

impl Reader {
    fn add(&mut self, line: &str) -> Result<()> {
        let words = words(line)?;
        let Some(first) = words.first() else { return Ok(()) };
        if self.in_data {
            if line.trim_start().starts_with('{') {
                refuse!(
                    Unsupported,
                    "sparse ARFF is not read; convert it with Weka's filter SparseToNonSparse"
                );
            }
            if words.len() != self.names.len() {
                refuse!(
                    Format,
                    "the row has {} values for {} attributes; correct it",
                    words.len(),
                    self.names.len()
                );
            }
            self.table += &row(&words);
            return Ok(());
        }
        match (first.to_lowercase().as_str(), &words[1..]) {
            ("@relation", _) => {}
            ("@attribute", [name, kind, ..]) => self.declare(name, kind)?,
            ("@data", []) => {
                self.in_data = true;
                self.table += &row(&self.names);
            }
            _ => refuse!(Format, "{} is neither @attribute NAME TYPE nor @data", quoted(line)),
        }
        Ok(())
    }

    fn declare(&mut self, name: &str, kind: &str) -> Result<()> {
        let column = self.names.len();
        match kind.to_lowercase().as_str() {
            "{" => self.declared.categories.push(column),
            "numeric" | "real" | "integer" => self.declared.values.push(column),
            "string" | "date" => {}
            _ => refuse!(Unsupported, "attributes of the type {} are not read", quoted(kind)),
        }
        self.names.push(name.into());
        Ok(())
    }
}

/// A line of CSV. `NA` is quoted since ARFF's missing value is `?`.
fn row(words: &[String]) -> String {
    let cell = |word: &String| match word.contains([',', '"']) || word == "NA" {
        true => format!("\"{}\"", word.replace('"', "\"\"")),
        false => word.clone(),
    };
    words.iter().map(cell).collect::<Vec<_>>().join(",")
}

/// The words between commas and blanks, up to a comment. An opening brace is a word of its own.
fn words(line: &str) -> Result<Vec<String>> {
    let is_gap = |letter: &char| *letter == ',' || letter.is_whitespace();
    let mut words = Vec::new();
    let mut letters = line.chars().peekable();
    while let Some(first) = letters.find(|letter| !is_gap(letter)).filter(|first| *first != '%') {
        let mut word = String::new();
        match first {
            '\'' | '"' => loop {
                match letters
                    .next()
                    .ok_or_else(|| error!(Format, "a quote is not closed on this line"))?
                {
                    '\\' => word.extend(letters.next()),
                    letter if letter == first => break,
                    letter => word.push(letter),
                }
            },
            '{' => word.push(first),
            _ => {
                word.push(first);
                word.extend(std::iter::from_fn(|| {
                    letters.next_if(|letter| !is_gap(letter) && !"{%".contains(*letter))
                }));
            }
        }
        words.push(word);
    }
    Ok(words)
}
