//! A kernel basis as JSON.

use crate::math::exact::Basis;
use crate::math::number::decimal::integer_to_gmp;
use rayon::prelude::*;
use std::io::{self, Write};

impl Basis {
    /// Writes the pivots, the least common denominator and the numerators as JSON.
    pub fn write_json(&self, mut writer: impl Write) -> io::Result<()> {
        let row = |vector| self.numerators(vector).map(|numerator| integer_to_gmp(&numerator));
        let start = || integer_to_gmp(self.denominator());
        let shrink = |common: rug::Integer, value: rug::Integer| {
            if value.is_divisible(&common) { common } else { common.gcd(&value) }
        };
        let in_row = |common: rug::Integer, vector| {
            if common == 1 { common } else { row(vector).fold(common, shrink) }
        };
        let common =
            (0..self.dimension()).into_par_iter().fold(start, in_row).reduce(start, shrink);
        let denominator = start() / &common;
        write!(
            writer,
            r#"{{"version": 1, "pivots": {:?}, "denominator": "{denominator}", "numerators": ["#,
            self.pivots()
        )?;
        let line = |vector: usize| {
            let entries: Vec<String> =
                row(vector).map(|numerator| numerator.div_exact(&common).to_string()).collect();
            format!("{}\n{}", if vector == 0 { "" } else { "," }, serde_json::Value::from(entries))
        };
        for start in (0..self.dimension()).step_by(1024) {
            let lines: Vec<String> =
                (start..self.dimension().min(start + 1024)).into_par_iter().map(line).collect();
            lines.iter().try_for_each(|line| writer.write_all(line.as_bytes()))?;
        }
        writeln!(writer, "\n]}}")
    }
}
