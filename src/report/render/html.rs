//! The report as one page that needs no network.

use crate::report::{Report, Table};
use askama::Template;

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    report: &'a Report,
    tables: Vec<Table>,
}

pub fn render(report: &Report) -> String {
    Page { report, tables: report.all_tables() }
        .render()
        .expect("writing to a string does not fail")
}
