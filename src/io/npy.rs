//! NumPy's `.npy` and `.npz`, through npyz and zip.

use super::binary::{Element, Entries, entry_count};
use super::source::{BUFFER_BYTES, cannot_read, require_within, unreadable};
use crate::base::error::{Error, ErrorKind, Result, refuse, require};
use crate::base::{limits, memory};
use crate::math::array::{Array, Values};
use npyz::{DType, Endianness, NpyFile, TypeChar, WriterBuilder};
use std::io::{self, Read, Seek, Write};

/// NumPy's header of a plain array takes 128 bytes. A much longer one is damaged.
const HEADER_BYTES: usize = 4096;
/// The least that the allocator takes for a string.
const STRING_BYTES: u64 = 32;

/// Reads one array from at most `bytes` bytes.
pub fn read_array(reader: impl Read, bytes: u64) -> Result<Array> {
    require_within(bytes, limits::FILE_BYTES)?;
    let mut reader = io::BufReader::with_capacity(BUFFER_BYTES, reader.take(bytes));
    check_header(io::BufRead::fill_buf(&mut reader).map_err(unreadable)?)?;
    let file = NpyFile::new(reader).map_err(unreadable)?;
    let DType::Plain(kind) = file.dtype() else {
        refuse!(Format, "is a structured array; save a plain one")
    };
    let shape: Vec<usize> = file.shape().iter().map(|&extent| extent as usize).collect();
    let count = entry_count(&shape)?;
    let element = element(&kind)?;
    let needed = file.len().saturating_mul(kind.num_bytes().unwrap_or(0).max(1) as u64);
    require!(needed <= bytes, Format, "is cut short: shape {shape:?} needs {needed} bytes");
    let fortran = file.order() == npyz::Order::Fortran;
    let is_big_endian = kind.endianness() == Endianness::Big;
    let values = match element {
        Some(element) => {
            Entries { reader: file.into_inner(), count, is_big_endian }.read(element)?
        }
        None => Values::Text(texts(file, needed)?),
    };
    Ok(Array::stored(shape, fortran, values))
}

/// The type of an entry, unless it is text.
fn element(kind: &npyz::TypeStr) -> Result<Option<Element>> {
    Ok(Some(match (kind.type_char(), kind.size_field()) {
        (TypeChar::Float, 8) => Element::F64,
        (TypeChar::Float, 4) => Element::F32,
        (TypeChar::Float, 2) => Element::F16,
        // NumPy has no bfloat16, and saves that of JAX as two bytes of no type.
        (TypeChar::RawData, 2) => Element::Bf16,
        (TypeChar::Int, 1) => Element::I8,
        (TypeChar::Int, 2) => Element::I16,
        (TypeChar::Int, 4) => Element::I32,
        (TypeChar::Int, 8) => Element::I64,
        (TypeChar::Uint | TypeChar::Bool, 1) => Element::U8,
        (TypeChar::Uint, 2) => Element::U16,
        (TypeChar::Uint, 4) => Element::U32,
        (TypeChar::Uint, 8) => Element::U64,
        (TypeChar::UnicodeStr | TypeChar::ByteStr, _) => return Ok(None),
        (TypeChar::Object, _) => refuse!(
            Format,
            "holds pickled objects, which are never loaded; give its rows one length, and convert it with astype(float), or astype(str) for labels"
        ),
        _ => refuse!(
            Format,
            "has the type {kind}; convert it with astype(float), or astype(str) for labels"
        ),
    }))
}

/// npyz allocates the header's stated length and multiplies its extents unchecked, so both are bounded first.
fn check_header(start: &[u8]) -> Result<()> {
    require!(start.starts_with(b"\x93NUMPY") && start.len() >= 12, Format, "is not a NumPy array");
    let from = if start[6] == 1 { 10 } else { 12 };
    let length =
        start[8..from].iter().rev().fold(0, |length, &byte| length << 8 | usize::from(byte));
    let Some(header) = start[from..].get(..length).filter(|_| length <= HEADER_BYTES) else {
        refuse!(Format, "has a damaged or overlong header")
    };
    let header = String::from_utf8_lossy(header);
    require!(
        header.matches(['(', '[', '{']).count() <= 2,
        Format,
        "is a structured array; save a plain one"
    );
    let extents =
        header.split_once('(').map_or("", |(_, shape)| shape).split(|c: char| !c.is_ascii_digit());
    let entries: f64 = extents
        .filter_map(|extent| extent.parse::<f64>().ok())
        .map(|extent| extent.max(1.0))
        .product();
    require!(
        entries <= limits::CELLS as f64,
        Limit,
        "its shape passes the limit of {} entries",
        limits::CELLS
    );
    Ok(())
}

