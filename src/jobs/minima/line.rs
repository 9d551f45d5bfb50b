//! One weight: the whole real line, cut into pieces on each of which E' or E'' keeps its sign.

use super::curve::{Curve, Derivative, Evaluator, Tail};
use super::{Minima, Settings, bits_for, cost_ends, end_text, end_value};
use crate::base::words::counted;
use crate::dynamics::Problem;
use crate::math::number::decimal::{self, power_of_ten};
use crate::math::number::{Enclosure, Field, Interval64, IntervalMp, Real, Ring, ratio};
use crate::proof::certificate::{Claim, Course, CriticalPoint, Global, Kind, Line, Piece};
use crate::report::{Check, Verdict};
use num_rational::BigRational;
use num_traits::Signed;
use rayon::prelude::*;

/// Pieces to examine, unless the settings say otherwise.
const BUDGET: u64 = 20_000;
/// Doubles are tried alone on pieces wider than this many decimals of the scale.
const DOUBLE_DECIMALS: i32 = 4;

/// A point where the line is cut, with the sign of E' there and the precision that showed it.
#[derive(Clone)]
struct Cut {
    x: BigRational,
    rising: bool,
    bits: u32,
}

/// `None` is infinitely far out.
#[derive(Clone)]
struct Stretch {
    from: Option<Cut>,
    to: Option<Cut>,
    course: Course,
    bits: u32,
}

impl Stretch {
    fn ends(&self) -> [Option<&BigRational>; 2] {
        [&self.from, &self.to].map(|cut| cut.as_ref().map(|cut| &cut.x))
    }
}

/// About -log₁₀ of a positive value.
fn decimals(value: &BigRational) -> i32 {
    ((value.denom().bits() as i64 - value.numer().bits() as i64) as f64 * std::f64::consts::LOG10_2)
        .ceil() as i32
}

struct Surveyor {
    curve: Curve,
    quick: Evaluator<Interval64>,
    tails: [Tail; 2],
    /// The widths of the widest and of the narrowest sigmoid.
    widths: [BigRational; 2],
    /// Pieces narrower than this many decimals of the narrowest sigmoid are left undecided.
    finest: i32,
    /// The length over which the slowest terms of a tail part from the next. Roots lie within a few of it.
    horizon: BigRational,
}

impl Surveyor {
    /// The sign of E' where every sigmoid is in its tail.
    fn far_sign(&self, x: &IntervalMp) -> Option<bool> {
        let right = x.sign()?;
        self.tails[usize::from(right)]
            .sign(&x.abs(), Derivative::First)
            .map(|outward| outward == right)
    }

    /// The sign of E'' there.
    fn far_bend(&self, x: &IntervalMp) -> Option<bool> {
        self.tails[usize::from(x.sign()?)].sign(&x.abs(), Derivative::Second)
    }

    fn cut_at(&self, x: BigRational, bits: u32) -> Option<Cut> {
        let precisely = |bits| {
            self.curve.over::<IntervalMp>(&bits).at(&x)[1]
                .sign()
                .or_else(|| self.far_sign(&IntervalMp::from_ratio(&x, &bits)))
        };
        let (rising, bits) = self.quick.at(&x)[1].sign().map(|sign| (sign, 53)).or_else(|| {
            [bits, 4 * bits].into_iter().find_map(|bits| Some((precisely(bits)?, bits)))
        })?;
        Some(Cut { x, rising, bits })
    }

