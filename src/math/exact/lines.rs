//! The matrix D, read by features or by samples. Its rank can be proved on either side.

use super::integers::Integers;
use super::primes::Prime;

/// The features as lines with a place for each sample, or the samples with a place for each feature.
#[derive(Clone, Copy)]
pub struct Lines<'a> {
    rows: &'a [&'a Integers],
    by_sample: bool,
}

impl<'a> Lines<'a> {
    pub fn features(rows: &'a [&'a Integers]) -> Self {
        Self { rows, by_sample: false }
    }

    pub fn transposed(self) -> Self {
        Self { by_sample: !self.by_sample, ..self }
    }

    pub fn are_samples(self) -> bool {
        self.by_sample
    }

    /// The number of lines.
    pub fn count(self) -> usize {
        if self.by_sample { self.rows.first().map_or(0, |row| row.len()) } else { self.rows.len() }
    }

    /// The number of places in each.
    pub fn length(self) -> usize {
        self.transposed().count()
    }

    #[inline(always)]
    fn locate(self, line: usize, place: usize) -> (&'a Integers, usize) {
        if self.by_sample { (self.rows[place], line) } else { (self.rows[line], place) }
    }

    #[inline(always)]
    pub fn residue(self, prime: Prime, line: usize, place: usize) -> u64 {
        let (row, index) = self.locate(line, place);
        prime.residue(row, index)
    }

    pub fn is_zero_at(self, line: usize, place: usize) -> bool {
        let (row, index) = self.locate(line, place);
        row.bits_at(index) == 0
    }

    pub fn is_zero(self, line: usize) -> bool {
        (0..self.length()).all(|place| self.is_zero_at(line, place))
    }

    /// A copy of these lines at these places.
    pub fn select(self, lines: &[usize], places: &[usize]) -> Vec<Integers> {
        let line = |&line: &usize| match self.by_sample {
            false => self.rows[line].select(places),
            true => places.iter().map(|&row| self.rows[row].get(line)).collect(),
        };
        lines.iter().map(line).collect()
    }

    /// The bits of the largest entry of these lines at these places, feature by feature.
    pub fn feature_bits(self, lines: &[usize], places: &[usize]) -> Vec<u64> {
        let (features, samples) = if self.by_sample { (places, lines) } else { (lines, places) };
        let bits = |row: &Integers| samples.iter().map(|&sample| row.bits_at(sample)).max();
        features.iter().map(|&feature| bits(self.rows[feature]).unwrap_or(0)).collect()
    }
}
