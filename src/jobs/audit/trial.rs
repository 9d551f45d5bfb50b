//! One window of a run against its prediction, entry by entry.
//!
//! The comparison is in the variables that the file holds. Outputs are not turned into logits, which
//! would magnify their rounding, and weights and logits not into outputs, which would hide their errors.

use super::budget::{self, pooled};
use super::entrywise::{Doubt, Pass};
use super::predict::{Prediction, Predictor};
use super::row::{Activated, Row};
use super::rule::{REPLAY, STATE_ROUNDINGS};
use super::window::Window;
use super::{Case, Rule, Scheme, rounding};
use crate::base::random::Random;
use crate::dynamics::Form;
use crate::math::least_squares::{Fit, Guarded, Unit};
use crate::math::linalg::slices;
use crate::math::matrix::{View, Write};
use crate::math::ode::{Breakdown, Method};

/// A declared step allows this many times the error of a known scheme at that step.
const SCHEME_ERRORS: f64 = 2.0;
/// One random move of the start may show only this fraction's inverse of what another would.
const SENSITIVITIES: f64 = 4.0;
/// Below this slope an output's change cannot be turned into its logit's.
const LEAST_SLOPE: f64 = 1e-100;

/// Why a window has no comparison.
#[derive(Clone, Copy, Debug)]
pub enum Obstacle {
    /// The prediction broke down.
    Breakdown(Breakdown),
    /// Saturated outputs hide the state.
    Saturated,
    /// No known scheme completes a step of the declared size.
    NoBudget,
}

/// What one term of the field does to a window.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effect {
    /// By how many budgets doubling the term would move the prediction.
    pub power: f64,
    /// The largest speed that it gives a logit or an upper weight.
    pub speed: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    /// The mismatch and its budget, where their ratio is worst.
    pub size: f64,
    pub budget: f64,
    /// Had any entry of the later row been further off than this, the window would have failed.
    pub resolution: f64,
    /// The entry that is furthest off for its budget.
    pub entry: usize,
    /// The mismatch in outputs and upper weights, which baselines watch.
    pub output_error: f64,
    /// By how many budgets a run that stood still would have missed; measured only for a declared solver.
    pub motion: f64,
    /// Of the gradient term and of the dissipation term; measured only on probes.
    pub effects: [Effect; 2],
}

impl Comparison {
    pub fn holds(&self) -> bool {
        self.size <= self.budget
    }

    pub fn ratio(&self) -> f64 {
        self.size / self.budget
    }
}

impl Window {
    /// A probe gets its whole budget and its effects. Other windows get only as much as they need.
    pub fn compare(
        &self,
        predictor: &mut Predictor,
        rule: Rule,
        is_probe: bool,
    ) -> Result<Comparison, Obstacle> {
        let predicted =
            self.predict(predictor, rule.scheme()).map_err(|breakdown| self.obstacle(breakdown))?;
        let mut trial = Trial::new(predictor.case, self, rule, predicted);
        if rule == Rule::StepBudget {
            trial.allow_schemes(predictor)?;
        }
        if is_probe || trial.is_exceeded() {
            trial.allow_rounding(predictor)?;
        }
        if trial.is_exceeded() {
            trial.allow_kinks(predictor);
        }
        if trial.is_exceeded() && trial.leaves_saturation() {
            return Err(Obstacle::Saturated);
        }
        let effects = if is_probe { trial.effects(predictor) } else { Default::default() };
        Ok(trial.conclude(effects))
    }

    fn obstacle(&self, breakdown: Breakdown) -> Obstacle {
        if self.start.is_saturated() || self.end.is_saturated() {
            Obstacle::Saturated
        } else {
            Obstacle::Breakdown(breakdown)
        }
    }

    /// The start, moved by its uncertainty and by the rounding of the steps, with random signs.
    fn jittered(&self, case: &Case) -> Vec<f64> {
        let mut random = Random::new(0, self.from as u64);
        let rounding = case.roundoff() * (STATE_ROUNDINGS + self.steps()).sqrt();
        let mut moved =
            |value: f64, change: f64| value + change.copysign(random.uniform(-1.0, 1.0));
        if case.form() == Form::Weights {
            let entries = self.start.values.iter().zip(&self.start.errors);
            entries.map(|(&weight, error)| moved(weight, error + rounding * weight.abs())).collect()
        } else {
            // A lost logit has an infinite error, and any move of it will do.
            let entries = self.start.logits.iter().zip(&self.start.logit_errors);
            entries
                .map(|(&value, error)| {
                    moved(value, error.min(1.0) + rounding * (1.0 + value.abs()))
                })
                .collect()
        }
    }
}

/// A comparison under way. `sizes` and `budgets` have an item for each entry of a row and then, where
/// errors along Γ₀ and across it have separate budgets, one for each of those.
struct Trial<'a> {
    case: &'a Case<'a>,
    window: &'a Window,
    rule: Rule,
    predicted: Prediction,
    activated: Activated,
    sizes: Vec<f64>,
    budgets: Vec<f64>,
}

