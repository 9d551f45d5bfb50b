//! Linear systems over any field, solved in place and without allocating.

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
    let size = system.rows();
    for i in 0..size {
        let merit = |row: &usize| system[(*row, i)].pivot_merit();
        let best = (i..size).max_by(|a, b| merit(a).total_cmp(&merit(b)))?;
        system.swap_rows(i, best);
        solution[i] = system[(i, i)].inverse()?;
        for below in i + 1..size {
            let (pivot, row) = system.row_pair(i, below);
            let factor = -(row[i].clone() * &solution[i]);
            slices::add_scaled(&mut row[i..], &factor, &pivot[i..]);
        }
    }
    substitute_back(system, solution);
    Some(())
}
