//! Materials, objects and camera paths that several built-in scenes use.

use serde_json::{Value, json};

/// Material names and their colours.
pub const PALETTE: [(&str, [f64; 3]); 6] = [
    ("coral", [0.9, 0.2, 0.12]),
    ("amber", [0.95, 0.55, 0.08]),
    ("teal", [0.04, 0.5, 0.46]),
    ("ivory", [0.9, 0.86, 0.74]),
    ("cobalt", [0.08, 0.22, 0.75]),
    ("plum", [0.45, 0.12, 0.45]),
];

/// Creates a `materials` object from names and albedos.
pub fn create_diffuse_materials(colors: &[(&str, [f64; 3])]) -> Value {
    colors.iter().map(|&(name, color)| (name, json!({"color": color}))).collect()
}

/// Creates a cylindrical table with its top at y = 0, in the material `table`.
pub fn create_table(radius: f64) -> Value {
    json!({
        "shape": {"cylinder": {"radius": radius, "height": 0.4}}, "position": [0, -0.2, 0],
        "material": "table",
    })
}

/// Returns the (x, z) of point `index` of Vogel's spiral, rotated by `start_angle` radians from +Z.
/// The first n points are within `spacing` × √n of the origin.
pub fn sample_vogel_spiral(index: usize, spacing: f64, start_angle: f64) -> [f64; 2] {
    /// π(3 - √5) radians.
    const GOLDEN_ANGLE: f64 = 2.399_963_229_728_653;
    let (x, z) = (start_angle + index as f64 * GOLDEN_ANGLE).sin_cos();
    [x, z].map(|component| component * (spacing * (index as f64 + 0.5).sqrt()))
}

/// Creates position keyframes for one orbit of the Y axis in `duration` seconds, from `azimuth` degrees off
/// +Z.
pub fn create_orbit_keyframes(radius: f64, height: f64, azimuth: f64, duration: f64) -> Value {
    let create_keyframe = |step: u32| {
        let (x, z) = (azimuth + f64::from(step % 16) * 22.5).to_radians().sin_cos();
        json!([duration * f64::from(step) / 16.0, [x * radius, height, z * radius]])
    };
    json!({"smooth": Vec::from_iter((0..=16).map(create_keyframe))})
}
