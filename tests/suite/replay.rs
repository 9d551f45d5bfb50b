//! Training runs against their optimisers. The runs come from `torch.optim`'s formulas, written out here.

use crate::common::*;
use num_traits::Float;
use overfly::audit::{
    self, Algorithm, Audit, CheckId, Difference, Exemption, Explanation, Fault, Optimizer,
    OptimizerSettings, ReplayFinding, Settings,
};
use overfly::data::TrainingSet;
use overfly::flow::Problem;
use overfly::network::{Activation, LawKind, Loss, Model, ModelSettings, Shape, Tensor};
use overfly::report::Verdict;
use overfly::state::{Batches, Schedule, Trajectory};
use overfly::{ErrorKind, Random};

const STEPS: usize = 24;

/// A training, and the bugs in its loop.
#[derive(Clone)]
struct Training {
    set: TrainingSet,
    model: ModelSettings,
    optimizer: Optimizer,
    accumulates: bool,
    /// Spoils each step's descent.
    spoil: fn(usize, &mut [f64]),
}

fn sgd(lr: f64, momentum: f64) -> Optimizer {
    Optimizer { lr, momentum, ..Optimizer::usual(Algorithm::Sgd) }
}

fn adam(algorithm: Algorithm) -> Optimizer {
    Optimizer { lr: 0.01, ..Optimizer::usual(algorithm) }
}

fn batch(step: usize, samples: usize) -> Vec<usize> {
    Random::new(7, step as u64).order(samples)[..5 + step % 4].into()
}

impl Training {
    /// On three classes, with a feature that is the sum of two others.
    fn new(activation: Activation, loss: Loss, optimizer: Optimizer) -> Self {
        let mut random = Random::new(3, 0);
        let mut draw = || (10.0 * random.normal()).round();
        let row = |sample: usize| {
            let [a, b, c] = [(); 3].map(|()| draw());
            format!("{},{},{},{},{}\n", a / 10.0, b / 10.0, c / 10.0, (a + b) / 10.0, sample % 3)
        };
        let model =
            ModelSettings { activations: vec![activation], loss: Some(loss), ..Default::default() };
        Self {
            set: set(&(0..30).map(row).collect::<String>()).with_bias(),
            model,
            optimizer,
            accumulates: false,
            spoil: |_, _| (),
        }
    }

    fn usual(optimizer: Optimizer) -> Self {
        Self::new(Activation::Relu, Loss::CrossEntropy, optimizer)
    }

    fn with_decay(mut self, decay: f64) -> Self {
        self.model.weight_decay = Some(decay);
        self
    }

    fn problem_on(set: TrainingSet, model: &ModelSettings) -> Problem {
        let model = Model::new(Shape::new(&set, &[6, 4]).unwrap(), model).unwrap();
        Problem::with_model(set, model).unwrap()
    }

    fn problem(&self) -> Problem {
        Self::problem_on(self.set.clone(), &self.model)
    }

