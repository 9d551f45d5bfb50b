//! Sparse polynomials with rational coefficients, in which σ and the other functions make new symbols.

use super::elementary::{Elementary, opaque_shares};
use super::operators::ring_operators;
use super::{Field, Ring, Sigmoid, decimal};
use num_rational::BigRational;
use rug::Rational;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::{Arc, Mutex, PoisonError};

/// Each monomial is the sorted list of its symbols, with repeats.
type Terms = BTreeMap<Vec<u32>, Rational>;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Meaning {
    Free(usize),
    Sigmoid(Terms),
    Logit(Terms),
    Tanh(Terms),
    TanhInverse(Terms),
    Softplus(Terms),
    SoftplusInverse(Terms),
    Step(Terms),
    LogSumExp(Vec<Terms>),
    Share(usize, Vec<Terms>),
}

/// The symbols that a family of polynomials shares.
#[derive(Clone, Debug, Default)]
pub struct Symbols(Arc<Mutex<BTreeMap<Meaning, u32>>>);

impl Symbols {
    /// A symbol that is unrelated to all others.
    pub fn fresh(&self) -> Polynomial {
        self.named(Meaning::Free)
    }

    fn named(&self, meaning: impl FnOnce(usize) -> Meaning) -> Polynomial {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let count = known.len();
        let symbol = *known.entry(meaning(count)).or_insert(count as u32);
        Polynomial { terms: [(vec![symbol], 1.into())].into(), symbols: self.clone() }
    }
}

/// A polynomial over the rationals.
#[derive(Clone, Debug)]
pub struct Polynomial {
    terms: Terms,
    symbols: Symbols,
}

impl PartialEq for Polynomial {
    fn eq(&self, other: &Self) -> bool {
        self.terms == other.terms
    }
}

impl Polynomial {
    fn add_term(&mut self, monomial: Vec<u32>, coefficient: Rational) {
        match self.terms.entry(monomial) {
            Entry::Vacant(_) if coefficient == 0 => {}
            Entry::Vacant(place) => drop(place.insert(coefficient)),
            Entry::Occupied(mut term) => {
                *term.get_mut() += coefficient;
                if *term.get() == 0 {
                    term.remove();
                }
            }
        }
    }

    fn plus(mut self, sign: i8, other: &Self) -> Self {
        for (monomial, coefficient) in &other.terms {
            self.add_term(monomial.clone(), coefficient.clone() * sign);
        }
        self
    }

    fn zero(&self) -> Self {
        Self { terms: Terms::new(), symbols: self.symbols.clone() }
    }

    fn times(&self, other: &Self) -> Self {
        let mut product = self.zero();
        product.add_product(self, other);
        product
    }
}

ring_operators!(impl for Polynomial, |a, b|
    add a.plus(1, b), sub a.plus(-1, b), mul a.times(b), neg a.zero().plus(-1, &a));

impl Ring for Polynomial {
    type Context = Symbols;
    const COST: usize = 50_000;

    fn from_ratio(value: &BigRational, symbols: &Symbols) -> Self {
        let mut constant = Self { terms: Terms::new(), symbols: symbols.clone() };
        constant.add_term(Vec::new(), decimal::to_gmp(value));
        constant
    }

    fn clear(&mut self) {
        self.terms.clear();
    }

    fn add_product(&mut self, left: &Self, right: &Self) {
        for (one, a) in &left.terms {
            for (other, b) in &right.terms {
                let mut monomial = [&one[..], other].concat();
                monomial.sort_unstable();
                self.add_term(monomial, (a * b).into());
            }
        }
    }
}

/// Only constants have an inverse.
impl Field for Polynomial {
    fn inverse(&self) -> Option<Self> {
        let constant = self.terms.get(&[][..]).filter(|_| self.terms.len() == 1)?;
        Some(Self { terms: [(Vec::new(), constant.clone().recip())].into(), ..self.zero() })
    }

    fn pivot_merit(&self) -> f64 {
        f64::from(self.inverse().is_some())
    }
}

impl Sigmoid for Polynomial {
    fn sigmoid(&self) -> (Self, Self) {
        let output = self.symbols.named(|_| Meaning::Sigmoid(self.terms.clone()));
        let slope = output.slope();
        (output, slope)
    }

    fn slope(&self) -> Self {
        self.clone() - &self.times(self)
    }

    fn logit(&self) -> Self {
        self.symbols.named(|_| Meaning::Logit(self.terms.clone()))
    }
}

impl Elementary for Polynomial {
    fn one_like(&self) -> Self {
        Self::from_integer(1, &self.symbols)
    }

    fn tanh_with_slope(&self) -> (Self, Self) {
        let output = self.symbols.named(|_| Meaning::Tanh(self.terms.clone()));
        let slope = Self::from_integer(1, &self.symbols) - &output.times(&output);
        (output, slope)
    }

    fn tanh_inverse(&self) -> Self {
        self.symbols.named(|_| Meaning::TanhInverse(self.terms.clone()))
    }

    fn softplus(&self) -> (Self, Self) {
        (self.symbols.named(|_| Meaning::Softplus(self.terms.clone())), self.sigmoid().0)
    }

    fn softplus_inverse(&self) -> Self {
        self.symbols.named(|_| Meaning::SoftplusInverse(self.terms.clone()))
    }

    fn step(&self) -> Self {
        self.symbols.named(|_| Meaning::Step(self.terms.clone()))
    }

    fn softmax(logits: &[Self], shares: &mut [Self]) -> Self {
        let symbols = &logits[0].symbols;
        let arguments = || logits.iter().map(|logit| logit.terms.clone()).collect();
        opaque_shares(shares, Self::from_integer(1, symbols), |index| {
            symbols.named(|_| Meaning::Share(index, arguments()))
        });
        symbols.named(|_| Meaning::LogSumExp(arguments()))
    }
}
