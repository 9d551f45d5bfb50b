//! Packed integers as decimal text, many at once.
//!
//! A change of base is linear: if x = Σ xᵢ 2^(16 i), then x / g = Σ xᵢ (2^(16 i) / g). So with those
//! quotients tabled in base 10^8, one `f64` product and one pass of carries give all the digits, and
//! a divisor g of every x costs nothing. The table has one place after the point, which is rounded off.

use super::product::{ROUNDER, Wide};
use crate::math::matrix::{Matrix, ViewMut, Write};
use crate::math::number::Ring;
use crate::math::number::decimal::integer_to_gmp;
use rug::Integer;
use std::io::Write as _;

const LIMB_BITS: usize = 16;
const LIMBS_PER_WORD: usize = 64 / LIMB_BITS;
/// Decimal digits in a place: their text fills a word.
const PLACE_DIGITS: usize = 8;
const PLACE: u32 = 10u32.pow(PLACE_DIGITS as u32);
/// The longest integers that are tabled, in words. Their 512 limbs keep each sum below 2^52, and the
/// table's truncation below 2^25, which is less than half of a place.
const TABLED_WORDS: usize = 128;
/// Integers that are converted together: whole blocks of registers, and few enough to stay in cache.
const BATCH: usize = 48;
/// Places in one product. Each leaves out the limbs that are too low to reach it.
const BAND: usize = 8;
/// The text `00000000`.
const ZEROS: u64 = u64::from_le_bytes([b'0'; PLACE_DIGITS]);

/// Writes the entries of a matrix, each divided by a divisor of them all.
pub struct Decimals<'a> {
    matrix: &'a Wide,
    divisor: Integer,
    /// ⌊10^8 2^(16 i) / g⌋, with a row for each place and a column for each i. Longer integers are left to GMP.
    table: Option<Matrix<f64>>,
}

impl<'a> Decimals<'a> {
    pub fn new(matrix: &'a Wide, divisor: Integer) -> Self {
        let words = matrix.words();
        let table = (words <= TABLED_WORDS).then(|| table(words * LIMBS_PER_WORD, &divisor));
        Self { matrix, divisor, table }
    }

    /// Appends the entries at these rows and columns. `before(index, text)` is called ahead of each.
    pub fn append(
        &self,
        entries: &[(usize, usize)],
        text: &mut Vec<u8>,
        mut before: impl FnMut(usize, &mut Vec<u8>),
    ) {
        let Some(table) = &self.table else {
            for (index, &(row, col)) in entries.iter().enumerate() {
                before(index, text);
                let value = integer_to_gmp(&self.matrix.get(row, col)).div_exact(&self.divisor);
                write!(text, "{value}").expect("a vector takes all");
            }
            return;
        };
        let mut batch = Batch::new(table);
        for (first, entries) in (0..).step_by(BATCH).zip(entries.chunks(BATCH)) {
            batch.load(self.matrix, entries);
            batch.convert(table);
            for entry in 0..entries.len() {
                before(first + entry, text);
                batch.append(entry, text);
            }
        }
    }
}

fn table(limbs: usize, divisor: &Integer) -> Matrix<f64> {
    let digits = |limb: usize| ((Integer::from(PLACE) << (LIMB_BITS * limb)) / divisor).to_string();
    let places = digits(limbs).len().div_ceil(PLACE_DIGITS).max(2);
    let mut table = Matrix::filled(places, limbs, 0.0);
    for limb in 0..limbs {
        for (place, digits) in digits(limb).as_bytes().rchunks(PLACE_DIGITS).enumerate() {
            let shifted_in = |high: f64, digit: &u8| 10.0 * high + f64::from(digit - b'0');
            table[(place, limb)] = digits.iter().fold(0.0, shifted_in);
        }
    }
    table
}

/// The stages of a conversion, each with a column for each integer and its lowest row first.
struct Batch {
    is_negative: [bool; BATCH],
    words: Vec<[u64; BATCH]>,
    limbs: Matrix<f64>,
    sums: Matrix<f64>,
    /// The places, then their halves, quarters and digits, the highest part of each first.
    places: Vec<u32>,
    halves: Vec<[u16; 2]>,
    quarters: Vec<[u16; 2]>,
    digits: Vec<[u8; 2]>,
}

impl Batch {
    fn new(table: &Matrix<f64>) -> Self {
        let places = table.rows() * BATCH;
        Self {
            is_negative: [false; BATCH],
            words: vec![[0; BATCH]; table.cols() / LIMBS_PER_WORD],
            limbs: Matrix::filled(table.cols(), BATCH, 0.0),
            sums: Matrix::filled(table.rows(), BATCH, 0.0),
            places: vec![0; places],
            halves: vec![[0; 2]; places],
            quarters: vec![[0; 2]; 2 * places],
            digits: vec![[0; 2]; 4 * places],
        }
    }

