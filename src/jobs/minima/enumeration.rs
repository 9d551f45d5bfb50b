//! Several weights: every critical point in a box.

use super::curve::sample_derivatives;
use super::local::Prover;
use super::perceptron::Perceptron;
use super::saturated::Saturated;
use super::search::{Cell, Examined, Search, Space};
use super::{Minima, Settings, cost_ends, dot, lies_within};
use crate::base::words::counted;
use crate::dynamics::Problem;
use crate::math::linalg::slices;
use crate::math::matrix::Matrix;
use crate::math::number::{Enclosure, Interval64, Ring, decimal};
use crate::model::Network;
use crate::proof::certificate::{BoxPoints, Claim, CriticalPoint, Kind, Node, Point};
use crate::report::{Check, Verdict};
use nalgebra::DVector;
use num_rational::BigRational;

/// Points closer than this, relative to their size, are taken for one when looking for new ones.
const SAME: f64 = 1e-7;

struct Census<'a> {
    perceptron: &'a Perceptron,
    /// The features with a row for each sample.
    samples: Matrix<Interval64>,
    /// For each weight, a power of two up to 1 at which it moves the logits by about 1.
    scales: Vec<f64>,
    points: Vec<Point>,
    /// Around each point, a box in which it is the only one.
    regions: Vec<Vec<Interval64>>,
    /// Where Newton's method has led, proved or not.
    tried: Vec<Vec<f64>>,
}

