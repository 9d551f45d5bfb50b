//! From a path to bytes or text.

use crate::base::error::{Error, ErrorKind, Result, error, in_file, require};
use crate::base::{limits, memory};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

/// The size of one read or write.
pub const BUFFER_BYTES: usize = 1 << 16;
/// How much of a file the encoding detector sees; it is too slow for a whole large table.
const DETECTED_BYTES: usize = 1 << 20;
/// A short string in a list that doubles, which is what certificates consist of.
pub const STRING_BYTES: u64 = 80;

pub fn cannot_read(kind: ErrorKind, cause: impl std::fmt::Display) -> Error {
    Error::new(kind, format!("cannot be read: {cause}"))
}

/// The decoders report damaged content as errors of reading.
pub fn unreadable(cause: io::Error) -> Error {
    use io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
    let is_damage = matches!(cause.kind(), InvalidData | InvalidInput | UnexpectedEof);
    cannot_read(if is_damage { ErrorKind::Format } else { ErrorKind::Io }, cause)
}

pub fn require_within(bytes: u64, limit: u64) -> Result<()> {
    require!(bytes <= limit, Limit, "holds more than the limit of {} MiB", limit >> 20);
    Ok(())
}

pub fn open(path: &Path) -> Result<BufReader<File>> {
    File::open(path).map(|file| BufReader::with_capacity(BUFFER_BYTES, file)).map_err(unreadable)
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The extension that names the file's format: `csv` for `a.CSV.gz`.
pub fn format(path: &Path) -> String {
    match extension(path).as_str() {
        "gz" => extension(&path.with_extension("")),
        other => other.into(),
    }
}

pub fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}

/// What reports call the file.
pub fn name(path: &Path) -> Cow<'_, str> {
    match is_standard_input(path) {
        true => "standard input".into(),
        false => path.file_name().unwrap_or_default().to_string_lossy(),
    }
}

/// All of standard input, decompressed if it is gzip.
fn standard_input(limit: u64) -> Result<Vec<u8>> {
    let mut input = io::stdin().lock();
    let start = input.fill_buf().map_err(unreadable)?;
    require!(!start.is_empty(), Io, "standard input is empty; it can stand for only one file");
    match start.starts_with(b"\x1f\x8b") {
        true => read_all(flate2::bufread::MultiGzDecoder::new(input), 0, limit),
        false => read_all(input, 0, limit),
    }
}

/// The file's content, decompressed if its name ends in `.gz`. The path `-` is standard input.
pub fn bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    if is_standard_input(path) {
        return standard_input(limit);
    }
    let file = open(path)?;
    let mut size = file.get_ref().metadata().map_err(unreadable)?.len();
    let gzipped = extension(path) == "gz";
    if gzipped {
        // Counting first refuses a file that expands past the limit without ever holding it.
        let mut content = flate2::bufread::MultiGzDecoder::new(open(path)?).take(limit + 1);
        size = io::copy(&mut content, &mut io::sink()).map_err(unreadable)?;
    }
    require_within(size, limit)?;
    match gzipped {
        true => read_all(flate2::bufread::MultiGzDecoder::new(file), size, limit),
        false => read_all(file, size, limit),
    }
}

fn read_all(mut content: impl Read, size: u64, limit: u64) -> Result<Vec<u8>> {
    // A pipe does not tell its size, so the room doubles until a read falls short of it.
    let mut bytes = Vec::new();
    let mut room = size + 1;
    loop {
        memory::claim(room, "its content")?;
        bytes
            .try_reserve_exact(room as usize)
            .map_err(|cause| cannot_read(ErrorKind::Memory, cause))?;
        let read = content.by_ref().take(room).read_to_end(&mut bytes).map_err(unreadable)?;
        let held = bytes.len() as u64;
        require_within(held, limit)?;
        if (read as u64) < room {
            return Ok(bytes);
        }
        room = held.min(limit + 1 - held);
    }
}

/// Hands the file's text to `parse`, and puts the file's name on any error.
pub fn parse_text<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    in_file(path, || parse(&decode(&bytes(path, limits::FILE_BYTES)?)?))
}

/// Refuses JSON that would not fit in memory when parsed, with each value taking `value_bytes`.
pub fn claim_json(bytes: &[u8], value_bytes: u64) -> Result<()> {
    // The shortest list has room for four values, which is twice what doubling allows for.
    let values = |byte: &u8| match byte {
        b',' => 1,
        b'[' | b'{' => 2,
        _ => 0,
    };
    let values: u64 = bytes.iter().map(values).sum();
    memory::claim(values * value_bytes + bytes.len() as u64, "its values").map(drop)
}

pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[..bytes.len().min(DETECTED_BYTES)], bytes.len() <= DETECTED_BYTES);
    let guess = detector.guess(None, Utf8Detection::Allow);
    if guess != encoding_rs::UTF_8 || encoding_rs::Encoding::utf8_valid_up_to(bytes) < bytes.len() {
        // The text is then a copy, in which one byte can become three.
        memory::claim(3 * bytes.len() as u64, "its text")?;
    }
    let (text, encoding, damaged) = guess.decode(bytes);
    require!(
        !damaged,
        Format,
        "is not valid {} text; save it again as CSV in UTF-8",
        encoding.name()
    );
    require!(!text.contains('\0'), Format, "is not a text file; save it as CSV in UTF-8");
    Ok(text)
}

/// A file of our own in JSON, which names its format and version.
pub fn versioned<T: serde::de::DeserializeOwned>(
    bytes: &[u8],
    format: &str,
    version: u32,
) -> Result<T> {
    #[derive(serde::Deserialize)]
    struct Heading {
        format: String,
        version: u32,
    }
    let invalid = |cause: serde_json::Error| {
        error!(Format, "is not an {format} file: {cause}").about_line(cause.line())
    };
    let heading: Heading = serde_json::from_slice(bytes).map_err(invalid)?;
    require!(
        heading.format == format,
        Format,
        "is not an {format} file: its format is {:?}",
        heading.format
    );
    known_version(heading.version.into(), version)?;
    claim_json(bytes, STRING_BYTES)?;
    serde_json::from_slice(bytes).map_err(invalid)
}

/// Every version from 1 to `known` is read.
pub fn known_version(found: f64, known: u32) -> Result<()> {
    require!(
        (1..=known).any(|version| found == f64::from(version)),
        Format,
        "has format version {found}, and this overfly reads version {known}; upgrade overfly"
    );
    Ok(())
}
