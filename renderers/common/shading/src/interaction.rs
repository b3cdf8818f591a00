//! The local geometry of a surface point: the input of material evaluation.

use renderbench_simd::{Lanes, Real, Triple};

/// A conservative bound on the relative rounding error of an `f32` hit position.
const RELATIVE_POSITION_ERROR: f32 = 4e-6;

/// A surface point in each SIMD lane.
#[derive(Clone, Copy)]
pub struct SurfaceInteraction<F: Lanes> {
    /// The position.
    pub position: Triple<F>,
    /// The unit normal of the actual surface.
    pub geometric_normal: Triple<F>,
    /// The interpolated unit normal, in the hemisphere of `geometric_normal`.
    pub shading_normal: Triple<F>,
    /// The texture coordinates of a mesh, or zero.
    pub uv: [F; 2],
    /// The vertex colour, which multiplies the albedo.
    pub vertex_color: Triple<F>,
    /// The index into the [`MaterialTable`](crate::MaterialTable).
    pub material: F::Int,
}

impl<F: Lanes> SurfaceInteraction<F> {
    /// Creates a point without vertex attributes.
    #[inline(always)]
    pub fn new(position: Triple<F>, normal: Triple<F>, material: F::Int) -> Self {
        Self {
            position,
            geometric_normal: normal,
            shading_normal: normal,
            uv: [F::zero(); 2],
            vertex_color: Triple::from_scalar(1.0),
            material,
        }
    }
}

/// Returns the distance along the normal at which a secondary ray avoids self-intersection, for a hit at ray
/// parameter `t`. `position_error` is the intersector's own error bound, in addition to rounding.
#[inline(always)]
pub fn compute_ray_offset<R: Real>(position: Triple<R>, t: R, position_error: R) -> R {
    (position.abs().max_element() + t).mul_add(R::splat(RELATIVE_POSITION_ERROR), position_error)
}
