//! One weight: every critical point on the line, and the infimum.

use super::interval::{Interval, sum};
use super::{Answer, Checked, Question, Set, ensure, exact, precision, shown, within};
use crate::proof::certificate::{Course, CriticalPoint, Kind, Line};
use num_rational::BigRational;
use num_traits::{One, Signed, Zero};
use std::cell::OnceCell;
use std::collections::BTreeMap;

/// An end of a stretch; `None` is infinitely far out.
type End<'a> = Option<&'a BigRational>;

/// E = constant + Σ ½ count (σ(a x) - p)², over the different a > 0.
struct Curve {
    constant: BigRational,
    terms: Vec<[BigRational; 3]>,
    /// The terms of the slope away from 0 on the left and on the right, the slowest first.
    tails: [OnceCell<Vec<Fading>>; 2],
}

/// e^(-rate x) (c₀ + c₁u + c₂u²) / (1 + u)³ at u = e^(-a x).
struct Fading {
    rate: BigRational,
    a: BigRational,
    c: [BigRational; 3],
}

/// A sign is first sought at this precision, so that asking for more than is needed costs nothing.
const QUICK_BITS: u32 = 128;

fn cheaply(bits: u32, sign: impl Fn(u32) -> Option<bool>) -> Option<bool> {
    (bits > 2 * QUICK_BITS).then(|| sign(QUICK_BITS)).flatten().or_else(|| sign(bits))
}

fn whole(value: i32) -> BigRational {
    BigRational::from_integer(value.into())
}

impl Curve {
    fn of(set: &Set) -> Self {
        let mut groups = BTreeMap::<BigRational, (BigRational, BigRational)>::new();
        let mut squares = whole(0);
        for sample in 0..set.samples {
            // σ(-z) - p = -(σ(z) - (1 - p)).
            let a = set.features[0].value(sample);
            let p = set.targets[0].value(sample);
            let p = if a.is_negative() { whole(1) - p } else { p };
            squares += &p * &p;
            let group = groups.entry(a.abs()).or_default();
            *group = (&group.0 + whole(1), &group.1 + p);
        }
        let mut terms: Vec<_> =
            groups.into_iter().map(|(a, (count, total))| [a, &total / &count, count]).collect();
        for [a, p, count] in &terms {
            squares += count * if a.is_zero() { whole(2).recip().pow(2) - p } else { -(p * p) };
        }
        terms.retain(|term| !term[0].is_zero());
        Self { constant: squares / whole(2), terms, tails: Default::default() }
    }

    /// E and its first four derivatives.
    fn derivatives(&self, x: &Interval) -> [Interval; 5] {
        let mut sums = [&self.constant, &whole(0), &whole(0), &whole(0), &whole(0)]
            .map(|start| Interval::of(start, x.bits()));
        for term in &self.terms {
            let [a, p, mut factor] = term.each_ref().map(|value| Interval::of(value, x.bits()));
            for (sum, derivative) in sums.iter_mut().zip((&a * x).cost_derivatives(&p)) {
                (*sum, factor) = (&*sum + &(&factor * &derivative), &factor * &a);
            }
        }
        sums
    }

    /// The derivative of this order (0 to 2) from `low` to `high`: as it stands, and by Taylor's formula.
    fn enclose(&self, order: usize, low: End, high: End, bits: u32) -> Interval {
        let x = Interval::span(low, high, bits);
        let over = self.derivatives(&x);
        let Some((low, high)) = low.zip(high).filter(|ends| ends.0 != ends.1) else {
            return over[order].clone();
        };
        let middle = Interval::of(&((low + high) / whole(2)), bits);
        let at = self.derivatives(&middle);
        let step = &x - &middle;
        let bent = &(&over[order + 2] * &step.square()) * &x.like(0.5);
        over[order].meet(&sum([at[order].clone(), &at[order + 1] * &step, bent]))
    }

    /// The sign of the derivative of this order (1 or 2) from `low` to `high`.
    fn sign(&self, order: usize, low: End, high: End, bits: u32) -> Option<bool> {
        cheaply(bits, |bits| {
            let far = || self.far_sign(order, &Interval::span(low, high, bits));
            self.enclose(order, low, high, bits).sign().or_else(far)
        })
    }

