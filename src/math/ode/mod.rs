//! Explicit Runge-Kutta methods for any system, over any real numbers, and an implicit method in `f64`.

mod adaptive;
mod bdf;
mod control;
mod dop853;
mod driver;
mod explicit;
mod jacobian;
mod newton;
mod pair;
mod stepper;
mod system;
mod tableau;
#[cfg(test)]
mod tests;

pub use adaptive::Adaptive;
pub use driver::{
    Controlled, Fixed, Integrator, Step, drive, even_steps, integrate, listed_steps, until,
};
pub use stepper::Stepper;
pub(crate) use system::finite;
pub use system::{Breakdown, System};
pub use tableau::Method;
