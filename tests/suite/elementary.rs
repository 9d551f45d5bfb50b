//! tanh, softplus, the step and the softmax, over each kind of number, against their definitions in MPFR.

use overfly::Random;
use overfly::number::{Dual, Elementary, Enclosure, Interval64, IntervalMp, Real};
use rug::Float;

/// Enough to take 1 + e^-300 as it stands.
const BITS: u32 = 700;

fn precise(value: f64) -> Float {
    Float::with_val(BITS, value)
}

/// tanh and its slope, softplus and its slope, the step, and ln Σ e^z with the first share of (z, 1, -z).
fn all<T: Elementary>(z: T) -> [T; 7] {
    let (tanh, tanh_slope) = z.tanh_with_slope();
    let (softplus, softplus_slope) = z.softplus();
    let logits = [z.clone(), z.one_like(), -z.clone()];
    let mut shares = logits.clone();
    let sum = T::softmax(&logits, &mut shares);
    [tanh, tanh_slope, softplus, softplus_slope, z.step(), sum, shares[0].clone()]
}

fn defined(z: &Float) -> [Float; 7] {
    let up = z.clone().exp();
    let down = up.clone().recip();
    let both = up.clone() + &down;
    let sum = precise(1.0).exp() + &both;
    [
        (up.clone() - &down) / &both,
        4u8 / both.square(),
        (up.clone() + 1u8).ln(),
        (down + 1u8).recip(),
        precise(f64::from(*z > 0)),
        sum.clone().ln(),
        up / sum,
    ]
}

fn arguments() -> Vec<f64> {
    let mut random = Random::new(0, 0);
    let drawn = (0..150).map(|i| random.normal() * [1e-20, 1e-5, 1.0, 10.0, 50.0][i % 5]);
    drawn.chain([0.0, 300.0, -300.0]).collect()
}

#[track_caller]
fn assert_close(found: &Float, exact: &Float, share: f64) {
    assert!(
        (exact.clone() - found).abs() <= exact.clone().abs() * share,
        "{found:.20} {exact:.20}"
    );
}

#[test]
fn floats_have_the_defined_values_and_their_inverses() {
    for z in arguments() {
        let exact = defined(&precise(z));
        for ((double, long), exact) in all(z).iter().zip(all(Float::with_val(200, z))).zip(&exact) {
            assert_close(&precise(*double), exact, 1e-15 * (1.0 + z.abs()));
            assert_close(&long, exact, 1e-55);
        }
        let output = exact[2].to_f64();
        let logit = (precise(output).exp() - 1u8).ln();
        assert!((logit.clone() - output.softplus_inverse()).abs() < 1e-15 * (1.0 + z.abs()));
        assert!((precise(output).softplus_inverse() - logit).abs() < 1e-60);
        let output = exact[0].to_f64();
        if output.abs() < 1.0 {
            let logit = ((1u8 + precise(output)) / (1u8 - precise(output))).ln() / 2u8;
            assert_close(&precise(output.tanh_inverse()), &logit, 1e-15);
            assert_close(&precise(output).tanh_inverse(), &logit, 1e-60);
        }
    }
}

#[test]
fn duals_have_the_derivatives() {
    let nudge = precise(1e-40);
    for z in arguments().into_iter().filter(|z| *z != 0.0 && z.abs() < 30.0) {
        let moving = Dual::new(precise(z), precise(1.0));
        let above = defined(&(precise(z) + &nudge));
        let below = defined(&(precise(z) - &nudge));
        let found = all(moving);
        for ((found, above), below) in found.iter().zip(above).zip(below) {
            assert_close(&found.rate, &((above - below) / &nudge / 2u8), 1e-50);
        }
        for back in [found[0].tanh_inverse(), found[2].softplus_inverse()] {
            assert_close(&back.rate, &precise(1.0), 1e-50);
        }
    }
}

#[test]
fn intervals_hold_every_value_and_points_stay_narrow() {
    let holds = |interval: &IntervalMp, exact: &Float| {
        let (digits, exponent) = exact.to_integer_exp().unwrap();
        let exact = digits.to_string().parse::<num_rational::BigRational>().unwrap()
            * overfly::number::ratio(2, 1).pow(if digits == 0 { 0 } else { exponent });
        interval.low().is_none_or(|low| low <= exact)
            && interval.high().is_none_or(|high| exact <= high)
    };
    for (case, z) in arguments().into_iter().enumerate() {
        let width = [0.0, 1e-9, 0.5, 40.0][case % 4];
        let short = Interval64 { low: z - width, high: z + width };
        let long = short.to_interval(80);
        let found = [all(long.clone()), all(short).map(|value| value.to_interval(64))];
        for point in [short.low, z, short.high, 0f64.clamp(short.low, short.high)] {
            let exact = defined(&precise(point));
            for (interval, exact) in found.iter().flat_map(|found| found.iter().zip(&exact)) {
                assert!(holds(interval, exact), "{point} in {short:?}");
                let spread = (interval.upper() - &interval.lower()).to_f64();
                assert!(width > 0.0 || spread <= 1e-14 * exact.to_f64().abs() + 1e-140);
            }
            for found in &found {
                assert!(holds(&found[0].tanh_inverse(), &precise(point)));
                assert!(holds(&found[2].softplus_inverse(), &precise(point)));
            }
        }
    }
}
