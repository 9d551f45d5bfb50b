//! Finds the hidden units whose outputs are nearly the same.

use crate::math::matrix::Matrix;

/// A neighbour at d radii adds exp(-4 d²) to a unit's density, as in subtractive clustering.
const DENSITY_DECAY: f64 = 4.0;
/// Densities are compared to nine places, so that ties go to the lowest number on every processor.
const DENSITY_RESOLUTION: f64 = 1e9;

/// Groups of at least two units within `radius`, in rms over the samples, of the one densest in
/// neighbours. `outputs` has a row for each unit.
pub fn groups(outputs: &Matrix<f64>, radius: f64) -> Vec<Vec<usize>> {
    let units = outputs.rows();
    let squared_distances = Matrix::from_fn(units, units, |i, j| {
        let squares = outputs.row(i).iter().zip(outputs.row(j)).map(|(a, b)| (a - b) * (a - b));
        squares.sum::<f64>() / (outputs.cols() as f64 * radius * radius)
    });
    let closeness = squared_distances.map(|square| (-DENSITY_DECAY * square).exp());
    let density = |unit: usize, among: &[usize]| {
        let sum: f64 = among.iter().map(|&other| closeness[(unit, other)]).sum();
        (DENSITY_RESOLUTION * sum).round() as i64
    };
    let mut left: Vec<usize> = (0..units).collect();
    let mut groups = Vec::new();
    while let Some(centre) = left.iter().copied().rev().max_by_key(|&unit| density(unit, &left)) {
        let is_near =
            |unit: &mut usize| *unit == centre || squared_distances[(centre, *unit)] <= 1.0;
        let group: Vec<usize> = left.extract_if(.., is_near).collect();
        if group.len() > 1 {
            groups.push(group);
        }
    }
    groups
}
