use super::product::{Wide, product};
use super::*;
use crate::base::random::Random;
use crate::dynamics::Subspace;
use crate::math::linalg::slices;
use crate::math::matrix::Matrix;
use crate::math::simd::tests::on_each_level;
use crate::model::Column;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{One, Zero};

fn integer(random: &mut Random, bits: u64) -> BigInt {
    let size = (0..bits.div_ceil(64)).fold(BigInt::zero(), |sum, _| (sum << 64u8) + random.bits())
        % (BigInt::one() << bits);
    if random.bits() & 1 == 0 { size } else { -size }
}

/// A matrix of rank at most `rank`, in which some rows and columns are zero or repeated.
fn planted(random: &mut Random, rows: usize, cols: usize, rank: usize, bits: u64) -> Vec<Integers> {
    let mut sparse = |rows, cols| {
        Matrix::from_fn(rows, cols, |_, _| {
            integer(random, bits) * u8::from(!random.bits().is_multiple_of(3))
        })
    };
    let left = sparse(rows, rank);
    let right = sparse(rank, cols);
    let entry =
        |i, j: usize| (0..rank).map(|k| &left[(i, k)] * &right[(k, j - j % 4 / 3)]).sum::<BigInt>();
    (0..rows).map(|i| (0..cols).map(|j| entry(i, j)).collect::<Vec<_>>().into()).collect()
}

/// The kernel by Gauss-Jordan elimination over the rationals.
fn plain_kernel(rows: &[Integers]) -> Vec<Vec<BigRational>> {
    let mut rows: Vec<Vec<BigRational>> =
        rows.iter().map(|row| row.iter().map(Into::into).collect()).collect();
    let cols = rows[0].len();
    let mut pivots = Vec::new();
    for col in 0..cols {
        let Some(found) = (pivots.len()..rows.len()).find(|&row| !rows[row][col].is_zero()) else {
            continue;
        };
        let pivot: Vec<BigRational> = rows[found].iter().map(|x| x / &rows[found][col]).collect();
        rows.remove(found);
        for row in &mut rows {
            *row = row.iter().zip(&pivot).map(|(x, p)| x - p * &row[col]).collect();
        }
        rows.insert(pivots.len(), pivot);
        pivots.push(col);
    }
    let entry = |free: usize, col| {
        pivots
            .iter()
            .position(|&p| p == col)
            .map_or(BigInt::from(u8::from(col == free)).into(), |row| -&rows[row][free])
    };
    (0..cols)
        .filter(|col| !pivots.contains(col))
        .map(|free| (0..cols).map(|col| entry(free, col)).collect())
        .collect()
}

/// Each feature outside the block has a relation in the block's features, by plain arithmetic.
fn assert_relations_hold(reduction: &Reduction, rows: &[&Integers]) {
    let quick = reduction.quick_relations(rows);
    let relations = reduction.relations(rows);
    let dependent = (0..rows.len()).filter(|feature| !reduction.features().contains(feature));
    assert!(relations.iter().map(|relation| relation.feature).eq(dependent));
    for Relation { feature, multiple, terms } in relations.iter().chain(&quick) {
        assert!(*multiple > BigInt::zero());
        assert!(terms.iter().all(|term| reduction.features().contains(&term.0)));
        for sample in 0..rows[0].len() {
            let terms = terms.iter().map(|(other, factor)| factor * rows[*other].get(sample));
            assert_eq!(terms.sum::<BigInt>(), multiple * rows[*feature].get(sample));
        }
    }
}

#[test]
fn sparse_matrices_have_the_rank_of_rational_elimination_either_way_round() {
    let mut random = Random::new(3, 0);
    for case in 0..200 {
        let features = 2 + case % 13;
        let samples = 2 + case % 11;
        let mut entry = || integer(&mut random, 70) * u8::from(random.bits().is_multiple_of(6));
        let matrix: Vec<Integers> = (0..features)
            .map(|_| (0..samples).map(|_| entry()).collect::<Vec<_>>().into())
            .collect();
        let rows: Vec<&Integers> = matrix.iter().collect();
        for reduction in [Reduction::of(&rows), Reduction::with_primes_below(&rows, 8)] {
            assert_eq!(reduction.rank(), samples - plain_kernel(&matrix).len(), "case {case}");
            assert_relations_hold(&reduction, &rows);
        }
    }
}

