//! The evidence: the theorems along real runs in the paper's variables M, where nothing is linear.

use super::{Settings, Subject};
use crate::base::random::Random;
use crate::base::words::brief;
use crate::dynamics::{Chart, Flow, Problem, VectorField};
use crate::math::linalg::slices;
use crate::math::matrix::View;
use crate::math::ode::{Adaptive, Breakdown, System};
use crate::report::of::figures::{decay_figure, fitted_rate};
use crate::report::{Check, Figure, Report, Style, Verdict};

const IDS: [&str; 5] = ["conservation", "decay", "dissipation", "descent", "equivalence"];
/// The error allowed in one step, and in a whole run.
const TOLERANCE: f64 = 1e-11;
const LIMIT: f64 = 1e-8;
/// E may rise by rounding alone, relative to its start.
const RISE: f64 = 1e-12;
/// Where M still has five digits of its slope.
const SATURATED_LOGIT: f64 = 25.0;
const STOPS: usize = 16;
const STEP_BUDGET: u64 = 20_000;
/// Multiplications in one evaluation, about 2 ms, past which the runs are cut down.
const AFFORDABLE_WORK: f64 = 5e7;

/// The subject's field, in outputs.
struct Tested<'a, S> {
    flow: Flow,
    subject: &'a S,
}

impl<S: Subject> System<f64> for Tested<'_, S> {
    fn velocity(&mut self, _: &f64, state: &[f64], out: &mut [f64]) -> Result<(), Breakdown> {
        self.flow.admit(state)?;
        self.subject.velocity(self.flow.field(), state, out)
    }

    fn scale(&self, index: usize, value: f64) -> f64 {
        self.flow.scale(index, value)
    }
}

struct Runs<'a, S> {
    problem: &'a Problem,
    tested: Tested<'a, S>,
    times: Vec<f64>,
    k: f64,
}

/// The chart's variables at each of `times`.
fn visit(
    system: &mut impl System<f64>,
    mut variables: Vec<f64>,
    times: &[f64],
) -> Result<Vec<Vec<f64>>, Breakdown> {
    let mut adaptive = Adaptive::new(variables.len(), TOLERANCE, STEP_BUDGET);
    let mut time = 0.0;
    let mut reach = |&until: &f64| {
        while time < until {
            time = adaptive.step(system, time, until, &mut variables)?;
        }
        Ok(variables.clone())
    };
    times.iter().map(&mut reach).collect()
}

/// How long the true flow takes to move a logit by `movement`, so that the runs test something and
/// stay clear of saturation, where M no longer resolves the integrals.
fn horizon(problem: &Problem, start: &[f64], movement: f64) -> Result<f64, Breakdown> {
    let mut flow = problem.flow(Chart::Logits, 0.0);
    let mut state = start.to_vec();
    let mut time = 0.0;
    let longest = 40.0 * movement * problem.safe_step();
    let mut adaptive = Adaptive::new(start.len(), 1e-6, STEP_BUDGET);
    let mut velocity = start.to_vec();
    while time < longest && slices::max_distance(&state, start) < movement {
        flow.velocity(&time, &state, &mut velocity)?;
        let until = longest.min(time + 0.25 * movement / slices::max_norm(&velocity));
        time = adaptive.step(&mut flow, time, until, &mut state)?;
    }
    Ok(time)
}

