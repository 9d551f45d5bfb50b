//! Where an output's bytes go: into a file that is replaced whole, or onto a stream.

use super::signals;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// Links in a row that Linux follows.
const MOST_LINKS: usize = 40;

pub enum Sink {
    /// A regular file, present or not, with links followed.
    File(PathBuf),
    /// A descriptor that the caller opened. What it already holds is kept.
    Open(File),
    /// A device or a named pipe. Opening it can wait for a reader, so that is left until it is written.
    Device(PathBuf),
}

impl Sink {
    /// What `path` names, if that can be written.
    pub fn at(path: &Path) -> io::Result<Self> {
        if is_standard(path) {
            return standard_output().map(Self::Open);
        }
        if let Some(stream) = standard_stream(path) {
            return Ok(Self::Open(stream));
        }
        let mut path = in_real_folder(path)?;
        for _ in 0..MOST_LINKS {
            if is_descriptor(&path) {
                // The entry's own permissions are the mode in which the descriptor was opened.
                require_writable(&fs::symlink_metadata(&path)?)?;
                return match path.is_file() {
                    true => File::options().append(true).open(path).map(Self::Open),
                    false => Ok(Self::Device(path)),
                };
            }
            match fs::read_link(&path) {
                Ok(target) => path = in_real_folder(&path.with_file_name("").join(target))?,
                Err(_) if path.exists() && !path.is_file() => return Ok(Self::Device(path)),
                Err(_) => return Draft::beside(&path).map(drop).map(|()| Self::File(path)),
            }
        }
        Err(io::Error::other("its links form a loop"))
    }

    pub fn write(&self, fill: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
        match self {
            Self::File(path) => {
                let draft = Draft::beside(path)?;
                fill(draft.file.as_file())?;
                fs::rename(draft.file.path(), path)
            }
            Self::Open(file) => fill(file),
            Self::Device(path) => fill(&File::options().write(true).open(path)?),
        }
    }
}

/// `-` is standard input or output.
pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

fn standard_output() -> io::Result<File> {
    #[cfg(unix)]
    let own = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned();
    #[cfg(windows)]
    let own = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned();
    own.map(File::from)
}

/// Standard output or error, if `path` is the file behind it. Sharing the descriptor keeps its position.
#[cfg(unix)]
fn standard_stream(path: &Path) -> Option<File> {
    use std::os::fd::AsFd;
    use std::os::unix::fs::MetadataExt;
    let identity = |metadata: fs::Metadata| (metadata.dev(), metadata.ino());
    let wanted = identity(fs::metadata(path).ok()?);
    let streams =
        [io::stdout().as_fd().try_clone_to_owned(), io::stderr().as_fd().try_clone_to_owned()];
    let mut streams = streams.into_iter().flatten().map(File::from);
    streams.find(|stream| stream.metadata().is_ok_and(|metadata| identity(metadata) == wanted))
}

#[cfg(not(unix))]
fn standard_stream(_: &Path) -> Option<File> {
    None
}

fn is_descriptor(path: &Path) -> bool {
    path.parent().is_some_and(|folder| {
        folder == Path::new("/dev/fd") || folder.starts_with("/proc") && folder.ends_with("fd")
    })
}

/// The path with the links in its folder followed, but not one in its last part.
fn in_real_folder(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let (folder, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::NotFound)?;
    Ok(folder.canonicalize()?.join(name))
}

/// Goes by the permission bits, which the system would not hold against root.
fn require_writable(metadata: &fs::Metadata) -> io::Result<()> {
    match metadata.permissions().readonly() {
        true => Err(io::Error::other("it is read-only; choose another name, or allow writing")),
        false => Ok(()),
    }
}

/// A temporary file, which is removed on an error and on a signal.
struct Draft {
    file: NamedTempFile,
}

impl Draft {
    /// A draft in the same folder, with the permissions that `path` has or would get.
    fn beside(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        if let Some(existing) = &existing {
            // Renaming asks only for the folder's permission, so the file's is tried here.
            require_writable(existing)?;
            File::options().append(true).open(path)?;
        }
        let mut listed = signals::temporary_files();
        let file = tempfile::Builder::new()
            .prefix(".overfly")
            .make_in(path.parent().unwrap_or(path), |path| File::create_new(path))?;
        listed.push(file.path().into());
        drop(listed);
        let draft = Self { file };
        if let Some(existing) = existing {
            draft.file.as_file().set_permissions(existing.permissions())?;
        }
        Ok(draft)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let mut listed = signals::temporary_files();
        // Removed before it is struck off, so that no signal falls between the two.
        let _ = fs::remove_file(self.file.path());
        listed.retain(|path| path != self.file.path());
    }
}
