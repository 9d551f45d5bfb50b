//! One critical point of a network: existence by Krawczyk's test, the rest by a dominant diagonal.

use super::interval::{Interval, dot, sum};
use super::{Checked, Outcome, Set, ensure, exact, precision, shown, within};
use crate::proof::certificate::{Kind, Point};
use num_bigint::BigInt;

/// A quantity with its gradient, and its Hessian row after row; either may be left empty.
#[derive(Clone)]
struct Jet {
    value: Interval,
    first: Vec<Interval>,
    second: Vec<Interval>,
}

impl Jet {
    /// Adds weight number `index` times `input`; an input without derivatives is a constant.
    fn add_product(&mut self, index: usize, weight: &Interval, input: &Self) {
        self.value = &self.value + &(weight * &input.value);
        let own = self.first.iter_mut().chain(&mut self.second);
        own.zip(input.first.iter().chain(&input.second))
            .for_each(|(sum, term)| *sum = &*sum + &(weight * term));
        self.first[index] = &self.first[index] + &input.value;
        let size = self.first.len();
        for (other, rate) in input.first.iter().enumerate().filter(|_| !input.second.is_empty()) {
            for place in [index * size + other, other * size + index] {
                self.second[place] = &self.second[place] + rate;
            }
        }
    }

    /// A function of this quantity, given by its value and first two derivatives.
    fn apply(&self, value: Interval, slope: &Interval, bend: &Interval) -> Self {
        let size = self.first.len();
        let entry = |(place, own): (usize, &Interval)| {
            &(slope * own) + &(bend * &(&self.first[place / size] * &self.first[place % size]))
        };
        Self {
            value,
            first: self.first.iter().map(|rate| slope * rate).collect(),
            second: self.second.iter().enumerate().map(entry).collect(),
        }
    }
}

/// E over these weights.
fn cost(set: &Set, claim: &Point, weights: &[Interval], with_hessian: bool) -> Checked<Jet> {
    let zero = weights[0].like(0.0);
    let one = weights[0].like(1.0);
    let size = weights.len();
    let constant =
        |value: &Interval| Jet { value: value.clone(), first: Vec::new(), second: Vec::new() };
    let empty = Jet {
        value: zero.clone(),
        first: vec![zero.clone(); size],
        second: vec![zero; if with_hessian { size * size } else { 0 }],
    };
    let mut total = empty.clone();
    for (features, targets) in set.rows(&claim.features, one.bits())? {
        let mut inputs: Vec<Jet> = features.iter().map(constant).collect();
        let mut next = weights.iter().enumerate();
        for (depth, &(units, bias)) in claim.layers.iter().enumerate() {
            inputs.extend((bias && depth > 0).then(|| constant(&one)));
            let mut outputs = Vec::new();
            for unit in 0..units {
                let mut z = empty.clone();
                for input in &inputs {
                    let (index, weight) = next.next().ok_or("there are too few weights")?;
                    z.add_product(index, weight, input);
                }
                outputs.push(if depth + 1 < claim.layers.len() {
                    let y = z.value.sigmoid();
                    let slope = z.value.slope();
                    z.apply(y.clone(), &slope, &(&slope * &(&one - &(&y + &y))))
                } else {
                    let [value, slope, bend, ..] = z
                        .value
                        .cost_derivatives(targets.get(unit).ok_or("there are too many outputs")?);
                    z.apply(value, &slope, &bend)
                });
            }
            inputs = outputs;
        }
        ensure!(
            next.next().is_none() && inputs.len() == targets.len(),
            "the weights do not fit the layers and the data"
        );
        for part in inputs {
            let own =
                [&mut total.value].into_iter().chain(&mut total.first).chain(&mut total.second);
            own.zip([&part.value].into_iter().chain(&part.first).chain(&part.second))
                .for_each(|(sum, term)| *sum = &*sum + term);
        }
    }
    Ok(total)
}

/// The point's box, widened by `margin`.
pub fn region(claim: &Point, margin: f64, bits: u32) -> Checked<Vec<Interval>> {
    let side = |(j, [low, high]): (usize, &[String; 2])| {
        let low = exact(low)?;
        let high = exact(high)?;
        ensure!(low < high, "the ends of a weight are out of order");
        let scale = Interval::float(claim.scales.get(j).copied().unwrap_or(1.0), bits);
        let margin = &Interval::float(margin, bits) * &scale;
        Ok(&Interval::span(Some(&low), Some(&high), bits) + &margin.either_way())
    };
    claim.point.x.iter().enumerate().map(side).collect()
}

