#![no_main]

use renderbench_fuzz::get_fixture_path;
use renderbench_io::Scene;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(scene) = Scene::from_json(&get_fixture_path("fuzzed.json").to_string_lossy(), text) {
        let time = scene.duration() / 2.0;
        std::hint::black_box((scene.inspect(), scene.world(time), scene.environment(time)));
    }
});
