//! The report for a terminal.

use crate::report::{Report, Verdict, printable};
use comfy_table::{ContentArrangement, presets};

/// Fixed, so that the same input gives the same bytes in any window.
const WIDTH: u16 = 100;

/// Rows in aligned columns, of which only the last wraps.
fn aligned(rows: impl IntoIterator<Item = Vec<String>>) -> Vec<String> {
    let mut table = comfy_table::Table::new();
    table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
    table.add_rows(
        rows.into_iter().map(|row| row.iter().map(|cell| printable(cell)).collect::<Vec<_>>()),
    );
    let widths = table.column_max_content_widths();
    let fixed = widths
        .iter()
        .rev()
        .skip(1)
        .fold(0u16, |sum, width| sum.saturating_add(width.saturating_add(2)));
    table.set_width(WIDTH.max(fixed.saturating_add(50)));
    table.set_constraints(vec![
        comfy_table::ColumnConstraint::ContentWidth;
        widths.len().saturating_sub(1)
    ]);
    table.lines().map(|line| line.trim_end().into()).collect()
}

fn painted(verdict: Verdict, coloured: bool) -> String {
    let colour = match verdict {
        _ if !coloured => return verdict.word().into(),
        Verdict::Proved | Verdict::Passed => anstyle::AnsiColor::Green,
        Verdict::Vacuous => anstyle::AnsiColor::BrightBlack,
        Verdict::Inconclusive => anstyle::AnsiColor::Yellow,
        Verdict::Failed => anstyle::AnsiColor::Red,
    };
    let style = colour.on_default().bold();
    format!("{style}{}{style:#}", verdict.word())
}

pub fn render(report: &Report, coloured: bool) -> String {
    let mut lines = vec![format!("overfly {}", report.command)];
    lines.extend(aligned(report.opening().into_iter().map(|sentence| vec![sentence])));
    lines.push(String::new());
    let row = |check: &crate::report::Check| {
        let detail = if check.limit.is_some() {
            format!("{}: {}", check.size(), check.detail)
        } else {
            check.detail.clone()
        };
        vec![check.verdict.word().into(), check.id.clone(), detail]
    };
    let mut verdicts = report.checks.iter().map(|check| check.verdict).peekable();
    for line in aligned(report.checks.iter().map(row)) {
        lines.push(
            match verdicts.next_if(|verdict| {
                line.strip_prefix(' ').is_some_and(|line| line.starts_with(verdict.word()))
            }) {
                Some(verdict) => line.replacen(verdict.word(), &painted(verdict, coloured), 1),
                None => line,
            },
        );
    }
    for table in report.all_tables() {
        lines.extend([String::new(), printable(&table.title)]);
        lines.extend(aligned([table.columns].into_iter().chain(table.rows)));
    }
    lines.push(format!("\n{} ({})\n", painted(report.verdict(), coloured), report.tally()));
    lines.join("\n")
}
