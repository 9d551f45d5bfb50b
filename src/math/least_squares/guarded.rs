//! Weighted least squares in `f64`, by the cheapest of three methods that can vouch for its answer.
//!
//! 1. Iterative refinement, at O(N r) a pass, while a unit's weights are near those of its last
//!    factorisation.
//! 2. Otherwise the normal equations, at O(N r²).
//! 3. If their pivots show that digits were lost, the pivoted QR of [`Staircase`].

use super::refinement::{Refinement, USUAL_PASSES};
use super::{Fit, NormalEquations, Staircase, Unit};
use crate::math::linalg::Tiled;
use crate::math::linalg::linear::{factor_symmetric, substitute_back};

/// The basis is orthonormal, so the spread of the pivots measures what the weights cost in digits.
const PIVOT_SPREAD: f64 = 1e4;
/// Below this, squared slopes begin to underflow.
const LEAST_PIVOT: f64 = 1e-200;
/// Forming the equations costs as much as one refinement pass for every so many rows of the basis.
const ROWS_PER_PASS: usize = 4;
/// A unit that is saturated stays so, and for so many solves the normal equations are not tried again.
const SATURATED_SOLVES: u8 = 15;

/// The solver that [`Problem::flow`](crate::flow::Problem::flow) uses.
#[derive(Clone, Debug, Default)]
pub struct Guarded {
    direct: NormalEquations<f64>,
    staircase: Staircase,
    refinement: Option<Refinement>,
    /// For each unit, the solves that still go straight to the staircase.
    saturated: Vec<u8>,
}

impl Guarded {
    /// Solves the unit of this index afresh, and says whether that left a factor in `direct`.
    #[inline(always)]
    fn solve_afresh(
        &mut self,
        basis: &Tiled<f64>,
        index: usize,
        unit: &Unit<f64>,
        coordinates: &mut [f64],
    ) -> Option<bool> {
        if self.saturated[index] > 0 {
            self.saturated[index] -= 1;
        } else if self.solve_directly(basis, unit, coordinates) {
            return Some(true);
        } else {
            self.saturated[index] = SATURATED_SOLVES;
        }
        self.staircase.solve(basis, unit, coordinates).map(|()| false)
    }

    /// Whether the normal equations could be trusted.
    #[inline(always)]
    fn solve_directly(
        &mut self,
        basis: &Tiled<f64>,
        unit: &Unit<f64>,
        coordinates: &mut [f64],
    ) -> bool {
        self.direct.form(basis, unit);
        let system = &mut self.direct.system;
        let rank = basis.rows();
        let least =
            (0..rank).fold(LEAST_PIVOT, |least, i| least.max(system[(i, i)] / PIVOT_SPREAD));
        let sound = factor_symmetric(system, coordinates).is_some()
            && (0..rank).all(|i| system[(i, i)] >= least);
        if sound {
            substitute_back(system, coordinates);
        }
        sound
    }
}

impl Fit<f64> for Guarded {
    #[inline]
    fn solve(
        &mut self,
        basis: &Tiled<f64>,
        unit: &Unit<f64>,
        coordinates: &mut [f64],
    ) -> Option<()> {
        if self.solve_directly(basis, unit, coordinates) {
            Some(())
        } else {
            self.staircase.solve(basis, unit, coordinates)
        }
    }

    fn solve_all(
        &mut self,
        basis: &Tiled<f64>,
        units: &Unit<f64>,
        coordinates: &mut [f64],
    ) -> Option<()> {
        let rank = basis.rows();
        let samples = basis.samples();
        let passes = rank / ROWS_PER_PASS;
        let count = coordinates.len() / rank;
        self.saturated.resize(count, 0);
        if passes <= USUAL_PASSES {
            for (index, own) in coordinates.chunks_mut(rank).enumerate() {
                self.solve_afresh(basis, index, &units.part(index..index + 1, samples), own)?;
            }
            return Some(());
        }
        let mut refinement =
            self.refinement.take().unwrap_or_else(|| Refinement::new(basis, count));
        refinement.refine(basis, units, passes);
        for (index, preconditioner) in refinement.units.iter_mut().enumerate() {
            if preconditioner.is_solved() {
                continue;
            }
            let unit = units.part(index..index + 1, samples);
            let own = refinement.coordinates.row_mut(index);
            if self.solve_afresh(basis, index, &unit, own)? {
                preconditioner.renew(unit.slopes, &self.direct.system, passes);
            } else {
                preconditioner.discard();
            }
        }
        coordinates.copy_from_slice(refinement.coordinates.values());
        self.refinement = Some(refinement);
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Random;
    use crate::math::linalg::slices;
    use rug::Float;

    /// The states move by ever more, so that each of the three methods gets its turn.
    #[test]
    fn every_method_equals_the_plain_equations_in_mpfr() {
        crate::math::simd::tests::on_each_level(|| {
            let mut random = Random::new(0, 0);
            let rank = 21;
            let samples = 45;
            let bits = 1000;
            let q = nalgebra::DMatrix::from_fn(samples, rank, |_, _| random.normal()).qr().q();
            let basis = Tiled::from_fn(rank, samples, |row, sample| q[(sample, row)]);
            let precise = Tiled::from_fn(rank, samples, |row, sample| {
                Float::with_val(bits, q[(sample, row)])
            });
            let tail = super::super::Tail { offset: 0.0, rate: 1.0 };
            let mut solver = Guarded::default();
            let mut logits = vec![0.0; samples];
            for size in [1.0, 1e-9, 1e-6, 1e-6, 1e-3, 0.01, 1.0, 50.0] {
                logits.iter_mut().for_each(|z| *z += size * random.normal());
                let slopes: Vec<f64> =
                    logits.iter().map(|z| crate::math::number::Sigmoid::sigmoid(z).1).collect();
                let [z, w] = [&logits, &slopes].map(|values| {
                    values.iter().map(|x| Float::with_val(bits, x)).collect::<Vec<_>>()
                });
                let mut found = vec![0.0; rank];
                let mut exact = vec![Float::new(bits); rank];
                solver
                    .solve_all(
                        &basis,
                        &Unit { logits: &logits, slopes: &slopes, tail, values: &logits },
                        &mut found,
                    )
                    .unwrap();
                NormalEquations::default()
                    .solve(&precise, &Unit { logits: &z, slopes: &w, tail, values: &z }, &mut exact)
                    .unwrap();
                let exact: Vec<f64> = exact.iter().map(Float::to_f64).collect();
                assert!(
                    slices::max_distance(&found, &exact) < 1e-12 * slices::norm(&exact),
                    "{size}"
                );
            }
        });
    }
}
