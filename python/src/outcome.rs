//! What a command returned, in the plain values that `overfly._results` wraps.

use crate::basis::PackedBasis;
use crate::convert::{Held, InputError, raise};
use crate::supervise;
use overfly::cli::{self, Product};
use overfly::data::{Arrays, ReadOptions};
use overfly::flow::Problem;
use overfly::kernel::Basis;
use overfly::report::{self, Format, Style};
use overfly::state::state_arrays;
use overfly::train;
use pyo3::exceptions::{PyIndexError, PyTypeError};
use pyo3::prelude::*;
use std::io::Cursor;
use std::path::PathBuf;
use std::sync::Arc;
use strum::VariantArray;

/// A report, and what else its command made.
#[pyclass(module = "overfly._native", frozen)]
pub struct Outcome(Arc<cli::Outcome>);

impl From<cli::Outcome> for Outcome {
    fn from(outcome: cli::Outcome) -> Self {
        Self(Arc::new(outcome))
    }
}

#[derive(IntoPyObject)]
struct Axis {
    label: String,
    logarithmic: bool,
    categories: Vec<String>,
}

#[derive(IntoPyObject)]
struct Series {
    label: String,
    points: Vec<(f64, f64)>,
    shares: Option<Vec<f64>>,
}

#[derive(IntoPyObject)]
struct Figure {
    title: String,
    x: Axis,
    y: Axis,
    series: Vec<Series>,
}

impl From<report::Figure> for Figure {
    fn from(report::Figure { title, x, y, series }: report::Figure) -> Self {
        let axis = |report::Axis { label, logarithmic, categories }| Axis {
            label,
            logarithmic,
            categories,
        };
        let plain = |report::Series { label, style, points }| {
            let shares = if let Style::Cells(shares) = style { Some(shares) } else { None };
            Series { label, points, shares }
        };
        Self { title, x: axis(x), y: axis(y), series: series.into_iter().map(plain).collect() }
    }
}

#[derive(IntoPyObject)]
struct Prediction {
    /// Native `float64`, output after output.
    outputs: Vec<u8>,
    samples: usize,
    classes: Option<Vec<usize>>,
}

fn format(name: &str) -> PyResult<Format> {
    let names = Vec::from_iter(Format::VARIANTS.iter().map(<&str>::from));
    let place = names.iter().position(|known| *known == name);
    let unknown = || InputError::new_err(format!("`format` is one of {}", names.join(", ")));
    place.map(|place| Format::VARIANTS[place]).ok_or_else(unknown)
}

fn lacks(what: &str) -> PyErr {
    PyTypeError::new_err(format!("this result has no {what}"))
}

fn problem(outcome: &cli::Outcome) -> Option<&Problem> {
    match outcome.product.as_ref()? {
        Product::Kernel(problem) | Product::Network { problem, .. } => Some(problem),
        Product::Run(_) => None,
    }
}

fn npz(arrays: &Arrays) -> PyResult<Vec<u8>> {
    let mut bytes = Cursor::new(Vec::new());
    arrays.write_npz(&mut bytes)?;
    Ok(bytes.into_inner())
}

#[pymethods]
impl Outcome {
    fn verdict(&self) -> &'static str {
        self.0.report.verdict().word()
    }

    fn render(&self, py: Python<'_>, name: &str) -> PyResult<String> {
        let format = format(name)?;
        Ok(py.detach(|| self.0.report.render(format)))
    }

    fn save(&self, py: Python<'_>, path: PathBuf, name: Option<&str>) -> PyResult<()> {
        let format = name.map(format).transpose()?;
        py.detach(|| cli::save(&self.0.report, path, format)).map_err(raise)
    }

    fn figures(&self) -> Vec<Figure> {
        self.0.report.figures.iter().cloned().map(Figure::from).collect()
    }

    fn svg(&self, figure: usize) -> PyResult<String> {
        let figure = self.0.report.figures.get(figure).ok_or_else(|| PyIndexError::new_err(figure));
        Ok(figure?.to_svg())
    }

    /// The trained weights or the simulated states, as an `.npz`.
    fn arrays(&self) -> PyResult<Option<Vec<u8>>> {
        match &self.0.product {
            Some(Product::Run(arrays)) => npz(arrays).map(Some),
            Some(Product::Network { problem, weights }) => {
                npz(&state_arrays(problem.set(), problem.model(), &weights.to_flat())).map(Some)
            }
            Some(Product::Kernel(_)) | None => Ok(None),
        }
    }

    fn features(&self) -> PyResult<Vec<String>> {
        Ok(problem(&self.0).ok_or_else(|| lacks("data"))?.set().feature_names())
    }

    fn labels(&self) -> PyResult<Vec<String>> {
        Ok(problem(&self.0).ok_or_else(|| lacks("data"))?.set().labels().into())
    }

    fn basis(&self, py: Python<'_>) -> PyResult<PackedBasis> {
        let outcome = self.0.clone();
        let basis = supervise::run(py, None, move |_| {
            let Some(problem) = problem(&outcome) else { return Ok(None) };
            Ok(Some(Basis::of(&problem.set().rows(), problem.reduction())?))
        });
        basis?.map(PackedBasis).ok_or_else(|| lacks("kernel"))
    }

    fn predict(&self, py: Python<'_>, samples: Held<'_>) -> PyResult<Prediction> {
        let samples = samples.read()?;
        let outcome = self.0.clone();
        let prediction = supervise::run(py, None, move |_| {
            let Some(Product::Network { problem, weights }) = &outcome.product else {
                return Ok(None);
            };
            let set = samples.into_set(&ReadOptions::default())?;
            Ok(Some(train::predict(problem, weights, set.features())?))
        });
        let train::Prediction { outputs, classes } = prediction?.ok_or_else(|| lacks("network"))?;
        let bytes = outputs.iter().flat_map(|output| output.to_ne_bytes()).collect();
        Ok(Prediction { outputs: bytes, samples: outputs.nrows(), classes })
    }
}