    fn rows<T: Float>(&self) -> Vec<Vec<f64>> {
        let of = |value: f64| T::from(value).unwrap();
        let widen = |values: &[T]| -> Vec<f64> {
            values.iter().map(|value| value.to_f64().unwrap()).collect()
        };
        let Optimizer { algorithm, lr, momentum, nesterov, betas, eps, clip_norm } = self.optimizer;
        let decay = self.model.weight_decay.unwrap_or(0.0);
        let undecayed = ModelSettings { weight_decay: None, ..self.model.clone() };
        let mut weights: Vec<T> =
            self.problem().random_weights(&mut Random::new(1, 0)).into_iter().map(of).collect();
        let [mut gradient, mut first, mut second] =
            [(); 3].map(|()| vec![T::zero(); weights.len()]);
        let mut rows = vec![widen(&weights)];
        for step in 0..STEPS {
            let own =
                Self::problem_on(self.set.select(&batch(step, self.set.samples())), &undecayed);
            let mut descent = widen(&plain::descent(&own, &weights));
            (self.spoil)(step, &mut descent);
            for (sum, descent) in gradient.iter_mut().zip(descent) {
                *sum = if self.accumulates { *sum } else { T::zero() } - of(descent);
            }
            let length = gradient.iter().fold(T::zero(), |sum, &entry| sum + entry * entry).sqrt();
            let clipping =
                clip_norm.map_or(T::one(), |limit| (of(limit) / (length + of(1e-6))).min(T::one()));
            for (i, weight) in weights.iter_mut().enumerate() {
                let mut entry = gradient[i] * clipping;
                match algorithm {
                    Algorithm::AdamW => *weight = *weight * of(1.0 - lr * decay),
                    _ => entry = entry + of(decay) * *weight,
                }
                let direction = if algorithm == Algorithm::Sgd {
                    first[i] = of(momentum) * first[i] + entry;
                    if nesterov { entry + of(momentum) * first[i] } else { first[i] }
                } else {
                    first[i] = of(betas[0]) * first[i] + of(1.0 - betas[0]) * entry;
                    second[i] = of(betas[1]) * second[i] + of(1.0 - betas[1]) * entry * entry;
                    let [mean, square] = betas.map(|beta| of(1.0 - beta.powi(step as i32 + 1)));
                    first[i] / mean / ((second[i] / square).sqrt() + of(eps))
                };
                *weight = *weight - of(lr) * direction;
            }
            rows.push(widen(&weights));
        }
        rows
    }

    /// The rows at these steps.
    fn trajectory(&self, rows: &[Vec<f64>], steps: impl Iterator<Item = usize>) -> Trajectory {
        let steps: Vec<usize> = steps.collect();
        let mut batches = Batches::default();
        (0..STEPS).for_each(|step| batches.push(batch(step, self.set.samples())));
        let kept: Vec<Vec<f64>> = steps.iter().map(|&step| rows[step].clone()).collect();
        let steps = Some(steps.iter().map(|&step| step as u64).collect());
        let schedule = Schedule { steps, batches: Some(batches), ..Default::default() };
        plain::trajectory(&self.problem(), 1.0, &kept)
            .with_schedule(schedule)
            .unwrap()
            .without_times()
    }

    fn settings(&self) -> Settings {
        let Optimizer { algorithm, lr, momentum, nesterov, betas, eps, clip_norm } = self.optimizer;
        let is_sgd = algorithm == Algorithm::Sgd;
        let optimizer = OptimizerSettings {
            algorithm: Some(algorithm),
            lr: Some(lr),
            momentum: is_sgd.then_some(momentum),
            nesterov,
            betas: (!is_sgd).then_some(betas),
            eps: (!is_sgd).then_some(eps),
            clip_norm,
        };
        Settings { optimizer, ..Default::default() }
    }

    /// These rows against this training, every `every` steps.
    fn audit(&self, rows: &[Vec<f64>], every: usize) -> Audit {
        audit::run(
            &self.problem(),
            &self.trajectory(rows, (0..=STEPS).step_by(every)),
            &self.settings(),
        )
        .unwrap()
    }
}

fn failure(audit: &Audit) -> (usize, Option<&Explanation>) {
    match &audit.replay.as_ref().unwrap().finding {
        ReplayFinding::Failed { row, cause } => (*row, cause.as_deref()),
        other => panic!("{other:?}"),
    }
}

#[test]
fn right_runs_pass_and_fail_once_a_weight_moves_beyond_the_resolution() {
    let optimizers = [
        sgd(0.05, 0.0),
        Optimizer { nesterov: true, clip_norm: Some(0.3), ..sgd(0.05, 0.8) },
        adam(Algorithm::Adam),
        Optimizer { betas: [0.5, 0.9], eps: 1e-5, ..adam(Algorithm::AdamW) },
    ];
    let activations = [
        Activation::Sigmoid,
        Activation::Tanh,
        Activation::Relu,
        Activation::Softplus,
        Activation::Identity,
    ];
    let losses = [Loss::HalfSse, Loss::Mse, Loss::Bce, Loss::CrossEntropy];
    for case in 0..20 {
        let training = Training::new(activations[case % 5], losses[case % 4], optimizers[case / 5])
            .with_decay(0.01 * (case % 3) as f64);
        for mut rows in [training.rows::<f32>(), training.rows::<f64>()] {
            let right = training.audit(&rows, 1);
            assert_eq!(right.verdict(), Verdict::Passed, "case {case}: {right:?}");
            let is_single = rows[1].iter().all(|&weight| f64::from(weight as f32) == weight);
            let row = 1 + case;
            let weight = &mut rows[row][3 * case];
            *weight += 1.5 * right.replay.unwrap().resolution();
            *weight = if is_single { f64::from(*weight as f32) } else { *weight };
            assert_eq!(failure(&training.audit(&rows, 1)).0, row, "case {case}");
        }
    }
}

