//! Which columns are features, which are targets, and which are left out.

use super::options::ReadOptions;
use crate::base::error::{Result, error, refuse, require};
use crate::base::setting::Setting;
use crate::base::words::{folded, listed, quoted};
use crate::model::DataNote;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Feature,
    /// With its place among the targets.
    Target(usize),
    LeftOut,
}

/// What a file's format says of its columns, so that it need not be guessed.
#[derive(Default)]
pub struct Declared {
    /// These hold categories, even if they are numerals.
    pub categories: Vec<usize>,
    /// These hold values, even if they are whole numbers.
    pub values: Vec<usize>,
    /// Whether every column is an input or an output.
    pub has_no_ids: bool,
}

impl Declared {
    pub fn without_ids() -> Self {
        Self { has_no_ids: true, ..Self::default() }
    }
}

pub struct Roles {
    pub of_columns: Vec<Role>,
    /// The column of each target.
    pub targets: Vec<usize>,
    /// The columns that the user says are no ids.
    pub kept: Vec<usize>,
    /// Those that the user leaves out.
    pub dropped: Vec<usize>,
}

impl Roles {
    /// `left_out` holds no data unless the options say so.
    pub fn assign(names: &[String], left_out: &[usize], options: &ReadOptions) -> Result<Self> {
        let find = |wanted: &[String], setting| -> Result<Vec<usize>> {
            wanted.iter().map(|wanted| find_column(names, wanted, setting)).collect()
        };
        let mut roles = vec![Role::Feature; names.len()];
        let dropped = find(&options.drop, Setting::Drop)?;
        let kept = find(&options.keep, Setting::Keep)?;
        let left_out = left_out.iter().filter(|column| !kept.contains(column));
        left_out.clone().chain(&dropped).for_each(|&column| roles[column] = Role::LeftOut);
        let mut targets = find(&options.targets, Setting::Target)?;
        if targets.is_empty() {
            targets.extend(roles.iter().rposition(|role| *role == Role::Feature));
        }
        for (order, &column) in targets.iter().enumerate() {
            require!(
                !dropped.contains(&column) && !targets[..order].contains(&column),
                Setting,
                "column {} is named twice by {Target} and {Drop}",
                column + 1;
                Target, Drop
            );
            roles[column] = Role::Target(order);
        }
        if let Some(column) = kept.iter().find(|&&column| roles[column] != Role::Feature) {
            refuse!(
                Setting,
                "{Keep} makes column {} a feature, and it is a target or dropped; change {Target} or {Drop}",
                column + 1;
                Keep, Target, Drop
            );
        }
        if !roles.contains(&Role::Feature) {
            let mut unasked =
                left_out.filter(|column| !dropped.contains(column) && !targets.contains(column));
            if let Some(column) = unasked.find(|&&column| !names[column].is_empty()) {
                refuse!(
                    Ambiguous,
                    "the only feature, {}, looks like an id; to use it, give {keep}",
                    names[*column];
                    keep = Setting::Keep.to(column + 1)
                );
            }
            let error = error!(
                Format,
                "a training set needs a feature column beside its target; if the row has several, set {Separator}";
                Separator
            );
            return Err(error.at(1, 2, None));
        }
        require!(
            options.positive.is_none() || targets.len() == 1,
            Setting,
            "{Positive} needs a single {Target}";
            Positive, Target
        );
        Ok(Self { of_columns: roles, targets, kept, dropped })
    }

    pub fn is_feature(&self, column: usize) -> bool {
        self.of_columns[column] == Role::Feature
    }

    pub fn features(&self) -> impl Iterator<Item = usize> {
        (0..self.of_columns.len()).filter(|&column| self.is_feature(column))
    }

    pub fn is_used(&self, column: usize) -> bool {
        self.of_columns[column] != Role::LeftOut
    }
}

pub fn dropped_note(options: &ReadOptions) -> Option<DataNote> {
    (!options.drop.is_empty()).then(|| DataNote::Dropped(options.drop.clone()))
}

fn find_column(names: &[String], wanted: &str, setting: Setting) -> Result<usize> {
    // A number always counts columns, so that numbered headings cannot shift it.
    if let Some(number) =
        wanted.parse::<usize>().ok().filter(|number| (1..=names.len()).contains(number))
    {
        return Ok(number - 1);
    }
    let matching = |same: &dyn Fn(&String) -> bool| {
        (0..names.len()).filter(|&column| same(&names[column])).collect::<Vec<_>>()
    };
    let mut found = matching(&|name| name == wanted);
    if found.is_empty() {
        found = matching(&|name| folded(name) == folded(wanted));
    }
    match found[..] {
        [column] => Ok(column),
        [] => {
            let known = listed(names.iter().filter(|name| !name.is_empty()));
            let known = if known.is_empty() { known } else { format!(", or one of: {known}") };
            refuse!(
                Setting,
                "{given}: there is no such column; give a number from 1 to {}{known}",
                names.len();
                given = setting.to(quoted(wanted))
            )
        }
        _ => refuse!(
            Ambiguous,
            "{given}: columns {} share that name; give the number",
            listed(found.iter().map(|column| column + 1));
            given = setting.to(quoted(wanted))
        ),
    }
}
