//! The checker's arithmetic and formulas, against plain MPFR points and finite differences.

use super::derivatives::cost_derivatives;
use super::doubles::Doubles;
use super::interval::{Interval, dot};
use super::model::{Derivatives, Model, Term, activate};
use super::parabola::parabola;
use super::read::{Column, Sample, Set};
use super::{curve::Curve, jet, tail};
use crate::base::random::Random;
use crate::proof::certificate::{
    self, Activation, CriticalPoint, Loss, Point, PointKind, Reduction,
};
use num_rational::BigRational;
use rug::Float;

/// The precision of the reference points, and the coarse one of intervals that must round.
const FINE: u32 = 1200;
const COARSE: u32 = 24;

fn fine(value: f64) -> Float {
    Float::with_val(FINE, value)
}

fn sigmoid(z: Float) -> Float {
    ((-z).exp() + 1u8).recip()
}

fn sample_cost(z: Float, p: f64) -> Float {
    (sigmoid(z) - p).square() / 2u8
}

/// The derivative in each of these axes in turn, by central differences, which err by about 2^-300.
fn difference(function: &dyn Fn(&[Float]) -> Float, at: &[Float], axes: &[usize]) -> Float {
    let Some((&axis, rest)) = axes.split_first() else { return function(at) };
    let step = fine(1.0) >> 150u32;
    let moved = |step: Float| {
        let mut moved = at.to_vec();
        moved[axis] += step;
        difference(function, &moved, rest)
    };
    (moved(step.clone()) - moved(-step.clone())) / step / 2u8
}

#[track_caller]
fn assert_holds(interval: &Interval, value: &Float, what: &str) {
    assert!(
        interval.low <= *value && *value <= interval.high,
        "{what}: {value:.30} in {interval:?}"
    );
}

/// The same for a finite difference, and an interval that must be narrow since the whole line holds anything.
#[track_caller]
fn assert_pins(interval: &Interval, value: &Float, what: &str) {
    // An exact zero is enclosed with no width, so the difference's own error must be allowed for.
    let miss = (value.clone() - &interval.high).max(&(-value.clone() + &interval.low));
    assert!(miss <= fine(1.0) >> 280u32, "{what}: {value:.30} in {interval:?}");
    assert!(interval.high.clone() - &interval.low < 1e-30, "{what}: {interval:?}");
}

/// An interval of any size and sign, perhaps with an end at zero or infinity, and some of its members.
fn drawn(random: &mut Random) -> (Interval, Vec<Float>) {
    let mut end = || match random.bits() % 8 {
        0 => 0.0,
        _ => random.normal() * 10f64.powf(random.uniform(-3.0, 2.0)),
    };
    let ends = [end(), end()].map(|end| Interval::float(end, COARSE));
    let bounded = ends[0].hull(&ends[1]);
    let [low, high] = [&bounded.low, &bounded.high].map(|end| Float::with_val(FINE, end));
    let inner = (high.clone() - &low) * random.uniform(0.0, 1.0) + &low;
    let nearest_zero = fine(0.0).clamp(&low, &high);
    let interval = match random.bits() % 10 {
        0 => bounded.hull(&bounded.like(f64::INFINITY)),
        1 => bounded.hull(&bounded.like(f64::NEG_INFINITY)),
        _ => bounded,
    };
    (interval, vec![low, high, inner, nearest_zero])
}

#[test]
fn every_operation_holds_its_exact_results() {
    let mut random = Random::new(0, 0);
    for _ in 0..1000 {
        let (a, members) = drawn(&mut random);
        let (b, others) = drawn(&mut random);
        for x in &members {
            assert_holds(&-&a, &-x.clone(), "negation");
            assert_holds(&a.either_way(), &-x.clone(), "either way");
            assert_holds(&a.square(), &x.clone().square(), "square");
            assert_holds(&a.reciprocal(), &x.clone().recip(), "reciprocal");
            assert_holds(&a.exp(), &x.clone().exp(), "exp");
            assert_holds(&a.tanh(), &x.clone().tanh(), "tanh");
            assert_holds(&a.softplus(), &x.clone().exp().ln_1p(), "softplus");
            if *x > 0 {
                assert_holds(&a.ln(), &x.clone().ln(), "ln");
            }
            assert_holds(&a.sigmoid(), &sigmoid(x.clone()), "sigmoid");
            assert_holds(&a.slope(), &(sigmoid(x.clone()) * sigmoid(-x.clone())), "slope");
            assert_holds(&b.hull(&a), x, "hull");
            assert_holds(&a.meet(&b.hull(&a.either_way())), x, "meet");
            assert!(a.sign().is_none_or(|up| if up { *x > 0 } else { *x < 0 }), "sign of {a:?}");
            for y in &others {
                assert_holds(&(&a + &b), &(x.clone() + y), "sum");
                assert_holds(&(&a - &b), &(x.clone() - y), "difference");
                assert_holds(&(&a * &b), &(x.clone() * y), "product");
                assert_holds(&dot([&a, &b], [&b, &b]), &((x.clone() + y) * y), "dot");
            }
        }
    }
}

