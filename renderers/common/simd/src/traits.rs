//! The traits that kernels are generic over.

use std::ops::{Add, AddAssign, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Shl, Shr, Sub};

/// The lane count of the widest SIMD level.
pub const MAX_LANES: usize = 16;

/// A Boolean per lane.
pub trait Mask:
    Copy + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self> + Not<Output = Self>
{
    /// Broadcasts `value` to all lanes.
    fn splat(value: bool) -> Self;
    /// Sets lane i to bit i of `bits`. Higher bits are ignored.
    fn from_bits(bits: u32) -> Self;
    /// Returns a bit mask in which bit i is lane i.
    fn bits(self) -> u32;
    /// Returns whether any lane is true.
    fn any(self) -> bool;
    /// Returns whether all lanes are true.
    fn all(self) -> bool;
    /// Returns the number of true lanes.
    #[inline(always)]
    fn count(self) -> u64 {
        self.bits().count_ones().into()
    }
}

/// A floating-point scalar or SIMD vector.
#[expect(missing_docs, reason = "undocumented methods match those of `f32`")]
pub trait Real:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f32, Output = Self>
    + Sub<f32, Output = Self>
    + Mul<f32, Output = Self>
    + Neg<Output = Self>
    + AddAssign
{
    /// The result of a comparison.
    type Mask: Mask;

    /// Broadcasts `value` to all lanes.
    fn splat(value: f32) -> Self;
    /// Extracts lane 0.
    fn first_lane(self) -> f32;
    /// Returns `if_true` in the lanes where `mask` is true, and `if_false` in the others.
    fn select(mask: Self::Mask, if_true: Self, if_false: Self) -> Self;
    /// Returns `self * factor + addend`, fused if the SIMD level has FMA.
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn abs(self) -> Self;
    fn copysign(self, sign: Self) -> Self;
    fn sqrt(self) -> Self;
    fn floor(self) -> Self;
    fn lt(self, other: Self) -> Self::Mask;
    fn le(self, other: Self) -> Self::Mask;
    /// Returns the natural logarithm. `self` must be positive.
    fn ln(self) -> Self;
    fn exp(self) -> Self;
    fn sin_cos(self) -> (Self, Self);
    fn atan2(self, x: Self) -> Self;

    #[inline(always)]
    fn gt(self, other: Self) -> Self::Mask {
        other.lt(self)
    }

    #[inline(always)]
    fn ge(self, other: Self) -> Self::Mask {
        other.le(self)
    }

    #[inline(always)]
    fn recip(self) -> Self {
        Self::splat(1.0) / self
    }

    #[inline(always)]
    fn zero() -> Self {
        Self::splat(0.0)
    }

    #[inline(always)]
    fn infinity() -> Self {
        Self::splat(f32::INFINITY)
    }

    /// Returns `self > 0`.
    #[inline(always)]
    fn is_positive(self) -> Self::Mask {
        self.gt(Self::zero())
    }

    /// Select or zero: returns `self` in the lanes where `mask` is true, and 0 in the others.
    #[doc(alias = "select_or_zero")]
    #[inline(always)]
    fn only(self, mask: Self::Mask) -> Self {
        Self::select(mask, self, Self::zero())
    }

    /// Clamps to [0, 1].
    #[inline(always)]
    fn saturate(self) -> Self {
        self.max(Self::zero()).min(Self::splat(1.0))
    }

    /// Raises the magnitude to at least 1e-20, so that the result is a safe divisor.
    #[inline(always)]
    fn clamp_away_from_zero(self) -> Self {
        self.abs().max(Self::splat(1e-20)).copysign(self)
    }

    /// Linear interpolation, as in WGSL: returns `self` at `weight` 0 and `other` at 1.
    #[doc(alias = "lerp")]
    #[inline(always)]
    fn mix(self, other: Self, weight: Self) -> Self {
        (other - self).mul_add(weight, self)
    }
}

