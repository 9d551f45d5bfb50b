//! Branching over a box, in batches on all cores, with the same result on any number of them.

use super::ends::Ends;
use super::perceptron::Perceptron;
use super::point::CriticalPoint;
use super::settings::Settings;
use super::sigmoid::SigmoidPerceptron;
use super::witness::{Cover, Node};
use crate::base::error::Result;
use crate::dynamics::Problem;
use crate::math::matrix::Matrix;
use crate::math::number::{Interval64, IntervalMp, Ring};
use num_rational::BigRational;
use num_traits::Signed;
use rayon::prelude::*;
use std::cmp::Ordering;
use std::collections::BinaryHeap;

const BATCH: usize = 1024;
/// Off centre, so that a point at a round number does not lie on a cut.
const CUT: f64 = 0.493;
/// Past this half-width, the square of a side times a feature could overflow.
pub const WIDEST_SIDE: f64 = 1e90;

/// The default budget is this many nanoseconds of one core,
const USUAL_NANOSECONDS: f64 = 6e10;
/// or as many cells as have this many sides, which is a gigabyte of open cells.
const MOST_SIDES: f64 = 6e7;
/// The nanoseconds of a cell's linear algebra, for each unit of the cube of its weights,
const SOLVE_NANOSECONDS: f64 = 40.0;
/// where a smaller cube than this is outweighed by the cell's overhead.
const LEAST_CUBE: f64 = 50.0;
/// A side that moves all logits together by less than this is not cut: rounding outweighs it.
const LEAST_SWING: f64 = 1e-9;
/// Nor is one below this share of its ends, which is some hundreds of doubles.
const LEAST_WIDTH: f64 = 1e-13;

/// A box of weights.
#[derive(Clone, Debug)]
pub struct Cell {
    pub sides: Vec<Interval64>,
    /// Cells are examined from the lowest of these up.
    pub priority: f64,
    node: usize,
}

impl Cell {
    /// The cell that a search starts from.
    pub fn new(sides: Vec<Interval64>) -> Self {
        Self { sides, priority: 0.0, node: 0 }
    }

    /// For each side, its middle and a radius that covers it.
    pub fn centred(&self) -> impl Iterator<Item = (f64, f64)> {
        self.sides.iter().map(|side| {
            let centre = 0.5 * (side.low + side.high);
            (centre, (*side - &Interval64::point(centre)).magnitude())
        })
    }

    pub fn centre(&self) -> Vec<f64> {
        self.centred().map(|(centre, _)| centre).collect()
    }
}

impl Ord for Cell {
    fn cmp(&self, other: &Self) -> Ordering {
        other.priority.total_cmp(&self.priority).then(other.node.cmp(&self.node))
    }
}

impl PartialOrd for Cell {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Cell {
    fn eq(&self, other: &Self) -> bool {
        self.node == other.node
    }
}

impl Eq for Cell {}

/// What became of a cell.
pub struct Examined<Lead> {
    pub settled: bool,
    /// Its witness as a leaf, if a certificate is wanted.
    pub witness: Option<Node>,
    /// The priority of its parts.
    pub priority: f64,
    /// A point worth a closer look.
    pub lead: Option<Lead>,
}

/// Where a search runs: on all features, or on the independent ones in a box that is wider for it.
pub struct Space {
    pub perceptron: Perceptron,
    pub sides: Vec<f64>,
    /// How many features there are in all.
    pub size: usize,
    shares: Vec<Share>,
}

/// A weight on the `dependent` feature acts as `factor` times it on the `independent` one.
struct Share {
    dependent: usize,
    independent: usize,
    factor: BigRational,
}

fn shares(problem: &Problem) -> Vec<Share> {
    let features = problem.set().features();
    let mut shares = Vec::new();
    for relation in problem.relations() {
        for (independent, coefficient) in &relation.terms {
            let factor = BigRational::new(coefficient.clone(), relation.multiple.clone())
                * features[relation.feature].unit()
                / features[*independent].unit();
            shares.push(Share { dependent: relation.feature, independent: *independent, factor });
        }
    }
    shares
}

impl Space {
    pub fn whole(problem: SigmoidPerceptron, radius: &BigRational) -> Self {
        let size = problem.set().features().len();
        Self {
            perceptron: Perceptron::new(problem, (0..size).collect()),
            sides: vec![Interval64::from_ratio(radius, &()).high; size],
            size,
            shares: Vec::new(),
        }
    }

