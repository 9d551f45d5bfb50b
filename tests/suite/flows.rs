//! Every model through the network, `verify`, `simulate`, `drift` and `audit`.

use crate::common::*;
use Activation::{Identity, Relu, Softplus, Tanh};
use overfly::Random;
use overfly::audit::{Settings, audit};
use overfly::data::TrainingSet;
use overfly::flow::{Chart, Problem, VectorField};
use overfly::network::{Activation, Averaging, Loss, Model, ModelSettings, Shape};
use overfly::number::{Dual, Ring, Sigmoid, ratio};
use overfly::ode::{Breakdown, Method, System};
use overfly::report::Verdict;
use overfly::simulate::{self, Equations, FlowSettings};
use overfly::state::{Form, State, Trajectory};
use overfly::verify::{Subject, verify, verify_subject};
use rug::Float;

const ACTIVATIONS: [Activation; 5] = [Activation::Sigmoid, Tanh, Relu, Softplus, Identity];

fn problem(set: &TrainingSet, hidden: &[usize], settings: &ModelSettings) -> Problem {
    let model = Model::new(Shape::new(set, hidden).unwrap(), settings).unwrap();
    Problem::with_model(set.clone(), model).unwrap()
}

fn model(activations: &[Activation], loss: Loss, decay: f64) -> ModelSettings {
    ModelSettings {
        activations: activations.into(),
        loss: Some(loss),
        weight_decay: Some(decay),
        ..Default::default()
    }
}

/// Each activation, or none, with each loss, reduction, last layer and decay that go together.
fn every_model(set: &TrainingSet) -> Vec<Problem> {
    let mut problems = Vec::new();
    for activation in ACTIVATIONS.map(Some).into_iter().chain([None]) {
        let shape = Shape::new(set, if activation.is_some() { &[3, 2] } else { &[] }).unwrap();
        for loss in [Loss::HalfSse, Loss::Mse, Loss::Bce, Loss::CrossEntropy] {
            for choice in 0..8 {
                let settings = ModelSettings {
                    reduction: Some([Averaging::Mean, Averaging::Sum][choice % 2]),
                    output: [None, Some(Identity)][choice / 2 % 2],
                    ..model(activation.as_slice(), loss, [0.0, 0.03][choice / 4])
                };
                let model = Model::new(shape.clone(), &settings);
                problems
                    .extend(model.map(|model| Problem::with_model(set.clone(), model).unwrap()));
            }
        }
    }
    assert_eq!(problems.len(), 120);
    problems
}

/// Its third feature is the sum of the first two.
fn dependent_set() -> TrainingSet {
    let rows =
        "1,0.5,1.5,x\n-1,0.2,-0.8,y\n0.3,-2,-1.7,z\n0.7,0.9,1.6,y\n-0.4,-0.6,-1,x\n1.2,-0.1,1.1,z";
    set(rows).with_bias()
}

#[test]
fn every_cost_and_descent_equals_a_transcription_and_dual_numbers() {
    let mut random = Random::new(0, 0);
    for problem in every_model(&random_set(&mut random, 13, 2, 3).with_bias()) {
        let weights: Vec<f64> = (0..problem.shape().weights()).map(|_| random.normal()).collect();
        let (cost, descent) = plain::cost_and_descent(&problem, &weights);
        let mut found = weights.clone();
        let found_cost = problem.network().descend(&weights, &mut found);
        assert!((found_cost / cost - 1.0).abs() < 1e-13, "{:?}", problem.model());
        assert!(distance(&found, &descent) < 1e-13 * (1.0 + cost), "{:?}", problem.model());
        let mut duals = problem.network_over::<Dual<f64>>(&());
        for (place, descent) in descent.iter().enumerate() {
            let mut moving: Vec<_> = weights.iter().copied().map(Dual::constant).collect();
            moving[place].rate = 1.0;
            assert!((duals.cost_at(&moving).rate + descent).abs() < 1e-13 * (1.0 + cost));
        }
    }
}

