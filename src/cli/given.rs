//! A command line, with the options that stand in it apart from those that have their defaults.

use super::Arguments;
use clap::parser::ValueSource;
use clap::{CommandFactory, FromArgMatches};
use overfly::setup::Given;
use std::ffi::OsString;

pub fn parse(words: &[OsString]) -> Result<(Arguments, Given), clap::Error> {
    let mut whole = Arguments::command();
    let matches = whole.try_get_matches_from_mut(words)?;
    let (name, own) = matches.subcommand().expect("a command is required");
    let options = whole.find_subcommand(name).expect("it has matched").get_arguments();
    let given = options
        .filter(|option| {
            own.value_source(option.get_id().as_str()) == Some(ValueSource::CommandLine)
        })
        .filter_map(|option| option.get_long()?.replace('-', "_").parse().ok())
        .collect();
    Ok((Arguments::from_arg_matches(&matches)?, given))
}
