//! `minima` against dense sampling and known answers. Every result is also put through the checker.

use crate::common::*;
use num_rational::BigRational;
use overfly::certificate::{Certificate, Claim};
use overfly::check::{Refusal, WORK, check_within};
use overfly::data::{ReadOptions, TrainingSet};
use overfly::flow::Problem;
use overfly::minima::{
    BoxSearch, Ends, Extent, Finding, Kind, Minima, Settings, Undecided, Unproved, minima,
};
use overfly::network::Weights;
use overfly::number::{decimal, ratio};
use overfly::report::Verdict;
use overfly::{ErrorKind, Progress, Random, certify, train};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

fn number(text: &str) -> BigRational {
    decimal::value(text).unwrap()
}

fn lies_between(ends: &Ends, from: &str, to: &str) -> bool {
    ends.finite().is_some_and(|(low, high)| number(from) <= *low && *high <= number(to))
}

fn perceptron(text: &str) -> Problem {
    let options = ReadOptions { numeric_target: true, ..Default::default() };
    Problem::new(TrainingSet::parse(text, &options).unwrap(), &[]).unwrap()
}

fn near(problem: &Problem, weights: &[f64]) -> Minima {
    let weights = Weights::from_flat(problem.shape(), weights).unwrap();
    overfly::minima::near(problem, &weights, &Settings::default()).unwrap()
}

#[track_caller]
fn box_search(found: &Minima) -> &BoxSearch {
    let Finding::Box(search) = &found.finding else { panic!("{:?}", found.finding) };
    search
}

/// The certificate, as it reads back from its file.
fn certificate(problem: &Problem, found: &Minima) -> Certificate {
    let made = certify::certificate(problem, certify::claims(problem, &found.witnesses));
    serde_json::from_str(&certify::to_json(&made).unwrap()).unwrap()
}

#[track_caller]
fn checked(problem: &Problem, found: Minima) -> Minima {
    let again =
        certify::recheck(&certificate(problem, &found), Some(problem.set()), &Default::default());
    assert_eq!(again.unwrap().verdict(), found.verdict());
    assert_eq!(found.report(problem, Default::default()).verdict(), found.verdict());
    found
}

#[track_caller]
fn solve(problem: &Problem, settings: Settings) -> Minima {
    checked(problem, minima(problem, &Settings { witnesses: true, ..settings }).unwrap())
}

#[track_caller]
fn solve_text(text: &str, settings: Settings) -> Minima {
    solve(&perceptron(text), settings)
}

fn case(name: &str) -> Minima {
    solve_text(
        &std::fs::read_to_string(repository("tests/cases").join(name)).unwrap(),
        Settings::default(),
    )
}

#[test]
fn the_hard_curves_give_their_answers() {
    let double = case("10_double_root.csv");
    assert_eq!(
        double.points.iter().map(|point| point.kind).collect::<Vec<_>>(),
        [Kind::Undecided, Kind::Minimum]
    );
    assert_eq!(double.undecided(), Some(Undecided::Degenerate));
    assert!(lies_between(
        &double.points[0].x[0],
        "0.69314718055994530941",
        "0.69314718055994530942"
    ));
    assert!(lies_between(&double.points[1].x[0], "3.646149402430395497", "3.646149402430395498"));
    let zero = case("11_root_at_zero.csv");
    assert_eq!(zero.points.len(), 1);
    let (low, high) = zero.points[0].x[0].finite().unwrap();
    assert!((low..=high).contains(&&ratio(0, 1)));
    assert!(lies_between(&zero.points[0].cost, "0.02499999999999999999", "0.02500000000000000001"));
    let tail = case("12_flat_tail.csv");
    assert!(tail.points.is_empty());
    let infimum = tail.global.unwrap();
    assert_eq!(infimum.attained, Some(false));
    assert_eq!(infimum.cost, Ends::new(ratio(0, 1), ratio(0, 1)));
    Folder::new().json("minima cases/10_double_root.csv", 3);
}

