//! Single-precision axis-aligned bounding boxes.

use glam::Vec3A;
use renderbench_model::Aabb64;

/// An upper bound on the relative rounding error of a few `f32` operations.
pub const ROUNDING_ERROR: f32 = 6.0 * f32::EPSILON;

/// An axis-aligned bounding box (AABB).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb {
    /// The minimum corner.
    pub min: Vec3A,
    /// The maximum corner.
    pub max: Vec3A,
}

impl Aabb {
    /// The identity of [`union`](Self::union).
    pub const EMPTY: Self = Self { min: Vec3A::INFINITY, max: Vec3A::NEG_INFINITY };

    /// Returns the smallest AABB that contains `self` and `other`.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// Returns half the surface area; the SAH needs only ratios of areas.
    #[inline]
    pub fn half_area(self) -> f32 {
        let size = self.max - self.min;
        size.x * size.y + size.z * (size.x + size.y)
    }

    /// Returns the center and a half extent that is padded to cover the rounding error of both.
    #[inline]
    pub fn to_center_half_extent(self) -> (Vec3A, Vec3A) {
        let padding = self.min.abs().max(self.max.abs()).max_element() * ROUNDING_ERROR;
        ((self.min + self.max) / 2.0, (self.max - self.min) / 2.0 + padding)
    }
}

impl FromIterator<Aabb> for Aabb {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Aabb>>(aabbs: I) -> Self {
        aabbs.into_iter().fold(Self::EMPTY, Self::union)
    }
}

impl From<Aabb> for Aabb64 {
    fn from(aabb: Aabb) -> Self {
        Self { min: aabb.min.as_dvec3(), max: aabb.max.as_dvec3() }
    }
}
