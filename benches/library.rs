//! Criterion benchmarks of the library's main jobs: `cargo bench`.

use criterion::Criterion;
use overfly::data::{Column, TrainingSet};
use overfly::flow::{Chart, Problem};
use overfly::kernel::{Basis, Reduction};
use overfly::ode::System;
use overfly::{Random, minima, verify};

/// Whole features below 256, and targets of 0 and 1.
fn bytes(samples: usize, features: usize) -> TrainingSet {
    let mut random = Random::new(0, 0);
    let mut column = |bound| {
        Column::of_integers("x", (0..samples).map(|_| (random.bits() % bound) as i64).collect())
    };
    TrainingSet::new((0..features).map(|_| column(256)).collect(), vec![column(2)]).unwrap()
}

fn standardised(samples: usize, features: usize, hidden: &[usize]) -> Problem {
    Problem::new(bytes(samples, features).standardized().unwrap(), hidden).unwrap()
}

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    for (samples, features) in [(569, 30), (20_000, 64), (2000, 200)] {
        let set = bytes(samples, features);
        criterion.bench_function(&format!("kernel/{features}x{samples}"), |bencher| {
            bencher.iter(|| Basis::of(&set.rows(), &Reduction::of(&set.rows())))
        });
    }
    for (samples, features, hidden) in
        [(5, 1, &[][..]), (150, 5, &[4]), (569, 31, &[8]), (1797, 62, &[16]), (20_000, 64, &[16])]
    {
        let problem = standardised(samples, features, hidden);
        let mut random = Random::new(1, 0);
        let weights = problem.random_weights(&mut random);
        let mut network = problem.network();
        let mut flow = problem.flow(Chart::Logits, 0.1);
        let mut out = weights.clone();
        criterion.bench_function(&format!("gradient/{samples}x{features}"), |bencher| {
            bencher.iter(|| network.descend(&weights, &mut out))
        });
        for (name, reach) in [("observer", 1.0), ("saturated", 2000.0)] {
            // Two distant states in turn, so that no factor of the last evaluation can be reused.
            let size = problem.layer_size() + problem.shape().upper_weights();
            let states =
                [(); 2].map(|()| (0..size).map(|_| reach * random.normal()).collect::<Vec<_>>());
            let mut turns = states.iter().cycle();
            let mut out = vec![0.0; size];
            criterion.bench_function(&format!("{name}/{samples}x{features}"), |bencher| {
                bencher.iter(|| flow.velocity(&0.0, turns.next().unwrap(), &mut out))
            });
        }
    }
    let small = standardised(100, 4, &[]);
    let usual = standardised(569, 30, &[6, 3]);
    criterion.bench_function("minima/100x4", |bencher| {
        bencher.iter(|| minima::minima(&small, &Default::default()))
    });
    criterion.bench_function("verify/569x30", |bencher| {
        bencher.iter(|| verify::verify(&usual, &Default::default()))
    });
    criterion.final_summary();
}
