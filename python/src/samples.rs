//! The distinct samples of a training loop, each kept once however often it comes.

use foldhash::fast::FixedState;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use std::collections::HashMap;

/// Samples as bytes, features and then targets, numbered in the order in which they first came.
#[pyclass(module = "overfly._native")]
#[derive(Default)]
pub struct Samples {
    numbers: HashMap<Box<[u8]>, u32, FixedState>,
}

#[pymethods]
impl Samples {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn __len__(&self) -> usize {
        self.numbers.len()
    }

    /// Takes a batch of `count` samples, and returns their numbers as native `uint32`.
    fn add<'py>(
        &mut self,
        py: Python<'py>,
        features: &[u8],
        targets: &[u8],
        count: usize,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let divides = |bytes: &[u8]| !bytes.is_empty() && bytes.len().is_multiple_of(count);
        if !divides(features) || !divides(targets) {
            return Err(PyValueError::new_err("the batch has no whole number of samples"));
        }
        let features = features.chunks(features.len() / count);
        let targets = targets.chunks(targets.len() / count);
        let mut batch = Vec::with_capacity(count * size_of::<u32>());
        let mut sample = Vec::new();
        for (features, targets) in features.zip(targets) {
            sample.clear();
            sample.extend_from_slice(features);
            sample.extend_from_slice(targets);
            batch.extend(self.number(&sample).to_ne_bytes());
        }
        Ok(PyBytes::new(py, &batch))
    }

    /// All samples, one after another.
    fn joined<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let mut ordered = Vec::from_iter(&self.numbers);
        ordered.sort_by_key(|&(_, number)| number);
        let bytes = ordered.iter().map(|(sample, _)| sample.len()).sum();
        PyBytes::new_with(py, bytes, |mut out| {
            Ok(ordered
                .iter()
                .try_for_each(|(sample, _)| std::io::Write::write_all(&mut out, sample))?)
        })
    }
}

impl Samples {
    fn number(&mut self, sample: &[u8]) -> u32 {
        if let Some(&number) = self.numbers.get(sample) {
            return number;
        }
        let number = self.numbers.len() as u32;
        self.numbers.insert(sample.into(), number);
        number
    }
}
