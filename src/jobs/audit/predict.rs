//! Where a row should go: under the true flow or a scheme, for the right field or a mistaken one.

use super::row::{Activated, Row};
use super::{Case, Scheme};
use crate::dynamics::Form;
use crate::dynamics::{Chart, Flow, VectorField};
use crate::math::least_squares::{Fit, Guarded, Unit};
use crate::math::linalg::{Tiled, slices};
use crate::math::matrix::View;
use crate::math::ode::{self, Adaptive, Breakdown, Fixed, Method, Stepper, System};
use std::collections::HashMap;

/// Multiplications, about twenty seconds' worth, that the true flow may take over all windows.
const REFERENCE_WORK: f64 = 4e11;
/// The fewest and the most steps of the true flow that this allows one window.
const REFERENCE_STEPS: [f64; 2] = [200.0, 2e5];
/// The most with ReLU: enough to cross a hundred kinks. Sliding along one would use up any number.
const KINKED_STEPS: u64 = 5000;
/// The error of a step of the true flow: beside a declared step, whose own error is far larger, and
/// else as a share of the tolerance, between what doubles can reach and what still shows a cause.
const STEP_ACCURACY: f64 = 1e-11;
const TOLERANCE_SHARE: f64 = 1e-3;
const FINEST_ACCURACY: f64 = 1e-14;
const COARSEST_ACCURACY: f64 = 1e-8;
/// What one evaluation costs beyond its arithmetic.
const OVERHEAD: usize = 5000;
/// A step that a run held in `f32` differs from the declared one by this share at most.
const SINGLE_STEP: f64 = f32::EPSILON as f64;
/// Times that are this share of a step from a whole number of steps are on it.
const ON_STEP: f64 = 1e-9;

/// A known way to get the field wrong.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mistake {
    CrossEntropy,
    Unweighted,
    NoFit,
}

/// The field that a run is supposed to follow.
#[derive(Clone, Debug)]
pub struct Hypothesis {
    pub mistake: Option<Mistake>,
    pub k: f64,
    /// The factor on the gradient term.
    pub speed: f64,
    /// The entries of a row that stand still.
    pub frozen: Vec<usize>,
}

impl Hypothesis {
    pub fn declared(case: &Case) -> Self {
        Self { mistake: None, k: case.rate(), speed: 1.0, frozen: Vec::new() }
    }
}

/// The orthogonal projection on the basis. It keeps the decay law, but it is not (2.23).
pub struct Unweighted;

impl Fit<f64> for Unweighted {
    fn solve(
        &mut self,
        basis: &Tiled<f64>,
        unit: &Unit<f64>,
        coordinates: &mut [f64],
    ) -> Option<()> {
        basis.inner(View::of_row(unit.values), coordinates);
        Some(())
    }
}

struct NoFit;

impl Fit<f64> for NoFit {
    fn solve(&mut self, _: &Tiled<f64>, _: &Unit<f64>, coordinates: &mut [f64]) -> Option<()> {
        coordinates.fill(0.0);
        Some(())
    }
}

/// The time between two rows: whole steps, and then what is left.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub steps: u64,
    step: f64,
    pub rest: f64,
    /// The step that the rest is interpolated in, if it is not a step of its own.
    pub within: Option<f64>,
    /// How far this may be from the time that the run took.
    pub error: f64,
}

impl Span {
    pub fn between(case: &Case, from: usize, to: usize) -> Self {
        let length = case.time(to) - case.time(from);
        let error = case.trajectory.time_error(from) + case.trajectory.time_error(to);
        let Some(step) = case.settings.step else {
            return Self { steps: 1, step: length, rest: 0.0, within: None, error };
        };
        let whole = (length / step).round();
        let off = (length - whole * step).abs();
        // A clock that adds up its steps rounds once in each.
        let rounding = (2.0 + whole) * error + ON_STEP * step;
        if off <= rounding {
            Self { steps: whole as u64, step, rest: 0.0, within: None, error: 0.0 }
        } else if off <= rounding + SINGLE_STEP * length {
            // The run may have taken either step, the declared one or the clock's.
            Self { steps: whole as u64, step, rest: 0.0, within: None, error: off }
        } else {
            Self { steps: (length / step) as u64, step, rest: length % step, within: None, error }
        }
    }

    /// The same, with the rest interpolated. A run's last step is cut short to end on its last row.
    pub fn interpolated(case: &Case, from: usize, to: usize) -> Self {
        let span = Self::between(case, from, to);
        let left = case.time(case.trajectory.times().len() - 1) - case.time(to);
        Self { within: (span.rest > 0.0).then(|| span.step.min(span.rest + left)), ..span }
    }

    pub fn length(&self) -> f64 {
        self.steps as f64 * self.step + self.rest
    }
}

