//! Exact solutions for few right-hand sides, by Dixon's p-adic lifting.
//!
//! One inverse modulo p gives X = B⁻¹ C digit by digit in base p, at two products for each digit.
//! Finding a fraction from its residue takes twice as many digits as finding its numerator once the
//! denominator is known. So only one random combination of the sides is lifted that far.

use super::integers::{Integers, Storage};
use super::primes::Prime;
use super::solve::{self, Residues, Solution};
use crate::base::memory;
use crate::base::random::Random;
use crate::math::linalg::slices;
use crate::math::matrix::{Matrix, Part, Write};
use crate::math::number::Ring;
use crate::math::number::decimal::{integer_from_gmp, integer_to_gmp};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, ToPrimitive};
use rayon::prelude::*;

/// Digits of an entry. Each adds up to n p² / 4 < 2^50 to a residual, which must stay below 2^53.
const MOST_DIGITS: usize = 6;
/// Of the random weights, whose combinations miss a large factor of the denominator once in 2^16.
const WEIGHT_BITS: u32 = 16;
/// Room in the modulus for the small factors that they do miss, about as often as 1 / factor.
const COFACTOR_BITS: f64 = 64.0;
/// Sides that are lifted together: enough to repay reading the two matrices at each digit.
const SIDES_AT_ONCE: usize = 8;
/// What the combination costs, in sides. It takes twice the digits, and reads the matrices alone.
const COMBINATION_COST: usize = 8;

/// Whether lifting is possible, and quicker than an elimination for each prime.
pub fn repays(block: &[Integers], sides: &[Integers]) -> bool {
    let count = sides.first().map_or(0, Integers::len);
    let prime = solve::exact_primes(block.len()).next().expect("there are primes");
    let digits = digits_needed(block, sides, prime);
    // Each in n² multiplications for a digit. Those of an elimination take about twice as long.
    digits <= MOST_DIGITS && (1 + digits) * (count + COMBINATION_COST) < block.len() + 2 * count
}

/// Solves B X = C, both given by rows, for a B whose leading minors are not zero. `None` if the
/// entries are too long, memory is short, or the weights were unlucky.
pub fn solve(block: &[Integers], sides: &[Integers]) -> Option<Solution> {
    let size = block.len();
    let count = sides.first().map_or(0, Integers::len);
    let system = System::of(block, sides)?;
    let result_bits = solve::hadamard_bits(block, sides).ceil();
    // B Y - d C is a multiple of the modulus. If Y and d are within their bound, it is less, and so 0.
    let image_bits = result_bits + entry_bits(block, sides) as f64 + (size as f64 + 1.0).log2();
    let steps = system.steps(image_bits + COFACTOR_BITS);
    let all_sides = system.sides.values().par_chunks(SIDES_AT_ONCE * system.sides.cols());
    let (mut denominator, digits) = rayon::join(
        || system.denominator(result_bits),
        || all_sides.map(|sides| system.lift(sides, steps)).collect::<Vec<_>>(),
    );
    let base = BigInt::from(system.prime.modulus());
    let modulus = base.pow(steps as u32);
    let next_lift = |lift: &BigInt| Some(lift * &base % &modulus);
    let lifts = std::iter::successors(Some(denominator.clone()), next_lift).take(steps).collect();
    let lifts = Matrix::new(1, steps, lifts);
    let assembled = |digits: Vec<Vec<i64>>| {
        let digits = Vec::from_iter(digits.into_iter().map(Integers::from));
        solve::combine(&lifts, &digits.iter().collect::<Vec<_>>(), &modulus)
    };
    let mut values: Vec<BigInt> = digits.into_par_iter().flat_map_iter(assembled).collect();
    let bound = result_bits as u64;
    while denominator.bits() <= bound {
        let Some(long) = values.iter().find(|value| value.bits() > bound) else {
            let entry = |row, side| std::mem::take(&mut values[side * size + row]);
            return Some(Solution { numerators: Matrix::from_fn(size, count, entry), denominator });
        };
        let cofactor = denominator_of(long, &modulus, bound);
        let scale = |value: &mut BigInt| *value = solve::nearest(&*value * &cofactor, &modulus);
        values.par_iter_mut().for_each(scale);
        denominator *= cofactor;
    }
    None
}

fn entry_bits(block: &[Integers], sides: &[Integers]) -> u64 {
    block.iter().chain(sides).map(Integers::bits).max().unwrap_or(0)
}

/// The digits in base p, on both sides of zero, that hold any entry.
fn digits_needed(block: &[Integers], sides: &[Integers], prime: Prime) -> usize {
    (entry_bits(block, sides) + 1).div_ceil(prime.modulus().ilog2().into()) as usize
}

/// B X = C in base p. A side is a row, which holds its lowest digits, then the next, and so on.
struct System {
    prime: Prime,
    size: usize,
    /// B⁻¹ modulo p.
    inverse: Matrix<f64>,
    /// The digits of -B.
    block: Matrix<f64>,
    sides: Matrix<f64>,
}

impl System {
    fn of(block: &[Integers], sides: &[Integers]) -> Option<Self> {
        let size = block.len();
        let bytes = 2 * (MOST_DIGITS + 2) * size * size * size_of::<f64>();
        memory::claim(bytes as u64, "lifting").ok()?;
        let (prime, inverse) = solve::exact_primes(size)
            .find_map(|prime| Some((prime, solve::inverse(block, prime)?)))?;
        let digits = Some(digits_needed(block, sides, prime)).filter(|&it| it <= MOST_DIGITS)?;
        let mut block = in_digits(block, digits, prime)?;
        slices::scale(block.values_mut(), -1.0);
        let sides = in_digits(sides, digits, prime)?;
        let sides = Matrix::from_fn(sides.cols(), sides.rows(), |side, row| sides[(row, side)]);
        Some(Self { prime, size, inverse, block, sides })
    }

