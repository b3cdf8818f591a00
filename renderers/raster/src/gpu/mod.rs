//! Visibility-buffer rasterisation on a GPU, with two back ends.
//!
//! Both cull clusters and select levels of detail on the device, and write the primitive id of the nearest triangle at
//! each pixel; a kernel then shades each pixel once. [`COMPUTE_BACKEND`] scan-converts in compute kernels
//! (`compute.wgsl`), and [`PIPELINE_BACKEND`] in the graphics pipeline (`pipeline.wgsl`).

mod scene;
mod viewport;

use glam::{DVec3, UVec2, UVec4, Vec3};
use renderbench_geometry::triangles::TriangleScene;
use renderbench_gpu::{
    CommandList, Draw, DrawTarget, GpuBackend, GpuPrepare, GpuRenderer, Prepared, Program, RasterPipeline,
    shader_struct,
};
use renderbench_model::{Effect, View, World};
use renderbench_render::{Declined, RenderSettings};

use crate::parameters::{GPU_PARAMETERS, LOD_TOLERANCE, SHADOW_DENSITY, TAP_COUNT};
use crate::reflections::{
    CUBE_FACE_SIZE, MAX_PROBE_COUNT, PARALLAX_RADIUS, ReflectionProbe, has_reflections,
};
use crate::screen_space::{SSR_BISECTION_COUNT, SSR_STRIDE, generate_ssao_kernel};
use crate::shadow::{MAX_PENUMBRA_RADIUS, PcssKernel, RELATIVE_POSITION_ERROR, SLOPE_BIAS};
use crate::viewport::Viewport;
use scene::{RasterBackend, SceneUniforms, add_scene};
use viewport::GpuViewport;

pub const COMPUTE_BACKEND: GpuBackend = GpuBackend {
    parameters: GPU_PARAMETERS,
    prepare: GpuPrepare::Blind(|world, settings, program| {
        prepare(RasterBackend::Compute, world, settings, program)
    }),
};

pub const PIPELINE_BACKEND: GpuBackend = GpuBackend {
    parameters: GPU_PARAMETERS,
    prepare: GpuPrepare::Blind(|world, settings, program| {
        prepare(RasterBackend::Pipeline, world, settings, program)
    }),
};

/// The shadow maps per light: the cascades of a directional light, or the cube faces of a point light.
const SHADOW_MAP_COUNT: u32 = 6;
const MIN_SHADOW_MAP_SIZE: u32 = 1024;
const MAX_SHADOW_MAP_SIZE: u32 = 4096;
/// The number of persistent workgroups, which loop over a list whose length is computed on the device.
const PERSISTENT_WORKGROUP_COUNT: u32 = 8192;
/// The capacity of the queue of large-triangle jobs. If it is full, one thread fills the whole triangle.
const JOB_QUEUE_CAPACITY: usize = 1 << 20;

/// The image that a dispatch works on: the lowest bit of its argument. The other bits are a light index.
#[derive(Clone, Copy)]
enum PassKind {
    Camera,
    /// The cube-map atlas, with a row of six faces for each probe.
    CubeMaps,
}

shader_struct! {
    struct GpuProbe {
        center: Vec3,
        half_extent: Vec3,
    }

    struct RasterUniforms {
        scene: SceneUniforms,
        /// The camera, then the cube faces.
        viewports: [GpuViewport; 1 + 6 * MAX_PROBE_COUNT],
        probes: [GpuProbe; MAX_PROBE_COUNT],
        probe_count: u32,
    }
}

struct GpuRasterizer {
    backend: RasterBackend,
    scene: SceneUniforms,
    origin: DVec3,
    /// `None` without reflections.
    probe_candidates: Option<Vec<ReflectionProbe>>,
    /// The width and height in texels; `None` without shadows.
    shadow_map_size: Option<u32>,
    /// Whether an effect needs the depth of the whole image.
    needs_depth_buffer: bool,
}

