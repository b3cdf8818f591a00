//! The passes of one frame: the depth pre-pass and cube maps that its effects need, then the image.

mod debug;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use glam::{DVec3, UVec2, Vec2};
use renderbench_geometry::triangles::TriangleScene;
use renderbench_model::{Effect, Size, View, World};
use renderbench_render::debug::Introspect;
use renderbench_render::{Counters, Framebuffer, PerThread, PixelFormat, Prepared, RenderSettings, Renderer};
use renderbench_shading::{Lighting, MaterialTable};
use renderbench_simd::{Simd, dispatch};

use crate::gbuffer::TILE_SIZE;
use crate::parameters::{
    BVH, CHILD_SORTING, FACE_SHADING, LOD_TOLERANCE, OCCLUSION_CULLING, SHADOW_DENSITY, TAP_COUNT,
};
use crate::rasterizer::DrawContext;
use crate::reflections::{
    CUBE_FACE_SIZE, CubeMaps, ReflectionProbe, ReflectionSources, SsrInputs, has_reflections,
};
use crate::scene::RasterScene;
use crate::screen_space::{DepthBuffer, Ssao, generate_ssao_kernel};
use crate::shadow::{PcssKernel, ShadowSettings};
use crate::tile::{RenderPass, Tile, TileScratch};
use crate::traversal::TraversalOptions;
use crate::viewport::Viewport;

struct RasterRenderer {
    scene: RasterScene,
    materials: MaterialTable,
    /// `None` without reflections.
    probe_candidates: Option<Vec<ReflectionProbe>>,
    origin: DVec3,
    settings: RenderSettings,
    dispatcher: TileDispatcher,
    depth_storage: TransientImage,
    reflection_storage: ReflectionStorage,
}

#[derive(Default)]
struct ReflectionStorage {
    cube_map_atlas: TransientImage,
    ssr_color: TransientImage,
}

/// An intermediate image. Only its allocation outlives a frame.
#[derive(Default)]
struct TransientImage(Option<Framebuffer>);

impl TransientImage {
    fn ensure_allocated(&mut self, size: Size, format: PixelFormat) -> &mut Framebuffer {
        self.0.take_if(|image| image.size() != size || image.format() != format);
        self.0.get_or_insert_with(|| Framebuffer::with_format(size, format))
    }

    /// Returns storage with one untyped 32-bit word per pixel.
    fn ensure_u32_allocated(&mut self, size: Size) -> &mut Framebuffer {
        self.ensure_allocated(size, PixelFormat::default())
    }
}

pub fn prepare(world: &World, settings: &RenderSettings) -> Prepared {
    let triangles = TriangleScene::new(world, world.parts(), settings)?;
    Ok(Box::new(RasterRenderer {
        materials: MaterialTable::new(&triangles.materials, world.origin()),
        scene: RasterScene::new(triangles),
        probe_candidates: has_reflections(world, settings).then(|| ReflectionProbe::list_candidates(world)),
        origin: world.origin(),
        settings: settings.clone(),
        dispatcher: TileDispatcher { simd: settings.simd, scratch: PerThread::default() },
        depth_storage: TransientImage::default(),
        reflection_storage: ReflectionStorage::default(),
    }))
}

impl Renderer for RasterRenderer {
    fn draw(&mut self, view: &View, target: &mut Framebuffer) -> Counters {
        let settings = &self.settings;
        let lighting = Lighting::new(view, self.origin);
        let context = create_context(&self.scene, settings, view, self.origin);
        let tap_count = settings.get_parameter(&TAP_COUNT) as u32;
        let shadows = settings.effects.casts_shadows().then(|| ShadowSettings {
            texels_per_pixel: settings.get_parameter(&SHADOW_DENSITY) as f32,
            pcss_kernel: settings.effects.has(Effect::SoftShadows).then(|| PcssKernel::new(tap_count)),
        });
        let has_ssao = settings.effects.has(Effect::Occlusion);
        let needs_depth_prepass = has_ssao || self.probe_candidates.is_some();
        let pass = RenderPass {
            context,
            materials: &self.materials,
            lighting: &lighting,
            shadows: shadows.as_ref(),
            ssao: None,
            reflections: None,
            allows_face_shading: !needs_depth_prepass
                && lighting.is_uniform()
                && self.materials.features().allows_face_shading()
                && target.format() == PixelFormat::Srgb8
                && settings.is_enabled(&FACE_SHADING),
        };

        if needs_depth_prepass {
            let depth_buffer = self
                .dispatcher
                .render_depth(&context, self.depth_storage.ensure_u32_allocated(target.size()));
            let ssao = has_ssao.then(|| Ssao {
                depth_buffer: &depth_buffer,
                radius: view.environment.occlusion_radius as f32,
                kernel: generate_ssao_kernel(tap_count),
            });
            let pass = RenderPass { ssao: ssao.as_ref(), ..pass };
            match &self.probe_candidates {
                Some(candidates) => self.dispatcher.render_with_reflections(
                    pass,
                    &depth_buffer,
                    candidates,
                    &mut self.reflection_storage,
                    target,
                ),
                None => self.dispatcher.render_image(&pass, target),
            }
        } else {
            self.dispatcher.render_image(&pass, target);
        }

        let mut counters = Counters::default();
        self.dispatcher.scratch.iter_mut().for_each(|scratch| scratch.drain_counters(&mut counters));
        counters
    }

