//! Three-component vectors in structure-of-arrays (SoA) form.

use std::ops::{Add, Mul, Neg, Sub};

use glam::{Affine3A, DVec3, Mat3A, Vec3};

use crate::macros::inline_methods;
use crate::scalar::ScalarF64;
use crate::traits::Real;

/// A point, direction or RGB colour per lane: the SIMD counterpart of [`Vec3`].
#[doc(alias = "Vec3")]
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the component names are self-explanatory")]
pub struct Triple<R> {
    pub x: R,
    pub y: R,
    pub z: R,
}

/// Evaluates an expression for each component of the given triples.
macro_rules! componentwise {
    ($($name:ident = $triple:expr),* => $body:expr) => {
        Triple {
            x: { $(let $name = $triple.x;)* $body },
            y: { $(let $name = $triple.y;)* $body },
            z: { $(let $name = $triple.z;)* $body },
        }
    };
}

#[expect(missing_docs, reason = "undocumented methods match those of `glam::Vec3`")]
impl<R: Real> Triple<R> {
    #[inline(always)]
    pub fn new(x: R, y: R, z: R) -> Self {
        Self { x, y, z }
    }

    /// Broadcasts `vector` to all lanes.
    #[inline(always)]
    pub fn splat(vector: impl Into<Vec3>) -> Self {
        let vector = vector.into();
        componentwise!(a = vector => R::splat(a))
    }

    /// Broadcasts `value` to all components and lanes.
    #[inline(always)]
    pub fn from_scalar(value: f32) -> Self {
        Self::splat(Vec3::splat(value))
    }

    /// Returns `if_true` in the lanes where `mask` is true, and `if_false` in the others.
    #[inline(always)]
    pub fn select(mask: R::Mask, if_true: Self, if_false: Self) -> Self {
        componentwise!(a = if_true, b = if_false => R::select(mask, a, b))
    }

    /// Applies an `#[inline(always)]` closure to each component.
    #[inline(always)]
    pub fn map(self, function: impl Fn(R) -> R) -> Self {
        componentwise!(a = self => function(a))
    }

    /// Multiply-add: returns `self + direction * distance`, the point at that parameter on a ray.
    #[doc(alias = "mul_add")]
    #[inline(always)]
    pub fn along(self, direction: Self, distance: R) -> Self {
        componentwise!(a = self, b = direction => b.mul_add(distance, a))
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> R {
        self.x.mul_add(other.x, self.y.mul_add(other.y, self.z * other.z))
    }

    /// Returns the cross product. It uses no FMA, so swapping the operands negates the result exactly.
    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self::new(self.y, self.z, self.x) * Self::new(other.z, other.x, other.y)
            - Self::new(self.z, self.x, self.y) * Self::new(other.y, other.z, other.x)
    }

    #[inline(always)]
    pub fn length(self) -> R {
        self.dot(self).sqrt()
    }

    /// Normalises to length 1. A zero vector stays zero.
    #[doc(alias("normalize", "normalize_or_zero"))]
    #[inline(always)]
    pub fn unit(self) -> Self {
        self * self.length().max(R::splat(f32::MIN_POSITIVE)).recip()
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        componentwise!(a = self => a.abs())
    }

    #[inline(always)]
    pub fn floor(self) -> Self {
        componentwise!(a = self => a.floor())
    }

    /// Returns the reciprocal of each component, which is finite even at zero.
    #[inline(always)]
    pub fn recip(self) -> Self {
        componentwise!(a = self => a.clamp_away_from_zero().recip())
    }

    #[inline(always)]
    pub fn copysign(self, signs: Self) -> Self {
        componentwise!(a = self, b = signs => a.copysign(b))
    }

    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        componentwise!(a = self, b = other => a.min(b))
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        componentwise!(a = self, b = other => a.max(b))
    }

    #[inline(always)]
    pub fn min_element(self) -> R {
        self.x.min(self.y).min(self.z)
    }

    #[inline(always)]
    pub fn max_element(self) -> R {
        self.x.max(self.y).max(self.z)
    }

    /// Returns the unit axis of the maximum component. A tie selects the first.
    #[inline(always)]
    pub fn major_axis(self) -> Self {
        let is_x = self.x.ge(self.y.max(self.z));
        let is_y = !is_x & self.y.ge(self.z);
        let one = R::splat(1.0);
        Self::new(one.only(is_x), one.only(is_y), one.only(!(is_x | is_y)))
    }

    /// Transforms a vector: returns `matrix * self`.
    #[doc(alias = "transform_vector")]
    #[inline(always)]
    pub fn turned(self, matrix: &Mat3A) -> Self {
        (Self::splat(matrix.x_axis) * self.x)
            .along(Self::splat(matrix.y_axis), self.y)
            .along(Self::splat(matrix.z_axis), self.z)
    }

    /// Transforms a point, including the translation.
    #[doc(alias = "transform_point")]
    #[inline(always)]
    pub fn transformed(self, transform: &Affine3A) -> Self {
        Self::splat(transform.translation)
            .along(Self::splat(transform.matrix3.x_axis), self.x)
            .along(Self::splat(transform.matrix3.y_axis), self.y)
            .along(Self::splat(transform.matrix3.z_axis), self.z)
    }

    /// Transforms a normal: returns `matrix.transpose() * self`. For a world-to-local `matrix`, this maps a
    /// local normal to world space.
    #[doc(alias = "transform_normal")]
    #[inline(always)]
    pub fn turned_back(self, matrix: &Mat3A) -> Self {
        let [x, y, z] = [matrix.x_axis, matrix.y_axis, matrix.z_axis];
        Self::new(self.dot(Self::splat(x)), self.dot(Self::splat(y)), self.dot(Self::splat(z)))
    }
}

impl<R: Real> Add for Triple<R> {
    type Output = Self;
    inline_methods! { fn add(self, other: Self) -> Self = componentwise!(a = self, b = other => a + b); }
}

impl<R: Real> Sub for Triple<R> {
    type Output = Self;
    inline_methods! { fn sub(self, other: Self) -> Self = componentwise!(a = self, b = other => a - b); }
}

impl<R: Real> Mul for Triple<R> {
    type Output = Self;
    inline_methods! { fn mul(self, other: Self) -> Self = componentwise!(a = self, b = other => a * b); }
}

impl<R: Real> Mul<R> for Triple<R> {
    type Output = Self;
    inline_methods! { fn mul(self, factor: R) -> Self = componentwise!(a = self => a * factor); }
}

impl<R: Real> Neg for Triple<R> {
    type Output = Self;
    inline_methods! { fn neg(self) -> Self = componentwise!(a = self => -a); }
}

impl<R> From<[R; 3]> for Triple<R> {
    inline_methods! { fn from([x, y, z]: [R; 3]) -> Self = Self { x, y, z }; }
}

impl From<DVec3> for Triple<ScalarF64> {
    inline_methods! { fn from(vector: DVec3) -> Self = componentwise!(a = vector => ScalarF64(a)); }
}

impl From<Triple<ScalarF64>> for DVec3 {
    inline_methods! { fn from(triple: Triple<ScalarF64>) -> Self = Self::new(triple.x.0, triple.y.0, triple.z.0); }
}

impl From<Triple<f32>> for Vec3 {
    inline_methods! { fn from(triple: Triple<f32>) -> Self = Self::new(triple.x, triple.y, triple.z); }
}