fn prepare(
    backend: RasterBackend,
    world: &World,
    settings: &RenderSettings,
    program: &mut Program,
) -> Prepared {
    let capabilities = program.capabilities;
    if backend == RasterBackend::Compute && !capabilities.has_atomic_u64 {
        return Err(Declined(
            "`raster` requires 64-bit atomics, which this adapter lacks; use `raster-pipeline`".into(),
        ));
    }
    if backend == RasterBackend::Pipeline && !capabilities.has_raster_pipeline {
        return Err(Declined(
            "`raster-pipeline` requires the wgpu features PRIMITIVE_INDEX and INDIRECT_FIRST_INSTANCE; \
             this adapter lacks at least one"
                .into(),
        ));
    }
    let triangles = TriangleScene::new(world, world.parts(), settings)?;
    let scene = add_scene(&triangles, backend, program)?;
    program.add_materials(&triangles.materials, world.origin());

    let probe_candidates = has_reflections(world, settings).then(|| ReflectionProbe::list_candidates(world));
    let shadow_map_size = settings.effects.casts_shadows().then(|| choose_shadow_map_size(settings, program));
    let needs_depth_buffer =
        shadow_map_size.is_some() || probe_candidates.is_some() || settings.effects.has(Effect::Occlusion);
    let atlas_size =
        if probe_candidates.is_some() { get_cube_atlas_size(MAX_PROBE_COUNT) } else { UVec2::ONE };
    let target_size = program.image_size().max(atlas_size);
    let rasterizer = GpuRasterizer {
        backend,
        scene,
        origin: world.origin(),
        probe_candidates,
        shadow_map_size,
        needs_depth_buffer,
    };
    rasterizer.add_visibility_kernels(target_size, program);
    rasterizer.add_shading_kernels(target_size, settings, program);
    Ok(Box::new(rasterizer))
}

fn choose_shadow_map_size(settings: &RenderSettings, program: &Program) -> u32 {
    let requested_size =
        (f64::from(program.image_size().max_element()) * settings.get_parameter(&SHADOW_DENSITY)) as u32;
    let buffer_limit = (program.capabilities.max_buffer_size / u64::from(4 * SHADOW_MAP_COUNT)).isqrt();
    let device_limit = buffer_limit.min((program.capabilities.max_texture_size / 3).into());
    requested_size.clamp(MIN_SHADOW_MAP_SIZE, MAX_SHADOW_MAP_SIZE).min(device_limit as u32)
}

fn get_cube_atlas_size(probe_count: usize) -> UVec2 {
    UVec2::new(6, probe_count as u32) * CUBE_FACE_SIZE
}

impl GpuRasterizer {
    /// `target_size` must be at least the image size of every [`PassKind`].
    fn add_visibility_kernels(&self, target_size: UVec2, program: &mut Program) {
        let map_size = self.shadow_map_size.unwrap_or(1);
        program.declare_technique_uniforms::<RasterUniforms>();
        program.add_constant("TARGET_WIDTH", target_size.x);
        program.add_constant("SHADOW_MAP_COUNT", SHADOW_MAP_COUNT);
        program.add_constant("SHADOW_MAP_SIZE", map_size);
        program.add_constant("PERSISTENT_WORKGROUP_COUNT", PERSISTENT_WORKGROUP_COUNT);
        program.add_scratch_buffer::<GpuViewport>("shadow_viewports", SHADOW_MAP_COUNT as usize);
        for counter in ["clusters", "triangles", "depth_clusters", "depth_triangles"] {
            program.add_counter(counter);
        }
        program.add_module("projection", include_str!("projection.wgsl"));
        program.add_module("culling", include_str!("culling.wgsl"));
        let [visibility_kernels, shadow_kernels]: [&[_]; 2] = match self.backend {
            RasterBackend::Compute => {
                let pixel_count = target_size.element_product() as usize;
                let texel_count = (SHADOW_MAP_COUNT * map_size * map_size) as usize;
                program.add_raw_scratch_buffer("atomic_visibility", "array<atomic<u64>>", 8 * pixel_count);
                program.add_buffer_alias("visibility_buffer", "read_write", "array<vec2u>");
                program.add_raw_scratch_buffer("atomic_shadow_depths", "array<atomic<u32>>", 4 * texel_count);
                program.add_buffer_alias("shadow_depths", "read_write", "array<u32>");
                program.add_raw_scratch_buffer("job_count", "atomic<u32>", 4);
                program.add_scratch_buffer::<UVec4>("jobs", JOB_QUEUE_CAPACITY);
                program.add_module("backend", include_str!("compute.wgsl"));
                [
                    &["clear_visibility", "draw_small_triangles", "draw_large_triangles"],
                    &["clear_shadow_maps", "draw_small_occluders", "draw_large_occluders"],
                ]
            }
            RasterBackend::Pipeline => {
                program.set_raster_pipeline(RasterPipeline {
                    source: include_str!("stages.wgsl"),
                    visibility_size: target_size,
                    depth_atlas_size: UVec2::new(3, 2) * map_size,
                });
                program.add_module("backend", include_str!("pipeline.wgsl"));
                [&["reset_draw_commands", "cull_for_visibility"], &["cull_for_shadows"]]
            }
        };
        for kernel in
            visibility_kernels.iter().chain(self.shadow_map_size.map_or(&[][..], |_| shadow_kernels))
        {
            program.add_kernel("backend", kernel);
        }
    }

