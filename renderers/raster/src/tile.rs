//! The passes over one tile: visibility, G-buffer, shadows, shading and output.

use std::mem::take;

use glam::Vec3;
use renderbench_render::{Counters, PixelFormat, TileViewMut};
use renderbench_shading::{Bsdf, Lighting, MaterialSample, MaterialTable, srgb};
use renderbench_simd::{Lanes, Mask, SimdInt, Triple, iter_set_bits, prefetch};

use crate::block::{BlockLayout, copy_blocks_to_rows};
use crate::gbuffer::{BlockCoverage, BlockSelection, GBuffer, TILE_SIZE, TileChannel};
use crate::rasterizer::DrawContext;
use crate::reflections::{ReflectionSources, SpecularFragment};
use crate::screen_space::Ssao;
use crate::shadow::{ShadowMapper, ShadowPassInputs, ShadowSettings};
use crate::viewport::Viewport;
use crate::visibility::{FaceShader, VisibilityBuffer};

pub type Tile<'a> = TileViewMut<'a, TILE_SIZE>;

/// The inputs that all tiles of an image share.
#[derive(Clone, Copy)]
pub struct RenderPass<'a> {
    pub context: DrawContext<'a>,
    pub materials: &'a MaterialTable,
    pub lighting: &'a Lighting,
    pub shadows: Option<&'a ShadowSettings>,
    pub ssao: Option<&'a Ssao<'a>>,
    pub reflections: Option<ReflectionSources<'a>>,
    /// Whether an unshadowed flat face may be shaded once. This requires a [`PixelFormat::Srgb8`] target.
    pub allows_face_shading: bool,
}

/// The scratch memory of one thread.
#[derive(Default)]
pub struct TileScratch {
    visibility: VisibilityBuffer,
    pub gbuffer: GBuffer,
    shadow_mapper: ShadowMapper,
    /// For each light, the unoccluded fraction at each pixel.
    light_visibility: Vec<TileChannel>,
}

impl TileScratch {
    /// Rasterises `viewport`, and writes the bits of each reversed depth to `rows`.
    pub fn render_depth<F: Lanes>(
        &mut self,
        context: &DrawContext,
        viewport: &Viewport,
        rows: &mut [&mut [u32]],
    ) {
        let rasterizer = &mut self.shadow_mapper.rasterizer;
        rasterizer.draw_depth::<F>(context, viewport);
        rasterizer.target.ensure_cleared();
        for plane in context.scene.planes.iter().filter_map(|plane| viewport.project_plane(plane)) {
            F::vectorized(
                #[inline(always)]
                || rasterizer.target.fill_plane::<F>(plane.depth_equation, 0),
            );
        }
        copy_blocks_to_rows::<F>(
            bytemuck::cast_slice(rasterizer.target.reversed_depths()),
            viewport.size.x,
            rows,
        );
    }

    /// Renders `viewport` into `tile`. Returns whether a planar mirror is visible.
    #[inline(always)]
    pub fn render_tile<F: Lanes>(&mut self, pass: &RenderPass, viewport: &Viewport, tile: &mut Tile) -> bool {
        // Prefetches the output rows, so that the cache misses of this tile's stores do not stall the next tile.
        tile.rows.iter().flat_map(|row| row.iter().step_by(16)).for_each(prefetch);
        let background_pixel = srgb::pack(Triple::<F>::splat(pass.lighting.background)).lane(0) as u32;
        let face_shader = (pass.allows_face_shading && pass.shadows.is_none())
            .then_some(FaceShader { materials: pass.materials, lighting: pass.lighting });
        F::vectorized(
            #[inline(always)]
            || self.visibility.draw_scene::<F>(&pass.context, viewport, background_pixel, face_shader),
        );

        if tile.format == PixelFormat::LinearF32 {
            fill_radiance(tile, pass.lighting.background);
            return self.shade_deferred::<F, true>(pass, viewport, tile);
        }
        let constant_pixel = if self.visibility.rasterizer.target.is_empty() {
            Some(background_pixel)
        } else {
            self.find_constant_pixel::<F>(pass, viewport, tile)
        };
        if let Some(pixel) = constant_pixel {
            for row in &mut tile.rows {
                row.fill(pixel);
            }
            return false;
        }
        let has_planar_mirror = self.shade_deferred::<F, false>(pass, viewport, tile);
        copy_blocks_to_rows::<F>(
            self.visibility.rasterizer.target.primitive_ids(),
            viewport.size.x,
            &mut tile.rows,
        );
        has_planar_mirror
    }

