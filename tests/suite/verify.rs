//! `verify` passes the right field, and each of its checks fails on a wrong one.

use crate::common::*;
use overfly::Random;
use overfly::flow::{Fit, Guarded, Problem, Unit, VectorField};
use overfly::math::linalg::Tiled;
use overfly::number::{Ring, Sigmoid};
use overfly::ode::Breakdown;
use overfly::report::Verdict;
use overfly::verify::{Subject, verify, verify_subject};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Wrong {
    MissingSlope,
    Sign,
    Rate,
    Projection,
    NoFit,
    KernelVector,
}

struct Zero;

impl Fit<f64> for Zero {
    fn solve(&mut self, _: &Tiled<f64>, _: &Unit<f64>, coordinates: &mut [f64]) -> Option<()> {
        coordinates.fill(0.0);
        Some(())
    }
}

impl Subject for Wrong {
    fn velocity<T: Sigmoid>(
        &self,
        field: &mut VectorField<T>,
        state: &[T],
        out: &mut [T],
    ) -> Result<(), Breakdown> {
        let rate = field.rate().cloned();
        if *self == Wrong::Rate {
            let factor = field.constant(&overfly::number::ratio(101, 100));
            field.set_rate(rate.clone().map(|k| k * &factor));
        }
        if *self == Wrong::MissingSlope {
            let mut logits = state.to_vec();
            T::logits(&state[..field.layer_size()], &mut logits[..field.layer_size()]);
            field.in_logits(&logits, out)?;
            // Slowed down, so that the outputs stay inside the cube.
            let factor = field.constant(&overfly::number::ratio(1, 100));
            out.iter_mut().for_each(|speed| *speed = factor.clone() * speed);
            return Ok(());
        }
        field.in_outputs(state, out)?;
        field.set_rate(rate);
        if *self == Wrong::Sign {
            out.iter_mut().for_each(|speed| *speed = -speed.clone());
        }
        Ok(())
    }

    fn fit(&self) -> Box<dyn Fit<f64>> {
        match self {
            Wrong::Projection => Box::new(Unweighted),
            Wrong::NoFit => Box::new(Zero),
            _ => Box::new(Guarded::default()),
        }
    }

    fn kernel_vector<T: Ring>(&self, mut vector: Vec<T>) -> Vec<T> {
        if *self == Wrong::KernelVector {
            vector.swap(0, 1);
        }
        vector
    }
}

#[test]
fn each_wrong_field_fails_the_checks_that_it_should() {
    let expected: [(Wrong, &[&str]); 6] = [
        (
            Wrong::MissingSlope,
            &[
                "first-integrals",
                "lyapunov",
                "decay-law",
                "conservation",
                "decay",
                "dissipation",
                "equivalence",
            ],
        ),
        (Wrong::Sign, &["lyapunov", "decay-law", "descent", "equivalence"]),
        (Wrong::Rate, &["decay-law", "decay"]),
        (Wrong::Projection, &["dissipation"]),
        (Wrong::NoFit, &["dissipation"]),
        (Wrong::KernelVector, &["kernel", "first-integrals", "decay-law"]),
    ];
    for problem in [
        Problem::new(example("paper.csv"), &[]),
        Problem::new(example("iris.csv").standardized().unwrap().with_bias(), &[3]),
    ] {
        for (wrong, ids) in expected {
            let report = verify_subject(problem.as_ref().unwrap(), &wrong, &Default::default());
            // Without its slopes the field may or may not happen to descend.
            let mut failed = with_verdict(&report, Verdict::Failed);
            failed.retain(|id| wrong != Wrong::MissingSlope || *id != "descent");
            // With the wrong sign r grows, into saturation, where the run may stall before it fails.
            failed.retain(|id| wrong != Wrong::Sign || *id != "decay");
            assert!(
                wrong != Wrong::Sign || report.check("decay").unwrap().verdict != Verdict::Passed
            );
            assert_eq!(failed, ids, "{wrong:?}");
        }
    }
}

#[test]
fn the_identities_hold_as_polynomials_at_any_depth() {
    let mut random = Random::new(0, 0);
    for (features, outputs, hidden, bias) in
        [(2, 1, &[][..], true), (2, 2, &[], false), (1, 1, &[2], true), (1, 2, &[1, 1], false)]
    {
        let set = random_set(&mut random, 4, features, outputs);
        let report = verify(
            &Problem::new(if bias { set.with_bias() } else { set }, hidden).unwrap(),
            &Default::default(),
        );
        report.assert_passed();
        assert_eq!(report.check("lyapunov").unwrap().extra["symbolic"], true, "{hidden:?}");
    }
}

#[test]
fn defaults_pass_on_random_and_extreme_sets() {
    let mut random = Random::new(1, 0);
    let extreme = [
        "0,0.5\n0,0.2",
        "1e40,1e-40,0.5\n3e40,2e-40,0.1\n-1e40,7e-40,1",
        "1,5000.5\n2,-300\n4,7",
        "1,1,1\n1,1.000000000000000000001,0\n2,2,1",
        "3,0.5",
    ];
    let random_sets =
        (0..12).map(|case| random_set(&mut random, 1 + 7 * case, 1 + case % 5, 1 + case % 2));
    for (case, set) in extreme.map(set).into_iter().chain(random_sets).enumerate() {
        for hidden in [&[][..], &[3, 2]] {
            verify(
                &Problem::new(set.clone(), hidden).unwrap(),
                &overfly::verify::Settings { seed: case as u64, ..Default::default() },
            )
            .assert_passed();
        }
    }
}