    /// Settles a stretch, or finds where to cut it. With neither it stays undecided.
    fn examine(&self, stretch: &mut Stretch) -> Option<Cut> {
        let [low, high] = stretch.ends().map(Option::<&BigRational>::cloned);
        let reach = [&low, &high]
            .into_iter()
            .flatten()
            .map(Signed::abs)
            .chain([self.widths[1].clone()])
            .max()
            .unwrap_or_default();
        let width = low.as_ref().zip(high.as_ref()).map_or(reach.clone(), |(low, high)| high - low);
        let depth = decimals(&(&width / &reach));
        // Near a triple root E' is the cube of the distance, so it needs three times the digits.
        let bits = bits_for(3 * depth)
            + stretch
                .from
                .iter()
                .chain(&stretch.to)
                .map(|cut| cut.bits)
                .max()
                .unwrap_or(0)
                .min(256);
        let course = |signs: [Option<bool>; 2]| {
            signs[0]
                .map(|up| if up { Course::Rises } else { Course::Falls })
                .or(signs[1].map(|up| if up { Course::Convex } else { Course::Concave }))
        };
        let mut settled = None;
        if let (Some(low), Some(high)) = (&low, &high) {
            let [_, slope, bend] = self.quick.enclose(low, high);
            settled = course([slope.sign(), bend.sign()]).map(|course| (course, 53));
            let doubles_fail = depth > DOUBLE_DECIMALS
                || stretch.from.iter().chain(&stretch.to).any(|cut| cut.bits > 53);
            if settled.is_none() && doubles_fail {
                let [_, slope, bend] = self.curve.over::<IntervalMp>(&bits).enclose(low, high);
                settled = course([slope.sign(), bend.sign()]).map(|course| (course, bits));
            }
        }
        if settled.is_none()
            && [&low, &high].into_iter().flatten().all(|end| end.abs() >= self.widths[0])
        {
            let x = IntervalMp::between(low.as_ref(), high.as_ref(), bits);
            let slope = self.far_sign(&x);
            let bend = (slope.is_none() && x.is_finite()).then(|| self.far_bend(&x)).flatten();
            settled = course([slope, bend]).map(|course| (course, bits));
        }
        if let Some(settled) = settled {
            (stretch.course, stretch.bits) = settled;
            return None;
        }
        if decimals(&(&width / &self.widths[1])) > self.finest
            || decimals(&(&self.horizon / &reach)) > self.finest
        {
            return None;
        }
        // Off centre, so that a root at a round number is not cut; and elsewhere if one is there anyway.
        [47, 56, 39].into_iter().find_map(|percent| {
            let share = &width * ratio(percent, 100);
            let x = match (&low, &high) {
                (Some(low), Some(_)) => low + share,
                (Some(low), None) => low + share * ratio(4, 1),
                (None, Some(high)) => high - share * ratio(4, 1),
                (None, None) => share,
            };
            self.cut_at(decimal::floor(&x, decimals(&width) + 3), bits)
        })
    }

    /// The line from left to right, and whether the budget was enough.
    fn cover(&self, settings: &Settings) -> (Vec<Stretch>, bool) {
        let budget = settings.budget.unwrap_or(BUDGET);
        let mut open = vec![Stretch { from: None, to: None, course: Course::Undecided, bits: 53 }];
        let mut done = Vec::new();
        settings.progress.begin("search", 0);
        while !open.is_empty() && 2 * done.len() + open.len() <= budget as usize {
            let cuts: Vec<Option<Cut>> =
                open.par_iter_mut().map(|stretch| self.examine(stretch)).collect();
            for (stretch, cut) in std::mem::take(&mut open).into_iter().zip(cuts) {
                match cut {
                    Some(cut) => open.extend([
                        Stretch { to: Some(cut.clone()), ..stretch.clone() },
                        Stretch { from: Some(cut), ..stretch },
                    ]),
                    None => done.push(stretch),
                }
            }
        }
        let enough = open.is_empty();
        done.extend(open);
        done.sort_by(|a, b| a.ends()[0].cmp(&b.ends()[0]));
        done.dedup_by(|later, earlier| {
            let both = later.course == Course::Undecided && earlier.course == Course::Undecided;
            if both {
                earlier.to = later.to.take();
            }
            both
        });
        (done, enough)
    }

