//! The report in GitHub's Markdown.

use super::glossary::GLOSSARY;
use crate::report::{Check, Report, printable};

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
    // GitHub would make links of these.
    safe.replace("://", "\\://").replace("www.", "www\\.")
}

fn line(cells: &[String]) -> String {
    let cells: Vec<String> = cells.iter().map(|cell| escaped(cell)).collect();
    format!("| {} |\n", cells.join(" | "))
}

fn table(columns: &[String], rows: &[Vec<String>]) -> String {
    let rule = "|---".repeat(columns.len());
    let body: String = rows.iter().map(|row| line(row)).collect();
    format!("{}{rule}|\n{body}", line(columns))
}

fn checks_table(checks: &[Check]) -> String {
    let row = |check: &Check| {
        vec![check.id.clone(), check.verdict.word().into(), check.size(), check.detail.clone()]
    };
    let rows: Vec<_> = checks.iter().map(row).collect();
    table(&["check", "verdict", "size", "detail"].map(String::from), &rows)
}

pub fn render(report: &Report) -> String {
    let verdict = report.headline().word();
    let heading = format!("## overfly {}: {verdict} ({})\n", report.command, report.tally());
    let item = |sentence: &String| format!("- {}\n", escaped(sentence));
    let opening = report.opening().iter().map(item).collect();
    let mut parts = vec![heading, opening, checks_table(&report.checks)];
    for shown in report.all_tables() {
        let body = table(&shown.columns, &shown.rows);
        parts.push(format!("### {}\n\n{body}", escaped(&shown.title)));
    }
    let entry = |name: &str, text: &str| format!("- **{name}:** {}\n", escaped(text));
    let symbols: String = GLOSSARY.iter().map(|(symbol, meaning)| entry(symbol, meaning)).collect();
    parts.push(format!("<details><summary>Symbols</summary>\n\n{symbols}\n</details>\n"));
    parts.push(report.provenance().iter().map(|(name, value)| entry(name, value)).collect());
    parts.join("\n")
}