    /// The same on one side of 0, with the slowest exponential divided out.
    fn far_sign(&self, order: usize, x: &Interval) -> Option<bool> {
        let right = x.sign()?;
        let x = if right { x.clone() } else { -x };
        let terms = self.tails[usize::from(right)].get_or_init(|| self.tail(right));
        let slowest = &terms.first()?.rate;
        let value = |Fading { rate, a, c }: &Fading| {
            // Left unreduced, which saves a gcd for each term of each piece.
            let excess = BigRational::new_raw(
                slowest.numer() * rate.denom() - rate.numer() * slowest.denom(),
                slowest.denom() * rate.denom(),
            );
            let [excess, rate, a, c0, c1, c2] =
                [&excess, rate, a, &c[0], &c[1], &c[2]].map(|value| Interval::of(value, x.bits()));
            let u = (&-&a * &x).exp();
            let below = (&u + &x.like(1.0)).reciprocal();
            let mut above = &c0 + &(&u * &(&c1 + &(&u * &c2)));
            if order == 2 {
                // The product rule, with u' = -a u.
                let of_numerator = &c1 + &(&(&x.like(2.0) * &c2) * &u);
                let of_denominator = &(&x.like(3.0) * &above) * &below;
                above = &(&(&a * &u) * &(&of_denominator - &of_numerator)) - &(&rate * &above);
            }
            &(&(&excess * &x).exp() * &above) * &(&below.square() * &below)
        };
        // Mirroring turns the slope around, and leaves the curvature as it is.
        sum(terms.iter().map(value)).sign().map(|sign| sign == (right || order == 2))
    }

    fn tail(&self, right: bool) -> Vec<Fading> {
        let mut by_rate = BTreeMap::<BigRational, Vec<Fading>>::new();
        for [a, p, count] in &self.terms {
            let p = if right { p.clone() } else { whole(1) - p };
            let c = [(whole(1) - &p) * a * count, -p * a * count, whole(0)];
            by_rate.insert(a.clone(), vec![Fading { rate: a.clone(), a: a.clone(), c }]);
        }
        let cancel =
            |terms: &[Fading]| terms.iter().map(|term| &term.c[0]).sum::<BigRational>().is_zero();
        for _ in 0..63 + 2 * self.terms.len() {
            let Some(slowest) = by_rate.first_entry().filter(|entry| cancel(entry.get())) else {
                break;
            };
            // The leading coefficients cancel, so they are taken out of their terms.
            for Fading { rate, a, c } in slowest.remove() {
                let rate = rate + &a;
                let c = [&c[1] - &c[0] * whole(3), &c[2] - &c[0] * whole(3), -&c[0]];
                by_rate.entry(rate.clone()).or_default().push(Fading { rate, a, c });
            }
        }
        by_rate.into_values().flatten().collect()
    }

    /// The limit of E at +∞ or -∞.
    fn limit(&self, right: bool) -> BigRational {
        let output = if right { BigRational::one() } else { whole(0) };
        self.terms
            .iter()
            .map(|[_, p, count]| count * (&output - p).pow(2) / whole(2))
            .sum::<BigRational>()
            + &self.constant
    }
}

fn end(text: &str, infinity: &str) -> Checked<Option<BigRational>> {
    if text == infinity { Ok(None) } else { exact(text).map(Some) }
}

/// The point's box, after checking its cost.
fn placed(curve: &Curve, point: &CriticalPoint, bits: u32) -> Checked<[Option<BigRational>; 2]> {
    let [[low, high]] = &point.x[..] else { return Err("a point needs one weight".into()) };
    let from = end(low, "-inf")?;
    let to = end(high, "inf")?;
    ensure!(
        within(&curve.enclose(0, from.as_ref(), to.as_ref(), bits), &point.cost)?,
        "the cost near {low} is not within its bounds"
    );
    Ok([from, to])
}

/// The critical points, and the infimum, which rests on them.
pub fn check(set: &Set, claim: &Line) -> Vec<(Question, Checked<Answer>)> {
    if set.features.len() != 1 || set.targets.len() != 1 {
        return vec![(Question::CriticalPoints, Err("the data has more than one weight".into()))];
    }
    let curve = Curve::of(set);
    let points = critical_points(&curve, claim);
    let global = match points {
        Ok(_) => infimum(&curve, claim),
        Err(_) => Err("the infimum rests on the critical points".into()),
    };
    vec![(Question::CriticalPoints, points), (Question::Global, global)]
}

