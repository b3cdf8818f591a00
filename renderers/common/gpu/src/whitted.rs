//! The host side of the Whitted integrator, for techniques that answer ray queries.

use glam::{DVec3, Vec4};
use renderbench_model::{Effect, Material, View};
use renderbench_render::RenderSettings;
use renderbench_render::rays::{SAMPLE_COUNT, generate_ao_directions};
use renderbench_shading::{MAX_RAY_DEPTH, MaterialFeatures};

use crate::commands::CommandList;
use crate::program::Program;
use crate::renderer::GpuRenderer;

/// The optional WGSL functions that a tracer defines. They correspond to the provided methods of
/// [`Tracer`](renderbench_render::rays::Tracer).
#[derive(Clone, Copy, Debug, Default)]
pub struct TracerHooks {
    /// `effects::compute_soft_shadow(ray, light_index) -> f32` replaces sampled soft shadows.
    pub has_soft_shadows: bool,
    /// `effects::compute_ambient_occlusion(ray) -> f32` replaces sampled AO.
    pub has_ao: bool,
    /// `tracer::evaluate_blended_material(surface) -> MaterialSample` mixes the materials of the last closest hit.
    pub has_material_blends: bool,
}

struct WhittedRenderer {
    /// The samples per area light; 0 without soft shadows.
    light_sample_count: u32,
}

impl Program {
    /// Adds the integrator and `materials`, and returns the renderer that runs it.
    ///
    /// The technique adds a module `tracer` with `intersect_closest(ray) -> SurfaceHit` and
    /// `test_occlusion(ray) -> bool`, and the functions of `hooks`. If it supports glow, it also defines
    /// `effects::compute_min_distance(ray, radius) -> f32`.
    pub fn add_whitted_integrator(
        &mut self,
        materials: &[Material],
        origin: DVec3,
        settings: &RenderSettings,
        hooks: TracerHooks,
    ) -> Box<dyn GpuRenderer> {
        let effects = settings.effects;
        let sample_count = settings.get_parameter(&SAMPLE_COUNT) as u32;
        let features = MaterialFeatures::new(materials);
        self.add_constant("HAS_SHADOWS", effects.casts_shadows());
        self.add_constant("HAS_SOFT_SHADOWS", effects.has(Effect::SoftShadows));
        self.add_constant("HAS_AO", effects.has(Effect::Occlusion));
        self.add_constant("HAS_SPECULAR", effects.has(Effect::Reflections) && features.has_specular);
        self.add_constant("HAS_TRANSMISSION", effects.has(Effect::Reflections) && features.has_transmission);
        self.add_constant("MAX_RAY_DEPTH", MAX_RAY_DEPTH as u32);
        self.add_constant("SAMPLE_COUNT", sample_count);
        self.set_feature("GLOW", effects.has(Effect::Glow));
        self.set_feature("CUSTOM_SOFT_SHADOWS", hooks.has_soft_shadows);
        self.set_feature("CUSTOM_AO", hooks.has_ao);
        self.set_feature("MATERIAL_BLENDS", hooks.has_material_blends);
        let ao_directions =
            generate_ao_directions(settings).into_iter().map(|direction| direction.extend(0.0));
        self.add_storage_buffer::<Vec4>("ao_directions", ao_directions.collect());
        for name in ["eye_hits", "shadow_rays", "reflect_rays", "refract_rays"] {
            self.add_counter(name);
        }
        self.add_materials(materials, origin);
        self.add_module("sampled", include_str!("shaders/sampled.wgsl"));
        self.add_module("whitted", include_str!("shaders/whitted.wgsl"));
        self.add_kernel("whitted", "render_pixels");
        Box::new(WhittedRenderer {
            light_sample_count: if effects.has(Effect::SoftShadows) { sample_count } else { 0 },
        })
    }
}

impl GpuRenderer for WhittedRenderer {
    fn record(&self, view: &View, commands: &mut CommandList) {
        commands.add_light_samples(view, self.light_sample_count);
        commands.dispatch_pixels("render_pixels");
    }
}
