//! Fingerprints of the first release. Stored results identify a scene by them, so they must never change.

use renderbench_io::Scene;

const CAMERA: &str = r#""camera": {"perspective": {"position": [1, 2, 9], "look_at": [0, 0.5, 0]}}"#;

#[track_caller]
fn assert_fingerprint(keys: &str, expected: &str) {
    assert_eq!(Scene::from_json("test", &format!("{{{keys}}}")).unwrap().fingerprint(), expected, "{keys}");
}

#[test]
fn camera_encoding_is_stable() {
    for (keys, expected) in [
        (
            r#""camera": {"perspective": {"position": [1, 2, 9], "look_at": [0, 0.5, 0], "fov": 30}}, "lights": []"#,
            "57d67e1df838d505",
        ),
        (
            r#""camera": {"orthographic": {"position": [1, 2, 9], "look_at": [0, 0.5, 0], "height": 4}}"#,
            "77d09807001bc8a2",
        ),
        (r#""camera": {"isometric": {"look_at": [1e-7, -0.0, 2], "cells_across": 9}}"#, "ce19ff5add023b3a"),
    ] {
        assert_fingerprint(keys, expected);
    }
}

#[test]
fn light_fog_primitive_and_instance_grid_encoding_is_stable() {
    for (keys, expected) in [
        (r#""lights": [{"sun": {"toward": [1, 2, 3], "angle": 0}}]"#, "5958638f457f4223"),
        (
            r#""lights": [{"point": {"position": [1, 2, 3]}}, {"point": {"position": [0, 4, 0], "falloff": false}}]"#,
            "5e93260bfe9f7d6a",
        ),
        (r#""fog": {"start": 2, "distance": 30}, "effects": []"#, "618adc1a24770147"),
        (r#""objects": [{"shape": {"plane": {}}}]"#, "21e6254acdb8a38d"),
        (r#""objects": [{"shape": {"sphere": {"radius": 1e-5}}}]"#, "0344c36420b45f5b"),
        (r#""objects": [{"shape": {"box": {"size": [1, 2, 3], "rounding": 0.25}}}]"#, "7894d5e3442a8a22"),
        (r#""objects": [{"shape": {"cylinder": {"radius": 1, "height": 3}}}]"#, "86676ea683e708bb"),
        (r#""objects": [{"shape": {"cone": {"radius": 1, "height": 3}}}]"#, "a91c074fbff88e5f"),
        (r#""objects": [{"shape": {"capsule": {"radius": 1, "height": 3}}}]"#, "78b94cdf9255ccd1"),
        (r#""objects": [{"shape": {"torus": {"major": 2, "minor": 0.5}}}]"#, "5737c365895c99da"),
        (r#""objects": [{"shape": {"octahedron": {"radius": 1}}}]"#, "db30355a14db8a9e"),
        (r#""objects": [{"shape": {"menger": {"size": 3, "level": 2}}}]"#, "8f5c889af74ce776"),
        (r#""objects": [{"shape": {"mandelbulb": {"power": 2, "iterations": 5}}}]"#, "fc5b3bec54b5e083"),
        (
            r#""objects": [{"shape": {"sphere": {"radius": 1}}, "repeat": {"step": [3, 0, 4], "count": [2, 1, 3]}}]"#,
            "783935bf1f977869",
        ),
    ] {
        assert_fingerprint(&format!("{CAMERA}, {keys}"), expected);
    }
}

#[test]
fn csg_encoding_is_stable() {
    let sphere = r#""shape": {"sphere": {"radius": 1}}"#;
    let operands =
        format!(r#"{{"objects": [{{{sphere}}}, {{{sphere}, "position": [1, 0, 0]}}], "blend": 0.5}}"#);
    for (operator, expected) in [
        ("union", "b7e48ea722e942f8"),
        ("intersection", "69f2f4b6a3bd62ce"),
        ("difference", "a1843e11c996b837"),
    ] {
        let objects = format!(r#""objects": [{{"shape": {{"{operator}": {operands}}}}}]"#);
        assert_fingerprint(&format!("{CAMERA}, {objects}"), expected);
    }
}
