//! Certificates: data, claims and witnesses as plain values, with no algorithms.
//!
//! What is claimed is written as exact decimal or fraction strings. What only helps the proof along,
//! such as where a box is cut, may be a JSON number, which stands for the double that it denotes.
//! Samples and features are numbered from 0. `docs/certificates.md` describes each field.

use super::packed;
use serde::{Deserialize, Serialize};

/// The value of `format`.
pub const FORMAT: &str = "overfly-certificate";
/// The value of `version` in a certificate that has a `model`.
pub const VERSION: u32 = 2;
/// Its value in one about the paper's model, which has none.
pub const PAPER_VERSION: u32 = 1;

/// A lower and an upper bound.
pub type Ends = [String; 2];

/// Claims about one training set, with all that is needed to check them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Certificate {
    /// Always [`FORMAT`].
    pub format: String,
    /// The version of the format.
    pub version: u32,
    /// What E is, unless it is the paper's: sigmoid layers under half the sum of squared errors.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<Model>,
    /// The training set.
    pub data: Data,
    /// What is proved about it.
    pub claims: Vec<Claim>,
}

/// The network's functions and its cost.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    /// One for each hidden layer.
    pub activation: Vec<Activation>,
    /// The cost of the outputs.
    pub loss: Loss,
    /// Whether its terms are averaged.
    pub reduction: Reduction,
    /// The last layer, under a squared loss and no other: the sigmoid or the identity.
    pub output: Option<Activation>,
    /// λ, with which E gains (λ/2)|θ|².
    pub weight_decay: String,
}

/// What a unit does to its logit z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Activation {
    /// 1 / (1 + e^-z).
    Sigmoid,
    /// tanh z.
    Tanh,
    /// max(z, 0), of which no point can be claimed.
    Relu,
    /// ln(1 + e^z).
    Softplus,
    /// z.
    Identity,
}

/// The terms of E, for the targets p and the last layer's logits z or outputs y.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Loss {
    /// ½ (y - p)² for each output and sample. It is always a sum.
    HalfSse,
    /// (y - p)² for each output and sample.
    Mse,
    /// ln(1 + e^z) - p z for each output and sample.
    Bce,
    /// Σ p (ln Σ e^z - z) for each sample.
    CrossEntropy,
}

/// How the terms are gathered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Reduction {
    /// Their mean.
    Mean,
    /// Their sum.
    Sum,
}

/// A training set, after any standardisation and with any bias as its last feature.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Data {
    /// The rows of D.
    pub features: Vec<Values>,
    /// The target of each output.
    pub targets: Vec<Values>,
}

/// One value for each sample: `unit` times an integer.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Values {
    /// A positive fraction.
    pub unit: String,
    /// The integers.
    pub integers: Vec<String>,
}

/// One proved statement.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Claim {
    /// The rank of D.
    Kernel(Kernel),
    /// Every critical point of a one-weight perceptron.
    Line(Line),
    /// The least cost of a perceptron in a box.
    BoxMinimum(BoxMinimum),
    /// Every critical point of a perceptron in a box.
    BoxPoints(BoxPoints),
    /// One critical point of a network.
    Point(Point),
    /// The least cost of a convex model, over all weights.
    ConvexMinimum(ConvexMinimum),
    /// That a convex model has none.
    Separation(Separation),
}

/// A perceptron under `bce` or `cross-entropy` has a minimum over all weights, within these bounds.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ConvexMinimum {
    /// The bounds.
    pub cost: Ends,
    /// The gap that was asked for, if the bounds are within it.
    pub gap: Option<String>,
    /// Weights near the minimum, output after output.
    pub best: Vec<f64>,
    /// If given, the Hessian is taken on the independent features alone.
    pub reduction: Option<Kernel>,
    /// Without weight decay, a number below the eigenvalues of the Hessian, once that is scaled to a unit
    /// diagonal. Under `bce` there is one for each output.
    pub shifts: Vec<f64>,
}

/// Such a perceptron has no minimum, since its classes can be separated, perhaps with ties.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Separation {
    /// Whole weights on the features' integers, output after output, along which E falls for ever.
    pub direction: Vec<String>,
}

/// D has this rank, on its integers.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Kernel {
    /// The rank.
    pub rank: usize,
    /// N - rank.
    pub integrals: usize,
    /// The rows of the block B.
    pub features: Vec<usize>,
    /// Its columns.
    pub pivots: Vec<usize>,
    /// d, which is not zero.
    pub denominator: String,
    /// A, with B A = d I.
    pub adjugate: Vec<Vec<String>>,
    /// Each other feature in terms of those of B. With a rank of N they may all be left out.
    pub relations: Vec<Relation>,
}

/// `multiple` · feature = Σ coefficient · other, on every sample.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Relation {
    /// The dependent feature.
    pub feature: usize,
    /// Not zero.
    pub multiple: String,
    /// The other features with their coefficients.
    pub terms: Vec<(usize, String)>,
}

