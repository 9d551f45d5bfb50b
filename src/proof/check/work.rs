//! What a check would cost, counted from a certificate's sizes before any of it is done.
//!
//! Work is in operations on intervals of one word, 3 to 30 million to a second of one core.

use super::axes;
use super::read::PRECISIONS;
use super::refusal::{
    BOX_WEIGHTS, EXTRAORDINARY_WORK, MEMORY, ORDINARY_BITS, ORDINARY_LENGTH, POINT_WEIGHTS,
    Refusal, WORK,
};
use super::rejection::ensure;
use crate::proof::certificate::{
    Certificate, Claim, ConvexMinimum, Cover, Data, Kernel, Line, Node, PieceShape, Point, Values,
};

/// Operations for one sample's cost and its derivatives.
const SAMPLE: f64 = 150.0;
/// Operations on intervals of doubles that take the time of one in MPFR.
const DOUBLES: f64 = 10.0;
/// Bytes of a short integer, and of an interval besides its digits.
const INTEGER_BYTES: f64 = 64.0;
const RANGE_BYTES: f64 = 128.0;

/// Refuses a certificate that asks for more than `work` operations or for too much memory, or has a
/// field to which no check gives a meaning.
pub fn admit(certificate: &Certificate, work: f64) -> Result<(), Refusal> {
    let mut tally = Tally::of(&certificate.data);
    if let Some(model) = &certificate.model {
        // Each claim encloses the decay anew.
        certificate.claims.iter().for_each(|_| tally.numbers([&model.weight_decay]));
    }
    certificate.claims.iter().try_for_each(|claim| tally.claim(claim))?;
    ensure!(
        tally.extraordinary <= EXTRAORDINARY_WORK * (work / WORK).max(1.0),
        Refusal::ExtraordinaryWork { operations: tally.extraordinary }
    );
    ensure!(tally.work <= work, Refusal::Work { operations: tally.work, limit: work });
    ensure!(tally.data_bytes + tally.claim_bytes <= MEMORY, Refusal::Memory);
    Ok(())
}

#[derive(Default)]
struct Tally {
    samples: f64,
    features: usize,
    outputs: f64,
    /// Characters in the data's longest value, with its unit.
    longest: usize,
    work: f64,
    extraordinary: f64,
    data_bytes: f64,
    /// Of the claim that needs most; they are checked one at a time.
    claim_bytes: f64,
}

/// Operations in a product of integers with these many digits, or in reading one from text.
fn product(one: usize, other: usize) -> f64 {
    1.0 + one as f64 * other as f64 / 4e4
}

fn longest<'a>(texts: impl IntoIterator<Item = &'a String>) -> usize {
    texts.into_iter().map(String::len).max().unwrap_or(0)
}

impl Tally {
    fn of(data: &Data) -> Self {
        let mut tally = Self {
            samples: data.features.first().map_or(0, |values| values.integers.len()) as f64,
            features: data.features.len(),
            outputs: data.targets.len() as f64,
            ..Self::default()
        };
        for Values { unit, integers } in data.features.iter().chain(&data.targets) {
            let length = longest(integers);
            tally.longest = tally.longest.max(unit.len() + length);
            tally.fractions(3.0, unit.len() + length);
            tally.work +=
                integers.iter().map(|text| 2.0 * product(text.len(), text.len())).sum::<f64>();
            tally.data_bytes +=
                integers.iter().map(|text| INTEGER_BYTES + text.len() as f64).sum::<f64>();
        }
        tally
    }

    fn add(&mut self, work: f64, is_ordinary: bool) {
        self.work += work;
        self.extraordinary += if is_ordinary { 0.0 } else { work };
    }

    /// So many operations at this precision. One out of range is rejected before it is used.
    fn intervals(&mut self, count: f64, bits: u32) {
        if PRECISIONS.contains(&bits) {
            self.add(count * (1.0 + (f64::from(bits) / 512.0).powf(1.6)), bits <= ORDINARY_BITS);
        }
    }

