//! AABBs in the form that slab tests use.

use glam::Vec3;
use renderbench_model::Aabb64;

/// The half extent that represents infinity. Its product with an inverse ray direction is still finite.
pub const UNBOUNDED_EXTENT: f32 = 1e17;

#[derive(Clone, Copy, Debug)]
pub struct CenteredAabb {
    pub center: Vec3,
    pub half_extent: Vec3,
}

impl CenteredAabb {
    /// Encloses non-empty `bounds`, padded by the error of rounding to `f32`.
    pub fn from_bounds(bounds: Aabb64) -> Self {
        if !bounds.is_finite() {
            return Self { center: Vec3::ZERO, half_extent: Vec3::splat(UNBOUNDED_EXTENT) };
        }
        let center = bounds.center().as_vec3();
        let half_extent = bounds.size().as_vec3() / 2.0;
        Self { center, half_extent: half_extent + 1e-6 * (half_extent + center.abs()).max_element() }
    }

    /// Returns the AABB moved by `translation`, padded by the rounding error of the addition.
    #[inline(always)]
    pub fn translated(self, translation: Vec3) -> Self {
        Self { center: self.center + translation, half_extent: self.half_extent + 1e-6 * translation.abs() }
    }
}
