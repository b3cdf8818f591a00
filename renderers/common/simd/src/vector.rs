//! Native-width SIMD vectors, implemented with `fearless_simd`.

use std::ops::{AddAssign, Neg, Not, Shl, Shr};

use fearless_simd::SimdInt as _;
use fearless_simd::prelude::*;

use crate::elementary;
use crate::isa::Isa;
use crate::macros::{impl_operators, inline_methods};
use crate::traits::{Lanes, Mask, Real, SimdInt};

#[cfg(target_arch = "x86_64")]
#[doc(hidden)]
pub type Avx2Lanes = VectorF32<fearless_simd::Avx2>;
#[cfg(target_arch = "x86_64")]
#[doc(hidden)]
pub type Avx512Lanes = VectorF32<fearless_simd::Avx512>;
#[cfg(target_arch = "aarch64")]
#[doc(hidden)]
pub type NeonLanes = VectorF32<fearless_simd::Neon>;

/// NEON's default `min` and `max` propagate a NaN in either operand, whereas the other levels return the
/// second operand. Its precise variants cost the same, and return a number wherever the other levels do.
const PROPAGATES_NAN: bool = cfg!(target_arch = "aarch64");

/// A native vector of `f32`.
#[derive(Clone, Copy)]
pub struct VectorF32<S: Isa>(S::f32s);

/// A native vector of `i32`.
#[derive(Clone, Copy)]
pub struct VectorI32<S: Isa>(S::i32s);

/// A native mask.
#[derive(Clone, Copy)]
pub struct VectorMask<S: Isa>(S::mask32s);

impl_operators!([S: Isa] VectorF32<S>, f32, Real::splat; Add add, Sub sub, Mul mul, Div div);
impl_operators!([S: Isa] VectorI32<S>, i32, SimdInt::splat; Add add, Sub sub, Mul mul, BitAnd bitand, BitOr bitor, BitXor bitxor);
impl_operators!([S: Isa] VectorMask<S>, bool, Mask::splat; BitAnd bitand, BitOr bitor, BitXor bitxor);

impl<S: Isa> Not for VectorMask<S> {
    type Output = Self;
    inline_methods! { fn not(self) -> Self = Self(!self.0); }
}

impl<S: Isa> Mask for VectorMask<S> {
    inline_methods! {
        fn splat(value: bool) -> Self = Self(S::mask32s::splat(S::support_token(), value));
        fn from_bits(bits: u32) -> Self = Self(S::mask32s::from_bitmask(S::support_token(), bits.into()));
        fn bits(self) -> u32 = self.0.to_bitmask() as u32;
        fn any(self) -> bool = self.0.any_true();
        fn all(self) -> bool = self.0.all_true();
    }
}

impl<S: Isa> Neg for VectorF32<S> {
    type Output = Self;
    inline_methods! { fn neg(self) -> Self = Self(-self.0); }
}

impl<S: Isa> AddAssign for VectorF32<S> {
    inline_methods! { fn add_assign(&mut self, other: Self) = self.0 += other.0; }
}

impl<S: Isa> Real for VectorF32<S> {
    type Mask = VectorMask<S>;

    inline_methods! {
        fn splat(value: f32) -> Self = Self(S::f32s::splat(S::support_token(), value));
        fn first_lane(self) -> f32 = self.0[0];
        fn select(mask: Self::Mask, if_true: Self, if_false: Self) -> Self = Self(mask.0.select(if_true.0, if_false.0));
        fn mul_add(self, factor: Self, addend: Self) -> Self = Self(self.0.mul_add(factor.0, addend.0));
        fn min(self, other: Self) -> Self = Self(if PROPAGATES_NAN { self.0.min_precise(other.0) } else { self.0.min(other.0) });
        fn max(self, other: Self) -> Self = Self(if PROPAGATES_NAN { self.0.max_precise(other.0) } else { self.0.max(other.0) });
        fn abs(self) -> Self = Self(self.0.abs());
        fn copysign(self, sign: Self) -> Self = Self(self.0.copysign(sign.0));
        fn sqrt(self) -> Self = Self(self.0.sqrt());
        fn floor(self) -> Self = Self(self.0.floor());
        fn lt(self, other: Self) -> Self::Mask = VectorMask(self.0.simd_lt(other.0));
        fn le(self, other: Self) -> Self::Mask = VectorMask(self.0.simd_le(other.0));
        fn ln(self) -> Self = elementary::ln(self);
        fn exp(self) -> Self = elementary::exp(self);
        fn sin_cos(self) -> (Self, Self) = elementary::sin_cos(self);
        fn atan2(self, x: Self) -> Self = elementary::atan2(self, x);
    }
}

impl<S: Isa> Lanes for VectorF32<S> {
    const LEN: usize = <S::f32s as SimdBase<S>>::LEN;
    type Int = VectorI32<S>;

    #[inline(never)]
    fn vectorized<T>(kernel: impl FnOnce() -> T) -> T {
        S::support_token().vectorize(kernel)
    }

