//! The vector field against the paper's formulas as printed, dual numbers and MPFR.

use crate::common::*;
use nalgebra::{DMatrix, DVector};
use overfly::Random;
use overfly::flow::{Chart, Fit, Guarded, Problem, Staircase, Tail, Unit};
use overfly::kernel::Basis;
use overfly::math::linalg::Tiled;
use overfly::network::{Activation, Model, ModelSettings, Shape};
use overfly::number::{Dual, Real, Ring};
use overfly::ode::{self, Adaptive, Method, Stepper, System};
use rug::Float;

fn sigmoid(t: f64) -> f64 {
    1.0 / (1.0 + (-t).exp())
}

/// D, and the targets of the first output.
fn matrices(problem: &Problem) -> (DMatrix<f64>, Vec<f64>) {
    let rows: Vec<Vec<f64>> =
        problem.set().features().iter().map(|column| column.to_f64()).collect();
    (
        DMatrix::from_fn(rows.len(), rows[0].len(), |i, j| rows[i][j]),
        problem.set().targets()[0].to_f64(),
    )
}

fn velocity(problem: &Problem, chart: Chart, k: f64, state: &[f64]) -> Vec<f64> {
    let mut out = state.to_vec();
    problem.flow(chart, k).velocity(&0.0, state, &mut out).unwrap();
    out
}

/// P = -k Π Θ [Θᵀ Π² Θ]⁻¹ H.
fn printed_dissipation(problem: &Problem, k: f64, m: &[f64]) -> DVector<f64> {
    let basis = Basis::of(&problem.set().rows(), problem.reduction()).unwrap();
    let theta = DMatrix::from_fn(m.len(), basis.dimension(), |i, j| {
        f64::from_ratio(&basis.vector(j)[i], &())
    });
    let m = DVector::from_row_slice(m);
    let pi = DMatrix::from_diagonal(&m.map(|m| 1.0 / (m * (1.0 - m))));
    let h = theta.transpose() * m.map(|m| (m / (1.0 - m)).ln());
    -k * &pi * &theta * (theta.transpose() * &pi * &pi * &theta).lu().solve(&h).unwrap()
}

#[test]
fn the_perceptron_follows_2_11_and_2_23_as_printed() {
    let mut random = Random::new(0, 0);
    for features in 1..5 {
        let problem = Problem::new(random_set(&mut random, 9, features, 1), &[]).unwrap();
        let (d, p) = matrices(&problem);
        let g = d.transpose() * d;
        let m: Vec<f64> = random_state(&problem, &mut random).into_iter().map(sigmoid).collect();
        let entry = |i: usize| {
            m[i] * (1.0 - m[i])
                * (0..9).map(|j| (p[j] - m[j]) * m[j] * (1.0 - m[j]) * g[(i, j)]).sum::<f64>()
        };
        let v = DVector::from_fn(9, |i, _| entry(i));
        assert!(distance(&velocity(&problem, Chart::Outputs, 0.0, &m), v.as_slice()) < 1e-14);
        let w = v + printed_dissipation(&problem, 0.7, &m);
        assert!(distance(&velocity(&problem, Chart::Outputs, 0.7, &m), w.as_slice()) < 1e-10);
    }
}

#[test]
fn a_deep_network_follows_4_10_and_4_17_as_printed() {
    let mut random = Random::new(1, 0);
    let problem = Problem::new(random_set(&mut random, 7, 2, 1), &[3, 2]).unwrap();
    let (d, p) = matrices(&problem);
    let g = d.transpose() * d;
    let mut state = random_state(&problem, &mut random);
    state[..21].iter_mut().for_each(|z| *z = sigmoid(*z));
    let omega = |i: usize, k: usize| state[7 * k + i];
    let w2 = &state[21..27];
    let w3 = &state[27..];
    let middle = |i: usize, j: usize| sigmoid((0..3).map(|k| w2[3 * j + k] * omega(i, k)).sum());
    let phi = |i: usize| sigmoid((0..2).map(|j| w3[j] * middle(i, j)).sum());
    let phi_by = |i, k| {
        phi(i)
            * (1.0 - phi(i))
            * (0..2)
                .map(|j| w3[j] * middle(i, j) * (1.0 - middle(i, j)) * w2[3 * j + k])
                .sum::<f64>()
    };
    let found = velocity(&problem, Chart::Outputs, 0.3, &state);
    for k in 0..3 {
        let slope = |i| omega(i, k) * (1.0 - omega(i, k));
        let n = DVector::from_fn(7, |q, _| {
            slope(q)
                * (0..7).map(|i| (p[i] - phi(i)) * slope(i) * phi_by(i, k) * g[(i, q)]).sum::<f64>()
        });
        let printed = n + printed_dissipation(&problem, 0.3, &state[7 * k..][..7]);
        assert!(distance(&found[7 * k..][..7], printed.as_slice()) < 1e-11);
    }
}

