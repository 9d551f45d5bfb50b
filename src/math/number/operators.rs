//! The arithmetic operators of a number type.

/// Implements the operators that `Ring` asks for, from one expression each.
macro_rules! ring_operators {
    (impl$(<$generic:ident>)? for $type:ty, |$a:ident, $b:ident|
        add $add:expr, sub $sub:expr, mul $mul:expr, neg $neg:expr $(,)?) => {
        $crate::math::number::operators::ring_operators!(@binary [$($generic)?] $type, Add, add, $a, $b, $add);
        $crate::math::number::operators::ring_operators!(@binary [$($generic)?] $type, Sub, sub, $a, $b, $sub);
        $crate::math::number::operators::ring_operators!(@binary [$($generic)?] $type, Mul, mul, $a, $b, $mul);
        impl$(<$generic: $crate::math::number::Ring>)? std::ops::Neg for $type {
            type Output = Self;
            #[inline(always)]
            fn neg(self) -> Self {
                let $a = self;
                $neg
            }
        }
    };
    (@binary [$($generic:ident)?] $type:ty, $trait:ident, $method:ident, $a:ident, $b:ident, $body:expr) => {
        impl$(<$generic: $crate::math::number::Ring>)? std::ops::$trait<&Self> for $type {
            type Output = Self;
            #[inline(always)]
            fn $method(self, $b: &Self) -> Self {
                let $a = self;
                $body
            }
        }
    };
}
pub(super) use ring_operators;