#[test]
fn data_beyond_doubles_is_proved_but_not_measured() {
    let report =
        verify(&Problem::new(set("1e300,0.5\n3e300,0.2"), &[]).unwrap(), &Default::default());
    assert_eq!(with_verdict(&report, Verdict::Proved).len(), 4);
    assert_eq!(with_verdict(&report, Verdict::Inconclusive).len(), 6);
}

#[test]
fn the_hard_data_sets_give_their_kernels() {
    let folder = Folder::new();
    for (file, pivots, denominator, numerators) in [
        ("01_decimal_sum", "[0,1]", "13", r#"[["-87","5"],["-31","-16"]]"#),
        ("15_bom", "[0]", "1", r#"[["-3"],["4"]]"#),
        ("15_bom_noheader", "[0]", "1", r#"[["-3"],["4"]]"#),
        ("x1_sklearn_header", "[0,1]", "1", r#"[["-1","-1"]]"#),
        ("x2_index_and_labels", "[0]", "2", r#"[["-4"],["-7"]]"#),
        ("x4_no_integrals", "[0,1]", "1", "[]"),
    ] {
        folder.json(&format!("kernel cases/{file}.csv --basis basis.json"), 0);
        let basis: serde_json::Value = serde_json::from_str(&folder.read("basis.json")).unwrap();
        assert_eq!(
            (basis["pivots"].to_string(), basis["numerators"].to_string()),
            (pivots.into(), numerators.into()),
            "{file}"
        );
        assert_eq!(basis["denominator"], denominator);
    }
    for (arguments, rank, integrals) in [
        ("02_tall_collinear.csv", 1, 899),
        ("05_constant_column.csv", 2, 5),
        ("05_constant_column.csv --standardize", 1, 6),
    ] {
        let data = &folder.json(&format!("verify cases/{arguments}"), 0)["data"];
        assert_eq!((&data["rank"], &data["integrals"]), (&rank.into(), &integrals.into()));
    }
    assert_eq!(
        check(&folder.json("verify cases/x4_no_integrals.csv", 0), "conservation")["verdict"],
        "vacuous"
    );
}

#[test]
fn kernel_explains_the_rank() {
    let folder = Folder::new();
    let report = folder.json("kernel cases/01_decimal_sum.csv", 0);
    assert_eq!(
        (&report["dependent_columns"][0]["equals"], &report["rank_as_doubles"]),
        (&"x1 + x2".into(), &3.into())
    );
    folder.write("near.csv", "a,none,b,y\n1,0,1,0\n1,0,1.00000000000000000001,1\n2,0,2,0");
    let report = folder.json("kernel near.csv", 0);
    assert_eq!(
        (&report["data"]["rank"], &report["float_rank"], &report["zero_columns"][0]),
        (&2.into(), &1.into(), &"none".into())
    );
}

#[test]
fn simulate_works_by_default_and_reports_leaving_the_cube() {
    let folder = Folder::new();
    let cost = |options: &str| {
        let report =
            folder.json(&format!("simulate examples/iris.csv --system observer {options}"), 0);
        report["cost"].as_f64().unwrap()
    };
    let truth = cost("--tolerance 1e-13");
    for (method, error) in [("euler", 1e-3), ("heun", 1e-4), ("rk4", 1e-6), ("adaptive", 1e-8)] {
        for chart in ["outputs", "logits", "split"] {
            let found = cost(&format!("--method {method} --chart {chart}"));
            assert!(
                (found / truth - 1.0).abs() < error,
                "{method} in {chart}: {found} against {truth}"
            );
        }
    }
    let report =
        folder.json("simulate examples/iris.csv --method euler --chart outputs --step 1", 1);
    assert_eq!(check(&report, "finite")["step"], 1);
    says(check(&report, "finite"), "left (0, 1)");
    assert!(check(&report, "finite")["sample"].is_number());
    folder.json("simulate examples/paper.csv --k 1000 --step 1 --steps 20", 1);
}

#[test]
fn a_saved_run_keeps_its_ends_and_can_be_continued() {
    let folder = Folder::new();
    let flow = "simulate examples/iris.csv --bias --k 2 --method heun --step 0.001";
    let whole = folder.json(&format!("{flow} --hidden 3 --standardize --steps 20"), 0);
    for file in ["half.npz", "half.json"] {
        folder.json(
            &format!("{flow} --hidden 3 --standardize --steps 10 --every 4 --save {file}"),
            0,
        );
        let saved = overfly::data::Arrays::read(&folder.path(file)).unwrap();
        assert_eq!(saved.get("logits").unwrap().shape(), [4, 150, 3]);
        let continued = folder.json(&format!("{flow} --init {file} --steps 10"), 0);
        assert!(
            (continued["cost"].as_f64().unwrap() - whole["cost"].as_f64().unwrap()).abs() < 1e-11
        );
    }
}
