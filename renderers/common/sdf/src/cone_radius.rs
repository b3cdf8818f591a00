//! The radius of a cone around a ray.

use renderbench_simd::Real;

/// A radius that is linear in the ray parameter `t`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ConeRadius {
    /// The radius at `t` = 0.
    pub base: f32,
    /// The derivative with respect to `t`.
    pub slope: f32,
}

impl ConeRadius {
    /// The ray itself.
    pub const ZERO: Self = Self::constant(0.0);

    /// A cylinder.
    #[inline]
    pub const fn constant(radius: f32) -> Self {
        Self { base: radius, slope: 0.0 }
    }

    /// Returns the radius multiplied by `factor`.
    #[inline]
    pub fn scaled(self, factor: f32) -> Self {
        Self { base: self.base * factor, slope: self.slope * factor }
    }

    /// Returns the radius at `t`.
    #[inline(always)]
    pub fn evaluate<R: Real>(self, t: R) -> R {
        t * self.slope + self.base
    }
}
