//! From a target column to the outputs that a network is trained on.

use super::read::ReadOptions;
use super::table::cell::parse_number;
use crate::base::error::{Result, refuse, require};
use crate::base::words::quoted;
use crate::base::words::{folded, listed};
use crate::base::{limits, memory};
use crate::model::column::Column;
use num_rational::BigRational;
use std::collections::BTreeMap;

/// Whole numbers with more different values than this are measurements, not labels.
const NUMBERED_CLASSES: usize = 100;
/// For each sample while its class is found: a place in a list that doubles, and one in the result.
const CLASS_BYTES: u64 = 24;

#[derive(Default)]
pub struct Outputs {
    pub columns: Vec<Column>,
    /// The class of output 0 and of output 1, or the class of each output.
    pub labels: Vec<String>,
    pub notes: Vec<String>,
}

/// Numbers the different keys in their sort order. `None` if there are more than `most`.
fn classes<K: Ord + Clone>(
    keys: impl Iterator<Item = K>,
    most: usize,
) -> Option<(Vec<usize>, Vec<usize>)> {
    let mut first_rows = BTreeMap::new();
    let mut rows = Vec::new();
    for (row, key) in keys.enumerate() {
        rows.push(*first_rows.entry(key).or_insert(row));
        if first_rows.len() > most {
            return None;
        }
    }
    let class: BTreeMap<usize, usize> = first_rows.values().copied().zip(0..).collect();
    Some((first_rows.into_values().collect(), rows.iter().map(|first| class[first]).collect()))
}

impl Outputs {
    pub fn add_text(&mut self, name: &str, cells: &[&str], options: &ReadOptions) -> Result<()> {
        memory::claim(CLASS_BYTES * cells.len() as u64, "the targets")?;
        let Some((examples, class)) =
            classes(cells.iter().map(|cell| folded(cell)), limits::CLASSES)
        else {
            refuse!(
                Limit,
                "column {name} has more than the limit of {} labels; choose another with {Target}",
                limits::CLASSES;
                Target
            );
        };
        let labels: Vec<String> = examples.iter().map(|&row| cells[row].into()).collect();
        if let Some((cell, &class)) =
            cells.iter().zip(&class).find(|(cell, class)| **cell != labels[**class])
        {
            let one = quoted(&labels[class]);
            let other = quoted(cell);
            self.notes.push(format!("Labels that differ only in case or spaces are one class, such as {one} and {other}."));
        }
        let mut sizes = vec![0; labels.len()];
        class.iter().for_each(|&class| sizes[class] += 1);
        let lone: Vec<String> = labels
            .iter()
            .zip(&sizes)
            .filter(|class| *class.1 == 1)
            .map(|class| quoted(class.0))
            .collect();
        if !lone.is_empty() && cells.len() >= 3 * labels.len() {
            self.notes
                .push(format!("Only one sample has the label {}; is that a slip?", listed(lone)));
        }
        let positive = options
            .positive
            .as_ref()
            .map(|wanted| labels.iter().position(|label| folded(label) == folded(wanted)));
        self.add_classes(name, labels, &class, positive, options)
    }

    pub fn add_numbers(&mut self, column: Column, options: &ReadOptions) -> Result<()> {
        memory::claim(CLASS_BYTES * column.integers().len() as u64, "the targets")?;
        let found =
            classes(column.integers().iter(), NUMBERED_CLASSES).filter(|_| !options.numeric_target);
        if let Some((examples, class)) = found {
            let values: Vec<BigRational> = examples.iter().map(|&row| column.value(row)).collect();
            let labels: Vec<String> =
                values.iter().map(crate::math::number::decimal::text).collect();
            let positive = options.positive.as_ref().map(|wanted| {
                values.iter().position(|value| parse_number(wanted).as_ref() == Ok(value))
            });
            let are_labels = values.len() > 1
                && values.iter().all(BigRational::is_integer)
                && labels != ["0", "1"];
            if are_labels || positive.is_some() {
                self.add_classes(column.name(), labels, &class, positive, options)?;
                if let Some(note) = self.notes.last_mut().filter(|_| positive.is_none()) {
                    *note += " --numeric-target would keep the numbers.";
                }
                return Ok(());
            }
        }
        require!(
            options.positive.is_none(),
            Setting,
            "{Positive} needs class labels, and column {} holds measurements",
            column.name();
            Positive
        );
        let outside = column.to_f64().iter().any(|target| !(0.0..=1.0).contains(target));
        let caution =
            if outside { "; some lie outside [0, 1], where no output can follow" } else { "" };
        self.notes.push(format!("Target: column {}, as numbers{caution}.", column.name()));
        self.columns.push(column);
        Ok(())
    }

    fn add_classes(
        &mut self,
        name: &str,
        labels: Vec<String>,
        class: &[usize],
        positive: Option<Option<usize>>,
        options: &ReadOptions,
    ) -> Result<()> {
        let all = listed(&labels);
        let (chosen, how) = match (positive, &labels[..]) {
            (Some(None), _) => refuse!(
                Format,
                "column {name} has no label {}; give {Positive} one of: {all}",
                quoted(options.positive.as_deref().unwrap_or(""));
                Positive
            ),
            (Some(Some(one)), _) => {
                self.labels.extend([format!("not {}", labels[one]), labels[one].clone()]);
                (one..one + 1, format!("{} is 1 and the rest are 0", labels[one]))
            }
            (None, [_]) => refuse!(
                Format,
                "column {name} holds only the label {all}; choose another with {Target}, or give {Positive}";
                Target, Positive
            ),
            (None, [zero, one]) => (1..2, format!("{zero} is 0 and {one} is 1")),
            (None, _) => (0..labels.len(), format!("one output for each of {all}")),
        };
        require!(
            chosen.len() * class.len() <= limits::CELLS,
            Limit,
            "column {name}: its outputs pass the limit of {} cells; give {Positive}",
            limits::CELLS;
            Positive
        );
        memory::claim((size_of::<i64>() * chosen.len() * class.len()) as u64, "the outputs")?;
        for one in chosen {
            self.columns.push(Column::of_integers(
                &labels[one],
                class.iter().map(|&class| (class == one).into()).collect(),
            ));
        }
        if positive.is_none() {
            self.labels.extend(labels);
        }
        self.notes.push(format!("Target: column {name}, as class labels: {how}."));
        Ok(())
    }
}
