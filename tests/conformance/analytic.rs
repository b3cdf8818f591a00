//! Effects and shapes in scenes that have a closed-form solution.

use renderbench::core::Options;
use renderbench::scenes::decode_srgb;
use renderbench_metrics::PixelTolerance;
use serde_json::{Value, json};

use crate::{
    assert_no_failures, compare_images_with_limit, create_options, expand_variants, parse_scene, render,
};

/// Returns an unlit orthographic top view with the top-level keys of `overrides`. At 80×80, one unit is 20 pixels and
/// x = 0 is the left edge of column 40.
fn build_top_view(overrides: Value) -> Value {
    let mut document = json!({
        "camera": {"orthographic": {"position": [0, 10, 0], "look_at": [0, 0, 0], "height": 4}},
        "background": [0, 0, 0], "ambient": [0, 0, 0], "lights": [], "effects": [],
        "materials": {"white": {"color": [1, 1, 1]}},
    });
    document.as_object_mut().unwrap().extend(overrides.as_object().unwrap().clone());
    document
}

fn build_box(size: [f64; 3], position: [f64; 3]) -> Value {
    json!({"shape": {"box": {"size": size}}, "position": position, "material": "white"})
}

fn build_floor() -> Value {
    build_box([12.0, 1.0, 12.0], [0.0, -0.5, 0.0])
}

/// Asserts that the linear red channel of the centre row is `expected(x)` from `x_min` to `x_max`. `renderers` pairs
/// each name with its absolute tolerance.
fn assert_scanline(
    document: &Value,
    renderers: &[(&str, f64)],
    [x_min, x_max]: [f64; 2],
    expected: impl Fn(f64) -> f64,
) {
    let columns = (x_min * 20.0 + 40.0) as u32..(x_max * 20.0 + 40.0) as u32;
    assert!(!columns.is_empty(), "no pixel lies between x = {x_min} and {x_max}");
    let expand_renderer = |&(renderer, tolerance)| {
        expand_variants(&[renderer]).into_iter().map(move |variant| (variant, tolerance))
    };
    for (renderer, tolerance) in renderers.iter().flat_map(expand_renderer) {
        let image = render(renderer, &parse_scene(document), &create_options(80, 80)).image;
        for column in columns.clone() {
            let x = (f64::from(column) - 39.5) / 20.0;
            let actual = decode_srgb(f64::from(image[(column, 40)][0]) / 255.0);
            assert!(
                (actual - expected(x)).abs() <= tolerance,
                "{renderer} at {x}: {actual}, expected {}",
                expected(x)
            );
        }
    }
}

/// Returns the area fraction of the unit disc beyond a chord at the signed distance `offset` from its centre.
fn compute_segment_fraction(offset: f64) -> f64 {
    let offset = offset.clamp(-1.0, 1.0);
    (offset.acos() - offset * (1.0 - offset * offset).sqrt()) / std::f64::consts::PI
}

#[test]
fn soft_shadow_of_a_straight_edge_is_a_circular_segment() {
    // The occluder covers x < 0 at height 12, above the camera. The light's cone has radius 0.5 at that height.
    let angle = (0.5f64 / 12.0).atan().to_degrees();
    let document = build_top_view(json!({
        "lights": [{"sun": {"toward": [0, 1, 0], "angle": angle}}], "effects": ["soft-shadows"],
        "objects": [build_floor(), build_box([6.0, 2.0, 12.0], [-3.0, 12.0, 0.0])],
    }));
    let renderers =
        [("reference", 0.07), ("raytrace", 0.13), ("raymarch", 0.1), ("fixed-step", 0.1), ("raster", 0.3)];
    assert_scanline(&document, &renderers, [-1.9, 1.9], |x| compute_segment_fraction(-2.0 * x));
}

