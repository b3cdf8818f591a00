//! A Mandelbulb lit by a warm and a cool directional light, with its power animated from 8 to 4 and back.

use serde_json::{Value, json};

use super::generator::Generator;

pub fn generate(generator: &mut Generator) -> Value {
    let iterations = (6.0 * generator.complexity).round().clamp(2.0, 32.0);
    json!({
        "camera": {"perspective": {"position": [0, 1.7, 3.9], "look_at": [0, 0, 0], "fov": 33}},
        "background": [0.012, 0.016, 0.035],
        "ambient": [0.04, 0.025, 0.05],
        "lights": [
            {"sun": {"toward": [-0.6, 0.65, 0.5], "color": [1.25, 0.62, 0.2]}},
            {"sun": {"toward": [0.85, 0.05, 0.45], "color": [0.12, 0.36, 0.75]}},
        ],
        "glow": {"color": [0.1, 0.2, 0.5], "radius": 0.25},
        "materials": {"bone": {"color": [0.9, 0.82, 0.72]}},
        "objects": [{
            "shape": {"mandelbulb": {
                "power": {"smooth": [[0, 8], [4, 4], [8, 8]]}, "iterations": iterations,
            }},
            "rotate": [0, generator.sample_range(0.0, 360.0), 0], "material": "bone",
        }],
    })
}
