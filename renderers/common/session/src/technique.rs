//! The descriptor of a rendering technique.

use renderbench_gpu::{DeviceCapabilities, GpuBackend, Program};
use renderbench_io::Scene;
use renderbench_model::{Device, Effect, View, World};
use renderbench_render::{Declined, Parameter, Plan, Prepared, RenderSettings};

use crate::options::Options;

/// A rendering technique.
#[derive(Debug)]
pub struct Technique {
    /// The renderer name on the command line and in results.
    pub name: &'static str,
    /// A one-line description of the method.
    pub summary: &'static str,
    /// The supported effects. A scene that needs any other is unsupported.
    pub effects: &'static [Effect],
    /// The parameters.
    pub knobs: &'static [Parameter],
    /// Returns the conversions and approximations for a world and view, or why they are unsupported. It must be fast,
    /// and prepares nothing.
    pub plan: fn(&World, &View, &RenderSettings) -> Result<Plan, Declined>,
    /// The CPU implementation: builds a renderer for a world that `plan` accepted.
    pub prepare: Prepare,
    /// The GPU implementation, if there is one.
    pub gpu: Option<GpuBackend>,
}

/// A CPU preparation function. The variants differ in its inputs.
#[derive(Clone, Copy, Debug)]
pub enum Prepare {
    /// Only geometry and materials, as a fair comparison requires.
    Blind(fn(&World, &RenderSettings) -> Prepared),
    /// Also the first view, for a technique that inherently bakes the camera scale and lighting.
    Previewed(fn(&World, &View, &RenderSettings) -> Prepared),
    /// The technique has no CPU implementation.
    GpuOnly,
}

impl Technique {
    /// Whether it has an implementation for `device`.
    pub fn supports_device(&self, device: Device) -> bool {
        match device {
            Device::Cpu => !matches!(self.prepare, Prepare::GpuOnly),
            Device::Gpu => self.gpu.is_some(),
        }
    }

    /// Returns the parameters that apply on `device`.
    pub fn get_parameters(&self, device: Device) -> &'static [Parameter] {
        match (device, &self.gpu) {
            (Device::Gpu, Some(backend)) => backend.parameters,
            _ => self.knobs,
        }
    }

    /// Builds the GPU program for `scene` at `time` seconds, for an adapter with `capabilities`. It needs no device.
    pub fn build_gpu_program(
        &self,
        scene: &Scene,
        time: f64,
        options: &Options,
        capabilities: DeviceCapabilities,
    ) -> Result<Program, Declined> {
        self.plan_pass(scene, options)?;
        let world = scene.world(time);
        let view = options.create_view(scene, &world, time);
        let settings = options.create_settings(scene);
        Ok(self
            .get_gpu_backend()?
            .build_program(&world, &view, &settings, options.samples_per_axis, capabilities)?
            .program)
    }

    pub(crate) fn get_gpu_backend(&self) -> Result<&GpuBackend, Declined> {
        self.gpu.as_ref().ok_or_else(|| Declined("it runs only on the CPU".into()))
    }

    /// Returns the merged plan of all views in a pass over `scene`.
    pub fn plan_pass(&self, scene: &Scene, options: &Options) -> Result<Plan, Declined> {
        let mut plan = Plan::default();
        for time in scene.frame_times() {
            plan.merge(self.plan_frame(scene, time, options)?);
        }
        Ok(plan)
    }

    /// Returns the plan of the view at `time` seconds.
    pub fn plan_frame(&self, scene: &Scene, time: f64, options: &Options) -> Result<Plan, Declined> {
        let world = scene.world(time);
        let settings = options.create_settings(scene);
        let is_needed = |effect: Effect| effect != Effect::Reflections || world.has_specular();
        if let Some(effect) =
            settings.effects.iter().find(|effect| is_needed(*effect) && !self.effects.contains(effect))
        {
            return Err(Declined(format!("the effect `{}` is not supported", effect.name())));
        }
        (self.plan)(&world, &options.create_view(scene, &world, time), &settings)
    }
}