#[test]
fn ambient_occlusion_of_a_wall_is_a_circular_segment() {
    let document = build_top_view(json!({
        "ambient": [1, 1, 1], "effects": ["occlusion"], "occlusion": {"radius": 1},
        "objects": [build_floor(), build_box([3.0, 4.0, 12.0], [-1.5, 2.0, 0.0])],
    }));
    let renderers = [("reference", 0.04), ("raytrace", 0.1), ("raymarch", 0.1), ("fixed-step", 0.1)];
    assert_scanline(&document, &renderers, [0.05, 1.9], |x| 1.0 - compute_segment_fraction(x));
}

#[test]
fn glow_falls_off_quadratically_from_a_sphere() {
    let document = build_top_view(json!({
        "effects": ["glow"], "glow": {"color": [1, 1, 1], "radius": 1},
        "objects": [{"shape": {"sphere": {"radius": 0.5}}}],
    }));
    let renderers = [("reference", 0.01), ("raymarch", 0.02), ("fixed-step", 0.02)];
    assert_scanline(&document, &renderers, [0.55, 1.9], |x| (1.5 - x.hypot(0.025)).max(0.0).powi(2));
}

const NON_VOXEL_RENDERERS: [(&str, f64); 5] =
    [("reference", 0.01), ("raster", 0.01), ("raytrace", 0.01), ("raymarch", 0.01), ("fixed-step", 0.01)];

#[test]
fn fog_increases_linearly_with_camera_distance() {
    let document = build_top_view(
        json!({"ambient": [1, 1, 1], "fog": {"start": 10, "distance": 10.2}, "objects": [build_floor()]}),
    );
    assert_scanline(
        &document,
        &NON_VOXEL_RENDERERS.map(|(renderer, _)| (renderer, 0.04)),
        [-1.9, 1.9],
        |x| 1.0 - (x.hypot(10.0) - 10.0) / 0.2,
    );
}

#[test]
fn a_checker_texture_is_projected_onto_a_floor() {
    let document = build_top_view(json!({
        "ambient": [1, 1, 1], "objects": [build_floor()],
        "materials": {"white": {"texture": {"checker": {"colors": [[0.75, 0, 0], [0.25, 0, 0]], "size": 2}}}},
    }));
    assert_scanline(&document, &NON_VOXEL_RENDERERS, [-2.0, 2.0], |x| {
        if x.rem_euclid(2.0) < 1.0 { 0.75 } else { 0.25 }
    });
}

#[test]
fn a_symmetric_smooth_union_mixes_colors_equally_at_its_midpoint() {
    let build_sphere = |x: f64, material| json!({"shape": {"sphere": {"radius": 1}}, "position": [x, 0, 0], "material": material});
    let document = build_top_view(json!({
        "ambient": [1, 1, 1], "materials": {"red": {"color": [1, 0, 0]}, "black": {"color": [0, 0, 0]}},
        "objects": [{"shape": {"union": {"blend": 1, "objects": [build_sphere(-0.875, "red"), build_sphere(0.925, "black")]}}}],
    }));
    assert_scanline(
        &document,
        &NON_VOXEL_RENDERERS.map(|(renderer, _)| (renderer, 0.02)),
        [0.0, 0.051],
        |_| 0.5,
    );
}

#[test]
fn heightfields_match_the_reference() {
    let heights = json!({"noise": {"seed": 3, "samples": 12}});
    let scene = parse_scene(
        &json!({"objects": [{"shape": {"heightfield": {"size": [6, 1.5, 4], "heights": heights}}}]}),
    );
    let expected = render("reference", &scene, &create_options(160, 90)).image;
    assert_no_failures(["raytrace", "raymarch", "fixed-step"].into_iter().filter_map(|renderer| {
        let image = render(renderer, &scene, &create_options(160, 90)).image;
        compare_images_with_limit(
            &format!("heightfield {renderer}"),
            &image,
            &expected,
            PixelTolerance::Neighborhood,
            0.01,
        )
    }));
}

