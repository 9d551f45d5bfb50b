//! The explicit methods that estimate their own error.

use super::tableau::Row;
use super::{Method, dop853};

/// A method, and what its step control needs to know of it.
#[derive(Debug)]
pub(super) struct EmbeddedPair {
    pub method: Method,
    /// On the stages, for the error of a step. One stage more is the velocity at the new state.
    pub error_weights: Row,
    /// For a coarser estimate. The ratio of the two says how much the first overstates the error.
    pub coarse_weights: Option<Row>,
    /// The power of the step with which the estimate goes.
    pub error_order: f64,
    /// A mode with |hλ| above this cannot be followed to any tolerance, so it has decayed, and only
    /// stability keeps the step so short.
    pub held_back: f64,
}

/// Stable up to |hλ| = 3.3.
pub(super) const FIFTH_ORDER: EmbeddedPair = EmbeddedPair {
    method: Method::Adaptive,
    error_weights: &[
        (71, 57600),
        (0, 1),
        (-71, 16695),
        (71, 1920),
        (-17253, 339200),
        (22, 525),
        (-1, 40),
    ],
    coarse_weights: None,
    error_order: 5.0,
    held_back: 1.0,
};

/// Stable up to |hλ| = 6.4.
pub(super) const EIGHTH_ORDER: EmbeddedPair = EmbeddedPair {
    method: Method::Dop853,
    error_weights: dop853::ERROR_WEIGHTS,
    coarse_weights: Some(dop853::COARSE_WEIGHTS),
    error_order: 8.0,
    held_back: 2.5,
};