impl Census<'_> {
    /// E and its derivatives in each sample's logit, over these weights.
    fn derivatives(
        &self,
        centre: &[Interval64],
        steps: &[Interval64],
    ) -> impl Iterator<Item = (&[Interval64], [Interval64; 5])> {
        self.perceptron.targets.iter().enumerate().map(move |(sample, p)| {
            let a = self.samples.row(sample);
            (a, sample_derivatives(&(dot(a, centre) + &dot(a, steps)), p, &()))
        })
    }

    fn hessian(&self, sides: &[Interval64]) -> Matrix<Interval64> {
        let mut hessian = Matrix::filled(sides.len(), sides.len(), Interval64::default());
        for (a, derivatives) in self.derivatives(sides, &[]) {
            (0..a.len())
                .for_each(|j| slices::add_scaled(hessian.row_mut(j), &(derivatives[2] * &a[j]), a));
        }
        hessian
    }

    fn examine(&self, network: &mut Network<f64>, cell: &Cell, witnesses: bool) -> Examined {
        let settled = |node: Node| Examined {
            settled: true,
            witness: witnesses.then_some(node),
            priority: 0.0,
            lead: None,
        };
        let holds = |region: &Vec<Interval64>| {
            region
                .iter()
                .zip(&cell.sides)
                .all(|(outer, side)| outer.low <= side.low && side.high <= outer.high)
        };
        if let Some(index) = self.regions.iter().position(holds) {
            return settled(Node::Near(index));
        }
        let (centre, radii): (Vec<f64>, Vec<f64>) = cell.centred().unzip();
        let (middle, steps): (Vec<Interval64>, Vec<Interval64>) = cell
            .centred()
            .map(|(centre, radius)| {
                (Interval64::point(centre), Interval64 { low: -radius, high: radius })
            })
            .unzip();
        let terms: Vec<_> = self
            .derivatives(&middle, &steps)
            .zip(self.derivatives(&middle, &[]))
            .map(|((a, over), (_, at))| (a, [over[1], at[1], over[2]]))
            .collect();
        // The derivative along a direction, as it stands and by the mean value form.
        let slopes = |direction: &Vec<f64>| {
            let direction: Vec<Interval64> =
                direction.iter().map(|&x| Interval64::point(x)).collect();
            let mut sums = vec![Interval64::default(); centre.len() + 2];
            for (a, [over, at, bend]) in &terms {
                let along = dot(a, &direction);
                slices::add_scaled(&mut sums[..2], &along, &[*over, *at]);
                slices::add_scaled(&mut sums[2..], &(along * bend), a);
            }
            sums[0].sign().or((sums[1] + &dot(&sums[2..], &steps)).sign()).is_some()
        };
        let mut descent = centre.clone();
        network.descend(&centre, &mut descent);
        // The gradient in the cell's own proportions; then the rows of Newton's step, the longest first.
        let mut directions = vec![
            descent
                .iter()
                .zip(&radii)
                .map(|(slope, radius)| slope * radius * radius)
                .collect::<Vec<f64>>(),
        ];
        let mut lead = None;
        let mut reach = f64::INFINITY;
        if let Some(inverse) = self.perceptron.hessian(&centre).try_inverse() {
            let step = &inverse * DVector::from_row_slice(&descent);
            let mut axes: Vec<(f64, usize)> =
                (0..centre.len()).map(|j| (step[j].abs() / radii[j], j)).collect();
            axes.sort_by(|a, b| b.0.total_cmp(&a.0));
            directions.extend(
                axes.iter()
                    .filter(|axis| axis.0 > 1.0)
                    .map(|axis| inverse.row(axis.1).iter().copied().collect()),
            );
            (lead, reach) = (Some(slices::difference(&centre, (-step).as_slice())), axes[0].0);
        }
        for direction in &mut directions {
            let size = slices::max_norm(direction);
            slices::scale(direction, size.recip());
        }
        let saturated =
            || Saturated::new(&self.samples, &self.perceptron.targets, &cell.sides).witness();
        match directions.into_iter().find(slopes).map(Node::Slope).or_else(saturated) {
            Some(witness) => settled(witness),
            None => Examined {
                settled: false,
                witness: None,
                priority: cell.priority + 1.0,
                lead: lead
                    .filter(|_| reach <= 1.0)
                    .and_then(|lead| self.follow(network, lead, &radii)),
            },
        }
    }

    /// Where Newton's method goes from `start`, if that is near and new.
    fn follow(
        &self,
        network: &mut Network<f64>,
        start: Vec<f64>,
        radii: &[f64],
    ) -> Option<Vec<f64>> {
        let mut weights = start.clone();
        let mut descent = start.clone();
        for _ in 0..8 {
            network.descend(&weights, &mut descent);
            let step =
                self.perceptron.hessian(&weights).lu().solve(&DVector::from_row_slice(&descent))?;
            slices::add_scaled(&mut weights, &1.0, step.as_slice());
            let is_near = weights
                .iter()
                .zip(&start)
                .zip(radii)
                .all(|((weight, start), radius)| (weight - start).abs() <= 2.0 * radius);
            if !is_near || self.is_tried(&weights) {
                return None;
            } else if self.size(step.as_slice()) <= 1e-3 * SAME * (1.0 + self.size(&weights)) {
                return Some(weights);
            }
        }
        None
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

    /// Proves a point near `lead`, and widens the region in which it is alone as far as that holds.
    fn learn(&mut self, prover: &mut Prover, lead: Vec<f64>) {
        if self.is_tried(&lead) {
            return;
        }
        self.tried.push(lead.clone());
        let Ok(mut point) = prover.near(&lead) else { return };
        let centre = super::report::middles(&point.point);
        let around = |margin: f64| {
            let side = |(x, scale): (&f64, &f64)| Interval64 {
                low: x - margin * scale,
                high: x + margin * scale,
            };
            centre.iter().zip(&self.scales).map(side).collect::<Vec<_>>()
        };
        let frame = Matrix::new(centre.len(), centre.len(), point.frame.concat());
        let margins = std::iter::successors(Some(4.0), |margin| Some(margin / 2.0))
            .take_while(|margin| *margin > 1e-12 * (1.0 + self.size(&centre)));
        // The claim takes half, so that the checker's other way of enclosing the Hessian also succeeds.
        let Some(margin) = { margins }.find(|&margin| {
            super::local::inertia(&self.hessian(&around(margin)), &frame).is_some()
        }) else {
            return;
        };
        let is_known = |region: &Vec<Interval64>| {
            region.iter().zip(&centre).all(|(side, x)| (side.low..=side.high).contains(x))
        };
        if !self.regions.iter().any(is_known) {
            point.margin = 0.5 * margin;
            if self.scales.iter().any(|scale| *scale != 1.0) {
                point.scales = self.scales.clone();
            }
            self.regions.push(around(0.49 * margin));
            self.points.push(point);
        }
    }
}

