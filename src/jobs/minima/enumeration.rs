//! Several weights: every critical point in a box.

use super::ends::Ends;
use super::exclusion::{EnclosedCost, Exclusion};
use super::found::{Enumeration, Extent, Undecided};
use super::hessian::{FeaturePairs, inertia};
use super::local::Prover;
use super::newton::Iterate;
use super::perceptron::Perceptron;
use super::point::{CriticalPoint, Kind};
use super::search::{Cell, Examined, Search, Space};
use super::settings::Settings;
use super::witness::{EnumerationProof, Node, PointProof};
use crate::base::error::Result;
use crate::math::linalg::slices;
use crate::math::matrix::Matrix;
use crate::math::number::{Enclosure, Interval64};
use crate::model::Network;
use num_rational::BigRational;
use std::ops::ControlFlow::{Break, Continue};

/// Points closer than this, relative to their size, are taken for one when looking for new ones.
const SAME: f64 = 1e-7;
/// Newton's method has converged once its step is this much shorter still.
const CONVERGED: f64 = 1e-3 * SAME;
/// From inside a cell that holds a simple root, quadratic convergence takes no more steps.
const NEWTON_STEPS: usize = 8;
/// The first margin tried around a point. Over so wide a logit, σ'' changes its sign.
const WIDEST_MARGIN: f64 = 4.0;
/// The last, relative to the point's size: the search cannot cut cells much smaller.
const NARROWEST_MARGIN: f64 = 1e-12;
/// The share of a margin that is claimed, so that the checker's other enclosure of the Hessian succeeds.
const CLAIMED_SHARE: f64 = 0.5;
/// The share that settles cells, which leaves room for the rounding of the point's middle.
const USED_SHARE: f64 = 0.49;
/// The fewest decimals of a point, so that its box is far narrower than any margin.
const LEAST_DIGITS: u32 = 20;
/// The decimals of an undecided region, and bits that hold any double.
const UNDECIDED_PLACES: i32 = 12;
const UNDECIDED_BITS: u32 = 64;
/// The time to examine a cell for each sample, and for each of its features.
const SAMPLE_NANOSECONDS: f64 = 300.0;
const FEATURE_NANOSECONDS: f64 = 30.0;

/// The critical points that are known so far.
struct Enumerator<'a> {
    cost: EnclosedCost<'a>,
    /// For each weight, a power of two up to 1 at which it moves the logits by about 1.
    scales: Vec<f64>,
    points: Vec<PointProof>,
    /// Around each point, a box in which it is the only one.
    regions: Vec<Vec<Interval64>>,
    /// Where Newton's method has led, proved or not.
    tried: Vec<Vec<f64>>,
}

impl<'a> Enumerator<'a> {
    fn new(perceptron: &'a Perceptron) -> Self {
        let sizes = perceptron.problem.feature_sizes();
        Self {
            cost: EnclosedCost::of(perceptron),
            scales: sizes.iter().map(|size| 0.5f64.powi(size.max(1.0).log2() as i32)).collect(),
            points: Vec::new(),
            regions: Vec::new(),
            tried: Vec::new(),
        }
    }

    fn examine(
        &self,
        network: &mut Network<f64>,
        cell: &Cell,
        witnesses: bool,
    ) -> Examined<Vec<f64>> {
        let holds = |region: &Vec<Interval64>| {
            let mut sides = region.iter().zip(&cell.sides);
            sides.all(|(outer, side)| outer.low <= side.low && side.high <= outer.high)
        };
        let exclusion = match self.regions.iter().position(holds) {
            Some(index) => Exclusion::Excluded(Node::Near(index)),
            None => self.cost.exclude(network, cell),
        };
        match exclusion {
            Exclusion::Excluded(node) => Examined {
                settled: true,
                witness: witnesses.then_some(node),
                priority: 0.0,
                lead: None,
            },
            Exclusion::Open(lead) => Examined {
                settled: false,
                witness: None,
                priority: cell.priority + 1.0,
                lead: lead.and_then(|lead| self.follow(network, &lead, cell)),
            },
        }
    }

    /// Where Newton's method goes from `start`, if that is new and within the cell's width of it.
    fn follow(&self, network: &mut Network<f64>, start: &[f64], cell: &Cell) -> Option<Vec<f64>> {
        Iterate::at(network, start.to_vec()).run(network, NEWTON_STEPS, |_, at| {
            let Some(step) = self.cost.perceptron.hessian(&at.weights).lu().solve(&at.descent)
            else {
                return Break(None);
            };
            let mut moved = at.weights.clone();
            slices::add_scaled(&mut moved, &1.0, step.as_slice());
            let mut axes = moved.iter().zip(start).zip(cell.centred());
            let is_near = axes.all(|((x, start), (_, radius))| (x - start).abs() <= 2.0 * radius);
            if !is_near || self.is_tried(&moved) {
                Break(None)
            } else if self.size(step.as_slice()) <= CONVERGED * (1.0 + self.size(&moved)) {
                Break(Some(moved))
            } else {
                Continue(moved)
            }
        })?
    }

    /// The largest entry, in the units of the weights' scales.
    fn size(&self, weights: &[f64]) -> f64 {
        slices::largest(weights.iter().zip(&self.scales).map(|(x, scale)| x.abs() / scale))
    }

    fn is_tried(&self, weights: &[f64]) -> bool {
        self.tried.iter().any(|tried| {
            self.size(&slices::difference(tried, weights)) <= SAME * (1.0 + self.size(weights))
        })
    }

