//! NumPy's `.npy` and `.npz`, through npyz and zip.

use super::arrays::{Array, Arrays, Values};
use super::source::unreadable;
use crate::base::error::{Result, refuse, require};
use crate::base::{limits, memory};
use npyz::{DType, NpyFile, TypeChar, WriterBuilder};
use std::io::{self, Read, Seek, Write};

/// Reads one array from at most `bytes` bytes.
pub fn read_array(reader: impl Read, bytes: u64) -> Result<Array> {
    require!(
        bytes <= limits::FILE_BYTES,
        Limit,
        "holds more than the limit of {} MiB",
        limits::FILE_BYTES >> 20
    );
    let mut reader = io::BufReader::with_capacity(1 << 16, reader.take(bytes));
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
    let values = match (kind.type_char(), kind.size_field()) {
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
            let _texts = memory::claim(needed + 32 * file.len(), "its strings")?;
            Values::Text(entries(file, |text: String| text)?)
        }
        _ => {
            refuse!(
                Format,
                "has the type {kind}; convert it with astype(float), or astype(str) for labels"
            )
        }
    };
    Ok(Array::stored(shape, fortran, values))
}

/// npyz allocates the header's stated length and multiplies its extents unchecked, so both are bounded first.
fn check_header(start: &[u8]) -> Result<()> {
    require!(start.starts_with(b"\x93NUMPY") && start.len() >= 12, Format, "is not a NumPy array");
    let from = if start[6] == 1 { 10 } else { 12 };
    let length =
        start[8..from].iter().rev().fold(0, |length, &byte| length << 8 | usize::from(byte));
    let Some(header) = start[from..].get(..length).filter(|_| length <= 4096) else {
        refuse!(Format, "has a damaged or overlong header")
    };
    let header = String::from_utf8_lossy(header);
    require!(
        header.matches(['(', '[', '{']).count() <= 2,
        Format,
        "is a structured array; save a plain one"
    );
    let extents =
        header.split_once('(').map_or("", |pair| pair.1).split(|c: char| !c.is_ascii_digit());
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
    for value in file.data::<T>().map_err(unreadable)? {
        values.push(convert(value.map_err(unreadable)?));
    }
    Ok(values)
}

pub fn read_archive(reader: impl Read + Seek) -> Result<Arrays> {
    let mut archive = zip::ZipArchive::new(reader).map_err(unreadable)?;
    let total = archive.decompressed_size().unwrap_or(0);
    require!(
        total <= u128::from(limits::FILE_BYTES),
        Limit,
        "holds more than the limit of {} MiB",
        limits::FILE_BYTES >> 20
    );
    let mut arrays = Arrays::default();
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index).map_err(unreadable)?;
        let name = String::from_utf8_lossy(entry.name_raw()).trim_end_matches(".npy").to_owned();
        let size = entry.size();
        let array = read_array(&mut entry, size).map_err(|error| error.in_array(&name))?;
        // The checksum is tested on reaching the end.
        io::copy(&mut entry.take(1 << 16), &mut io::sink()).map_err(unreadable)?;
        arrays.insert(name, array);
    }
    Ok(arrays)
}

pub fn write_archive(arrays: &Arrays, writer: impl Write + Seek) -> io::Result<()> {
    let mut archive = zip::ZipWriter::new(writer);
    let stored =
        zip::write::SimpleFileOptions::DEFAULT.compression_method(zip::CompressionMethod::Stored);
    for (name, array) in arrays.iter() {
        archive.start_file(format!("{name}.npy"), stored)?;
        let mut buffered = io::BufWriter::with_capacity(1 << 16, &mut archive);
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
