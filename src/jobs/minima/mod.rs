//! Where the minima of E are, with a guarantee. `proofs/enclosures.md` derives the bounds.

mod bound;
mod enumeration;
mod curve;
mod distance;
mod global;
mod line;
mod local;
mod perceptron;
mod report;
mod saturated;
mod search;

pub(crate) use curve::Curve;

use crate::base::error::{Result, require};
use crate::base::progress::Progress;
use crate::dynamics::Problem;
use crate::math::number::{Interval64, IntervalMp, decimal, ratio};
use crate::proof::certificate::{Claim, CriticalPoint, Ends, Global};
use crate::report::{Check, Verdict};
use num_rational::BigRational;
use num_traits::Signed;

/// The most weights in a box search, and in a network whose critical point is to be proved.
const BOX_WEIGHTS: usize = 64;
const LOCAL_WEIGHTS: usize = 256;

/// What to find, and how finely.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Decimals in each enclosure, up to 1000.
    pub digits: u32,
    /// With several weights, each is searched in [-radius, radius].
    pub radius: BigRational,
    /// How far apart the bounds of the least cost may stay.
    pub gap: f64,
    /// With several weights, also list every critical point in the box.
    pub all: bool,
    /// The most boxes to examine: by default about half a minute's worth.
    pub budget: Option<u64>,
    /// Keep the witnesses of a box search, which only a certificate needs.
    pub witnesses: bool,
    /// For the starts of the local searches.
    pub seed: u64,
    /// Where progress is reported.
    pub progress: Progress,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            digits: 20,
            radius: ratio(10, 1),
            gap: 1e-6,
            all: false,
            budget: None,
            witnesses: false,
            seed: 0,
            progress: Progress::default(),
        }
    }
}

/// What was found and proved.
#[derive(Clone, Debug, Default)]
pub struct Minima {
    /// The critical points, and the regions that stayed undecided.
    pub points: Vec<CriticalPoint>,
    /// The least cost on the line or in the box.
    pub global: Option<Global>,
    /// The claims for a certificate.
    pub claims: Vec<Claim>,
    checks: Vec<Check>,
    notes: Vec<String>,
    /// Why the undecided regions are.
    reason: Option<&'static str>,
    /// The box's radius, its best weights, and whether they lie on its edge.
    searched: Option<(BigRational, Vec<f64>, bool)>,
}

impl Settings {
    fn validate(&self) -> Result<()> {
        require!((1..=1000).contains(&self.digits), Setting, "{Digits} must be from 1 to 1000"; Digits);
        require!(
            self.radius.is_positive()
                && self.radius <= decimal::power_of_ten(12)
                && self.radius >= decimal::power_of_ten(-12),
            Setting,
            "{BoxRadius} must be from 1e-12 to 1e12";
            BoxRadius
        );
        require!(self.gap > 0.0 && self.gap.is_finite(), Setting, "{Gap} must be a positive number"; Gap);
        require!(
            self.budget.is_none_or(|budget| (1..=100_000_000).contains(&budget)),
            Setting,
            "{Budget} must be from 1 to 100000000";
            Budget
        );
        Ok(())
    }
}

/// For a perceptron: with one weight all critical points on the line, with more the least cost in a box.
pub fn minima(problem: &Problem, settings: &Settings) -> Result<Minima> {
    settings.validate()?;
    let shape = problem.shape();
    require!(
        shape.hidden().is_empty(),
        Unsupported,
        "with hidden layers only a point near given weights can be proved; train with {Save}, then give {Init}";
        Save, Init
    );
    require!(
        shape.outputs() == 1,
        Unsupported,
        "each of the {} outputs is a search of its own; choose one with {Positive} or {Target}",
        shape.outputs();
        Positive, Target
    );
    if shape.weights() == 1 {
        return Ok(line::survey(problem, settings));
    }
    require!(
        shape.weights() <= BOX_WEIGHTS,
        Limit,
        "a box search takes at most {BOX_WEIGHTS} weights; {Drop} some columns, or give {Init}";
        Drop, Init
    );
    problem.require_floats()?;
    let mut found = global::minimise(problem, settings);
    if settings.all {
        enumeration::list(problem, settings, &mut found);
    }
    Ok(found)
}

/// Proves that a network of any depth has one critical point near these weights, or says why not.
pub fn near(problem: &Problem, weights: &[f64], settings: &Settings) -> Result<Minima> {
    settings.validate()?;
    problem.require_floats()?;
    problem.require_fitting(weights)?;
    require!(
        weights.iter().all(|weight| weight.is_finite()),
        Unsupported,
        "the weights must be finite"
    );
    require!(
        weights.len() <= LOCAL_WEIGHTS,
        Limit,
        "a critical point can be proved for at most {LOCAL_WEIGHTS} weights, and this network has {}",
        weights.len()
    );
    settings.progress.begin("prove", 0);
    let mut found = Minima::default();
    match local::Prover::new(
        problem,
        (0..problem.set().features().len()).collect(),
        settings.digits,
    )
    .near(weights)
    {
        Ok(point) => {
            let distance = distance::bound(&point.point, &distance::readings(weights));
            found.checks.push(report::point_check(point.point.kind, distance, "these weights"));
            found.points.push(point.point.clone());
            found.claims.push(Claim::Point(point));
        }
        Err(reason) => {
            found.checks.push(Check::new("point", Verdict::Inconclusive, reason.to_string()))
        }
    }
    Ok(found)
}

/// The ends of a cost, rounded outward with a little to spare for the checker's own rounding.
fn cost_ends(cost: &IntervalMp, places: i32) -> Ends {
    let spare = decimal::power_of_ten(-places - 2);
    let low = cost.low().map(|low| decimal::floor(&(low - &spare), places));
    let high = cost.high().map(|high| decimal::ceiling(&(high + spare), places));
    [end_text(low.as_ref(), "-inf"), end_text(high.as_ref(), "inf")]
}

/// A finite end, as it was written here.
fn end_value(text: &str) -> BigRational {
    decimal::value(text).expect("a finite end reads back")
}

/// Whether the point lies in the box with these half-widths, unless its enclosure straddles the edge.
fn lies_within(point: &CriticalPoint, sides: &[BigRational]) -> Option<bool> {
    let ends = || point.x.iter().map(|ends| ends.each_ref().map(|end| end_value(end))).zip(sides);
    match ends().any(|([low, high], side)| low > *side || -high > *side) {
        true => Some(false),
        false => ends().all(|([low, high], side)| high <= *side && -low <= *side).then_some(true),
    }
}

fn end_text(end: Option<&BigRational>, infinity: &str) -> String {
    end.map_or(infinity.into(), decimal::text)
}

/// The bits that resolve so many decimals, with a reserve.
fn bits_for(places: i32) -> u32 {
    places.max(0) as u32 * 10 / 3 + 96
}

fn dot(a: &[Interval64], b: &[Interval64]) -> Interval64 {
    a.iter().zip(b).fold(Interval64::default(), |sum, (a, b)| *a * b + &sum)
}
