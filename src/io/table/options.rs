//! What a user can say about a table.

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
#[derive(Clone, Debug, Default)]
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
