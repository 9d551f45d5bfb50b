//! What was read and how, in sentences.

use crate::base::setting::{Setting, Spelling};
use crate::base::words::{counted, listed, quoted};
use crate::dynamics::{Recording, RecordingNote};
use crate::model::{Coding, DataNote, Notation, TableNote, TrainingSet};

impl TrainingSet {
    /// What was read and how, in sentences.
    pub fn notes(&self, spelling: Spelling) -> Vec<String> {
        let notes = self.reading_notes().iter().map(|note| of_data(note, spelling));
        notes.chain([of_numbers(self)]).collect()
    }
}

impl Recording {
    /// What was passed over in reading, in sentences.
    pub fn notes(&self, _spelling: Spelling) -> Vec<String> {
        self.reading_notes().iter().map(of_recording).collect()
    }
}

fn of_numbers(set: &TrainingSet) -> String {
    let notation = match set.notation() {
        Notation::Fractions => "exact fractions",
        Notation::Decimals => "exact decimals",
        Notation::Binary => "the exact values of their binary numbers",
    };
    let scaling = if set.scaling().is_some() { "; features are standardised" } else { "" };
    format!("Numbers are read as {notation}{scaling}.")
}

fn of_data(note: &DataNote, spelling: Spelling) -> String {
    match note {
        DataNote::ClassTarget { column, coding, could_be_numeric } => {
            let mut text =
                format!("Target: column {column}, as class labels: {}.", of_coding(coding));
            if *could_be_numeric {
                text +=
                    &format!(" {} would keep the numbers.", spelling.of(Setting::NumericTarget));
            }
            text
        }
        DataNote::NumericTarget { column, leaves_unit_interval: false } => {
            format!("Target: column {column}, as numbers.")
        }
        DataNote::NumericTarget { column, leaves_unit_interval: true } => format!(
            "Target: column {column}, as numbers; some lie outside [0, 1], where no output can follow."
        ),
        DataNote::ProbenTargets(count) => {
            format!("Targets: the last {count} columns, as the PROBEN1 heading says.")
        }
        DataNote::MergedLabels { label, variant } => format!(
            "Labels that differ only in case, spaces or a final period are one class, such as {} and {}.",
            quoted(label),
            quoted(variant)
        ),
        DataNote::LoneLabels(labels) => format!(
            "Only one sample has the label {}; is that a slip?",
            listed(labels.iter().map(|label| quoted(label)))
        ),
        DataNote::Features(names) => format!("Features: {}.", listed(names)),
        DataNote::Dropped(columns) => format!("Left out: {}.", listed(columns)),
        DataNote::PossibleIndex(name) => format!(
            "Column {name} is used as a feature; if it only numbers the rows, give {}.",
            spelling.of(Setting::Drop.to(name))
        ),
        DataNote::Id { column, handle } => format!(
            "Column {column} looks like an id and is left out; {} would make it a feature.",
            spelling.of(Setting::Keep.to(handle))
        ),
        DataNote::Booleans(names) => format!("True is 1 and False is 0 in {}.", listed(names)),
        DataNote::OneHot(names) => format!("One feature for each value of {}.", listed(names)),
        DataNote::NumberedCategories(names) => format!(
            "The categories of {} are used as numbers; {} would give each a feature.",
            listed(names),
            spelling.of(Setting::OneHot)
        ),
        DataNote::Incomplete { dropped, rows } => {
            format!("Left out for a missing cell: {dropped} of {}.", counted(rows, "row"))
        }
        DataNote::Table(note) => of_table(note),
    }
}

fn of_coding(coding: &Coding) -> String {
    match coding {
        Coding::AgainstRest(one) => format!("{one} is 1 and the rest are 0"),
        Coding::Binary { zero, one } => format!("{zero} is 0 and {one} is 1"),
        Coding::OneHot(labels) => format!("one output for each of {}", listed(labels)),
    }
}

fn of_table(note: &TableNote) -> String {
    match note {
        TableNote::Title { line, text } => {
            format!("Line {line} is a title, not data: {}.", quoted(text))
        }
        TableNote::CountsLine(line) => {
            format!("Line {line} holds counts and class names, as in scikit-learn's files.")
        }
        TableNote::EmptyColumn(column) => format!("Column {column} is empty and is left out."),
        TableNote::RowIndex => "Column 1 is an unnamed row index and is left out.".into(),
        TableNote::Comments { count, first_line } => format!(
            "Skipped {} starting with #, the first at line {first_line}.",
            counted(count, "comment line")
        ),
        TableNote::DecimalCommas => "Commas in numbers are decimal marks.".into(),
    }
}

fn of_recording(note: &RecordingNote) -> String {
    match note {
        RecordingNote::UnusedArrays(names) => format!("Arrays not used: {}.", listed(names)),
        RecordingNote::UnusedFiles(names) => format!("Files not used: {}.", listed(names)),
        RecordingNote::Checkpoints(names) => match &names[..] {
            [first, second, _, .., last] => {
                format!("Checkpoints, in order: {first}, {second}, …, {last}.")
            }
            few => format!("Checkpoints, in order: {}.", listed(few)),
        },
        RecordingNote::LastCheckpoint(name) => {
            format!("The folder's last checkpoint is used: {name}.")
        }
        RecordingNote::Layers(names) => format!("Layers, in order: {}.", listed(names)),
        RecordingNote::Padding(rows) => {
            format!("Dropped {} of padding with infinities at the end.", counted(rows, "row"))
        }
        RecordingNote::LastState => "The file holds a trajectory; its last state is used.".into(),
        RecordingNote::Table(note) => of_table(note),
    }
}
