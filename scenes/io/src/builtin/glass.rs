//! A large glass sphere among marbles of glass, chrome and clay, on a reflective checkerboard.

use serde_json::{Value, json};

use super::common::{
    PALETTE, create_diffuse_materials, create_orbit_keyframes, create_table, sample_vogel_spiral,
};
use super::generator::Generator;

const SPACING: f64 = 0.78;
/// The number of innermost spiral points that the large sphere occupies.
const RESERVED_POINT_COUNT: usize = 4;

pub fn generate(generator: &mut Generator) -> Value {
    let end_index = RESERVED_POINT_COUNT + (24.0 * generator.complexity).ceil() as usize;
    let radius = (SPACING * (end_index as f64).sqrt() + 0.9).max(4.5);
    let center_sphere =
        json!({"shape": {"sphere": {"radius": 1.25}}, "position": [0, 1.26, 0], "material": "glass"});
    let mut objects = vec![create_table(radius), center_sphere];
    objects.extend((RESERVED_POINT_COUNT..end_index).map(|index| create_object(index, generator)));
    let mut materials = create_diffuse_materials(&PALETTE);
    materials["glass"] = json!({"color": [0.7, 0.95, 1], "reflect": 0.08, "transmit": 0.87});
    materials["ruby"] = json!({"color": [1.4, 0.05, 0.1], "reflect": 0.08, "transmit": 0.55});
    materials["chrome"] = json!({"color": [0.9, 0.9, 0.9], "reflect": 0.85});
    materials["table"] = json!({
        "texture": {"checker": {"colors": [[0.9, 0.86, 0.76], [0.1, 0.13, 0.18]], "size": 1.5}},
        "reflect": 0.18,
    });
    json!({
        "camera": {"perspective": {
            "position": create_orbit_keyframes(1.8 * radius, 0.8 * radius, 52.0, 10.0),
            "look_at": [0, 0.2, 0], "fov": 32,
        }},
        "background": [0.14, 0.24, 0.42],
        "ambient": [0.42, 0.44, 0.5],
        "lights": [{"sun": {"toward": [-0.45, 0.8, 0.45], "color": [0.8, 0.74, 0.62]}}],
        "effects": ["shadows", "reflections"],
        "materials": materials,
        "objects": objects,
    })
}

/// Each object is 0.01 above the table, so that the table does not intersect the glass.
fn create_object(index: usize, generator: &mut Generator) -> Value {
    let scale = generator.sample_range(0.36, 0.54);
    let (diffuse_material, _) = PALETTE[index % PALETTE.len()];
    let sphere = json!({"sphere": {"radius": 1}});
    let (shape, material, center_height) = match index % 7 {
        0 | 4 => (sphere, "glass", 1.0),
        1 => (json!({"cone": {"radius": 0.85, "height": 2.6}}), diffuse_material, 1.3),
        2 => (sphere, "chrome", 1.0),
        3 => (json!({"octahedron": {"radius": 1.15}}), "ruby", 1.15),
        _ => (sphere, diffuse_material, 1.0),
    };
    let [x, z] = sample_vogel_spiral(index, SPACING, 0.0);
    json!({
        "shape": shape, "material": material, "scale": scale,
        "rotate": [0, generator.sample_range(0.0, 90.0), 0], "position": [x, center_height * scale + 0.01, z],
    })
}
