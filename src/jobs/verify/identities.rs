//! The proofs.
//!
//! Each joins an exact fact about this data, D C = 0 with its rank, to an identity that holds for all
//! data and is derived in `proofs/derivations.md`. Here the identities are run through the very field
//! that is integrated: as polynomials where that is affordable, and at random exact states always.
//! The paper's model is taken in its own variables M, and every other in logits.

use super::{Subject, laws};
use crate::base::progress::Progress;
use crate::base::random::Random;
use crate::dynamics::{Problem, Subspace, VectorField};
use crate::jobs::verdict::Verdict;
use crate::math::exact::Basis;
use crate::math::least_squares::{Fit, Unit};
use crate::math::linalg::{Tiled, linear, slices};
use crate::math::matrix::{Matrix, View};
use crate::math::number::{Dual, Field, Modular, Modulus, Polynomial, Ring, Sigmoid, Symbols};
use crate::model::{First, Law, Network, Samples};
use std::sync::Arc;

/// Products of terms up to which the expansion takes under a second.
const SYMBOLIC_WORK: f64 = 3e5;
/// Multiplications up to which three random states are tried, and not one.
const CHEAP_WORK: usize = 10_000_000;
/// Data with longer integers makes the coefficients of the polynomials too long to expand quickly.
const SYMBOLIC_BITS: u64 = 256;
/// The features that the opaque fit combines. The decay law is linear in the fit, and holds for each
/// feature by D C = 0, which is tested for all. A copy of them all would double the memory.
const FITTED_FEATURES: usize = 64;

/// What became of one identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proof {
    /// The field met it in every test.
    Holds,
    /// It is about integrals or laws, and there are none.
    Vacuous,
    /// It is about the observer, and ReLU in the first layer has none.
    NoObserver,
    /// The field broke it at this random exact state, counted from 0.
    FailsAtState(usize),
    /// The field broke it as polynomials.
    FailsAsPolynomials,
}

impl Proof {
    /// The verdict.
    pub fn verdict(self) -> Verdict {
        match self {
            Self::Holds => Verdict::Proved,
            Self::Vacuous | Self::NoObserver => Verdict::Vacuous,
            Self::FailsAtState(_) | Self::FailsAsPolynomials => Verdict::Failed,
        }
    }
}

/// What became of one family of the weights' laws.
#[derive(Clone, Copy, Debug)]
pub struct LawProof {
    /// The laws.
    pub law: Law,
    /// Their constraint on the gradient, at the random states.
    pub proof: Proof,
}

/// The identities behind the theorems.
#[derive(Clone, Debug)]
pub struct Proofs {
    /// D C = 0.
    pub kernel: Proof,
    /// H' = -λH without dissipation: Theorems 2.1, 3.1 and 4.1.
    pub first_integrals: Proof,
    /// E' = -|∇E|² without dissipation: Lemma 2.3.
    pub lyapunov: Proof,
    /// H' = -(k + λ)H under the observer: Theorem 2.2.
    pub decay_law: Proof,
    /// Each law of the model's weights.
    pub laws: Vec<LawProof>,
    /// The random states that were tried, modulo a prime.
    pub states: usize,
    /// Whether the identities were expanded as polynomials too.
    pub is_symbolic: bool,
}

impl Proofs {
    /// The laws together: the first failure, if there is one.
    pub fn weight_laws(&self) -> Proof {
        let failure =
            self.laws.iter().map(|found| found.proof).find(|proof| *proof != Proof::Holds);
        failure.unwrap_or(if self.laws.is_empty() { Proof::Vacuous } else { Proof::Holds })
    }

    /// Failed if any identity is, else passed.
    pub fn verdict(&self) -> Verdict {
        let all =
            [self.kernel, self.first_integrals, self.lyapunov, self.decay_law, self.weight_laws()];
        Verdict::overall(all.map(Proof::verdict))
    }
}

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

/// Which identities held in one test.
struct Findings {
    kernel: bool,
    first_integrals: bool,
    lyapunov: bool,
    decay_law: bool,
    /// One for each law; tested only modulo the prime.
    laws: Vec<bool>,
}

struct Identities<T: Sigmoid> {
    field: VectorField<T>,
    /// The cost alone, which needs the features only under weight decay.
    moving_cost: Network<Dual<T>>,
    /// Whether a state holds the first layer's outputs, and not its logits.
    in_outputs: bool,
    zero: T,
    one: T,
}

