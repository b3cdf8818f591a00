//! A flight along a street at sunset, through one infinitely repeated district.

use serde_json::{Value, json};

use super::common::create_diffuse_materials;
use super::generator::Generator;

/// The distance between parallel streets. A window is one unit wide.
const LOT_SIZE: f64 = 14.0;
const LOTS_PER_SIDE: u32 = 5;
/// The material name, wall colour and window colour of each facade.
const FACADES: [(&str, [f64; 3], [f64; 3]); 4] = [
    ("limestone", [0.8, 0.72, 0.58], [0.1, 0.14, 0.2]),
    ("brick", [0.6, 0.22, 0.13], [0.07, 0.08, 0.12]),
    ("steel", [0.5, 0.58, 0.66], [0.08, 0.25, 0.42]),
    ("concrete", [0.62, 0.6, 0.58], [0.12, 0.2, 0.24]),
];

pub fn generate(generator: &mut Generator) -> Value {
    // The number of visible towers is proportional to the square of the fog distance.
    let fog_distance = f64::from(generator.scale_side_length(170, 80));
    let period = LOT_SIZE * f64::from(LOTS_PER_SIDE);
    let lots = (0..LOTS_PER_SIDE * LOTS_PER_SIDE).map(|index| {
        let position =
            [LOT_SIZE * f64::from(index % LOTS_PER_SIDE), 0.0, LOT_SIZE * f64::from(index / LOTS_PER_SIDE)];
        let objects = if generator.sample_range(0.0, 1.0) < 0.15 {
            create_park(generator)
        } else {
            create_tower(generator)
        };
        json!({"shape": {"group": {"objects": objects}}, "position": position})
    });
    let district = json!({
        "shape": {"group": {"objects": Vec::from_iter(lots)}},
        "repeat": {"step": [period, 0, period], "count": ["endless", 1, "endless"]},
    });
    // The camera moves by one period, so the animation loops.
    let create_keyframes = |[x, y, z]: [f64; 3]| json!({"linear": [[0, [x, y, z]], [8, [x, y, z - period]]]});
    json!({
        "camera": {"perspective": {
            "position": create_keyframes([7.0, 33.0, 0.0]),
            "look_at": create_keyframes([-9.0, 17.0, -40.0]), "fov": 48,
        }},
        "background": [0.86, 0.62, 0.46],
        "ambient": [0.24, 0.27, 0.42],
        "lights": [{"sun": {"toward": [0.75, 0.55, 0.35], "color": [1.35, 0.98, 0.62]}}],
        "fog": {"start": 0.25 * fog_distance, "distance": fog_distance},
        "occlusion": {"radius": 6},
        "materials": create_materials(),
        "objects": [{"shape": {"plane": {}}, "material": "asphalt"}, district],
    })
}

fn create_materials() -> Value {
    let mut materials = create_diffuse_materials(&[
        ("asphalt", [0.09, 0.09, 0.1]),
        ("paving", [0.5, 0.48, 0.45]),
        ("roof", [0.42, 0.4, 0.4]),
        ("lawn", [0.2, 0.42, 0.1]),
        ("leaves", [0.07, 0.27, 0.07]),
    ]);
    for (name, wall_color, window_color) in FACADES {
        let rows = ["####", "#oo#", "#oo#", "####"];
        materials[name] =
            json!({"texture": {"pixels": {"rows": rows, "palette": {"#": wall_color, "o": window_color}}}});
    }
    materials
}

/// Creates a box with its bottom 0.02 below y = `base`, which avoids coplanar faces.
fn create_box([width, depth]: [f64; 2], base: f64, height: f64, material: &str) -> Value {
    json!({
        "shape": {"box": {"size": [width, height, depth]}},
        "position": [0, base + height / 2.0 - 0.02, 0], "material": material,
    })
}

/// Creates tiers of decreasing footprint. Side lengths are even, so edges align with the window texture.
fn create_tower(generator: &mut Generator) -> Vec<Value> {
    let facade = generator.choose(&FACADES).0;
    let mut objects = vec![create_box([10.0; 2], 0.0, 0.3, "paving")];
    let mut footprint = generator.choose(&[[8.0, 8.0], [8.0, 6.0], [6.0, 8.0]]);
    let mut base = 0.2;
    for _ in 0..generator.choose(&[1, 1, 2, 2, 3]) {
        let height = generator.choose(&[4.0, 6.0, 8.0, 10.0]);
        objects.push(create_box(footprint, base, height, facade));
        objects.push(create_box(footprint.map(|side| side + 0.3), base + height - 0.1, 0.3, "roof"));
        footprint = footprint.map(|side| side - 2.0);
        base = base + height + 0.1;
    }
    objects.push(create_box([1.2; 2], base, 1.0, "paving"));
    objects
}

fn create_park(generator: &mut Generator) -> Vec<Value> {
    let create_tree = |[x, z]: [f64; 2]| {
        let height = generator.sample_range(2.5, 4.5);
        let position = [
            x + generator.sample_range(-1.0, 1.0),
            height / 2.0 + 0.1,
            z + generator.sample_range(-1.0, 1.0),
        ];
        json!({
            "shape": {"cone": {"radius": 1.2, "height": height}}, "position": position, "material": "leaves",
        })
    };
    let trees = [[-2.5, -2.5], [2.5, -2.5], [-2.5, 2.5], [2.5, 2.5]].map(create_tree);
    trees.into_iter().chain([create_box([10.0; 2], 0.0, 0.3, "lawn")]).collect()
}
