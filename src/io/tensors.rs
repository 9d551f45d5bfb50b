//! `.safetensors` files.

use super::binary::{Element, Entries, entry_count};
use super::source::{self, unreadable};
use crate::base::error::{Result, error, refuse, require};
use crate::base::{limits, memory};
use crate::math::array::Array;
use safetensors::tensor::{Dtype, Metadata, TensorInfo};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

/// The file opens with the length of its header.
const LENGTH_BYTES: u64 = 8;
/// The format's own limit.
const HEADER_BYTES: u64 = 100_000_000;
/// A value of the header is held in a list that doubles, and then in two tables.
const HEADER_VALUE_BYTES: u64 = 128;

/// Reads each tensor with its name, in the order of the names. The file keeps no other.
///
/// The crate parses and checks the header. Its own reader would hold the file beside the arrays.
pub fn read(path: &Path) -> Result<Vec<(String, Result<Array>)>> {
    let mut file = source::open(path)?;
    let size = file.get_ref().metadata().map_err(unreadable)?.len();
    source::require_within(size, limits::FILE_BYTES)?;
    let header = read_header(&mut file, size)?;
    source::claim_json(&header, HEADER_VALUE_BYTES)?;
    let metadata: Metadata = serde_json::from_slice(&header)
        .map_err(|cause| error!(Format, "is not a safetensors file: {cause}"))?;
    let start = LENGTH_BYTES + header.len() as u64;
    require!(
        metadata.data_len() as u64 == size - start,
        Format,
        "is cut short or damaged: its tensors need {} bytes, and it has {}",
        metadata.data_len(),
        size - start
    );
    let mut tensors = Vec::from_iter(metadata.tensors());
    tensors.sort_by(|(one, _), (other, _)| one.cmp(other));
    Ok(tensors
        .into_iter()
        .map(|(name, info)| (name, read_tensor(&mut file, start, info)))
        .collect())
}

fn read_header(file: &mut impl Read, size: u64) -> Result<Vec<u8>> {
    require!(size >= LENGTH_BYTES, Format, "is too short to be a safetensors file");
    let mut length = [0; LENGTH_BYTES as usize];
    file.read_exact(&mut length).map_err(unreadable)?;
    let length = u64::from_le_bytes(length);
    require!(
        length <= HEADER_BYTES.min(size - LENGTH_BYTES),
        Format,
        "is not a safetensors file, or is cut short; write it with safetensors' save_file"
    );
    memory::claim(length, "its header")?;
    let mut header = vec![0; length as usize];
    file.read_exact(&mut header).map_err(unreadable)?;
    Ok(header)
}

fn read_tensor(file: &mut (impl Read + Seek), start: u64, info: &TensorInfo) -> Result<Array> {
    let element = match info.dtype {
        Dtype::F64 => Element::F64,
        Dtype::F32 => Element::F32,
        Dtype::F16 => Element::F16,
        Dtype::BF16 => Element::Bf16,
        Dtype::I8 => Element::I8,
        Dtype::I16 => Element::I16,
        Dtype::I32 => Element::I32,
        Dtype::I64 => Element::I64,
        Dtype::U8 | Dtype::BOOL => Element::U8,
        Dtype::U16 => Element::U16,
        Dtype::U32 => Element::U32,
        Dtype::U64 => Element::U64,
        other => refuse!(Format, "has the type {other:?}; save it as F64, F32, F16 or BF16"),
    };
    let count = entry_count(&info.shape)?;
    let (offset, _) = info.data_offsets;
    file.seek(SeekFrom::Start(start + offset as u64)).map_err(unreadable)?;
    let values = Entries { reader: file, count, is_big_endian: false }.read(element)?;
    Ok(Array::stored(info.shape.clone(), false, values))
}
