//! Two interleaved vectors, for instruction-level parallelism.

use std::ops::{Add, AddAssign, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Sub};

use crate::macros::inline_methods;
use crate::traits::{Mask, Real};
use crate::triple::Triple;

/// Two vectors or masks that are operated on together. A latency-bound computation on a `Pair` has two
/// independent dependency chains.
#[derive(Clone, Copy, Debug)]
pub struct Pair<T>(pub T, pub T);

impl<R> Pair<R> {
    /// Pairs the components of `a` and `b`.
    #[inline(always)]
    pub fn zip(a: Triple<R>, b: Triple<R>) -> Triple<Self> {
        Triple { x: Self(a.x, b.x), y: Self(a.y, b.y), z: Self(a.z, b.z) }
    }
}

macro_rules! impl_binary_operators {
    ($($trait:ident $method:ident),*) => {$(
        impl<T: $trait<Output = T>> $trait for Pair<T> {
            type Output = Self;
            inline_methods! { fn $method(self, other: Self) -> Self = Self(self.0.$method(other.0), self.1.$method(other.1)); }
        }
    )*};
}
impl_binary_operators!(Add add, Sub sub, Mul mul, Div div, BitAnd bitand, BitOr bitor, BitXor bitxor);

macro_rules! impl_scalar_operators {
    ($($trait:ident $method:ident),*) => {$(
        impl<R: Real> $trait<f32> for Pair<R> {
            type Output = Self;
            inline_methods! { fn $method(self, other: f32) -> Self = self.$method(Self::splat(other)); }
        }
    )*};
}
impl_scalar_operators!(Add add, Sub sub, Mul mul);

impl<R: Real> Neg for Pair<R> {
    type Output = Self;
    inline_methods! { fn neg(self) -> Self = Self(-self.0, -self.1); }
}

impl<R: Real> AddAssign for Pair<R> {
    inline_methods! { fn add_assign(&mut self, other: Self) = *self = *self + other; }
}

impl<M: Mask> Not for Pair<M> {
    type Output = Self;
    inline_methods! { fn not(self) -> Self = Self(!self.0, !self.1); }
}

/// The second mask's bits start at bit 16.
impl<M: Mask> Mask for Pair<M> {
    inline_methods! {
        fn splat(value: bool) -> Self = Self(M::splat(value), M::splat(value));
        fn from_bits(bits: u32) -> Self = Self(M::from_bits(bits), M::from_bits(bits >> 16));
        fn bits(self) -> u32 = self.0.bits() | self.1.bits() << 16;
        fn any(self) -> bool = (self.0 | self.1).any();
        fn all(self) -> bool = (self.0 & self.1).all();
    }
}

macro_rules! forward_methods {
    ($($method:ident($($other:ident),*) -> $result:ty;)*) => {
        inline_methods! { $(fn $method(self $(, $other: Self)*) -> $result = Pair(self.0.$method($($other.0),*), self.1.$method($($other.1),*));)* }
    };
}

impl<R: Real> Real for Pair<R> {
    type Mask = Pair<R::Mask>;

    inline_methods! {
        fn splat(value: f32) -> Self = Self(R::splat(value), R::splat(value));
        fn first_lane(self) -> f32 = self.0.first_lane();
        fn select(mask: Self::Mask, if_true: Self, if_false: Self) -> Self =
            Self(R::select(mask.0, if_true.0, if_false.0), R::select(mask.1, if_true.1, if_false.1));
        fn sin_cos(self) -> (Self, Self) = {
            let (a, b) = (self.0.sin_cos(), self.1.sin_cos());
            (Self(a.0, b.0), Self(a.1, b.1))
        };
    }

    forward_methods! {
        mul_add(factor, addend) -> Self;
        min(other) -> Self;
        max(other) -> Self;
        abs() -> Self;
        copysign(sign) -> Self;
        sqrt() -> Self;
        floor() -> Self;
        lt(other) -> Self::Mask;
        le(other) -> Self::Mask;
        ln() -> Self;
        exp() -> Self;
        atan2(x) -> Self;
    }
}
