//! A kernel basis as JSON.

use crate::math::exact::Basis;
use crate::math::number::decimal::integer_to_gmp;
use rayon::prelude::*;
use std::io::{self, Write};

/// Vectors that are turned into text side by side, and held until they are written.
const VECTORS_AT_ONCE: usize = 1024;

impl Basis {
    /// Writes the pivots, the least common denominator and the numerators as JSON.
    pub fn write_json(&self, mut writer: impl Write) -> io::Result<()> {
        let common = common_factor(self);
        let denominator = integer_to_gmp(self.denominator()) / &common;
        write!(
            writer,
            r#"{{"version": 1, "pivots": {:?}, "denominator": "{denominator}", "numerators": ["#,
            self.pivots()
        )?;
        let line = |vector: usize| {
            let reduced = numerators(self, vector).map(|numerator| numerator.div_exact(&common));
            let entries: Vec<String> = reduced.map(|numerator| numerator.to_string()).collect();
            format!("{}\n{}", if vector == 0 { "" } else { "," }, serde_json::Value::from(entries))
        };
        for start in (0..self.dimension()).step_by(VECTORS_AT_ONCE) {
            let end = self.dimension().min(start + VECTORS_AT_ONCE);
            let lines: Vec<String> = (start..end).into_par_iter().map(line).collect();
            lines.iter().try_for_each(|line| writer.write_all(line.as_bytes()))?;
        }
        writeln!(writer, "\n]}}")
    }
}

fn numerators(basis: &Basis, vector: usize) -> impl Iterator<Item = rug::Integer> {
    basis.numerators(vector).map(|numerator| integer_to_gmp(&numerator))
}

/// The greatest common divisor of the denominator and all numerators.
fn common_factor(basis: &Basis) -> rug::Integer {
    let denominator = || integer_to_gmp(basis.denominator());
    let gcd = |common: rug::Integer, value: rug::Integer| {
        if value.is_divisible(&common) { common } else { common.gcd(&value) }
    };
    let with_vector = |common: rug::Integer, vector| {
        if common == 1 { common } else { numerators(basis, vector).fold(common, gcd) }
    };
    (0..basis.dimension()).into_par_iter().fold(denominator, with_vector).reduce(denominator, gcd)
}
