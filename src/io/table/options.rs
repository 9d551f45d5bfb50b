//! What a user can say about a table.

use crate::base::setting::Setting;

/// What stands between the cells of a row.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::EnumMessage, strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Separator {
    /// A comma
    Comma,
    /// A semicolon
    Semicolon,
    /// A tab
    Tab,
    /// A vertical bar
    Bar,
    /// Any run of spaces and tabs
    Blank,
}

/// What stands before the decimals. The other mark may then group thousands.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::EnumMessage, strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum DecimalMark {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// Settles what a table leaves open. `None` means that it is decided from the file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TableOptions {
    /// What stands between cells.
    pub separator: Option<Separator>,
    /// What stands before the decimals.
    pub decimal: Option<DecimalMark>,
    /// Whether the first row names the columns.
    pub header: Option<bool>,
    /// Lines to pass over at the top.
    pub skip: usize,
}

impl TableOptions {
    /// These options, and those of `other` where these say nothing.
    pub fn or(&self, other: &Self) -> Self {
        Self {
            separator: self.separator.or(other.separator),
            decimal: self.decimal.or(other.decimal),
            header: self.header.or(other.header),
            skip: if self.skip > 0 { self.skip } else { other.skip },
        }
    }

    /// The first that is given.
    pub(crate) fn given(&self) -> Option<Setting> {
        let all = [
            self.separator.map(|_| Setting::Separator),
            self.decimal.map(|_| Setting::Decimal),
            self.header.map(|_| Setting::Header),
            (self.skip > 0).then_some(Setting::Skip),
        ];
        all.into_iter().flatten().next()
    }
}
