//! Validates the GPU backend's WGSL without a device.

use renderbench_gpu::DeviceCapabilities;
use renderbench_io::{LoadOptions, Scene};
use renderbench_model::{Effects, Size};
use renderbench_raytrace::RAYTRACE;
use renderbench_session::Options;

const CAPABILITIES: DeviceCapabilities = DeviceCapabilities {
    has_atomic_u64: false,
    has_raster_pipeline: false,
    is_software: false,
    max_buffer_size: 1 << 31,
    max_texture_size: 1 << 14,
};

#[test]
fn shaders_are_valid_for_meshes_spheres_and_csg_with_each_effect() {
    for name in ["maze", "glass", "carved"] {
        let scene = Scene::load(name, &LoadOptions { complexity: 0.1, ..LoadOptions::default() }).unwrap();
        for effect in RAYTRACE.effects.iter().copied().map(Some).chain([None]) {
            let options = Options {
                size: Size { width: 64, height: 36 },
                effects: Some(Effects::from_iter(effect)),
                parameters: [("resolution".into(), 16.0)].into(),
                ..Options::default()
            };
            let program = RAYTRACE.build_gpu_program(&scene, 0.0, &options, CAPABILITIES).unwrap();
            program.validate().unwrap_or_else(|error| panic!("{name} with {effect:?}: {error}"));
        }
    }
}