impl<S: Subject> Runs<'_, S> {
    /// Logits and upper weights at each time, under the subject's field.
    fn run(&mut self, start: &[f64], k: Option<f64>) -> Result<Vec<Vec<f64>>, Breakdown> {
        self.tested.flow.field().set_rate(k);
        let outputs = self.tested.flow.enter(&self.problem.position_of_logits(start.into()))?;
        let visited = visit(&mut self.tested, outputs, &self.times)?;
        Ok(visited.iter().map(|variables| self.tested.flow.leave(&0.0, variables).values).collect())
    }

    /// For each state, r and |H(t) - H(0) e^(-kt)| / r(0).
    fn offsets(&self, states: &[Vec<f64>], k: f64) -> (Vec<f64>, Vec<f64>) {
        let subspace = self.problem.subspace();
        let size = self.problem.layer_size();
        let start = subspace.distance(&states[0][..size]);
        let measure = |(state, time): (&Vec<f64>, &f64)| {
            let (distance, drift) =
                subspace.departure(&states[0][..size], (-k * time).exp(), state);
            (distance, drift / start)
        };
        states.iter().zip(&self.times).map(measure).unzip()
    }

    /// The largest value against its limit; a failure says when it was first passed.
    fn judged(&self, id: &str, values: &[f64], limit: f64, what: String) -> Check {
        let first =
            values.iter().zip(&self.times).find(|(value, _)| value.is_nan() || **value > limit);
        let detail = first.map_or(what.clone(), |(_, &time)| {
            format!("{what}; first past the limit at t = {}", brief(time))
        });
        Check::measured(id, slices::largest(values.iter().copied()), limit, detail)
    }

    fn conservation_and_descent(
        &mut self,
        start: &[f64],
        report: &mut Report,
    ) -> Result<(), Breakdown> {
        let states = self.run(start, None)?;
        let costs: Vec<f64> =
            states.iter().map(|state| self.tested.flow.field().cost(state)).collect();
        let rises: Vec<f64> = (0..costs.len())
            .map(|i| (costs[i] - costs[i.saturating_sub(1)]) / (costs[0] + f64::MIN_POSITIVE))
            .collect();
        let what = format!(
            "largest rise of E, which goes from {} to {}",
            brief(costs[0]),
            brief(costs[STOPS])
        );
        report.checks.push(self.judged("descent", &rises, RISE, what));
        if self.problem.integrals() > 0 {
            let drifts = self.offsets(&states, 0.0).1;
            let moved = slices::max_distance(&states[0], &states[STOPS]);
            let what = format!("change of H over r(0), while the state moves by {}", brief(moved));
            report.checks.push(self.judged("conservation", &drifts, LIMIT, what));
            self.plot_drift(report, "conservation", &drifts);
        }
        report.figures.push(Figure::new("Descent without dissipation", "t", "E").with(
            "",
            Style::Joined,
            self.times.iter().copied().zip(costs),
        ));
        Ok(())
    }

    fn decay(&mut self, start: &[f64], report: &mut Report) -> Result<(), Breakdown> {
        let states = self.run(start, Some(self.k))?;
        let (distances, drifts) = self.offsets(&states, self.k);
        let fitted = fitted_rate(&self.times, &distances);
        let what = format!(
            "H(t) against H(0) e^(-kt), over r(0); k = {}, fitted {}",
            brief(self.k),
            crate::base::words::significant(fitted, 7)
        );
        report.checks.push(
            self.judged("decay", &drifts, LIMIT, what)
                .with("k", self.k)
                .with("fitted_rate", fitted),
        );
        let floor = f64::EPSILON * slices::norm(&start[..self.problem.layer_size()]);
        report
            .figures
            .insert(0, decay_figure(&self.times, &distances, self.k, &[floor; STOPS + 1]));
        self.plot_drift(report, "decay", &drifts);
        Ok(())
    }

    fn plot_drift(&self, report: &mut Report, id: &str, drifts: &[f64]) {
        let title = format!("Drift in the {id} run");
        report.figures.push(crate::report::of::figures::drift_figure(
            &title,
            &self.times,
            drifts,
            &[LIMIT; STOPS + 1],
        ));
    }

    /// D W P = 0 for each unit, also far into saturation.
    fn dissipation(&mut self, start: &[f64], report: &mut Report) -> Result<(), Breakdown> {
        let size = self.problem.layer_size();
        let mut shares = Vec::new();
        for reach in [slices::max_norm(&start[..size]), SATURATED_LOGIT] {
            let mut logits = start.to_vec();
            slices::scale(&mut logits[..size], reach / slices::max_norm(&start[..size]));
            shares.extend(self.unbalanced_shares(&logits)?);
        }
        let unit = slices::place_of_largest(&shares) % self.problem.shape().first().units;
        let worst = slices::max_norm(&shares);
        let place =
            if worst <= LIMIT { String::new() } else { format!("; worst at unit {}", unit + 1) };
        let detail = format!("D W P = 0, which singles out (2.23), at logits up to 25{place}");
        report.checks.push(Check::measured("dissipation", worst, LIMIT, detail));
        Ok(())
    }

    /// For each unit, |Q W P| over the sum of the lengths of its terms.
    ///
    /// Q has the row space of D and is orthonormal. So this is the backward error of the fit, whatever
    /// the scales of the features and however nearly they depend on each other.
    fn unbalanced_shares(&mut self, logits: &[f64]) -> Result<Vec<f64>, Breakdown> {
        let basis = &self.problem.subspace().basis;
        let samples = basis.samples();
        let mut squares = vec![0.0; samples];
        for row in 0..basis.rows() {
            squares.iter_mut().zip(basis.row(row)).for_each(|(sum, entry)| *sum += entry * entry);
        }
        let state = self.tested.flow.enter(&self.problem.position_of_logits(logits.into()))?;
        let mut plain = state.clone();
        self.tested.flow.field().set_rate(None);
        self.tested.velocity(&0.0, &state, &mut plain)?;
        // P is found by subtracting the gradient term, which must not drown it.
        let k = self.k.max(slices::max_norm(&plain[..self.problem.layer_size()]));
        let mut observed = state.clone();
        self.tested.flow.field().set_rate(Some(k));
        self.tested.velocity(&0.0, &state, &mut observed)?;
        let share = |unit: usize| {
            let own = unit * samples..(unit + 1) * samples;
            let slope = |i: usize| state[i] * (1.0 - state[i]);
            let weighted: Vec<f64> =
                own.clone().map(|i| slope(i) * (observed[i] - plain[i]) / k).collect();
            // Dᵀc = z + P / (k W) has the length of c, and each of its entries is rounded at that length.
            let fitted = |i: usize| logits[i] + (observed[i] - plain[i]) / (k * slope(i));
            let fit_length = slices::norm(&own.clone().map(fitted).collect::<Vec<_>>());
            let term = |(i, square): (usize, &f64)| {
                let length = square.sqrt();
                let speeds = (observed[i].abs() + plain[i].abs()) / k;
                length
                    * slope(i)
                    * (speeds + slope(i) * (1.0 + logits[i].abs() + length * fit_length))
            };
            let mut sums = vec![0.0; basis.rows()];
            basis.inner(View::of_row(&weighted), &mut sums);
            match slices::norm(&sums) {
                0.0 => 0.0,
                length => length / own.zip(&squares).map(term).sum::<f64>(),
            }
        };
        Ok((0..self.problem.shape().first().units).map(share).collect())
    }

    fn equivalence(&mut self, weights: &[f64], report: &mut Report) -> Result<(), Breakdown> {
        let (first, upper) = weights.split_at(self.problem.shape().first().weights.end);
        let on_manifold = [&self.problem.first_logits(first), upper].concat();
        let mut gradient = self.problem.flow(Chart::Split, 0.0);
        let variables = gradient.enter(&self.problem.position_of_weights(weights))?;
        let by_weights = visit(&mut gradient, variables, &self.times)?;
        let by_outputs = self.run(&on_manifold, None)?;
        let gaps: Vec<f64> = by_weights
            .iter()
            .zip(&by_outputs)
            .map(|(weights, state)| {
                slices::max_distance(&gradient.leave(&0.0, weights).values, state)
            })
            .collect();
        report.checks.push(self.judged(
            "equivalence",
            &gaps,
            LIMIT,
            "logits of the weight-space and generalised flows (Lemma 2.2)".into(),
        ));
        Ok(())
    }
}

