//! Flat minima of redundant hidden units, after Ampazis, Perantonis and Taylor (2001).

pub(crate) mod cluster;

use crate::base::error::{Result, require};
use crate::base::random::Random;
use crate::base::words::{brief, counted, listed, significant};
use crate::dynamics::Problem;
use crate::math::linalg::{linear, slices};
use crate::math::matrix::{View, Write};
use crate::math::number::Dual;
use crate::model::Network;
use crate::report::{Check, Figure, Report, Style, Verdict};
use cluster::{Cluster, Snapshot, groups, places};
use serde::Serialize;

/// Units whose outputs differ by this rms have logits within about 0.2, where the model is linear.
pub const RADIUS: f64 = 0.05;
/// J has a zero block, so its largest eigenvalue is never negative. Below this share of J it is zero.
const STABLE: f64 = 1e-6;
/// How far the eigenvectors may be from the Hessian's, relative to the size of their terms.
const SPECTRUM_LIMIT: f64 = 1e-10;
/// The offset in the growth test moves no logit by more than this; the model errs by its square.
const OFFSET: f64 = 1e-5;
const GROWTH_STEPS: usize = 200;

/// A cluster of redundant hidden units, and what the linear model says of it.
#[derive(Clone, Debug, Serialize)]
pub struct Analysis {
    /// The units, numbered from 0.
    pub nodes: Vec<usize>,
    /// The eigenvalues of its Jacobian, in rising order.
    pub eigenvalues: Vec<f64>,
    /// Whether no offset grows.
    pub stable: bool,
    /// The members' largest offset along the growing direction.
    pub offset: f64,
    /// The time in which that offset grows by a factor e.
    pub growth_time: Option<f64>,
    /// The time until it moves the logits by 1. Exactly equal units never part.
    pub escape_time: Option<f64>,
}

fn cluster_at(
    problem: &Problem,
    network: &mut Network<f64>,
    weights: &[f64],
    nodes: &[usize],
) -> Cluster {
    network.cost_at(weights);
    Snapshot::new(problem, network, weights).cluster(nodes.into())
}

/// The largest change of a logit, or of an outgoing weight, along a direction.
fn reach(problem: &Problem, direction: &[f64]) -> f64 {
    let features = &problem.samples().features;
    let mut logits = vec![0.0; problem.set().samples()];
    features.combine(View::of_row(&direction[..features.rows()]), &mut logits, Write::Set);
    slices::max_norm(&logits).max(slices::max_norm(&direction[features.rows()..]))
}

/// The clusters at these weights, which must fit a network with one hidden layer.
pub fn clusters(problem: &Problem, weights: &[f64], radius: f64) -> Result<Vec<Analysis>> {
    cluster::require_one_hidden_layer(problem)?;
    problem.require_fitting(weights)?;
    require!(radius > 0.0, Setting, "{Radius} must be a positive number"; Radius);
    let mut network = problem.network();
    network.cost_at(weights);
    let snapshot = Snapshot::new(problem, &network, weights);
    let analyse = |nodes: Vec<usize>| {
        let cluster = snapshot.cluster(nodes);
        let (eigenvalues, vectors) = cluster.spectrum();
        let rate = eigenvalues[eigenvalues.len() - 1];
        let top = vectors.row(vectors.rows() - 1);
        let from_first = |node: usize| {
            places(problem.shape(), node)
                .zip(places(problem.shape(), cluster.nodes[0]))
                .zip(top)
                .map(|((own, first), along)| (weights[own] - weights[first]) * along)
                .sum()
        };
        let along: Vec<f64> = cluster.nodes.iter().map(|&node| from_first(node)).collect();
        let offset = slices::largest(
            along.iter().map(|own| (own - along.iter().sum::<f64>() / along.len() as f64).abs()),
        );
        let stable = rate <= STABLE * slices::max_norm(&eigenvalues);
        let growth_time = (!stable).then(|| rate.recip());
        let escape_time = growth_time
            .filter(|_| offset > 0.0)
            .map(|time| time * (offset * reach(problem, top)).recip().ln().max(0.0));
        Analysis { nodes: cluster.nodes, eigenvalues, stable, offset, growth_time, escape_time }
    };
    Ok(groups(&snapshot.hidden, radius).into_iter().map(analyse).collect())
}

/// `weights` with `size` times `direction` added to one unit and taken from another.
fn parted(
    problem: &Problem,
    weights: &[f64],
    units: [usize; 2],
    direction: &[f64],
    size: f64,
) -> Vec<f64> {
    let mut parted = weights.to_vec();
    for (unit, size) in units.into_iter().zip([size, -size]) {
        places(problem.shape(), unit)
            .zip(direction)
            .for_each(|(place, along)| parted[place] += size * along);
    }
    parted
}

