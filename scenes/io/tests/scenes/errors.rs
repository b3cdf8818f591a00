//! Errors report their location and cause.

use renderbench_io::{LoadOptions, Scene};

use crate::{SPHERE, parse_scene};

fn get_error_message(text: &str) -> String {
    Scene::from_json("test.json", text).unwrap_err().to_string()
}

#[track_caller]
fn assert_rejected(extra_keys: &str, objects: &str, expected: &str) {
    let message = parse_scene(extra_keys, objects).unwrap_err().to_string();
    assert!(message.contains(expected), "{message}");
}

#[test]
fn unknown_key_error_has_a_location_and_a_suggestion() {
    let text = "/* two\nlines */ {\n  \"objects\": [ // ünïcode\n    {\"shape\": {\"sphere\": {\"raduis\": 1}}},\n  ],\n}";
    let expected =
        "test.json:4:37: objects[0].shape.sphere.raduis: unknown key `raduis`; did you mean `radius`?";
    for ending in ["\n", "\r\n", "\r"] {
        assert_eq!(get_error_message(&text.replace('\n', ending)), expected, "{ending:?}");
    }
}

#[test]
fn validation_error_has_the_line_of_the_value() {
    let text = format!("{{\"objects\": [\n{{{SPHERE}}},\n{{{SPHERE},\n\"scale\": [1, 0, 1]\n}}\n]}}");
    assert_eq!(
        get_error_message(&text),
        "test.json:4:10: objects[1].scale: a scale must not be 0 or pass through it"
    );
}

#[test]
fn syntax_error_has_a_line_number() {
    for text in [
        "{\n/* a\nb */\n\"objects\": [} }",
        "{\n\n\n\"lights\": [] \"objects\": []}",
        "{}\n\n\n{}",
        "{\n// a\n\n/ }",
        "{\n\n\n\"a",
    ] {
        assert!(get_error_message(text).starts_with("test.json:4:"), "{}", get_error_message(text));
    }
}