impl<'a> Trial<'a> {
    fn new(case: &'a Case, window: &'a Window, rule: Rule, predicted: Prediction) -> Self {
        let activated = Activated::of(case, &predicted.logits);
        let basic = budget::basic(case, window, rule, &predicted);
        let mut trial = Self {
            case,
            window,
            rule,
            predicted,
            activated,
            sizes: Vec::new(),
            budgets: Vec::new(),
        };
        trial.sizes =
            trial.sizes_of(&slices::difference(&window.end.values, &trial.predicted.values));
        trial.budgets = trial.with_lengths(basic);
        trial
    }

    fn is_split(&self) -> bool {
        self.rule == Rule::StepBudget
            && self.case.form() != Form::Weights
            && self.case.problem.is_invertible()
    }

    /// A small change of a row as a change of its outputs and upper weights.
    fn in_outputs(&self, change: &[f64]) -> Vec<f64> {
        let mut change = change.to_vec();
        if self.case.form() == Form::Logits {
            slices::multiply(&mut change, &self.activated.slopes);
        }
        change
    }

    /// The absolute value of each entry of a change, and the lengths of its two parts if they count.
    fn sizes_of(&self, change: &[f64]) -> Vec<f64> {
        let parts = self.is_split().then(|| self.split(&self.in_outputs(change)));
        change.iter().map(|entry| entry.abs()).chain(parts.into_iter().flatten()).collect()
    }

    /// Bounds of each entry, and their length as the bound of either part.
    fn with_lengths(&self, mut bounds: Vec<f64>) -> Vec<f64> {
        if self.is_split() {
            bounds.extend([slices::norm(&self.in_outputs(&bounds)); 2]);
        }
        bounds
    }

    fn is_exceeded(&self) -> bool {
        !self.sizes.iter().zip(&self.budgets).all(|(size, budget)| size <= budget)
    }

    /// Euler's error bounds the other schemes' as a rule; they are tried only where it does not.
    fn allow_schemes(&mut self, predictor: &mut Predictor) -> Result<(), Obstacle> {
        let basic = self.budgets.clone();
        let mut outcome = Err(Obstacle::NoBudget);
        for scheme in Scheme::all(self.case) {
            if scheme.method != Method::Euler && !self.is_exceeded() {
                break;
            }
            let Ok(other) = self.window.predict(predictor, Some(scheme)) else { continue };
            let change = slices::difference(&other.values, &self.predicted.values);
            let mut errors = self.sizes_of(&change);
            errors[..change.len()].copy_from_slice(&pooled(self.case, self.window, &change));
            for ((budget, basic), error) in self.budgets.iter_mut().zip(&basic).zip(errors) {
                *budget = budget.max(basic + SCHEME_ERRORS * error);
            }
            outcome = Ok(());
        }
        outcome
    }

    /// Adds the rounding of the field, and how much the prediction moves when its start moves by its
    /// own uncertainty.
    fn allow_rounding(&mut self, predictor: &mut Predictor) -> Result<(), Obstacle> {
        let window = self.window;
        let start = window.jittered(self.case);
        let moved = predictor
            .advance(self.rule.scheme(), &start, &window.spans)
            .map_err(|_| window.obstacle(Breakdown::Stalled))?;
        let mut change = slices::difference(&moved.values, &self.predicted.values);
        if self.case.form() == Form::Weights {
            // Each weight's own move is in its budget already. What it does to the others is not.
            slices::add_scaled(
                &mut change,
                &-1.0,
                &slices::difference(&start, &window.start.values),
            );
        }
        let mut extra = pooled(self.case, window, &change);
        slices::scale(&mut extra, SENSITIVITIES);
        // Each step rounds afresh, so over many the errors add as squares.
        let span =
            window.length() / window.steps().max(1.0).sqrt() * predictor.hypothesis.speed.abs();
        slices::add_scaled(&mut extra, &span, &self.velocity_errors());
        let extra = self.with_lengths(extra);
        slices::add_scaled(&mut self.budgets, &1.0, &extra);
        Ok(())
    }

    /// The rounding of the field at the window's start, in each entry of a row.
    fn velocity_errors(&self) -> Vec<f64> {
        let start = &self.window.start;
        if self.case.is_papers() {
            return rounding::velocity_errors(self.case, start);
        }
        let pass = Pass::new(self.case, start, Doubt { roundings: 0.0, allowed: 0.0 });
        self.in_entries(pass.velocity_errors())
    }

    /// A small change of a prediction's start as a change of a row.
    fn in_entries(&self, mut change: Vec<f64>) -> Vec<f64> {
        if self.case.form() == Form::Outputs {
            slices::multiply(&mut change, &self.activated.slopes);
        }
        change
    }

