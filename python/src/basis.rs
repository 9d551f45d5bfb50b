//! A kernel's basis, which becomes Python's integers a stretch at a time.

use overfly::kernel::Basis;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

/// The opcodes of `pickle` for a list of integers: protocol 2, an empty list and a mark.
const LIST_START: &[u8] = b"\x80\x02](";
/// An integer in two's complement, after its length in four bytes.
const INTEGER: u8 = 0x8b;
/// Append all since the mark, and stop.
const LIST_END: &[u8] = b"e.";
/// Words in one stretch: half a megabyte, which stays in cache.
const STRETCH_WORDS: usize = 1 << 16;

#[pyclass(module = "overfly._native", frozen)]
pub struct PackedBasis(pub Basis);

#[pymethods]
impl PackedBasis {
    fn pivots(&self) -> Vec<usize> {
        self.0.pivots().into()
    }

    /// Highest byte first.
    fn denominator(&self) -> Vec<u8> {
        self.0.denominator().magnitude().to_bytes_be()
    }

    /// The numerators of some whole vectors from `first` on, in one list. It is empty past the last.
    ///
    /// The stable ABI makes a long integer only by a call of `int.from_bytes`, which costs more than
    /// the integer does. `pickle` reads the same bytes in a loop of its own.
    fn numerators<'py>(&self, py: Python<'py>, first: usize) -> PyResult<Bound<'py, PyAny>> {
        let basis = &self.0;
        let rank = basis.pivots().len();
        let vectors = STRETCH_WORDS.div_ceil(basis.words() * rank.max(1));
        let length = u32::try_from(basis.words() * size_of::<u64>())?.to_le_bytes();
        let mut pickled = LIST_START.to_vec();
        for vector in (first..basis.dimension()).take(vectors) {
            for pivot in 0..rank {
                pickled.push(INTEGER);
                pickled.extend_from_slice(&length);
                for word in basis.numerator_words(vector, pivot) {
                    pickled.extend_from_slice(&word.to_le_bytes());
                }
            }
        }
        pickled.extend_from_slice(LIST_END);
        py.import("pickle")?.call_method1("loads", (PyBytes::new(py, &pickled),))
    }
}
