//! From a target column to the outputs that a network is trained on.

use super::classes::{CLASS_BYTES, Classes, indicator};
use super::options::ReadOptions;
use crate::base::error::{Result, error, refuse, require};
use crate::base::words::{listed, quoted};
use crate::base::{limits, memory};
use crate::io::table::cell::parse_number;
use crate::io::table::guess;
use crate::math::number::decimal;
use crate::model::{Coding, Column, DataNote, Doubt, TargetName};
use num_rational::BigRational;

/// Whole numbers with more different values than this are measurements, not labels.
const NUMBERED_CLASSES: usize = 100;
/// A class of one sample looks like a slip only where the classes have this many on average.
const USUAL_CLASS_SIZE: usize = 3;

#[derive(Default)]
pub struct Outputs {
    pub columns: Vec<Column>,
    /// The class of output 0 and of output 1, or the class of each output.
    pub labels: Vec<String>,
    pub notes: Vec<DataNote>,
    pub doubt: Option<Doubt>,
}

/// A column of class labels.
struct Labelled<'a> {
    name: &'a str,
    labels: Vec<String>,
    /// The class of each row.
    classes: Vec<usize>,
    are_numbers: bool,
}

impl Labelled<'_> {
    /// The class that the options set against the rest, if they name one.
    fn positive(
        &self,
        options: &ReadOptions,
        is_called: impl Fn(usize, &str) -> bool,
    ) -> Result<Option<usize>> {
        let Some(wanted) = &options.positive else { return Ok(None) };
        let Some(class) = (0..self.labels.len()).find(|&class| is_called(class, wanted)) else {
            let error = error!(
                Setting,
                "column {} has no label {}; give {Positive} one of: {}",
                self.name,
                quoted(wanted),
                listed(&self.labels);
                Positive
            );
            return Err(error.naming_column(self.name));
        };
        Ok(Some(class))
    }

    fn merged_note(&self, cells: &[&str]) -> Option<DataNote> {
        let labels = self.classes.iter().map(|&class| &self.labels[class]);
        let (cell, label) = cells.iter().zip(labels).find(|(cell, label)| *cell != label)?;
        Some(DataNote::MergedLabels { label: label.clone(), variant: cell.to_string() })
    }

    fn lone_note(&self) -> Option<DataNote> {
        let mut sizes = vec![0; self.labels.len()];
        self.classes.iter().for_each(|&class| sizes[class] += 1);
        let lone = self.labels.iter().zip(sizes).filter(|&(_, size)| size == 1);
        let lone: Vec<String> = lone.map(|(label, _)| label.clone()).collect();
        let stands_out = self.classes.len() >= USUAL_CLASS_SIZE * self.labels.len();
        (stands_out && !lone.is_empty()).then_some(DataNote::LoneLabels(lone))
    }
}

impl Outputs {
    pub fn add_text(&mut self, name: &str, cells: &[&str], options: &ReadOptions) -> Result<()> {
        memory::claim(CLASS_BYTES * cells.len() as u64, "the targets")?;
        let Some(found) =
            Classes::of(cells.iter().map(|cell| guess::category(cell)), limits::CLASSES)
        else {
            let error = error!(
                Limit,
                "column {name} has more than the limit of {} labels; choose another with {Target}",
                limits::CLASSES;
                Target
            );
            return Err(error.naming_column(name));
        };
        let labels = found.examples.iter().map(|&row| cells[row].into()).collect();
        let column = Labelled { name, labels, classes: found.of_rows, are_numbers: false };
        self.notes.extend(column.merged_note(cells));
        self.notes.extend(column.lone_note());
        let positive = column.positive(options, |class, wanted| {
            guess::category(&column.labels[class]) == guess::category(wanted)
        })?;
        self.add_classes(column, positive).map_err(|error| error.naming_column(name))
    }

