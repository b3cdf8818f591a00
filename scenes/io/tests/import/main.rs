//! Importer tests, on the fixtures in `tests/models` and modified copies of them.

mod gltf;
mod heightmap;
mod nff;
mod obj;
mod ply;
mod stl;
mod tmx;
mod validate;
mod vox;

use std::path::{Path, PathBuf};

use glam::DVec3;
use renderbench_io::{Model, import};
use renderbench_model::{Geometry, Mesh, Voxels};

const TEXT_FIXTURES: [&str; 6] =
    ["gable.obj", "pair.gltf", "square.ply", "square.stl", "still.nff", "yard.tmx"];

fn get_fixture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/models").join(name)
}

fn read_fixture(name: &str) -> String {
    std::fs::read_to_string(get_fixture_path(name)).unwrap()
}

/// Returns a fixture with the first occurrence of `from` replaced by `to`.
#[track_caller]
fn edit_fixture(name: &str, from: &str, to: &str) -> String {
    assert!(read_fixture(name).contains(from), "{name} does not contain {from}");
    read_fixture(name).replacen(from, to, 1)
}

/// Parses `bytes` as a file in the fixture directory, and validates the model.
#[track_caller]
fn parse_model(name: &str, bytes: impl AsRef<[u8]>) -> Model {
    let model = import::parse(&get_fixture_path(name), bytes.as_ref()).unwrap();
    validate::assert_valid_model(&model);
    model
}

#[track_caller]
fn load_fixture(name: &str) -> Model {
    parse_model(name, read_fixture(name))
}

#[track_caller]
fn assert_rejected(name: &str, bytes: impl AsRef<[u8]>, line: Option<usize>, cause: &str) {
    let error = import::parse(&get_fixture_path(name), bytes.as_ref()).unwrap_err();
    assert!(
        error.path == get_fixture_path(name) && error.line == line && error.cause.contains(cause),
        "{error}"
    );
}

#[track_caller]
fn assert_warns(model: &Model, warning: &str) {
    assert!(matches!(&model.warnings[..], [actual] if actual.contains(warning)), "{:?}", model.warnings);
}

#[track_caller]
fn assert_near(actual: DVec3, expected: [f64; 3]) {
    assert!(actual.abs_diff_eq(expected.into(), 1e-6), "{actual}");
}

fn get_mesh(model: &Model) -> &Mesh {
    let Geometry::Mesh(mesh) = &model.parts.last().unwrap().geometry else { panic!("not a mesh") };
    mesh
}

fn get_grid(model: &Model) -> &Voxels {
    let Geometry::Voxels(grid) = &model.parts[0].geometry else { panic!("not a grid") };
    grid
}

/// Returns the normal of each triangle, scaled by its area.
fn compute_area_vectors(mesh: &Mesh) -> Vec<DVec3> {
    let triangles = (0..mesh.triangles.len()).map(|triangle| mesh.triangle_positions(triangle));
    triangles.map(|[a, b, c]| (b - a).cross(c - a) / 2.0).collect()
}

#[test]
fn line_endings_byte_order_mark_and_extension_case_are_ignored() {
    for name in TEXT_FIXTURES {
        let expected = load_fixture(name);
        let text = read_fixture(name);
        for variant in [text.replace('\n', "\r\n"), text.replace('\n', "\r"), format!("\u{feff}{text}")] {
            let model = parse_model(&name.to_uppercase(), variant);
            assert_eq!((&model.parts, &model.materials), (&expected.parts, &expected.materials), "{name}");
        }
    }
}

#[test]
fn every_truncation_gives_an_error_or_a_valid_model() {
    for name in TEXT_FIXTURES {
        let text = read_fixture(name);
        let results =
            (0..text.len()).map(|length| import::parse(&get_fixture_path(name), &text.as_bytes()[..length]));
        results.flatten().for_each(|model| validate::assert_valid_model(&model));
    }
}

#[test]
fn non_model_files_are_rejected() {
    assert_rejected("a.fbx", "x", None, "supported extensions: obj, gltf");
    assert_rejected("a.obj", "", None, "empty");
    assert_rejected("a.obj", "<html>Not actual</html>", None, "no renderable geometry");
    assert_rejected("a.nff", "\u{1b}[2J", Some(1), "`\u{fffd}[2J` is not");
    let directory = tempfile::Builder::new().suffix(".obj").tempdir().unwrap();
    assert!(import::load(directory.path()).unwrap_err().cause.contains("not a file"));
    let pointer = directory.path().join("level.glb");
    std::fs::write(&pointer, "version https://git-lfs.github.com/spec/v1\nsize 12345\n").unwrap();
    assert!(import::load(&pointer).unwrap_err().cause.contains("Git LFS"));
}