#[test]
fn each_fault_fails_at_its_first_step_with_its_cause() {
    let plain = Training::usual(sgd(0.05, 0.9)).with_decay(1e-3);
    let adamw = Training::usual(adam(Algorithm::AdamW)).with_decay(0.01);
    let with = |base: &Training, optimizer| Training { optimizer, ..base.clone() };
    let tanh =
        Training::new(Activation::Tanh, Loss::CrossEntropy, plain.optimizer).with_decay(1e-3);
    let cases = [
        (&plain, with(&plain, sgd(0.0505, 0.9)), 1, Difference::Rate),
        (&plain, with(&plain, sgd(0.05, 0.85)), 2, Difference::Momentum),
        (
            &plain,
            with(&plain, Optimizer { clip_norm: Some(0.25), ..plain.optimizer }),
            1,
            Difference::Clipping,
        ),
        (&plain, plain.clone().with_decay(0.0), 1, Difference::WeightDecay),
        (
            &plain,
            Training { accumulates: true, ..plain.clone() },
            2,
            Difference::Fault(Fault::AccumulatedGradient),
        ),
        (&plain, tanh, 1, Difference::Model),
        (&adamw, with(&adamw, adam(Algorithm::Adam)), 1, Difference::Algorithm),
        (&adamw, with(&adamw, Optimizer { eps: 1e-5, ..adamw.optimizer }), 1, Difference::Eps),
    ];
    for (declared, actual, step, difference) in cases {
        let audit = declared.audit(&actual.rows::<f32>(), 1);
        let (row, cause) = failure(&audit);
        let cause = cause.unwrap_or_else(|| panic!("no cause for {difference:?}"));
        assert_eq!((row, &cause.differences[..]), (step, &[difference][..]));
        assert_eq!(
            (cause.found.optimizer, &cause.found.model),
            (actual.optimizer, actual.problem().model())
        );
    }
}

#[test]
fn a_frozen_tensor_and_a_schedule_are_named_and_an_unknown_bug_is_not() {
    let plain = Training::usual(sgd(0.05, 0.0));
    let cause = |spoil| {
        let audit = plain.audit(&Training { spoil, ..plain.clone() }.rows::<f32>(), 1);
        let (row, cause) = failure(&audit);
        (row, cause.cloned())
    };
    let (row, frozen) = cause(|_, descent| {
        descent[..30].iter_mut().skip(4).step_by(5).for_each(|bias| *bias = 0.0)
    });
    assert_eq!((row, frozen.unwrap().found.frozen), (1, vec![Tensor::Biases(0)]));
    let (row, halved) = cause(|step, descent| {
        descent.iter_mut().for_each(|entry| *entry *= if step < 9 { 1.0 } else { 0.5 })
    });
    assert_eq!((row, halved.unwrap().differences), (10, vec![Difference::Schedule]));
    assert_eq!(cause(|step, descent| descent.rotate_left(usize::from(step == 5))), (6, None));
}

#[test]
fn an_undeclared_run_is_inconclusive_and_its_settings_are_found() {
    let tuned = Optimizer { lr: 0.0025, betas: [0.8, 0.99], ..adam(Algorithm::AdamW) };
    for training in [
        Training::usual(tuned).with_decay(0.05),
        Training::new(Activation::Tanh, Loss::Mse, Optimizer { nesterov: true, ..sgd(0.3, 0.9) })
            .with_decay(5e-4),
    ] {
        let run = training.trajectory(&training.rows::<f32>(), 0..=STEPS);
        let papers = Training::problem_on(training.set.clone(), &Default::default());
        let audit = audit::run(&papers, &run, &Settings::default()).unwrap();
        assert_eq!(audit.verdict(), Verdict::Inconclusive);
        let ReplayFinding::Undeclared { found: Some(found) } = audit.replay.unwrap().finding else {
            panic!("none was found")
        };
        assert_eq!(
            (found.found.optimizer, &found.found.model),
            (training.optimizer, training.problem().model())
        );
    }
}

