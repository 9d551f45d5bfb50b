//! Dense row-major storage for any kind of number, and borrowed windows on it.

use std::ops::{Index, IndexMut, Range};

/// The size of a cache line, and of the widest SIMD register.
const LINE: usize = 64;

/// A dense row-major matrix.
#[derive(Clone, Debug)]
pub struct Matrix<T> {
    storage: Vec<T>,
    /// Where the entries begin; what lies before only brings them onto a cache line.
    start: usize,
    rows: usize,
    cols: usize,
}

impl<T: PartialEq> PartialEq for Matrix<T> {
    fn eq(&self, other: &Self) -> bool {
        (self.rows, self.cols, self.values()) == (other.rows, other.cols, other.values())
    }
}

impl<T> Matrix<T> {
    /// Wraps `values`, given row by row. Panics unless there are `rows * cols` of them.
    pub fn new(rows: usize, cols: usize, values: Vec<T>) -> Self {
        assert_eq!(values.len(), rows * cols, "a {rows} x {cols} matrix");
        Self { storage: values, start: 0, rows, cols }
    }

    /// The matrix with `entry(row, col)` in each place.
    pub fn from_fn(rows: usize, cols: usize, mut entry: impl FnMut(usize, usize) -> T) -> Self {
        let mut values = Vec::with_capacity(rows * cols);
        for row in 0..rows {
            values.extend((0..cols).map(|col| entry(row, col)));
        }
        Self::new(rows, cols, values)
    }

    /// The matrix with `value` everywhere. It starts on a cache line, which halves the cost of SIMD loads.
    pub fn filled(rows: usize, cols: usize, value: T) -> Self
    where
        T: Clone,
    {
        let spare = LINE / size_of::<T>().max(8);
        let mut storage = vec![value; rows * cols + spare];
        let start =
            Some(storage.as_ptr().align_offset(LINE)).filter(|start| *start <= spare).unwrap_or(0);
        storage.truncate(start + rows * cols);
        Self { storage, start, rows, cols }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.cols
    }

    /// One row.
    pub fn row(&self, row: usize) -> &[T] {
        &self.storage[self.start + row * self.cols..][..self.cols]
    }

    /// One row, to change.
    pub fn row_mut(&mut self, row: usize) -> &mut [T] {
        &mut self.storage[self.start + row * self.cols..][..self.cols]
    }

    /// Every entry, row by row.
    pub fn values(&self) -> &[T] {
        &self.storage[self.start..]
    }

    /// Every entry, row by row, to change.
    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.start..]
    }

    /// Gives up the entries, row by row.
    pub fn into_values(mut self) -> Vec<T> {
        self.storage.drain(..self.start);
        self.storage
    }

    /// Applies `convert` to each entry.
    pub fn map<U>(&self, convert: impl FnMut(&T) -> U) -> Matrix<U> {
        Matrix::new(self.rows, self.cols, self.values().iter().map(convert).collect())
    }

    /// Borrows the whole matrix.
    pub fn view(&self) -> View<'_, T> {
        View::new(self.rows, self.cols, self.values())
    }

    /// Borrows the whole matrix, to change.
    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        ViewMut::new(self.rows, self.cols, self.values_mut())
    }

    pub(crate) fn swap_rows(&mut self, one: usize, other: usize) {
        if one != other {
            let (one, other) = self.row_pair(one, other);
            one.swap_with_slice(other);
        }
    }

    /// Two different rows at once.
    #[inline(always)]
    pub(crate) fn row_pair(&mut self, one: usize, other: usize) -> (&mut [T], &mut [T]) {
        let span = |row: usize| row * self.cols..(row + 1) * self.cols;
        let [one, other] = (self.storage[self.start..])
            .get_disjoint_mut([span(one), span(other)])
            .expect("two different rows");
        (one, other)
    }
}

impl<T> Index<(usize, usize)> for Matrix<T> {
    type Output = T;
    #[inline(always)]
    fn index(&self, (row, col): (usize, usize)) -> &T {
        debug_assert!(col < self.cols);
        &self.storage[self.start + row * self.cols + col]
    }
}

