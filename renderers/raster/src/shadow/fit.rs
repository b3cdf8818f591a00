//! The orientation, extent and resolution of a cascade's shadow map.

use glam::{DVec3, UVec2, Vec2, Vec3, Vec3Swizzles};
use renderbench_bvh::Aabb;
use renderbench_shading::LightData;
use renderbench_simd::Triple;

use super::filter::{Pcss, ShadowMap};
use super::inputs::ShadowPassInputs;
use crate::gbuffer::TILE_SIZE;
use crate::viewport::Viewport;

/// The maximum extent of a full-resolution map across and along the view direction, in pixel footprints.
pub const MAX_MAP_EXTENT: Vec2 = Vec2::new(3.0 * TILE_SIZE as f32, 5.0 * TILE_SIZE as f32);
/// The maximum penumbra radius as a fraction of the image height.
pub const MAX_PENUMBRA_RADIUS: f32 = 1.0 / 16.0;
/// The minimum cosine of the angle of incidence at which a map is aligned with a receiver's plane.
const MIN_INCIDENCE_COSINE: f64 = 0.1;

/// The receiver of a cascade that is nearest to the camera. It determines the orientation of the map.
#[derive(Clone, Copy)]
pub struct NearestReceiver {
    pub view_depth: f32,
    pub position: Vec3,
    pub geometric_normal: Vec3,
}

impl NearestReceiver {
    fn get_view_direction(self, tile: &Viewport) -> DVec3 {
        Vec3::from(tile.get_view_direction(Triple::<f32>::splat(self.position))).as_dvec3()
    }
}

/// Returns the projection from `light` toward `nearest`, with unit sample spacing and y along the view direction.
pub fn create_light_view(light: &LightData, tile: &Viewport, nearest: NearestReceiver) -> Viewport {
    let position = nearest.position.as_dvec3();
    let normal = nearest.geometric_normal.as_dvec3();
    let light_vector = light.vector.as_dvec3();
    let forward =
        if light.is_directional { -light_vector } else { position - light_vector }.normalize_or(DVec3::X);
    let x_axis = Some(nearest.get_view_direction(tile).cross(forward))
        .filter(|axis| axis.length() > 1e-3)
        .map_or(forward.any_orthonormal_vector(), DVec3::normalize);
    let y_axis = forward.cross(x_axis);
    if !light.is_directional {
        return Viewport::new(light_vector, [x_axis, y_axis, forward], false, UVec2::ZERO);
    }
    // The map is sheared into the plane of `nearest`. A ground plane then has constant depth, and the far plane
    // culls it.
    let shear =
        if normal.dot(forward) < -MIN_INCIDENCE_COSINE { normal / normal.dot(forward) } else { forward };
    let [x_axis, y_axis] = [x_axis, y_axis].map(|axis| axis - forward * shear.dot(axis));
    Viewport::new(position, [x_axis, y_axis, forward], true, UVec2::ZERO)
}

/// Returns the projection from a directional `light` whose axes are those of `tile`, projected onto the plane of
/// `nearest`. It bounds a planar cascade tightly. Returns `None` if the light or the view is at a grazing angle.
pub fn create_tile_aligned_view(
    light: &LightData,
    tile: &Viewport,
    nearest: NearestReceiver,
) -> Option<Viewport> {
    let normal = nearest.geometric_normal.as_dvec3();
    let forward = -light.vector.as_dvec3();
    let view_direction = nearest.get_view_direction(tile);
    let [x_axis, y_axis] = [tile.inverse_projection.x_axis, tile.inverse_projection.y_axis]
        .map(|axis| axis.as_dvec3().normalize())
        .map(|axis| axis - view_direction * (normal.dot(axis) / normal.dot(view_direction)))
        .map(|axis| axis / axis.cross(forward).length());
    (normal.dot(forward) < -MIN_INCIDENCE_COSINE && normal.dot(view_direction) < -MIN_INCIDENCE_COSINE)
        .then(|| Viewport::new(nearest.position.as_dvec3(), [x_axis, y_axis, forward], true, UVec2::ZERO))
}

/// Returns the map that covers the AABB from `min` to `max` in the screen space of `light_view`. `footprint` and
/// `normal_offset` are world-space lengths. Texels grow if the map covers more than `max_extent` footprints.
pub fn fit_shadow_map<'a>(
    ShadowPassInputs { context, settings, light, .. }: ShadowPassInputs<'a>,
    light_view: &Viewport,
    [min, max]: [Vec3; 2],
    footprint: f32,
    normal_offset: f32,
    max_extent: Vec2,
) -> ShadowMap<'a> {
    let (footprint, depth_bias) = if light_view.is_orthographic {
        (footprint, normal_offset)
    } else {
        (footprint * min.z, normal_offset * min.z * min.z / 2.0)
    };
    let pcss = settings.pcss_kernel.as_ref().filter(|_| light.radius > 0.0).map(|kernel| {
        let Aabb { min: scene_min, max: scene_max } = context.scene.bvh.bounds;
        let depth_axis = -light_view.projection.row(2);
        let max_occluder_depth = depth_axis.dot((scene_min + scene_max) / 2.0 - light_view.origin)
            + depth_axis.abs().dot(scene_max - scene_min) / 2.0;
        let max_radius = footprint * context.camera.size.y as f32 * MAX_PENUMBRA_RADIUS;
        let search_radius = if light_view.is_orthographic {
            (light.radius * (max_occluder_depth - min.z).max(0.0)).min(max_radius)
        } else {
            max_radius
        };
        Pcss { kernel, light_radius: light.radius, search_radius }
    });
    let margin = pcss.map_or(0.0, |pcss| pcss.search_radius);
    let extent = (max - min).xy() + 2.0 * margin;
    let texel_size = (extent / max_extent).max(Vec2::splat(footprint)) / settings.texels_per_pixel;
    let size = (extent / texel_size).as_uvec2() + 2;
    let viewport =
        Viewport { far_depth: min.z + depth_bias, ..light_view.crop(min.xy() - margin, texel_size, size) };
    ShadowMap { viewport, normal_offset, texel_size, pcss }
}
