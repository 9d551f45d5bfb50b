//! One refusal for all that keeps a table from being read, with the settings that settle it.

use super::options::ReadOptions;
use super::roles::{Declared, Role, Roles};
use super::survey::{ColumnSurvey, Example};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::phrase::{Phrase, phrase};
use crate::base::setting::{Mention, Setting};
use crate::base::words::{counted, quoted};
use crate::io::table::cell::{self, Unreadable};
use crate::io::table::guess::{self, Content};
use crate::io::table::{Numbers, Place, Table};

/// So many columns of one kind are named. The closing line still settles them all.
const NAMED_COLUMNS: usize = 50;

/// What the headings and the first rows leave open.
pub struct Questions {
    /// A feature that is named like a target, while the last column is taken for it.
    misplaced_target: Option<usize>,
    /// Unnamed columns that count the rows.
    counting: Vec<usize>,
}

impl Questions {
    pub fn of(table: &Table, roles: &Roles, options: &ReadOptions, declared: &Declared) -> Self {
        let is_named_target =
            |column: &usize| table.heading(*column).is_some_and(guess::is_target_heading);
        let is_chosen = !options.targets.is_empty();
        let is_settled = is_chosen || roles.targets.iter().any(is_named_target);
        let is_open = |&column: &usize| {
            let is_unasked =
                if is_chosen { roles.is_feature(column) } else { roles.is_used(column) };
            is_unasked && !roles.kept.contains(&column) && !declared.has_no_ids
        };
        Self {
            misplaced_target: roles.features().find(is_named_target).filter(|_| !is_settled),
            counting: table.dialect.counting.iter().copied().filter(is_open).collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.misplaced_target.is_none() && self.counting.is_empty()
    }
}

struct Obstacle {
    /// Its first cell.
    place: Place,
    kind: ErrorKind,
    text: Phrase,
    /// The likelier way to settle it; `None` if the file must be corrected.
    remedy: Option<Vec<Mention>>,
}

/// A table, and what is known of its columns.
pub struct Inspection<'a> {
    pub table: &'a Table<'a>,
    pub roles: &'a Roles,
    pub options: &'a ReadOptions,
    pub questions: &'a Questions,
    pub columns: &'a [ColumnSurvey],
}