    /// Without the directions in which E is constant, where no box could ever be ruled out.
    pub fn reduced(problem: SigmoidPerceptron, radius: &BigRational) -> Self {
        let size = problem.set().features().len();
        let independent = problem.reduction().features();
        if independent.is_empty() || independent.len() == size {
            return Self::whole(problem, radius);
        }
        let shares = shares(&problem);
        let mut reach = vec![radius.clone(); size];
        for share in &shares {
            reach[share.independent] += share.factor.abs() * radius;
        }
        // Widened even where it is a double, for the checker's own rounding of the sum.
        let side = |&feature: &usize| {
            Interval64::around(&IntervalMp::from_ratio(&reach[feature], &64)).high
        };
        let sides: Vec<f64> = independent.iter().map(side).collect();
        if !sides.iter().all(|side| *side <= WIDEST_SIDE) {
            return Self::whole(problem, radius);
        }
        Self { perceptron: Perceptron::new(problem, independent.into()), sides, size, shares }
    }

    /// The weights on the features searched that give exactly the logits of these, on all features.
    pub fn equivalent(&self, weights: &[BigRational]) -> Vec<BigRational> {
        let mut sums = weights.to_vec();
        for share in &self.shares {
            sums[share.independent] += &share.factor * &weights[share.dependent];
        }
        self.perceptron.chosen.iter().map(|&feature| sums[feature].clone()).collect()
    }

    /// The box along the weights' own axes.
    pub fn root(&self) -> Root {
        Root::new(self.sides.clone(), &self.perceptron.features)
    }

    pub fn is_reduced(&self) -> bool {
        self.perceptron.size() < self.size
    }

    /// A list with an entry for each feature searched, as one for each of all features.
    pub fn padded<T: Clone>(&self, values: &[T], zero: T) -> Vec<T> {
        let mut padded = vec![zero; self.size];
        self.perceptron
            .chosen
            .iter()
            .zip(values)
            .for_each(|(&feature, value)| padded[feature] = value.clone());
        padded
    }

    /// A point of this space, with the weight 0 on the other features.
    pub fn embedded(&self, point: &CriticalPoint) -> CriticalPoint {
        let zero = Ends::new(BigRational::default(), BigRational::default());
        CriticalPoint { x: self.padded(&point.x, zero), ..point.clone() }
    }
}

/// The box about zero that a search cuts.
pub struct Root {
    /// Its half-widths.
    pub sides: Vec<f64>,
    /// How far each coordinate moves the logits.
    pub leverage: Vec<f64>,
}

impl Root {
    /// `features` has a row for each coordinate.
    pub fn new(sides: Vec<f64>, features: &Matrix<f64>) -> Self {
        let leverage = |row| features.row(row).iter().map(|a| a.abs()).sum();
        Self { leverage: (0..sides.len()).map(leverage).collect(), sides }
    }
}

/// A node of the tree of cuts.
struct Branch {
    node: Node,
    /// For a cut, the number of the first of its two parts.
    parts: usize,
}

impl Branch {
    const OPEN: Self = Self { node: Node::Open, parts: 0 };
}

/// The cells that are still open, and the tree that led to them.
pub struct Search<'a> {
    space: &'a Space,
    settings: &'a Settings,
    budget: u64,
    leverage: Vec<f64>,
    open: BinaryHeap<Cell>,
    /// Cells that are not settled and too small to cut.
    pub stuck: Vec<Cell>,
    /// Kept only for a certificate.
    tree: Vec<Branch>,
    nodes: usize,
    pub examined: u64,
}

