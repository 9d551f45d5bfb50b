//! Certificate files.

use super::source;
use crate::base::error::{Result, in_file};
use crate::base::limits;
use crate::proof::certificate::{Certificate, FORMAT, VERSION};
use std::path::Path;

/// Reads a certificate file.
pub fn read(path: impl AsRef<Path>) -> Result<Certificate> {
    in_file(path.as_ref(), || {
        source::versioned(&source::bytes(path.as_ref(), limits::JSON_BYTES)?, FORMAT, VERSION)
    })
}