    fn load(&mut self, matrix: &Wide, entries: &[(usize, usize)]) {
        for (entry, &(row, col)) in entries.iter().enumerate() {
            let (is_negative, magnitude) = matrix.sign_and_magnitude(row, col);
            self.is_negative[entry] = is_negative;
            self.words.iter_mut().zip(magnitude).for_each(|(words, word)| words[entry] = word);
        }
    }

    fn convert(&mut self, table: &Matrix<f64>) {
        f64::vectorized(
            BATCH,
            #[inline(always)]
            || self.cut(),
        );
        for start in (0..table.rows()).step_by(BAND) {
            let band = start..table.rows().min(start + BAND);
            let reaches = |&limb: &usize| band.clone().any(|place| table[(place, limb)] != 0.0);
            // A limb is less than 10^5, and the divisor only lowers the quotients.
            let lowest = start.saturating_sub(1) * PLACE_DIGITS / 5;
            let first = (lowest..table.cols()).find(reaches).unwrap_or(table.cols() - 1);
            let sums = &mut self.sums.values_mut()[start * BATCH..];
            f64::combine(
                ViewMut::new(band.len(), BATCH, sums),
                table.view().rows(band).columns(first..table.cols()),
                self.limbs.view().rows(first..table.cols()),
                Write::Set,
            );
        }
        f64::vectorized(
            BATCH,
            #[inline(always)]
            || {
                self.carry();
                self.split();
            },
        );
    }

    #[inline(always)]
    fn cut(&mut self) {
        for (limb, values) in self.limbs.values_mut().chunks_exact_mut(BATCH).enumerate() {
            let shift = limb % LIMBS_PER_WORD * LIMB_BITS;
            for (value, word) in values.iter_mut().zip(&self.words[limb / LIMBS_PER_WORD]) {
                *value =
                    f64::from_bits(ROUNDER.to_bits() | ((word >> shift) & ((1 << LIMB_BITS) - 1)))
                        - ROUNDER;
            }
        }
    }

    #[inline(always)]
    fn carry(&mut self) {
        let base = f64::from(PLACE);
        // Half of a unit turns the cut at the point into rounding.
        let mut carries = [base / 2.0; BATCH];
        let places = self.places.chunks_exact_mut(BATCH);
        for (sums, places) in self.sums.values().chunks_exact(BATCH).zip(places) {
            for ((sum, carry), place) in sums.iter().zip(&mut carries).zip(places) {
                let total = sum + *carry;
                let nearest = total * base.recip() + ROUNDER - ROUNDER;
                *carry = if nearest * base > total { nearest - 1.0 } else { nearest };
                *place = (total - *carry * base + ROUNDER).to_bits() as u32;
            }
        }
    }

    /// One pass for each halving, on ever narrower lanes.
    #[inline(always)]
    fn split(&mut self) {
        for (halves, place) in self.halves.iter_mut().zip(&self.places) {
            *halves = [(place / 10_000) as u16, (place % 10_000) as u16];
        }
        for (quarters, half) in self.quarters.iter_mut().zip(self.halves.as_flattened()) {
            *quarters = [half / 100, half % 100];
        }
        for (digits, quarter) in self.digits.iter_mut().zip(self.quarters.as_flattened()) {
            *digits = ((quarter / 10) | (quarter % 10) << 8).to_le_bytes();
        }
    }

    fn append(&self, entry: usize, text: &mut Vec<u8>) {
        let (places, _) = self.digits.as_flattened().as_chunks::<PLACE_DIGITS>();
        let whole = &places.as_chunks::<BATCH>().0[1..];
        let digits = |places: &[[u8; PLACE_DIGITS]; BATCH]| u64::from_le_bytes(places[entry]);
        let Some(top) = whole.iter().rposition(|places| digits(places) != 0) else {
            return text.push(b'0');
        };
        let leading = digits(&whole[top]);
        let zeros = leading.trailing_zeros() as usize / 8;
        // More is appended and then cut, since signs and lengths cannot be predicted.
        text.push(b'-');
        text.truncate(text.len() - usize::from(!self.is_negative[entry]));
        text.extend_from_slice(&((leading >> (8 * zeros)) | ZEROS).to_le_bytes());
        text.truncate(text.len() - zeros);
        let start = text.len();
        text.resize(start + top * PLACE_DIGITS, 0);
        for (text, places) in text[start..].as_chunks_mut().0.iter_mut().rev().zip(whole) {
            *text = (digits(places) | ZEROS).to_le_bytes();
        }
    }
}
