//! Bare models, included files and starter scenes.

use std::fs;

use glam::DVec3;
use renderbench_io::{LoadOptions, Scene, Up, generate_starter_scene, schema};
use renderbench_model::Geometry;

use crate::{SPHERE, TRIANGLE, create_directory, load_file};

fn format_include(path: &str, extra_keys: &str) -> String {
    format!(
        r#"{{"materials": {{"red": {{"color": [1, 0, 0]}}}}, "objects": [{{"shape": {{"file": {{"path": "{path}"}}}} {extra_keys}}}]}}"#
    )
}

#[test]
fn material_override_removes_vertex_colors() {
    let model = "v 0 0 0 0 1 0\nv 1 0 0 0 1 0\nv 0 1 0 0 1 0\nf 1 2 3\n";
    let files = create_directory(&[
        ("green.obj", model),
        ("scene.json", &format_include("green.obj", r#", "material": "red""#)),
    ]);
    let world = load_file(&files, "scene.json", &LoadOptions::default()).unwrap().world(0.0);
    let part = &world.parts()[0];
    assert_eq!(world.materials()[part.materials[0] as usize].color, DVec3::X);
    assert!(matches!(&part.geometry, Geometry::Mesh(mesh) if mesh.colors.is_empty()));
}

#[test]
fn a_scene_can_include_another_but_not_itself() {
    let files = create_directory(&[
        ("ball.json", &format!(r#"{{"objects": [{{{SPHERE}}}]}}"#)),
        ("outer.json", &format_include("ball.json", r#", "scale": 2"#)),
        ("a.json", &format_include("b.json", "")),
        ("b.json", &format_include("./a.json", "")),
    ]);
    let outer = load_file(&files, "outer.json", &LoadOptions::default()).unwrap();
    assert_eq!((&*outer.name, outer.world(0.0).bounds().max), ("outer", DVec3::splat(2.0)));
    let error = load_file(&files, "a.json", &LoadOptions::default()).unwrap_err().to_string();
    assert!(error.ends_with("a.json includes itself"), "{error}");
}

#[test]
fn up_rotates_a_bare_model_and_keeps_its_statistics() {
    let files = create_directory(&[("model.obj", TRIANGLE)]);
    let original = load_file(&files, "model.obj", &LoadOptions::default()).unwrap();
    let rotated =
        load_file(&files, "model.obj", &LoadOptions { up: Some(Up::Z), ..LoadOptions::default() }).unwrap();
    assert_eq!(rotated.world(0.0).bounds().max, DVec3::new(1.0, 3.0, 0.0));
    assert_eq!(rotated.inspect(), original.inspect());
    assert_eq!((original.inspect().triangles, original.inspect().area), (Some(1), Some(45f64.sqrt() / 2.0)));
    assert_ne!(rotated.fingerprint(), original.fingerprint());
}

#[test]
fn ignored_options_produce_warnings() {
    let files =
        create_directory(&[("model.obj", TRIANGLE), ("scene.json", &format_include("model.obj", ""))]);
    let options = LoadOptions { up: Some(Up::Z), seed: 2, complexity: 0.5, camera: None };
    let list_warned_flags = |scene: Scene| {
        Vec::from_iter(scene.warnings.iter().map(|warning| warning.split('`').nth(1).unwrap().to_owned()))
    };
    assert_eq!(list_warned_flags(Scene::load("shapes", &options).unwrap()), ["--up"]);
    assert_eq!(
        list_warned_flags(load_file(&files, "model.obj", &options).unwrap()),
        ["--seed", "--complexity"]
    );
    assert_eq!(
        list_warned_flags(load_file(&files, "scene.json", &options).unwrap()),
        ["--up", "--seed", "--complexity"]
    );
    assert_eq!(list_warned_flags(load_file(&files, "scene.json", &LoadOptions::default()).unwrap()), [""; 0]);
}

#[test]
fn the_fingerprint_follows_content_and_not_names_or_comments() {
    let text = format_include("model.obj", "");
    let files =
        create_directory(&[("model.obj", TRIANGLE), ("a.json", &text), ("b.json", &format!("// b\n{text}"))]);
    let compute_fingerprint = |name| load_file(&files, name, &LoadOptions::default()).unwrap().fingerprint();
    let before = compute_fingerprint("a.json");
    assert_eq!(compute_fingerprint("b.json"), before);
    fs::write(files.path().join("model.obj"), TRIANGLE.replace("f 1 2 3", "f 1 3 2")).unwrap();
    assert_ne!(compute_fingerprint("a.json"), before);
}

#[test]
fn starter_scene_matches_the_bare_model() {
    let (models, scenes) = (create_directory(&[("it's #1.obj", TRIANGLE)]), create_directory(&[]));
    for up in [Up::X, Up::Y, Up::Z, Up::MinusX, Up::MinusY, Up::MinusZ] {
        let options = LoadOptions { up: Some(up), ..LoadOptions::default() };
        let text =
            generate_starter_scene(&models.path().join("it's #1.obj"), scenes.path(), &options).unwrap();
        fs::write(scenes.path().join("scene.json"), &text).unwrap();
        let bare = load_file(&models, "it's #1.obj", &options).unwrap();
        let generated = load_file(&scenes, "scene.json", &LoadOptions::default()).unwrap();
        assert_eq!(generated.world(0.0).parts()[0].transform, bare.world(0.0).parts()[0].transform);
        assert!(
            crate::framing::create_projection(&generated, 0.0)
                .position
                .abs_diff_eq(crate::framing::create_projection(&bare, 0.0).position, 1e-4)
        );

        let uncommented =
            text.replace("// \"material\"", "\"material\"").replace("// {\"shape\"", "{\"shape\"");
        fs::write(scenes.path().join("scene.json"), uncommented).unwrap();
        assert_eq!(
            load_file(&scenes, "scene.json", &LoadOptions::default()).unwrap().world(0.0).parts().len(),
            2
        );
    }
}

#[test]
fn a_starter_file_needs_a_model() {
    let error = generate_starter_scene("shapes".as_ref(), "".as_ref(), &LoadOptions::default())
        .unwrap_err()
        .to_string();
    assert!(error.contains("around a model") && error.contains("gltf"), "{error}");
}

const MANUAL: &str = include_str!("../../../../docs/scenes.md");

#[test]
fn the_manual_names_every_key_of_the_schema() {
    fn collect_keys(schema: &serde_json::Value, key_names: &mut Vec<String>) {
        key_names.extend(schema["properties"].as_object().into_iter().flat_map(|keys| keys.keys().cloned()));
        let children = schema.as_object().into_iter().flat_map(|map| map.values());
        children
            .chain(schema.as_array().into_iter().flatten())
            .for_each(|value| collect_keys(value, key_names));
    }
    let mut key_names = Vec::new();
    collect_keys(&serde_json::from_str(schema()).unwrap(), &mut key_names);
    assert!(key_names.iter().any(|key| key == "cells_across"));
    key_names.retain(|key| !MANUAL.contains(&format!("`{key}`")));
    assert_eq!(key_names, [""; 0]);
}
