//! Partitions the receivers of a tile into cascades, and renders and samples a shadow map for each.

use glam::{Vec2, Vec3};
use renderbench_simd::{Lanes, Mask, MaskedAabb, Triple};

use super::filter::ShadowMap;
use super::fit::{
    MAX_MAP_EXTENT, NearestReceiver, create_light_view, create_tile_aligned_view, fit_shadow_map,
};
use super::inputs::ShadowPassInputs;
use crate::gbuffer::{BlockCoverage, GBuffer, TILE_SIZE, TileChannel};
use crate::rasterizer::TileRasterizer;
use crate::viewport::Viewport;

/// The view-depth range of the first cascade, in pixel footprints.
const CASCADE_DEPTH: f32 = 3.0 * TILE_SIZE as f32;
/// The maximum tangent of the angle between a point light's receiver and the axis of its map, in x and in y.
const MAX_FRUSTUM_TANGENT: f32 = 0.7;
/// A conservative bound on the rounding error of a position, relative to its coordinates and view depth.
pub const RELATIVE_POSITION_ERROR: f32 = 4e-6;

/// The shadow scratch memory of one thread.
#[derive(Default)]
pub struct ShadowMapper {
    pub rasterizer: TileRasterizer<false>,
    /// The number of non-empty maps that were rendered.
    pub map_count: u64,
    /// The receivers that are not yet in a cascade.
    pending: Vec<BlockCoverage>,
    /// The receivers of the current cascade.
    cascade: Vec<BlockCoverage>,
}

impl ShadowMapper {
    /// Writes the unoccluded fraction of the light at each pixel to `visibility`.
    pub fn compute_visibility<F: Lanes>(&mut self, inputs: ShadowPassInputs, visibility: &mut TileChannel) {
        self.collect_receivers::<F>(inputs, visibility);
        let mut depth_range = CASCADE_DEPTH;
        while let Some(map) = self.fit_next_cascade::<F>(inputs, depth_range, MAX_MAP_EXTENT) {
            self.rasterizer.draw_depth::<F>(inputs.context, &map.viewport);
            if !self.rasterizer.target.is_empty() {
                self.map_count += 1;
                map.sample_visibility::<F>(
                    self.rasterizer.target.reversed_depths(),
                    &self.cascade,
                    inputs.gbuffer,
                    visibility,
                );
            }
            // The range grows, so that a tile with ground up to the horizon needs few cascades.
            depth_range += CASCADE_DEPTH / 2.0;
        }
    }

    /// Whether one full-resolution map covers the convex hull of the receivers and has no occluder. If so, `visibility`
    /// is as after [`compute_visibility`](Self::compute_visibility).
    pub fn is_unshadowed<F: Lanes>(
        &mut self,
        inputs: ShadowPassInputs,
        visibility: &mut TileChannel,
    ) -> bool {
        self.collect_receivers::<F>(inputs, visibility);
        // This map is only tested for occluders and is never allocated, so it may be large.
        let max_extent = MAX_MAP_EXTENT * 8.0;
        self.fit_next_cascade::<F>(inputs, f32::INFINITY, max_extent).is_none_or(
            |ShadowMap { viewport, .. }| {
                let is_full_resolution =
                    viewport.size.as_vec2().cmplt(max_extent * inputs.settings.texels_per_pixel).all();
                self.pending.is_empty()
                    && is_full_resolution
                    && !self.rasterizer.has_visible_triangles::<F>(inputs.context, &viewport)
            },
        )
    }

