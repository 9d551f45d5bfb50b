//! Linear systems over any field, solved in place.

use super::slices;
use crate::math::matrix::{Matrix, View, ViewMut, Write};
use crate::math::number::{Field, Ring};

/// The product of two matrices.
pub fn product<T: Ring>(left: View<T>, right: View<T>, context: &T::Context) -> Matrix<T> {
    let mut out = Matrix::filled(left.rows, right.cols, T::from_integer(0, context));
    T::combine(out.view_mut(), left, right, Write::Set);
    out
}

/// Turns the symmetric [A | B], given by its upper triangle, into [U | C], where A = Uᵀ diag(U)⁻¹ U.
///
/// Leaves 1 / Uᵢᵢ in `inverses`. `None` if a pivot has no inverse; there is no pivoting.
pub fn factor_symmetric<T: Field>(system: &mut Matrix<T>, inverses: &mut [T]) -> Option<()> {
    let cols = system.cols();
    for i in 0..system.rows() {
        let (done, rest) = system.values_mut().split_at_mut(i * cols);
        // The unused lower triangle holds the multipliers.
        let (multipliers, row) = rest[..cols].split_at_mut(i);
        for (k, multiplier) in multipliers.iter_mut().enumerate() {
            *multiplier = -(done[k * cols + i].clone() * &inverses[k]);
        }
        let above = View::new(i, cols, done).columns(i..cols);
        T::combine(ViewMut::of_row(row), View::of_row(multipliers), above, Write::Add);
        inverses[i] = row[0].inverse()?;
    }
    Some(())
}

/// Solves the triangular [U | c]. `solution` arrives holding the inverses of U's diagonal.
#[inline]
pub fn substitute_back<T: Ring>(system: &Matrix<T>, solution: &mut [T]) {
    let size = system.rows();
    for i in (0..size).rev() {
        let (unknown, known) = solution[i..].split_first_mut().expect("one entry per row");
        let mut excess = -system[(i, size)].clone();
        for (coefficient, value) in system.row(i)[i + 1..size].iter().zip(&*known).rev() {
            excess.add_product(coefficient, value);
        }
        *unknown = -(excess * unknown);
    }
}

/// Solves [A | b] by elimination with row pivoting. `None` if A is singular.
pub fn solve<T: Field>(system: &mut Matrix<T>, solution: &mut [T]) -> Option<()> {
    eliminate(system, solution, |_| ())?;
    substitute_back(system, solution);
    Some(())
}

/// Leaves U, the negated multipliers below it, and 1 / Uᵢᵢ in `inverses`. `swapped` is told each pivot's row.
fn eliminate<T: Field>(
    system: &mut Matrix<T>,
    inverses: &mut [T],
    mut swapped: impl FnMut(usize),
) -> Option<()> {
    let size = system.rows();
    for i in 0..size {
        let merit = |row: &usize| system[(*row, i)].pivot_merit();
        let best = (i..size).max_by(|a, b| merit(a).total_cmp(&merit(b)))?;
        system.swap_rows(i, best);
        swapped(best);
        inverses[i] = system[(i, i)].inverse()?;
        for below in i + 1..size {
            let (pivot, row) = system.row_pair(i, below);
            let factor = -(row[i].clone() * &inverses[i]);
            slices::add_scaled(&mut row[i + 1..], &factor, &pivot[i + 1..]);
            row[i] = factor;
        }
    }
    Some(())
}

/// A square matrix after elimination, for many right-hand sides.
#[derive(Clone, Debug)]
pub(crate) struct Factors {
    triangles: Matrix<f64>,
    inverses: Vec<f64>,
    swaps: Vec<usize>,
}

impl Factors {
    /// `None` if the matrix is singular.
    pub fn of(mut triangles: Matrix<f64>) -> Option<Self> {
        let mut inverses = vec![0.0; triangles.rows()];
        let mut swaps = Vec::with_capacity(triangles.rows());
        eliminate(&mut triangles, &mut inverses, |row| swaps.push(row))?;
        Some(Self { triangles, inverses, swaps })
    }

    /// Turns b into A⁻¹b.
    pub fn solve(&self, values: &mut [f64]) {
        self.swaps.iter().enumerate().for_each(|(row, &other)| values.swap(row, other));
        for i in 1..values.len() {
            values[i] += slices::dot(&self.triangles.row(i)[..i], &values[..i]);
        }
        for i in (0..values.len()).rev() {
            let known = slices::dot(&self.triangles.row(i)[i + 1..], &values[i + 1..]);
            values[i] = (values[i] - known) * self.inverses[i];
        }
    }
}
