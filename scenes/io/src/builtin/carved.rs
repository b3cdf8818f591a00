//! CSG objects built by intersection and difference. Each cut face has the material of the subtracted
//! operand.

use serde_json::{Value, json};

use super::common::{
    PALETTE, create_diffuse_materials, create_orbit_keyframes, create_table, sample_vogel_spiral,
};
use super::generator::Generator;

const SPACING: f64 = 1.6;

/// The name and constructor of a CSG object that is about two units wide, with its base at y = -1.
type Definition = (&'static str, fn() -> Value);

const DEFINITIONS: [Definition; 5] = [
    ("pierced cube", create_pierced_cube),
    ("cutaway", create_cutaway),
    ("die", create_die),
    ("cog", create_gear),
    ("rook", create_rook),
];

pub fn generate(generator: &mut Generator) -> Value {
    let count = (5.0 * generator.complexity).ceil() as usize;
    let radius = SPACING * (count as f64).sqrt() + 1.3;
    let instances = (0..count).map(|index| {
        let [x, z] = sample_vogel_spiral(index, SPACING, 0.0);
        let (name, _) = DEFINITIONS[index % DEFINITIONS.len()];
        let angle = generator.sample_range(-35.0, -5.0);
        json!({"shape": {"instance": {"of": name}}, "rotate": [0, angle, 0], "position": [x, 0.99, z]})
    });
    let mut materials = create_diffuse_materials(&PALETTE);
    materials["table"] = json!({"color": [0.3, 0.33, 0.38]});
    json!({
        "camera": {"perspective": {
            "position": create_orbit_keyframes(1.75 * radius, 1.25 * radius, 0.0, 10.0),
            "look_at": [0, 0.7, 0], "fov": 32,
        }},
        "background": [0.03, 0.04, 0.065],
        "ambient": [0.22, 0.23, 0.28],
        "lights": [
            {"sun": {"toward": [-0.45, 0.75, 0.55], "color": [0.9, 0.82, 0.7]}},
            {"sun": {"toward": [0.8, 0.45, 0.2], "color": [0.16, 0.2, 0.3]}},
        ],
        "materials": materials,
        "definitions": Value::from_iter(DEFINITIONS.map(|(name, create)| (name, create()))),
        "objects": Vec::from_iter(instances.chain([create_table(radius)])),
    })
}

fn create_difference(minuend: Value, operands: impl IntoIterator<Item = Value>) -> Value {
    json!({"shape": {"difference": {"objects": Vec::from_iter([minuend].into_iter().chain(operands))}}})
}

fn create_sphere(radius: f64, material: &str) -> Value {
    json!({"shape": {"sphere": {"radius": radius}}, "material": material})
}

fn create_box(size: [f64; 3], material: &str) -> Value {
    json!({"shape": {"box": {"size": size}}, "material": material})
}

fn create_cylinder(radius: f64, height: f64, material: &str) -> Value {
    json!({"shape": {"cylinder": {"radius": radius, "height": height}}, "material": material})
}

fn with_property(mut object: Value, key: &str, value: [f64; 3]) -> Value {
    object[key] = json!(value);
    object
}

/// Returns `count` copies of `operand` on a circle around the Y axis, each rotated to face outward.
fn create_radial_array(
    count: u32,
    distance: f64,
    height: f64,
    operand: Value,
) -> impl Iterator<Item = Value> {
    (0..count).map(move |index| {
        let angle = 360.0 * f64::from(index) / f64::from(count);
        let (x, z) = angle.to_radians().sin_cos();
        with_property(
            with_property(operand.clone(), "rotate", [0.0, angle, 0.0]),
            "position",
            [x * distance, height, z * distance],
        )
    })
}

/// The intersection of a cube and a sphere of `radius`.
fn create_trimmed_cube(radius: f64, face_material: &str, corner_material: &str) -> Value {
    json!({"shape": {"intersection": {"objects": [create_box([2.0; 3], face_material), create_sphere(radius, corner_material)]}}})
}

fn create_pierced_cube() -> Value {
    let rotations = [[0.0; 3], [90.0, 0.0, 0.0], [0.0, 0.0, 90.0]];
    create_difference(
        create_trimmed_cube(1.32, "coral", "cobalt"),
        rotations.map(|angle| with_property(create_cylinder(0.58, 3.0, "amber"), "rotate", angle)),
    )
}

/// A spherical shell with one octant removed, around a solid core.
fn create_cutaway() -> Value {
    let octant = with_property(create_box([2.0; 3], "ivory"), "position", [0.9; 3]);
    let shell = create_difference(create_sphere(1.0, "teal"), [create_sphere(0.8, "amber"), octant]);
    json!({"shape": {"group": {"objects": [shell, create_sphere(0.5, "coral")]}}})
}

fn create_die() -> Value {
    // The pips of the faces 1 to 6, by their index in a 3x3 grid. Opposite faces sum to 7.
    const FACES: [&[u8]; 6] =
        [&[4], &[0, 8], &[0, 4, 8], &[0, 2, 6, 8], &[0, 2, 4, 6, 8], &[0, 2, 3, 5, 6, 8]];
    let pips = FACES.iter().enumerate().flat_map(|(face, indices)| {
        indices.iter().map(move |index| {
            let [u, v] = [index % 3, index / 3].map(|step| 0.48 * (f64::from(step) - 1.0));
            let mut position = [if face < 3 { -1.08 } else { 1.08 }, u, v];
            position.rotate_right(face.min(5 - face));
            with_property(create_sphere(0.2, "plum"), "position", position)
        })
    });
    let object = with_property(
        create_difference(create_trimmed_cube(1.45, "ivory", "ivory"), pips),
        "scale",
        [0.75; 3],
    );
    with_property(object, "position", [0.0, -0.25, 0.0])
}

fn create_gear() -> Value {
    let teeth = create_radial_array(12, 1.12, 0.0, create_cylinder(0.19, 1.0, "amber"));
    let holes = create_radial_array(5, 0.57, 0.0, create_cylinder(0.2, 1.0, "coral"))
        .chain([create_box([0.3, 1.0, 0.3], "coral")]);
    with_property(
        create_difference(create_cylinder(1.15, 0.4, "amber"), teeth.chain(holes)),
        "position",
        [0.0, -0.8, 0.0],
    )
}

/// A solid of revolution: a cylinder minus a torus, with crenellations.
fn create_rook() -> Value {
    let waist = json!({
        "shape": {"torus": {"major": 1.2, "minor": 0.75}}, "position": [0, -0.12, 0], "material": "cobalt",
    });
    let recess = with_property(create_cylinder(0.5, 0.6, "ivory"), "position", [0.0, 1.0, 0.0]);
    create_difference(
        create_cylinder(0.72, 2.0, "cobalt"),
        create_radial_array(6, 0.6, 1.0, create_box([0.26, 0.5, 0.5], "ivory")).chain([waist, recess]),
    )
}