/// What a critical point is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PointKind {
    /// A strict local minimum.
    Minimum,
    /// A strict local maximum.
    Maximum,
    /// Neither, with an invertible Hessian.
    Saddle,
    /// A region that may hold any number of critical points.
    Undecided,
}

/// A box that holds exactly one critical point, unless it is undecided.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CriticalPoint {
    /// The bounds of each weight.
    pub x: Vec<Ends>,
    /// The bounds of E in the box.
    pub cost: Ends,
    /// What the point is.
    pub kind: PointKind,
}

/// The infimum of E.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Global {
    /// Its bounds.
    pub cost: Ends,
    /// Whether some weights reach it, if that is known.
    pub attained: Option<bool>,
    /// Which critical point is the only one to reach it, if that is known.
    pub point: Option<usize>,
}

/// These are all the critical points on the real line.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Line {
    /// The points, from left to right.
    pub critical_points: Vec<CriticalPoint>,
    /// The infimum.
    pub global: Global,
    /// The precision at which the points' own enclosures can be checked.
    pub bits: u32,
    /// The line from `-inf` on, in pieces.
    pub pieces: Vec<Piece>,
}

/// A stretch of the line, from the end of the one before.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Piece {
    /// Its right end, or `inf`.
    pub to: String,
    /// What E does on it.
    pub shape: PieceShape,
    /// The precision that shows it.
    pub bits: u32,
}

/// What E does on a piece of the line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PieceShape {
    /// E' > 0.
    Rises,
    /// E' < 0.
    Falls,
    /// E'' > 0.
    Convex,
    /// E'' < 0.
    Concave,
    /// Nothing is claimed.
    Undecided,
}

/// A box of weights, cut into leaves that are each settled.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cover {
    /// The claim is about [-radius, radius] in every weight.
    pub radius: String,
    /// If given, the leaves lie in the space of the independent features alone.
    pub reduction: Option<Kernel>,
    /// The half-widths of the box that the leaves fill.
    pub sides: Vec<f64>,
    /// The tree of cuts, each node before its lower and then its upper part. A large one is packed in the file.
    #[serde(with = "packed")]
    pub tree: Vec<Node>,
}

/// A cut or a leaf.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Node {
    /// Cuts this axis at this place.
    Cut(usize, f64),
    /// A quadratic below E is high enough on this leaf.
    Bound {
        /// One bit for each sample, in hexadecimal: set where its cost is bounded by a constant.
        flat: String,
        /// The multipliers of the leaf's sides.
        shift: Vec<f64>,
        /// Along other axes, none or one for each weight: the multipliers of the box's own sides.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        walls: Vec<f64>,
    },
    /// Along other axes, this weight is past its side of the box in all of the leaf.
    Outside(usize),
    /// The derivative of E in this direction has one sign.
    Slope(Vec<f64>),
    /// The same, once the exponential that one saturated sample fades with is divided out.
    Tail {
        /// That sample.
        sample: usize,
        /// The direction, in which E rises.
        direction: Vec<f64>,
    },
    /// The leaf lies in the region of this point.
    Near(usize),
    /// Nothing is claimed.
    Open,
}

/// The least cost in the box lies within these bounds.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BoxMinimum {
    /// The bounds.
    pub cost: Ends,
    /// The gap that was asked for, if the bounds are within it.
    pub gap: Option<String>,
    /// Weights in the box whose cost is within the upper bound.
    pub best: Vec<String>,
    /// If given, the cover's tree cuts a box along these axes, which holds the cover's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub axes: Option<Axes>,
    /// The proof of the lower bound.
    pub cover: Cover,
}

/// The change of variables w = M y, for the weights w of a cover's features.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Axes {
    /// M, with a row for each weight. None of its leading principal minors is zero.
    pub matrix: Vec<Vec<f64>>,
    /// The half-widths of a box in y that holds the box of the weights.
    pub sides: Vec<f64>,
}

/// Outside the open leaves, the box holds no critical point but these.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BoxPoints {
    /// The points, some of which may lie just outside.
    pub points: Vec<Point>,
    /// Whether no leaf is open.
    pub complete: bool,
    /// The proof that there are no others.
    pub cover: Cover,
}

/// A network has exactly one critical point in a box.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Point {
    /// The features that the network sees.
    pub features: Vec<usize>,
    /// The units of each layer, and whether they have biases. The first has none: its bias is a feature.
    pub layers: Vec<(usize, bool)>,
    /// The point: its weights unit after unit, each unit's bias last.
    pub point: CriticalPoint,
    /// There is no other critical point this near to the box, in any weight.
    pub margin: f64,
    /// If given, a positive factor of the margin for each weight.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scales: Vec<f64>,
    /// Nearly the inverse of the Hessian.
    pub inverse: Vec<Vec<f64>>,
    /// Directions, one in each row, in which the Hessian is nearly diagonal.
    pub frame: Vec<Vec<f64>>,
    /// The precision that shows it.
    pub bits: u32,
}
