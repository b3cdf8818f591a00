//! GPU programs, validated without an adapter.

use renderbench::core::Options;
use renderbench::gpu::DeviceCapabilities;
use renderbench::measure::registry;
use renderbench::scenes::{BUILTINS, Effect, Effects};
use renderbench::store::Device;

use crate::builtins::{is_supported, load_builtin};
use crate::create_options;
use crate::random_scenes::generate_random_scene;

const FULL_CAPABILITIES: DeviceCapabilities = DeviceCapabilities {
    has_atomic_u64: true,
    has_raster_pipeline: true,
    is_software: false,
    max_buffer_size: 1 << 31,
    max_texture_size: 1 << 14,
};

/// Returns options with a low grid resolution, to shorten conversion.
fn create_coarse_options() -> Options {
    Options { parameters: [("resolution".into(), 16.0)].into(), ..create_options(64, 36) }
}

/// The support matrix of `effect`, for a scene that `renderer` supports and that has no reflective material
/// if `renderer` is `dda-columns`.
fn supports_effect(renderer: &str, effect: Effect) -> bool {
    match effect {
        Effect::Glow => ["raymarch", "fixed-step"].contains(&renderer),
        Effect::Reflections => true,
        _ => renderer != "dda-columns",
    }
}

#[test]
fn every_shader_is_valid_for_every_kind_of_scene_and_effect() {
    for technique in registry::list_supported(Device::Gpu) {
        let name = technique.name;
        let check_program = |scene: &str, options: Options, expects_support: bool| {
            let label = format!("{name} on {scene} with {:?}", options.effects);
            match technique.build_gpu_program(&load_builtin(scene, 0.1), 0.0, &options, FULL_CAPABILITIES) {
                Ok(program) => {
                    assert!(expects_support, "{label} is missing from the support matrix");
                    program.validate().unwrap_or_else(|error| panic!("{label}: {error}"));
                }
                Err(reason) => assert!(!expects_support, "{label}: {reason}"),
            }
        };
        BUILTINS.iter().for_each(|scene| {
            check_program(scene.name, create_coarse_options(), is_supported(scene.name, name))
        });
        for effect in Effect::ALL.map(Some).into_iter().chain([None]) {
            for scene in ["blocks", "maze", "glass"] {
                let options = Options {
                    effects: Some(Effects::from_iter(effect)),
                    samples_per_axis: 2,
                    ..create_coarse_options()
                };
                let expects_support =
                    is_supported(scene, name) && effect.is_none_or(|effect| supports_effect(name, effect));
                check_program(scene, options, expects_support);
            }
        }
    }
}

#[test]
fn animation_does_not_change_the_shader_source() {
    for name in ["maze", "morph", "mandelbulb", "crowd"] {
        let scene = load_builtin(name, 0.25);
        assert!(scene.frame_times().len() > 3, "{name} is not animated");
        for technique in
            registry::list_supported(Device::Gpu).filter(|technique| is_supported(name, technique.name))
        {
            let generate_source = |time| {
                technique
                    .build_gpu_program(&scene, time, &create_coarse_options(), FULL_CAPABILITIES)
                    .unwrap()
                    .source()
            };
            let first = generate_source(0.0);
            for time in scene.frame_times().into_iter().step_by(3).skip(1) {
                assert!(generate_source(time) == first, "{} on {name} at {time}", technique.name);
            }
        }
    }
}

#[test]
fn shader_size_is_independent_of_object_count() {
    for name in ["raytrace", "raymarch"] {
        let technique =
            registry::list_supported(Device::Gpu).find(|technique| technique.name == name).unwrap();
        let [small_source, large_source] = [50, 3000].map(|count| {
            let scene = generate_random_scene(1, count, 0.0);
            let program =
                technique.build_gpu_program(&scene, 0.0, &create_coarse_options(), FULL_CAPABILITIES);
            program.unwrap().link("whitted").unwrap()
        });
        assert!(large_source.len() < small_source.len() + 100, "{name}");
    }
}

#[test]
fn exceeding_the_buffer_size_limit_is_unsupported_and_names_the_limit() {
    let limited_capabilities = DeviceCapabilities { max_buffer_size: 1 << 20, ..FULL_CAPABILITIES };
    for technique in registry::list_supported(Device::Gpu) {
        let scene = load_builtin(if technique.name == "isometric" { "blocks" } else { "maze" }, 0.1);
        let reason = technique
            .build_gpu_program(&scene, 0.0, &create_options(1920, 1080), limited_capabilities)
            .err()
            .unwrap()
            .0;
        assert!(reason.contains("limit for one buffer is 1 MiB"), "{}: {reason}", technique.name);
    }
}
