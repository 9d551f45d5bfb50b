//! Two rows of a run, and the time between them.

use super::predict::{Prediction, Predictor, Span};
use super::row::Row;
use super::{Case, Scheme};
use crate::math::linalg::slices;
use crate::math::ode::Breakdown;

/// The row `from` and a later one, and the time between each pair of rows on the way.
#[derive(Clone)]
pub struct Window {
    pub from: usize,
    pub start: Row,
    pub end: Row,
    pub spans: Vec<Span>,
}

impl Window {
    pub fn new(case: &Case, from: usize, to: usize) -> Self {
        let read = |row| Row::read(case, row).expect("the scan found the row sound");
        if case.interpolates {
            // Only a row that lies on a step is a state of the scheme.
            let is_on_step = |&row: &usize| Span::between(case, 0, row).rest == 0.0;
            let from = (1..=from).rev().find(is_on_step).unwrap_or(0);
            let spans = vec![Span::interpolated(case, from, to)];
            return Self { from, start: read(from), end: read(to), spans };
        }
        let spans = (from..to).map(|row| Span::between(case, row, row + 1)).collect();
        Self { from, start: read(from), end: read(to), spans }
    }

    pub fn steps(&self) -> f64 {
        self.spans.iter().map(|span| span.steps as f64).sum()
    }

    pub fn length(&self) -> f64 {
        self.spans.iter().map(Span::length).sum()
    }

    /// The share by which the length may be off.
    pub fn clock_error(&self) -> f64 {
        self.spans.iter().map(|span| span.error).sum::<f64>() / (self.length() + f64::MIN_POSITIVE)
    }

    pub fn predict(
        &self,
        predictor: &mut Predictor,
        scheme: Option<Scheme>,
    ) -> Result<Prediction, Breakdown> {
        predictor.advance(scheme, predictor.start(&self.start), &self.spans)
    }

    /// The logged end less the predicted one.
    pub fn mismatch(
        &self,
        predictor: &mut Predictor,
        scheme: Option<Scheme>,
    ) -> Result<Vec<f64>, Breakdown> {
        Ok(slices::difference(&self.end.values, &self.predict(predictor, scheme)?.values))
    }
}
