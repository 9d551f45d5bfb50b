//! `overfly._native`: carries arguments into the library and results out. It decides nothing.

mod basis;
mod convert;
mod outcome;
mod samples;
mod supervise;

use convert::{Given, Held, raise};
use overfly::cli::{self, Call, Kind};
use pyo3::prelude::*;
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        basis::PackedBasis, call, keywords, main, options, outcome::Outcome, samples::Samples,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const CELLS: usize = overfly::limits::CELLS;
    #[pymodule_export]
    const FILE_BYTES: u64 = overfly::limits::FILE_BYTES;
}

/// The fields of `overfly._call.Request`.
#[derive(FromPyObject)]
struct Request<'py> {
    command: String,
    paths: Vec<OsString>,
    keywords: Vec<(String, Given)>,
    inputs: HashMap<PathBuf, Held<'py>>,
    invocation: String,
    notes: Vec<String>,
    keeps_states: bool,
}

/// Runs a command. `watch(stage, done, total)` is called now and then.
#[pyfunction]
fn call(
    py: Python<'_>,
    request: Request<'_>,
    watch: Option<Bound<'_, PyAny>>,
) -> PyResult<outcome::Outcome> {
    let Request { command, paths, keywords, inputs, invocation, notes, keeps_states } = request;
    let inputs = inputs.into_iter().map(|(name, held)| Ok((name, held.read()?)));
    let call = Call {
        command,
        paths,
        keywords: convert::keywords(keywords),
        inputs: inputs.collect::<PyResult<_>>()?,
        invocation,
        notes,
        keeps_states,
    };
    supervise::run(py, watch.as_ref(), move |progress| call.run(progress)).map(Into::into)
}

/// The options of a command line that mean what these keywords do.
#[pyfunction]
fn options(command: &str, keywords: Vec<(String, Given)>) -> PyResult<Vec<OsString>> {
    cli::options(command, &convert::keywords(keywords)).map_err(raise)
}

/// An option of a command.
#[derive(IntoPyObject)]
struct Keyword {
    name: String,
    kind: &'static str,
    choices: Vec<String>,
    is_list: bool,
    help: String,
}

impl From<cli::Keyword> for Keyword {
    fn from(cli::Keyword { name, kind, is_list, help }: cli::Keyword) -> Self {
        let (kind, choices) = match kind {
            Kind::Switch => ("switch", vec![]),
            Kind::Whole => ("whole", vec![]),
            Kind::Number => ("number", vec![]),
            Kind::Pair => ("pair", vec![]),
            Kind::Path => ("path", vec![]),
            Kind::Text => ("text", vec![]),
            Kind::Choice(choices) => ("choice", choices),
        };
        Self { name, kind, choices, is_list, help }
    }
}

/// Each command with its keywords.
#[pyfunction]
fn keywords() -> Vec<(String, Vec<Keyword>)> {
    let listed = |cli::Signature { command, keywords }| {
        (command, keywords.into_iter().map(Keyword::from).collect())
    };
    cli::signatures().iter().cloned().map(listed).collect()
}

/// Runs a command line, and returns its exit status.
#[pyfunction]
fn main(py: Python<'_>, words: Vec<OsString>) -> u8 {
    py.detach(|| cli::main(words))
}
