//! Making certificates, reading them, and putting them through the checker.

pub use crate::io::certificate::read;
pub use crate::proof::emit::{certificate, claims, kernel_claim, require_room, to_json};
pub use crate::proof::recheck::{Expected, Recheck, Settings, prepare, recheck};
pub use crate::report::of::check::not_written;
