//! Tests of the public API: scenes loaded from text, from files and by name.

mod builtins;
mod errors;
mod extent;
mod files;
mod fingerprint;
mod framing;
mod objects;
mod unbounded;

use std::fs;

use renderbench_io::{LoadOptions, Scene, SceneError};
use tempfile::TempDir;

/// Parses a scene of `objects`, with the materials `red` and `blue` and the top-level `extra_keys`.
fn parse_scene(extra_keys: &str, objects: &str) -> Result<Scene, SceneError> {
    let materials = r#""materials": {"red": {"color": [1, 0, 0]}, "blue": {"color": [0, 0, 1]}}"#;
    Scene::from_json("test", &format!(r#"{{{materials}, {extra_keys} "objects": [{objects}]}}"#))
}

fn parse_objects(objects: &str) -> Scene {
    parse_scene("", objects).unwrap()
}

/// Creates a temporary directory from (name, content) pairs.
fn create_directory(files: &[(&str, &str)]) -> TempDir {
    let directory = TempDir::new().unwrap();
    files.iter().for_each(|(name, content)| fs::write(directory.path().join(name), content).unwrap());
    directory
}

fn load_file(directory: &TempDir, name: &str, options: &LoadOptions) -> Result<Scene, SceneError> {
    Scene::load(directory.path().join(name).to_str().unwrap(), options)
}

/// An OBJ triangle whose AABB is 1 × 2 × 3.
const TRIANGLE: &str = "v 0 0 0\nv 1 2 0\nv 0 0 3\nf 1 2 3\n";
const SPHERE: &str = r#""shape": {"sphere": {"radius": 1}}"#;
