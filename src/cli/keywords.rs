//! The options as Python's keywords. Their one definition is that of the command line.

use super::commands::JobCommand;
use super::{Arguments, inputs};
use anyhow::{Context, Result, anyhow, bail};
use clap::{Arg, ArgAction, CommandFactory, Subcommand};
use overfly::{Mention, Spelling};
use std::any::TypeId;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::LazyLock;

/// Settings as keywords: `` `max_drift` ``, `method="euler"`.
pub const KEYWORDS: Spelling = Spelling { mention: keyword, separator: ", " };

/// What a keyword is given.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// True or false.
    Switch(bool),
    /// One value or several, as the command line would have them.
    Texts(Vec<OsString>),
}

/// What a keyword takes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    /// True or false.
    Switch,
    /// A whole number.
    Whole,
    /// Any number.
    Number,
    /// Two numbers.
    Pair,
    /// The name of a file.
    Path,
    /// One of these names.
    Choice(Vec<String>),
    /// A label, or a column's name or number.
    Text,
}

/// An option of a command.
#[derive(Clone, Debug)]
pub struct Keyword {
    /// As in `max_drift`.
    pub name: String,
    /// What it takes.
    pub kind: Kind,
    /// Whether it takes a list of those too.
    pub is_list: bool,
    /// What it does, with its default.
    pub help: String,
}

/// A command that makes a report.
#[derive(Clone, Debug)]
pub struct Signature {
    /// Its name.
    pub command: String,
    /// Its options.
    pub keywords: Vec<Keyword>,
}

/// Every command that makes a report.
pub fn signatures() -> &'static [Signature] {
    static SIGNATURES: LazyLock<Vec<Signature>> = LazyLock::new(|| {
        let whole = Arguments::command();
        let signature = |command: &clap::Command| {
            let arguments = command.get_arguments().chain(whole.get_arguments());
            Signature {
                command: command.get_name().into(),
                keywords: arguments
                    .filter(|argument| !argument.is_hide_set())
                    .filter_map(Keyword::of)
                    .collect(),
            }
        };
        let is_job = |command: &&clap::Command| JobCommand::has_subcommand(command.get_name());
        whole.get_subcommands().filter(is_job).map(signature).collect()
    });
    &SIGNATURES
}

impl Keyword {
    fn of(argument: &Arg) -> Option<Self> {
        let mut help = argument.get_help().map(ToString::to_string).unwrap_or_default();
        if let [default] = argument.get_default_values() {
            help += &format!(" [default: {}]", default.display());
        }
        Some(Self {
            name: argument.get_long()?.replace('-', "_"),
            kind: Kind::of(argument),
            is_list: matches!(argument.get_action(), ArgAction::Append),
            help: without_flags(&help),
        })
    }

    fn words(&self, value: &Value) -> Result<Vec<OsString>> {
        let flag = format!("--{}", self.name.replace('_', "-"));
        let with = |text: &OsString| OsString::from_iter([format!("{flag}=").as_ref(), &**text]);
        Ok(match (&self.kind, value) {
            (Kind::Switch, Value::Switch(is_on)) => Vec::from_iter(is_on.then(|| flag.into())),
            (Kind::Switch, _) => bail!("`{}` is True or False", self.name),
            (Kind::Path, Value::Switch(_)) => bail!("`{}` is the name of a file", self.name),
            (_, Value::Switch(is_on)) => vec![with(&is_on.to_string().into())],
            (_, Value::Texts(texts)) if self.is_list => texts.iter().map(with).collect(),
            (Kind::Pair, Value::Texts(texts)) => vec![with(&texts.join(",".as_ref()))],
            (_, Value::Texts(texts)) if texts.len() == 1 => vec![with(&texts[0])],
            (_, Value::Texts(_)) => bail!("`{}` takes one value", self.name),
        })
    }
}