pub fn check(set: &Set, claim: &Point) -> Outcome {
    let bits = precision(claim.bits)?;
    let size = claim.point.x.len();
    let square =
        |matrix: &Vec<Vec<f64>>| matrix.len() == size && matrix.iter().all(|row| row.len() == size);
    let layered = !claim.layers.is_empty() && claim.layers.iter().all(|layer| layer.0 > 0);
    ensure!(
        size > 0
            && square(&claim.inverse)
            && square(&claim.frame)
            && layered
            && claim.margin >= 0.0
            && [0, size].contains(&claim.scales.len())
            && claim.scales.iter().all(|scale| *scale > 0.0),
        "the sizes do not fit"
    );
    let [inverse, frame] = [&claim.inverse, &claim.frame].map(|matrix| {
        matrix
            .iter()
            .map(|row| row.iter().map(|&x| Interval::float(x, bits)).collect())
            .collect::<Vec<Vec<_>>>()
    });
    let middle = |ends: &[String; 2]| {
        Ok(Interval::of(&((exact(&ends[0])? + exact(&ends[1])?) / BigInt::from(2)), bits))
    };
    let sides = region(claim, 0.0, bits)?;
    let centre = claim.point.x.iter().map(middle).collect::<Checked<Vec<_>>>()?;
    let steps: Vec<Interval> =
        sides.iter().zip(&centre).map(|(side, centre)| side - centre).collect();
    let at = cost(set, claim, &centre, false)?;
    let over = cost(set, claim, &region(claim, 0.0, 96)?, true)?;
    let times = |hessian: &Jet, row: &[Interval]| {
        hessian.second.chunks(size).map(|column| dot(column, row)).collect::<Vec<_>>()
    };
    // K = c - C ∇E(c) + (I - C H)(X - c) lies strictly inside X, so X holds a zero of ∇E.
    for (j, row) in inverse.iter().enumerate() {
        let rest: Vec<Interval> = times(&over, row)
            .iter()
            .enumerate()
            .map(|(k, entry)| &entry.like(f64::from(j == k)) - entry)
            .collect();
        let image = &(&centre[j] - &dot(row, &at.first)) + &dot(&steps, &rest);
        let strictly = image.low > Interval::of(&exact(&claim.point.x[j][0])?, bits).high
            && image.high < Interval::of(&exact(&claim.point.x[j][1])?, bits).low;
        ensure!(strictly, "Krawczyk's test fails in weight {j}");
    }
    let bent = &dot(&steps, &times(&over, &steps)) * &at.value.like(0.5);
    ensure!(
        within(&sum([at.value.clone(), dot(&at.first, &steps), bent]), &claim.point.cost)?,
        "the cost is not within its bounds"
    );
    // Every Hessian in the region is invertible and has the inertia of this diagonal.
    let wide = if claim.margin > 0.0 {
        cost(set, claim, &region(claim, claim.margin, 96)?, true)?
    } else {
        over
    };
    let mut signs = Vec::new();
    for (j, direction) in frame.iter().enumerate() {
        let bent = times(&wide, direction);
        let entry = |(k, other): (usize, &Vec<Interval>)| {
            if j == k { dot(&bent, other) } else { dot(&bent, other).either_way() }
        };
        signs.push(
            sum(frame.iter().enumerate().map(entry))
                .sign()
                .ok_or(format!("the Hessian is not dominated by its diagonal in direction {j}"))?,
        );
    }
    let kind = match (signs.contains(&true), signs.contains(&false)) {
        (true, true) => Kind::Saddle,
        (true, false) => Kind::Minimum,
        (false, _) => Kind::Maximum,
    };
    ensure!(kind == claim.point.kind, "the point is a {kind:?}");
    let weights: Vec<String> = claim.point.x.iter().map(shown).collect();
    let widths: Vec<String> = claim
        .layers
        .iter()
        .map(|layer| format!("{}{}", layer.0, if layer.1 { " with biases" } else { "" }))
        .collect();
    let kind = format!("{kind:?}").to_lowercase();
    Ok(format!(
        "on features {:?} with layers of {}, one {kind} lies in {}, with E in {}",
        claim.features,
        widths.join(" and "),
        weights.join(" x "),
        shown(&claim.point.cost)
    ))
}
