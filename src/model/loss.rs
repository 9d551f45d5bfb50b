//! What one output's miss costs.

/// The cost of the outputs, summed over the samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Loss {
    /// Half the sum of squared errors, equations (2.5), (2.26) and (4.6).
    #[default]
    HalfSse,
}

impl Loss {
    /// A bound on the second derivative of one output's cost in its logit, for targets in [0, 1].
    pub(crate) fn curvature(self) -> f64 {
        match self {
            // The largest is 0.0771.
            Self::HalfSse => 0.08,
        }
    }
}