impl<T: Sigmoid + Field + PartialEq> Identities<T> {
    fn new(problem: &Problem, context: &T::Context) -> Self {
        let network: Network<T> = problem.network_over(context);
        let subspace = Arc::new(Subspace::of_first(
            &network.samples().features,
            problem.reduction(),
            FITTED_FEATURES,
        ));
        let features = if network.decay().is_some() { problem.set().features() } else { &[] };
        let samples = Samples::of_columns(features, problem.set().targets(), |column| {
            column.to_numbers(context)
        });
        Self {
            field: VectorField::new(network, context).with_fit(subspace, || Box::new(AnyFit)),
            moving_cost: Network::new(problem.model(), Arc::new(samples), context),
            in_outputs: problem.model().is_papers(),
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
        let decay = self.field.network().decay().cloned();
        let plain = self.velocity(subject, &state, None);
        let lyapunov = match decay {
            None => plain.as_ref().is_some_and(|velocity| self.descends(&state, velocity)),
            Some(_) => self.descends_in_weights(subject, draw),
        };
        let decay = decay.unwrap_or(self.zero.clone());
        let observed = self.velocity(subject, &state, Some(rate.clone()));
        Findings {
            kernel: vectors.iter().all(|vector| self.annihilates(vector)),
            first_integrals: plain
                .is_some_and(|velocity| self.decays(&vectors, &state, &velocity, &decay)),
            lyapunov,
            decay_law: observed
                .is_some_and(|velocity| self.decays(&vectors, &state, &velocity, &(rate + &decay))),
            laws: Vec::new(),
        }
    }

    fn velocity(&mut self, subject: &impl Subject, state: &[T], rate: Option<T>) -> Option<Vec<T>> {
        let mut velocity = state.to_vec();
        self.field.set_rate(rate);
        let outcome = if self.in_outputs {
            subject.velocity(&mut self.field, state, &mut velocity)
        } else {
            subject.velocity_in_logits(&mut self.field, state, &mut velocity)
        };
        outcome.ok().map(|()| velocity)
    }

    /// Weights of all layers, each moving as the subject's gradient system has it.
    fn moving_weights(
        &mut self,
        subject: &impl Subject,
        draw: impl FnMut() -> T,
    ) -> Option<Vec<Dual<T>>> {
        let count = self.field.network().shape().weights();
        let weights: Vec<T> = std::iter::repeat_with(draw).take(count).collect();
        let mut velocity = weights.clone();
        self.field.set_rate(None);
        subject.velocity_in_weights(&mut self.field, &weights, &mut velocity).ok()?;
        Some(moving(&weights, &velocity))
    }

    fn annihilates(&mut self, vector: &[T]) -> bool {
        let features = &self.field.network().samples().features;
        let mut image = vec![self.zero.clone(); features.rows()];
        features.inner(View::of_row(vector), &mut image);
        image.iter().all(|entry| *entry == self.zero)
    }

    /// Σ C (z' + rate z) = 0 for each unit.
    fn decays(&self, vectors: &[Vec<T>], state: &[T], velocity: &[T], rate: &T) -> bool {
        let outputs = &state[..self.field.layer_size()];
        vectors.iter().all(|vector| {
            let mut units = outputs.chunks(vector.len()).zip(velocity.chunks(vector.len()));
            units.all(|(outputs, velocity)| {
                self.numerator(vector, outputs, velocity, rate) == self.zero
            })
        })
    }

    /// In outputs that sum is Σ C (M' / (M(1 - M)) + rate logit M), which is taken as one fraction.
    fn numerator(&self, vector: &[T], outputs: &[T], velocity: &[T], rate: &T) -> T {
        let mut numerator = self.zero.clone();
        if !self.in_outputs {
            let mut excess = velocity.to_vec();
            slices::add_scaled(&mut excess, rate, outputs);
            slices::add_dot(&mut numerator, vector, &excess);
            return numerator;
        }
        let mut denominator = self.one.clone();
        for sample in (0..vector.len()).filter(|&sample| vector[sample] != self.zero) {
            let slope = outputs[sample].slope();
            let term =
                (outputs[sample].logit() * rate * &slope + &velocity[sample]) * &vector[sample];
            numerator = numerator * &slope + &(term * &denominator);
            denominator = denominator * &slope;
        }
        numerator
    }

    /// dE/dt along the velocity, by dual numbers, plus the squares of the gradient is zero: (4.15), (4.16).
    fn descends(&mut self, state: &[T], velocity: &[T]) -> bool {
        let mut moving = moving(state, velocity);
        let (outputs, upper) = moving.split_at_mut(self.field.layer_size());
        if !self.in_outputs {
            let logits = outputs.to_vec();
            self.moving_cost.model().activation(0).apply(&logits, outputs, &mut logits.clone());
        }
        // The forward pass only copies the first layer's slopes, so any will do.
        let mut sum =
            self.moving_cost.cost(First::Outputs { outputs, slopes: outputs }, upper).rate;
        slices::add_dot(&mut sum, self.field.last_descent(), self.field.last_descent());
        sum == self.zero
    }

    /// The same along the gradient system, where E has the decay of the first layer's weights too.
    fn descends_in_weights(&mut self, subject: &impl Subject, draw: impl FnMut() -> T) -> bool {
        let Some(moving) = self.moving_weights(subject, draw) else { return false };
        let weights: Vec<T> = moving.iter().map(|weight| weight.value.clone()).collect();
        let mut descent = weights.clone();
        self.field.network().descend(&weights, &mut descent);
        let mut sum = self.moving_cost.cost_at(&moving).rate;
        slices::add_dot(&mut sum, &descent, &descent);
        sum == self.zero
    }
}

fn moving<T: Ring>(state: &[T], velocity: &[T]) -> Vec<Dual<T>> {
    state.iter().zip(velocity).map(|(value, rate)| Dual::new(value.clone(), rate.clone())).collect()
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
        let mut findings = exact.test(subject, vec![vector], || modulus.random(&mut random));
        if !problem.laws().is_empty() {
            let moving = exact.moving_weights(subject, || modulus.random(&mut random));
            let features = &exact.field.network().samples().features;
            let null = subject.null_vector(laws::random_null_vector(
                problem,
                features,
                modulus,
                &mut random,
            )?);
            let holds = |law: &Law| {
                let keeps =
                    |moving| laws::is_kept(problem.model(), *law, features, &null, moving, modulus);
                moving.as_deref().is_some_and(keeps)
            };
            findings.laws = problem.laws().iter().map(holds).collect();
        }
        Some(findings)
    };
    (0..states).map(at_random_state).collect()
}

