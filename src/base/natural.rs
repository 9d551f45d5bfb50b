//! The order in which people number things: `epoch2` before `epoch10`.

use std::cmp::Ordering;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Piece<'a> {
    /// Without leading zeros, so that the longer is the larger.
    Number {
        length: usize,
        digits: &'a [u8],
    },
    Text(&'a [u8]),
}

fn pieces(name: &str) -> impl Iterator<Item = Piece<'_>> {
    let runs = name.as_bytes().chunk_by(|one, next| one.is_ascii_digit() == next.is_ascii_digit());
    runs.map(|run| {
        if !run[0].is_ascii_digit() {
            return Piece::Text(run);
        }
        let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
        Piece::Number { length: digits.len(), digits }
    })
}

/// Alphabetical order, but with runs of digits compared as numbers.
pub fn compare(one: &str, other: &str) -> Ordering {
    pieces(one).cmp(pieces(other)).then_with(|| one.cmp(other))
}

/// What the names of one numbered series share: `epoch#.npz`.
pub fn pattern(name: &str) -> String {
    let text = |piece| match piece {
        Piece::Number { .. } => "#".into(),
        Piece::Text(text) => String::from_utf8_lossy(text),
    };
    pieces(name).map(text).collect()
}
