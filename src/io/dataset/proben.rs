//! PROBEN1: seven lines of `key=count`, then inputs and outputs between blanks.

use super::contents::Contents;
use super::options::ReadOptions;
use super::roles::Declared;
use crate::base::error::{Result, error, require};
use crate::io::table::{Separator, Table, TableOptions, line_at};
use crate::model::{DataNote, Split};

struct Heading {
    inputs: usize,
    outputs: usize,
    split: Split,
    last_line: usize,
}

impl Heading {
    fn parse(text: &str) -> Result<Self> {
        let mut lines = text.split(['\n', '\r']).filter(|line| !line.trim().is_empty());
        let mut last_line = 0;
        let mut count =
            |key: &str| -> Result<usize> {
                let line = lines.next().unwrap_or(&text[text.len()..]);
                last_line = line_at(text, line.as_ptr().addr() - text.as_ptr().addr());
                let value = line.split_once('=').filter(|(found, _)| found.trim() == key);
                match value.and_then(|(_, count)| count.trim().parse::<u32>().ok()) {
                    Some(count) => Ok(count as usize),
                    None => Err(error!(Format, "a PROBEN1 file has {key}=COUNT here")
                        .at(last_line, 1, None)),
                }
            };
        let inputs = count("bool_in")? + count("real_in")?;
        let outputs = count("bool_out")? + count("real_out")?;
        let split = Split {
            training: count("training_examples")?,
            validation: count("validation_examples")?,
            test: count("test_examples")?,
        };
        Ok(Self { inputs, outputs, split, last_line })
    }
}

pub fn read(text: &str, options: &ReadOptions) -> Result<Contents> {
    let Heading { inputs, outputs, split, last_line } = Heading::parse(text)?;
    // Only the decimal mark is open.
    let layout = TableOptions { decimal: None, ..options.table.clone() };
    ReadOptions { table: layout, ..options.clone() }.require_no_layout("a PROBEN1 file")?;
    require!(
        !options.drop_incomplete,
        Setting,
        "{DropIncomplete} would shift a PROBEN1 file's own split; leave it out";
        DropIncomplete
    );
    let table = TableOptions {
        separator: Some(Separator::Blank),
        header: Some(false),
        skip: last_line,
        ..options.table.clone()
    };
    let width = Table::open(text, &table)?.width();
    if width != inputs + outputs || outputs == 0 {
        let error = error!(
            Format,
            "rows have {width} cells, and the heading promises {inputs} inputs and {outputs} outputs"
        );
        return Err(error.at(last_line + 1, 1, None));
    }
    let mut options = ReadOptions { table, ..options.clone() };
    let uses_own_outputs = options.targets.is_empty();
    if uses_own_outputs {
        options.targets = (inputs + 1..=width).map(|column| column.to_string()).collect();
        options.numeric_target = options.positive.is_none();
    }
    let mut contents = super::table::read(text, &options, &Declared::without_ids())?;
    let promised = split.training + split.validation + split.test;
    let found = contents.features[0].integers().len();
    if found != promised {
        let error = error!(Format, "the heading promises {promised} examples, and {found} follow");
        return Err(error.at(last_line, 1, None));
    }
    if uses_own_outputs && outputs > 1 {
        contents.outputs.notes.splice(..outputs, [DataNote::ProbenTargets(outputs)]);
    }
    Ok(Contents { split: Some(split), ..contents })
}