    fn accumulation_format(&self) -> PixelFormat {
        PixelFormat::LinearF32
    }

    fn introspect(&mut self) -> Option<&mut dyn Introspect> {
        Some(self)
    }
}

/// Runs passes over the tiles of an image in parallel, with per-thread scratch memory and one SIMD instruction set.
struct TileDispatcher {
    simd: Simd,
    scratch: PerThread<TileScratch>,
}

impl TileDispatcher {
    /// Renders `tile`, whose first row is row `top` of the camera. Returns whether a planar mirror is visible.
    fn render_tile(&self, pass: &RenderPass, top: usize, tile: &mut Tile) -> bool {
        let viewport = crop_to_tile(&pass.context.camera, top, tile);
        dispatch!(self.simd, F => self.scratch.lock_current().render_tile::<F>(pass, &viewport, tile))
    }

    fn render_image(&self, pass: &RenderPass, target: &mut Framebuffer) {
        target.for_each_tile(TILE_SIZE, |mut tile| {
            self.render_tile(pass, tile.top, &mut tile);
        });
    }

    fn render_depth<'a>(&self, context: &DrawContext, storage: &'a mut Framebuffer) -> DepthBuffer<'a> {
        storage.for_each_tile(TILE_SIZE, |mut tile| {
            let viewport = crop_to_tile(&context.camera, tile.top, &tile);
            let rows = &mut tile.rows;
            dispatch!(self.simd, F => self.scratch.lock_current().render_depth::<F>(context, &viewport, rows));
        });
        DepthBuffer::new(context.camera, storage)
    }

    fn render_cube_maps(&self, pass: RenderPass, probes: &[ReflectionProbe], atlas: &mut Framebuffer) {
        atlas.for_each_tile(TILE_SIZE, |mut tile| {
            let (face, top) = (tile.top / CUBE_FACE_SIZE as usize, tile.top % CUBE_FACE_SIZE as usize);
            let camera = probes[face / 6].get_face_viewport(face % 6);
            let pass = RenderPass { context: DrawContext { camera, ..pass.context }, ssao: None, ..pass };
            self.render_tile(&pass, top, &mut tile);
        });
    }

    /// Renders the cube maps, then the image, then again with SSR the tiles in which a planar mirror is visible.
    fn render_with_reflections(
        &self,
        pass: RenderPass,
        depth_buffer: &DepthBuffer,
        probe_candidates: &[ReflectionProbe],
        storage: &mut ReflectionStorage,
        target: &mut Framebuffer,
    ) {
        let camera = pass.context.camera;
        let mut sources =
            ReflectionSources { background: pass.lighting.background, cube_maps: None, ssr: None };
        let probes = ReflectionProbe::select_largest(probe_candidates, &camera);
        if !probes.is_empty() {
            let size = Size { width: CUBE_FACE_SIZE, height: CUBE_FACE_SIZE * 6 * probes.len() as u32 };
            let atlas = storage.cube_map_atlas.ensure_allocated(size, target.format());
            self.render_cube_maps(RenderPass { reflections: Some(sources), ..pass }, &probes, atlas);
            sources.cube_maps = Some(CubeMaps { probes: &probes, atlas });
        }

        let [column_count, row_count] =
            camera.size.to_array().map(|size| (size as usize).div_ceil(TILE_SIZE));
        let mirror_flags: Vec<_> = (0..column_count * row_count).map(|_| AtomicBool::new(false)).collect();
        let get_mirror_flag =
            |tile: &Tile| &mirror_flags[tile.top / TILE_SIZE * column_count + tile.left / TILE_SIZE];
        let pass = RenderPass { reflections: Some(sources), ..pass };
        target.for_each_tile(TILE_SIZE, |mut tile| {
            get_mirror_flag(&tile).store(self.render_tile(&pass, tile.top, &mut tile), Relaxed)
        });

        let color = storage.ssr_color.ensure_allocated(target.size(), target.format());
        color.pixels_mut().copy_from_slice(target.pixels());
        sources.ssr = Some(SsrInputs { depth_buffer, color });
        let pass = RenderPass { reflections: Some(sources), ..pass };
        target.for_each_tile(TILE_SIZE, |mut tile| {
            if get_mirror_flag(&tile).load(Relaxed) {
                self.render_tile(&pass, tile.top, &mut tile);
            }
        });
    }
}

/// Returns the viewport of `tile`, whose first row is row `top` of `camera`.
fn crop_to_tile(camera: &Viewport, top: usize, tile: &Tile) -> Viewport {
    let size = UVec2::new(tile.width() as u32, (camera.size.y - top as u32).min(TILE_SIZE as u32));
    camera.crop(Vec2::new(tile.left as f32, top as f32), Vec2::ONE, size)
}

fn create_context<'a>(
    scene: &'a RasterScene,
    settings: &RenderSettings,
    view: &View,
    origin: DVec3,
) -> DrawContext<'a> {
    DrawContext {
        scene,
        camera: Viewport::from_view(view, origin),
        lod_tolerance: settings.get_parameter(&LOD_TOLERANCE) as f32,
        options: TraversalOptions {
            uses_bvh: settings.is_enabled(&BVH),
            sorts_children: settings.is_enabled(&CHILD_SORTING),
            culls_occluded: settings.is_enabled(&OCCLUSION_CULLING),
        },
    }
}
