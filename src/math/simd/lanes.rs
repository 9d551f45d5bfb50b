//! One SIMD register of `f64`, with ordinary operators.

use pulp::Simd;
use std::ops::{Add, Div, Mul, Sub};

#[derive(Clone, Copy)]
pub struct Lanes<S: Simd> {
    simd: S,
    raw: S::f64s,
}

macro_rules! operator {
    ($trait:ident, $method:ident, $instruction:ident) => {
        impl<S: Simd> $trait for Lanes<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.with(self.simd.$instruction(self.raw, other.raw))
            }
        }
        impl<S: Simd> $trait<f64> for Lanes<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.$method(self.constant(other))
            }
        }
    };
}
operator!(Add, add, add_f64s);
operator!(Sub, sub, sub_f64s);
operator!(Mul, mul, mul_f64s);
operator!(Div, div, div_f64s);

impl<S: Simd> Lanes<S> {
    pub const COUNT: usize = S::F64_LANES;

    #[inline(always)]
    pub fn splat(simd: S, value: f64) -> Self {
        Self { simd, raw: simd.splat_f64s(value) }
    }

    /// Reads the start of `values`.
    #[inline(always)]
    pub fn load(simd: S, values: &[f64]) -> Self {
        Self { simd, raw: S::as_simd_f64s(&values[..Self::COUNT]).0[0] }
    }

    #[inline(always)]
    pub fn store(self, values: &mut [f64]) {
        S::as_mut_simd_f64s(&mut values[..Self::COUNT]).0[0] = self.raw;
    }

    /// Zero in all lanes but the last `count`.
    #[inline(always)]
    pub fn last(self, count: usize) -> Self {
        const PLACES: [f64; 16] =
            [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.];
        Self::load(self.simd, &PLACES).if_below(
            (Self::COUNT - count) as f64,
            self.constant(0.0),
            self,
        )
    }

    #[inline(always)]
    fn with(self, raw: S::f64s) -> Self {
        Self { simd: self.simd, raw }
    }

    #[inline(always)]
    pub fn constant(self, value: f64) -> Self {
        Self::splat(self.simd, value)
    }

    /// `self * factor + addend`, fused where the processor can.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, addend: Self) -> Self {
        self.with(self.simd.mul_add_e_f64s(self.raw, factor.raw, addend.raw))
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        self.with(self.simd.abs_f64s(self.raw))
    }

    #[inline(always)]
    pub fn sum(self) -> f64 {
        self.simd.reduce_sum_f64s(self.raw)
    }

    /// `below` where `self < bound`, and `otherwise` in the other lanes, NaN included.
    #[inline(always)]
    pub fn if_below(self, bound: f64, below: Self, otherwise: Self) -> Self {
        let mask = self.simd.less_than_f64s(self.raw, self.constant(bound).raw);
        self.with(self.simd.select_f64s(mask, below.raw, otherwise.raw))
    }

    #[inline(always)]
    fn keep_bits(self, mask: u64, set: f64) -> Self {
        let kept = self.simd.and_f64s(self.raw, self.constant(f64::from_bits(mask)).raw);
        self.with(self.simd.or_f64s(kept, self.constant(set).raw))
    }

    /// Shifts the high half of each lane by 20 bits; the low half must be zero.
    ///
    /// pulp shifts only 32-bit lanes, which is enough for moving an exponent in and out.
    #[inline(always)]
    fn shifted<const LEFT: bool>(self) -> Self {
        if S::IS_SCALAR {
            let bits: u64 = bytemuck::cast(self.raw);
            return self.with(bytemuck::cast(if LEFT { bits << 20 } else { bits >> 20 }));
        }
        let halves = bytemuck::cast(self.raw);
        let count = self.simd.splat_u32s(20);
        self.with(bytemuck::cast(match LEFT {
            true => self.simd.wrapping_dyn_shl_u32s(halves, count),
            false => self.simd.wrapping_dyn_shr_u32s(halves, count),
        }))
    }

    /// 2^n for a whole n in -1022..=1023.
    #[inline(always)]
    pub fn power_of_two(self) -> Self {
        (self + (HIGH_HALF + 1023.0)).shifted::<true>()
    }

    /// (m, e) with `self` = m 2^e and m in [1, 2), for a positive normal number.
    #[inline(always)]
    pub fn split(self) -> (Self, Self) {
        let exponent =
            self.keep_bits(0x7ff << 52, 0.0).shifted::<false>().keep_bits(u64::MAX, HIGH_HALF);
        (self.keep_bits((1 << 52) - 1, 1.0), exponent - (HIGH_HALF + 1023.0))
    }
}

/// Adding this puts a small whole number at the foot of a double's high half.
const HIGH_HALF: f64 = (1 << 20) as f64;