    /// Narrows a stretch on which E' is monotone and changes sign, by the interval Newton method.
    fn refine(
        &self,
        stretch: &Stretch,
        from: &BigRational,
        to: &BigRational,
        places: i32,
    ) -> ([BigRational; 2], u32) {
        let mut bits =
            bits_for(places - decimals(&from.abs().max(to.abs())).min(0)) + 2 * stretch.bits;
        let [_, _, bend] = match stretch.bits {
            53 => self.quick.enclose(from, to).map(|bounds| bounds.to_interval(bits)),
            own => self.curve.over::<IntervalMp>(&own).enclose(from, to),
        };
        let mut low = from.clone();
        let mut high = to.clone();
        let spare = power_of_ten(-places - 3);
        // Where E'' was told by its tail alone it may underflow, and only signs can be had.
        let is_far = bend.sign().is_none();
        while is_far && &high - &low > spare {
            let middle = (&low + &high) * ratio(1, 2);
            let Some(rising) = self.far_sign(&IntervalMp::from_ratio(&middle, &bits)) else {
                break;
            };
            let is_past = rising == (stretch.course == Course::Convex);
            *if is_past { &mut high } else { &mut low } = middle;
        }
        let mut precise = None;
        while !is_far && &high - &low > spare && bits < crate::base::limits::BITS {
            let middle = (&low + &high) * ratio(1, 2);
            let (slope, near) = match &precise {
                None => (
                    self.quick.at(&middle)[1].to_interval(bits),
                    self.quick.enclose(&low, &high)[2].to_interval(bits),
                ),
                Some(precise) => (
                    Evaluator::<IntervalMp>::at(precise, &middle)[1].clone(),
                    precise.derivatives(&IntervalMp::between(Some(&low), Some(&high), bits))[2]
                        .clone(),
                ),
            };
            let step = near
                .meet(&bend)
                .inverse()
                .map(|inverse| IntervalMp::from_ratio(&middle, &bits) - &(slope * &inverse));
            let width = &high - &low;
            let digits = places + 8;
            low = step
                .as_ref()
                .and_then(IntervalMp::low)
                .map_or(low.clone(), |new| decimal::floor(&new, digits).max(low));
            high = step
                .as_ref()
                .and_then(IntervalMp::high)
                .map_or(high.clone(), |new| decimal::ceiling(&new, digits).min(high));
            if &high - &low > width * ratio(3, 4) {
                bits *= if precise.is_some() { 2 } else { 1 };
                precise = Some(self.curve.over(&bits));
            }
        }
        (
            [
                decimal::floor(&(low - &spare), places).max(from.clone()),
                decimal::ceiling(&(high + spare), places).min(to.clone()),
            ],
            bits,
        )
    }

    /// The stretch's critical point if it has one, and the precision that checks it.
    fn point(&self, stretch: &Stretch, digits: i32) -> Option<(CriticalPoint, u32)> {
        let places = digits + 1 + decimals(&self.widths[1]).max(0);
        let (kind, ends, bits) = match (stretch.course, &stretch.from, &stretch.to) {
            (Course::Undecided, ..) => (
                Kind::Undecided,
                stretch.ends().map(Option::<&BigRational>::cloned),
                bits_for(places),
            ),
            (Course::Convex | Course::Concave, Some(from), Some(to))
                if from.rising != to.rising =>
            {
                let (ends, bits) = self.refine(stretch, &from.x, &to.x, places);
                (if to.rising { Kind::Minimum } else { Kind::Maximum }, ends.map(Some), bits)
            }
            _ => return None,
        };
        let cost = match &ends {
            [Some(low), Some(high)] => {
                self.curve.over::<IntervalMp>(&bits).enclose(low, high)[0].clone()
            }
            [low, high] => self.curve.over::<IntervalMp>(&bits).derivatives(&IntervalMp::between(
                low.as_ref(),
                high.as_ref(),
                bits,
            ))[0]
                .clone(),
        };
        let x = vec![[end_text(ends[0].as_ref(), "-inf"), end_text(ends[1].as_ref(), "inf")]];
        Some((CriticalPoint { x, cost: cost_ends(&cost, digits + 1), kind }, bits))
    }

    /// The infimum is the least of the minima and of the limits that E falls toward.
    fn infimum(&self, stretches: &[Stretch], points: &[CriticalPoint], places: i32) -> Global {
        let inner = points.iter().enumerate().filter(|point| point.1.kind != Kind::Maximum);
        let mut candidates: Vec<_> = inner
            .map(|(index, point)| (Some(index), point.cost.each_ref().map(|end| end_value(end))))
            .collect();
        for (right, stretch, falling) in
            [(false, stretches.first(), Course::Rises), (true, stretches.last(), Course::Falls)]
        {
            if stretch.is_some_and(|stretch| stretch.course == falling) {
                candidates.push((None, [(); 2].map(|()| self.curve.limit(right))));
            }
        }
        let [low, high] = [0, 1].map(|side| {
            candidates.iter().map(|found| found.1[side].clone()).min().unwrap_or_default()
        });
        let rivals: Vec<Option<usize>> =
            candidates.iter().filter(|found| found.1[0] <= high).map(|found| found.0).collect();
        let is_bounded = |index: &Option<usize>| {
            index.is_some_and(|index| !points[index].x[0].iter().any(|end| end.ends_with("inf")))
        };
        let attained = if rivals.iter().all(is_bounded) {
            Some(true)
        } else {
            rivals.iter().all(Option::is_none).then_some(false)
        };
        let point =
            rivals[0].filter(|&index| rivals.len() == 1 && points[index].kind == Kind::Minimum);
        Global {
            cost: [decimal::floor(&low, places), decimal::ceiling(&high, places)]
                .each_ref()
                .map(decimal::text),
            attained,
            point,
        }
    }
}

