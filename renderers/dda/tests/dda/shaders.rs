//! Validation of the GPU programs, without a device.

use renderbench_dda::{DDA, DDA_COLUMNS};
use renderbench_gpu::DeviceCapabilities;
use renderbench_io::Scene;
use renderbench_model::Effects;
use renderbench_session::Options;

#[test]
fn gpu_programs_are_valid_with_each_supported_effect() {
    let capabilities = DeviceCapabilities {
        has_atomic_u64: false,
        has_raster_pipeline: false,
        is_software: false,
        max_buffer_size: 1 << 30,
        max_texture_size: 1 << 13,
    };
    let text = r#"{"camera": {"perspective": {"position": [0.5, 1.5, 0.5], "look_at": [3, 1.5, 0.5]}},
        "materials": {"glass": {"reflect": 0.1, "transmit": 0.5}},
        "objects": [{"shape": {"voxels": {"layers": [["ggg"], ["..g"]], "palette": {"g": "glass"}}}}]}"#;
    let scene = Scene::from_json("test", text).unwrap();
    for technique in [&DDA, &DDA_COLUMNS] {
        for effect in technique.effects.iter().copied().map(Some).chain([None]) {
            let options = Options { effects: Some(Effects::from_iter(effect)), ..Options::default() };
            let program = technique.build_gpu_program(&scene, 0.0, &options, capabilities).unwrap();
            program.validate().unwrap_or_else(|error| panic!("{} with {effect:?}: {error}", technique.name));
        }
    }
}
