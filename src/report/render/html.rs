//! The report as one page that needs no network.

use super::glossary::GLOSSARY;
use crate::report::{Report, Table, printable};
use askama::Template;

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    report: &'a Report,
    /// Whether any check has a size to show.
    has_sizes: bool,
    tables: Vec<Table>,
    glossary: &'a [(&'a str, &'a str)],
}

pub fn render(report: &Report) -> String {
    let has_sizes = report.checks.iter().any(|check| !check.size().is_empty());
    let page =
        Page { report, has_sizes, tables: report.all_tables(), glossary: &GLOSSARY }.render();
    let page = page.expect("writing to a string does not fail");
    page.split('\n').map(printable).collect::<Vec<_>>().join("\n")
}