/// A flow under a hypothesis. For another speed, time is stretched and k is shrunk to match.
struct Altered<'a, 'w> {
    flow: &'a mut Flow,
    hypothesis: &'a Hypothesis,
    case: &'a Case<'a>,
    watch: Watch<'w>,
}

/// Is shown each state at which the field is evaluated, in the file's variables.
pub type Watch<'w> = Option<&'w mut dyn FnMut(Vec<f64>)>;

impl System<f64> for Altered<'_, '_> {
    fn velocity(&mut self, time: &f64, state: &[f64], out: &mut [f64]) -> Result<(), Breakdown> {
        let speed = self.hypothesis.speed;
        if let Some(watch) = &mut self.watch {
            watch(Prediction::of(self.case, self.flow, time * speed, state.into()).values);
        }
        self.flow.velocity(&(time * speed), state, out)?;
        if speed != 1.0 {
            slices::scale(out, speed);
        }
        self.hypothesis.frozen.iter().for_each(|&entry| out[entry] = 0.0);
        Ok(())
    }

    fn admit(&self, state: &[f64]) -> Result<(), Breakdown> {
        self.flow.admit(state)
    }

    fn scale(&self, index: usize, value: f64) -> f64 {
        self.flow.scale(index, value)
    }
}

/// A state, in the file's variables and as logits. Both end with the upper weights.
pub struct Prediction {
    pub values: Vec<f64>,
    pub logits: Vec<f64>,
}

impl Prediction {
    fn of(case: &Case, flow: &mut Flow, time: f64, variables: Vec<f64>) -> Self {
        let logits = flow.leave(&time, &variables).values;
        let values = match case.form() {
            Form::Weights => variables,
            Form::Logits => logits.clone(),
            Form::Outputs => Activated::of(case, &logits).outputs,
        };
        Self { values, logits }
    }
}

/// One term of the field at a state.
pub struct Velocity {
    /// In the file's variables.
    pub values: Vec<f64>,
    /// The largest speed of a logit or an upper weight.
    pub fastest: f64,
}

/// Integrators and flows for one thread, each made when it is first needed.
pub struct Predictor<'a> {
    pub case: &'a Case<'a>,
    /// Its mistake must stay as it is once a prediction has been made.
    pub hypothesis: Hypothesis,
    flows: HashMap<Chart, Flow>,
    /// By method, and by the number of variables.
    steppers: HashMap<(Method, usize), Stepper<f64>>,
    adaptive: Option<Adaptive>,
}

/// The error allowed in a step of the true flow, far below what a run is held to.
pub fn accuracy(case: &Case) -> f64 {
    match case.settings.step {
        Some(_) => STEP_ACCURACY,
        None => {
            let solver = case.settings.solver().map(|solver| solver.rtol + solver.atol);
            let tolerance = solver.unwrap_or(case.settings.tolerance);
            (TOLERANCE_SHARE * tolerance).clamp(FINEST_ACCURACY, COARSEST_ACCURACY)
        }
    }
}

/// The time of one evaluation of the field at this rate, in multiplications.
pub fn evaluation_work(case: &Case, k: f64) -> usize {
    case.problem.work(k != 0.0) + OVERHEAD
}

impl<'a> Predictor<'a> {
    pub fn new(case: &'a Case, hypothesis: Hypothesis) -> Self {
        Self { case, hypothesis, flows: HashMap::new(), steppers: HashMap::new(), adaptive: None }
    }

    fn new_flow(&self, chart: Chart) -> Flow {
        let mistake = self.hypothesis.mistake;
        let solver = || -> Box<dyn Fit<f64>> {
            match mistake {
                Some(Mistake::Unweighted) => Box::new(Unweighted),
                Some(Mistake::NoFit) => Box::new(NoFit),
                _ => Box::new(Guarded::default()),
            }
        };
        let problem = self.case.problem;
        let mut field = if self.case.can_leave_manifold() {
            problem.field_with(solver)
        } else {
            VectorField::new(problem.network(), &())
        };
        if mistake == Some(Mistake::CrossEntropy) {
            field.use_cross_entropy();
        }
        Flow::new(field, chart, &())
    }

    fn with_flow<R>(&mut self, chart: Chart, work: impl FnOnce(&mut Self, &mut Flow) -> R) -> R {
        let mut flow = self.flows.remove(&chart).unwrap_or_else(|| self.new_flow(chart));
        let Hypothesis { k, speed, .. } = self.hypothesis;
        flow.field().set_rate((k != 0.0).then_some(k / speed));
        let outcome = work(self, &mut flow);
        self.flows.insert(chart, flow);
        outcome
    }