#[test]
fn the_basis_equals_rational_elimination_even_from_unlucky_primes() {
    on_each_level(|| {
        let mut random = Random::new(0, 0);
        for case in 0..240 {
            let (features, samples, rank) = if case % 112 == 8 {
                (13, 30, 12)
            } else {
                (1 + case % 7, 1 + case % 11, case % 6)
            };
            let matrix =
                planted(&mut random, features, samples, rank, [1, 3, 20, 70][case / 7 % 4]);
            let rows: Vec<&Integers> = matrix.iter().collect();
            let plain = plain_kernel(&matrix);
            let reductions = [
                Reduction::of(&rows),
                Reduction::with_primes_below(&rows, 8),
                Reduction::by_minors(&rows, 8),
            ];
            for reduction in reductions {
                assert_eq!(reduction.rank(), samples - plain.len());
                assert_relations_hold(&reduction, &rows);
                let basis = Basis::of(&rows, &reduction).unwrap();
                assert_eq!(
                    (0..basis.dimension()).map(|vector| basis.vector(vector)).collect::<Vec<_>>(),
                    plain,
                    "case {case}"
                );
            }
        }
    });
}

#[test]
fn a_multiple_of_the_first_prime_does_not_hide_the_rank() {
    let prime = super::primes::below(super::primes::BOUND).next().unwrap().modulus() as i64;
    let rows = [Integers::from(vec![prime, 1, 1]), Integers::from(vec![0, 1, 1])];
    let reduction = Reduction::of(&[&rows[0], &rows[1]]);
    assert_eq!(reduction.rank(), 2);
    assert_eq!(Basis::of(&[&rows[0], &rows[1]], &reduction).unwrap().pivots(), [0, 1]);
}

#[test]
fn the_limb_product_equals_the_plain_one_at_its_extremes() {
    on_each_level(|| {
        let mut random = Random::new(1, 0);
        for case in 0..150 {
            let depth = [1, 2, 16, 33][case % 4];
            let cols = [1, 9, 300][case % 3];
            let left_bits = 1 + random.bits() % 400;
            let right_bits = [1, 8, 30, 39, 45, 63, 64, 200][case / 4 % 8];
            let mut draw = |bits| {
                if case % 5 == 0 { (BigInt::one() << bits) - 1 } else { integer(&mut random, bits) }
            };
            let left = Matrix::from_fn(2, depth, |row, _| draw(left_bits) * [1, -1][row]);
            let right: Vec<Integers> = (0..depth)
                .map(|_| (0..cols).map(|_| draw(right_bits)).collect::<Vec<_>>().into())
                .collect();
            let wide = product(&left, &right.iter().collect::<Vec<_>>(), cols);
            for (row, col) in (0..2).flat_map(|row| (0..cols).map(move |col| (row, col))) {
                assert_eq!(
                    wide.get(row, col),
                    (0..depth).map(|k| &left[(row, k)] * right[k].get(col)).sum(),
                    "case {case}"
                );
            }
        }
    });
}

fn dense(random: &mut Random, rows: usize, cols: usize, bits: u64) -> Vec<Integers> {
    (0..rows).map(|_| (0..cols).map(|_| integer(random, bits)).collect()).collect()
}

/// Lifting gives the fractions that elimination does, and the check of both refuses a wrong one.
fn assert_lifts(block: &[Integers], sides: &[Integers]) {
    let mut lifted = lifting::solve(block, sides).unwrap();
    let plain = solve::solve(block, sides);
    assert!(lifted.denominator > BigInt::zero());
    assert_eq!(
        lifted.numerators.map(|entry| entry * &plain.denominator),
        plain.numerators.map(|entry| entry * &lifted.denominator)
    );
    assert!(basis::solves(block, sides, &lifted));
    *lifted.numerators.values_mut().last_mut().unwrap() += 1;
    assert!(!basis::solves(block, sides, &lifted));
}