fn symbolically(problem: &Problem, subject: &impl Subject) -> Option<Findings> {
    let layers = problem.shape().layers();
    let samples = problem.set().samples() as f64;
    let terms =
        layers[1..].iter().fold(4.0 * samples, |terms, layer| terms * 2.0 * layer.units as f64);
    // A sigmoid makes one symbol of its logit. ReLU and the identity hand on all its terms.
    let terms =
        if problem.model().is_papers() { terms } else { terms * problem.shape().weights() as f64 };
    let work = terms * terms * problem.shape().weights() as f64
        + terms * samples * samples * 4f64.powf(problem.reduction().rank() as f64 + 1.0);
    if work > SYMBOLIC_WORK || problem.set().rows().iter().any(|row| row.bits() > SYMBOLIC_BITS) {
        return None;
    }
    let basis = Basis::of(&problem.set().rows(), problem.reduction()).ok()?;
    let symbols = Symbols::default();
    let vector =
        |index| basis.vector(index).iter().map(|entry| Ring::from_ratio(entry, &symbols)).collect();
    let vectors: Vec<Vec<Polynomial>> = (0..basis.dimension()).map(vector).collect();
    Some(Identities::new(problem, &symbols).test(subject, vectors, || symbols.fresh()))
}

/// Puts the subject's field to every identity. After an interruption the result is incomplete.
pub fn prove(problem: &Problem, subject: &impl Subject, seed: u64, progress: &Progress) -> Proofs {
    let states = if problem.work(false) <= CHEAP_WORK { 3 } else { 1 };
    let at_states = Modulus::all()
        .find_map(|modulus| modulo(modulus, problem, subject, states, seed))
        .expect("the data has fewer prime factors of 61 bits than there are primes");
    let symbolic = if progress.interrupted() { None } else { symbolically(problem, subject) };
    let proof = |holds: fn(&Findings) -> bool| match at_states
        .iter()
        .position(|found| !holds(found))
    {
        Some(state) => Proof::FailsAtState(state),
        None if symbolic.as_ref().is_some_and(|found| !holds(found)) => Proof::FailsAsPolynomials,
        None => Proof::Holds,
    };
    let about_integrals = |proof| {
        if proof == Proof::Holds && problem.integrals() == 0 { Proof::Vacuous } else { proof }
    };
    let of_law = |(index, law): (usize, Law)| {
        let failure = at_states.iter().position(|found: &Findings| !found.laws[index]);
        LawProof { law, proof: failure.map_or(Proof::Holds, Proof::FailsAtState) }
    };
    Proofs {
        kernel: proof(|found| found.kernel),
        first_integrals: about_integrals(proof(|found| found.first_integrals)),
        lyapunov: proof(|found| found.lyapunov),
        decay_law: if problem.is_invertible() {
            about_integrals(proof(|found| found.decay_law))
        } else {
            Proof::NoObserver
        },
        laws: problem.laws().into_iter().enumerate().map(of_law).collect(),
        states,
        is_symbolic: symbolic.is_some(),
    }
}
