//! The rank of D with its proof.
//!
//! A block whose determinant is not zero modulo a prime shows that the rank is at least r. Writing
//! every other feature as a combination of the block's shows that it is at most r, and so does the
//! same for the samples. The proof takes the side that is cheaper.

use super::integers::Integers;
use super::lines::Lines;
use super::primes::{self, Prime};
use super::relations::{Plan, Relation};
use super::scan::{self, Scan, scan};
use super::solve::{self, Size};
use crate::base::error::Result;
use crate::base::memory;
use std::sync::OnceLock;

/// Multiplications, about a second's worth, that are spent on relations that nothing depends on.
const QUICK_WORK: f64 = 1e10;
/// A scan for them may also take this many times the one that found the rank, which was waited for.
const QUICK_SCANS: f64 = 2.0;
/// From this many features on, an elimination in `f64` is quicker than a scan.
const ELIMINATED_FEATURES: usize = 64;

/// The exact rank of a matrix, with the rows and columns that show it.
#[derive(Clone, Debug, PartialEq)]
pub struct Reduction {
    pivots: Vec<usize>,
    features: Vec<usize>,
    /// The same features in the order of the pivots that they were matched with.
    pub(crate) matched: Vec<usize>,
    relations: OnceLock<Vec<Relation>>,
    pub(super) prime: Prime,
}

/// How the search for a bound of the rank from above ended.
enum Bound {
    /// With the relations among the features, if they all came up on the way.
    Proved(Option<Vec<Relation>>),
    /// The prime hid part of the rank, or a coefficient.
    Unlucky,
}

impl Reduction {
    /// Reduces the matrix with these rows, which must be equally long.
    ///
    /// Where [`Self::try_of`] refuses, this goes on in little memory, however long it takes.
    pub fn of(rows: &[&Integers]) -> Self {
        Self::with_primes_below(rows, primes::BOUND)
    }

    /// The same, unless the proof needs relations that pass the limits or the memory.
    pub fn try_of(rows: &[&Integers]) -> Result<Self> {
        Self::by_relations(rows, primes::BOUND)
    }

    pub(super) fn with_primes_below(rows: &[&Integers], bound: u64) -> Self {
        Self::by_relations(rows, bound).unwrap_or_else(|_| Self::by_minors(rows, bound))
    }

    fn by_relations(rows: &[&Integers], bound: u64) -> Result<Self> {
        if let Some(full) = Self::of_leading_block(rows, bound) {
            return Ok(full);
        }
        let lines = shorter_side(rows);
        let attempt = |prime| {
            let scan = scan(lines, prime);
            let Some(reduction) = Self::of_scan(rows, &scan, prime) else { return Ok(None) };
            Ok(match bound_rank(lines, scan, prime)? {
                Bound::Proved(None) => Some(reduction),
                Bound::Proved(Some(found)) => Some(Self { relations: found.into(), ..reduction }),
                Bound::Unlucky => None,
            })
        };
        let mut primes = primes::below(bound).chain(primes::below(primes::BOUND));
        primes
            .find_map(|prime| attempt(prime).transpose())
            .expect("only finitely many primes divide a minor")
    }

    /// Dense data has the rank n, and its first n samples show it. Other data meets a zero pivot.
    fn of_leading_block(rows: &[&Integers], bound: u64) -> Option<Self> {
        let size = rows.len();
        if size < ELIMINATED_FEATURES || rows[0].len() < size {
            return None;
        }
        memory::claim((2 * size * size * size_of::<f64>()) as u64, "the rank").ok()?;
        let prime = primes::below(bound).next()?;
        let leading = Vec::from_iter(0..size);
        solve::has_leading_minors(rows).then(|| Self {
            pivots: leading.clone(),
            features: leading.clone(),
            matched: leading,
            relations: Vec::new().into(),
            prime,
        })
    }

    /// With no relation at all: a minor is zero if primes whose product passes its bound all divide it.
    pub(super) fn by_minors(rows: &[&Integers], bound: u64) -> Self {
        let lines = shorter_side(rows);
        let mut bits: Vec<u64> = rows.iter().map(|row| row.bits()).collect();
        bits.sort_unstable();
        let mut best: Option<Self> = None;
        let mut modulus_bits = 0;
        for prime in primes::below(bound)
            .chain(primes::below(primes::BOUND).take_while(|p| p.modulus() >= bound))
        {
            let scan = scan(lines, prime);
            if !scan.is_complete(lines, prime) {
                continue;
            }
            if best.as_ref().is_none_or(|best| best.rank() < scan.pivots.len()) {
                best = Self::of_scan(rows, &scan, prime);
                modulus_bits = 0;
            }
            modulus_bits += u64::from(prime.modulus().ilog2());
            let order = best.as_ref().map_or(0, Self::rank) + 1;
            let minor = Size::of(bits.iter().copied().rev().take(order), 1, 0);
            let is_bounded = order > lines.count() || modulus_bits > minor.bits;
            if let Some(proved) = best.take_if(|_| is_bounded) {
                return proved;
            }
        }
        unreachable!("the primes below 2^62 pass every bound")
    }

