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

pub struct Roles {
    pub of_columns: Vec<Role>,
    /// The column of each target.
    pub targets: Vec<usize>,
}

impl Roles {
    pub fn assign(names: &[String], left_out: &[usize], options: &ReadOptions) -> Result<Self> {
        let find = |wanted: &[String], setting| -> Result<Vec<usize>> {
            wanted.iter().map(|wanted| find_column(names, wanted, setting)).collect()
        };
        let mut roles = vec![Role::Feature; names.len()];
        let dropped = find(&options.drop, Setting::Drop)?;
        left_out.iter().chain(&dropped).for_each(|&column| roles[column] = Role::LeftOut);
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
        if !roles.contains(&Role::Feature) {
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
        Ok(Self { of_columns: roles, targets })
    }

    pub fn is_feature(&self, column: usize) -> bool {
        self.of_columns[column] == Role::Feature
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