/// Adds the five measured checks, in their order.
pub fn measure(
    problem: &Problem,
    subject: &impl Subject,
    settings: &Settings,
    report: &mut Report,
) {
    let proofs = report.checks.len();
    if problem.integrals() == 0 {
        report.checks.extend(
            IDS[..3].iter().map(|id| Check::new(id, Verdict::Vacuous, "the kernel is {0}")),
        );
    }
    if let Err(reason) = run_all(problem, subject, settings, report) {
        conclude(report, &IDS, Verdict::Inconclusive, &reason);
    }
    report.checks[proofs..].sort_by_key(|check| IDS.iter().position(|id| *id == check.id));
}

/// Gives this verdict to those of `ids` that have none yet.
fn conclude(report: &mut Report, ids: &[&str], verdict: Verdict, reason: &str) {
    for id in ids {
        if report.check(id).is_none() {
            report.checks.push(Check::new(id, verdict, reason));
        }
    }
}

fn run_all<S: Subject>(
    whole: &Problem,
    subject: &S,
    settings: &Settings,
    report: &mut Report,
) -> Result<(), String> {
    whole.require_floats().map_err(|error| error.to_string())?;
    settings.progress.begin("measure", 4);
    let mut random = Random::new(settings.seed, 1);
    let samples = whole.set().samples();
    let rank = whole.reduction().rank();
    let afforded =
        |problem: &Problem| AFFORDABLE_WORK / problem.work(problem.integrals() > 0) as f64;
    let count = ((samples as f64 * afforded(whole)) as usize).max(rank + rank / 2 + 200);
    let subset = (count < samples).then(|| whole.subset(count, &mut random));
    let problem = subset.as_ref().unwrap_or(whole);
    let length = afforded(problem).clamp(0.1, 1.0);
    if subset.is_some() || length < 0.9 {
        let subset = subset
            .as_ref()
            .map(|subset| format!("{} of the {samples} samples", subset.set().samples()));
        let cuts: Vec<String> =
            subset.into_iter().chain((length < 0.9).then(|| "a shorter horizon".into())).collect();
        report.notes.push(format!(
            "The measured runs use {}; the proofs cover all samples.",
            cuts.join(" and ")
        ));
    }
    let weights = problem.random_weights(&mut random);
    let mut start =
        [problem.first_logits(&weights), weights[problem.shape().first().weights.end..].into()]
            .concat();
    problem.perturb(&mut start, 0.5, &mut random);
    let longest = horizon(problem, &start, 2.0 * length)
        .map_err(|breakdown| problem.explain(breakdown, Chart::Logits))?;
    // Three e-foldings leave r far above its rounding floor.
    let k = settings.k.unwrap_or(crate::base::words::rounded(3.0 * length / longest, 2));
    let times = (0..=STOPS).map(|stop| longest.min(3.0 / k) * stop as f64 / STOPS as f64).collect();
    let mut field = VectorField::new(problem.network(), &());
    if problem.integrals() > 0 {
        field = field.with_fit(problem.subspace().clone(), || subject.fit());
    }
    let mut runs = Runs {
        problem,
        tested: Tested { flow: Flow::new(field, Chart::Outputs, &()), subject },
        times,
        k,
    };
    report.set("horizon", runs.times[STOPS]);
    for ids in [&["conservation", "descent"][..], &["decay"], &["dissipation"], &["equivalence"]] {
        let outcome = match ids[0] {
            "conservation" => runs.conservation_and_descent(&start, report),
            "equivalence" => runs.equivalence(&weights, report),
            _ if problem.integrals() == 0 => Ok(()),
            "decay" => runs.decay(&start, report),
            _ => runs.dissipation(&start, report),
        };
        if let Err(breakdown) = outcome {
            let verdict = if breakdown == Breakdown::Stalled {
                Verdict::Inconclusive
            } else {
                Verdict::Failed
            };
            conclude(
                report,
                ids,
                verdict,
                &format!("the run broke down: {}", problem.explain(breakdown, Chart::Outputs)),
            );
        }
        settings.progress.advance(1);
    }
    Ok(())
}
