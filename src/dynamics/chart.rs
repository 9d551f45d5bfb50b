//! The field as a system to integrate, in the variables of one chart.

use super::{Position, VectorField};
use crate::math::linalg::slices;
use crate::math::number::{Real, Sigmoid};
use crate::math::ode::{self, Breakdown, System};

/// The variables that an integrator steps.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    serde::Serialize,
    strum::IntoStaticStr,
    strum::EnumMessage,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "lowercase")]
pub enum Chart {
    /// The paper's M, where the integrals drift and a step can leave their range
    Outputs,
    /// z = logit M, where the integrals are linear and every Runge-Kutta method keeps them
    Logits,
    /// The weights X, with z = DᵀX + ζ and ζ decaying exactly
    Split,
}

impl Chart {
    /// Every chart.
    pub const ALL: [Self; 3] = [Self::Outputs, Self::Logits, Self::Split];
}

/// The finite ends of the range of the first layer's outputs.
struct OutputRange<T> {
    low: Option<T>,
    high: Option<T>,
}

/// A [`VectorField`] in a [`Chart`].
///
/// A [`Position`] enters and leaves it, and time starts at 0 on entry.
pub struct Flow<T: Real + Sigmoid = f64> {
    field: VectorField<T>,
    chart: Chart,
    range: OutputRange<T>,
    /// The first layer's weights on entry.
    first_weights: Vec<T>,
    /// ζ(0), and room for ζ(t), in the split chart.
    offset: Vec<T>,
    decayed: Vec<T>,
    /// For each feature, a weight so small that all of them together move no logit by more than 1.
    weight_scales: Vec<f64>,
}

impl<T: Real + Sigmoid> Flow<T> {
    /// The field in this chart.
    pub fn new(mut field: VectorField<T>, chart: Chart, context: &T::Context) -> Self {
        let split = chart == Chart::Split;
        let offset = vec![T::from_integer(0, context); if split { field.layer_size() } else { 0 }];
        let features = &field.network().samples().features;
        let size = |row| slices::largest(features.row(row).map(|x| x.to_f64().abs()));
        let scale = |row| (size(row) * features.rows() as f64).recip();
        let weight_scales = (0..if split { features.rows() } else { 0 }).map(scale).collect();
        let range = field.activation().range();
        let end = |end: f64| end.is_finite().then(|| T::from_f64(end, context));
        Self {
            range: OutputRange { low: end(range.start), high: end(range.end) },
            first_weights: vec![T::from_integer(0, context); field.first_weights()],
            field,
            chart,
            decayed: offset.clone(),
            offset,
            weight_scales,
        }
    }

    /// The field.
    pub fn field(&mut self) -> &mut VectorField<T> {
        &mut self.field
    }

    /// The chart's variables for a position.
    pub fn enter(&mut self, position: &Position<T>) -> Result<Vec<T>, Breakdown> {
        let (logits, upper) = position.values.split_at(self.field.layer_size());
        self.first_weights.clone_from_slice(&position.first_weights);
        let mut variables = position.values.clone();
        match self.chart {
            Chart::Logits => {}
            Chart::Outputs => {
                self.field.activation().apply(
                    logits,
                    &mut variables[..logits.len()],
                    &mut logits.to_vec(),
                );
            }
            Chart::Split => {
                variables = [&position.first_weights, upper].concat();
                self.set_offset(logits, &variables);
                variables.extend(self.field.coordinates(&self.offset)?);
                self.set_offset(logits, &variables);
            }
        }
        self.admit(&variables).map(|()| variables)
    }

    /// ζ(0) = z - DᵀX - Qᵀu.
    fn set_offset(&mut self, logits: &[T], variables: &[T]) {
        self.offset.iter_mut().for_each(T::clear);
        self.field.add_logits(variables, &mut self.offset);
        slices::update(&mut self.offset, logits, |fitted, logit| *fitted = logit.clone() - fitted);
    }

