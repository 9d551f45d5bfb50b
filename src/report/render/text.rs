//! The report for a terminal.

use crate::report::{Check, Report, Verdict, printable};
use comfy_table::{ColumnConstraint, ContentArrangement, presets};

/// Fixed, so that the same input gives the same bytes in any window.
const WIDTH: u16 = 100;
/// The last column gets at least this much, even if the others fill the width.
const LAST_COLUMN: u16 = 50;
/// The spaces around a cell.
const PADDING: u16 = 2;

/// Rows in aligned columns, of which only the last wraps.
fn aligned(rows: impl IntoIterator<Item = Vec<String>>) -> Vec<String> {
    let mut table = comfy_table::Table::new();
    table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
    table.add_rows(
        rows.into_iter().map(|row| row.iter().map(|cell| printable(cell)).collect::<Vec<_>>()),
    );
    let mut unwrapped = table.column_max_content_widths();
    unwrapped.pop();
    let padded = unwrapped.iter().map(|width| width.saturating_add(PADDING));
    table.set_width(WIDTH.max(padded.fold(LAST_COLUMN, u16::saturating_add)));
    table.set_constraints(vec![ColumnConstraint::ContentWidth; unwrapped.len()]);
    table.lines().map(|line| line.trim_end().into()).collect()
}

fn painted(verdict: Verdict, coloured: bool) -> String {
    let colour = match verdict {
        _ if !coloured => return verdict.word().into(),
        Verdict::Proved | Verdict::Passed => anstyle::AnsiColor::Green,
        Verdict::Vacuous | Verdict::Summary => anstyle::AnsiColor::BrightBlack,
        Verdict::Inconclusive => anstyle::AnsiColor::Yellow,
        Verdict::Failed => anstyle::AnsiColor::Red,
    };
    let style = colour.on_default().bold();
    format!("{style}{}{style:#}", verdict.word())
}

fn check_row(check: &Check) -> Vec<String> {
    let detail = match check.limit {
        Some(_) => format!("{}: {}", check.size(), check.detail),
        None => check.detail.clone(),
    };
    vec![check.verdict.word().into(), check.id.clone(), detail]
}

/// Colours go on after the alignment, which would count their codes as text.
fn check_lines(checks: &[Check], coloured: bool) -> Vec<String> {
    let mut verdicts = checks.iter().map(|check| check.verdict).peekable();
    let paint = |line: String| {
        let opens_line = |verdict: &Verdict| {
            line.strip_prefix(' ').is_some_and(|line| line.starts_with(verdict.word()))
        };
        match verdicts.next_if(opens_line) {
            Some(verdict) => line.replacen(verdict.word(), &painted(verdict, coloured), 1),
            None => line,
        }
    };
    aligned(checks.iter().map(check_row)).into_iter().map(paint).collect()
}

pub fn render(report: &Report, coloured: bool) -> String {
    let mut lines = vec![format!("overfly {}", report.command)];
    lines.extend(aligned(report.opening().into_iter().map(|sentence| vec![sentence])));
    lines.push(String::new());
    lines.extend(check_lines(&report.checks, coloured));
    for table in report.all_tables() {
        lines.extend([String::new(), printable(&table.title)]);
        lines.extend(aligned([table.columns].into_iter().chain(table.rows)));
    }
    // Not wrapped, so that the command can be copied.
    lines.push(String::new());
    lines.extend(
        report.provenance().iter().map(|(name, value)| format!(" {name}: {}", printable(value))),
    );
    lines.push(format!("\n{} ({})\n", painted(report.headline(), coloured), report.tally()));
    lines.join("\n")
}