#[test]
fn rows_may_skip_steps_but_a_memory_needs_the_first() {
    let training = Training::usual(sgd(0.05, 0.9)).with_decay(0.01);
    let rows = training.rows::<f32>();
    let sparse = training.audit(&rows, 6);
    assert_eq!(sparse.verdict(), Verdict::Passed);
    let exempt = |audit: &Audit| {
        audit
            .laws
            .as_ref()
            .unwrap()
            .parts
            .iter()
            .map(|part| part.violation.err())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        exempt(&sparse),
        [None, Some(Exemption::SkippedSteps), Some(Exemption::SkippedSteps), None]
    );
    let faster = Training { optimizer: sgd(0.055, 0.9), ..training.clone() };
    assert_eq!(failure(&training.audit(&faster.rows::<f32>(), 6)).0, 1);
    let undecayed = training.audit(&training.clone().with_decay(0.0).rows::<f32>(), 6);
    assert_eq!(undecayed.laws.unwrap().verdict(), Verdict::Failed);
    let late = |training: &Training| {
        let run = training.trajectory(&training.rows::<f32>(), 5..=STEPS);
        audit::run(&training.problem(), &run, &training.settings()).unwrap()
    };
    assert_eq!(late(&training).replay.unwrap().finding, ReplayFinding::UnknownMemory);
    assert_eq!(late(&training).laws.unwrap().verdict(), Verdict::Passed);
    assert_eq!(late(&Training::usual(sgd(0.05, 0.0))).verdict(), Verdict::Passed);
}

#[test]
fn a_pass_is_earned_and_nan_never_passes() {
    let crawling = Training::usual(sgd(1e-9, 0.0));
    let mut rows = crawling.rows::<f32>();
    assert_eq!(
        crawling.audit(&rows, 1).replay.unwrap().finding,
        ReplayFinding::Within { could_fail: false }
    );
    let slow = Training::usual(sgd(1e-8, 0.0));
    assert_eq!(slow.audit(&slow.rows::<f32>(), 1).laws.unwrap().verdict(), Verdict::Inconclusive);
    rows[7][2] = f64::NAN;
    let run = crawling.trajectory(&rows, 0..=STEPS);
    let settings = Settings { checks: vec![CheckId::Drift], ..crawling.settings() };
    let audit = audit::run(&crawling.problem(), &run, &settings).unwrap();
    assert_eq!((audit.verdict(), audit.sound_rows), (Verdict::Failed, 7));
}

#[test]
fn each_law_fails_alone_and_needs_no_batches() {
    let broken = |training: &Training, spoil: fn(usize, &mut [f64])| {
        let rows = Training { spoil, ..training.clone() }.rows::<f32>();
        let run = plain::trajectory(&training.problem(), 1.0, &rows).without_times();
        let settings = Settings { checks: vec![CheckId::Laws], ..training.settings() };
        let audit = audit::run(&training.problem(), &run, &settings).unwrap();
        assert!(audit.replay.is_none());
        let parts =
            audit.laws.unwrap().parts.into_iter().filter(|part| part.verdict() == Verdict::Failed);
        parts.map(|part| (part.law.kind, part.row)).collect::<Vec<_>>()
    };
    let nesterov = Optimizer { nesterov: true, ..sgd(0.05, 0.9) };
    let tanh = Training::new(Activation::Tanh, Loss::CrossEntropy, nesterov).with_decay(0.01);
    assert_eq!(broken(&tanh, |_, _| ()), []);
    assert_eq!(
        broken(&tanh, |step, descent| descent[0] += 0.01 * f64::from(step == 3)),
        [(LawKind::NullSpace, 4)]
    );
    assert_eq!(
        broken(&tanh, |step, descent| descent[72] += 0.01 * f64::from(step == 3)),
        [(LawKind::SoftmaxSum, 4)]
    );
    for activation in [Activation::Relu, Activation::Identity] {
        let training = Training::new(activation, Loss::Bce, sgd(0.05, 0.5));
        assert_eq!(broken(&training, |_, _| ()), []);
        assert_eq!(
            broken(&training, |step, descent| descent[2] += 0.05 * f64::from(step == 3)),
            [(LawKind::Balance, 4)]
        );
    }
    let wide = Training { set: tanh.set.select(&[0, 1, 2]), ..tanh };
    let problem = wide.problem();
    let start = problem.random_weights(&mut Random::new(0, 0));
    for (push, verdict) in [(0.0, Verdict::Passed), (0.01, Verdict::Failed)] {
        let rows = plain::euler::<f32>(&problem, &start, 0.1, 5, |_, descent| descent[2] += push);
        let settings =
            Settings { checks: vec![CheckId::Laws], ..Training::usual(sgd(0.1, 0.0)).settings() };
        let audit =
            audit::run(&problem, &plain::trajectory(&problem, 0.1, &rows), &settings).unwrap();
        assert_eq!(audit.verdict(), verdict);
    }
}

