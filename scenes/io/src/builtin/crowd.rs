//! Thousands of toy figures around an obelisk: many small primitives, few of them near any one ray.

use serde_json::{Map, Value, json};

use super::common::{
    PALETTE, create_diffuse_materials, create_orbit_keyframes, create_table, sample_vogel_spiral,
};
use super::generator::Generator;

const SPACING: f64 = 0.72;
/// The number of innermost spiral points that the obelisk occupies.
const RESERVED_POINT_COUNT: usize = 30;
const HEAD_MATERIALS: [(&str, [f64; 3]); 3] =
    [("birch", [0.88, 0.66, 0.46]), ("oak", [0.58, 0.33, 0.16]), ("walnut", [0.26, 0.13, 0.06])];

pub fn generate(generator: &mut Generator) -> Value {
    let end_index = RESERVED_POINT_COUNT + (1500.0 * generator.complexity).ceil() as usize;
    let radius = SPACING * (end_index as f64).sqrt() + 1.0;
    let mut objects = vec![
        create_table(radius),
        json!({
            "shape": {"cylinder": {"radius": 2.2, "height": 0.8}}, "position": [0, 0.3, 0],
            "material": "ivory",
        }),
        json!({"shape": {"cone": {"radius": 1, "height": 6}}, "position": [0, 3.6, 0], "material": "ivory"}),
        json!({"shape": {"sphere": {"radius": 0.6}}, "position": [0, 6.4, 0], "material": "amber"}),
    ];
    let definitions = Map::from_iter((0..2 * HEAD_MATERIALS.len()).map(define_figure));
    let definition_names = Vec::from_iter(definitions.keys());
    objects.extend((RESERVED_POINT_COUNT..end_index).map(|index| {
        create_instance(sample_vogel_spiral(index, SPACING, 0.0), &definition_names, generator)
    }));
    let materials =
        create_diffuse_materials(&[&PALETTE[..], &HEAD_MATERIALS, &[("table", [0.55, 0.53, 0.5])]].concat());
    json!({
        "camera": {"perspective": {
            "position": create_orbit_keyframes(radius + 4.0, 0.4 * radius + 2.0, 0.0, 20.0),
            "look_at": [0, -1.5, 0],
            "fov": 36,
        }},
        "background": [0.05, 0.07, 0.12],
        "ambient": [0.26, 0.28, 0.36],
        "lights": [{"sun": {"toward": [-0.55, 0.7, 0.45], "color": [1, 0.9, 0.74]}}],
        "occlusion": {"radius": 1},
        "materials": materials,
        "definitions": definitions,
        "objects": objects,
    })
}

/// Returns the name and definition of a figure. Its body inherits the material of each instance.
fn define_figure(variant: usize) -> (String, Value) {
    let bodies = [
        json!({"cone": {"radius": 0.4, "height": 1.3}}),
        json!({"capsule": {"radius": 0.28, "height": 0.6}}),
    ];
    let parts = json!([
        {"shape": bodies[variant / HEAD_MATERIALS.len()], "position": [0, 0.55, 0]},
        {
            "shape": {"sphere": {"radius": 0.23}}, "position": [0, 1.27, 0],
            "material": HEAD_MATERIALS[variant % HEAD_MATERIALS.len()].0,
        },
    ]);
    (format!("doll {variant}"), json!({"shape": {"group": {"objects": parts}}}))
}

/// Creates a jittered instance. Its material depends on its polar coordinates, which forms spiral arms.
fn create_instance([x, z]: [f64; 2], definition_names: &[&String], generator: &mut Generator) -> Value {
    let phase =
        x.atan2(z) / std::f64::consts::TAU + 1.0 + 0.02 * x.hypot(z) + generator.sample_range(0.0, 0.04);
    let material = PALETTE[(phase * PALETTE.len() as f64) as usize % PALETTE.len()].0;
    let position = [x + generator.sample_range(-0.15, 0.15), 0.0, z + generator.sample_range(-0.15, 0.15)];
    json!({
        "shape": {"instance": {"of": generator.choose(definition_names)}}, "material": material,
        "scale": generator.sample_range(0.8, 1.15), "position": position,
    })
}
