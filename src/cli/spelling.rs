//! How the library's settings and choices are written on the command line.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use overfly::{Mention, Spelling};
use strum::{EnumMessage, VariantArray};

/// Settings as flags: `--max-drift`, `--method euler`.
pub const FLAGS: Spelling = Spelling { mention: flag, separator: " " };

fn flag(Mention { setting, value }: &Mention) -> String {
    let flag = format!("--{}", setting.name().replace('_', "-"));
    match value {
        Some(value) => format!("{flag} {value}"),
        None => flag,
    }
}

/// Reads one of the library's choices by its name. Its documentation is the help.
pub fn choice<C>() -> impl TypedValueParser<Value = C>
where
    C: VariantArray + EnumMessage + Into<&'static str> + Copy + Send + Sync,
{
    let value = |&choice: &C| {
        PossibleValue::new(choice.into())
            .aliases(choice.get_serializations().iter().copied())
            .help(choice.get_documentation().unwrap_or_default())
    };
    PossibleValuesParser::new(C::VARIANTS.iter().map(value)).map(|name| {
        let is_named = |choice: &&C| choice.get_serializations().contains(&name.as_str());
        *C::VARIANTS.iter().find(is_named).expect("the name is a possible value")
    })
}

/// An error and its causes, with the library's settings in this spelling.
pub fn explain(error: &anyhow::Error, spelling: Spelling) -> String {
    let spell =
        |cause: &(dyn std::error::Error + 'static)| match cause.downcast_ref::<overfly::Error>() {
            Some(own) => own.spelled(spelling),
            None => cause.to_string().replace(|letter: char| letter.is_control(), " "),
        };
    error.chain().map(spell).collect::<Vec<_>>().join(": ")
}
