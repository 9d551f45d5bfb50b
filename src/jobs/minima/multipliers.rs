//! Lagrange multipliers μ for the sides of a box, which bound a quadratic on it from below.
//!
//! They raise -½ gᵀ(H + diag μ)⁻¹g - ½ Σ μ r² one at a time, with a shrinking barrier that keeps the
//! matrix positive. This only chooses μ; the bound is then computed from it in intervals.

use super::walls::Walls;
use crate::math::linalg::slices;
use crate::math::matrix::Matrix;

/// After so many sweeps the barrier is a millionth of what it was.
const SWEEPS: usize = 12;
/// The first barrier as a share of the mean multiplier, and each later one as a share of the last.
const BARRIER_SHARE: f64 = 0.3;
/// The first multipliers make each diagonal entry this many times the rest of its row,
const DOMINANCE: f64 = 1.01;
/// and add this share of the entry, so that none starts on its bound,
const INTERIOR: f64 = 1e-3;
/// and this, for a row of zeros.
const LEAST_MULTIPLIER: f64 = 1e-40;
/// The sweeps give up if so many barriers for each weight would not close the gap,
const HOPED_BARRIERS: f64 = 8.0;
/// to within this share of the goal.
const HOPED_SHARE: f64 = 0.1;
/// Any positive multipliers serve a constant bound, and this costs nothing however wide the cell.
const NEGLIGIBLE: f64 = 1e-100;

/// The bits that a multiplier keeps after its first. The bound is flat at the best multipliers, so 3% more
/// costs little, and a certificate packs the few values that are left.
const KEPT_BITS: u32 = 5;

/// Upward, which keeps the matrix positive.
fn shortened(value: f64) -> f64 {
    let dropped = (1 << (f64::MANTISSA_DIGITS - 1 - KEPT_BITS)) - 1;
    if value.is_finite() { f64::from_bits((value.to_bits() + dropped) & !dropped) } else { value }
}

pub struct Multipliers {
    pub values: Vec<f64>,
    /// [-A⁻¹ A⁻¹g; · -gᵀA⁻¹g] for A = H + diag μ, on the unit cube.
    swept: Matrix<f64>,
    row: Vec<f64>,
}

impl Multipliers {
    pub fn new(size: usize) -> Self {
        Self {
            values: vec![0.0; size],
            swept: Matrix::filled(size + 1, size + 1, 0.0),
            row: vec![0.0; size + 1],
        }
    }

    /// Those for a bound without a quadratic.
    pub fn choose_negligible(&mut self, radii: &[f64]) {
        for (value, radius) in self.values.iter_mut().zip(radii) {
            *value = shortened(NEGLIGIBLE / (radius * radius).max(1.0));
        }
    }

    /// Those for `quadratic` = [H | g], improved until its bound passes `goal` or clearly will not.
    /// Those of any `walls` are improved in turn with them.
    pub fn choose(
        &mut self,
        quadratic: &Matrix<f64>,
        radii: &[f64],
        mut walls: Option<&mut Walls>,
        goal: f64,
    ) {
        let size = self.values.len();
        if let Some(walls) = &mut walls {
            walls.start(quadratic);
        }
        self.start(quadratic, radii, walls.as_deref());
        self.invert();
        let mut barrier = BARRIER_SHARE * self.values.iter().sum::<f64>() / size as f64;
        for _ in 0..SWEEPS {
            let of_walls = walls.as_mut().map_or(0.0, |walls| {
                walls.improve(&mut self.swept, radii);
                walls.value().low
            });
            let reached =
                of_walls + 0.5 * (self.swept[(size, size)] - self.values.iter().sum::<f64>());
            let hoped = reached + HOPED_BARRIERS * size as f64 * barrier;
            if reached > goal || hoped < goal - HOPED_SHARE * goal.abs() {
                break;
            }
            (0..size).for_each(|j| self.improve(j, barrier));
            barrier *= BARRIER_SHARE;
        }
        for (value, radius) in self.values.iter_mut().zip(radii) {
            *value = shortened(value.max(0.0) / (radius * radius));
        }
    }

    /// Writes [A g; gᵀ 0] on the unit cube, with multipliers that make A diagonally dominant.
    fn start(&mut self, quadratic: &Matrix<f64>, radii: &[f64], walls: Option<&Walls>) {
        let size = self.values.len();
        for j in 0..size {
            let slope = quadratic[(j, size)] + walls.map_or(0.0, |walls| walls.slope(j).low);
            let scaled = |k: usize| match radii.get(k) {
                Some(radius) => quadratic[(j, k)] * radii[j] * radius,
                None => slope * radii[j],
            };
            let others: f64 = (0..=size).filter(|&k| k != j).map(|k| scaled(k).abs()).sum();
            self.values[j] = (DOMINANCE * others - scaled(j)).max(0.0)
                + INTERIOR * scaled(j).abs()
                + LEAST_MULTIPLIER;
            (0..=size).for_each(|k| self.set_pair(j, k, scaled(k)));
            self.swept[(j, j)] += self.values[j];
        }
        self.swept[(size, size)] = 0.0;
    }

    /// Applies the sweep operator to each pivot of A.
    fn invert(&mut self) {
        let size = self.values.len();
        for j in 0..size {
            let pivot = self.swept[(j, j)].recip();
            self.add_outer_product(j, -pivot);
            (0..=size).for_each(|k| self.set_pair(j, k, self.row[k] * pivot));
            self.swept[(j, j)] = -pivot;
        }
    }

    /// Moves one multiplier to its best value, and the inverse with it by Sherman and Morrison's formula.
    #[inline]
    fn improve(&mut self, j: usize, barrier: f64) {
        let own = -self.swept[(j, j)];
        let step = self.swept[(j, self.values.len())];
        let growth = 0.5 * (barrier * own + ((barrier * own).powi(2) + 4.0 * step * step).sqrt());
        let change = ((growth - 1.0) / own).max(-self.values[j]);
        self.add_outer_product(j, change / (1.0 + change * own));
        self.values[j] += change;
    }

    #[inline]
    fn set_pair(&mut self, j: usize, k: usize, value: f64) {
        self.swept[(j, k)] = value;
        self.swept[(k, j)] = value;
    }

    /// Adds `factor` times the outer product of row `j` with itself, and leaves that row's copy in `row`.
    #[inline]
    fn add_outer_product(&mut self, j: usize, factor: f64) {
        self.row.copy_from_slice(self.swept.row(j));
        for (k, entry) in self.row.iter().enumerate() {
            slices::add_scaled(self.swept.row_mut(k), &(factor * entry), &self.row);
        }
    }
}
