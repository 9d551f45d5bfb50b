//! A kernel basis as JSON.

use crate::math::exact::{Basis, Decimals};
use crate::math::number::decimal::integer_to_gmp;
use rayon::prelude::*;
use std::io::{self, Write};
use std::ops::Range;

/// Words of numerators that one thread turns into text at a time: about 300 KB, which stay in cache.
const PIECE_WORDS: usize = 1 << 14;
/// Pieces for each thread in one round, so that the thread that writes holds up no other.
const PIECES_PER_THREAD: usize = 4;

impl Basis {
    /// Writes the pivots, the least common denominator and the numerators as JSON.
    pub fn write_json(&self, mut writer: impl Write) -> io::Result<()> {
        let common = self.common_factor();
        let denominator = integer_to_gmp(self.denominator()) / &common;
        write!(
            writer,
            r#"{{"version": 1, "pivots": {:?}, "denominator": "{denominator}", "numerators": ["#,
            self.pivots()
        )?;
        if self.pivots().is_empty() {
            let separator = |vector| if vector == 0 { "" } else { "," };
            (0..self.dimension())
                .try_for_each(|vector| write!(writer, "{}\n[]", separator(vector)))?;
        } else {
            self.write_numerators(&self.decimals(common), &mut writer)?;
        }
        writeln!(writer, "\n]}}")
    }

    /// One round of pieces is written while the other threads make the next.
    fn write_numerators(&self, decimals: &Decimals, writer: &mut impl Write) -> io::Result<()> {
        let count = self.dimension() * self.pivots().len();
        let length = PIECE_WORDS.div_ceil(self.words());
        let pieces = PIECES_PER_THREAD * rayon::current_num_threads();
        let mut ready = vec![Vec::new(); pieces];
        let mut next = ready.clone();
        for round in (0..count).step_by(pieces * length) {
            let make = |(piece, text): (usize, &mut Vec<u8>)| {
                let start = count.min(round + piece * length);
                self.set_text(decimals, start..count.min(start + length), text);
            };
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| next.par_iter_mut().enumerate().for_each(make));
                ready.iter().try_for_each(|text| writer.write_all(text))
            })?;
            std::mem::swap(&mut ready, &mut next);
        }
        ready.iter().try_for_each(|text| writer.write_all(text))?;
        writer.write_all(if count == 0 { b"" } else { b"\"]" })
    }

    /// These numerators, counted through all vectors, each after what parts it from the one before.
    fn set_text(&self, decimals: &Decimals, numerators: Range<usize>, text: &mut Vec<u8>) {
        let rank = self.pivots().len();
        let is_first_piece = numerators.start == 0;
        let entries: Vec<_> = numerators.map(|at| self.entry(at / rank, at % rank)).collect();
        text.clear();
        decimals.append(&entries, text, |index, text| match entries[index] {
            _ if is_first_piece && index == 0 => text.extend_from_slice(b"\n[\""),
            (0, _) => text.extend_from_slice(b"\"],\n[\""),
            _ => text.extend_from_slice(b"\",\""),
        });
    }
}