    inline_methods! {
        fn load(values: &[f32]) -> Self = Self(S::f32s::from_slice(S::support_token(), &values[..Self::LEN]));
        fn store(self, values: &mut [f32]) = self.0.store_slice(&mut values[..Self::LEN]);
        fn store_where(self, mask: Self::Mask, values: &mut [f32]) =
            Self(S::black_box(Self::select(mask, self, Self::load(values)).0)).store(values);
        fn reduce_min(self) -> f32 = self.0.reduce_min();
        fn reduce_max(self) -> f32 = self.0.reduce_max();
        fn reduce_sum(self) -> f32 = self.0.reduce_sum();
        fn unzip(self, next: Self) -> (Self, Self) = (Self(self.0.unzip_low(next.0)), Self(self.0.unzip_high(next.0)));
        fn truncate(self) -> Self::Int = VectorI32(self.0.to_int());
        fn bits(self) -> Self::Int = VectorI32(self.0.bitcast());
    }
}

impl<S: Isa> Shl<u32> for VectorI32<S> {
    type Output = Self;
    inline_methods! { fn shl(self, count: u32) -> Self = Self(self.0 << count); }
}

impl<S: Isa> Shr<u32> for VectorI32<S> {
    type Output = Self;
    inline_methods! { fn shr(self, count: u32) -> Self = Self(self.0 >> count); }
}

impl<S: Isa> SimdInt for VectorI32<S> {
    type Mask = VectorMask<S>;
    type Float = VectorF32<S>;

    inline_methods! {
        fn splat(value: i32) -> Self = Self(S::i32s::splat(S::support_token(), value));
        fn load(values: &[u32]) -> Self =
            Self(S::u32s::from_slice(S::support_token(), &values[..VectorF32::<S>::LEN]).bitcast());
        fn store(self, values: &mut [u32]) = self.0.cast_unsigned().store_slice(&mut values[..VectorF32::<S>::LEN]);
        fn gather(table: &[u32], index: Self) -> Self = Self(S::gather(table, index.0));
        fn select(mask: Self::Mask, if_true: Self, if_false: Self) -> Self = Self(mask.0.select(if_true.0, if_false.0));
        fn shift_left(self, counts: Self) -> Self = Self(self.0 << counts.0);
        fn shift_right(self, counts: Self) -> Self = Self(self.0 >> counts.0);
        fn min(self, other: Self) -> Self = Self(self.0.min(other.0));
        fn max(self, other: Self) -> Self = Self(self.0.max(other.0));
        fn eq(self, other: Self) -> Self::Mask = VectorMask(self.0.simd_eq(other.0));
        fn lt(self, other: Self) -> Self::Mask = VectorMask(self.0.simd_lt(other.0));
        fn reduce_min(self) -> i32 = self.0.reduce_min();
        fn reduce_max(self) -> i32 = self.0.reduce_max();
        fn to_float(self) -> VectorF32<S> = VectorF32(self.0.to_float());
        fn float_from_bits(self) -> VectorF32<S> = VectorF32(self.0.bitcast());
    }
}

#[cfg(test)]
mod tests {
    use crate::{Lanes, MAX_LANES, Mask, Simd, SimdInt, dispatch};

    const VALUES: [f32; MAX_LANES] =
        [2.5, -1.5, 0.0, 7.0, -0.25, 3.0, -8.75, 0.5, 1e6, -1e6, 31.0, -2.0, 0.75, 12.0, -3.5, 1.0];

    /// Returns the results of the lane-wise operations for each of `VALUES`.
    #[inline(always)]
    fn evaluate_lanewise_operations<F: Lanes>() -> Vec<[i32; 10]> {
        let mut results = Vec::new();
        for values in VALUES.chunks(F::LEN) {
            let (x, nan) = (F::load(values), F::splat(f32::NAN));
            let (integer, count) = (x.truncate(), x.truncate() & 31);
            let outputs = [
                integer,
                x.floor().truncate(),
                nan.min(x).bits(),
                nan.max(x).bits(),
                x.only(nan.lt(x) | nan.le(x)).bits(),
                F::splat(2.0).copysign(x).bits(),
                F::Int::splat(-77).shift_left(count),
                F::Int::splat(-77).shift_right(count),
                (integer * 100_003) >> 3,
                F::Int::gather(&[5, 6, 7, 8], integer),
            ];
            results.extend((0..F::LEN).map(|lane| outputs.map(|result| result.lane(lane))));
        }
        results
    }

    #[inline(always)]
    fn check_horizontal_operations<F: Lanes>() {
        let (values, x) = (&VALUES[..F::LEN], F::load(&VALUES));
        assert_eq!(x.reduce_min(), values.iter().copied().fold(f32::MAX, f32::min));
        assert_eq!(x.reduce_max(), values.iter().copied().fold(f32::MIN, f32::max));
        assert_eq!(F::iota().reduce_sum() as usize, (0..F::LEN).sum::<usize>());
        let positive = values.iter().rev().fold(0, |bits, &value| bits << 1 | u32::from(value > 0.0));
        assert_eq!(x.is_positive().bits(), positive);
        assert_eq!(F::Mask::from_bits(positive | !0 << F::LEN).bits(), positive);
        let (even, odd) = F::iota().unzip(F::iota() + F::LEN as f32);
        assert!(
            even.truncate().eq(F::Int::iota() * 2).all() && odd.truncate().eq(F::Int::iota() * 2 + 1).all()
        );
    }

    #[test]
    fn every_simd_level_matches_scalar() {
        for simd in Simd::available() {
            assert_eq!(
                dispatch!(simd, F => evaluate_lanewise_operations::<F>()),
                evaluate_lanewise_operations::<f32>(),
                "{simd}"
            );
            dispatch!(simd, F => check_horizontal_operations::<F>());
        }
    }
}
