//! Other outputs for the same targets, as a loss or a saved network needs them.

use super::origin::{Coding, DataNote, Origin};
use super::{Column, TrainingSet};
use num_traits::{One, Zero};

/// For each sample, whether a column of zeros and ones is 1.
fn indicator(column: &Column) -> Option<Vec<bool>> {
    let is_one = |sample| {
        let value = column.value(sample);
        (value.is_zero() || value.is_one()).then(|| value.is_one())
    };
    (0..column.integers().len()).map(is_one).collect()
}

/// The whole numbers that were taken for these labels, from the outputs that they became.
fn values(labels: &[String], outputs: &[Column]) -> Option<Vec<i64>> {
    let numbers: Vec<i64> = labels.iter().map(|label| label.parse().ok()).collect::<Option<_>>()?;
    let mut values = vec![numbers[0]; outputs[0].integers().len()];
    for (output, &number) in outputs.iter().rev().zip(numbers.iter().rev()) {
        let marked = values.iter_mut().zip(indicator(output)?).filter(|(_, is_one)| *is_one);
        marked.for_each(|(value, _)| *value = number);
    }
    Some(values)
}

impl TrainingSet {
    /// The same set with an output for each of two classes, if it has one output of zeros and ones.
    pub fn with_output_per_class(self) -> Self {
        let [target] = self.targets() else { return self };
        let Some(ones) = indicator(target) else { return self };
        let mut origin = self.origin().clone();
        let labels = if origin.labels.is_empty() {
            vec!["0".into(), "1".into()]
        } else {
            origin.labels.clone()
        };
        for note in &mut origin.notes {
            if let DataNote::ClassTarget { column, .. } | DataNote::NumericTarget { column, .. } =
                note
            {
                let coding = Coding::OneHot(labels.clone());
                *note = DataNote::ClassTarget {
                    column: column.clone(),
                    coding,
                    could_be_numeric: false,
                };
            }
        }
        let output = |class: bool| {
            Column::of_integers(
                &labels[usize::from(class)],
                ones.iter().map(|&one| (one == class).into()).collect(),
            )
        };
        let targets = vec![output(false), output(true)];
        self.with_targets(targets, Origin { labels, ..origin })
    }

    /// The same set with the whole numbers that were taken for labels as values.
    pub fn with_numeric_targets(self) -> Self {
        match self.numeric_targets() {
            Some((targets, origin)) => self.with_targets(targets, origin),
            None => self,
        }
    }

    /// The same set with nothing to say of its numeric targets.
    pub fn without_target_notes(self) -> Self {
        let mut origin = self.origin().clone();
        origin.notes.retain(|note| !matches!(note, DataNote::NumericTarget { .. }));
        self.with_origin(origin)
    }

    /// The same set without the warning that outputs cannot follow its targets.
    pub(crate) fn for_unbounded_outputs(self) -> Self {
        let mut origin = self.origin().clone();
        for note in &mut origin.notes {
            if let DataNote::NumericTarget { leaves_unit_interval, .. } = note {
                *leaves_unit_interval = false;
            }
        }
        self.with_origin(origin)
    }

    /// The same set with its targets coded as those of `other`, a part of the same table, have been.
    pub fn coded_like(self, other: &Self) -> Self {
        let is_numeric_there = |name: &String| {
            let names_it = |note: &DataNote| matches!(note, DataNote::NumericTarget { column, .. } if column == name);
            other.reading_notes().iter().any(names_it)
        };
        let became_numeric = |note: &DataNote| matches!(note, DataNote::ClassTarget { column, .. } if is_numeric_there(column));
        if self.reading_notes().iter().any(became_numeric) {
            self.with_numeric_targets()
        } else if other.targets().len() == 2 && other.labels().len() == 2 {
            self.with_output_per_class()
        } else {
            self
        }
    }

    fn numeric_targets(&self) -> Option<(Vec<Column>, Origin)> {
        let mut origin = Origin { labels: Vec::new(), doubt: None, ..self.origin().clone() };
        let mut rest = self.targets();
        let mut targets = Vec::new();
        for note in &mut origin.notes {
            match note.clone() {
                DataNote::NumericTarget { .. } => targets.push(rest.split_off_first()?.clone()),
                DataNote::ClassTarget { column, coding, could_be_numeric: true } => {
                    let values = match coding {
                        Coding::Binary { zero, one } => values(&[zero, one], rest.split_off(..1)?)?,
                        Coding::OneHot(labels) => values(&labels, rest.split_off(..labels.len())?)?,
                        Coding::AgainstRest(_) => return None,
                    };
                    targets.push(Column::of_integers(&column, values));
                    *note = DataNote::NumericTarget { column, leaves_unit_interval: true };
                }
                DataNote::ClassTarget { .. } => return None,
                _ => {}
            }
        }
        rest.is_empty().then_some((targets, origin))
    }
}
