//! Arrays of any number of axes, which keep the type and the order that their entries came in.
//!
//! The type is known only at run time, so one list of strides serves all four. An `ndarray` for each
//! type would need every operation four times.

/// The entries of an array, in the precision of their file.
#[derive(Clone, Debug, PartialEq)]
pub enum Values {
    /// `f64`.
    Double(Vec<f64>),
    /// `f32`.
    Single(Vec<f32>),
    /// Integers and booleans.
    Whole(Vec<i64>),
    /// Strings.
    Text(Vec<String>),
}

/// An array of any number of axes. Reordering its axes moves no entry.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    shape: Vec<usize>,
    strides: Vec<usize>,
    values: Values,
}

impl Array {
    /// An array whose last axis runs fastest. Panics unless `values` fills `shape`.
    pub fn new(shape: &[usize], values: Vec<f64>) -> Self {
        assert_eq!(shape.iter().product::<usize>(), values.len(), "values for shape {shape:?}");
        Self::stored(shape.into(), false, Values::Double(values))
    }

    /// A list of strings.
    pub fn of_texts(texts: Vec<String>) -> Self {
        Self::stored(vec![texts.len()], false, Values::Text(texts))
    }

    /// An array with its entries in the order of their file.
    pub(crate) fn stored(shape: Vec<usize>, first_axis_fastest: bool, values: Values) -> Self {
        let faster =
            |axis: usize| if first_axis_fastest { &shape[..axis] } else { &shape[axis + 1..] };
        let strides = (0..shape.len()).map(|axis| faster(axis).iter().product()).collect();
        Self { shape, strides, values }
    }

    /// The extent of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The entries as stored.
    pub fn values(&self) -> &Values {
        &self.values
    }

    /// The entries, if they are strings.
    pub fn texts(&self) -> Option<&[String]> {
        if let Values::Text(texts) = &self.values { Some(texts) } else { None }
    }

    /// The same array with two axes exchanged.
    pub(crate) fn swap_axes(mut self, one: usize, other: usize) -> Self {
        self.shape.swap(one, other);
        self.strides.swap(one, other);
        self
    }

    /// The same array with its last axis in front.
    pub(crate) fn last_axis_first(mut self) -> Self {
        self.shape.rotate_right(1);
        self.strides.rotate_right(1);
        self
    }

    /// The same array with a new axis of extent 1.
    pub(crate) fn with_axis(mut self, axis: usize) -> Self {
        self.shape.insert(axis, 1);
        self.strides.insert(axis, 0);
        self
    }

    fn offset(&self, index: &[usize]) -> usize {
        index.iter().zip(&self.strides).map(|(index, stride)| index * stride).sum()
    }

    /// The number at `index`; NaN for a string.
    #[inline]
    pub(crate) fn at(&self, index: &[usize]) -> f64 {
        self.stored_at(self.offset(index))
    }

    #[inline(always)]
    pub(crate) fn stored_at(&self, offset: usize) -> f64 {
        match &self.values {
            Values::Double(values) => values[offset],
            Values::Single(values) => values[offset].into(),
            Values::Whole(values) => values[offset] as f64,
            Values::Text(_) => f64::NAN,
        }
    }

    /// Where the entries of one column of a matrix, or of a whole vector, are stored.
    pub(crate) fn column_offsets(&self, column: usize) -> impl Iterator<Item = usize> {
        (0..self.shape[0]).map(move |row| self.offset(&[row, column]))
    }

    /// The numbers along the last axis, at `index` on the others.
    pub(crate) fn lane(&self, index: &[usize]) -> impl Iterator<Item = f64> + use<'_> {
        let start = self.offset(index);
        let step = self.strides.last().copied().unwrap_or(0);
        (0..self.shape.last().copied().unwrap_or(1)).map(move |i| self.stored_at(start + i * step))
    }

    /// The same into `out`, at the speed of a copy where they lie together.
    pub(crate) fn write_lane(&self, index: &[usize], out: &mut [f64]) {
        let own = self.offset(index)..self.offset(index) + out.len();
        match (&self.values, self.strides.last()) {
            (Values::Double(values), Some(1)) => out.copy_from_slice(&values[own]),
            (Values::Single(values), Some(1)) => {
                out.iter_mut().zip(&values[own]).for_each(|(out, &value)| *out = value.into())
            }
            _ => out.iter_mut().zip(self.lane(index)).for_each(|(out, value)| *out = value),
        }
    }

    /// Every number, with the last axis running fastest.
    pub fn numbers(&self) -> impl Iterator<Item = f64> {
        let outer = &self.shape[..self.shape.len().saturating_sub(1)];
        (0..outer.iter().product()).flat_map(move |mut flat: usize| {
            let mut index = vec![0; outer.len()];
            for (place, extent) in index.iter_mut().zip(outer).rev() {
                *place = flat % extent;
                flat /= extent;
            }
            self.lane(&index)
        })
    }
}
