//! Output files: tried before the work starts, never an input, and written whole or not at all.

use super::sink::{Sink, is_standard};
use anyhow::{Context, Result, ensure};
use overfly::data::Arrays;
use overfly::limits;
use overfly::state::checkpoint_files;
use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

/// Endings that promise a format. No other content is written under one of them.
const FORMAT_ENDINGS: &str = "7z arff arrow bin bz2 csv doc docx dt eps feather gif gz h5 hdf5 htm html \
    ipynb jpeg jpg json mat md npy npz ods onnx parquet pdf pickle pkl png ps pt pth py rds rtf \
    safetensors svg tar tex tgz tif tiff toml tsv v webp xls xlsx xml xz yaml yml zip zst";

/// The files that a command will write. Claim them all before reading any input.
#[derive(Default)]
pub struct Files(Vec<PathBuf>);

pub struct Destination {
    given: PathBuf,
    sink: Sink,
}

/// What a name ends in, in lower case.
pub fn ending(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

impl Files {
    /// Makes sure that `path` can be written. If `endings` lists any, a file must end in one.
    pub fn claim(
        &mut self,
        path: &Option<PathBuf>,
        endings: &[&str],
    ) -> Result<Option<Destination>> {
        let Some(path) = path else { return Ok(None) };
        let destination = self.reserve(path)?;
        let ending = ending(path);
        let is_bare_stream = ending.is_empty() && destination.is_stream();
        ensure!(
            endings.is_empty() || endings.contains(&ending.as_str()) || is_bare_stream,
            "{}: the name must end in .{}",
            path.display(),
            endings.join(" or .")
        );
        Ok(Some(destination))
    }

    /// The same for text whose format has these endings. Any name will do that promises no other.
    pub fn claim_text(
        &mut self,
        path: &Option<PathBuf>,
        endings: &[&str],
    ) -> Result<Option<Destination>> {
        let Some(path) = path else { return Ok(None) };
        let ending = ending(path);
        let promises = FORMAT_ENDINGS.split(' ').any(|known| known == ending);
        ensure!(
            !promises || endings.contains(&ending.as_str()),
            "{}: this output is not written as .{ending}; end the name in .{}",
            path.display(),
            endings.join(" or .")
        );
        self.reserve(path).map(Some)
    }

    fn reserve(&mut self, path: &Path) -> Result<Destination> {
        let name = path.display().to_string();
        ensure!(!path.is_dir() && !name.ends_with('/'), "{name}: is a folder; name a file");
        let sink = Sink::at(path).with_context(|| format!("{name}: cannot be written"))?;
        match &sink {
            Sink::File(resolved) => {
                ensure!(!self.0.contains(resolved), "{name}: is named as two outputs");
                self.0.push(resolved.clone());
            }
            Sink::Open(_) if is_standard(path) => {
                ensure!(!self.has_standard_output(), "-: is named as two outputs");
                self.0.push(path.into());
            }
            // Outputs may follow each other on a stream, but not onto the end of an input.
            Sink::Open(_) if path.is_file() => self.0.extend(path.canonicalize()),
            Sink::Open(_) | Sink::Device(_) => {}
        }
        Ok(Destination { given: path.into(), sink })
    }

    /// Whether an output is `-`.
    pub fn has_standard_output(&self) -> bool {
        self.0.iter().any(|path| is_standard(path))
    }

    /// `path`, unless an output would replace it, or a checkpoint in it.
    pub fn input<'a>(&self, path: &'a Path) -> Result<&'a Path> {
        if path.is_dir() && self.0.iter().any(|output| output.exists()) {
            // A folder that cannot be listed is refused when it is read.
            for file in checkpoint_files(path).unwrap_or_default() {
                self.input(&file)?;
            }
        }
        let replaced = path.canonicalize().is_ok_and(|resolved| self.0.contains(&resolved));
        ensure!(
            !replaced,
            "{}: is an input, and an output would replace it; choose another name",
            path.display()
        );
        Ok(path)
    }
}

impl Destination {
    fn is_stream(&self) -> bool {
        !matches!(self.sink, Sink::File(_))
    }

    pub fn write(
        &self,
        content: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
    ) -> Result<()> {
        let fill = |file: &File| {
            let mut writer = BufWriter::with_capacity(1 << 16, file);
            content(&mut writer).and_then(|()| writer.flush())
        };
        match self.sink.write(fill) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            outcome => {
                outcome.with_context(|| format!("{}: cannot be written", self.given.display()))
            }
        }
    }

    pub fn write_text(&self, text: &str) -> Result<()> {
        self.write(|writer| writer.write_all(text.as_bytes()))
    }

    /// The most numbers that a file of arrays by this name may hold.
    pub fn room(&self) -> usize {
        if ending(&self.given) == "json" { limits::JSON_NUMBERS } else { limits::CELLS }
    }

    pub fn write_arrays(&self, arrays: &Arrays) -> Result<()> {
        self.write(|writer| {
            if ending(&self.given) == "json" {
                arrays.write_json(writer)
            } else if self.is_stream() {
                // An archive goes back to fill in its headers, which a stream cannot do.
                let mut spool = tempfile::tempfile()?;
                arrays.write_npz(&mut spool)?;
                spool.rewind()?;
                io::copy(&mut spool, writer).map(drop)
            } else {
                arrays.write_npz(writer)
            }
        })
    }
}