#[test]
fn lifting_equals_elimination() {
    on_each_level(|| {
        let mut random = Random::new(4, 0);
        for case in 0..42 {
            let size = [1, 2, 5, 25, 31][case % 5];
            let bits = [12, 21, 22, 23, 47, 64, 120][case % 7];
            let block = dense(&mut random, size, size, bits);
            assert_lifts(&block, &dense(&mut random, size, [1, 3, 11][case % 3], bits));
        }
    });
}

#[test]
fn lifting_finds_the_factors_that_its_combination_misses() {
    let diagonal = |entries: &[i64]| -> Vec<Integers> {
        let row = |row| (0..entries.len()).map(move |col| entries[row] * i64::from(row == col));
        (0..entries.len()).map(|index| Vec::from_iter(row(index)).into()).collect()
    };
    let mut random = Random::new(5, 0);
    // The first prime divides this block, and each small one is missed once in so many cases.
    let first = solve::exact_primes(8).next().unwrap().modulus() as i64;
    let block = diagonal(&[2, -3, 5, 7, 11, 16, 27, first]);
    for _ in 0..30 {
        assert_lifts(&block, &dense(&mut random, 8, 2, 10));
    }
    assert_lifts(&block, &dense(&mut random, 8, 2, 0));
    assert!(lifting::solve(&dense(&mut random, 3, 3, 200), &dense(&mut random, 3, 1, 8)).is_none());
}

#[test]
fn a_nearly_square_basis_is_the_same_with_or_without_leading_minors() {
    let mut matrix = dense(&mut Random::new(6, 0), 70, 73, 8);
    matrix[0] =
        matrix[0].iter().enumerate().map(|(at, x)| if at == 0 { 1.into() } else { x }).collect();
    matrix[1] = matrix[1].iter().enumerate().map(|(at, x)| x * u8::from(at != 0)).collect();
    let mut rows: Vec<&Integers> = matrix.iter().collect();
    let written = |rows: &[&Integers], has_minors: bool| {
        assert_eq!(solve::has_leading_minors(rows), has_minors);
        let basis = Basis::of(rows, &Reduction::of(rows)).unwrap();
        assert_eq!(basis.dimension(), 3);
        for (numerators, free) in basis.all_numerators().unwrap().iter().zip(70..) {
            for row in rows {
                let terms = numerators.iter().zip(row.iter()).map(|(factor, x)| factor * x);
                assert_eq!(terms.sum::<BigInt>(), -row.get(free) * basis.denominator());
            }
        }
        let mut text = Vec::new();
        basis.write_json(&mut text).unwrap();
        text
    };
    let by_elimination = written(&rows, true);
    rows.swap(0, 1);
    assert_eq!(written(&rows, false), by_elimination);
    rows[0] = rows[69];
    assert_eq!(Reduction::of(&rows).rank(), 69);
}

#[test]
fn packed_integers_are_written_as_plain_ones_are() {
    on_each_level(|| {
        let mut random = Random::new(7, 0);
        for bits in [1, 26, 27, 63, 64, 127, 500, 2100, 8100, 8191, 8300] {
            let mut values = vec![BigInt::zero(), (BigInt::one() << bits) - 1];
            values.extend((0..50).map(|case| integer(&mut random, bits - bits * case / 50)));
            let tens =
                [1, 7, 8, 9, 16, bits * 3 / 10].map(|power| BigInt::from(10).pow(power as u32));
            for ten in tens.iter().filter(|ten| ten.bits() <= bits) {
                values.extend([ten - 1, ten.clone(), -ten, 1 - ten]);
            }
            for divisor in [BigInt::one(), 6.into(), BigInt::from(3).pow(50)] {
                let multiples = values.iter().map(|value| value * &divisor).collect();
                let multiples = Matrix::new(1, values.len(), multiples);
                let wide = Wide::of(&multiples);
                assert_eq!(wide.row(0), multiples.values());
                let entries = Vec::from_iter((0..values.len()).map(|col| (0, col)));
                let divisor = crate::math::number::decimal::integer_to_gmp(&divisor);
                let mut text = Vec::new();
                Decimals::new(&wide, divisor)
                    .append(&entries, &mut text, |_, text| text.push(b' '));
                let plain: String = values.iter().map(|value| format!(" {value}")).collect();
                assert_eq!(String::from_utf8(text).unwrap(), plain, "{bits} bits");
            }
        }
    });
}

