//! Every primitive, arranged in a spiral on a cylindrical table.

use serde_json::{Value, json};

use super::common::{
    PALETTE, create_diffuse_materials, create_orbit_keyframes, create_table, sample_vogel_spiral,
};
use super::generator::Generator;

const SPACING: f64 = 1.05;

pub fn generate(generator: &mut Generator) -> Value {
    let count = (21.0 * generator.complexity).ceil() as usize;
    let radius = SPACING * (count as f64).sqrt() + 1.0;
    let start_angle = generator.sample_range(0.0, 6.3);
    let first_material = generator.choose(&[0, 1, 2, 3, 4, 5]);
    let mut objects = vec![create_table(radius)];
    for index in 0..count {
        let (mut object, center_height) = create_primitive(index, generator);
        let [x, z] = sample_vogel_spiral(index, SPACING, start_angle);
        // Lowered by 0.01, so that no face is coplanar with the table.
        object["position"] = json!([x, center_height - 0.01, z]);
        object["material"] = json!(PALETTE[(first_material + index) % PALETTE.len()].0);
        objects.push(object);
    }
    let mut materials = create_diffuse_materials(&PALETTE);
    materials["table"] = json!({"color": [0.62, 0.6, 0.56]});
    json!({
        "camera": {"perspective": {
            "position": create_orbit_keyframes(1.85 * radius, 1.05 * radius, 0.0, 8.0),
            "look_at": [0, -0.08 * radius, 0], "fov": 34,
        }},
        "background": [0.05, 0.07, 0.12],
        "ambient": [0.24, 0.26, 0.33],
        "lights": [{"sun": {"toward": [-0.55, 0.75, 0.4], "color": [0.95, 0.87, 0.74]}}],
        "occlusion": {"radius": 1},
        "materials": materials,
        "objects": objects,
    })
}

/// Returns primitive `index`, and the height of its centre when it rests on y = 0.
fn create_primitive(index: usize, generator: &mut Generator) -> (Value, f64) {
    let scale = generator.sample_range(0.85, 1.1);
    let yaw = generator.sample_range(0.0, 360.0);
    let (shape, pitch, center_height) = match index % 7 {
        0 => (json!({"sphere": {"radius": 0.68}}), 0, 0.68),
        1 => (json!({"cone": {"radius": 0.6, "height": 1.7}}), 0, 0.85),
        2 => (json!({"box": {"size": [0.95, 0.95, 0.95]}}), 0, 0.475),
        3 => (json!({"torus": {"major": 0.52, "minor": 0.2}}), 90, 0.72),
        4 => (json!({"cylinder": {"radius": 0.45, "height": 1.2}}), 0, 0.6),
        5 => (json!({"octahedron": {"radius": 0.72}}), 0, 0.72),
        _ => (json!({"capsule": {"radius": 0.32, "height": 0.8}}), 90, 0.32),
    };
    (json!({"shape": shape, "scale": scale, "rotate": [pitch, yaw, 0]}), center_height * scale)
}