#[test]
fn descent_is_minus_the_derivative_of_the_cost() {
    let mut random = Random::new(2, 0);
    for (samples, outputs, hidden, bias) in [
        (5, 1, &[][..], false),
        (700, 3, &[4], true),
        (33, 2, &[5, 1, 3], true),
        (9, 2, &[2, 2], false),
        (4000, 2, &[3], false),
    ] {
        let set = random_set(&mut random, samples, 3, outputs);
        let problem = Problem::new(if bias { set.with_bias() } else { set }, hidden).unwrap();
        let weights = problem.random_weights(&mut random);
        let mut descent = weights.clone();
        let mut network = problem.network_over::<Dual<f64>>(&());
        problem.network().descend(&weights, &mut descent);
        let along = |j| {
            weights
                .iter()
                .enumerate()
                .map(|(i, &w)| Dual::new(w, f64::from(i == j)))
                .collect::<Vec<_>>()
        };
        let derivative: Vec<f64> =
            (0..weights.len()).map(|j| -network.cost_at(&along(j)).rate).collect();
        assert!(distance(&descent, &derivative) < 1e-14 * samples as f64);
    }
}

/// Sparse features, duplicate samples and a dependent column: what defeats QR under saturation.
fn awkward(random: &mut Random) -> Problem {
    let mut row = || {
        let [a, b, c, d] = [1.0, 0.6, 0.3, 0.1]
            .map(|density| if random.uniform(0.0, 1.0) < density { random.bits() % 5 } else { 0 });
        format!("{a},{b},{},{c},{d},0.5\n", a + b).repeat(1 + (random.bits() % 3) as usize)
    };
    Problem::new(
        set(&format!("a,b,c,d,e,y\n{}", (0..25).map(|_| row()).collect::<String>())).with_bias(),
        &[],
    )
    .unwrap()
}

#[test]
fn the_observer_matches_mpfr_under_saturation() {
    let mut random = Random::new(3, 0);
    for (case, reach) in
        [1.0, 4.0, 10.0, 40.0, 200.0, 1500.0].into_iter().cycle().take(24).enumerate()
    {
        let problem = awkward(&mut random);
        let logits: Vec<f64> =
            (0..problem.layer_size()).map(|_| random.uniform(-reach, reach)).collect();
        let bits = 200 + 6 * reach as u32;
        let mut exact: Vec<Float> = logits.iter().map(|&z| Float::with_val(bits, z)).collect();
        let mut flow = problem.flow_over(Chart::Logits, Some(Float::with_val(bits, 1)), &bits);
        flow.velocity(&Float::new(bits), &exact.clone(), &mut exact).unwrap();
        let exact: Vec<f64> = exact.iter().map(Real::to_f64).collect();
        for staircase in [false, true] {
            let solver = || -> Box<dyn Fit<f64>> {
                if staircase {
                    Box::new(Staircase::default())
                } else {
                    Box::new(Guarded::default())
                }
            };
            let mut field = problem.field_with(solver);
            field.set_rate(Some(1.0));
            let mut found = logits.clone();
            field.in_logits(&logits, &mut found).unwrap();
            assert!(
                distance(&found, &exact) < 1e-11 * reach,
                "case {case}: {:e}",
                distance(&found, &exact)
            );
        }
    }
}

