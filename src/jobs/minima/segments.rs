//! The whole real line, cut into segments on each of which E' or E'' keeps its sign.

use super::curve::{Curve, Derivative, Evaluator, Tail};
use super::ends::{DOUBLE_BITS, bits_for, decimals};
use super::settings::Settings;
use super::witness::PieceShape;
use crate::base::error::Result;
use crate::math::number::{Enclosure, Interval64, IntervalMp, Real, Ring, decimal, ratio};
use num_rational::BigRational;
use num_traits::Signed;
use rayon::prelude::*;

/// Segments to examine, unless the settings say otherwise.
const BUDGET: u64 = 20_000;
/// Doubles are tried alone on segments wider than this many decimals of the scale.
const DOUBLE_DECIMALS: i32 = 4;
/// The most bits that a segment inherits from its cuts, so that they do not pile up with the depth.
const INHERITED_BITS: u32 = 256;
/// Roots are told apart to the decimals that are asked for, though at least to these
const FEWEST_DECIMALS: i32 = 20;
/// and at most to these, since a double root costs segments for every decimal,
pub const MOST_DECIMALS: i32 = 100;
/// and then to a few more, so that an undecided region is narrower than an enclosure.
const SPARE_DECIMALS: i32 = 5;
/// Off centre, so that a root at a round number is not cut; and elsewhere if one is there anyway.
const CUT_PERCENTS: [i64; 3] = [47, 56, 39];

/// A point where the line is cut, with the sign of E' there and the precision that showed it.
#[derive(Clone)]
pub struct Cut {
    pub x: BigRational,
    pub rising: bool,
    pub bits: u32,
}

/// An end that is `None` is infinitely far out.
#[derive(Clone)]
pub struct Segment {
    pub from: Option<Cut>,
    pub to: Option<Cut>,
    pub shape: PieceShape,
    pub bits: u32,
}

impl Segment {
    pub fn low(&self) -> Option<&BigRational> {
        self.from.as_ref().map(|cut| &cut.x)
    }

    pub fn high(&self) -> Option<&BigRational> {
        self.to.as_ref().map(|cut| &cut.x)
    }

    fn cuts(&self) -> impl Iterator<Item = &Cut> {
        self.from.iter().chain(&self.to)
    }
}

/// The line from left to right.
pub struct Partition {
    pub segments: Vec<Segment>,
    pub out_of_budget: bool,
}

/// The shape with these signs of E' and E'', if either is known.
fn shape_of(slope: Option<bool>, curvature: Option<bool>) -> Option<PieceShape> {
    let monotone = slope.map(|up| if up { PieceShape::Rises } else { PieceShape::Falls });
    monotone.or(curvature.map(|up| if up { PieceShape::Convex } else { PieceShape::Concave }))
}

fn shape_between<T: Enclosure>(
    curve: &Evaluator<T>,
    low: &BigRational,
    high: &BigRational,
) -> Option<PieceShape> {
    let [_, slope, curvature] = curve.enclose(low, high);
    shape_of(slope.sign(), curvature.sign())
}

/// Isolates the roots of E'.
pub struct Isolator {
    pub curve: Curve,
    pub quick: Evaluator<Interval64>,
    left_tail: Tail,
    right_tail: Tail,
    /// The widths of the widest and of the narrowest sigmoid.
    widest: BigRational,
    pub narrowest: BigRational,
    /// Segments narrower than this many decimals of the narrowest sigmoid are left undecided.
    finest: i32,
    /// The length over which the slowest terms of a tail part from the next. Roots lie within a few of it.
    horizon: BigRational,
}

impl Isolator {
    pub fn new(curve: Curve, digits: i32) -> Self {
        let [widest, narrowest] =
            curve.scales().map_or([ratio(1, 1), ratio(1, 1)], |scales| scales.map(|a| a.recip()));
        let left_tail = curve.tail(false);
        let right_tail = curve.tail(true);
        let separations = [&left_tail, &right_tail].into_iter().filter_map(Tail::separation);
        Self {
            quick: curve.over(&()),
            horizon: separations.map(|rate| rate.recip()).fold(widest.clone(), Ord::max),
            curve,
            left_tail,
            right_tail,
            widest,
            narrowest,
            finest: digits.clamp(FEWEST_DECIMALS, MOST_DECIMALS) + SPARE_DECIMALS,
        }
    }

    fn tail(&self, right: bool) -> &Tail {
        if right { &self.right_tail } else { &self.left_tail }
    }

    /// The sign of E' where every sigmoid is in its tail.
    pub fn far_slope(&self, x: &IntervalMp) -> Option<bool> {
        let right = x.sign()?;
        self.tail(right).sign(&x.abs(), Derivative::First).map(|outward| outward == right)
    }