/// The slopes underflow, and the fit must still weigh them as the activation has them.
#[test]
fn the_fit_is_right_far_into_each_saturation() {
    let bits = 9000;
    let set = random_set(&mut Random::new(1, 0), 4, 2, 1);
    for (activation, logits) in
        [(Tanh, [400.0, -400.4, 19.0, 400.9]), (Softplus, [-800.0, 900.0, -800.5, -801.0])]
    {
        let problem = problem(&set, &[1], &model(&[activation], Loss::HalfSse, 0.0));
        let state = [&logits[..], &[0.01]].concat();
        let mut found = state.clone();
        problem.flow(Chart::Logits, 1.0).velocity(&0.0, &state, &mut found).unwrap();
        let state: Vec<Float> = state.iter().map(|value| Float::with_val(bits, value)).collect();
        let mut exact = state.clone();
        let mut flow = problem.flow_over(Chart::Logits, Some(Float::with_val(bits, 1)), &bits);
        flow.velocity(&Float::new(bits), &state, &mut exact).unwrap();
        let exact: Vec<f64> = exact.iter().map(Float::to_f64).collect();
        assert!(distance(&found, &exact) < 1e-8, "{activation:?}: {found:?} {exact:?}");
    }
}

#[test]
fn verify_passes_every_model() {
    for problem in every_model(&dependent_set()) {
        let report = verify(&problem, &Default::default());
        report.assert_passed();
        let vacuous: &[&str] =
            if problem.is_invertible() { &[] } else { &["decay-law", "decay", "dissipation"] };
        assert_eq!(with_verdict(&report, Verdict::Vacuous), vacuous);
    }
}

#[test]
fn small_models_are_proved_as_polynomials() {
    let set = set("1,0.9\n2,0.2\n-3,0.4");
    for (activation, decay) in ACTIVATIONS.into_iter().flat_map(|own| [(own, 0.0), (own, 0.1)]) {
        let problem = problem(&set, &[2], &model(&[activation], Loss::Bce, decay));
        let report = verify(&problem, &Default::default());
        report.assert_passed();
        assert_eq!(report.check("lyapunov").unwrap().extra["symbolic"], true);
    }
}