#[test]
fn numbers_are_rounded_outward_and_bounds_inward() {
    let mut random = Random::new(1, 0);
    for _ in 0..1000 {
        let above = random.bits() as i32;
        let below = 2 * (random.bits() % 1000) + 3;
        let value = BigRational::new(above.into(), below.into());
        let enclosed = Interval::of(&value, COARSE);
        assert_holds(&enclosed, &(fine(above.into()) / below), "fraction");
        assert_eq!(enclosed.at_least(&value), enclosed.low == enclosed.high);
        assert!(enclosed.upper().at_least(&value));
        assert_eq!(enclosed.lower().high, enclosed.low);
        let double = random.normal();
        assert_holds(&Interval::float(double, COARSE), &fine(double), "double");
    }
    assert_eq!(Interval::float(f64::NAN, COARSE).sign(), None);
}

#[test]
fn the_four_derivatives_match_finite_differences() {
    let mut random = Random::new(2, 0);
    for _ in 0..100 {
        let z = random.uniform(-20.0, 20.0);
        let p = random.uniform(-1.0, 2.0);
        let at = Interval::float(z, 200);
        let over =
            at.like(z - random.uniform(0.0, 3.0)).hull(&at.like(z + random.uniform(0.0, 3.0)));
        for order in 0..=4 {
            let expected =
                difference(&|z| sample_cost(z[0].clone(), p), &[fine(z)], &vec![0; order]);
            let what = format!("order {order} at {z}, {p}");
            assert_pins(&cost_derivatives::<Interval>(&at, &at.like(p))[order], &expected, &what);
            assert_holds(
                &cost_derivatives::<Interval>(&over, &at.like(p))[order],
                &expected,
                &what,
            );
            let quick =
                |z| cost_derivatives::<Doubles>(&Doubles::around(z), &Doubles::point(p))[order];
            assert_holds(&quick(&at).to_interval(), &expected, &what);
            assert_holds(&quick(&over).to_interval(), &expected, &what);
            assert!(quick(&at).high - quick(&at).low < 1e-11, "{what}");
        }
    }
}

#[test]
fn the_parabola_lies_below_the_cost_and_touches_it() {
    let mut random = Random::new(3, 0);
    for reach in [1e-6, 0.1, 1.0, 8.0].repeat(100) {
        let z = random.uniform(-6.0, 6.0);
        let p = random.uniform(-1.0, 2.0);
        let at = Interval::float(z, 200);
        let below = parabola::<Interval>(&at, &at.like(reach).either_way(), &at.like(p));
        let derivative =
            |axes: &[usize]| difference(&|z| sample_cost(z[0].clone(), p), &[fine(z)], axes);
        assert_pins(&below.value, &derivative(&[]), "value");
        assert_pins(&below.slope, &derivative(&[0]), "slope");
        let shortfall = derivative(&[0, 0]) - &below.curvature.low;
        assert!(shortfall >= 0 && shortfall < reach, "curvature at {z}, {p}, {reach}");
        for step in (-8..=8).map(|eighths| reach * f64::from(eighths) / 8.0) {
            let d = at.like(step);
            let rise = &below.slope + &(&(&below.curvature * &d) * &at.like(0.5));
            let height = &below.value + &(&rise * &d);
            assert!(height.low <= sample_cost(fine(z) + step, p), "{step} from {z}, {p}");
        }
    }
}

/// A set whose values are these integers over 4.
fn quarters(features: &[[i32; 4]], targets: &[[i32; 4]]) -> Set {
    let column = |values: &[i32; 4]| Column {
        unit: BigRational::new(1.into(), 4.into()),
        integers: values.iter().map(|&value| value.into()).collect(),
    };
    Set {
        features: features.iter().map(column).collect(),
        targets: targets.iter().map(column).collect(),
        samples: 4,
    }
}