#[test]
fn the_file_holds_the_basis_in_lowest_terms() {
    let mut random = Random::new(8, 0);
    // The last is written in several rounds. Scaled rows leave a factor that the adjugate lacks.
    for (features, samples, bits, factor) in [
        (2, 3, 0, 1),
        (3, 3, 9, 6),
        (3, 5, 9, 6),
        (1, 7, 70, u64::MAX),
        (3, 200, 9, u64::MAX),
        (3, 20_000, 150, 6),
    ] {
        let mut matrix = dense(&mut random, features, samples, bits);
        // A late sample takes a part of that factor away.
        let scaled = |(at, x): (usize, BigInt)| x * if at == 150 { factor / 3 } else { factor };
        matrix.iter_mut().for_each(|row| *row = row.iter().enumerate().map(scaled).collect());
        let rows: Vec<&Integers> = matrix.iter().collect();
        let basis = Basis::of(&rows, &Reduction::of(&rows)).unwrap();
        let numerators = basis.all_numerators().unwrap();
        let gcd = |common: BigInt, value: &BigInt| num_integer::gcd(value % &common, common);
        let common = numerators.iter().flatten().fold(basis.denominator().clone(), gcd);
        let reduced = |value: &BigInt| (value / &common).to_string();
        let numerators: Vec<Vec<String>> =
            numerators.iter().map(|vector| vector.iter().map(reduced).collect()).collect();
        let expected = serde_json::json!({
            "version": 1,
            "pivots": basis.pivots(),
            "denominator": reduced(basis.denominator()),
            "numerators": numerators,
        });
        let mut text = Vec::new();
        basis.write_json(&mut text).unwrap();
        assert_eq!(serde_json::from_slice::<serde_json::Value>(&text).unwrap(), expected);
        assert!(basis.write_json(&mut text[1..]).is_err(), "a full disk is reported");
    }
}

#[test]
fn the_subspace_keeps_a_direction_that_doubles_lose() {
    let mut random = Random::new(2, 0);
    let [base, hidden] =
        [(); 2].map(|()| (0..40).map(|_| integer(&mut random, 10)).collect::<Vec<_>>());
    for digits in [0, 5, 20, 100] {
        let tiny = crate::math::number::decimal::power_of_ten(-digits);
        let values = |share: &BigRational| {
            base.iter().zip(&hidden).map(|(a, b)| share * b + a).collect::<Vec<_>>()
        };
        let features = [BigRational::zero(), tiny.clone(), -tiny]
            .map(|share| Column::of_ratios("x", &values(&share)).unwrap());
        let reduction = Reduction::of(&features.iter().map(Column::integers).collect::<Vec<_>>());
        let subspace = Subspace::of(&features, &reduction);
        let direction = Integers::from(hidden.clone()).normalised();
        assert_eq!(reduction.rank(), 2);
        assert!(
            subspace.distance(&direction) < 1e-13 * slices::norm(&direction),
            "{digits} digits"
        );
        assert!(subspace.distance(&[1.0; 40]) > 1.0);
    }
}

#[test]
fn a_list_has_one_form_however_it_was_made() {
    let zeros = Integers::from(vec![BigInt::zero(); 2]);
    assert!(zeros.is_zero());
    let mixed = Integers::from(vec![BigInt::one() << 70, BigInt::zero()]);
    assert!(!mixed.is_zero());
    assert_eq!(mixed.select(&[1, 1]), zeros);
    assert_eq!(Integers::from(vec![0, 0]), zeros);
}
