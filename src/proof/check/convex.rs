//! The global minimum of a perceptron under `bce` or `cross-entropy`, or that it has none.

use super::doubles::Doubles;
use super::finding::Statement;
use super::interval::Interval;
use super::kernel;
use super::model::{Model, Term};
use super::read::{Set, Stop, exact, integer, within};
use super::regression::Regression;
use super::rejection::{Checked, Rejection, ensure};
use crate::proof::certificate::{ConvexMinimum, Separation};
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{One, Signed, Zero};
use std::ops::Range;

/// A softmax over the logits of these outputs, and under `bce` over a logit of 0 as well.
struct Softmax {
    outputs: Range<usize>,
    /// For each sample, the target of each class.
    targets: Vec<Vec<BigRational>>,
}

/// The softmaxes whose cross-entropies add up to E.
fn softmaxes(set: &Set, model: &Model) -> Checked<Vec<Softmax>> {
    ensure!(model.activations(0).is_ok(), Rejection::NotConvex);
    let softmax = |outputs: Range<usize>| {
        let row = |sample| {
            let mut row: Vec<_> =
                set.targets[outputs.clone()].iter().map(|column| column.value(sample)).collect();
            row.extend(model.term.map(|_| BigRational::one() - &row[0]));
            row
        };
        Softmax { targets: (0..set.samples).map(row).collect(), outputs }
    };
    let all: Vec<Softmax> = match model.term {
        None => vec![softmax(0..set.targets.len())],
        Some(Term::Bce) => {
            (0..set.targets.len()).map(|output| softmax(output..output + 1)).collect()
        }
        Some(_) => return Err(Rejection::NotConvex),
    };
    let is_negative = |softmax: &Softmax| softmax.targets.iter().flatten().any(Signed::is_negative);
    ensure!(!all.iter().any(is_negative), Rejection::NotConvex);
    Ok(all)
}

pub fn check_separation(
    set: &Set,
    model: &Model,
    claim: &Separation,
    stop: Stop,
) -> Checked<Statement> {
    let all = softmaxes(set, model)?;
    let inputs = set.features.len();
    ensure!(model.decay.is_zero(), Rejection::Decays);
    ensure!(claim.direction.len() == inputs * set.targets.len(), Rejection::Layers);
    let direction =
        claim.direction.iter().map(|text| integer(text)).collect::<Result<Vec<_>, _>>()?;
    let mut is_strict = false;
    for Softmax { outputs, targets } in &all {
        for (sample, targets) in targets.iter().enumerate().take_while(|_| !stop()) {
            let gain = |output: usize| -> BigInt {
                let terms = set.features.iter().zip(&direction[output * inputs..]);
                terms.map(|(feature, weight)| &feature.integers[sample] * weight).sum()
            };
            let mut gains: Vec<BigInt> = outputs.clone().map(gain).collect();
            gains.resize(targets.len(), BigInt::ZERO);
            for (own, _) in gains.iter().zip(targets).filter(|(_, target)| target.is_positive()) {
                ensure!(gains.iter().all(|other| own >= other), Rejection::Margin(sample));
                is_strict |= gains.iter().any(|other| own > other);
            }
        }
    }
    ensure!(is_strict, Rejection::OnlyTies);
    Ok(Statement::Separable)
}

pub fn check_minimum(
    set: &Set,
    model: &Model,
    claim: &ConvexMinimum,
    stop: Stop,
) -> Checked<Statement> {
    let all = softmaxes(set, model)?;
    let inputs = set.features.len();
    let decays = model.decay.is_positive();
    ensure!(claim.best.len() == inputs * set.targets.len(), Rejection::Layers);
    ensure!(decays || claim.shifts.len() == all.len(), Rejection::PointSizes);
    // Without decay, E takes all its values on the independent features, and with one class's logit fixed.
    let mut moving: Vec<usize> = (0..inputs).collect();
    if let Some(reduction) = &claim.reduction {
        kernel::check(set, reduction, stop)?;
        moving.retain(|feature| reduction.features.contains(feature));
    }
    let bits = f64::MANTISSA_DIGITS;
    let enclose = |value: &BigRational| Doubles::around(&Interval::of(value, bits));
    let rows = set.rows(&(0..inputs).collect::<Vec<_>>(), bits)?;
    let samples: Vec<Vec<Doubles>> =
        rows.into_iter().map(|row| row.in_doubles().features).collect();
    let decay = enclose(&model.decay);
    let factor = enclose(&model.factor);
    let mut least = Doubles::default();
    for (index, Softmax { outputs, targets }) in all.iter().enumerate().take_while(|_| !stop()) {
        let weights = &claim.best[outputs.start * inputs..outputs.end * inputs];
        let scaled = |row: &Vec<BigRational>| row.iter().map(|p| enclose(p) * factor).collect();
        let at = Regression::at(&samples, targets.iter().map(scaled).collect(), weights, decay);
        let depth = match decays {
            true => Some(at.depth_by_decay(decay)),
            false => at.depth_by_curvature(&moving, claim.shifts[index], stop),
        };
        let depth = depth.ok_or(Rejection::Existence)?;
        least = least + at.cost - depth * Doubles { low: 0.0, high: 1.0 };
    }
    ensure!(within(&least.to_interval(), &claim.cost)?, Rejection::Infimum);
    let width = exact(&claim.cost[1])? - exact(&claim.cost[0])?;
    ensure!(
        claim.gap.as_deref().map(exact).transpose()?.is_none_or(|gap| width <= gap),
        Rejection::Gap
    );
    Ok(Statement::ConvexMinimum { cost: claim.cost.clone(), gap: claim.gap.clone() })
}
