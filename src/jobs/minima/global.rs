//! Several weights: the least cost in a box, by branch and bound.

use super::bound::{Bounder, Samples, summation_error};
use super::ends::{End, Ends, GUARD_BITS};
use super::found::{BoxSearch, Finding, Isolation, Minima, Shortfall};
use super::local::Prover;
use super::perceptron::Perceptron;
use super::point::Global;
use super::search::{Cell, Examined, Search, Space};
use super::settings::Settings;
use super::sigmoid::SigmoidPerceptron;
use super::walls::Walls;
use super::witness::{Axes, Cover, MinimumProof, PointProof, Proof, Witness};
use super::{distance, enumeration};
use crate::base::error::Result;
use crate::base::random::Random;
use crate::jobs::verdict::Measured;
use crate::math::number::{IntervalMp, Real, Ring, decimal, ratio};
use crate::math::simd::SIGMOID_ERROR;
use crate::model::{Network, Weights};
use num_rational::BigRational;
use rayon::prelude::*;

/// Local descents from random starts, besides the one from zero, before the search begins.
const STARTS: usize = 3;
/// Those starts are this many times a training's, so that they reach other valleys than zero does.
const START_SPREAD: f64 = 3.0;
/// The share of the gap that the search may use; rounding the printed bounds takes the rest.
const SHARE: f64 = 0.9;
/// A centre that beats the best cost by this share of the gap is worth a descent.
const IMPROVEMENT: f64 = 0.1;
/// The time to bound a cell, for each sample.
const SAMPLE_NANOSECONDS: f64 = 12.0;
/// The bounds have so many decimals more than the gap, so that rounding stays within its share.
const GAP_PLACES: f64 = 3.0;
/// The fewest decimals of the bounds, and the most that their precision resolves.
const FEWEST_PLACES: f64 = 9.0;
const MOST_PLACES: f64 = 30.0;

/// The best weights so far, on all features and inside the box.
struct Incumbent {
    whole: Perceptron,
    network: Network<f64>,
    radius: f64,
    weights: Vec<f64>,
    cost: f64,
}

impl Incumbent {
    /// The best of a few descents.
    fn new(problem: SigmoidPerceptron, settings: &Settings) -> Result<Self> {
        let size = problem.shape().weights();
        let mut incumbent = Self {
            whole: Perceptron::new(problem, (0..size).collect()),
            network: problem.network(),
            radius: f64::from_ratio(&settings.radius, &()),
            weights: vec![0.0; size],
            cost: f64::INFINITY,
        };
        incumbent.improve(&vec![0.0; size]);
        let mut random = Random::new(settings.seed, 0);
        for _ in 0..STARTS {
            settings.progress.proceed()?;
            let drawn = problem.random_weights(&mut random);
            incumbent.improve(&drawn.iter().map(|x| START_SPREAD * x).collect::<Vec<_>>());
        }
        Ok(incumbent)
    }

    fn improve(&mut self, start: &[f64]) {
        let end = self.whole.descend(&mut self.network, start, self.radius);
        if end.cost < self.cost {
            self.weights = end.weights;
            self.cost = end.cost;
        }
    }
}

/// The centre of a cell, if it is in the box and its cost beats the incumbent's.
struct Lead {
    weights: Vec<f64>,
    cost: f64,
}

struct Outcome {
    lower: f64,
    examined: u64,
    out_of_budget: bool,
    axes: Option<Axes>,
    cover: Cover,
}