    /// The sign of E'' there.
    fn far_curvature(&self, x: &IntervalMp) -> Option<bool> {
        self.tail(x.sign()?).sign(&x.abs(), Derivative::Second)
    }

    fn cut_at(&self, x: BigRational, bits: u32) -> Option<Cut> {
        let precisely = |bits| {
            let [_, slope, ..] = self.curve.over::<IntervalMp>(&bits).at(&x);
            slope.sign().or_else(|| self.far_slope(&IntervalMp::from_ratio(&x, &bits)))
        };
        let [_, slope, ..] = self.quick.at(&x);
        let (rising, bits) = slope.sign().map(|sign| (sign, DOUBLE_BITS)).or_else(|| {
            [bits, 4 * bits].into_iter().find_map(|bits| Some((precisely(bits)?, bits)))
        })?;
        Some(Cut { x, rising, bits })
    }

    /// The segment's shape, and the precision that shows it. It is `depth` decimals narrower than its scale.
    fn classify(&self, segment: &Segment, depth: i32, bits: u32) -> Option<(PieceShape, u32)> {
        if let Some((low, high)) = segment.low().zip(segment.high()) {
            if let Some(shape) = shape_between(&self.quick, low, high) {
                return Some((shape, DOUBLE_BITS));
            }
            let doubles_fail =
                depth > DOUBLE_DECIMALS || segment.cuts().any(|cut| cut.bits > DOUBLE_BITS);
            if doubles_fail
                && let Some(shape) = shape_between(&self.curve.over::<IntervalMp>(&bits), low, high)
            {
                return Some((shape, bits));
            }
        }
        if segment.cuts().any(|cut| cut.x.abs() < self.widest) {
            return None;
        }
        let x = IntervalMp::between(segment.low(), segment.high(), bits);
        let slope = self.far_slope(&x);
        let curvature = (slope.is_none() && x.is_finite()).then(|| self.far_curvature(&x));
        Some((shape_of(slope, curvature.flatten())?, bits))
    }

    /// Settles a segment, or finds where to cut it. With neither it stays undecided.
    fn examine(&self, segment: &mut Segment) -> Option<Cut> {
        let reach = segment.cuts().map(|cut| cut.x.abs()).fold(self.narrowest.clone(), Ord::max);
        let width =
            segment.low().zip(segment.high()).map_or(reach.clone(), |(low, high)| high - low);
        let depth = decimals(&(&width / &reach));
        let inherited = segment.cuts().map(|cut| cut.bits).max().unwrap_or(0);
        // Near a triple root E' is the cube of the distance, so it needs three times the digits.
        let bits = bits_for(3 * depth) + inherited.min(INHERITED_BITS);
        if let Some(settled) = self.classify(segment, depth, bits) {
            (segment.shape, segment.bits) = settled;
            return None;
        }
        if decimals(&(&width / &self.narrowest)) > self.finest
            || decimals(&(&self.horizon / &reach)) > self.finest
        {
            return None;
        }
        CUT_PERCENTS.into_iter().find_map(|percent| {
            let share = &width * ratio(percent, 100);
            let x = match (segment.low(), segment.high()) {
                (Some(low), Some(_)) => low + share,
                (Some(low), None) => low + share * ratio(4, 1),
                (None, Some(high)) => high - share * ratio(4, 1),
                (None, None) => share,
            };
            self.cut_at(decimal::floor(&x, decimals(&width) + 3), bits)
        })
    }

    pub fn partition(&self, settings: &Settings) -> Result<Partition> {
        let budget = settings.budget.unwrap_or(BUDGET);
        let whole =
            Segment { from: None, to: None, shape: PieceShape::Undecided, bits: DOUBLE_BITS };
        let mut open = vec![whole];
        let mut segments = Vec::new();
        settings.progress.begin("search", 0);
        while !open.is_empty() && 2 * segments.len() + open.len() <= budget as usize {
            let cuts: Vec<Option<Cut>> = open
                .par_iter_mut()
                .map(|segment| settings.progress.proceed().map(|()| self.examine(segment)))
                .collect::<Result<_>>()?;
            for (segment, cut) in std::mem::take(&mut open).into_iter().zip(cuts) {
                match cut {
                    Some(cut) => open.extend([
                        Segment { to: Some(cut.clone()), ..segment.clone() },
                        Segment { from: Some(cut), ..segment },
                    ]),
                    None => segments.push(segment),
                }
            }
        }
        let out_of_budget = !open.is_empty();
        segments.extend(open);
        segments.sort_by(|a, b| a.low().cmp(&b.low()));
        segments.dedup_by(|later, earlier| {
            let both =
                later.shape == PieceShape::Undecided && earlier.shape == PieceShape::Undecided;
            if both {
                earlier.to = later.to.take();
            }
            both
        });
        Ok(Partition { segments, out_of_budget })
    }
}