    /// The numbers of a row that a prediction starts from: its weights, or else its logits.
    pub fn start<'r>(&self, row: &'r Row) -> &'r [f64] {
        if self.case.form() == Form::Weights { &row.values } else { &row.logits }
    }

    /// The state after these spans from a [`Self::start`], by a scheme or else by the true flow.
    pub fn advance(
        &mut self,
        scheme: Option<Scheme>,
        start: &[f64],
        spans: &[Span],
    ) -> Result<Prediction, Breakdown> {
        self.advance_watched(scheme, start, spans, None)
    }

    /// The same, with someone to watch a scheme's stages.
    pub fn advance_watched(
        &mut self,
        scheme: Option<Scheme>,
        start: &[f64],
        spans: &[Span],
        watch: Watch,
    ) -> Result<Prediction, Breakdown> {
        let form = self.case.form();
        let chart = match form {
            Form::Weights => Chart::Split,
            _ => scheme.map_or(Chart::Logits, |scheme| scheme.chart),
        };
        self.with_flow(chart, |predictor, flow| {
            // Weights are the split chart's variables as they stand, with nothing off Γ₀.
            let mut variables = if form == Form::Weights {
                start.to_vec()
            } else if chart == Chart::Split {
                flow.enter(&predictor.case.problem.decaying_position(start.into()))?
            } else {
                flow.enter(&predictor.case.problem.position_of_logits(start.into()))?
            };
            let time = spans.iter().map(Span::length).sum();
            match scheme {
                Some(scheme) => {
                    predictor.replay(flow, scheme.method, &mut variables, spans, watch)?
                }
                None => predictor.follow(flow, &mut variables, time)?,
            }
            Ok(Prediction::of(predictor.case, flow, time * predictor.hypothesis.speed, variables))
        })
    }

    /// Takes the scheme's steps.
    fn replay(
        &mut self,
        flow: &mut Flow,
        method: Method,
        variables: &mut [f64],
        spans: &[Span],
        watch: Watch,
    ) -> Result<(), Breakdown> {
        let mut system = Altered { flow, hypothesis: &self.hypothesis, case: self.case, watch };
        let size = variables.len();
        let stepper =
            self.steppers.entry((method, size)).or_insert_with(|| Stepper::new(method, size, &()));
        let steps = spans.iter().flat_map(|span| {
            std::iter::repeat_n(span.step, span.steps as usize)
                .chain(span.within.is_none().then_some(span.rest))
        });
        let steps = ode::listed_steps(steps.filter(|step| *step > 0.0));
        ode::integrate(Fixed { stepper, steps }, &mut system, variables)?;
        if let [span @ Span { within: Some(step), .. }] = spans {
            let mut end = variables.to_vec();
            stepper.step(&mut system, &(span.length() - span.rest), step, &mut end)?;
            let change = slices::difference(&end, variables);
            slices::add_scaled(variables, &(span.rest / step), &change);
        }
        Ok(())
    }

    /// Follows the true flow for this time.
    fn follow(
        &mut self,
        flow: &mut Flow,
        variables: &mut [f64],
        time: f64,
    ) -> Result<(), Breakdown> {
        let case = self.case;
        let step_work = Method::Adaptive.stages() * evaluation_work(case, self.hypothesis.k);
        let affordable = REFERENCE_WORK / (step_work * case.trajectory.times().len()) as f64;
        let steps = affordable.clamp(REFERENCE_STEPS[0], REFERENCE_STEPS[1]) as u64;
        let is_smooth = case.problem.model().is_smooth();
        let steps = if is_smooth { steps } else { steps.min(KINKED_STEPS) };
        let method = if is_smooth { Method::Auto } else { Method::Adaptive };
        let adaptive = self
            .adaptive
            .get_or_insert_with(|| Adaptive::of(method, variables.len(), accuracy(case), steps));
        ode::integrate(
            ode::until(adaptive, time),
            &mut Altered { flow, hypothesis: &self.hypothesis, case, watch: None },
            variables,
        )
    }

    /// The gradient term and the dissipation term at a state. Weight decay is a part of the first.
    pub fn terms(&mut self, at: &Prediction) -> Result<[Velocity; 2], Breakdown> {
        let case = self.case;
        let logits = &at.logits[..];
        let form = case.form();
        self.with_flow(Chart::Logits, |_, flow| {
            let mut whole = logits.to_vec();
            flow.velocity(&0.0, logits, &mut whole)?;
            flow.field().set_rate(None);
            let mut gradient = logits.to_vec();
            flow.velocity(&0.0, logits, &mut gradient)?;
            let dissipation = slices::difference(&whole, &gradient);
            let mut terms = [gradient, dissipation]
                .map(|values| Velocity { fastest: slices::max_norm(&values), values });
            match form {
                Form::Logits => {}
                Form::Outputs => terms.iter_mut().for_each(|term| {
                    slices::multiply(&mut term.values, flow.field().last_slopes())
                }),
                Form::Weights => {
                    terms[0].values = flow.field().last_descent().to_vec();
                    let first = &at.values[..case.layout().first_size()];
                    slices::add_scaled(&mut terms[0].values, &-case.decay(), first);
                    terms[1].values = vec![0.0; terms[0].values.len()];
                }
            }
            Ok(terms)
        })
    }
}
