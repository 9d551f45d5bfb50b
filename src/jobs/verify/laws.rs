//! The laws of the weights, at an exact state.

use crate::base::random::Random;
use crate::dynamics::Problem;
use crate::math::linalg::{Tiled, linear, slices};
use crate::math::matrix::{Matrix, View, Write};
use crate::math::number::{Dual, Modular, Modulus, Ring};
use crate::model::{Law, LawKind, Model};

/// A v with vᵀD = 0: random at the dependent features, and solved for at the others. `None` if the
/// prime divides the determinant of the block.
pub fn random_null_vector(
    problem: &Problem,
    features: &Tiled<Modular>,
    modulus: Modulus,
    random: &mut Random,
) -> Option<Vec<Modular>> {
    let pivots = problem.reduction().pivots();
    let kept = problem.reduction().features();
    let zero = Modular::from_integer(0, &modulus);
    if kept.len() == features.rows() {
        return Some(vec![zero; features.rows()]);
    }
    let mut vector: Vec<Modular> = (0..features.rows()).map(|_| modulus.random(random)).collect();
    kept.iter().for_each(|&feature| vector[feature] = zero);
    let image = image(features, &vector, zero);
    let entry = |row: usize, col| {
        kept.get(col).map_or(-image[pivots[row]], |&feature| *features.at(feature, pivots[row]))
    };
    let mut solution = vec![zero; kept.len()];
    linear::solve(&mut Matrix::from_fn(kept.len(), kept.len() + 1, entry), &mut solution)?;
    kept.iter().zip(solution).for_each(|(&feature, value)| vector[feature] = value);
    Some(vector)
}

/// vᵀD.
fn image(features: &Tiled<Modular>, vector: &[Modular], zero: Modular) -> Vec<Modular> {
    let mut image = vec![zero; features.samples()];
    features.combine(View::of_row(vector), &mut image, Write::Set);
    image
}

/// Whether θ' + λθ meets the law's constraint, which is to say that its quantities fall as they should.
pub fn is_kept(
    model: &Model,
    law: Law,
    features: &Tiled<Modular>,
    null_vector: &[Modular],
    moving: &[Dual<Modular>],
    modulus: Modulus,
) -> bool {
    let zero = Modular::from_integer(0, &modulus);
    let decay = Modular::from_ratio(&model.exact_decay(), &modulus);
    let weights: Vec<Modular> = moving.iter().map(|weight| weight.value).collect();
    let change: Vec<Modular> =
        moving.iter().map(|weight| decay * &weight.value + &weight.rate).collect();
    let vanishes = |values: Vec<Modular>| values.iter().all(|value| *value == zero);
    match law.kind {
        LawKind::NullSpace => {
            let along = |unit: &[Modular]| {
                let mut sum = zero;
                slices::add_dot(&mut sum, unit, null_vector);
                sum
            };
            let units = change[model.shape().first().weights.clone()].chunks(features.rows());
            vanishes(image(features, null_vector, zero)) && vanishes(units.map(along).collect())
        }
        LawKind::Balance => {
            let sides = model.balance(law.layer, &weights, &change, &zero);
            sides.incoming == sides.outgoing
        }
        LawKind::SoftmaxSum => vanishes(model.row_sums(&change, &zero)),
    }
}
