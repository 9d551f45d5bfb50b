//! Several weights: the least cost in a box, by branch and bound.

use super::bound::{Absolute, Bounder};
use super::local::Prover;
use super::perceptron::Perceptron;
use super::search::{Cell, Examined, Search, Space};
use super::{Minima, Settings, cost_ends, distance, end_value, lies_within};
use crate::base::random::Random;
use crate::base::words::{brief, counted};
use crate::dynamics::Problem;
use crate::math::number::{IntervalMp, Real, Ring, decimal, ratio};
use crate::math::simd::SIGMOID_ERROR;
use crate::model::Network;
use crate::proof::certificate::{BoxMinimum, Claim, Cover, Global, Node};
use crate::report::{Check, Verdict};
use num_rational::BigRational;
use rayon::prelude::*;

/// Local descents from random starts, besides the one from zero, before the search begins.
const STARTS: usize = 3;
/// The share of the gap that the search may use; rounding the printed bounds takes the rest.
const SHARE: f64 = 0.9;

/// The best weights so far, on all features and inside the box.
struct Incumbent {
    whole: Perceptron,
    network: Network<f64>,
    radius: f64,
    weights: Vec<f64>,
    cost: f64,
}

impl Incumbent {
    fn improve(&mut self, start: &[f64]) {
        let (weights, cost) = self.whole.descend(&mut self.network, start, self.radius);
        if cost < self.cost {
            (self.weights, self.cost) = (weights, cost);
        }
    }
}

struct Outcome {
    lower: f64,
    examined: u64,
    exhausted: bool,
    cover: Cover,
}

fn witness(bounder: &Bounder) -> Node {
    let flat: Vec<bool> = bounder.flat().collect();
    let digit = |bits: &[bool]| {
        char::from_digit(bits.iter().rev().fold(0, |digit, &bit| digit << 1 | u32::from(bit)), 16)
    };
    // Multipliers that overflowed gave no bound, and JSON cannot hold them.
    if !bounder.shift.iter().all(|shift| shift.is_finite()) {
        return Node::Open;
    }
    Node::Bound { flat: flat.chunks(4).filter_map(digit).collect(), shift: bounder.shift.clone() }
}

/// `None` if a reduced space reaches a lower cost than the box itself can.
fn branch_and_bound(
    space: &Space,
    incumbent: &mut Incumbent,
    settings: &Settings,
) -> Option<Outcome> {
    let absolute = Absolute::of(&space.perceptron);
    let mut search = Search::new(space, settings, 12.0);
    let mut lower = f64::INFINITY;
    // No cell can be bounded more closely than this share, so cutting it further is futile.
    let rounding =
        16.0 * SIGMOID_ERROR + 4.0 * (space.perceptron.targets.len() + 8) as f64 * f64::EPSILON;
    let bounder = || Bounder::new(&space.perceptron, &absolute);
    let examine = |bounder: &mut Bounder, cell: &Cell, best: f64| {
        let enough = best - (SHARE * settings.gap).max(rounding * best);
        let (bound, centre) = bounder.bound(cell, enough);
        let lead =
            (centre < best - 0.1 * settings.gap).then(|| [cell.centre(), vec![centre]].concat());
        Examined {
            settled: bound >= enough || enough <= 0.0,
            witness: settings.witnesses.then(|| witness(bounder)),
            priority: bound,
            lead,
        }
    };
    loop {
        let best = incumbent.cost;
        let Some(results) = search.advance(bounder, |bounder, cell| examine(bounder, cell, best))
        else {
            break;
        };
        lower = results
            .iter()
            .filter(|result| result.settled)
            .fold(lower, |lower, result| lower.min(result.priority));
        let leads = results.iter().filter_map(|result| result.lead.as_ref()?.split_last());
        if let Some((&cost, centre)) = leads.min_by(|a, b| a.0.total_cmp(b.0)) {
            incumbent.improve(&space.padded(centre, incumbent.weights.len(), 0.0));
            if space.is_reduced() && cost < incumbent.cost - 0.1 * settings.gap {
                return None;
            }
        }
    }
    // Each cell that is left gets a bound of its own, so that the tree proves the bound reached.
    let left: Vec<Examined> = search
        .unexamined()
        .par_iter()
        .with_min_len(256)
        .map_init(bounder, |bounder, cell| examine(bounder, cell, incumbent.cost))
        .collect();
    lower = left
        .iter()
        .map(|result| result.priority)
        .chain(search.stuck.iter().map(|cell| cell.priority))
        .fold(lower, f64::min);
    let exhausted = !left.is_empty();
    search.close(left.into_iter().map(|result| result.witness).collect());
    Some(Outcome {
        lower: lower.max(0.0),
        examined: search.examined,
        exhausted,
        cover: search.into_cover(),
    })
}

