//! `minima` against dense sampling and known answers. Every result is also put through the checker.

use crate::common::*;
use overfly::certificate::{Ends, Kind};
use overfly::flow::Problem;
use overfly::minima::{Minima, Settings, minima, near};
use overfly::number::{decimal, ratio};
use overfly::report::Verdict;
use overfly::{Random, certify, train};

fn ends(ends: &Ends) -> [f64; 2] {
    ends.each_ref().map(|end| end.parse().unwrap())
}

#[track_caller]
fn checked(problem: &Problem, found: Minima) -> Minima {
    let certificate = certify::certificate(problem.set(), found.claims.clone());
    let reread = serde_json::from_str(&certify::to_json(&certificate).unwrap()).unwrap();
    let verdict = certify::report(&reread, Some(problem.set())).unwrap().verdict();
    assert_eq!(verdict, found.report(problem).verdict());
    found
}

#[track_caller]
fn solve(problem: &Problem, settings: Settings) -> Minima {
    checked(problem, minima(problem, &Settings { witnesses: true, ..settings }).unwrap())
}

#[track_caller]
fn solve_text(text: &str, settings: Settings) -> Minima {
    solve(&Problem::new(set(text), &[]).unwrap(), settings)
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
    assert!(double.points[0].x[0].iter().all(|end| end.starts_with("0.69314718055994530941")));
    assert!(double.points[1].x[0][0].starts_with("3.646149402430395497"));
    let zero = case("11_root_at_zero.csv");
    let [low, high] = ends(&zero.points[0].x[0]);
    let cost = ends(&zero.points[0].cost);
    assert!(zero.points.len() == 1 && low <= 0.0 && 0.0 <= high && cost == [0.025; 2]);
    let tail = case("12_flat_tail.csv");
    assert!(
        tail.points.is_empty()
            && tail
                .global
                .is_some_and(|global| global.attained == Some(false) && global.cost == ["0", "0"])
    );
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
        far.points.iter().any(|point| (ends(&point.x[0])[0] - 1000.0 * 4.004f64.ln()).abs() < 1e-6)
    );
    let cancelling = solve_text("1,1\n1,1\n2,0\n0,1", Settings::default());
    assert!(cancelling.points.iter().all(|point| point.kind != Kind::Undecided));
    assert_eq!(solve_text("0,0.3\n0,0.6", Settings::default()).points[0].kind, Kind::Undecided);
}

#[test]
fn a_thousand_digits_are_delivered() {
    let point = &solve_text("1,2/3", Settings { digits: 1000, ..Settings::default() }).points[0];
    let ln_2 = rug::Float::with_val(4000, rug::float::Constant::Log2);
    let [low, high] = point.x[0]
        .each_ref()
        .map(|end| rug::Float::with_val(4000, rug::Float::parse(end).unwrap()));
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
        assert_eq!(
            found.report(&problem).check("critical-points").unwrap().verdict,
            Verdict::Proved,
            "case {case}"
        );
        let sample = |x: f64| {
            let mut descent = [0.0];
            (x, network.descend(&[x], &mut descent), descent[0])
        };
        let samples: Vec<_> =
            (-3000..3000).map(|i| f64::from(i) / 100.0 + 0.003).map(sample).collect();
        for pair in samples.windows(2).filter(|pair| pair[0].2 * pair[1].2 < -1e-26) {
            assert!(
                found
                    .points
                    .iter()
                    .any(|point| (pair[0].0..pair[1].0).contains(&ends(&point.x[0])[0])),
                "case {case} near {}",
                pair[0].0
            );
        }
        assert!(
            samples
                .iter()
                .all(|sample| sample.1 >= ends(&found.global.as_ref().unwrap().cost)[0] - 1e-14)
        );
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
        found.report(&problem).assert_passed();
        let mut network = problem.network();
        let place = |i: usize| 0.03 * i as f64 - 3.0;
        let grid: Vec<Vec<f64>> = (0..=200)
            .map(|i| (0..=200).map(|j| network.cost_at(&[place(i), place(j)])).collect())
            .collect();
        let [low, high] = ends(&found.global.unwrap().cost);
        let least = grid.iter().flatten().copied().fold(f64::INFINITY, f64::min);
        assert!(low <= least && high <= least + 1e-6 && high - low <= 1e-6, "case {case}");
        // A grid point below all within eight steps has a true minimum near it, unless its valley runs on.
        for (i, j) in (8..193).flat_map(|i| (8..193).map(move |j| (i, j))) {
            let lowest = (i - 8..=i + 8).all(|a| (j - 8..=j + 8).all(|b| grid[a][b] >= grid[i][j]));
            if let Some(point) = lowest
                .then(|| {
                    near(&problem, &[place(i), place(j)], &Settings::default())
                        .unwrap()
                        .points
                        .pop()
                })
                .flatten()
            {
                let at = |point: &overfly::certificate::CriticalPoint| {
                    point.x.iter().map(|x| ends(x)[0]).collect::<Vec<_>>()
                };
                let is_listed =
                    found.points.iter().any(|listed| distance(&at(listed), &at(&point)) < 1e-12);
                assert!(is_listed || at(&point).iter().any(|x| x.abs() > 3.0), "case {case}");
            }
        }
    }
}

