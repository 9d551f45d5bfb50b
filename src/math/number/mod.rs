//! The kinds of number that the one vector field runs over.
//!
//! | Number | Use |
//! |---|---|
//! | `f64` | Runs and training, on SIMD |
//! | Pairs of doubles, [`rug::Float`] | Reference runs |
//! | [`IntervalMp`], [`Interval64`] | Enclosures, with MPFR and `f64` endpoints |
//! | [`Polynomial`], [`Modular`] | Identities, symbolically and at random states |
//! | [`Dual`] | Derivatives of any of the above |

pub mod decimal;
mod dual;
mod elementary;
mod enclosure;
mod float;
mod interval_64;
mod interval_mp;
mod modular;
mod operators;
mod pair;
mod polynomial;
mod rational;
mod sigmoid;
mod traits;

pub use dual::Dual;
pub use elementary::Elementary;
pub use enclosure::Enclosure;
pub use interval_64::Interval64;
pub use interval_mp::IntervalMp;
pub use modular::{Modular, Modulus};
pub(crate) use pair::Pair;
pub use polynomial::{Polynomial, Symbols};
pub use rational::ratio;
pub use sigmoid::Sigmoid;
pub use traits::{Field, Real, Ring};
