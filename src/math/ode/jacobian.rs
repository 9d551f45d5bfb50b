//! Solves (I - gain · J) x = b, where J is known only through differences of the field.
//!
//! Everything is in units of the state's scales.

use super::control::Counted;
use super::{Breakdown, System, finite};
use crate::math::linalg::krylov::Krylov;
use crate::math::linalg::linear::Factors;
use crate::math::linalg::slices;
use crate::math::matrix::Matrix;

/// Up to this dimension J is formed and factored. Past it, the few directions that are stiff cost less:
/// on raw breast_cancer the two ways are level at 31 weights, and at 129 the factor takes twice as long.
const MOST_DENSE: usize = 40;
/// √ε, where the rounding and the truncation of a difference are equal.
const NUDGE: f64 = 1.5e-8;

/// The state at which the field is differenced.
#[derive(Clone, Debug, Default)]
struct Base {
    time: f64,
    state: Vec<f64>,
    velocity: Vec<f64>,
    scales: Vec<f64>,
    nudged: Vec<f64>,
}

impl Base {
    /// Writes J · `direction`.
    fn product(
        &mut self,
        system: &mut Counted,
        direction: &[f64],
        out: &mut [f64],
    ) -> Result<(), Breakdown> {
        let nudge = NUDGE / slices::max_norm(direction);
        slices::assign(&mut self.nudged, direction, &self.scales, |entry, scale| {
            nudge * entry * scale
        });
        slices::add_scaled(&mut self.nudged, &1.0, &self.state);
        system.stiff_part(&self.time, &self.nudged, out)?;
        slices::add_scaled(out, &-1.0, &self.velocity);
        slices::update(out, &self.scales, |entry, scale| *entry /= nudge * scale);
        finite(out)
    }
}

#[derive(Clone, Debug)]
enum Solver {
    Dense { columns: Matrix<f64>, factors: Option<Factors> },
    MatrixFree(Krylov),
}

/// The Jacobian at one state, and a solver for one gain.
#[derive(Clone, Debug)]
pub(super) struct Jacobian {
    base: Base,
    gain: f64,
    solver: Solver,
}

impl Jacobian {
    pub fn new(dimension: usize) -> Self {
        let solver = if dimension <= MOST_DENSE {
            Solver::Dense { columns: Matrix::filled(dimension, dimension, 0.0), factors: None }
        } else {
            Solver::MatrixFree(Krylov::new(dimension))
        };
        Self { base: Base::default(), gain: 0.0, solver }
    }

    pub fn gain(&self) -> f64 {
        self.gain
    }

    /// Whether a new gain costs as much as a new Jacobian.
    pub fn is_matrix_free(&self) -> bool {
        matches!(self.solver, Solver::MatrixFree(_))
    }

    /// The evaluations of the field that have gone into it.
    pub fn evaluations(&self) -> usize {
        match &self.solver {
            Solver::Dense { columns, .. } => columns.rows(),
            Solver::MatrixFree(krylov) => krylov.directions(),
        }
    }

    /// Becomes the Jacobian at this state. A gain must be set afterwards.
    pub fn take(
        &mut self,
        system: &mut Counted,
        time: f64,
        state: &[f64],
        scales: &[f64],
    ) -> Result<(), Breakdown> {
        let mut velocity = state.to_vec();
        system.stiff_part(&time, state, &mut velocity)?;
        self.base = Base {
            time,
            state: state.into(),
            velocity,
            scales: scales.into(),
            nudged: state.into(),
        };
        if let Solver::Dense { columns, .. } = &mut self.solver {
            let mut direction = vec![0.0; state.len()];
            for index in 0..state.len() {
                direction[index] = 1.0;
                self.base.product(system, &direction, columns.row_mut(index))?;
                direction[index] = 0.0;
            }
        }
        Ok(())
    }

    /// Whether the matrix with this gain can be solved with.
    pub fn set_gain(&mut self, gain: f64) -> bool {
        self.gain = gain;
        match &mut self.solver {
            Solver::Dense { columns, factors } => {
                let entry = |row, col| f64::from(row == col) - gain * columns[(col, row)];
                *factors = Factors::of(Matrix::from_fn(columns.rows(), columns.rows(), entry));
                factors.is_some()
            }
            Solver::MatrixFree(krylov) => {
                krylov.forget();
                true
            }
        }
    }

    /// Turns b into x, and says whether the residual is within `accuracy`.
    pub fn solve(
        &mut self,
        system: &mut Counted,
        values: &mut [f64],
        accuracy: f64,
    ) -> Result<bool, Breakdown> {
        let Self { base, gain, solver } = self;
        slices::update(values, &base.scales, |value, scale| *value /= scale);
        let is_solved = match solver {
            Solver::Dense { factors, .. } => {
                factors.as_ref().map(|factors| factors.solve(values)).is_some()
            }
            Solver::MatrixFree(krylov) => krylov.solve(values, accuracy, |direction, image| {
                base.product(system, direction, image)?;
                slices::update(image, direction, |image, entry| *image = entry - *gain * *image);
                Ok(())
            })?,
        };
        slices::multiply(values, &base.scales);
        Ok(is_solved)
    }
}
