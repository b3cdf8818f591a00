//! A fractal-noise heightfield with lakes, under an orbiting aerial camera.

use serde_json::{Value, json};

use super::common::create_orbit_keyframes;
use super::generator::Generator;

const SIDE_LENGTH: f64 = 160.0;
const MAX_HEIGHT: f64 = 24.0;
/// A fraction of `MAX_HEIGHT`, as are the heights of the colour ramp.
const WATER_LEVEL: f64 = 0.36;

pub fn generate(generator: &mut Generator) -> Value {
    let noise = json!({
        "seed": generator.sample_range(0.0, 1e9).floor(),
        "samples": generator.scale_side_length(400, 16), "frequency": 5,
        "octaves": 7,
    });
    let color_ramp = json!([
        [WATER_LEVEL + 0.01, [0.72, 0.62, 0.38]],
        [0.4, [0.22, 0.4, 0.08]],
        [0.52, [0.06, 0.2, 0.05]],
        [0.62, [0.26, 0.21, 0.15]],
        [0.75, [0.33, 0.3, 0.29]],
        [0.8, [0.66, 0.72, 0.82]],
    ]);
    let heightfield = json!({"size": [SIDE_LENGTH, MAX_HEIGHT, SIDE_LENGTH], "heights": {"noise": noise}, "colors": color_ramp});
    // The water is narrower than the land and starts above its base, so that no faces are coplanar.
    let water = json!({"size": [SIDE_LENGTH - 1.0, WATER_LEVEL * MAX_HEIGHT - 1.0, SIDE_LENGTH - 1.0]});
    json!({
        "camera": {"perspective": {
            "position": create_orbit_keyframes(42.0, 1.3 * MAX_HEIGHT, 110.0, 20.0),
            "look_at": [0, 0.5 * MAX_HEIGHT, 0], "fov": 40,
        }},
        "background": [0.5, 0.64, 0.84],
        "ambient": [0.2, 0.26, 0.38],
        "lights": [{"sun": {"toward": [0.3, 0.5, 0.8], "color": [1.4, 1.2, 0.92]}}],
        "fog": {"start": 45, "distance": 115},
        "occlusion": {"radius": 4},
        "materials": {"land": {"color": [1, 1, 1]}, "water": {"color": [0.04, 0.22, 0.42]}},
        "objects": [
            {"shape": {"heightfield": heightfield}, "material": "land"},
            {
                "shape": {"box": water}, "position": [0, (WATER_LEVEL * MAX_HEIGHT + 1.0) / 2.0, 0],
                "material": "water",
            },
        ],
    })
}