    /// Takes a cascade of `depth_range` pixel footprints from the pending receivers, and fits a map to it.
    fn fit_next_cascade<'a, F: Lanes>(
        &mut self,
        inputs: ShadowPassInputs<'a>,
        depth_range: f32,
        max_extent: Vec2,
    ) -> Option<ShadowMap<'a>> {
        let ShadowPassInputs { settings, light, tile, gbuffer, .. } = inputs;
        F::vectorized(
            #[inline(always)]
            || {
                let nearest = self.find_nearest_receiver::<F>(gbuffer)?;
                let footprint = tile.get_footprint(nearest.view_depth);
                let mut light_view = create_light_view(light, tile, nearest);
                let depth_range = (depth_range * footprint).min(if tile.is_orthographic {
                    f32::MAX
                } else {
                    nearest.view_depth
                });
                let mut bounds =
                    self.take_cascade::<F>(&light_view, nearest, nearest.view_depth + depth_range, gbuffer);
                let normal_offset = footprint / settings.texels_per_pixel / 4.0
                    + (nearest.position.abs().max_element() + nearest.view_depth.abs())
                        * RELATIVE_POSITION_ERROR;
                let can_align = light.is_directional
                    && settings.pcss_kernel.is_none()
                    && bounds[1].z - bounds[0].z < normal_offset;
                if can_align && let Some(aligned_view) = create_tile_aligned_view(light, tile, nearest) {
                    let compute_area = |[min, max]: [Vec3; 2]| (max - min).truncate().element_product();
                    let aligned_bounds = self.bound_cascade::<F>(&aligned_view, gbuffer);
                    if compute_area(aligned_bounds) < compute_area(bounds) {
                        light_view = aligned_view;
                        bounds = aligned_bounds;
                    }
                }
                (!self.cascade.is_empty()).then(|| {
                    fit_shadow_map(inputs, &light_view, bounds, footprint, normal_offset, max_extent)
                })
            },
        )
    }

    /// Sets `pending` to the pixels that face the light and that no infinite plane occludes. Sets `visibility` to 1
    /// at those pixels, and to 0 at the other covered ones.
    fn collect_receivers<F: Lanes>(
        &mut self,
        ShadowPassInputs { context, light, gbuffer, .. }: ShadowPassInputs,
        visibility: &mut TileChannel,
    ) {
        self.pending.clear();
        F::vectorized(
            #[inline(always)]
            || {
                for &BlockCoverage { offset, mask } in &gbuffer.coverage {
                    let chunk = gbuffer.get_chunk(offset);
                    let position = chunk.position.get::<F>(offset);
                    let mut is_lit = F::Mask::from_bits(mask)
                        & light.sample(position).wi.dot(chunk.shading_normal.get(offset)).is_positive();
                    for plane in &context.scene.planes {
                        let (normal, plane_offset) = (plane.normal.as_vec3(), plane.offset as f32);
                        let light_side = (normal.dot(light.vector)
                            - if light.is_directional { 0.0 } else { plane_offset })
                        .signum();
                        let position_error = (position.abs().max_element()
                            + chunk.view_depth.get::<F>(offset).abs())
                            * RELATIVE_POSITION_ERROR;
                        let signed_distance = position.dot(Triple::splat(normal)) - plane_offset;
                        is_lit = is_lit & (signed_distance * light_side + position_error).ge(F::zero());
                    }
                    visibility.set(offset, F::splat(1.0).only(is_lit));
                    if is_lit.any() {
                        self.pending.push(BlockCoverage { offset, mask: is_lit.bits() });
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn find_nearest_receiver<F: Lanes>(&self, gbuffer: &GBuffer) -> Option<NearestReceiver> {
        let mut min_depth = F::infinity();
        let mut nearest_offset = F::zero();
        for &BlockCoverage { offset, mask } in &self.pending {
            let view_depth = gbuffer.get_chunk(offset).view_depth.get::<F>(offset);
            let is_nearer = F::Mask::from_bits(mask) & view_depth.lt(min_depth);
            min_depth = F::select(is_nearer, view_depth, min_depth);
            nearest_offset = F::select(is_nearer, F::splat(offset as f32), nearest_offset);
        }
        let view_depth = Some(min_depth.reduce_min()).filter(|depth| depth.is_finite())?;
        let lane = min_depth.le(F::splat(view_depth)).bits().trailing_zeros() as usize;
        let index = nearest_offset.lane(lane) as usize + lane;
        let chunk = gbuffer.get_chunk(index);
        Some(NearestReceiver {
            view_depth,
            position: chunk.position.get::<f32>(index).into(),
            geometric_normal: chunk.geometric_normal.get::<f32>(index).into(),
        })
    }

    /// Moves the pending receivers up to `max_view_depth` into the cascade, and returns their AABB in the screen space
    /// of `light_view`. For a point light, they must also be in its frustum, and their light-space depth within a
    /// factor of 2 of that of `nearest`.
    #[inline(always)]
    fn take_cascade<F: Lanes>(
        &mut self,
        light_view: &Viewport,
        nearest: NearestReceiver,
        max_view_depth: f32,
        gbuffer: &GBuffer,
    ) -> [Vec3; 2] {
        let nearest_depth = light_view.project_point(Triple::<f32>::splat(nearest.position)).z;
        let mut bounds = MaskedAabb::<F>::empty();
        self.cascade.clear();
        for BlockCoverage { offset, mask } in &mut self.pending {
            let chunk = gbuffer.get_chunk(*offset);
            let projected = light_view.project_point(chunk.position.get::<F>(*offset));
            let mut is_in_cascade =
                F::Mask::from_bits(*mask) & chunk.view_depth.get::<F>(*offset).le(F::splat(max_view_depth));
            if !light_view.is_orthographic {
                let is_in_range = projected.z.gt(F::splat(nearest_depth / 2.0))
                    & projected.z.lt(F::splat(nearest_depth * 2.0));
                is_in_cascade = is_in_cascade
                    & is_in_range
                    & projected.x.abs().max(projected.y.abs()).lt(F::splat(MAX_FRUSTUM_TANGENT));
            }
            if is_in_cascade.any() {
                bounds.include(is_in_cascade, projected, projected);
                self.cascade.push(BlockCoverage { offset: *offset, mask: is_in_cascade.bits() });
                *mask &= !is_in_cascade.bits();
            }
        }
        self.pending.retain(|block| block.mask != 0);
        bounds.reduce()
    }

    /// Returns the AABB of the cascade in the screen space of `light_view`.
    #[inline(always)]
    fn bound_cascade<F: Lanes>(&self, light_view: &Viewport, gbuffer: &GBuffer) -> [Vec3; 2] {
        let mut bounds = MaskedAabb::<F>::empty();
        for &BlockCoverage { offset, mask } in &self.cascade {
            let projected = light_view.project_point(gbuffer.get_chunk(offset).position.get(offset));
            bounds.include(F::Mask::from_bits(mask), projected, projected);
        }
        bounds.reduce()
    }
}
