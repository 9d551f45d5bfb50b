//! The different values of a column, and the columns of 0 and 1 that they become.

use crate::base::error::{Result, refuse};
use crate::base::{limits, memory};
use crate::io::table::guess;
use crate::model::Column;
use std::collections::BTreeMap;

/// For each sample while its class is found: a place in a list that doubles, and one in the result.
pub const CLASS_BYTES: u64 = 24;

/// The different values of a column, numbered in their sort order.
pub struct Classes {
    /// The first row of each class.
    pub examples: Vec<usize>,
    pub of_rows: Vec<usize>,
}

impl Classes {
    /// `None` if there are more than `most`.
    pub fn of<K: Ord>(keys: impl Iterator<Item = K>, most: usize) -> Option<Self> {
        let mut first_rows = BTreeMap::new();
        let mut rows = Vec::new();
        for (row, key) in keys.enumerate() {
            rows.push(*first_rows.entry(key).or_insert(row));
            if first_rows.len() > most {
                return None;
            }
        }
        let class: BTreeMap<usize, usize> = first_rows.values().copied().zip(0..).collect();
        let of_rows = rows.iter().map(|first| class[first]).collect();
        Some(Self { examples: first_rows.into_values().collect(), of_rows })
    }
}

/// 1 in the rows of the class `one`, and 0 in the others.
pub fn indicator(name: impl Into<String>, classes: &[usize], one: usize) -> Column {
    Column::of_integers(name, classes.iter().map(|&class| (class == one).into()).collect())
}

/// A feature for each value of a column, named as in `colour=red`. The set has `room` for so many.
pub fn one_hot(name: &str, cells: &[&str], room: usize) -> Result<Vec<Column>> {
    memory::claim(CLASS_BYTES * cells.len() as u64, "the categories")?;
    let most = room.min(limits::CLASSES);
    let found = Classes::of(cells.iter().map(|cell| guess::category(cell)), most);
    let Some(Classes { examples, of_rows }) = found else {
        refuse!(Limit, "column {name}: its values pass the limit of {most} further features; {Drop} it"; Drop);
    };
    memory::claim((size_of::<i64>() * examples.len() * cells.len()) as u64, "the categories")?;
    let feature = |(class, &row): (usize, &usize)| {
        indicator(format!("{name}={}", cells[row]), &of_rows, class)
    };
    Ok(examples.iter().enumerate().map(feature).collect())
}