impl Inspection<'_> {
    /// Refuses the table if anything is in the way.
    pub fn require_clear(&self) -> Result<()> {
        let mut obstacles: Vec<Obstacle> =
            self.target().into_iter().chain(self.counting()).collect();
        let mut of_cells: Vec<Obstacle> =
            [self.names(), self.categories(), self.empty(), self.incomplete()]
                .into_iter()
                .flatten()
                .chain(self.damaged())
                .collect();
        of_cells.sort_by_key(|obstacle| (obstacle.place.offset, obstacle.place.column));
        obstacles.append(&mut of_cells);
        let [first, others @ ..] = &obstacles[..] else { return Ok(()) };
        let remedies: Option<Vec<_>> = obstacles.iter().map(|each| each.remedy.clone()).collect();
        let together = remedies.filter(|_| !others.is_empty()).map(|remedies| {
            let all = Phrase::joined(remedies.concat().into_iter().map(Phrase::from), " ");
            phrase!("Together: {all}"; all = all)
        });
        let line = |each: &Obstacle| phrase!("line {}, column {}: {text}", self.table.line(each.place), each.place.column + 1; text = each.text.clone());
        let error = Error::new(first.kind, first.text.clone());
        Err(self
            .table
            .locate(first.place, error.with_lines(others.iter().map(line).chain(together))))
    }

    /// Whether the column is a feature once the questions have their likelier answers.
    fn is_feature(&self, column: usize) -> bool {
        match (self.roles.of_columns[column], self.questions.misplaced_target) {
            _ if self.questions.counting.contains(&column) => false,
            (Role::LeftOut, _) => false,
            (_, Some(target)) => column != target,
            (role, None) => role == Role::Feature,
        }
    }

    fn features_of(&self, content: Content) -> Vec<usize> {
        let holds = |&column: &usize| {
            self.is_feature(column)
                && self.columns[column].tally.content() == content
                && !self.is_empty(column)
        };
        (0..self.columns.len()).filter(holds).collect()
    }

    /// Whether a feature misses so many cells that leaving out those rows would leave the fewer.
    fn is_empty(&self, column: usize) -> bool {
        let found = &self.columns[column];
        !self.options.drop_incomplete
            && self.is_feature(column)
            && found.missing > found.tally.cells()
    }

    /// Whether a feature is text that few rows share, and the user has not asked for it.
    fn is_names(&self, column: usize) -> bool {
        self.is_feature(column)
            && self.columns[column].tally.content() == Content::Names
            && !self.roles.kept.contains(&column)
    }

    fn listed(&self, columns: &[usize]) -> String {
        let names: Vec<String> =
            columns.iter().take(NAMED_COLUMNS).map(|&column| self.table.name(column)).collect();
        let more = columns.len() - names.len();
        let rest = if more > 0 { format!(" and {more} more") } else { String::new() };
        format!("column{} {}{rest}", if columns.len() > 1 { "s" } else { "" }, names.join(", "))
    }

    fn each(&self, setting: Setting, columns: &[usize]) -> Vec<Mention> {
        columns.iter().map(|&column| setting.to(self.table.handle(column))).collect()
    }

    fn spelled(&self, setting: Setting, columns: &[usize]) -> Phrase {
        match columns.len() <= NAMED_COLUMNS {
            true => Phrase::joined(self.each(setting, columns).into_iter().map(Phrase::from), " "),
            false => phrase!("{setting} for each"; setting = setting),
        }
    }

    fn first(
        &self,
        columns: &[usize],
        cell: fn(&ColumnSurvey) -> &Option<Example>,
    ) -> Option<&Example> {
        let examples = columns.iter().filter_map(|&column| cell(&self.columns[column]).as_ref());
        examples.min_by_key(|example| example.place.offset)
    }

    fn question(&self, column: usize, text: Phrase, remedy: Vec<Mention>) -> Obstacle {
        let place = Place { offset: self.table.dialect.start, column };
        Obstacle { place, kind: ErrorKind::Ambiguous, text, remedy: Some(remedy) }
    }

    fn target(&self) -> Option<Obstacle> {
        let named = [self.questions.misplaced_target?];
        let text = phrase!(
            "{} is named like a target, and is not the last; say which is the target with {this} or {last}",
            self.listed(&named);
            this = self.spelled(Setting::Target, &named),
            last = self.spelled(Setting::Target, &self.roles.targets)
        );
        Some(self.question(named[0], text, self.each(Setting::Target, &named)))
    }

    fn counting(&self) -> Option<Obstacle> {
        let columns = &self.questions.counting;
        let first = *columns.first()?;
        let as_data = if self.roles.is_feature(first) { Setting::Keep } else { Setting::Target };
        let text = phrase!(
            "the rows are counted in {}; give {drop} for a row number, or {keep} for data",
            self.listed(columns);
            drop = self.spelled(Setting::Drop, columns), keep = self.spelled(as_data, columns)
        );
        Some(self.question(first, text, self.each(Setting::Drop, columns)))
    }

    fn names(&self) -> Option<Obstacle> {
        let mut columns = self.features_of(Content::Names);
        columns.retain(|&column| self.is_names(column));
        let Example { place, text } = self.first(&columns, |found| &found.first_unreadable)?;
        let text = phrase!(
            "{} is not a number; for the text in {}, which few rows share, give {drop}",
            quoted(text),
            self.listed(&columns);
            drop = self.spelled(Setting::Drop, &columns)
        );
        Some(of_format(*place, text, self.each(Setting::Drop, &columns)))
    }

    fn categories(&self) -> Option<Obstacle> {
        let mut columns =
            [Content::Categories, Content::Names].map(|content| self.features_of(content)).concat();
        columns.retain(|&column| !self.options.one_hot && !self.is_names(column));
        let Example { place, text } = self.first(&columns, |found| &found.first_unreadable)?;
        let text = phrase!(
            "{} is not a number; for the text in {}, give {OneHot} or {drop}, or name one as the {Target}",
            quoted(text),
            self.listed(&columns);
            OneHot, drop = self.spelled(Setting::Drop, &columns), Target
        );
        Some(of_format(*place, text, vec![Setting::OneHot.into()]))
    }

    fn empty(&self) -> Option<Obstacle> {
        let columns: Vec<usize> =
            (0..self.columns.len()).filter(|&column| self.is_empty(column)).collect();
        let example = self.first(&columns, |found| &found.first_missing)?;
        let text = phrase!(
            "{}, as are most in {}; give {drop}",
            absence(example),
            self.listed(&columns);
            drop = self.spelled(Setting::Drop, &columns)
        );
        Some(of_format(example.place, text, self.each(Setting::Drop, &columns)))
    }

    fn incomplete(&self) -> Option<Obstacle> {
        let is_incomplete = |&column: &usize| {
            self.columns[column].missing > 0 && !self.is_empty(column) && !self.is_names(column)
        };
        let columns: Vec<usize> = (0..self.columns.len()).filter(is_incomplete).collect();
        let example = self
            .first(&columns, |found| &found.first_missing)
            .filter(|_| !self.options.drop_incomplete)?;
        let missing: usize = columns.iter().map(|&column| self.columns[column].missing).sum();
        let may_be_word = example.text == "NA"
            && self.columns[example.place.column].tally.content() != Content::Numbers;
        let text = phrase!(
            "{}; for the {} in {}, give {DropIncomplete} to leave out such rows{}",
            absence(example),
            counted(missing, "missing cell"),
            self.listed(&columns),
            if may_be_word { ", or write \"NA\" in quotes if it is a word" } else { "" };
            DropIncomplete
        );
        Some(of_format(example.place, text, vec![Setting::DropIncomplete.into()]))
    }

    /// The first cell that is no number, in each column of numbers.
    fn damaged(&self) -> impl Iterator<Item = Obstacle> {
        let of_numbers = (0..self.columns.len()).filter(|&column| {
            self.columns[column].tally.content() == Content::Numbers && !self.is_empty(column)
        });
        let examples =
            of_numbers.filter_map(|column| self.columns[column].first_unreadable.as_ref());
        examples.take(NAMED_COLUMNS).map(|Example { place, text }| {
            let why = cell::parse(text).err().unwrap_or(Unreadable::NotANumber);
            let text = Numbers::new(self.table).complaint(text, *place, why);
            Obstacle { place: *place, kind: why.kind(), text, remedy: None }
        })
    }
}

fn of_format(place: Place, text: Phrase, remedy: Vec<Mention>) -> Obstacle {
    Obstacle { place, kind: ErrorKind::Format, text, remedy: Some(remedy) }
}

fn absence(example: &Example) -> String {
    match example.text.as_str() {
        "" => "the cell is missing".into(),
        text => format!("{} is a missing cell", quoted(text)),
    }
}
