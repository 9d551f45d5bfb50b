//! Explicit Runge-Kutta methods for any system, over any real numbers.

mod adaptive;
mod driver;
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