/// `None` if a reduced space reaches a lower cost than the box itself can.
fn branch_and_bound(
    space: &Space,
    incumbent: &mut Incumbent,
    settings: &Settings,
) -> Result<Option<Outcome>> {
    let axes = Axes::of(space);
    let features = axes
        .as_ref()
        .map_or_else(|| space.perceptron.features.clone(), |axes| axes.features(space));
    let root =
        axes.as_ref().map_or_else(|| space.root(), |axes| axes.root(&features, &space.sides));
    let samples = Samples::new(features, &space.perceptron.targets);
    let walls = || axes.as_ref().map(|axes| Walls::new(axes, &space.sides));
    let bounder = || Bounder::new(&samples, walls());
    let examine = examiner(space, axes.as_ref(), settings);
    let mut search = Search::new(space, root, settings, SAMPLE_NANOSECONDS);
    let mut lower = f64::INFINITY;
    while let Some(results) =
        search.advance(bounder, |bounder, cell| examine(bounder, cell, incumbent.cost))?
    {
        let settled = results.iter().filter(|result| result.settled);
        lower = settled.fold(lower, |lower, result| lower.min(result.priority));
        let leads = results.iter().filter_map(|result| result.lead.as_ref());
        if let Some(lead) = leads.min_by(|a, b| a.cost.total_cmp(&b.cost)) {
            incumbent.improve(&space.padded(&lead.weights, 0.0));
            if space.is_reduced() && lead.cost < incumbent.cost - IMPROVEMENT * settings.gap {
                return Ok(None);
            }
        }
    }
    // Each cell that is left gets a bound of its own, so that the tree proves the bound reached.
    let cells = search.unexamined().par_iter().with_min_len(256);
    let left: Vec<Examined<Lead>> = cells
        .map_init(bounder, |bounder, cell| {
            settings.progress.proceed().map(|()| examine(bounder, cell, incumbent.cost))
        })
        .collect::<Result<_>>()?;
    let stuck = search.stuck.iter().map(|cell| cell.priority);
    lower = left.iter().map(|result| result.priority).chain(stuck).fold(lower, f64::min);
    let out_of_budget = !left.is_empty();
    search.close(left.into_iter().map(|result| result.witness).collect());
    let examined = search.examined;
    let cover = search.into_cover();
    Ok(Some(Outcome { lower: lower.max(0.0), examined, out_of_budget, axes: axes.clone(), cover }))
}

/// Bounds a cell, and settles it if it cannot beat the best cost by the gap.
fn examiner(
    space: &Space,
    axes: Option<&Axes>,
    settings: &Settings,
) -> impl Fn(&mut Bounder, &Cell, f64) -> Examined<Lead> {
    // No cell can be bounded more closely than this share, so cutting it further is futile.
    let rounding = 16.0 * SIGMOID_ERROR + 4.0 * summation_error(space.perceptron.targets.len());
    let weights_at = move |centre: Vec<f64>| {
        let Some(axes) = axes else { return Some(centre) };
        let weights = axes.weights(&centre);
        weights
            .iter()
            .zip(&space.sides)
            .all(|(weight, side)| weight.abs() <= *side)
            .then_some(weights)
    };
    move |bounder, cell, best| {
        let enough = best - (SHARE * settings.gap).max(rounding * best);
        let bound = bounder.bound(cell, enough);
        let is_better = bound.centre < best - IMPROVEMENT * settings.gap;
        let weights = is_better.then(|| cell.centre()).and_then(weights_at);
        Examined {
            settled: bound.lower >= enough || enough <= 0.0,
            witness: settings.witnesses.then(|| bounder.witness()),
            priority: bound.lower,
            lead: weights.map(|weights| Lead { weights, cost: bound.centre }),
        }
    }
}

/// The least cost in exact numbers: from the search's bound to the cost of the best weights.
struct Bracket {
    best: Vec<BigRational>,
    cost: Ends,
    width: BigRational,
}

impl Bracket {
    fn new(problem: SigmoidPerceptron, best: &[f64], lower: f64, settings: &Settings) -> Self {
        let radius = &settings.radius;
        let inside = |&weight: &f64| {
            decimal::shortest(weight).unwrap_or_default().clamp(-radius, radius.clone())
        };
        let best: Vec<BigRational> = best.iter().map(inside).collect();
        let enclosed: Vec<_> =
            best.iter().map(|x| IntervalMp::from_ratio(x, &GUARD_BITS)).collect();
        let upper = problem.network_over::<IntervalMp>(&GUARD_BITS).cost_at(&enclosed);
        let lower = IntervalMp::from_f64(lower, &GUARD_BITS);
        let places =
            (GAP_PLACES - settings.gap.log10()).ceil().clamp(FEWEST_PLACES, MOST_PLACES) as i32;
        let cost = Ends {
            // E is a sum of squares.
            low: Ends::of_cost(&lower, places).low.max(End::Finite(ratio(0, 1))),
            high: Ends::of_cost(&upper, places).high,
        };
        let (low, high) = cost.finite().expect("E is finite");
        let width = high - low;
        Self { best, cost, width }
    }

