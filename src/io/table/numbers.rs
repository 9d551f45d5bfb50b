//! The cells of a table as numbers, and what to tell the user about a cell that is none.

use super::cell::{self, Unreadable};
use super::guess::{Marks, ungrouped};
use super::options::DecimalMark;
use super::records::Place;
use super::rows::Table;
use crate::base::error::{Error, Result, error};
use crate::base::phrase::{Phrase, phrase};
use crate::base::setting::Setting;
use crate::base::words::quoted;
use crate::dynamics::Digits;
use crate::model::{Scientific, TableNote};

/// The nearest float to a cell, and the digits that the cell shows.
pub struct Float {
    pub value: f64,
    pub digits: Digits,
}

/// Reads a table's numbers, all with one decimal mark.
pub struct Numbers<'a> {
    table: &'a Table<'a>,
    marks: Marks,
}

impl<'a> Numbers<'a> {
    pub fn new(table: &'a Table<'a>) -> Self {
        Self { table, marks: table.dialect.marks.clone() }
    }

    #[inline(always)]
    pub fn exact(&mut self, cell: &str, place: Place) -> Result<Scientific> {
        cell::parse(&self.marks.plain(cell, place)).map_err(|why| self.unreadable(cell, place, why))
    }

    /// NaN and the infinities count as numbers here.
    pub fn float(&mut self, cell: &str, place: Place) -> Result<Float> {
        let mut plain = self.marks.plain(cell, place);
        if !plain.is_ascii() || plain.contains(',') {
            plain = plain.replace(',', ".").replace('\u{2212}', "-").into();
        }
        let Ok(value) = plain.parse() else {
            let advice = match self.may_be_header(place) {
                true => {
                    phrase!("; if this line names the columns, give {fix}"; fix = Setting::Header.to("yes"))
                }
                false => Phrase::default(),
            };
            let error = error!(
                Format,
                "{} is not a number; a trajectory holds only times and states{advice}",
                quoted(cell);
                advice = advice
            );
            return Err(self.table.locate(place, error));
        };
        Ok(Float { value, digits: shown_digits(&plain) })
    }

    /// A note if the table has decimal commas, and an error if its marks are unclear.
    pub fn finish(self) -> Result<Option<TableNote>> {
        self.marks.settle().map_err(|(place, error)| self.table.locate(place, error))
    }

    /// The error for a cell that should have been a number.
    pub fn unreadable(&self, cell: &str, place: Place, why: Unreadable) -> Error {
        self.table.locate(place, Error::new(why.kind(), self.complaint(cell, place, why)))
    }

    /// What is wrong with such a cell, and what to do.
    pub fn complaint(&self, cell: &str, place: Place, why: Unreadable) -> Phrase {
        phrase!("{} {why}; {advice}", quoted(cell); advice = self.advice(cell, place, why))
    }

    fn may_be_header(&self, place: Place) -> bool {
        let dialect = &self.table.dialect;
        place.offset == dialect.start && dialect.names.iter().all(String::is_empty)
    }

    fn advice(&self, cell: &str, place: Place, why: Unreadable) -> Phrase {
        let is_grouped = |mark| cell::is_number(&ungrouped(cell, mark));
        if cell.starts_with('#') {
            phrase!("correct it, or {Drop} the column; to make the row a comment, put a space after the #"; Drop)
        } else if why != Unreadable::NotANumber {
            "correct or round it".into()
        } else if is_grouped(DecimalMark::Point) {
            phrase!("for commas between thousands, give {fix}"; fix = Setting::Decimal.to("point"))
        } else if is_grouped(DecimalMark::Comma) {
            phrase!("for points between thousands, give {fix}"; fix = Setting::Decimal.to("comma"))
        } else if self.may_be_header(place) {
            phrase!(
                "if this line names the columns, give {fix}; else correct it, or use {Drop} or {Target} on the column";
                fix = Setting::Header.to("yes"), Drop, Target
            )
        } else {
            phrase!("correct it, remove the row, or give {drop}"; drop = Setting::Drop.to(self.table.handle(place.column)))
        }
    }
}

fn shown_digits(number: &str) -> Digits {
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let digits = mantissa.bytes().filter(u8::is_ascii_digit);
    let decimals = mantissa.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    Digits {
        significant: digits.skip_while(|&digit| digit == b'0').count() as i32,
        decimals: (decimals as i32).saturating_sub(exponent.parse().unwrap_or(0)),
    }
}
