//! Why a certificate is not checked at all, and the limits on one.

use super::rejection::BadNumber;
use crate::proof::certificate::{PAPER_VERSION, VERSION};
use std::fmt;

/// The most operations in a check, unless another limit is given: a box search's largest file takes this.
pub const WORK: f64 = 5e10;
/// The most operations beyond the ordinary precision or length, which no search needs many of.
pub const EXTRAORDINARY_WORK: f64 = 2e7;
/// The most bytes that a check holds, besides the certificate itself.
pub const MEMORY: f64 = (4u64 << 30) as f64;
/// A search to 1,000 digits stays within this precision.
pub const ORDINARY_BITS: u32 = 4608;
/// Data within the limits on reading gives no longer fraction than this.
pub const ORDINARY_LENGTH: usize = 5000;
/// The most weights in a box, and in a point. Work and memory grow with their square and cube.
pub const BOX_WEIGHTS: usize = 64;
pub const POINT_WEIGHTS: usize = 256;

/// Why a certificate is not checked. This is an error, and says nothing of its claims.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Refusal {
    /// It has another format, or a version that does not go with its having a model or none.
    Version,
    /// The parts of its model do not go together.
    Model,
    /// It claims nothing.
    NoClaims,
    /// Its data lacks a sample, a feature or a target.
    NoData,
    /// A column has no positive unit, or another length.
    Column {
        /// The length of the first.
        samples: usize,
    },
    /// A number of its data cannot be read.
    Number(BadNumber),
    /// A point gives its first layer biases, which no check gives a meaning.
    FirstLayerBiases,
    /// It takes too many operations.
    Work {
        /// About how many.
        operations: f64,
        /// The most.
        limit: f64,
    },
    /// It takes too many beyond the ordinary precision or length.
    ExtraordinaryWork {
        /// About how many.
        operations: f64,
    },
    /// It takes too much memory.
    Memory,
    /// A box has these too many weights.
    BoxWeights(usize),
    /// A point has these too many weights.
    PointWeights(usize),
    /// The caller asked to stop.
    Interrupted,
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Version => write!(
                out,
                "this is not a certificate of version {PAPER_VERSION} without a model, or of version {VERSION} with one"
            ),
            Self::Model => write!(
                out,
                "the model's loss, reduction and output do not go together, or its weight decay is negative"
            ),
            Self::NoClaims => write!(out, "the certificate claims nothing"),
            Self::NoData => write!(out, "the data needs a sample, a feature and a target"),
            Self::Column { samples } => {
                write!(out, "each column needs a positive unit and {samples} integers")
            }
            Self::Number(cause) => cause.fmt(out),
            Self::FirstLayerBiases => write!(
                out,
                "a point gives its first layer biases, which can only be a feature of the data"
            ),
            Self::Work { operations, limit } => write!(
                out,
                "checking it would take about {operations:.1e} operations, and the limit is {limit:e}"
            ),
            Self::ExtraordinaryWork { operations } => write!(
                out,
                "checking it would take about {operations:.0e} operations past {ORDINARY_BITS} bits or {ORDINARY_LENGTH} digits, and the limit is {EXTRAORDINARY_WORK:e}"
            ),
            Self::Memory => write!(
                out,
                "checking it would take more than the limit of {} GiB of memory",
                MEMORY as u64 >> 30
            ),
            Self::BoxWeights(count) => {
                write!(out, "a box has {count} weights, and the limit is {BOX_WEIGHTS}")
            }
            Self::PointWeights(count) => {
                write!(out, "a point has {count} weights, and the limit is {POINT_WEIGHTS}")
            }
            Self::Interrupted => write!(out, "the job was interrupted"),
        }
    }
}

impl std::error::Error for Refusal {}
