//! The numbers of the paper's example, each in doubles and as an enclosure.

use super::printed::{BITS, Figure, Printing, Quantity, printed_start};
use super::runs::{Flight, Overfly, PathPoint, backpropagation, outputs_at};
use crate::base::error::Result;
use crate::dynamics::Problem;
use crate::jobs::minima::CriticalPoint;
use crate::jobs::verdict::Verdict;
use crate::math::number::{IntervalMp, Real, Ring, Sigmoid};

const BACKPROPAGATION_STEPS: usize = 1000;
/// Enough to narrow a cell of the grid to neighbouring doubles.
const BISECTIONS: usize = 60;

/// The numbers of section 5.
#[derive(Clone, Debug)]
pub struct Figures {
    /// One for each [`Quantity`].
    pub all: Vec<Figure>,
    /// Which point (5.3) prints.
    pub start: PrintedStart,
    /// The runs from x = 3.
    pub paths: Paths,
}

/// The paper's two runs, in doubles.
#[derive(Clone, Debug)]
pub struct Paths {
    /// x at each step of backpropagation.
    pub backpropagation: Vec<f64>,
    /// Some points of overfly, with the first and the last.
    pub overfly: Vec<PathPoint>,
}

/// The printed M(0) of (5.3), against the two points that it might be.
#[derive(Clone, Debug)]
pub struct PrintedStart {
    /// Whether it is Φ(x_A) rounded.
    pub rounds_local_minimum: bool,
    /// Whether it is Φ(3) rounded, as the paper says.
    pub rounds_three: bool,
    /// Φ(3).
    pub outputs_at_three: Vec<f64>,
}

impl PrintedStart {
    fn of(problem: &Problem, x_a: &IntervalMp) -> Self {
        let rounds = |outputs: &[IntervalMp]| {
            outputs
                .iter()
                .zip(printed_start())
                .all(|(output, printed)| Printing::of(output, &printed).rounds())
        };
        let at_three = outputs_at(problem, &IntervalMp::from_integer(3, &BITS), &BITS);
        Self {
            rounds_local_minimum: rounds(&outputs_at(problem, x_a, &BITS)),
            rounds_three: rounds(&at_three),
            outputs_at_three: at_three.iter().map(Real::to_f64).collect(),
        }
    }

    /// Proved if it is Φ(x_A) and not Φ(3), and else failed.
    pub fn verdict(&self) -> Verdict {
        if self.rounds_local_minimum && !self.rounds_three {
            Verdict::Proved
        } else {
            Verdict::Failed
        }
    }
}

/// The zeros of E' in [-64, 64], by bisection in `f64` from a grid: a witness apart from the prover.
pub fn roots(problem: &Problem) -> Vec<f64> {
    let mut network = problem.network();
    let mut falls = |x: f64| {
        let mut descent = [0.0];
        network.descend(&[x], &mut descent);
        descent[0] > 0.0
    };
    let bisect = |cell: i32| {
        let mut low = f64::from(cell) / 4.0;
        let mut high = f64::from(cell + 1) / 4.0;
        let before = falls(low);
        (before != falls(high)).then(|| {
            for _ in 0..BISECTIONS {
                let middle = 0.5 * (low + high);
                *if falls(middle) == before { &mut low } else { &mut high } = middle;
            }
            low
        })
    };
    (-256..256).filter_map(bisect).collect()
}

/// The paper's three runs.
struct Runs<T> {
    descent: Vec<T>,
    from_three: Flight<T>,
    from_print: Flight<T>,
}

impl<T: Real + Sigmoid> Runs<T> {
    fn of(problem: &Problem, context: &T::Context) -> Result<Self> {
        let three = T::from_integer(3, context);
        let printed = printed_start().iter().map(|value| T::from_ratio(value, context)).collect();
        let fly = |start: Vec<T>| Overfly::of_paper().fly(problem, start, context);
        let (from_three, from_print) =
            rayon::join(|| fly(outputs_at(problem, &three, context)), || fly(printed));
        let descent = backpropagation(problem, three, BACKPROPAGATION_STEPS, context);
        Ok(Self { descent, from_three: from_three?, from_print: from_print? })
    }
}

/// A minimum, as bisection and as the prover found it.
pub struct Minimum<'a> {
    pub x: f64,
    pub proved: &'a CriticalPoint,
}

impl Figures {
    pub(super) fn of(problem: &Problem, a: &Minimum, b: &Minimum) -> Result<Self> {
        let quick = Runs::<f64>::of(problem, &())?;
        let exact = Runs::<IntervalMp>::of(problem, &BITS)?;
        let cost = |x: f64| problem.network().cost_at(&[x]);
        let exact_cost = |x: &IntervalMp| {
            problem.network_over::<IntervalMp>(&BITS).cost_at(std::slice::from_ref(x))
        };
        let figure = |quantity, value, enclosure| Figure { quantity, value, enclosure };
        let exact_a = a.proved.x[0].to_interval(BITS);
        let start = PrintedStart::of(problem, &exact_a);
        let descended = quick.descent[BACKPROPAGATION_STEPS];
        let exact_descended = &exact.descent[BACKPROPAGATION_STEPS];
        let landed = quick.from_three.end;
        let exact_landed = &exact.from_three.end;
        let all = vec![
            figure(Quantity::LocalMinimum, a.x, exact_a),
            figure(Quantity::LocalCost, cost(a.x), a.proved.cost.to_interval(BITS)),
            figure(Quantity::GlobalMinimum, b.x, b.proved.x[0].to_interval(BITS)),
            figure(Quantity::GlobalCost, cost(b.x), b.proved.cost.to_interval(BITS)),
            figure(Quantity::BackpropagationEnd, descended, exact_descended.clone()),
            figure(Quantity::BackpropagationCost, cost(descended), exact_cost(exact_descended)),
            figure(Quantity::OverflyEnd, landed, exact_landed.clone()),
            figure(Quantity::OverflyCost, cost(landed), exact_cost(exact_landed)),
            figure(Quantity::PrintedStartEnd, quick.from_print.end, exact.from_print.end),
        ];
        let paths = Paths { backpropagation: quick.descent, overfly: quick.from_three.path };
        Ok(Self { all, start, paths })
    }

    /// The figure of this quantity.
    ///
    /// # Panics
    /// If it was removed from [`Self::all`].
    pub fn get(&self, quantity: Quantity) -> &Figure {
        self.all
            .iter()
            .find(|figure| figure.quantity == quantity)
            .expect("each quantity has a figure")
    }

    /// Failed if any figure or the printed start is, and else passed.
    pub fn verdict(&self) -> Verdict {
        Verdict::overall(self.all.iter().map(Figure::verdict).chain([self.start.verdict()]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_printed_start_is_not_that_of_another_weight() {
        let problem = crate::paper::problem().unwrap();
        let verdict =
            |x: f64| PrintedStart::of(&problem, &IntervalMp::from_f64(x, &BITS)).verdict();
        assert_eq!(
            [2.51046, 3.0, 6.0679].map(verdict),
            [Verdict::Proved, Verdict::Failed, Verdict::Failed]
        );
    }
}
