//! The formats that are not read, so that a refusal can name one and say how to convert it.

use crate::base::error::{Result, refuse};

struct Foreign {
    name: &'static str,
    endings: &'static [&'static str],
    /// What its files start with.
    signatures: &'static [&'static [u8]],
    advice: &'static str,
}

const SAVE: &str = "save it as CSV";
const UNPACK: &str = "unpack it first; only .gz is read as it is";

#[rustfmt::skip]
const FORMATS: [Foreign; 15] = [
    Foreign { name: "a spreadsheet", endings: &["xlsx", "xlsm", "ods"], signatures: &[b"\xd0\xcf\x11\xe0"], advice: SAVE },
    Foreign { name: "a Parquet file", endings: &["parquet"], signatures: &[b"PAR1\x15"], advice: SAVE },
    Foreign { name: "an Arrow file", endings: &["feather", "arrow"], signatures: &[b"ARROW1\0"], advice: SAVE },
    Foreign { name: "a MATLAB file", endings: &[], signatures: &[b"MATLAB 5.0 MAT", b"MATLAB 7.3 MAT"], advice: "save it as CSV, with writematrix" },
    Foreign { name: "an HDF5 file", endings: &["h5", "hdf5"], signatures: &[b"\x89HDF"], advice: "save its arrays as .npz" },
    Foreign { name: "an R data file", endings: &["rds", "rda", "rdata"], signatures: &[], advice: "save it as CSV, with write.csv" },
    Foreign { name: "an SPSS, Stata or SAS file", endings: &["sav", "dta", "sas7bdat"], signatures: &[], advice: SAVE },
    Foreign { name: "an SQLite database", endings: &[], signatures: &[b"SQLite format 3\0"], advice: SAVE },
    Foreign { name: "a pickle", endings: &["pkl", "pickle", "pt", "pth"], signatures: &[b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"], advice: "save it as CSV or .npz" },
    Foreign { name: "a single NumPy array", endings: &["npy"], signatures: &[b"\x93NUMPY"], advice: "save named arrays, as with numpy.savez(name, X=X, y=y)" },
    Foreign { name: "JSON", endings: &["json", "jsonl", "ndjson"], signatures: &[b"{\"", b"[{", b"[["], advice: SAVE },
    Foreign { name: "a web page or XML", endings: &[], signatures: &[b"<!DOCTYPE", b"<!doctype", b"<html", b"<?xml"], advice: "download the raw file, or save it as CSV" },
    Foreign { name: "a zip or tar archive", endings: &["tar", "tgz"], signatures: &[b"PK\x03\x04"], advice: UNPACK },
    Foreign { name: "compressed by gzip", endings: &[], signatures: &[b"\x1f\x8b"], advice: "end its name in .gz" },
    Foreign { name: "compressed by bzip2, xz, zstd, 7z or compress", endings: &["bz2"], signatures: &[b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf", b"\x1f\x9d"], advice: UNPACK },
];

/// Refuses a file that its ending or its first bytes show to be no table of text.
pub fn require_text(ending: &str, bytes: &[u8]) -> Result<()> {
    let by_ending = FORMATS.iter().find(|format| format.endings.contains(&ending));
    let is_signed =
        |format: &&Foreign| format.signatures.iter().any(|start| bytes.starts_with(start));
    match by_ending.or_else(|| FORMATS.iter().find(is_signed)) {
        Some(Foreign { name, advice, .. }) => {
            refuse!(Format, "is {name}, and not a table of text; {advice}")
        }
        None => Ok(()),
    }
}
