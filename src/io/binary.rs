//! Numbers as they lie in memory, which is how `.npy` and `.safetensors` files hold them.

use super::source::unreadable;
use crate::base::error::{Result, require};
use crate::base::{limits, memory};
use crate::math::array::Values;
use bytemuck::Pod;
use std::io::Read;

/// Bytes in one read: few enough to be still in the cache when an archive sums them.
const CHUNK_BYTES: usize = 1 << 18;

/// The type of an entry.
#[derive(Clone, Copy)]
pub enum Element {
    F64,
    F32,
    F16,
    Bf16,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
}

/// The number of entries in an array of this shape. An empty axis does not excuse the others.
pub fn entry_count(shape: &[usize]) -> Result<usize> {
    let bound = shape.iter().fold(1, |count: usize, &extent| count.saturating_mul(extent.max(1)));
    require!(
        bound <= limits::CELLS,
        Limit,
        "shape {shape:?} passes the limit of {} entries",
        limits::CELLS
    );
    Ok(shape.iter().product())
}

/// The entries that a reader is about to give.
pub struct Entries<R> {
    pub reader: R,
    pub count: usize,
    pub is_big_endian: bool,
}

impl<R: Read> Entries<R> {
    pub fn read(self, element: Element) -> Result<Values> {
        Ok(match element {
            Element::F64 => Values::Double(self.in_place()?),
            Element::F32 => Values::Single(self.in_place()?),
            Element::F16 => Values::Half(self.in_place()?),
            Element::Bf16 => Values::Bfloat(self.in_place()?),
            Element::I8 => Values::Whole(self.widened::<i8>()?),
            Element::I16 => Values::Whole(self.widened::<i16>()?),
            Element::I32 => Values::Whole(self.widened::<i32>()?),
            Element::I64 => Values::Whole(self.in_place()?),
            Element::U8 => Values::Whole(self.widened::<u8>()?),
            Element::U16 => Values::Whole(self.widened::<u16>()?),
            Element::U32 => Values::Whole(self.widened::<u32>()?),
            Element::U64 => {
                let values: Vec<i64> = self.in_place()?;
                require!(
                    values.iter().all(|value| *value >= 0),
                    Format,
                    "holds an integer of 2^63 or more; save it as text"
                );
                Values::Whole(values)
            }
        })
    }

    /// Reads straight into the memory that keeps them.
    fn in_place<T: Pod>(mut self) -> Result<Vec<T>> {
        self.claim::<T>()?;
        let mut values = bytemuck::zeroed_vec(self.count);
        values.chunks_mut(CHUNK_BYTES / size_of::<T>()).try_for_each(|chunk| self.fill(chunk))?;
        Ok(values)
    }

    fn widened<T: Pod + Into<i64>>(mut self) -> Result<Vec<i64>> {
        self.claim::<i64>()?;
        let mut values = Vec::with_capacity(self.count);
        let mut chunk: Vec<T> = bytemuck::zeroed_vec(self.count.min(CHUNK_BYTES / size_of::<T>()));
        while values.len() < self.count {
            chunk.truncate(self.count - values.len());
            self.fill(&mut chunk)?;
            values.extend(chunk.iter().map(|&value| value.into()));
        }
        Ok(values)
    }

    fn claim<T>(&self) -> Result<()> {
        memory::claim(self.count as u64 * size_of::<T>() as u64, "its entries").map(drop)
    }

    fn fill<T: Pod>(&mut self, chunk: &mut [T]) -> Result<()> {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(chunk);
        self.reader.read_exact(bytes).map_err(unreadable)?;
        if self.is_big_endian != cfg!(target_endian = "big") {
            bytes.chunks_exact_mut(size_of::<T>()).for_each(<[u8]>::reverse);
        }
        Ok(())
    }
}