    /// At any later stage of a replay, too, a ReLU may be on in the run and off in ours. Adds the largest
    /// error of the field on the way, and what so large a move of the start does to the other entries.
    fn allow_kinks(&mut self, predictor: &mut Predictor) {
        let Self { case, window, .. } = *self;
        let Some(scheme) = self.rule.scheme() else { return };
        let stages = window.steps() * scheme.method.stages() as f64;
        if case.problem.model().is_smooth() || stages <= 1.0 {
            return;
        }
        let doubt = Doubt { roundings: (STATE_ROUNDINGS + window.steps()).sqrt(), allowed: 0.0 };
        let mut start = predictor.start(&window.start).to_vec();
        let mut errors = vec![0.0; start.len()];
        let mut watch = |values| {
            let own = Pass::new(case, &Row::of(case, values), doubt).velocity_errors();
            slices::update(&mut errors, &own, |most, error| *most = most.max(*error));
        };
        if predictor.advance_watched(Some(scheme), &start, &window.spans, Some(&mut watch)).is_err()
        {
            return;
        }
        let span = window.length() / window.steps().max(1.0).sqrt();
        slices::scale(&mut errors, span * predictor.hypothesis.speed.abs());
        let mut random = Random::new(1, window.from as u64);
        for (entry, error) in start.iter_mut().zip(&errors) {
            *entry += error.copysign(random.uniform(-1.0, 1.0));
        }
        let direct = self.in_entries(errors);
        slices::add_scaled(&mut self.budgets, &1.0, &direct);
        if let Ok(moved) = predictor.advance(Some(scheme), &start, &window.spans) {
            let change = slices::difference(&moved.values, &self.predicted.values);
            slices::add_scaled(&mut self.budgets, &SENSITIVITIES, &pooled(case, window, &change));
        }
    }

    /// An output that was stored as an end of its range and comes back does so at a time that the file has lost.
    fn leaves_saturation(&self) -> bool {
        let start = &self.window.start;
        let returns = |entry: usize| {
            start.logit_errors[entry].is_infinite()
                && (self.predicted.values[entry] - start.values[entry]).abs()
                    > start.errors[entry] + REPLAY
        };
        self.case.form() == Form::Outputs && (0..self.case.problem.layer_size()).any(returns)
    }

    fn ratios(&self, sizes: &[f64]) -> Vec<f64> {
        sizes.iter().zip(&self.budgets).map(|(size, budget)| size / budget).collect()
    }

    fn effects(&self, predictor: &mut Predictor) -> [Effect; 2] {
        let Ok(terms) = predictor.terms(&self.predicted) else { return Default::default() };
        terms.map(|term| Effect {
            power: self.window.length()
                * slices::max_norm(&self.ratios(&self.sizes_of(&term.values))),
            speed: term.fastest,
        })
    }

    fn conclude(self, effects: [Effect; 2]) -> Comparison {
        let entries = self.predicted.values.len();
        let ratios = self.ratios(&self.sizes);
        let worst = slices::place_of_largest(&ratios);
        let output_error = if self.is_split() {
            self.sizes[entries + slices::place_of_largest(&ratios[entries..])]
        } else {
            slices::max_distance(
                &Activated::of(self.case, &self.window.end.logits).outputs,
                &self.activated.outputs,
            )
        };
        // A move toward the prediction first has the present mismatch to undo.
        let reach = |(size, budget): (&f64, &f64)| budget + size.min(*budget);
        Comparison {
            size: self.sizes[worst],
            budget: self.budgets[worst],
            resolution: slices::largest(
                self.sizes.iter().zip(&self.budgets).take(entries).map(reach),
            ),
            entry: slices::place_of_largest(&ratios[..entries]),
            output_error,
            motion: if self.case.settings.solver().is_some() { self.motion() } else { 0.0 },
            effects,
        }
    }

    fn motion(&self) -> f64 {
        let change = slices::difference(&self.predicted.values, &self.window.start.values);
        slices::max_norm(&self.ratios(&self.sizes_of(&change)))
    }

    /// The lengths of a change of outputs along the range of W Dᵀ, with the upper weights, and across it.
    /// A coarse step errs mostly along it, and would hide a wrong k, which acts across it.
    fn split(&self, change: &[f64]) -> [f64; 2] {
        let mut along = change.to_vec();
        if self.case.can_leave_manifold() {
            let basis = &self.case.problem.subspace().basis;
            let samples = basis.samples();
            let tail = self.case.problem.model().activation(0).tail();
            let mut solver = Guarded::default();
            let mut coordinates = vec![0.0; basis.rows()];
            let units =
                self.predicted.logits.chunks(samples).zip(self.activated.slopes.chunks(samples));
            for ((logits, slopes), along) in units.zip(along.chunks_mut(samples)) {
                let in_logits = |(change, &slope): (&f64, &f64)| {
                    if slope > LEAST_SLOPE { change / slope } else { 0.0 }
                };
                let values: Vec<f64> = along.iter().zip(slopes).map(in_logits).collect();
                let unit = Unit { logits, slopes, tail, values: &values };
                if basis.rows() > 0 && solver.solve(basis, &unit, &mut coordinates).is_some() {
                    basis.combine(View::of_row(&coordinates), along, Write::Set);
                    slices::multiply(along, slopes);
                }
            }
        }
        [slices::norm(&along), slices::norm(&slices::difference(change, &along))]
    }
}