/// A native-width SIMD vector of `f32`, or a scalar `f32`.
pub trait Lanes: Real + Send + Sync + 'static {
    /// The number of lanes: 1, 4, 8 or 16.
    const LEN: usize;
    /// The `i32` vector with the same lane count.
    type Int: SimdInt<Mask = Self::Mask, Float = Self>;

    /// Runs `kernel`, an `#[inline(always)]` closure, with this level's target features. Use it around the
    /// body of a function that is recursive or too large to inline. It is never inlined itself, which bounds
    /// compile time.
    fn vectorized<T>(kernel: impl FnOnce() -> T) -> T;
    /// Loads the first `LEN` elements of `values`.
    fn load(values: &[f32]) -> Self;
    /// Stores to the first `LEN` elements of `values`.
    fn store(self, values: &mut [f32]);
    /// Stores the lanes where `mask` is true. On AVX2 this is a blend and a full store, because a masked
    /// store takes ten times as long on AMD CPUs.
    fn store_where(self, mask: Self::Mask, values: &mut [f32]);
    /// Returns the horizontal minimum.
    fn reduce_min(self) -> f32;
    /// Returns the horizontal maximum.
    fn reduce_max(self) -> f32;
    /// Returns the horizontal sum.
    fn reduce_sum(self) -> f32;
    /// Deinterleaves the concatenation of `self` and `next` into its even and its odd lanes.
    fn unzip(self, next: Self) -> (Self, Self);
    /// Converts to integers, rounding toward zero. An out-of-range lane gives an unspecified value.
    fn truncate(self) -> Self::Int;
    /// Bit-casts to integers.
    fn bits(self) -> Self::Int;

    /// Loads `table[index]` in each lane; see [`SimdInt::gather`].
    #[inline(always)]
    fn gather(table: &[f32], index: Self::Int) -> Self {
        Self::Int::gather(bytemuck::cast_slice(table), index).float_from_bits()
    }

    /// Returns the lane indices: 0, 1, 2, …
    #[inline(always)]
    fn iota() -> Self {
        Self::Int::iota().to_float()
    }

    /// Extracts the lane with index `lane`.
    #[inline(always)]
    fn lane(self, lane: usize) -> f32 {
        let mut values = [0.0; MAX_LANES];
        self.store(&mut values);
        values[lane % MAX_LANES]
    }
}

/// A SIMD vector of `i32`, stored in memory as `u32`. Arithmetic wraps, and `>>` is an arithmetic shift.
#[expect(missing_docs, reason = "undocumented methods match those of `i32`")]
pub trait SimdInt:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Add<i32, Output = Self>
    + Sub<i32, Output = Self>
    + Mul<i32, Output = Self>
    + BitAnd<i32, Output = Self>
    + BitOr<i32, Output = Self>
    + BitXor<i32, Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    /// The result of a comparison.
    type Mask: Mask;
    /// The `f32` vector with the same lane count.
    type Float;

    /// Broadcasts `value` to all lanes.
    fn splat(value: i32) -> Self;
    /// Loads one vector from the start of `values`.
    fn load(values: &[u32]) -> Self;
    /// Stores one vector to the start of `values`.
    fn store(self, values: &mut [u32]);
    /// Loads `table[index]` in each lane. An out-of-bounds index reads the last element, so inactive lanes
    /// need no mask.
    ///
    /// # Panics
    /// If `table` is empty.
    fn gather(table: &[u32], index: Self) -> Self;
    /// Returns `if_true` in the lanes where `mask` is true, and `if_false` in the others.
    fn select(mask: Self::Mask, if_true: Self, if_false: Self) -> Self;
    /// Shifts each lane left by its count in `counts`, from 0 to 31.
    fn shift_left(self, counts: Self) -> Self;
    /// Shifts each lane right arithmetically by its count in `counts`, from 0 to 31.
    fn shift_right(self, counts: Self) -> Self;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn eq(self, other: Self) -> Self::Mask;
    fn lt(self, other: Self) -> Self::Mask;
    /// Returns the horizontal minimum.
    fn reduce_min(self) -> i32;
    /// Returns the horizontal maximum.
    fn reduce_max(self) -> i32;
    /// Converts to the nearest floats.
    fn to_float(self) -> Self::Float;
    /// Bit-casts to floats.
    fn float_from_bits(self) -> Self::Float;

    #[inline(always)]
    fn gt(self, other: Self) -> Self::Mask {
        other.lt(self)
    }

    /// Like [`SimdInt::gather`], but several times faster if every index equals that of the first or the last
    /// lane, as is common when adjacent pixels read a coarse table.
    #[inline(always)]
    fn gather_coherent(table: &[u32], index: Self) -> Self
    where
        Self::Float: Lanes,
    {
        let (first, last) = (index.lane(0), index.lane(<Self::Float as Lanes>::LEN - 1));
        let is_first = index.eq(Self::splat(first));
        match (table.get(first as usize), table.get(last as usize)) {
            (Some(&a), Some(&b)) if (is_first | index.eq(Self::splat(last))).all() => {
                Self::select(is_first, Self::splat(a as i32), Self::splat(b as i32))
            }
            _ => Self::gather(table, index),
        }
    }

    /// Returns `self != 0`.
    #[inline(always)]
    fn is_nonzero(self) -> Self::Mask {
        !self.eq(Self::splat(0))
    }

    /// Returns the lane indices: 0, 1, 2, …
    #[inline(always)]
    fn iota() -> Self {
        Self::load(&[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15])
    }

    /// Extracts the lane with index `lane`.
    #[inline(always)]
    fn lane(self, lane: usize) -> i32 {
        let mut values = [0; MAX_LANES];
        self.store(&mut values);
        values[lane % MAX_LANES] as i32
    }
}

/// Iterates over the indices of the set bits in ascending order.
#[inline(always)]
pub fn iter_set_bits(bits: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut bits = bits.into();
    std::iter::from_fn(move || {
        let position = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        position
    })
}