    /// The block that a scan of the shorter side found, whose rank is yet to be bounded from above.
    fn of_scan(rows: &[&Integers], found: &Scan, prime: Prime) -> Option<Self> {
        let (pivots, matched) = if shorter_side(rows).are_samples() {
            // The block is ordered by samples, which takes a scan of its own features.
            let kept: Vec<&Integers> = found.pivots.iter().map(|&feature| rows[feature]).collect();
            let block = scan(Lines::features(&kept), prime);
            (block.pivots, block.matched.iter().map(|&index| found.pivots[index]).collect())
        } else {
            (found.pivots.clone(), found.matched.clone())
        };
        let mut features: Vec<usize> = Vec::clone(&matched);
        features.sort_unstable();
        (pivots.len() == found.pivots.len()).then(|| Self {
            pivots,
            features,
            matched,
            relations: OnceLock::new(),
            prime,
        })
    }

    /// The rank r.
    pub fn rank(&self) -> usize {
        self.pivots.len()
    }

    /// r independent samples, in order.
    pub fn pivots(&self) -> &[usize] {
        &self.pivots
    }

    /// r independent features, in order.
    pub fn features(&self) -> &[usize] {
        &self.features
    }

    /// Every other feature in terms of those, for the `rows` that were reduced.
    ///
    /// On wide data this takes gigabytes. Unless the data is known to be small, ask
    /// [`Self::require_relations`] first.
    pub fn relations(&self, rows: &[&Integers]) -> &[Relation] {
        if let Some(known) = self.relations.get() {
            return known;
        }
        let mut plan = self.plan(rows);
        let found = plan.solve().unwrap_or_else(|| {
            plan.widen(&self.features);
            plan.solve().expect("the rank is proved")
        });
        self.relations.get_or_init(|| found)
    }

    /// Refuses data whose [`Self::relations`] would pass the limits or the memory.
    pub fn require_relations(&self, rows: &[&Integers]) -> Result<()> {
        if self.relations.get().is_some() {
            return Ok(());
        }
        memory::claim(scan::bytes(Lines::features(rows), self.rank()), "the relations")?;
        self.plan(rows).require_room()
    }

    /// Those of the [`Self::relations`] that take no more than moments, in order.
    pub fn quick_relations(&self, rows: &[&Integers]) -> Vec<Relation> {
        if let Some(known) = self.relations.get() {
            return known.clone();
        }
        let lines = Lines::features(rows);
        let affordable = QUICK_WORK.max(QUICK_SCANS * scan::work(shorter_side(rows), self.rank()));
        if scan::work(lines, self.rank()) > affordable
            || memory::claim(scan::bytes(lines, self.rank()), "the relations").is_err()
        {
            return Vec::new();
        }
        let mut plan = self.plan(rows);
        plan.keep_within(QUICK_WORK);
        plan.require_room().ok().and_then(|()| plan.solve()).unwrap_or(plan.known)
    }

    /// The plan for the other features in terms of exactly the independent ones.
    fn plan<'a>(&self, rows: &'a [&'a Integers]) -> Plan<'a> {
        let lines = Lines::features(rows);
        let (scan, prime) = primes::from(self.prime)
            .map(|prime| (scan::scan_preferring(lines, &self.features, prime), prime))
            .find(|(scan, _)| {
                let is_independent = |line| self.features.binary_search(line).is_ok();
                scan.pivots.len() == self.rank() && scan.matched.iter().all(is_independent)
            })
            .expect("only finitely many primes divide a minor");
        Plan::new(lines, scan, prime)
    }

    /// The independent rows, in the order of the block.
    pub(crate) fn kept<'a>(&self, rows: &[&'a Integers]) -> Vec<&'a Integers> {
        self.matched.iter().map(|&feature| rows[feature]).collect()
    }

    /// The invertible block B, by rows.
    pub(crate) fn block(&self, rows: &[&Integers]) -> Vec<Integers> {
        self.kept(rows).iter().map(|row| row.select(&self.pivots)).collect()
    }
}

/// The side with fewer lines: its scan is the quicker, and it has the fewer relations.
fn shorter_side<'a>(rows: &'a [&'a Integers]) -> Lines<'a> {
    let features = Lines::features(rows);
    if features.count() <= features.length() { features } else { features.transposed() }
}

/// Proves that the rank is no more than this scan of the shorter side found.
fn bound_rank(lines: Lines, found: Scan, prime: Prime) -> Result<Bound> {
    let rank = found.pivots.len();
    let mut plan = Plan::new(lines, found, prime);
    let mut has_all_features = !plan.drop_confined() && !lines.are_samples();
    // The other side is worth a look only if solving this one costs more than the look.
    let other = lines.transposed();
    if plan.work() > scan::work(other, rank)
        && memory::claim(scan::bytes(other, rank), "the rank").is_ok()
    {
        let found = scan(other, prime);
        if found.pivots.len() != rank {
            return Ok(Bound::Unlucky);
        }
        let mut other = Plan::new(other, found, prime);
        other.drop_confined();
        if other.work() < plan.work() {
            plan = other;
            has_all_features = false;
        }
    }
    plan.require_room()?;
    Ok(plan
        .solve()
        .map_or(Bound::Unlucky, |found| Bound::Proved(has_all_features.then_some(found))))
}
