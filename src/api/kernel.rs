//! Ker G = Ker D, exactly: guessed modulo a prime, confirmed over the integers.
//!
//! ```
//! use overfly::{data::TrainingSet, kernel::{Basis, Reduction}, number::ratio};
//!
//! let set = TrainingSet::parse("x,y\n0.5,0.2\n1.5,0.7\n-2,0.4", &Default::default())?;
//! let reduction = Reduction::of(&set.rows());
//! assert_eq!(reduction.rank(), 1);
//! let basis = Basis::of(&set.rows(), &reduction)?;
//! assert_eq!(basis.vector(0), [ratio(-3, 1), ratio(1, 1), ratio(0, 1)]);
//! let numerators = basis.all_numerators()?;
//! assert_eq!(numerators[0], [basis.denominator() * -3]);
//! # Ok::<(), overfly::Error>(())
//! ```

pub use crate::jobs::examples::Examples;
pub use crate::math::exact::{Basis, Combination, Reduction, Relation};
