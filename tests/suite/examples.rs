//! The integrals and laws that `kernel` and `verify` show.

use crate::common::*;
use num_rational::BigRational;
use num_traits::Zero;
use overfly::Random;
use overfly::flow::Problem;
use overfly::kernel::{Combination, Examples};
use serde_json::{Value, json};

fn formulas<'a>(report: &'a Value, key: &str) -> Vec<&'a str> {
    report[key].as_array().unwrap().iter().map(|shown| shown["formula"].as_str().unwrap()).collect()
}

#[test]
fn the_simplest_integrals_come_first() {
    let folder = Folder::new();
    let xor = folder.json("verify examples/xor.csv --bias", 0);
    assert_eq!(formulas(&xor, "examples"), ["z1 - z2 - z3 + z4"]);
    let iris = folder.json("kernel examples/iris.csv --standardize --bias", 0);
    let twins =
        json!({"samples": [102, 143], "coefficients": ["1", "-1"], "formula": "z102 - z143"});
    assert_eq!(iris["examples"][0], twins);
    folder.write("set.csv", "a,b,y\n0.2,3,0.1\n0.3,4.5,0.2\n5,1,0.3\n7,2,0.3\n5,1,0.4\n0,0,0.5");
    let found = folder.json("kernel set.csv", 0);
    assert_eq!(formulas(&found, "examples"), ["z6", "z3 - z5", "3 z1 - 2 z2"]);
}

#[test]
fn a_long_coefficient_is_elided_in_the_formula_only() {
    let folder = Folder::new();
    folder.write("set.csv", "x,y\n7,0.1\n1234567890123,0.2");
    let shown = &folder.json("kernel set.csv", 0)["examples"][0];
    assert_eq!(shown["formula"], "123…123 z1 - 7 z2");
    assert_eq!(shown["coefficients"], json!(["1234567890123", "-7"]));
}

#[test]
fn the_laws_of_the_weights_are_shown_in_the_features_units() {
    let folder = Folder::new();
    folder.write("set.csv", "a,b,mean,y\n1,2,1.5,0\n3,-1,1,1\n0,5,2.5,0\n2,2,2,1");
    let line = "verify set.csv --hidden 2 --activation relu --loss cross-entropy";
    assert_eq!(
        formulas(&folder.json(line, 0), "law_examples"),
        ["W1[j, a] + W1[j, b] - 2 W1[j, mean]", "|W1[j, :]|² - |W2[:, j]|²", "Σj W2[j, i]"]
    );
}

#[test]
fn every_example_vanishes_on_the_data_in_fractions() {
    let vanishes = |vector: &Combination, value: &dyn Fn(usize) -> BigRational| {
        let terms = vector.lines.iter().zip(&vector.coefficients);
        terms.map(|(&line, factor)| value(line) * factor).sum::<BigRational>().is_zero()
    };
    let mut random = Random::new(15, 0);
    for (samples, features) in [(3, 3), (5, 4), (40, 2), (300, 6), (3, 9), (1, 4)] {
        let problem = Problem::new(random_set(&mut random, samples, features, 1), &[]).unwrap();
        let columns = problem.set().features();
        let Examples { integrals, null_vectors } = Examples::of(&problem);
        assert_eq!(integrals.len(), problem.integrals().min(3));
        assert_eq!(null_vectors.len(), (features - problem.reduction().rank()).min(3));
        for vector in &integrals {
            assert!(columns.iter().all(|column| vanishes(vector, &|at| column.value(at))));
        }
        for vector in &null_vectors {
            assert!((0..samples).all(|sample| vanishes(vector, &|at| columns[at].value(sample))));
        }
    }
}