pub fn survey(problem: &Problem, settings: &Settings) -> Minima {
    let curve = Curve::of(problem.set());
    let scales = curve.scales();
    let digits = settings.digits as i32;
    let widths = scales
        .clone()
        .map_or([ratio(1, 1), ratio(1, 1)], |scales| scales.map(|scale| scale.recip()));
    let tails = [false, true].map(|right| curve.tail(right));
    let partings = tails.iter().filter_map(Tail::separation).map(|rate| rate.recip());
    let surveyor = Surveyor {
        quick: curve.over(&()),
        horizon: partings.fold(widths[0].clone(), Ord::max),
        tails,
        curve,
        widths,
        finest: digits.clamp(20, 100) + 5,
    };
    let (stretches, enough) = surveyor.cover(settings);
    settings.progress.begin("refine", 0);
    let mut fineness = digits;
    let (points, bits, global) = loop {
        let (points, bits): (Vec<CriticalPoint>, Vec<u32>) =
            stretches.par_iter().filter_map(|stretch| surveyor.point(stretch, fineness)).unzip();
        let global = surveyor.infimum(&stretches, &points, fineness + 1);
        // Minima of nearly the same height need more digits than were asked for.
        let settled = global.attained == Some(false)
            || global.point.is_some()
            || points.iter().any(|point| point.kind == Kind::Undecided);
        if settled || fineness >= 100 {
            break (points, bits, global);
        }
        fineness = 2 * fineness + 10;
    };
    let cut_bits = stretches.iter().filter_map(|stretch| Some(stretch.to.as_ref()?.bits));
    let bits = bits.into_iter().chain(cut_bits).max().unwrap_or(53);
    let pieces = stretches
        .iter()
        .map(|stretch| Piece {
            to: end_text(stretch.ends()[1], "inf"),
            shape: stretch.course,
            bits: stretch.bits,
        })
        .collect();
    let undecided = points.iter().filter(|point| point.kind == Kind::Undecided).count();
    let reason = match (&scales, enough) {
        (None, _) => "the feature is zero, so E is constant and every weight is critical",
        (_, true) => {
            "E' and E'' both come too near zero there to tell a double root from two close roots or none"
        }
        (_, false) => "the search used up its --budget",
    };
    let listing = match undecided {
        0 => Check::new(
            "critical-points",
            Verdict::Proved,
            format!(
                "E has exactly {} on the whole real line",
                counted(points.len(), "critical point")
            ),
        ),
        _ => Check::new(
            "critical-points",
            Verdict::Inconclusive,
            format!(
                "{} proved, and {} undecided: {reason}",
                counted(points.len() - undecided, "critical point"),
                counted(undecided, "region")
            ),
        ),
    };
    let (verdict, detail) = match (global.attained, global.point) {
        (Some(true), Some(index)) => {
            (Verdict::Proved, format!("point {} is the one global minimum", index + 1))
        }
        (Some(true), None) => (
            Verdict::Proved,
            "the global minimum is attained, at one or more of the lowest points listed".into(),
        ),
        (Some(false), _) => (
            Verdict::Proved,
            format!(
                "the infimum {} is not attained: E falls toward it as |x| grows",
                decimal::text(&surveyor.curve.limit(false).min(surveyor.curve.limit(true)))
            ),
        ),
        (None, _) => (
            Verdict::Inconclusive,
            "the infimum is enclosed, but whether any weight attains it is not decided".into(),
        ),
    };
    let claim =
        Claim::Line(Line { critical_points: points.clone(), global: global.clone(), bits, pieces });
    let checks = vec![listing, Check::new("global", verdict, detail)];
    Minima {
        points,
        global: Some(global),
        claims: vec![claim],
        checks,
        reason: Some(reason),
        ..Minima::default()
    }
}