    fn add_shading_kernels(&self, target_size: UVec2, settings: &RenderSettings, program: &mut Program) {
        let tap_count = settings.get_parameter(&TAP_COUNT) as u32;
        let has_shadows = self.shadow_map_size.is_some();
        let has_reflections = self.probe_candidates.is_some();
        program.add_constant("HAS_SHADOWS", has_shadows);
        program.add_constant("HAS_SOFT_SHADOWS", settings.effects.has(Effect::SoftShadows));
        program.add_constant("HAS_SSAO", settings.effects.has(Effect::Occlusion));
        program.add_constant("HAS_REFLECTIONS", has_reflections);
        program.add_constant("LOD_TOLERANCE", settings.get_parameter(&LOD_TOLERANCE) as f32);
        program.add_constant("TEXELS_PER_PIXEL", settings.get_parameter(&SHADOW_DENSITY) as f32);
        program.add_constant("TAP_COUNT", tap_count);
        program.add_constant("CUBE_FACE_SIZE", CUBE_FACE_SIZE);
        program.add_constant("PARALLAX_RADIUS", PARALLAX_RADIUS);
        program.add_constant("SSR_STRIDE", SSR_STRIDE);
        program.add_constant("SSR_BISECTION_COUNT", SSR_BISECTION_COUNT);
        program.add_constant("SLOPE_BIAS", SLOPE_BIAS);
        program.add_constant("RELATIVE_POSITION_ERROR", RELATIVE_POSITION_ERROR);
        program.add_constant("MAX_PENUMBRA_RADIUS", MAX_PENUMBRA_RADIUS);

        let PcssKernel { filter_taps, search_taps } = PcssKernel::new(tap_count);
        program.add_storage_buffer("filter_taps", filter_taps);
        program.add_storage_buffer("search_taps", search_taps);
        program.add_storage_buffer("ssao_kernel", generate_ssao_kernel(tap_count));
        program.add_raw_scratch_buffer("receiver_bounds", "array<atomic<u32>>", 4 * 64);
        let pixel_count = target_size.element_product() as usize;
        let atlas_texel_count = get_cube_atlas_size(MAX_PROBE_COUNT).element_product() as usize;
        program
            .add_scratch_buffer::<f32>("depth_buffer", if self.needs_depth_buffer { pixel_count } else { 0 });
        program.add_scratch_buffer::<f32>("direct_radiance", if has_shadows { 3 * pixel_count } else { 0 });
        program.add_scratch_buffer::<u32>("cube_atlas", if has_reflections { atlas_texel_count } else { 0 });
        program.add_scratch_buffer::<u32>("ssr_color", if has_reflections { pixel_count } else { 0 });

        program.add_module("resolve", include_str!("resolve.wgsl"));
        program.add_module("shadow", include_str!("shadow.wgsl"));
        program.add_module("screen_space", include_str!("screen_space.wgsl"));
        program.add_module("reflections", include_str!("reflections.wgsl"));
        program.add_module("shade", include_str!("shade.wgsl"));
        program.add_kernel("shade", "shade_pixels");
        if self.needs_depth_buffer {
            program.add_kernel("shadow", "resolve_depth");
        }
        if has_shadows {
            for kernel in ["bound_receivers", "fit_shadow_maps", "accumulate_light"] {
                program.add_kernel("shadow", kernel);
            }
        }
        if has_reflections {
            program.add_kernel("shade", "shade_planar_mirrors");
        }
    }