    /// Returns the pixel value of a tile that one unshadowed flat face covers, as is common on floors and walls. Only
    /// the corner blocks are resolved, since they bound the receivers.
    #[inline(always)]
    fn find_constant_pixel<F: Lanes>(
        &mut self,
        pass: &RenderPass,
        viewport: &Viewport,
        tile: &mut Tile,
    ) -> Option<u32> {
        if !pass.allows_face_shading || !self.visibility.is_single_flat_face::<F>() {
            return None;
        }
        self.fill_gbuffer::<F>(pass, viewport, BlockSelection::Corners);
        self.run_shadow_passes(pass, viewport, ShadowMapper::is_unshadowed::<F>).then(|| {
            self.shade_gbuffer::<F, false>(pass, viewport, tile);
            self.visibility.rasterizer.target.primitive_ids()[0]
        })
    }

    /// Shades all unshaded pixels; see [`shade_blocks`](Self::shade_blocks).
    #[inline(always)]
    fn shade_deferred<F: Lanes, const IS_LINEAR: bool>(
        &mut self,
        pass: &RenderPass,
        viewport: &Viewport,
        tile: &mut Tile,
    ) -> bool {
        if self.visibility.is_fully_shaded() {
            return false;
        }
        self.fill_gbuffer::<F>(pass, viewport, BlockSelection::All);
        self.run_shadow_passes(pass, viewport, |mapper, inputs, visibility| {
            mapper.compute_visibility::<F>(inputs, visibility);
            true
        });
        self.shade_gbuffer::<F, IS_LINEAR>(pass, viewport, tile)
    }

    /// Calls `shadow_pass` for each light, stopping at the first `false`. Returns `true` if every call did, or if
    /// shadows are disabled.
    fn run_shadow_passes(
        &mut self,
        pass: &RenderPass,
        viewport: &Viewport,
        shadow_pass: fn(&mut ShadowMapper, ShadowPassInputs, &mut TileChannel) -> bool,
    ) -> bool {
        let Some(settings) = pass.shadows else { return true };
        self.light_visibility.resize_with(pass.lighting.lights.len(), TileChannel::default);
        pass.lighting.lights.iter().zip(&mut self.light_visibility).all(|(light, visibility)| {
            let inputs = ShadowPassInputs {
                context: &pass.context,
                settings,
                light,
                tile: viewport,
                gbuffer: &self.gbuffer,
            };
            shadow_pass(&mut self.shadow_mapper, inputs, visibility)
        })
    }

    fn fill_gbuffer<F: Lanes>(&mut self, pass: &RenderPass, viewport: &Viewport, selection: BlockSelection) {
        let Self { visibility, gbuffer, .. } = self;
        let scene = pass.context.scene;
        let stores_specular = pass.reflections.is_some();
        F::vectorized(
            #[inline(always)]
            || {
                gbuffer.resolve_visibility::<F>(
                    visibility,
                    scene,
                    pass.materials,
                    viewport,
                    selection,
                    stores_specular,
                )
            },
        );
    }

    fn shade_gbuffer<F: Lanes, const IS_LINEAR: bool>(
        &mut self,
        pass: &RenderPass,
        viewport: &Viewport,
        tile: &mut Tile,
    ) -> bool {
        F::vectorized(
            #[inline(always)]
            || self.shade_blocks::<F, IS_LINEAR>(pass, viewport, tile),
        )
    }