#[test]
fn close_roots_far_roots_and_cancelling_tails_are_decided() {
    // One of the two nudges splits the double root into roots about 1e-7 apart, and the other removes it.
    let counts = [1, -1].map(|sign| {
        let target = decimal::text(&(ratio(79, 81) + ratio(sign, 1_000_000_000_000_000)));
        let found = solve_text(
            &format!("1,{target}\n3,71/108"),
            Settings { digits: 3, ..Settings::default() },
        );
        assert!(found.points.iter().all(|point| point.kind != Kind::Undecided));
        found.points.len()
    });
    assert_eq!(counts.iter().sum::<usize>(), 4);
    // The two slowest terms balance at x = 1000 ln(1.001 · 2 / 0.5).
    let far = solve_text("1,1.5\n1.001,-1", Settings::default());
    assert!(
        far.points.iter().any(|point| (point.x[0].middle() - 1000.0 * 4.004f64.ln()).abs() < 1e-6)
    );
    let cancelling = solve_text("1,1\n1,1\n2,0\n0,1", Settings::default());
    assert!(cancelling.points.iter().all(|point| point.kind != Kind::Undecided));
    let constant = solve_text("0,0.3\n0,0.6", Settings::default());
    assert_eq!(constant.points[0].kind, Kind::Undecided);
    assert_eq!(constant.undecided(), Some(Undecided::Constant));
}

#[test]
fn a_thousand_digits_are_delivered() {
    let point = &solve_text("1,2/3", Settings { digits: 1000, ..Settings::default() }).points[0];
    let ln_2 = rug::Float::with_val(4000, rug::float::Constant::Log2);
    let (low, high) = point.x[0].finite().unwrap();
    let [low, high] = [low, high]
        .map(|end| rug::Float::with_val(4000, rug::Float::parse(decimal::text(end)).unwrap()));
    assert!(low < ln_2 && ln_2 < high && (high - low).log10() < -1000);
}

#[test]
fn the_line_holds_every_root_that_sampling_finds() {
    let mut random = Random::new(0, 0);
    for case in 0..60 {
        let mut row = || match case % 3 {
            0 => format!("{},{}\n", random.bits() as i8 % 4, random.bits() % 2),
            _ => format!("{:.2},{:.2}\n", random.uniform(-3.0, 3.0), random.uniform(-1.0, 1.5)),
        };
        let problem = Problem::new(
            set(&format!("x,p\n1,1\n{}", (0..1 + case % 7).map(|_| row()).collect::<String>())),
            &[],
        )
        .unwrap();
        let found = solve(&problem, Settings::default());
        let mut network = problem.network();
        assert_eq!(found.points_verdict(), Some(Verdict::Proved), "case {case}");
        let least = found.global.as_ref().unwrap().cost.low.to_f64();
        let sample = |x: &f64| {
            let mut descent = [0.0];
            assert!(network.descend(&[*x], &mut descent) >= least - 1e-14, "case {case} at {x}");
            descent[0]
        };
        let places: Vec<f64> = (-3000..3000).map(|i| f64::from(i) / 100.0 + 0.003).collect();
        let descents: Vec<f64> = places.iter().map(sample).collect();
        for i in (1..places.len()).filter(|&i| descents[i - 1] * descents[i] < -1e-26) {
            let cell = places[i - 1]..places[i];
            assert!(
                found.points.iter().any(|point| cell.contains(&point.x[0].middle())),
                "case {case} in {cell:?}"
            );
        }
    }
}

