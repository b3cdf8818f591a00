//! Fixed-step ray marching on a GPU, with one ray per thread.

use renderbench_gpu::codegen::{function, mask, real};
use renderbench_gpu::{GpuBackend, GpuPrepare, Program};
use renderbench_render::Declined;
use renderbench_sdf::gpu::prepare_renderer;
use renderbench_sdf::{DISTANCE, PRUNING, RESOLUTION, SdfInstance};
use renderbench_simd::Mask;

use crate::parameters::{BISECTIONS, STEP};
use crate::step_rules::{
    SampleGrid, compute_bisection_tolerance, compute_midpoint, compute_position_error, compute_voxel_step,
};
use crate::stepper::FixedStepper;

/// A dispatch can be split by pixels but not within a ray, so one ray must finish before the driver's timeout.
const MAX_STEPS_PER_INSTANCE: f32 = 1e6;

pub const BACKEND: GpuBackend = GpuBackend {
    parameters: &[STEP, BISECTIONS, DISTANCE, RESOLUTION, PRUNING],
    prepare: GpuPrepare::Blind(|world, settings, program| {
        let FixedStepper { explicit_step, unbounded_step, max_bisections } =
            FixedStepper::new(world, settings);
        program.add_constant("EXPLICIT_STEP", explicit_step.unwrap_or(0.0));
        program.add_constant("MAX_BISECTIONS", max_bisections);
        program.add_storage_buffer("unbounded_step", vec![unbounded_step]);
        program.add_module("stepper", include_str!("stepper.wgsl"));
        add_step_rules(program);
        prepare_renderer(world, settings, program, |instance| check_step_count(instance, explicit_step))
    }),
};

fn check_step_count(instance: &SdfInstance, explicit_step: Option<f32>) -> Result<(), Declined> {
    match explicit_step.zip(instance.diagonal()) {
        Some((step, diagonal)) if diagonal > MAX_STEPS_PER_INSTANCE * step => Err(Declined(format!(
            "`step` = {step} exceeds the GPU limit of {MAX_STEPS_PER_INSTANCE} steps \
             across an object with diagonal {diagonal}"
        ))),
        _ => Ok(()),
    }
}

/// Generates WGSL from [`crate::step_rules`].
fn add_step_rules(program: &mut Program) {
    program.add_module(
        "step_rules",
        [
            function("fn get_sample_after(t: f32, step: f32, t_max: f32) -> f32", || {
                SampleGrid::new(real("step")).get_sample_after(real("t"), 0, real("t_max"))
            }),
            function("fn compute_voxel_step(pixel_width: f32, feature_size: f32) -> f32", || {
                compute_voxel_step(real("pixel_width"), real("feature_size"))
            }),
            function(
                "fn compute_bisection_tolerance(pixel_width: f32, feature_size: f32, is_voxels: bool) -> f32",
                || {
                    compute_bisection_tolerance(
                        real("pixel_width"),
                        real("feature_size"),
                        mask("is_voxels").any(),
                    )
                },
            ),
            function("fn compute_midpoint(t_near: f32, width: f32) -> f32", || {
                compute_midpoint(real("t_near"), real("width"))
            }),
            function("fn compute_position_error(width: f32, error: f32, is_voxels: bool) -> f32", || {
                compute_position_error(real("width"), real("error"), mask("is_voxels").any())
            }),
        ]
        .concat(),
    );
}

#[cfg(test)]
mod tests {
    use renderbench_gpu::DeviceCapabilities;
    use renderbench_io::{LoadOptions, Scene};
    use renderbench_model::{Effect, Effects};
    use renderbench_session::Options;

    #[test]
    fn shaders_are_valid_for_sample_scenes_with_each_effect() {
        let capabilities = DeviceCapabilities {
            has_atomic_u64: false,
            has_raster_pipeline: false,
            is_software: false,
            max_buffer_size: 1 << 31,
            max_texture_size: 1 << 14,
        };
        for name in ["blocks", "carved", "knot", "terrain"] {
            let scene =
                Scene::load(name, &LoadOptions { complexity: 0.1, ..LoadOptions::default() }).unwrap();
            for effect in Effect::ALL {
                let options = Options {
                    effects: Some(Effects::from_iter([effect])),
                    parameters: [("resolution".into(), 16.0)].into(),
                    ..Options::default()
                };
                let program =
                    crate::FIXED_STEP.build_gpu_program(&scene, 0.0, &options, capabilities).unwrap();
                program.validate().unwrap_or_else(|error| panic!("{name} with {effect:?}: {error}"));
            }
        }
    }
}