#[test]
fn the_laws_are_listed_with_their_numbers() {
    let settings = model(&[Relu, Identity], Loss::CrossEntropy, 0.0);
    let report = verify(&problem(&dependent_set(), &[2, 8], &settings), &Default::default());
    let part = |law, layer, count| serde_json::json!({ "law": law, "layer": layer, "count": count, "verdict": "proved" });
    // The identity layer's 8 x 8 matrix has the rank 3 + 3, and so 33 free entries.
    let parts = [
        part("null-space", 1, 2),
        part("balance", 1, 2),
        part("balance", 2, 33),
        part("softmax-sum", 3, 9),
    ];
    assert_eq!(report.check("weight-laws").unwrap().extra["parts"], serde_json::json!(parts));
    let report = verify(&Problem::new(example("paper.csv"), &[]).unwrap(), &Default::default());
    assert_eq!(with_verdict(&report, Verdict::Vacuous), ["weight-laws", "weight-conservation"]);
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Wrong {
    /// The weight at this place moves 1% too fast.
    Fast(usize),
    Climbs,
    NullVector,
    /// The first logit moves 1% too fast.
    FastLogit,
}

impl Subject for Wrong {
    fn velocity_in_logits<T: Sigmoid>(
        &self,
        field: &mut VectorField<T>,
        state: &[T],
        out: &mut [T],
    ) -> Result<(), Breakdown> {
        field.in_logits(state, out)?;
        if *self == Wrong::FastLogit {
            out[0] = field.constant(&ratio(101, 100)) * &out[0];
        }
        Ok(())
    }

    fn velocity_in_weights<T: Sigmoid>(
        &self,
        field: &mut VectorField<T>,
        weights: &[T],
        out: &mut [T],
    ) -> Result<(), Breakdown> {
        field.in_weights(weights, &vec![field.constant(&ratio(0, 1)); field.layer_size()], out)?;
        match *self {
            Wrong::Fast(place) => out[place] = field.constant(&ratio(101, 100)) * &out[place],
            Wrong::Climbs => out.iter_mut().for_each(|speed| *speed = -speed.clone()),
            _ => {}
        }
        Ok(())
    }

    fn null_vector<T: Ring>(&self, mut vector: Vec<T>) -> Vec<T> {
        if *self == Wrong::NullVector {
            vector.swap(0, 2);
        }
        vector
    }
}

#[test]
fn each_new_verdict_fails_on_a_wrong_field() {
    let laws = &["weight-laws", "weight-conservation"][..];
    let in_logits = &["first-integrals", "lyapunov", "conservation", "equivalence"][..];
    let climbing = &["lyapunov", "weight-laws", "descent", "weight-conservation"][..];
    for (activation, loss, decay, wrong, ids, law) in [
        (Tanh, Loss::Mse, 0.0, Wrong::Fast(0), laws, "null-space"),
        (Tanh, Loss::CrossEntropy, 0.0, Wrong::Fast(23), laws, "softmax-sum"),
        (Relu, Loss::Bce, 0.0, Wrong::Fast(3), laws, "balance"),
        (Identity, Loss::Mse, 0.0, Wrong::Fast(12), laws, "balance"),
        (Tanh, Loss::Mse, 0.0, Wrong::NullVector, &["weight-laws"], "null-space"),
        (Relu, Loss::Mse, 0.0, Wrong::Climbs, &["descent"], ""),
        (Softplus, Loss::Bce, 0.1, Wrong::Climbs, climbing, "null-space"),
        (Relu, Loss::Bce, 0.0, Wrong::FastLogit, in_logits, ""),
        (Tanh, Loss::Bce, 0.1, Wrong::FastLogit, &["first-integrals", "decay-law"], ""),
    ] {
        let problem = problem(&dependent_set(), &[3], &model(&[activation], loss, decay));
        let report = verify_subject(&problem, &wrong, &Default::default());
        assert_eq!(with_verdict(&report, Verdict::Failed), ids, "{activation:?} {wrong:?}");
        assert!(report.check("weight-laws").unwrap().detail.contains(law));
    }
}

fn euler_at(step: f64) -> Settings {
    Settings { method: Some(Method::Euler), step: Some(step), ..Default::default() }
}

#[test]
fn euler_runs_of_every_model_pass_and_one_percent_fails() {
    let mut random = Random::new(2, 0);
    for problem in every_model(&dependent_set()) {
        let start = problem.random_weights(&mut random);
        let step = 0.25 * problem.safe_step();
        let fast = |_: &[f32], descent: &mut [f32]| descent.iter_mut().for_each(|x| *x *= 1.01);
        for (rows, verdict) in [
            (plain::euler::<f64>(&problem, &start, step, 10, |_, _| ()), Verdict::Passed),
            (plain::euler::<f32>(&problem, &start, step, 10, |_, _| ()), Verdict::Passed),
            (plain::euler::<f32>(&problem, &start, step, 10, fast), Verdict::Failed),
        ] {
            let run = plain::trajectory(&problem, step, &rows);
            let report = audit(&problem, &run, &euler_at(step)).unwrap();
            let text = report.render(overfly::report::Format::Text);
            assert_eq!(report.verdict(), verdict, "{:?}\n{text}", problem.model());
        }
    }
}

/// The first unit's logit on the first sample is 3 · 0.1 - 0.3, which is 0 in singles and not when they are widened.
#[test]
fn a_relu_at_its_kink_may_have_been_on_or_off() {
    let set = set("3,-1,0.9\n1,2,0.2\n-2,1,0.4\n0.5,1,0.7");
    let problem = problem(&set, &[2], &model(&[Relu], Loss::Mse, 0.0));
    let at_kink = [0.11, f64::from(3.0 * 0.11f32), 0.5, 0.2, 0.7, -0.4];
    let mut differs = false;
    for first in (10..30).map(|hundredths| hundredths as f32 / 100.0) {
        let start = [&[f64::from(first), f64::from(3.0 * first)], &at_kink[2..]].concat();
        let rows = plain::euler::<f32>(&problem, &start, 0.125, 12, |_, _| ());
        differs |=
            distance(&rows[1], &plain::euler::<f64>(&problem, &rows[0], 0.125, 1, |_, _| ())[1])
                > 1e-4;
        for every in [1, 3] {
            let kept: Vec<_> = rows.iter().step_by(every).cloned().collect();
            let run = plain::trajectory(&problem, 0.125 * every as f64, &kept);
            // Euler's steps do move the balance.
            let settings = Settings { max_drift: 0.1, ..euler_at(0.125) };
            audit(&problem, &run, &settings).unwrap().assert_passed();
        }
    }
    assert!(differs);
}

#[test]
fn a_climb_fails_descent_under_every_kind_of_model() {
    for (activation, loss, decay) in [(Relu, Loss::Mse, 0.0), (Tanh, Loss::CrossEntropy, 0.01)] {
        let problem = problem(&dependent_set(), &[3], &model(&[activation], loss, decay));
        let start = problem.random_weights(&mut Random::new(3, 0));
        let climb = |_: &[f64], descent: &mut [f64]| descent.iter_mut().for_each(|x| *x = -*x);
        let run =
            plain::trajectory(&problem, 0.01, &plain::euler(&problem, &start, 0.01, 10, climb));
        let report = audit(&problem, &run, &euler_at(0.01)).unwrap();
        assert_eq!(report.check("descent").unwrap().verdict, Verdict::Failed);
    }
}

#[test]
fn another_model_is_named_with_its_options() {
    let set = dependent_set();
    let real = problem(&set, &[3], &model(&[Relu], Loss::CrossEntropy, 0.0));
    let start = real.random_weights(&mut Random::new(4, 0));
    let run =
        plain::trajectory(&real, 0.1, &plain::euler::<f32>(&real, &start, 0.1, 10, |_, _| ()));
    let options = "`activation = relu` `loss = cross-entropy`";
    for (declared, settings, options) in [
        (ModelSettings::default(), euler_at(0.1), options.into()),
        (model(&[Relu], Loss::Bce, 0.0), euler_at(0.1), options.into()),
        (
            model(&[Tanh], Loss::Mse, 0.0),
            Settings::default(),
            format!("{options} `method = euler` `chart = split`"),
        ),
    ] {
        let report = audit(&problem(&set, &[3], &declared), &run, &settings).unwrap();
        let found = &report.check("dynamics").unwrap().extra;
        assert_eq!((&found["cause"], &found["options"]), (&"model".into(), &options.into()));
    }
    let noise = |weights: &[f64], descent: &mut [f64]| descent[0] += weights[1].cos();
    let run = plain::trajectory(&real, 0.1, &plain::euler(&real, &start, 0.1, 10, noise));
    let report = audit(&real, &run, &euler_at(0.1)).unwrap();
    let detail = &report.check("dynamics").unwrap().detail;
    assert!(detail.contains("no cause was found") && detail.contains("cross-entropy"), "{detail}");
}

#[test]
fn outputs_are_audited_in_their_own_range() {
    for (activation, outside) in [(Tanh, -1.5), (Softplus, -0.1), (Identity, f64::NAN)] {
        let problem = problem(&dependent_set(), &[2], &model(&[activation], Loss::Mse, 0.02));
        let flow = FlowSettings { k: Some(0.5), until: Some(2.0), ..Default::default() };
        let settings = simulate::Settings { flow, keep: Some(1 << 20), ..Default::default() };
        let run = simulate::run(&problem, &settings).unwrap();
        let mut chart = problem.flow(Chart::Outputs, 0.0);
        let state = |values: &Vec<f64>| {
            let mut first = chart.enter(&problem.position_of_logits(values.clone())).unwrap();
            let upper = first.split_off(problem.layer_size());
            State { form: Form::Outputs, first, upper }
        };
        let mut states: Vec<State> = run.states.iter().map(state).collect();
        let times: Vec<f64> = run.readings.iter().map(|reading| reading.time).collect();
        let judge = |states: &[State], k| {
            let run = Trajectory::of_states(problem.shape(), &times, states).unwrap();
            audit(&problem, &run, &Settings { k, ..Default::default() }).unwrap()
        };
        judge(&states, 0.5).assert_passed();
        let fitted = judge(&states, 0.52).check("drift").unwrap().extra["fitted_k"].as_f64();
        assert!((fitted.unwrap() - 0.5).abs() < 1e-6);
        states[2].first[0] = outside;
        assert_eq!(with_verdict(&judge(&states, 0.5), Verdict::Failed), ["finite"]);
        assert!(problem.logits(&states[2]).is_err());
    }
}

#[test]
fn the_reported_cost_has_the_first_layers_decay_in_every_chart() {
    let set = random_set(&mut Random::new(5, 0), 7, 2, 1).with_bias();
    let problem = problem(&set, &[2], &model(&[Tanh], Loss::Bce, 0.3));
    let run = |system, chart| {
        let flow = FlowSettings { system: Some(system), until: Some(1.0), ..Default::default() };
        simulate::run(&problem, &simulate::Settings { flow, chart, ..Default::default() }).unwrap()
    };
    let gradient = run(Equations::Gradient, None);
    let weights =
        [&gradient.first_weights[0], &gradient.states[0][problem.layer_size()..]].concat();
    let (cost, _) = plain::cost_and_descent(&problem, &weights);
    assert!((gradient.last().cost - cost).abs() < 1e-14);
    for chart in Chart::ALL {
        assert!((run(Equations::Generalised, Some(chart)).last().cost - cost).abs() < 1e-7);
    }
}

#[test]
fn the_commands_take_relu_or_say_why_not() {
    let folder = Folder::new();
    let network = "examples/iris.csv --standardize --bias --hidden 4 --loss cross-entropy";
    let relu = format!("{network} --activation relu");
    assert_eq!(folder.json(&format!("simulate {relu}"), 0)["method"], "rk4");
    for command in ["simulate", "drift"] {
        folder.refuses(&format!("{command} {relu} --chart outputs"), &["no outputs chart"]);
    }
    for command in ["simulate", "drift", "verify"] {
        folder.refuses(&format!("{command} {relu} --k 1"), &["no observer"]);
    }
    folder.write("values.csv", "1,2.5\n2,0.5\n");
    folder.refuses("simulate values.csv --loss bce", &["takes probabilities"]);
    let small =
        "examples/xor.csv --bias --hidden 3 --activation relu --loss bce --weight-decay 0.01";
    let report = folder.json(&format!("drift {small} --perturbation 0.5"), 0);
    assert_eq!(check(&report, "order")["verdict"], "passed");
    folder.json(&format!("simulate {small} --perturbation 0.5 --steps 50 --save run.npz"), 0);
    folder.json(&format!("audit {small} run.npz --method rk4"), 0);
    folder.refuses(&format!("audit {small} run.npz --k 1"), &["no observer"]);
    let report = folder.json(&format!("simulate {small} --method adaptive"), 1);
    says(check(&report, "finite"), "slides along a kink");
    let tanh =
        format!("simulate {network} --activation tanh --method euler --chart outputs --step 50");
    says(check(&folder.json(&tanh, 1), "finite"), "left (-1, 1)");
}

/// A logit starts at exactly 0 and rises, so every horizon has a kink.
#[test]
fn an_order_is_not_judged_at_a_kink() {
    let problem =
        problem(&set("1,-1,0.9\n1,0,0.9\n2,1,0.8"), &[1], &model(&[Relu], Loss::Mse, 0.0));
    let start = State::of_weights(problem.shape(), &[0.25, 0.25, 0.5]);
    let flow = FlowSettings { start: Some(start), steps: Some(2), ..Default::default() };
    let study =
        overfly::drift::run(&problem, &overfly::drift::Settings { flow, ..Default::default() });
    assert_eq!(study.unwrap().verdict(), Verdict::Inconclusive);
}
