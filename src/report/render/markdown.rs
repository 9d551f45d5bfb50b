//! The report in GitHub's Markdown.

use crate::report::{Report, printable};

/// Text that stays text, in a paragraph or a cell.
fn escaped(text: &str) -> String {
    let mut safe = String::new();
    for character in printable(text).chars() {
        match character {
            '<' => safe += "&lt;",
            '>' => safe += "&gt;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '&' | '~' | '$' | '#' | '@' => {
                safe.extend(['\\', character])
            }
            _ => safe.push(character),
        }
    }
    safe.replace("://", "\\://").replace("www.", "www\\.")
}

fn table(columns: &[String], rows: &[Vec<String>]) -> String {
    let line = |cells: &[String]| {
        format!("| {} |\n", cells.iter().map(|cell| escaped(cell)).collect::<Vec<_>>().join(" | "))
    };
    format!(
        "{}{}|\n{}",
        line(columns),
        "|---".repeat(columns.len()),
        rows.iter().map(|row| line(row)).collect::<String>()
    )
}

pub fn render(report: &Report) -> String {
    let mut parts = vec![format!(
        "## overfly {}: {} ({})\n",
        report.command,
        report.verdict().word(),
        report.tally()
    )];
    parts.push(
        report.opening().iter().map(|sentence| format!("- {}\n", escaped(sentence))).collect(),
    );
    let row = |check: &crate::report::Check| {
        vec![check.id.clone(), check.verdict.word().into(), check.size(), check.detail.clone()]
    };
    let rows: Vec<_> = report.checks.iter().map(row).collect();
    parts.push(table(&["check", "verdict", "size", "detail"].map(String::from), &rows));
    for shown in report.all_tables() {
        parts.push(format!(
            "### {}\n\n{}",
            escaped(&shown.title),
            table(&shown.columns, &shown.rows)
        ));
    }
    parts.join("\n")
}
