//! Single-lane types: `f32` for the scalar level, and `f64` for the reference renderer.

use std::num::Wrapping;
use std::ops::{AddAssign, Neg, Shl, Shr};

use crate::macros::{impl_operators, inline_methods};
use crate::traits::{Lanes, Mask, Real, SimdInt};

impl Mask for bool {
    inline_methods! {
        fn splat(value: bool) -> Self = value;
        fn from_bits(bits: u32) -> Self = bits & 1 != 0;
        fn bits(self) -> u32 = self.into();
        fn any(self) -> bool = self;
        fn all(self) -> bool = self;
    }
}

impl Real for f32 {
    type Mask = bool;

    // Baseline x86-64 has no FMA or floor instruction, and the libm fallbacks are slow.
    inline_methods! {
        fn splat(value: f32) -> Self = value;
        fn first_lane(self) -> f32 = self;
        fn select(mask: bool, if_true: Self, if_false: Self) -> Self = if mask { if_true } else { if_false };
        fn mul_add(self, factor: Self, addend: Self) -> Self = self * factor + addend;
        fn min(self, other: Self) -> Self = if self < other { self } else { other };
        fn max(self, other: Self) -> Self = if self > other { self } else { other };
        fn abs(self) -> Self = f32::abs(self);
        fn copysign(self, sign: Self) -> Self = f32::copysign(self, sign);
        fn sqrt(self) -> Self = f32::sqrt(self);
        fn floor(self) -> Self = {
            const INTEGER_THRESHOLD: f32 = (1 << 23) as f32;
            let shift = INTEGER_THRESHOLD.copysign(self);
            let nearest = if self.abs() < INTEGER_THRESHOLD { self + shift - shift } else { self };
            nearest - f32::from(nearest > self)
        };
        fn lt(self, other: Self) -> bool = self < other;
        fn le(self, other: Self) -> bool = self <= other;
        fn ln(self) -> Self = f32::ln(self);
        fn exp(self) -> Self = f32::exp(self);
        fn sin_cos(self) -> (Self, Self) = f32::sin_cos(self);
        fn atan2(self, x: Self) -> Self = f32::atan2(self, x);
    }
}

impl Lanes for f32 {
    const LEN: usize = 1;
    type Int = ScalarI32;

    #[inline(never)]
    fn vectorized<T>(kernel: impl FnOnce() -> T) -> T {
        kernel()
    }

    inline_methods! {
        fn load(values: &[f32]) -> Self = values[0];
        fn store(self, values: &mut [f32]) = values[0] = self;
        fn store_where(self, mask: bool, values: &mut [f32]) = values[0] = if mask { self } else { values[0] };
        fn reduce_min(self) -> f32 = self;
        fn reduce_max(self) -> f32 = self;
        fn reduce_sum(self) -> f32 = self;
        fn unzip(self, next: Self) -> (Self, Self) = (self, next);
        fn truncate(self) -> ScalarI32 = ScalarI32::splat(self as i32);
        fn bits(self) -> ScalarI32 = ScalarI32::splat(self.to_bits() as i32);
    }
}

/// The integer type of the scalar level.
#[derive(Clone, Copy, Debug)]
pub struct ScalarI32(Wrapping<i32>);

impl_operators!([] ScalarI32, i32, SimdInt::splat; Add add, Sub sub, Mul mul, BitAnd bitand, BitOr bitor, BitXor bitxor);

impl Shl<u32> for ScalarI32 {
    type Output = Self;
    inline_methods! { fn shl(self, count: u32) -> Self = Self(self.0 << count as usize); }
}

impl Shr<u32> for ScalarI32 {
    type Output = Self;
    inline_methods! { fn shr(self, count: u32) -> Self = Self(self.0 >> count as usize); }
}

impl SimdInt for ScalarI32 {
    type Mask = bool;
    type Float = f32;

    inline_methods! {
        fn splat(value: i32) -> Self = Self(Wrapping(value));
        fn load(values: &[u32]) -> Self = Self::splat(values[0] as i32);
        fn store(self, values: &mut [u32]) = values[0] = self.0.0 as u32;
        fn gather(table: &[u32], index: Self) -> Self =
            Self::load(&table[(index.0.0 as u32 as usize).min(table.len() - 1)..]);
        fn select(mask: bool, if_true: Self, if_false: Self) -> Self = if mask { if_true } else { if_false };
        fn shift_left(self, counts: Self) -> Self = self << counts.0.0 as u32;
        fn shift_right(self, counts: Self) -> Self = self >> counts.0.0 as u32;
        fn min(self, other: Self) -> Self = Self(self.0.min(other.0));
        fn max(self, other: Self) -> Self = Self(self.0.max(other.0));
        fn eq(self, other: Self) -> bool = self.0 == other.0;
        fn lt(self, other: Self) -> bool = self.0 < other.0;
        fn reduce_min(self) -> i32 = self.0.0;
        fn reduce_max(self) -> i32 = self.0.0;
        fn to_float(self) -> f32 = self.0.0 as f32;
        fn float_from_bits(self) -> f32 = f32::from_bits(self.0.0 as u32);
    }
}

/// An `f64` that implements [`Real`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScalarF64(pub f64);

impl_operators!([] ScalarF64, f32, Real::splat; Add add, Sub sub, Mul mul, Div div);

impl Neg for ScalarF64 {
    type Output = Self;
    inline_methods! { fn neg(self) -> Self = Self(-self.0); }
}

impl AddAssign for ScalarF64 {
    inline_methods! { fn add_assign(&mut self, other: Self) = self.0 += other.0; }
}

impl Real for ScalarF64 {
    type Mask = bool;

    inline_methods! {
        fn splat(value: f32) -> Self = Self(value.into());
        fn first_lane(self) -> f32 = self.0 as f32;
        fn select(mask: bool, if_true: Self, if_false: Self) -> Self = if mask { if_true } else { if_false };
        fn mul_add(self, factor: Self, addend: Self) -> Self = self * factor + addend;
        fn min(self, other: Self) -> Self = Self::select(self.0 < other.0, self, other);
        fn max(self, other: Self) -> Self = Self::select(self.0 > other.0, self, other);
        fn abs(self) -> Self = Self(self.0.abs());
        fn copysign(self, sign: Self) -> Self = Self(self.0.copysign(sign.0));
        fn sqrt(self) -> Self = Self(self.0.sqrt());
        fn floor(self) -> Self = Self(self.0.floor());
        fn lt(self, other: Self) -> bool = self.0 < other.0;
        fn le(self, other: Self) -> bool = self.0 <= other.0;
        fn ln(self) -> Self = Self(self.0.ln());
        fn exp(self) -> Self = Self(self.0.exp());
        fn sin_cos(self) -> (Self, Self) = (Self(self.0.sin()), Self(self.0.cos()));
        fn atan2(self, x: Self) -> Self = Self(self.0.atan2(x.0));
    }
}
