//! Stratified importance sampling of the rays that a light emits.
//!
//! Rays are parameterised on an infinite plane: by their origin for a directional light, and by the stereographic
//! projection of their direction for a point light. A jittered grid on (-1, 1)² is warped onto that plane by
//! s ↦ s / (1 - s²), centred on the visible geometry. Each ray is weighted by the measure of its cell.

use glam::{Vec2, Vec3};
use renderbench_render::rays::{PrimaryRayGenerator, RAYS, RayCoherence, RayPacket, TILE_SIZE, vectors};
use renderbench_shading::LightData;
use renderbench_simd::{Lanes, SimdInt, SoaF32, Triple};

/// A directional light's ray origins are offset toward the light by this multiple of their lateral offset, so that they
/// are above infinite planes.
const ORIGIN_DISTANCE_RATIO: f32 = 32.0;

/// A directional or point light, and its grid of rays.
pub struct Emitter {
    pub light: LightData,
    pub tiles_per_axis: usize,
    /// The componentwise median of the visible points.
    target: Vec3,
    /// The direction of the ray through `target`.
    axis: Vec3,
    /// With `axis`, an orthonormal basis.
    tangents: [Vec3; 2],
    /// The scale of the warp along each tangent.
    warp_scale: Vec2,
    /// The radius of a sphere around `target` that contains all bounded geometry.
    bounding_radius: f32,
    seed: i32,
}

impl Emitter {
    /// `visible_points` must not be empty. All bounded geometry is within `scene_radius` of the origin.
    pub fn new(
        light: LightData,
        visible_points: &[Vec3],
        scene_radius: f32,
        ray_count: f64,
        seed: usize,
    ) -> Self {
        let target =
            Vec3::from([0, 1, 2].map(|axis| compute_median(visible_points.iter().map(|point| point[axis]))));
        let axis = if light.is_directional {
            -light.vector
        } else {
            (target - light.vector).normalize_or(Vec3::NEG_Y)
        };
        let tangents: [Vec3; 2] = axis.any_orthonormal_pair().into();
        let project_point = |point: Vec3| {
            if light.is_directional {
                return point - target;
            }
            let direction = (point - light.vector).normalize_or(axis);
            direction / (1.0 + direction.dot(axis)).max(1e-6)
        };
        let warp_scale = Vec2::from(tangents.map(|tangent| {
            1.5 * compute_median(visible_points.iter().map(|&point| project_point(point).dot(tangent).abs()))
        }));
        Self {
            light,
            tiles_per_axis: (ray_count.sqrt() / TILE_SIZE as f64).ceil() as usize,
            target,
            axis,
            tangents,
            warp_scale: warp_scale.max(Vec2::splat(warp_scale.max_element() / 16.0)),
            bounding_radius: target.length() + scene_radius,
            seed: seed as i32,
        }
    }

    /// Generates one tile of the grid. `cell_measure` receives the solid angle of each ray's cell, or for a
    /// directional light its area.
    #[inline(always)]
    pub fn generate_rays<F: Lanes>(
        &self,
        tile_index: usize,
        rays: &mut RayPacket,
        cell_measure: &mut SoaF32,
    ) {
        let cell_size = 2.0 / (self.tiles_per_axis * TILE_SIZE) as f32;
        let tile_origin =
            [tile_index % self.tiles_per_axis * TILE_SIZE, tile_index / self.tiles_per_axis * TILE_SIZE];
        for offset in vectors::<F>(0..RAYS) {
            let random_bits =
                hash_bits(hash_bits(F::Int::iota() + (tile_index * RAYS + offset) as i32) + self.seed);
            let mut plane_point = Triple::from_scalar(0.0);
            let mut area = F::splat(1.0);
            let mut lateral_offset = F::zero();
            for (i, cell_center) in
                PrimaryRayGenerator::get_pixel_centers::<F>(offset).into_iter().enumerate()
            {
                let jitter =
                    ((random_bits >> (16 * i as u32) & 0xffff).to_float() - 32767.5) * (1.0 / 65536.0);
                let s = (cell_center + jitter + tile_origin[i] as f32) * cell_size - 1.0;
                let warp_factor = (-s * s + 1.0).max(F::splat(1e-4)).recip();
                let coordinate = s * warp_factor * self.warp_scale[i];
                plane_point = plane_point.along(Triple::splat(self.tangents[i]), coordinate);
                // The derivative of the warp is (1 + s²) / (1 - s²)².
                area = area * (s * s + 1.0) * warp_factor * warp_factor * (self.warp_scale[i] * cell_size);
                lateral_offset += coordinate.abs() + self.warp_scale[i];
            }
            let axis = Triple::splat(self.axis);
            if self.light.is_directional {
                let origin_distance = lateral_offset * ORIGIN_DISTANCE_RATIO + self.bounding_radius;
                rays.origin
                    .set(offset, (Triple::splat(self.target) + plane_point).along(axis, -origin_distance));
                rays.direction.set(offset, axis);
                cell_measure.set(offset, area);
            } else {
                // The inverse stereographic projection, whose Jacobian is `scale` squared.
                let scale = (plane_point.dot(plane_point) + 1.0).recip() * 2.0;
                rays.origin.set(offset, Triple::<F>::splat(self.light.vector));
                rays.direction.set(offset, (plane_point * scale).along(axis, scale - 1.0));
                cell_measure.set(offset, area * scale * scale);
            }
        }
        rays.t_max.fill(f32::INFINITY);
        rays.tile_projection = None;
        // This aligns the packet space with the grid, so that the frusta of the blocks are tight.
        rays.parent_direction = self.tangents[1];
        rays.coherence = if self.light.is_directional {
            RayCoherence::CommonDirection(self.axis)
        } else {
            RayCoherence::CommonOrigin(self.light.vector)
        };
    }
}

fn compute_median(values: impl Iterator<Item = f32>) -> f32 {
    let mut values: Vec<_> = values.collect();
    let index = values.len() / 2;
    *values.select_nth_unstable_by(index, f32::total_cmp).1
}

/// A 32-bit xorshift-multiply hash. The masks make the arithmetic shifts logical.
#[inline(always)]
fn hash_bits<I: SimdInt>(bits: I) -> I {
    let bits = (bits ^ bits >> 16 & 0xffff) * 0x7feb_352d;
    let bits = (bits ^ bits >> 15 & 0x1_ffff) * 0x2c1b_3c6d;
    bits ^ bits >> 16 & 0xffff
}
