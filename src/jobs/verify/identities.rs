//! The proofs.
//!
//! Each joins an exact fact about this data, D C = 0 with its rank, to an identity that holds for all
//! data and is derived in `proofs/derivations.md`. Here the identities are run through the very field
//! that is integrated: as polynomials where that is affordable, and at random exact states always.

use super::Subject;
use crate::base::random::Random;
use crate::base::words::counted;
use crate::dynamics::Subspace;
use crate::dynamics::{Problem, VectorField};
use crate::math::exact::Basis;
use crate::math::least_squares::{Fit, Unit};
use crate::math::linalg::{Tiled, linear, slices};
use crate::math::matrix::{Matrix, View};
use crate::math::number::{Dual, Field, Modular, Modulus, Polynomial, Ring, Sigmoid, Symbols};
use crate::model::{First, Network, Samples};
use crate::report::{Check, Verdict};
use std::sync::Arc;

/// Products of terms up to which the expansion takes under a second.
const SYMBOLIC_WORK: f64 = 3e5;
/// Multiplications up to which three random states are tried, and not one.
const CHEAP_WORK: usize = 10_000_000;

/// The decay law holds for every fit c, so the proofs leave c opaque.
struct AnyFit;

impl<T: Sigmoid> Fit<T> for AnyFit {
    fn solve(&mut self, _: &Tiled<T>, unit: &Unit<T>, coordinates: &mut [T]) -> Option<()> {
        coordinates
            .iter_mut()
            .zip(unit.values)
            .for_each(|(coordinate, value)| *coordinate = value.sigmoid().0);
        Some(())
    }
}

/// Whether D C = 0, H' = 0, E' = -|∇E|², and H' = -kH.
type Findings = [bool; 4];

struct Identities<T: Sigmoid> {
    field: VectorField<T>,
    /// The cost alone, which needs no features.
    moving_cost: Network<Dual<T>>,
    zero: T,
    one: T,
}

impl<T: Sigmoid + Field + PartialEq> Identities<T> {
    fn new(problem: &Problem, context: &T::Context) -> Self {
        let network: Network<T> = problem.network_over(context);
        let subspace =
            Arc::new(Subspace::plain(&network.samples().features, problem.reduction(), context));
        let targets =
            Samples::of_columns(&[], problem.set().targets(), |column| column.to_numbers(context));
        Self {
            field: VectorField::new(network, context).with_fit(subspace, || Box::new(AnyFit)),
            moving_cost: Network::new(problem.model(), Arc::new(targets), context),
            zero: T::from_integer(0, context),
            one: T::from_integer(1, context),
        }
    }

    fn test(
        &mut self,
        subject: &impl Subject,
        vectors: Vec<Vec<T>>,
        mut draw: impl FnMut() -> T,
    ) -> Findings {
        let vectors: Vec<Vec<T>> =
            vectors.into_iter().map(|vector| subject.kernel_vector(vector)).collect();
        let size = self.field.layer_size() + self.field.network().shape().upper_weights();
        let state: Vec<T> = (0..size).map(|_| draw()).collect();
        let rate: T = draw();
        let [plain, observed] = [None, Some(rate.clone())].map(|rate| {
            let mut velocity = state.clone();
            self.field.set_rate(rate);
            subject.velocity(&mut self.field, &state, &mut velocity).ok().map(|()| velocity)
        });
        [
            vectors.iter().all(|vector| self.annihilates(vector)),
            plain
                .as_ref()
                .is_some_and(|velocity| self.decays(&vectors, &state, velocity, &self.zero)),
            plain.as_ref().is_some_and(|velocity| self.descends(&state, velocity)),
            observed.is_some_and(|velocity| self.decays(&vectors, &state, &velocity, &rate)),
        ]
    }

    fn annihilates(&mut self, vector: &[T]) -> bool {
        let features = &self.field.network().samples().features;
        let mut image = vec![self.zero.clone(); features.rows()];
        features.inner(View::of_row(vector), &mut image);
        image.iter().all(|entry| *entry == self.zero)
    }

    /// Σ C (M' / (M(1 - M)) + k logit M) = 0 for each unit, summed as one fraction.
    fn decays(&self, vectors: &[Vec<T>], state: &[T], velocity: &[T], rate: &T) -> bool {
        vectors.iter().all(|vector| {
            state[..self.field.layer_size()]
                .chunks(vector.len())
                .zip(velocity.chunks(vector.len()))
                .all(|(outputs, velocity)| {
                    let mut above = self.zero.clone();
                    let mut below = self.one.clone();
                    for ((entry, output), speed) in vector
                        .iter()
                        .zip(outputs)
                        .zip(velocity)
                        .filter(|term| *term.0.0 != self.zero)
                    {
                        let slope = output.slope();
                        let term = (output.logit() * rate * &slope + speed) * entry;
                        (above, below) = (above * &slope + &(term * &below), below * &slope);
                    }
                    above == self.zero
                })
        })
    }

    /// dE/dt along the velocity, by dual numbers, plus the squares of the gradient is zero: (4.15), (4.16).
    fn descends(&mut self, state: &[T], velocity: &[T]) -> bool {
        let moving: Vec<Dual<T>> = state
            .iter()
            .zip(velocity)
            .map(|(value, rate)| Dual::new(value.clone(), rate.clone()))
            .collect();
        let (outputs, upper) = moving.split_at(self.field.layer_size());
        // The forward pass only copies the first layer's slopes, so any will do.
        let mut sum = self.moving_cost.cost(First::Outputs(outputs, outputs), upper).rate;
        slices::add_dot(&mut sum, self.field.last_descent(), self.field.last_descent());
        sum == self.zero
    }
}