impl Kind {
    fn of(argument: &Arg) -> Self {
        let parsed = argument.get_value_parser().type_id();
        let is = |types: &[TypeId]| types.iter().any(|own| parsed == *own);
        let choices = argument.get_possible_values();
        match () {
            _ if !argument.get_action().takes_values() => Self::Switch,
            _ if !choices.is_empty() => {
                Self::Choice(choices.iter().map(|choice| choice.get_name().into()).collect())
            }
            _ if is(&[TypeId::of::<u32>(), TypeId::of::<u64>(), TypeId::of::<usize>()]) => {
                Self::Whole
            }
            _ if is(&[TypeId::of::<f64>(), TypeId::of::<num_rational::BigRational>()]) => {
                Self::Number
            }
            _ if is(&[TypeId::of::<[f64; 2]>()]) => Self::Pair,
            _ if is(&[TypeId::of::<PathBuf>()]) => Self::Path,
            _ => Self::Text,
        }
    }
}

/// The options of a command line that mean what these keywords do.
pub fn options(command: &str, keywords: &[(String, Value)]) -> Result<Vec<OsString>> {
    let signature = signatures().iter().find(|signature| signature.command == command);
    let known = &signature.with_context(|| format!("there is no command {command}"))?.keywords;
    let mut words = Vec::new();
    for (name, value) in keywords {
        let keyword = known.iter().find(|keyword| keyword.name == *name);
        words.extend(keyword.with_context(|| format!("{command} has no `{name}`"))?.words(value)?);
    }
    Ok(words)
}

/// The first paragraph of clap's message, without its flags. The rest is about the command line.
pub fn reworded(error: &clap::Error) -> anyhow::Error {
    let text = error.render().to_string();
    let paragraph = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
    let mut message = String::new();
    for word in paragraph.split_whitespace() {
        // A flag is followed by the name of its value, as in `--loss <L>`.
        match word.rsplit_once('>').filter(|_| word.starts_with('<')) {
            Some((_, punctuation)) => message += punctuation,
            None => message += &format!(" {word}"),
        }
    }
    anyhow!("{}", without_flags(message.trim_start()))
}

/// The text with `max_drift` for each `--max-drift`.
fn without_flags(text: &str) -> String {
    let mut pieces = text.split("--");
    let mut result = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let is_in_name = |letter: char| letter.is_ascii_lowercase() || letter == '-';
        let (name, rest) = piece.split_at(piece.find(|c| !is_in_name(c)).unwrap_or(piece.len()));
        result += &(name.replace('-', "_") + rest);
    }
    result
}

fn keyword(Mention { setting, value }: &Mention) -> String {
    let name = setting.name();
    let mut known = signatures().iter().flat_map(|signature| &signature.keywords);
    let is_switch = known.any(|keyword| keyword.name == name && keyword.kind == Kind::Switch);
    match value {
        Some(value) => format!("{name}={}", literal(value)),
        None if is_switch => format!("{name}=True"),
        None => format!("`{name}`"),
    }
}

/// A value of the command line as Python writes it.
fn literal(value: &str) -> String {
    let is_number = |text: &str| text.parse::<f64>().is_ok() && inputs::number(text).is_ok();
    match value {
        "yes" => "True".into(),
        "no" => "False".into(),
        // These stand for whatever the user has.
        "H" | "FILE" => "…".into(),
        _ if value.starts_with('"') || is_number(value) => value.into(),
        _ if value.split(',').all(is_number) => format!("({})", value.replace(',', ", ")),
        _ => format!("{value:?}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use overfly::Setting;

    #[test]
    fn settings_are_written_as_python_takes_them() {
        let mentions = [
            Setting::MaxDrift.into(),
            Setting::Bias.into(),
            Setting::Lr.to("1e-3"),
            Setting::Betas.to("0.8,0.99"),
            Setting::Method.to("euler"),
            Setting::Drop.to("\"id\""),
            Setting::Header.to("no"),
        ];
        assert_eq!(
            mentions.map(|mention| KEYWORDS.of(mention)).join(" "),
            r#"`max_drift` bias=True lr=1e-3 betas=(0.8, 0.99) method="euler" drop="id" header=False"#
        );
    }
}
