//! Which mark stands before the decimals. Every number that is read has a say, not only the first rows.

use crate::base::error::{Error, error};
use crate::base::setting::Setting;
use crate::base::words::quoted;
use crate::io::table::options::{DecimalMark, Separator};
use crate::io::table::records::Place;
use crate::model::TableNote;
use std::borrow::Cow;

/// The cell without the marks that group its thousands, if they stand where they should.
pub fn ungrouped(cell: &str, mark: DecimalMark) -> Cow<'_, str> {
    let (decimal, group) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let (whole, decimals) = cell.split_once(decimal).unwrap_or((cell, ""));
    let mut groups = whole.trim_start_matches(['-', '+', '\u{2212}']).split(group);
    let leads = groups
        .next()
        .is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'));
    let in_threes =
        groups.all(|digits| digits.len() == 3 && digits.bytes().all(|byte| byte.is_ascii_digit()));
    match whole.contains(group) && leads && in_threes && !decimals.contains(group) {
        true => Cow::Owned(cell.replace(group, "")),
        false => Cow::Borrowed(cell),
    }
}

/// The use of one of the two marks.
#[derive(Clone, Debug)]
struct Usage {
    /// The first cell that has it.
    cell: String,
    place: Place,
    /// Whether it stands somewhere that is not between thousands.
    is_decimal: bool,
}

/// What is known of the decimal mark so far.
#[derive(Clone, Debug)]
pub struct Marks {
    declared: Option<DecimalMark>,
    points_may_group: bool,
    point: Option<Usage>,
    comma: Option<Usage>,
}

impl Marks {
    pub(super) fn new(declared: Option<DecimalMark>, separator: Separator) -> Self {
        // Semicolons come from the countries where points group thousands.
        let points_may_group = separator == Separator::Semicolon;
        Self { declared, points_may_group, point: None, comma: None }
    }

    /// The cell with at most one mark in it, which is its decimal mark.
    #[inline(always)]
    pub fn plain<'c>(&mut self, cell: &'c str, place: Place) -> Cow<'c, str> {
        let plain = self.ungrouped(cell);
        self.observe(&plain, place);
        plain
    }

    /// The same without a say in the mark.
    #[inline(always)]
    pub fn ungrouped<'c>(&self, cell: &'c str) -> Cow<'c, str> {
        self.declared.map_or(Cow::Borrowed(cell), |mark| ungrouped(cell, mark))
    }

    #[inline(always)]
    fn observe(&mut self, cell: &str, place: Place) {
        let (usage, other) = match cell.bytes().find(|byte| b".,".contains(byte)) {
            None => return,
            Some(b',') => (&mut self.comma, DecimalMark::Point),
            Some(_) => (&mut self.point, DecimalMark::Comma),
        };
        let usage =
            usage.get_or_insert_with(|| Usage { cell: cell.into(), place, is_decimal: false });
        if !usage.is_decimal {
            usage.is_decimal = matches!(ungrouped(cell, other), Cow::Borrowed(_));
        }
    }

    /// A note if the decimal mark is the comma; or a cell that leaves it unclear, and why.
    pub fn settle(&self) -> Result<Option<TableNote>, (Place, Error)> {
        let (usage, error) = match (self.declared, &self.point, &self.comma) {
            (Some(DecimalMark::Point), _, Some(other))
            | (Some(DecimalMark::Comma), Some(other), _) => {
                let cell = quoted(&other.cell);
                (
                    other,
                    error!(Format, "{cell} does not have the decimal mark that {Decimal} names"; Decimal),
                )
            }
            (None, Some(point), Some(comma)) => {
                let error = error!(
                    Ambiguous,
                    "{} has a comma, and {} has a point; use one decimal mark, or if one groups thousands name the other with {Decimal}",
                    quoted(&comma.cell),
                    quoted(&point.cell);
                    Decimal
                );
                (comma, error)
            }
            (None, _, Some(comma)) if !comma.is_decimal => {
                (comma, may_group(comma, "comma", "point"))
            }
            (None, Some(point), _) if !point.is_decimal && self.points_may_group => {
                (point, may_group(point, "point", "comma"))
            }
            _ => return Ok(self.comma.as_ref().map(|_| TableNote::DecimalCommas)),
        };
        Err((usage.place, error))
    }
}

fn may_group(usage: &Usage, mark: &str, other: &str) -> Error {
    error!(
        Ambiguous,
        "{} may have a decimal {mark} or a {mark} between thousands; give {decimal} or {grouping}",
        quoted(&usage.cell);
        decimal = Setting::Decimal.to(mark), grouping = Setting::Decimal.to(other)
    )
}