#[test]
fn supersampling_averages_in_linear_space() {
    // The edge cuts column 40 in half.
    let scene = parse_scene(&build_top_view(
        json!({"ambient": [1, 1, 1], "objects": [build_box([4.0, 1.0, 8.0], [2.025, 0.0, 0.0])]}),
    ));
    for renderer in expand_variants(&["reference", "raster", "raytrace"]) {
        let image =
            render(renderer, &scene, &Options { samples_per_axis: 2, ..create_options(80, 80) }).image;
        assert_eq!([39, 40, 41].map(|column| image[(column, 40)][0]), [0, 188, 255], "{renderer}");
    }
}

#[test]
fn a_uv_mapped_texture_is_applied_once() {
    let document = build_top_view(json!({
        "ambient": [1, 1, 1],
        "materials": {"white": {"texture": {"checker": {"colors": [[0.5, 0, 0], [0.5, 0, 0]]}}}},
        "objects": [{"material": "white", "shape": {"mesh": {
            "vertices": [[-9, 0, -3], [0, 0, 9], [9, 0, -3]], "triangles": [[0, 1, 2]], "uvs": [[0, 0], [0, 1], [1, 0]],
        }}}],
    }));
    assert_scanline(&document, &NON_VOXEL_RENDERERS, [-1.9, 1.9], |_| 0.5);
}

#[test]
fn glow_falls_off_quadratically_from_a_voxel_wall() {
    let layer = ["#...", "#...", "#..."];
    let document = build_top_view(json!({
        "effects": ["glow"], "glow": {"color": [1, 1, 1], "radius": 3},
        "objects": [{"shape": {"voxels": {"layers": [layer], "palette": {"#": "white"}}}, "position": [-2.9, 0, -1.5]}],
    }));
    let renderers = [("reference", 0.01), ("raymarch", 0.03), ("fixed-step", 0.03)];
    assert_scanline(&document, &renderers, [-1.85, 1.9], |x| (1.0 - (x + 1.9) / 3.0).max(0.0).powi(2));
}

/// Asserts that `object` covers exactly the pixels of the centre row for which `is_covered(x)` is true.
fn assert_silhouette(object: Value, is_covered: impl Fn(f64) -> bool) {
    let document = build_top_view(json!({"ambient": [2, 2, 2], "objects": [object]}));
    assert_scanline(&document, &NON_VOXEL_RENDERERS, [-2.0, 2.0], |x| f64::from(is_covered(x)));
}

#[test]
fn rounding_and_nonuniform_scale_change_the_silhouette() {
    // Seen along its diagonal, a square's corner moves from √2 to √2 / 2 + 1/2.
    let cube = json!({"shape": {"box": {"size": [2, 2, 2], "rounding": 0.5}}, "rotate": [0, 45, 0]});
    assert_silhouette(cube, |x| x.abs() < 1.207);
    assert_silhouette(json!({"shape": {"sphere": {"radius": 0.5}}, "scale": [3, 1, 2]}), |x| x.abs() < 1.5);
}

#[test]
fn grid_instances_are_one_step_apart() {
    let repeat = json!({"step": [1, 0, 0], "count": [3, 1, 1]});
    let instances =
        json!({"shape": {"box": {"size": [0.5, 1, 1]}}, "position": [-1, 0, 0], "repeat": repeat});
    assert_silhouette(instances, |x| x.abs() < 1.5 && (x - x.round()).abs() < 0.25);
}

#[test]
fn normals_and_colors_are_interpolated_across_a_triangle() {
    let document = build_top_view(json!({
        "lights": [{"sun": {"toward": [0, 1, 0]}}],
        "objects": [{"material": "white", "shape": {"mesh": {
            "vertices": [[-2, 0, -9], [-2, 0, 9], [2, 0, 0]], "triangles": [[0, 1, 2]],
            "normals": [[-0.6, 0.8, 0], [-0.6, 0.8, 0], [0.6, 0.8, 0]], "colors": [[0, 0, 0], [0, 0, 0], [1, 1, 1]],
        }}}],
    }));
    assert_scanline(&document, &NON_VOXEL_RENDERERS[..3], [-1.9, 1.9], |x| {
        (x + 2.0) / 4.0 * 0.8 / (0.3 * x).hypot(0.8)
    });
}