/// The heaviest samples then span only some of the directions, and they fill several tiles.
#[test]
fn the_staircase_matches_mpfr_on_rare_features_and_many_copies() {
    let mut random = Random::new(6, 0);
    for (distinct, reach, activation) in [
        (600, 15.0, Activation::Sigmoid),
        (600, 900.0, Activation::Sigmoid),
        (600, 450.0, Activation::Tanh),
        (600, 900.0, Activation::Softplus),
        (20, 40.0, Activation::Sigmoid),
        (20, 900.0, Activation::Sigmoid),
    ] {
        let mut row = || {
            let cells = [1.0, 1.0, 0.5, 0.2, 0.1, 0.03, 0.01, 0.005].map(|density| {
                if random.uniform(0.0, 1.0) < density { random.bits() % 9 } else { 0 }
            });
            format!("{},0.5\n", cells.map(|cell| cell.to_string()).join(",")).repeat(600 / distinct)
        };
        let rows: String = (0..distinct).map(|_| row()).collect();
        let data = set(&format!("a,b,c,d,e,f,g,h,y\n{rows}")).with_bias();
        let shape = Shape::new(&data, &[1]).unwrap();
        let model = Model::new(
            shape,
            &ModelSettings { activations: vec![activation], ..Default::default() },
        )
        .unwrap();
        let problem = Problem::with_model(data, model).unwrap();
        let centres: Vec<f64> = (0..distinct).map(|_| random.uniform(-reach, reach)).collect();
        let logit = |sample: usize| centres[sample * distinct / 600] + random.normal();
        let mut state: Vec<f64> = (0..600).map(logit).collect();
        state.extend(vec![0.5; problem.shape().upper_weights()]);

        let bits = 200 + 8 * reach as u32;
        let mut exact: Vec<Float> = state.iter().map(|&z| Float::with_val(bits, z)).collect();
        let mut flow = problem.flow_over(Chart::Logits, Some(Float::with_val(bits, 1)), &bits);
        flow.velocity(&Float::new(bits), &exact.clone(), &mut exact).unwrap();
        let exact: Vec<f64> = exact.iter().map(Real::to_f64).collect();
        let mut field = problem.field_with(|| Box::new(Staircase::default()));
        field.set_rate(Some(1.0));
        let mut found = state.clone();
        field.in_logits(&state, &mut found).unwrap();
        let error = distance(&found, &exact);
        assert!(error < 1e-10 * reach, "{distinct}, {reach}, {activation:?}: {error:e}");
    }
}

#[test]
fn a_fit_of_nan_does_not_pass_for_a_number() {
    let basis = Tiled::from_fn(1, 2, |_, _| 0.5f64.sqrt());
    let unit = Unit {
        logits: &[f64::NAN, 0.0],
        slopes: &[f64::NAN, 0.25],
        tail: Tail { offset: 0.0, rate: 1.0 },
        values: &[f64::NAN, 0.0],
    };
    let mut found = [0.0];
    Guarded::default().solve(&basis, &unit, &mut found).unwrap();
    assert!(found[0].is_nan(), "{found:?}");
}

#[test]
fn each_integrator_has_its_order_and_all_charts_agree() {
    let mut random = Random::new(4, 0);
    let problem = Problem::new(random_set(&mut random, 8, 2, 2).with_bias(), &[2]).unwrap();
    let start = random_state(&problem, &mut random);
    let mut truth = start.clone();
    let mut adaptive = Adaptive::new(start.len(), 1e-14, 100_000);
    ode::integrate(
        ode::until(&mut adaptive, 2.0),
        &mut problem.flow(Chart::Logits, 0.8),
        &mut truth,
    )
    .unwrap();
    for (chart, method) in
        Chart::ALL.into_iter().flat_map(|chart| Method::FIXED.map(|method| (chart, method)))
    {
        let error = |steps: u32| {
            let mut flow = problem.flow(chart, 0.8);
            let step = 2.0 / f64::from(steps);
            let mut variables = flow.enter(&problem.position_of_logits(start.clone())).unwrap();
            let mut stepper = Stepper::new(method, variables.len(), &());
            (0..steps).for_each(|i| {
                stepper.step(&mut flow, &(f64::from(i) * step), &step, &mut variables).unwrap()
            });
            distance(&flow.leave(&2.0, &variables).values, &truth)
        };
        let order = (error(64) / error(128)).log2();
        assert!(
            (order - f64::from(method.order())).abs() < 0.1,
            "{method:?} in {chart:?}: {order}"
        );
    }
}

/// At this rank the solver reuses its factors. Steps of every size must give what a fresh one does.
#[test]
fn a_solver_with_a_memory_agrees_with_the_staircase() {
    let mut random = Random::new(5, 0);
    let problem = Problem::new(random_set(&mut random, 333, 25, 1), &[3]).unwrap();
    let mut state = random_state(&problem, &mut random);
    let mut remembering = problem.flow(Chart::Logits, 1.0);
    let mut plain = problem.field_with(|| Box::new(Staircase::default()));
    plain.set_rate(Some(1.0));
    for size in [0.0, 1e-9, 1e-6, 1e-4, 1e-3, 0.01, 0.003, 0.1, 1e-5, 30.0, 1e-5]
        .into_iter()
        .flat_map(|size| [size; 3])
    {
        state.iter_mut().for_each(|z| *z += size * random.normal());
        let mut found = state.clone();
        let mut expected = state.clone();
        remembering.velocity(&0.0, &state, &mut found).unwrap();
        plain.in_logits(&state, &mut expected).unwrap();
        let scale = state.iter().fold(0.0, |most: f64, z| most.max(z.abs()));
        assert!(
            distance(&found, &expected) < 1e-11 * scale,
            "{size}: {:e}",
            distance(&found, &expected)
        );
    }
}
