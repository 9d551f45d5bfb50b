//! Which registers a kernel runs on.

use pulp::{Arch, Simd, WithSimd};

#[cfg(test)]
thread_local! {
    /// The level that a test holds this thread's kernels to.
    pub static FORCED: std::cell::Cell<Option<Arch>> = const { std::cell::Cell::new(None) };
}

/// The widest SIMD that this processor has.
#[inline(always)]
pub fn level() -> Arch {
    #[cfg(test)]
    if let Some(forced) = FORCED.get() {
        return forced;
    }
    Arch::new()
}

/// Runs `work` on the widest registers of `arch` that rows of this length fill.
///
/// The kernels finish a row with a register that overlaps the one before, which is several times
/// faster than a masked load but needs one full register.
#[inline(always)]
pub fn dispatch(arch: Arch, length: usize, work: impl WithSimd<Output = ()>) {
    match arch {
        _ if length >= 8 => arch.dispatch(work),
        #[cfg(target_arch = "x86_64")]
        Arch::V4(wide) if length >= 4 => Arch::V3(*wide).dispatch(work),
        _ if length >= 4 => arch.dispatch(work),
        _ => pulp::Scalar.vectorize(work),
    }
}

/// The same for a long chain of dependent steps. Registers of AVX2 go through it in pairs, so that one
/// works while the other waits.
#[inline(always)]
pub fn dispatch_chain(arch: Arch, length: usize, work: impl WithSimd<Output = ()>) {
    match arch {
        #[cfg(target_arch = "x86_64")]
        Arch::V3(narrow) if length >= 8 => narrow.vectorize(
            #[inline(always)]
            || work.with_simd(pulp::x86::V3_512b(narrow)),
        ),
        _ => dispatch(arch, length, work),
    }
}
