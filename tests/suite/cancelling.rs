//! An interrupted job ends in an error of its own kind, and never in a verdict.

use crate::common::*;
use overfly::flow::Problem;
use overfly::state::State;
use overfly::{ErrorKind, Progress, Random, audit, drift, simulate, verify};

#[test]
fn verify_simulate_drift_and_audit_stop_when_asked() {
    let random = &mut Random::new(1, 0);
    let problem = Problem::new(random_set(random, 8, 2, 1), &[2]).unwrap();
    let start = problem.random_weights(random);
    let rows = plain::euler::<f64>(&problem, &start, 0.1, 10, |_, _| ());
    let run = plain::trajectory(&problem, 0.1, &rows);
    let stopped = Progress::default();
    stopped.interrupt();
    let progress = || stopped.clone();
    let audited = audit::Settings { progress: progress(), ..Default::default() };
    let state = State::of_weights(problem.shape(), &start);
    let errors = [
        verify::run(&problem, &verify::Settings { progress: progress(), ..Default::default() })
            .err(),
        simulate::run(&problem, &simulate::Settings { progress: progress(), ..Default::default() })
            .err(),
        drift::run(&problem, &drift::Settings { progress: progress(), ..Default::default() }).err(),
        audit::run(&problem, &run, &audited).err(),
        audit::audit_stepper(&problem, state, 0.1, 5, |_, _| panic!("it went on"), &audited).err(),
    ];
    assert_eq!(
        errors.map(|error| error.map(|error| error.kind())),
        [Some(ErrorKind::Cancelled); 5]
    );
}

#[test]
fn the_library_refuses_a_rate_that_the_command_line_would() {
    let problem = Problem::new(random_set(&mut Random::new(1, 0), 8, 2, 1), &[]).unwrap();
    for k in [-1.0, 0.0, f64::NAN] {
        let settings = verify::Settings { k: Some(k), ..Default::default() };
        assert_eq!(verify::run(&problem, &settings).unwrap_err().kind(), ErrorKind::Setting);
    }
}
