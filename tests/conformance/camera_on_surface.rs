//! A camera exactly on a surface gives the same image in every renderer.

use glam::DVec3;
use renderbench_metrics::PixelTolerance;
use serde_json::{Value, json};

use crate::{assert_no_failures, compare_with_reference, create_options, parse_scene};

const RENDERERS: [&str; 4] = ["raster", "raytrace", "raymarch", "fixed-step"];

/// Returns a scene of `object` and two boxes, which show whether a ray leaves the surface.
fn build_document(object: &Value, camera: Value) -> Value {
    let build_box = |position: [f64; 3]| json!({"shape": {"box": {"size": [1, 1, 1]}}, "position": position, "material": "red"});
    json!({
        "camera": camera,
        "lights": [{"sun": {"toward": [0.5, 0.8, 0.3]}}, {"sun": {"toward": [-0.2, -0.4, -0.7], "color": [0, 0.3, 0.6]}}],
        "materials": {"red": {"color": [0.8, 0.1, 0.1]}},
        "effects": [],
        "objects": [object, build_box([0.0, 3.0, -4.0]), build_box([4.0, 2.0, 1.0])],
    })
}

fn compare_renderers(name: &str, document: &Value, renderers: &[&str]) -> Vec<String> {
    compare_with_reference(
        name,
        &parse_scene(document),
        &create_options(96, 54),
        renderers,
        PixelTolerance::Neighborhood,
    )
}

/// Views `object` from `position` outward, inward and along the surface, whose outward normal is +Y.
fn check_perspective_views(name: &str, object: Value, position: [f64; 3], renderers: &[&str]) {
    let directions =
        [("outward", [0.0, 1.0, -1.0]), ("inward", [0.5, -2.0, -0.3]), ("tangent", [0.0, 0.0, -2.0])];
    assert_no_failures(directions.into_iter().flat_map(|(view_name, direction)| {
        let look_at = (DVec3::from(position) + DVec3::from(direction)).to_array();
        let camera = json!({"perspective": {"position": position, "look_at": look_at, "fov": 80}});
        compare_renderers(&format!("{name} {view_name}"), &build_document(&object, camera), renderers)
    }));
}

fn build_cube() -> Value {
    json!({"shape": {"box": {"size": [2, 2, 2]}}})
}

fn build_voxels() -> Value {
    json!({"shape": {"voxels": {"layers": [["###", "###", "###"], ["#..", "...", "..#"]], "palette": {"#": "red"}}}})
}

#[test]
fn camera_on_a_plane() {
    check_perspective_views("plane", json!({"shape": {"plane": {}}}), [0.3, 0.0, 0.7], &RENDERERS);
}

#[test]
fn camera_on_a_box() {
    check_perspective_views("box face", build_cube(), [0.3, 1.0, 0.2], &RENDERERS);
    check_perspective_views("box corner", build_cube(), [1.0, 1.0, 1.0], &RENDERERS);
}

#[test]
fn camera_on_a_sphere() {
    let sphere = json!({"shape": {"sphere": {"radius": 1}}, "rotate": [20, 30, 40]});
    check_perspective_views("sphere", sphere, [0.0, 1.0, 0.0], &RENDERERS);
}

#[test]
fn camera_on_a_mesh() {
    let mesh = json!({"vertices": [[-2, 0.6, 2], [2, 1.4, 2], [2, 1.4, -2], [-2, 0.6, -2]], "triangles": [[0, 1, 2], [0, 2, 3]]});
    check_perspective_views(
        "mesh",
        json!({"shape": {"mesh": mesh}}),
        [0.5, 1.1, 0.3],
        &["raster", "raytrace"],
    );
}

#[test]
fn camera_on_a_voxel_corner() {
    check_perspective_views("voxel corner", build_voxels(), [2.0, 1.0, 2.0], &RENDERERS);
    let mut document =
        build_document(&json!(null), json!({"perspective": {"position": [2, 1, 2], "look_at": [2, 1, 0]}}));
    document["objects"] = json!([build_voxels()]);
    assert_no_failures(compare_renderers(
        "voxels only",
        &document,
        &["dda", "raster", "raytrace", "raymarch"],
    ));
}

#[test]
fn camera_on_a_heightfield_wall() {
    let terrain =
        json!({"shape": {"heightfield": {"size": [4, 1, 4], "heights": {"noise": {"samples": 9}}}}});
    let camera = json!({"perspective": {"position": [0.3, 0.05, 2], "look_at": [0, 0.3, 0]}});
    assert_no_failures(compare_renderers(
        "heightfield",
        &build_document(&terrain, camera),
        &["raster", "raytrace"],
    ));
}

#[test]
fn orthographic_camera_in_the_plane_of_a_face() {
    assert_no_failures([("centred", 0.2, -1.0), ("off-centre", 1.7, -1.0), ("outward", 0.2, 2.0)].into_iter().flat_map(
        |(name, x, target_z)| {
            let camera = json!({"orthographic": {"position": [x, 0.1, 1], "look_at": [x, 0.1, target_z], "height": 5}});
            compare_renderers(&format!("orthographic {name}"), &build_document(&build_cube(), camera), &RENDERERS)
        },
    ));
}
