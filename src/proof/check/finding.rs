//! What the checker establishes. The numbers are the certificate's own strings.

use super::rejection::Rejection;
use crate::proof::certificate::{CriticalPoint, Ends, Global, PointKind};

/// What a claim answers.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    strum::IntoStaticStr,
    strum::EnumString,
    strum::EnumMessage,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Question {
    /// The rank of D.
    Kernel,
    /// Which critical points there are.
    CriticalPoints,
    /// The least cost.
    Global,
    /// One critical point.
    Point,
}

/// A statement that holds.
#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    /// The rank of D.
    Rank {
        /// The rank.
        rank: usize,
        /// The dimension of Ker G.
        integrals: usize,
    },
    /// These are all the critical points on the line.
    LinePoints(Vec<CriticalPoint>),
    /// The infimum on the line.
    Infimum(Global),
    /// The least cost in a box.
    BoxMinimum {
        /// The box is [-radius, radius] in every weight.
        radius: String,
        /// The bounds of the cost.
        cost: Ends,
        /// A gap that they are within, if one is claimed.
        gap: Option<String>,
    },
    /// A box holds no critical point but these.
    BoxPoints {
        /// The box is [-radius, radius] in every weight.
        radius: String,
        /// The points.
        points: Vec<NetworkPoint>,
        /// Whether each stands for the flat family through it.
        families: bool,
        /// Whether that holds of all the box, and not only outside its undecided parts.
        complete: bool,
    },
    /// There is one critical point in this enclosure.
    Point(NetworkPoint),
    /// A convex model has a minimum over all weights.
    ConvexMinimum {
        /// The bounds of its cost.
        cost: Ends,
        /// A gap that they are within, if one is claimed.
        gap: Option<String>,
    },
    /// It has none, since the classes can be separated.
    Separable,
}

/// A critical point, and the network that has it.
#[derive(Clone, Debug, PartialEq)]
pub struct NetworkPoint {
    /// The features that the network sees.
    pub features: Vec<usize>,
    /// The units of each layer, and whether they have biases.
    pub layers: Vec<(usize, bool)>,
    /// The point.
    pub point: CriticalPoint,
}

impl Statement {
    /// Whether it leaves no part of its question open.
    pub fn settles(&self) -> bool {
        match self {
            Self::Rank { .. } | Self::Point(_) | Self::Separable => true,
            Self::LinePoints(points) => {
                points.iter().all(|point| point.kind != PointKind::Undecided)
            }
            Self::Infimum(global) => global.attained.is_some(),
            Self::BoxMinimum { gap, .. } | Self::ConvexMinimum { gap, .. } => gap.is_some(),
            Self::BoxPoints { complete, .. } => *complete,
        }
    }
}

/// The checker's result on one question of one claim.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// The claim's place in the certificate.
    pub claim: usize,
    /// What was asked.
    pub question: Question,
    /// What holds, or why the claim is not established.
    pub answer: Result<Statement, Rejection>,
}
