//! Sphere tracing on a GPU, with one ray per thread.

use renderbench_gpu::codegen::{function, mask, real};
use renderbench_gpu::{GpuBackend, GpuPrepare, Program};
use renderbench_sdf::gpu::prepare_renderer;
use renderbench_sdf::{DISTANCE, PRUNING, RESOLUTION};
use renderbench_simd::Mask;

use crate::parameters::{RELAXATION, SECANTS, STEPS, THRESHOLD};
use crate::step_rules::{
    SdfSample, advance_in_voxels, compute_overstep, compute_position_error, compute_sample_t,
    compute_secant_step, compute_step, compute_tolerance, compute_voxel_hit, is_hit, is_sample_valid,
    scale_threshold,
};
use crate::stepper::SphereTracer;

pub const BACKEND: GpuBackend = GpuBackend {
    parameters: &[THRESHOLD, STEPS, DISTANCE, RESOLUTION, PRUNING, SECANTS, RELAXATION],
    prepare: GpuPrepare::Blind(|world, settings, program| {
        let SphereTracer { threshold, max_steps, relaxation, use_secants } = SphereTracer::new(settings);
        program.add_constant("THRESHOLD", threshold);
        program.add_constant("MAX_STEPS", max_steps);
        program.add_constant("RELAXATION", relaxation);
        program.add_constant("USE_SECANTS", use_secants);
        program.add_module("stepper", include_str!("stepper.wgsl"));
        add_step_rules(program);
        prepare_renderer(world, settings, program, |_| Ok(()))
    }),
};

/// Generates WGSL from [`crate::step_rules`]. A sample is a `vec2f` of its `t` and its distance.
fn add_step_rules(program: &mut Program) {
    let read_sample =
        |name: &str| SdfSample { t: real(format!("{name}.x")), distance: real(format!("{name}.y")) };
    program.add_module(
        "step_rules",
        [
            function("fn scale_threshold(threshold: f32, is_convex: bool) -> f32", || {
                scale_threshold(real("threshold"), mask("is_convex").any())
            }),
            function("fn compute_tolerance(t: f32, pixel_width: f32, threshold: f32) -> f32", || {
                compute_tolerance(real("t"), real("pixel_width"), real("threshold"))
            }),
            function("fn compute_sample_t(t_safe: f32, overstep: f32, t_end: f32) -> f32", || {
                compute_sample_t(real("t_safe"), real("overstep"), real("t_end"))
            }),
            function("fn is_sample_valid(current: vec2f, t_safe: f32) -> bool", || {
                is_sample_valid(read_sample("current"), real("t_safe"))
            }),
            function(
                "fn is_hit(current: vec2f, previous: vec2f, tolerance: f32, t_max: f32) -> bool",
                || is_hit(read_sample("current"), read_sample("previous"), real("tolerance"), real("t_max")),
            ),
            function("fn compute_step(distance: f32, tolerance: f32) -> f32", || {
                compute_step(real("distance"), real("tolerance"))
            }),
            function(
                "fn compute_secant_step(current: vec2f, previous: vec2f, step: f32, error: f32, \
                 is_outside: bool) -> f32",
                || {
                    compute_secant_step(
                        read_sample("current"),
                        read_sample("previous"),
                        real("step"),
                        real("error"),
                        mask("is_outside"),
                    )
                },
            ),
            function(
                "fn compute_overstep(current: vec2f, previous: vec2f, step: f32, relaxation: f32) -> f32",
                || {
                    compute_overstep(
                        read_sample("current"),
                        read_sample("previous"),
                        real("step"),
                        real("relaxation"),
                    )
                },
            ),
            function("fn advance_in_voxels(t: f32, step: f32) -> f32", || {
                advance_in_voxels(real("t"), real("step"))
            }),
            function("fn compute_voxel_hit(t_face: f32) -> f32", || compute_voxel_hit(real("t_face"))),
            function("fn compute_position_error(tolerance: f32, error: f32, is_voxels: bool) -> f32", || {
                compute_position_error(real("tolerance"), real("error"), mask("is_voxels").any())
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
                let program = crate::RAYMARCH.build_gpu_program(&scene, 0.0, &options, capabilities).unwrap();
                program.validate().unwrap_or_else(|error| panic!("{name} with {effect:?}: {error}"));
            }
        }
    }
}