fn exact(value: f64) -> BigRational {
    BigRational::from_float(value).unwrap_or_default()
}

/// One box around all these cells, with the cost in it.
fn undecided(census: &Census, cells: &[&Cell]) -> CriticalPoint {
    let sides: Vec<Interval64> = (0..cells[0].sides.len())
        .map(|j| cells.iter().fold(cells[0].sides[j], |hull, cell| hull.hull(&cell.sides[j])))
        .collect();
    let cost = census
        .derivatives(&sides, &[])
        .fold(Interval64::default(), |sum, sample| sum + &sample.1[0]);

    let x = sides
        .iter()
        .map(|side| {
            [decimal::floor(&exact(side.low), 12), decimal::ceiling(&exact(side.high), 12)]
                .each_ref()
                .map(decimal::text)
        })
        .collect();
    CriticalPoint { x, cost: cost_ends(&cost.to_interval(64), 12), kind: Kind::Undecided }
}

pub fn list(problem: &Problem, settings: &Settings, found: &mut Minima) {
    let space = Space::reduced(problem, &settings.radius);
    let size = problem.shape().weights();
    let perceptron = &space.perceptron;
    let columns = perceptron.problem.set().features();
    let samples = Matrix::from_fn(problem.set().samples(), columns.len(), |sample, feature| {
        Interval64::from_ratio(&columns[feature].value(sample), &())
    });
    let sizes = perceptron.problem.feature_sizes();
    let scales = sizes.iter().map(|size| 0.5f64.powi(size.max(1.0).log2() as i32)).collect();
    let mut census = Census {
        perceptron,
        samples,
        scales,
        points: Vec::new(),
        regions: Vec::new(),
        tried: Vec::new(),
    };
    let mut prover =
        Prover::new(&perceptron.problem, perceptron.chosen.clone(), settings.digits.max(20));
    let mut search = Search::new(&space, settings, 300.0 + 30.0 * size as f64);
    while let Some(results) = search.advance(
        || perceptron.problem.network(),
        |network, cell| census.examine(network, cell, settings.witnesses),
    ) {
        results
            .into_iter()
            .filter_map(|result| result.lead)
            .for_each(|lead| census.learn(&mut prover, lead));
    }
    let sides = if space.is_reduced() {
        space.sides.iter().map(|&side| exact(side)).collect()
    } else {
        vec![settings.radius.clone(); size]
    };
    let mut listed: Vec<&Point> = census
        .points
        .iter()
        .filter(|point| lies_within(&point.point, &sides) != Some(false))
        .collect();
    listed.sort_by(|a, b| {
        super::report::middle(&a.point.cost).total_cmp(&super::report::middle(&b.point.cost))
    });
    listed.iter().for_each(|point| found.list(&space, size, &point.point));
    let open: Vec<&Cell> = search.unexamined().iter().chain(&search.stuck).collect();
    let count = counted(listed.len(), "critical point");
    let complete = open.is_empty();
    let check = if complete {
        let claim = if space.is_reduced() {
            format!(
                "each critical point in the box lies in the flat family of one of the {} listed, which need not all reach into it",
                listed.len()
            )
        } else if listed.iter().all(|point| lies_within(&point.point, &sides).is_some()) {
            format!("the box holds exactly {count}")
        } else {
            format!("the box holds at most the {count} listed; an enclosure straddles its edge")
        };
        Check::new(
            "critical-points",
            Verdict::Proved,
            format!("{claim}, after {}", counted(search.examined, "box")),
        )
    } else {
        let reason = match search.unexamined().len() {
            0 => "doubles can neither isolate a critical point there nor rule one out",
            _ => "the search used up its --budget",
        };
        found.reason = Some(reason);
        found.list(&space, size, &undecided(&census, &open));
        Check::new(
            "critical-points",
            Verdict::Inconclusive,
            format!("{count} proved, and {} undecided: {reason}", counted(open.len(), "box")),
        )
    };
    found.checks.push(check);
    if settings.witnesses {
        found.claims.push(Claim::BoxPoints(BoxPoints {
            points: census.points,
            complete,
            cover: search.into_cover(),
        }));
    }
}
