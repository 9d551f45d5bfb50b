//! The `f64` kernels, in safe SIMD that is chosen when the program runs.

mod elementary;
mod lanes;
mod products;
#[cfg(test)]
pub mod tests;

pub use elementary::{SIGMOID_ERROR, UNDERFLOW, activate, exponentiate, logits};
pub use products::{combine, inner};
pub use pulp::Arch;

use pulp::{Simd, WithSimd};

/// The widest SIMD that this processor has.
#[inline(always)]
pub fn level() -> Arch {
    #[cfg(test)]
    if let Some(forced) = tests::FORCED.get() {
        return forced;
    }
    Arch::new()
}

/// Runs `work` on the widest registers of `arch` that rows of this length fill.
///
/// The kernels finish a row with a register that overlaps the one before, which is several times
/// faster than a masked load but needs one full register.
#[inline(always)]
fn dispatch(arch: Arch, length: usize, work: impl WithSimd<Output = ()>) {
    match arch {
        _ if length >= 8 => arch.dispatch(work),
        #[cfg(target_arch = "x86_64")]
        Arch::V4(wide) if length >= 4 => Arch::V3(*wide).dispatch(work),
        _ if length >= 4 => arch.dispatch(work),
        _ => pulp::Scalar.vectorize(work),
    }
}
