//! Arrays of any number of axes, which keep the type and the order that their entries came in.
//!
//! The type is known only at run time, so one list of strides serves them all. An `ndarray` for each
//! type would need every operation once for each.

use half::{bf16, f16};

/// The entries of an array, in the precision of their file.
#[derive(Clone, Debug, PartialEq)]
pub enum Values {
    /// `f64`.
    Double(Vec<f64>),
    /// `f32`.
    Single(Vec<f32>),
    /// IEEE's `f16`.
    Half(Vec<f16>),
    /// `bf16`, the upper half of an `f32`.
    Bfloat(Vec<bf16>),
    /// Integers and booleans.
    Whole(Vec<i64>),
    /// Strings.
    Text(Vec<String>),
}

impl Values {
    /// The type, as messages name it.
    pub(crate) fn type_name(&self) -> &'static str {
        match self {
            Self::Double(_) => "f64",
            Self::Single(_) => "f32",
            Self::Half(_) => "f16",
            Self::Bfloat(_) => "bf16",
            Self::Whole(_) => "integers",
            Self::Text(_) => "text",
        }
    }

    /// The bytes that an entry takes in the list.
    pub(crate) fn entry_bytes(&self) -> u64 {
        match self {
            Self::Half(_) | Self::Bfloat(_) => 2,
            Self::Single(_) => 4,
            Self::Double(_) | Self::Whole(_) => 8,
            Self::Text(_) => size_of::<String>() as u64,
        }
    }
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

    /// A list of bytes.
    pub(crate) fn of_bytes(bytes: &[u8]) -> Self {
        Self::stored(
            vec![bytes.len()],
            false,
            Values::Whole(bytes.iter().map(|&byte| byte.into()).collect()),
        )
    }

    /// The entries, if it is a list of integers that are all bytes.
    pub(crate) fn bytes(&self) -> Option<Vec<u8>> {
        let (Values::Whole(values), [_]) = (&self.values, self.shape()) else { return None };
        values.iter().map(|&value| value.try_into().ok()).collect()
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
            Values::Half(values) => values[offset].into(),
            Values::Bfloat(values) => values[offset].into(),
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

/// Arrays of one shape and type, gathered along a new first axis.
pub(crate) struct Stack {
    row_shape: Vec<usize>,
    rows: usize,
    values: Values,
}

impl Stack {
    /// An empty stack with room for `rows` arrays like this one.
    pub fn new(like: &Array, rows: usize) -> Self {
        let room = rows * like.shape.iter().product::<usize>();
        let values = match like.values {
            Values::Double(_) => Values::Double(Vec::with_capacity(room)),
            Values::Single(_) => Values::Single(Vec::with_capacity(room)),
            Values::Half(_) => Values::Half(Vec::with_capacity(room)),
            Values::Bfloat(_) => Values::Bfloat(Vec::with_capacity(room)),
            Values::Whole(_) => Values::Whole(Vec::with_capacity(room)),
            Values::Text(_) => Values::Text(Vec::with_capacity(room)),
        };
        Self { row_shape: like.shape.clone(), rows: 0, values }
    }

    /// Adds a row, and says whether it had the shape and the type for that.
    #[must_use]
    pub fn push(&mut self, row: &Array) -> bool {
        match (&mut self.values, &row.values) {
            _ if row.shape != self.row_shape => return false,
            (Values::Double(all), Values::Double(own)) => append(all, own, row),
            (Values::Single(all), Values::Single(own)) => append(all, own, row),
            (Values::Half(all), Values::Half(own)) => append(all, own, row),
            (Values::Bfloat(all), Values::Bfloat(own)) => append(all, own, row),
            (Values::Whole(all), Values::Whole(own)) => append(all, own, row),
            (Values::Text(all), Values::Text(own)) => append(all, own, row),
            _ => return false,
        }
        self.rows += 1;
        true
    }

    pub fn into_array(self) -> Array {
        Array::stored([&[self.rows], &self.row_shape[..]].concat(), false, self.values)
    }
}

/// Adds the entries `own` of an array, with its last axis running fastest.
fn append<T: Clone>(all: &mut Vec<T>, own: &[T], array: &Array) {
    if array.strides.is_sorted_by(|slower, faster| slower > faster) {
        return all.extend_from_slice(own);
    }
    let offset = |mut flat: usize| -> usize {
        let along = |(extent, stride): (&usize, &usize)| {
            let place = flat % extent;
            flat /= extent;
            place * stride
        };
        array.shape.iter().zip(&array.strides).rev().map(along).sum()
    };
    all.extend((0..own.len()).map(|flat| own[offset(flat)].clone()));
}
