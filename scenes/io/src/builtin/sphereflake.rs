//! Eric Haines' sphereflake: each reflective sphere has nine children of a third of its radius.

use serde_json::{Value, json};

use super::common::{create_orbit_keyframes, create_table};
use super::generator::Generator;

/// The polar angle and azimuth of each child, in degrees: three near the pole and six on the equator.
const CHILD_DIRECTIONS: [(f64, f64); 9] = [
    (35.26, 30.0),
    (35.26, 150.0),
    (35.26, 270.0),
    (90.0, 0.0),
    (90.0, 180.0),
    (90.0, 60.0),
    (90.0, 240.0),
    (90.0, 120.0),
    (90.0, 300.0),
];
/// Indexed by recursion depth.
const MATERIALS: [&str; 4] = ["enamel", "copper", "brass", "pearl"];

pub fn generate(generator: &mut Generator) -> Value {
    // The deepest level has fewer than nine children per sphere, so that the total is proportional to the
    // complexity.
    let fractional_depth = 4.0 + generator.complexity.log(9.0);
    let max_depth = fractional_depth.ceil() as usize;
    let last_child_count = 9f64.powf(fractional_depth + 1.0 - fractional_depth.ceil()).round() as usize;
    let definitions = (0..=max_depth).map(|depth| {
        let child_count =
            [0, last_child_count].get(max_depth - depth).copied().unwrap_or(CHILD_DIRECTIONS.len());
        (format_definition_name(depth), create_flake(depth, &CHILD_DIRECTIONS[..child_count]))
    });
    let azimuth = generator.sample_range(0.0, 120.0);
    json!({
        "camera": {"perspective": {
            "position": create_orbit_keyframes(6.4, 3.9, 0.0, 12.0), "look_at": [0, 1.1, 0], "fov": 32,
        }},
        "background": [0.035, 0.05, 0.1],
        "ambient": [0.28, 0.3, 0.36],
        "lights": [{"sun": {"toward": [-0.5, 0.75, 0.55], "color": [1.05, 0.95, 0.8]}}],
        "effects": ["shadows", "reflections"],
        "materials": {
            "enamel": {"color": [0.04, 0.6, 0.7], "reflect": 0.5},
            "copper": {"color": [1.2, 0.32, 0.12], "reflect": 0.35},
            "brass": {"color": [1.2, 0.72, 0.14], "reflect": 0.3},
            "pearl": {"color": [1.1, 1.05, 0.92], "reflect": 0.2},
            "table": {"texture": {"checker": {
                "colors": [[0.72, 0.68, 0.6], [0.42, 0.4, 0.38]], "size": 1.6,
            }}},
        },
        "definitions": Value::from_iter(definitions),
        "objects": [
            create_table(3.6),
            {
                "shape": {"instance": {"of": format_definition_name(0)}},
                "position": [0, 0.99, 0], "rotate": [0, azimuth, 0],
            },
        ],
    })
}

fn format_definition_name(depth: usize) -> String {
    format!("generation {depth}")
}

/// Creates a unit sphere with an instance of the next depth in each of `directions`, its +Y axis pointing
/// outward.
fn create_flake(depth: usize, directions: &[(f64, f64)]) -> Value {
    let material = MATERIALS[depth.min(MATERIALS.len() - 1)];
    let sphere = json!({"shape": {"sphere": {"radius": 1}}, "material": material});
    let create_child = |&(polar_angle, azimuth): &(f64, f64)| {
        let (sin_polar, cos_polar) = polar_angle.to_radians().sin_cos();
        let (x, z) = azimuth.to_radians().sin_cos();
        json!({
            "shape": {"instance": {"of": format_definition_name(depth + 1)}}, "scale": 1.0 / 3.0,
            "rotate": [polar_angle, azimuth, 0],
            "position": ([sin_polar * x, cos_polar, sin_polar * z].map(|component| component * 4.0 / 3.0)),
        })
    };
    let objects = Vec::from_iter([sphere].into_iter().chain(directions.iter().map(create_child)));
    json!({"shape": {"group": {"objects": objects}}})
}