    /// The position that the chart's variables stand for at this time.
    pub fn leave(&mut self, time: &T, variables: &[T]) -> Position<T> {
        let size = self.field.layer_size();
        if self.chart == Chart::Split {
            let offset = offset_at(&self.field, time, &self.offset, &mut self.decayed);
            let (first, upper) =
                variables[..self.field.weights()].split_at(self.first_weights.len());
            let mut values = [offset, upper].concat();
            self.field.add_logits(variables, &mut values[..size]);
            return Position { values, first_weights: first.into() };
        }
        let mut values = variables.to_vec();
        if self.chart == Chart::Outputs {
            self.field.activation().invert(&variables[..size], &mut values[..size]);
        }
        Position { values, first_weights: self.first_weights.clone() }
    }

    fn inside_range(&self, state: &[T]) -> Result<(), Breakdown> {
        let outputs = &state[..self.field.layer_size()];
        let is_below = |low: &T, high: &T| (high.clone() - low).is_positive();
        // The ends are chosen outside the loop, which then runs on SIMD.
        let outside = match (self.range.low.clone(), self.range.high.clone()) {
            (Some(low), Some(high)) => slices::first_failing(outputs, move |output| {
                is_below(&low, output) & is_below(output, &high)
            }),
            (Some(low), None) => {
                slices::first_failing(outputs, move |output| is_below(&low, output))
            }
            (None, Some(high)) => {
                slices::first_failing(outputs, move |output| is_below(output, &high))
            }
            (None, None) => None,
        };
        outside.map_or(Ok(()), |index| Err(Breakdown::Outside(index)))
    }
}

/// ζ(t) = ζ(0) e^(-(k + λ)t).
fn offset_at<'a, T: Real + Sigmoid>(
    field: &VectorField<T>,
    time: &T,
    first: &'a [T],
    room: &'a mut [T],
) -> &'a [T] {
    let Some(rate) = field.total_rate() else { return first };
    let factor = (-(rate * time)).exp();
    slices::update(room, first, |now, start| *now = factor.clone() * start);
    room
}

impl<T: Real + Sigmoid> System<T> for Flow<T> {
    #[inline]
    fn velocity(&mut self, time: &T, state: &[T], out: &mut [T]) -> Result<(), Breakdown> {
        match self.chart {
            Chart::Logits => self.field.in_logits(state, out),
            Chart::Outputs => {
                // Without dissipation the field is polynomial in M, and a stage may lie outside.
                if self.field.needs_logits() {
                    self.inside_range(state)?;
                }
                self.field.in_outputs(state, out)
            }
            Chart::Split => {
                let offset = offset_at(&self.field, time, &self.offset, &mut self.decayed);
                self.field.in_weights(state, offset, out)
            }
        }
    }

    /// In the split chart the fit is of ζ, which has decayed before a step is long beside 1/k.
    fn stiff_part(&mut self, time: &T, state: &[T], out: &mut [T]) -> Result<(), Breakdown> {
        if self.chart != Chart::Split {
            return self.velocity(time, state, out);
        }
        let offset = offset_at(&self.field, time, &self.offset, &mut self.decayed);
        self.field.in_weights_unfitted(state, offset, out);
        Ok(())
    }

    #[inline]
    fn admit(&self, state: &[T]) -> Result<(), Breakdown> {
        ode::finite(state)?;
        if self.chart == Chart::Outputs { self.inside_range(state) } else { Ok(()) }
    }

    /// In every chart, what changes a logit by about 1.
    #[inline(always)]
    fn scale(&self, index: usize, value: f64) -> f64 {
        match self.chart {
            Chart::Outputs if index < self.field.layer_size() => {
                self.field.activation().slope_at(&value)
            }
            Chart::Split if index < self.field.first_weights() => {
                self.weight_scales[index % self.weight_scales.len()] + value.abs()
            }
            _ => 1.0 + value.abs(),
        }
    }
}