impl<'a> Search<'a> {
    /// `cost` is the time to examine a cell, in nanoseconds for each sample.
    pub fn new(space: &'a Space, root: Root, settings: &'a Settings, cost: f64) -> Self {
        let features = &space.perceptron.features;
        let size = space.sides.len() as f64;
        let each = cost * features.cols() as f64 + SOLVE_NANOSECONDS * size.powi(3).max(LEAST_CUBE);
        let budget =
            settings.budget.unwrap_or((USUAL_NANOSECONDS / each).min(MOST_SIDES / size) as u64);
        settings.progress.begin("search", budget);
        let Root { sides, leverage } = root;
        let root =
            Cell::new(sides.iter().map(|&side| Interval64 { low: -side, high: side }).collect());
        Self {
            space,
            settings,
            budget,
            leverage,
            open: [root].into(),
            stuck: Vec::new(),
            tree: vec![Branch::OPEN],
            nodes: 1,
            examined: 0,
        }
    }

    /// Examines the next cells and cuts those not settled. `None` once none is left or affordable.
    pub fn advance<S, Lead: Send>(
        &mut self,
        scratch: impl Fn() -> S + Send + Sync,
        examine: impl Fn(&mut S, &Cell) -> Examined<Lead> + Send + Sync,
    ) -> Result<Option<Vec<Examined<Lead>>>> {
        self.settings.progress.proceed()?;
        let count = BATCH.min((self.budget - self.examined) as usize);
        let batch: Vec<Cell> = std::iter::from_fn(|| self.open.pop()).take(count).collect();
        let of_chunk = |cells: &[Cell]| {
            let mut scratch = scratch();
            cells.iter().map(|cell| examine(&mut scratch, cell)).collect::<Vec<_>>()
        };
        let mut results: Vec<Examined<Lead>> =
            batch.par_chunks(batch.len().div_ceil(8).max(1)).flat_map_iter(of_chunk).collect();
        self.examined += batch.len() as u64;
        self.settings.progress.reach(self.examined);
        for (cell, result) in batch.into_iter().zip(&mut results) {
            if let Some(witness) = result.witness.take() {
                self.tree[cell.node].node = witness;
            }
            if !result.settled {
                self.cut(Cell { priority: result.priority, ..cell });
            }
        }
        Ok((!results.is_empty()).then_some(results))
    }

    fn cut(&mut self, mut cell: Cell) {
        let swing = |j: usize| (cell.sides[j].high - cell.sides[j].low) * self.leverage[j];
        let axis =
            (0..cell.sides.len()).rev().max_by(|&a, &b| swing(a).total_cmp(&swing(b))).unwrap_or(0);
        let Interval64 { low, high } = cell.sides[axis];
        if swing(axis) < LEAST_SWING || high - low < LEAST_WIDTH * cell.sides[axis].magnitude() {
            return self.stuck.push(cell);
        }
        let at = low + CUT * (high - low);
        if self.settings.witnesses {
            self.tree[cell.node] = Branch { node: Node::Cut { axis, at }, parts: self.nodes };
            self.tree.extend([Branch::OPEN, Branch::OPEN]);
        }
        let mut upper = Cell { node: self.nodes + 1, ..cell.clone() };
        upper.sides[axis].low = at;
        cell.sides[axis].high = at;
        cell.node = self.nodes;
        self.open.extend([cell, upper]);
        self.nodes += 2;
    }

    /// The cells that were never examined.
    pub fn unexamined(&self) -> &[Cell] {
        self.open.as_slice()
    }

    /// Gives unexamined cells their witnesses.
    pub fn close(&mut self, witnesses: Vec<Option<Node>>) {
        for (cell, witness) in self.open.as_slice().iter().zip(witnesses) {
            witness.into_iter().for_each(|witness| self.tree[cell.node].node = witness);
        }
    }

    pub fn into_cover(mut self) -> Cover {
        let mut tree = Vec::new();
        let mut waiting = vec![0];
        while let Some(index) = waiting.pop() {
            let Branch { node, parts } = std::mem::replace(&mut self.tree[index], Branch::OPEN);
            if matches!(node, Node::Cut { .. }) {
                waiting.extend([parts + 1, parts]);
            }
            tree.push(node);
        }
        Cover {
            radius: self.settings.radius.clone(),
            is_reduced: self.space.is_reduced(),
            sides: self.space.sides.clone(),
            tree,
        }
    }
}
