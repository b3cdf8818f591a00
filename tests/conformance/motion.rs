//! Moving geometry after time 0. The expected image is the reference's for a static scene in the same pose.

use std::sync::Arc;

use renderbench::measure::to_rgb_image;
use renderbench::scenes::Scene;
use renderbench_metrics::PixelTolerance;
use serde_json::{Value, json};

use crate::{
    assert_no_failures, compare_images_with_limit, create_options, expand_variants, parse_scene, render,
};

const RENDERERS: [&str; 6] = ["reference", "raster", "raytrace", "raymarch", "fixed-step", "dda"];

/// Returns `shape` on a static floor, with `value` as its transform property `key`.
fn create_scene(shape: &Value, key: &str, value: Value) -> Arc<Scene> {
    let mut object = json!({"shape": shape, "material": "red"});
    object[key] = value;
    parse_scene(&json!({
        "camera": {"perspective": {"position": [1, 3, 5], "look_at": [0, 0, 0], "fov": 45}},
        "lights": [{"sun": {"toward": [0.5, 0.8, 0.4], "color": [0.8, 0.8, 0.8]}}],
        "materials": {"red": {"color": [0.8, 0.2, 0.1]}},
        "objects": [object, {"shape": {"box": {"size": [6, 0.5, 5]}}, "position": [0, -1.6, 0]}],
    }))
}

/// Animates `key` linearly between `endpoints` and checks successive frames of one session of each renderer.
/// The limit of `approximate_renderers` is relative to their error in the static scene.
fn assert_motion_matches_reference(
    shape: Value,
    key: &str,
    endpoints: [[f64; 3]; 2],
    approximate_renderers: &[&str],
) {
    let [start, end] = endpoints;
    let options = create_options(128, 72);
    let tolerance = PixelTolerance::Neighborhood;
    let render_static = |renderer: &str, time: f64| {
        let value = [0, 1, 2].map(|axis| start[axis] + (end[axis] - start[axis]) * time);
        render(renderer, &create_scene(&shape, key, json!(value)), &options).image
    };
    let frames = [0.0, 0.5, 1.0, 0.25].map(|time| (time, render_static("reference", time)));
    let animated = create_scene(&shape, key, json!({"linear": [[0, start], [1, end]]}));
    let mut failures = Vec::new();
    for renderer in expand_variants(&RENDERERS) {
        let mut session = render(renderer, &animated, &options).session;
        for [(_, previous), (time, expected)] in frames.array_windows() {
            let stale_fraction = tolerance.compute_mismatch_fraction(previous, expected, None).unwrap();
            assert!(
                stale_fraction > 2.0 * tolerance.max_mismatch_fraction(),
                "{key} at {time} changes only {stale_fraction}"
            );
            let limit = if approximate_renderers.contains(&renderer) {
                tolerance.compute_mismatch_fraction(&render_static(renderer, *time), expected, None).unwrap()
                    + stale_fraction / 3.0
            } else {
                tolerance.max_mismatch_fraction()
            };
            let image = session.render_image(*time).map(to_rgb_image).unwrap();
            failures.extend(compare_images_with_limit(
                &format!("animated {key} {renderer} {time}"),
                &image,
                expected,
                tolerance,
                limit,
            ));
        }
    }
    assert_no_failures(failures);
}

#[test]
fn a_scaled_sphere_matches_the_reference_in_every_frame() {
    assert_motion_matches_reference(
        json!({"sphere": {"radius": 1}}),
        "scale",
        [[0.4; 3], [2.0, 1.2, 1.0]],
        &["dda"],
    );
}

#[test]
fn a_rotating_mesh_matches_the_reference_in_every_frame() {
    let tetrahedron = json!({"mesh": {
        "vertices": [[2, -1, 0], [-2, -1, 1], [-1, -1, -1], [0, 1.5, 0]],
        "triangles": [[0, 1, 2], [0, 3, 1], [1, 3, 2], [2, 3, 0]],
    }});
    assert_motion_matches_reference(
        tetrahedron,
        "rotate",
        [[0.0; 3], [0.0, 140.0, 0.0]],
        &["dda", "raymarch", "fixed-step"],
    );
}

#[test]
fn translating_voxels_match_the_reference_in_every_frame() {
    let voxels = json!({"voxels": {"layers": [["##"], ["#."]], "palette": {"#": "red"}}});
    assert_motion_matches_reference(voxels, "position", [[-2.5, -1.0, 0.0], [0.5, -1.0, -1.0]], &["dda"]);
}