    /// So many operations on fractions of this length, each with a gcd.
    fn fractions(&mut self, count: f64, length: usize) {
        self.add(
            count * (length as f64 + (length as f64).powi(2) / 1e3),
            length <= ORDINARY_LENGTH,
        );
    }

    /// Numbers of a claim, each of which is read and compared several times.
    fn numbers<'a>(&mut self, texts: impl IntoIterator<Item = &'a String>) {
        texts.into_iter().for_each(|text| self.fractions(8.0, text.len()));
    }

    /// Holds so many intervals at once.
    fn hold(&mut self, count: f64, bits: u32) {
        let digits = f64::from(bits.min(*PRECISIONS.end())) / 4.0;
        self.claim_bytes = self.claim_bytes.max(count * (RANGE_BYTES + digits));
    }

    /// Encloses these many columns of the data.
    fn enclose(&mut self, columns: f64, bits: u32) {
        let count = self.samples * columns;
        self.add(count * (10.0 + self.longest as f64 / 100.0), self.longest <= ORDINARY_LENGTH);
        self.intervals(count, bits);
    }

    fn claim(&mut self, claim: &Claim) -> Result<(), Refusal> {
        match claim {
            Claim::Kernel(kernel) => self.kernel(kernel),
            Claim::Line(line) => self.line(line),
            Claim::Point(point) => self.point(point)?,
            Claim::ConvexMinimum(minimum) => self.convex(minimum),
            Claim::Separation(separation) => {
                self.targets();
                for text in &separation.direction {
                    self.work += self.samples * product(text.len(), self.longest)
                        + product(text.len(), text.len());
                }
                let gain = longest(&separation.direction) + self.longest;
                self.work += self.samples * self.outputs.powi(2) * product(gain, 20);
            }
            Claim::BoxMinimum(minimum) => {
                self.numbers(minimum.cost.iter().chain(&minimum.gap).chain(&minimum.best));
                self.cover(&minimum.cover)?;
                if minimum.axes.is_some() {
                    self.axes(&minimum.cover);
                }
            }
            Claim::BoxPoints(points) => {
                self.cover(&points.cover)?;
                points.points.iter().try_for_each(|point| self.point(point))?;
                self.work += (points.points.len() as f64).powi(2) * self.features as f64;
            }
        }
        Ok(())
    }

    /// Forms each target and its complement as fractions.
    fn targets(&mut self) {
        self.fractions(2.0 * self.samples * self.outputs, self.longest);
        self.hold(2.0 * self.samples * self.outputs, 8 * self.longest.min(1 << 16) as u32);
    }

    fn convex(&mut self, minimum: &ConvexMinimum) {
        minimum.reduction.iter().for_each(|reduction| self.kernel(reduction));
        self.numbers(minimum.cost.iter().chain(&minimum.gap));
        self.targets();
        let columns = self.features as f64 + self.outputs;
        self.enclose(columns, 64);
        let weights = self.features as f64 * self.outputs;
        self.work += self.samples * (self.outputs * SAMPLE + 4.0 * weights / DOUBLES);
        // The weights of one Hessian. A claim with another number of shifts than of Hessians fails at once.
        let hessians = minimum.shifts.len() as f64;
        let size = if hessians > 0.0 { weights / hessians } else { 0.0 };
        self.work += hessians * size * size * (self.samples + size) / DOUBLES;
        self.hold(3.0 * self.samples * columns + size * size, 64);
    }

    fn kernel(&mut self, kernel: &Kernel) {
        let rank = kernel.adjugate.len() as f64;
        for entry in kernel.adjugate.iter().flatten() {
            self.work +=
                rank * product(entry.len(), self.longest) + product(entry.len(), entry.len());
        }
        self.work += rank * rank * product(kernel.denominator.len(), 20);
        for relation in &kernel.relations {
            let multiple = relation.multiple.len();
            for text in relation
                .terms
                .iter()
                .map(|(_, coefficient)| coefficient)
                .chain([&relation.multiple])
            {
                let length = text.len() + multiple;
                self.work +=
                    self.samples * product(text.len(), self.longest) + product(length, length);
            }
        }
    }

    fn line(&mut self, line: &Line) {
        // Merging the samples and forming both tails takes some forty exact operations for each.
        self.fractions(40.0 * self.samples, self.longest);
        self.hold(12.0 * self.samples, 8 * self.longest.min(1 << 16) as u32);
        self.numbers(&line.global.cost);
        let evaluation = self.samples * (SAMPLE + self.longest as f64 / 10.0);
        for piece in &line.pieces {
            self.numbers([&piece.to]);
            self.intervals(3.0 * evaluation, piece.bits);
            if matches!(piece.shape, PieceShape::Convex | PieceShape::Concave) {
                self.intervals(2.0 * evaluation, line.bits);
            }
        }
        for point in &line.critical_points {
            self.numbers(point.x.iter().flatten().chain(&point.cost));
            self.intervals(6.0 * evaluation, line.bits);
        }
    }

    fn cover(&mut self, cover: &Cover) -> Result<(), Refusal> {
        ensure!(self.features <= BOX_WEIGHTS, Refusal::BoxWeights(self.features));
        cover.reduction.iter().for_each(|reduction| self.kernel(reduction));
        self.numbers([&cover.radius]);
        let size = self.features as f64;
        self.enclose(2.0 * (size + 1.0), 128);
        self.hold(2.0 * self.samples * (size + 2.0), 128);
        let size = cover.sides.len().min(self.features) as f64;
        let leaf = |node: &Node| match node {
            Node::Bound { .. } => self.samples * (SAMPLE + size * (size + 8.0)) + size.powi(3),
            Node::Outside(_) => 6.0 * size,
            Node::Slope(_) | Node::Tail { .. } => self.samples * (2.0 * SAMPLE + 12.0 * size),
            Node::Cut(..) | Node::Near(_) | Node::Open => size,
        };
        self.work += cover.tree.iter().map(leaf).sum::<f64>();
        Ok(())
    }

    /// Inverts a change of variables, applies it to the samples, and adds the walls to each leaf.
    fn axes(&mut self, cover: &Cover) {
        let size = self.features as f64;
        self.intervals(size * size * (4.0 * size + 2.0 * self.samples), axes::BITS);
        self.hold(2.0 * (self.samples + size) * (size + 2.0), axes::BITS);
        self.work += cover.tree.len() as f64 * size * size;
    }

    fn point(&mut self, point: &Point) -> Result<(), Refusal> {
        let size = point.point.x.len();
        ensure!(size <= POINT_WEIGHTS, Refusal::PointWeights(size));
        ensure!(
            !point.layers.first().is_some_and(|&(_, has_biases)| has_biases),
            Refusal::FirstLayerBiases
        );
        self.numbers(point.point.x.iter().flatten().chain(&point.point.cost));
        let size = size as f64;
        // Each unit has a weight, so a claim of more units fails by that many.
        let units = point.layers.iter().map(|&(units, _)| units as f64).sum::<f64>().min(size);
        let first = point.layers.first().map_or(0, |&(units, _)| units) as f64;
        let upper = (size - first * point.features.len() as f64).max(0.0);
        let each_entry = self.samples * (6.0 * units + 2.0 * upper);
        let columns = point.features.len().min(self.features) as f64 + self.outputs;
        let hessians = if point.margin > 0.0 { 2.0 } else { 1.0 };
        self.enclose(3.0 * columns, point.bits);
        self.intervals(
            each_entry * size + self.samples * units * SAMPLE + 2.0 * size.powi(3),
            point.bits,
        );
        self.intervals(hessians * (each_entry * size * size + self.samples * units * SAMPLE), 96);
        self.hold(self.samples * columns + 2.0 * size * size, point.bits);
        self.hold(self.samples * columns + (units + 6.0) * size * size, 96);
        Ok(())
    }
}
