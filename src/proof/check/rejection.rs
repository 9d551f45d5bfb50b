//! Why a claim is not established. Features, pieces, nodes and weights are numbered from 0.

use crate::proof::certificate::{Ends, PointKind};

/// Why a string is not a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum BadNumber {
    /// It has other characters, or too many.
    #[strum(to_string = "a number is malformed or too long")]
    Malformed,
    /// It has no digits.
    #[strum(to_string = "a number has no digits")]
    Empty,
    /// Its denominator is zero.
    #[strum(to_string = "a fraction divides by zero")]
    ZeroDenominator,
}

/// Why a claim is not established.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rejection {
    /// One of its numbers cannot be read.
    Number(BadNumber),
    /// B A differs from d I in this entry.
    Adjugate {
        /// The row.
        row: usize,
        /// The column.
        column: usize,
    },
    /// An enclosure does not hold the critical point of its piece.
    Enclosure {
        /// The enclosure.
        ends: Ends,
        /// The piece.
        piece: usize,
    },
    /// These bits are out of range.
    Precision(u32),
    /// The features do not exist, or are out of order.
    Features,
    /// The witnesses do not have the sizes of this rank.
    RankSizes(usize),
    /// The block is not part of D, or its denominator is zero.
    Block,
    /// A feature outside the block does not have exactly one relation.
    MissingRelation,
    /// This feature's relation is malformed.
    MalformedRelation(usize),
    /// This feature's relation does not hold.
    FalseRelation(usize),
    /// The line is claimed for data with more than one weight.
    NotOneWeight,
    /// A point of the line does not have one weight.
    PointOffLine,
    /// The pieces stop short of infinity.
    ShortLine,
    /// This piece is out of order.
    PieceOrder(usize),
    /// E' is not shown to keep its sign on this piece.
    Slope(usize),
    /// E'' is not shown to keep its sign on this piece.
    Curvature(usize),
    /// The critical point on this piece is not listed as what it is.
    UnlistedPoint(usize),
    /// The cost of the point with this lower end is not within its bounds.
    LineCost(String),
    /// More critical points are listed than there are.
    SurplusPoints,
    /// The infimum rests on critical points that are rejected.
    RestsOnPoints,
    /// The infimum is not within its bounds.
    Infimum,
    /// Where the infimum is attained is not as claimed.
    Attainment,
    /// There are several outputs, or the radius is not positive.
    NoBox,
    /// The leaves do not fill the box.
    NarrowLeaves,
    /// The change of variables is not shown to be invertible.
    SingularAxes,
    /// The tree is deeper than this limit.
    DeepTree(usize),
    /// The tree has too many nodes.
    SurplusNodes,
    /// This node cuts outside its box.
    CutOutside(usize),
    /// The tree leaves part of the box out.
    MissingNodes,
    /// The leaf at this node is not settled.
    Leaf(usize),
    /// The best weights are not in the box.
    BestOutside,
    /// The cost of the best weights is above the upper bound.
    UpperBound,
    /// The bounds are further apart than the gap.
    Gap,
    /// `complete` does not say whether a leaf is open.
    Completeness,
    /// A point belongs to another network.
    OtherNetwork,
    /// A point is listed twice.
    RepeatedPoint,
    /// A claim on the line or in a box is made of another model than the paper's.
    OtherModel,
    /// The model does not have one activation for each hidden layer of a point.
    Activations,
    /// A point is claimed of a network with ReLU units.
    Kink,
    /// A point's witnesses do not have its size.
    PointSizes,
    /// There are too few weights for the layers.
    FewWeights,
    /// There are more outputs than targets.
    SurplusOutputs,
    /// The weights do not fit the layers and the data.
    Layers,
    /// The ends of a weight are out of order.
    EndOrder,
    /// Krawczyk's test fails in this weight.
    Krawczyk(usize),
    /// A point's cost is not within its bounds.
    PointCost,
    /// The Hessian is not dominated by its diagonal in this direction.
    Dominance(usize),
    /// The point is of this other kind.
    Kind(PointKind),
    /// The model is no perceptron under `bce` or `cross-entropy`, or a target is outside the loss's range.
    NotConvex,
    /// The curvature at the best weights does not show that there is a minimum.
    Existence,
    /// The classes are claimed to leave no minimum, but there is a weight decay.
    Decays,
    /// The direction puts this sample on the wrong side.
    Margin(usize),
    /// The direction leaves every sample tied.
    OnlyTies,
}

impl From<BadNumber> for Rejection {
    fn from(cause: BadNumber) -> Self {
        Self::Number(cause)
    }
}

pub type Checked<T = ()> = Result<T, Rejection>;

/// Returns this error unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $error:expr $(,)?) => {
        let holds: bool = $condition;
        if !holds {
            return Err($error);
        }
    };
}
pub(super) use ensure;