/// How far the eigenvectors of J, spread over each of m - 1 independent pairs of members, are from
/// being eigenvectors of minus the Hessian with the same eigenvalues. One random mixture tests them all.
fn spectrum_error(problem: &Problem, merged: &[f64], cluster: &Cluster) -> f64 {
    let mut network = problem.network_over::<Dual<f64>>(&());
    let (values, vectors) = cluster.spectrum();
    let mut random = Random::new(0, 0);
    let error = |&other: &usize| {
        let shares: Vec<f64> = values.iter().map(|_| random.uniform(0.5, 1.0)).collect();
        let stretched: Vec<f64> =
            shares.iter().zip(&values).map(|(share, value)| share * value).collect();
        let [direction, image] = [shares, stretched].map(|shares| {
            let mixture = linear::product(View::of_row(&shares), vectors.view(), &());
            parted(
                problem,
                &vec![0.0; merged.len()],
                [cluster.nodes[0], other],
                mixture.values(),
                1.0,
            )
        });
        let moving: Vec<Dual<f64>> =
            merged.iter().zip(direction).map(|(&weight, rate)| Dual::new(weight, rate)).collect();
        let mut descent = moving.clone();
        network.descend(&moving, &mut descent);
        slices::largest(
            descent.iter().zip(image).map(|(slope, expected)| (slope.rate - expected).abs()),
        )
    };
    let worst = slices::largest(cluster.nodes[1..].iter().map(error));
    // 1 / h₀ bounds the Hessian, and so the rounding in both.
    worst / slices::max_norm(&values).max(1e-3 / problem.safe_step())
}

/// A small offset under real gradient descent, and under e ← e + h J e.
struct Growth {
    /// The time, and both offsets' lengths relative to the first.
    curve: Vec<[f64; 3]>,
    error: f64,
    limit: f64,
    /// How far the predicted offset moved.
    change: f64,
}

fn growth(
    problem: &Problem,
    merged: &[f64],
    nodes: &[usize],
    model: impl Fn(Cluster) -> Cluster,
) -> Growth {
    let mut network = problem.network();
    let step = problem.safe_step();
    let shape = problem.shape();
    let vectors = cluster_at(problem, &mut network, merged, nodes).spectrum().1;
    let first = vectors.row(vectors.rows() - 1);
    let size = OFFSET / reach(problem, first).max(1.0);
    let mut weights = parted(problem, merged, [nodes[0], nodes[1]], first, size);
    let mut predicted = first.to_vec();
    let mut descent = weights.clone();
    let mut curve = vec![[0.0, 1.0, 1.0]];
    let mut error = 0.0;
    while curve.len() <= GROWTH_STEPS && slices::norm(&predicted) < 10.0 {
        network.descend(&weights, &mut descent);
        let jacobian =
            model(Snapshot::new(problem, &network, &weights).cluster(nodes.into())).jacobian;
        predicted = (0..predicted.len())
            .map(|row| predicted[row] + step * slices::dot(jacobian.row(row), &predicted))
            .collect();
        slices::add_scaled(&mut weights, &step, &descent);
        let observed: Vec<f64> = places(shape, nodes[0])
            .zip(places(shape, nodes[1]))
            .map(|(one, other)| (weights[one] - weights[other]) / (2.0 * size))
            .collect();
        error = slices::largest([error, slices::max_distance(&observed, &predicted)]);
        curve.push([curve.len() as f64 * step, slices::norm(&observed), slices::norm(&predicted)]);
    }
    let rounding = GROWTH_STEPS as f64 * f64::EPSILON * slices::max_norm(&weights) / size;
    Growth {
        curve,
        error,
        limit: 1000.0 * OFFSET * OFFSET + rounding,
        change: slices::max_distance(&predicted, first),
    }
}

fn growth_check(growths: &[Growth]) -> Check {
    let worst = growths
        .iter()
        .max_by(|a, b| (a.error / a.limit).total_cmp(&(b.error / b.limit)))
        .expect("there is a cluster");
    let check = Check::measured(
        "growth",
        worst.error,
        worst.limit,
        "a small offset under gradient descent, against e' = J e",
    );
    match growths.iter().all(|growth| growth.change < 10.0 * growth.limit) {
        true if check.verdict == Verdict::Passed => Check::new(
            "growth",
            Verdict::Vacuous,
            "no offset grows measurably, and none is predicted to",
        ),
        _ => check,
    }
}