#[test]
fn edges_dependent_features_and_a_spent_budget_are_reported() {
    let report = |text: &str, settings| {
        let problem = Problem::new(set(text), &[]).unwrap();
        solve(&problem, settings).report(&problem)
    };
    let separable =
        report("1,0,1\n0,1,0\n1,0.5,1", Settings { radius: ratio(21, 10), ..Settings::default() });
    assert!(separable.verdict() == Verdict::Passed && separable.results["on_edge"] == true);
    let dependent = report(
        "1,2,3,0,0.2\n2,1,3,0,0.9\n1,1,2,0,0.4\n-1,2,1,0,0.6",
        Settings { all: true, radius: ratio(2, 1), ..Settings::default() },
    );
    assert!(dependent.verdict() == Verdict::Passed && dependent.results["on_edge"] == false);
    // The wider box of the independent features reaches a cost that this one cannot.
    report(
        "1,0,1,1\n0,1,1,0\n2,0,2,1\n0,3,3,0",
        Settings { radius: ratio(1, 1), ..Settings::default() },
    )
    .assert_passed();
    let vast = report(
        "1,2,250000.5\n2,1,310000\n3,5,120000",
        Settings { radius: ratio(1, 1), ..Settings::default() },
    );
    assert!(vast.check("global").unwrap().detail.contains("wider --gap"));
    let spent = report(
        "1,2,0.2\n2,1,0.9\n1,1,0.4\n-1,2,0.6",
        Settings { budget: Some(9), all: true, ..Settings::default() },
    );
    assert_eq!(with_verdict(&spent, Verdict::Inconclusive), ["global", "critical-points"]);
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
    assert_eq!(
        checked(&problem, near(&problem, &weights, &Settings::default()).unwrap()).points[0].kind,
        Kind::Minimum
    );
    let paper = Problem::new(example("paper.csv"), &[]).unwrap();
    assert_eq!(
        checked(&paper, near(&paper, &[3.7], &Settings::default()).unwrap()).points[0].kind,
        Kind::Maximum
    );
    let xor = Problem::new(example("xor.csv").with_bias(), &[2]).unwrap();
    for weights in
        [vec![0.0; 9], train::train(&xor, &Default::default()).unwrap().weights.to_flat()]
    {
        assert_eq!(
            near(&xor, &weights, &Settings::default()).unwrap().report(&xor).verdict(),
            Verdict::Inconclusive
        );
    }
}

#[test]
fn nothing_is_claimed_beyond_what_is_proved() {
    let detail = |text: &str, radius: &str, id: &str| {
        let problem = Problem::new(set(text), &[]).unwrap();
        let radius = decimal::value(radius).unwrap();
        solve(&problem, Settings { radius, all: true, ..Settings::default() })
            .report(&problem)
            .check(id)
            .unwrap()
            .detail
            .clone()
    };
    // The one critical point is at ln 3 = 1.09861228866810969…, and 0.
    assert!(
        detail("1,0,0.75\n0,1,0.5", "1.0986122886681096", "critical-points").contains("exactly 0")
    );
    assert!(
        detail("1,0,0.75\n0,1,0.5", "1.0986122886681097", "critical-points").contains("exactly 1")
    );
    assert!(
        detail("1,0,1,0.82\n0,1,1,0.18\n1,1,2,0.5", "1", "critical-points").contains("flat family")
    );
    assert!(detail("1,4/3", "1", "global").contains("1/18"));
    let problem = Problem::new(set("1,0,0.75\n0,1,0.5"), &[]).unwrap();
    let report =
        near(&problem, &[1.0986122886681138, 0.0], &Settings::default()).unwrap().report(&problem);
    assert!((4.09e-15..5e-15).contains(&report.checks[0].extra["distance"].as_f64().unwrap()));
    let huge = solve_text(
        "1,1e100\n-2,0.3\n1,-1e100\n0,0.5",
        Settings { digits: 1000, ..Settings::default() },
    );
    assert!(ends(&huge.global.unwrap().cost)[0] > 1e199);
}