    /// The digits that make a modulus of these bits.
    fn steps(&self, bits: f64) -> usize {
        (bits / (self.prime.modulus() as f64).log2()).ceil() as usize
    }

    /// The digits of the solutions for these sides, lowest first, and in each side after side.
    fn lift(&self, sides: &[f64], steps: usize) -> Vec<Vec<i64>> {
        let Self { prime, size, .. } = *self;
        let residues = Residues { prime };
        let width = self.sides.cols();
        let count = sides.len() / width;
        let mut residual = Matrix::new(count, width, sides.to_vec());
        let mut lowest = Matrix::filled(count, size, 0.0);
        let mut digit = lowest.clone();
        let step = |_| {
            // x = B⁻¹ R modulo p, and then R becomes (R - B x) / p.
            for side in 0..count {
                lowest.row_mut(side).copy_from_slice(&residual.row(side)[..size]);
            }
            residues.reduce_all(lowest.values_mut());
            f64::inner(
                digit.view_mut(),
                lowest.view(),
                self.inverse.view(),
                Write::Set,
                Part::Whole,
            );
            residues.reduce_all(digit.values_mut());
            f64::inner(
                residual.view_mut(),
                digit.view(),
                self.block.view(),
                Write::Add,
                Part::Whole,
            );
            for side in 0..count {
                shift_down(residual.row_mut(side), lowest.row_mut(side), prime);
            }
            digit.values().iter().map(|&value| value as i64).collect()
        };
        (0..steps).map(step).collect()
    }

    /// The denominator of uᵀ X v, for random u and v. It divides that of X, and is nearly all of it.
    fn denominator(&self, result_bits: f64) -> BigInt {
        let mut random = Random::new(0, 0);
        let mut weight = || 1 + (random.bits() >> (u64::BITS - WEIGHT_BITS)) as i64;
        let mut side = vec![0.0; self.sides.cols()];
        for row in 0..self.sides.rows() {
            slices::add_scaled(&mut side, &(weight() as f64), self.sides.row(row));
        }
        let weights: Vec<i64> = (0..self.size).map(|_| weight()).collect();
        let terms = (self.size * self.sides.rows()) as f64;
        let numerator_bits = (result_bits + f64::from(2 * WEIGHT_BITS) + terms.log2()).ceil();
        let steps = self.steps(numerator_bits + result_bits + 1.0);
        let weighted =
            |digit: &Vec<i64>| digit.iter().zip(&weights).map(|(x, u)| x * u).sum::<i64>();
        let shifted_in = |high: BigInt, digit| high * self.prime.modulus() + weighted(digit);
        let value = self.lift(&side, steps).iter().rev().fold(BigInt::ZERO, shifted_in);
        let modulus = BigInt::from(self.prime.modulus()).pow(steps as u32);
        denominator_of(&solve::nearest(value, &modulus), &modulus, numerator_bits as u64)
    }
}

/// The lowest digits of these rows, above their next, and so on. `None` if an entry passes 127 bits.
fn in_digits(rows: &[Integers], digits: usize, prime: Prime) -> Option<Matrix<f64>> {
    let size = rows.len();
    let base = i128::from(prime.modulus());
    let mut stacked = Matrix::filled(digits * size, rows[0].len(), 0.0);
    for (row, values) in rows.iter().enumerate() {
        for col in 0..values.len() {
            let mut rest = match values.storage() {
                Storage::Small(values) => values[col].into(),
                Storage::Big(values) => values[col].to_i128()?,
            };
            for place in 0..digits - 1 {
                let (high, low) = rest.checked_add(base / 2)?.div_mod_floor(&base);
                stacked[(place * size + row, col)] = (low - base / 2) as i64 as f64;
                rest = high;
            }
            stacked[((digits - 1) * size + row, col)] = rest as i64 as f64;
        }
    }
    Some(stacked)
}

/// Divides a side by p, which divides its lowest digits. `carries` is room for those.
fn shift_down(side: &mut [f64], carries: &mut [f64], prime: Prime) {
    let size = carries.len();
    let base = prime.modulus() as f64;
    carries.copy_from_slice(&side[..size]);
    side[..size].fill(0.0);
    side.rotate_left(size);
    slices::update(&mut side[..size], carries, |digit, carry| *digit += carry / base);
}

/// The denominator of the first fraction on Euclid's way that is congruent to `residue` and has a
/// numerator of at most `bits`. It is at least 2 if the residue nearest to zero is longer than that.
fn denominator_of(residue: &BigInt, modulus: &BigInt, bits: u64) -> BigInt {
    let mut numerators = [modulus, &residue.abs()].map(integer_to_gmp);
    let mut denominators = [BigInt::ZERO, BigInt::one()].each_ref().map(integer_to_gmp);
    while u64::from(numerators[1].significant_bits()) > bits {
        let [previous, current] = &mut numerators;
        let quotient = rug::Integer::from(&*previous / &*current);
        *previous -= &quotient * &*current;
        let [previous, current] = &mut denominators;
        *previous += &quotient * &*current;
        numerators.reverse();
        denominators.reverse();
    }
    integer_from_gmp(&denominators[1])
}