    /// Twice the width, since a search aims a little inside its gap and may cut elsewhere.
    fn reachable_gap(&self) -> f64 {
        f64::from_ratio(&decimal::ceiling_significant(&(&self.width * ratio(2, 1)), 1), &())
    }
}

/// The least cost in the box, and the critical points that the settings ask for.
pub fn search(problem: SigmoidPerceptron, settings: &Settings) -> Result<Minima> {
    let mut incumbent = Incumbent::new(problem, settings)?;
    let space = Space::reduced(problem, &settings.radius);
    let outcome = match branch_and_bound(&space, &mut incumbent, settings)? {
        Some(outcome) => outcome,
        None => {
            branch_and_bound(&Space::whole(problem, &settings.radius), &mut incumbent, settings)?
                .expect("the whole space always ends")
        }
    };
    settings.progress.begin("prove", 0);
    let bracket = Bracket::new(problem, &incumbent.weights, outcome.lower, settings);
    let gap = decimal::shortest(settings.gap).filter(|asked| bracket.width <= *asked);
    let mut search = BoxSearch {
        radius: settings.radius.clone(),
        best: Weights::of(problem.shape(), &incumbent.weights),
        on_edge: incumbent.weights.iter().any(|weight| weight.abs() == incumbent.radius),
        families: space.is_reduced(),
        examined: outcome.examined,
        gap: Measured { value: f64::from_ratio(&bracket.width, &()), limit: settings.gap },
        shortfall: gap.is_none().then(|| Shortfall {
            out_of_budget: outcome.out_of_budget,
            reachable_gap: bracket.reachable_gap(),
        }),
        isolation: None,
        enumeration: None,
    };
    let global = Some(Global { cost: bracket.cost.clone(), attained: Some(true), point: None });
    let minimum = MinimumProof {
        cost: bracket.cost,
        gap,
        best: bracket.best,
        axes: outcome.axes,
        cover: outcome.cover,
    };
    let mut proofs = Vec::from_iter(settings.witnesses.then_some(Proof::BoxMinimum(minimum)));
    let mut points = Vec::new();
    if settings.all {
        let listing = enumeration::list(&space, settings)?;
        points = listing.points;
        search.enumeration = Some(listing.summary);
        proofs.extend(listing.proof.map(Proof::BoxPoints));
    } else if !search.on_edge {
        let (isolation, proof) = isolate(&space, &incumbent.weights, settings)?;
        points.extend(proof.iter().map(|proof| space.embedded(&proof.point)));
        search.isolation = Some(isolation);
        proofs.extend(proof.map(Proof::Point));
    }
    let witnesses = proofs.into_iter().map(Witness).collect();
    Ok(Minima { points, global, finding: Finding::Box(search.into()), witnesses })
}

/// Proves that there is one critical point at the best weights, on the independent features.
fn isolate(
    space: &Space,
    best: &[f64],
    settings: &Settings,
) -> Result<(Isolation, Option<PointProof>)> {
    let readings = distance::readings(best).map(|weights| space.equivalent(&weights));
    let [as_doubles, _] = &readings;
    let start: Vec<f64> = as_doubles.iter().map(|weight| f64::from_ratio(weight, &())).collect();
    let Perceptron { problem, chosen, .. } = &space.perceptron;
    let sides = vec![settings.radius.clone(); best.len()];
    let mut prover = Prover::new(problem, chosen.clone(), settings.digits, &settings.progress);
    Ok(match prover.near(&start)? {
        Ok(proof) if space.is_reduced() || proof.point.lies_within(&sides) == Some(true) => {
            (Isolation::Proved(distance::measure(&proof.point, &readings)), Some(proof))
        }
        Ok(_) => (Isolation::MaybeOutside, None),
        Err(reason) => (Isolation::Unproved(reason), None),
    })
}