#[test]
fn the_box_holds_every_minimum_that_sampling_finds() {
    let mut random = Random::new(1, 0);
    for case in 0..10 {
        let mut row = || {
            format!(
                "{:.2},{:.2},{:.1}\n",
                random.normal() * 2.0,
                random.normal() * 2.0,
                random.uniform(-0.5, 1.5)
            )
        };
        let problem =
            Problem::new(set(&(0..4 + case).map(|_| row()).collect::<String>()), &[]).unwrap();
        let found =
            solve(&problem, Settings { radius: ratio(3, 1), all: true, ..Settings::default() });
        assert_eq!(found.verdict(), Verdict::Passed, "case {case}");
        let mut network = problem.network();
        let place = |i: usize| 0.03 * i as f64 - 3.0;
        let grid: Vec<Vec<f64>> = (0..=200)
            .map(|i| (0..=200).map(|j| network.cost_at(&[place(i), place(j)])).collect())
            .collect();
        let cost = found.global.unwrap().cost;
        let low = cost.low.to_f64();
        let high = cost.high.to_f64();
        let least = grid.iter().flatten().copied().fold(f64::INFINITY, f64::min);
        assert!(low <= least && high <= least + 1e-6 && high - low <= 1e-6, "case {case}");
        // A grid point below all within eight steps has a true minimum near it, unless its valley runs on.
        for (i, j) in (8..193).flat_map(|i| (8..193).map(move |j| (i, j))) {
            let lowest = (i - 8..=i + 8).all(|a| (j - 8..=j + 8).all(|b| grid[a][b] >= grid[i][j]));
            if !lowest {
                continue;
            }
            for point in near(&problem, &[place(i), place(j)]).points {
                let at = point.middle();
                let is_listed =
                    found.points.iter().any(|listed| distance(&listed.middle(), &at) < 1e-12);
                assert!(is_listed || at.iter().any(|x| x.abs() > 3.0), "case {case}");
            }
        }
    }
}

fn has_other_axes(problem: &Problem, found: &Minima) -> bool {
    let claims = certificate(problem, found).claims;
    claims.iter().any(|claim| matches!(claim, Claim::BoxMinimum(minimum) if minimum.axes.is_some()))
}

#[test]
fn correlated_features_give_the_least_cost_that_sampling_finds() {
    let mut random = Random::new(4, 0);
    let mut on_edge = 0;
    for (case, radius) in [1, 3, 10].repeat(4).into_iter().enumerate() {
        let mut row = || {
            let common = 12.0 + 3.0 * random.normal();
            let other = common + 0.4 * random.normal();
            format!("{common:.2},{other:.2},{:.1}\n", random.uniform(-0.5, 1.5))
        };
        let problem = perceptron(&(0..8 + case).map(|_| row()).collect::<String>());
        let found = solve(&problem, Settings { radius: ratio(radius, 1), ..Settings::default() });
        assert_eq!(found.global_verdict(), Some(Verdict::Proved), "case {case}");
        assert!(has_other_axes(&problem, &found), "case {case}");
        on_edge += usize::from(box_search(&found).on_edge);
        let mut network = problem.network();
        let places = || (-100..=100).map(|step| (step * radius) as f64 / 100.0);
        let grid = places().flat_map(|x| places().map(move |y| [x, y]));
        let least = grid.map(|weights| network.cost_at(&weights)).fold(f64::INFINITY, f64::min);
        let cost = found.global.unwrap().cost;
        assert!(cost.low.to_f64() <= least && cost.high.to_f64() <= least + 1e-6, "case {case}");
    }
    assert!((1..12).contains(&on_edge), "{on_edge} minima on the edge");
}

#[test]
fn correlated_features_may_be_dependent_vast_or_tiny() {
    for (text, radius) in [
        ("5,9,14,0.2\n6,13,19,0.9\n7,14,21,0.4\n8,15,23,0.6\n4,9,13,0.7", "3"),
        ("5,10.0000001,0.2\n6,12,0.9\n7,13.9999998,0.4\n-8,-16,0.6", "10"),
        ("5e9,9e9,0.2\n6e9,13e9,0.9\n7e9,14e9,0.4\n8e9,15e9,0.6", "0.00000001"),
        ("5e-9,9e-3,0.2\n6e-9,13e-3,0.9\n7e-9,14e-3,0.4\n8e-9,15e-3,0.6", "10000000000"),
    ] {
        let problem = perceptron(text);
        let found = solve(&problem, Settings { radius: number(radius), ..Settings::default() });
        assert_eq!(found.global_verdict(), Some(Verdict::Proved), "{text}");
        assert!(has_other_axes(&problem, &found), "{text}");
    }
}

