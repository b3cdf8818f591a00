//! Floating-point precision edge cases.

use renderbench_metrics::PixelTolerance;
use serde_json::{Value, json};

use crate::{assert_no_failures, compare_with_reference, create_options, parse_scene};

fn assert_matches_reference(name: &str, document: &Value, renderers: &[&str]) {
    let options = create_options(240, 135);
    assert_no_failures(compare_with_reference(
        name,
        &parse_scene(document),
        &options,
        renderers,
        PixelTolerance::Neighborhood,
    ));
}

/// The renderers that represent curved surfaces without voxelisation.
const RENDERERS: [&str; 4] = ["raster", "raytrace", "raymarch", "fixed-step"];

fn build_sphere_on_plane(camera: Value, extra_objects: &[Value]) -> Value {
    let base_objects =
        [json!({"shape": {"plane": {}}}), json!({"shape": {"sphere": {"radius": 1}}, "position": [0, 1, 0]})];
    json!({"camera": camera, "lights": [{"sun": {"toward": [0.6, 0.7, 0.2]}}], "objects": ([&base_objects[..], extra_objects].concat())})
}

#[test]
fn a_parallel_ray_below_a_plane_never_intersects_it() {
    let camera = json!({"orthographic": {"position": [0, 1, 5], "look_at": [0, 1, 0], "height": 6}});
    assert_matches_reference("parallel rays", &build_sphere_on_plane(camera, &[]), &RENDERERS);
}

#[test]
fn a_huge_ground_sphere_keeps_contact_shadows() {
    for radius in [1e3, 1e5, 1e7] {
        let mut document =
            build_sphere_on_plane(json!({"perspective": {"position": [0, 2, 6], "look_at": [0, 1, 0]}}), &[]);
        document["objects"][0] =
            json!({"shape": {"sphere": {"radius": radius}}, "position": [0, -radius, 0]});
        assert_matches_reference(&format!("radius {radius}"), &document, &["raytrace"]);
    }
}

#[test]
fn a_distant_orthographic_camera_loses_no_precision() {
    let camera = json!({"orthographic": {"position": [3e4, 4e4, 5e4], "look_at": [0, 0, 0], "height": 6}});
    assert_matches_reference("distant camera", &build_sphere_on_plane(camera, &[]), &RENDERERS);
}

#[test]
fn a_distant_object_does_not_reduce_precision_near_the_camera() {
    let camera = json!({"perspective": {"position": [1, 3, 6], "look_at": [0, 0.7, 0]}});
    let distant_sphere = json!({"shape": {"sphere": {"radius": 1}}, "position": [1e6, 1, 0]});
    assert_matches_reference(
        "distant sphere",
        &build_sphere_on_plane(camera.clone(), &[distant_sphere]),
        &["raytrace", "raymarch"],
    );
    let tiny_distant_sphere = json!({"shape": {"sphere": {"radius": 0.01}}, "position": [1e6, 1, 0]});
    let cube = json!({"shape": {"box": {"size": [1, 1, 1]}}, "position": [2, 0.5, 0]});
    assert_matches_reference(
        "tiny distant sphere",
        &build_sphere_on_plane(camera, &[tiny_distant_sphere, cube]),
        &["raytrace", "raymarch"],
    );
}

#[test]
fn a_point_light_on_a_surface_is_not_occluded_by_it() {
    let solid_layer = ["######"; 6];
    let document = json!({
        "camera": {"perspective": {"position": [3.2, 1.9, 9], "look_at": [3, 1.2, 3]}},
        "lights": [{"point": {"position": [3, 3, 3], "color": [3, 3, 3]}}],
        "materials": {"stone": {}},
        "objects": [{"shape": {"voxels": {"layers": [solid_layer, ["."], ["."], solid_layer], "palette": {"#": "stone"}}}}],
    });
    assert_matches_reference("light on surface", &document, &["raytrace", "dda", "raymarch", "fixed-step"]);
}

#[test]
fn the_last_active_ray_inside_glass_terminates() {
    let camera = json!({"perspective": {"position": [1.3, 3.1, 6.2], "look_at": [0, 0.7, 0]}});
    let torus = json!({"shape": {"torus": {"major": 0.8, "minor": 0.3}}, "position": [-2.3, 1, 0], "rotate": [60, 0, 0], "material": "glass"});
    let mut document = build_sphere_on_plane(camera, &[torus]);
    document["effects"] = json!(["shadows", "reflections"]);
    document["materials"] = json!({"glass": {"transmit": 0.9}});
    assert_matches_reference("glass torus", &document, &["raytrace", "raymarch", "fixed-step"]);
}

#[test]
fn voxel_corners_near_the_camera_match_the_reference() {
    let layers = [["####"; 4], ["#..#", "....", ".#..", "...."]];
    let document = json!({
        "camera": {"perspective": {"position": [2.4, 1.5, 3.4], "look_at": [1.2, 1.5, 1], "fov": 80}},
        "materials": {"stone": {}}, "effects": [],
        "objects": [{"shape": {"voxels": {"layers": layers, "palette": {"#": "stone"}}}}],
    });
    assert_matches_reference(
        "corners",
        &document,
        &["raster", "raytrace", "dda", "dda-columns", "raymarch", "fixed-step"],
    );
}
