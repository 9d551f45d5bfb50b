//! Newton's iteration for an implicit step, with a Jacobian that is kept while it serves.

use super::control::Counted;
use super::jacobian::Jacobian;
use super::{Breakdown, System};
use crate::math::linalg::slices;

const MOST_ITERATIONS: usize = 4;
/// The error that the iteration may leave, as a share of the step's tolerance. The differences magnify it,
/// and at 0.3 the error estimates that follow cost half as many steps again.
const NEWTON_SHARE: f64 = 0.05;
/// The share of that which a linear solve may leave. So small a change says nothing of the rate.
const LINEAR_SHARE: f64 = 0.2;
/// An iteration that contracts by less than this has failed.
const SLOWEST_RATE: f64 = 0.9;
/// A measured rate is trusted for so many steps, and never as less than this.
const RATE_STEPS: usize = 8;
const LEAST_RATE: f64 = 0.05;
/// A matrix serves for gains within this factor of its own.
const GAIN_RANGE: f64 = 1.1;
/// Once the gain has grown by this factor, the flow has slowed and its Jacobian is another. One that
/// is too stiff would make every change look converged.
const STALE_GROWTH: f64 = 30.0;

/// d + past = gain · f(time, predicted + d), to be solved for d.
#[derive(Clone, Debug)]
pub(super) struct Equation {
    pub time: f64,
    pub gain: f64,
    pub predicted: Vec<f64>,
    pub past: Vec<f64>,
    /// The size against which each entry is measured.
    pub scales: Vec<f64>,
}

impl Equation {
    pub fn new(dimension: usize) -> Self {
        let zeros = || vec![0.0; dimension];
        Self { time: 0.0, gain: 0.0, predicted: zeros(), past: zeros(), scales: zeros() }
    }

    /// The largest entry of a change, each over its scale.
    pub fn size(&self, change: &[f64]) -> f64 {
        slices::largest(change.iter().zip(&self.scales).map(|(change, scale)| change.abs() / scale))
    }
}

/// Solves the equations of one run.
#[derive(Clone, Debug)]
pub(super) struct Corrector {
    accuracy: f64,
    jacobian: Jacobian,
    /// The gain when the Jacobian was taken, which is 0 before the first.
    first_gain: f64,
    /// Iterations since then that a fresh Jacobian would have saved.
    wasted: usize,
    rate: f64,
    /// The steps for which `rate` is still trusted.
    trusted: usize,
    correction: Vec<f64>,
    state: Vec<f64>,
    change: Vec<f64>,
}

impl Corrector {
    pub fn new(dimension: usize, tolerance: f64) -> Self {
        Self {
            accuracy: NEWTON_SHARE * tolerance,
            jacobian: Jacobian::new(dimension),
            first_gain: 0.0,
            wasted: 0,
            rate: 0.0,
            trusted: 0,
            correction: vec![0.0; dimension],
            state: vec![0.0; dimension],
            change: vec![0.0; dimension],
        }
    }

    /// The d of the last equation that was solved.
    pub fn correction(&self) -> &[f64] {
        &self.correction
    }

    /// Whether the iteration converged, at the latest with a fresh Jacobian.
    pub fn solve(&mut self, system: &mut Counted, equation: &Equation) -> Result<bool, Breakdown> {
        let ratio = equation.gain / self.jacobian.gain();
        let fits = (GAIN_RANGE.recip()..=GAIN_RANGE).contains(&ratio);
        let is_stale = equation.gain > STALE_GROWTH * self.first_gain
            || self.wasted > self.jacobian.evaluations()
            || !fits && self.jacobian.is_matrix_free();
        if !is_stale && (fits || self.set_gain(equation.gain)) && self.iterate(system, equation)? {
            return Ok(true);
        }
        // A breakdown may leave half a Jacobian.
        self.first_gain = 0.0;
        self.jacobian.take(system, equation.time, &equation.predicted, &equation.scales)?;
        self.first_gain = equation.gain;
        self.wasted = 0;
        Ok(self.set_gain(equation.gain) && self.iterate(system, equation)?)
    }

    fn set_gain(&mut self, gain: f64) -> bool {
        self.trusted = 0;
        self.jacobian.set_gain(gain)
    }

    fn iterate(&mut self, system: &mut Counted, equation: &Equation) -> Result<bool, Breakdown> {
        self.correction.fill(0.0);
        self.state.copy_from_slice(&equation.predicted);
        self.trusted = self.trusted.saturating_sub(1);
        let mut last_size = None;
        for iteration in 0..MOST_ITERATIONS {
            let Some(size) = self.improve(system, equation)? else { return Ok(false) };
            let is_negligible = size <= LINEAR_SHARE * self.accuracy;
            if let Some(last_size) = last_size {
                self.rate = f64::max(size / last_size, LEAST_RATE);
                self.trusted = if self.rate < SLOWEST_RATE { RATE_STEPS } else { 0 };
            }
            // The changes to come are a geometric series.
            let is_near = self.trusted > 0 && size * self.rate <= (1.0 - self.rate) * self.accuracy;
            if is_negligible || is_near {
                return system.admit(&self.state).map(|()| true);
            }
            if iteration > 0 && self.trusted == 0 {
                break;
            }
            self.wasted += iteration.min(1);
            last_size = Some(size);
        }
        Ok(false)
    }

    /// One iteration. Returns the size of its change, unless that is not to be had.
    fn improve(
        &mut self,
        system: &mut Counted,
        equation: &Equation,
    ) -> Result<Option<f64>, Breakdown> {
        system.velocity(&equation.time, &self.state, &mut self.change)?;
        // A matrix for another gain is right for slow modes and off by the ratio for fast ones.
        let balance = 2.0 / (1.0 + equation.gain / self.jacobian.gain());
        for ((change, past), correction) in
            self.change.iter_mut().zip(&equation.past).zip(&self.correction)
        {
            *change = balance * (equation.gain * *change - past - correction);
        }
        if !self.jacobian.solve(system, &mut self.change, LINEAR_SHARE * self.accuracy)? {
            return Ok(None);
        }
        slices::add_scaled(&mut self.correction, &1.0, &self.change);
        slices::assign(&mut self.state, &equation.predicted, &self.correction, |y, d| y + d);
        Ok(Some(equation.size(&self.change)).filter(|size| size.is_finite()))
    }
}