    pub fn add_numbers(&mut self, column: Column, options: &ReadOptions) -> Result<()> {
        memory::claim(CLASS_BYTES * column.integers().len() as u64, "the targets")?;
        let name = column.name();
        let found = Classes::of(column.integers().iter(), NUMBERED_CLASSES);
        if let Some(found) = found.filter(|_| !options.numeric_target) {
            let values: Vec<BigRational> =
                found.examples.iter().map(|&row| column.value(row)).collect();
            let labels = values.iter().map(decimal::text).collect();
            let labelled = Labelled { name, labels, classes: found.of_rows, are_numbers: true };
            let positive = labelled.positive(options, |class, wanted| {
                parse_number(wanted).as_ref() == Ok(&values[class])
            })?;
            let are_labels = values.len() > 1
                && values.iter().all(BigRational::is_integer)
                && labelled.labels != ["0", "1"];
            if are_labels || positive.is_some() {
                return self
                    .add_classes(labelled, positive)
                    .map_err(|error| error.naming_column(name));
            }
        }
        if options.positive.is_some() {
            let error = error!(Setting, "{Positive} needs class labels, and column {name} holds measurements"; Positive);
            return Err(error.naming_column(name));
        }
        let leaves_unit_interval = !column.to_f64().iter().all(is_within_reach);
        self.notes.push(DataNote::NumericTarget { column: name.into(), leaves_unit_interval });
        self.columns.push(column);
        Ok(())
    }

    /// Records what is odd about the one target that was added, unless the user has chosen it or its coding.
    pub fn question(&mut self, column: TargetName, options: &ReadOptions) {
        if !options.targets.is_empty() || options.numeric_target {
            return;
        }
        let first = &self.columns[0];
        let classes = self.labels.len();
        self.doubt = self.notes.iter().find_map(|note| match note {
            DataNote::ClassTarget { could_be_numeric: true, .. } => {
                guess::are_mostly_unique(classes, first.integers().len())
                    .then(|| Doubt::MostlyUnique { column: column.clone(), classes })
            }
            DataNote::NumericTarget { .. } => (!first.to_f64().iter().any(is_within_reach))
                .then(|| Doubt::OutOfReach(column.clone())),
            _ => None,
        });
    }

    /// Refuses to keep numbers where every target is text.
    pub fn require_numbers(&self, options: &ReadOptions) -> Result<()> {
        let is_numeric = |note: &DataNote| matches!(note, DataNote::NumericTarget { .. });
        require!(
            !options.numeric_target || self.notes.iter().any(is_numeric),
            Setting,
            "{NumericTarget} has no effect on labels of text; leave it out, or choose another {Target}";
            NumericTarget, Target
        );
        Ok(())
    }

    fn add_classes(&mut self, column: Labelled, positive: Option<usize>) -> Result<()> {
        let Labelled { name, labels, classes, are_numbers } = column;
        let (with_output, coding) = match (positive, &labels[..]) {
            (Some(one), _) => (one..one + 1, Coding::AgainstRest(labels[one].clone())),
            (None, [only]) => refuse!(
                Unsupported,
                "column {name} holds only the label {only}; choose another with {Target}, or give {Positive}";
                Target, Positive
            ),
            (None, [zero, one]) => (1..2, Coding::Binary { zero: zero.clone(), one: one.clone() }),
            (None, _) => (0..labels.len(), Coding::OneHot(labels.clone())),
        };
        let cells = with_output.len() * classes.len();
        require!(
            cells <= limits::CELLS,
            Limit,
            "column {name}: its outputs pass the limit of {} cells; give {Positive}",
            limits::CELLS;
            Positive
        );
        memory::claim((size_of::<i64>() * cells) as u64, "the outputs")?;
        for one in with_output {
            self.columns.push(indicator(&labels[one], &classes, one));
        }
        match positive {
            Some(one) => self.labels.extend([format!("not {}", labels[one]), labels[one].clone()]),
            None => self.labels.extend(labels),
        }
        let could_be_numeric = are_numbers && positive.is_none();
        self.notes.push(DataNote::ClassTarget { column: name.into(), coding, could_be_numeric });
        Ok(())
    }
}

/// Whether a sigmoid can come as near to a target as it likes.
fn is_within_reach(target: &f64) -> bool {
    (0.0..=1.0).contains(target)
}