fn critical_points(curve: &Curve, claim: &Line) -> Checked<Answer> {
    ensure!(
        claim.pieces.last().is_some_and(|piece| piece.to == "inf"),
        "the pieces stop short of infinity"
    );
    let fine = precision(claim.bits)?;
    let mut points = claim.critical_points.iter();
    let mut from: Option<BigRational> = None;
    for (index, piece) in claim.pieces.iter().enumerate() {
        let to = end(&piece.to, "inf")?;
        let bits = precision(piece.bits)?;
        let low = from.as_ref();
        let high = to.as_ref();
        ensure!(
            high.map_or(index + 1 == claim.pieces.len(), |high| low < Some(high)),
            "piece {index} is out of order"
        );
        let sign_at = |x: End| x.and_then(|x| curve.sign(1, Some(x), Some(x), fine));
        let up = matches!(piece.shape, Course::Rises | Course::Convex);
        let kind = match piece.shape {
            Course::Undecided => Some(Kind::Undecided),
            Course::Rises | Course::Falls => {
                ensure!(
                    curve.sign(1, low, high, bits) == Some(up),
                    "E' does not keep its sign on piece {index}"
                );
                None
            }
            Course::Convex | Course::Concave => {
                let before = sign_at(low);
                let after = sign_at(high);
                ensure!(
                    curve.sign(2, low, high, bits) == Some(up) && before.and(after).is_some(),
                    "E'' does not keep its sign on piece {index}"
                );
                (before != after).then_some(if up { Kind::Minimum } else { Kind::Maximum })
            }
        };
        if let Some(kind) = kind {
            let point = points.next().filter(|point| point.kind == kind).ok_or(format!(
                "the critical point on piece {index} is not listed as what it is"
            ))?;
            let [start, stop] = placed(curve, point, fine)?;
            let start = start.as_ref();
            let stop = stop.as_ref();
            let inner_low = start.max(low);
            let inner_high = stop.into_iter().chain(high).min();
            let holds = match kind {
                Kind::Undecided => inner_low == low && inner_high == high,
                _ => {
                    start >= low
                        && stop == inner_high
                        && start < stop
                        && sign_at(start) == Some(!up)
                        && sign_at(stop) == Some(up)
                }
            };
            ensure!(
                holds,
                "{} does not hold the critical point of piece {index}",
                shown(&point.x[0])
            );
        }
        from = to;
    }
    ensure!(points.next().is_none(), "more critical points are listed than there are");
    let listed: Vec<String> = claim
        .critical_points
        .iter()
        .map(|point| format!("{:?} in {}", point.kind, shown(&point.x[0])).to_lowercase())
        .collect();
    let listed = if listed.is_empty() { "none".into() } else { listed.join(", ") };
    let is_settled = claim.critical_points.iter().all(|point| point.kind != Kind::Undecided);
    Ok(Answer::new(format!("all critical points on the line: {listed}"), is_settled))
}

/// The infimum is the least of the minima and of the limits that E falls toward.
fn infimum(curve: &Curve, claim: &Line) -> Checked<Answer> {
    let mut candidates: Vec<(Option<usize>, [BigRational; 2])> = Vec::new();
    for (index, point) in
        claim.critical_points.iter().enumerate().filter(|point| point.1.kind != Kind::Maximum)
    {
        candidates.push((Some(index), [exact(&point.cost[0])?, exact(&point.cost[1])?]));
    }
    let ends = [
        (false, claim.pieces[0].shape, Course::Rises),
        (true, claim.pieces[claim.pieces.len() - 1].shape, Course::Falls),
    ];
    candidates.extend(
        ends.iter()
            .filter(|end| end.1 == end.2)
            .map(|end| (None, [curve.limit(end.0), curve.limit(end.0)])),
    );
    let least = |side: usize, keep: &dyn Fn(Option<usize>) -> bool| {
        candidates.iter().filter(|found| keep(found.0)).map(|found| &found.1[side]).min()
    };
    let beats = |winner: &dyn Fn(Option<usize>) -> bool| {
        least(1, winner)
            .is_some_and(|high| least(0, &|index| !winner(index)).is_none_or(|rest| high < rest))
    };
    let bounded = |index: Option<usize>| {
        index.is_some_and(|index| {
            claim.critical_points[index].x[0].iter().all(|end| !end.ends_with("inf"))
        })
    };
    let global = &claim.global;
    let low = exact(&global.cost[0])?;
    let high = exact(&global.cost[1])?;
    ensure!(
        least(0, &|_| true) >= Some(&low)
            && least(1, &|_| true).is_some_and(|least| *least <= high),
        "the infimum is not within its bounds"
    );
    let (holds, how) = match (global.attained, global.point) {
        (Some(true), Some(only)) => (
            beats(&|index| index == Some(only))
                && claim.critical_points[only].kind == Kind::Minimum,
            format!(", attained only at point {}", only.saturating_add(1)),
        ),
        (Some(true), None) => (beats(&bounded), ", and attained".into()),
        (Some(false), None) => (beats(&|index| index.is_none()), ", and not attained".into()),
        (_, point) => (point.is_none(), "; whether it is attained is left open".into()),
    };
    ensure!(holds, "where the infimum is attained is not as claimed");
    let statement = format!("the infimum of E is in {}{how}", shown(&global.cost));
    Ok(Answer::new(statement, global.attained.is_some()))
}