impl<T> IndexMut<(usize, usize)> for Matrix<T> {
    #[inline(always)]
    fn index_mut(&mut self, (row, col): (usize, usize)) -> &mut T {
        debug_assert!(col < self.cols);
        &mut self.storage[self.start + row * self.cols + col]
    }
}

impl From<&Matrix<f64>> for nalgebra::DMatrix<f64> {
    fn from(matrix: &Matrix<f64>) -> Self {
        Self::from_row_slice(matrix.rows, matrix.cols, matrix.values())
    }
}

impl From<&nalgebra::DMatrix<f64>> for Matrix<f64> {
    fn from(matrix: &nalgebra::DMatrix<f64>) -> Self {
        Self::from_fn(matrix.nrows(), matrix.ncols(), |row, col| matrix[(row, col)])
    }
}

/// A borrowed rectangle of a matrix, possibly transposed.
#[derive(Debug)]
pub struct View<'a, T> {
    values: &'a [T],
    pub(crate) rows: usize,
    pub(crate) cols: usize,
    row_step: usize,
    col_step: usize,
}

impl<T> Copy for View<'_, T> {}

impl<T> Clone for View<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, T> View<'a, T> {
    /// Reads the start of `values` as a row-major matrix.
    #[inline(always)]
    pub fn new(rows: usize, cols: usize, values: &'a [T]) -> Self {
        Self { values: &values[..rows * cols], rows, cols, row_step: cols, col_step: 1 }
    }

    /// Reads `values` as a single row.
    #[inline(always)]
    pub fn of_row(values: &'a [T]) -> Self {
        Self::new(1, values.len(), values)
    }

    /// One entry.
    #[inline(always)]
    pub fn at(&self, row: usize, col: usize) -> &'a T {
        &self.values[row * self.row_step + col * self.col_step]
    }

    /// One row of a view that is not transposed.
    #[inline(always)]
    pub fn row(&self, row: usize) -> &'a [T] {
        debug_assert_eq!(self.col_step, 1);
        &self.values[row * self.row_step..][..self.cols]
    }

    /// Only these rows.
    #[inline(always)]
    pub fn rows(self, range: Range<usize>) -> Self {
        self.transposed().columns(range).transposed()
    }

    /// Only these columns.
    #[inline(always)]
    pub fn columns(self, range: Range<usize>) -> Self {
        debug_assert!(range.end <= self.cols);
        let start = (range.start * self.col_step).min(self.values.len());
        Self { values: &self.values[start..], cols: range.len(), ..self }
    }

    /// The transpose, without moving anything.
    #[inline(always)]
    pub fn transposed(self) -> Self {
        let Self { values, rows, cols, row_step, col_step } = self;
        Self { values, rows: cols, cols: rows, row_step: col_step, col_step: row_step }
    }
}

/// A borrowed rectangle of a matrix that can be changed.
#[derive(Debug)]
pub struct ViewMut<'a, T> {
    values: &'a mut [T],
    pub(crate) rows: usize,
    pub(crate) cols: usize,
    row_step: usize,
}

impl<'a, T> ViewMut<'a, T> {
    /// Reads the start of `values` as a row-major matrix.
    #[inline(always)]
    pub fn new(rows: usize, cols: usize, values: &'a mut [T]) -> Self {
        Self { values: &mut values[..rows * cols], rows, cols, row_step: cols }
    }

    /// Reads `values` as a single row.
    #[inline(always)]
    pub fn of_row(values: &'a mut [T]) -> Self {
        Self::new(1, values.len(), values)
    }

    /// One row.
    #[inline(always)]
    pub fn row(&mut self, row: usize) -> &mut [T] {
        &mut self.values[row * self.row_step..][..self.cols]
    }

    /// Only these columns.
    #[inline(always)]
    pub fn columns(&mut self, range: Range<usize>) -> ViewMut<'_, T> {
        debug_assert!(range.end <= self.cols);
        let start = range.start.min(self.values.len());
        ViewMut { values: &mut self.values[start..], cols: range.len(), ..*self }
    }
}

/// What a product does with its destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Write {
    /// Replaces it.
    Set,
    /// Adds to it.
    Add,
}

/// Which entries of a product are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// All of them.
    Whole,
    /// Those on and above the diagonal; the rest end up unspecified.
    Upper,
}
