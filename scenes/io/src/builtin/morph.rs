//! The smooth union of a rotating cube and moving spheres. The surface deforms in every frame.

use serde_json::{Value, json};

use super::common::{PALETTE, create_diffuse_materials, create_table};
use super::generator::Generator;

const DURATION_SECONDS: f64 = 6.0;
const SPHERE_MATERIALS: [&str; 4] = ["coral", "teal", "amber", "cobalt"];

pub fn generate(generator: &mut Generator) -> Value {
    let count = (2.0 * generator.complexity).ceil() as usize;
    // Scale the spheres and the blend radius, so that the total sphere volume is constant.
    let scale = (2.0 / count as f64).cbrt();
    let yaw = generator.sample_range(25.0, 50.0);
    let cube = json!({
        "shape": {"box": {"size": [1.4, 1.4, 1.4], "rounding": 0.08}}, "material": "ivory",
        "rotate": {"linear": [[0, [15, yaw, 0]], [DURATION_SECONDS, [15, yaw + 360.0, 0]]]},
    });
    let objects = Vec::from_iter(
        [cube].into_iter().chain((0..count).map(|index| create_sphere(index, count, 0.68 * scale))),
    );
    let mut materials = create_diffuse_materials(&PALETTE);
    materials["table"] = json!({"color": [0.56, 0.58, 0.62]});
    json!({
        "camera": {"perspective": {"position": [0, 3.3, 7], "look_at": [0, 0.95, 0], "fov": 30}},
        "background": [0.07, 0.09, 0.15],
        "ambient": [0.3, 0.33, 0.42],
        "lights": [{"sun": {"toward": [-0.5, 0.75, 0.45], "color": [0.9, 0.8, 0.66], "angle": 7}}],
        "effects": ["soft-shadows", "occlusion"],
        "occlusion": {"radius": 1},
        "materials": materials,
        "objects": [create_table(3.4), {
            "shape": {"union": {
                "objects": objects,
                "blend": create_loop_keyframes(json!(0.9 * scale), json!(0.45 * scale)),
            }},
            "position": [0, 1.15, 0],
        }],
    })
}

/// The spheres start evenly spaced on a circle around the cube.
fn create_sphere(index: usize, count: usize, radius: f64) -> Value {
    let (z, x) = (std::f64::consts::TAU * index as f64 / count as f64).sin_cos();
    let y = if index.is_multiple_of(2) { 0.3 } else { -0.25 };
    let path = create_loop_keyframes(json!([1.65 * x, y, 1.65 * z]), json!([0.6 * x, 0.3 - y, 0.6 * z]));
    json!({
        "shape": {"sphere": {"radius": radius}},
        "position": path, "material": SPHERE_MATERIALS[index % SPHERE_MATERIALS.len()],
    })
}

fn create_loop_keyframes(start: Value, end: Value) -> Value {
    json!({"smooth": [[0, start], [DURATION_SECONDS / 2.0, end], [DURATION_SECONDS, start]]})
}