/// The report of `plateau`: the clusters, and the model verified at the point where they are merged.
pub fn report(problem: &Problem, weights: &[f64], radius: f64) -> Result<Report> {
    let found = clusters(problem, weights, radius)?;
    let mut report = problem.report("plateau");
    let mut network = problem.network();
    let mut descent = weights.to_vec();
    let cost = network.descend(weights, &mut descent);
    report.notes.push(format!(
        "E = {} and |∇E| = {}; {} within the radius {radius}.",
        significant(cost, 8),
        brief(slices::norm(&descent)),
        counted(found.len(), "cluster")
    ));
    report.set("clusters", &found);
    if found.is_empty() {
        report.checks.extend(["spectrum", "growth"].map(|id| {
            Check::new(
                id,
                Verdict::Vacuous,
                "no two hidden units are that close; a larger --radius looks further",
            )
        }));
        return Ok(report);
    }
    let mut merged = weights.to_vec();
    for analysis in &found {
        let mean = cluster_at(problem, &mut network, weights, &analysis.nodes).mean;
        analysis
            .nodes
            .iter()
            .flat_map(|&node| places(problem.shape(), node).zip(&mean))
            .for_each(|(place, mean)| merged[place] = *mean);
    }
    let errors = found.iter().map(|analysis| {
        spectrum_error(
            problem,
            &merged,
            &cluster_at(problem, &mut network, &merged, &analysis.nodes),
        )
    });
    let detail =
        "at the merged point each eigenvalue of J is one of minus the Hessian, m - 1 times";
    report.checks.push(Check::measured(
        "spectrum",
        slices::largest(errors),
        SPECTRUM_LIMIT,
        detail,
    ));
    let growths: Vec<Growth> = found
        .iter()
        .map(|analysis| growth(problem, &merged, &analysis.nodes, |cluster| cluster))
        .collect();
    report.checks.push(growth_check(&growths));
    let row = |analysis: &Analysis| {
        let escape = analysis.escape_time.map_or(
            if analysis.stable { "never" } else { "never: the units are equal" }.into(),
            brief,
        );
        let eigenvalues =
            listed(analysis.eigenvalues.iter().rev().map(|&value| significant(value, 4)));
        [
            listed(&analysis.nodes),
            if analysis.stable { "stable" } else { "unstable" }.into(),
            analysis.growth_time.map_or("-".into(), brief),
            escape,
            eigenvalues,
        ]
    };
    report.add_table(
        "Clusters",
        ["units", "flat minimum", "time to grow by e", "escape time", "eigenvalues"],
        found.iter().map(row),
    );
    let mut spectra = Figure::new("Eigenvalues of each cluster's Jacobian", "number", "eigenvalue");
    let mut offsets = Figure::new("Growth of an offset", "t", "length over its first").log_y();
    for (analysis, growth) in found.iter().zip(&growths) {
        let name = format!("units {}", listed(&analysis.nodes));
        spectra = spectra.with(
            &name,
            Style::Joined,
            (1..).map(f64::from).zip(analysis.eigenvalues.iter().copied()),
        );
        offsets = offsets.with(
            &format!("{name}, predicted"),
            Style::Line,
            growth.curve.iter().map(|point| (point[0], point[2])),
        );
        offsets = offsets.with(
            "observed",
            Style::Points,
            growth
                .curve
                .iter()
                .step_by(growth.curve.len().div_ceil(12))
                .map(|point| (point[0], point[1])),
        );
    }
    report.figures.extend([spectra, offsets]);
    Ok(report)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::TrainingSet;

    /// Units 0 and 2 of three are equal; there are two outputs.
    fn merged() -> (Problem, Vec<f64>) {
        let set =
            TrainingSet::parse("1,2,a\n0,1,b\n-1,1,c\n2,0,a\n1,-1,b", &Default::default()).unwrap();
        let problem = Problem::new(set.with_bias(), &[3]).unwrap();
        let mut weights = problem.random_weights(&mut Random::new(0, 0));
        places(problem.shape(), 2)
            .zip(places(problem.shape(), 0))
            .for_each(|(copy, original)| weights[copy] = weights[original]);
        (problem, weights)
    }

    #[test]
    fn a_wrong_jacobian_fails_both_checks() {
        let (problem, weights) = merged();
        for (factor, verdict) in [(1.0, Verdict::Passed), (1.01, Verdict::Failed)] {
            let model = |cluster: Cluster| {
                let mut cluster = cluster;
                slices::scale(cluster.jacobian.values_mut(), factor);
                cluster
            };
            let error = spectrum_error(
                &problem,
                &weights,
                &model(cluster_at(&problem, &mut problem.network(), &weights, &[0, 2])),
            );
            assert_eq!(error <= SPECTRUM_LIMIT, verdict == Verdict::Passed);
            assert_eq!(
                growth_check(&[growth(&problem, &weights, &[0, 2], model)]).verdict,
                verdict
            );
        }
    }

    #[test]
    fn the_eigenvalue_gradient_matches_central_differences() {
        let (problem, weights) = merged();
        let mut network = problem.network();
        let cluster = cluster_at(&problem, &mut network, &weights, &[0, 2]);
        let gradient = Snapshot::new(&problem, &network, &weights)
            .eigenvalue_gradient(&mut network, &[cluster]);
        for (place, slope) in gradient.iter().enumerate() {
            let [up, down] = [1e-5, -1e-5].map(|change| {
                let mut moved = weights.clone();
                moved[place] += change;
                cluster_at(&problem, &mut network, &moved, &[0, 2]).spectrum().0.pop().unwrap()
            });
            assert!(((up - down) / 2e-5 - slope).abs() < 1e-8, "weight {place}");
        }
    }
}
