//! One softmax regression's cost Σ p (ln Σ e^z - z) + (λ/2)|θ|² and its derivatives, in doubles or intervals.

use super::classes::Classes;
use crate::dynamics::Problem;
use crate::math::linalg::{linear, slices};
use crate::math::matrix::{Matrix, Part, View, Write};
use crate::math::number::{Real, Sigmoid};

/// The weights are those of the free classes, one class after another.
pub struct Objective<'a, T> {
    /// A row for each feature.
    pub features: &'a Matrix<T>,
    pub free: usize,
    pub decay: T,
    /// A row for each class, times the factor of the mean.
    targets: Matrix<T>,
    /// Their sum on each sample.
    totals: Vec<T>,
}

/// The cost at some weights.
pub struct Evaluation<T> {
    pub cost: T,
    pub gradient: Vec<T>,
    /// The softmax, with a row for each class.
    shares: Matrix<T>,
}

fn number<T: Real<Context = ()>>(value: f64) -> T {
    T::from_f64(value, &())
}

impl<'a, T: Real<Context = ()> + Sigmoid> Objective<'a, T> {
    pub fn new(problem: &Problem, features: &'a Matrix<T>, classes: &Classes) -> Self {
        let model = problem.model();
        let samples = features.cols();
        let factors = model.loss().factors(model.averaging(), samples, model.shape().outputs());
        let factor = T::from_ratio(&factors.cost, &());
        let targets = Matrix::from_fn(classes.targets.len(), samples, |class, sample| {
            T::from_ratio(&classes.targets[class][sample], &()) * &factor
        });
        let total = |sample| {
            (0..targets.rows()).fold(number(0.0), |sum: T, class| sum + &targets[(class, sample)])
        };
        Self {
            features,
            free: classes.outputs.len(),
            decay: T::from_ratio(&model.exact_decay(), &()),
            totals: (0..samples).map(total).collect(),
            targets,
        }
    }

    /// The number of weights.
    pub fn size(&self) -> usize {
        self.free * self.features.rows()
    }

    /// A row for each class.
    pub fn logits(&self, weights: &[f64]) -> Matrix<T> {
        let inputs = self.features.rows();
        let all = Matrix::from_fn(self.targets.rows(), inputs, |class, input| {
            number(if class < self.free { weights[class * inputs + input] } else { 0.0 })
        });
        linear::product(all.view(), self.features.view(), &())
    }

    pub fn at(&self, weights: &[f64]) -> Evaluation<T> {
        let logits = self.logits(weights);
        let mut shares = logits.clone();
        let mut log_sums = self.totals.clone();
        T::softmax_columns(logits.view(), shares.values_mut(), &mut log_sums);
        let weights: Vec<T> = weights.iter().map(|&weight| number(weight)).collect();
        let mut gradient: Vec<T> = weights.iter().map(|own| own.clone() * &self.decay).collect();
        let mut cost = number::<T>(0.0);
        slices::add_dot(&mut cost, &gradient, &weights);
        cost = cost * &number(0.5);
        let mut misses = log_sums.clone();
        for class in 0..logits.rows() {
            slices::assign(&mut misses, &log_sums, logits.row(class), |sum, z| sum.clone() - z);
            slices::add_dot(&mut cost, self.targets.row(class), &misses);
        }
        let residuals = Matrix::from_fn(self.free, logits.cols(), |class, sample| {
            shares[(class, sample)].clone() * &self.totals[sample] - &self.targets[(class, sample)]
        });
        let pulled = inner(residuals.view(), self.features.view(), Part::Whole);
        slices::update(&mut gradient, pulled.values(), |own, rest| *own = rest.clone() + own);
        Evaluation { cost, gradient, shares }
    }

    /// Σ P (diag s - s sᵀ) ⊗ a aᵀ + λ I, for each sample's total P, shares s and features a.
    pub fn hessian(&self, at: &Evaluation<T>) -> Matrix<T> {
        let inputs = self.features.rows();
        let mut hessian = Matrix::filled(self.size(), self.size(), number::<T>(0.0));
        let mut curvatures = self.totals.clone();
        let mut weighted = self.features.clone();
        for (one, other) in (0..self.free).flat_map(|one| (0..=one).map(move |other| (one, other)))
        {
            let same = number::<T>(f64::from(one == other));
            let curvature = |s: &T, t: &T| (same.clone() - t) * s;
            slices::assign(&mut curvatures, at.shares.row(one), at.shares.row(other), curvature);
            slices::multiply(&mut curvatures, &self.totals);
            for input in 0..inputs {
                let row = self.features.row(input);
                slices::assign(weighted.row_mut(input), row, &curvatures, |a, c| a.clone() * c);
            }
            let block = inner(weighted.view(), self.features.view(), Part::Upper);
            for (j, k) in (0..inputs).flat_map(|j| (0..inputs).map(move |k| (j, k))) {
                let entry = &block[(j.min(k), j.max(k))];
                hessian[(one * inputs + j, other * inputs + k)] = entry.clone();
                hessian[(other * inputs + k, one * inputs + j)] = entry.clone();
            }
        }
        (0..self.size()).for_each(|j| hessian[(j, j)] = self.decay.clone() + &hessian[(j, j)]);
        hessian
    }
}

/// `left` · `right`ᵀ.
pub fn inner<T: Real<Context = ()>>(left: View<T>, right: View<T>, part: Part) -> Matrix<T> {
    let mut product = Matrix::filled(left.rows, right.rows, number::<T>(0.0));
    T::inner(product.view_mut(), left, right, Write::Set, part);
    product
}