/// Random at the free samples, and solved for at the pivots, by other code than found them.
fn random_kernel_vector(
    problem: &Problem,
    features: &Tiled<Modular>,
    modulus: Modulus,
    random: &mut Random,
) -> Option<Vec<Modular>> {
    let pivots = problem.reduction().pivots();
    let kept = problem.reduction().features();
    let zero = Modular::from_integer(0, &modulus);
    let mut vector: Vec<Modular> =
        (0..features.samples()).map(|_| modulus.random(random)).collect();
    pivots.iter().for_each(|&pivot| vector[pivot] = zero);
    let mut image = vec![zero; features.rows()];
    let mut solution = vec![zero; pivots.len()];
    features.inner(View::of_row(&vector), &mut image);
    let entry = |row: usize, col| {
        pivots.get(col).map_or(-image[kept[row]], |&pivot| *features.at(kept[row], pivot))
    };
    linear::solve(&mut Matrix::from_fn(pivots.len(), pivots.len() + 1, entry), &mut solution)?;
    pivots.iter().zip(solution).for_each(|(&pivot, value)| vector[pivot] = value);
    Some(vector)
}

/// The findings at random states. `None` if the data degenerates modulo this prime, because it divides
/// a column's unit, above or below, or the determinant of the block.
fn modulo(
    modulus: Modulus,
    problem: &Problem,
    subject: &impl Subject,
    states: usize,
    seed: u64,
) -> Option<Vec<Findings>> {
    let columns = problem.set().features().iter().chain(problem.set().targets());
    let mut parts = columns.flat_map(|column| [column.unit().numer(), column.unit().denom()]);
    if parts.any(|part| modulus.divides(part)) {
        return None;
    }
    let mut random = Random::new(seed, 0);
    let mut exact = Identities::<Modular>::new(problem, &modulus);
    let at_random_state = |_| {
        let features = &exact.field.network().samples().features;
        let vector = random_kernel_vector(problem, features, modulus, &mut random)?;
        Some(exact.test(subject, vec![vector], || modulus.random(&mut random)))
    };
    (0..states).map(at_random_state).collect()
}

fn symbolically(problem: &Problem, subject: &impl Subject) -> Option<Findings> {
    let layers = problem.shape().layers();
    let samples = problem.set().samples() as f64;
    let terms =
        layers[1..].iter().fold(4.0 * samples, |terms, layer| terms * 2.0 * layer.units as f64);
    let work = terms * terms * problem.shape().weights() as f64
        + terms * samples * samples * 4f64.powf(problem.reduction().rank() as f64 + 1.0);
    if work > SYMBOLIC_WORK || problem.set().rows().iter().any(|row| row.bits() > 256) {
        return None;
    }
    let basis = Basis::of(&problem.set().rows(), problem.reduction()).ok()?;
    let symbols = Symbols::default();
    let vector =
        |index| basis.vector(index).iter().map(|entry| Ring::from_ratio(entry, &symbols)).collect();
    let vectors: Vec<Vec<Polynomial>> = (0..basis.dimension()).map(vector).collect();
    Some(Identities::new(problem, &symbols).test(subject, vectors, || symbols.fresh()))
}

/// The checks `kernel`, `first-integrals`, `lyapunov` and `decay-law`.
pub fn prove(problem: &Problem, subject: &impl Subject, seed: u64) -> Vec<Check> {
    const IDS: [&str; 4] = ["kernel", "first-integrals", "lyapunov", "decay-law"];
    let states = if problem.work(false) <= CHEAP_WORK { 3 } else { 1 };
    let mut findings = Modulus::all()
        .find_map(|modulus| modulo(modulus, problem, subject, states, seed))
        .expect("the data has fewer prime factors of 61 bits than there are primes");
    let symbolic = symbolically(problem, subject);
    findings.extend(symbolic);
    let integrals = problem.integrals();
    let units = problem.shape().first().units;
    let how = format!(
        "{}at {} modulo a prime",
        if symbolic.is_some() { "as polynomials and " } else { "" },
        counted(states, "random state")
    );
    let claims = [
        format!("Ker G = Ker D has dimension {integrals} = N - rank"),
        format!(
            "{integrals} x {} = {} independent integrals (Theorems 2.1, 3.1, 4.1)",
            counted(units, "unit"),
            integrals * units
        ),
        "E' = -|∇E|² ≤ 0 without dissipation (Lemma 2.3)".into(),
        "H' = -kH under the observer (Theorem 2.2)".into(),
    ];
    let failures = ["a claimed kernel vector has D C ≠ 0", "H' ≠ 0", "E' ≠ -|∇E|²", "H' ≠ -kH"];
    let check = |(index, (id, claim)): (usize, (&str, String))| match findings
        .iter()
        .position(|found| !found[index])
    {
        Some(state) if state < states => Check::new(
            id,
            Verdict::Failed,
            format!("{} at random exact state {}", failures[index], state + 1),
        ),
        Some(_) => Check::new(id, Verdict::Failed, format!("{} as polynomials", failures[index])),
        None if integrals == 0 && index % 2 == 1 => {
            Check::new(id, Verdict::Vacuous, "the kernel is {0}")
        }
        None if index == 3 => Check::new(
            id,
            Verdict::Proved,
            format!("{claim}. The field met these identities {how}"),
        ),
        None => Check::new(id, Verdict::Proved, claim),
    };
    IDS.into_iter()
        .zip(claims)
        .enumerate()
        .map(|entry| check(entry).with("symbolic", symbolic.is_some()))
        .collect()
}
