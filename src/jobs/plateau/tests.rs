use super::cluster::{Snapshot, places};
use super::verification::{SPECTRUM_LIMIT, growth, growth_verdict, spectrum_error};
use crate::base::error::ErrorKind;
use crate::base::progress::Progress;
use crate::base::random::Random;
use crate::dynamics::Problem;
use crate::jobs::verdict::{Measured, Verdict};
use crate::math::linalg::slices;
use crate::model::{Model, ModelSettings, Shape, TrainingSet};

/// The units that are equal in [`merged`].
const TWINS: [usize; 2] = [0, 2];

/// The paper's model, and between them every smooth activation and loss.
const MODELS: [&str; 6] = [
    "{}",
    r#"{"activation": ["tanh"], "loss": "cross-entropy", "weight_decay": 0.01}"#,
    r#"{"activation": ["softplus"], "loss": "bce"}"#,
    r#"{"activation": ["identity"], "loss": "mse"}"#,
    r#"{"activation": ["tanh"], "loss": "mse", "output": "identity", "weight_decay": 0.1}"#,
    r#"{"loss": "cross-entropy", "reduction": "sum"}"#,
];

/// Three hidden units and three outputs.
fn merged(model: &str) -> (Problem, Vec<f64>) {
    let set =
        TrainingSet::parse("1,2,a\n0,1,b\n-1,1,c\n2,0,a\n1,-1,b", &Default::default()).unwrap();
    let set = set.with_bias();
    let settings: ModelSettings = serde_json::from_str(model).unwrap();
    let model = Model::new(Shape::new(&set, &[3]).unwrap(), &settings).unwrap();
    let problem = Problem::with_model(set, model).unwrap();
    let mut weights = problem.random_weights(&mut Random::new(0, 0));
    let [originals, copies] = TWINS.map(|unit| places(problem.shape(), unit));
    for (original, copy) in originals.zip(copies) {
        weights[copy] = weights[original];
    }
    (problem, weights)
}

#[test]
fn a_wrong_jacobian_fails_both_checks() {
    MODELS.into_iter().for_each(only_the_right_jacobian_passes);
}

fn only_the_right_jacobian_passes(model: &str) {
    let (problem, weights) = merged(model);
    let snapshot = Snapshot::at(&problem, &weights);
    let progress = Progress::default();
    for (factor, verdict) in [(1.0, Verdict::Passed), (1.01, Verdict::Failed)] {
        let model = |snapshot: &Snapshot, nodes| {
            let mut cluster = snapshot.cluster(nodes);
            slices::scale(cluster.jacobian.values_mut(), factor);
            cluster
        };
        let value = spectrum_error(&snapshot, &model(&snapshot, TWINS.into()), &progress).unwrap();
        assert_eq!(Measured { value, limit: SPECTRUM_LIMIT }.verdict(), verdict);
        assert_eq!(
            growth_verdict(&[growth(&snapshot, &TWINS, model, &progress).unwrap()]),
            verdict
        );
    }
}

#[test]
fn both_checks_heed_an_interruption() {
    let (problem, weights) = merged(MODELS[0]);
    let snapshot = Snapshot::at(&problem, &weights);
    let progress = Progress::default();
    progress.interrupt();
    let spectrum = spectrum_error(&snapshot, &snapshot.cluster(TWINS.into()), &progress);
    assert_eq!(spectrum.unwrap_err().kind(), ErrorKind::Cancelled);
    let growth = growth(&snapshot, &TWINS, |now, nodes| now.cluster(nodes), &progress);
    assert_eq!(growth.unwrap_err().kind(), ErrorKind::Cancelled);
}

#[test]
fn the_eigenvalue_gradient_matches_central_differences() {
    MODELS.into_iter().for_each(eigenvalue_gradient_matches);
}

fn eigenvalue_gradient_matches(model: &str) {
    let (problem, weights) = merged(model);
    let mut network = problem.network();
    network.cost_at(&weights);
    let snapshot = Snapshot::new(&problem, &network, &weights);
    let gradient = snapshot.eigenvalue_gradient(&mut network, &[snapshot.cluster(TWINS.into())]);
    for (place, slope) in gradient.iter().enumerate() {
        let [up, down] = [1e-5, -1e-5].map(|change| {
            let mut moved = weights.clone();
            moved[place] += change;
            Snapshot::at(&problem, &moved).cluster(TWINS.into()).spectrum().largest()
        });
        assert!(((up - down) / 2e-5 - slope).abs() < 1e-8, "weight {place} of {model}");
    }
}
