//! The computations that show the errata.

use super::errata::Erratum;
use super::escapes::Escape;
use super::printed::{BITS, Quantity};
use super::runs::{Overfly, backpropagation, broke_down, outputs_at};
use super::section_5::Figures;
use crate::base::error::Result;
use crate::dynamics::{Chart, Problem};
use crate::math::exact::Basis;
use crate::math::linalg::slices;
use crate::math::number::{Dual, Field, IntervalMp, Ring, Sigmoid, ratio};
use crate::math::ode::{self, Adaptive, System};
use crate::model::{Column, First, TrainingSet};
use num_rational::BigRational;
use num_traits::Signed;

/// All errata, in the paper's order.
pub fn errata(problem: &Problem, figures: &Figures, escapes: &[Escape]) -> Result<Vec<Erratum>> {
    let pair = constant_feature(&[ratio(3, 4), ratio(1, 4)])?;
    let samples = problem.set().samples();
    let integrals = problem.integrals();
    let targets = &problem.set().targets()[0];
    let negative = (0..samples).filter(|&sample| targets.value(sample).is_negative()).count();
    Ok(vec![
        Erratum::LeavingOrbits,
        flat_valley(),
        cost_above_one()?,
        Erratum::IntegralCount { actual: integrals, printed: samples - integrals },
        Erratum::LemmaProofs,
        Erratum::BasisShape { samples, integrals },
        determinant(&pair)?,
        Erratum::InvariantCube,
        decay_rate(problem)?,
        cost_rises(&pair),
        targets_move(&pair),
        euler_errors(problem)?,
        Erratum::HiddenLayerNotation,
        integrals_vanish(problem)?,
        Erratum::MissingHalf,
        Erratum::MiddleSign,
        Erratum::NegativeTargets { negative, samples },
        Erratum::Start {
            start: figures.start.clone(),
            from_print: figures.get(Quantity::PrintedStartEnd).value,
            from_three: figures.get(Quantity::OverflyEnd).value,
        },
        Erratum::MixedRounding {
            truncated: figures.get(Quantity::GlobalMinimum).clone(),
            rounded: figures.get(Quantity::OverflyEnd).clone(),
        },
        Erratum::AdvisedRates(escapes.into()),
    ])
}

/// The perceptron with D = (1 … 1) and these targets.
fn constant_feature(targets: &[BigRational]) -> Result<Problem> {
    let feature = Column::of_integers("x", vec![1; targets.len()]);
    Problem::new(TrainingSet::new(vec![feature], vec![Column::of_ratios("p", targets)?])?, &[])
}

fn enclosed(values: &[BigRational]) -> Vec<IntervalMp> {
    values.iter().map(|value| IntervalMp::from_ratio(value, &BITS)).collect()
}

fn whole_line() -> IntervalMp {
    IntervalMp::between(None, None, BITS)
}

/// The observer's M' at these outputs; the whole line where it is not defined.
fn velocity(problem: &Problem, k: &BigRational, outputs: &[IntervalMp]) -> Vec<IntervalMp> {
    let mut flow = problem.flow_over(Chart::Outputs, Some(IntervalMp::from_ratio(k, &BITS)), &BITS);
    let mut out = outputs.to_vec();
    let defined = flow.velocity(&IntervalMp::from_integer(0, &BITS), outputs, &mut out);
    defined.map_or(vec![whole_line(); outputs.len()], |()| out)
}

fn dot(a: &[IntervalMp], b: &[IntervalMp]) -> IntervalMp {
    let mut sum = IntervalMp::from_integer(0, &BITS);
    slices::add_dot(&mut sum, a, b);
    sum
}

fn flat_valley() -> Erratum {
    let cost = |x: Dual<BigRational>, _y: Dual<BigRational>| x.clone() * &x;
    let slope = |along_x: i64, along_y: i64| {
        let x = Dual::new(ratio(0, 1), ratio(along_x, 1));
        let y = Dual::new(ratio(1, 1000), ratio(along_y, 1));
        cost(x, y).rate
    };
    Erratum::Stability { gradient: [slope(1, 0), slope(0, 1)] }
}

fn cost_above_one() -> Result<Erratum> {
    let outputs = enclosed(&vec![ratio(99, 100); 3]);
    let mut network = constant_feature(&vec![ratio(1, 100); 3])?.network_over::<IntervalMp>(&BITS);
    Ok(Erratum::CostRange {
        cost: network.cost(First::Outputs { outputs: &outputs, slopes: &outputs }, &[]),
    })
}