#[test]
fn the_curve_of_merged_samples_has_the_derivatives_of_their_sum() {
    let features = [3, -3, 0, 7];
    let targets = [1, 6, 3, -2];
    let curve = Curve::of(&quarters(&[features], &[targets]));
    let cost = |x: &[Float]| {
        let term =
            |i: usize| sample_cost(x[0].clone() * features[i] / 4u8, f64::from(targets[i]) / 4.0);
        (0..4).fold(fine(0.0), |sum, i| sum + term(i))
    };
    for x in [-30.0, -1.5, 0.25, 4.0] {
        let [low, at, high] = [x - 0.01, x, x + 0.2].map(BigRational::from_float);
        for order in 0..=2 {
            let expected = difference(&cost, &[fine(x)], &vec![0; order]);
            assert_pins(&curve.enclose(order, at.as_ref(), at.as_ref(), 200), &expected, "at");
            assert_holds(
                &curve.enclose(order, low.as_ref(), high.as_ref(), 200),
                &expected,
                "over",
            );
            let quick = curve.enclose_quickly(order, low.as_ref(), high.as_ref());
            assert_holds(&quick.to_interval(), &expected, "in doubles");
        }
    }
}

#[test]
fn doubles_tell_the_slope_of_saturated_samples_as_mpfr_does() {
    // Every logit is past 1,000, where the slope underflows. The first sample fades slowest, and with
    // the target 1/2 makes E rise. With the target 1 it fades twice as fast, and E falls.
    for (target, sign) in [(2, 1.0), (4, -1.0)] {
        let rows = quarters(&[[4, 12, 16, 20]], &[[target, 0, 4, 1]]).rows(&[0], 63).unwrap();
        let doubles: Vec<_> = rows.iter().map(Sample::in_doubles).collect();
        let weights = Doubles { low: 1000.0, high: 1100.0 };
        for direction in [1.0, -1.0].map(Doubles::point) {
            let rises = direction.low == sign;
            assert_eq!(tail::rises::<Doubles>(&doubles, &[weights], 0, &[direction]), rises);
            let [weights, direction] = [weights, direction].map(Doubles::to_interval);
            assert_eq!(tail::rises::<Interval>(&rows, &[weights], 0, &[direction]), rises);
        }
    }
}

const SMOOTH: [Activation; 4] =
    [Activation::Sigmoid, Activation::Tanh, Activation::Softplus, Activation::Identity];

fn activated(activation: Activation, z: Float) -> Float {
    match activation {
        Activation::Sigmoid => sigmoid(z),
        Activation::Tanh => z.tanh(),
        Activation::Softplus => z.exp().ln_1p(),
        Activation::Identity => z,
        Activation::Relu => z.max(&fine(0.0)),
    }
}

/// As it is usually written.
fn bce(z: Float, p: f64) -> Float {
    -(sigmoid(z.clone()).ln() * p + sigmoid(-z).ln() * (fine(1.0) - p))
}

#[test]
fn each_activation_and_term_holds_its_two_derivatives() {
    let mut random = Random::new(5, 0);
    for _ in 0..30 {
        let z = random.uniform(-20.0, 20.0);
        let p = random.uniform(-1.0, 2.0);
        let at = Interval::float(z, 200);
        let over =
            at.like(z - random.uniform(0.0, 3.0)).hull(&at.like(z + random.uniform(0.0, 3.0)));
        let holds = |formula: &dyn Fn(&Interval) -> Derivatives, plain: &dyn Fn(Float) -> Float| {
            let listed = |found: Derivatives| [found.value, found.slope, found.curvature];
            for (order, (at, over)) in
                listed(formula(&at)).iter().zip(listed(formula(&over))).enumerate()
            {
                let expected = difference(&|z| plain(z[0].clone()), &[fine(z)], &vec![0; order]);
                let what = format!("order {order} at {z}, {p}");
                assert_pins(&(at + &slack()), &expected, &what);
                assert_holds(&(&over + &slack()), &expected, &what);
            }
        };
        for activation in SMOOTH {
            holds(&|z| activate(activation, z).unwrap(), &|z| activated(activation, z));
        }
        holds(&|z| Term::Square.at(z, &z.like(p)), &|z| (z - p).square() / 2u8);
        holds(&|z| Term::Bce.at(z, &z.like(p)), &|z| bce(z, p));
    }
    assert!(activate(Activation::Relu, &Interval::float(1.0, 200)).is_err());
    assert_pins(&Interval::float(1e12, 200).softplus(), &fine(1e12), "past the largest e^z");
}

/// Room for the error of a finite difference, where an enclosure is exact.
fn slack() -> Interval {
    Interval::float(1e-80, FINE).either_way()
}

