//! Variants of a generated scene that has a perspective camera.

use glam::DVec3;
use serde_json::{Value, json};

/// Replaces the camera with an orthographic one that has the same view direction.
pub fn with_orthographic_camera(mut scene: Value) -> Value {
    let camera = scene["camera"]["perspective"].take();
    let [camera_position, target] = ["position", "look_at"].map(|key| parse_point(&camera[key]));
    let position = (target + (camera_position - target) * 3.0).to_array();
    let height = 0.8 * camera_position.distance(target);
    scene["camera"] =
        json!({"orthographic": {"position": position, "look_at": camera["look_at"], "height": height}});
    scene
}

/// Replaces the lights with two point lights above the camera, one on each side of it.
pub fn with_point_lights(mut scene: Value) -> Value {
    let camera_position = parse_point(&scene["camera"]["perspective"]["position"]);
    let create_light = |angle: f64, color_at_origin: [f64; 3]| {
        let position = camera_position.rotate_y(angle) * DVec3::new(0.7, 1.5, 0.7);
        let color = DVec3::from(color_at_origin) * position.length_squared();
        json!({"point": {"position": position.to_array(), "color": color.to_array()}})
    };
    scene["lights"] = json!([create_light(1.0, [0.6, 0.5, 0.35]), create_light(-0.8, [0.25, 0.3, 0.45])]);
    scene
}

/// Sets the specular reflectance and transmittance of `material`.
pub fn with_specular(mut scene: Value, material: &str, reflect: f64, transmit: f64) -> Value {
    scene["materials"][material]["reflect"] = reflect.into();
    scene["materials"][material]["transmit"] = transmit.into();
    scene
}

fn parse_point(coordinates: &Value) -> DVec3 {
    [0, 1, 2].map(|axis| coordinates[axis].as_f64().expect("generated cameras are not animated")).into()
}