#[test]
fn edges_dependent_features_and_a_spent_budget_are_reported() {
    let within = |radius: &str| Settings { radius: number(radius), ..Settings::default() };
    let separable = solve_text("1,0,1\n0,1,0\n1,0.5,1", within("2.1"));
    assert_eq!(separable.verdict(), Verdict::Passed);
    assert!(box_search(&separable).on_edge);
    let dependent = solve_text(
        "1,2,3,0,0.2\n2,1,3,0,0.9\n1,1,2,0,0.4\n-1,2,1,0,0.6",
        Settings { all: true, ..within("2") },
    );
    assert_eq!(dependent.verdict(), Verdict::Passed);
    assert!(box_search(&dependent).families && !box_search(&dependent).on_edge);
    // The wider box of the independent features reaches a cost that this one cannot.
    assert_eq!(
        solve_text("1,0,1,1\n0,1,1,0\n2,0,2,1\n0,3,3,0", within("1")).verdict(),
        Verdict::Passed
    );
    let vast = solve_text("1,2,250000.5\n2,1,310000\n3,5,120000", within("1"));
    let shortfall = box_search(&vast).shortfall.unwrap();
    assert!(!shortfall.out_of_budget && shortfall.reachable_gap > Settings::default().gap);
    let spent = solve_text(
        "1,2,0.2\n2,1,0.9\n1,1,0.4\n-1,2,0.6",
        Settings { budget: Some(9), all: true, ..Settings::default() },
    );
    assert_eq!([spent.global_verdict(), spent.points_verdict()], [Some(Verdict::Inconclusive); 2]);
    assert!(box_search(&spent).shortfall.unwrap().out_of_budget);
    assert_eq!(spent.undecided(), Some(Undecided::Budget));
}

#[test]
fn a_point_of_a_deep_network_is_proved_or_explained() {
    let mut random = Random::new(2, 0);
    let mut teacher =
        Problem::new(random_set(&mut random, 25, 1, 1).with_bias(), &[2, 1]).unwrap().network();
    let weights = [3.0, 1.0, -2.0, 2.0, 3.0, 2.5, -3.0, 4.0, -2.0];
    teacher.cost_at(&weights);
    let x = &teacher.samples().features;
    let y = teacher.activations(2);
    let text: String = (0..25).map(|i| format!("{:.2},{:.12}\n", x.at(0, i), y[(0, i)])).collect();
    let problem = Problem::new(set(&text).with_bias(), &[2, 1]).unwrap();
    assert_eq!(checked(&problem, near(&problem, &weights)).points[0].kind, Kind::Minimum);
    let paper = Problem::new(example("paper.csv"), &[]).unwrap();
    assert_eq!(checked(&paper, near(&paper, &[3.7])).points[0].kind, Kind::Maximum);
    let xor = Problem::new(example("xor.csv").with_bias(), &[2]).unwrap();
    for weights in
        [vec![0.0; 9], train::train(&xor, &Default::default()).unwrap().weights.to_flat()]
    {
        assert_eq!(near(&xor, &weights).verdict(), Verdict::Inconclusive);
    }
    let dependent = near(&perceptron("6,6,0.4\n2,2,0.2"), &[-0.13, 0.0]);
    assert!(matches!(dependent.finding, Finding::Near(Err(Unproved::Dependent))));
    assert_eq!(near(&perceptron("6,0.4\n2,0.2"), &[-0.13]).points_verdict(), Some(Verdict::Proved));
}

