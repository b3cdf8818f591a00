//! An infinite grid of Menger sponges, with soft shadows.

use serde_json::{Value, json};

use super::generator::Generator;

const SPONGE_SIZE: f64 = 3.0;
const PERIOD: f64 = 5.5;

pub fn generate(generator: &mut Generator) -> Value {
    // The number of visible sponges is proportional to the square of the fog distance.
    let fog_distance = f64::from(generator.scale_side_length(38, 12));
    let (x, z) = generator.sample_range(65.0, 75.0).to_radians().sin_cos();
    // The camera moves by one period, so the animation loops.
    let create_keyframes = |[x, y, z]: [f64; 3]| json!({"linear": [[0, [x, y, z]], [4, [x, y, z - PERIOD]]]});
    json!({
        "camera": {"perspective": {
            "position": create_keyframes([3.1, 5.2, 6.2]),
            "look_at": create_keyframes([-0.6, 2.0, -0.6]), "fov": 46,
        }},
        "background": [0.62, 0.68, 0.78],
        "ambient": [0.12, 0.16, 0.28],
        "lights": [{"sun": {"toward": [x, 1.1, z], "color": [1.25, 1.08, 0.85], "angle": 3}}],
        "effects": ["soft-shadows"],
        "fog": {"start": 0.2 * fog_distance, "distance": fog_distance},
        "materials": {"brick": {"color": [0.85, 0.36, 0.17]}, "sand": {"color": [0.7, 0.62, 0.5]}},
        "objects": [
            {"shape": {"plane": {}}, "material": "sand"},
            {
                "shape": {"menger": {"size": SPONGE_SIZE, "level": 3}},
                "position": [0, SPONGE_SIZE / 2.0 - 0.01, 0],
                "material": "brick",
                "repeat": {"step": [PERIOD, 0, PERIOD], "count": ["endless", 1, "endless"]},
            },
        ],
    })
}