/// The strings, which take `bytes` bytes in the file.
fn texts(file: NpyFile<impl Read>, bytes: u64) -> Result<Vec<String>> {
    // Each string is an allocation of its own.
    let each = STRING_BYTES + size_of::<String>() as u64;
    memory::claim(bytes + each * file.len(), "its strings")?;
    let mut texts = Vec::with_capacity(file.len() as usize);
    for text in file.data::<String>().map_err(|cause| cannot_read(ErrorKind::Format, cause))? {
        texts.push(text.map_err(unreadable)?);
    }
    Ok(texts)
}

fn unreadable_archive(cause: zip::result::ZipError) -> Error {
    let is_io = matches!(cause, zip::result::ZipError::Io(_));
    cannot_read(if is_io { ErrorKind::Io } else { ErrorKind::Format }, cause)
}

/// Reads each array with its name.
pub fn read_archive(reader: impl Read + Seek) -> Result<Vec<(String, Result<Array>)>> {
    let mut archive = zip::ZipArchive::new(reader).map_err(unreadable_archive)?;
    let total = archive.decompressed_size().unwrap_or(0);
    require_within(total.try_into().unwrap_or(u64::MAX), limits::FILE_BYTES)?;
    let mut arrays = Vec::new();
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index).map_err(unreadable_archive)?;
        let name = String::from_utf8_lossy(entry.name_raw()).trim_end_matches(".npy").to_owned();
        let size = entry.size();
        let array = read_array(&mut entry, size).and_then(|array| {
            // The checksum is tested on reaching the end.
            io::copy(&mut entry.take(BUFFER_BYTES as u64), &mut io::sink()).map_err(unreadable)?;
            Ok(array)
        });
        arrays.push((name, array));
    }
    Ok(arrays)
}

pub fn write_archive<'a>(
    arrays: impl Iterator<Item = (&'a str, &'a Array)>,
    writer: impl Write + Seek,
) -> io::Result<()> {
    let mut archive = zip::ZipWriter::new(writer);
    let stored =
        zip::write::SimpleFileOptions::DEFAULT.compression_method(zip::CompressionMethod::Stored);
    for (name, array) in arrays {
        archive.start_file(format!("{name}.npy"), stored)?;
        let mut buffered = io::BufWriter::with_capacity(BUFFER_BYTES, &mut archive);
        let shape: Vec<u64> = array.shape().iter().map(|&extent| extent as u64).collect();
        if let Some(texts) = array.texts() {
            let longest = texts.iter().map(|text| text.chars().count()).max().unwrap_or(0).max(1);
            let kind = DType::Plain(format!("<U{longest}").parse().map_err(io::Error::other)?);
            let mut file = npyz::WriteOptions::<str>::new()
                .dtype(kind)
                .shape(&shape)
                .writer(&mut buffered)
                .begin_nd()?;
            texts.iter().try_for_each(|text| file.push(text))?;
            file.finish()?;
        } else if let Some(bytes) = array.bytes() {
            write_numbers(bytes, &shape, &mut buffered)?;
        } else {
            write_numbers(array.numbers(), &shape, &mut buffered)?;
        }
        buffered.flush()?;
    }
    archive.finish()?.flush()
}

fn write_numbers<T: npyz::AutoSerialize>(
    numbers: impl IntoIterator<Item = T>,
    shape: &[u64],
    writer: impl Write,
) -> io::Result<()> {
    let mut file =
        npyz::WriteOptions::new().default_dtype().shape(shape).writer(writer).begin_nd()?;
    file.extend(numbers)?;
    file.finish()
}
