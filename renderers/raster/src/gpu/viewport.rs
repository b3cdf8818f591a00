//! The shader layout of a [`Viewport`].

use glam::{UVec2, Vec2, Vec3, Vec4};
use renderbench_gpu::{Transform, shader_struct};

use crate::viewport::Viewport;

shader_struct! {
    pub struct GpuViewport {
        /// The rows that map an offset from `origin` to (x, y, reversed depth, 1) times w.
        projection: [Vec4; 4],
        inverse_projection: Transform,
        origin: Vec3,
        is_orthographic: u32,
        /// The position of sample (0, 0) in the render target.
        pub offset: UVec2,
        pub size: UVec2,
        far_depth: f32,
        near_depth: f32,
        back_face_near_depth: f32,
        /// For a shadow map, the PCSS search radius, in the unit of `texel_size`.
        search_radius: f32,
        texel_size: Vec2,
    }
}

impl GpuViewport {
    pub fn new(viewport: &Viewport, offset: UVec2, size: UVec2) -> Self {
        let [x, y, z] = Transform::from(viewport.projection).0;
        Self {
            projection: if viewport.is_orthographic { [x, y, -z, Vec4::W] } else { [x, y, Vec4::W, z] },
            inverse_projection: viewport.inverse_projection.into(),
            origin: viewport.origin.into(),
            is_orthographic: viewport.is_orthographic.into(),
            offset,
            size,
            far_depth: viewport.far_depth,
            near_depth: viewport.near_depth,
            back_face_near_depth: viewport.back_face_near_depth,
            search_radius: 0.0,
            texel_size: Vec2::ZERO,
        }
    }
}