#[test]
fn invalid_shapes_are_rejected() {
    let triangle = r#""vertices": [[0, 0, 0], [1, 0, 0], [0, 1, 0]], "triangles""#;
    for (shape, expected) in [
        (r#""Sphere": {"radius": 1}"#, "unknown name `Sphere`; did you mean `sphere`?"),
        (r#""sphere": {"radius": -1}"#, "sphere.radius: expected a positive number"),
        (r#""sphere": {"radius": "1"}"#, "sphere.radius: expected a number"),
        (r#""sphere": {}"#, "missing key `radius`"),
        (r#""sphere": {"radius": 1}, "material": "red""#, "shape: expected only one key here"),
        (r#""plane": {"size": 1}"#, "unknown key `size`; there are none here"),
        (r#""box": {"size": [1, 1, 1, 1]}"#, "box.size: expected 3 values, not 4"),
        (
            r#""box": {"size": [1, 1, 1], "rounding": 0.6}"#,
            "box.rounding: 0.6 exceeds the shape's inradius of 0.5",
        ),
        (r#""menger": {"size": 1, "level": 2.5}"#, "menger.level: expected an integer from 0 to 10, not 2.5"),
        (r#""mandelbulb": {"power": {"linear": [[1, 2], [0, 3]]}}"#, "each later than the last"),
        (
            r#""mandelbulb": {"power": {"linear": [[0, 2], [1, 1]]}}"#,
            "power.linear[1][1]: expected a power from 2",
        ),
        (r#""union": {"objects": []}"#, "union.objects: expected at least one object"),
        (&format!(r#""mesh": {{{triangle}: [[0, 1, 3]]}}"#), "mesh.triangles[0][2]: there is no vertex 3"),
        (
            &format!(r#""mesh": {{{triangle}: [[0, 1, 2]], "uvs": []}}"#),
            "uvs: expected one for each of the 3 vertices",
        ),
        (
            &format!(
                r#""difference": {{"objects": [{{"shape": {{"mesh": {{{triangle}: [[0, 1, 2]]}}}}}}]}}"#
            ),
            "objects[0]: only primitives",
        ),
        (
            r#""voxels": {"layers": [["r", "rx"]], "palette": {"r": "red"}}"#,
            "layers[0][1]: 'x' at x = 1 is not in the palette",
        ),
        (
            r#""voxels": {"layers": [["r"]], "palette": {"r": "redd"}}"#,
            "palette.r: unknown material `redd`; did you mean `red`?",
        ),
        (
            r#""voxels": {"layers": [["r"]], "palette": {"r": "red", "r": "blue"}}"#,
            "palette: repeated key `r`",
        ),
        (r#""file": {"path": "absent.obj"}"#, "file.path: absent.obj: "),
    ] {
        assert_rejected("", &format!(r#"{{"shape": {{{shape}}}}}"#), expected);
    }
}

#[test]
fn invalid_settings_are_rejected() {
    for (keys, expected) in [
        (
            r#""camera": {"perspective": {"position": [1, 2, 3], "look_at": [1, 2, 3]}}"#,
            "perspective.look_at: `look_at` must differ",
        ),
        (
            r#""camera": {"perspective": {"position": [1, 2, 3], "look_at": [0, 0, 0], "fov": 180}}"#,
            "fov: expected an angle",
        ),
        (r#""lights": [{"sun": {"toward": [0, 0, 0]}}]"#, "lights[0].sun.toward: a direction must not be"),
        (
            r#""effects": ["soft_shadows"]"#,
            "effects[0]: unknown name `soft_shadows`; did you mean `soft-shadows`?",
        ),
        (r#""ambient": [0, -1, 0]"#, "ambient[1]: expected a number from 0"),
        (r#""fog": {"start": 5, "distance": 5}"#, "fog.start: fog must start before"),
        (
            r#""definitions": {"a": {"shape": {"instance": {"of": "a"}}}}"#,
            ": definitions.a.shape.instance.of: the definition `a` includes itself",
        ),
    ] {
        assert_rejected(&format!("{keys},"), "", expected);
    }
    assert!(
        get_error_message(r#"{"materials": {"a": {"reflect": 0.6, "transmit": 0.6}}}"#)
            .contains("add up to more than 1")
    );
}

#[test]
fn invalid_repetitions_are_rejected() {
    let format_repeat =
        |step, count| format!(r#"{{{SPHERE}, "repeat": {{"step": {step}, "count": {count}}}}}"#);
    assert_rejected("", &format_repeat("[0, 0, 0]", "[1, 2, 1]"), "repeat.step[1]: the step 0 is too small");
    assert_rejected("", &format_repeat("[1, 1, 1]", r#"["endless", 1, 1]"#), "needs a render distance");
    assert_rejected("", &format_repeat("[1, 1, 1]", "[4000, 4000, 4000]"), "over the limit");
    assert_rejected(
        r#""fog": {"distance": 1e9},"#,
        &format_repeat("[1, 1, 1]", r#"["endless", 1, "endless"]"#),
        "fog.distance: ",
    );
}

#[test]
fn nesting_has_a_limit() {
    let format_nested = |depth| {
        (1..depth).fold(format!("{{{SPHERE}}}"), |inner, _| {
            format!(r#"{{"shape": {{"union": {{"objects": [{inner}]}}}}}}"#)
        })
    };
    assert!(parse_scene("", &format_nested(24)).is_ok());
    assert_rejected("", &format_nested(25), "nested more than 24 deep");
    assert_rejected("", &format_nested(500), "nested more than 24 deep");
}

#[test]
fn shape_count_is_checked_before_flattening() {
    let format_definition = |depth: u32| {
        let instances = format!(r#"{{"shape": {{"instance": {{"of": "{}"}}}}}},"#, depth - 1).repeat(100);
        format!(r#""{depth}": {{"shape": {{"group": {{"objects": [{instances}]}}}}}},"#)
    };
    let definitions = format!(
        r#""definitions": {{"0": {{{SPHERE}}}, {}}},"#,
        String::from_iter((1..9).map(format_definition))
    );
    assert_rejected(&definitions, "", "definitions.4: 100000000 shapes are over the limit");
}

#[test]
fn unknown_builtin_error_has_a_suggestion() {
    assert!(
        Scene::load("shaeps", &LoadOptions::default())
            .unwrap_err()
            .to_string()
            .ends_with("did you mean `shapes`?")
    );
}

#[test]
fn concatenated_scale_out_of_range_is_rejected() {
    let wrap_scaled = |inner: String| {
        format!(r#"{{"shape": {{"intersection": {{"objects": [{inner}]}}}}, "scale": 1e-11}}"#)
    };
    assert_rejected(
        "",
        &wrap_scaled(wrap_scaled(wrap_scaled(format!("{{{SPHERE}}}")))),
        "nested scales multiply",
    );
}