    /// Shades the G-buffer. If `IS_LINEAR`, radiance is stored in `tile`; otherwise RGBA8 pixels replace the primitive
    /// ids. Returns whether a planar mirror is visible.
    #[inline(always)]
    fn shade_blocks<F: Lanes, const IS_LINEAR: bool>(
        &mut self,
        pass: &RenderPass,
        viewport: &Viewport,
        tile: &mut Tile,
    ) -> bool {
        let gbuffer = &self.gbuffer;
        let pixels = self.visibility.rasterizer.target.primitive_ids_mut();
        let one = F::splat(1.0);
        let mut encoder = srgb::CachedEncoder::default();
        let mut has_planar_mirror = false;
        for &BlockCoverage { offset, mask } in &gbuffer.coverage {
            let is_covered = F::Mask::from_bits(mask);
            let chunk = gbuffer.get_chunk(offset);
            let position = chunk.position.get::<F>(offset);
            let normal = chunk.shading_normal.get(offset);
            let ao_visibility = match pass.ssao {
                Some(ssao) => ssao.compute_visibility(position, normal),
                None => one,
            };
            let bsdf = Bsdf { albedo: chunk.albedo.get(offset), normal };
            let mut radiance = pass.lighting.shade(
                position,
                &bsdf,
                ao_visibility,
                #[inline(always)]
                |light| if pass.shadows.is_some() { self.light_visibility[light].get(offset) } else { one },
            );

            if let Some(reflections) = &pass.reflections {
                let Triple { x: reflect, y: transmit, z: ior } = chunk.specular.get::<F>(offset);
                let material = MaterialSample {
                    albedo: bsdf.albedo,
                    reflect: reflect.only(is_covered),
                    transmit: transmit.only(is_covered),
                    ior,
                };
                let normal_difference = normal - chunk.geometric_normal.get(offset);
                let is_planar = normal_difference.dot(normal_difference).lt(F::splat(1e-12));
                has_planar_mirror |= (is_planar & material.reflect.is_positive()).any();
                let fragment = SpecularFragment {
                    position,
                    view_direction: viewport.get_view_direction(position),
                    normal,
                    is_planar,
                    bsdf: material.to_specular_bsdf(F::Mask::splat(true)),
                };
                radiance = reflections.shade_specular(&fragment, radiance);
            }
            radiance = pass.lighting.apply_fog(position, radiance);

            if IS_LINEAR {
                let [x, y] = F::decode_sample_index(offset, viewport.size.x);
                for lane in iter_set_bits(mask) {
                    let pixel =
                        Vec3::new(radiance.x.lane(lane), radiance.y.lane(lane), radiance.z.lane(lane));
                    tile.store_pixel(x + lane % F::BLOCK_WIDTH, y + lane / F::BLOCK_WIDTH, pixel);
                }
            } else {
                F::Int::select(is_covered, encoder.pack(radiance), F::Int::load(&pixels[offset..]))
                    .store(&mut pixels[offset..]);
            }
        }
        has_planar_mirror
    }

    /// Adds its work counts to `counters`, and resets them.
    pub fn drain_counters(&mut self, counters: &mut Counters) {
        counters.add("clusters", take(&mut self.visibility.rasterizer.cluster_count));
        counters.add("triangles", take(&mut self.visibility.rasterizer.triangle_count));
        counters.add("shadow_maps", take(&mut self.shadow_mapper.map_count));
        counters.add("depth_clusters", take(&mut self.shadow_mapper.rasterizer.cluster_count));
        counters.add("depth_triangles", take(&mut self.shadow_mapper.rasterizer.triangle_count));
    }
}

fn fill_radiance(tile: &mut Tile, radiance: Vec3) {
    for y in 0..TILE_SIZE {
        for x in 0..tile.width() {
            tile.store_pixel(x, y, radiance);
        }
    }
}