    /// Records the rasterisation and shading of an image of `size`, which `viewports` tile.
    fn record_pass(
        &self,
        kind: PassKind,
        size: UVec2,
        viewports: &[GpuViewport],
        light_count: usize,
        commands: &mut CommandList,
    ) {
        let argument = kind as u32;
        match self.backend {
            RasterBackend::Compute => {
                commands.dispatch_area("clear_visibility", size, argument);
                commands.dispatch_groups(
                    "draw_small_triangles",
                    self.scene.work_item_count,
                    viewports.len() as u32,
                    argument,
                );
                commands.dispatch_groups("draw_large_triangles", PERSISTENT_WORKGROUP_COUNT, 1, argument);
            }
            RasterBackend::Pipeline => {
                let first_viewport = kind as u32;
                for (index, viewport) in (0..).zip(viewports) {
                    self.record_culling("cull_for_visibility", first_viewport + index, commands);
                    self.record_draw(
                        DrawTarget::Visibility,
                        index == 0,
                        viewport.offset,
                        viewport.size,
                        commands,
                    );
                }
            }
        }
        if self.needs_depth_buffer {
            commands.dispatch_area("resolve_depth", size, argument);
        }
        if let Some(map_size) = self.shadow_map_size {
            for light_argument in (0..light_count as u32).map(|light| argument + 2 * light) {
                commands.dispatch_area("bound_receivers", size, light_argument);
                commands.dispatch_groups("fit_shadow_maps", 1, 1, light_argument);
                self.record_shadow_maps(map_size, commands);
                commands.dispatch_area("accumulate_light", size, light_argument);
            }
        }
        commands.dispatch_area("shade_pixels", size, argument);
    }

    fn record_shadow_maps(&self, map_size: u32, commands: &mut CommandList) {
        match self.backend {
            RasterBackend::Compute => {
                commands.dispatch_groups(
                    "clear_shadow_maps",
                    PERSISTENT_WORKGROUP_COUNT / 8,
                    SHADOW_MAP_COUNT,
                    0,
                );
                commands.dispatch_groups(
                    "draw_small_occluders",
                    self.scene.work_item_count,
                    SHADOW_MAP_COUNT,
                    0,
                );
                commands.dispatch_groups("draw_large_occluders", PERSISTENT_WORKGROUP_COUNT, 1, 0);
            }
            RasterBackend::Pipeline => {
                for map in 0..SHADOW_MAP_COUNT {
                    let offset = UVec2::new(map % 3, map / 3) * map_size;
                    self.record_culling("cull_for_shadows", map, commands);
                    self.record_draw(
                        DrawTarget::DepthAtlas,
                        map == 0,
                        offset,
                        UVec2::splat(map_size),
                        commands,
                    );
                }
            }
        }
    }

    fn record_culling(&self, kernel: &'static str, viewport_index: u32, commands: &mut CommandList) {
        commands.dispatch_groups("reset_draw_commands", self.scene.cluster_count.div_ceil(64), 1, 0);
        commands.dispatch_groups(kernel, self.scene.work_item_count.div_ceil(64), 1, viewport_index);
    }

    fn record_draw(
        &self,
        target: DrawTarget,
        clears: bool,
        offset: UVec2,
        size: UVec2,
        commands: &mut CommandList,
    ) {
        commands.draw_triangles(Draw {
            target,
            clears,
            corner: offset,
            size,
            command_count: self.scene.cluster_count,
        });
    }
}

impl GpuRenderer for GpuRasterizer {
    fn record(&self, view: &View, commands: &mut CommandList) {
        let camera = Viewport::from_view(view, self.origin);
        let light_count = view.environment.lights.len();
        let size = UVec2::new(view.camera.size.width, view.camera.size.height);
        let probes =
            ReflectionProbe::select_largest(self.probe_candidates.as_deref().unwrap_or_default(), &camera);
        let mut uniforms = RasterUniforms {
            scene: self.scene,
            probe_count: probes.len() as u32,
            ..bytemuck::Zeroable::zeroed()
        };
        uniforms.viewports[0] = GpuViewport::new(&camera, UVec2::ZERO, size);
        for (index, probe) in probes.iter().enumerate() {
            uniforms.probes[index] =
                GpuProbe { center: probe.center.into(), half_extent: probe.half_extent.into() };
            for face in 0..6 {
                let offset = UVec2::new(face as u32, index as u32) * CUBE_FACE_SIZE;
                uniforms.viewports[1 + 6 * index + face] =
                    GpuViewport::new(&probe.get_face_viewport(face), offset, UVec2::splat(CUBE_FACE_SIZE));
            }
        }
        commands.set_technique_uniforms(uniforms);
        if !probes.is_empty() {
            let faces = &uniforms.viewports[1..=6 * probes.len()];
            self.record_pass(
                PassKind::CubeMaps,
                get_cube_atlas_size(probes.len()),
                faces,
                light_count,
                commands,
            );
        }
        self.record_pass(PassKind::Camera, size, &uniforms.viewports[..1], light_count, commands);
        if self.probe_candidates.is_some() {
            commands.dispatch_pixels("shade_planar_mirrors");
        }
    }
}
