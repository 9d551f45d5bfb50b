//! A change of variables w = M y, in which the leaves of a box may lie.

use super::interval::{Interval, dot, sum};
use super::read::Sample;
use super::rejection::{Checked, Rejection, ensure};
use crate::proof::certificate::Axes;

/// Elimination can lose a bit for each of 64 weights, and nearly dependent features cancel.
pub const BITS: u32 = 256;

fn enclosed(row: &[f64]) -> Vec<Interval> {
    row.iter().map(|&entry| Interval::float(entry, BITS)).collect()
}

/// That all weights within ±`limits` are M y for some y within ±`axes.sides`.
pub fn require_cover(Axes { matrix, sides }: &Axes, limits: &[f64]) -> Checked {
    let size = limits.len();
    let fits = |row: &Vec<f64>| row.len() == size && row.iter().all(|entry| entry.is_finite());
    ensure!(matrix.len() == size && matrix.iter().all(fits), Rejection::SingularAxes);
    ensure!(fits(sides), Rejection::NarrowLeaves);
    // Gauss and Jordan's method turns [M | diag(limits)] into [I | M⁻¹ diag(limits)].
    let augmented = |(j, row): (usize, &Vec<f64>)| {
        let mut row = row.clone();
        row.extend((0..size).map(|k| if k == j { limits[j] } else { 0.0 }));
        enclosed(&row)
    };
    let mut system: Vec<Vec<Interval>> = matrix.iter().enumerate().map(augmented).collect();
    for j in 0..size {
        ensure!(system[j][j].sign().is_some(), Rejection::SingularAxes);
        let inverse = system[j][j].reciprocal();
        let pivot: Vec<Interval> = system[j].iter().map(|entry| entry * &inverse).collect();
        for row in &mut system {
            let factor = row[j].clone();
            row.iter_mut().zip(&pivot).for_each(|(own, other)| *own = &*own - &(&factor * other));
        }
        system[j] = pivot;
    }
    let reach = |row: &[Interval]| sum(row[size..].iter().map(Interval::either_way));
    ensure!(
        system.iter().zip(sides).all(|(row, &side)| reach(row).high <= side),
        Rejection::NarrowLeaves
    );
    Ok(())
}

/// Gives each sample the features Mᵀa, which have at y the logit that a has at M y.
pub fn transform(axes: &Axes, rows: &mut [Sample]) {
    let matrix: Vec<Vec<Interval>> = axes.matrix.iter().map(|row| enclosed(row)).collect();
    for Sample { features, .. } in rows {
        let along = |axis: usize| dot(&*features, matrix.iter().map(|row| &row[axis]));
        *features = (0..matrix.len()).map(along).collect();
    }
}
