//! The sizes past which input is refused. `docs/formats.md` lists them.

/// Bytes in a file, or in an array, after decompression.
pub const FILE_BYTES: u64 = 2 << 30;
/// Bytes in a certificate, a baseline or a JSON file of arrays.
pub const JSON_BYTES: u64 = 256 << 20;
/// Numbers in a JSON file of arrays that is written, so that it can be read again.
pub const JSON_NUMBERS: usize = 10_000_000;
/// Bytes in one line of a table.
pub const LINE_BYTES: usize = 16 << 20;
/// Cells in a table, entries in an array, and numbers in one state or saved trajectory.
pub const CELLS: usize = 250_000_000;
/// Columns in a table.
pub const COLUMNS: usize = 100_000;
/// Digits in a number.
pub const DIGITS: usize = 1_200;
/// The decimal exponent of a number, either way.
pub const EXPONENT: i32 = 400;
/// Bits in the common denominator of a column of fractions.
pub const DENOMINATOR_BITS: u64 = 8_192;
/// Bytes in a training set's integers, and in a written-out kernel basis.
pub const INTEGER_BYTES: u64 = 4 << 30;
/// Bits in a determinant that is solved for. The small primes that find it run out soon after.
pub const DETERMINANT_BITS: u64 = 500_000;
/// Classes in a column of text labels.
pub const CLASSES: usize = 1_000;
/// Layers in a network.
pub const LAYERS: usize = 100;
/// Steps in a run, and epochs in a training or a comparison.
pub const STEPS: u64 = 1_000_000_000;
/// Bits of MPFR precision.
pub const BITS: u32 = 16_384;
/// The largest feature or target that the `f64` flows take, and the inverse of the smallest scale.
pub const MAGNITUDE: f64 = 1e60;