#[test]
fn adam_moves_the_laws_and_says_so() {
    let training = Training::usual(adam(Algorithm::Adam));
    let laws = training.audit(&training.rows::<f64>(), 1).laws.unwrap();
    assert_eq!(laws.verdict(), Verdict::Vacuous);
    assert!(
        laws.parts.iter().all(|part| part.violation == Err(Exemption::Adam) && part.moved > 1e-3),
        "{laws:?}"
    );
}

#[test]
fn an_interrupted_replay_has_no_verdict() {
    let training = Training::usual(sgd(0.05, 0.0));
    let settings = training.settings();
    settings.progress.interrupt();
    let run = training.trajectory(&training.rows::<f32>(), 0..=STEPS);
    assert_eq!(
        audit::run(&training.problem(), &run, &settings).unwrap_err().kind(),
        ErrorKind::Cancelled
    );
}

#[test]
fn the_advised_options_pass_and_bad_ones_are_refused() {
    let folder = Folder::new();
    let run = "audit examples/iris.csv examples/iris-run.npz";
    let undeclared = folder.json(run, 3);
    let options = check(&undeclared, "dynamics")["options"].as_str().unwrap();
    assert_eq!(
        options,
        "--activation relu --loss cross-entropy --optimizer sgd --lr 0.01 --momentum 0.9"
    );
    let declared = folder.json(&format!("{run} {options}"), 0);
    assert_eq!(check(&declared, "dynamics")["tensors"].as_array().unwrap().len(), 4);
    assert_eq!(check(&declared, "laws")["parts"][0]["law"], "balance");
    let bug = folder.json(&format!("audit examples/iris.csv examples/iris-bug.npz {options}"), 1);
    let dynamics = check(&bug, "dynamics");
    assert_eq!([&dynamics["step"], &dynamics["row"]], [2, 3]);
    assert_eq!(dynamics["cause"], "accumulated-gradient");
    folder.refuses(&format!("{run} --lr 0.1 --method euler"), &["give one kind"]);
    folder.refuses(&format!("{run} --optimizer adam --momentum 0.9"), &["--betas"]);
    folder.refuses(&format!("{run} --nesterov"), &["needs --momentum"]);
    folder.refuses(&format!("{run} --checks laws"), &["--lr"]);
    folder.write("data.csv", "1,0.2\n2,0.7");
    for (arrays, words) in [
        (r#""batches": [[0, 2], [1, -1]]"#, "sample 2"),
        (r#""batches": [[0, 1]]"#, "covers 1 steps"),
        (r#""batches": [[0.5], [1]]"#, "row 1"),
        (r#""step": [0, 2, 1]"#, "must not decrease"),
        (r#""lr": [0.1, 0.1]"#, "leave out --lr"),
    ] {
        folder.write("run.json", format!(r#"{{"W1": [[[0.1]], [[0.2]], [[0.3]]], {arrays}}}"#));
        folder.refuses("audit data.csv run.json --lr 0.1", &[words]);
    }
}
