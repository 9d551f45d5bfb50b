//! The methods, as Butcher tableaux of exact fractions.

use super::dop853;

/// An integration method.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    serde::Serialize,
    strum::IntoStaticStr,
    strum::EnumMessage,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// Order 1, equation (2.8)
    Euler,
    /// Order 2, the explicit trapezoidal rule
    Heun,
    /// Order 2, the explicit midpoint rule
    Midpoint,
    /// Order 4, the classical Runge-Kutta method
    Rk4,
    /// Order 4, Kutta's 3/8 rule, which torchdiffeq calls rk4
    Rk38,
    /// Order 5 with step control, the Dormand-Prince 5(4) pair
    Adaptive,
    /// Order 8 with step control, the Dormand-Prince 8(5,3) pair
    Dop853,
    /// Implicit with step control, the backward differentiation formulas up to order 5
    Stiff,
    /// Adaptive, changing to dop853 or stiff where that is cheaper
    Auto,
}

/// Weights by stage, each as its numerator and denominator.
pub(super) type Row = &'static [(i64, i64)];

impl Method {
    /// The methods with a fixed step.
    pub const FIXED: [Self; 5] = [Self::Euler, Self::Heun, Self::Midpoint, Self::Rk4, Self::Rk38];

    /// Whether its step is given, and not controlled.
    pub fn is_fixed(self) -> bool {
        Self::FIXED.contains(&self)
    }

    /// The power of the step to which the global error is proportional.
    pub fn order(self) -> u32 {
        match self {
            Self::Euler => 1,
            Self::Heun | Self::Midpoint => 2,
            Self::Rk4 | Self::Rk38 => 4,
            Self::Adaptive | Self::Stiff | Self::Auto => 5,
            Self::Dop853 => 8,
        }
    }

    /// Evaluations of the field in one explicit step.
    pub fn stages(self) -> usize {
        self.rows().len()
    }

    /// The weights that make each stage after the first, and last those that make the step.
    pub(super) fn rows(self) -> &'static [Row] {
        match self {
            Self::Euler => &[&[(1, 1)]],
            Self::Heun => &[&[(1, 1)], &[(1, 2), (1, 2)]],
            Self::Midpoint => &[&[(1, 2)], &[(0, 1), (1, 1)]],
            Self::Rk38 => &[
                &[(1, 3)],
                &[(-1, 3), (1, 1)],
                &[(1, 1), (-1, 1), (1, 1)],
                &[(1, 8), (3, 8), (3, 8), (1, 8)],
            ],
            Self::Rk4 => &[
                &[(1, 2)],
                &[(0, 1), (1, 2)],
                &[(0, 1), (0, 1), (1, 1)],
                &[(1, 6), (1, 3), (1, 3), (1, 6)],
            ],
            Self::Dop853 => dop853::ROWS,
            Self::Adaptive | Self::Stiff | Self::Auto => &[
                &[(1, 5)],
                &[(3, 40), (9, 40)],
                &[(44, 45), (-56, 15), (32, 9)],
                &[(19372, 6561), (-25360, 2187), (64448, 6561), (-212, 729)],
                &[(9017, 3168), (-355, 33), (46732, 5247), (49, 176), (-5103, 18656)],
                &[(35, 384), (0, 1), (500, 1113), (125, 192), (-2187, 6784), (11, 84)],
            ],
        }
    }
}