/// With two samples R is a single number.
fn determinant(pair: &Problem) -> Result<Erratum> {
    let theta = Basis::of(&pair.set().rows(), pair.reduction())?.vector(0);
    let slope = ratio(1, 2) * ratio(1, 2);
    let row = [0, 1].map(|sample| pair.set().features()[0].value(sample));
    let squares = |values: &[BigRational], factor: &BigRational| {
        values.iter().map(|value| (value * factor).pow(2)).sum::<BigRational>()
    };
    let actual = squares(&theta, &slope.recip());
    let printed = squares(&theta, &ratio(1, 1)) / slope.pow(4);
    let corrected = &printed * squares(&row, &slope) / squares(&row, &ratio(1, 1));
    Ok(Erratum::Determinant { actual, printed, corrected })
}

/// (r²)' / r² = 2 H·H' / H·H, with H in the echelon basis.
fn decay_rate(problem: &Problem) -> Result<Erratum> {
    let basis = Basis::of(&problem.set().rows(), problem.reduction())?;
    let k = Overfly::of_paper().k;
    let outputs = enclosed(&[1, 2, 4, 6, 7].map(|eighths| ratio(eighths, 8)));
    let moving = outputs
        .iter()
        .zip(velocity(problem, &k, &outputs))
        .map(|(output, rate)| Dual::new(output.clone(), rate).logit());
    let (logits, rates): (Vec<_>, Vec<_>) = moving.map(|logit| (logit.value, logit.rate)).unzip();
    let in_basis = |values: &[IntervalMp]| -> Vec<IntervalMp> {
        (0..basis.dimension()).map(|index| dot(&enclosed(&basis.vector(index)), values)).collect()
    };
    let integrals = in_basis(&logits);
    let inverse_square = dot(&integrals, &integrals).inverse().unwrap_or_else(whole_line);
    let rate =
        dot(&integrals, &in_basis(&rates)) * &inverse_square * &IntervalMp::from_integer(2, &BITS);
    Ok(Erratum::DecayRate { k, rate })
}

/// E' = (M - p)·M'.
fn cost_rises(pair: &Problem) -> Erratum {
    let outputs = [1, -1].map(|sign| ratio(1, 2) + ratio(sign, 1000));
    let residuals = [0, 1].map(|sample| &outputs[sample] - pair.set().targets()[0].value(sample));
    Erratum::CostRises {
        rate: dot(&enclosed(&residuals), &velocity(pair, &ratio(1, 1), &enclosed(&outputs))),
    }
}

fn targets_move(pair: &Problem) -> Erratum {
    let targets = pair.set().targets()[0].to_numbers(&BITS);
    Erratum::TargetsMove { speed: velocity(pair, &ratio(1, 1), &targets).remove(0) }
}

/// From x = 0 with h = 1, against a run under step control.
fn euler_errors(problem: &Problem) -> Result<Erratum> {
    const STEPS: usize = 20;
    let outputs = |x: f64| outputs_at(problem, &x, &());
    let mut exact = [0.0];
    let mut adaptive = Adaptive::new(1, 1e-12, 10_000);
    ode::integrate(
        ode::until(&mut adaptive, STEPS as f64),
        &mut problem.flow(Chart::Split, 0.0),
        &mut exact,
    )
    .map_err(broke_down)?;
    let error = |found: &[f64]| slices::max_distance(found, &outputs(exact[0]));
    let overfly = Overfly { lift: ratio(0, 1), steps: STEPS, ..Overfly::of_paper() };
    Ok(Erratum::EulerErrors {
        backpropagation: error(&outputs(backpropagation(problem, 0.0, STEPS, &())[STEPS])),
        observer: error(&overfly.fly(problem, outputs(0.0), &())?.outputs),
    })
}

fn integrals_vanish(problem: &Problem) -> Result<Erratum> {
    let basis = Basis::of(&problem.set().rows(), problem.reduction())?;
    let feature = &problem.set().features()[0];
    let at_one = |index| {
        let vector = basis.vector(index);
        vector.iter().enumerate().map(|(sample, entry)| entry * feature.value(sample)).sum()
    };
    Ok(Erratum::TiedOutputs { integrals: (0..basis.dimension()).map(at_one).collect() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cost_that_falls_does_not_confirm_that_it_can_rise() {
        let pair = constant_feature(&[ratio(1, 4), ratio(3, 4)]).unwrap();
        assert_eq!(cost_rises(&pair).confirmed(), Some(false));
    }
}
