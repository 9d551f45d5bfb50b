//! NumPy's `.npy` and `.npz`, through npyz and zip.

use super::source::{BUFFER_BYTES, cannot_read, require_within, unreadable};
use crate::base::error::{Error, ErrorKind, Result, refuse, require};
use crate::base::{limits, memory};
use crate::math::array::{Array, Values};
use npyz::{DType, NpyFile, TypeChar, WriterBuilder};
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
    require!(
        file.len() <= limits::CELLS as u64,
        Limit,
        "shape {shape:?} passes the limit of {} entries",
        limits::CELLS
    );
    let needed = file.len().saturating_mul(kind.num_bytes().unwrap_or(0).max(1) as u64);
    require!(needed <= bytes, Format, "is cut short: shape {shape:?} needs {needed} bytes");
    let fortran = file.order() == npyz::Order::Fortran;
    Ok(Array::stored(shape, fortran, read_values(file, &kind, needed)?))
}

/// The entries, which take `bytes` bytes in the file.
fn read_values(file: NpyFile<impl Read>, kind: &npyz::TypeStr, bytes: u64) -> Result<Values> {
    Ok(match (kind.type_char(), kind.size_field()) {
        (TypeChar::Float, 8) => Values::Double(entries(file, |x: f64| x)?),
        (TypeChar::Float, 4) => Values::Single(entries(file, |x: f32| x)?),
        (TypeChar::Bool, _) => Values::Whole(entries::<bool, _>(file, i64::from)?),
        (TypeChar::Int, 1) => Values::Whole(entries::<i8, _>(file, i64::from)?),
        (TypeChar::Int, 2) => Values::Whole(entries::<i16, _>(file, i64::from)?),
        (TypeChar::Int, 4) => Values::Whole(entries::<i32, _>(file, i64::from)?),
        (TypeChar::Int, 8) => Values::Whole(entries::<i64, _>(file, i64::from)?),
        (TypeChar::Uint, 1) => Values::Whole(entries::<u8, _>(file, i64::from)?),
        (TypeChar::Uint, 2) => Values::Whole(entries::<u16, _>(file, i64::from)?),
        (TypeChar::Uint, 4) => Values::Whole(entries::<u32, _>(file, i64::from)?),
        (TypeChar::Uint, 8) => {
            let values = entries::<u64, _>(file, u64::cast_signed)?;
            require!(
                values.iter().all(|value| *value >= 0),
                Format,
                "holds an integer of 2^63 or more; save it as text"
            );
            Values::Whole(values)
        }
        (TypeChar::UnicodeStr | TypeChar::ByteStr, _) => {
            // Each string is an allocation of its own.
            let _texts = memory::claim(bytes + STRING_BYTES * file.len(), "its strings")?;
            Values::Text(entries(file, |text: String| text)?)
        }
        _ => {
            refuse!(
                Format,
                "has the type {kind}; convert it with astype(float), or astype(str) for labels"
            )
        }
    })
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

fn entries<T: npyz::Deserialize, U>(
    file: NpyFile<impl Read>,
    convert: impl Fn(T) -> U,
) -> Result<Vec<U>> {
    memory::claim(file.len() * size_of::<U>() as u64, "its entries")?;
    let mut values = Vec::with_capacity(file.len() as usize);
    for value in file.data::<T>().map_err(|cause| cannot_read(ErrorKind::Format, cause))? {
        values.push(convert(value.map_err(unreadable)?));
    }
    Ok(values)
}

fn unreadable_archive(cause: zip::result::ZipError) -> Error {
    let is_io = matches!(cause, zip::result::ZipError::Io(_));
    cannot_read(if is_io { ErrorKind::Io } else { ErrorKind::Format }, cause)
}

/// Reads each array with its name.
pub fn read_archive(reader: impl Read + Seek) -> Result<Vec<(String, Array)>> {
    let mut archive = zip::ZipArchive::new(reader).map_err(unreadable_archive)?;
    let total = archive.decompressed_size().unwrap_or(0);
    require_within(total.try_into().unwrap_or(u64::MAX), limits::FILE_BYTES)?;
    let mut arrays = Vec::new();
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index).map_err(unreadable_archive)?;
        let name = String::from_utf8_lossy(entry.name_raw()).trim_end_matches(".npy").to_owned();
        let size = entry.size();
        let array = read_array(&mut entry, size).map_err(|error| error.in_array(&name))?;
        // The checksum is tested on reaching the end.
        io::copy(&mut entry.take(BUFFER_BYTES as u64), &mut io::sink()).map_err(unreadable)?;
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
        } else {
            let mut file = npyz::WriteOptions::new()
                .default_dtype()
                .shape(&shape)
                .writer(&mut buffered)
                .begin_nd()?;
            file.extend(array.numbers())?;
            file.finish()?;
        }
        buffered.flush()?;
    }
    archive.finish()?.flush()
}