const FEATURES: [[i32; 4]; 2] = [[3, -5, 0, 7], [4, 1, -2, 2]];
const TARGETS: [[i32; 4]; 2] = [[1, 6, 3, -2], [0, 4, 2, 1]];

/// E of a 2-2-2 network on those, transcribed from the definitions. The decay is 0 or 1/8.
fn plain_cost(model: &certificate::Model, w: &[Float]) -> Float {
    let mut terms = Vec::new();
    for i in 0..4 {
        let hidden = |w: &[Float]| {
            let z = (w[0].clone() * FEATURES[0][i] + w[1].clone() * FEATURES[1][i]) / 4u8;
            activated(model.activation[0], z)
        };
        let outputs = [hidden(&w[..2]), hidden(&w[2..4])];
        let logit = |w: &[Float]| outputs[0].clone() * &w[0] + outputs[1].clone() * &w[1] + &w[2];
        let z = [logit(&w[4..7]), logit(&w[7..])];
        let p = TARGETS.map(|targets| f64::from(targets[i]) / 4.0);
        let square = |k: usize| (activated(model.output.unwrap(), z[k].clone()) - p[k]).square();
        let share = |k: usize| z[k].clone().exp() / (z[0].clone().exp() + z[1].clone().exp());
        match model.loss {
            Loss::HalfSse => terms.extend([0, 1].map(|k| square(k) / 2u8)),
            Loss::Mse => terms.extend([0, 1].map(square)),
            Loss::Bce => terms.extend([0, 1].map(|k| bce(z[k].clone(), p[k]))),
            Loss::CrossEntropy => terms.push(-(share(0).ln() * p[0] + share(1).ln() * p[1])),
        }
    }
    let count = if model.reduction == Reduction::Mean { terms.len() as u32 } else { 1 };
    let squares = w.iter().fold(fine(0.0), |sum, w| sum + w.clone().square());
    let decay: f64 = model.weight_decay.parse().unwrap();
    terms.iter().fold(fine(0.0), |sum, term| sum + term) / count + squares * decay / 2u8
}

#[test]
fn the_jet_has_the_gradient_and_hessian_of_a_deep_network() {
    use Activation::*;
    let claim = Point {
        features: vec![0, 1],
        layers: vec![(2, false), (2, true)],
        point: CriticalPoint { x: Vec::new(), cost: Default::default(), kind: PointKind::Saddle },
        margin: 0.0,
        scales: Vec::new(),
        inverse: Vec::new(),
        frame: Vec::new(),
        bits: 200,
    };
    let models = [
        (Sigmoid, Loss::HalfSse, Reduction::Sum, Some(Sigmoid), "0"),
        (Tanh, Loss::CrossEntropy, Reduction::Mean, None, "0.125"),
        (Softplus, Loss::Bce, Reduction::Mean, None, "0"),
        (Identity, Loss::Mse, Reduction::Mean, Some(Sigmoid), "0.125"),
        (Tanh, Loss::Mse, Reduction::Sum, Some(Identity), "0"),
    ];
    let set = quarters(&FEATURES, &TARGETS);
    let mut random = Random::new(4, 0);
    for (index, (hidden, loss, reduction, output, decay)) in models.into_iter().enumerate() {
        let weight_decay = decay.into();
        let named =
            certificate::Model { activation: vec![hidden], loss, reduction, output, weight_decay };
        let model = if index == 0 { Model::of_paper() } else { Model::read(&named, 4, 2).unwrap() };
        let weights: Vec<f64> = (0..10).map(|_| random.normal()).collect();
        let at: Vec<Float> = weights.iter().copied().map(fine).collect();
        let jet_within = |radius: f64| {
            let side =
                |&x: &f64| &Interval::float(x, 200) + &Interval::float(radius, 200).either_way();
            let sides: Vec<Interval> = weights.iter().map(side).collect();
            jet::cost(&set, &model, &claim, &sides, true, &|| false).unwrap()
        };
        let tight = jet_within(0.0);
        let wide = jet_within(0.1);
        let holds = |tight: &Interval, wide: &Interval, axes: &[usize]| {
            let expected = difference(&|w| plain_cost(&named, w), &at, axes);
            let what = format!("{axes:?} of {named:?}");
            assert_pins(&(tight + &slack()), &expected, &what);
            assert_holds(&(wide + &slack()), &expected, &what);
        };
        holds(&tight.value, &wide.value, &[]);
        for j in 0..10 {
            holds(&tight.first[j], &wide.first[j], &[j]);
            for k in 0..10 {
                holds(&tight.second[10 * j + k], &wide.second[10 * j + k], &[j, k]);
            }
        }
    }
}