    fn around(&self, centre: &[f64], margin: f64) -> Vec<Interval64> {
        let side = |(x, scale): (&f64, &f64)| Interval64 {
            low: x - margin * scale,
            high: x + margin * scale,
        };
        centre.iter().zip(&self.scales).map(side).collect()
    }

    /// The widest margin tried within which every Hessian is invertible, so that the point is alone.
    fn margin(&self, centre: &[f64], frame: &Matrix<f64>) -> Option<f64> {
        let pairs = FeaturePairs::of(self.cost.samples.view().transposed());
        let is_regular = |margin: &f64| {
            let sides = self.around(centre, *margin);
            let curvatures = self.cost.derivatives(&sides, &[]).map(|[_, _, second, ..]| second);
            inertia(&pairs.hessian(&curvatures.collect::<Vec<_>>()), frame).is_some()
        };
        std::iter::successors(Some(WIDEST_MARGIN), |margin| Some(margin / 2.0))
            .take_while(|margin| *margin > NARROWEST_MARGIN * (1.0 + self.size(centre)))
            .find(is_regular)
    }

    /// Proves a point near `lead`, and widens the region in which it is alone as far as that holds.
    fn learn(&mut self, prover: &mut Prover, lead: Vec<f64>) -> Result<()> {
        if self.is_tried(&lead) {
            return Ok(());
        }
        let proof = prover.near(&lead)?;
        self.tried.push(lead);
        let Ok(mut proof) = proof else { return Ok(()) };
        let centre = proof.point.middle();
        let is_known = |region: &Vec<Interval64>| {
            region.iter().zip(&centre).all(|(side, x)| (side.low..=side.high).contains(x))
        };
        if !self.regions.iter().any(is_known)
            && let Some(margin) = self.margin(&centre, &proof.frame)
        {
            proof.margin = CLAIMED_SHARE * margin;
            if self.scales.iter().any(|scale| *scale != 1.0) {
                proof.scales = self.scales.clone();
            }
            self.regions.push(self.around(&centre, USED_SHARE * margin));
            self.points.push(proof);
        }
        Ok(())
    }

    /// One box around all these cells, with the cost in it.
    fn undecided(&self, cells: &[&Cell]) -> CriticalPoint {
        let sides: Vec<Interval64> = (0..cells[0].sides.len())
            .map(|j| cells.iter().fold(cells[0].sides[j], |hull, cell| hull.hull(&cell.sides[j])))
            .collect();
        let costs = self.cost.derivatives(&sides, &[]);
        let cost = costs.fold(Interval64::default(), |sum, [cost, ..]| sum + &cost);
        let ends = |side: &Interval64| Ends::new(exact(side.low), exact(side.high));
        CriticalPoint {
            x: sides.iter().map(|side| ends(side).rounded(UNDECIDED_PLACES)).collect(),
            cost: Ends::of_cost(&cost.to_interval(UNDECIDED_BITS), UNDECIDED_PLACES),
            kind: Kind::Undecided,
        }
    }
}

fn exact(value: f64) -> BigRational {
    BigRational::from_float(value).unwrap_or_default()
}

/// What the enumeration of a box gives.
pub struct Listing {
    /// On all features: the lowest first, and last any undecided region.
    pub points: Vec<CriticalPoint>,
    pub summary: Enumeration,
    pub proof: Option<EnumerationProof>,
}

pub fn list(space: &Space, settings: &Settings) -> Result<Listing> {
    let Perceptron { problem, chosen, .. } = &space.perceptron;
    let digits = settings.digits.max(LEAST_DIGITS);
    let mut prover = Prover::new(problem, chosen.clone(), digits, &settings.progress);
    let mut known = Enumerator::new(&space.perceptron);
    let features = space.size as f64;
    let mut search = Search::new(
        space,
        space.root(),
        settings,
        SAMPLE_NANOSECONDS + FEATURE_NANOSECONDS * features,
    );
    while let Some(results) = search.advance(
        || problem.network(),
        |network, cell| known.examine(network, cell, settings.witnesses),
    )? {
        let mut leads = results.into_iter().filter_map(|result| result.lead);
        leads.try_for_each(|lead| known.learn(&mut prover, lead))?;
    }
    let sides = if space.is_reduced() {
        space.sides.iter().map(|&side| exact(side)).collect()
    } else {
        vec![settings.radius.clone(); chosen.len()]
    };
    let proved = known.points.iter().map(|proof| &proof.point);
    let mut listed: Vec<_> =
        proved.filter(|point| point.lies_within(&sides) != Some(false)).collect();
    listed.sort_by(|a, b| a.cost.middle().total_cmp(&b.cost.middle()));
    let mut points: Vec<_> = listed.iter().map(|point| space.embedded(point)).collect();
    let open: Vec<&Cell> = search.unexamined().iter().chain(&search.stuck).collect();
    let complete = open.is_empty();
    let extent = if !complete {
        points.push(space.embedded(&known.undecided(&open)));
        let reason =
            if search.unexamined().is_empty() { Undecided::Precision } else { Undecided::Budget };
        Extent::Incomplete { boxes: open.len(), reason }
    } else if space.is_reduced() {
        Extent::Families
    } else if listed.iter().all(|point| point.lies_within(&sides).is_some()) {
        Extent::Exact
    } else {
        Extent::AtMost
    };
    let summary = Enumeration { points: listed.len(), examined: search.examined, extent };
    let proof = || EnumerationProof { points: known.points, complete, cover: search.into_cover() };
    Ok(Listing { points, summary, proof: settings.witnesses.then(proof) })
}