pub fn minimise(problem: &Problem, settings: &Settings) -> Minima {
    let size = problem.shape().weights();
    let radius = f64::from_ratio(&settings.radius, &());
    let mut random = Random::new(settings.seed, 0);
    let whole = Perceptron::new(problem.set(), (0..size).collect());
    let mut incumbent = Incumbent {
        network: problem.network(),
        whole,
        radius,
        weights: vec![0.0; size],
        cost: f64::INFINITY,
    };
    incumbent.improve(&vec![0.0; size]);
    (0..STARTS).for_each(|_| {
        incumbent.improve(
            &problem
                .random_weights(&mut random)
                .iter()
                .map(|weight| 3.0 * weight)
                .collect::<Vec<_>>(),
        )
    });
    let reduced = Space::reduced(problem, &settings.radius);
    let outcome = branch_and_bound(&reduced, &mut incumbent, settings);
    let outcome = outcome
        .or_else(|| {
            branch_and_bound(&Space::whole(problem, &settings.radius), &mut incumbent, settings)
        })
        .expect("the whole space always ends");
    settings.progress.begin("prove", 0);
    let inside = |&weight: &f64| {
        decimal::shortest(weight)
            .unwrap_or_default()
            .clamp(-&settings.radius, settings.radius.clone())
    };
    let best: Vec<BigRational> = incumbent.weights.iter().map(inside).collect();
    let upper = problem.network_over::<IntervalMp>(&96).cost_at(
        &best.iter().map(|weight| IntervalMp::from_ratio(weight, &96)).collect::<Vec<_>>(),
    );
    let places = (3.0 - settings.gap.log10()).ceil().clamp(9.0, 30.0) as i32;
    let [low, high] = [
        cost_ends(&IntervalMp::from_f64(outcome.lower, &96), places)[0].clone(),
        cost_ends(&upper, places)[1].clone(),
    ];
    let cost = [if low.starts_with('-') { "0".into() } else { low }, high];
    let [low, high] = cost.each_ref().map(|end| end_value(end));
    let reached = decimal::shortest(settings.gap).filter(|asked| &high - &low <= *asked);
    let width = high - low;
    let gap = f64::from_ratio(&width, &());
    let on_edge = incumbent.weights.iter().any(|weight| weight.abs() == radius);
    let radius = decimal::text(&settings.radius);
    let boxes = counted(outcome.examined, "box");
    let claim = format!(
        "the least E in [-{radius}, {radius}]^{size} is in [{}, {}], after {boxes}",
        cost[0], cost[1]
    );
    let check = if reached.is_some() {
        Check::new("global", Verdict::Proved, claim)
    } else {
        let cause = if outcome.exhausted {
            "the search used up its --budget"
        } else {
            "doubles cannot bound E more closely"
        };
        // Twice the width, since a search aims a little inside its gap and may cut elsewhere.
        let wider = decimal::ceiling_significant(&(width * ratio(2, 1)), 1);
        let wider = brief(f64::from_ratio(&wider, &()));
        let detail = format!("{claim}; {cause}, and a wider --gap {wider} is within reach");
        Check::new("global", Verdict::Inconclusive, detail)
    };
    let mut found = Minima {
        checks: vec![check.sized(gap, settings.gap)],
        global: Some(Global { cost: cost.clone(), attained: Some(true), point: None }),
        ..Minima::default()
    };
    if settings.witnesses {
        found.claims.push(Claim::BoxMinimum(BoxMinimum {
            cost,
            gap: reached.as_ref().map(decimal::text),
            best: best.iter().map(decimal::text).collect(),
            cover: outcome.cover,
        }));
    }
    if on_edge {
        found.notes.push(
            "The minimum found lies on the edge of the box, and E may be lower outside it.".into(),
        );
    } else if !settings.all {
        isolate_best(&reduced, &incumbent.weights, settings, &mut found);
    }
    if reduced.is_reduced() {
        found.notes.push("The features are dependent, so each critical point is a flat family. The member listed has the weight 0 on the dependent features, and may lie outside the box.".into());
    }
    Minima { searched: Some((settings.radius.clone(), incumbent.weights, on_edge)), ..found }
}

/// Proves that there is one critical point at the best weights, on the independent features.
fn isolate_best(space: &Space, best: &[f64], settings: &Settings, found: &mut Minima) {
    let readings = distance::readings(best).map(|weights| space.equivalent(&weights));
    let start: Vec<f64> = readings[0].iter().map(|weight| f64::from_ratio(weight, &())).collect();
    let Perceptron { problem, chosen, .. } = &space.perceptron;
    match Prover::new(problem, chosen.clone(), settings.digits).near(&start) {
        Ok(point)
            if !space.is_reduced()
                && lies_within(&point.point, &vec![settings.radius.clone(); best.len()])
                    != Some(true) =>
        {
            found.notes.push("The critical point found from the best weights is not proved to lie inside the box.".into());
        }
        Ok(point) => {
            let weights = if space.is_reduced() {
                "the best weights as they act on the independent features alone"
            } else {
                "the best weights"
            };
            let distance = distance::bound(&point.point, &readings);
            found.checks.push(super::report::point_check(point.point.kind, distance, weights));
            found.list(space, best.len(), &point.point);
            found.claims.push(Claim::Point(point));
        }
        Err(reason) => found
            .notes
            .push(format!("No isolated critical point was proved at the best weights: {reason}.")),
    }
}
