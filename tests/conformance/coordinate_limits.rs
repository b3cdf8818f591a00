//! A scene at the coordinate limits gives the same image as at unit scale.

use renderbench_metrics::PixelTolerance;
use serde_json::{Value, json};

use crate::{assert_no_failures, compare_images, create_options, expand_variants, parse_scene, render};

const RENDERERS: [&str; 6] = ["reference", "raster", "raytrace", "raymarch", "fixed-step", "dda"];

/// Returns geometry that is 7 units across before it is multiplied by `scale` and translated by `offset`.
fn build_document(scale: f64, offset: f64, projection: Option<&str>) -> Value {
    let mesh = json!({"vertices": [[0, 0, 0], [1, 0, 0], [0, 2, -1]], "triangles": [[0, 1, 2]]});
    let objects = json!([
        {"shape": {"plane": {}}},
        {"shape": {"sphere": {"radius": 1}}, "position": [0, 1, 0]},
        {"shape": {"torus": {"major": 0.7, "minor": 0.3}}, "position": [-2, 0.3, 1]},
        {"shape": {"box": {"size": [1, 1, 1]}}, "position": [2, 0.5, 1]},
        {"shape": {"mesh": mesh}, "position": [-2.5, 0, -1]},
        {"shape": {"voxels": {"layers": [["##", "#."], ["#."]], "palette": {"#": "red"}}}, "position": [2, 0, -3]},
    ]);
    // One `scale` is limited to 1e12, so two groups apply the square root each.
    let inner = json!({"shape": {"group": {"objects": objects}}, "scale": scale.sqrt()});
    let mut document = json!({
        "lights": [{"sun": {"toward": [0.6, 0.7, 0.2]}}],
        "materials": {"red": {"color": [0.8, 0.3, 0.2]}},
        "objects": [{"shape": {"group": {"objects": [inner]}}, "scale": scale.sqrt(), "position": [offset, 0, offset]}],
    });
    if let Some(projection) = projection {
        let transform = |[x, y, z]: [f64; 3]| [x * scale + offset, y * scale, z * scale + offset];
        let mut camera =
            json!({"position": transform([1.0, 4.0, 7.0]), "look_at": transform([0.0, 0.7, 0.0])});
        if projection == "orthographic" {
            camera["height"] = json!(6.0 * scale);
        }
        document["camera"] = json!({projection: camera});
    }
    document
}

fn assert_transform_invariance(
    projection: Option<&str>,
    scales_and_offsets: &[(f64, f64)],
    renderers: &[&str],
) {
    assert_no_failures(expand_variants(renderers).into_iter().flat_map(|renderer| {
        let mut options = create_options(160, 90);
        options.parameters.insert("resolution".into(), 32.0);
        let render_transformed = move |scale, offset| {
            render(renderer, &parse_scene(&build_document(scale, offset, projection)), &options).image
        };
        let expected = render_transformed(1.0, 0.0);
        scales_and_offsets.iter().filter_map(move |&(scale, offset)| {
            let name =
                format!("{} scale {scale:e} offset {offset:e} {renderer}", projection.unwrap_or("automatic"));
            compare_images(&name, &render_transformed(scale, offset), &expected, PixelTolerance::Neighborhood)
        })
    }));
}

#[test]
fn images_are_invariant_at_the_extent_limits() {
    assert_transform_invariance(None, &[(2f64.powi(47), 0.0), (2f64.powi(-52), 0.0)], &RENDERERS);
}

#[test]
fn images_are_invariant_at_the_camera_coordinate_limits() {
    for projection in ["perspective", "orthographic"] {
        assert_transform_invariance(
            Some(projection),
            &[(2f64.powi(37), 0.0), (2f64.powi(-42), 0.0)],
            &RENDERERS,
        );
    }
}

#[test]
fn images_are_invariant_at_the_position_limit() {
    // A voxel grid aligns with absolute coordinates, so `dda` samples a translated scene at other points.
    assert_transform_invariance(Some("perspective"), &[(1.0, 1e12 - 8.0)], &RENDERERS[..5]);
}