#[test]
fn nothing_is_claimed_beyond_what_is_proved() {
    let enumeration = |text: &str, radius: &str| {
        let found =
            solve_text(text, Settings { radius: number(radius), all: true, ..Settings::default() });
        box_search(&found).enumeration.unwrap()
    };
    // The one critical point is at ln 3 = 1.09861228866810969…, and 0.
    let separate = "1,0,0.75\n0,1,0.5";
    for (radius, points) in [("1.0986122886681096", 0), ("1.0986122886681097", 1)] {
        let listed = enumeration(separate, radius);
        assert_eq!((listed.extent, listed.points), (Extent::Exact, points));
    }
    assert_eq!(enumeration("1,0,1,0.82\n0,1,1,0.18\n1,1,2,0.5", "1").extent, Extent::Families);
    let Finding::Line(line) = solve_text("1,4/3", Settings::default()).finding else {
        panic!("one weight is a line")
    };
    assert_eq!(line.least_limit, ratio(1, 18));
    let found = near(&perceptron(separate), &[1.0986122886681138, 0.0]);
    assert!(
        matches!(found.finding, Finding::Near(Ok(point)) if (4.09e-15..5e-15).contains(&point.distance))
    );
    let huge = solve_text(
        "1,1e100\n-2,0.3\n1,-1e100\n0,0.5",
        Settings { digits: 1000, ..Settings::default() },
    );
    assert!(huge.global.unwrap().cost.low.to_f64() > 1e199);
}

#[test]
fn every_prover_and_the_checker_can_be_cancelled() {
    let progress = Progress::default();
    progress.interrupt();
    let settings = Settings { progress: progress.clone(), ..Settings::default() };
    let line = Problem::new(example("paper.csv"), &[]).unwrap();
    let plane = Problem::new(example("paper.csv").with_bias(), &[]).unwrap();
    let weights = Weights::from_flat(line.shape(), &[2.5]).unwrap();
    let proof = certificate(&line, &minima(&line, &Settings::default()).unwrap());
    let errors = [
        minima(&line, &settings).err(),
        minima(&plane, &settings).err(),
        overfly::minima::near(&line, &weights, &settings).err(),
        certify::recheck(&proof, None, &certify::Settings { progress, ..Default::default() }).err(),
    ];
    assert_eq!(
        errors.map(|error| error.map(|error| error.kind())),
        [Some(ErrorKind::Cancelled); 4]
    );
}

#[test]
fn a_long_search_is_cancelled_midway() {
    let problem = Problem::new(random_set(&mut Random::new(3, 0), 60, 12, 1), &[]).unwrap();
    let settings = Settings { budget: Some(100_000_000), all: true, ..Settings::default() };
    let progress = &settings.progress;
    std::thread::scope(|scope| {
        let search = scope.spawn(|| minima(&problem, &settings));
        while !search.is_finished() && progress.position().is_none_or(|(_, done, _)| done < 1000) {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        progress.interrupt();
        assert_eq!(search.join().unwrap().unwrap_err().kind(), ErrorKind::Cancelled);
    });
}

#[test]
fn a_check_that_is_stopped_anywhere_gives_no_answer() {
    let plane = perceptron("1,0,1,0.75\n0,1,1,0.5");
    for problem in [Problem::new(example("paper.csv"), &[]).unwrap(), plane] {
        let found =
            solve(&problem, Settings { radius: ratio(2, 1), all: true, ..Settings::default() });
        let proof = certificate(&problem, &found);
        let asked = AtomicUsize::new(0);
        // It says to stop only once, so a loop that ends early must not be forgotten.
        let check = |stop_at: usize| {
            asked.store(0, Relaxed);
            check_within(&proof, WORK, &|| asked.fetch_add(1, Relaxed) == stop_at)
        };
        assert!(check(usize::MAX).is_ok());
        let all = asked.load(Relaxed);
        assert!(all > proof.claims.len(), "it asks within a claim too");
        for stop_at in (0..all).step_by(all.div_ceil(20)) {
            assert_eq!(check(stop_at), Err(Refusal::Interrupted), "{stop_at} of {all}");
        }
    }
}
